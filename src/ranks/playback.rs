//! Feeds a replay's driver its recording, and remembers the recorded line behind all that is under way.
//!
//! A driver counts as library code, so a task's place is its `origin`, which moves on with each action.

use std::ops::Range;

use super::messages::Pattern;
use super::tasks::{ActivityId, Tasks, Thread, Ticket};
use crate::base::arenas::OnDemand;
use crate::base::diagnostic::Outcome;
use crate::base::source::{Sources, Span};
use crate::lang::ir::{Feed, Recording};
use crate::lang::value::Value;
use crate::network::MessageId;

pub struct Playback<'r> {
    feed: Box<dyn Feed + 'r>,
    sources: &'r Sources,
    pub places: RecordedPlaces,
    /// Whether a message has waited for its rendezvous so far.
    pub has_announcements: bool,
}

/// A task that is in `await_mail`, unless its ticket is stale.
#[derive(Clone, Copy)]
pub struct Watch {
    pub ticket: Ticket,
    /// None for any message of any group.
    pub pattern: Option<Pattern>,
    /// Whether it ends when nothing else can happen.
    pub gives_up: bool,
}

#[derive(Clone, Default)]
pub struct RecordedPlaces {
    /// The lines of `async` operations, which have no thread to remember theirs.
    operations: OnDemand<Option<Span>, ActivityId>,
    messages: OnDemand<Option<Span>, MessageId>,
    /// By rank.
    watches: OnDemand<Vec<Watch>>,
}

impl<'r> Playback<'r> {
    pub fn of(recording: &'r dyn Recording, sources: &'r Sources) -> Self {
        Playback { feed: recording.open(), sources, places: RecordedPlaces::default(), has_announcements: false }
    }

    /// `next_action()`, which also moves the calling thread to that action's line.
    pub fn next_action(&mut self, rank: u32, thread: &mut Thread) -> Outcome<Value> {
        let Some((action, mark)) = self.feed.next(rank)? else { return Ok(Value::None) };
        thread.origin = Some(self.sources.span_of(mark));
        Ok(action)
    }

    pub fn answer(&mut self, rank: u32, holds: Range<f64>, values: &Value) -> Outcome<()> {
        self.feed.answer(rank, holds, values)
    }

    /// `end_action(number)`
    pub fn end_action(&mut self, rank: u32, number: u32) {
        self.feed.note_end(rank, number);
    }
}

/// `recorded_line(line?)`. A line is the offset of its span.
pub fn swap_line(thread: &mut Thread, line: &Value) -> Value {
    let old = thread.origin.map_or(Value::None, |span| span.start.into());
    match *line {
        Value::Absent => {}
        Value::Int(offset) => thread.origin = Some(Span::new(offset as usize, offset as usize)),
        _ => thread.origin = None,
    }
    old
}

impl RecordedPlaces {
    pub fn watch(&mut self, rank: u32, watch: Watch, tasks: &Tasks) {
        let watches = self.watches.at(rank);
        watches.retain(|earlier| tasks.is_current(earlier.ticket));
        watches.push(watch);
    }

    pub fn take_watches(&mut self, rank: u32, is_due: impl Fn(&Watch) -> bool) -> Vec<Watch> {
        if self.watches.get(rank).is_none_or(Vec::is_empty) {
            return Vec::new();
        }
        self.watches.at(rank).extract_if(.., |watch| is_due(watch)).collect()
    }

    /// What a task in `await_mail` waits for. None for any message.
    pub fn awaited_mail(&self, rank: u32, task: ActivityId) -> Option<Pattern> {
        self.watches.get(rank)?.iter().rfind(|watch| watch.ticket.activity == task)?.pattern
    }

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
