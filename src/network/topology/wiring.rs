//! A [`Shape`] in its place in a topology.

use std::ops::Range;
use std::sync::Arc;

use super::shapes::Shape;
use super::{Hop, Route};

/// A fabric in a topology. The shape's points are consecutive nodes, and its wires consecutive links.
#[derive(Clone)]
pub struct Wiring {
    pub shape: Arc<dyn Shape>,
    pub nodes: Range<u32>,
    pub links: Range<u32>,
    /// The first of the limiter links, if there are any. Each point has one, which all traffic through the point
    /// shares.
    pub limiters: Option<u32>,
}

impl Wiring {
    pub fn gateway(&self) -> u32 {
        self.nodes.start + self.shape.gateway()
    }

    pub fn has_host(&self, node: u32) -> bool {
        (self.nodes.start..self.nodes.start + self.shape.hosts()).contains(&node)
    }

    /// Adds the hops from a host to another, or else to the gateway.
    pub fn add_route(&self, from: u32, to: Option<u32>, route: &mut Route) {
        let (from, limiter) =
            (from - self.nodes.start, |point| self.limiters.map(|first| Hop::new(first + point, false)));
        route.extend(limiter(from));
        let mut walker = |wire, is_reversed, point| {
            route.push(Hop::new(self.links.start + wire, is_reversed));
            route.extend(limiter(point));
        };
        match to {
            Some(to) => self.shape.route(from, to - self.nodes.start, &mut walker),
            None => self.shape.route_to_gateway(from, &mut walker),
        }
    }

    pub fn add_route_from_gateway(&self, to: u32, route: &mut Route) {
        let start = route.len();
        self.add_route(to, None, route);
        route[start..].reverse();
        route[start..].iter_mut().for_each(|hop| *hop = hop.reversed());
    }
}

/// The fabric that a host's node lies in. The `wirings` are in order of their nodes.
pub fn wiring_of(wirings: &[Wiring], host_node: u32) -> Option<&Wiring> {
    wirings.get(wirings.partition_point(|wiring| wiring.nodes.end <= host_node)).filter(|it| it.has_host(host_node))
}
