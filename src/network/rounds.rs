//! Estimates the time of rounds of transfers on their routes, in a few steps for each link that they cross.
//!
//! Each rank has a clock, and joins a round when it is through with those before. Transfers of one round share their
//! lanes. One that comes early for its receiver delays what that is still receiving. Otherwise rounds do not affect each
//! other, except that the whole takes at least as long as its busiest lane.

use rustc_hash::{FxHashMap, FxHashSet};

use super::sharing::Lane;
use super::topology::{DeclaredRoute, LOOPBACK_BANDWIDTH, Medium, least_bandwidth};

/// A cut is looked for among so many links at either end of the routes.
const CUT_DEPTH: usize = 4;

pub struct Transfer {
    pub from: usize,
    pub to: usize,
    pub bytes: f64,
    pub route: DeclaredRoute,
    /// The seconds before its first byte moves, and those from its last byte until it arrives.
    pub waits: [f64; 2],
}

impl Transfer {
    /// The seconds for which its bytes move if nothing else does.
    fn alone(&self) -> f64 {
        self.bytes / usable(least_bandwidth(self.route.iter().map(|(_, link)| link)))
    }
}

/// A link that is declared without bandwidth counts as very slow.
fn usable(bandwidth: f64) -> f64 {
    bandwidth.max(1.0)
}

/// What the transfers of one round ask of the lanes, which are numbered within the round.
struct Loads {
    /// For each transfer, its lanes and the seconds that it takes of each.
    uses: Vec<Vec<(usize, f64)>>,
    /// For each lane, the number of its transfers and the sum of their seconds.
    lanes: Vec<(f64, f64)>,
}

impl Loads {
    /// The seconds that a transfer needs to cross a lane, if all start together and get equal shares.
    fn crossing(&self, (lane, own): (usize, f64)) -> f64 {
        let (count, sum) = self.lanes[lane];
        sum.min(count * own)
    }
}

pub struct Estimate {
    /// The seconds that each rank spends on a message.
    overheads: Vec<f64>,
    clocks: Vec<f64>,
    /// For each rank, the sender of its latest transfer, and when that has drained from the last lane of its route.
    inbound: Vec<(usize, f64)>,
    /// The seconds for which all rounds so far keep each lane busy.
    busy: FxHashMap<Lane, f64>,
}

impl Estimate {
    pub fn new(overheads: Vec<f64>) -> Estimate {
        let (clocks, inbound) = (vec![0.0; overheads.len()], vec![(0, 0.0); overheads.len()]);
        Estimate { clocks, inbound, overheads, busy: FxHashMap::default() }
    }

    pub fn seconds(&self) -> f64 {
        self.clocks.iter().chain(self.busy.values()).copied().fold(0.0, f64::max)
    }

    /// Adds `times` rounds, in each of which a rank starts all its transfers and waits for all that it is part of.
    pub fn add_rounds(&mut self, transfers: &[Transfer], times: usize) {
        let loads = self.load(transfers, times);
        let alone: Vec<f64> = transfers.iter().map(Transfer::alone).collect();
        let mut order: Vec<usize> = (0..transfers.len()).collect();
        self.hold_up_receivers(transfers, &loads);
        for _ in 0..times {
            let starts: Vec<f64> = transfers.iter().map(|it| self.spend_overhead(it.from, 0.0) + it.waits[0]).collect();
            // However a lane is shared, it has drained by the time at which it would serve its transfers in turn.
            let mut drained = vec![0.0_f64; loads.lanes.len()];
            order.sort_by(|&a, &b| starts[a].total_cmp(&starts[b]));
            for &index in &order {
                for &(lane, own) in &loads.uses[index] {
                    drained[lane] = drained[lane].max(starts[index]) + own;
                }
            }
            let end = |index: usize| {
                let crossed = loads.uses[index].iter().map(|&it| drained[it.0].min(starts[index] + loads.crossing(it)));
                crossed.fold(starts[index] + alone[index], f64::max)
            };
            let ends: Vec<f64> = (0..transfers.len()).map(end).collect();
            let arrival = |index: usize| ends[index] + transfers[index].waits[1];
            order.sort_by(|&a, &b| arrival(a).total_cmp(&arrival(b)));
            for &index in &order {
                self.spend_overhead(transfers[index].to, arrival(index));
            }
            for ((transfer, uses), end) in transfers.iter().zip(&loads.uses).zip(ends) {
                self.delay(transfer.from, end);
                self.inbound[transfer.to] = (transfer.from, uses.last().map_or(0.0, |(lane, _)| drained[*lane]));
            }
        }
    }

    /// A sender that is ahead takes half of the last lane from a transfer that its receiver is still waiting for.
    fn hold_up_receivers(&mut self, transfers: &[Transfer], loads: &Loads) {
        let clocks = self.clocks.clone();
        for (transfer, uses) in transfers.iter().zip(&loads.uses) {
            let (earlier_sender, drained) = self.inbound[transfer.to];
            if let Some((_, own)) = uses.last().filter(|_| earlier_sender != transfer.from) {
                self.clocks[transfer.to] += (drained - clocks[transfer.from] - transfer.waits[0]).clamp(0.0, *own);
            }
        }
    }

    /// Adds a pipeline: each transfer is made `segments` times, and passes on what those before it have brought.
    pub fn add_pipeline(&mut self, transfers: &[Transfer], segments: usize) {
        let loads = self.load(transfers, segments);
        // When each rank has its first segment. Its clock says when it has its last.
        let mut firsts = self.clocks.clone();
        for (transfer, uses) in transfers.iter().zip(&loads.uses) {
            let Transfer { from, to, waits, .. } = *transfer;
            let (starting, arriving) = (self.overheads[from] + waits[0], waits[1] + self.overheads[to]);
            let moving = uses.iter().map(|&it| loads.crossing(it)).fold(transfer.alone(), f64::max);
            let gap = (starting + moving).max(2.0 * self.overheads[from]);
            let [first, last] = [firsts[from], self.clocks[from]].map(|ready| ready + starting + transfer.alone());
            let last = last.max(first + gap * segments.saturating_sub(1) as f64);
            firsts[to] = firsts[to].max(first + arriving);
            self.delay(from, last);
            self.delay(to, last + arriving);
        }
    }

    fn delay(&mut self, rank: usize, until: f64) {
        self.clocks[rank] = self.clocks[rank].max(until);
    }

    /// Lets the rank spend its overhead, from `earliest` on. Gives the time at which it is done.
    fn spend_overhead(&mut self, rank: usize, earliest: f64) -> f64 {
        self.clocks[rank] = self.clocks[rank].max(earliest) + self.overheads[rank];
        self.clocks[rank]
    }

    fn load(&mut self, transfers: &[Transfer], times: usize) -> Loads {
        let mut loads = Loads { uses: Vec::new(), lanes: Vec::new() };
        let mut numbers = FxHashMap::default();
        for transfer in transfers {
            let mut uses = Vec::new();
            for (hop, link) in transfer.route.iter().filter(|(_, link)| link.medium != Medium::Unshared) {
                let (lane, seconds) = (Lane::of(*hop, link), transfer.bytes / usable(link.bandwidth));
                let number = *numbers.entry(lane).or_insert_with(|| {
                    loads.lanes.push((0.0, 0.0));
                    loads.lanes.len() - 1
                });
                loads.lanes[number].0 += 1.0;
                loads.lanes[number].1 += seconds;
                *self.busy.entry(lane).or_default() += seconds * times as f64;
                uses.push((number, seconds));
            }
            loads.uses.push(uses);
        }
        loads
    }
}

/// A rate that one transfer on each of these routes cannot exceed together. The links at one distance from the routes'
/// starts are a cut, and so are those at one distance from their ends; this is the narrowest such cut.
pub fn cut_bandwidth(routes: &[DeclaredRoute]) -> f64 {
    let cut = |depth: usize, is_from_end: bool| {
        let mut seen = FxHashSet::default();
        let added = |route: &DeclaredRoute| {
            let Some(last) = route.len().checked_sub(1) else { return LOOPBACK_BANDWIDTH };
            let (hop, link) = &route[if is_from_end { last.saturating_sub(depth) } else { last.min(depth) }];
            if link.medium == Medium::Unshared || seen.insert(Lane::of(*hop, link)) { link.bandwidth } else { 0.0 }
        };
        routes.iter().map(added).sum::<f64>()
    };
    usable((0..CUT_DEPTH).flat_map(|depth| [cut(depth, false), cut(depth, true)]).fold(f64::INFINITY, f64::min))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::network::topology::{Hop, LinkSpec};

    /// From one host of a switch to another, over links of 10B/s, with a latency of 1s in all.
    fn across_switch(from: usize, to: usize, bytes: f64) -> Transfer {
        let link = LinkSpec { bandwidth: 10.0, ..LinkSpec::PLAIN };
        let route = vec![(Hop::new(from as u32, false), link), (Hop::new(to as u32, true), link)];
        Transfer { from, to, bytes, route, waits: [0.0, 1.0] }
    }

    #[test]
    fn transfers_of_a_round_share_a_lane() {
        let mut estimate = Estimate::new(vec![0.0; 3]);
        estimate.add_rounds(&[across_switch(0, 1, 10.0), across_switch(0, 2, 30.0)], 1);
        // Both move at 5B/s for 2s, and the larger one then has 20B left.
        assert_eq!(estimate.clocks, [4.0, 3.0, 5.0]);
    }

    #[test]
    fn a_rank_joins_a_round_when_it_is_through_with_the_last() {
        let mut estimate = Estimate::new(vec![0.5; 2]);
        estimate.add_rounds(&[across_switch(0, 1, 20.0), across_switch(1, 0, 20.0)], 3);
        assert_eq!(estimate.seconds(), 3.0 * (0.5 + 2.0 + 1.0 + 0.5));
    }

    #[test]
    fn an_early_transfer_delays_its_receiver() {
        let mut estimate = Estimate::new(vec![0.0; 4]);
        estimate.add_rounds(&[across_switch(0, 1, 50.0)], 1);
        estimate.add_rounds(&[across_switch(2, 1, 20.0), across_switch(1, 3, 10.0)], 1);
        // Rank 1 has the first transfer when all 70B have crossed its link, and only then starts its own.
        assert_eq!(estimate.clocks[3], (7.0 + 1.0) + (1.0 + 1.0));
    }

    #[test]
    fn a_pipeline_fills_once() {
        let mut estimate = Estimate::new(vec![0.0; 3]);
        estimate.add_pipeline(&[across_switch(0, 1, 20.0), across_switch(1, 2, 20.0)], 5);
        assert_eq!(estimate.seconds(), 2.0 * (2.0 + 1.0) + 4.0 * 2.0);
    }

    #[test]
    fn a_cut_counts_each_lane_once() {
        let routes = |pairs: &[[usize; 2]]| Vec::from_iter(pairs.iter().map(|&[a, b]| across_switch(a, b, 0.0).route));
        assert_eq!(cut_bandwidth(&routes(&[[0, 1], [0, 2], [0, 3]])), 10.0);
        assert_eq!(cut_bandwidth(&routes(&[[0, 3], [0, 4], [1, 3], [2, 4]])), 20.0);
    }
}
