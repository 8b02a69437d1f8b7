//! What one more input has added to a run.

use std::collections::BTreeSet;
use std::fmt::{Display, Formatter, Result};
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::marks::Outcomes;
use crate::base::diagnostic::{Diagnostic, clipped, counted, on_ranks};
use crate::base::units::{Dimension, show_rounded};
use crate::ranks::Totals;
use crate::ranks::log::Line;
use crate::worlds::sim::Run;

const SHOWN_VALUES: usize = 16;
/// The characters that all values shown may take together.
const ROOM: usize = 1600;

/// What the session has seen of the last run, to tell what the next input adds.
#[derive(Clone, Default)]
pub struct Seen {
    pub size: String,
    pub files_read: BTreeSet<PathBuf>,
    lines: Arc<Vec<Line>>,
    messages: u64,
    bytes: f64,
}

/// The result of one input. Its `Display` is what the session prints.
pub struct Answer {
    pub has_restarted: bool,
    pub output: Vec<Line>,
    /// Notes and warnings, which `Display` leaves out.
    pub remarks: Vec<Diagnostic>,
    size: String,
    ranks: usize,
    /// Each distinct value with the ranks that gave it, ordered by lowest rank.
    values: Vec<(String, Vec<u32>)>,
    seconds: f64,
    messages: u64,
    bytes: f64,
}

/// The output lines of `new` that `old` lacks. A new input can act in another rank's past, and so change an old line's
/// time or text. So for each of a rank's old lines that is missing, its first unmatched new line is left out too.
fn added(old: &[Line], new: &[Line]) -> Vec<Line> {
    let mut texts: FxHashMap<(Option<u32>, &str), usize> = FxHashMap::default();
    old.iter().for_each(|line| *texts.entry((line.rank, &line.text)).or_default() += 1);
    let use_up = |count: Option<&mut usize>| count.filter(|count| **count > 0).map(|count| *count -= 1).is_some();
    let unknown: Vec<&Line> = new.iter().filter(|line| !use_up(texts.get_mut(&(line.rank, &line.text)))).collect();
    let mut missing: FxHashMap<Option<u32>, usize> = FxHashMap::default();
    texts.iter().for_each(|((rank, _), count)| *missing.entry(*rank).or_default() += count);
    unknown.into_iter().filter(|line| !use_up(missing.get_mut(&line.rank))).cloned().collect()
}

impl Seen {
    pub fn advance(&mut self, run: &mut Run, outcomes: Outcomes) -> Answer {
        let (ranks, lines) = (run.finish.len(), Arc::new(std::mem::take(&mut run.journal.lines)));
        let size = format!("{} on {}", counted(ranks, "rank"), counted(run.placement.hosts_used as usize, "host"));
        let (files_read, Totals { messages, bytes, .. }) = (std::mem::take(&mut run.journal.files_read), run.totals);
        let old = std::mem::replace(self, Seen { size, files_read, lines, messages, bytes });
        let mut values: Vec<_> = outcomes.values.into_iter().map(|((text, _), ranks)| (text, ranks)).collect();
        values.sort_by_cached_key(|(_, ranks)| ranks.iter().min().copied());
        Answer {
            has_restarted: false,
            remarks: Vec::new(),
            output: added(&old.lines, &self.lines),
            size: self.size.clone(),
            ranks,
            values,
            seconds: outcomes.longest,
            messages: self.messages.saturating_sub(old.messages),
            bytes: (self.bytes - old.bytes).max(0.0),
        }
    }
}

impl Answer {
    /// Whether every rank has finished the input.
    pub(super) fn is_complete(&self) -> bool {
        self.values.iter().map(|(_, ranks)| ranks.len()).sum::<usize>() == self.ranks
    }

    fn write_by_ranks(&self, formatter: &mut Formatter) -> Result {
        let (shown, rest) = self.values.split_at(self.values.len().min(SHOWN_VALUES));
        let labels: Vec<String> = shown.iter().map(|(_, ranks)| on_ranks(ranks.clone()) + ":").collect();
        let width = labels.iter().map(String::len).max().unwrap_or(0);
        for (label, (value, _)) in labels.iter().zip(shown) {
            writeln!(formatter, "{label:<width$} {}", clipped(value, ROOM / shown.len()))?;
        }
        if rest.is_empty() {
            return Ok(());
        }
        let ranks = rest.iter().flat_map(|(_, ranks)| ranks).copied().collect();
        writeln!(formatter, "and {} on {}", counted(rest.len(), "more value"), on_ranks(ranks))
    }
}

impl Display for Answer {
    fn fmt(&self, formatter: &mut Formatter) -> Result {
        if self.has_restarted {
            writeln!(formatter, "restarted with {}; the definitions stay", self.size)?;
        }
        self.output.iter().try_for_each(|line| writeln!(formatter, "{line}"))?;
        match self.values.as_slice() {
            [(value, _)] if value == "none" => {}
            [(value, _)] => writeln!(formatter, "{value}")?,
            _ => self.write_by_ranks(formatter)?,
        }
        let (time, bytes) =
            (show_rounded(Dimension::TIME, self.seconds, 6), show_rounded(Dimension::DATA, self.bytes, 6));
        match self.messages {
            0 if self.seconds == 0.0 => Ok(()),
            0 => writeln!(formatter, "(took {time})"),
            messages => writeln!(formatter, "(took {time}; {}, with {bytes})", counted(messages as usize, "message")),
        }
    }
}
