//! A look at a runtime that changes nothing, for observers and reports, and the user's line behind each activity.

use super::fates::Fates;
use super::meetings::Meetings;
use super::messages::{Messages, Pattern};
use super::playback::RecordedPlaces;
use super::roster::Roster;
use super::tasks::{ActivityId, Doing, Tasks, Thread};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::base::units;
use crate::lang::ir::{Address, Code};
use crate::lang::value::Value;
use crate::lang::vm::Sighting;
use crate::network::MessageId;

#[derive(Clone, Copy)]
pub struct View<'v> {
    pub now: f64,
    pub code: &'v Code,
    pub constants: &'v [Value],
    pub roster: &'v Roster,
    pub tasks: &'v Tasks,
    pub messages: &'v Messages,
    pub meetings: &'v Meetings,
    /// None unless a recording is being replayed.
    pub playback: Option<&'v RecordedPlaces>,
    pub fates: Option<&'v Fates>,
}

impl Thread {
    /// The innermost line of the user's files that it is at, or else the one that started it.
    pub fn user_place(&self, code: &Code) -> Option<Span> {
        self.task.user_span(code).or(self.origin)
    }
}

impl View<'_> {
    /// The place of an instruction, unless it is the library's.
    pub fn user_instruction(&self, address: Address) -> Option<Span> {
        Some(self.code.span_at(address)).filter(|span| !self.code.sources.file(*span).is_library)
    }

    /// The user's line that a task is at. None for other activities.
    pub fn place_of_task(&self, id: ActivityId) -> Option<Span> {
        self.tasks.get(id)?.thread.as_ref()?.user_place(self.code)
    }

    fn variables_of(&self, rank: u32) -> &[Value] {
        self.roster.variables(rank, self.code.variables.len())
    }

    /// The user's call that the activity is in, or else the nearest task above it.
    pub fn sighting(&self, id: ActivityId) -> Option<Sighting<'_>> {
        let variables = self.variables_of(self.tasks[id].rank);
        self.tasks.threads_outward(id).find_map(|thread| thread.task.sighting(self.code, self.constants, variables))
    }

    /// The user's line behind any activity. An operation that the library has started is placed at the user's call,
    /// which some task above it knows.
    pub fn place_of_activity(&self, id: ActivityId) -> Option<Span> {
        let activity = &self.tasks[id];
        if self.is_in_background(id) {
            return None;
        }
        let own = activity.thread.is_none().then(|| self.user_instruction(activity.address)).flatten();
        own.or_else(|| self.recorded_place(id))
            .or_else(|| self.tasks.threads_outward(id).find_map(|thread| thread.user_place(self.code)))
    }

    /// The recorded line or the user's `send` that made a message. None for the library's own.
    pub fn place_of_send(&self, id: MessageId) -> Option<Span> {
        match self.playback {
            Some(playback) => playback.place_of_message(id),
            None => self.user_instruction(self.messages[id].address),
        }
    }

    /// Whether it is a task of a replay's driver that stands for no recorded line, such as the server of a window.
    pub fn is_in_background(&self, id: ActivityId) -> bool {
        self.playback.is_some() && self.tasks[id].thread.as_ref().is_some_and(|thread| thread.origin.is_none())
    }

    /// What a receive or a wait for mail asks for. None for any message at all.
    pub fn wanted_by(&self, id: ActivityId) -> Option<Pattern> {
        match self.tasks[id].doing {
            Doing::Mail => self.playback?.awaited_mail(self.tasks[id].rank, id),
            _ => Some(self.messages.pattern_of(id)),
        }
    }

    /// `file:line:column`, or `file:line` in a replay.
    pub fn name_of(&self, place: Span) -> String {
        let line = self.code.sources.mark_at(place).zip(self.code.recording.as_ref());
        let line = line.and_then(|(mark, recording)| recording.source_line(mark));
        line.map_or_else(|| self.code.sources.place(place), |it| format!("{}:{}", it.file, it.line))
    }

    /// The line of the recording behind an activity. None unless one is being replayed.
    fn recorded_place(&self, id: ActivityId) -> Option<Span> {
        let playback = self.playback?;
        self.tasks[id].thread.as_ref().map_or_else(|| playback.place_of_operation(id), |thread| thread.origin)
    }

    /// Adds the rank, the time and the activity's place to an error.
    pub fn blame(&self, id: ActivityId, error: Diagnostic) -> Diagnostic {
        let activity = &self.tasks[id];
        let label = format!("rank {}, at {}", activity.rank, units::show_time(self.now));
        match activity.thread.as_deref() {
            _ if self.playback.is_some() => match self.recorded_place(id) {
                Some(place) => error.lead_with(place, label),
                None => error,
            },
            Some(Thread { task, origin, .. }) => {
                let error = task.note_values(self.code, self.constants, self.variables_of(activity.rank), error);
                task.blame(self.code, error, *origin, &label)
            }
            None => error.lead_with(self.code.span_at(activity.address), label),
        }
    }

    /// Points an error that no task has caused at a line that is running, or else at one that is waiting.
    pub fn blame_any_task(&self, error: Diagnostic) -> Diagnostic {
        let live = self.tasks.iter().filter(|(_, it)| !matches!(it.doing, Doing::Body(_)));
        let is_active = |id: ActivityId| {
            self.tasks[id].has_alarm()
                || matches!(
                    self.tasks[id].doing,
                    Doing::Ready | Doing::Compute | Doing::Memory | Doing::Job | Doing::Send(_)
                )
        };
        let Some((id, first)) = live.clone().min_by_key(|(id, activity)| (!is_active(*id), activity.rank)) else {
            return error;
        };
        // An `async send` of the library has no call stack, but the task that started it has.
        let is_hidden = first.thread.is_none() && self.user_instruction(first.address).is_none();
        let starter =
            live.filter(|(_, it)| is_hidden && it.rank == first.rank && it.thread.is_some()).map(|(id, _)| id);
        self.blame(starter.min().filter(|_| self.playback.is_none()).unwrap_or(id), error)
    }
}
