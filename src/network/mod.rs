//! Transfers between nodes: when their bytes leave, and when they arrive. It knows nothing of ranks or tags.

mod cohorts;
mod connections;
mod lanes;
mod model;
mod monitor;
mod packets;
mod paths;
mod relay;
mod solver;
pub mod topology;
mod usage;

use cohorts::{Cohort, Cohorts};
use connections::Connections;
use lanes::{Lane, Lanes};
pub use model::Model;
use packets::Packets;
pub use packets::Socket;
use paths::Paths;
pub use relay::MAX_PIECES;
use relay::{Relays, is_piece};
use solver::Solver;
pub use usage::LinkUsage;

use smallvec::SmallVec;

use crate::base::arenas::{Agenda, Id, NONE, Slab, earliest, id_type, prefetch};
use crate::network::topology::{Hop, LOOPBACK_BANDWIDTH, LinkSpec, Medium, Topology, Varied};

id_type!(
    /// The caller's number for a message, which lies below 2³¹.
    pub MessageId
);

/// The message of a background transfer.
pub const BACKGROUND: MessageId = MessageId::NONE;
/// An instant with more of them is interrupted, so that the limits of the run are checked.
const PACKET_STEPS_AT_ONCE: i64 = 1 << 24;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Free,
    /// An event will move it on.
    Delayed,
    Flowing,
    Stalled,
    InPackets,
}

#[derive(Clone, Copy, Default)]
struct Transfer {
    message: MessageId,
    from: u32,
    to: u32,
    /// The channel of its own that stands for its cap, if it has one.
    cap: u32,
    /// The one that it goes through, if its sender has a buffer. For packets, their stream.
    connection: u32,
    /// What was left when it last started to flow.
    bytes: f64,
    bytes_per_work: f64,
    latency: f64,
    /// A rate that it never exceeds, whatever its links become.
    ceiling: f64,
    phase: Phase,
}

#[derive(Clone, Copy)]
enum Event {
    Begin { transfer: u32 },
    Depart { transfer: u32 },
    Arrive { message: MessageId },
    Relay { relay: u32, turn: relay::Turn },
    Packet { id: u32 },
}

/// The messages that have got somewhere in an instant. One has departed when its sender is free to go on.
#[derive(Clone, Default)]
pub struct Deliveries {
    pub departed: Vec<MessageId>,
    pub arrived: Vec<MessageId>,
    /// The work that packets have cost.
    pub packet_steps: i64,
}

pub enum Refusal {
    NoRoute,
    TooManyPieces,
}

#[derive(Clone)]
pub struct Network {
    model: Model,
    paths: Paths,
    lanes: Lanes,
    cohorts: Cohorts,
    relays: Relays,
    connections: Connections,
    packets: Packets,
    /// What the bytes of background transfers would cost, which are not the run's to pay.
    others_cost: f64,
    offers: usage::Offers,
    monitor: Option<Box<monitor::Monitor>>,
    latencies_changed: bool,
    /// SimGrid's rule for its own bandwidth profiles: no transfer gets more than its narrowest link had at its start.
    keeps_first_bottleneck: bool,
    solver: Solver,
    transfers: Slab<Transfer>,
    stalled: Vec<u32>,
    /// Messages, or their packets, that are on their way and not stalled.
    moving: usize,
    agenda: Agenda<Event>,
    // Buffers that are kept for their memory.
    events: Vec<Event>,
    ended: Vec<u32>,
    uses: Vec<(u32, f64)>,
}

impl Network {
    pub fn new(topology: &Topology, model: Model) -> Network {
        let (offers, solver, transfers, stalled, agenda, events, ended, uses) = Default::default();
        let paths = Paths::new(topology, model);
        Network {
            model,
            paths,
            lanes: Lanes::new(topology.links.len()),
            cohorts: Cohorts::default(),
            relays: Relays::new(&topology.queues),
            connections: Connections::default(),
            packets: Packets::default(),
            others_cost: 0.0,
            offers,
            monitor: None,
            latencies_changed: false,
            keeps_first_bottleneck: model == Model::Tcp
                && topology.schedules.iter().any(|it| it.varied == Varied::Bandwidth),
            solver,
            transfers,
            stalled,
            moving: 0,
            agenda,
            events,
            ended,
            uses,
        }
    }

    pub fn route(&mut self, from: u32, to: u32) -> Option<&[Hop]> {
        self.paths.route(from, to)
    }

    #[inline]
    pub fn prefetch_node(&self, node: u32) {
        self.paths.router.prefetch(node);
    }

    #[inline]
    pub fn prefetch_first_link(&self, node: u32) {
        if let Some(link) = self.paths.router.first_link(node) {
            self.paths.specs.prefetch(link);
            prefetch::<1, _>(&self.lanes.links[link as usize]);
        }
    }

    /// Starts a transfer between two nodes, and says whether its last byte has left already.
    #[inline]
    pub fn send(&mut self, message: MessageId, from: u32, to: u32, bytes: f64, now: f64) -> Result<bool, Refusal> {
        if message == BACKGROUND {
            let links: Vec<u32> = self.route(from, to).into_iter().flatten().map(|hop| hop.link()).collect();
            self.others_cost += links.into_iter().map(|link| self.link(link).price * bytes).sum::<f64>();
        } else if let Some((number, queue)) = self.relays.queue_between(from, to) {
            if queue.spec.pieces(bytes) > MAX_PIECES {
                return Err(Refusal::TooManyPieces);
            }
            self.route(from, to).ok_or(Refusal::NoRoute)?;
            self.note_relay(message, [from, to], bytes, now);
            self.start_relay(message, number, [from, to], bytes, now);
            return Ok(false);
        }
        self.start_transfer(message, from, to, bytes, now)
    }

    #[inline]
    fn start_transfer(
        &mut self,
        message: MessageId,
        from: u32,
        to: u32,
        bytes: f64,
        now: f64,
    ) -> Result<bool, Refusal> {
        if self.model == Model::Flow && bytes > 0.0 {
            // It needs its plan at once, which spares the survey a search.
            self.paths.plan(from, to, true);
        } else if self.model == Model::Packet && from != to {
            return self.send_on_new_stream(message, [from, to], bytes, now).map(|()| false);
        }
        let (route, latency, alive) = self.paths.survey(from, to).ok_or(Refusal::NoRoute)?;
        self.lanes.count(route, bytes, 1);
        self.moving += usize::from(message != BACKGROUND);
        if self.model == Model::Flow && bytes == 0.0 && alive {
            self.agenda.schedule(now + latency, Event::Arrive { message });
            if self.monitor.is_some() {
                self.note_send(None, message, [from, to], bytes, now);
            }
            return Ok(true);
        }
        let transfer = self.add_transfer(message, [from, to], bytes, latency, now);
        if self.model == Model::Tcp && latency > 0.0 {
            self.agenda.schedule(now + self.model.slow_start(&self.paths.tcp, latency), Event::Begin { transfer });
        } else {
            self.begin(transfer, now);
        }
        Ok(false)
    }

    #[inline(always)]
    fn add_transfer(&mut self, message: MessageId, [from, to]: [u32; 2], bytes: f64, latency: f64, now: f64) -> u32 {
        let ceiling = if self.keeps_first_bottleneck { self.narrowest(from, to) } else { f64::INFINITY };
        let transfer = self.transfers.insert(Transfer {
            message,
            from,
            to,
            cap: NONE,
            connection: NONE,
            bytes,
            bytes_per_work: 0.0,
            latency,
            ceiling,
            phase: Phase::Delayed,
        });
        if self.monitor.is_some() {
            self.note_send(Some(transfer), message, [from, to], bytes, now);
        }
        transfer
    }

    /// Among the links of the route that have any bandwidth.
    #[cold]
    fn narrowest(&mut self, from: u32, to: u32) -> f64 {
        let route = self.route(from, to).unwrap_or_default().to_vec();
        route.iter().map(|hop| self.link(hop.link()).bandwidth).filter(|it| *it > 0.0).fold(f64::INFINITY, f64::min)
    }

    /// Lets the bytes that the transfer has left flow.
    fn begin(&mut self, id: u32, now: f64) {
        let transfer = &mut self.transfers[id];
        let plan = self.paths.plan(transfer.from, transfer.to, transfer.bytes > 0.0);
        if !plan.is_alive {
            transfer.phase = Phase::Stalled;
            self.moving -= usize::from(transfer.message != BACKGROUND);
            return self.stalled.push(id);
        }
        if transfer.bytes == 0.0 || plan.uses.is_empty() {
            transfer.phase = Phase::Delayed;
            let duration = transfer.bytes / (self.model.efficiency(&self.paths.tcp) * LOOPBACK_BANDWIDTH);
            return self.agenda.schedule(now + duration, Event::Depart { transfer: id });
        }
        transfer.phase = Phase::Flowing;
        let is_idle = |channel| self.solver.is_idle(channel);
        if transfer.message != BACKGROUND
            && transfer.connection == NONE
            && !self.keeps_first_bottleneck
            && self.cohorts.admit(id, transfer.bytes, plan, &mut self.lanes, is_idle)
        {
            return;
        }
        if self.cohorts.any() {
            let claims = plan.uses.iter().map(|used| self.lanes.get(used.lane).cohort);
            let disturbed: SmallVec<[u64; 4]> = claims.filter(|&cohort| self.cohorts.is_live(cohort)).collect();
            disturbed.into_iter().for_each(|cohort| self.dissolve(cohort, now));
        }
        self.solve(id, now);
    }

    /// Hands a transfer to the solver. No cohort holds any of its lanes.
    fn solve(&mut self, id: u32, now: f64) {
        let transfer = &mut self.transfers[id];
        let efficiency = self.model.efficiency(&self.paths.tcp);
        let plan = self.paths.plan(transfer.from, transfer.to, true);
        transfer.bytes_per_work = plan.weight * efficiency;
        self.uses.clear();
        let channel = |used: &paths::Use| (self.lanes.channel(used.lane, used.capacity, &mut self.solver), used.part);
        self.uses.extend(plan.uses.iter().map(channel));
        if plan.cap.min(transfer.ceiling).is_finite() {
            transfer.cap = self.solver.add_channel(plan.cap.min(transfer.ceiling));
            self.uses.push((transfer.cap, 1.0));
        }
        self.solver.start(id, transfer.bytes / transfer.bytes_per_work, plan.weight, &self.uses, now);
    }

    fn dissolve(&mut self, cohort: u64, now: f64) {
        if let Some(cohort) = self.cohorts.dissolve(cohort) {
            self.solve_for(cohort, now);
        }
    }

    fn solve_for(&mut self, cohort: Cohort, now: f64) {
        for &transfer in &cohort.transfers {
            self.transfers[transfer].bytes = cohort.bytes_left(now);
            self.solve(transfer, now);
        }
        self.cohorts.recycle(cohort);
    }

    #[inline]
    fn drop_cap(&mut self, transfer: u32) {
        match std::mem::replace(&mut self.transfers[transfer].cap, NONE) {
            NONE => {}
            channel => self.solver.remove_channel(channel),
        }
    }

    /// Whether any message will arrive without a link being changed.
    pub fn is_moving(&self) -> bool {
        self.moving > 0
    }

    /// Shares the links anew after all that happened at `now`, and gives a time before which nothing arrives.
    #[inline]
    pub fn settle(&mut self, now: f64) -> f64 {
        if let Some(uneven) = self.cohorts.launch(&self.lanes, self.model.efficiency(&self.paths.tcp), now) {
            self.solve_for(uneven, now);
        }
        self.solver.settle(now);
        earliest([self.solver.next_time(), self.cohorts.next_time(), self.agenda.next_time()])
    }

    /// The next event that does not depend on how links are shared.
    #[inline]
    pub fn next_fixed_time(&self) -> f64 {
        self.agenda.next_time()
    }

    /// Does all that is due by `limit`, which is in the same instant as `now`.
    #[inline]
    pub fn advance(&mut self, now: f64, limit: f64, deliveries: &mut Deliveries) {
        self.finish_flows(now, limit, deliveries);
        while self.agenda.next_time() <= limit && deliveries.packet_steps < PACKET_STEPS_AT_ONCE {
            let mut events = std::mem::take(&mut self.events);
            self.agenda.take_due(limit, &mut events);
            for event in events.drain(..) {
                match event {
                    Event::Begin { transfer } => self.begin(transfer, now),
                    Event::Depart { transfer } => self.depart(transfer, now, deliveries),
                    Event::Arrive { message } => self.arrive(message, now, deliveries),
                    Event::Relay { relay, turn } => self.take_turn(relay, turn, now, deliveries),
                    Event::Packet { id } => self.step_packet(id, now, deliveries),
                }
            }
            self.events = events;
        }
    }

    #[inline]
    fn finish_flows(&mut self, now: f64, limit: f64, deliveries: &mut Deliveries) {
        self.solver.take_ended(now, limit, &mut self.ended);
        for index in 0..self.ended.len() {
            self.drop_cap(self.ended[index]);
        }
        self.cohorts.take_ended(limit, &mut self.ended);
        for index in 0..self.ended.len() {
            self.depart(self.ended[index], now, deliveries);
        }
        self.ended.clear();
        while let Some(channel) = self.solver.next_unused_channel() {
            self.lanes.give_up(channel, &mut self.solver);
        }
    }

    #[inline(always)]
    fn depart(&mut self, transfer: u32, now: f64, deliveries: &mut Deliveries) {
        let Transfer { message, from, to, connection, mut latency, .. } = self.transfers[transfer];
        if connection != NONE && !self.end_stretch(connection, now, deliveries) {
            return;
        }
        self.retire(transfer, now);
        if message == BACKGROUND {
            return;
        }
        if is_piece(message) {
            self.piece_departed(message, now, deliveries);
        } else if connection == NONE {
            deliveries.departed.push(message);
        }
        if self.model == Model::Tcp {
            return self.arrive(message, now, deliveries);
        }
        if self.latencies_changed {
            latency = self.paths.survey(from, to).map_or(latency, |(_, current, _)| current);
        }
        self.agenda.schedule(now + latency, Event::Arrive { message });
    }

    #[inline(always)]
    fn retire(&mut self, transfer: u32, now: f64) {
        self.transfers[transfer].phase = Phase::Free;
        self.transfers.release(transfer);
        if let Some(monitor) = &mut self.monitor {
            monitor.note_end(transfer, 0.0, now);
        }
    }

    #[inline]
    fn arrive(&mut self, message: MessageId, now: f64, deliveries: &mut Deliveries) {
        self.moving -= usize::from(message != BACKGROUND);
        self.hand_in(message, now, deliveries);
    }

    #[inline]
    fn hand_in(&mut self, message: MessageId, now: f64, deliveries: &mut Deliveries) {
        if is_piece(message) {
            self.piece_arrived(message, now, deliveries);
        } else if message != BACKGROUND {
            deliveries.arrived.push(message);
        }
    }

    pub fn link(&self, link: u32) -> &LinkSpec {
        self.paths.specs.get(link)
    }

    /// The latencies of the links, and under the packet model the times that they take for a packet.
    pub fn delays(&self) -> impl Iterator<Item = f64> {
        let packet = if self.model == Model::Packet { packets::PACKET_BYTES } else { 0.0 };
        self.paths.specs.distinct().flat_map(move |link| [link.latency, packet / link.bandwidth])
    }

    pub fn set_link(&mut self, link: u32, new: LinkSpec, now: f64) {
        for lane in Lane::both(link) {
            self.dissolve(self.lanes.get(lane).cohort, now);
        }
        let old = self.paths.set_link(link, new);
        self.lanes.channels(link).for_each(|channel| self.solver.set_capacity(channel, lanes::capacity(&new)));
        self.offers.note_change(link, &old, now);
        if let Some(monitor) = &mut self.monitor {
            monitor.note_change(link, new, now);
        }
        self.requeue(link, &old, now);
        self.latencies_changed |= new.latency != old.latency;
        let reweighs = self.model == Model::Tcp && (new.bandwidth != old.bandwidth || new.latency != old.latency);
        let replans = reweighs || new.offered() == 0.0 || new.medium == Medium::Unshared;
        let mut affected = Vec::new();
        if replans {
            affected.extend(self.lanes.channels(link).flat_map(|channel| self.solver.flows_on(channel)));
        }
        affected.sort_unstable();
        affected.dedup();
        for &transfer in &affected {
            let work = self.solver.stop(transfer, now);
            self.transfers[transfer].bytes = work * self.transfers[transfer].bytes_per_work;
            self.drop_cap(transfer);
        }
        if old.offered() == 0.0 && new.offered() > 0.0 {
            self.moving += self.stalled.iter().filter(|&&it| self.transfers[it].message != BACKGROUND).count();
            affected.append(&mut self.stalled);
        }
        affected.into_iter().for_each(|transfer| self.begin(transfer, now));
    }

    /// Each stalled message, with the dead links that it waits for.
    pub fn stalled_messages(&mut self) -> Vec<(MessageId, Vec<u32>)> {
        let in_packets = self.stalled_in_packets();
        let stalled =
            self.stalled.iter().map(|&transfer| self.transfers[transfer]).filter(|it| it.message != BACKGROUND);
        stalled
            .map(|it| (self.relays.message_of(it.message), self.paths.dead_links(it.from, it.to, it.bytes > 0.0)))
            .chain(in_packets)
            .collect()
    }
}
