//! The open bodies of `search` and `until terminated`, with what their protocols can see of them.
//!
//! Whatever may give a body an event says whether it did. The caller then wakes the tasks that watch it.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::events::{Event, EventKind, Events};
use super::scopes::{Role, Scope, ScopeCopier, Shared};
use crate::base::arenas::{Chain, Id, Linked, Links, OnDemand, Slab, id_type};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::hashing::mix;
use crate::lang::ir::{Address, Reg};
use crate::lang::value::Value;
use crate::lang::vm::Checkpoint;
use crate::lang::vocabulary::Supervision;
use crate::ranks::tasks::ActivityId;

id_type!(
    /// A slot in [`Bodies`].
    pub BodyId
);

/// How a task entered a body, and so how it goes on after it.
#[derive(Clone, Copy)]
pub struct Entry {
    pub kind: Supervision,
    pub rank: u32,
    pub task: ActivityId,
    /// The activity that stands for the body in the rank's tree.
    pub node: ActivityId,
    /// The task's `owner` outside the body.
    pub outer_owner: ActivityId,
    /// The task's call stack at the entry, the instruction after the body, and the register for the block's result.
    pub checkpoint: Checkpoint,
    pub exit: Address,
    pub dst: Reg,
}

#[derive(Clone)]
struct Body {
    /// Among the open bodies of its rank.
    siblings: Links,
    entry: Entry,
    scope: Rc<Scope>,
    events: Events,
    /// The tasks that may be waiting for an event.
    watchers: SmallVec<[ActivityId; 2]>,
    sent: u64,
    received: u64,
    /// How many of its activities are not idle.
    busy: u32,
    /// How many activities it has other than `async recv`s, counting the entering task until that reaches the end.
    unfinished: u32,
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

#[derive(Clone, Default)]
pub struct Bodies {
    bodies: Slab<Body, BodyId>,
    /// By rank.
    open: OnDemand<Chain<BodyId>>,
    /// By the context of the protocol, until all members have left the block.
    shared: FxHashMap<u64, Rc<Shared>>,
    /// How many events have been kept.
    serials: u64,
}

/// The context of the body whose protocol has this one.
pub fn body_context(protocol: u64) -> u64 {
    mix(protocol, u64::MAX)
}

impl Bodies {
    #[inline]
    pub fn any(&self) -> bool {
        self.bodies.in_use() > 0
    }

    /// The scopes of the protocol and of the body, for a block with that context inside `outer`. The protocol takes the
    /// block's own context, in which it can `agree` with ranks that came for something else.
    pub fn scopes(&mut self, outer: &Rc<Scope>, context: u64) -> Outcome<[Rc<Scope>; 2]> {
        let shared = self.shared.entry(context).or_insert_with(|| Rc::new(Shared { context, ..Shared::default() }));
        let protocol = outer.enter_block(Role::Protocol, context, Some(shared.clone()))?;
        Ok([protocol, outer.enter_block(Role::Body, body_context(context), Some(shared.clone()))?])
    }

    /// Opens a body in which the entering task is busy.
    pub fn open(&mut self, entry: Entry, scope: Rc<Scope>) -> BodyId {
        let id = self.bodies.insert(Body {
            siblings: Links::default(),
            entry,
            scope,
            events: Events::default(),
            watchers: SmallVec::new(),
            sent: 0,
            received: 0,
            busy: 1,
            unfinished: 1,
            has_reached_end: false,
            is_open: true,
        });
        self.open.at(entry.rank).push(self.bodies.slots_mut(), id);
        id
    }

    /// Frees a body whose activities are gone, and says whether it was the last of its block on any rank.
    pub fn close(&mut self, id: BodyId) -> bool {
        let body = &mut self.bodies[id];
        body.is_open = false;
        body.events.close();
        let (rank, scope) = (body.entry.rank, body.scope.clone());
        self.open.at(rank).remove(self.bodies.slots_mut(), id);
        self.bodies.release(id);
        let Some(shared) = &scope.shared else { return false };
        shared.departures.set(shared.departures.get() + 1);
        scope.is_over() && self.shared.remove(&shared.context).is_some()
    }

    pub fn entry(&self, id: BodyId) -> Entry {
        self.bodies[id].entry
    }

    #[inline]
    pub fn scope(&self, id: BodyId) -> &Rc<Scope> {
        &self.bodies[id].scope
    }

    /// The body as its protocol is given it.
    pub fn to_value(&self, id: BodyId) -> Value {
        Value::Body(id.number(), self.bodies[id].scope.context)
    }

    /// The body that a protocol on `rank` names with `value`.
    pub fn find(&self, value: &Value, rank: u32) -> Outcome<BodyId> {
        let &Value::Body(number, context) = value else {
            return Err(value.is_not("this function", "the body that a protocol is given"));
        };
        let is_meant = |body: &Body| body.is_open && body.entry.rank == rank && body.scope.context == context;
        Some(BodyId::from_number(number)).filter(|&id| self.bodies.get(id).is_some_and(is_meant)).ok_or_else(|| {
            Diagnostic::error("this body has ended, or is another rank's")
                .help("use it only in the protocol that it was given to")
        })
    }

    /// The rank's open body with that context.
    pub fn of_rank(&self, rank: u32, context: u64) -> Option<BodyId> {
        let mut open = self.open.get(rank)?.iter(self.bodies.slots());
        open.find(|(_, body)| body.scope.context == context).map(|(id, _)| id)
    }

    /// The rank's open body that a message sent in `scope` belongs to.
    pub fn of_message(&self, scope: Option<&Rc<Scope>>, rank: u32) -> Option<BodyId> {
        let block = scope?.block();
        if block.role == Role::Body { self.of_rank(rank, block.context) } else { None }
    }

    /// Whether `scope` is the body of a search on `rank`, or is a body that has ended there and may have been one.
    #[cfg(feature = "mpi")]
    pub fn is_search(&self, rank: u32, scope: &Scope) -> bool {
        scope.role == Role::Body
            && self.of_rank(rank, scope.context).is_none_or(|body| self.entry(body).kind == Supervision::Search)
    }

    /// Notes that the body is being stopped. A search with work left thereby excuses its unreceived messages.
    pub fn note_stop(&mut self, id: BodyId) {
        let Body { entry, unfinished, scope, .. } = &self.bodies[id];
        if let (Supervision::Search, 1.., Some(shared)) = (entry.kind, unfinished, &scope.shared) {
            shared.interrupted.set(true);
        }
    }

    /// Keeps no more events, for a body whose protocol has returned.
    pub fn stop_events(&mut self, id: BodyId) {
        self.bodies[id].events.close();
    }

    /// Counts a new, busy activity. `is_awaited` says that the body has not ended until that has.
    #[inline]
    pub fn add_activity(&mut self, id: BodyId, is_awaited: bool) {
        let body = &mut self.bodies[id];
        body.busy += 1;
        body.unfinished += u32::from(is_awaited);
    }

    /// Counts an awaited activity as ended.
    #[must_use]
    pub fn finish_activity(&mut self, id: BodyId) -> bool {
        self.bodies[id].unfinished -= 1;
        self.bodies[id].unfinished == 0 && self.announce(id, EventKind::Ended, None, Value::None)
    }

    /// Counts the entering task as ended, unless it has reached the end before.
    #[must_use]
    pub fn reach_end(&mut self, id: BodyId) -> bool {
        !std::mem::replace(&mut self.bodies[id].has_reached_end, true) && self.finish_activity(id)
    }

    /// Counts one more activity as idle, or as busy.
    #[must_use]
    pub fn count_idle(&mut self, id: BodyId, is_idle: bool) -> bool {
        let busy = &mut self.bodies[id].busy;
        *busy = busy.wrapping_add_signed(if is_idle { -1 } else { 1 });
        *busy == 0 && self.announce(id, EventKind::Idle, None, Value::None)
    }

    /// Counts a message to the world rank `to`.
    #[must_use]
    pub fn count_sent(&mut self, id: BodyId, to: u32) -> bool {
        self.bodies[id].sent += 1;
        self.announce(id, EventKind::Sent, Some(to), Value::None)
    }

    /// Counts a message from the world rank `from`.
    #[must_use]
    pub fn count_received(&mut self, id: BodyId, from: u32) -> bool {
        self.bodies[id].received += 1;
        self.announce(id, EventKind::Received, Some(from), Value::None)
    }

    /// Gives the body an event, if it keeps that kind. `peer` is a world rank.
    #[must_use]
    pub fn announce(&mut self, id: BodyId, kind: EventKind, peer: Option<u32>, value: Value) -> bool {
        let body = &mut self.bodies[id];
        if !body.events.keeps(kind) {
            return false;
        }
        self.serials += 1;
        let peer = peer.and_then(|peer| body.scope.members.position(peer));
        body.events.push(kind, Event { serial: self.serials, peer, value });
        true
    }

    /// The fields of `status(body)`.
    pub fn status(&self, id: BodyId) -> Vec<Value> {
        let Body { sent, received, busy, unfinished, .. } = self.bodies[id];
        vec![Value::Int(sent as i64), Value::Int(received as i64), Value::Bool(busy == 0), Value::Bool(unfinished == 0)]
    }

    /// The fields of `watch(body, kinds)`. If there is no such event yet, `watcher` is noted as waiting.
    pub fn watch(&mut self, id: BodyId, kinds: &Value, watcher: ActivityId) -> Outcome<Option<Vec<Value>>> {
        let body = &mut self.bodies[id];
        let event = body.events.watch(kinds)?;
        if event.is_none() && !body.watchers.contains(&watcher) {
            body.watchers.push(watcher);
        }
        Ok(event
            .map(|(kind, Event { peer, value, .. })| vec![kind.into(), peer.map_or(Value::None, Value::from), value]))
    }

    pub fn unwatch(&mut self, id: BodyId, kinds: &Value) -> Outcome<()> {
        self.bodies[id].events.unwatch(kinds)
    }

    pub fn pop_watcher(&mut self, id: BodyId) -> Option<ActivityId> {
        self.bodies[id].watchers.pop()
    }

    pub fn copy_scopes(&mut self, copier: &mut ScopeCopier) {
        self.bodies.slots_mut().iter_mut().for_each(|body| body.scope = copier.copy(&body.scope));
        self.shared.values_mut().for_each(|shared| *shared = copier.copy_shared(shared));
    }
}
