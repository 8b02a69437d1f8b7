//! The bodies of `search` and `until terminated`, and what their protocols can see of them.
//!
//! A body runs in the task that enters it. Its protocol is a task beside it, whose return stops it.
//! A message counts as sent when it starts to move, and as received when it arrives: only an arrival can wake an
//! idle rank, and a message that nobody takes must not hold up termination.

use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::activities::{Doing, Thread};
use super::messages::Stage;
use super::scopes::{Role, Scope, Shared};
use super::{Runtime, World};
use crate::diagnostic::{Diagnostic, Outcome};
use crate::hashing::mix;
use crate::ir::{Address, Reg};
use crate::store::{Chain, Linked, Links, NONE, Slab};
use crate::syntax::ast::Supervision;
use crate::value::{Shape, Value};
use crate::vm::{Checkpoint, Task};

#[derive(Clone, Copy)]
enum Kind {
    Sent,
    Received,
    Idle,
    Eureka,
    Ended,
    Mail,
}

const KIND_NAMES: [&str; 6] = ["sent", "received", "idle", "eureka", "ended", "mail"];

struct Event {
    serial: u64,
    /// A rank of the body's group.
    peer: Option<u32>,
    value: Value,
}

pub struct Body {
    siblings: Links,
    scope: Rc<Scope>,
    /// Events that have not been watched yet, by kind.
    events: Option<Box<[VecDeque<Event>; KIND_NAMES.len()]>>,
    watchers: SmallVec<[u32; 2]>,
    sent: u64,
    received: u64,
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
    watched: u8,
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
fn body_context(protocol: u64) -> u64 {
    mix(protocol, u64::MAX)
}

fn kind_bits(kinds: &Value) -> Outcome<u8> {
    super::waits::one_or_many(kinds).iter().try_fold(0, |bits, kind| {
        let name = kind.as_text("a kind of event")?;
        let unknown = || Diagnostic::error(format!("a body has no event \"{name}\"")).suggest(name, KIND_NAMES);
        Ok(bits | 1 << KIND_NAMES.iter().position(|known| *known == name).ok_or_else(unknown)?)
    })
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

    fn of_rank(&self, rank: u32, context: u64) -> Option<u32> {
        let mut open = self.open.get(rank as usize)?.iter(self.bodies.slots());
        open.find(|(_, body)| body.scope.context == context).map(|(id, _)| id)
    }

    /// Whether it is the body of a search, or may have been one.
    #[cfg(feature = "mpi")]
    pub fn is_search(&self, rank: u32, scope: &Scope) -> bool {
        scope.role == Role::Body
            && self.of_rank(rank, scope.context).is_none_or(|body| self[body].kind == Supervision::Search)
    }

    /// The rank's body that a message sent in `scope` belongs to.
    fn of_message(&self, scope: Option<&Rc<Scope>>, rank: u32) -> Option<u32> {
        let block = scope?.block();
        if block.role == Role::Body { self.of_rank(rank, block.context) } else { None }
    }

    pub fn status(&self, body: &Value, rank: u32, shape: &Shape) -> Outcome<Value> {
        let Body { sent, received, busy, unfinished, .. } = self[self.find(body, rank)?];
        let counts = [sent, received].map(|count| Value::Int(count as i64));
        Ok(Value::record(shape, counts.into_iter().chain([busy == 0, unfinished == 0].map(Value::Bool)).collect()))
    }

    pub fn unwatch(&mut self, body: &Value, kinds: &Value, rank: u32) -> Outcome<()> {
        let body = self.find(body, rank)?;
        let (body, unwanted) = (&mut self[body], kind_bits(kinds)?);
        body.watched &= !unwanted;
        let queues = body.events.iter_mut().flat_map(|queues| queues.iter_mut().enumerate());
        queues.filter(|(kind, _)| unwanted & 1 << kind != 0).for_each(|(_, queue)| queue.clear());
        body.events.take_if(|queues| queues.iter().all(VecDeque::is_empty));
        Ok(())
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
        let context = outer.next_block(&self.ranks[rank as usize].entries);
        let shared =
            self.bodies.shared.entry(context).or_insert_with(|| Rc::new(Shared { context, ..Shared::default() }));
        // The protocol takes the entry's own context, in which it can `agree` with ranks that came for something else.
        let protocol_scope = outer.enter_block(Role::Protocol, context, Some(shared.clone()))?;
        let scope = outer.enter_block(Role::Body, body_context(context), Some(shared.clone()))?;
        let (using, checkpoint, outer_owner) = (task.slot(dst).take(), task.checkpoint(), *owner);
        let (node, context) = (self.add_child(id, true), scope.context);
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

    fn count_early_arrivals(&mut self, body: u32, rank: u32) {
        let waiting = self.matcher.messages_in(&self.ranks[rank as usize].mailbox).map(|id| &self.messages[id]);
        let own = waiting
            .filter(|it| it.stage == Stage::Arrived && self.bodies.of_message(it.scope.as_ref(), rank) == Some(body));
        let mut early: Vec<(f64, u32)> = own.map(|message| (message.arrived, message.from)).collect();
        early.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, from) in early {
            self.bodies[body].received += 1;
            self.announce(body, Kind::Received, Some(from), Value::None);
        }
        let is_mail = |&id: &u32| {
            let message = &self.messages[id];
            let is_own = |scope: &Rc<Scope>| body_context(scope.context) == self.bodies[body].scope.context;
            matches!(message.stage, Stage::Arrived | Stage::Waiting) && message.scope.as_ref().is_some_and(is_own)
        };
        let mail: Vec<u32> = self.matcher.messages_in(&self.ranks[rank as usize].mailbox).filter(is_mail).collect();
        mail.into_iter().for_each(|message| self.note_mail(message));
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

    pub(super) fn count_sent(&mut self, message: u32) {
        let message = &self.messages[message];
        if let Some(body) = self.bodies.of_message(message.scope.as_ref(), message.from) {
            self.bodies[body].sent += 1;
            self.announce(body, Kind::Sent, Some(message.to), Value::None);
        }
    }

    /// Gives the body that the message arrives at, if any, which is busy until the caller has dealt with it.
    pub(super) fn count_received(&mut self, message: u32) -> u32 {
        let message = &self.messages[message];
        let Some(body) = self.bodies.of_message(message.scope.as_ref(), message.to) else { return NONE };
        self.bodies[body].received += 1;
        self.bodies[body].busy += 1;
        self.announce(body, Kind::Received, Some(message.from), Value::None);
        body
    }

    /// Tells a protocol that one of its own messages can be received.
    pub(super) fn note_mail(&mut self, message: u32) {
        let message = &self.messages[message];
        if let Some(scope) = message.scope.as_ref().filter(|scope| scope.role == Role::Protocol)
            && let Some(body) = self.bodies.of_rank(message.to, body_context(scope.context))
        {
            self.announce(body, Kind::Mail, Some(message.from), Value::None);
        }
    }

    /// `peer` is a world rank.
    fn announce(&mut self, id: u32, kind: Kind, peer: Option<u32>, value: Value) {
        let body = &mut self.bodies[id];
        if body.watched & 1 << kind as u8 != 0 {
            self.serials += 1;
            let peer = peer.and_then(|peer| body.scope.members.position(peer));
            body.events.get_or_insert_default()[kind as usize].push_back(Event { serial: self.serials, peer, value });
            self.wake_watchers(id);
        }
    }

    fn wake_watchers(&mut self, body: u32) {
        while let Some(watcher) = self.bodies[body].watchers.pop() {
            if let Doing::Watch = self.activities[watcher].doing {
                self.wake(watcher);
            }
        }
    }

    /// `watch(body, kinds)`
    pub(super) fn watch(&mut self, id: u32, first: Reg) -> Outcome<()> {
        let activity = &mut self.activities[id];
        let (rank, task) = (activity.rank, &mut activity.thread().task);
        let (body, wanted) = (self.bodies.find(task.get(first), rank)?, kind_bits(task.get(first + 1))?);
        let body = &mut self.bodies[body];
        body.watched |= wanted;
        let queues = body.events.iter_mut().flat_map(|queues| queues.iter_mut().enumerate());
        let waiting = queues.filter(|(kind, queue)| wanted & 1 << kind != 0 && !queue.is_empty());
        let oldest =
            waiting.min_by_key(|(_, queue)| queue[0].serial).and_then(|(kind, queue)| Some((kind, queue.pop_front()?)));
        let Some((kind, Event { peer, value, .. })) = oldest else {
            if !body.watchers.contains(&id) {
                body.watchers.push(id);
            }
            self.block_and_retry(id, Doing::Watch);
            return Ok(());
        };
        body.events.take_if(|queues| queues.iter().all(VecDeque::is_empty));
        let fields = vec![KIND_NAMES[kind].into(), peer.map_or(Value::None, Value::from), value];
        task.set(first, Value::record(&self.shapes.event, fields));
        Ok(())
    }
}
