//! Times linked to the step that caused them, so that the critical path has no gaps.

use super::seconds;
use crate::base::source::Span;
use crate::ranks::log::History;
use crate::ranks::log::history::{Step, StepKind};

#[derive(Clone, Copy, Default)]
pub struct Moment {
    pub time: f64,
    /// The history step that ends at this time. `None` if no history is kept.
    pub step: Option<u32>,
}

impl Moment {
    pub fn or_later(self, other: Moment) -> Moment {
        if other.time > self.time { other } else { self }
    }
}

/// Records the steps of one job in the history.
pub(super) struct Steps<'h> {
    pub history: Option<&'h mut History>,
    pub rank: u32,
    pub place: Option<Span>,
}

impl Steps<'_> {
    /// Records a step from `start` to `end`, and returns the moment of its end.
    pub fn add(&mut self, kind: StepKind, start: Moment, end: f64) -> Moment {
        let Some(history) = &mut self.history else { return Moment { time: end, step: None } };
        if end == start.time && !matches!(kind, StepKind::Sending(_)) {
            return start;
        }
        let (rank, place, cause) = (self.rank, self.place, start.step);
        history.steps.push(Step { kind, rank, place, start: seconds(start.time), end: seconds(end), cause });
        Moment { time: end, step: Some(history.steps.len() as u32 - 1) }
    }
}
