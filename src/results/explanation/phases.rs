//! The critical path, split by phase.
//!
//! A message counts for the phase in which it was sent, all the way. Any other step is cut where its rank changes phase.

use serde::Serialize;

use crate::ranks::log::history::{Step, StepKind};
use crate::ranks::log::{History, Phases, Stay};
use crate::results::path::Parts;

#[derive(Serialize)]
pub struct PathPhase {
    /// `None` for what lies outside all phases.
    pub name: Option<String>,
    pub seconds: f64,
    pub parts: Parts,
}

/// The phases that the path spends time in, in order of first entry, and then the rest. Empty if the run has none.
pub fn split(path: &[&Step], history: &History, phases: &Phases) -> Vec<PathPhase> {
    if phases.by_name.is_empty() {
        return Vec::new();
    }
    let mut stays: Vec<&Stay> = phases.stays.iter().collect();
    stays.sort_by_key(|stay| stay.rank);
    let outside = phases.by_name.len();
    let mut shares = vec![Parts::default(); outside + 1];
    for &step in path {
        if let StepKind::Sending(message) | StepKind::Arriving(message) = step.kind {
            let phase = history.phases_of_messages.get(message).copied().flatten();
            shares[phase.map_or(outside, |phase| phase as usize)] += Parts::of(step, history);
            continue;
        }
        let piece = |start, end| Parts::of(&Step { start, end, ..*step }, history);
        let first = stays.partition_point(|stay| (stay.rank, stay.end) <= (step.rank, step.start));
        let mut reached = step.start;
        for stay in stays[first..].iter().take_while(|stay| stay.rank == step.rank && stay.start < step.end) {
            let (start, end) = (stay.start.max(reached), stay.end.min(step.end));
            shares[outside] += piece(reached, start);
            shares[stay.phase as usize] += piece(start, end);
            reached = end;
        }
        shares[outside] += piece(reached, step.end);
    }
    let names = phases.by_name.keys().map(Some).chain([None]);
    let passed = names.zip(shares).filter(|(_, parts)| parts.total() > 0.0);
    passed.map(|(name, parts)| PathPhase { name: name.cloned(), seconds: parts.total(), parts }).collect()
}
