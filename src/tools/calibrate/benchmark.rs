//! Predicts the rows of a benchmark's table, on a topology with the params `hosts` and `cores`.

use std::path::Path;

use super::measurement::{Measurement, OverRanks, Series};
use crate::{Compiler, Error, Program, Simulation, Status};

const SOURCE: &str = include_str!("benchmark.gcs");
const NAME: &str = "calibration";

pub struct Benchmark(Program);

#[derive(Clone, Copy)]
pub struct Prediction {
    pub seconds: f64,
    /// How many messages were simulated, which is a measure of the work.
    pub messages: u64,
}

impl Benchmark {
    pub fn on_source(topology: &str) -> Result<Benchmark, Error> {
        Compiler::new().compile(NAME, &format!("{topology}\n{SOURCE}")).map(Benchmark)
    }

    pub fn on_file(topology: &Path) -> Result<Benchmark, Error> {
        Compiler::new().topology_file(topology).compile(NAME, SOURCE).map(Benchmark)
    }

    /// The simulation of a row, to which the caller may add params and limits.
    pub fn simulation(&self, row: &Measurement) -> Simulation {
        let Series { operation, algorithm, ranks, ranks_per_host, .. } = &row.series;
        let mut simulation = Simulation::new(&self.0)
            .ranks(*ranks)
            .param("hosts", &row.series.hosts().to_string())
            .param("cores", &ranks_per_host.to_string())
            .param("timed_operation", operation.name())
            .param("timed_algorithm", if algorithm.is_empty() { "openmpi" } else { algorithm })
            .param("timed_size", &format!("{}B", row.bytes));
        simulation.settings.limits.shares_memory = true;
        simulation
    }
}

/// Runs the simulation of a row. None if it reaches a limit.
pub fn predict(simulation: &Simulation, row: &Measurement) -> Result<Option<Prediction>, Error> {
    let report = simulation.run()?;
    match (report.status(), report.metric("took")) {
        (Status::Ok, Some(took)) => {
            let seconds = if row.series.over_ranks == OverRanks::Max { took.max } else { took.mean };
            Ok(Some(Prediction { seconds, messages: report.messages() }))
        }
        (Status::Limit, _) => Ok(None),
        _ => Err(Error(report.findings)),
    }
}

/// The larger of two times over the smaller, less 1.
pub fn error_between(a: f64, b: f64) -> f64 {
    a.max(b) / a.min(b).max(f64::MIN_POSITIVE) - 1.0
}
