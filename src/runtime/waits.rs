//! Waiting for time to pass, for computations, and for handles.
//!
//! A task that cannot have its handles' results yet is set back one instruction, and asks again when it is woken.

use std::rc::Rc;

use super::activities::Doing;
use super::recorder::Event;
use super::{Runtime, Ticket, Work, World};
use crate::builtins::Service;
use crate::diagnostic::{Diagnostic, Outcome};
use crate::ir::Reg;
use crate::store::NONE;
use crate::value::{Handle, Progress, Value};

/// The items of a list, or else the value alone.
pub(super) fn one_or_many(value: &Value) -> &[Value] {
    match value {
        Value::List(list) => list,
        one => std::slice::from_ref(one),
    }
}

#[inline]
pub(super) fn own_handle<'v>(value: &'v Value, rank: u32, role: &str) -> Outcome<&'v Handle> {
    match value {
        Value::Handle(handle) if handle.rank == rank => Ok(handle),
        Value::Handle(handle) => Err(Diagnostic::error(format!("this handle belongs to rank {}", handle.rank))
            .help("only the rank that started a task can wait for it or cancel it")),
        _ => Err(value.not_a_handle(role)),
    }
}

/// The activity that the handle waits for, or None if it is done.
#[inline]
fn pending(handle: &Handle) -> Outcome<Option<u32>> {
    match handle.state.get() {
        Progress::Running(activity) => Ok(Some(activity)),
        Progress::Done => Ok(None),
        Progress::Cancelled => Err(Diagnostic::error("this task has been cancelled, so it has no result")
            .note("a task also ends with the task or body that started it, if that is stopped")
            .help("leave it out of what is awaited")),
    }
}

fn result_of(handle: &Value) -> Value {
    if let Value::Handle(handle) = handle { handle.result.borrow().clone() } else { Value::None }
}

impl<W: World> Runtime<'_, W> {
    pub(super) fn set_alarm(&mut self, id: u32, time: f64) {
        self.activities[id].has_alarm = true;
        self.alarms_set += 1;
        self.record(Event::StepStarted, id);
        self.alarms.schedule(time, self.ticket(id));
        self.alarms.prune(self.alarms_set, |ticket| self.activities[ticket.activity].epoch == ticket.epoch);
    }

    /// Ends the sleeps, timeouts and overheads that are due by `limit`.
    #[inline]
    pub fn ring_alarms(&mut self, limit: f64, due: &mut Vec<Ticket>) -> Outcome<()> {
        self.alarms.take_due(limit, due);
        due.sort_unstable_by_key(|ticket| (self.activities[ticket.activity].rank, ticket.activity));
        for ticket in due.drain(..) {
            if !self.is_current(ticket) {
                continue;
            }
            self.meter.fuel -= 1;
            let id = ticket.activity;
            self.record(Event::StepEnded, id);
            match self.activities[id].doing {
                Doing::Send(message) => {
                    self.end_wait(id);
                    self.finish_preparing(message).map_err(|error| self.blame(id, error))?;
                }
                Doing::Receiving(message) => self.finish_receiving(id, message),
                _ => {
                    self.abandon_operation(id);
                    self.complete(id, Value::None);
                }
            }
        }
        self.rematch()
    }

    pub(super) fn sleep(&mut self, id: u32, seconds: f64) {
        self.activities[id].doing = Doing::Sleep;
        self.record(Event::Operation, id);
        self.note_duration(id, seconds);
        self.set_alarm(id, self.world.now() + seconds);
    }

    pub(super) fn compute(&mut self, id: u32, work: Work) {
        if let Work::Flops(0.0) | Work::Seconds(0.0) = work {
            return self.complete(id, Value::None);
        }
        self.note_work(id, work);
        if self.uses_loggops() && self.submit_computation(id, work) {
            return;
        }
        let rank = self.activities[id].rank;
        self.activities[id].doing = Doing::Compute;
        self.record(Event::Operation, id);
        self.record(Event::StepStarted, id);
        self.account(rank).computations += 1;
        self.world.compute(self.ticket(id), rank, work);
    }

    pub fn computed(&mut self, ticket: Ticket) {
        self.meter.fuel -= 1;
        self.record(Event::StepEnded, ticket.activity);
        self.account(self.activities[ticket.activity].rank).computations -= 1;
        self.complete(ticket.activity, Value::None);
    }

    #[inline]
    pub(super) fn await_all(&mut self, id: u32, dst: Reg, src: Reg) -> Outcome<()> {
        let (code, activity) = (self.image.code, &mut self.activities[id]);
        let (rank, task) = (activity.rank, &mut activity.thread().task);
        for (done, handle) in (0..).zip(one_or_many(task.get(src))) {
            if let Some(awaited) = pending(own_handle(handle, rank, "`await`")?)? {
                task.retry();
                activity.doing = Doing::AwaitAll { handles: src, done };
                self.wait_for(id, &[awaited]);
                return Ok(());
            }
        }
        let result = match &task.operand_of(code, src) {
            Value::List(handles) => {
                self.meter.note_allocation(size_of_val(&handles[..]));
                handles.iter().map(result_of).collect::<Vec<_>>().into()
            }
            handle => result_of(handle),
        };
        task.set(dst, result);
        Ok(())
    }

    pub(super) fn await_any(&mut self, id: u32, handles: Reg) -> Outcome<()> {
        let activity = &mut self.activities[id];
        let (rank, task) = (activity.rank, &mut activity.thread().task);
        let mut awaited = smallvec::SmallVec::<[u32; 4]>::new();
        for (index, handle) in one_or_many(task.get(handles)).iter().enumerate() {
            let Some(activity) = pending(own_handle(handle, rank, "`await_any`")?)? else {
                let first = Value::record(&self.shapes.first_done, vec![index.into(), result_of(handle)]);
                task.set(handles, first);
                return Ok(());
            };
            awaited.push(activity);
        }
        if awaited.is_empty() {
            return Err(Diagnostic::error("`await_any` of an empty list would wait for ever")
                .help("test `len(handles) > 0` first"));
        }
        task.retry_service(Service::AwaitAny, handles, 1);
        activity.doing = Doing::AwaitAny { handles };
        self.wait_for(id, &awaited);
        Ok(())
    }

    #[inline]
    fn wait_for(&mut self, id: u32, awaited: &[u32]) {
        let body = self.activities[id].body;
        let mut is_quiet = body != NONE;
        for &awaited in awaited {
            let Some(handle) = &self.activities[awaited].handle else { continue };
            if handle.waiter.get() == NONE {
                handle.waiter.set(id);
            } else if handle.waiter.get() != id {
                handle.has_more_waiters.set(true);
                self.more_waiters.entry(awaited).or_default().insert(id);
            }
            is_quiet &= handle.idle_in == body;
        }
        self.set_quiet(id, is_quiet);
    }

    /// Wakes `waiter` if the handle that has just been `resolved` was all that it still waited for.
    #[inline]
    pub(super) fn recheck_await(&mut self, waiter: u32, resolved: &Rc<Handle>) {
        let activity = &mut self.activities[waiter];
        let is_resolved = |handle: &Value| matches!(handle, Value::Handle(it) if Rc::ptr_eq(it, resolved));
        match activity.doing {
            Doing::AwaitAll { handles, done } => {
                let rest = &one_or_many(activity.thread().task.get(handles))[done as usize..];
                let state =
                    |handle: &Value| if let Value::Handle(it) = handle { it.state.get() } else { Progress::Cancelled };
                match (done..).zip(rest.iter().map(state)).find(|(_, state)| *state != Progress::Done) {
                    Some((done, Progress::Running(next))) if resolved.rank == self.activities[next].rank => {
                        self.activities[waiter].doing = Doing::AwaitAll { handles, done };
                        self.wait_for(waiter, &[next]);
                    }
                    _ => self.wake(waiter),
                }
            }
            Doing::AwaitAny { handles } => {
                let awaits_it = one_or_many(activity.thread().task.get(handles)).iter().any(is_resolved);
                if awaits_it {
                    self.wake(waiter);
                }
            }
            _ => {}
        }
    }
}
