//! What is kept of one run.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Cause, Diagnostic, Findings, Severity};
use crate::ranks::log::Choices;
use crate::worlds::sim::Cost;
use crate::{Error, Metric, Report, Status};

/// The runs that have finished, by number.
pub type Rows = BTreeMap<usize, Row>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub run: usize,
    pub status: Status,
    /// Why the run failed, in one line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The number of ranks, or 0 if the run failed before any started.
    pub ranks: usize,
    /// The run's results. `None` unless it succeeded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub figures: Option<Figures>,
    /// What `cost_parts.ownership` would be for hosts that are always in use.
    #[serde(default)]
    pub ownership_at_full_use: f64,
    /// The digest of each data file that the run read, by the file's path from the program's folder.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub data_digests: BTreeMap<String, String>,
    /// Notes on how the topology's files were read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The run's warnings, one line each.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    #[serde(default, skip_serializing_if = "Choices::is_empty")]
    pub auto: Choices,
    #[serde(skip)]
    pub lacked_memory: bool,
}

/// The results of a successful run, in base units.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Figures {
    pub time: f64,
    pub cost: f64,
    pub messages: u64,
    pub bytes: f64,
    pub cost_parts: Cost,
    pub metrics: IndexMap<String, Measure>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub phases: IndexMap<String, PhaseTimes>,
}

/// As in the report of a single run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PhaseTimes {
    pub time: f64,
    mean: f64,
    max: f64,
}

/// Results that were stored earlier may have only the mean and the unit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measure {
    pub mean: f64,
    /// The metric's base unit, such as `B/s`. Empty for a plain number.
    pub unit: String,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub sum: Option<f64>,
    pub p50: Option<f64>,
    pub p90: Option<f64>,
    pub p99: Option<f64>,
}

impl Row {
    pub fn of(run: usize, outcome: &Result<Report, Error>) -> Row {
        let notes = outcome.iter().flat_map(|report| report.run.topology.notes.clone()).collect();
        let row = match outcome {
            Ok(report) if report.status() == Status::Ok => Row::ended_well(run, report),
            Ok(report) => {
                Row { ranks: report.finish().len(), ..Row::failure(run, report.status(), reason(&report.findings)) }
            }
            Err(error) => Row::failure(run, Status::Failed, reason(&error.0)),
        };
        let lacked_memory = outcome.as_ref().is_ok_and(|report| report.findings.has(Cause::Memory));
        let warnings = outcome.iter().flat_map(|report| warnings(&report.findings)).collect();
        let auto = outcome.iter().flat_map(|report| report.run.journal.choices.clone()).collect();
        Row { notes, warnings, auto, lacked_memory, ..row }
    }

    pub fn failure(run: usize, status: Status, reason: String) -> Row {
        Row { reason: Some(reason), ..Row::bare(run, status) }
    }

    fn bare(run: usize, status: Status) -> Row {
        Row {
            run,
            status,
            reason: None,
            ranks: 0,
            figures: None,
            ownership_at_full_use: 0.0,
            data_digests: BTreeMap::new(),
            notes: Vec::new(),
            warnings: Vec::new(),
            auto: Choices::new(),
            lacked_memory: false,
        }
    }

    fn ended_well(run: usize, report: &Report) -> Row {
        let metrics = report.run.journal.metrics.tallies.iter().map(|(name, tally)| {
            let Metric { min, mean, max, sum, p50, p90, p99, .. } = tally.metric();
            let [min, max, sum, p50, p90, p99] = [min, max, sum, p50, p90, p99].map(|it| it.is_finite().then_some(it));
            (name.clone(), Measure { mean, unit: tally.dimension.base_unit(), min, max, sum, p50, p90, p99 })
        });
        let phases = report.run.phases.by_name.iter().map(|(name, phase)| {
            (name.clone(), PhaseTimes { time: phase.time, mean: phase.mean(), max: phase.longest })
        });
        let figures = Figures {
            time: report.time(),
            cost: report.cost(),
            messages: report.messages(),
            bytes: report.bytes(),
            cost_parts: report.run.cost,
            metrics: metrics.collect(),
            phases: phases.collect(),
        };
        let (ranks, ownership_at_full_use) = (report.finish().len(), report.run.cost.ownership_at_full_use);
        Row { ranks, figures: Some(figures), ownership_at_full_use, ..Row::bare(run, Status::Ok) }
    }
}

fn reason(findings: &Findings) -> String {
    let error = findings.diagnostics.iter().find(|it| matches!(it.severity, Severity::Error | Severity::Limit));
    error.map(|error| in_one_line(error, findings)).unwrap_or_default()
}

/// The warnings, one line each. Each includes its help, since a sweep never shows the full diagnostic.
fn warnings(findings: &Findings) -> impl Iterator<Item = String> {
    findings.diagnostics.iter().filter(|it| it.severity == Severity::Warning).map(|warning| {
        in_one_line(warning, findings) + &warning.help.as_ref().map(|help| format!("; {help}")).unwrap_or_default()
    })
}

fn in_one_line(diagnostic: &Diagnostic, findings: &Findings) -> String {
    let place = diagnostic.span().map(|span| format!(" ({})", findings.sources.place(span)));
    diagnostic.message.replace('\n', " ") + &place.unwrap_or_default()
}
