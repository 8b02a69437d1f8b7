//! The figures of each phase, for the JSON and the page, and their table in the summary.

use serde::Serialize;

use super::json::Bytes;
use super::{Report, Spent};
use crate::base::diagnostic::{clipped, counted};
use crate::base::units::{Dimension, show_rounded};
use crate::ranks::log::Phase;

const SHOWN_PHASES: usize = 20;
const LONGEST_NAME: usize = 40;

#[derive(Serialize)]
pub struct PhaseFigures {
    ranks: u32,
    time: f64,
    start: f64,
    end: f64,
    mean: f64,
    max: f64,
    spent: Spent,
    messages: u64,
    bytes: Bytes,
}

impl PhaseFigures {
    pub fn of(phase: &Phase) -> PhaseFigures {
        let Phase { ranks, time, start, end, rank_seconds, longest, totals } = *phase;
        let (mean, spent) = (phase.mean(), Spent::of(totals, rank_seconds, 0.0));
        let (messages, bytes) = (totals.messages, Bytes(totals.bytes));
        PhaseFigures { ranks, time, start, end, mean, max: longest, spent, messages, bytes }
    }

    pub const TITLES: [&str; 9] =
        ["time", "ranks", "mean", "max", "computing", "communicating", "waiting", "messages", "sent"];

    /// A cell for each of [`PhaseFigures::TITLES`].
    pub fn cells(&self) -> [String; 9] {
        let [time, mean, max] = [self.time, self.mean, self.max].map(|it| show_rounded(Dimension::TIME, it, 4));
        let shares = self.spent.percentages().map(|parts| parts.map(|part| format!("{part:.1}%")));
        let [compute, communicate, wait] = shares.unwrap_or_else(|| ["-"; 3].map(String::from));
        let sent = show_rounded(Dimension::DATA, self.bytes.0, 4);
        [time, self.ranks.to_string(), mean, max, compute, communicate, wait, self.messages.to_string(), sent]
    }
}

/// The indices of the `most` greatest of the `amounts`, in rising order. The first wins a tie.
pub fn greatest(amounts: impl Iterator<Item = f64>, most: usize) -> Vec<usize> {
    let mut ranked: Vec<(usize, f64)> = amounts.enumerate().collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut kept: Vec<usize> = ranked.into_iter().take(most).map(|(index, _)| index).collect();
    kept.sort_unstable();
    kept
}

/// A phase's name for one line of a table.
pub fn label(name: &str) -> String {
    clipped(name, LONGEST_NAME).replace(char::is_control, " ")
}

impl Report {
    /// The lines of the summary's table. None if the run has no phases.
    pub(super) fn phase_rows(&self) -> Vec<String> {
        let phases = &self.run.phases.by_name;
        if phases.is_empty() {
            return Vec::new();
        }
        let row = |number: usize| (label(&phases.keys()[number]), PhaseFigures::of(&phases[number]).cells());
        let shown = greatest(phases.values().map(|phase| phase.time), SHOWN_PHASES).into_iter().map(row);
        let table: Vec<_> =
            [(String::new(), PhaseFigures::TITLES.map(String::from))].into_iter().chain(shown).collect();
        let name_width = table.iter().fold(0, |width, (name, _)| name.chars().count().max(width));
        let width = |column: usize| table.iter().fold(0, |width, (_, cells)| cells[column].len().max(width));
        let line = |(name, cells): &(String, [String; 9])| {
            let cells = cells.iter().enumerate().map(|(column, cell)| format!("  {cell:>0$}", width(column)));
            format!("{name:name_width$}{}", cells.collect::<String>())
        };
        let rest = phases.len().saturating_sub(SHOWN_PHASES);
        let more = (rest > 0).then(|| format!("and {}, which --json lists", counted(rest, "shorter phase")));
        table.iter().map(line).chain(more).collect()
    }
}
