//! A message's way from its `send` to its `recv`.

use std::rc::Rc;

use super::activities::{Doing, Wanted};
use super::matching::{ANY_SOURCE, Pattern};
use super::recorder::Event;
use super::scopes::Scope;
use super::{Runtime, World};
use crate::diagnostic::Outcome;
use crate::ir::Address;
use crate::store::NONE;
use crate::units::Dimension;
use crate::value::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    /// Its sender spends its overhead.
    #[default]
    Preparing,
    /// It waits for its rendezvous.
    Waiting,
    Moving,
    Arrived,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fate {
    /// Its envelope is in the mailbox.
    #[default]
    Unmatched,
    Matched(u32),
    /// Nobody will receive it. Its slot is released on arrival.
    Dropped,
}

#[derive(Default)]
pub struct Message {
    pub value: Value,
    pub tag: Value,
    /// The sender's, until the slot is released.
    pub scope: Option<Rc<Scope>>,
    pub size: f64,
    pub sent: f64,
    pub arrived: f64,
    /// In order of sending.
    pub serial: u64,
    pub from: u32,
    pub to: u32,
    /// The activity that waits for its last byte to leave.
    pub sender: u32,
    pub address: Address,
    pub fate: Fate,
    pub stage: Stage,
    /// Under LogGOPS, whether its sender's processor is done with it.
    pub has_left: bool,
}

impl<W: World> Runtime<'_, W> {
    /// The message has the operands of its `send` already.
    #[inline]
    pub(super) fn send(&mut self, sender: u32, id: u32, pattern: Pattern) -> Outcome<()> {
        self.serials += 1;
        let (message, from) = (&mut self.messages[id], pattern.source);
        self.stride.note_send(from, message.to);
        (message.sent, message.serial, message.from, message.sender) = (self.world.now(), self.serials, from, sender);
        (message.fate, message.stage) = (Fate::Unmatched, Stage::Preparing);
        self.matcher.register(&mut self.ranks[message.to as usize].mailbox, id, pattern);
        self.activities[sender].doing = Doing::Send(id);
        self.record(Event::Sent, id);
        if self.bodies.any()
            && self.activities[sender].thread.is_none()
            && let Some(scope) = &self.messages[id].scope
            && !self.is_own_block(sender, scope.block().context)
        {
            self.set_quiet(sender, true);
        }
        if self.uses_loggops() {
            self.submit_send(sender, id);
            return Ok(());
        }
        let has_overhead = self.spend_overhead(sender, from);
        // Told now, the world can keep the answer for a receive that the task posts next from overtaking the request.
        if self.messages[id].size > self.eager_limit {
            self.world.announce(id, from, self.messages[id].to, *self.overhead_until.at(from));
        }
        if has_overhead { Ok(()) } else { self.finish_prepared(id) }
    }

    /// Sets the activity's alarm for the end of an overhead, if the rank has one.
    #[inline]
    fn spend_overhead(&mut self, id: u32, rank: u32) -> bool {
        let overhead = self.world.overhead(rank);
        if overhead > 0.0 {
            let state = self.account(rank);
            state.messages += 1;
            let end = state.since.max(*self.overhead_until.at(rank)) + overhead;
            *self.overhead_until.at(rank) = end;
            self.set_alarm(id, end);
        }
        overhead > 0.0
    }

    pub(super) fn finish_preparing(&mut self, id: u32) -> Outcome<()> {
        self.account(self.messages[id].from).messages -= 1;
        self.finish_prepared(id)
    }

    #[inline]
    fn finish_prepared(&mut self, id: u32) -> Outcome<()> {
        let message = &mut self.messages[id];
        if message.size <= self.eager_limit {
            return self.transmit(id);
        }
        if self.holds_messages() && self.holds_back(id) {
            self.account(self.messages[id].from).messages += 1;
            return Ok(());
        }
        self.offer_for_rendezvous(id)
    }

    pub(super) fn offer_for_rendezvous(&mut self, id: u32) -> Outcome<()> {
        self.messages[id].stage = Stage::Waiting;
        self.make_available(id)
    }

    #[inline(always)]
    pub(super) fn make_available(&mut self, id: u32) -> Outcome<()> {
        if self.bodies.any() {
            self.note_mail(id);
        }
        self.matcher.make_available(&mut self.ranks[self.messages[id].to as usize].mailbox, id);
        self.deliver_matches()
    }

    #[inline(always)]
    fn transmit(&mut self, id: u32) -> Outcome<()> {
        let Message { from, to, size, .. } = self.messages[id];
        self.messages[id].stage = Stage::Moving;
        let has_left = self.world.transmit(id, from, to, size)?;
        self.record(Event::Transmitted, id);
        self.count_transmission(id);
        if has_left {
            self.release_sender(id);
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn count_transmission(&mut self, id: u32) {
        let Message { from, to, size, sender, .. } = self.messages[id];
        self.totals.messages += 1;
        self.totals.bytes += size;
        self.account(from).messages += 1;
        self.account(to).messages += 1;
        if self.bodies.any() {
            self.count_sent(id);
            if self.activities[sender].thread.is_none() {
                self.set_quiet(sender, true);
            }
        }
    }

    /// The last byte of each message has left.
    #[inline]
    pub fn departed(&mut self, departures: &mut Vec<u32>) {
        for (index, &id) in departures.iter().enumerate() {
            if self.looks_ahead() {
                self.fetch_for_departures(&departures[index..]);
            }
            self.release_sender(id);
        }
        departures.clear();
    }

    #[inline]
    fn release_sender(&mut self, id: u32) {
        self.meter.fuel -= 1;
        self.record(Event::Departed, id);
        self.complete_send(id);
    }

    #[inline(always)]
    pub(super) fn complete_send(&mut self, id: u32) {
        match std::mem::replace(&mut self.messages[id].sender, NONE) {
            NONE => {}
            sender => self.complete(sender, Value::None),
        }
    }

    /// Takes in the messages that arrive in one instant, by sender and then in order of sending.
    #[inline]
    pub fn arrived(&mut self, arrivals: &mut Vec<u32>) -> Outcome<()> {
        if arrivals.len() > 1 {
            self.order_arrivals(arrivals);
        }
        for (index, &id) in arrivals.iter().enumerate() {
            if self.looks_ahead() {
                self.fetch_for_arrivals(&arrivals[index..]);
            }
            self.meter.fuel -= 1;
            self.record(Event::Arrived, id);
            self.arrive(id, false)?;
        }
        arrivals.clear();
        Ok(())
    }

    /// `is_available` says that receives could match it already.
    #[inline(always)]
    pub(super) fn arrive(&mut self, id: u32, is_available: bool) -> Outcome<()> {
        let message = &mut self.messages[id];
        (message.stage, message.arrived) = (Stage::Arrived, self.world.now());
        let Message { from, to, fate, .. } = *message;
        self.account(from).messages -= 1;
        self.account(to).messages -= 1;
        let body = if self.bodies.any() { self.count_received(id) } else { NONE };
        match fate {
            Fate::Unmatched if is_available => self.note_mail(id),
            Fate::Unmatched => self.make_available(id)?,
            Fate::Matched(receiver) => self.take_in(receiver, id),
            Fate::Dropped => self.release_message(id),
        }
        if body != NONE {
            self.change_busy(body, -1);
        }
        Ok(())
    }

    pub(super) fn order_arrivals(&mut self, arrivals: &mut [u32]) {
        let key = |&id: &u32| (self.messages[id].from, self.messages[id].serial);
        if !arrivals.is_sorted_by_key(key) {
            arrivals.sort_by_cached_key(key);
        }
    }

    /// `is_idle` says that only its body's own messages can end the receive.
    #[inline]
    pub(super) fn receive(&mut self, id: u32, pattern: Pattern, timeout: Option<f64>, is_idle: bool) -> Outcome<()> {
        self.record(Event::Operation, id);
        let activity = &mut self.activities[id];
        activity.doing = Doing::Recv;
        let rank = activity.rank as usize;
        let is_quiet = is_idle || (activity.thread.is_none() && timeout.is_none());
        if pattern.source == ANY_SOURCE || timeout.is_some() {
            self.note_choice(rank as u32, timeout.is_none().then_some(pattern.context));
        }
        if self.uses_loggops() {
            self.submit_receive(id);
        }
        self.matcher.post(&mut self.ranks[rank].mailbox, id, pattern);
        self.deliver_matches()?;
        match (self.activities[id].doing, timeout) {
            (Doing::Recv, Some(timeout)) => {
                self.note_duration(id, timeout);
                self.set_alarm(id, self.world.now() + timeout);
            }
            (Doing::Recv | Doing::Receiving(_), _) if !self.activities[id].has_alarm => self.set_quiet(id, is_quiet),
            _ => {}
        }
        Ok(())
    }

    /// Acts on what the matcher has paired.
    #[inline(always)]
    fn deliver_matches(&mut self) -> Outcome<()> {
        if self.matcher.matches.is_empty() { Ok(()) } else { self.deliver_each_match() }
    }

    fn deliver_each_match(&mut self) -> Outcome<()> {
        for index in 0..self.matcher.matches.len() {
            let (receiver, id) = self.matcher.matches[index];
            self.end_wait(receiver);
            self.activities[receiver].doing = Doing::Receiving(id);
            self.messages[id].fate = Fate::Matched(receiver);
            match self.messages[id].stage {
                _ if self.uses_loggops() => self.note_match(receiver, id),
                Stage::Arrived => self.take_in(receiver, id),
                _ => self.transmit(id)?,
            }
        }
        self.matcher.matches.clear();
        Ok(())
    }

    /// Makes the matches that have become possible since receives or messages were abandoned.
    #[inline]
    pub(super) fn rematch(&mut self) -> Outcome<()> {
        while let Some((rank, moved_up)) = self.disturbed.pop() {
            self.matcher.reconsider(&mut self.ranks[rank as usize].mailbox, moved_up);
            self.deliver_matches()?;
        }
        Ok(())
    }

    pub(super) fn withdraw_message(&mut self, id: u32) {
        let to = self.messages[id].to;
        self.messages[id].fate = Fate::Dropped;
        let moved_up = self.matcher.withdraw_envelope(&mut self.ranks[to as usize].mailbox, id);
        self.disturbed.extend(moved_up.map(Some).chain([None]).map(|message| (to, message)));
    }

    pub(super) fn withdraw_receive(&mut self, id: u32, rank: u32) {
        self.matcher.withdraw_receive(&mut self.ranks[rank as usize].mailbox, id);
        self.disturbed.push((rank, None));
    }

    #[inline]
    fn take_in(&mut self, receiver: u32, id: u32) {
        if self.spend_overhead(receiver, self.messages[id].to) {
            self.set_quiet(receiver, false);
        } else {
            self.hand_over(receiver, id);
        }
    }

    pub(super) fn finish_receiving(&mut self, receiver: u32, id: u32) {
        self.account(self.messages[id].to).messages -= 1;
        self.hand_over(receiver, id);
    }

    #[inline(always)]
    pub(super) fn hand_over(&mut self, receiver: u32, id: u32) {
        let message = &mut self.messages[id];
        let mut result = message.value.take();
        if self.activities[receiver].wanted == Wanted::WholeMessage {
            let source = message.scope.as_ref().map_or(Value::None, |scope| scope.own_rank(message.from).into());
            let size = Value::Quantity(Dimension::DATA, message.size);
            let fields = vec![
                result,
                source,
                message.tag.take(),
                size,
                Value::seconds(message.sent),
                Value::seconds(message.arrived),
            ];
            result = Value::record(&self.shapes.message, fields);
        }
        self.release_message(id);
        self.complete(receiver, result);
    }

    #[inline]
    pub(super) fn release_message(&mut self, id: u32) {
        let message = &mut self.messages[id];
        message.value.clear();
        message.scope = None;
        self.messages.release(id);
    }

    /// A transfer that has started goes on, and is dropped. So that no receive is left without its message,
    /// one that has been matched is delivered.
    pub(super) fn abandon_send(&mut self, id: u32) {
        let message = &mut self.messages[id];
        message.sender = NONE;
        let Message { from, stage, fate, .. } = *message;
        if fate == Fate::Unmatched {
            self.withdraw_message(id);
        }
        if stage == Stage::Preparing {
            self.account(from).messages -= 1;
        }
        if stage != Stage::Moving {
            self.release_message(id);
        }
    }

    pub(super) fn abandon_reception(&mut self, id: u32, rank: u32) {
        self.messages[id].fate = Fate::Dropped;
        if self.messages[id].stage == Stage::Arrived {
            self.account(rank).messages -= 1;
            self.release_message(id);
        }
    }
}
