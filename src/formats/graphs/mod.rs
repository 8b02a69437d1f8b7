//! Graphs as the Internet Topology Zoo has them: a host for each node, and a link for each edge.

pub mod gml;
pub mod graphml;
mod speeds;

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::parts::Parts;
use super::settings::{Defaults, Settings};
use super::{Input, check_name, unit_words};
use crate::diagnostic::{Diagnostic, Outcome, counted};
use crate::topology::{LinkSpec, Topology};
use crate::units::{self, Dimension};

pub const SETTINGS: Defaults = &[
    ("default_bandwidth", "1Gbps"),
    ("default_latency", "5ms"),
    ("latency_per_km", "5us"),
    ("host_speed", "1Gflops"),
    ("host_cores", "1"),
];
const LATENCIES: [&str; 2] = ["latency", "delay"];
const EARTH_RADIUS_KM: f64 = 6371.0;

/// A node or an edge.
pub struct Item {
    /// Of two with one name, the first counts.
    attributes: Vec<(String, String)>,
    /// For those that it lacks, by name in lower case.
    defaults: Option<Rc<FxHashMap<String, String>>>,
    offset: usize,
}

#[derive(Default)]
pub struct Graph {
    /// Each has an `id`.
    nodes: Vec<Item>,
    /// Each has a `source` and a `target`, and `directed` if it is.
    edges: Vec<Item>,
}

impl Item {
    fn get(&self, name: &str) -> Option<&str> {
        let found = self.attributes.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value);
        let found = found.or_else(|| self.defaults.as_ref()?.get(&name.to_ascii_lowercase()));
        found.map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    fn label(&self) -> &str {
        self.get("label").or(self.get("name")).or(self.get("id")).unwrap_or("")
    }

    fn required(&self, name: &str) -> Outcome<&str> {
        self.get(name).ok_or_else(|| Diagnostic::error(format!("this node or edge has no `{name}`")))
    }

    fn number(&self, name: &str, range: std::ops::RangeInclusive<f64>) -> Outcome<Option<f64>> {
        let read = |text: &str| {
            let number = text.replace(',', ".").parse().ok().filter(|number| range.contains(number));
            number.ok_or_else(|| {
                Diagnostic::error(format!("`{text}` is no valid {name}")).help("correct it, or leave it out")
            })
        };
        self.get(name).filter(|text| !matches!(text.to_lowercase().as_str(), "nan" | "none")).map(read).transpose()
    }

    /// In radians.
    fn position(&self) -> Outcome<Option<[f64; 2]>> {
        let (latitude, longitude) = (self.number("Latitude", -90.0..=90.0)?, self.number("Longitude", -360.0..=360.0)?);
        Ok(latitude.zip(longitude).map(|(north, east)| [north.to_radians(), east.to_radians()]))
    }

    /// Only one that has its unit.
    fn latency(&self) -> Option<f64> {
        let (number, unit) = unit_words::split_number(LATENCIES.iter().find_map(|name| self.get(name))?);
        Some(number.parse::<f64>().ok()? * unit_words::time(unit)?).filter(|it| (0.0..f64::INFINITY).contains(it))
    }
}

/// Along the great circle, by the haversine formula.
fn kilometres(a: [f64; 2], b: [f64; 2]) -> f64 {
    let haversine = |angle: f64| libm::sin(angle / 2.0).powi(2);
    let central = haversine(b[0] - a[0]) + libm::cos(a[0]) * libm::cos(b[0]) * haversine(b[1] - a[1]);
    2.0 * EARTH_RADIUS_KM * libm::asin(central.min(1.0).sqrt())
}

/// Each node's label, with its id if others have that label too.
fn names(nodes: &[Item]) -> Vec<String> {
    let mut uses = FxHashMap::<&str, u32>::default();
    nodes.iter().for_each(|node| *uses.entry(node.label()).or_default() += 1);
    let name = |node: &Item| match uses[node.label()] {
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
            if numbers.insert(id, number).is_some() {
                return Err(input.locate(node.offset, Diagnostic::error(format!("two nodes have the id `{id}`"))));
            }
        }
        let end = |edge: &Item, which| {
            let unknown = |id| Diagnostic::error(format!("this edge ends at `{id}`, which is no node's id"));
            let number = edge.required(which).and_then(|id| numbers.get(id).copied().ok_or_else(|| unknown(id)));
            number.map_err(|error| input.locate(edge.offset, error))
        };
        self.edges.iter().map(|edge| Ok([end(edge, "source")?, end(edge, "target")?])).collect()
    }

    pub fn build(&self, input: &Input, settings: &Settings, topology: &mut Topology, zone: u32) -> Outcome<()> {
        if self.nodes.is_empty() {
            return Err(
                input.locate(0, Diagnostic::error("the graph has no nodes").help("check that it is the right file"))
            );
        }
        let (ends, names, first_node) = (self.ends(input)?, names(&self.nodes), topology.node_count());
        let mut notes =
            Parts::new(names.len(), ends.iter().copied()).add_hosts(&names, settings.host()?, topology, zone)?;
        let position = |node: &Item| node.position().map_err(|error| input.locate(node.offset, error));
        let positions: Vec<_> = self.nodes.iter().map(position).collect::<Outcome<_>>()?;
        let per_km = settings.amount("latency_per_km", Dimension::TIME)?;
        let defaults = [
            settings.amount("default_bandwidth", Dimension::BANDWIDTH)?,
            settings.amount("default_latency", Dimension::TIME)?,
        ];
        let (mut holes, mut by_distance, mut ignored) = ([0, 0], 0, IndexMap::<&str, usize>::new());
        for (edge, &[a, b]) in self.edges.iter().zip(&ends) {
            let bandwidth = speeds::of(edge).map_err(|error| input.locate(edge.offset, error))?;
            let unread = [(bandwidth, &speeds::ATTRIBUTES[..]), (edge.latency(), &LATENCIES)];
            let unread = unread.into_iter().filter(|(read, _)| read.is_none()).flat_map(|(_, names)| names);
            unread.filter(|name| edge.get(name).is_some()).for_each(|name| *ignored.entry(name).or_default() += 1);
            let travelled = positions[a].zip(positions[b]).map(|(a, b)| kilometres(a, b) * per_km);
            by_distance += usize::from(edge.latency().is_none() && travelled.is_some());
            let [bandwidth, latency] = [(0, bandwidth), (1, edge.latency().or(travelled))].map(|(kind, known)| {
                holes[kind] += usize::from(known.is_none());
                known.unwrap_or(defaults[kind])
            });
            let spec = LinkSpec { bandwidth, latency, one_way: edge.get("directed").is_some(), ..LinkSpec::PLAIN };
            let link = topology.add_link_between([&names[a], &names[b]], spec, zone)?;
            if a != b {
                topology.add_edge(link, [a, b].map(|node| first_node + node as u32));
            }
        }
        let of_all = |count| format!("{count} of {}", counted(ends.len(), "link"));
        let (bandwidth, [latency, per_km]) =
            (units::show(Dimension::BANDWIDTH, defaults[0]), [defaults[1], per_km].map(units::show_time));
        notes.extend(ignored.into_iter().map(|(name, count)| {
            format!("`{name}` is ignored where it is no amount with a unit, on {}", of_all(count))
        }));
        notes.extend(
            (by_distance > 0)
                .then(|| format!("latency from distance, at latency_per_km={per_km}, on {}", of_all(by_distance))),
        );
        notes.extend(
            (holes[1] > 0).then(|| format!("no coordinates, so default_latency={latency}, on {}", of_all(holes[1]))),
        );
        notes.extend(
            (holes[0] > 0).then(|| format!("no speed, so default_bandwidth={bandwidth}, on {}", of_all(holes[0]))),
        );
        super::note(topology, input, &notes);
        Ok(())
    }
}
