//! Keeps chosen messages back, and notes what could have come in another order.
//!
//! A held message is merely late, and is matched by the usual rules, so every run that results is a legal one.

use rustc_hash::{FxHashMap, FxHashSet};

use super::messages::{Fate, Stage};
use super::{Runtime, World};
use crate::diagnostic::Outcome;
use crate::record::order::{Happening, Holds, Seen};
use crate::source::Span;

/// No message is held for more instants, since ranks that poll would never come to rest.
const LONGEST_HOLD: u32 = 10_000;

struct Held {
    message: u32,
    serial: u64,
    seen: Seen,
    instants: u32,
}

#[derive(Default)]
pub(super) struct Holder {
    holds: FxHashMap<Happening, Vec<Option<Happening>>>,
    held: Vec<Held>,
    /// By sender, or None for a rank's own events, and by rank.
    counts: FxHashMap<(Option<u32>, u32), u32>,
    happened: FxHashSet<Happening>,
    log: Vec<Seen>,
    /// The ranks that can tell orders apart: with a receive from `any` in that context, or in any way.
    choosers: FxHashSet<(u32, Option<u64>)>,
}

impl Holder {
    fn next_number(&mut self, from: Option<u32>, rank: u32) -> u32 {
        *self.counts.entry((from, rank)).and_modify(|count| *count += 1).or_insert(1)
    }

    fn note(&mut self, seen: Seen) {
        self.happened.insert(seen.what);
        self.log.push(seen);
    }

    pub(super) fn note_own_event(&mut self, rank: u32, place: Option<Span>) {
        let what = Happening::Own { rank, number: self.next_number(None, rank) };
        self.note(Seen { what, place, context: None });
    }

    /// What could have mattered, in order.
    pub(super) fn into_log(self) -> Vec<Seen> {
        let matters = |seen: Seen| {
            let context =
                [None, seen.context].into_iter().find(|&it| self.choosers.contains(&(seen.what.rank(), it)))?;
            Some(Seen { context, ..seen })
        };
        self.log.iter().copied().filter_map(matters).collect()
    }
}

impl<W: World> Runtime<'_, W> {
    /// The history has to be kept too.
    pub fn keep_to(&mut self, Holds(holds): &Holds) {
        let holder = self.holder.insert(Box::default());
        holds.iter().for_each(|hold| holder.holds.entry(hold.message).or_default().push(hold.until));
    }

    #[inline]
    pub fn holds_messages(&self) -> bool {
        self.holder.is_some()
    }

    /// The rank does something that depends on the order of events: of that context's messages, or of all.
    #[inline]
    pub(super) fn note_choice(&mut self, rank: u32, context: Option<u64>) {
        if let Some(holder) = &mut self.holder {
            holder.choosers.insert((rank, context));
        }
    }

    /// The message is about to become receivable. Says whether it is held instead.
    #[cold]
    pub(super) fn holds_back(&mut self, id: u32) -> bool {
        let place = self.recorder.as_ref().and_then(|recorder| recorder.place_of_message(id));
        let (Some(holder), message) = (&mut self.holder, &self.messages[id]) else { return false };
        let (from, to) = (message.from, message.to);
        let what = Happening::Mail { from, to, number: holder.next_number(Some(from), to) };
        let seen = Seen { what, place, context: message.scope.as_ref().map(|scope| scope.context) };
        if holder.holds.contains_key(&what) {
            holder.held.push(Held { message: id, serial: message.serial, seen, instants: 0 });
            return true;
        }
        holder.note(seen);
        false
    }

    /// Takes those that are held out of an instant's arrivals.
    #[cold]
    pub fn hold_arrivals(&mut self, arrivals: &mut Vec<u32>) {
        self.order_arrivals(arrivals);
        arrivals.retain(|&id| self.messages[id].fate != Fate::Unmatched || !self.holds_back(id));
    }

    /// At the end of an instant, lets one message go if it may, and says so. `is_stuck` if nothing else is under way.
    #[cold]
    pub fn release_held(&mut self, is_stuck: bool) -> Outcome<bool> {
        let Some(holder) = &mut self.holder else { return Ok(false) };
        holder.held.iter_mut().for_each(|held| held.instants += 1);
        let untils = |held: &Held| holder.holds[&held.seen.what].iter();
        let is_due = |held: &Held| {
            held.instants > LONGEST_HOLD || untils(held).all(|it| it.is_some_and(|it| holder.happened.contains(&it)))
        };
        let awaits_held =
            |held: &Held| holder.held.iter().any(|other| untils(held).any(|it| *it == Some(other.seen.what)));
        let forced =
            || holder.held.iter().position(|held| !awaits_held(held)).or((!holder.held.is_empty()).then_some(0));
        let Some(index) = holder.held.iter().position(is_due).or_else(|| forced().filter(|_| is_stuck)) else {
            return Ok(false);
        };
        let Held { message: id, serial, seen, .. } = holder.held.remove(index);
        holder.note(seen);
        match &self.messages[id] {
            message if message.serial != serial || message.scope.is_none() => {}
            message if message.stage == Stage::Preparing => {
                self.account(message.from).messages -= 1;
                self.offer_for_rendezvous(id)?
            }
            _ => self.arrived(&mut vec![id])?,
        }
        Ok(true)
    }
}
