//! Which ranks the others waited for.
//!
//! A wait is traced back along its chain of causes, and each part of it is charged to the rank that was then
//! computing, sleeping or sending. So a rank that only passes a delay on is not blamed for it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::rank_by;
use crate::ranks::log::History;
use crate::ranks::log::history::{Step, StepKind};
use crate::results::places::{Origin, Places};

#[derive(Serialize)]
pub struct Awaited {
    pub rank: u32,
    /// The time spent waiting for this rank, summed over all tasks that waited.
    pub seconds: f64,
    /// The source line at which this rank caused the most waiting.
    #[serde(flatten)]
    pub origin: Origin,
}

/// Skew-binary jump pointers, which find a step's earlier cause in logarithmic time.
struct Chains<'s> {
    steps: &'s [Step],
    /// For each step: its depth in its chain of causes, and the ancestor to jump to (itself, if it has no cause).
    jumps: Vec<(u32, u32)>,
}

impl<'s> Chains<'s> {
    fn new(steps: &'s [Step]) -> Self {
        let mut jumps: Vec<(u32, u32)> = Vec::with_capacity(steps.len());
        for (number, step) in (0..).zip(steps) {
            jumps.push(step.cause.map_or((0, number), |cause| {
                let (depth, near) = jumps[cause as usize];
                let (near_depth, far) = jumps[near as usize];
                (depth + 1, if depth - near_depth == near_depth - jumps[far as usize].0 { far } else { cause })
            }));
        }
        Chains { steps, jumps }
    }

    /// Follows the causes of `last` back to the latest step that had started by `time`.
    fn under_way_at(&self, mut last: u32, time: f64) -> u32 {
        let is_later = |step: u32| self.steps[step as usize].start > time;
        while let Some(cause) = self.steps[last as usize].cause.filter(|_| is_later(last)) {
            last = Some(self.jumps[last as usize].1).filter(|&far| is_later(far)).unwrap_or(cause);
        }
        last
    }
}

/// For each step, the total seconds that tasks of other ranks spent waiting on it.
fn seconds_waited(history: &History) -> Vec<f64> {
    let (steps, chains) = (&history.steps, Chains::new(&history.steps));
    let (mut waiters, mut seconds) = (vec![0i64; steps.len()], vec![0.0; steps.len()]);
    for wait in history.waits.iter().filter(|wait| history.is_in_phase(wait.place)) {
        let causes = std::iter::successors(wait.cause, |&step| steps[step as usize].cause);
        let mut causes = causes.take_while(|&step| steps[step as usize].end > wait.start);
        let Some(last) = causes.find(|&step| steps[step as usize].rank != wait.rank) else { continue };
        let first = chains.under_way_at(last, wait.start) as usize;
        waiters[last as usize] += 1;
        waiters[first] -= 1;
        seconds[first] += steps[first].end - wait.start;
    }
    for (number, step) in steps.iter().enumerate().rev() {
        seconds[number] += waiters[number] as f64 * (step.end - step.start);
        step.cause.into_iter().for_each(|cause| waiters[cause as usize] += waiters[number]);
    }
    seconds
}

pub fn most_awaited(history: &History, places: &mut Places) -> Vec<Awaited> {
    let mut by_rank: BTreeMap<u32, BTreeMap<Option<u32>, f64>> = BTreeMap::new();
    for (step, seconds) in history.steps.iter().zip(seconds_waited(history)) {
        if seconds > 0.0 && !matches!(step.kind, StepKind::Arriving(_)) {
            *by_rank.entry(step.rank).or_default().entry(places.number(step.place)).or_default() += seconds;
        }
    }
    let sum_up = |(rank, by_line): (u32, BTreeMap<Option<u32>, f64>)| {
        let (&line, _) = by_line.iter().max_by(|a, b| a.1.total_cmp(b.1))?;
        Some(Awaited { rank, seconds: by_line.values().sum(), origin: places.origin(line) })
    };
    let mut awaited: Vec<Awaited> = by_rank.into_iter().filter_map(sum_up).collect();
    rank_by(&mut awaited, |it| it.seconds);
    awaited
}
