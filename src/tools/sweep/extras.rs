//! The columns that follow those of the metrics' means: the time of each phase, and the statistics that are asked for.

use indexmap::IndexSet;

use super::row::{Figures, Measure};
use super::statistics::{Estimate, Estimator};
use super::summary::{Point, Summary};

#[derive(Clone, Copy, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Statistic {
    Min,
    Max,
    Sum,
    P50,
    P90,
    P99,
}

impl Statistic {
    fn name(self) -> String {
        clap::ValueEnum::to_possible_value(&self).map(|value| value.get_name().to_string()).unwrap_or_default()
    }

    /// `None` for a run that was stored without it.
    fn of(self, measure: &Measure) -> Option<f64> {
        match self {
            Statistic::Min => measure.min,
            Statistic::Max => measure.max,
            Statistic::Sum => measure.sum,
            Statistic::P50 => measure.p50,
            Statistic::P90 => measure.p90,
            Statistic::P99 => measure.p99,
        }
    }
}

pub struct Extra<'r> {
    pub title: String,
    pub unit: &'r str,
    name: &'r str,
    /// Of the metric of that name. `None` for the time of the phase of that name.
    statistic: Option<Statistic>,
}

impl Extra<'_> {
    pub fn of_run(&self, figures: &Figures) -> Option<f64> {
        match self.statistic {
            Some(statistic) => statistic.of(figures.metrics.get(self.name)?),
            None => Some(figures.phases.get(self.name)?.time),
        }
    }

    /// The mean over the seeds that have it. `None` if any seed failed.
    pub fn of_point(&self, point: &Point, estimator: &mut Estimator) -> Option<Estimate> {
        let figures: Vec<&Figures> = point.runs.iter().map(|run| run.figures).collect::<Option<_>>()?;
        estimator.estimate(&Vec::from_iter(figures.into_iter().filter_map(|figures| self.of_run(figures))))
    }
}

impl<'r> Summary<'r> {
    /// Sets `extras`, and each point's figures for them.
    pub(super) fn add_extras(&mut self, statistics: &[Statistic], estimator: &mut Estimator) {
        let figures = self.points.iter().flat_map(|point| &point.runs).filter_map(|run| run.figures);
        let phases: IndexSet<&str> = figures.flat_map(|figures| figures.phases.keys()).map(String::as_str).collect();
        let of_phase = |name| Extra { title: format!("phase.{name}"), unit: "s", name, statistic: None };
        self.extras = phases.into_iter().map(of_phase).collect();
        let statistics: IndexSet<Statistic> = statistics.iter().copied().collect();
        for (&name, &unit) in &self.metric_units {
            let extra =
                |&it: &Statistic| Extra { title: format!("{name}.{}", it.name()), unit, name, statistic: Some(it) };
            self.extras.extend(statistics.iter().map(extra));
        }
        for point in &mut self.points {
            point.extras = self.extras.iter().map(|extra| extra.of_point(point, estimator)).collect();
            let of_phases = self.extras.iter().zip(&point.extras).filter(|(extra, _)| extra.statistic.is_none());
            point.phases = of_phases.filter_map(|(extra, time)| Some((extra.name, (*time)?))).collect();
        }
    }
}
