//! What a replay's driver needs to play MPI's probes and tests: to look at messages and requests without taking them.

use super::messages::{ANY_SOURCE, Message, Pattern, Stage, Tag};
use super::observers::Event;
use super::playback::Watch;
use super::tasks::{ActivityId, Doing, Progress};
use super::waits::own_handle;
use super::{Runtime, World, layout};
use crate::base::arenas::end_of_instant;
use crate::base::diagnostic::Outcome;
use crate::lang::builtins::Service;
use crate::lang::ir::Reg;
use crate::lang::value::Value;
use crate::network::MessageId;

/// The source and tag of a message, as the ranks of its group see them.
fn envelope_of(message: &Message) -> Value {
    let source = message.scope.as_ref().map_or(message.from, |scope| scope.own_rank(message.from));
    vec![source.into(), message.tag.clone()].into()
}

impl<W: World> Runtime<'_, W> {
    /// The pattern of the source and tag in the registers from `first`.
    fn pattern_in(&mut self, id: ActivityId, first: Reg, service: Service) -> Outcome<Pattern> {
        let thread = self.tasks[id].thread();
        let source = match thread.task.get(first) {
            Value::Any => ANY_SOURCE,
            rank => thread.scope.world_rank(rank, service.role())?,
        };
        Ok(Pattern { context: thread.scope.context, tag: Tag::of(thread.task.get(first + 1)), source })
    }

    /// When the receiver can know of an available message. One that waits for its rendezvous is available as soon as it
    /// is sent, but its announcement takes the route's latency.
    fn known_at(&mut self, id: MessageId) -> f64 {
        let Message { stage, from, to, sent, .. } = self.messages[id];
        let route = (stage == Stage::Waiting).then(|| self.world.layout().route(from, to).ok()).flatten();
        route.map_or(0.0, |route| sent + layout::latency(&route))
    }

    /// When the rank will next know of a message that is available already. Infinite if there is none.
    fn next_announcement(&mut self, rank: u32) -> f64 {
        if !self.playback.as_ref().is_some_and(|playback| playback.has_announcements) {
            return f64::INFINITY;
        }
        let now = end_of_instant(self.world.now());
        let waiting: Vec<_> = self.messages.in_mailbox(&self.roster[rank].mailbox).collect();
        waiting
            .into_iter()
            .map(|message| self.known_at(message))
            .filter(|&time| time > now)
            .fold(f64::INFINITY, f64::min)
    }

    /// `peek(source, tag)`
    pub(super) fn peek(&mut self, id: ActivityId, first: Reg) -> Outcome<Value> {
        let (pattern, rank) = (self.pattern_in(id, first, Service::Peek)?, self.tasks[id].rank);
        let now = end_of_instant(self.world.now());
        let mut found = self.messages.peek(pattern, &mut self.roster[rank].mailbox);
        if found.is_some_and(|message| self.known_at(message) > now) {
            let others = self.messages.peek_at_each_source(pattern, &self.roster[rank].mailbox);
            found = others.into_iter().find(|&message| self.known_at(message) <= now);
        }
        Ok(found.map_or(Value::None, |message| envelope_of(&self.messages[message])))
    }

    /// `await_mail(source, tag, gives_up)`
    pub(super) fn await_mail(&mut self, id: ActivityId, first: Reg) -> Outcome<()> {
        let is_for_any_group = matches!(self.tasks[id].thread().task.get(first), Value::None);
        let pattern = if is_for_any_group { None } else { Some(self.pattern_in(id, first, Service::AwaitMail)?) };
        let (rank, thread) = (self.tasks[id].rank, self.tasks[id].thread());
        let gives_up = matches!(thread.task.slot(first + 2).take(), Value::Bool(true));
        thread.task.slots(first, 2).iter_mut().for_each(Value::clear);
        thread.dst = Some(first);
        self.tasks[id].doing = Doing::Mail;
        self.notify(Event::Operation(id));
        let ticket = self.tasks.ticket(id);
        let Some(playback) = &mut self.playback else { return Ok(()) };
        playback.places.watch(rank, Watch { ticket, pattern, gives_up }, &self.tasks);
        let next = self.next_announcement(rank);
        if next.is_finite() {
            self.set_alarm(id, next);
        }
        Ok(())
    }

    /// Wakes the tasks that wait for such a message, which is about to become available.
    #[cold]
    pub(super) fn note_mail(&mut self, id: MessageId) {
        let Some(playback) = &mut self.playback else { return };
        playback.has_announcements |= self.messages[id].stage == Stage::Waiting;
        let envelope = self.messages.envelope(id);
        let fits = |watch: &Watch| watch.pattern.is_none_or(|pattern| pattern.fits(&envelope));
        for watch in playback.places.take_watches(self.messages[id].to, fits) {
            if self.tasks.is_current(watch.ticket) {
                self.complete(watch.ticket.activity, Value::None);
            }
        }
    }

    /// For when nothing else can happen: ends the waits for mail that give up then, and says whether there were any.
    #[cold]
    pub fn give_up_mail(&mut self) -> bool {
        let Some(playback) = &mut self.playback else { return false };
        let ranks = 0..self.roster.count() as u32;
        let mut watches: Vec<Watch> =
            ranks.flat_map(|rank| playback.places.take_watches(rank, |it| it.gives_up)).collect();
        watches.retain(|watch| self.tasks.is_current(watch.ticket));
        watches.iter().for_each(|watch| self.complete(watch.ticket.activity, Value::Bool(false)));
        !watches.is_empty()
    }

    /// `answer(values, is_poll)`
    pub(super) fn answer(&mut self, id: ActivityId, first: Reg) -> Outcome<()> {
        let (rank, now, task) = (self.tasks[id].rank, self.world.now(), &mut self.tasks[id].thread().task);
        let (values, is_poll) = (task.slot(first).take(), matches!(task.get(first + 1), Value::Bool(true)));
        let mut until = now;
        if is_poll {
            until = self.world.quiet_until(rank).min(self.tasks.next_alarm()).min(self.next_announcement(rank));
        }
        self.playback.iter_mut().try_for_each(|playback| playback.answer(rank, now..until, &values))
    }

    /// `progress(handle)`
    pub(super) fn progress(&mut self, id: ActivityId, first: Reg) -> Outcome<Value> {
        let (rank, task) = (self.tasks[id].rank, &self.tasks[id].thread().task);
        Ok(match self.handles.progress(own_handle(task.get(first), rank, Service::Progress.role())?) {
            Progress::Running(activity) => match self.tasks[activity].doing {
                Doing::Receiving(message) => envelope_of(&self.messages[message]),
                _ => Value::Bool(false),
            },
            Progress::Done | Progress::Cancelled => Value::Bool(true),
        })
    }
}
