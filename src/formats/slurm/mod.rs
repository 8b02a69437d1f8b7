//! Slurm's `topology.conf`: a tree of switches with the nodes as its leaves.
//!
//! Each switch has a link to each of its children, and is a site around them.

mod hostlist;
mod switches;

use std::ops::ControlFlow;
use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use petgraph::graph::DiGraph;
use switches::Switch;

use super::parts::Parts;
use super::settings::{Defaults, Settings};
use super::{Input, Room, listed, quoted};
use crate::base::diagnostic::{Diagnostic, Outcome, counted};
use crate::base::units::{self, Dimension};
use crate::lang::user_files;
use crate::network::topology::{LinkSpec, Naming, NodeKind, Target, Topology};

pub const SETTINGS: Defaults = &[
    ("bandwidth_unit", "\"\""),
    ("default_bandwidth", "1Gbps"),
    ("default_latency", "25us"),
    ("host_speed", "1Gflops"),
    ("host_cores", "1"),
];

/// Whether the file's first line, after any comments, is one of Slurm's. Without such a line, whether its name ends
/// in `.conf`. A pipe is left unread.
pub fn is_topology(path: &Path) -> bool {
    let mut is_slurm = path.extension().is_some_and(|ending| ending == "conf");
    let visit = |_, line: &str| {
        let line = switches::without_comment(line).to_lowercase();
        if line.is_empty() {
            return Ok(ControlFlow::Continue(()));
        }
        let key = line.split_once('=').map(|(key, _)| key.trim_end());
        is_slurm = matches!(key, Some("switchname" | "blockname" | "blocksizes"));
        Ok(ControlFlow::Break(()))
    };
    path.is_file() && user_files::each_line(path, visit).is_ok() && is_slurm
}

/// The hosts and switches of a file, numbered together as its *members*.
struct Tree<'s> {
    /// The members' names: first the hosts, in the order of the file, and then the switches.
    names: Vec<&'s str>,
    hosts: usize,
    /// The links, each as a child and its switch.
    links: IndexSet<[usize; 2]>,
    /// The switches, each after all those above it.
    downwards: Vec<usize>,
}

impl<'s> Tree<'s> {
    fn of(input: &Input, switches: &'s [Switch]) -> Outcome<Tree<'s>> {
        let hosts: IndexSet<&str> = switches.iter().flat_map(|it| &it.nodes).map(String::as_str).collect();
        if hosts.is_empty() {
            let error = Diagnostic::error("no switch has nodes").help("list them as in `Nodes=node[1-16]`");
            return Err(input.locate(0, error));
        }
        let (mut numbers, mut above) = (IndexMap::new(), DiGraph::<(), ()>::new());
        for switch in switches {
            if numbers.insert(switch.name.as_str(), above.add_node(())).is_some() {
                let error = Diagnostic::error(format!("the switch {} is declared twice", quoted(&switch.name)));
                return Err(input.locate(switch.offset, error.help("list all its children on one line")));
            }
        }
        let mut links = IndexSet::new();
        for (switch, &own) in switches.iter().zip(numbers.values()) {
            let parent = hosts.len() + own.index();
            links.extend(switch.nodes.iter().filter_map(|name| Some([hosts.get_index_of(name.as_str())?, parent])));
            for name in &switch.switches {
                let &child = numbers.get(name.as_str()).ok_or_else(|| {
                    let error = Diagnostic::error(format!("there is no switch {}", quoted(name)));
                    input.locate(switch.offset, error.suggest(name, numbers.keys()).or_help("give it a line"))
                })?;
                above.add_edge(own, child, ());
                links.insert([hosts.len() + child.index(), parent]);
            }
        }
        let order = petgraph::algo::toposort(&above, None).map_err(|cycle| {
            let switch = &switches[cycle.node_id().index()];
            let error = Diagnostic::error(format!("the switch {} lies below itself", quoted(&switch.name)));
            input.locate(switch.offset, error.help("`Switches` lists only the switches below"))
        })?;
        let downwards = order.into_iter().map(|switch| hosts.len() + switch.index()).collect();
        Ok(Tree { hosts: hosts.len(), names: hosts.into_iter().chain(numbers.into_keys()).collect(), links, downwards })
    }

    /// Adds the hosts and switches, in their order, each in the site of its first switch. Gives the notes.
    fn add_members(&self, settings: &Settings, topology: &mut Topology, zone: u32) -> Outcome<Vec<String>> {
        let (mut parents, mut with_several) = (vec![None; self.names.len()], IndexSet::new());
        for &[child, parent] in &self.links {
            if *parents[child].get_or_insert(parent) != parent {
                with_several.insert(self.names[child]);
            }
        }
        let mut sites = vec![zone; self.names.len()];
        for &switch in &self.downwards {
            let outer = parents[switch].map_or(zone, |parent| sites[parent]);
            sites[switch] = topology.add_zone(topology.qualify(zone, self.names[switch]), outer, true)?;
        }
        let parts = Parts::new(self.hosts, self.downwards.len(), self.links.iter().copied());
        let spec = settings.host()?;
        for (member, name) in self.names.iter().enumerate() {
            let name = topology.qualify(zone, name);
            let target = if member < self.hosts {
                let (naming, site) = (Naming::single(name.clone()), parents[member].map_or(zone, |it| sites[it]));
                Target::Host(topology.add_hosts(naming, 1, parts.spec_of(member, spec), site, None)?.start)
            } else {
                Target::Router(topology.add_junction(name.clone(), NodeKind::Switch, sites[member]))
            };
            // In Slurm a switch may share a node's name, which then means the node.
            if topology.declared(&name).is_none() {
                topology.add_name(name, target);
            } else if member < self.hosts {
                let error = Diagnostic::error(format!("`{name}` is declared twice"));
                return Err(error.help("read each file inside a `site` of its own"));
            }
        }
        let several = listed(with_several)
            .map(|names| format!("below several switches, of which each route takes one and spreads nothing: {names}"));
        Ok(parts.note().into_iter().chain(several).collect())
    }
}

pub fn read(input: &Input, settings: &Settings, topology: &mut Topology, zone: u32, room: Room) -> Outcome<()> {
    let switches = switches::parse(input)?;
    let (tree, first_node) = (Tree::of(input, &switches)?, topology.node_count());
    room(tree.names.len() as u32, tree.links.len() as u32).map_err(|error| input.locate(0, error))?;
    let mut notes = tree.add_members(settings, topology, zone)?;
    let (unit, default) = (settings.bandwidth_unit()?, settings.amount("default_bandwidth", Dimension::BANDWIDTH)?);
    let (latency, mut holes) = (settings.amount("default_latency", Dimension::TIME)?, 0);
    for &ends in &tree.links {
        let stated = switches[ends[1] - tree.hosts].link_speed.zip(unit).map(|(speed, unit)| speed * unit);
        holes += usize::from(stated.is_none());
        let spec = LinkSpec { bandwidth: stated.unwrap_or(default), latency, ..LinkSpec::PLAIN };
        let link = topology.add_link_between(ends.map(|end| tree.names[end]), spec, zone)?;
        topology.add_edge(link, ends.map(|end| first_node + end as u32));
    }
    if switches.iter().any(|switch| switch.link_speed.is_some()) {
        notes.push(match settings.text("bandwidth_unit")? {
            Some(word) => format!("the bandwidth from a switch to its children from `LinkSpeed`, in {word}"),
            None => "`LinkSpeed` is not used, as Slurm gives it no unit; name one as in bandwidth_unit=Gbps".into(),
        });
    }
    let (default, of_all) = (units::show(Dimension::BANDWIDTH, default), counted(tree.links.len(), "link"));
    notes.extend((holes > 0).then(|| format!("no speed, so default_bandwidth={default}, on {holes} of {of_all}")));
    notes.push(format!("one link from each switch to each child, with default_latency={}", units::show_time(latency)));
    super::note(topology, input, &notes);
    Ok(())
}
