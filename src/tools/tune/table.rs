//! A tuning as a table for people, and as JSON.

use std::fmt::{Display, Formatter, Result};

use indexmap::IndexMap;
use serde::Serialize;

use super::choice::LEAST_GAIN;
use super::{Ladder, Point, Tuning};
use crate::base::units::{Dimension, show_rounded};

const TITLES: [&str; 6] = ["collective", "ranks", "sizes", "default", "fastest", "gain"];

/// A size in the largest unit that divides it.
fn show_size(bytes: u64) -> String {
    let units = [("GiB", 1 << 30), ("GB", 1_000_000_000), ("MiB", 1 << 20), ("MB", 1_000_000), ("KiB", 1 << 10)];
    let unit = units.into_iter().chain([("kB", 1000)]).find(|&(_, unit)| bytes.is_multiple_of(unit));
    unit.map_or(format!("{bytes}B"), |(name, unit)| format!("{}{name}", bytes / unit))
}

fn span(first: String, last: String) -> String {
    if first == last { first } else { format!("{first} to {last}") }
}

/// A row for each range of sizes in which one rule replaces one default.
fn rows(ladder: &Ladder) -> impl Iterator<Item = [String; 6]> {
    let Ladder { collective, ranks, points } = ladder;
    points.chunk_by(|a, b| (&a.default, a.rule) == (&b.default, b.rule)).filter_map(move |range| {
        let (first, last) = (range.first()?, range.last()?);
        let fastest = collective.algorithms[first.rule?].name.clone();
        let sizes = if collective.has_size() { span(show_size(first.size), show_size(last.size)) } else { "".into() };
        let gain = |pick: fn(f64, f64) -> f64| {
            let gain = range.iter().map(Point::gain).fold(first.gain(), pick);
            show_rounded(Dimension::NUMBER, gain, 3) + "x"
        };
        let gains = span(gain(f64::min), gain(f64::max));
        Some([collective.name.into(), ranks.to_string(), sizes, first.default.clone(), fastest, gains])
    })
}

impl Display for Tuning<'_> {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let rows: Vec<[String; 6]> =
            [TITLES.map(String::from)].into_iter().chain(self.ladders.iter().flat_map(rows)).collect();
        if rows.len() == 1 {
            return writeln!(out, "No rule beats Open MPI's default by {LEAST_GAIN}x.");
        }
        let widths: [usize; 6] =
            std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).fold(0, Ord::max));
        for row in &rows {
            let cells: Vec<String> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:<width$}")).collect();
            writeln!(out, "{}", cells.join("  ").trim_end())?;
        }
        writeln!(out, "\nElsewhere no rule beats the default by {LEAST_GAIN}x.")
    }
}

#[derive(Serialize)]
struct Json<'t> {
    format: u8,
    points: Vec<JsonPoint<'t>>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct JsonPoint<'t> {
    collective: &'t str,
    ranks: u32,
    size: u64,
    default: &'t str,
    default_time: f64,
    times: IndexMap<&'t str, f64>,
    rule: Option<&'t str>,
    gain: f64,
}

impl Tuning<'_> {
    pub fn json(&self) -> impl Serialize {
        let points = self.ladders.iter().flat_map(|Ladder { collective, ranks, points }| {
            let name = |index: usize| collective.algorithms[index].name.as_str();
            points.iter().map(move |point| JsonPoint {
                collective: collective.name,
                ranks: *ranks,
                size: point.size,
                default: &point.default,
                default_time: point.default_time,
                times: point
                    .times
                    .iter()
                    .enumerate()
                    .filter_map(|(index, time)| Some((name(index), (*time)?)))
                    .collect(),
                rule: point.rule.map(name),
                gain: point.gain(),
            })
        });
        let warnings = self.hazards().iter().map(|hazard| hazard.message.clone()).collect();
        Json { format: 1, points: points.collect(), warnings }
    }
}
