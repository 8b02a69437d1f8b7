//! The bodies of `search` and `until terminated`, from their entry to their end.
//!
//! A body runs in the task that enters it. Its protocol is a task beside it, whose return stops it.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::activities::{Doing, Purpose, Thread};
use super::scopes::{Role, Scope, Shared};
use super::watching::{Events, Kind};
use super::{Runtime, World};
use crate::diagnostic::{Diagnostic, Outcome};
use crate::hashing::mix;
use crate::ir::{Address, Reg};
use crate::store::{Chain, Linked, Links, NONE, Slab};
use crate::syntax::ast::Supervision;
use crate::value::Value;
use crate::vm::{Checkpoint, Task};

pub struct Body {
    siblings: Links,
    pub scope: Rc<Scope>,
    /// Events that have not been watched yet, by kind.
    pub events: Option<Box<Events>>,
    pub watchers: SmallVec<[u32; 2]>,
    pub sent: u64,
    pub received: u64,
    checkpoint: Checkpoint,
    /// The task that has entered it, and what that goes back to.
    task: u32,
    exit: Address,
    dst: Reg,
    outer_owner: u32,
    /// The activity that stands for it.
    node: u32,
    rank: u32,
    /// Its activities that are not quiet.
    pub busy: u32,
    /// Its activities other than `async recv`s, counting the entering task until it reaches the end.
    pub unfinished: u32,
    kind: Supervision,
    /// One bit for each kind of event that is kept.
    pub watched: u8,
    has_reached_end: bool,
    is_open: bool,
}

impl Linked for Body {
    fn links(&self) -> &Links {
        &self.siblings
    }

    fn links_mut(&mut self) -> &mut Links {
        &mut self.siblings
    }
}

#[derive(Default)]
pub struct Bodies {
    bodies: Slab<Body>,
    /// By rank; empty until the first body is entered.
    open: Vec<Chain>,
    /// By context, until all members have left.
    shared: FxHashMap<u64, Rc<Shared>>,
}

impl std::ops::Index<u32> for Bodies {
    type Output = Body;

    fn index(&self, body: u32) -> &Body {
        &self.bodies[body]
    }
}

impl std::ops::IndexMut<u32> for Bodies {
    fn index_mut(&mut self, body: u32) -> &mut Body {
        &mut self.bodies[body]
    }
}

/// The context of the body whose protocol has this one.
pub(super) fn body_context(protocol: u64) -> u64 {
    mix(protocol, u64::MAX)
}

impl Bodies {
    #[inline]
    pub fn any(&self) -> bool {
        self.bodies.in_use() > 0
    }

    pub fn find(&self, value: &Value, rank: u32) -> Outcome<u32> {
        let &Value::Body(id, context) = value else {
            return Err(value.is_not("this function", "the body that a protocol is given"));
        };
        let body = &self.bodies[id];
        if body.is_open && body.rank == rank && body.scope.context == context {
            return Ok(id);
        }
        Err(Diagnostic::error("this body has ended, or is another rank's")
            .help("use it only in the protocol that it was given to"))
    }

    pub(super) fn of_rank(&self, rank: u32, context: u64) -> Option<u32> {
        let mut open = self.open.get(rank as usize)?.iter(self.bodies.slots());
        open.find(|(_, body)| body.scope.context == context).map(|(id, _)| id)
    }

    /// Whether it is the body of a search, or may have been one.
    #[cfg(feature = "mpi")]
    pub fn is_search(&self, rank: u32, scope: &Scope) -> bool {
        scope.role == Role::Body
            && self.of_rank(rank, scope.context).is_none_or(|body| self[body].kind == Supervision::Search)
    }
}

impl<W: World> Runtime<'_, W> {
    pub(super) fn enter_body(
        &mut self,
        id: u32,
        kind: Supervision,
        protocol: u32,
        dst: Reg,
        exit: Address,
    ) -> Outcome<()> {
        let rank = self.activities[id].rank;
        let Thread { task, scope: outer, owner, .. } = self.activities[id].thread();
        let context = outer.next_block(self.entries.at(rank));
        let shared =
            self.bodies.shared.entry(context).or_insert_with(|| Rc::new(Shared { context, ..Shared::default() }));
        // The protocol takes the entry's own context, in which it can `agree` with ranks that came for something else.
        let protocol_scope = outer.enter_block(Role::Protocol, context, Some(shared.clone()))?;
        let scope = outer.enter_block(Role::Body, body_context(context), Some(shared.clone()))?;
        let (using, checkpoint, outer_owner) = (task.slot(dst).take(), task.checkpoint(), *owner);
        let (node, context) = (self.add_child(id, Purpose::Other), scope.context);
        let body = self.bodies.bodies.insert(Body {
            siblings: Links::default(),
            scope: scope.clone(),
            events: None,
            watchers: SmallVec::new(),
            sent: 0,
            received: 0,
            checkpoint,
            task: id,
            exit,
            dst,
            outer_owner,
            node,
            rank,
            busy: 1,
            unfinished: 1,
            kind,
            watched: u8::MAX,
            has_reached_end: false,
            is_open: true,
        });
        self.bodies.open.resize(self.ranks.len(), Chain::default());
        self.bodies.open[rank as usize].push(self.bodies.bodies.slots_mut(), body);
        self.activities[node].doing = Doing::Body(body);

        let task = Task::new(self.image.code, protocol, [Value::Body(body, context), using].into_iter());
        let protocol = self.add_task(id, task, protocol_scope);
        self.thread(protocol).protocol_of = body;
        self.activities[id].body = body;
        (self.thread(id).scope, self.thread(id).owner) = (scope, node);
        self.count_early_arrivals(body, rank);
        self.yield_to(protocol);
        Ok(())
    }

    /// The entering task has nothing more to do in its body.
    pub(super) fn end_body(&mut self, id: u32) {
        let body = self.activities[id].body;
        self.activities[id].doing = Doing::AwaitProtocol;
        if !std::mem::replace(&mut self.bodies[body].has_reached_end, true) {
            self.note_finished(body);
        }
        self.set_quiet(id, true);
    }

    pub(super) fn eureka(&mut self, id: u32, value: Value) -> Outcome<()> {
        let mut body = self.activities[id].body;
        while body != NONE && self.bodies[body].kind != Supervision::Search {
            body = self.activities[self.bodies[body].node].body;
        }
        if body == NONE {
            return Err(Diagnostic::error("`eureka` outside a `search`").help("run this code inside `search { ... }`"));
        }
        self.announce(body, Kind::Eureka, None, value);
        self.halt(body)
    }

    /// Stops the body, which then waits for its protocol to return.
    pub(super) fn halt(&mut self, body: u32) -> Outcome<()> {
        self.stop_body(body);
        self.end_body(self.bodies[body].task);
        self.rematch()
    }

    /// Cancels what the body has started, and what its entering task is doing.
    fn stop_body(&mut self, body: u32) {
        let Body { node, task, unfinished, kind, ref scope, .. } = self.bodies[body];
        if let (Supervision::Search, 1.., Some(shared)) = (kind, unfinished, scope.shared.as_ref()) {
            shared.interrupted.set(true);
        }
        self.abandon_operation(task);
        while let Some(child) = self.activities[node].children.first() {
            self.cancel(child);
        }
    }

    /// The body's protocol has returned.
    pub(super) fn close_body(&mut self, body: u32, protocol: u32, result: Value) {
        let Body { node, task, checkpoint, exit, dst, .. } = self.bodies[body];
        self.bodies[body].watched = 0;
        self.stop_body(body);
        self.cancel(protocol);
        self.cancel(node);
        let thread = self.thread(task);
        thread.task.unwind(checkpoint, exit);
        thread.task.set(dst, result);
        self.wake(task);
    }

    /// Puts the entering task back outside the body, whose activities are gone.
    pub(super) fn forget_body(&mut self, id: u32) {
        self.wake_watchers(id);
        let body = &mut self.bodies.bodies[id];
        (body.is_open, body.events) = (false, None);
        let (outer_body, scope) = (self.activities[body.node].body, body.scope.clone());
        let task = &mut self.activities[body.task];
        (task.body, task.is_quiet) = (outer_body, false);
        (task.thread().scope, task.thread().owner) = (scope.leave(), body.outer_owner);
        self.bodies.open[body.rank as usize].remove(self.bodies.bodies.slots_mut(), id);
        self.bodies.bodies.release(id);
        if let Some(shared) = scope.shared.as_ref() {
            shared.departures.set(shared.departures.get() + 1);
            if shared.departures.get() == scope.members.len() {
                self.bodies.shared.remove(&shared.context);
                self.sweep_forgiven_messages();
                self.agreements.sweep();
            }
        }
    }

    /// Whether `block` is the context of the body that the activity is in.
    #[inline]
    pub(super) fn is_own_block(&self, id: u32, block: u64) -> bool {
        let body = self.activities[id].body;
        body != NONE && self.bodies[body].scope.context == block
    }

    #[inline]
    pub(super) fn set_quiet(&mut self, id: u32, is_quiet: bool) {
        let activity = &mut self.activities[id];
        if activity.body != NONE && std::mem::replace(&mut activity.is_quiet, is_quiet) != is_quiet {
            self.change_busy(self.activities[id].body, if is_quiet { -1 } else { 1 });
        }
    }

    pub(super) fn change_busy(&mut self, body: u32, change: i32) {
        self.bodies[body].busy = self.bodies[body].busy.wrapping_add_signed(change);
        if self.bodies[body].busy == 0 {
            self.announce(body, Kind::Idle, None, Value::None);
        }
    }

    /// An activity of a body has ended.
    pub(super) fn note_gone(&mut self, id: u32, was_unfinished: bool) {
        if was_unfinished {
            self.note_finished(self.activities[id].body);
        }
        self.set_quiet(id, true);
    }

    fn note_finished(&mut self, body: u32) {
        self.bodies[body].unfinished -= 1;
        if self.bodies[body].unfinished == 0 {
            self.announce(body, Kind::Ended, None, Value::None);
        }
    }
}
