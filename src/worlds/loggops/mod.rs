//! The LogGOPS model, which times both scripts and GOAL schedules. Its times are in nanoseconds, in which the usual
//! parameters are whole numbers, so that ties on paper are ties here.

mod parameters;
mod processors;
mod steps;

pub use parameters::Parameters;
pub use processors::{Job, Processors, Started, Turn, Unit, Work};
pub use steps::Moment;

pub fn seconds(nanoseconds: f64) -> f64 {
    nanoseconds / 1e9
}

/// A whole number, if only rounding keeps it from being one.
pub fn nanoseconds(seconds: f64) -> f64 {
    let (exact, whole) = (seconds * 1e9, (seconds * 1e9).round());
    if (exact - whole).abs() <= whole * 1e-14 { whole } else { exact }
}
