//! Topology files from measurements: those of a probe between real hosts, or a table of sizes and times.

mod bandwidth;
mod experiments;
mod fit;
mod measurement;
#[cfg(any(test, feature = "mpi"))]
pub mod survey;
mod tables;
#[cfg(test)]
mod tests;

pub use fit::fit_tables;
pub use tables::Layout;

use crate::base::diagnostic::Diagnostic;
use crate::base::units::{self, Dimension};

/// The first line of every file that is written. The rest is ordinary gcs.
const FIRST_LINE: &str = "# gcs calibration, format 1\n";

pub struct Calibration {
    pub source: String,
    pub warnings: Vec<Diagnostic>,
}

/// Formats an amount to four significant digits, since no measurement here is more exact.
fn show(dimension: Dimension, amount: f64) -> String {
    units::show_rounded(dimension, amount, 4)
}

/// The median of `values`, which must not be empty.
fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}
