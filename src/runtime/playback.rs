//! Feeds a driver its recording, and remembers the recorded line behind all that is under way.
//!
//! A driver counts as library code, so a task's place is its `origin`, which moves on with each action.

use super::recorder::track;
use super::{Runtime, World};
use crate::diagnostic::Outcome;
use crate::ir::{Feed, Mark, Recording};
use crate::source::Span;
use crate::value::Value;

pub(super) struct Playback<'r> {
    feed: Box<dyn Feed + 'r>,
    /// By activity, for `async` operations.
    operations: Vec<Option<Span>>,
    messages: Vec<Option<Span>>,
}

impl<'r> Playback<'r> {
    pub fn of(recording: &'r dyn Recording) -> Self {
        Playback { feed: recording.open(), operations: Vec::new(), messages: Vec::new() }
    }
}

impl<W: World> Runtime<'_, W> {
    pub(super) fn next_action(&mut self, id: u32) -> Outcome<Value> {
        let Some(playback) = &mut self.playback else { return Ok(Value::None) };
        let Some((action, mark)) = playback.feed.next(self.activities[id].rank)? else { return Ok(Value::None) };
        self.thread(id).origin = Some(mark.to_span());
        Ok(action)
    }

    pub(super) fn end_action(&mut self, rank: u32, number: u32) {
        self.playback.iter_mut().for_each(|playback| playback.feed.note_end(rank, number));
    }

    #[cold]
    pub(super) fn mark_operation(&mut self, task: u32, operation: u32) {
        if let Some(playback) = &mut self.playback {
            *track(&mut playback.operations, operation) = self.activities[task].thread().origin;
        }
    }

    #[cold]
    pub(super) fn mark_message(&mut self, task: u32, message: u32) {
        if let Some(playback) = &mut self.playback {
            *track(&mut playback.messages, message) = self.activities[task].thread().origin;
        }
    }

    /// None unless a recording is being replayed.
    pub(super) fn recorded_place(&self, id: u32) -> Option<Span> {
        let playback = self.playback.as_ref()?;
        match &self.activities[id].thread {
            Some(thread) => thread.origin,
            None => *playback.operations.get(id as usize)?,
        }
    }

    /// The recorded line or the user's `send` that made a message. None for the library's own.
    pub(super) fn place_of_send(&self, message: u32) -> Option<Span> {
        let code = self.image.code;
        match &self.playback {
            Some(playback) => *playback.messages.get(message as usize)?,
            None => Some(code.span_at(self.messages[message].address)).filter(|it| !code.sources.file(*it).is_library),
        }
    }

    pub(super) fn name_of_place(&self, place: Span) -> String {
        match (&self.image.code.recording, Mark::in_span(place)) {
            (Some(recording), Some(Mark { file, line })) => {
                format!("{}:{line}", recording.files()[file as usize].display())
            }
            _ => self.image.code.sources.place(place),
        }
    }
}
