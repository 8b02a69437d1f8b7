//! The report as JSON. Keys are only ever added.

use indexmap::IndexMap;
use serde::{Serialize, Serializer};

use super::explanation::Explanation;
use super::phases::PhaseFigures;
use super::{Report, Spent};
use crate::ranks::log::{Line, Metric};
use crate::worlds::sim::{Cost, Run, Status};

const FORMAT: u32 = 1;

#[derive(Serialize)]
pub struct Json<'r> {
    format: u32,
    status: Status,
    time: f64,
    tolerance: f64,
    ranks: usize,
    hosts: u32,
    cores: u64,
    messages: u64,
    bytes: Bytes,
    lost_messages: usize,
    crashes: Vec<Crash>,
    spent: Spent,
    cost: f64,
    cost_parts: Cost,
    idle_cost: f64,
    output: &'r [Line],
    phases: IndexMap<&'r str, PhaseFigures>,
    metrics: IndexMap<&'r str, Metric>,
    algorithms: IndexMap<&'r str, IndexMap<&'r str, u64>>,
    diagnostics: Vec<Finding<'r>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    finish: Option<&'r [Option<f64>]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    links: Option<Links<'r>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    explanation: Option<Explanation>,
}

#[derive(Serialize)]
struct Finding<'r> {
    severity: &'static str,
    message: &'r str,
    place: Option<String>,
}

#[derive(Serialize)]
struct Crash {
    rank: u32,
    host: String,
    time: f64,
    restart: Option<f64>,
    too_late: bool,
}

/// A byte count, serialized as an integer if it is whole.
pub struct Bytes(pub f64);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0 as u64 as f64 == self.0 {
            serializer.serialize_u64(self.0 as u64)
        } else {
            serializer.serialize_f64(self.0)
        }
    }
}

#[derive(Serialize)]
struct Link {
    name: String,
    bytes: Bytes,
    messages: u64,
    utilization: f64,
    busier_direction: f64,
}

/// The links' usage, serialized as a stream because there may be millions of links.
struct Links<'r>(&'r Run);

impl Serialize for Links<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq((0..).zip(&self.0.links).map(|(link, usage)| Link {
            name: self.0.topology.link_name(link),
            bytes: Bytes(usage.bytes),
            messages: usage.messages,
            utilization: usage.utilization,
            busier_direction: usage.busier_direction,
        }))
    }
}

impl Report {
    /// The report as JSON. `brief` leaves out `finish` and `links`, which grow with the machine.
    pub(crate) fn json(&self, brief: bool, explained: bool) -> Json<'_> {
        let run = &self.run;
        let mut algorithms: IndexMap<&str, IndexMap<&str, u64>> = IndexMap::new();
        for ((collective, algorithm), count) in &run.journal.algorithms {
            algorithms.entry(collective).or_default().insert(algorithm, *count);
        }
        let diagnostics = self.findings.diagnostics.iter().map(|diagnostic| Finding {
            severity: diagnostic.severity.title(),
            message: &diagnostic.message,
            place: diagnostic.span().map(|span| self.findings.sources.place(span)),
        });
        let crashes = run.casualties.crashes.iter().map(|crash| Crash {
            rank: crash.rank,
            host: run.topology.host_name(run.placement.hosts[crash.rank as usize]),
            time: crash.time,
            restart: crash.restart,
            too_late: crash.is_too_late,
        });
        Json {
            format: FORMAT,
            status: run.status,
            time: run.time,
            tolerance: run.tolerance,
            ranks: run.finish.len(),
            hosts: run.placement.hosts_used,
            cores: run.placement.cores_used,
            messages: run.totals.messages,
            bytes: Bytes(run.totals.bytes),
            lost_messages: run.casualties.lost.len(),
            crashes: crashes.collect(),
            spent: self.spent(),
            cost: self.cost(),
            cost_parts: run.cost,
            idle_cost: run.cost.idle,
            output: &run.journal.lines,
            phases: run.phases.by_name.iter().map(|(name, phase)| (name.as_str(), PhaseFigures::of(phase))).collect(),
            metrics: run.journal.metrics.tallies.iter().map(|(name, tally)| (name.as_str(), tally.metric())).collect(),
            algorithms,
            diagnostics: diagnostics.collect(),
            finish: (!brief).then_some(&run.finish),
            links: (!brief).then_some(Links(run)),
            explanation: explained.then(|| self.explanation()).flatten(),
        }
    }
}
