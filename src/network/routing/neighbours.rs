//! The hosts to which a path leads through no third host.

use super::core::Core;
use crate::network::topology::{Route, Topology};

/// All declared links, up or down, in a graph in which no host forwards.
#[derive(Clone)]
pub struct Neighbourhood(Core);

impl Neighbourhood {
    pub fn new(topology: &Topology) -> Neighbourhood {
        Neighbourhood(Core::new(topology, topology.edges.iter(), |node| topology.host_at(node).is_none()))
    }

    /// The other hosts that are neighbours of the host, in no particular order.
    pub fn hosts_around(&mut self, host: u32, topology: &Topology) -> Vec<u32> {
        let nodes = self.0.reachable(topology.host_node(host)).into_iter();
        nodes.filter_map(|node| topology.host_at(node)).filter(|&other| other != host).collect()
    }

    /// The shortest such path between the nodes of two neighbours.
    pub fn path(&mut self, from: u32, to: u32) -> Route {
        let mut route = Route::new();
        self.0.add_route_backwards(from, to, &mut route);
        route.reverse();
        // The two edges of a bus are one link.
        route.dedup_by_key(|hop| hop.link());
        route
    }
}
