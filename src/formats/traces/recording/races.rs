//! Finds a receive from `MPI_ANY_SOURCE` that could have matched another sender.
//!
//! Its rival is a message from another sender that fits it and that a later receive took. The two race unless the
//! wildcard receive had ended before that message was sent, on any network: that is, unless a chain of messages and
//! collectives leads from its end to the send. Vector clocks tell that. A rank's time is its line number.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::communicators::Communicator;
use super::pairing::{Exchange, Queue};
use crate::base::diagnostic::Outcome;
use crate::base::source::Mark;
use crate::formats::traces::{Collective, Spool};

/// What a rank does to the vector clocks.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Event {
    /// The rank merges its vector clock into that of the exchange: it sends, or enters a collective.
    Tell(Exchange),
    Learn(Lesson),
}

/// The end of a receive or collective. The rank waits until `tellers` ranks have told the exchange their vector clocks,
/// and merges those into its own. The exchange is forgotten once `learners` ranks have done so.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Lesson {
    exchange: Exchange,
    tellers: u32,
    learners: u32,
    /// The lines at which a wildcard receive that this message fits began and ended.
    rival: Option<(u32, u32)>,
}

/// A receive from `MPI_ANY_SOURCE`.
#[derive(Clone)]
struct Wildcard {
    /// The rank that it matched.
    source: u32,
    /// The line that posted it.
    began: u32,
    /// The line that completed it, or `u32::MAX` while it is under way.
    ended: Arc<AtomicU32>,
}

/// A receive or collective that is under way.
#[derive(Default)]
struct Open {
    lesson: Option<Lesson>,
    /// The earlier wildcard receives that this receive's message fits too.
    rivals: Vec<Wildcard>,
    /// This receive itself, if it is a wildcard.
    own: Option<Wildcard>,
}

/// Takes the ranks' operations one rank after the other. An operation without a `request` ends at once.
#[derive(Default)]
pub struct Races {
    /// Each rank's events. `None` if the recording has no wildcard.
    events: Option<Spool<Event>>,
    /// The ranks that have a rival, each with its place in the vector clocks.
    suspects: FxHashMap<u32, usize>,
    /// The present rank's latest wildcard by communicator and tag, and the latest that matched another source.
    wildcards: FxHashMap<(u32, Option<u32>), [Option<Wildcard>; 2]>,
    /// The present rank's operations under way, by request.
    open: FxHashMap<u64, Open>,
}

impl Races {
    pub fn among(ranks: u32) -> Races {
        Races { events: Some(Spool::new(ranks)), ..Races::default() }
    }

    pub fn begin_rank(&mut self) {
        self.wildcards.clear();
        self.open.clear();
    }

    fn push(&mut self, event: Event, mark: Mark) -> Outcome<()> {
        self.events.as_mut().map_or(Ok(()), |events| events.push(mark.file, &event, mark))
    }

    pub fn send(&mut self, message: Exchange, mark: Mark) -> Outcome<()> {
        self.push(Event::Tell(message), mark)
    }

    /// `message` is None if a probe has found it before. A receive from any source has a `wildcard`, with the tag that
    /// it asks for.
    pub fn receive(
        &mut self,
        queue: Queue,
        message: Option<Exchange>,
        wildcard: Option<Option<u32>>,
        request: Option<u64>,
        mark: Mark,
    ) -> Outcome<()> {
        if self.events.is_none() {
            return Ok(());
        }
        let fitting =
            [None, Some(queue.tag)].into_iter().filter_map(|tag| self.wildcards.get(&(queue.communicator, tag)));
        let rivals = fitting.flatten().flatten().filter(|it| it.source != queue.from).cloned().collect();
        let own = wildcard.map(|tag| {
            let own = Wildcard { source: queue.from, began: mark.line, ended: Arc::new(u32::MAX.into()) };
            let [latest, other] = self.wildcards.entry((queue.communicator, tag)).or_default();
            if let Some(earlier) = latest.replace(own.clone()).filter(|it| it.source != own.source) {
                *other = Some(earlier);
            }
            own
        });
        let lesson = message.map(|exchange| Lesson { exchange, tellers: 1, learners: 1, rival: None });
        self.begin(Open { lesson, rivals, own }, request, mark)
    }

    pub fn collective(
        &mut self,
        exchange: Exchange,
        (kind, root): (Collective, u32),
        Communicator { rank, ranks, .. }: Communicator,
        request: Option<u64>,
        mark: Mark,
    ) -> Outcome<()> {
        let (tells, learns, tellers, learners) = match kind {
            _ if self.events.is_none() || ranks == 1 => return Ok(()),
            Collective::Scan => return Ok(()),
            Collective::Bcast | Collective::Scatter => (rank == root, rank != root, 1, ranks - 1),
            Collective::Reduce | Collective::Gather => (rank != root, rank == root, ranks - 1, 1),
            _ => (true, true, ranks, ranks),
        };
        if tells {
            self.push(Event::Tell(exchange), mark)?;
        }
        let lesson = learns.then_some(Lesson { exchange, tellers, learners, rival: None });
        self.begin(Open { lesson, ..Open::default() }, request, mark)
    }

    fn begin(&mut self, open: Open, request: Option<u64>, mark: Mark) -> Outcome<()> {
        let Some(request) = request else { return self.close(open, mark) };
        self.open.insert(request, open);
        Ok(())
    }

    pub fn end(&mut self, request: u64, mark: Mark) -> Outcome<()> {
        self.open.remove(&request).map_or(Ok(()), |open| self.close(open, mark))
    }

    fn close(&mut self, Open { lesson, rivals, own }: Open, mark: Mark) -> Outcome<()> {
        own.inspect(|own| own.ended.store(mark.line, Ordering::Relaxed));
        let Some(lesson) = lesson else { return Ok(()) };
        let rival =
            rivals.iter().map(|it| (it.began, it.ended.load(Ordering::Relaxed))).max_by_key(|&(_, ended)| ended);
        if rival.is_some() {
            let next = self.suspects.len();
            self.suspects.entry(mark.file).or_insert(next);
        }
        self.push(Event::Learn(Lesson { rival, ..lesson }), mark)
    }

    /// The line of a wildcard receive that races, if one does. Runs each rank until it has to wait, and stops at the
    /// first.
    pub fn find(&self) -> Outcome<Option<Mark>> {
        let Some(events) = self.events.as_ref().filter(|_| !self.suspects.is_empty()) else { return Ok(None) };
        let mut cursors = events.cursors();
        let mut clocks = vec![vec![0; self.suspects.len()]; events.ranks() as usize];
        let mut meetings: FxHashMap<Exchange, Meeting> = FxHashMap::default();
        let mut ready: Vec<(u32, Option<(Event, Mark)>)> = (0..events.ranks()).map(|rank| (rank, None)).collect();
        while let Some((rank, mut resumed)) = ready.pop() {
            let (clock, own) = (&mut clocks[rank as usize], self.suspects.get(&rank));
            while let Some((event, mark)) = resumed.take().map_or_else(|| cursors.advance(rank), |it| Ok(Some(it)))? {
                match event {
                    Event::Tell(exchange) => {
                        own.inspect(|&&own| clock[own] = mark.line);
                        let meeting = meetings.entry(exchange).or_default();
                        merge(&mut meeting.clock, clock);
                        meeting.told += 1;
                        if meeting.told >= meeting.tellers {
                            ready.append(&mut meeting.waiting);
                        }
                    }
                    Event::Learn(Lesson { exchange, tellers, learners, rival }) => {
                        let meeting = meetings.entry(exchange).or_default();
                        if meeting.told < tellers {
                            meeting.tellers = tellers;
                            meeting.waiting.push((rank, Some((event, mark))));
                            break;
                        }
                        if let Some(((began, ended), &own)) = rival.zip(own)
                            && meeting.clock[own] <= ended
                        {
                            return Ok(Some(Mark { line: began, ..mark }));
                        }
                        merge(clock, &meeting.clock);
                        meeting.learnt += 1;
                        if meeting.learnt == learners {
                            meetings.remove(&exchange);
                        }
                    }
                }
            }
        }
        Ok(None)
    }
}

/// An exchange that some of its ranks have reached.
#[derive(Default)]
struct Meeting {
    clock: Vec<u32>,
    /// How many ranks have to tell before the waiting ones go on.
    tellers: u32,
    /// The ranks that wait here, each with the event at which it stands.
    waiting: Vec<(u32, Option<(Event, Mark)>)>,
    told: u32,
    learnt: u32,
}

fn merge(clock: &mut Vec<u32>, other: &[u32]) {
    clock.resize(other.len(), 0);
    clock.iter_mut().zip(other).for_each(|(own, other)| *own = (*own).max(*other));
}
