//! What one more input has added to a run.

use std::collections::BTreeSet;
use std::fmt::{Display, Formatter, Result};
use std::mem::take;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::base::diagnostic::{Diagnostic, clipped, counted, on_ranks};
use crate::base::units::{Dimension, show_rounded};
use crate::ranks::Totals;
use crate::ranks::log::Line;
use crate::worlds::sim::checkpoint::Sequel;

const SHOWN_VALUES: usize = 16;
const SHOWN_REVISIONS: usize = 4;
/// The characters that all values shown may take together.
const ROOM: usize = 1600;

/// What the session has seen of the last run, to tell what the next input adds.
#[derive(Clone, Default)]
pub struct Seen {
    pub size: String,
    pub files_read: BTreeSet<PathBuf>,
    /// The lines from before the checkpoint, which no input can change, and those from after it.
    settled: Vec<Arc<[Line]>>,
    open: Arc<[Line]>,
    totals: Totals,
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
/// time or text. For each of a rank's old lines that is missing, its first unmatched new line goes into a note instead.
fn added<'l>(old: impl Iterator<Item = &'l Line>, new: &[&'l Line]) -> (Vec<Line>, Option<Diagnostic>) {
    let mut texts: FxHashMap<(Option<u32>, &str), usize> = FxHashMap::default();
    old.for_each(|line| *texts.entry((line.rank, &line.text)).or_default() += 1);
    let use_up = |count: Option<&mut usize>| count.filter(|count| **count > 0).map(|count| *count -= 1).is_some();
    let unknown: Vec<&Line> =
        new.iter().copied().filter(|line| !use_up(texts.get_mut(&(line.rank, &line.text)))).collect();
    let mut missing: FxHashMap<Option<u32>, usize> = FxHashMap::default();
    texts.iter().for_each(|((rank, _), count)| *missing.entry(*rank).or_default() += count);
    let outdated = missing.values().sum();
    let (revised, added): (Vec<_>, _) = unknown.into_iter().cloned().partition(|it| use_up(missing.get_mut(&it.rank)));
    (added, (outdated > 0).then(|| note_on_revisions(outdated, &revised)))
}

fn note_on_revisions(outdated: usize, revised: &[Line]) -> Diagnostic {
    let note = Diagnostic::remark(format!("this input changes {} from before", counted(outdated, "printed line")))
        .help("a rank that is behind acts in the others' past; put a `barrier` between the inputs to prevent that");
    revised.iter().take(SHOWN_REVISIONS).fold(note, |note, line| note.note(format!("it is now {line}")))
}

impl Seen {
    pub fn advance(&mut self, sequel: &mut Sequel) -> Answer {
        let Sequel { run, ground, answers, has_resumed, settled, .. } = sequel;
        let mut lines: Vec<&Line> = settled.iter().chain(&run.journal.lines).collect();
        lines.sort_by(|a, b| a.order(b));
        let printed_again = if *has_resumed { Vec::new() } else { take(&mut self.settled) };
        let (output, revisions) =
            added(printed_again.iter().chain([&self.open]).flat_map(|lines| lines.iter()), &lines);
        self.settled.extend((!settled.is_empty()).then(|| take(settled).into()));
        (self.open, self.files_read) = (take(&mut run.journal.lines).into(), take(&mut run.journal.files_read));
        let ranks = run.finish.len();
        self.size = format!("{} on {}", counted(ranks, "rank"), counted(ground.placement.hosts_used as usize, "host"));
        let before = std::mem::replace(&mut self.totals, run.totals);
        let mut values: Vec<_> = answers.values.drain(..).map(|((text, _), ranks)| (text, ranks)).collect();
        values.sort_by_cached_key(|(_, ranks)| ranks.iter().min().copied());
        Answer {
            has_restarted: false,
            remarks: revisions.into_iter().collect(),
            output,
            size: self.size.clone(),
            ranks,
            values,
            seconds: answers.longest,
            messages: self.totals.messages.saturating_sub(before.messages),
            bytes: (self.totals.bytes - before.bytes).max(0.0),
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
