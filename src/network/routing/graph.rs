//! Shortest routes over a set of edges.
//!
//! Most of a network is trees that hang off a small core. Routes in a tree need no search, so the trees are peeled
//! off first.

use rustc_hash::FxHashSet;

use super::Ways;
use super::core::Core;
use crate::base::arenas::{NONE, prefetch};
use crate::network::topology::{Edge, Hop, Outages, Route, Topology};

/// The way from a node towards the core. Nodes of the core, and the roots of free trees, have depth 0.
#[derive(Clone, Copy)]
struct Branch {
    parent: u32,
    hop: Hop,
    depth: u32,
}

#[derive(Clone)]
pub struct Graph {
    /// For each node, its way towards the core.
    branches: Vec<Branch>,
    core: Core,
    buses: FxHashSet<u32>,
    /// The second half of the route being found, backwards.
    descent: Route,
}

impl Graph {
    /// Routes pass through the hosts that have `transit`, and through all other nodes.
    pub fn new(topology: &Topology, edges: &[Edge]) -> Graph {
        let all_forward = topology.hosts.distinct().all(|host| host.transit);
        let forwards = |node| all_forward || topology.host_at(node).is_none_or(|host| topology.hosts.get(host).transit);
        let (branches, in_tree) = peel(topology, edges, forwards);
        let in_core = edges.iter().zip(in_tree).filter(|(_, in_tree)| !in_tree).map(|(edge, _)| edge);
        let buses = edges.iter().filter(|edge| edge.on_bus).map(|edge| edge.link).collect();
        Graph { branches, core: Core::new(topology, in_core, forwards), buses, descent: Route::new() }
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

    /// The node at which the node's tree hangs off the core.
    pub fn root(&self, mut node: u32) -> u32 {
        while self.branches[node as usize].depth > 0 {
            node = self.branches[node as usize].parent;
        }
        node
    }

    /// The number of steps between the nodes of the core, which is what a search costs at most.
    #[inline]
    pub fn core_size(&self) -> usize {
        self.core.size()
    }

    /// Lets routes go round what is down, where they can. In a tree they cannot.
    pub fn avoid(&mut self, outages: &Outages) {
        self.core.avoid(outages);
    }

    /// Adds the hops through trees and core to `route`, and says whether there is a way.
    #[inline]
    pub fn add_route(&mut self, from: u32, to: u32, route: &mut Route) -> bool {
        let (up, down) = (self.branches[from as usize], self.branches[to as usize]);
        if up.parent == down.parent && up.depth > 0 && up.hop.link() != down.hop.link() {
            route.extend([up.hop, down.hop.reversed()]);
            return true;
        }
        self.descent.clear();
        let [exit, entry] = climb(&self.branches, [from, to], route, &mut self.descent);
        if exit != entry && self.core.add_route_backwards(exit, entry, &mut self.descent).is_none() {
            return false;
        }
        route.extend(self.descent.iter().rev());
        if !self.buses.is_empty() {
            route.dedup_by_key(|hop| hop.link());
        }
        true
    }

    /// Continues `ways` by all shortest routes from one node to another, and says whether there is one.
    pub fn add_ways(&mut self, from: u32, to: u32, ways: &mut Ways) -> bool {
        let (mut ascent, mut descent) = (Route::new(), Route::new());
        let [exit, entry] = climb(&self.branches, [from, to], &mut ascent, &mut descent);
        // A route crosses two edges of a bus, of which the one towards the bus counts.
        let crossed = |hop: Hop| Some(hop).filter(|hop| hop.direction() == 0 || !self.buses.contains(&hop.link()));
        ways.add_route(ascent.into_iter().filter_map(crossed));
        if exit != entry {
            let Some(steps) = self.core.shortest_steps(exit, entry) else { return false };
            ways.add_graph([exit, entry], steps.into_iter().map(|(ends, hop)| (ends, crossed(hop))));
        }
        ways.add_route(descent.into_iter().rev().filter_map(crossed));
        true
    }
}

/// Climbs from both nodes towards the core, and gives the nodes that it gets to: the same one, or two of depth 0.
#[inline]
fn climb(branches: &[Branch], [mut from, mut to]: [u32; 2], ascent: &mut Route, descent: &mut Route) -> [u32; 2] {
    while from != to {
        let (up, down) = (branches[from as usize], branches[to as usize]);
        if up.depth > down.depth {
            ascent.push(up.hop);
            from = up.parent;
        } else if down.depth > 0 {
            descent.push(down.hop.reversed());
            to = down.parent;
        } else {
            break;
        }
    }
    [from, to]
}

/// Peels off the trees, by removing nodes with a single two-way edge to a node that `forwards`, until none is left. Gives
/// each node's branch, and for each edge whether it lies in a tree.
fn peel(topology: &Topology, edges: &[Edge], forwards: impl Fn(u32) -> bool) -> (Vec<Branch>, Vec<bool>) {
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
        if !forwards(parent) {
            continue;
        }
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
