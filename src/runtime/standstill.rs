//! Notices loops that wait for a time which never comes, since code takes none.

use super::{Runtime, World};
use crate::diagnostic::{Diagnostic, Outcome};
use crate::env::stands_still;
use crate::units;

/// Rounds in which neither the time nor any message moves, before that may be called a polling loop.
pub const FEW_IDLE_ROUNDS: u32 = 100;
const MAX_IDLE_ROUNDS: u32 = 1_000_000;
const CLOCK_READINGS_A_RANK: u64 = 100;

#[derive(Default)]
pub struct Standstill {
    /// The time that `now()` gave last, and how often.
    readings: (f64, u64),
    /// The time at the meter's last check, and the steps at the first check that saw it.
    checked: (f64, u64),
    /// The turns of tasks in the current stretch of idle rounds.
    turns: u64,
}

impl<W: World> Runtime<'_, W> {
    /// For each round after the first [`FEW_IDLE_ROUNDS`] of a stretch.
    #[cold]
    pub fn check_polling(&mut self, idle_rounds: u32) -> Outcome<()> {
        let before = if idle_rounds > FEW_IDLE_ROUNDS + 1 { self.standstill.turns } else { 0 };
        self.standstill.turns = before + self.ready.len() as u64;
        if idle_rounds <= MAX_IDLE_ROUNDS && self.standstill.turns <= self.meter.limits.polls() {
            return Ok(());
        }
        Err(self.blame_any_task(self.polling("a loop polls without ever waiting")))
    }

    pub(super) fn note_clock_reading(&mut self, now: f64) -> Outcome<()> {
        let (time, count) = self.standstill.readings;
        self.standstill.readings = (now, if time == now { count + 1 } else { 1 });
        if time != now || count <= self.meter.limits.polls() + CLOCK_READINGS_A_RANK * self.ranks.len() as u64 {
            return Ok(());
        }
        Err(self.polling("a loop polls `now()` without ever waiting"))
    }

    fn polling(&self, cause: &str) -> Diagnostic {
        stands_still(self.world.now(), cause)
            .help("code takes no simulated time; give the loop a `sleep` or a longer `timeout`")
    }

    /// If the steps run out, and most of them were spent in this instant, the error says so.
    pub fn check_meter(&mut self) -> Outcome<()> {
        self.world.note_progress(self.ranks_ended, self.totals.messages);
        let (now, steps) = (self.world.now(), self.meter.steps());
        if self.standstill.checked.0 != now {
            self.standstill.checked = (now, steps);
        }
        self.meter.check().map_err(|error| {
            match self.standstill.checked.1 < steps / 2 && !self.meter.has_steps_left() {
                true => error.note(format!(
                    "the time stands still at {}: code takes none, and other tasks run only while this one waits",
                    units::show_time(now)
                )),
                false => error,
            }
        })
    }
}
