//! Durations that are too short for the clock, whose resolution falls as a run goes on.

use crate::base::arenas::end_of_instant;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::base::units::{Dimension, show_rounded};
use crate::ranks::view::View;

/// Until so many seconds the clock resolves a picosecond, and nothing is checked.
pub const SURELY_PRECISE: f64 = 10.0;

/// A duration that began and ended in one instant.
#[derive(Clone, Copy)]
pub struct LostTime {
    pub time: f64,
    pub duration: f64,
    pub place: Option<Span>,
}

#[inline]
pub fn is_lost(duration: f64, time: f64) -> bool {
    time > SURELY_PRECISE && duration > 0.0 && time + duration <= end_of_instant(time)
}

impl LostTime {
    /// Messages cost no check during the run, since the last one is the most likely to lose the network's `delay`.
    pub fn of_last_message(view: View, delay: f64) -> Option<LostTime> {
        let (id, last) = view.messages.latest()?;
        is_lost(delay, last.sent).then(|| LostTime { time: last.sent, duration: delay, place: view.place_of_send(id) })
    }

    pub fn warning(self) -> Diagnostic {
        let [time, duration, instant] = [self.time, self.duration, end_of_instant(self.time) - self.time]
            .map(|seconds| show_rounded(Dimension::TIME, seconds, 3));
        let warning = Diagnostic::warning(format!(
            "time has lost its precision: at {time}, a delay of {duration} counts as none"
        ))
        .note(format!("by then, times less than {instant} apart are one instant"))
        .help("shorten the long waits before it, or time this part in a run of its own");
        self.place.into_iter().fold(warning, Diagnostic::at)
    }
}
