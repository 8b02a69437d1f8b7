//! The result of a run, for programs and for people.

pub mod bounds;
mod explanation;
mod failures;
mod json;
#[cfg(feature = "cli")]
pub mod network;
#[cfg(feature = "cli")]
mod page;
mod path;
mod phases;
mod places;
#[cfg(feature = "cli")]
mod samples;
mod summary;
#[cfg(feature = "cli")]
mod trace;

use std::sync::Arc;

#[cfg(feature = "cli")]
pub use page::Shell;
#[cfg(feature = "cli")]
pub use samples::as_text;

use crate::base::diagnostic::Findings;
use crate::base::source::Sources;
use crate::ranks::Totals;
use crate::ranks::log::{Line, Metric};
use crate::worlds::sim::{Run, Status};

/// What happened in a run. It displays as the summary of `gcs run`.
pub struct Report {
    pub(crate) run: Run,
    pub(crate) findings: Findings,
}

/// Seconds spent by activity, summed over the ranks.
#[derive(serde::Serialize)]
struct Spent {
    compute: f64,
    communicate: f64,
    wait: f64,
}

impl Spent {
    /// Whatever else of the ranks' `lifetimes` they were not `down` is waiting, unless it is only rounding.
    fn of(Totals { computing: compute, communicating: communicate, .. }: Totals, lifetimes: f64, down: f64) -> Spent {
        let wait = lifetimes - down - compute - communicate;
        Spent { compute, communicate, wait: if wait > lifetimes * 1e-9 { wait } else { 0.0 } }
    }

    /// Of computing, communicating and waiting. `None` if no time was spent.
    fn percentages(&self) -> Option<[f64; 3]> {
        let total = self.compute + self.communicate + self.wait;
        (total > 0.0).then(|| [self.compute, self.communicate, self.wait].map(|part| 100.0 * part / total))
    }
}

impl Report {
    pub(crate) fn new(mut run: Run, sources: Arc<Sources>) -> Report {
        let findings = Findings { diagnostics: std::mem::take(&mut run.diagnostics), sources };
        Report { run, findings }
    }

    /// How the run ended.
    pub fn status(&self) -> Status {
        self.run.status
    }

    /// The simulated seconds at which the last rank ended or crashed for good, or the run was stopped.
    pub fn time(&self) -> f64 {
        self.run.time
    }

    /// When each rank ended, in seconds, or `None` for one that did not.
    pub fn finish(&self) -> &[Option<f64>] {
        &self.run.finish
    }

    /// How many messages the ranks sent, those of protocols included.
    pub fn messages(&self) -> u64 {
        self.run.totals.messages
    }

    /// The bytes in those messages.
    pub fn bytes(&self) -> f64 {
        self.run.totals.bytes
    }

    /// What the run costs, in usd, by the prices of its topology.
    pub fn cost(&self) -> f64 {
        self.run.cost.total()
    }

    /// What was printed, by time and then by rank.
    pub fn output(&self) -> &[Line] {
        &self.run.journal.lines
    }

    /// What `metric` recorded under that name.
    pub fn metric(&self, name: &str) -> Option<Metric> {
        self.run.journal.metrics.tallies.get(name).map(|tally| tally.metric())
    }

    /// Any notes on the network's files, and then the error that ended the run or else its warnings, as the command
    /// prints them. Empty if there are none.
    pub fn diagnostics(&self) -> String {
        self.findings.render(false)
    }

    /// The object that `gcs run --json` prints.
    pub fn to_json(&self) -> String {
        serde_json::to_string(&self.json(false, false)).unwrap_or_default()
    }

    /// Each rank counts from time 0 to its own end, except while it is down.
    fn spent(&self) -> Spent {
        let lifetimes = self.run.finish.iter().fold(0.0, |total, finish| total + finish.unwrap_or(self.run.time));
        let down: f64 = self.run.casualties.downtimes(self.run.time).map(|(_, [start, end])| end - start).sum();
        Spent::of(self.run.totals, lifetimes, down)
    }
}

impl std::fmt::Debug for Report {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter
            .debug_struct("Report")
            .field("status", &self.status())
            .field("time", &self.time())
            .finish_non_exhaustive()
    }
}
