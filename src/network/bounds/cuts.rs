//! Finds the cut that has the least capacity for the ranks behind it.
//!
//! Each node supplies the best rate so far for each unit of its weight. If a maximum flow to a sink cannot carry all of
//! that, its minimum cut has a lower rate, with which the search goes on (Dinkelbach's method).

use indexmap::IndexMap;
use petgraph::Direction::{self, Incoming, Outgoing};
use petgraph::algo::dinics;
use petgraph::graph::{DiGraph, EdgeReference, NodeIndex};
use petgraph::visit::EdgeRef;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::graph::{Arc, Graph};

/// Flows are in whole numbers, which cannot round. All supplies together are this many units.
const UNITS: f64 = (1u64 << 44) as f64;

#[derive(Clone)]
pub struct Cut {
    /// In rising order.
    pub links: Vec<u32>,
    pub capacity: f64,
    pub burst: f64,
    /// The weight of the nodes behind it.
    pub weight: u32,
}

impl Cut {
    /// A lane counts once, however many of the arcs stand for it.
    fn new(mut arcs: Vec<&Arc>, weight: u32) -> Cut {
        arcs.sort_by_key(|arc| arc.lane);
        arcs.dedup_by_key(|arc| arc.lane);
        let mut links: Vec<u32> = arcs.iter().filter_map(|arc| Some(arc.lane?.link())).collect();
        links.dedup();
        let (capacity, burst) = arcs.iter().fold((0.0, 0.0), |sum, arc| (sum.0 + arc.capacity, sum.1 + arc.burst));
        Cut { links, capacity, burst, weight }
    }

    /// The bytes a second for each unit of weight.
    pub fn rate(&self) -> f64 {
        self.capacity / f64::from(self.weight)
    }

    /// The nearest arcs of limited capacity that lead out of the `hosts`, or into them. None if unlimited arcs alone
    /// join one of them to another node that has `ranks`.
    pub fn around(graph: &Graph, hosts: &[NodeIndex], side: Direction, ranks: &[u32], weight: u32) -> Option<Cut> {
        let (mut open, mut seen, mut arcs) = (hosts.to_vec(), FxHashSet::default(), Vec::new());
        while let Some(node) = open.pop() {
            for edge in graph.edges_directed(node, side) {
                let [_, other] = ends(edge, side);
                if edge.weight().capacity.is_finite() {
                    arcs.push(edge.weight());
                } else if ranks[other.index()] > 0 {
                    (hosts == [other]).then_some(())?;
                } else if seen.insert(other) {
                    open.push(other);
                }
            }
        }
        Some(Cut::new(arcs, weight))
    }
}

/// An edge's tail and head, which change places if the graph is read as `Incoming`.
pub fn ends<W>(edge: EdgeReference<W>, direction: Direction) -> [NodeIndex; 2] {
    if direction == Outgoing { [edge.source(), edge.target()] } else { [edge.target(), edge.source()] }
}

/// What a search may still spend, in about the number of arcs that it looks at.
pub struct Allowance {
    pub left: usize,
    /// Whether some work has been refused.
    pub has_run_out: bool,
}

impl Allowance {
    pub fn grants(&mut self, work: usize) -> bool {
        self.has_run_out |= work > self.left;
        self.left = self.left.saturating_sub(work);
        !self.has_run_out
    }
}

pub struct Search<'s> {
    pub graph: &'s Graph,
    /// `Outgoing` if data goes from the weights to the sinks, and `Incoming` for the mirror image.
    pub direction: Direction,
    /// Each node's class, numbered from 0. A cut never divides a class, so each is one node to the flows.
    pub classes: &'s [u32],
    pub weights: &'s [u32],
}

impl Search<'_> {
    /// The cut of the lowest rate that has one of the `sinks` ahead of it, or else `best`.
    pub fn narrowest(&self, sinks: &[NodeIndex], mut best: Option<Cut>, allowance: &mut Allowance) -> Option<Cut> {
        let source = self.classes.iter().max().map_or(0, |last| last + 1);
        let (mut capacities, mut supplies) =
            (IndexMap::<_, f64, FxBuildHasher>::default(), vec![0u32; source as usize]);
        for edge in self.graph.edge_references() {
            let [from, to] = ends(edge, self.direction).map(|node| self.classes[node.index()]);
            if from != to {
                *capacities.entry((from, to)).or_default() += edge.weight().capacity;
            }
        }
        self.classes.iter().zip(self.weights).for_each(|(&class, weight)| supplies[class as usize] += weight);
        let supplies: Vec<(u32, u32)> = (0..).zip(supplies).filter(|(_, weight)| *weight > 0).collect();
        let total = f64::from(self.weights.iter().sum::<u32>());
        let above_all = 1.0 + 2.0 * capacities.values().filter(|it| it.is_finite()).sum::<f64>();

        // Capacities are rounded up and supplies down, so that only a cut which is really narrower shows.
        let network_at = |rate: f64| {
            let units = |capacity: f64| (capacity / rate / total * UNITS).min(2.0 * UNITS).ceil() as u64;
            let arcs = capacities.iter().map(|(&(from, to), &capacity)| (from, to, units(capacity)));
            let fed = supplies.iter().map(|&(to, weight)| (source, to, (f64::from(weight) / total * UNITS) as u64));
            DiGraph::<(), u64>::from_edges(arcs.chain(fed))
        };
        let mut rate = best.as_ref().map_or(above_all, Cut::rate);
        let mut network = network_at(rate);
        for sink in sinks.iter().map(|sink| self.classes[sink.index()]) {
            while rate > 0.0 && allowance.grants(network.edge_count() * (32 + supplies.len())) {
                let is_behind = behind_minimum_cut(&network, source.into(), sink.into());
                let Some(cut) = self.cut_after(&is_behind).filter(|cut| cut.rate() < rate) else { break };
                (rate, best) = (cut.rate(), Some(cut));
                network = network_at(rate);
            }
        }
        best
    }

    /// The cut that leads out of the classes which are behind it. None if there is no such class.
    fn cut_after(&self, is_behind: &[bool]) -> Option<Cut> {
        is_behind[..is_behind.len() - 1].contains(&true).then_some(())?;
        let is_behind = |node: NodeIndex| is_behind[self.classes[node.index()] as usize];
        let weight = self.graph.node_indices().filter(|&it| is_behind(it)).map(|it| self.weights[it.index()]).sum();
        let crossing =
            self.graph.edge_references().filter(|&it| ends(it, self.direction).map(is_behind) == [true, false]);
        Some(Cut::new(crossing.map(|edge| edge.weight()).collect(), weight))
    }
}

/// For each node, whether a maximum flow leaves room for more from the source to it.
fn behind_minimum_cut(network: &DiGraph<(), u64>, source: NodeIndex, sink: NodeIndex) -> Vec<bool> {
    let (_, flows) = dinics(network, source, sink);
    let (mut is_reached, mut open) = (vec![false; network.node_count()], vec![source]);
    while let Some(node) = open.pop() {
        if !std::mem::replace(&mut is_reached[node.index()], true) {
            let onward = network.edges_directed(node, Outgoing).filter(|it| flows[it.id().index()] < *it.weight());
            let back = network.edges_directed(node, Incoming).filter(|it| flows[it.id().index()] > 0);
            open.extend(onward.map(|edge| edge.target()).chain(back.map(|edge| edge.source())));
        }
    }
    is_reached
}
