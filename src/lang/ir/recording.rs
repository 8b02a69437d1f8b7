//! A recording that a program replays: what the runtime and the reports need of it, whatever its format.

use std::ops::Range;
use std::path::PathBuf;

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::source::Span;
use crate::lang::value::Value;

/// It has been checked in full, and any number of runs can read it side by side.
pub trait Recording: std::any::Any + Send + Sync {
    fn ranks(&self) -> u32;

    /// The files that a [`Mark`] numbers.
    fn files(&self) -> &[PathBuf];

    /// A reader at the start of each rank.
    fn open(&self) -> Box<dyn Feed<'_> + '_>;

    /// The bytes of one of its lines that name the action.
    fn action_in(&self, line: &str) -> Range<usize>;

    /// About what it leaves out.
    fn warnings(&self) -> &[Diagnostic] {
        &[]
    }
}

/// How far each rank of one run has read a recording.
pub trait Feed<'r> {
    /// A reader that goes on from the same actions.
    fn duplicate(&self) -> Box<dyn Feed<'r> + 'r>;

    /// What the driver's `next_action()` gives, and where it is written. None after the rank's last action.
    fn next(&mut self, rank: u32) -> Outcome<Option<(Value, Mark)>>;

    /// The driver has called `end_action(number)`, which may let the rank have further actions.
    fn note_end(&mut self, _rank: u32, _number: u32) {}
}

impl<'r> Clone for Box<dyn Feed<'r> + 'r> {
    fn clone(&self) -> Self {
        self.duplicate()
    }
}

/// A line of a recording. During a run it travels as a [`Span`] beyond all source, since the text is not at hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct Mark {
    pub file: u32,
    /// From 1, and below 2³¹.
    pub line: u32,
}

impl Mark {
    pub fn to_span(self) -> Span {
        Span { start: self.file | 1 << 31, end: self.line }
    }

    /// None for a span of source.
    pub fn in_span(span: Span) -> Option<Mark> {
        (span.start > span.end).then_some(Mark { file: span.start & !(1 << 31), line: span.end })
    }
}
