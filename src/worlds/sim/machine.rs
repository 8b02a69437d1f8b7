//! The simulated hosts and network, as the runtime's world.

use super::cores::Cores;
use super::scheduler::{EvenLayout, Scheduler, take_over};
use super::{Progress, ProgressHook, Settings};
use crate::base::arenas::prefetch;
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::units::{Dimension, show_rounded};
use crate::lang::value::group::Members;
use crate::network::topology::{Hop, HostSpec, LinkSpec, Placement, Topology, Varied, no_route};
use crate::network::{MAX_PIECES, MessageId, Network, Refusal, Socket};
use crate::ranks::{Job, Layout, Runtime, Ticket, Work, World};
use crate::worlds::loggops;

/// Which host each rank runs on.
#[derive(Clone, Copy)]
pub struct Seating<'m> {
    topology: &'m Topology,
    /// Each rank's host.
    hosts: &'m [u32],
}

impl Seating<'_> {
    pub fn host_name(&self, rank: u32) -> String {
        self.topology.host_name(self.hosts[rank as usize])
    }

    pub fn site_name(&self, rank: u32) -> String {
        self.topology.site_name(self.hosts[rank as usize])
    }
}

/// What takes the place of the links and of the hosts' overheads under LogGOPS.
#[derive(Clone)]
pub struct LogGops<'m> {
    pub scheduler: Scheduler,
    layout: EvenLayout<'m>,
}

#[derive(Clone)]
pub struct Machine<'m> {
    pub now: f64,
    /// The hosts and links as they were declared. `network` and `cores` have them as they are now.
    pub topology: &'m Topology,
    pub network: Network,
    pub cores: Cores,
    pub loggops: Option<Box<LogGops<'m>>>,
    /// False only if no host has an `overhead`, or has had one.
    has_overheads: bool,
    /// Whether any message goes through a connection between its ranks.
    has_connections: bool,
    /// The size above which a message is announced, and waits for its receive.
    eager_bytes: f64,
    /// The hosts that have been switched off in this instant.
    pub switched_off: Vec<u32>,
    seating: Seating<'m>,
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
        let seating = Seating { topology, hosts: &placement.hosts };
        let loggops = settings.loggops().map(|parameters| {
            let scheduler = Scheduler::new(parameters, placement.hosts.len());
            Box::new(LogGops { scheduler, layout: EvenLayout { seating, parameters } })
        });
        let has_overheads =
            loggops.is_none() && (0..topology.hosts.len()).any(|host| topology.hosts.get(host).overhead > 0.0);
        let has_buffers = (0..topology.hosts.len()).any(|host| topology.hosts.get(host).buffer > 0.0);
        let has_connections = network.connects_all_ranks() || has_buffers;
        Machine {
            now: 0.0,
            topology,
            network,
            cores,
            loggops,
            has_overheads,
            has_connections,
            eager_bytes: settings.eager_bytes().unwrap_or(f64::INFINITY),
            switched_off: Vec::new(),
            seating,
            progress,
        }
    }

    #[inline]
    pub fn host(&self, rank: u32) -> u32 {
        self.seating.hosts[rank as usize]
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

    /// Counts a core of the rank's host as having computed for so long, without [`World::compute`].
    pub fn note_computed(&mut self, rank: u32, seconds: f64) {
        self.cores.credit(self.host(rank), seconds);
    }

    /// No job of LogGOPS starts or ends before this time.
    #[inline]
    pub fn next_job_time(&self) -> f64 {
        self.loggops.as_ref().map_or(f64::INFINITY, |loggops| loggops.scheduler.next_time())
    }

    /// Whether a message or a computation will end without a link or host being changed.
    #[inline]
    pub fn is_busy(&self) -> bool {
        self.network.is_moving()
            || self.cores.is_working()
            || self.loggops.as_ref().is_some_and(|loggops| loggops.scheduler.is_busy())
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

    /// The warning for a run in which a connection's window grew beyond what real hosts allow.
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
    fn send_through_connection(&mut self, message: MessageId, ranks: [u32; 2], bytes: f64) -> Result<bool, Refusal> {
        let ends = ranks.map(|rank| self.socket(rank));
        self.network.send_between_ranks(message, ends, bytes, bytes > self.eager_bytes, self.now)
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

    fn layout(&mut self) -> &mut dyn Layout {
        match self {
            Machine { loggops: Some(loggops), .. } => &mut loggops.layout,
            _ => self,
        }
    }

    fn announce(&mut self, message: MessageId, from: u32, to: u32, ready_at: f64) {
        if self.has_connections {
            self.network.announce(message, [self.socket(from), self.socket(to)], ready_at, self.now);
        }
    }

    #[inline]
    fn transmit(&mut self, message: MessageId, from: u32, to: u32, bytes: f64) -> Outcome<bool> {
        let sent = match self.has_connections {
            true => self.send_through_connection(message, [from, to], bytes),
            false => self.network.send(message, self.node(from), self.node(to), bytes, self.now),
        };
        sent.map_err(|refusal| self.refused(refusal, from, to))
    }

    #[inline]
    fn fetch_for_sends(&self, ends: impl Fn(usize) -> Option<[u32; 2]>) {
        let ranks = |steps| ends(steps).into_iter().flatten();
        ranks(4).for_each(|rank| prefetch::<1, _>(&self.seating.hosts[rank as usize]));
        ranks(3).for_each(|rank| self.topology.prefetch_node(self.host(rank)));
        ranks(2).for_each(|rank| self.network.prefetch_node(self.node(rank)));
        ranks(1).for_each(|rank| self.network.prefetch_first_link(self.node(rank)));
    }

    #[inline]
    fn overhead(&self, rank: u32) -> f64 {
        if self.has_overheads { self.cores.host(self.host(rank)).overhead } else { 0.0 }
    }

    fn shortest_delay(&self) -> f64 {
        let delays: Vec<f64> = match self.loggops.as_ref().map(|loggops| loggops.scheduler.parameters()) {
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

    #[inline(always)]
    fn take_over(runtime: &mut Runtime<Self>, job: Job) -> bool {
        runtime.world.loggops.is_some() && take_over(runtime, job)
    }

    fn abandon_computation(&mut self, ticket: Ticket, rank: u32) {
        self.cores.abandon(self.host(rank), ticket, self.now);
    }

    fn note_progress(&mut self, ranks_ended: usize, messages: u64) {
        if let Some(hook) = self.progress {
            hook(Progress { time: self.now, ranks_ended, ranks: self.seating.hosts.len(), messages });
        }
    }
}

/// The declared hosts and links.
impl Layout for Machine<'_> {
    fn host_name(&self, rank: u32) -> String {
        self.seating.host_name(rank)
    }

    fn site_name(&self, rank: u32) -> String {
        self.seating.site_name(rank)
    }

    fn route(&mut self, from: u32, to: u32) -> Outcome<Vec<(Hop, LinkSpec)>> {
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
        self.topology.link_name(link)
    }

    fn overhead(&self, rank: u32) -> f64 {
        self.topology.hosts.get(self.host(rank)).overhead
    }

    fn outermost_differences(&self, members: &Members) -> Vec<u64> {
        self.topology.outermost_differences(members.world_ranks().map(|rank| self.host(rank)))
    }
}
