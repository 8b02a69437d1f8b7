//! The swaps that are still to be tried.
//!
//! Those between one pair of source lines form a queue, and the queues take turns. So a race that has not been tried
//! comes before the thousandth instance of one that has, and fewer choices come before more.

use std::collections::VecDeque;
use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::{Choices, digest};
use crate::base::source::Span;
use crate::ranks::log::order::{Happening, Hold, Seen};

const LONGEST_QUEUE: usize = 50_000;

#[derive(PartialEq, Eq, Hash)]
struct Race {
    held: Option<Span>,
    /// The source line of the event that the message is held for. `None` if it is held until nothing else can happen.
    until: Option<Option<Span>>,
    is_unbuffered: bool,
}

#[derive(Default)]
pub struct Frontier {
    queues: IndexMap<Race, VecDeque<(Rc<Choices>, Hold)>>,
    turn: usize,
    tried: FxHashSet<u64>,
    pub has_overflowed: bool,
}

/// Whether swapping two events can matter. A receive from `any` takes one sender's messages in the order of sending,
/// whatever their order of arrival.
fn may_swap(first: &Seen, second: &Seen) -> bool {
    match (first.what, second.what) {
        (Happening::Mail { from, .. }, Happening::Mail { from: other, .. }) => from != other || first.context.is_none(),
        _ => true,
    }
}

impl Frontier {
    /// Queues the swaps that a run made with `choices` suggests. `order` has the run's events, sorted by rank, then
    /// context, then time.
    pub fn add_swaps(&mut self, choices: &Choices, order: &[Seen]) {
        let choices = Rc::new(choices.clone());
        for events in order.chunk_by(|a, b| (a.what.rank(), a.context) == (b.what.rank(), b.context)) {
            for (index, seen) in
                events.iter().enumerate().filter(|(_, seen)| matches!(seen.what, Happening::Mail { .. }))
            {
                let undoes =
                    |next: &Seen| choices.holds.0.contains(&Hold { message: next.what, until: Some(seen.what) });
                let next = events.get(index + 1).filter(|next| may_swap(seen, next) && !undoes(next));
                // Holding a message until nothing else can happen moves it past many events at once, and lets timeouts
                // expire that this run has not seen.
                let to_the_last = seen.context.is_none() || index + 2 < events.len();
                for until in next.map(Some).into_iter().chain(to_the_last.then_some(None)) {
                    let race = Race {
                        held: seen.place,
                        until: until.map(|it| it.place),
                        is_unbuffered: choices.is_unbuffered,
                    };
                    let queue = self.queues.entry(race).or_default();
                    self.has_overflowed |= queue.len() >= LONGEST_QUEUE;
                    let swap = (choices.clone(), Hold { message: seen.what, until: until.map(|it| it.what) });
                    queue.extend((queue.len() < LONGEST_QUEUE).then_some(swap));
                }
            }
        }
    }

    pub fn next(&mut self) -> Option<Choices> {
        loop {
            let count = self.queues.len();
            self.turn =
                (self.turn..self.turn + count).map(|turn| turn % count).find(|&turn| !self.queues[turn].is_empty())?;
            let (earlier, hold) = self.queues[self.turn].pop_front()?;
            let choices = earlier.with(hold);
            if choices != *earlier && self.tried.insert(digest(&choices)) {
                self.turn += 1;
                return Some(choices);
            }
        }
    }
}
