//! Says which messages are to be held back, and logs what could have come in another order.
//!
//! A held message is merely late, and is matched by the usual rules, so every run that results is a legal one.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::source::Span;
use crate::network::MessageId;
use crate::ranks::log::order::{Happening, Holds, Seen};
use crate::ranks::messages::Message;

/// No message is held for more instants, since ranks that poll would never come to rest.
const LONGEST_HOLD: u32 = 10_000;

#[derive(Clone)]
struct Held {
    message: MessageId,
    /// Tells whether the message still has its slot.
    serial: u64,
    seen: Seen,
    /// How many instants have ended since it was held.
    instants: u32,
}

#[derive(Clone, Default)]
pub struct Holder {
    /// For each message to hold, what has to happen before it goes on. None stands for everything else that can.
    holds: FxHashMap<Happening, Vec<Option<Happening>>>,
    held: Vec<Held>,
    /// How many messages each rank has had from each sender, and with None as the sender, how many events of its own.
    counts: FxHashMap<(Option<u32>, u32), u32>,
    happened: FxHashSet<Happening>,
    log: Vec<Seen>,
    /// The ranks whose results may depend on order: on that of the messages in a context, or with None on any.
    dependents: FxHashSet<(u32, Option<u64>)>,
}

impl Holder {
    pub fn new(Holds(holds): &Holds) -> Holder {
        let mut holder = Holder::default();
        holds.iter().for_each(|hold| holder.holds.entry(hold.message).or_default().push(hold.until));
        holder
    }

    fn next_number(&mut self, from: Option<u32>, rank: u32) -> u32 {
        *self.counts.entry((from, rank)).and_modify(|count| *count += 1).or_insert(1)
    }

    fn log(&mut self, seen: Seen) {
        self.happened.insert(seen.what);
        self.log.push(seen);
    }

    /// A computation, sleep, timeout or overhead of the rank has ended.
    pub fn note_own_event(&mut self, rank: u32, place: Option<Span>) {
        let what = Happening::Own { rank, number: self.next_number(None, rank) };
        self.log(Seen { what, place, context: None });
    }

    pub fn note_dependence(&mut self, rank: u32, context: Option<u64>) {
        self.dependents.insert((rank, context));
    }

    /// The message is about to become available. Says whether it is held instead.
    pub fn holds_back(&mut self, id: MessageId, message: &Message, place: Option<Span>) -> bool {
        let (from, to) = (message.from, message.to);
        let what = Happening::Mail { from, to, number: self.next_number(Some(from), to) };
        let seen = Seen { what, place, context: message.scope.as_ref().map(|scope| scope.context) };
        let is_held = self.holds.contains_key(&what);
        match is_held {
            true => self.held.push(Held { message: id, serial: message.serial, seen, instants: 0 }),
            false => self.log(seen),
        }
        is_held
    }

    /// At the end of an instant: a held message that may go on, with its serial number. If the run `is_stuck`, one goes
    /// on even though what it waits for has not happened.
    pub fn next_release(&mut self, is_stuck: bool) -> Option<(MessageId, u64)> {
        self.held.iter_mut().for_each(|held| held.instants += 1);
        let untils = |held: &Held| self.holds[&held.seen.what].iter();
        let is_due = |held: &Held| {
            held.instants > LONGEST_HOLD || untils(held).all(|it| it.is_some_and(|it| self.happened.contains(&it)))
        };
        let awaits_held =
            |held: &Held| self.held.iter().any(|other| untils(held).any(|it| *it == Some(other.seen.what)));
        let forced = || self.held.iter().position(|held| !awaits_held(held)).or((!self.held.is_empty()).then_some(0));
        let index = self.held.iter().position(is_due).or_else(|| forced().filter(|_| is_stuck))?;
        let Held { message, serial, seen, .. } = self.held.remove(index);
        self.log(seen);
        Some((message, serial))
    }

    /// The events whose order could have mattered, in the order in which they happened.
    pub fn into_log(self) -> Vec<Seen> {
        let matters = |seen: Seen| {
            let context =
                [None, seen.context].into_iter().find(|&it| self.dependents.contains(&(seen.what.rank(), it)))?;
            Some(Seen { context, ..seen })
        };
        self.log.iter().copied().filter_map(matters).collect()
    }
}
