//! The simulated hosts and network, as the runtime's world.

use super::cores::Cores;
use super::{Progress, ProgressHook, Settings};
use crate::diagnostic::{Diagnostic, Outcome};
use crate::loggops::{self, Parameters};
use crate::net::{MAX_PIECES, Model, Network, Refusal, Socket};
use crate::runtime::{Ticket, Work, World};
use crate::store::prefetch;
use crate::topology::{Hop, HostSpec, LinkSpec, Placement, Topology, Varied, no_route};
use crate::units::{Dimension, show_rounded};

pub struct Machine<'m> {
    pub now: f64,
    /// As it was declared.
    pub topology: &'m Topology,
    pub network: Network,
    pub cores: Cores,
    /// They take the place of the links and of the hosts' overheads.
    loggops: Option<Parameters>,
    /// False only if no host has or has had one.
    has_overheads: bool,
    /// Whether any message goes through a connection between its ranks.
    has_connections: bool,
    /// Under the packet model, the size above which messages are announced.
    packet_eager_limit: Option<f64>,
    /// The hosts that have been switched off in this instant.
    pub switched_off: Vec<u32>,
    /// By rank.
    hosts: &'m [u32],
    progress: Option<ProgressHook<'m>>,
}

impl<'m> Machine<'m> {
    pub fn new(
        topology: &'m Topology,
        placement: &'m Placement,
        settings: &Settings,
        progress: Option<ProgressHook<'m>>,
    ) -> Self {
        let (network, cores) = (Network::new(topology, settings.model), Cores::new(topology.hosts.clone()));
        let loggops = settings.loggops();
        let has_overheads =
            loggops.is_none() && (0..topology.hosts.len()).any(|host| topology.hosts.get(host).overhead > 0.0);
        let has_packets = settings.model == Model::Packet;
        Machine {
            now: 0.0,
            topology,
            network,
            cores,
            loggops,
            has_overheads,
            has_connections: has_packets || (0..topology.hosts.len()).any(|host| topology.hosts.get(host).buffer > 0.0),
            packet_eager_limit: has_packets.then(|| settings.eager_bytes().unwrap_or(f64::INFINITY)),
            switched_off: Vec::new(),
            hosts: &placement.hosts,
            progress,
        }
    }

    #[inline]
    pub fn host(&self, rank: u32) -> u32 {
        self.hosts[rank as usize]
    }

    #[inline]
    fn node(&self, rank: u32) -> u32 {
        self.topology.host_node(self.host(rank))
    }

    #[inline]
    fn flops(&self, rank: u32, work: Work) -> f64 {
        match work {
            Work::Flops(flops) => flops,
            // A host declared without speed still has to stall.
            Work::Seconds(seconds) => (seconds * self.topology.hosts.get(self.host(rank)).speed).max(f64::MIN_POSITIVE),
        }
    }

    pub fn vary(&mut self, varied: Varied, subject: u32, value: f64) {
        let link = || *self.network.link(subject);
        let spec = match varied {
            Varied::HostState => return self.switched_off.extend((value == 0.0).then_some(subject)),
            Varied::Speed => {
                let speed = self.topology.hosts.get(subject).speed * value;
                return self.set_host(subject, HostSpec { speed, ..*self.cores.host(subject) });
            }
            Varied::Bandwidth => LinkSpec { bandwidth: value, ..link() },
            Varied::Latency => LinkSpec { latency: value, ..link() },
            Varied::LinkState => LinkSpec { load: if value == 0.0 { 1.0 } else { 0.0 }, ..link() },
        };
        self.network.set_link(subject, spec, self.now);
    }

    /// For a run in which a connection's window grew beyond what real hosts allow.
    pub fn warning_of_wide_window(&self) -> Option<Diagnostic> {
        let ([from, to], bytes) = self.network.widest_unlimited_window()?;
        let (from, to, bytes) = (self.host_name(from), self.host_name(to), show_rounded(Dimension::DATA, bytes, 3));
        let warning = Diagnostic::warning(format!(
            "the window from `{from}` to `{to}` grew to {bytes}, where Linux stops at 4MiB"
        ));
        Some(warning.help("give the sender `largest_window: 4MiB`, or the limit to which the real host is tuned"))
    }

    pub fn set_host(&mut self, host: u32, spec: HostSpec) {
        self.has_overheads |= spec.overhead > 0.0 && self.loggops.is_none();
        self.cores.set_host(host, spec, self.now);
    }

    fn socket(&self, rank: u32) -> Socket<'m> {
        Socket { rank, node: self.node(rank), host: self.topology.hosts.get(self.host(rank)) }
    }

    #[cold]
    fn send_through_connection(&mut self, message: u32, ranks: [u32; 2], bytes: f64) -> Result<bool, Refusal> {
        let [from, to] = ranks.map(|rank| self.socket(rank));
        match self.packet_eager_limit {
            Some(limit) => self.network.send_packets(message, [from, to], bytes, bytes > limit, self.now),
            None if from.host.buffer > 0.0 => self.network.send_buffered(message, [from, to], bytes, self.now),
            None => self.network.send(message, from.node, to.node, bytes, self.now),
        }
    }

    #[cold]
    fn refused(&self, refusal: Refusal, from: u32, to: u32) -> Diagnostic {
        match refusal {
            Refusal::NoRoute => self.no_route(from, to),
            Refusal::TooManyPieces => {
                Diagnostic::limit(format!("a queue would cut this message into more than {MAX_PIECES} pieces"))
                    .help("send less at once, or raise `largest_message`")
            }
        }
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

    fn announce(&mut self, message: u32, from: u32, to: u32, ready_at: f64) {
        if self.packet_eager_limit.is_some() {
            self.network.announce(message, [self.socket(from), self.socket(to)], ready_at, self.now);
        }
    }

    #[inline]
    fn transmit(&mut self, message: u32, from: u32, to: u32, bytes: f64) -> Outcome<bool> {
        let sent = match self.has_connections {
            true => self.send_through_connection(message, [from, to], bytes),
            false => self.network.send(message, self.node(from), self.node(to), bytes, self.now),
        };
        sent.map_err(|refusal| self.refused(refusal, from, to))
    }

    #[inline]
    fn fetch_for_sends(&self, ends: impl Fn(usize) -> Option<[u32; 2]>) {
        let ranks = |steps| ends(steps).into_iter().flatten();
        ranks(4).for_each(|rank| prefetch::<1, _>(&self.hosts[rank as usize]));
        ranks(3).for_each(|rank| self.topology.prefetch_node(self.host(rank)));
        ranks(2).for_each(|rank| self.network.prefetch_node(self.node(rank)));
        ranks(1).for_each(|rank| self.network.prefetch_first_link(self.node(rank)));
    }

    #[inline]
    fn overhead(&self, rank: u32) -> f64 {
        if self.has_overheads { self.cores.host(self.host(rank)).overhead } else { 0.0 }
    }

    fn shortest_delay(&self) -> f64 {
        let delays: Vec<f64> = match self.loggops {
            Some(it) => [it.latency, it.overhead, it.gap].map(loggops::seconds).into(),
            None => self.network.delays().chain(self.topology.hosts.distinct().map(|host| host.overhead)).collect(),
        };
        delays.into_iter().filter(|&delay| delay > 0.0).fold(f64::INFINITY, f64::min)
    }

    fn startup(&self, rank: u32) -> f64 {
        self.topology.hosts.get(self.host(rank)).startup
    }

    fn compute(&mut self, ticket: Ticket, rank: u32, work: Work) {
        self.cores.start(self.host(rank), ticket, self.flops(rank, work), self.now);
    }

    fn duration(&self, rank: u32, work: Work) -> f64 {
        let host = self.cores.host(self.host(rank));
        self.flops(rank, work) / (host.speed * (1.0 - host.load))
    }

    fn note_computed(&mut self, rank: u32, seconds: f64) {
        self.cores.credit(self.host(rank), seconds);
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
        if let Some(parameters) = self.loggops {
            let (bandwidth, latency) = (parameters.bandwidth(), loggops::seconds(parameters.latency) / 2.0);
            let spec = LinkSpec { bandwidth, latency, ..LinkSpec::PLAIN };
            // The interfaces of the two ranks are all that a message shares with others.
            return Ok(vec![(Hop::new(from, false), spec), (Hop::new(to, true), spec)]);
        }
        let Some(route) = self.network.route(self.node(from), self.node(to)) else {
            return Err(self.no_route(from, to));
        };
        let mut route: Vec<_> = route.iter().map(|&hop| (hop, *self.topology.links.get(hop.link()))).collect();
        if let (Some(queue), Some((_, first))) =
            (self.network.queue_between(self.node(from), self.node(to)), route.first_mut())
        {
            (first.latency, first.bandwidth) =
                (first.latency + queue.spec.mean_delay(), queue.spec.throughput(first.bandwidth));
        }
        Ok(route)
    }

    fn link_name(&self, link: u32) -> String {
        if self.loggops.is_some() { format!("interface of rank {link}") } else { self.topology.link_name(link) }
    }

    fn declared_overhead(&self, rank: u32) -> f64 {
        self.loggops.map_or(self.topology.hosts.get(self.host(rank)).overhead, |it| it.message_interval())
    }

    fn outermost_differences(&self, ranks: impl Iterator<Item = u32> + Clone) -> Vec<u64> {
        if self.loggops.is_some() {
            return ranks.map(u64::from).collect();
        }
        self.topology.outermost_differences(ranks.map(|rank| self.host(rank)))
    }

    fn note_progress(&mut self, ranks_ended: usize, messages: u64) {
        if let Some(hook) = self.progress {
            hook(Progress { time: self.now, ranks_ended, ranks: self.hosts.len(), messages });
        }
    }
}
