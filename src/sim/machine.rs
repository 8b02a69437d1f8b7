//! The simulated hosts and network, as the runtime's world.

use super::cores::Cores;
use super::{Progress, ProgressHook};
use crate::diagnostic::{Diagnostic, Outcome};
use crate::net::{Model, Network, NoRoute};
use crate::runtime::{Ticket, Work, World};
use crate::topology::{Hop, LinkSpec, Placement, Topology, no_route};

pub struct Machine<'m> {
    pub now: f64,
    /// As it was declared.
    pub topology: &'m Topology,
    pub network: Network,
    pub cores: Cores,
    /// False only if no host has or has had one.
    pub has_overheads: bool,
    /// By rank.
    hosts: &'m [u32],
    progress: Option<ProgressHook<'m>>,
}

impl<'m> Machine<'m> {
    pub fn new(
        topology: &'m Topology,
        placement: &'m Placement,
        model: Model,
        progress: Option<ProgressHook<'m>>,
    ) -> Self {
        let (network, cores) = (Network::new(topology, model), Cores::new(topology.hosts.clone()));
        let has_overheads = (0..topology.hosts.len()).any(|host| topology.hosts.get(host).overhead > 0.0);
        Machine { now: 0.0, topology, network, cores, has_overheads, hosts: &placement.hosts, progress }
    }

    #[inline]
    fn host(&self, rank: u32) -> u32 {
        self.hosts[rank as usize]
    }

    #[inline]
    fn node(&self, rank: u32) -> u32 {
        self.topology.host_node(self.host(rank))
    }

    #[cold]
    fn no_route(&self, from: u32, to: u32) -> Diagnostic {
        no_route(&self.host_name(from), &self.host_name(to))
    }
}

impl World for Machine<'_> {
    #[inline]
    fn now(&self) -> f64 {
        self.now
    }

    #[inline]
    fn transmit(&mut self, message: u32, from: u32, to: u32, bytes: f64) -> Outcome<bool> {
        self.network
            .send(message, self.node(from), self.node(to), bytes, self.now)
            .map_err(|NoRoute| self.no_route(from, to))
    }

    #[inline]
    fn overhead(&self, rank: u32) -> f64 {
        if self.has_overheads { self.cores.host(self.host(rank)).overhead } else { 0.0 }
    }

    fn compute(&mut self, ticket: Ticket, rank: u32, work: Work) {
        let flops = match work {
            Work::Flops(flops) => flops,
            // A host declared without speed still has to stall.
            Work::Seconds(seconds) => (seconds * self.topology.hosts.get(self.host(rank)).speed).max(f64::MIN_POSITIVE),
        };
        self.cores.start(self.host(rank), ticket, flops, self.now);
    }

    fn abandon_computation(&mut self, ticket: Ticket, rank: u32) {
        self.cores.abandon(self.host(rank), ticket, self.now);
    }

    fn host_name(&self, rank: u32) -> String {
        self.topology.host_name(self.host(rank))
    }

    fn site_name(&self, rank: u32) -> String {
        self.topology.site_name(self.host(rank))
    }

    fn route(&mut self, from: u32, to: u32) -> Outcome<Vec<(Hop, LinkSpec)>> {
        let Ok(route) = self.network.route(self.node(from), self.node(to)) else { return Err(self.no_route(from, to)) };
        Ok(route.iter().map(|&hop| (hop, *self.topology.links.get(hop.link()))).collect())
    }

    fn link_name(&self, link: u32) -> String {
        self.topology.link_name(link)
    }

    fn declared_overhead(&self, rank: u32) -> f64 {
        self.topology.hosts.get(self.host(rank)).overhead
    }

    fn outermost_differences(&self, ranks: impl Iterator<Item = u32> + Clone) -> Vec<u64> {
        self.topology.outermost_differences(ranks.map(|rank| self.host(rank)))
    }

    fn note_progress(&mut self, ranks_ended: usize, messages: u64) {
        if let Some(hook) = self.progress {
            hook(Progress { time: self.now, ranks_ended, ranks: self.hosts.len(), messages });
        }
    }
}
