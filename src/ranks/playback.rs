//! Feeds a replay's driver its recording, and remembers the recorded line behind all that is under way.
//!
//! A driver counts as library code, so a task's place is its `origin`, which moves on with each action.

use super::tasks::{ActivityId, Thread};
use crate::base::arenas::OnDemand;
use crate::base::diagnostic::Outcome;
use crate::base::source::{Sources, Span};
use crate::lang::ir::{Feed, Recording};
use crate::lang::value::Value;
use crate::network::MessageId;

#[derive(Clone)]
pub struct Playback<'r> {
    feed: Box<dyn Feed<'r> + 'r>,
    sources: &'r Sources,
    pub places: RecordedPlaces,
}

#[derive(Clone, Default)]
pub struct RecordedPlaces {
    /// The lines of `async` operations, which have no thread to remember theirs.
    operations: OnDemand<Option<Span>, ActivityId>,
    messages: OnDemand<Option<Span>, MessageId>,
}

impl<'r> Playback<'r> {
    pub fn of(recording: &'r dyn Recording, sources: &'r Sources) -> Self {
        Playback { feed: recording.open(), sources, places: RecordedPlaces::default() }
    }

    /// `next_action()`, which also moves the calling thread to that action's line.
    pub fn next_action(&mut self, rank: u32, thread: &mut Thread) -> Outcome<Value> {
        let Some((action, mark)) = self.feed.next(rank)? else { return Ok(Value::None) };
        thread.origin = Some(self.sources.span_of(mark));
        Ok(action)
    }

    /// `end_action(number)`
    pub fn end_action(&mut self, rank: u32, number: u32) {
        self.feed.note_end(rank, number);
    }
}

impl RecordedPlaces {
    #[cold]
    pub fn mark_operation(&mut self, operation: ActivityId, place: Option<Span>) {
        *self.operations.at(operation) = place;
    }

    #[cold]
    pub fn mark_message(&mut self, message: MessageId, place: Option<Span>) {
        *self.messages.at(message) = place;
    }

    pub fn place_of_operation(&self, operation: ActivityId) -> Option<Span> {
        *self.operations.get(operation)?
    }

    pub fn place_of_message(&self, message: MessageId) -> Option<Span> {
        *self.messages.get(message)?
    }
}
