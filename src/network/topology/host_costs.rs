//! What a host and its MPI library make messages, copies and reductions cost. `docs/hosts.md` has the rules.

use std::ops::Range;

use super::{LOOPBACK_BANDWIDTH, LinkSpec, Medium, Topology};
use crate::base::arenas::{Id, id_type};
use crate::base::diagnostic::Outcome;

id_type!(
    /// An entry among the topology's [`HostCosts`].
    pub CostsId
);

/// Seconds for a message, and for each of its bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Affine {
    pub fixed: f64,
    pub per_byte: f64,
}

impl Affine {
    pub fn at(self, bytes: f64) -> f64 {
        self.fixed + self.per_byte * bytes
    }
}

/// The costs of the messages in one range of sizes, which an MPI library sends by one protocol.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Piece {
    /// The piece holds for messages of more bytes than this, up to the next piece. Negative to include empty ones.
    pub above: f64,
    /// What the sending and the receiving rank spend on a message, besides the host's `overhead`.
    pub sending: Affine,
    pub receiving: Affine,
    /// The time in the hosts' interfaces, which keeps neither the ranks nor the links busy.
    pub delay: Affine,
    /// These two take the place of the model's own factors on the route's latency and on the transfer's rate.
    pub latency_factor: Option<f64>,
    pub bandwidth_factor: Option<f64>,
}

impl Piece {
    pub const FREE: Piece = {
        let none = Affine { fixed: 0.0, per_byte: 0.0 };
        Piece { above: -1.0, sending: none, receiving: none, delay: none, latency_factor: None, bandwidth_factor: None }
    };
}

/// Bandwidths are in bytes a second, for data that is not in the cache. The default costs nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HostCosts {
    /// A larger message waits for its receive, and pays a handshake.
    pub eager_limit: Option<f64>,
    /// In rising order of size.
    pub pieces: Vec<Piece>,
    /// The messages a second that the host's interface starts to other hosts, for all its ranks together.
    pub message_rate: Option<f64>,
    /// The latency and the highest rate of one message between two ranks of the host.
    pub local_latency: Option<f64>,
    pub local_bandwidth: Option<f64>,
    /// What such messages, copies and reductions share.
    pub memory_bandwidth: Option<f64>,
    pub copy_bandwidth: Option<f64>,
    pub reduce_bandwidth: Option<f64>,
    /// How many bytes of each local message, copy or reduction go faster, and by what factor.
    pub cache: Option<(f64, f64)>,
}

impl HostCosts {
    pub fn piece(&self, bytes: f64) -> &Piece {
        self.pieces.iter().rev().find(|piece| bytes > piece.above).unwrap_or(&Piece::FREE)
    }

    /// The factor by which the cache speeds up a local message of so many bytes.
    pub fn cache_gain(&self, bytes: f64) -> f64 {
        match self.cache {
            Some((cache, speedup)) if bytes > 0.0 => bytes / ((bytes - cache).max(0.0) + bytes.min(cache) / speedup),
            _ => 1.0,
        }
    }

    /// Splits a copy or reduction at `rate` into the seconds for its part in the cache, and the bytes beyond that.
    pub fn beyond_cache(&self, bytes: f64, rate: f64) -> (f64, f64) {
        let (cache, speedup) = self.cache.unwrap_or((0.0, 1.0));
        (bytes.min(cache) / (rate * speedup), (bytes - cache).max(0.0))
    }

    /// The link between the host's ranks as one message sees it. None if they have the plain loopback.
    pub fn local_link(&self) -> Option<LinkSpec> {
        self.local_latency.or(self.local_bandwidth).or(self.memory_bandwidth)?;
        let alone = self.local_bandwidth.unwrap_or(LOOPBACK_BANDWIDTH);
        Some(LinkSpec {
            bandwidth: self.memory_bandwidth.map_or(alone, |shared| shared.min(alone)),
            latency: self.local_latency.unwrap_or(0.0),
            medium: Medium::Unshared,
            ..LinkSpec::PLAIN
        })
    }

    /// The link that stands for the host's memory.
    fn memory_link(&self) -> Option<LinkSpec> {
        let local = self.local_link()?;
        Some(self.memory_bandwidth.map_or(local, |bandwidth| LinkSpec { bandwidth, medium: Medium::Shared, ..local }))
    }
}

/// Consecutive nodes, whose hosts' memories are consecutive links.
#[derive(Clone)]
pub struct Memories {
    pub nodes: Range<u32>,
    pub first_link: u32,
}

impl Topology {
    /// The id to give to the hosts that have these costs.
    pub fn add_costs(&mut self, costs: HostCosts) -> CostsId {
        if self.costs.last() != Some(&costs) {
            self.costs.push(costs);
        }
        CostsId::from_number(self.costs.len() as u32 - 1)
    }

    /// Every set of costs that a host has been given.
    pub fn all_costs(&self) -> &[HostCosts] {
        &self.costs
    }

    #[inline]
    pub fn costs_of(&self, host: u32) -> Option<&HostCosts> {
        self.costs.get(self.hosts.get(host).costs.index())
    }

    /// Adds a link `HOST.memory` for each host whose ranks do not have the plain loopback. No edge leads to it: it is
    /// the whole route from the host to itself.
    pub fn add_memories(&mut self) -> Outcome<()> {
        for block in (0..self.host_blocks.len()).filter(|_| !self.costs.is_empty()).collect::<Vec<_>>() {
            let (first, end) = (self.host_blocks[block].first, self.host_blocks[block].count);
            let mut offset = 0;
            while offset < end {
                let costs = |offset: u32| self.hosts.get(first + offset).costs;
                let count = (offset..end).take_while(|&other| costs(other) == costs(offset)).count() as u32;
                if let Some(spec) = self.costs_of(first + offset).and_then(HostCosts::memory_link) {
                    let naming = self.host_blocks[block].naming.of_parts(offset, ".memory");
                    let (node, links) = (self.host_node(first + offset), self.add_links(naming, count, spec)?);
                    self.memories.push(Memories { nodes: node..node + count, first_link: links.start });
                }
                offset += count;
            }
        }
        Ok(())
    }
}
