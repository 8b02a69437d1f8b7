//! Writes the [`History`] of a run.
//!
//! Whatever happens in an instant is caused by the step that has just ended, or by the one that the running task
//! last waited for. A task that is woken, and an operation that starts, inherit that *current* cause. So the critical
//! path is a walk back from the last step.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Event;
use crate::base::arenas::{OnDemand, end_of_instant};
use crate::base::source::Span;
use crate::lang::value::Value;
use crate::network::MessageId;
use crate::ranks::blocks::{Role, Scope};
use crate::ranks::deadlock;
use crate::ranks::fates::Fates;
use crate::ranks::log::history::{Call, Collective, History, Message, Step, StepKind, Wait, WaitKind};
use crate::ranks::tasks::{ActivityId, Doing};
use crate::ranks::view::View;

/// What is remembered of an activity between its events.
#[derive(Clone, Copy, Default)]
struct ActivityTrack {
    /// The step that last woke it.
    cause: Option<u32>,
    /// The place of its latest operation.
    place: Option<Span>,
    /// The step or the wait that it is in, which joins the history when it ends.
    step: Option<Step>,
    wait: Option<Wait>,
}

/// What is remembered of a message between its events.
#[derive(Clone, Copy, Default)]
struct MessageTrack {
    place: Option<Span>,
    /// Its index among the history's messages.
    number: u32,
    /// The step that its next step follows.
    cause: Option<u32>,
    is_under_way: bool,
}

#[derive(Clone, Default)]
pub struct Chronicler {
    pub history: History,
    /// The step that causes whatever happens now.
    pub current: Option<u32>,
    activities: OnDemand<ActivityTrack, ActivityId>,
    messages: OnDemand<MessageTrack, MessageId>,
    /// The step that each crash has ended, and by rank, that of its latest crash.
    crashes: Vec<Option<u32>>,
    latest_crashes: OnDemand<Option<u32>>,
    /// The index of each collective in the history, by the context of its block.
    collectives: FxHashMap<u64, u32>,
    /// The world ranks of the groups that have run a collective, by their hash.
    groups: FxHashMap<u64, Arc<[u32]>>,
}

impl Chronicler {
    pub fn place_of_message(&self, id: MessageId) -> Option<Span> {
        self.messages.get(id)?.place
    }

    pub fn place_of_operation(&self, id: ActivityId) -> Option<Span> {
        self.activities.get(id)?.place
    }

    pub fn note(&mut self, event: Event, view: View) {
        let (now, cause) = (view.now, self.current);
        match event {
            Event::Created(id) => *self.activities.at(id) = ActivityTrack { cause, ..ActivityTrack::default() },
            Event::Turn(id) => self.current = self.activities.at(id).cause,
            Event::Operation(id) => self.activities.at(id).place = view.place_of_task(view.tasks.running()),
            Event::Blocked(id) => {
                let rank = view.tasks[id].rank;
                let wait = |kind| Wait { kind, rank, place: view.place_of_task(id), start: now, end: now, cause: None };
                self.activities.at(id).wait = wait_kind(id, view).map(wait);
            }
            Event::Woken(id) => {
                let track = self.activities.at(id);
                track.cause = cause;
                let wait = track.wait.take().filter(|wait| wait.start < now);
                self.history.waits.extend(wait.map(|wait| Wait { end: now, cause, ..wait }));
            }
            Event::StepStarted(id) => {
                let kind = match view.tasks[id].doing {
                    Doing::Compute => StepKind::Compute,
                    Doing::Memory => StepKind::Memory,
                    Doing::Sleep | Doing::Recv => StepKind::Sleep,
                    Doing::Starting => StepKind::Startup,
                    _ => StepKind::Overhead,
                };
                let (rank, track) = (view.tasks[id].rank, self.activities.at(id));
                track.step = Some(Step { kind, rank, place: track.place, start: now, end: now, cause });
            }
            Event::StepEnded(id) => {
                let step = self.activities.at(id).step.take();
                self.current = step.and_then(|step| self.add_step(Step { end: now, ..step }));
            }
            Event::StepAbandoned(id) => {
                let step = self.activities.at(id).step.take();
                let step =
                    step.filter(|_| matches!(view.tasks[id].doing, Doing::Compute | Doing::Memory | Doing::Sleep));
                self.history.steps.extend(step.map(|step| Step { end: now, ..step }));
            }
            Event::Sent(id) => {
                let place = view.place_of_task(view.tasks.running());
                self.messages.at(id).place = place;
                self.activities.at(view.messages[id].sender).place = place;
            }
            Event::Transmitted(id) => self.note_transmission(id, view),
            Event::Dispatched(id) => {
                let collective = self.collective_of(id, view);
                self.history.messages.last_mut().into_iter().for_each(|message| message.collective = collective);
                self.note_phase_of_last_message(id, view);
            }
            Event::Departed(id) => self.note_progress(id, false, now),
            Event::Arrived(id) => self.note_progress(id, true, now),
            Event::Vanished(id) => self.note_vanishing(id, now),
            Event::Lost(id, cause) => {
                self.history.messages[self.messages.at(id).number as usize].lost = Some((now, cause))
            }
            Event::RankEnded => self.history.last_step = self.current,
            Event::Crashed(rank) => self.note_crash(rank, view),
            Event::Restarted(rank) => {
                let cause = *self.latest_crashes.at(rank);
                self.current = self.add_downtime(rank, cause, now);
            }
            Event::DependsOnOrder(_) | Event::ReceivesFromAny { .. } => {}
        }
    }

    fn add_step(&mut self, step: Step) -> Option<u32> {
        self.history.steps.push(step);
        Some(self.history.steps.len() as u32 - 1)
    }

    /// The outermost collective that a message is part of. A body is the user's own code again, whichever collective it
    /// lies in.
    fn collective_of(&self, id: MessageId, view: View) -> Option<u32> {
        let blocks = view.messages[id].scope.as_ref()?.outward().take_while(|scope| scope.role != Role::Body);
        blocks.filter_map(|scope| self.collectives.get(&scope.context).copied()).last()
    }

    fn note_transmission(&mut self, id: MessageId, view: View) {
        let (message, collective) = (&view.messages[id], self.collective_of(id, view));
        let track = self.messages.at(id);
        (track.number, track.cause, track.is_under_way) = (self.history.messages.len() as u32, self.current, true);
        let (from, to, bytes, place, started) = (message.from, message.to, message.size, track.place, view.now);
        let message =
            Message { from, to, bytes, place, collective, started, departed: None, arrived: None, lost: None };
        self.history.messages.push(message);
        self.note_phase_of_last_message(id, view);
    }

    fn note_phase_of_last_message(&mut self, id: MessageId, view: View) {
        if let Some(phase) = view.roster.phasebook().and_then(|book| book.phase_of_message(id)) {
            *self.history.phases_of_messages.at(self.history.messages.len() as u32 - 1) = Some(phase);
        }
    }

    /// The step that the message is in, as far as `now`: leaving its sender, or else arriving.
    fn step_of(&self, MessageTrack { number, cause, .. }: MessageTrack, is_arriving: bool, now: f64) -> Step {
        let message = &self.history.messages[number as usize];
        let (kind, start) = match is_arriving {
            true => (StepKind::Arriving(number), message.departed.unwrap_or(now)),
            false => (StepKind::Sending(number), message.started),
        };
        Step { kind, rank: message.from, place: message.place, start, end: now, cause }
    }

    /// The message has departed, or has arrived.
    fn note_progress(&mut self, id: MessageId, has_arrived: bool, now: f64) {
        let track = *self.messages.at(id);
        let step = self.step_of(track, has_arrived, now);
        let message = &mut self.history.messages[track.number as usize];
        *if has_arrived { &mut message.arrived } else { &mut message.departed } = Some(now);
        self.current = if has_arrived && step.start == now { track.cause } else { self.add_step(step) };
        *self.messages.at(id) = MessageTrack { cause: self.current, is_under_way: !has_arrived, ..track };
    }

    fn note_vanishing(&mut self, id: MessageId, now: f64) {
        let number = self.messages.at(id).number as usize;
        if self.history.messages[number].departed.is_none() {
            self.note_progress(id, false, now);
        }
        self.note_progress(id, true, now);
        self.history.messages[number].arrived = None;
    }

    /// A step that fills the time from the end of `cause` until now.
    fn add_downtime(&mut self, rank: u32, cause: Option<u32>, now: f64) -> Option<u32> {
        let start = cause.map_or(0.0, |cause| self.history.steps[cause as usize].end);
        if start < now {
            self.add_step(Step { kind: StepKind::Down, rank, place: None, start, end: now, cause })
        } else {
            cause
        }
    }

    /// Ends the rank's waits, and the computation or sleep that its crash cuts off.
    fn note_crash(&mut self, rank: u32, view: View) {
        let (mut cut_off, mut woken_by) = (None, None);
        for id in view.tasks.roots(rank, view.roster).flat_map(|root| view.tasks.subtree(root)) {
            let track = self.activities.at(id);
            let wait = track.wait.take().filter(|wait| wait.start < view.now);
            self.history.waits.extend(wait.map(|wait| Wait { end: view.now, ..wait }));
            woken_by = woken_by.max(track.cause);
            if cut_off.is_none() && !matches!(view.tasks[id].doing, Doing::Recv) {
                cut_off = track.step.take();
            }
        }
        *self.latest_crashes.at(rank) = match cut_off {
            Some(step) => self.add_step(Step { end: view.now, ..step }),
            None => self.add_downtime(rank, woken_by, view.now),
        };
        self.crashes.push(*self.latest_crashes.at(rank));
    }

    /// A rank in `scope` has called `agree(name, terms, hint)` at `place`. The first to do so opens a collective.
    pub fn note_collective(&mut self, scope: &Scope, [name, terms, hint]: [&Value; 3], place: Option<Span>) {
        let given =
            if let Value::Record(call) = hint { call.fields().find(|it| it.0.as_str() == "size") } else { None };
        let size = given.and_then(|(_, size)| size.numeric()).map(|(_, bytes)| bytes);
        let collectives = &mut self.history.collectives;
        let number = *self.collectives.entry(scope.context).or_insert_with(|| {
            let root = match terms {
                Value::Record(terms) => terms
                    .fields()
                    .find(|(name, _)| name.as_str() == "root")
                    .and_then(|(_, root)| root.as_count("a root").ok()),
                _ => None,
            };
            let root =
                scope.members.world_rank(root.filter(|&it| it < scope.members.len() as usize).unwrap_or(0) as u32);
            let call = given.map(|_| {
                let members = self.groups.entry(scope.members.hash);
                let members = members.or_insert_with(|| scope.members.world_ranks().collect()).clone();
                Call { members, size, returns: 0 }
            });
            let name = name.to_text().unwrap_or_default();
            collectives.push(Collective { name, algorithm: None, place, root, call });
            collectives.len() as u32 - 1
        });
        if let Some(call) = &mut collectives[number as usize].call {
            call.size = call.size.zip(size).map(|(least, own)| least.min(own));
        }
    }

    /// A rank has come to the end of `scope`, and leaves it.
    pub fn note_leaving(&mut self, scope: &Scope) {
        let number = self.collectives.get(&scope.context).filter(|_| scope.role == Role::Block);
        if let Some(call) = number.and_then(|&number| self.history.collectives[number as usize].call.as_mut()) {
            call.returns += 1;
        }
    }

    /// Names the algorithm of the collective that `scope` is in.
    pub fn note_algorithm(&mut self, scope: &Rc<Scope>, algorithm: &str) {
        if let Some(&number) = self.collectives.get(&scope.block().context) {
            self.history.collectives[number as usize].algorithm.get_or_insert_with(|| algorithm.to_string());
        }
    }

    /// The last step of a run that is stopped at `now`: the step that has led to the stop, or else one that it cuts off.
    /// Of those, a computation comes first, then a message, then the `pending` step, which is not in the history yet.
    fn step_at_stop(&mut self, pending: Option<Step>, now: f64) -> Option<u32> {
        let (steps, lasts) = (&self.history.steps, |step: &Step| end_of_instant(step.end) >= now);
        if self.current.map_or(now == 0.0, |step| lasts(&steps[step as usize])) {
            return self.current;
        }
        let cut_off = (0..).zip(steps).filter(|(_, step)| step.start < now && lasts(step));
        let known =
            cut_off.min_by_key(|(_, step)| step.kind != StepKind::Compute).map(|(number, it)| (number, it.kind));
        let under_way = self.messages.iter().map(|(_, track)| track).filter(|track| track.is_under_way);
        let message = under_way.max_by_key(|track| track.number);
        let has_departed = |track: &MessageTrack| self.history.messages[track.number as usize].departed.is_some();
        match (known, message.map(|track| self.step_of(*track, has_departed(track), now)), pending) {
            (Some((number, StepKind::Compute)), ..) | (Some((number, _)), None, _) => Some(number),
            (_, Some(step), _) | (_, _, Some(step)) => self.add_step(Step { end: now, ..step }),
            (None, None, None) => self.current,
        }
    }

    /// Ends the steps and waits that are still under way.
    pub fn finish(mut self, view: View) -> History {
        let pending = self.activities.iter().find_map(|(_, track)| track.step);
        view.tasks.iter().for_each(|(id, _)| self.note(Event::StepAbandoned(id), view));
        if view.roster.stopped() < view.roster.count() {
            self.history.last_step = self.step_at_stop(pending, view.now);
            self.history.blocked = deadlock::blocked(view);
        } else if let Some((_, Some(crash))) = view.fates.map(Fates::closing) {
            self.history.last_step = self.crashes[crash];
        }
        let waits = view.tasks.iter().filter_map(|(id, _)| self.activities.get(id)?.wait);
        self.history.waits.extend(waits.map(|wait| Wait { end: view.now, ..wait }));
        self.history
    }
}

/// What a blocked task waits for. A protocol's waits are left out, since it waits for as long as its body works.
fn wait_kind(id: ActivityId, view: View) -> Option<WaitKind> {
    match view.tasks[id].doing {
        Doing::Free => None,
        _ if view.tasks.is_in_protocol(id) || view.is_in_background(id) => None,
        Doing::Send(_) => Some(WaitKind::Send),
        Doing::Recv | Doing::Receiving(_) | Doing::Mail => Some(WaitKind::Recv),
        Doing::AwaitAll { .. } | Doing::AwaitAny { .. } => Some(WaitKind::Await),
        Doing::AwaitProtocol => Some(WaitKind::Protocol),
        Doing::Meet => Some(WaitKind::Barrier),
        _ => None,
    }
}
