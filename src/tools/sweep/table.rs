//! A sweep for people: a table, and the conclusions under it.

use std::fmt::{Display, Formatter, Result};

use unicode_width::UnicodeWidthStr;

use super::money::{BreakEven, Choice};
use super::statistics::Estimate;
use super::summary::{Point, Scaling, Summary, chosen_for};
use super::values;
use crate::Status;
use crate::base::diagnostic::counted;
use crate::base::units::{Dimension, show_rounded};

const DIGITS: usize = 4;

/// Formats an amount of `unit`, which is a base unit, or empty for a plain number.
fn show(unit: &str, amount: f64, digits: usize) -> String {
    match values::amount(&format!("1{unit}")) {
        Some((Dimension::NUMBER, _)) if amount.fract() == 0.0 && amount.abs() < 1e15 => amount.to_string(),
        Some((dimension, _)) => show_rounded(dimension, amount, digits),
        None => show_rounded(Dimension::NUMBER, amount, digits) + unit,
    }
}

fn cell(unit: &str, estimate: Option<Estimate>) -> String {
    match estimate {
        Some(Estimate { mean, ci95: Some(ci95), .. }) if ci95 > mean.abs() * 1e-12 => {
            format!("{} ± {}", show(unit, mean, DIGITS), show(unit, ci95, 2))
        }
        Some(Estimate { mean, .. }) => show(unit, mean, DIGITS),
        None => String::new(),
    }
}

/// The table as text, for the terminal and the page.
#[derive(serde::Serialize)]
pub struct Table {
    titles: Vec<String>,
    /// A row for each point. A failed point's row holds only its axis values.
    rows: Vec<Vec<String>>,
    /// The lines under the table, each as a heading and a text. Headings may repeat.
    conclusions: Vec<(&'static str, String)>,
}

impl Point<'_> {
    /// Why the point failed, prefixed with its status unless the reason already starts with that.
    pub fn failure(&self) -> Option<String> {
        let (status, reason) = (self.status.name(), self.reason.as_ref()?);
        Some(if reason.starts_with(status) { reason.clone() } else { format!("{status}: {reason}") })
    }
}

impl Summary<'_> {
    pub fn table(&self) -> Table {
        let mut titles: Vec<String> = self.plan.varied().map(|axis| self.axes[axis].name.clone()).collect();
        let scaling = self.scaling.map(|scaling| match scaling {
            Scaling::Strong => ["speed-up", "efficiency"],
            Scaling::Weak => ["scaled speed-up", "weak efficiency"],
        });
        let figures =
            self.lacks_seeds().then_some("seeds").into_iter().chain(["time"]).chain(scaling.into_iter().flatten());
        let figures = figures.chain(self.money.cheapest.map(|_| "cost")).chain(["messages", "sent"]);
        titles.extend(figures.chain(self.metric_units.keys().copied()).map(String::from));
        titles.extend(self.extras.iter().map(|extra| extra.title.clone()));
        // A choice that is the same at all points needs no column.
        let ended_well = || self.points.iter().filter(|point| point.status == Status::Ok);
        let choices = |collective| ended_well().map(move |point| chosen_for(collective, &point.auto));
        let (constant, varying): (Vec<&str>, Vec<&str>) = (self.automatic_collectives().into_iter())
            .partition(|collective| choices(collective).min() == choices(collective).max());
        titles.extend(varying.iter().map(|collective| format!("auto.{collective}")));
        let everywhere = constant.into_iter().filter_map(|collective| {
            let chosen = choices(collective).next().filter(|chosen| !chosen.is_empty())?;
            Some(("auto", format!("chose {chosen} for {collective}")))
        });
        Table {
            titles,
            rows: self.points.iter().map(|point| self.cells(point, &varying)).collect(),
            conclusions: self.conclusions().into_iter().chain(everywhere).collect(),
        }
    }

    pub fn lacks_seeds(&self) -> bool {
        self.missing_runs > 0 && self.seeds.len() > 1
    }

    fn cells(&self, point: &Point, collectives: &[&str]) -> Vec<String> {
        let mut cells: Vec<String> =
            self.plan.varied().map(|axis| self.axes[axis].values[point.levels[axis]].clone()).collect();
        if point.status != Status::Ok {
            return cells;
        }
        cells.extend(self.lacks_seeds().then(|| format!("{} of {}", point.runs.len(), self.seeds.len())));
        cells.push(cell("s", point.time));
        if self.scaling.is_some() {
            cells.push(point.speedup.map(|speedup| show("", speedup, 3)).unwrap_or_default());
            cells.push(point.efficiency.map(|part| format!("{:.1}%", 100.0 * part)).unwrap_or_default());
        }
        cells.extend(self.money.cheapest.map(|_| cell("usd", point.cost)));
        cells.extend([cell("", point.messages), cell("B", point.bytes)]);
        let metrics = self.metric_units.iter().map(|(name, unit)| (*unit, point.metrics.get(name).copied()));
        let extras = self.extras.iter().map(|extra| extra.unit).zip(point.extras.iter().copied());
        cells.extend(metrics.chain(extras).map(|(unit, mean)| match mean {
            Some(mean) if mean.seeds < point.runs.len() => {
                format!("{} ({} of {} seeds)", cell(unit, Some(mean)), mean.seeds, point.runs.len())
            }
            mean => cell(unit, mean),
        }));
        cells.extend(collectives.iter().map(|collective| chosen_for(collective, &point.auto)));
        cells
    }

    /// A point's values, time and cost, such as "n=8: 2.5s, 0.3usd".
    fn outcome(&self, index: usize) -> String {
        let (point, name) = (&self.points[index], self.describe(index));
        let cost = self.money.cheapest.map(|_| format!(", {}", cell("usd", point.cost))).unwrap_or_default();
        format!("{name}{}{}{cost}", if name.is_empty() { "" } else { ": " }, cell("s", point.time))
    }

    /// The fastest point, and those that its confidence interval does not set it apart from.
    fn fastest_outcome(&self, fastest: usize) -> String {
        let interval = |index: usize| self.points[index].time.map(|time| (time.mean, time.ci95.unwrap_or(0.0)));
        let overlaps = |index: &usize| {
            interval(fastest).zip(interval(*index)).is_some_and(|(best, other)| other.0 - best.0 < best.1 + other.1)
        };
        let close: Vec<usize> = (0..self.points.len()).filter(|index| *index != fastest).filter(overlaps).collect();
        let others = match close[..] {
            [] => return self.outcome(fastest),
            [other] => format!("that of {}", self.describe(other)),
            _ => format!("those of {} other points", close.len()),
        };
        format!("{}, but its interval overlaps {others}", self.outcome(fastest))
    }

    fn conclusions(&self) -> Vec<(&'static str, String)> {
        let (money, rivals, mut lines) = (&self.money, self.rivals(), Vec::new());
        let held: Vec<usize> = self.plan.varied().filter(|axis| !rivals.contains(axis)).collect();
        if !held.is_empty() && self.points.iter().any(|point| point.best) {
            let names: Vec<&str> = held.iter().map(|&axis| &*self.axes[axis].name).collect();
            lines.push(("*", format!("the fastest for each {}", names.join(" and "))));
        }
        if self.seeds.len() > 1 {
            let seeds =
                if self.lacks_seeds() { "the seeds that are done".into() } else { counted(self.seeds.len(), "seed") };
            let is_partial = |point: &Point| {
                point.metrics.values().chain(point.extras.iter().flatten()).any(|mean| mean.seeds < point.runs.len())
            };
            let fewer =
                if self.points.iter().any(is_partial) { ", or over those that recorded the metric" } else { "" };
            lines.push(("±", format!("the 95% confidence interval of the mean over {seeds}{fewer}")));
        }
        if self.missing_runs > 0 {
            lines.push(("missing", format!("{} of {}", self.missing_runs, counted(self.plan.runs(), "run"))));
        }
        let is_one_problem =
            self.scaling != Some(Scaling::Weak) && held.iter().all(|&axis| !self.plan.axes[axis].is_param);
        lines.extend(self.fastest.filter(|_| is_one_problem).map(|point| ("fastest", self.fastest_outcome(point))));
        lines.extend(money.cheapest.map(|point| ("cheapest", self.outcome(point))));
        if money.frontier.len() > 1 {
            lines.extend(money.frontier.iter().map(|&point| ("frontier", self.outcome(point))));
        }
        let chosen = |choice: &Choice, best: &str, unit: &str| {
            let limit = show(unit, choice.limit, DIGITS);
            match choice.point {
                Some(point) => format!("the {best} within {limit} is {}", self.outcome(point)),
                None => format!("no point is within {limit}"),
            }
        };
        lines.extend(money.deadline.iter().map(|choice| ("deadline", chosen(choice, "cheapest", "s"))));
        lines.extend(money.budget.iter().map(|choice| ("budget", chosen(choice, "fastest", "usd"))));
        if money.cheapest.is_none() && self.fastest.is_some() && (money.deadline.is_some() || money.budget.is_some()) {
            lines.push(("cost", "every point is free, as the topology has no prices".into()));
        }
        lines.extend(money.break_even.iter().map(|pair| ("owning", self.verdict(pair))));
        lines
    }

    fn verdict(&self, pair: &BreakEven) -> String {
        let (owned, rented) = (self.describe(pair.owned), self.describe(pair.rented));
        match pair.utilization {
            Some(part) => format!("{owned} beats {rented} above {}% utilization", show("", 100.0 * part, 3)),
            None => format!("{owned} never beats {rented}, even in full use"),
        }
    }
}

impl Display for Summary<'_> {
    fn fmt(&self, formatter: &mut Formatter) -> Result {
        let Table { titles, rows, conclusions } = self.table();
        let width = |column: usize| {
            rows.iter().chain([&titles]).filter_map(|row| row.get(column)).map(|cell| cell.width()).max()
        };
        let widths: Vec<usize> = (0..titles.len()).filter_map(width).collect();
        let aligned = |cells: &[String]| -> String {
            let pad = |(cell, width): (&String, &usize)| " ".repeat(2 + width - cell.width()) + cell;
            cells.iter().zip(&widths).map(pad).collect()
        };
        writeln!(formatter, "{}", aligned(&titles))?;
        for (point, cells) in self.points.iter().zip(&rows) {
            let mut line = aligned(cells);
            match point.failure() {
                Some(failure) => line += &format!("  {failure}"),
                None if point.best => line.replace_range(..1, "*"),
                None => {}
            }
            writeln!(formatter, "{}", line.trim_end())?;
        }
        let mut above = None;
        for (heading, text) in conclusions {
            let gap = if above.is_none() { "\n" } else { "" };
            writeln!(
                formatter,
                "{gap}{:<11}{text}",
                if above.replace(heading) == Some(heading) { "" } else { heading }
            )?;
        }
        Ok(())
    }
}
