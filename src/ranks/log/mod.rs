//! What a run leaves behind: what the program said, and if that is asked for, all that happened.

mod casualties;
mod distribution;
pub mod faults;
pub mod history;
mod journal;
mod metrics;
pub mod order;
mod phases;

pub use casualties::{Casualties, Crash, LostMessage};
pub use history::History;
pub use journal::{Choices, Journal, Line};
#[cfg(feature = "mpi")]
pub use metrics::Tally;
pub use metrics::{Metric, Metrics, Occasion, Sample};
pub use phases::{Phase, Phases, Stay};
