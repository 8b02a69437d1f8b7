//! Packs trees into the lanes of an overlay, by multiplicative weights.
//!
//! The aim is the time of the busiest lane, made smooth as a soft maximum, plus the mean time down a tree. Each tree is
//! grown by Prim's algorithm under the prices that follow from that: a lane's is exponential in its load. Then every
//! tree is taken out and grown again, with steeper prices each time. Where latency outweighs the load, trees stay shallow.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Delays;
use super::overlay::{Arc, Overlay};

/// For each pass: a lane's price grows by the factor e^steepness from no load to that of the busiest lane.
const STEEPNESSES: [f64; 3] = [8.0, 30.0, 100.0];
/// The price of an arc that no tree uses yet, as a part of a full lane's. Each further connection on a lane
/// slows the others' segments, and so the filling of the pipelines.
const OPENING: f64 = 0.2;
/// A segment shares its lanes on the way, so it takes about this many times as long down a tree as it would alone.
const DEPTH_WEIGHT: f64 = 3.0;
/// Beyond this exponent prices grow linearly, so that they stay finite.
const LARGEST_EXPONENT: f64 = 30.0;
/// 2⁶⁴ over the golden ratio.
const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

pub struct Tree {
    /// The source's number among the sources.
    pub source: usize,
    /// Indices of arcs, each after that which leads to its parent.
    pub arcs: Vec<u32>,
}

/// The trees of all sources: first one of each, then a second one of each, and so on.
pub struct Forest {
    pub sources: usize,
    pub trees: Vec<Tree>,
}

/// The lanes' loads and prices. Each rank's processor is a lane too, after those of the overlay.
struct Market<'m> {
    overlay: &'m Overlay,
    /// The seconds that one tree's segments take of each lane, and those that all trees so far do.
    steps: Vec<f64>,
    loads: Vec<f64>,
    /// What a further step would add to the soft maximum, before it is divided by `total_weight`.
    prices: Vec<f64>,
    total_weight: f64,
    /// For each arc, how many trees use it, and what it costs more while none does.
    users: Vec<u32>,
    opening: f64,
    /// The load that counts as full, and the load by which a price grows e-fold.
    full: f64,
    scale: f64,
}

impl Market<'_> {
    fn weight(&self, load: f64) -> f64 {
        let exponent = (load - self.full) / self.scale;
        libm::exp(exponent.min(LARGEST_EXPONENT)) * (1.0 + (exponent - LARGEST_EXPONENT).max(0.0))
    }

    fn reprice(&mut self, lane: usize) -> f64 {
        let weight = self.weight(self.loads[lane]);
        self.prices[lane] = (self.weight(self.loads[lane] + self.steps[lane]) - weight) * self.scale;
        weight
    }

    /// Sets all prices anew. The busiest lane counts as full, if its load is at least `least`.
    fn reprice_all(&mut self, least: f64, steepness: f64) {
        self.full = self.loads.iter().copied().fold(least, f64::max);
        self.scale = self.full / steepness;
        let (mut total, mut weighted_rates) = (0.0, 0.0);
        for lane in 0..self.loads.len() {
            if self.steps[lane] > 0.0 {
                let weight = self.reprice(lane);
                (total, weighted_rates) = (total + weight, weighted_rates + weight / self.steps[lane]);
            }
        }
        self.total_weight = total.max(1.0);
        self.opening = if total > 0.0 { OPENING * total / weighted_rates } else { 0.0 };
    }

    fn lanes<'a>(overlay: &'a Overlay, arc: &Arc) -> impl Iterator<Item = usize> + use<'a> {
        let processors = [arc.parent, arc.child].map(|rank| overlay.capacities.len() + rank as usize);
        overlay.lanes(arc).iter().map(|&lane| lane as usize).chain(processors)
    }

    fn price(&self, arc: usize) -> f64 {
        let opening = if self.users[arc] == 0 { self.opening } else { 0.0 };
        Market::lanes(self.overlay, &self.overlay.arcs[arc]).fold(opening, |sum, lane| sum + self.prices[lane])
    }

    fn take(&mut self, arc: usize) {
        self.users[arc] += 1;
        for lane in Market::lanes(self.overlay, &self.overlay.arcs[arc]) {
            if self.steps[lane] > 0.0 {
                self.loads[lane] += self.steps[lane];
                self.reprice(lane);
            }
        }
    }

    /// Takes a tree's load off the lanes. Their prices are out of date until [`Market::reprice_all`].
    fn give_back(&mut self, tree: &Tree) {
        let overlay = self.overlay;
        tree.arcs.iter().for_each(|&arc| self.users[arc as usize] -= 1);
        for lane in tree.arcs.iter().flat_map(|&arc| Market::lanes(overlay, &overlay.arcs[arc as usize])) {
            self.loads[lane] -= self.steps[lane];
        }
    }

    /// Grows a tree over the ranks that are `needed`, or gives one that it cannot reach. `times` has a segment's time
    /// on each arc, and a second further down the tree costs as much as `depth_price` seconds of the soft maximum.
    fn grow(&mut self, source: u32, needed: &[bool], times: &[f64], depth_price: f64) -> Result<Vec<u32>, u32> {
        let (overlay, depth_price) = (self.overlay, depth_price * self.total_weight);
        let mut arrivals = vec![f64::INFINITY; needed.len()];
        arrivals[source as usize] = 0.0;
        let mut missing = (0..).zip(needed).filter(|(rank, is_needed)| **is_needed && *rank != source).count();
        // No cost is negative, so their bits sort as they do. Prices only rise, so a stale cost is too low.
        let cost = |market: &Market, arrivals: &[f64], index: usize| {
            let arc = &overlay.arcs[index];
            (market.price(index) + depth_price * (arrivals[arc.parent as usize] + times[index])).to_bits()
        };
        let (mut frontier, mut arcs, mut newest) = (BinaryHeap::new(), Vec::new(), source);
        while missing > 0 {
            let open = overlay.arcs_of(newest).filter(|&it| arrivals[overlay.arcs[it].child as usize].is_infinite());
            frontier.extend(open.map(|index| Reverse((cost(self, &arrivals, index), index))));
            let index = loop {
                let unreached = || (0..).zip(needed).find(|(rank, it)| **it && arrivals[*rank as usize].is_infinite());
                let Reverse((stale, index)) = frontier.pop().ok_or_else(|| unreached().map_or(source, |it| it.0))?;
                if arrivals[overlay.arcs[index].child as usize].is_infinite() {
                    match cost(self, &arrivals, index) {
                        fresh if fresh > stale => frontier.push(Reverse((fresh, index))),
                        _ => break index,
                    }
                }
            };
            let arc = &overlay.arcs[index];
            (arrivals[arc.child as usize], newest) = (arrivals[arc.parent as usize] + times[index], arc.child);
            missing -= usize::from(needed[arc.child as usize]);
            self.take(index);
            arcs.push(index as u32);
        }
        Ok(self.prune(arcs, needed))
    }

    /// Cuts off the branches that lead to no needed rank.
    fn prune(&mut self, arcs: Vec<u32>, needed: &[bool]) -> Vec<u32> {
        let mut is_useful = needed.to_vec();
        let (mut kept, cut): (Vec<u32>, Vec<u32>) = arcs.into_iter().rev().partition(|&index| {
            let Arc { parent, child, .. } = self.overlay.arcs[index as usize];
            is_useful[parent as usize] |= is_useful[child as usize];
            is_useful[child as usize]
        });
        self.give_back(&Tree { source: 0, arcs: cut });
        kept.reverse();
        kept
    }
}

impl Forest {
    /// Gives each source `each` trees, for `pieces` segments of so many bytes. Fails with a source and a rank that it
    /// cannot reach.
    pub fn pack(
        overlay: &Overlay,
        sources: &[u32],
        targets: Option<&[u32]>,
        [each, pieces]: [usize; 2],
        bytes: f64,
        delays: Delays,
    ) -> Result<Forest, [u32; 2]> {
        let is_needed = |rank: u32| targets.is_none_or(|targets| targets.binary_search(&rank).is_ok());
        let needed: Vec<bool> = (0..overlay.ranks()).map(is_needed).collect();
        let once: Vec<f64> = overlay.capacities.iter().map(|it| bytes / it).chain(overlay.overheads.clone()).collect();
        let slowest_step = |arc: &Arc| Market::lanes(overlay, arc).map(|lane| once[lane]).fold(0.0, f64::max);
        let time = |arc: &Arc| {
            let [from, to] = overlay.ends(arc);
            let overheads = overlay.overheads[from as usize] + overlay.overheads[to as usize];
            slowest_step(arc) + overheads + delays(from, arc.latency, bytes).iter().sum::<f64>()
        };
        let times: Vec<f64> = overlay.arcs.iter().map(time).collect();

        let repeats = (pieces / each) as f64;
        // One tree keeps some lane of each needed rank's quickest arc busy for this long.
        let mut quickest = vec![f64::INFINITY; needed.len()];
        overlay
            .arcs
            .iter()
            .for_each(|arc| quickest[arc.child as usize] = quickest[arc.child as usize].min(slowest_step(arc)));
        let reachable = quickest.iter().zip(&needed).filter(|(step, is_needed)| **is_needed && step.is_finite());
        let least = reachable.map(|(step, _)| step * repeats).fold(1e-30, f64::max);

        let steps: Vec<f64> = once.iter().map(|step| step * repeats).collect();
        let (loads, prices) = (vec![0.0; steps.len()], vec![0.0; steps.len()]);
        let users = vec![0; times.len()];
        let mut market =
            Market { overlay, steps, loads, prices, users, opening: 0.0, total_weight: 1.0, full: least, scale: least };
        let mut trees: Vec<Tree> =
            (0..each * sources.len()).map(|it| Tree { source: it % sources.len(), arcs: Vec::new() }).collect();
        let depth_price = DEPTH_WEIGHT / (trees.len() * needed.len()) as f64;
        for steepness in STEEPNESSES {
            for tree in &mut trees {
                let (source, full) = (sources[tree.source], market.loads.iter().copied().fold(least, f64::max));
                market.give_back(tree);
                market.reprice_all(full, steepness);
                tree.arcs = market.grow(source, &needed, &times, depth_price).map_err(|rank| [source, rank])?;
            }
        }
        // Trees that were grown one after another are often alike. Dealt out by the golden ratio, they load each lane
        // evenly over time.
        let mut turns: Vec<(u64, Tree)> =
            (0..).map(|it: u64| it / sources.len() as u64).map(|it| it.wrapping_mul(GOLDEN)).zip(trees).collect();
        turns.sort_by_key(|(turn, _)| *turn);
        let trees = turns.into_iter().map(|(_, tree)| tree).collect();
        Ok(Forest { sources: sources.len(), trees })
    }
}
