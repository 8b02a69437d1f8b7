//! Fetches the records that the next events of an instant will need.
//!
//! With many ranks, each step from a message to its activity, thread and registers misses the cache. An instant's
//! events are known in advance, so each step is asked for a few events before the one that depends on it.

use super::{MANY_RANKS, Runtime, Ticket, World};
use crate::store::prefetch;

/// How many events lie between one step and the next.
const LEAD: usize = 4;

impl<W: World> Runtime<'_, W> {
    #[inline]
    pub(super) fn looks_ahead(&self) -> bool {
        self.ranks.len() >= MANY_RANKS
    }

    /// `activity(n)` is that of the n-th event from now, if it has one.
    #[inline(always)]
    fn fetch_tasks(&self, activity: impl Fn(usize) -> Option<u32>) {
        let at = |steps| self.activities.slots().get(activity(steps * LEAD)? as usize);
        if let Some(activity) = at(3) {
            prefetch::<2, _>(activity);
        }
        if let Some(activity) = at(2) {
            prefetch::<2, _>(&self.ranks[activity.rank as usize]);
            activity.thread.iter().for_each(|thread| prefetch::<3, _>(&**thread));
        }
        if let Some(thread) = at(1).and_then(|activity| activity.thread.as_ref()) {
            thread.task.prefetch();
            prefetch::<2, _>(&*thread.scope);
        }
    }

    pub(super) fn fetch_for_turns(&self, turns: &[(u32, u64, Ticket)]) {
        self.fetch_tasks(|ahead| Some(turns.get(ahead)?.2.activity));
    }

    /// Ranks take their turns in order, and neighbours mostly send to neighbours.
    #[inline]
    pub(super) fn fetch_for_later_sends(&self, to: u32) {
        self.ranks.get(to as usize + 2 * LEAD).filter(|_| self.looks_ahead()).into_iter().for_each(prefetch::<2, _>);
    }

    pub(super) fn fetch_for_departures(&self, messages: &[u32]) {
        messages.get(4 * LEAD).into_iter().for_each(|&message| prefetch::<2, _>(&self.messages[message]));
        self.fetch_tasks(|ahead| Some(self.messages[*messages.get(ahead)?].sender));
    }

    pub(super) fn fetch_for_arrivals(&self, messages: &[u32]) {
        let message = |ahead| messages.get(ahead).map(|&message| &self.messages[message]);
        if let Some(&message) = messages.get(5 * LEAD) {
            prefetch::<2, _>(&self.messages[message]);
            self.matcher.prefetch_envelope(message);
        }
        for rank in message(4 * LEAD).into_iter().flat_map(|message| [message.from, message.to]) {
            prefetch::<3, _>(&self.ranks[rank as usize]);
        }
        let receiver = |ahead| self.ranks[message(ahead)?.to as usize].mailbox.first_receive();
        receiver(3 * LEAD).into_iter().for_each(|receive| self.matcher.prefetch_receive(receive));
        self.fetch_tasks(receiver);
    }
}
