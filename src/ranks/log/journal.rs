//! What the program itself has said during a run.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Metrics;
use crate::base::diagnostic::Outcome;
use crate::lang::env::Meter;
use crate::lang::value::Value;

/// One `print`.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Line {
    /// `None` for a constant or the topology.
    pub rank: Option<u32>,
    /// In seconds.
    pub time: f64,
    /// Without a line break at its end.
    pub text: String,
}

impl Line {
    /// By time, and then by rank.
    pub(crate) fn order(&self, other: &Line) -> std::cmp::Ordering {
        self.time.total_cmp(&other.time).then(self.rank.cmp(&other.rank))
    }
}

/// By collective, the algorithms that `"auto"` has chosen for it.
pub type Choices = BTreeMap<String, BTreeSet<String>>;

#[derive(Clone, Debug, Default)]
pub struct Journal {
    pub lines: Vec<Line>,
    pub metrics: Metrics,
    /// How often each collective ran with each algorithm.
    pub algorithms: IndexMap<(String, String), u64, FxBuildHasher>,
    pub choices: Choices,
    pub files_read: BTreeSet<std::path::PathBuf>,
}

impl Journal {
    pub fn print(&mut self, rank: Option<u32>, time: f64, arguments: &[Value], meter: &mut Meter) -> Outcome<()> {
        let mut text = String::new();
        for (index, argument) in arguments.iter().enumerate() {
            if index > 0 {
                text.push(' ');
            }
            meter.afford(argument.shallow_memory())?;
            argument.write_to(&mut text)?;
        }
        meter.note_allocation(text.len());
        self.lines.push(Line { rank, time, text });
        Ok(())
    }

    /// Puts the lines and the samples in order of time, and then of rank.
    pub fn put_in_order(&mut self) {
        self.lines.sort_by(Line::order);
        self.metrics.order_samples();
    }
}
