//! A platform's declared routes.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::{Place, Reader, given};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::formats::xml::Element;
use crate::network::topology::domains::{Declared, Kind, Point};
use crate::network::topology::{Hop, Medium, NodeKind, Target, Topology};

impl Reader<'_> {
    /// The link, and whether the name gives its direction, as `id_UP` and `id_DOWN` do for a split one.
    pub(super) fn link_named(&self, id: &str) -> Outcome<(Hop, bool)> {
        let find_by = |look_up: fn(&Topology, &str) -> Option<Target>| {
            let find = |id: &str| match look_up(self.topology, &Topology::link_key(id)) {
                Some(Target::Links(links)) => Some(links.start),
                _ => None,
            };
            let half = |(ending, is_down): (&str, bool)| {
                let link = find(id.strip_suffix(ending)?).filter(|&link| self.is_split(link))?;
                Some((Hop::new(link, is_down), true))
            };
            let whole = find(id).map(|link| (Hop::new(link, false), false));
            whole.or_else(|| [("_UP", false), ("_DOWN", true)].into_iter().find_map(half))
        };
        // Only a cluster's links need the search.
        let found = find_by(Topology::declared).or_else(|| find_by(Topology::find_target));
        found.ok_or_else(|| {
            let known = (0..self.topology.links.len().min(100_000)).map(|link| self.topology.link_name(link));
            Diagnostic::error(format!("there is no link `{id}`"))
                .suggest_near(id, known)
                .or_help("declare it with <link>")
        })
    }

    fn is_split(&self, link: u32) -> bool {
        self.topology.links.get(link).medium == Medium::Duplex
    }

    /// The hop of a `<link_ctn>`, and that of the route back.
    fn crossing(&self, element: &Element) -> Outcome<[Hop; 2]> {
        let id = element.required("id")?;
        let (hop, is_half) = self.link_named(id)?;
        match given(element, "direction").unwrap_or("NONE").to_uppercase().as_str() {
            _ if is_half => Ok([hop, hop]),
            "DOWN" => Ok([hop.reversed(), hop]),
            "NONE" if self.is_split(hop.link()) => {
                Err(Diagnostic::error(format!("the link `{id}` is split, so it needs a direction"))
                    .help("add direction=\"UP\" or \"DOWN\""))
            }
            "UP" | "NONE" => Ok([hop, hop.reversed()]),
            other => Err(Diagnostic::error(format!("there is no direction `{other}`")).suggest(other, ["UP", "DOWN"])),
        }
    }

    /// The node or zone at one end of a route, and its gateway, from the two attributes of those names.
    fn end(&self, element: &Element, [point, gateway]: [&str; 2], place: Place) -> Outcome<(Point, u32)> {
        let (id, joins_zones) = (element.required(point)?, !matches!(element.name.as_str(), "route" | "bypassroute"));
        let (point, gateway, parent) = match self.domain_names.get(id).filter(|_| joins_zones) {
            Some(&domain) => {
                let gateway = self.node_named(element.required(gateway)?)?;
                (Point::Domain(domain), gateway, self.domains.domains[domain as usize].parent)
            }
            None => self.node_named(id).map(|node| (Point::Node(node), node, self.domains.homes[node as usize]))?,
        };
        let reach = if element.name.starts_with("bypass") && joins_zones { usize::MAX } else { 1 };
        if !self.domains.outward(parent).take(reach).any(|domain| domain == place.domain) {
            let error = Diagnostic::error(format!("`{id}` is not a part of the zone in which this route stands"));
            return Err(
                error.help("a <route> joins a zone's own hosts and routers, and a <zoneRoute> the zones right in it")
            );
        }
        if !self.domains.holds(point, gateway) {
            let name = self.topology.node_at(gateway).name;
            return Err(Diagnostic::error(format!("the gateway `{name}` does not lie in `{id}`"))
                .help("name a host or router of that zone"));
        }
        Ok((point, gateway))
    }

    pub(super) fn add_route(&mut self, element: &Element, place: Place) -> Outcome<()> {
        let (from, to) = (self.end(element, ["src", "gw_src"], place)?, self.end(element, ["dst", "gw_dst"], place)?);
        let crossings = element.children.iter().map(|child| self.crossing(child)).collect::<Outcome<Vec<_>>>()?;
        let forth = Declared { gateways: [from.1, to.1], hops: crossings.iter().map(|hops| hops[0]).collect() };
        let back = Declared { gateways: [to.1, from.1], hops: crossings.iter().rev().map(|hops| hops[1]).collect() };
        self.topology.has_inferred_shape = true;
        self.draw(&forth.hops, forth.gateways, place.zone);
        let domain = &mut self.domains.domains[place.domain as usize];
        if element.name.starts_with("bypass") {
            domain.bypasses.insert([from.0, to.0], forth);
            return Ok(());
        }
        if let Kind::Star(_) = domain.kind {
            return Err(
                Diagnostic::error("a zone with Cluster routing has no routes").help("join its hosts with <host_link>")
            );
        }
        let is_symmetrical = match given(element, "symmetrical").unwrap_or("YES").to_uppercase().as_str() {
            "YES" => from.0 != to.0,
            "NO" => false,
            other => return Err(Diagnostic::error(format!("`symmetrical` is YES or NO, not `{other}`"))),
        };
        for (ends, declared) in
            [([from.0, to.0], forth)].into_iter().chain(is_symmetrical.then_some(([to.0, from.0], back)))
        {
            if domain.routes.insert(ends, declared).is_some() {
                return Err(Diagnostic::error("this route is declared twice")
                    .help("a route also leads back, unless it has symmetrical=\"NO\""));
            }
        }
        Ok(())
    }

    /// Notes the gateways that some host of their zone reaches, or is reached from, over no link at all.
    pub(super) fn note_free_gateways(&mut self) {
        let domains = &self.domains;
        let routes = domains.domains.iter().flat_map(|domain| domain.routes.iter().chain(&domain.bypasses));
        let ends =
            routes.flat_map(|(points, declared)| [0, 1].map(|end| (points[end], declared.gateways[end], end == 0)));
        let gateways: BTreeSet<(u32, bool)> = ends
            .filter(|(point, ..)| matches!(point, Point::Domain(_)))
            .map(|(_, node, is_exit)| (node, is_exit))
            .collect();
        let is_free = |&(gateway, is_exit): &(u32, bool)| {
            let (home, gateway) = (&domains.domains[domains.homes[gateway as usize] as usize], Point::Node(gateway));
            let lacks_route = |&point: &Point| {
                let ends = if is_exit { [point, gateway] } else { [gateway, point] };
                let is_host = |node| matches!(self.topology.node_at(node).kind, NodeKind::Host(_));
                point != gateway
                    && !home.routes.contains_key(&ends)
                    && !home.bypasses.contains_key(&ends)
                    && matches!(point, Point::Node(node) if is_host(node))
            };
            matches!(home.kind, Kind::Full) && home.points.iter().any(lacks_route)
        };
        let free: IndexSet<u32> = gateways.into_iter().filter(is_free).map(|(gateway, _)| gateway).collect();
        if let Some(&first) = free.first() {
            let others = if free.len() > 1 { format!(" and {} more", free.len() - 1) } else { String::new() };
            self.notes.insert(format!(
                "a host with no <route> to or from its zone's gateway gets there in no time, as in SimGrid: \
                 see the gateway `{}`{others}",
                self.topology.node_at(first).name
            ));
        }
    }

    /// A platform's links have no ends. For pictures, each gets those of the first route that crosses it. One
    /// that would then end where it starts, though its route leads elsewhere, branches off instead.
    pub(super) fn draw(&mut self, hops: &[Hop], [from, to]: [u32; 2], zone: u32) {
        let mut at = from;
        for (index, hop) in hops.iter().enumerate() {
            let known = |hop: &Hop| self.drawn.get(&hop.link()).copied();
            if let Some([a, b]) = known(hop) {
                at = if at == b { a } else { b };
                continue;
            }
            let beyond = hops.get(index + 2).and_then(known).unwrap_or([to; 2]);
            let next = match hops.get(index + 1).map(known) {
                None => to,
                Some(Some([a, b])) => {
                    if beyond.contains(&a) {
                        b
                    } else {
                        a
                    }
                }
                Some(None) => self.topology.add_junction(String::new(), NodeKind::Joint, zone),
            };
            let is_loop = next == at && from != to;
            let far = if is_loop { self.topology.add_junction(String::new(), NodeKind::Joint, zone) } else { next };
            let ends = if hop.direction() == 0 { [at, far] } else { [far, at] };
            self.drawn.insert(hop.link(), ends);
            self.topology.add_edge(hop.link(), ends);
            at = next;
        }
    }
}
