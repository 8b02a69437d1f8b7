//! Notices loops that wait for a time which never comes, since code takes none.

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::units;
use crate::lang::env::{Meter, stands_still};

/// Rounds in which neither the time nor any message moves, before that may be called a polling loop.
pub const FEW_IDLE_ROUNDS: u32 = 100;
const MAX_IDLE_ROUNDS: u32 = 1_000_000;
const CLOCK_READINGS_A_RANK: u64 = 100;

#[derive(Clone, Copy, Default)]
pub struct Standstill {
    /// The time that `now()` gave last, and how often it has given that.
    readings: (f64, u64),
    /// The time at the meter's last check, and the steps that had been taken at the first check at that time.
    checked: (f64, u64),
    /// The turns of tasks in the current stretch of idle rounds.
    turns: u64,
}

fn polling(now: f64, cause: &str) -> Diagnostic {
    stands_still(now, cause).help("code takes no simulated time; give the loop a `sleep` or a longer `timeout`")
}

impl Standstill {
    /// For each round after the first [`FEW_IDLE_ROUNDS`] of a stretch, in which `ready` tasks get a turn.
    pub fn check_polling(&mut self, idle_rounds: u32, ready: usize, meter: &Meter, now: f64) -> Outcome<()> {
        let before = if idle_rounds > FEW_IDLE_ROUNDS + 1 { self.turns } else { 0 };
        self.turns = before + ready as u64;
        if idle_rounds <= MAX_IDLE_ROUNDS && self.turns <= meter.limits.polls() {
            return Ok(());
        }
        Err(polling(now, "a loop polls without ever waiting"))
    }

    /// Gives `now` to a script, unless so many `ranks` have asked for it too often.
    pub fn read_clock(&mut self, now: f64, ranks: usize, meter: &Meter) -> Outcome<f64> {
        let (time, count) = self.readings;
        self.readings = (now, if time == now { count + 1 } else { 1 });
        if time != now || count <= meter.limits.polls() + CLOCK_READINGS_A_RANK * ranks as u64 {
            return Ok(now);
        }
        Err(polling(now, "a loop polls `now()` without ever waiting"))
    }

    /// Checks the meter. If the steps have run out, and most of them were spent in this instant, the error says so.
    pub fn check_meter(&mut self, meter: &mut Meter, now: f64) -> Outcome<()> {
        let steps = meter.steps();
        if self.checked.0 != now {
            self.checked = (now, steps);
        }
        meter.check().map_err(|error| match self.checked.1 < steps / 2 && !meter.has_steps_left() {
            true => error.note(format!(
                "the time stands still at {}: code takes none, and other tasks run only while this one waits",
                units::show_time(now)
            )),
            false => error,
        })
    }
}
