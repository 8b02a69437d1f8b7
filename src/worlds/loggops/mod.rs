//! The ranks' processors and interfaces under LogGOPS, which time both scripts and GOAL schedules. Times are in
//! nanoseconds, as in [`crate::network::loggops`].

mod processors;
mod steps;

pub use crate::network::loggops::{Parameters, nanoseconds, seconds};
pub use processors::{Job, Processors, Started, Turn, Unit, Work};
pub use steps::Moment;
