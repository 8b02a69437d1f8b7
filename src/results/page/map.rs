//! The topology as it is drawn. A large one is folded: first the unused hosts at each switch, then the hosts of each
//! cluster into bunches, then whole zones from the innermost out, and last runs of nodes that were declared one after
//! another.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde::Serialize;

use super::LONGEST_NAME;
use crate::base::diagnostic::{clipped, on_ranks};
use crate::network::topology::{Component, Edge, Hop, NodeKind, Topology};
use crate::network::traffic::Passage;
use crate::results::network::INFERRED_SHAPE;
use crate::worlds::sim::Run;

const MOST_UNUSED_HOSTS: usize = 32;
const MOST_CLUSTER_HOSTS: usize = 400;
const BUNCHES: usize = 256;
const MOST_NODES: usize = 2000;
const MOST_EDGES: usize = 10_000;
const MOST_OUTAGES: usize = 20_000;

#[derive(Serialize)]
struct Zone {
    name: String,
    parent: u32,
}

#[derive(Serialize)]
pub struct Node {
    name: String,
    kind: &'static str,
    pub zone: u32,
    hosts: u32,
    pub ranks: u32,
    /// Its ranks in words, such as "ranks 0-3, 8".
    held: Option<String>,
    /// From when until when it was down, or one of the nodes that it stands for.
    outages: Vec<(f64, Option<f64>)>,
}

/// A drawn link: one link, or all links between the same two nodes if either node is folded.
#[derive(Serialize)]
pub struct Bundle {
    /// The name of the bundle's first link.
    name: String,
    count: u32,
    ends: [u32; 2],
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Map {
    /// The drawn zones, each listed after its parent.
    zones: Vec<Zone>,
    pub nodes: Vec<Node>,
    pub bundles: Vec<Bundle>,
    /// Each edge as `[node, node, bundle]`.
    edges: Vec<[u32; 3]>,
    is_folded: bool,
    caveat: Option<&'static str>,
    /// For each node of the topology, the map node that it is drawn as.
    #[serde(skip)]
    drawn_as: Vec<u32>,
    /// For each link of the topology, its first edge and its bundle.
    #[serde(skip)]
    links: Vec<Option<(Edge, u32)>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fold {
    Alone(u32),
    Unused { switch: u32 },
    Bunch { cluster: u32, number: usize },
    Zone(u32),
    Run,
}

/// Maps each of `hosts` that has no rank and only one link to its neighbour. Empty if they are too few to fold.
fn unused(run: &Run, hosts: impl Iterator<Item = u32>) -> FxHashMap<u32, u32> {
    let mut neighbours = vec![(0, 0); run.topology.node_count() as usize];
    for (node, other) in run.topology.edges().iter().flat_map(|&Edge { ends: [a, b], .. }| [(a, b), (b, a)]) {
        neighbours[node as usize] = (neighbours[node as usize].0 + usize::from(node != other), other);
    }
    let used: FxHashSet<u32> = run.placement.hosts.iter().map(|&host| run.topology.host_node(host)).collect();
    let leaves = hosts.filter(|node| !used.contains(node) && neighbours[*node as usize].0 == 1);
    let unused: FxHashMap<u32, u32> = leaves.map(|node| (node, neighbours[node as usize].1)).collect();
    if unused.len() > MOST_UNUSED_HOSTS { unused } else { FxHashMap::default() }
}

/// Groups the topology's nodes into folds. Returns each node's fold number, and the folds with their zones.
fn fold(run: &Run) -> (Vec<u32>, Vec<(Fold, u32)>) {
    let (topology, zones) = (&run.topology, run.topology.zones());
    let in_cluster = |zone: u32| zone > 0 && !zones[zone as usize].is_site;
    let nodes: Vec<_> =
        (0..topology.node_count()).map(|node| topology.node_at(node)).map(|it| (it.kind, it.zone)).collect();
    let clustered =
        (0..).zip(&nodes).filter(|(_, (kind, zone))| matches!(kind, NodeKind::Host(_)) && in_cluster(*zone));
    let unused = unused(run, clustered.clone().map(|(node, _)| node));
    let clustered = clustered.count() - unused.len();
    let bunch = if clustered > MOST_CLUSTER_HOSTS { clustered.div_ceil(BUNCHES) } else { 1 };

    let down_to = |depth: u32| {
        let (mut folds, mut zone_start) = (IndexSet::<_, FxBuildHasher>::default(), (0, 0));
        let number = |(node, &(kind, zone)): (u32, &(NodeKind, u32))| {
            let mut outward = std::iter::successors(Some(zone), |&it| (it > 0).then(|| zones[it as usize].parent));
            zone_start = if zone == zone_start.0 { zone_start } else { (zone, node) };
            let fold = match (outward.find(|&it| zones[it as usize].depth == depth + 1), kind) {
                (Some(whole), _) => (Fold::Zone(whole), zones[whole as usize].parent),
                _ if unused.contains_key(&node) => (Fold::Unused { switch: unused[&node] }, zone),
                (None, NodeKind::Host(_)) if in_cluster(zone) => {
                    (Fold::Bunch { cluster: zone, number: (node - zone_start.1) as usize / bunch }, zone)
                }
                _ => (Fold::Alone(node), zone),
            };
            folds.insert_full(fold).0 as u32
        };
        let numbers: Vec<u32> = (0..).zip(&nodes).map(number).collect();
        (numbers, folds.into_iter().collect::<Vec<_>>())
    };
    let fits = |numbers: &[u32], count: usize| {
        let pairs = topology.edges().iter().map(|edge| edge.ends.map(|end| numbers[end as usize]));
        count <= MOST_NODES && pairs.collect::<FxHashSet<_>>().len() <= MOST_EDGES
    };

    let mut depth = zones.iter().map(|zone| zone.depth).max().unwrap_or(0);
    let (mut numbers, mut folds) = down_to(depth);
    while !fits(&numbers, folds.len()) {
        if depth > 0 {
            depth -= 1;
            (numbers, folds) = down_to(depth);
        } else {
            numbers.iter_mut().for_each(|number| *number /= 2);
            folds = vec![(Fold::Run, 0); folds.len().div_ceil(2)];
        }
    }
    (numbers, folds)
}

impl Map {
    pub fn new(run: &Run) -> Map {
        let (drawn_as, folds) = fold(run);
        let mut members = vec![Vec::new(); folds.len()];
        (0..).zip(&drawn_as).for_each(|(node, &drawn)| members[drawn as usize].push(node));
        let caveat = run.topology.has_inferred_shape.then_some(INFERRED_SHAPE);
        let mut map = Map { is_folded: folds.len() < drawn_as.len(), caveat, drawn_as, ..Map::default() };
        map.add_nodes(&run.topology, &folds, &members);
        map.add_links(&run.topology, &members);
        let mut held = vec![Vec::new(); folds.len()];
        (0..run.placement.hosts.len() as u32).for_each(|rank| held[map.node_of_rank(run, rank) as usize].push(rank));
        for (node, ranks) in map.nodes.iter_mut().zip(held).filter(|(_, ranks)| !ranks.is_empty()) {
            (node.ranks, node.held) = (ranks.len() as u32, Some(on_ranks(ranks)));
        }
        for outage in run.failures.outages.iter().take(MOST_OUTAGES) {
            if let Component::Node(node) = outage.component {
                map.nodes[map.drawn_as[node as usize] as usize].outages.push((outage.start, outage.end));
            }
        }
        map
    }

    fn add_nodes(&mut self, topology: &Topology, folds: &[(Fold, u32)], members: &[Vec<u32>]) {
        let mut zone_numbers = FxHashMap::from_iter([(0, 0)]);
        self.zones.push(Zone { name: String::new(), parent: 0 });
        for (&(fold, zone), members) in folds.iter().zip(members) {
            let [first, last] = [0, members.len() - 1].map(|index| topology.node_at(members[index]));
            let (name, kind) = match (fold, first.kind) {
                (Fold::Zone(whole), _) => (topology.zones()[whole as usize].name.clone(), "bunch"),
                (Fold::Unused { .. }, _) if members.len() > 1 => {
                    (format!("{} and other unused hosts", first.name), "bunch")
                }
                _ if members.len() > 1 => (format!("{} to {}", first.name, last.name), "bunch"),
                (_, NodeKind::Host(_)) => (first.name, "host"),
                (_, NodeKind::Router) => (first.name, "router"),
                (_, NodeKind::Switch) => (first.name, "switch"),
                (_, NodeKind::Bus) => (first.name, "bus"),
                (_, NodeKind::Joint) => (first.name, "router"),
            };
            let is_host = |node: &&u32| matches!(topology.node_at(**node).kind, NodeKind::Host(_));
            let hosts = members.iter().filter(is_host).count() as u32;
            let zone = self.add_zone(topology, zone, &mut zone_numbers);
            self.nodes.push(Node {
                name: clipped(&name, LONGEST_NAME),
                kind,
                zone,
                hosts,
                ranks: 0,
                held: None,
                outages: Vec::new(),
            });
        }
    }

    fn add_zone(&mut self, topology: &Topology, zone: u32, numbers: &mut FxHashMap<u32, u32>) -> u32 {
        if let Some(&number) = numbers.get(&zone) {
            return number;
        }
        let declared = &topology.zones()[zone as usize];
        let parent = self.add_zone(topology, declared.parent, numbers);
        let outer = format!("{}.", topology.zones()[declared.parent as usize].name);
        let name = clipped(declared.name.strip_prefix(&outer).unwrap_or(&declared.name), LONGEST_NAME);
        numbers.insert(zone, self.zones.len() as u32);
        self.zones.push(Zone { name, parent });
        self.zones.len() as u32 - 1
    }

    fn add_links(&mut self, topology: &Topology, members: &[Vec<u32>]) {
        let (mut bundles, mut edges) = (FxHashMap::default(), IndexSet::<_, FxBuildHasher>::default());
        let has_room = topology.links.len() as usize <= MOST_EDGES;
        self.links = vec![None; topology.links.len() as usize];
        for edge in topology.edges() {
            let [a, b] = edge.ends.map(|end| self.drawn_as[end as usize]);
            let (_, bundle) = *self.links[edge.link as usize].get_or_insert_with(|| {
                let is_alone = has_room && [a, b].iter().all(|&end| members[end as usize].len() == 1);
                let bundle = *bundles.entry((a.min(b), a.max(b), is_alone.then_some(edge.link))).or_insert_with(|| {
                    let name = clipped(&topology.link_name(edge.link), LONGEST_NAME);
                    self.bundles.push(Bundle { name, count: 0, ends: [a, b] });
                    self.bundles.len() as u32 - 1
                });
                self.bundles[bundle as usize].count += 1;
                (*edge, bundle)
            });
            edges.extend((a != b).then_some([a.min(b), a.max(b), bundle]));
        }
        self.edges = edges.into_iter().collect();
    }

    pub fn node_of_rank(&self, run: &Run, rank: u32) -> u32 {
        self.drawn_as[run.topology.host_node(run.placement.hosts[rank as usize]) as usize]
    }

    /// The link's bundle, and the bundle direction (0 or 1) that matches the link's direction 0.
    pub fn bundle_of(&self, link: u32) -> Option<(usize, usize)> {
        let (edge, bundle) = self.links[link as usize]?;
        let is_reversed = self.bundles[bundle as usize].ends[0] != self.drawn_as[edge.ends[0] as usize];
        Some((bundle as usize, usize::from(is_reversed)))
    }

    /// The bundles that a transfer has crossed on any of its routes, each once, with the direction of that.
    pub fn bundles_of(&self, passage: &Passage) -> Vec<(usize, usize)> {
        let crossed = |hop: Hop| self.bundle_of(hop.link()).map(|(bundle, forth)| (bundle, hop.direction() ^ forth));
        let mut bundles: Vec<_> = passage.all_hops().filter_map(crossed).collect();
        bundles.sort_unstable();
        bundles.dedup_by_key(|(bundle, _)| *bundle);
        bundles
    }

    /// The nodes that a transfer passes on one of its routes, its ends included.
    pub fn way_of(&self, passage: &Passage, route: impl Iterator<Item = Hop>) -> Vec<u32> {
        let crossed = route.filter_map(|hop| {
            let (Edge { ends, on_bus, .. }, _) = self.links[hop.link() as usize]?;
            Some(if on_bus { [ends[1]; 2] } else { [ends[hop.direction()], ends[1 - hop.direction()]] })
        });
        let nodes = [passage.from].into_iter().chain(crossed.flatten()).chain([passage.to]);
        let mut way: Vec<u32> = nodes.map(|node| self.drawn_as[node as usize]).collect();
        way.dedup();
        way
    }
}
