//! Each rank's part of the report, and the whole that rank 0 makes of them.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Diagnostic, on_ranks};
use crate::base::source::Span;
use crate::ranks::Totals;
use crate::ranks::deadlock::{SHOWN_LINES, heading};
use crate::ranks::log::{Journal, Phases, Sample, Tally};
use crate::worlds::sim::{Run, Status};

#[derive(Serialize, Deserialize)]
pub struct Part {
    pub host: String,
    /// Not `Ok` only on a rank that has failed itself, or is stuck.
    pub status: Status,
    pub diagnostics: Vec<Diagnostic>,
    /// When the rank ended, or else when it was stopped.
    pub time: f64,
    pub has_ended: bool,
    pub totals: Totals,
    pub phases: Phases,
    pub lines: Vec<(f64, String)>,
    pub metrics: Vec<(String, Tally)>,
    /// With the numbers of this part's metrics and phases.
    pub samples: Vec<Sample>,
    pub algorithms: Vec<((String, String), u64)>,
}

/// Merges the ranks' own deadlock reports. For each source line it shows the first rank's wait, and lists the other
/// ranks that wait there.
fn deadlock(parts: &[Part]) -> Diagnostic {
    let mut lines = IndexMap::<Span, (&str, Vec<u32>)>::new();
    let reports = || (0..).zip(parts).flat_map(|(rank, part)| part.diagnostics.iter().map(move |it| (rank, it)));
    for (rank, (span, text)) in reports().flat_map(|(rank, it)| it.labels.iter().map(move |label| (rank, label))) {
        lines.entry(*span).and_modify(|(_, others)| others.push(rank)).or_insert((text, Vec::new()));
    }
    let stuck = parts.iter().filter(|part| !part.has_ended).count();
    let mut report = heading(None, stuck, parts.len());
    for (span, (text, others)) in lines.into_iter().take(SHOWN_LINES) {
        report = report.label(
            span,
            if others.is_empty() { text.to_string() } else { format!("{text}, and likewise {}", on_ranks(others)) },
        );
    }
    let report = reports().flat_map(|(_, it)| &it.notes).take(3).fold(report, Diagnostic::note);
    reports().filter_map(|(_, it)| it.help.as_ref()).take(1).fold(report, Diagnostic::help)
}

/// Completes `run`, which has what was known before the ranks started, with `parts`, which are in rank order.
pub fn merge(mut run: Run, parts: Vec<Part>) -> Run {
    let has_failed = |part: &&Part| matches!(part.status, Status::Failed | Status::Limit);
    let failure = parts.iter().filter(has_failed).min_by(|a, b| a.time.total_cmp(&b.time));
    run.time = failure.map_or_else(|| parts.iter().fold(0.0, |time, part| part.time.max(time)), |failure| failure.time);
    let (status, mut diagnostics) = match failure {
        Some(failure) => (failure.status, failure.diagnostics.clone()),
        None if parts.iter().any(|part| part.status == Status::Deadlock) => (Status::Deadlock, vec![deadlock(&parts)]),
        None => (Status::Ok, parts.iter().flat_map(|part| part.diagnostics.clone()).collect()),
    };
    diagnostics.sort_by_key(Diagnostic::span);
    diagnostics.dedup_by_key(|diagnostic| diagnostic.span());
    run.diagnostics.extend(diagnostics);
    run.status = status;
    run.finish = parts.iter().map(|part| part.has_ended.then_some(part.time)).collect();
    let hosts: rustc_hash::FxHashSet<&str> = parts.iter().map(|part| part.host.as_str()).collect();
    (run.placement.hosts_used, run.placement.cores_used) = (hosts.len() as u32, parts.len() as u64);
    run.phases = Phases::merge(parts.iter().map(|part| &part.phases));
    for (rank, part) in (0..).zip(parts) {
        run.totals += part.totals;
        if let Err(error) = add_sayings(&mut run.journal, &run.phases, rank, part)
            && run.status == Status::Ok
        {
            (run.status, run.diagnostics) = (Status::Failed, vec![error]);
        }
    }
    run.journal.put_in_order();
    run
}

fn add_sayings(journal: &mut Journal, phases: &Phases, rank: u32, part: Part) -> Result<(), Diagnostic> {
    journal.lines.extend(part.lines.into_iter().map(|(time, text)| crate::Line { rank: Some(rank), time, text }));
    part.algorithms.into_iter().for_each(|(key, count)| *journal.algorithms.entry(key).or_default() += count);
    let metrics = part.metrics.iter().map(|(name, tally)| journal.metrics.merge(name, tally));
    let (metrics, phases) = (metrics.collect::<Result<Vec<_>, _>>()?, phases.numbers_of(&part.phases));
    for mut sample in part.samples {
        sample.metric = metrics[sample.metric as usize];
        sample.occasion.phase = sample.occasion.phase.map(|phase| phases[phase as usize]);
        journal.metrics.samples.get_or_insert_default().push(sample);
    }
    Ok(())
}
