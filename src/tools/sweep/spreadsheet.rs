//! A sweep as CSV: a line for each run, in base units.

use std::io::Write;

use rustc_hash::FxHashSet;

use super::summary::{Point, Run, Summary, chosen_for};
use super::{plan, values};
use crate::results::as_text;

const FIGURES: [&str; 4] = ["time", "cost", "messages", "bytes"];
const SCALING: [&str; 2] = ["speedup", "efficiency"];
const ENDING: [&str; 2] = ["status", "reason"];
const SEED: &str = "seed";

fn number(number: Option<f64>) -> String {
    number.map(|number| number.to_string()).unwrap_or_default()
}

impl Summary<'_> {
    pub fn write_csv(&self, out: &mut dyn Write) -> std::io::Result<()> {
        let mut writer = csv::Writer::from_writer(out);
        let (mut header, collectives) = (self.csv_header(), self.automatic_collectives());
        let remarks = collectives.iter().map(|collective| format!("auto.{collective}"));
        let remarks = remarks.chain((!self.warnings.is_empty()).then(|| "warnings".into()));
        // The extras come last, so that they move no other column.
        let mut taken: FxHashSet<String> = header.iter().cloned().collect();
        for mut name in remarks.chain(self.extras.iter().map(|extra| extra.title.clone())) {
            while !taken.insert(name.clone()) {
                name.insert_str(0, "run_");
            }
            header.push(name);
        }
        writer.write_record(header.iter().map(|name| as_text(name)))?;
        for (point, run) in self.points.iter().flat_map(|point| point.runs.iter().map(move |run| (point, run))) {
            let remarks = collectives.iter().map(|collective| chosen_for(collective, run.auto));
            let remarks = remarks.chain((!self.warnings.is_empty()).then(|| run.warnings.join(" | ")));
            let extras = self.extras.iter().map(|extra| number(run.figures.and_then(|it| extra.of_run(it))));
            writer.write_record(
                self.csv_line(point, run).into_iter().chain(remarks.map(|text| as_text(&text))).chain(extras),
            )?;
        }
        writer.flush()
    }

    fn csv_header(&self) -> Vec<String> {
        let reserved = [&FIGURES[..], &SCALING, &ENDING, &[SEED]].concat();
        let mut names = plan::labels(&self.plan.axes, &reserved);
        names.extend((self.seeds.len() > 1).then_some(SEED).into_iter().chain(FIGURES).map(String::from));
        for metric in self.metric_units.keys() {
            let mut name = metric.to_string();
            while names.contains(&name) || reserved.contains(&name.as_str()) {
                name.insert_str(0, "metric_");
            }
            names.push(name);
        }
        names.extend(self.scaling.iter().flat_map(|_| SCALING).chain(ENDING).map(String::from));
        names
    }

    fn csv_line(&self, point: &Point, run: &Run) -> Vec<String> {
        let settings = self.axes.iter().zip(&point.levels).map(|(axis, &level)| match &axis.amounts {
            Some(amounts) => amounts[level].to_string(),
            None => as_text(&values::unquoted(&axis.values[level])),
        });
        let mut cells: Vec<String> = settings.chain((self.seeds.len() > 1).then(|| run.seed.to_string())).collect();
        let figures = run.figures.map(|it| [it.time, it.cost, it.messages as f64, it.bytes]);
        cells.extend((0..FIGURES.len()).map(|index| number(figures.map(|figures| figures[index]))));
        cells.extend(
            self.metric_units.keys().map(|&name| number(run.figures.and_then(|it| Some(it.metrics.get(name)?.mean)))),
        );
        if let Some(scaling) = self.scaling {
            let against_same_seed = |baseline: usize| {
                let base = &self.points[baseline];
                let base_time = base.runs.iter().find(|other| other.seed == run.seed)?.figures?.time;
                scaling.compare(base_time, run.figures?.time, point.ranks as f64 / base.ranks as f64)
            };
            let (speedup, efficiency) = point.baseline.and_then(against_same_seed).unzip();
            cells.extend([speedup, efficiency].map(number));
        }
        cells.extend([run.status.name().into(), as_text(run.reason.unwrap_or_default())]);
        cells
    }
}
