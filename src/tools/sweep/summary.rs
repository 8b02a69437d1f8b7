//! The points of a sweep, compared with each other. Its JSON keys are only ever added.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::extras::{Extra, Statistic};
use super::money::{Goals, Money, TOLERANCE};
use super::plan::{self, Plan, RANKS, apart_from};
use super::row::{Figures, Row};
use super::statistics::{Estimate, Estimator};
use super::store::Results;
use super::values;
use crate::Status;
use crate::ranks::log::Choices;

const FORMAT: u32 = 1;

/// A sweep's results, point by point. It displays as a table. Points are referred to by their index in `points`.
#[derive(Serialize)]
pub struct Summary<'r> {
    format: u32,
    pub program: &'r str,
    pub axes: Vec<Column<'r>>,
    pub seeds: &'r [u64],
    pub missing_runs: usize,
    /// Notes on how the topologies' files were read.
    pub notes: IndexSet<&'r str>,
    /// The distinct warnings of all runs.
    pub warnings: IndexSet<&'r str>,
    pub scaling: Option<Scaling>,
    pub metric_units: IndexMap<&'r str, &'r str>,
    pub points: Vec<Point<'r>>,
    pub fastest: Option<usize>,
    #[serde(flatten)]
    pub money: Money,
    #[serde(skip)]
    pub plan: &'r Plan,
    #[serde(skip)]
    pub extras: Vec<Extra<'r>>,
}

#[derive(Serialize)]
pub struct Column<'r> {
    pub name: String,
    pub values: &'r [String],
    /// The axis's values in base units, if all of them are numbers or quantities.
    pub amounts: Option<Vec<f64>>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scaling {
    Strong,
    Weak,
}

impl Scaling {
    /// The speed-up and efficiency of a run that takes `time` on `growth` times the ranks of one that takes `base`.
    pub fn compare(self, base: f64, time: f64, growth: f64) -> Option<(f64, f64)> {
        let ratio = Some(base / time).filter(|ratio| ratio.is_finite())?;
        Some(if self == Scaling::Strong { (ratio, ratio / growth) } else { (ratio * growth, ratio) })
    }
}

/// One combination of axis values, aggregated over the seeds that have been run. It has figures only if all of those
/// runs succeeded.
#[derive(Serialize)]
pub struct Point<'r> {
    #[serde(skip)]
    pub levels: Vec<usize>,
    values: IndexMap<String, serde_json::Value>,
    pub status: Status,
    pub reason: Option<String>,
    pub ranks: usize,
    pub time: Option<Estimate>,
    pub cost: Option<Estimate>,
    pub messages: Option<Estimate>,
    pub bytes: Option<Estimate>,
    pub metrics: IndexMap<&'r str, Estimate>,
    /// The time of each phase.
    pub phases: IndexMap<&'r str, Estimate>,
    /// A figure for each of the summary's `extras`.
    #[serde(skip)]
    pub extras: Vec<Option<Estimate>>,
    pub baseline: Option<usize>,
    pub speedup: Option<f64>,
    pub efficiency: Option<f64>,
    pub best: bool,
    /// The algorithms that `"auto"` chose in any of the point's runs.
    pub auto: Choices,
    pub runs: Vec<Run<'r>>,
}

#[derive(Serialize)]
pub struct Run<'r> {
    pub seed: u64,
    pub status: Status,
    pub reason: Option<&'r str>,
    #[serde(flatten)]
    pub figures: Option<&'r Figures>,
    pub auto: &'r Choices,
    pub warnings: &'r [String],
    #[serde(skip)]
    pub ownership_at_full_use: f64,
}

impl<'r> Point<'r> {
    fn new(plan: &Plan, axes: &[Column], rows: &[&'r Row], estimator: &mut Estimator) -> Point<'r> {
        let levels = plan.levels(plan.point_of(rows[0].run));
        let value = |(axis, &level): (&Column, &usize)| {
            let value = match axis.amounts.as_ref().map(|amounts| amounts[level]) {
                Some(amount) => axis.values[level].parse::<i64>().map_or(amount.into(), Into::into),
                None => values::unquoted(&axis.values[level]).into(),
            };
            (axis.name.clone(), value)
        };
        let run = |row: &&'r Row| Run {
            seed: plan.seed_of(row.run),
            status: row.status,
            reason: row.reason.as_deref(),
            figures: row.figures.as_ref(),
            auto: &row.auto,
            warnings: &row.warnings,
            ownership_at_full_use: row.ownership_at_full_use,
        };
        let runs: Vec<Run> = rows.iter().map(run).collect();
        let failures: Vec<&Run> = runs.iter().filter(|run| run.status != Status::Ok).collect();
        let reason = failures.first().map(|first| match (first.reason.unwrap_or_default(), runs.len()) {
            (reason, 1) => reason.to_string(),
            (reason, all) => format!("{reason}, with seed {}; {} of {all} seeds failed", first.seed, failures.len()),
        });
        let figures: Vec<&Figures> = runs.iter().map(|run| run.figures).collect::<Option<_>>().unwrap_or_default();
        let mut samples: IndexMap<&str, Vec<f64>> = IndexMap::new();
        for (name, measure) in figures.iter().flat_map(|figures| &figures.metrics) {
            samples.entry(name).or_default().push(measure.mean);
        }
        let metrics =
            samples.iter().filter_map(|(name, samples)| Some((*name, estimator.estimate(samples)?))).collect();
        let mut auto = Choices::new();
        for (collective, algorithms) in rows.iter().flat_map(|row| &row.auto) {
            auto.entry(collective.clone()).or_default().extend(algorithms.iter().cloned());
        }
        let mut estimate =
            |figure: fn(&Figures) -> f64| estimator.estimate(&figures.iter().copied().map(figure).collect::<Vec<_>>());
        Point {
            values: axes.iter().zip(&levels).map(value).collect(),
            levels,
            status: failures.first().map_or(Status::Ok, |run| run.status),
            reason,
            ranks: rows[0].ranks,
            time: estimate(|it| it.time),
            cost: estimate(|it| it.cost),
            messages: estimate(|it| it.messages as f64),
            bytes: estimate(|it| it.bytes),
            metrics,
            phases: IndexMap::new(),
            extras: Vec::new(),
            baseline: None,
            speedup: None,
            efficiency: None,
            best: false,
            auto,
            runs,
        }
    }
}

/// The algorithms that `"auto"` chose for a collective: "binomial", or "binomial+pipeline" where calls differ.
pub fn chosen_for(collective: &str, auto: &Choices) -> String {
    auto.get(collective).into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join("+")
}

/// The points that ended well, each with its index, mean time and mean cost.
pub fn sound(points: &[Point]) -> impl Iterator<Item = (usize, f64, f64)> {
    points.iter().enumerate().filter_map(|(index, point)| Some((index, point.time?.mean, point.cost?.mean)))
}

/// The points that ended well, in sets that differ only on the `ignored` axes.
pub fn alike(points: &[Point], ignored: &[usize]) -> impl Iterator<Item = Vec<usize>> + use<> {
    let mut sets: BTreeMap<Vec<usize>, Vec<usize>> = BTreeMap::new();
    sound(points)
        .for_each(|(index, ..)| sets.entry(apart_from(&points[index].levels, ignored)).or_default().push(index));
    sets.into_values()
}

/// The index of the `(index, key, tie-breaker)` triple with the least keys. The first wins a full tie.
pub fn least(keyed: impl Iterator<Item = (usize, f64, f64)>) -> Option<usize> {
    keyed.min_by(|a, b| a.1.total_cmp(&b.1).then(a.2.total_cmp(&b.2))).map(|(index, ..)| index)
}

impl<'r> Summary<'r> {
    pub fn new(results: &'r Results, goals: Goals, statistics: &[Statistic]) -> Summary<'r> {
        let plan = &results.header.plan;
        let named = plan.axes.iter().zip(plan::labels(&plan.axes, &[]));
        let axes: Vec<Column> =
            named.map(|(axis, name)| Column { name, values: &axis.values, amounts: axis.amounts() }).collect();
        let (rows, mut estimator) = (results.rows.values().collect::<Vec<_>>(), Estimator::default());
        let by_point = rows.chunk_by(|a, b| plan.point_of(a.run) == plan.point_of(b.run));
        let points: Vec<Point> = by_point.map(|rows| Point::new(plan, &axes, rows, &mut estimator)).collect();
        let measures = rows.iter().flat_map(|row| &row.figures).flat_map(|figures| &figures.metrics);
        let mut summary = Summary {
            format: FORMAT,
            program: &results.header.program,
            axes,
            seeds: &plan.seeds,
            missing_runs: plan.runs() - rows.len(),
            notes: rows.iter().flat_map(|row| &row.notes).map(String::as_str).collect(),
            warnings: rows.iter().flat_map(|row| &row.warnings).map(String::as_str).collect(),
            scaling: None,
            metric_units: measures.map(|(name, measure)| (name.as_str(), measure.unit.as_str())).collect(),
            fastest: least(sound(&points)),
            money: Money::new(plan, &points, goals),
            points,
            plan,
            extras: Vec::new(),
        };
        summary.add_extras(statistics, &mut estimator);
        summary.mark_best();
        summary.compare_sizes();
        summary
    }

    /// The axes along which points compete to be marked `best`: those with names as values, such as algorithms, or else
    /// those of options, or else all. Numeric params come last, since they may set the problem size.
    pub fn rivals(&self) -> Vec<usize> {
        let varied_with = |test: &dyn Fn(usize) -> bool| {
            let fits = |group: &&Vec<usize>| group.iter().all(|&axis| self.axes[axis].values.len() > 1 && test(axis));
            Some(self.plan.groups.iter().filter(fits).flatten().copied().collect::<Vec<_>>())
                .filter(|it| !it.is_empty())
        };
        varied_with(&|axis| self.axes[axis].amounts.is_none())
            .or_else(|| varied_with(&|axis| !self.plan.axes[axis].is_param))
            .unwrap_or_else(|| self.plan.varied().collect())
    }

    fn mark_best(&mut self) {
        for set in alike(&self.points, &self.rivals()) {
            let time = |index: usize| self.points[index].time.map_or(f64::INFINITY, |time| time.mean);
            let shortest = set.iter().copied().map(time).fold(f64::INFINITY, f64::min);
            let best: Vec<usize> = set.iter().copied().filter(|&index| time(index) <= shortest * TOLERANCE).collect();
            let all_tie = set.len() > 1 && best.len() == set.len();
            best.into_iter().for_each(|index| self.points[index].best = !all_tie);
        }
    }

    fn compare_sizes(&mut self) {
        let plan = self.plan;
        let Some(ranks) = plan.varied().find(|&axis| plan.axes[axis].is_option(RANKS)) else { return };
        let Some(group) = plan.groups.iter().find(|group| group.contains(&ranks)) else { return };
        let scaling = *self.scaling.insert(if group.len() > 1 { Scaling::Weak } else { Scaling::Strong });
        for set in alike(&self.points, group) {
            let Some(&baseline) = set.iter().min_by_key(|&&index| self.points[index].ranks) else { continue };
            let (base_time, base_ranks) = (self.points[baseline].time, self.points[baseline].ranks as f64);
            for index in set {
                let point = &mut self.points[index];
                let compared = base_time
                    .zip(point.time)
                    .and_then(|(base, own)| scaling.compare(base.mean, own.mean, point.ranks as f64 / base_ranks));
                (point.baseline, (point.speedup, point.efficiency)) = (Some(baseline), compared.unzip());
            }
        }
    }

    /// The collectives for which `"auto"` has chosen in any run.
    pub fn automatic_collectives(&self) -> BTreeSet<&str> {
        self.points.iter().flat_map(|point| point.auto.keys()).map(String::as_str).collect()
    }

    /// The first few warnings, and how many more there are, since each run may word its own differently.
    pub fn first_warnings(&self) -> Vec<String> {
        const SHOWN: usize = 10;
        let more =
            self.warnings.len().checked_sub(SHOWN + 1).map(|more| format!("and {} more, which --csv lists", more + 1));
        self.warnings.iter().take(SHOWN).map(|warning| warning.to_string()).chain(more).collect()
    }

    /// The point's values on the varied axes, such as "n=8 algorithm=ring".
    pub fn describe(&self, point: usize) -> String {
        let setting = |axis: usize| {
            format!("{}={}", self.axes[axis].name, self.axes[axis].values[self.points[point].levels[axis]])
        };
        self.plan.varied().map(setting).collect::<Vec<_>>().join(" ")
    }
}
