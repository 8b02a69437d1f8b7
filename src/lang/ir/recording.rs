//! A recording that a program replays: what the runtime and the reports need of it, whatever its format.

use std::ops::Range;
use std::path::PathBuf;

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::source::{Mark, SourceLine};
use crate::lang::value::Value;

/// A trace or schedule that has been checked in full. Any number of runs can read it side by side.
pub trait Recording: Send + Sync {
    fn ranks(&self) -> u32;

    /// The recording's files, which a [`Mark`] refers to by index.
    fn files(&self) -> &[PathBuf];

    /// What reports call a file.
    fn name_of(&self, file: usize) -> String {
        self.files()[file].display().to_string()
    }

    /// For each of the files, the last line that holds an action. Further entries make room for marks of other kinds.
    fn last_lines(&self) -> Vec<u32>;

    /// A new feed, positioned at each rank's first action.
    fn open(&self) -> Box<dyn Feed + '_>;

    /// The byte range of the action's name in a recorded line.
    fn action_in(&self, line: &str) -> Range<usize>;

    /// The mark that stands for the same action in reports, where a running program had yet to say which that is.
    fn settled(&self, mark: Mark) -> Mark {
        mark
    }

    /// The line of the recorded program that a mark stands for. None for a line of the recording itself.
    fn source_line(&self, _mark: Mark) -> Option<SourceLine> {
        None
    }

    /// The mark of all actions outside the phase that has been picked out.
    fn outside_phase(&self) -> Option<Mark> {
        None
    }

    /// A warning if much of a prediction of `time` is noise in the recorded CPU times, for which its ranks have spent
    /// `computing` seconds in all.
    fn noise(&self, _time: f64, _computing: f64) -> Option<Diagnostic> {
        None
    }

    /// Warnings about the recorded calls that a replay leaves out.
    fn warnings(&self) -> &[Diagnostic] {
        &[]
    }
}

/// How far each rank of one run has read a recording.
pub trait Feed {
    /// The rank's next action as `next_action()` returns it, and its place in the recording. `None` after the last.
    fn next(&mut self, rank: u32) -> Outcome<Option<(Value, Mark)>>;

    /// The driver has called `answer`, for a program that is running. The answer `holds` from now until some time.
    fn answer(&mut self, _rank: u32, _holds: Range<f64>, _values: &Value) -> Outcome<()> {
        Ok(())
    }

    /// The driver has called `end_action(number)`, which may let the rank have further actions.
    fn note_end(&mut self, _rank: u32, _number: u32) {}
}
