//! Translates a recording's lines into actions.

mod questions;
mod transfers;
mod windows;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use transfers::{Probe, UNNUMBERED};

use super::choices::Polls;
use super::collectives::Form;
use super::communicators::{Communicator, Communicators, Identities};
use super::line::Line;
use super::locations::{Locations, Whereabouts};
use super::pairing::{Hindsight, Positions, Queue};
use super::races::Races;
use super::requests::{Pending, Requests};
use super::survey::{Fates, Survey, seconds};
use super::tally::Tally;
use crate::base::diagnostic::Outcome;
use crate::base::source::Mark;
use crate::formats::traces::{Action, OneSided};

/// The state that the translations of all ranks build up together.
#[derive(Default)]
pub struct Shared {
    identities: Identities,
    /// What this pass has found that only a second pass can use.
    pub found: Hindsight,
    /// The waits and polls whose result depended on timing.
    pub choices: Tally,
    pub races: Races,
    pub locations: Locations,
}

impl Shared {
    pub fn new(survey: &Survey, locations: Locations) -> Shared {
        let races = if survey.has_wildcards { Races::among(survey.ranks()) } else { Races::default() };
        Shared { races, locations, ..Shared::default() }
    }
}

/// What is known of a recording that has ended, before its lines are translated.
#[derive(Clone, Copy)]
pub struct Knowledge<'r> {
    pub survey: &'r Survey,
    pub fates: &'r Fates,
    /// What the first pass has found. It is empty during that pass.
    pub hindsight: &'r Hindsight,
}

/// Translates the lines of one rank, in order.
pub struct Rank<'r> {
    /// The actions that the caller has not taken yet.
    pub actions: Vec<Action>,
    format: u32,
    /// None while the rank is still running. Its wildcards then stay open, and its questions are asked.
    known: Option<Knowledge<'r>>,
    /// Whether the lines come from `gcs exec`. They are then played without hindsight, as they were there.
    is_steered: bool,
    whereabouts: Whereabouts,
    communicators: Communicators,
    positions: Positions,
    requests: Requests,
    /// The receives whose requests were freed. Those still waiting at the end are cancelled.
    freed_receives: Vec<u64>,
    polls: Polls,
    /// The rank's seconds of CPU time so far.
    worked: f64,
    /// The number of the rank's MPI calls so far, other than probes.
    calls: u64,
    /// The queues whose next message a probe has found.
    probed: FxHashMap<Queue, Probe>,
    /// The messages that matched probes hold for `MPI_Mrecv`, by the number of the probe. None is from `MPI_PROC_NULL`.
    held: FxHashMap<u64, Option<Probe>>,
    matched_probes: u64,
    /// The windows that have not been freed, by their numbers.
    windows: BTreeMap<u32, Communicator>,
}

impl<'r> Rank<'r> {
    pub fn new([rank, ranks]: [u32; 2], known: Option<Knowledge<'r>>, shared: &mut Shared) -> Self {
        let (communicators, own_group) = Communicators::new(rank, ranks, &mut shared.identities);
        let format = known.map_or(super::FORMAT, |known| known.survey.format);
        shared.races.begin_rank();
        Rank {
            actions: vec![own_group],
            format,
            known,
            is_steered: known.is_none_or(|known| known.survey.is_steered),
            whereabouts: Whereabouts::default(),
            communicators,
            positions: Positions::new(known.is_some_and(|it| it.survey.has_probes || it.survey.has_wildcards)),
            requests: Requests::default(),
            freed_receives: Vec::new(),
            polls: Polls::new(format),
            worked: 0.0,
            calls: 0,
            probed: FxHashMap::default(),
            held: FxHashMap::default(),
            matched_probes: 0,
            windows: BTreeMap::new(),
        }
    }

    /// Adds the line's actions to `actions`, and gives the mark under which reports are to show them.
    pub fn translate(&mut self, line: &mut Line, shared: &mut Shared) -> Outcome<Mark> {
        let parent = || match line.name {
            "parent" => line.clone().word().parse().ok(),
            call => Form::of(call)?.parent_in(line.clone()),
        };
        self.actions.extend(self.communicators.make(parent, &mut shared.identities));
        let was_inside = self.whereabouts.is_in_phase();
        if !self.whereabouts.follow(line, &mut shared.locations)? {
            self.translate_call(line, shared)?;
        }
        let is_inside = self.whereabouts.is_in_phase();
        self.actions.extend((is_inside != was_inside).then_some(Action::Phase { is_inside }));
        line.end()?;
        Ok(self.whereabouts.mark_of(line, &mut shared.locations))
    }

    fn translate_call(&mut self, line: &mut Line, shared: &mut Shared) -> Outcome<()> {
        let (mut had_alternatives, mut overtakes) = (false, false);
        match line.name {
            "cpu" => {
                let seconds = seconds(line)?;
                self.worked += seconds;
                self.actions.push(Action::Work { seconds });
            }
            // The survey has read these.
            "spin" | "slept" | "matched" | "cancelled" | "unsupported" => drop(line.rest()),
            "steered" | "choice" if self.format > 1 => {}
            "parent" if line.has_more() => self.communicators.named_in(line).map(drop)?,
            "parent" => {}
            // The simulator itself has parked a running rank for that long.
            "parked" if self.known.is_none() => drop(line.rest()),
            "sleep" | "parked" if self.is_steered => self.actions.push(Action::Sleep { seconds: seconds(line)? }),
            "ask" | "expect" if self.is_steered => self.question(line)?,
            "communicator" => self.communicators.declare(line)?,
            "MPI_Send" | "MPI_Ssend" | "MPI_Bsend" | "MPI_Rsend" => {
                let communicator = self.communicator(line)?;
                self.send(line, communicator, None, shared)?;
            }
            "MPI_Isend" | "MPI_Issend" | "MPI_Ibsend" | "MPI_Irsend" => {
                let (request, communicator) = (Some(self.requests.new_number(line)?), self.communicator(line)?);
                let pending = self.send(line, communicator, request, shared)?;
                self.requests.start(request, pending);
            }
            "MPI_Recv" | "MPI_Irecv" => {
                let request = self.request_if(line.name == "MPI_Irecv", line)?;
                let communicator = self.communicator(line)?;
                self.receive(line, communicator, request, shared)?;
            }
            "MPI_Probe" | "MPI_Iprobe" | "MPI_Mprobe" | "MPI_Improbe" => self.probe(line, shared)?,
            "MPI_Mrecv" | "MPI_Imrecv" if self.format > 1 => self.receive_matched(line, shared)?,
            "MPI_Sendrecv" | "MPI_Sendrecv_replace" => {
                let communicator = self.communicator(line)?;
                let sent = self.send(line, communicator, Some(UNNUMBERED), shared)?;
                self.receive(line, communicator, None, shared)?;
                self.actions.extend((sent != Pending::Done).then(|| Action::Wait { requests: vec![UNNUMBERED] }));
            }
            "MPI_Wait" | "MPI_Waitall" | "MPI_Testall" | "MPI_Win_wait" | "MPI_Win_test" => {
                self.wait(line, shared)?;
            }
            "MPI_Test" | "MPI_Request_get_status" => {
                let oldest = self.requests.receives().first().copied();
                overtakes = self.wait(line, shared)? > 0 && self.requests.receives().first().copied() == oldest;
            }
            "MPI_Waitany" | "MPI_Waitsome" | "MPI_Testany" | "MPI_Testsome" => {
                // The line does not say which requests the call was given. Sends are no alternative to a receive.
                let (receives, others) = (self.requests.receives().len(), self.requests.others());
                self.wait(line, shared)?;
                had_alternatives = receives + if self.requests.others() < others { others } else { 0 } > 1;
            }
            "MPI_Request_free" => match self.requests.end(line)? {
                (_, Pending::Done) => {}
                (request, Pending::Receive) => self.freed_receives.push(request),
                (request, Pending::Other) => self.actions.push(Action::Release { request }),
            },
            "MPI_Abort" if self.known.is_none() => {}
            "MPI_Buffer_detach" => self.actions.push(Action::Flush),
            "MPI_Finalize" => self.finalize(shared),
            name if name.starts_with("MPI_Neighbor_") || name.starts_with("MPI_Ineighbor_") => self.neighbours(line)?,
            name => match Form::of(name) {
                Some(form) => self.collective(line, form, shared)?,
                None => had_alternatives = self.one_sided(line)?,
            },
        }
        self.calls += u64::from(line.name.starts_with("MPI_") && !line.name.ends_with("robe"));
        if self.polls.is_choice(line.name, overtakes) || had_alternatives {
            shared.choices.add(line.name.to_string(), line.mark);
        }
        Ok(())
    }

    /// Reads the line's communicator, and makes it the current one.
    fn communicator(&mut self, line: &mut Line) -> Outcome<Communicator> {
        let communicator = self.communicators.named_in(line)?;
        self.actions.extend(self.communicators.enter(communicator));
        Ok(communicator)
    }

    fn request_if(&mut self, has_one: bool, line: &mut Line) -> Outcome<Option<u64>> {
        has_one.then(|| self.requests.new_number(line)).transpose()
    }

    /// Waits for the requests in the rest of the line. Gives how many of them were receives.
    fn wait(&mut self, line: &mut Line, shared: &mut Shared) -> Outcome<usize> {
        let (mut requests, mut receives) = (Vec::new(), 0);
        while line.has_more() {
            let (request, pending) = self.requests.end(line)?;
            shared.races.end(request, line.mark)?;
            requests.extend((pending != Pending::Done).then_some(request));
            receives += usize::from(pending == Pending::Receive);
        }
        self.actions.extend((!requests.is_empty()).then_some(Action::Wait { requests }));
        Ok(receives)
    }

    fn collective(&mut self, line: &mut Line, form: Form, shared: &mut Shared) -> Outcome<()> {
        let request = self.request_if(form.has_request, line)?;
        let communicator @ Communicator { identity, rank, ranks, .. } = self.communicator(line)?;
        let (root, sizes) = form.arguments(line, rank, ranks)?;
        let exchange = self.positions.collective(identity);
        if form.passes_no_bytes(&sizes, rank, root) && !self.is_steered {
            shared.found.note_idle_rank(exchange, ranks);
        }
        if self.known.is_some_and(|known| known.hindsight.empty.contains(&exchange)) {
            self.requests.start(request, Pending::Done);
            return Ok(());
        }
        self.requests.start(request, Pending::Other);
        let ends_epoch = matches!(line.name, "MPI_Win_fence" | "MPI_Win_free");
        if ends_epoch {
            self.check_window(communicator, line)?;
            self.actions.push(Action::Window(OneSided::Flush { target: None, is_local: false }));
        }
        let action = match line.name {
            "MPI_Win_free" => self.close_window(communicator),
            _ => Action::Collective { kind: form.kind, root, sizes, element: None, request },
        };
        self.actions.push(action);
        shared.races.collective(exchange, (form.kind, root), communicator, request, line.mark)
    }

    fn neighbours(&mut self, line: &mut Line) -> Outcome<()> {
        let request = self.request_if(line.name.starts_with("MPI_I"), line)?;
        let ranks = self.communicator(line)?.ranks;
        let sources = (0..line.amount("the number of sources")?).map(|_| line.rank(ranks)).collect::<Outcome<_>>()?;
        let mut targets = Vec::new();
        while line.has_more() {
            targets.push((line.rank(ranks)?, line.bytes()?));
        }
        self.requests.start(request, Pending::Other);
        self.actions.push(Action::Neighbours { sources, targets, request });
        Ok(())
    }

    /// Ends the rank. Receives that nobody has waited for are cancelled, since they may have no message.
    fn finalize(&mut self, shared: &mut Shared) {
        self.close_open_windows();
        self.claim_the_rest(shared);
        let mut requests = std::mem::take(&mut self.freed_receives);
        requests.extend(self.requests.receives());
        requests.sort_unstable();
        self.actions.extend((!requests.is_empty()).then_some(Action::Cancel { requests }));
    }
}
