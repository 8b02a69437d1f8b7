//! Writes the [`History`] of a run, if one is asked for.
//!
//! Whatever happens in an instant is caused by the step that has just ended, or by the one that the running task
//! last waited for. A task that is woken, and an operation that starts, inherit that *current* cause.

use rustc_hash::FxHashMap;

use super::activities::Doing;
use super::scopes::{Role, Scope};
use super::{Runtime, World};
use crate::record::history::{Collective, History, Message, Step, StepKind, Wait, WaitKind};
use crate::source::Span;
use crate::store::{NONE, end_of_instant};
use crate::value::Value;

#[derive(Clone, Copy)]
pub(super) enum Event {
    /// Of an activity.
    Created,
    Turn,
    Blocked,
    Woken,
    Operation,
    StepStarted,
    StepEnded,
    StepAbandoned,
    /// Of a message.
    Sent,
    Transmitted,
    Departed,
    Arrived,
    /// Of a rank.
    Ended,
}

#[derive(Clone, Copy, Default)]
struct ActivityTrack {
    cause: Option<u32>,
    /// Of its latest operation.
    place: Option<Span>,
    step: Option<Step>,
    wait: Option<Wait>,
}

#[derive(Clone, Copy, Default)]
struct MessageTrack {
    place: Option<Span>,
    /// In the history.
    number: u32,
    /// What its next step follows.
    cause: Option<u32>,
    is_under_way: bool,
}

#[derive(Default)]
pub(super) struct Recorder {
    pub history: History,
    current: Option<u32>,
    activities: Vec<ActivityTrack>,
    messages: Vec<MessageTrack>,
    /// By the context of their block.
    collectives: FxHashMap<u64, u32>,
}

pub(super) fn track<T: Clone + Default>(tracks: &mut Vec<T>, id: u32) -> &mut T {
    tracks.resize(tracks.len().max(id as usize + 1), T::default());
    &mut tracks[id as usize]
}

impl Recorder {
    pub(super) fn place_of_message(&self, id: u32) -> Option<Span> {
        self.messages.get(id as usize)?.place
    }

    fn add_step(&mut self, step: Step) -> Option<u32> {
        self.history.steps.push(step);
        Some(self.history.steps.len() as u32 - 1)
    }

    /// A body is the user's own code again, whichever collective it lies in.
    fn collective_around(&self, scope: &Scope) -> Option<u32> {
        let blocks = scope.outward().take_while(|scope| scope.role != Role::Body);
        blocks.filter_map(|scope| self.collectives.get(&scope.context).copied()).last()
    }

    /// The step that the message is in, as far as `now`.
    fn step_of(&self, MessageTrack { number, cause, .. }: MessageTrack, is_arriving: bool, now: f64) -> Step {
        let message = &self.history.messages[number as usize];
        let (kind, start) = match is_arriving {
            true => (StepKind::Arriving(number), message.departed.unwrap_or(now)),
            false => (StepKind::Sending(number), message.started),
        };
        Step { kind, rank: message.from, place: message.place, start, end: now, cause }
    }

    fn note_progress(&mut self, id: u32, has_arrived: bool, now: f64) {
        let track = self.messages[id as usize];
        let step = self.step_of(track, has_arrived, now);
        let message = &mut self.history.messages[track.number as usize];
        *if has_arrived { &mut message.arrived } else { &mut message.departed } = Some(now);
        self.current = if has_arrived && step.start == now { track.cause } else { self.add_step(step) };
        self.messages[id as usize] = MessageTrack { cause: self.current, is_under_way: !has_arrived, ..track };
    }

    /// For a run that is stopped at `now`: the step that has led to that, or else one that it cuts off. A computation
    /// comes before a message, and that before a `pending` step, of which the history has only those that have ended.
    fn step_at_stop(&mut self, pending: Option<Step>, now: f64) -> Option<u32> {
        let (steps, lasts) = (&self.history.steps, |step: &Step| end_of_instant(step.end) >= now);
        if self.current.map_or(now == 0.0, |step| lasts(&steps[step as usize])) {
            return self.current;
        }
        let cut_off = (0..).zip(steps).filter(|(_, step)| step.start < now && lasts(step));
        let known =
            cut_off.min_by_key(|(_, step)| step.kind != StepKind::Compute).map(|(number, it)| (number, it.kind));
        let message = self.messages.iter().filter(|track| track.is_under_way).max_by_key(|track| track.number);
        let has_departed = |track: &MessageTrack| self.history.messages[track.number as usize].departed.is_some();
        match (known, message.map(|track| self.step_of(*track, has_departed(track), now)), pending) {
            (Some((number, StepKind::Compute)), ..) | (Some((number, _)), None, _) => Some(number),
            (_, Some(step), _) | (_, _, Some(step)) => self.add_step(Step { end: now, ..step }),
            (None, None, None) => self.current,
        }
    }
}

impl<W: World> Runtime<'_, W> {
    pub fn keep_history(&mut self) {
        self.recorder = Some(Box::default());
    }

    #[inline(always)]
    pub(super) fn record(&mut self, event: Event, id: u32) {
        if self.recorder.is_some() {
            self.record_now(event, id);
        }
    }

    #[cold]
    #[inline(never)]
    fn record_now(&mut self, event: Event, id: u32) {
        let Some(mut recorder) = self.recorder.take() else { return };
        self.meter.note_allocation(size_of::<Step>());
        if let (Event::StepEnded, Some(holder)) = (event, &mut self.holder) {
            holder.note_own_event(self.activities[id].rank, track(&mut recorder.activities, id).place);
        }
        match event {
            Event::Sent => {
                let place = self.user_place(self.running);
                track(&mut recorder.messages, id).place = place;
                track(&mut recorder.activities, self.messages[id].sender).place = place;
            }
            Event::Transmitted => self.record_transmission(&mut recorder, id),
            Event::Departed => recorder.note_progress(id, false, self.world.now()),
            Event::Arrived => recorder.note_progress(id, true, self.world.now()),
            Event::Ended => recorder.history.last_step = recorder.current,
            _ => self.record_activity(&mut recorder, event, id),
        }
        self.recorder = Some(recorder);
    }

    fn record_activity(&self, recorder: &mut Recorder, event: Event, id: u32) {
        let (now, cause, activity) = (self.world.now(), recorder.current, &self.activities[id]);
        let (rank, own) = (activity.rank, track(&mut recorder.activities, id));
        match event {
            Event::Created => *own = ActivityTrack { cause, ..ActivityTrack::default() },
            Event::Turn => recorder.current = own.cause,
            Event::Operation => own.place = self.user_place(self.running),
            Event::Blocked => {
                let wait = |kind| Wait { kind, rank, place: self.user_place(id), start: now, end: now, cause: None };
                own.wait = self.wait_kind(id).map(wait);
            }
            Event::Woken => {
                own.cause = cause;
                let wait = own.wait.take().filter(|wait| wait.start < now);
                recorder.history.waits.extend(wait.map(|wait| Wait { end: now, cause, ..wait }));
            }
            Event::StepStarted => {
                let kind = match activity.doing {
                    Doing::Compute => StepKind::Compute,
                    Doing::Sleep | Doing::Recv => StepKind::Sleep,
                    Doing::Starting => StepKind::Startup,
                    _ => StepKind::Overhead,
                };
                own.step = Some(Step { kind, rank, place: own.place, start: now, end: now, cause });
            }
            Event::StepEnded => {
                let step = own.step.take();
                recorder.current = step.and_then(|step| recorder.add_step(Step { end: now, ..step }));
            }
            _ => {
                let step = own.step.take().filter(|_| matches!(activity.doing, Doing::Compute | Doing::Sleep));
                recorder.history.steps.extend(step.map(|step| Step { end: now, ..step }));
            }
        }
    }

    fn record_transmission(&self, recorder: &mut Recorder, id: u32) {
        let (message, own) = (&self.messages[id], &mut recorder.messages[id as usize]);
        (own.number, own.cause) = (recorder.history.messages.len() as u32, recorder.current);
        own.is_under_way = true;
        let place = own.place;
        let collective = message.scope.as_ref().and_then(|scope| recorder.collective_around(scope));
        let (from, to, bytes, started) = (message.from, message.to, message.size, self.world.now());
        let message = Message { from, to, bytes, place, collective, started, departed: None, arrived: None };
        recorder.history.messages.push(message);
    }

    /// The step that has just ended.
    pub(super) fn current_step(&self) -> Option<u32> {
        self.recorder.as_ref()?.current
    }

    pub(super) fn set_current_step(&mut self, step: Option<u32>) {
        if let Some(recorder) = &mut self.recorder {
            recorder.current = step;
            self.meter.note_allocation(2 * size_of::<Step>());
        }
    }

    pub(super) fn cut_step_short(&mut self, step: Option<u32>) {
        if let (Some(recorder), Some(step)) = (&mut self.recorder, step) {
            recorder.history.steps[step as usize].end = self.world.now();
        }
    }

    /// That of the running task.
    pub(super) fn running_place(&self) -> Option<Span> {
        self.recorder.as_ref().and_then(|_| self.user_place(self.running))
    }

    /// LogGOPS has just added this message to the history.
    pub(super) fn record_dispatch(&mut self, id: u32) {
        let (Some(recorder), Some(scope)) = (&mut self.recorder, &self.messages[id].scope) else { return };
        let collective = recorder.collective_around(scope);
        recorder.history.messages.last_mut().into_iter().for_each(|message| message.collective = collective);
    }

    fn user_place(&self, task: u32) -> Option<Span> {
        let thread = self.activities.slots().get(task as usize)?.thread.as_ref()?;
        thread.task.user_span(self.image.code).or(thread.origin)
    }

    /// A protocol's own waits are left out, since it waits for as long as its body works.
    fn wait_kind(&self, id: u32) -> Option<WaitKind> {
        let mut threads = self.ancestry(id).filter_map(|activity| activity.thread.as_ref());
        match self.activities[id].doing {
            Doing::Free => None,
            _ if threads.any(|thread| thread.protocol_of != NONE) => None,
            Doing::Send(_) => Some(WaitKind::Send),
            Doing::Recv | Doing::Receiving(_) => Some(WaitKind::Recv),
            Doing::AwaitAll { .. } | Doing::AwaitAny { .. } => Some(WaitKind::Await),
            Doing::AwaitProtocol => Some(WaitKind::Protocol),
            _ => None,
        }
    }

    /// The task has called `agree(name, terms)`.
    pub(super) fn record_collective(&mut self, id: u32, name: &Value, terms: &Value) {
        let place = self.user_place(id);
        let (Some(recorder), Some(thread)) = (&mut self.recorder, &self.activities[id].thread) else { return };
        let (scope, collectives) = (&thread.scope, &mut recorder.history.collectives);
        recorder.collectives.entry(scope.context).or_insert_with(|| {
            let root = match terms {
                Value::Record(terms) => terms
                    .fields()
                    .find(|(name, _)| name.as_str() == "root")
                    .and_then(|(_, root)| root.as_count("a root").ok()),
                _ => None,
            };
            let root =
                scope.members.world_rank(root.filter(|&it| it < scope.members.len() as usize).unwrap_or(0) as u32);
            collectives.push(Collective { name: name.to_text().unwrap_or_default(), algorithm: None, place, root });
            collectives.len() as u32 - 1
        });
    }

    pub(super) fn record_algorithm(&mut self, id: u32, algorithm: &str) {
        let (Some(recorder), Some(thread)) = (&mut self.recorder, &self.activities[id].thread) else { return };
        if let Some(&number) = recorder.collectives.get(&thread.scope.block().context) {
            recorder.history.collectives[number as usize].algorithm.get_or_insert_with(|| algorithm.to_string());
        }
    }

    /// Ends what is still under way.
    pub(super) fn take_history(&mut self) -> Option<History> {
        let pending = self.recorder.as_ref()?.activities.iter().find_map(|track| track.step);
        for id in 0..self.activities.slots().len() as u32 {
            self.record(Event::StepAbandoned, id);
        }
        let mut recorder = self.recorder.take()?;
        if !self.all_ended() {
            recorder.history.last_step = recorder.step_at_stop(pending, self.world.now());
        }
        let Recorder { mut history, activities, .. } = *recorder;
        let live = activities.iter().zip(self.activities.slots()).filter(|(_, it)| !matches!(it.doing, Doing::Free));
        history.waits.extend(live.filter_map(|(track, _)| Some(Wait { end: self.world.now(), ..track.wait? })));
        Some(history)
    }
}
