//! Fetches the records that the next events of an instant will need.
//!
//! With many ranks, each step from a message to its activity, thread and registers misses the cache. An instant's
//! events are known in advance, so each step is asked for a few events before the one that depends on it.
//!
//! The two ends of a message are asked for at different times. They often lie a power of two apart, and a processor
//! may drop the second of two such requests.

use super::activities::{Activity, Wanted};
use super::{MANY_RANKS, Runtime, Ticket, World};
use crate::store::prefetch;
use crate::value::Value;

/// How many events lie between one step and the next.
const LEAD: usize = 8;
/// The same for the steps of a send, as turns take longer than other events.
const SEND_LEAD: usize = 2;

/// Whom a task will send to is not known before its turn. But the ranks of one instant mostly do the same thing,
/// and so send as far as the last one did.
#[derive(Default)]
pub(super) struct Stride {
    distance: i64,
    /// The guess is given up after some turns without a send.
    turns_left: u8,
}

impl Stride {
    #[inline]
    pub fn note_send(&mut self, from: u32, to: u32) {
        *self = Stride { distance: i64::from(to) - i64::from(from), turns_left: 8 };
    }
}

impl<W: World> Runtime<'_, W> {
    #[inline]
    pub(super) fn looks_ahead(&self) -> bool {
        self.ranks.len() >= MANY_RANKS
    }

    /// `activity(n)` is that of the n-th event from now, if it has one, and `reaches_task(n)` says that the event
    /// needs more of it than that.
    #[inline(always)]
    fn fetch_tasks(&self, activity: impl Fn(usize) -> Option<u32>, reaches_task: impl Fn(usize, &Activity) -> bool) {
        let at = |steps| self.activities.slots().get(activity(steps * LEAD)? as usize);
        at(3).into_iter().for_each(prefetch::<1, _>);
        let at = |steps| at(steps).filter(|activity| reaches_task(steps * LEAD, activity));
        if let Some(activity) = at(2) {
            prefetch::<1, _>(&self.ranks[activity.rank as usize]);
            activity.thread.iter().for_each(|thread| prefetch::<3, _>(&**thread));
            activity.handle.iter().for_each(|handle| prefetch::<1, _>(&**handle));
        }
        if let Some(thread) = at(1).and_then(|activity| activity.thread.as_ref()) {
            thread.task.prefetch();
            prefetch::<2, _>(&*thread.scope);
        }
    }

    pub(super) fn fetch_for_turns(&mut self, turns: &[(u32, u64, Ticket)]) {
        self.fetch_tasks(|ahead| Some(turns.get(ahead)?.2.activity), |_, _| true);
        let Some(turns_left) = self.stride.turns_left.checked_sub(1) else { return };
        self.stride.turns_left = turns_left;
        let ends = |steps: usize| {
            let [(from, ..), (next, ..), ..] = *turns.get(steps * SEND_LEAD..)? else { return None };
            let to = (i64::from(next) + self.stride.distance) as usize;
            (to < self.ranks.len()).then_some([from, to as u32])
        };
        ends(2).into_iter().for_each(|[_, to]| prefetch::<1, _>(&self.ranks[to as usize]));
        self.world.fetch_for_sends(ends);
    }

    pub(super) fn fetch_for_departures(&self, messages: &[u32]) {
        messages.get(4 * LEAD).into_iter().for_each(|&message| prefetch::<2, _>(&self.messages[message]));
        let sender = |ahead| Some(self.messages[*messages.get(ahead)?].sender);
        self.fetch_tasks(sender, |_, activity| activity.wanted != Wanted::ValueUnlessNone);
    }

    pub(super) fn fetch_for_arrivals(&self, messages: &[u32]) {
        let message = |ahead| messages.get(ahead).map(|&message| &self.messages[message]);
        if let Some(&message) = messages.get(5 * LEAD) {
            prefetch::<2, _>(&self.messages[message]);
            self.matcher.prefetch_envelope(message);
        }
        let ends = [message(4 * LEAD).map(|it| it.to), message(2 * LEAD).map(|it| it.from)];
        ends.into_iter().flatten().for_each(|rank| prefetch::<1, _>(&self.ranks[rank as usize]));
        let receiver = |ahead| self.ranks[message(ahead)?.to as usize].mailbox.first_receive();
        receiver(3 * LEAD).into_iter().for_each(|receive| self.matcher.prefetch_receive(receive));
        let has_value = |ahead| message(ahead).is_some_and(|message| !matches!(message.value, Value::None));
        self.fetch_tasks(receiver, |ahead, activity| activity.wanted != Wanted::ValueUnlessNone || has_value(ahead));
    }
}
