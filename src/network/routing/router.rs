//! Routes of least latency, then of fewest hops.
//!
//! Most of a network is trees that hang off a small core. Routes in a tree need no search, so the trees are peeled
//! off first. The core is searched from each source only as far as asked, and resumed when asked for more.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use rustc_hash::FxHashMap;

use crate::base::arenas::{NONE, prefetch};
use crate::network::topology::domains::{Domains, Finder};
use crate::network::topology::wiring::{Wiring, wiring_of};
use crate::network::topology::{Edge, Hop, Memories, Route, Topology};

/// The way from a node towards the core. Nodes of the core, and the roots of free trees, have depth 0.
#[derive(Clone, Copy)]
struct Branch {
    parent: u32,
    hop: Hop,
    depth: u32,
}

/// A route's latency in half femtoseconds, then its length in half hops, since each edge of a bus is half a link. Whole
/// numbers make sums tie that are equal on paper.
type Distance = (u128, u32);

/// Dijkstra's search from one node of the core, which can be resumed.
#[derive(Clone, Default)]
struct Search {
    /// The shortest way found to each node so far: its length, and its last step.
    reached: FxHashMap<NodeIndex, (Distance, NodeIndex, Hop)>,
    frontier: BinaryHeap<Reverse<(Distance, NodeIndex)>>,
}

/// The searches are forgotten when they have reached this many nodes in all.
const KEPT_NODES: usize = 4_000_000;

/// Finds the routes of one topology, and keeps its searches.
#[derive(Clone)]
pub struct Router {
    /// For each node, its way towards the core.
    branches: Vec<Branch>,
    /// The graph that is left when the trees have been peeled off.
    core: DiGraph<(), (Hop, Distance)>,
    core_nodes: FxHashMap<u32, NodeIndex>,
    searches: FxHashMap<NodeIndex, Search>,
    reached_nodes: usize,
    has_bus: bool,
    wirings: Vec<Wiring>,
    /// The declared routes of a platform or table, and their finder.
    declared: Option<(Arc<Domains>, Finder)>,
    memories: Vec<Memories>,
    /// Whether all routes are searched for, as there are no `wirings`, `declared` routes or `memories`.
    searches_all: bool,
    /// The second half of the route being found, backwards.
    descent: Route,
}

impl Router {
    pub fn new(topology: &Topology) -> Router {
        let wirings = topology.wirings.clone();
        let is_searched = |edge: &&Edge| {
            let next = wirings.get(wirings.partition_point(|wiring| wiring.links.end <= edge.link));
            topology.domains.is_none() && !next.is_some_and(|wiring| wiring.links.contains(&edge.link))
        };
        let searches_all = wirings.is_empty() && topology.domains.is_none();
        let edges: Cow<[Edge]> = if searches_all {
            topology.edges.as_slice().into()
        } else {
            topology.edges.iter().filter(is_searched).copied().collect()
        };
        let (branches, in_tree) = peel(topology, &edges);
        let (mut core, mut core_nodes) = (DiGraph::default(), FxHashMap::default());
        for (edge, _) in edges.iter().zip(in_tree).filter(|(_, in_tree)| !in_tree) {
            let [a, b] = edge.ends.map(|node| *core_nodes.entry(node).or_insert_with(|| core.add_node(())));
            let spec = topology.links.get(edge.link);
            // A route crosses two edges of a bus.
            let halves = if edge.on_bus { 1 } else { 2 };
            let distance = (u128::from(halves) * (spec.latency * 1e15).round().min(1e28) as u128, halves);
            let hop = Hop::leaving(edge, edge.ends[0]);
            core.add_edge(a, b, (hop, distance));
            if !spec.one_way {
                core.add_edge(b, a, (hop.reversed(), distance));
            }
        }
        let has_bus = topology.edges.iter().any(|edge| edge.on_bus);
        Router {
            branches,
            core,
            core_nodes,
            searches: FxHashMap::default(),
            reached_nodes: 0,
            has_bus,
            wirings,
            declared: topology.domains.clone().map(|domains| (domains, Finder::default())),
            memories: topology.memories.clone(),
            searches_all: searches_all && topology.memories.is_empty(),
            descent: Route::new(),
        }
    }

    #[inline]
    pub fn prefetch(&self, node: u32) {
        prefetch::<1, _>(&self.branches[node as usize]);
    }

    /// The link from a node in a tree towards the core.
    #[inline]
    pub fn first_link(&self, node: u32) -> Option<u32> {
        let Branch { hop, depth, .. } = self.branches[node as usize];
        (depth > 0).then_some(hop.link())
    }

    /// Fills `route` with the hops from one node to another, and says whether there is a way.
    #[inline]
    pub fn find(&mut self, from: u32, to: u32, route: &mut Route) -> bool {
        route.clear();
        if self.searches_all { self.search(from, to, route) } else { self.find_beyond_searching(from, to, route) }
    }

    /// As [`Router::find`], for a topology with routes that are declared, or that belong to fabrics or memories.
    fn find_beyond_searching(&mut self, from: u32, to: u32, route: &mut Route) -> bool {
        if let Some(memory) = self.memory_between(from, to) {
            route.push(Hop::new(memory, false));
            return true;
        }
        if let Some((domains, finder)) = &mut self.declared {
            return finder.find(domains, from, to, route);
        }
        let [first, last] = [from, to].map(|node| wiring_of(&self.wirings, node).filter(|_| from != to));
        if let Some(wiring) = first.filter(|wiring| wiring.has_host(to)) {
            wiring.add_route(from, Some(to), route);
            return true;
        }
        let [exit, entry] = [first.map_or(from, Wiring::gateway), last.map_or(to, Wiring::gateway)];
        first.into_iter().for_each(|wiring| wiring.add_route(from, None, route));
        let found = exit == entry || self.search(exit, entry, route);
        wiring_of(&self.wirings, to)
            .filter(|_| from != to)
            .into_iter()
            .for_each(|it| it.add_route_from_gateway(to, route));
        found
    }

    /// The link of the host's memory, if the two nodes are one host that has such a link.
    #[inline]
    pub fn memory_between(&self, from: u32, to: u32) -> Option<u32> {
        if from != to {
            return None;
        }
        let memories = self.memories.get(self.memories.partition_point(|memories| memories.nodes.end <= from))?;
        memories.nodes.contains(&from).then(|| memories.first_link + from - memories.nodes.start)
    }

    /// Adds the hops through trees and core to `route`, and says whether there is a way.
    #[inline]
    fn search(&mut self, from: u32, to: u32, route: &mut Route) -> bool {
        let (up, down) = (self.branches[from as usize], self.branches[to as usize]);
        if up.parent == down.parent && up.depth > 0 && up.hop.link() != down.hop.link() {
            route.extend([up.hop, down.hop.reversed()]);
            return true;
        }
        let mut descent = std::mem::take(&mut self.descent);
        let found = self.climb(from, to, route, &mut descent);
        descent.clear();
        self.descent = descent;
        found
    }

    /// Fills `back` with the route that is opposite to `route`, or empties it if there is none.
    #[inline]
    pub fn find_reverse(&mut self, from: u32, to: u32, route: &[Hop], back: &mut Route) {
        back.clear();
        if self.searches_all && self.core_nodes.is_empty() {
            back.extend(route.iter().rev().map(|hop| hop.reversed()));
        } else if self.memory_between(from, to).is_some() || !self.find(to, from, back) {
            back.clear();
        }
    }

    /// Climbs from both nodes towards the core until they meet, or else crosses the core between them.
    fn climb(&mut self, mut from: u32, mut to: u32, route: &mut Route, descent: &mut Route) -> bool {
        while from != to {
            let (up, down) = (self.branches[from as usize], self.branches[to as usize]);
            if up.depth > down.depth {
                route.push(up.hop);
                from = up.parent;
            } else if down.depth > 0 {
                descent.push(down.hop.reversed());
                to = down.parent;
            } else if self.cross_core(from, to, descent).is_some() {
                break;
            } else {
                return false;
            }
        }
        route.extend(descent.iter().rev());
        if self.has_bus {
            route.dedup_by_key(|hop| hop.link());
        }
        true
    }

    /// Adds the hops between two nodes of the core to `backwards`, the last first.
    fn cross_core(&mut self, from: u32, to: u32, backwards: &mut Route) -> Option<()> {
        let (source, mut node) = (*self.core_nodes.get(&from)?, *self.core_nodes.get(&to)?);
        if self.reached_nodes > KEPT_NODES {
            self.searches.clear();
            self.reached_nodes = 0;
        }
        let search = self.searches.entry(source).or_insert_with(|| {
            let reached = FxHashMap::from_iter([(source, ((0, 0), source, Hop::NONE))]);
            Search { reached, frontier: [Reverse(((0, 0), source))].into() }
        });
        let before = search.reached.len();
        search.settle(&self.core, node);
        self.reached_nodes += search.reached.len() - before;
        while node != source {
            let &(_, previous, hop) = search.reached.get(&node)?;
            backwards.push(hop);
            node = previous;
        }
        Some(())
    }
}

impl Search {
    /// Dijkstra's algorithm, until the way to `target` cannot improve.
    fn settle(&mut self, core: &DiGraph<(), (Hop, Distance)>, target: NodeIndex) {
        while let Some(&Reverse((distance, node))) = self.frontier.peek()
            && self.reached.get(&target).is_none_or(|(best, ..)| *best > distance)
        {
            self.frontier.pop();
            if self.reached[&node].0 < distance {
                continue;
            }
            for edge in core.edges(node) {
                let (hop, length) = *edge.weight();
                let further = (distance.0 + length.0, distance.1 + length.1);
                // Of parallel links that tie, the one declared first wins.
                let improves = |&(best, via, old): &(Distance, NodeIndex, Hop)| {
                    further < best || (further == best && via == node && hop < old)
                };
                if self.reached.get(&edge.target()).is_none_or(improves) {
                    self.reached.insert(edge.target(), (further, node, hop));
                    self.frontier.push(Reverse((further, edge.target())));
                }
            }
        }
    }
}

/// Peels off the trees, by removing nodes with a single two-way edge until none is left. Gives each node's branch, and
/// for each edge whether it lies in a tree.
fn peel(topology: &Topology, edges: &[Edge]) -> (Vec<Branch>, Vec<bool>) {
    // For each node, how many edges it has left, and the XOR of their numbers: with one left, that edge's number.
    let mut remaining = vec![(0u32, 0u32); topology.nodes as usize];
    for (number, edge) in (0..).zip(edges) {
        for end in edge.ends {
            let (count, numbers) = &mut remaining[end as usize];
            *count += 1 + u32::from(topology.links.get(edge.link).one_way);
            *numbers ^= number;
        }
    }
    let mut branches = vec![Branch { parent: NONE, hop: Hop::NONE, depth: 0 }; remaining.len()];
    let mut in_tree = vec![false; edges.len()];
    let mut peeled: Vec<u32> = (0..topology.nodes).filter(|&node| remaining[node as usize].0 == 1).collect();
    let mut next = 0;
    while let Some(&node) = peeled.get(next) {
        next += 1;
        let (1, number) = remaining[node as usize] else { continue };
        let edge = &edges[number as usize];
        let parent = edge.ends[0] ^ edge.ends[1] ^ node;
        branches[node as usize] = Branch { parent, hop: Hop::leaving(edge, node), depth: 0 };
        in_tree[number as usize] = true;
        let (count, numbers) = &mut remaining[parent as usize];
        (*count, *numbers) = (*count - 1, *numbers ^ number);
        if *count == 1 {
            peeled.push(parent);
        }
    }
    for &node in peeled.iter().rev() {
        if let Some(parent) = branches.get(branches[node as usize].parent as usize) {
            branches[node as usize].depth = parent.depth + 1;
        }
    }
    (branches, in_tree)
}
