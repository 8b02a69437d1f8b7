//! What the program itself has said during a run.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::units::Dimension;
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

/// The values that `metric` was given under one name, in base units (s, B, flop, usd).
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Metric {
    /// How many there were.
    pub count: u64,
    /// The least.
    pub min: f64,
    /// Their average.
    pub mean: f64,
    /// The greatest.
    pub max: f64,
}

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Tally {
    pub dimension: Dimension,
    count: u64,
    min: f64,
    sum: f64,
    max: f64,
}

impl Tally {
    pub fn metric(&self) -> Metric {
        let Tally { count, min, sum, max, .. } = *self;
        Metric { count, min, mean: (sum / count as f64).clamp(min, max), max }
    }
}

/// By collective, the algorithms that `"auto"` has chosen for it.
pub type Choices = BTreeMap<String, BTreeSet<String>>;

#[derive(Clone, Debug, Default)]
pub struct Journal {
    pub lines: Vec<Line>,
    pub metrics: IndexMap<String, Tally, FxBuildHasher>,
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

    pub fn measure(&mut self, name: &str, value: &Value) -> Outcome<()> {
        let (dimension, amount) = value.as_numeric("`metric`")?;
        if !amount.is_finite() {
            return Err(Diagnostic::error(format!("`metric` needs a finite value, not {}", value.excerpt())));
        }
        self.add_tally(name, Tally { dimension, count: 1, min: amount, sum: amount, max: amount })
    }

    pub fn order_lines(&mut self) {
        self.lines.sort_by(Line::order);
    }

    pub fn add_tally(&mut self, name: &str, more: Tally) -> Outcome<()> {
        let Some(tally) = self.metrics.get_mut(name) else {
            self.metrics.insert(name.to_string(), more);
            return Ok(());
        };
        if tally.dimension != more.dimension {
            let (old, new) = (tally.dimension.describe(), more.dimension.describe());
            return Err(Diagnostic::error(format!("the metric `{name}` is {old}, but this is {new}"))
                .help("give each kind of value a name of its own"));
        }
        (tally.count, tally.sum) = (tally.count + more.count, tally.sum + more.sum);
        (tally.min, tally.max) = (tally.min.min(more.min), tally.max.max(more.max));
        Ok(())
    }
}
