//! What a protocol can see of its body: counts and events.
//!
//! A message counts as sent when it starts to move, and as received when it arrives: only an arrival can wake an
//! idle rank, and a message that nobody takes must not hold up termination.

use std::collections::VecDeque;
use std::rc::Rc;

use super::activities::Doing;
use super::bodies::{Bodies, Body, body_context};
use super::messages::Stage;
use super::scopes::{Role, Scope};
use super::{Runtime, World};
use crate::builtins::Service;
use crate::diagnostic::{Diagnostic, Outcome};
use crate::ir::Reg;
use crate::store::NONE;
use crate::value::{Shape, Value};

#[derive(Clone, Copy)]
pub enum Kind {
    Sent,
    Received,
    Idle,
    Eureka,
    Ended,
    Mail,
}

const KIND_NAMES: [&str; 6] = ["sent", "received", "idle", "eureka", "ended", "mail"];

pub struct Event {
    serial: u64,
    /// A rank of the body's group.
    peer: Option<u32>,
    value: Value,
}

pub type Events = [VecDeque<Event>; KIND_NAMES.len()];

fn kind_bits(kinds: &Value) -> Outcome<u8> {
    super::waits::one_or_many(kinds).iter().try_fold(0, |bits, kind| {
        let name = kind.as_text("a kind of event")?;
        let unknown = || Diagnostic::error(format!("a body has no event \"{name}\"")).suggest(name, KIND_NAMES);
        Ok(bits | 1 << KIND_NAMES.iter().position(|known| *known == name).ok_or_else(unknown)?)
    })
}

impl Bodies {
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
    pub(super) fn count_early_arrivals(&mut self, body: u32, rank: u32) {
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
    pub(super) fn announce(&mut self, id: u32, kind: Kind, peer: Option<u32>, value: Value) {
        let body = &mut self.bodies[id];
        if body.watched & 1 << kind as u8 != 0 {
            self.serials += 1;
            let peer = peer.and_then(|peer| body.scope.members.position(peer));
            body.events.get_or_insert_default()[kind as usize].push_back(Event { serial: self.serials, peer, value });
            self.wake_watchers(id);
        }
    }

    pub(super) fn wake_watchers(&mut self, body: u32) {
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
            task.retry_service(Service::Watch, first, 2);
            activity.doing = Doing::Watch;
            return Ok(());
        };
        body.events.take_if(|queues| queues.iter().all(VecDeque::is_empty));
        let fields = vec![KIND_NAMES[kind].into(), peer.map_or(Value::None, Value::from), value];
        task.set(first, Value::record(&self.shapes.event, fields));
        Ok(())
    }
}
