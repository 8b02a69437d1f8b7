//! Translates a recording's lines into actions.

mod transfers;

use rustc_hash::FxHashMap;
use transfers::{Probe, UNNUMBERED};

use super::choices::Polls;
use super::collectives::Form;
use super::communicators::{Communicator, Communicators, Identities};
use super::line::Line;
use super::pairing::{Hindsight, Positions, Queue};
use super::races::Races;
use super::requests::{Pending, Requests};
use super::survey::{Fates, Survey, seconds};
use super::tally::Tally;
use crate::base::diagnostic::Outcome;
use crate::formats::traces::Action;

/// The state that the translations of all ranks build up together.
#[derive(Default)]
pub struct Shared {
    identities: Identities,
    /// What this pass has found that only a second pass can use.
    pub found: Hindsight,
    /// The waits and polls whose result depended on timing.
    pub choices: Tally,
    pub races: Races,
}

impl Shared {
    pub fn new(survey: &Survey) -> Shared {
        let races = if survey.has_wildcards { Races::among(survey.ranks()) } else { Races::default() };
        Shared { races, ..Shared::default() }
    }
}

/// Translates the lines of one rank, in order.
pub struct Rank<'r> {
    /// The actions that the caller has not taken yet.
    pub actions: Vec<Action>,
    format: u32,
    fates: &'r Fates,
    /// What the first pass has found. It is empty during that pass.
    known: &'r Hindsight,
    shared: &'r mut Shared,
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
}

impl<'r> Rank<'r> {
    pub fn new(rank: u32, survey: &'r Survey, known: &'r Hindsight, shared: &'r mut Shared) -> Self {
        let (communicators, own_group) = Communicators::new(rank, survey.ranks(), &mut shared.identities);
        shared.races.begin_rank();
        Rank {
            actions: vec![own_group],
            format: survey.format,
            fates: &survey.fates[rank as usize],
            known,
            shared,
            communicators,
            positions: Positions::new(survey.has_probes || survey.has_wildcards),
            requests: Requests::default(),
            freed_receives: Vec::new(),
            polls: Polls::new(survey.format),
            worked: 0.0,
            calls: 0,
            probed: FxHashMap::default(),
            held: FxHashMap::default(),
            matched_probes: 0,
        }
    }

    pub fn translate(&mut self, line: &mut Line) -> Outcome<()> {
        let parent = || Form::of(line.name)?.parent_in(line.clone());
        self.actions.extend(self.communicators.make(parent, &mut self.shared.identities));
        let (mut had_alternatives, mut overtakes) = (false, false);
        match line.name {
            "cpu" => {
                let seconds = seconds(line)?;
                self.worked += seconds;
                self.actions.push(Action::Work { seconds });
            }
            // The survey has read these.
            "spin" | "matched" | "cancelled" | "unsupported" => drop(line.rest()),
            "choice" if self.format > 1 => {}
            "communicator" => self.communicators.declare(line)?,
            "MPI_Send" | "MPI_Ssend" | "MPI_Bsend" | "MPI_Rsend" => {
                let communicator = self.communicator(line)?;
                self.send(line, communicator, None)?;
            }
            "MPI_Isend" | "MPI_Issend" | "MPI_Ibsend" | "MPI_Irsend" => {
                let (request, communicator) = (Some(self.requests.new_number(line)?), self.communicator(line)?);
                let pending = self.send(line, communicator, request)?;
                self.requests.start(request, pending);
            }
            "MPI_Recv" | "MPI_Irecv" => {
                let request = self.request_if(line.name == "MPI_Irecv", line)?;
                let communicator = self.communicator(line)?;
                self.receive(line, communicator, request)?;
            }
            "MPI_Probe" | "MPI_Iprobe" | "MPI_Mprobe" | "MPI_Improbe" => self.probe(line)?,
            "MPI_Mrecv" | "MPI_Imrecv" if self.format > 1 => self.receive_matched(line)?,
            "MPI_Sendrecv" | "MPI_Sendrecv_replace" => {
                let communicator = self.communicator(line)?;
                let sent = self.send(line, communicator, Some(UNNUMBERED))?;
                self.receive(line, communicator, None)?;
                self.actions.extend((sent != Pending::Done).then(|| Action::Wait { requests: vec![UNNUMBERED] }));
            }
            "MPI_Wait" | "MPI_Waitall" | "MPI_Testall" => drop(self.wait(line)?),
            "MPI_Test" | "MPI_Request_get_status" => {
                let oldest = self.requests.receives().first().copied();
                overtakes = self.wait(line)? > 0 && self.requests.receives().first().copied() == oldest;
            }
            "MPI_Waitany" | "MPI_Waitsome" | "MPI_Testany" | "MPI_Testsome" => {
                // The line does not say which requests the call was given. Sends are no alternative to a receive.
                let (receives, others) = (self.requests.receives().len(), self.requests.others());
                self.wait(line)?;
                had_alternatives = receives + if self.requests.others() < others { others } else { 0 } > 1;
            }
            "MPI_Request_free" => match self.requests.end(line)? {
                (_, Pending::Done) => {}
                (request, Pending::Receive) => self.freed_receives.push(request),
                (request, Pending::Other) => self.actions.push(Action::Release { request }),
            },
            "MPI_Buffer_detach" => self.actions.push(Action::Flush),
            "MPI_Finalize" => self.finalize(),
            name => match Form::of(name) {
                Some(form) => self.collective(line, form)?,
                None => return Err(line.fault("a recording has no such line")),
            },
        }
        self.calls += u64::from(line.name.starts_with("MPI_") && !line.name.ends_with("robe"));
        if self.polls.is_choice(line.name, overtakes) || had_alternatives {
            self.shared.choices.add(line.name.to_string(), line.mark);
        }
        line.end()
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
    fn wait(&mut self, line: &mut Line) -> Outcome<usize> {
        let (mut requests, mut receives) = (Vec::new(), 0);
        while line.has_more() {
            let (request, pending) = self.requests.end(line)?;
            self.shared.races.end(request, line.mark)?;
            requests.extend((pending != Pending::Done).then_some(request));
            receives += usize::from(pending == Pending::Receive);
        }
        self.actions.extend((!requests.is_empty()).then_some(Action::Wait { requests }));
        Ok(receives)
    }

    fn collective(&mut self, line: &mut Line, form: Form) -> Outcome<()> {
        let request = self.request_if(form.has_request, line)?;
        let communicator @ Communicator { identity, rank, ranks, .. } = self.communicator(line)?;
        let (root, sizes) = form.arguments(line, rank, ranks)?;
        let exchange = self.positions.collective(identity);
        if form.passes_no_bytes(&sizes, rank, root) {
            self.shared.found.note_idle_rank(exchange, ranks);
        }
        if self.known.empty.contains(&exchange) {
            self.requests.start(request, Pending::Done);
            return Ok(());
        }
        self.requests.start(request, Pending::Other);
        self.actions.push(Action::Collective { kind: form.kind, root, sizes, element: None, request });
        self.shared.races.collective(exchange, (form.kind, root), communicator, request, line.mark)
    }

    /// Ends the rank. Receives that nobody has waited for are cancelled, since they may have no message.
    fn finalize(&mut self) {
        self.claim_the_rest();
        let mut requests = std::mem::take(&mut self.freed_receives);
        requests.extend(self.requests.receives());
        requests.sort_unstable();
        self.actions.extend((!requests.is_empty()).then_some(Action::Cancel { requests }));
    }
}
