//! How an activity starts, is woken, ends and is cancelled.

use std::rc::Rc;

use super::blocks::{BodyId, Scope};
use super::observers::Event;
use super::tasks::{ActivityId, Doing, Progress, Purpose, Thread, Wanted};
use super::{Job, Runtime, World};
use crate::base::arenas::Id;
use crate::base::diagnostic::Outcome;
use crate::lang::value::Value;
use crate::lang::vm::Task;

impl<W: World> Runtime<'_, W> {
    #[inline]
    fn add(&mut self, rank: u32, parent: ActivityId, body: BodyId, purpose: Purpose) -> ActivityId {
        let id = self.tasks.add(rank, parent, purpose, &mut self.roster);
        let activity = &mut self.tasks[id];
        activity.body = body;
        let is_awaited = activity.is_awaited_at_end();
        self.notify(Event::Created(id));
        self.roster[rank].unfinished += u32::from(is_awaited);
        if body != BodyId::NONE {
            self.bodies.add_activity(body, is_awaited);
        }
        id
    }

    pub(super) fn add_main_task(&mut self, rank: u32, task: Task, scope: Rc<Scope>) -> ActivityId {
        let id = self.add(rank, ActivityId::NONE, BodyId::NONE, Purpose::Main);
        self.tasks.give_thread(id, task, scope, None);
        id
    }

    /// Adds an activity that the task `creator` starts at its current instruction.
    #[inline]
    pub(super) fn add_child(&mut self, creator: ActivityId, purpose: Purpose) -> ActivityId {
        let creator = &mut self.tasks[creator];
        let (rank, body, thread) = (creator.rank, creator.body, creator.thread());
        let (owner, address) = (thread.owner, thread.task.address());
        let id = self.add(rank, owner, body, purpose);
        self.tasks[id].address = address;
        id
    }

    pub(super) fn add_task(&mut self, creator: ActivityId, task: Task, scope: Rc<Scope>) -> ActivityId {
        let id = self.add_child(creator, Purpose::Other);
        self.notify(Event::DependsOnOrder(id));
        let origin = self.tasks[creator].thread().user_place(self.image.code);
        self.tasks.give_thread(id, task, scope, origin);
        self.meter.note_allocation(size_of::<Thread>());
        id
    }

    /// The handle of an activity that has just been added. `idles` says that a task which awaits it is idle in its body.
    #[inline]
    pub(super) fn new_handle(&mut self, id: ActivityId, idles: bool) -> Value {
        let activity = &mut self.tasks[id];
        let handle = self.handles.open(activity.rank, id, if idles { activity.body } else { BodyId::NONE });
        activity.handle = handle.slot;
        Value::Handle(handle)
    }

    /// Ends a task's wait, and queues it for its turn.
    #[inline]
    pub(super) fn wake(&mut self, id: ActivityId) {
        self.tasks.end_wait(id);
        self.set_idle(id, false);
        self.notify(Event::Woken(id));
        self.tasks.make_ready(id);
    }

    /// Ends the activity's operation with its result: a task goes on, and an `async` operation ends.
    #[inline]
    pub(super) fn complete(&mut self, id: ActivityId, result: Value) {
        let activity = &mut self.tasks[id];
        match &mut activity.thread {
            Some(thread) => {
                let is_in_place = activity.wanted == Wanted::ValueUnlessNone && matches!(result, Value::None);
                if !is_in_place && let Some(dst) = thread.dst {
                    thread.task.set(dst, result);
                }
                self.wake(id);
            }
            None => {
                self.resolve(id, Progress::Done, result);
                self.release(id);
            }
        }
    }

    /// A task's function has returned.
    pub(super) fn end_task(&mut self, id: ActivityId, result: Value) -> Outcome<()> {
        self.shortlists.forget(id);
        match self.tasks[id].thread().protocol_of.some() {
            None => {
                self.tasks.pass_children_up(id, &mut self.roster);
                self.resolve(id, Progress::Done, result);
                self.release(id);
            }
            Some(body) => self.end_protocol(body, id, result),
        }
        self.rematch()
    }

    /// Gives the activity's handle its outcome, if it has one, and tells the tasks that await it.
    #[inline]
    fn resolve(&mut self, id: ActivityId, progress: Progress, result: Value) {
        let Some(handle) = std::mem::take(&mut self.tasks[id].handle).some() else { return };
        let (first_waiter, has_more) = self.handles.close(handle, progress, result);
        if let Some(waiter) = first_waiter {
            self.recheck_await(waiter, handle);
        }
        if has_more {
            self.handles.take_more_waiters(handle).into_iter().for_each(|waiter| self.recheck_await(waiter, handle));
        }
    }

    /// Frees an activity that has no children and no operation. That may end its body and its rank.
    #[inline]
    fn release(&mut self, id: ActivityId) {
        self.tasks.remove(id, &mut self.roster);
        let activity = &self.tasks[id];
        let (rank, body, is_awaited) = (activity.rank, activity.body, activity.is_awaited_at_end());
        if body != BodyId::NONE {
            self.note_gone_from_body(id, is_awaited);
        }
        let unfinished = &mut self.roster[rank].unfinished;
        *unfinished -= u32::from(is_awaited);
        if is_awaited && *unfinished == 0 {
            self.end_rank(rank);
        }
    }

    /// All that the rank has left are `async recv`s.
    fn end_rank(&mut self, rank: u32) {
        while let Some(receive) = self.roster[rank].activities.first() {
            self.warnings.note_leftover_receive(self.tasks[receive].address, rank, self.image.code);
            self.cancel(receive);
        }
        self.roster.end(rank, self.world.now());
        self.fates.iter_mut().for_each(|fates| fates.note_end(rank, self.world.now()));
        self.notify(Event::RankEnded);
    }

    /// Stops the activity and all its descendants. Matches that this lets through are left for `rematch`.
    pub(super) fn cancel(&mut self, id: ActivityId) {
        // One more is counted meanwhile, so that the rank does not end in the middle.
        let rank = self.tasks[id].rank;
        let was_running = self.roster[rank].unfinished > 0;
        self.roster[rank].unfinished += 1;
        for &id in self.tasks.subtree(id).iter().rev() {
            self.abandon_operation(id);
            self.resolve(id, Progress::Cancelled, Value::None);
            self.release(id);
        }
        self.roster[rank].unfinished -= 1;
        if was_running && self.roster[rank].unfinished == 0 {
            self.end_rank(rank);
        }
    }

    /// Takes back whatever the activity is waiting for. It is left blocked, for the caller to wake or release.
    pub(super) fn abandon_operation(&mut self, id: ActivityId) {
        self.notify(Event::StepAbandoned(id));
        let rank = self.tasks[id].rank;
        match std::mem::replace(&mut self.tasks[id].doing, Doing::AwaitProtocol) {
            Doing::Send(message) => self.abandon_send(message),
            Doing::Recv => self.messages.withdraw_receive(id, rank, &mut self.roster),
            Doing::Receiving(message) => self.abandon_reception(message),
            Doing::Compute => {
                self.world.abandon_computation(self.tasks.ticket(id), rank);
                self.roster.stop_computing(rank, self.world.now());
            }
            Doing::Memory => self.roster.stop_computing(rank, self.world.now()),
            Doing::Job => drop(W::take_over(self, Job::Cancel(id))),
            Doing::Meet => self.meetings.withdraw(id, rank),
            Doing::Body(body) => self.leave_body(body),
            _ => {}
        }
        self.tasks.end_wait(id);
    }
}
