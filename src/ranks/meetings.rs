//! Ideal barriers: the ranks of a block wait for each other without messages, and go on when the last has come.
//!
//! A rank counts only while it waits. So one that is cancelled or crashes has not come, and may come again.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::tasks::{ActivityId, Doing};
use super::{Runtime, World};
use crate::base::arenas::OnDemand;
use crate::lang::value::Value;
use crate::lang::value::group::Members;

/// About the memory that a rank takes while it waits.
const BYTES_A_WAITER: usize = 32;

#[derive(Clone)]
struct Meeting {
    members: Rc<Members>,
    /// By world rank.
    waiting: FxHashMap<u32, ActivityId>,
}

#[derive(Clone, Default)]
pub struct Meetings {
    /// By the context of their block, while any rank waits.
    open: FxHashMap<u64, Meeting>,
    /// The context of each task that waits. A task that is cancelled may have left its scope already.
    contexts: OnDemand<u64, ActivityId>,
}

impl Meetings {
    /// Names the meeting that the task waits in.
    pub fn context_of(&self, id: ActivityId) -> u64 {
        self.contexts.get(id).copied().unwrap_or_default()
    }

    /// The ranks that have not come to the meeting that the task waits in.
    pub fn absentees(&self, id: ActivityId) -> impl Iterator<Item = u32> {
        let meeting = self.open.get(&self.context_of(id));
        meeting.into_iter().flat_map(|it| it.members.world_ranks().filter(|rank| !it.waiting.contains_key(rank)))
    }

    pub fn withdraw(&mut self, id: ActivityId, rank: u32) {
        let context = self.context_of(id);
        let Some(meeting) = self.open.get_mut(&context) else { return };
        meeting.waiting.remove(&rank);
        if meeting.waiting.is_empty() {
            self.open.remove(&context);
        }
    }

    /// Gives the meeting if this task completes it.
    fn arrive(&mut self, id: ActivityId, rank: u32, context: u64, members: &Rc<Members>) -> Option<Meeting> {
        *self.contexts.at(id) = context;
        let new = || Meeting { members: members.clone(), waiting: FxHashMap::default() };
        let meeting = self.open.entry(context).or_insert_with(new);
        meeting.waiting.insert(rank, id);
        if meeting.waiting.len() == members.len() as usize { self.open.remove(&context) } else { None }
    }
}

impl<W: World> Runtime<'_, W> {
    /// `meet_at_once()`, which gives false where ranks can meet only by messages.
    pub(super) fn meet(&mut self, id: ActivityId) -> Value {
        if !W::HOLDS_ALL_RANKS {
            return Value::Bool(false);
        }
        self.meter.note_allocation(BYTES_A_WAITER);
        let activity = &mut self.tasks[id];
        activity.doing = Doing::Meet;
        let (rank, scope) = (activity.rank, &activity.thread().scope);
        if let Some(Meeting { members, waiting }) = self.meetings.arrive(id, rank, scope.context, &scope.members) {
            members.world_ranks().for_each(|rank| self.wake(waiting[&rank]));
        }
        Value::Bool(true)
    }
}
