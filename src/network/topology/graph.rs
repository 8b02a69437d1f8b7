//! The topology as nodes and edges, for the code that describes or draws it.

use std::ops::Range;

use super::{Edge, Topology, Zone, block_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    Host(u32),
    Router,
    Switch,
    /// The point at which the edges of a bus meet.
    Bus,
    /// Where two links of a declared route are drawn to meet. It has no name.
    Joint,
}

#[derive(Clone)]
pub struct Node {
    pub name: String,
    pub kind: NodeKind,
    /// The innermost site or cluster around the node.
    pub zone: u32,
}

impl Topology {
    pub fn node_count(&self) -> u32 {
        self.nodes
    }

    pub fn node_at(&self, node: u32) -> Node {
        match self.junctions.binary_search_by_key(&node, |(node, _)| *node) {
            Ok(index) => self.junctions[index].1.clone(),
            Err(junctions_before) => {
                let host = node - junctions_before as u32;
                let zone = block_of(&self.host_blocks, host).zone;
                Node { name: self.host_name(host), kind: NodeKind::Host(host), zone }
            }
        }
    }

    /// The nodes that are no hosts.
    pub fn junctions(&self) -> impl Iterator<Item = &Node> {
        self.junctions.iter().map(|(_, node)| node)
    }

    /// The hosts, in the ranges in which they were declared.
    pub fn host_blocks(&self) -> impl Iterator<Item = Range<u32>> {
        self.host_blocks.iter().map(|block| block.first..block.first + block.count)
    }

    pub fn link_blocks(&self) -> impl Iterator<Item = Range<u32>> {
        self.link_blocks.iter().map(|block| block.first..block.first + block.count)
    }

    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    /// Zone 0 is the whole network, and each other one comes after its parent.
    pub fn zones(&self) -> &[Zone] {
        &self.zones
    }
}
