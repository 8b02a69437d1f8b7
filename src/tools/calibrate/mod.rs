//! Topology files from measurements: those of probes between real hosts, or the tables of benchmarks.

mod bandwidth;
mod benchmark;
mod check;
mod experiments;
mod line;
mod machine;
mod measurement;
#[cfg(feature = "mpi")]
pub mod stopwatch;
#[cfg(any(test, feature = "mpi"))]
pub mod survey;
mod tables;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

pub use machine::Effect;
pub use tables::Layout;

use crate::Error;
use crate::base::diagnostic::{Diagnostic, counted};
use crate::base::units::{self, Dimension};
use benchmark::Benchmark;
use measurement::{Measurement, Measurements};

/// The first line of every file that is written. The rest is ordinary gcs.
const FIRST_LINE: &str = "# gcs calibration, format 1\n";
/// The default of a fitted cluster's param `hosts`.
const DEFAULT_HOSTS: u32 = 256;
/// A fit whose median error is larger gets a warning.
const POOR_FIT: f64 = 0.25;

pub struct Calibration {
    pub source: String,
    pub warnings: Vec<Diagnostic>,
}

/// The rows of some benchmarks' tables.
pub struct Tables {
    measurements: Measurements,
    warnings: Vec<Diagnostic>,
}

/// The topology that predicts the rows of a check.
pub enum Subject<'s> {
    File(&'s Path),
    /// A calibration, with the tables that it was fitted to.
    Fitted(&'s Calibration, &'s Tables),
}

impl Tables {
    pub fn read(paths: &[PathBuf], layout: &Layout) -> Result<Tables, Error> {
        let (measurements, warnings) = tables::read(paths, layout)?;
        Ok(Tables { measurements, warnings })
    }

    /// The warnings of several sets of tables, and one for each option that none of them has needed.
    pub fn warnings(sets: &[&Tables]) -> Vec<Diagnostic> {
        let is_unused = |option: &&&str| sets.iter().all(|set| set.measurements.unused_options.contains(option));
        let unused = sets.iter().take(1).flat_map(|set| &set.measurements.unused_options).filter(is_unused);
        let warn = |option| {
            Diagnostic::warning(format!("{option} has no effect on these tables"))
                .help("it tells how a benchmark was run, where its table does not say")
        };
        sets.iter().flat_map(|set| set.warnings.clone()).chain(unused.map(warn)).collect()
    }

    /// A topology with the fewest terms that the rows need, and none of those that it is to go `without`.
    pub fn fit(&self, without: &[Effect]) -> Result<Calibration, Error> {
        let Measurements { rows, remarks, .. } = &self.measurements;
        let remarks: String = remarks.iter().map(|remark| format!("# {remark}\n")).collect();
        match line::fit(rows, &remarks)? {
            Some(calibration) => Ok(calibration),
            None => fit_cluster(rows, None, without, &remarks),
        }
    }

    /// The rows beside their predictions, as text.
    pub fn check(&self, subject: Subject) -> Result<String, Error> {
        let (benchmark, seen) = match subject {
            Subject::File(path) => (Benchmark::on_file(path)?, &[][..]),
            Subject::Fitted(it, tables) => (Benchmark::on_source(&it.source)?, &tables.measurements.rows[..]),
        };
        let remarks: String = self.measurements.remarks.iter().map(|remark| format!("{remark}\n")).collect();
        Ok(remarks + &check::compare(&benchmark, &self.measurements.rows, seen)?)
    }
}

/// A cluster on one switch, with all terms of its hosts. `remarks` are lines of comment.
fn fit_cluster(
    rows: &[Measurement],
    eager_limit: Option<f64>,
    without: &[Effect],
    remarks: &str,
) -> Result<Calibration, Error> {
    let machine = machine::fit(rows, eager_limit, without)?;
    let (fitted, summary) = (machine.errors.len(), check::summary(&machine.errors));
    let mut source = format!("{FIRST_LINE}# Fitted to {}: {summary}.\n", counted(fitted, "measurement"));
    if fitted < rows.len() {
        source += &format!("# {} more would have made the fit too slow, and were left out.\n", rows.len() - fitted);
    }
    source += remarks;
    source += "# All hosts are assumed to be alike, and on one switch. What is marked as assumed is a typical figure, on\n\
               # which the measurements say little.\n\n";
    let shared = rows.iter().filter(|row| !row.series.operation.is_of_a_pair()).map(|row| row.series.ranks_per_host);
    source += &machine.source(DEFAULT_HOSTS, shared.max().unwrap_or(1));
    let warning = (median(machine.errors) > POOR_FIT).then(|| {
        Diagnostic::warning(format!("the topology repeats its own measurements poorly: {summary}"))
            .help("measure on idle hosts; for a table, check its algorithms and ranks per host, and see --check")
    });
    Ok(Calibration { source, warnings: Vec::from_iter(warning) })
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
