//! The states and results behind the handles that `async` gives.
//!
//! A handle is a value that names a slot here and never changes, so forks of a simulation can share it. A result has to
//! last for as long as a script holds a copy of its handle. So the table keeps one copy itself, and uses the slot again
//! once that is the only one.

use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::ActivityId;
use crate::base::arenas::{Id, Slab, prefetch};
use crate::lang::env::TaskResults;
use crate::lang::value::{Handle, HandleId, Value};
use crate::ranks::blocks::BodyId;

/// How many finished slots are tried for each new handle, before the table grows.
const TRIES: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Running(ActivityId),
    Done,
    Cancelled,
}

#[derive(Clone)]
struct Slot {
    handle: Rc<Handle>,
    progress: Progress,
    result: Value,
    /// The body in which a task that awaits the handle counts as idle, or `NONE`.
    idle_in: BodyId,
    /// The first task that has awaited it, or `NONE`. That task may have gone on since.
    waiter: ActivityId,
    has_more_waiters: bool,
    /// Counts the handles that have had the slot.
    generation: u32,
}

#[derive(Default)]
pub struct Handles {
    slots: Slab<Slot, HandleId>,
    /// The slots whose tasks have ended, but whose handles scripts held when they were last looked at.
    finished: VecDeque<HandleId>,
    /// For the few handles that several tasks wait for.
    more_waiters: FxHashMap<HandleId, BTreeSet<ActivityId>>,
}

impl Handles {
    /// A copy without the slots that no script holds. Shared by two tables, those would look held to both for ever.
    pub fn fork(&self) -> Handles {
        let (unheld, finished): (VecDeque<_>, _) =
            self.finished.iter().partition(|&&id| Rc::strong_count(&self.slots[id].handle) == 1);
        let mut slots = self.slots.clone();
        for id in unheld {
            slots[id].result.set(Value::None);
            slots.release(id);
        }
        Handles { slots, finished, more_waiters: self.more_waiters.clone() }
    }

    /// A handle for an activity that has just been started.
    #[inline]
    pub fn open(&mut self, rank: u32, activity: ActivityId, idle_in: BodyId) -> Rc<Handle> {
        let id = self.slots.reuse().or_else(|| self.reclaim()).unwrap_or_else(|| self.grow());
        let slot = &mut self.slots[id];
        (slot.progress, slot.idle_in, slot.waiter) = (Progress::Running(activity), idle_in, ActivityId::NONE);
        slot.generation = slot.generation.wrapping_add(1);
        match Rc::get_mut(&mut slot.handle) {
            Some(handle) => *handle = Handle { rank, slot: id },
            // A fork of the table has it too.
            None => slot.handle = Rc::new(Handle { rank, slot: id }),
        }
        slot.handle.clone()
    }

    /// A finished slot whose handle no script holds any more.
    #[inline]
    fn reclaim(&mut self) -> Option<HandleId> {
        for _ in 0..TRIES {
            let id = self.finished.pop_front()?;
            // The oldest have left the cache.
            self.finished.get(2 * TRIES).into_iter().for_each(|&later| self.prefetch(later));
            self.finished.get(TRIES).into_iter().for_each(|&later| self.prefetch_count(later));
            if Rc::strong_count(&self.slots[id].handle) == 1 {
                self.slots[id].result.set(Value::None);
                return Some(id);
            }
            self.finished.push_back(id);
        }
        None
    }

    fn grow(&mut self) -> HandleId {
        self.slots.insert(Slot {
            handle: Rc::new(Handle { rank: 0, slot: HandleId::NONE }),
            progress: Progress::Cancelled,
            result: Value::None,
            idle_in: BodyId::NONE,
            waiter: ActivityId::NONE,
            has_more_waiters: false,
            generation: 0,
        })
    }

    /// Ends the handle's task. Gives the first task that may be waiting for it, and whether there are others for
    /// [`Handles::take_more_waiters`].
    #[inline]
    pub fn close(&mut self, id: HandleId, progress: Progress, result: Value) -> (Option<ActivityId>, bool) {
        let slot = &mut self.slots[id];
        slot.progress = progress;
        let waiters = (slot.waiter.some(), std::mem::take(&mut slot.has_more_waiters));
        if Rc::strong_count(&slot.handle) == 1 {
            self.slots.release(id);
        } else {
            slot.result.set(result);
            self.finished.push_back(id);
        }
        waiters
    }

    #[cold]
    pub fn take_more_waiters(&mut self, id: HandleId) -> BTreeSet<ActivityId> {
        self.more_waiters.remove(&id).unwrap_or_default()
    }

    /// Notes that a task waits for the handle, and gives the body in which that makes the task idle, or `NONE`.
    #[inline]
    pub fn add_waiter(&mut self, id: HandleId, waiter: ActivityId) -> BodyId {
        let slot = &mut self.slots[id];
        if slot.waiter == ActivityId::NONE {
            slot.waiter = waiter;
        } else if slot.waiter != waiter {
            slot.has_more_waiters = true;
            self.more_waiters.entry(id).or_default().insert(waiter);
        }
        slot.idle_in
    }

    /// A handle that has been through another process has no slot, and counts as cancelled.
    #[inline]
    pub fn progress(&self, handle: &Handle) -> Progress {
        self.slots.get(handle.slot).map_or(Progress::Cancelled, |slot| slot.progress)
    }

    /// Differs between the handles that have the slot one after the other. None for a handle without a slot.
    pub fn generation(&self, id: HandleId) -> Option<u32> {
        self.slots.get(id).map(|slot| slot.generation)
    }

    /// The result of a handle that is done.
    #[inline]
    pub fn result(&self, handle: &Handle) -> Value {
        self.slots[handle.slot].result.clone()
    }

    /// The same for a handle that is about to be dropped. The last copy takes the result with it, so that the script
    /// can change that without copying it.
    #[inline]
    pub fn claim_result(&mut self, handle: Rc<Handle>) -> Value {
        let result = &mut self.slots[handle.slot].result;
        if Rc::strong_count(&handle) == 2 { result.take() } else { result.clone() }
    }

    #[inline]
    pub fn prefetch(&self, id: HandleId) {
        self.slots.get(id).into_iter().for_each(prefetch::<1, _>);
    }

    /// Fetches the count of the handle's copies, once its slot is in the cache.
    #[inline]
    pub fn prefetch_count(&self, id: HandleId) {
        self.slots.get(id).into_iter().for_each(|slot| prefetch::<1, _>(&*slot.handle));
    }
}

impl TaskResults for Handles {
    fn is_none(&self, handle: &Handle) -> bool {
        let slot = self.slots.get(handle.slot);
        slot.is_some_and(|slot| slot.progress == Progress::Done && matches!(slot.result, Value::None))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forks_of_forks_reuse_their_slots() {
        let mut earlier = Handles::default();
        for _ in 0..100 {
            let mut running = earlier.fork();
            let handle = running.open(0, ActivityId::NONE, BodyId::NONE);
            running.close(handle.slot, Progress::Done, Value::None);
            earlier = running.fork();
        }
        assert_eq!(earlier.slots.slots().len(), 1);
    }
}
