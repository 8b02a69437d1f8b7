//! What a sweep says about cost: the trade against time, and owning against renting.

use serde::Serialize;

use super::plan::{Plan, RANKS};
use super::row::Figures;
use super::summary::{Point, alike, least, sound};

/// The factor allowed in comparisons, so that rounding cannot make a point miss a bound that it meets exactly.
pub const TOLERANCE: f64 = 1.0 + 1e-12;

#[derive(Clone, Copy)]
pub struct Goals {
    pub deadline: Option<f64>,
    pub budget: Option<f64>,
}

#[derive(Serialize)]
pub struct Money {
    /// The cheapest point. `None` if nothing has a price.
    pub cheapest: Option<usize>,
    /// The Pareto frontier: the points that no other beats in both time and cost, from the fastest to the cheapest.
    pub frontier: Vec<usize>,
    pub deadline: Option<Choice>,
    pub budget: Option<Choice>,
    pub break_even: Vec<BreakEven>,
}

/// The best point within a limit, if any is.
#[derive(Serialize)]
pub struct Choice {
    pub limit: f64,
    pub point: Option<usize>,
}

#[derive(Serialize)]
pub struct BreakEven {
    pub owned: usize,
    pub rented: usize,
    /// The utilization above which owning is cheaper than renting. `None` if owning is dearer even at full use.
    pub utilization: Option<f64>,
}

impl Money {
    pub fn new(plan: &Plan, points: &[Point], goals: Goals) -> Money {
        let by_cost = || sound(points).map(|(index, time, cost)| (index, cost, time));
        let frontier = if sound(points).any(|(.., cost)| cost > 0.0) { frontier(points) } else { Vec::new() };
        Money {
            cheapest: frontier.last().copied(),
            frontier,
            deadline: goals.deadline.map(|limit| choose(by_cost(), limit)),
            budget: goals.budget.map(|limit| choose(sound(points), limit)),
            break_even: break_evens(plan, points),
        }
    }
}

/// Among `(point, key, bounded)` triples with `bounded` within `limit`, chooses the point with the least `key`.
fn choose(keyed: impl Iterator<Item = (usize, f64, f64)>, limit: f64) -> Choice {
    let within: Vec<_> = keyed.filter(|(.., bounded)| *bounded <= limit * TOLERANCE).collect();
    let lowest = within.iter().map(|(_, key, _)| *key).fold(f64::INFINITY, f64::min);
    let tied = within.into_iter().filter(|(_, key, _)| *key <= lowest * TOLERANCE);
    Choice { limit, point: least(tied.map(|(index, key, bounded)| (index, bounded, key))) }
}

fn frontier(points: &[Point]) -> Vec<usize> {
    let mut by_time: Vec<_> = sound(points).collect();
    by_time.sort_by(|a, b| a.1.total_cmp(&b.1).then(a.2.total_cmp(&b.2)));
    let mut lowest = f64::INFINITY;
    let is_cheaper = |&(.., cost): &(usize, f64, f64)| {
        let is_cheaper = cost * TOLERANCE < lowest;
        lowest = lowest.min(cost);
        is_cheaper
    };
    by_time.into_iter().filter(is_cheaper).map(|(index, ..)| index).collect()
}

/// The break-even of each owned point against each rented one that differs in just one axis group, other than `-n`.
fn break_evens(plan: &Plan, points: &[Point]) -> Vec<BreakEven> {
    let mean = |index: usize, figure: fn(&Figures) -> f64| {
        let runs = &points[index].runs;
        runs.iter().filter_map(|run| run.figures).map(figure).sum::<f64>() / runs.len() as f64
    };
    let upkeep = |index: usize| {
        let runs = &points[index].runs;
        runs.iter().map(|run| run.ownership_at_full_use).sum::<f64>() / runs.len() as f64
    };
    let choices = plan.groups.iter().filter(|group| !matches!(group[..], [axis] if plan.axes[axis].is_option(RANKS)));
    let mut found = Vec::new();
    for set in choices.flat_map(|group| alike(points, group)) {
        let (owned, mut others): (Vec<usize>, Vec<usize>) = set.into_iter().partition(|&index| upkeep(index) > 0.0);
        others.retain(|&index| mean(index, |it| it.cost_parts.rent) > 0.0);
        for (&owned, &rented) in owned.iter().flat_map(|owned| others.iter().map(move |rented| (owned, rented))) {
            let margin = mean(rented, |it| it.cost) - mean(owned, |it| it.cost - it.cost_parts.ownership);
            let utilization = (margin * TOLERANCE >= upkeep(owned)).then(|| (upkeep(owned) / margin).min(1.0));
            found.push(BreakEven { owned, rented, utilization });
        }
    }
    found.sort_by_key(|pair| (pair.owned, pair.rented));
    found
}
