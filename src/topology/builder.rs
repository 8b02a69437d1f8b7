//! Puts a topology together, one declaration at a time.

use rustc_hash::FxHashMap;

use super::{Block, Edge, HostSpec, LinkSpec, Medium, Node, NodeKind, Queue, QueueSpec, Target, Topology, Zone};
use crate::diagnostic::{Diagnostic, Outcome};
use crate::source::Span;

const MAX_HOSTS: u32 = 1 << 24;
const MAX_SITE_DEPTH: u32 = 100;

/// A name as it was written inside some site.
#[derive(Clone, Debug)]
pub struct Reference {
    pub name: String,
    /// That site's zone.
    pub zone: u32,
    pub span: Option<Span>,
}

impl Reference {
    pub fn blame(&self, error: Diagnostic) -> Diagnostic {
        self.span.into_iter().fold(error, |error, span| error.lead_with(span, "here"))
    }
}

pub struct ClusterSpec {
    pub hosts: u32,
    pub host: HostSpec,
    pub link: LinkSpec,
    pub fabric: Fabric,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fabric {
    Switch,
    Bus,
    Queue(QueueSpec),
}

#[derive(Default)]
pub struct Builder {
    topology: Topology,
    sites: FxHashMap<String, u32>,
    /// Links may be declared before their ends.
    loose_links: Vec<(u32, [Reference; 2])>,
    /// How many links have had each name made from their ends.
    unnamed_links: FxHashMap<String, u32>,
}

impl Builder {
    /// The site's zone. A site may be entered more than once.
    pub fn site(&mut self, name: &Reference) -> Outcome<u32> {
        let full = self.topology.qualify(name.zone, &name.name);
        if let Some(&zone) = self.sites.get(&full) {
            return Ok(zone);
        }
        if self.topology.zones[name.zone as usize].depth >= MAX_SITE_DEPTH {
            return Err(name.blame(Diagnostic::error(format!("sites may nest at most {MAX_SITE_DEPTH} deep"))));
        }
        let zone = self.zone(full.clone(), name.zone, true);
        self.sites.insert(full, zone);
        Ok(zone)
    }

    pub fn parent_site(&self, zone: u32) -> u32 {
        self.topology.zones_outward(zone).nth(1).unwrap_or(0)
    }

    fn zone(&mut self, name: String, parent: u32, is_site: bool) -> u32 {
        let zones = &mut self.topology.zones;
        zones.push(Zone { name, parent, depth: zones[parent as usize].depth + 1, is_site });
        zones.len() as u32 - 1
    }

    /// Gives the full name.
    fn define(&mut self, name: &Reference, target: Target) -> Outcome<String> {
        let full = self.topology.qualify(name.zone, &name.name);
        let Some((_, first)) = self.topology.names.insert(full.clone(), (target, name.span)) else { return Ok(full) };
        let error = name.blame(Diagnostic::error(format!("`{full}` is declared twice")));
        Err(match first.filter(|_| first != name.span) {
            Some(first) => error.label(first, "first declared here").help("rename one"),
            None => error.help(format!("in a loop, give it an index, as in `{}[i]`", name.name)),
        })
    }

    fn junction(&mut self, name: &Reference, kind: NodeKind, zone: u32) -> u32 {
        let name = self.topology.qualify(name.zone, &name.name);
        self.topology.junctions.push((self.topology.nodes, Node { name, kind, zone }));
        self.topology.nodes += 1;
        self.topology.nodes - 1
    }

    fn hosts(&mut self, block: Block, spec: HostSpec) {
        let topology = &mut self.topology;
        topology.hosts.add(spec, block.count);
        topology.host_nodes.extend(topology.nodes..topology.nodes + block.count);
        topology.nodes += block.count;
        topology.host_blocks.push(block);
    }

    fn next_hosts(&self, count: u32, name: &Reference) -> Outcome<std::ops::Range<u32>> {
        let first = self.topology.hosts.len();
        let end = first.checked_add(count).filter(|&end| end <= MAX_HOSTS);
        Ok(first
            ..end.ok_or_else(|| {
                name.blame(Diagnostic::error(format!("a topology may have at most {MAX_HOSTS} hosts")))
            })?)
    }

    pub fn host(&mut self, name: &Reference, spec: HostSpec) -> Outcome<()> {
        let first = self.next_hosts(1, name)?.start;
        let full = self.define(name, Target::Host(first))?;
        self.hosts(Block { name: full, first, count: 1, indexed: false, zone: name.zone, span: name.span }, spec);
        Ok(())
    }

    pub fn router(&mut self, name: &Reference) -> Outcome<()> {
        let node = self.junction(name, NodeKind::Router, name.zone);
        self.define(name, Target::Router(node)).map(drop)
    }

    pub fn cluster(&mut self, name: &Reference, spec: ClusterSpec) -> Outcome<()> {
        let ClusterSpec { hosts: count, host, mut link, fabric } = spec;
        let is_bus = fabric == Fabric::Bus;
        let (hosts, span) = (self.next_hosts(count, name)?, name.span);
        let zone = self.zone(self.topology.qualify(name.zone, &name.name), name.zone, false);
        let switch = self.junction(name, NodeKind::Switch, zone);
        let first_link = self.topology.links.len();
        let links = first_link..first_link + if is_bus { 1 } else { count };
        let full = self.define(name, Target::Cluster { hosts: hosts.clone(), switch, links: links.clone() })?;
        self.hosts(Block { name: full.clone(), first: hosts.start, count, indexed: true, zone, span }, host);

        let hub = if is_bus { self.junction(name, NodeKind::Bus, zone) } else { switch };
        let topology = &mut self.topology;
        if let Fabric::Queue(spec) = fabric {
            let members = topology.host_node(hosts.start)..topology.host_node(hosts.start) + count;
            topology.queues.push(Queue { hosts: hosts.clone(), members, service: switch, spec });
        }
        if is_bus {
            link.medium = Medium::Shared;
            topology.edges.push(Edge { ends: [switch, hub], link: first_link, on_bus: true });
        }
        for (host, link) in hosts.zip(links.clone().cycle()) {
            topology.edges.push(Edge { ends: [topology.host_node(host), hub], link, on_bus: is_bus });
        }
        let (name, count) = (if is_bus { full + ".link" } else { full }, links.len() as u32);
        topology.links.add(link, count);
        topology.link_blocks.push(Block { name, first: first_link, count, indexed: !is_bus, zone, span });
        Ok(())
    }

    pub fn link(&mut self, name: Option<&Reference>, ends: [Reference; 2], spec: LinkSpec) -> Outcome<()> {
        let (link, zone, span) = (self.topology.links.len(), ends[0].zone, name.unwrap_or(&ends[0]).span);
        let name = match name {
            Some(name) => self.define(name, Target::Links(link..link + 1))?,
            None => {
                let arrow = if spec.one_way { "->" } else { "<->" };
                let name = self.topology.qualify(zone, &format!("{}{arrow}{}", ends[0].name, ends[1].name));
                match *self.unnamed_links.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1) {
                    1 => name,
                    count => format!("{name}#{count}"),
                }
            }
        };
        self.topology.links.add(spec, 1);
        self.topology.link_blocks.push(Block { name, first: link, count: 1, indexed: false, zone, span });
        self.loose_links.push((link, ends));
        Ok(())
    }

    /// How many hosts and links there are so far.
    pub fn counts(&self) -> [u32; 2] {
        [self.topology.hosts.len(), self.topology.links.len()]
    }

    pub fn edit_host(&mut self, host: u32) -> &mut HostSpec {
        self.topology.hosts.edit(host)
    }

    pub fn finish(self) -> Outcome<Topology> {
        let mut topology = self.topology;
        for (link, [from, to]) in self.loose_links {
            let ends = [topology.node(&from)?, topology.node(&to)?];
            if ends[0] == ends[1] {
                let error = Diagnostic::error(format!("this link joins `{}` to itself", to.name));
                return Err(to.blame(error.help("give it two different ends, or skip it with `if`")));
            }
            topology.edges.push(Edge { ends, link, on_bus: false });
        }
        Ok(topology)
    }
}
