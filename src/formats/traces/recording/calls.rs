//! What each line means.
//!
//! A receive names the source and tag that it matched when it was recorded. So the messages of one communicator,
//! source and tag form a queue of their own, and a replay pairs them as the real run did, on any network.

use rustc_hash::{FxHashMap, FxHashSet};

use super::collectives::Form;
use super::line::Line;
use super::survey::{Fate, Fates, seconds};
use crate::diagnostic::Outcome;
use crate::formats::traces::Action;

/// For a send that its own line waits for or releases. No recorded request has this number.
const UNNUMBERED: u64 = 0;

#[derive(Clone, Copy)]
struct Communicator {
    number: u32,
    rank: u32,
    ranks: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Envelope {
    communicator: u32,
    source: u32,
    tag: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pending {
    /// It has no action, or one that nobody waits for.
    Done,
    Receive,
    Other,
}

/// What one rank's lines so far mean for its next.
pub struct Rank {
    /// Of the lines since they were last taken.
    pub actions: Vec<Action>,
    fates: Fates,
    /// By number.
    communicators: Vec<Communicator>,
    /// How many have been made with these members. They all count alike, which is how they know each other's.
    copies: FxHashMap<Vec<u32>, u32>,
    current: u32,
    pending: FxHashMap<u64, Pending>,
    last_request: u64,
    freed_receives: Vec<u64>,
    /// A probe receives its message. These are the queues whose next receive has thus been done.
    probed: FxHashSet<Envelope>,
}

impl Rank {
    pub fn new(rank: u32, ranks: u32, fates: Fates) -> Rank {
        Rank {
            actions: vec![Action::Group { members: vec![rank], copy: 0 }],
            fates,
            communicators: vec![Communicator { number: 0, rank, ranks }, Communicator { number: 1, rank: 0, ranks: 1 }],
            copies: FxHashMap::default(),
            current: 0,
            pending: FxHashMap::default(),
            last_request: UNNUMBERED,
            freed_receives: Vec::new(),
            probed: FxHashSet::default(),
        }
    }

    pub fn translate(&mut self, line: &mut Line) -> Outcome<()> {
        match line.name {
            "cpu" => self.actions.push(Action::Work { seconds: seconds(line)? }),
            // The survey has read these.
            "spin" | "matched" | "cancelled" | "unsupported" => return Ok(()),
            "communicator" => self.declare(line)?,
            "MPI_Send" | "MPI_Ssend" | "MPI_Bsend" | "MPI_Rsend" => {
                let communicator = self.communicator(line)?;
                self.send(line, communicator, None)?;
            }
            "MPI_Isend" | "MPI_Issend" | "MPI_Ibsend" | "MPI_Irsend" => {
                let (request, communicator) = (self.new_request(line)?, self.communicator(line)?);
                let pending = self.send(line, communicator, Some(request))?;
                self.pending.insert(request, pending);
            }
            "MPI_Recv" | "MPI_Mprobe" | "MPI_Improbe" | "MPI_Probe" | "MPI_Iprobe" => {
                let communicator = self.communicator(line)?;
                let envelope = self.envelope(line, communicator, None)?;
                self.receive(envelope, None);
                self.probed.extend(envelope.filter(|_| matches!(line.name, "MPI_Probe" | "MPI_Iprobe")));
            }
            "MPI_Irecv" => {
                let (request, communicator) = (self.new_request(line)?, self.communicator(line)?);
                let envelope = self.envelope(line, communicator, Some(request))?;
                let pending = self.receive(envelope, Some(request));
                self.pending.insert(request, pending);
            }
            "MPI_Sendrecv" | "MPI_Sendrecv_replace" => {
                let communicator = self.communicator(line)?;
                let sent = self.send(line, communicator, Some(UNNUMBERED))?;
                let envelope = self.envelope(line, communicator, None)?;
                self.receive(envelope, None);
                self.actions.extend((sent != Pending::Done).then(|| Action::Wait { requests: vec![UNNUMBERED] }));
            }
            "MPI_Wait"
            | "MPI_Waitall"
            | "MPI_Waitany"
            | "MPI_Waitsome"
            | "MPI_Test"
            | "MPI_Testall"
            | "MPI_Testany"
            | "MPI_Testsome"
            | "MPI_Request_get_status" => self.wait(line)?,
            "MPI_Request_free" => match self.end_request(line)? {
                (_, Pending::Done) => {}
                (request, Pending::Receive) => self.freed_receives.push(request),
                (request, Pending::Other) => self.actions.push(Action::Release { request }),
            },
            "MPI_Buffer_detach" => {}
            "MPI_Finalize" => self.finalize(),
            name => match Form::of(name) {
                Some(form) => self.collective(line, form)?,
                None => return Err(line.fault("a recording has no such line")),
            },
        }
        line.end()
    }

    fn declare(&mut self, line: &mut Line) -> Outcome<()> {
        let (number, world) = (self.communicators.len() as u32, self.communicators[0]);
        line.within(number..number + 1, &format!("the next number, {number},"))?;
        let mut members = indexmap::IndexSet::new();
        while line.has_more() {
            if !members.insert(line.rank(world.ranks)?) {
                return Err(line.fault("this member is listed twice"));
            }
        }
        let rank = members.get_index_of(&world.rank).ok_or_else(|| line.fault("this file's rank is no member"))?;
        self.communicators.push(Communicator { number, rank: rank as u32, ranks: members.len() as u32 });
        let members = Vec::from_iter(members);
        let copy = *self.copies.entry(members.clone()).and_modify(|copies| *copies += 1).or_insert(1);
        self.actions.push(Action::Group { members, copy });
        Ok(())
    }

    /// Also makes it the current one.
    fn communicator(&mut self, line: &mut Line) -> Outcome<Communicator> {
        let group = line.within(0..self.communicators.len() as u32, "the number of a communicator")?;
        if std::mem::replace(&mut self.current, group) != group {
            self.actions.push(Action::Enter { group });
        }
        Ok(self.communicators[group as usize])
    }

    fn new_request(&mut self, line: &mut Line) -> Outcome<u64> {
        let request = line.request()?;
        if request <= std::mem::replace(&mut self.last_request, request) {
            return Err(line.fault("a new request needs a higher number than the last"));
        }
        Ok(request)
    }

    fn end_request(&mut self, line: &mut Line) -> Outcome<(u64, Pending)> {
        let request = line.request()?;
        let pending = self.pending.remove(&request).ok_or_else(|| line.fault("no such request is under way"))?;
        Ok((request, pending))
    }

    fn send(&mut self, line: &mut Line, communicator: Communicator, request: Option<u64>) -> Outcome<Pending> {
        let to = if line.takes("null") { None } else { Some(line.rank(communicator.ranks)?) };
        let (tag, size) = (line.tag()?, line.bytes()?);
        let is_cancelled = matches!(request.and_then(|it| self.fates.remove(&it)), Some(Fate::Cancelled));
        let Some(to) = to.filter(|_| !is_cancelled) else { return Ok(Pending::Done) };
        match line.name {
            "MPI_Ssend" | "MPI_Issend" => self.actions.push(Action::SynchronousSend { to, tag, size, request }),
            "MPI_Bsend" | "MPI_Ibsend" => {
                self.actions.push(Action::Send { to, tag, size, request: Some(UNNUMBERED) });
                self.actions.push(Action::Release { request: UNNUMBERED });
                return Ok(Pending::Done);
            }
            _ => self.actions.push(Action::Send { to, tag, size, request }),
        }
        Ok(Pending::Other)
    }

    /// None if the receive took no message, or nothing says which.
    fn envelope(&mut self, line: &mut Line, within: Communicator, request: Option<u64>) -> Outcome<Option<Envelope>> {
        let is_null = line.takes("null");
        let source = if is_null || line.takes("any") { None } else { Some(line.rank(within.ranks)?) };
        let tag = if line.takes("any") { None } else { Some(line.tag()?) };
        let matched = match (request.and_then(|it| self.fates.remove(&it)), source.zip(tag)) {
            _ if is_null => None,
            (Some(Fate::Cancelled), _) => None,
            (Some(Fate::Matched { source, .. }), _) if source >= within.ranks => {
                return Err(line.fault(format!("this receive is said to match rank {source} of {}", within.ranks)));
            }
            (Some(Fate::Matched { source, tag }), _) => Some((source, tag)),
            (None, None) if request.is_none() => Some((line.rank(within.ranks)?, line.tag()?)),
            (None, named) => named,
        };
        Ok(matched.map(|(source, tag)| Envelope { communicator: within.number, source, tag }))
    }

    fn receive(&mut self, envelope: Option<Envelope>, request: Option<u64>) -> Pending {
        let Some(Envelope { source, tag, .. }) = envelope.filter(|it| !self.probed.remove(it)) else {
            return Pending::Done;
        };
        self.actions.push(Action::Recv { from: Some(source), tag: Some(tag), request });
        Pending::Receive
    }

    fn wait(&mut self, line: &mut Line) -> Outcome<()> {
        let mut requests = Vec::new();
        while line.has_more() {
            let (request, pending) = self.end_request(line)?;
            requests.extend((pending != Pending::Done).then_some(request));
        }
        self.actions.extend((!requests.is_empty()).then_some(Action::Wait { requests }));
        Ok(())
    }

    fn collective(&mut self, line: &mut Line, form: Form) -> Outcome<()> {
        let request = form.has_request.then(|| self.new_request(line)).transpose()?;
        let Communicator { rank, ranks, .. } = self.communicator(line)?;
        let (root, sizes) = form.arguments(line, rank, ranks)?;
        self.pending.extend(request.map(|request| (request, Pending::Other)));
        self.actions.push(Action::Collective { kind: form.kind, root, sizes, request });
        Ok(())
    }

    /// A receive that nobody has waited for may have no message.
    fn finalize(&mut self) {
        let mut requests = std::mem::take(&mut self.freed_receives);
        requests.extend(self.pending.drain().filter(|(_, it)| *it == Pending::Receive).map(|(request, _)| request));
        requests.sort_unstable();
        self.actions.extend((!requests.is_empty()).then_some(Action::Cancel { requests }));
    }
}
