//! The lines of sends, receives and probes.
//!
//! A receive names the source and tag that it matched when it was recorded. So the messages of one communicator,
//! source and tag form a queue of their own, and a replay pairs them as the real run did, on any network.

use super::super::communicators::Communicator;
use super::super::line::Line;
use super::super::pairing::{Exchange, Queue};
use super::super::requests::Pending;
use super::super::survey::Fate;
use super::{Rank, Shared};
use crate::base::diagnostic::Outcome;
use crate::base::units::LARGEST_EXACT;
use crate::formats::traces::Action;

/// The request of a send that its own line waits for or buffers. No recorded request has this number.
pub const UNNUMBERED: u64 = 0;

/// Under `gcs exec`, the request of a matched probe's receive is this much above the probe's number.
const HELD: u64 = LARGEST_EXACT;

/// With no more work than this between them, and no call, a probe and a blocking receive are played as one receive.
const SHORT_PAUSE_SECONDS: f64 = 100e-6;

/// A message that a probe has found, and that no receive has taken yet.
pub struct Probe {
    /// The line of the probe.
    number: u32,
    communicator: Communicator,
    message: Exchange,
    /// The rank's seconds of CPU time at the probe.
    worked: f64,
    /// The number of the rank's MPI calls at the probe.
    calls: u64,
}

/// The queue from which a receive or probe took its message.
#[derive(Clone, Copy)]
struct Match {
    queue: Queue,
    /// For `MPI_ANY_SOURCE`, the tag that was asked for.
    wildcard: Option<Option<u32>>,
    /// Whether the source or the tag was a wildcard.
    was_open: bool,
}

/// Reads what a receive or probe asks for: a source and a tag, each `None` for any.
pub fn pattern(line: &mut Line, within: Communicator) -> Outcome<[Option<u32>; 2]> {
    let source = if line.takes("any") { None } else { Some(line.rank(within.ranks)?) };
    Ok([source, if line.takes("any") { None } else { Some(line.tag()?) }])
}

impl Rank<'_> {
    fn fate_of(&self, request: Option<u64>) -> Option<Fate> {
        self.known?.fates.get(&request?).copied()
    }

    pub(super) fn send(
        &mut self,
        line: &mut Line,
        within: Communicator,
        request: Option<u64>,
        shared: &mut Shared,
    ) -> Outcome<Pending> {
        let to = if line.takes("null") { None } else { Some(line.rank(within.ranks)?) };
        let (tag, size) = (line.tag()?, line.bytes()?);
        let is_cancelled = matches!(self.fate_of(request), Some(Fate::Cancelled));
        let Some(to) = to.filter(|_| !is_cancelled) else { return Ok(Pending::Done) };
        let message = self.positions.send(Queue { communicator: within.identity, from: within.rank, to, tag });
        shared.races.send(message, line.mark)?;
        let is_buffered = matches!(line.name, "MPI_Bsend" | "MPI_Ibsend");
        let request = if is_buffered { Some(UNNUMBERED) } else { request };
        let is_synchronous = matches!(line.name, "MPI_Ssend" | "MPI_Issend");
        let is_probed = self.known.is_some_and(|known| known.hindsight.probed_early.contains(&message));
        self.actions.push(match is_synchronous || is_probed {
            true => Action::Handshake { to, tag, size, request, is_synchronous, is_probed },
            false => Action::Send { to, tag, size, request },
        });
        self.actions.extend(is_buffered.then_some(Action::Buffer { request: UNNUMBERED }));
        Ok(if is_buffered { Pending::Done } else { Pending::Other })
    }

    /// Reads a receive's source and tag. `None` if the receive took no message, or nothing says which.
    fn matched(&self, line: &mut Line, within: Communicator, request: Option<u64>) -> Outcome<Option<Match>> {
        if line.takes("null") {
            return if line.takes("any") { Ok(None) } else { line.tag().map(|_| None) };
        }
        let [source, tag] = pattern(line, within)?;
        let matched = match (self.fate_of(request), source.zip(tag)) {
            (Some(Fate::Cancelled), _) => None,
            (Some(Fate::Matched { source, .. }), _) if source >= within.ranks => {
                return Err(line.fault(format!("this receive is said to match rank {source} of {}", within.ranks)));
            }
            (Some(Fate::Matched { source, tag }), _) => Some((source, tag)),
            (None, None) if request.is_none() => Some((line.rank(within.ranks)?, line.tag()?)),
            (None, named) => named,
        };
        let wildcard = source.is_none().then_some(tag);
        let queue = |(from, tag)| Queue { communicator: within.identity, from, to: within.rank, tag };
        Ok(matched.map(queue).map(|queue| Match { queue, wildcard, was_open: source.zip(tag).is_none() }))
    }

    pub(super) fn receive(
        &mut self,
        line: &mut Line,
        within: Communicator,
        request: Option<u64>,
        shared: &mut Shared,
    ) -> Outcome<()> {
        if self.known.is_none() && request.is_some() {
            let [from, tag] = pattern(line, within)?;
            self.actions.push(Action::Recv { from, tag, request });
            self.requests.start(request, Pending::Receive);
            return Ok(());
        }
        let Some(Match { queue, wildcard, was_open }) = self.matched(line, within, request)? else {
            self.requests.start(request, Pending::Done);
            return Ok(());
        };
        // Under `gcs exec`, a blocking receive has first probed for its wildcards.
        if self.is_steered && was_open && request.is_none() {
            self.actions.push(Action::Peek { from: queue.from, tag: queue.tag });
        }
        let probe = self.probed.remove(&queue);
        let message = probe.is_none().then(|| self.positions.receive(queue));
        match probe {
            Some(probe) => self.claim(probe, request, shared),
            None => self.actions.push(Action::Recv { from: Some(queue.from), tag: Some(queue.tag), request }),
        }
        self.requests.start(request, if message.is_some() { Pending::Receive } else { Pending::Other });
        shared.races.receive(queue, message, wildcard, request, line.mark)
    }

    pub(super) fn probe(&mut self, line: &mut Line, shared: &mut Shared) -> Outcome<()> {
        let communicator = self.communicator(line)?;
        let matched = self.matched(line, communicator, None)?;
        if self.is_steered {
            return self.peek(line, matched, shared);
        }
        if let Some(Match { queue, wildcard, .. }) = matched {
            let message = (!self.probed.contains_key(&queue)).then(|| self.positions.receive(queue));
            if let Some(message) = message {
                let (number, worked, calls) = (line.mark.line, self.worked, self.calls);
                self.actions.push(Action::Probe { from: queue.from, tag: queue.tag, probe: number });
                self.probed.insert(queue, Probe { number, communicator, message, worked, calls });
            }
            shared.races.receive(queue, message, wildcard, None, line.mark)?;
        }
        if let "MPI_Mprobe" | "MPI_Improbe" = line.name {
            self.matched_probes += 1;
            match matched.and_then(|it| self.probed.remove(&it.queue)) {
                // Format 1 has no line for the receive.
                probe if self.format == 1 => probe.into_iter().for_each(|probe| self.claim(probe, None, shared)),
                probe => drop(self.held.insert(self.matched_probes, probe)),
            }
        }
        Ok(())
    }

    /// A probe as `gcs exec` plays it. A matched one starts its receive.
    fn peek(&mut self, line: &mut Line, matched: Option<Match>, shared: &mut Shared) -> Outcome<()> {
        let Some(Match { queue: queue @ Queue { from, tag, .. }, wildcard, .. }) = matched else { return Ok(()) };
        self.actions.push(Action::Peek { from, tag });
        let mut message = None;
        if let "MPI_Mprobe" | "MPI_Improbe" = line.name {
            self.matched_probes += 1;
            self.held.insert(self.matched_probes, None);
            self.actions.push(Action::Recv {
                from: Some(from),
                tag: Some(tag),
                request: Some(HELD + self.matched_probes),
            });
            message = Some(self.positions.receive(queue));
        }
        shared.races.receive(queue, message, wildcard, None, line.mark)
    }

    /// Translates `MPI_Mrecv` and `MPI_Imrecv`.
    pub(super) fn receive_matched(&mut self, line: &mut Line, shared: &mut Shared) -> Outcome<()> {
        let request = self.request_if(line.name == "MPI_Imrecv", line)?;
        let number = line.amount("the number of a matched probe")?;
        let probe = self.held.remove(&number).ok_or_else(|| line.fault("no such matched probe holds a message"))?;
        self.requests.start(request, if probe.is_some() || self.is_steered { Pending::Other } else { Pending::Done });
        probe.into_iter().for_each(|probe| self.claim(probe, request, shared));
        let (from, wait) = (HELD + number, Action::Wait { requests: vec![HELD + number] });
        self.actions.extend(self.is_steered.then(|| request.map_or(wait, |to| Action::Renumber { from, to })));
        Ok(())
    }

    /// Receives the message that the probe has found.
    fn claim(&mut self, probe: Probe, request: Option<u64>, shared: &mut Shared) {
        if request.is_some() || self.calls > probe.calls || self.worked - probe.worked > SHORT_PAUSE_SECONDS {
            shared.found.probed_early.insert(probe.message);
        }
        self.actions.extend(self.communicators.enter(probe.communicator));
        self.actions.push(Action::Claim { probe: probe.number, request });
    }

    /// Lets the senders of messages that were only probed go on.
    pub(super) fn claim_the_rest(&mut self, shared: &mut Shared) {
        let probed = self.probed.drain().map(|(_, probe)| probe);
        let mut rest: Vec<Probe> = probed.chain(self.held.drain().filter_map(|(_, probe)| probe)).collect();
        rest.sort_unstable_by_key(|probe| probe.number);
        rest.into_iter().for_each(|probe| self.claim(probe, None, shared));
    }
}
