//! The simulated hosts and network, as the runtime's world.

use super::cores::Cores;
use super::leases::Leases;
use super::neighbours::Neighbours;
use super::scheduler::{EvenLayout, Scheduler, take_over};
use super::shipping::eager_bytes;
use super::{Progress, ProgressHook, Settings};
use crate::base::arenas::{OnDemand, Slab, prefetch};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::lang::value::group::Members;
use crate::network::topology::{
    Component, DeclaredRoute, HostCosts, HostSpec, LinkSpec, Piece, Placement, Target, Topology, Varied, no_route,
};
use crate::network::{LossCause, MAX_PIECES, MessageId, Network, Refusal};
use crate::ranks::{Job, Layout, MemoryWork, Runtime, Side, Ticket, Work, World};
use crate::worlds::loggops;

/// Which host each rank runs on.
#[derive(Clone, Copy)]
pub struct Seating<'m> {
    topology: &'m Topology,
    /// Each rank's host.
    pub hosts: &'m [u32],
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
pub struct LogGops<'m> {
    pub scheduler: Scheduler,
    layout: EvenLayout<'m>,
}

impl<'m> LogGops<'m> {
    fn new(scheduler: Scheduler, seating: Seating<'m>) -> Box<Self> {
        Box::new(LogGops { layout: EvenLayout { seating, parameters: scheduler.parameters() }, scheduler })
    }
}

pub struct Machine<'m> {
    pub now: f64,
    /// The hosts and links as they were declared. `network` and `cores` have them as they are now.
    pub topology: &'m Topology,
    pub network: Network,
    pub cores: Cores,
    pub loggops: Option<Box<LogGops<'m>>>,
    /// False only if no host has costs or an `overhead`, or has had one.
    has_overheads: bool,
    /// Whether any message depends on more than its route: on a connection between its ranks, or on its host's costs.
    needs_shipping: bool,
    /// The size above which a message waits for its receive. None if that depends on the sender's host.
    eager_bytes: Option<f64>,
    /// For each message above the eager limit, when its request set out.
    pub(super) announced_at: OnDemand<f64, MessageId>,
    /// For each host with a `message_rate`, when its interface can start the next message.
    pub(super) interface_free_at: OnDemand<f64>,
    /// For each rank that has polled under `gcs exec`, the least latency from another.
    least_latencies: OnDemand<Option<f64>>,
    /// The copies and reductions that are under way.
    memory_work: Slab<Ticket>,
    /// The hosts that have gone down or come up, each with whether it came up, until their ranks follow.
    pub switched_hosts: Vec<(u32, bool)>,
    /// Whether any route may have been cut since the engine last looked.
    pub routes_have_changed: bool,
    pub leases: Leases,
    /// Whether any host or link has had a price.
    pub has_prices: bool,
    pub(super) neighbours: Neighbours,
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
        let (network, cores) = (
            Network::new(topology, settings.model, settings.tolerance, settings.seed),
            Cores::new(topology.hosts.clone()),
        );
        let seating = Seating { topology, hosts: &placement.hosts };
        let loggops = settings.loggops().map(|it| LogGops::new(Scheduler::new(it, placement.hosts.len()), seating));
        let has_costs = !topology.all_costs().is_empty();
        let has_overheads = loggops.is_none()
            && (has_costs || (0..topology.hosts.len()).any(|host| topology.hosts.get(host).overhead > 0.0));
        let has_connections = (0..topology.hosts.len()).any(|host| topology.hosts.get(host).has_connections());
        let needs_shipping = network.connects_all_ranks() || has_connections || has_costs;
        let has_prices = topology.hosts.distinct().any(|host| host.tariff.rate() > 0.0)
            || topology.links.distinct().any(|link| link.price > 0.0)
            || !topology.queues.is_empty();
        let has_limits = topology.all_costs().iter().any(|costs| costs.eager_limit.is_some());
        let given_limit = settings.loggops().map(|parameters| parameters.eager_bytes).or(settings.eager_bytes());
        Machine {
            now: 0.0,
            topology,
            network,
            cores,
            loggops,
            has_overheads,
            needs_shipping,
            eager_bytes: given_limit.or((!has_limits).then_some(f64::INFINITY)),
            announced_at: OnDemand::default(),
            least_latencies: OnDemand::default(),
            interface_free_at: OnDemand::default(),
            memory_work: Slab::default(),
            switched_hosts: Vec::new(),
            routes_have_changed: false,
            leases: Leases::default(),
            has_prices,
            neighbours: Neighbours::default(),
            seating,
            progress,
        }
    }

    /// A copy that goes on by itself, and borrows an equal topology and placement for another lifetime.
    pub fn fork<'f>(
        &self,
        topology: &'f Topology,
        placement: &'f Placement,
        progress: Option<ProgressHook<'f>>,
    ) -> Machine<'f> {
        let seating = Seating { topology, hosts: &placement.hosts };
        Machine {
            now: self.now,
            topology,
            network: self.network.clone(),
            cores: self.cores.clone(),
            loggops: self.loggops.as_ref().map(|it| LogGops::new(it.scheduler.clone(), seating)),
            has_overheads: self.has_overheads,
            needs_shipping: self.needs_shipping,
            eager_bytes: self.eager_bytes,
            announced_at: self.announced_at.clone(),
            interface_free_at: self.interface_free_at.clone(),
            least_latencies: self.least_latencies.clone(),
            memory_work: self.memory_work.clone(),
            switched_hosts: self.switched_hosts.clone(),
            routes_have_changed: self.routes_have_changed,
            leases: self.leases.clone(),
            has_prices: self.has_prices,
            neighbours: self.neighbours.clone(),
            seating,
            progress,
        }
    }

    #[inline]
    pub fn host(&self, rank: u32) -> u32 {
        self.seating.hosts[rank as usize]
    }

    pub fn hosts_of_ranks(&self) -> &'m [u32] {
        self.seating.hosts
    }

    #[inline]
    pub(super) fn node(&self, rank: u32) -> u32 {
        self.topology.host_node(self.host(rank))
    }

    /// The flops of a computation that takes so many seconds on an idle core of the rank's host, as it was declared.
    #[inline]
    fn flops_in(&self, rank: u32, seconds: f64) -> f64 {
        // A host declared without speed still has to stall.
        (seconds * self.topology.hosts.get(self.host(rank)).speed).max(f64::MIN_POSITIVE)
    }

    fn beyond_cache(&self, rank: u32, bytes: f64, rate: f64) -> (f64, f64) {
        self.costs(rank).map_or((0.0, bytes), |costs| costs.beyond_cache(bytes, rate))
    }

    /// The ticket of the copy or reduction that the network knows by this number, and that has ended.
    pub fn end_memory_work(&mut self, number: u32) -> Ticket {
        self.memory_work.release(number);
        self.memory_work[number]
    }

    /// Whether the hosts' own eager limits hold, and not one for all of them.
    pub fn has_own_eager_limits(&self) -> bool {
        self.eager_bytes.is_none()
    }

    /// Whether any message may have to wait for its receive.
    pub fn has_rendezvous(&self) -> bool {
        self.eager_bytes != Some(f64::INFINITY)
    }

    /// Counts a core of the rank's host as having computed for so long, without [`World::compute`].
    pub fn note_computed(&mut self, rank: u32, seconds: f64) {
        self.cores.credit(self.host(rank), seconds);
    }

    fn least_latency_to(&mut self, rank: u32) -> f64 {
        if let Some(loggops) = &self.loggops {
            return loggops::seconds(loggops.scheduler.parameters().latency);
        }
        let others = (0..self.seating.hosts.len() as u32).filter(|&other| other != rank);
        let (nodes, to): (Vec<u32>, _) = (others.map(|other| self.node(other)).collect(), self.node(rank));
        nodes.into_iter().filter_map(|from| self.network.latency(from, to)).fold(f64::INFINITY, f64::min)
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
            Varied::HostState => return self.switch(&Target::Host(subject), value != 0.0),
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

    pub fn set_host(&mut self, host: u32, spec: HostSpec) {
        self.has_overheads |= spec.overhead > 0.0 && self.loggops.is_none();
        if spec.tariff.rent != self.cores.host(host).tariff.rent {
            self.leases.note_new_price(host, &self.cores.host(host).tariff, self.now);
        }
        self.cores.set_host(host, spec, self.now);
    }

    /// Has to be called before the start of a run in which anything can fail, or routes vary.
    pub fn watch_for_failures(&mut self, seed: u64) {
        self.network.watch_for_failures(self.topology, seed);
        self.needs_shipping = true;
        self.note_switches(self.topology.outages.sorted(), false);
    }

    /// Takes the target down, or brings it up.
    pub fn switch(&mut self, target: &Target, is_up: bool) {
        // In a run that is not watched, nothing is down.
        if !is_up || self.network.watches_for_failures() {
            let changed = self.network.switch(target, is_up, self.topology, self.now);
            self.note_switches(changed, is_up);
        }
    }

    fn note_switches(&mut self, components: Vec<Component>, is_up: bool) {
        for component in components {
            if let Target::Host(host) = self.topology.target_of(component) {
                self.leases.note_switch(host, is_up, &self.cores.host(host).tariff, self.now);
                self.switched_hosts.push((host, is_up));
            }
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

    fn layout(&mut self) -> &mut dyn Layout {
        match self {
            Machine { loggops: Some(loggops), .. } => &mut loggops.layout,
            _ => self,
        }
    }

    fn announce(&mut self, message: MessageId, from: u32, to: u32, ready_at: f64) {
        if self.needs_shipping {
            *self.announced_at.at(message) = ready_at.max(self.now);
            self.network.announce(message, [self.socket(from), self.socket(to)], ready_at, self.now);
        }
    }

    #[inline]
    fn transmit(&mut self, message: MessageId, from: u32, to: u32, bytes: f64) -> Outcome<bool> {
        let sent = match self.needs_shipping {
            true => self.ship(message, [from, to], bytes),
            false => self.network.send(message, self.node(from), self.node(to), bytes, self.now),
        };
        sent.map_err(|refusal| self.refused(refusal, from, to))
    }

    fn cut_between(&mut self, from: u32, to: u32) -> Option<LossCause> {
        self.network.cut_between([self.node(from), self.node(to)], [from, to]).map(LossCause::Down)
    }

    fn doom(&mut self, message: MessageId) {
        self.network.doom(message);
    }

    #[inline]
    fn fetch_for_sends(&self, ends: impl Fn(usize) -> Option<[u32; 2]>) {
        let ranks = |steps| ends(steps).into_iter().flatten();
        ranks(4).for_each(|rank| prefetch::<1, _>(&self.seating.hosts[rank as usize]));
        ranks(3).for_each(|rank| self.topology.prefetch_node(self.host(rank)));
        ranks(2).for_each(|rank| self.network.prefetch_node(self.node(rank)));
        ranks(1).for_each(|rank| self.network.prefetch_first_link(self.node(rank)));
    }

    #[inline(always)]
    fn overhead(&self, ranks: [u32; 2], side: Side, bytes: f64) -> f64 {
        if self.has_overheads { self.overhead_of(ranks, side, bytes) } else { 0.0 }
    }

    #[inline]
    fn eager_limit(&self, rank: u32) -> f64 {
        let own = || self.costs(rank).and_then(|costs| costs.eager_limit).map_or(f64::INFINITY, eager_bytes);
        self.eager_bytes.unwrap_or_else(own)
    }

    fn memory_rate(&self, rank: u32, work: MemoryWork) -> Option<f64> {
        match work {
            MemoryWork::Copying => self.costs(rank)?.copy_bandwidth,
            MemoryWork::Reducing => self.costs(rank)?.reduce_bandwidth,
        }
    }

    fn shortest_delay(&self) -> f64 {
        let delays: Vec<f64> = match self.loggops.as_ref().map(|loggops| loggops.scheduler.parameters()) {
            Some(it) => [it.latency, it.overhead, it.gap].map(loggops::seconds).into(),
            None => self.network.delays().chain(self.topology.hosts.distinct().map(|host| host.overhead)).collect(),
        };
        delays.into_iter().filter(|&delay| delay > 0.0).fold(f64::INFINITY, f64::min)
    }

    fn quiet_until(&mut self, rank: u32) -> f64 {
        // A new route may be quicker than any of the first ones, and a loss lets a sender go on at any time.
        if self.network.watches_for_failures() {
            return self.now;
        }
        let latency = self.least_latencies.at(rank).unwrap_or_else(|| self.least_latency_to(rank));
        *self.least_latencies.at(rank) = Some(latency);
        self.network.settle(self.now).min(self.next_job_time()).min(self.now + latency)
    }

    fn startup(&self, rank: u32) -> f64 {
        self.topology.hosts.get(self.host(rank)).startup
    }

    fn compute(&mut self, ticket: Ticket, rank: u32, work: Work) {
        match work {
            Work::Flops(flops) => self.cores.start(self.host(rank), ticket, flops, self.now),
            Work::Seconds(seconds) => self.cores.start(self.host(rank), ticket, self.flops_in(rank, seconds), self.now),
            Work::Memory { bytes, rate } => {
                let (number, parts) = (self.memory_work.insert(ticket), self.beyond_cache(rank, bytes, rate));
                self.network.start_memory_work(number, self.node(rank), parts, rate, self.now);
            }
        }
    }

    fn duration(&self, rank: u32, work: Work) -> f64 {
        let host = self.cores.host(self.host(rank));
        let speed = host.speed * (1.0 - host.load);
        match work {
            Work::Flops(flops) => flops / speed,
            Work::Seconds(seconds) => self.flops_in(rank, seconds) / speed,
            Work::Memory { bytes, rate } => {
                let (cached, rest) = self.beyond_cache(rank, bytes, rate);
                cached + rest / rate
            }
        }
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

    fn route(&mut self, from: u32, to: u32) -> Outcome<DeclaredRoute> {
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
        if let Some(local) =
            self.costs(from).and_then(HostCosts::local_link).filter(|_| self.host(from) == self.host(to))
        {
            route.iter_mut().for_each(|(_, link)| *link = local);
        }
        Ok(route)
    }

    fn neighbours(&mut self, rank: u32) -> Vec<(u32, [f64; 2])> {
        self.neighbours_of(rank)
    }

    fn uses_queue(&self, members: &Members) -> bool {
        let first = self.node(members.world_rank(0));
        members.world_ranks().any(|rank| self.network.queue_between(first, self.node(rank)).is_some())
    }

    fn link_name(&self, link: u32) -> String {
        self.topology.link_name(link)
    }

    fn overhead(&self, rank: u32) -> f64 {
        let Piece { sending, receiving, .. } = *self.costs(rank).map_or(&Piece::FREE, |costs| costs.piece(0.0));
        self.topology.hosts.get(self.host(rank)).overhead + sending.fixed.midpoint(receiving.fixed)
    }

    fn waits(&self, from: u32, latency: f64, bytes: f64) -> [f64; 2] {
        self.waits_between_hosts(from, latency, bytes)
    }

    fn outermost_differences(&self, members: &Members) -> Vec<u64> {
        self.topology.outermost_differences(members.world_ranks().map(|rank| self.host(rank)))
    }
}
