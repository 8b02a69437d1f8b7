//! `search` and `until terminated`, from the entry into a body until its protocol returns.
//!
//! A body runs in the task that enters it. Its protocol is a task beside it, which watches the body's events, and whose
//! return stops the body.

use std::rc::Rc;

use super::blocks::{BodyId, Entry, EventKind, Role, Scope, body_context};
use super::messages::Stage;
use super::tasks::{ActivityId, Doing, Purpose, Thread};
use super::{Runtime, World};
use crate::base::arenas::Id;
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::lang::builtins::Service;
use crate::lang::ir::{Address, Reg};
use crate::lang::value::Value;
use crate::lang::vm::Task;
use crate::lang::vocabulary::Supervision;
use crate::network::MessageId;

impl<W: World> Runtime<'_, W> {
    /// Opens a body in the task `id`, and starts the function `protocol` beside it. The register `dst` holds the value of
    /// `using`, and later gets the block's result.
    pub(super) fn enter_body(
        &mut self,
        id: ActivityId,
        kind: Supervision,
        protocol: u32,
        dst: Reg,
        exit: Address,
    ) -> Outcome<()> {
        let rank = self.tasks[id].rank;
        let Thread { task, scope: outer, owner, .. } = self.tasks[id].thread();
        let context = outer.next_block(self.roster.top_level_entries(rank));
        let [protocol_scope, scope] = self.bodies.scopes(outer, context)?;
        let (using, checkpoint, outer_owner) = (task.slot(dst).take(), task.checkpoint(), *owner);
        let node = self.add_child(id, Purpose::Other);
        let entry = Entry { kind, rank, task: id, node, outer_owner, checkpoint, exit, dst };
        let body = self.bodies.open(entry, scope.clone());
        self.tasks[node].doing = Doing::Body(body);

        let task = Task::new(self.image.code, protocol, [self.bodies.to_value(body), using].into_iter());
        let protocol = self.add_task(id, task, protocol_scope);
        self.tasks[protocol].thread().protocol_of = body;
        self.tasks[id].body = body;
        let thread = self.tasks[id].thread();
        (thread.scope, thread.owner) = (scope, node);
        self.count_early_arrivals(body, rank);
        self.tasks.yield_to(protocol);
        Ok(())
    }

    /// Tells a new body of the messages that faster ranks have sent to it, and to its protocol, before it was entered.
    fn count_early_arrivals(&mut self, body: BodyId, rank: u32) {
        let waiting = || self.messages.in_mailbox(&self.roster[rank].mailbox).map(|id| (id, &self.messages[id]));
        let own = waiting().filter(|(_, message)| {
            message.stage == Stage::Arrived && self.bodies.of_message(message.scope.as_ref(), rank) == Some(body)
        });
        let mut early: Vec<(f64, u32)> = own.map(|(_, message)| (message.arrived, message.from)).collect();
        early.sort_by(|a, b| a.0.total_cmp(&b.0));
        let is_of_protocol = |scope: &Rc<Scope>| body_context(scope.context) == self.bodies.scope(body).context;
        let mail = waiting().filter(|(_, message)| {
            matches!(message.stage, Stage::Arrived | Stage::Waiting)
                && message.scope.as_ref().is_some_and(is_of_protocol)
        });
        let mail: Vec<MessageId> = mail.map(|(id, _)| id).collect();
        for (_, from) in early {
            if self.bodies.count_received(body, from) {
                self.wake_watchers(body);
            }
        }
        mail.into_iter().for_each(|message| self.announce_mail(message));
    }

    /// The entering task has nothing more to do in its body, and waits for the protocol.
    pub(super) fn end_body(&mut self, id: ActivityId) {
        let body = self.tasks[id].body;
        self.tasks[id].doing = Doing::AwaitProtocol;
        if self.bodies.reach_end(body) {
            self.wake_watchers(body);
        }
        self.set_idle(id, true);
    }

    /// Tells the protocol of the innermost search around the task, and stops that body.
    pub(super) fn eureka(&mut self, id: ActivityId, value: Value) -> Outcome<()> {
        let outer = |&body: &BodyId| self.tasks[self.bodies.entry(body).node].body.some();
        let mut bodies = std::iter::successors(self.tasks[id].body.some(), outer);
        let Some(body) = bodies.find(|&body| self.bodies.entry(body).kind == Supervision::Search) else {
            return Err(Diagnostic::error("`eureka` outside a `search`").help("run this code inside `search { ... }`"));
        };
        if self.bodies.announce(body, EventKind::Eureka, None, value) {
            self.wake_watchers(body);
        }
        self.stop_body(body)
    }

    /// Stops the body, whose entering task then waits for the protocol to return.
    pub(super) fn stop_body(&mut self, body: BodyId) -> Outcome<()> {
        self.cancel_work_of(body);
        self.end_body(self.bodies.entry(body).task);
        self.rematch()
    }

    /// Cancels what the body has started, and what its entering task is doing.
    fn cancel_work_of(&mut self, body: BodyId) {
        let Entry { node, task, .. } = self.bodies.entry(body);
        self.bodies.note_stop(body);
        self.abandon_operation(task);
        while let Some(child) = self.tasks[node].first_child() {
            self.cancel(child);
        }
    }

    /// The body's protocol has returned, so the entering task goes on after the block, with that result.
    pub(super) fn end_protocol(&mut self, body: BodyId, protocol: ActivityId, result: Value) {
        let Entry { node, task, checkpoint, exit, dst, .. } = self.bodies.entry(body);
        self.bodies.stop_events(body);
        self.cancel_work_of(body);
        self.cancel(protocol);
        self.cancel(node);
        let thread = self.tasks[task].thread();
        thread.task.unwind(self.image.code, checkpoint, exit);
        thread.task.set(dst, result);
        self.wake(task);
    }

    /// Puts the entering task back outside a body whose activities are gone.
    pub(super) fn leave_body(&mut self, body: BodyId) {
        self.wake_watchers(body);
        let Entry { node, task, outer_owner, .. } = self.bodies.entry(body);
        let outer_body = self.tasks[node].body;
        let task = &mut self.tasks[task];
        (task.body, task.is_idle) = (outer_body, false);
        (task.thread().scope, task.thread().owner) = (self.bodies.scope(body).leave(), outer_owner);
        if self.bodies.close(body) {
            self.messages.sweep_excused(&mut self.roster);
            self.agreements.sweep();
        }
    }

    /// Whether `block` is the context of the innermost body that the activity is in.
    #[inline]
    pub(super) fn is_own_body(&self, id: ActivityId, block: u64) -> bool {
        self.tasks[id].body.some().is_some_and(|body| self.bodies.scope(body).context == block)
    }

    /// Says whether the activity counts as idle in its body, if it is in one.
    #[inline]
    pub(super) fn set_idle(&mut self, id: ActivityId, is_idle: bool) {
        let activity = &mut self.tasks[id];
        if let Some(body) = activity.body.some()
            && std::mem::replace(&mut activity.is_idle, is_idle) != is_idle
        {
            self.count_idle(body, is_idle);
        }
    }

    pub(super) fn count_idle(&mut self, body: BodyId, is_idle: bool) {
        if self.bodies.count_idle(body, is_idle) {
            self.wake_watchers(body);
        }
    }

    /// An activity in a body has ended. `was_awaited` says that the body could not end before it.
    pub(super) fn note_gone_from_body(&mut self, id: ActivityId, was_awaited: bool) {
        let body = self.tasks[id].body;
        if was_awaited && self.bodies.finish_activity(body) {
            self.wake_watchers(body);
        }
        self.set_idle(id, true);
    }

    pub(super) fn count_sent_in_body(&mut self, message: MessageId) {
        let message = &self.messages[message];
        if let Some(body) = self.bodies.of_message(message.scope.as_ref(), message.from)
            && self.bodies.count_sent(body, message.to)
        {
            self.wake_watchers(body);
        }
    }

    /// Gives the body that the message arrives at, if any. That counts as busy until the caller, having delivered the
    /// message, calls [`Runtime::count_idle`].
    pub(super) fn count_received_in_body(&mut self, message: MessageId) -> Option<BodyId> {
        let message = &self.messages[message];
        let (from, body) = (message.from, self.bodies.of_message(message.scope.as_ref(), message.to)?);
        self.count_idle(body, false);
        if self.bodies.count_received(body, from) {
            self.wake_watchers(body);
        }
        Some(body)
    }

    /// Tells a protocol that one of its own messages can be received.
    pub(super) fn announce_mail(&mut self, message: MessageId) {
        let message = &self.messages[message];
        if let Some(scope) = message.scope.as_ref().filter(|scope| scope.role == Role::Protocol)
            && let Some(body) = self.bodies.of_rank(message.to, body_context(scope.context))
            && self.bodies.announce(body, EventKind::Mail, Some(message.from), Value::None)
        {
            self.wake_watchers(body);
        }
    }

    fn wake_watchers(&mut self, body: BodyId) {
        while let Some(watcher) = self.bodies.pop_watcher(body) {
            if let Doing::Watch = self.tasks[watcher].doing {
                self.wake(watcher);
            }
        }
    }

    /// `watch(body, kinds)`, whose arguments start at the register `first`.
    pub(super) fn watch(&mut self, id: ActivityId, first: Reg) -> Outcome<()> {
        let activity = &mut self.tasks[id];
        let (rank, task) = (activity.rank, &mut activity.thread().task);
        let body = self.bodies.find(task.get(first), rank)?;
        match self.bodies.watch(body, task.get(first + 1), id)? {
            Some(fields) => task.set(first, Value::record(&self.shapes.event, fields)),
            None => {
                task.retry_service(Service::Watch, first, 2);
                activity.doing = Doing::Watch;
            }
        }
        Ok(())
    }
}
