//! The core of a graph: what is left without its trees. It is searched for a route when that is asked for, and keeps
//! what it finds.

use std::collections::BinaryHeap;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::dijkstra::{Distance, Search, Step, Steps, Terrain};
use crate::base::arenas::NONE;
use crate::network::topology::{Component, Edge, Hop, Outages, Route, Topology};

/// Single routes are forgotten when they have this many hops in all, and trees when they have this many vertices.
const KEPT_HOPS: usize = 1 << 22;
const KEPT_VERTICES: usize = 1 << 24;

#[derive(Clone, Copy)]
struct Vertex {
    node: u32,
    /// Whether routes may pass through it while it is up.
    forwards: bool,
}

/// What is known of the routes from one vertex. Once searches for single routes have cost as much as one for all of them
/// would, that is made (the ski-rental rule).
#[derive(Clone)]
enum Known {
    Effort(usize),
    /// As [`Search::last_steps`].
    Tree(Box<[u32]>),
}

#[derive(Clone, Default)]
pub struct Core {
    terrain: Terrain,
    vertices: Vec<Vertex>,
    vertex_of: FxHashMap<u32, u32>,
    /// The links of the graph, once something is avoided.
    links: FxHashSet<u32>,
    /// The latest searches from a source and from a target.
    ahead: Search,
    back: Search,
    sources: FxHashMap<u32, Known>,
    trees: usize,
    /// By source and target, where the route lies in `hops`, backwards. Empty if there is none.
    routes: FxHashMap<[u32; 2], Range<u32>>,
    hops: Vec<Hop>,
}

impl Core {
    pub fn new<'e>(topology: &Topology, edges: impl Iterator<Item = &'e Edge>, forwards: impl Fn(u32) -> bool) -> Core {
        let (mut core, mut steps) = (Core::default(), Vec::new());
        for edge in edges {
            let [from, to] = edge.ends.map(|node| {
                *core.vertex_of.entry(node).or_insert_with(|| {
                    core.vertices.push(Vertex { node, forwards: forwards(node) });
                    core.vertices.len() as u32 - 1
                })
            });
            let spec = topology.links.get(edge.link);
            let length = Distance::of_halves(if edge.on_bus { 1 } else { 2 }, spec, &topology.routing);
            let hop = Hop::leaving(edge, edge.ends[0]);
            steps.push(Step { from, to, hop, length });
            steps.extend((!spec.one_way).then(|| Step { from: to, to: from, hop: hop.reversed(), length }));
        }
        let count = core.vertices.len() as u32;
        let backward = steps.iter().map(|&step| Step { from: step.to, to: step.from, ..step }).collect();
        core.terrain = Terrain {
            forward: Steps::new(steps, count),
            backward: Steps::new(backward, count),
            is_passable: core.vertices.iter().map(|vertex| vertex.forwards).collect(),
            avoided: Outages::default(),
        };
        core
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.terrain.forward.all.len()
    }

    /// The routes stay valid as long as nothing in this graph has gone down or come up.
    pub fn avoid(&mut self, outages: &Outages) {
        if self.links.is_empty() {
            self.links.extend(self.terrain.forward.all.iter().map(|step| step.hop.link()));
        }
        let mut is_changed = false;
        for component in self.terrain.avoided.differences(outages) {
            match component {
                Component::Link(link) => is_changed |= self.links.contains(&link),
                Component::Node(node) => {
                    let Some(&vertex) = self.vertex_of.get(&node) else { continue };
                    let forwards = self.vertices[vertex as usize].forwards;
                    (self.terrain.is_passable[vertex as usize], is_changed) =
                        (forwards && !outages.has(component), true);
                }
            }
        }
        if is_changed {
            self.forget_routes();
            self.forget_trees();
            self.terrain.avoided = outages.clone();
        }
    }

    fn forget_routes(&mut self) {
        (self.routes, self.hops) = Default::default();
    }

    fn forget_trees(&mut self) {
        (self.sources, self.trees) = Default::default();
    }

    /// Adds the hops between two different nodes to `backwards`, the last first. None if there is no route.
    pub fn add_route_backwards(&mut self, from: u32, to: u32, backwards: &mut Route) -> Option<()> {
        let ends @ [source, target] = [*self.vertex_of.get(&from)?, *self.vertex_of.get(&to)?];
        let before = backwards.len();
        if let Some(Known::Tree(last_steps)) = self.sources.get(&source) {
            backwards.extend(self.terrain.trace_back(last_steps, target));
        } else {
            let Range { start, end } = self.routes.get(&ends).cloned().unwrap_or_else(|| self.find_route(ends));
            backwards.extend(&self.hops[start as usize..end as usize]);
        }
        (backwards.len() > before).then_some(())
    }

    fn find_route(&mut self, ends @ [source, target]: [u32; 2]) -> Range<u32> {
        if self.hops.len() + self.routes.len() > KEPT_HOPS {
            self.forget_routes();
        }
        self.ahead.meet(&mut self.back, &self.terrain, ends);
        let start = self.hops.len() as u32;
        self.hops.extend(self.terrain.trace_back(self.ahead.last_steps(), target));
        self.routes.insert(ends, start..self.hops.len() as u32);
        self.charge(source, self.ahead.effort + self.back.effort);
        start..self.hops.len() as u32
    }

    fn charge(&mut self, source: u32, effort: usize) {
        let cost_of_tree = self.size();
        let Known::Effort(spent) = self.sources.entry(source).or_insert(Known::Effort(0)) else { return };
        *spent += effort;
        if *spent > cost_of_tree {
            if self.trees * self.vertices.len() > KEPT_VERTICES {
                self.forget_trees();
            }
            self.ahead.cover(&self.terrain, source);
            self.sources.insert(source, Known::Tree(self.ahead.last_steps().into()));
            self.trees += 1;
        }
    }

    /// The nodes that routes from the node reach, in no particular order.
    pub fn reachable(&mut self, from: u32) -> Vec<u32> {
        let Some(&source) = self.vertex_of.get(&from) else { return Vec::new() };
        self.ahead.cover(&self.terrain, source);
        self.ahead.reached.iter().map(|&vertex| self.vertices[vertex as usize].node).collect()
    }

    /// The steps that lie on any shortest route between two different nodes, each with the nodes that it leads from and
    /// to. Those into a node come before those out of it. None if there is no route.
    pub fn shortest_steps(&mut self, from: u32, to: u32) -> Option<Vec<([u32; 2], Hop)>> {
        let ends @ [source, target] = [*self.vertex_of.get(&from)?, *self.vertex_of.get(&to)?];
        let (ahead, terrain) = (&mut self.ahead, &self.terrain);
        ahead.meet(&mut self.back, terrain, ends);
        if ahead.last_steps()[target as usize] == NONE {
            return None;
        }
        let (mut farthest, mut seen) = (BinaryHeap::from([(ahead.distance(target), target)]), FxHashSet::default());
        let mut steps = Vec::new();
        while let Some((distance, vertex)) = farthest.pop() {
            for &Step { to: previous, hop, length, .. } in
                terrain.backward.all[terrain.backward.leaving(vertex)].iter().rev()
            {
                let (before, leads_on) = (ahead.distance(previous), terrain.is_passable[previous as usize]);
                if before.plus(length) == distance && (leads_on || previous == source) && terrain.is_open(hop) {
                    steps.push(([previous, vertex].map(|it| self.vertices[it as usize].node), hop));
                    farthest.extend(seen.insert(previous).then_some((before, previous)));
                }
            }
        }
        steps.reverse();
        Some(steps)
    }
}
