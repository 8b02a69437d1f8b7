//! What `metric` has recorded.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::distribution::Distribution;
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::units::Dimension;
use crate::lang::env::Meter;
use crate::lang::value::Value;

/// The values that `metric` was given under one name, in base units (s, B, flop, usd).
///
/// Percentiles are interpolated linearly between the sorted values. They are exact for up to 100,000 different values.
/// Beyond that they come from values that are off by less than 0.1%.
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
    /// Their sum.
    pub sum: f64,
    /// Their median.
    pub p50: f64,
    /// Their 90th percentile.
    pub p90: f64,
    /// Their 99th percentile.
    pub p99: f64,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Tally {
    pub dimension: Dimension,
    count: u64,
    min: f64,
    sum: f64,
    max: f64,
    distribution: Distribution,
}

impl Tally {
    fn empty(dimension: Dimension) -> Tally {
        let (min, max) = (f64::INFINITY, f64::NEG_INFINITY);
        Tally { dimension, count: 0, min, sum: 0.0, max, distribution: Distribution::default() }
    }

    fn add(&mut self, count: u64, sum: f64, [min, max]: [f64; 2]) {
        (self.count, self.sum) = (self.count + count, self.sum + sum);
        (self.min, self.max) = (self.min.min(min), self.max.max(max));
    }

    pub fn metric(&self) -> Metric {
        let Tally { count, min, sum, max, .. } = *self;
        let [p50, p90, p99] = self.distribution.percentiles([50, 90, 99]).map(|value| value.clamp(min, max));
        Metric { count, min, mean: (sum / count as f64).clamp(min, max), max, sum, p50, p90, p99 }
    }
}

/// Who has called `metric`, and when.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Occasion {
    /// `None` for a constant or the topology.
    pub rank: Option<u32>,
    pub phase: Option<u32>,
    pub time: f64,
}

/// One call of `metric`.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Sample {
    /// An index of [`Metrics::tallies`].
    pub metric: u32,
    pub value: f64,
    pub occasion: Occasion,
}

#[derive(Clone, Debug, Default)]
pub struct Metrics {
    /// In order of first use. A clone shares each tally until either side adds to it.
    pub tallies: IndexMap<String, Arc<Tally>, FxBuildHasher>,
    /// `None` unless they are to be kept.
    pub samples: Option<Vec<Sample>>,
}

impl Metrics {
    /// `metric(name, value)`
    pub fn measure(&mut self, name: &str, value: &Value, occasion: Occasion, meter: &mut Meter) -> Outcome<()> {
        let (dimension, amount) = value.as_numeric("`metric`")?;
        if !amount.is_finite() {
            return Err(Diagnostic::error(format!("`metric` needs a finite value, not {}", value.excerpt())));
        }
        // A list that is full is copied when it grows.
        let full = self.samples.as_ref().filter(|samples| samples.len() == samples.capacity());
        full.map_or(Ok(()), |samples| meter.afford(size_of_val(samples.as_slice())))?;
        let (metric, tally) = self.tally(name, dimension)?;
        tally.add(1, amount, [amount; 2]);
        tally.distribution.add(amount, 1);
        if let Some(samples) = &mut self.samples {
            meter.note_allocation(size_of::<Sample>());
            samples.push(Sample { metric, value: amount, occasion });
        }
        Ok(())
    }

    /// The number and the tally of a metric, to which the caller has to add a value.
    fn tally(&mut self, name: &str, dimension: Dimension) -> Outcome<(u32, &mut Tally)> {
        let known = self.tallies.get_index_of(name);
        let number = known.unwrap_or_else(|| self.tallies.insert_full(name.into(), Tally::empty(dimension).into()).0);
        let tally = &mut self.tallies[number];
        if tally.dimension != dimension {
            let (old, new) = (tally.dimension.describe(), dimension.describe());
            return Err(Diagnostic::error(format!("the metric `{name}` is {old}, but this is {new}"))
                .help("give each kind of value a name of its own"));
        }
        Ok((number as u32, Arc::make_mut(tally)))
    }

    /// Adds another process's tally, and gives the metric's number here.
    #[cfg(feature = "mpi")]
    pub fn merge(&mut self, name: &str, more: &Tally) -> Outcome<u32> {
        let (number, tally) = self.tally(name, more.dimension)?;
        tally.add(more.count, more.sum, [more.min, more.max]);
        tally.distribution.merge(&more.distribution);
        Ok(number)
    }

    /// By time, and then by rank.
    pub fn order_samples(&mut self) {
        let order = |a: &Occasion, b: &Occasion| a.time.total_cmp(&b.time).then(a.rank.cmp(&b.rank));
        self.samples.iter_mut().for_each(|samples| samples.sort_by(|a, b| order(&a.occasion, &b.occasion)));
    }
}
