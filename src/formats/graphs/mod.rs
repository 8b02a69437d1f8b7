//! Graphs as the Internet Topology Zoo and editors write them: a host for each node, and a link for each edge.

mod account;
mod figures;
pub mod gml;
pub mod graphml;
mod item;
mod speeds;

use account::{Account, Owner};
use item::{Direction, Item};
use rustc_hash::{FxHashMap, FxHashSet};
use unicode_normalization::UnicodeNormalization;

use super::parts::Parts;
use super::settings::{Defaults, Settings};
use super::{Input, check_name, listed};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::units::{self, Dimension};
use crate::network::topology::{LinkSpec, Topology};

pub const SETTINGS: Defaults = &[
    ("default_bandwidth", "1Gbps"),
    ("default_latency", "5ms"),
    ("latency_per_km", "5us"),
    ("host_speed", "1Gflops"),
    ("host_cores", "1"),
    ("bandwidth_attribute", "\"\""),
    ("bandwidth_unit", "\"\""),
    ("latency_attribute", "\"\""),
    ("latency_unit", "\"\""),
    ("decimal_mark", "\"\""),
    ("both_ways", "false"),
];

#[derive(Default)]
pub struct Graph {
    /// The nodes, each of which needs an `id`.
    nodes: Vec<Item>,
    /// The edges, each of which needs a `source` and a `target`.
    edges: Vec<Item>,
}

/// The name with its accents composed (NFC), so that names which look alike are equal.
fn composed(name: &str) -> String {
    name.nfc().collect()
}

/// The link's ends in the order in which it leads, and whether it is one way.
fn orient(edge: &Item, [a, b]: [usize; 2], both_ways: bool, account: &mut Account) -> ([usize; 2], bool) {
    match edge.direction {
        Direction::Forward | Direction::Backward if !both_ways => {
            account.assume("one way, as the edge is directed and both_ways=false".into());
            (if edge.direction == Direction::Forward { [a, b] } else { [b, a] }, true)
        }
        Direction::DrawnBoth => {
            account.assume("both ways, as the edge is drawn with no arrow or two".into());
            ([a, b], false)
        }
        _ => ([a, b], false),
    }
}

/// Each node's label, with its id if others have that label too.
fn names(nodes: &[Item]) -> Vec<String> {
    let mut uses = FxHashMap::<String, u32>::default();
    nodes.iter().for_each(|node| *uses.entry(composed(node.label())).or_default() += 1);
    let name = |node: &Item| match uses[&composed(node.label())] {
        1 => node.label().to_string(),
        _ => format!("{}~{}", node.label(), node.get("id").unwrap_or("")),
    };
    nodes.iter().map(name).collect()
}

impl Graph {
    /// The nodes at the ends of each edge.
    fn ends(&self, input: &Input) -> Outcome<Vec<[usize; 2]>> {
        let mut numbers = FxHashMap::default();
        for (number, node) in self.nodes.iter().enumerate() {
            let id = node.required("id").and_then(|id| check_name(id).and(check_name(node.label())).map(|()| id));
            let id = id.map_err(|error| input.locate(node.offset, error))?;
            if numbers.insert(composed(id), number).is_some() {
                return Err(input.locate(node.offset, Diagnostic::error(format!("two nodes have the id `{id}`"))));
            }
        }
        let end = |edge: &Item, which| {
            let unknown = |id| Diagnostic::error(format!("this edge ends at `{id}`, which is no node's id"));
            let number =
                edge.required(which).and_then(|id| numbers.get(&composed(id)).copied().ok_or_else(|| unknown(id)));
            number.map_err(|error| input.locate(edge.offset, error))
        };
        self.edges.iter().map(|edge| Ok([end(edge, "source")?, end(edge, "target")?])).collect()
    }

    /// Drops the editor's boxes at which no edge ends, and gives a note on them.
    fn drop_groups(&mut self) -> Option<String> {
        let ends: FxHashSet<_> = self.edges.iter().flat_map(|edge| [edge.get("source"), edge.get("target")]).collect();
        let groups: Vec<Item> =
            self.nodes.extract_if(.., |node| node.is_group && !ends.contains(&node.get("id"))).collect();
        listed(groups.iter().map(Item::label)).map(|names| format!("no hosts for the groups {names}"))
    }

    /// Adds the graph's hosts and links to the topology, inside `zone`, with a note on what was assumed.
    pub fn build(mut self, input: &Input, settings: &Settings, topology: &mut Topology, zone: u32) -> Outcome<()> {
        let mut notes = Vec::from_iter(self.drop_groups());
        if self.nodes.is_empty() {
            return Err(
                input.locate(0, Diagnostic::error("the graph has no nodes").help("check that it is the right file"))
            );
        }
        let (ends, first_node) = (self.ends(input)?, topology.node_count());
        let parts = Parts::new(self.nodes.len(), 0, ends.iter().copied());
        let names = parts.add_hosts(&names(&self.nodes), settings.host()?, topology, zone)?;
        notes.extend(parts.note());
        let position = |node: &Item| node.position().map_err(|error| input.locate(node.offset, error));
        let positions: Vec<_> = self.nodes.iter().map(position).collect::<Outcome<_>>()?;
        let default_bandwidth = settings.amount("default_bandwidth", Dimension::BANDWIDTH)?;
        let default_latency = settings.amount("default_latency", Dimension::TIME)?;
        let no_speed =
            format!("no speed, so default_bandwidth={}", units::show(Dimension::BANDWIDTH, default_bandwidth));
        let no_latency = format!("no latency or coordinates, so default_latency={}", units::show_time(default_latency));
        let (mut reader, both_ways) = (figures::Reader::new(&self, settings)?, settings.flag("both_ways")?);
        let mut joined = FxHashSet::default();
        for (edge, &ends) in self.edges.iter().zip(&ends) {
            let located = |error| input.locate(edge.offset, error);
            let bandwidth = reader.bandwidth(edge, ends.map(|node| &self.nodes[node])).map_err(located)?;
            let latency = reader.latency(edge, ends.map(|node| positions[node])).map_err(located)?;
            let account = &mut reader.account;
            let [latency, bandwidth] =
                [(latency, default_latency, &no_latency), (bandwidth, default_bandwidth, &no_speed)].map(
                    |(known, default, fact)| {
                        known.unwrap_or_else(|| {
                            account.assume(fact.clone());
                            default
                        })
                    },
                );
            let ([a, b], one_way) = orient(edge, ends, both_ways, account);
            let spec = LinkSpec { bandwidth, latency, one_way, ..LinkSpec::PLAIN };
            let link = topology.add_link_between([&names[a], &names[b]], spec, zone)?;
            if a == b {
                account.assume("no traffic, as the edge joins a node to itself".into());
                continue;
            }
            topology.add_edge(link, [a, b].map(|node| first_node + node as u32));
            let is_first = [joined.insert([a, b]), one_way || joined.insert([b, a])];
            if is_first.contains(&false) {
                account.assume(
                    "parallel edges do not add up: routes take that of least latency, or else the first".into(),
                );
            }
        }
        let mut account = reader.account;
        let labels = if self.nodes.iter().all(|node| node.get("label").is_some()) { "label" } else { "name" };
        ["id", "label", labels].into_iter().for_each(|name| account.uses(Owner::Node, name));
        ["id", "source", "target", "directed"].into_iter().for_each(|name| account.uses(Owner::Edge, name));
        super::note(topology, input, &account.notes(&self.nodes, &self.edges, notes));
        Ok(())
    }
}
