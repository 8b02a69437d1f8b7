//! Warns of durations that are too short for the clock, whose resolution falls as a run goes on.

use super::{Runtime, Work, World};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::store::end_of_instant;
use crate::units::{Dimension, show_rounded};

/// Until so many seconds the clock resolves a picosecond, and computations are not checked.
const SURELY_PRECISE: f64 = 10.0;

/// A duration that began and ended in one instant.
#[derive(Clone, Copy)]
pub(super) struct LostTime {
    time: f64,
    duration: f64,
    place: Option<Span>,
}

fn is_lost(duration: f64, time: f64) -> bool {
    time > SURELY_PRECISE && duration > 0.0 && time + duration <= end_of_instant(time)
}

impl<W: World> Runtime<'_, W> {
    /// The activity starts a sleep, a timeout or a computation of so many seconds.
    #[inline]
    pub(super) fn note_duration(&mut self, id: u32, duration: f64) {
        let time = self.world.now();
        if is_lost(duration, time) && self.lost_time.is_none() {
            self.lost_time = Some(LostTime { time, duration, place: self.place_of_activity(id) });
        }
    }

    #[inline]
    pub(super) fn note_work(&mut self, id: u32, work: Work) {
        if self.world.now() > SURELY_PRECISE {
            self.note_duration(id, self.world.duration(self.activities[id].rank, work));
        }
    }

    /// Messages are checked only after the run: the last one sent is still in its slot, released or not.
    pub(super) fn warning_of_lost_time(&self) -> Option<Diagnostic> {
        let late_message = || {
            let (id, last) = (0..).zip(self.messages.slots()).max_by_key(|(_, message)| message.serial)?;
            let duration = self.world.shortest_delay();
            is_lost(duration, last.sent).then(|| LostTime { time: last.sent, duration, place: self.place_of_send(id) })
        };
        let LostTime { time, duration, place } = self.lost_time.or_else(late_message)?;
        let show = |seconds: f64| show_rounded(Dimension::TIME, seconds, 3);
        let warning = Diagnostic::warning(format!(
            "time has lost its precision: at {}, a delay of {} counts as none",
            show(time),
            show(duration)
        ));
        let warning = warning
            .note(format!("by then, times less than {} apart are one instant", show(end_of_instant(time) - time)))
            .help("shorten the long waits before it, or time this part in a run of its own");
        Some(place.into_iter().fold(warning, Diagnostic::at))
    }
}
