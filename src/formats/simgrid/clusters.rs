//! A platform's clusters, and the hosts of zones with Cluster routing.

use std::ops::Range;
use std::sync::Arc;

use super::{Place, Reader, amounts, given, link_spec, medium};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::formats::xml::Element;
use crate::network::topology::domains::{Kind, Pattern, Spokes};
use crate::network::topology::shapes::{Dragonfly, FatTree, Level, Shape, Torus};
use crate::network::topology::{Hop, LinkSpec, Medium, Naming, NodeKind};

/// The fabric that a cluster's `topology` and `topo_parameters` describe.
fn shape(topology: &str, parameters: &str) -> Outcome<Arc<dyn Shape>> {
    let parts = parameters.split(';').map(amounts::counts).collect::<Outcome<Vec<_>>>()?;
    let parts: Vec<&[u32]> = parts.iter().map(Vec::as_slice).collect();
    let misshapen = |example| {
        Diagnostic::error(format!("`{parameters}` is no shape for a {topology}"))
            .help(format!("write it like {example}"))
    };
    Ok(match (topology, &parts[..]) {
        ("TORUS", [sizes]) => Arc::new(Torus::new(sizes.to_vec())?),
        ("TORUS", _) => return Err(misshapen("3,2,2")),
        ("FAT_TREE", [[levels], lists @ ..])
            if lists.len() == 3 && lists.iter().all(|list| list.len() == *levels as usize) =>
        {
            let level =
                |index: usize| Level { children: lists[0][index], parents: lists[1][index], cables: lists[2][index] };
            Arc::new(FatTree::new((0..*levels as usize).map(level).collect())?)
        }
        ("FAT_TREE", _) => return Err(misshapen("2;4,4;1,2;1,2")),
        ("DRAGONFLY", &[&[groups, blue], &[chassis, black], &[routers, green], &[hosts]]) => Arc::new(
            Dragonfly { groups, chassis, routers, hosts, widths: [blue, black, green], loses_chassis: true }
                .checked()?,
        ),
        ("DRAGONFLY", _) => return Err(misshapen("3,4;4,3;5,1;2")),
        _ => {
            let error = Diagnostic::error(format!("there is no topology `{topology}`"));
            return Err(error.suggest(topology, ["FLAT", "TORUS", "FAT_TREE", "DRAGONFLY"]));
        }
    })
}

impl Reader<'_> {
    /// Adds the hosts that `radical` numbers, but no more than `most`. Gives their nodes.
    fn add_numbered_hosts(&mut self, element: &Element, place: Place, mut most: u32) -> Outcome<Range<u32>> {
        let (prefix, suffix) = (element.required("prefix")?, element.required("suffix")?);
        let (first, spec) = (self.topology.node_count(), self.host_spec(element)?);
        let mut ranges = amounts::radicals(element.required("radical")?)?;
        ranges.retain_mut(|numbers| {
            let count = (numbers.end - numbers.start).min(most);
            (numbers.end, most) = (numbers.start + count, most - count);
            count > 0
        });
        if let Some(name) = self.topology.first_taken([prefix, suffix], &ranges) {
            return Err(super::declared_twice("host", &name));
        }
        for numbers in ranges {
            let naming = Naming::numbered(prefix.to_string(), numbers.start, suffix);
            self.topology.add_hosts(naming, numbers.end - numbers.start, spec, place.zone, None)?;
        }
        (self.room)(0, self.topology.node_count() - first)?;
        self.house_new_nodes(place.domain);
        Ok(first..self.topology.node_count())
    }

    /// Adds a link for each host, named after the host's number in `radical`. Gives the first link.
    fn add_numbered_links(&mut self, element: &Element, [prefix, suffix]: [&str; 2], spec: LinkSpec) -> Outcome<u32> {
        let first = self.topology.links.len();
        for numbers in amounts::radicals(element.required("radical")?)? {
            let naming = Naming::numbered(prefix.to_string(), numbers.start, suffix);
            self.topology.add_links(naming, numbers.end - numbers.start, spec)?;
        }
        Ok(first)
    }

    pub(super) fn add_cluster(&mut self, element: &Element, outer: Place) -> Outcome<()> {
        let id = element.required("id")?;
        let domain = self.add_domain(Some(id), outer.domain, Kind::Star(Vec::new()))?;
        let place = Place { domain, zone: self.topology.add_zone(id.to_string(), outer.zone, false)? };
        // SimGrid shares a cluster's links unless they are split.
        let is_split = medium(given(element, "sharing_policy"), Medium::Duplex)? == Medium::Duplex;
        let link = link_spec(
            element.required("bw")?,
            Some(element.required("lat")?),
            if is_split { Medium::Duplex } else { Medium::Shared },
        )?;
        let optional = |bandwidth, latency, medium| -> Outcome<Option<LinkSpec>> {
            let spec =
                given(element, bandwidth).map(|it| link_spec(it, given(element, latency), medium)).transpose()?;
            Ok(spec.filter(|spec| spec.bandwidth > 0.0))
        };
        let limiter = optional("limiter_link", "", Medium::Shared)?;
        let backbone = optional("bb_bw", "bb_lat", medium(given(element, "bb_sharing_policy"), Medium::Shared)?)?;
        let hosts = match given(element, "topology").unwrap_or("FLAT").to_uppercase().as_str() {
            "FLAT" => self.add_flat(element, place, link, limiter, backbone)?,
            topology => {
                self.add_shaped(element, place, shape(topology, element.required("topo_parameters")?)?, link, limiter)?
            }
        };
        if let Some(loopback) = optional("loopback_bw", "loopback_lat", Medium::Unshared)? {
            let first = self.add_numbered_links(element, [&format!("{id}_link_"), "_loopback"], loopback)?;
            self.domains.domains[domain as usize].loopbacks = Some((hosts, first));
        }
        Ok(())
    }

    /// Adds a cluster whose hosts each have a link to one switch or backbone. Gives their nodes.
    fn add_flat(
        &mut self,
        element: &Element,
        place: Place,
        link: LinkSpec,
        limiter: Option<LinkSpec>,
        backbone: Option<LinkSpec>,
    ) -> Outcome<Range<u32>> {
        let (id, nodes) = (element.required("id")?, self.add_numbered_hosts(element, place, u32::MAX)?);
        let (prefix, own) = (format!("{id}_link_"), |link, is_down| (Hop::new(link, is_down), true));
        let first = self.add_numbered_links(element, [&prefix, ""], link)?;
        let limiter = limiter.map(|spec| self.add_numbered_links(element, [&prefix, "_limiter"], spec)).transpose()?;
        let backbone = backbone.map(|spec| self.add_named_link(&format!("{id}_backbone"), spec)).transpose()?;
        let way = |is_down: bool| {
            let own = own(first, is_down && link.medium == Medium::Duplex);
            [
                limiter.map(|first| (Hop::new(first, false), true)),
                Some(own),
                backbone.map(|it| (Hop::new(it, false), false)),
            ]
            .into_iter()
            .flatten()
        };
        self.add_spokes(
            place,
            Spokes { nodes: nodes.clone(), up: way(false).collect(), down: way(true).rev().collect() },
        )?;

        let unnamed = format!("{}{id}_router{}", element.required("prefix")?, element.required("suffix")?);
        let router = self.add_router(given(element, "router_id").unwrap_or(&unnamed), place, NodeKind::Switch)?;
        let hub = backbone.map_or(router, |backbone| {
            let hub = self.topology.add_junction(String::new(), NodeKind::Joint, place.zone);
            self.topology.add_edge(backbone, [hub, router]);
            hub
        });
        (first..).zip(nodes.clone()).for_each(|(link, node)| self.topology.add_edge(link, [node, hub]));
        self.house_new_nodes(place.domain);
        Ok(nodes)
    }

    /// Adds a cluster that is a torus, fat tree or dragonfly. Gives its hosts' nodes.
    fn add_shaped(
        &mut self,
        element: &Element,
        place: Place,
        shape: Arc<dyn Shape>,
        link: LinkSpec,
        limiter: Option<LinkSpec>,
    ) -> Outcome<Range<u32>> {
        let (id, nodes) = (element.required("id")?, self.add_numbered_hosts(element, place, shape.hosts())?);
        if nodes.len() < shape.hosts() as usize {
            let message = format!("this shape has {} hosts, but `radical` numbers only {}", shape.hosts(), nodes.len());
            return Err(Diagnostic::error(message).help("change one of the two"));
        }
        (self.room)(shape.switches(), shape.most_wires())?;
        let mut wiring = self.topology.add_wiring(id, shape, link, place.zone)?;
        if let Some(limiter) = limiter {
            let naming = Naming::numbered(format!("{id}.limiter["), 0, "]");
            wiring.limiters = Some(self.topology.add_links(naming, wiring.nodes.len() as u32, limiter)?.start);
        }
        self.house_new_nodes(place.domain);
        self.domains.domains[place.domain as usize].kind = Kind::Wired(wiring);
        Ok(nodes)
    }

    fn add_spokes(&mut self, place: Place, new: Spokes) -> Outcome<()> {
        let Kind::Star(spokes) = &mut self.domains.domains[place.domain as usize].kind else {
            return Err(Diagnostic::error("this belongs in a zone with routing=\"Cluster\""));
        };
        spokes.push(new);
        Ok(())
    }

    /// Joins hosts to the middle of their zone, through its backbone if it has one.
    fn join_star(&mut self, place: Place, nodes: Range<u32>, [up, down]: [Hop; 2]) -> Outcome<()> {
        let backbone = self.backbones.get(&place.domain).map(|&link| (Hop::new(link, false), false));
        let ways: [Pattern; 2] = [[Some((up, true)), backbone], [backbone, Some((down, true))]]
            .map(|way| way.into_iter().flatten().collect());
        let [up, down] = ways;
        let hub = *self
            .hubs
            .entry(place.domain)
            .or_insert_with(|| self.topology.add_junction(String::new(), NodeKind::Joint, place.zone));
        for (offset, node) in (0..).zip(nodes.clone()) {
            self.draw(&[Hop::new(up[0].0.link() + offset, false)], [node, hub], place.zone);
        }
        self.add_spokes(place, Spokes { nodes, up, down })
    }

    pub(super) fn add_host_link(&mut self, element: &Element, place: Place) -> Outcome<()> {
        let node = self.node_named(element.required("id")?)?;
        let hops = [self.link_named(element.required("up")?)?.0, self.link_named(element.required("down")?)?.0];
        self.join_star(place, node..node + 1, hops)
    }

    pub(super) fn add_cabinet(&mut self, element: &Element, place: Place) -> Outcome<()> {
        let nodes = self.add_numbered_hosts(element, place, u32::MAX)?;
        let spec = link_spec(element.required("bw")?, Some(element.required("lat")?), Medium::Duplex)?;
        let first = self.add_numbered_links(
            element,
            [&format!("link_{}", element.required("prefix")?), element.required("suffix")?],
            spec,
        )?;
        self.join_star(place, nodes, [Hop::new(first, false), Hop::new(first, true)])
    }
}
