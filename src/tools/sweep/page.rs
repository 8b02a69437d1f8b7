//! The page of `gcs sweep --html`. `page/data.js` gives the types of its data.

use include_dir::include_dir;
use indexmap::IndexSet;
use serde::Serialize;

use super::money::Choice;
use super::statistics::Estimate;
use super::summary::{Column, Point, Scaling, Summary};
use super::table::Table;
use crate::results::Shell;

static SHELL: Shell = Shell(include_dir!("$CARGO_MANIFEST_DIR/src/tools/sweep/page"));
const FIGURES: [(&str, &str); 4] = [("time", "s"), ("cost", "usd"), ("messages", ""), ("sent", "B")];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Page<'s> {
    title: &'s str,
    command: &'s str,
    notes: &'s IndexSet<&'s str>,
    warnings: Vec<String>,
    axes: &'s [Column<'s>],
    groups: &'s [Vec<usize>],
    seeds: usize,
    lacks_seeds: bool,
    scaling: Option<Scaling>,
    figures: Vec<(&'s str, &'s str)>,
    points: Vec<Plotted<'s>>,
    frontier: &'s [usize],
    fastest: Option<usize>,
    deadline: Option<&'s Choice>,
    budget: Option<&'s Choice>,
    table: Table,
}

#[derive(Serialize)]
struct Plotted<'s> {
    levels: &'s [usize],
    ranks: usize,
    figures: Vec<Option<Estimate>>,
    baseline: Option<usize>,
    speedup: Option<f64>,
    best: bool,
    failure: Option<String>,
}

impl Summary<'_> {
    pub fn write_page(&self, command: &str, out: &mut dyn std::io::Write) -> std::io::Result<()> {
        let metrics = self.metric_units.iter().map(|(name, unit)| (*name, *unit));
        let extras = self.extras.iter().map(|extra| (extra.title.as_str(), extra.unit));
        let page = Page {
            title: self.program,
            command,
            notes: &self.notes,
            warnings: self.first_warnings(),
            axes: &self.axes,
            groups: &self.plan.groups,
            seeds: self.seeds.len(),
            lacks_seeds: self.lacks_seeds(),
            scaling: self.scaling,
            figures: FIGURES.into_iter().chain(metrics).chain(extras).collect(),
            points: self.points.iter().map(|point| self.plotted(point)).collect(),
            frontier: &self.money.frontier,
            fastest: self.fastest,
            deadline: self.money.deadline.as_ref(),
            budget: self.money.budget.as_ref(),
            table: self.table(),
        };
        SHELL.write(&page, out)
    }

    fn plotted<'s>(&self, point: &'s Point) -> Plotted<'s> {
        let metrics = self.metric_units.keys().map(|name| point.metrics.get(name).copied());
        Plotted {
            levels: &point.levels,
            ranks: point.ranks,
            figures: [point.time, point.cost, point.messages, point.bytes]
                .into_iter()
                .chain(metrics)
                .chain(point.extras.iter().copied())
                .collect(),
            baseline: point.baseline,
            speedup: point.speedup,
            best: point.best,
            failure: point.failure(),
        }
    }
}
