//! A message's way from its `send` to its `recv`. `docs/architecture.md` follows one through.

use super::messages::{ANY_SOURCE, Fate, Message, Pattern, Stage};
use super::observers::Event;
use super::tasks::{ActivityId, Doing, Wanted};
use super::{Job, Runtime, Side, World};
use crate::base::arenas::Id;
use crate::base::diagnostic::Outcome;
use crate::base::units::Dimension;
use crate::lang::value::Value;
use crate::network::MessageId;

impl<W: World> Runtime<'_, W> {
    /// Starts a send, whose operands are in the message's slot already.
    #[inline]
    pub(super) fn send(&mut self, sender: ActivityId, id: MessageId, envelope: Pattern) -> Outcome<()> {
        let (message, from) = (&mut self.messages[id], envelope.source);
        self.lookahead.note_send(from, message.to);
        self.roster.note_send(id, from);
        (message.sent, message.sender, message.stage) = (self.world.now(), sender, Stage::Preparing);
        self.messages.register(id, envelope, &mut self.roster);
        self.tasks[sender].doing = Doing::Send(id);
        self.notify(Event::Sent(id));
        // An `async send` of an outer or inner block does not keep a body busy.
        if self.bodies.any()
            && self.tasks[sender].thread.is_none()
            && let Some(scope) = &self.messages[id].scope
            && !self.is_own_body(sender, scope.block().context)
        {
            self.set_idle(sender, true);
        }
        if W::take_over(self, Job::Send(id)) {
            return Ok(());
        }
        let has_overhead = self.spend_overhead(sender, Side::Sender, id);
        // Told now, the world can keep the answer for a receive that the task posts next from overtaking the request.
        if self.needs_rendezvous(id) {
            self.world.announce(id, from, self.messages[id].to, self.roster.overhead_until(from));
        }
        if has_overhead { Ok(()) } else { self.dispatch(id) }
    }

    #[inline]
    fn needs_rendezvous(&self, id: MessageId) -> bool {
        self.messages[id].size > self.world.eager_limit(self.messages[id].from)
    }

    /// Sets the activity's alarm for the end of a message's overhead. False if the rank has none.
    #[inline(always)]
    fn spend_overhead(&mut self, id: ActivityId, side: Side, message: MessageId) -> bool {
        let Message { from, to, size, .. } = self.messages[message];
        let overhead = self.world.overhead([from, to], side, size);
        if overhead > 0.0 {
            let end = self.roster.queue_overhead([from, to][side as usize], overhead, self.world.now());
            self.set_alarm(id, end);
        }
        overhead > 0.0
    }

    pub(super) fn end_send_overhead(&mut self, id: MessageId) -> Outcome<()> {
        self.roster.stop_communicating(self.messages[id].from, self.world.now());
        self.dispatch(id)
    }

    /// Transmits an eager message, and offers a larger one for its rendezvous.
    #[inline]
    fn dispatch(&mut self, id: MessageId) -> Outcome<()> {
        if !self.needs_rendezvous(id) {
            return self.transmit(id);
        }
        if self.holds_messages() && self.holds_back(id) {
            self.roster.start_communicating(self.messages[id].from, self.world.now());
            return Ok(());
        }
        self.offer_for_rendezvous(id)
    }

    fn offer_for_rendezvous(&mut self, id: MessageId) -> Outcome<()> {
        if self.fates.is_some() && self.world.cut_between(self.messages[id].from, self.messages[id].to).is_some() {
            return self.transmit(id);
        }
        self.messages[id].stage = Stage::Waiting;
        self.make_available(id)
    }

    /// Lets receives match the message from now on.
    #[inline(always)]
    pub fn make_available(&mut self, id: MessageId) -> Outcome<()> {
        if self.bodies.any() {
            self.announce_mail(id);
        }
        if self.playback.is_some() {
            self.note_mail(id);
        }
        self.messages.make_available(id, &mut self.roster);
        self.deliver_matches()
    }

    #[inline(always)]
    pub(super) fn transmit(&mut self, id: MessageId) -> Outcome<()> {
        let Message { from, to, size, .. } = self.messages[id];
        self.messages[id].stage = Stage::Moving;
        if self.fates.is_some() {
            self.inject_loss(id);
        }
        let has_left = self.world.transmit(id, from, to, size)?;
        self.notify(Event::Transmitted(id));
        self.count_transmission(id);
        if has_left {
            self.depart(id);
        }
        Ok(())
    }

    /// Counts a message that starts to move, for the report and for the body that it belongs to.
    #[inline(always)]
    pub(super) fn count_transmission(&mut self, id: MessageId) {
        let Message { from, to, size, sender, .. } = self.messages[id];
        self.roster.count_message(id, [from, to], size, self.world.now());
        if self.bodies.any() {
            self.count_sent_in_body(id);
            if self.tasks[sender].thread.is_none() {
                self.set_idle(sender, true);
            }
        }
    }

    /// The last byte of each message has left, so their senders go on. It empties the list.
    #[inline]
    pub fn departed(&mut self, departures: &mut Vec<MessageId>) {
        for (index, &id) in departures.iter().enumerate() {
            if self.has_many_ranks() {
                self.tables().fetch_for_departures(&departures[index..]);
            }
            self.depart(id);
        }
        departures.clear();
    }

    #[inline]
    fn depart(&mut self, id: MessageId) {
        self.meter.fuel -= 1;
        self.notify(Event::Departed(id));
        self.complete_send(id);
    }

    /// Lets the message's sender go on, if one still waits for it.
    #[inline(always)]
    pub fn complete_send(&mut self, id: MessageId) {
        if let Some(sender) = std::mem::take(&mut self.messages[id].sender).some() {
            self.complete(sender, Value::None);
        }
    }

    /// Takes in the messages that arrive in one instant, by sender and then in order of sending. It empties the list.
    #[inline]
    pub fn arrived(&mut self, arrivals: &mut Vec<MessageId>) -> Outcome<()> {
        if arrivals.len() > 1 {
            self.messages.order_arrivals(arrivals);
        }
        for (index, &id) in arrivals.iter().enumerate() {
            if self.has_many_ranks() {
                self.tables().fetch_for_arrivals(&arrivals[index..]);
            }
            self.meter.fuel -= 1;
            self.notify(Event::Arrived(id));
            self.arrive(id, false)?;
        }
        arrivals.clear();
        Ok(())
    }

    /// Takes in one message. `is_available` says that receives could match it before it had arrived.
    #[inline(always)]
    pub fn arrive(&mut self, id: MessageId, is_available: bool) -> Outcome<()> {
        let (message, now) = (&mut self.messages[id], self.world.now());
        (message.stage, message.arrived) = (Stage::Arrived, now);
        let Message { from, to, fate, .. } = *message;
        self.roster.stop_communicating(from, now);
        self.roster.stop_communicating(to, now);
        let busy_body = if self.bodies.any() { self.count_received_in_body(id) } else { None };
        match fate {
            Fate::Unmatched if is_available => self.announce_mail(id),
            Fate::Unmatched => self.make_available(id)?,
            Fate::Matched(receiver) => self.take_in(receiver, id),
            Fate::Dropped => self.messages.release(id),
        }
        if let Some(body) = busy_body {
            self.count_idle(body, true);
        }
        Ok(())
    }

    /// Posts a receive. `is_idle` says that only a message of the activity's own body can end it.
    #[inline]
    pub(super) fn receive(
        &mut self,
        id: ActivityId,
        pattern: Pattern,
        timeout: Option<f64>,
        is_idle: bool,
    ) -> Outcome<()> {
        self.notify(Event::Operation(id));
        let activity = &mut self.tasks[id];
        activity.doing = Doing::Recv;
        let (rank, is_idle) = (activity.rank, is_idle || (activity.thread.is_none() && timeout.is_none()));
        if timeout.is_some() {
            self.notify(Event::DependsOnOrder(id));
        } else if pattern.source == ANY_SOURCE {
            self.notify(Event::ReceivesFromAny { rank, context: pattern.context });
        }
        if self.fates.is_some() {
            self.note_posting(id, pattern, timeout);
        }
        W::take_over(self, Job::Post(id));
        self.messages.post(id, pattern, &mut self.roster[rank].mailbox);
        self.deliver_matches()?;
        match (self.tasks[id].doing, timeout) {
            (Doing::Recv, Some(timeout)) => self.set_alarm_after(id, timeout),
            (Doing::Recv | Doing::Receiving(_), _) if !self.tasks[id].has_alarm() => self.set_idle(id, is_idle),
            _ => {}
        }
        Ok(())
    }

    /// Acts on the receives and messages that have matched.
    #[inline(always)]
    pub(super) fn deliver_matches(&mut self) -> Outcome<()> {
        if self.messages.match_count() == 0 { Ok(()) } else { self.deliver_each_match() }
    }

    fn deliver_each_match(&mut self) -> Outcome<()> {
        for index in 0..self.messages.match_count() {
            let (receiver, id) = self.messages.nth_match(index);
            self.tasks.end_wait(receiver);
            self.tasks[receiver].doing = Doing::Receiving(id);
            self.messages[id].fate = Fate::Matched(receiver);
            if W::take_over(self, Job::Match(receiver, id)) {
                continue;
            }
            match self.messages[id].stage {
                Stage::Arrived => self.take_in(receiver, id),
                _ => self.transmit(id)?,
            }
        }
        self.messages.forget_matches();
        Ok(())
    }

    /// Makes the matches that have become possible since receives or messages were withdrawn.
    #[inline]
    pub(super) fn rematch(&mut self) -> Outcome<()> {
        while self.messages.reconsider(&mut self.roster) {
            self.deliver_matches()?;
        }
        Ok(())
    }

    /// A message has both arrived and matched. Its receiver gets it after any overhead.
    #[inline]
    fn take_in(&mut self, receiver: ActivityId, id: MessageId) {
        if self.fates().is_some_and(|fates| fates.falling.contains(&self.messages[id].to)) {
            // The crash finds the receive as it would find one that spends its overhead.
            self.roster.start_communicating(self.messages[id].to, self.world.now());
        } else if self.spend_overhead(receiver, Side::Receiver, id) {
            self.set_idle(receiver, false);
        } else {
            self.hand_over(receiver, id);
        }
    }

    pub(super) fn end_receive_overhead(&mut self, receiver: ActivityId, id: MessageId) {
        self.roster.stop_communicating(self.messages[id].to, self.world.now());
        self.hand_over(receiver, id);
    }

    /// Ends the receive with the message's value, and releases the message.
    #[inline(always)]
    pub fn hand_over(&mut self, receiver: ActivityId, id: MessageId) {
        let message = &mut self.messages[id];
        let mut result = message.value.take();
        if self.tasks[receiver].wanted == Wanted::WholeMessage {
            let source = message.scope.as_ref().map_or(Value::None, |scope| scope.own_rank(message.from).into());
            let size = Value::Quantity(Dimension::DATA, message.size);
            let [sent, arrived] = [message.sent, message.arrived].map(Value::seconds);
            result = Value::record(&self.shapes.message, vec![result, source, message.tag.take(), size, sent, arrived]);
        }
        self.messages.release(id);
        self.complete(receiver, result);
    }

    /// Cancels a send. A transfer that has started goes on, and is dropped when it arrives. So that no receive is left
    /// without its message, one that has been matched is delivered.
    pub(super) fn abandon_send(&mut self, id: MessageId) {
        let message = &mut self.messages[id];
        message.sender = ActivityId::NONE;
        let Message { from, stage, fate, .. } = *message;
        if fate == Fate::Unmatched {
            self.messages.withdraw(id, &mut self.roster);
        }
        if stage == Stage::Preparing {
            self.roster.stop_communicating(from, self.world.now());
        }
        if stage != Stage::Moving {
            self.messages.release(id);
        }
    }

    /// Cancels a receive that has matched this message, which is lost.
    pub(super) fn abandon_reception(&mut self, id: MessageId) {
        self.messages[id].fate = Fate::Dropped;
        if self.messages[id].stage == Stage::Arrived {
            self.roster.stop_communicating(self.messages[id].to, self.world.now());
            self.messages.release(id);
        }
    }

    /// Whether `gcs explore` or `--hold` may keep messages back.
    #[inline]
    pub fn holds_messages(&self) -> bool {
        self.observer.as_ref().is_some_and(|observer| observer.holds_messages())
    }

    /// The message is about to become available. Says whether it is held instead.
    #[cold]
    fn holds_back(&mut self, id: MessageId) -> bool {
        self.observer.as_mut().is_some_and(|observer| observer.holds_back(id, &self.messages[id]))
    }

    /// Takes the messages that are held out of an instant's arrivals.
    #[cold]
    pub fn hold_arrivals(&mut self, arrivals: &mut Vec<MessageId>) {
        self.messages.order_arrivals(arrivals);
        arrivals.retain(|&id| self.messages[id].fate != Fate::Unmatched || !self.holds_back(id));
    }

    /// At the end of an instant, lets one held message go if it may, and says so. `is_stuck` says that nothing else is
    /// under way.
    #[cold]
    pub fn release_held(&mut self, is_stuck: bool) -> Outcome<bool> {
        let Some((id, serial)) = self.observer.as_mut().and_then(|observer| observer.next_release(is_stuck)) else {
            return Ok(false);
        };
        match &self.messages[id] {
            // Its send has been cancelled meanwhile.
            message if message.serial != serial || message.scope.is_none() => {}
            message if message.stage == Stage::Preparing => {
                self.roster.stop_communicating(message.from, self.world.now());
                self.offer_for_rendezvous(id)?
            }
            _ => self.arrived(&mut vec![id])?,
        }
        Ok(true)
    }
}
