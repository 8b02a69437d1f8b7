//! Reruns a program under other orders of events, to find what one timing hides.
//!
//! Each run logs the events at those ranks that can observe their order. Holding a message until the event after it
//! swaps the two, and such swaps lead from any order to any other. Only a run with an order that is new gives further
//! swaps, so a small space is soon exhausted.

mod frontier;
mod words;

use std::hash::{BuildHasher, Hash};

use frontier::Frontier;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::ranks::log::order::{Hold, Holds};
use crate::{Error, Report, Simulation, Status};

/// How one run differs from the plain one.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Choices {
    pub holds: Holds,
    pub is_unbuffered: bool,
}

pub struct Fault {
    pub choices: Choices,
    pub report: Report,
}

/// Two runs in which a rank has printed different things.
pub struct Difference {
    pub choices: Choices,
    pub rank: u32,
    /// The first line that differs, in the plain run and in the other. `None` if that run printed no more.
    pub lines: [Option<String>; 2],
}

#[derive(Default)]
pub struct Exploration {
    pub runs: u64,
    pub orders: usize,
    /// Whether no swap was left to try.
    pub is_exhausted: bool,
    pub fault: Option<Fault>,
    pub difference: Option<Difference>,
}

fn digest(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

fn run(simulation: &Simulation, choices: &Choices) -> Result<Report, Error> {
    let mut simulation = simulation.clone();
    let settings = &mut simulation.settings;
    settings.holds = Some(choices.holds.clone());
    settings.eager_limit = if choices.is_unbuffered { Some(0.0) } else { settings.eager_limit };
    simulation.run()
}

/// Minimizes `choices`: drops one choice after another, as long as the rerun still satisfies `matters`.
fn shrink(
    simulation: &Simulation,
    mut choices: Choices,
    mut report: Report,
    matters: impl Fn(&Report) -> bool,
) -> (Choices, Report) {
    loop {
        let without_hold = |index| {
            let mut fewer = choices.clone();
            fewer.holds.0.remove(index);
            fewer
        };
        let buffered = choices.is_unbuffered.then(|| Choices { is_unbuffered: false, ..choices.clone() });
        let mut simpler = buffered.into_iter().chain((0..choices.holds.0.len()).map(without_hold));
        match simpler.find_map(|fewer| Some((run(simulation, &fewer).ok().filter(&matters)?, fewer))) {
            Some(found) => (report, choices) = found,
            None => return (choices, report),
        }
    }
}

/// The lowest rank whose output differs between the two reports, with its first differing line in each.
fn first_difference(reports: [&Report; 2]) -> Option<(u32, [Option<String>; 2])> {
    let [first, second] = reports.map(|report| {
        let mut lines = vec![Vec::new(); report.finish().len()];
        report
            .output()
            .iter()
            .for_each(|line| line.rank.into_iter().for_each(|rank| lines[rank as usize].push(&line.text)));
        lines
    });
    let (rank, (first, second)) = (0..).zip(first.iter().zip(&second)).find(|(_, (a, b))| a != b)?;
    let common = first.iter().zip(second).take_while(|(a, b)| a == b).count();
    Some((rank, [first, second].map(|lines| lines.get(common).map(|text| text.to_string()))))
}

/// Stops at the first fault, or after `most_runs`. `progress` is told the runs so far.
pub fn explore(simulation: &Simulation, most_runs: u64, progress: impl Fn(u64)) -> Result<Exploration, Error> {
    let (mut found, mut frontier, mut orders) = (Exploration::default(), Frontier::default(), FxHashSet::default());
    let has_buffers = simulation.settings.eager_limit != Some(0.0);
    let mut starts = [Choices::default()]
        .into_iter()
        .chain(has_buffers.then(|| Choices { is_unbuffered: true, ..Choices::default() }));
    let mut plain: Option<Report> = None;
    while let Some(choices) = starts.next().or_else(|| frontier.next()) {
        if found.runs == most_runs {
            return Ok(found);
        }
        found.runs += 1;
        progress(found.runs);
        let report = run(simulation, &choices)?;
        if report.status() != Status::Ok {
            let symptom =
                |report: &Report| (report.status(), report.findings.diagnostics.last().and_then(|it| it.span()));
            let wanted = symptom(&report);
            let (choices, report) = shrink(simulation, choices, report, |report| symptom(report) == wanted);
            return Ok(Exploration { fault: Some(Fault { choices, report }), ..found });
        }
        let mut order = report.run.order.clone();
        order.sort_by_key(|seen| (seen.what.rank(), seen.context));
        if orders.insert(digest((choices.is_unbuffered, order.iter().map(|seen| seen.what).collect::<Vec<_>>()))) {
            frontier.add_swaps(&choices, &order);
        }
        found.orders = orders.len();
        match &plain {
            None => plain = Some(report),
            Some(plain) if found.difference.is_none() && first_difference([plain, &report]).is_some() => {
                let (choices, report) = shrink(simulation, choices, report, |it| {
                    it.status() == Status::Ok && first_difference([plain, it]).is_some()
                });
                found.difference =
                    first_difference([plain, &report]).map(|(rank, lines)| Difference { choices, rank, lines });
            }
            Some(_) => {}
        }
    }
    Ok(Exploration { is_exhausted: !frontier.has_overflowed, ..found })
}

impl Choices {
    fn with(&self, hold: Hold) -> Choices {
        let mut choices = self.clone();
        choices.holds.0.push(hold);
        choices.holds.0.sort_unstable();
        choices.holds.0.dedup();
        choices
    }
}
