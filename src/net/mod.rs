//! Transfers between nodes: when their bytes leave, and when they arrive. It knows nothing of ranks or tags.

mod model;
mod solver;
mod usage;

pub use model::Model;
use model::tcp;
use solver::Solver;
pub use usage::LinkUsage;

use crate::store::{Agenda, NONE, Slab};
use crate::topology::{Hop, LOOPBACK_BANDWIDTH, LinkSpec, Medium, Route, Router, Specs, Topology};

/// The capacity of an unshared link's channel, which is there only to list the link's flows.
const BOUNDLESS: f64 = 1e200;

/// The message of a background transfer.
pub const BACKGROUND: u32 = NONE;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Free,
    /// An event will move it on.
    Delayed,
    Flowing,
    Stalled,
}

#[derive(Clone, Copy, Default)]
struct Transfer {
    message: u32,
    from: u32,
    to: u32,
    /// The channel of its own that stands for its cap, if it has one.
    cap: u32,
    /// What was left when it last started to flow.
    bytes: f64,
    bytes_per_work: f64,
    latency: f64,
    phase: Phase,
}

#[derive(Clone, Copy)]
enum Event {
    Begin { transfer: u32 },
    Depart { transfer: u32 },
    Arrive { message: u32 },
}

/// The messages that have got somewhere in an instant.
#[derive(Default)]
pub struct Deliveries {
    pub departed: Vec<u32>,
    pub arrived: Vec<u32>,
}

pub struct NoRoute;

#[derive(Clone, Copy, Default)]
struct LinkState {
    /// By direction: the solver's channel plus 1, or 0 while it has none.
    channels: [u32; 2],
    bytes: [f64; 2],
    messages: u64,
}

pub struct Network {
    model: Model,
    pub router: Router,
    specs: Specs<LinkSpec>,
    links: Vec<LinkState>,
    /// By channel: the link and side that it stands for, if any.
    owners: Vec<Option<(u32, u8)>>,
    history: usage::History,
    latencies_changed: bool,
    solver: Solver,
    transfers: Slab<Transfer>,
    stalled: Vec<u32>,
    /// Messages that are on their way and not stalled.
    moving: usize,
    agenda: Agenda<Event>,
    // Buffers that are kept for their memory.
    events: Vec<Event>,
    ended: Vec<u32>,
    route: Route,
    reverse: Route,
    uses: Vec<(u32, f64)>,
}

impl Network {
    pub fn new(topology: &Topology, model: Model) -> Network {
        let (router, specs) = (Router::new(topology), topology.links.clone());
        let links = vec![LinkState::default(); specs.len() as usize];
        let (history, solver, transfers, stalled, agenda, events, ended, route, reverse, uses) = Default::default();
        Network {
            model,
            router,
            specs,
            links,
            owners: Vec::new(),
            history,
            latencies_changed: false,
            solver,
            transfers,
            stalled,
            moving: 0,
            agenda,
            events,
            ended,
            route,
            reverse,
            uses,
        }
    }

    /// Starts a transfer between two nodes, and says whether its last byte has left already.
    pub fn send(&mut self, message: u32, from: u32, to: u32, bytes: f64, now: f64) -> Result<bool, NoRoute> {
        if !self.router.find(from, to, &mut self.route) {
            return Err(NoRoute);
        }
        let (mut latency, mut alive) = (0.0, true);
        for hop in &self.route {
            let (spec, state) = (self.specs.get(hop.link()), &mut self.links[hop.link() as usize]);
            latency += spec.latency;
            alive &= spec.offered() > 0.0;
            state.bytes[hop.direction()] += bytes;
            state.messages += 1;
        }
        self.moving += usize::from(message != BACKGROUND);
        if self.model == Model::Flow && bytes == 0.0 && alive {
            self.agenda.schedule(now + latency, Event::Arrive { message });
            return Ok(true);
        }
        let phase = Phase::Delayed;
        let transfer = self.transfers.insert(Transfer {
            message,
            from,
            to,
            cap: NONE,
            bytes,
            bytes_per_work: 0.0,
            latency,
            phase,
        });
        if self.model == Model::Tcp && latency > 0.0 {
            self.agenda.schedule(now + tcp::LATENCY_FACTOR * latency, Event::Begin { transfer });
        } else {
            self.begin_on_route(transfer, now);
        }
        Ok(false)
    }

    fn begin(&mut self, transfer: u32, now: f64) {
        let Transfer { from, to, .. } = self.transfers[transfer];
        self.router.find(from, to, &mut self.route);
        self.begin_on_route(transfer, now);
    }

    /// Lets the bytes that the transfer has left flow along `self.route`.
    fn begin_on_route(&mut self, id: u32, now: f64) {
        let Transfer { from, to, bytes, message, .. } = self.transfers[id];
        let is_tcp = self.model == Model::Tcp;
        let efficiency = if is_tcp { tcp::EFFICIENCY } else { 1.0 };
        self.find_reverse(from, to, bytes);
        let (mut latency, mut slowness, mut narrowest) = (0.0, 0.0, f64::INFINITY);
        let (mut cap, mut alive) = (f64::INFINITY, true);
        self.uses.clear();
        for (route, part) in [(&self.route, 1.0), (&self.reverse, tcp::ACKNOWLEDGEMENTS)] {
            for hop in route {
                let spec = self.specs.get(hop.link());
                alive &= spec.offered() > 0.0;
                if spec.medium == Medium::Unshared {
                    cap = cap.min(spec.offered() / part);
                } else if part == 1.0 && spec.bandwidth < narrowest {
                    narrowest = spec.bandwidth;
                }
                if part == 1.0 && is_tcp {
                    latency += spec.latency;
                    slowness += tcp::WEIGHT_BYTES / spec.bandwidth;
                }
                self.uses.push((
                    self.links[hop.link() as usize].channel(*hop, spec, &mut self.solver, &mut self.owners),
                    part,
                ));
            }
        }
        let transfer = &mut self.transfers[id];
        if !alive {
            transfer.phase = Phase::Stalled;
            self.moving -= usize::from(message != BACKGROUND);
            return self.stalled.push(id);
        }
        if bytes == 0.0 || self.uses.is_empty() {
            transfer.phase = Phase::Delayed;
            return self
                .agenda
                .schedule(now + bytes / (efficiency * LOOPBACK_BANDWIDTH), Event::Depart { transfer: id });
        }
        // A window that no link could fill is left out. `set_link` replans if a bandwidth changes.
        if is_tcp && tcp::WINDOW_BYTES < 2.0 * latency * narrowest {
            cap = cap.min(tcp::WINDOW_BYTES / (2.0 * latency));
        }
        if cap.is_finite() {
            transfer.cap = self.solver.add_channel(cap);
            self.uses.push((transfer.cap, 1.0));
        }
        let weight = if is_tcp { 1.0 / (latency + slowness) } else { 1.0 };
        self.uses.iter_mut().for_each(|(_, part)| *part *= weight);
        (transfer.phase, transfer.bytes_per_work) = (Phase::Flowing, weight * efficiency);
        self.solver.start(id, bytes / transfer.bytes_per_work, &self.uses, now);
    }

    /// Finds the way that the acknowledgements for `self.route` take, if there are any.
    #[inline]
    fn find_reverse(&mut self, from: u32, to: u32, bytes: f64) {
        self.reverse.clear();
        if self.model == Model::Tcp && bytes > 0.0 {
            self.router.find_reverse(from, to, &self.route, &mut self.reverse);
        }
    }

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
        self.solver.settle(now);
        self.solver.next_time().min(self.agenda.next_time())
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
        while self.agenda.next_time() <= limit {
            let mut events = std::mem::take(&mut self.events);
            self.agenda.take_due(limit, &mut events);
            for event in events.drain(..) {
                match event {
                    Event::Begin { transfer } => self.begin(transfer, now),
                    Event::Depart { transfer } => self.depart(transfer, now, deliveries),
                    Event::Arrive { message } => self.arrive(message, deliveries),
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
            self.depart(self.ended[index], now, deliveries);
        }
        self.ended.clear();
        while let Some(channel) = self.solver.next_unused_channel() {
            if let Some((link, side)) = self.owners.get_mut(channel as usize).and_then(Option::take) {
                self.links[link as usize].channels[usize::from(side)] = 0;
                self.solver.remove_channel(channel);
            }
        }
    }

    fn depart(&mut self, transfer: u32, now: f64, deliveries: &mut Deliveries) {
        let Transfer { message, from, to, mut latency, .. } = self.transfers[transfer];
        self.transfers[transfer].phase = Phase::Free;
        self.transfers.release(transfer);
        if message == BACKGROUND {
            return;
        }
        deliveries.departed.push(message);
        if self.model == Model::Tcp {
            return self.arrive(message, deliveries);
        }
        if self.latencies_changed {
            self.router.find(from, to, &mut self.route);
            latency = self.route.iter().map(|hop| self.specs.get(hop.link()).latency).sum();
        }
        self.agenda.schedule(now + latency, Event::Arrive { message });
    }

    fn arrive(&mut self, message: u32, deliveries: &mut Deliveries) {
        if message != BACKGROUND {
            self.moving -= 1;
            deliveries.arrived.push(message);
        }
    }

    pub fn link(&self, link: u32) -> &LinkSpec {
        self.specs.get(link)
    }

    pub fn set_link(&mut self, link: u32, new: LinkSpec, now: f64) {
        let old = std::mem::replace(self.specs.edit(link), new);
        self.history.note_change(link, &old, now);
        self.latencies_changed |= new.latency != old.latency;
        let reweighs = self.model == Model::Tcp && (new.bandwidth != old.bandwidth || new.latency != old.latency);
        let replans = reweighs || new.offered() == 0.0 || new.medium == Medium::Unshared;
        let mut affected = Vec::new();
        for channel in self.links[link as usize].channels.into_iter().filter_map(|channel| channel.checked_sub(1)) {
            if replans {
                affected.extend(self.solver.flows_on(channel));
            }
            self.solver.set_capacity(channel, capacity(&new));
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
    pub fn stalled_messages(&mut self) -> Vec<(u32, Vec<u32>)> {
        let mut found = Vec::new();
        for index in 0..self.stalled.len() {
            let Transfer { message, from, to, bytes, .. } = self.transfers[self.stalled[index]];
            self.router.find(from, to, &mut self.route);
            self.find_reverse(from, to, bytes);
            let links = self.route.iter().chain(&self.reverse).map(|hop| hop.link());
            if message != BACKGROUND {
                found.push((message, links.filter(|&link| self.specs.get(link).offered() == 0.0).collect()));
            }
        }
        found
    }
}

fn capacity(spec: &LinkSpec) -> f64 {
    if spec.medium == Medium::Unshared { BOUNDLESS } else { spec.offered() }
}

impl LinkState {
    #[inline]
    fn channel(&mut self, hop: Hop, spec: &LinkSpec, solver: &mut Solver, owners: &mut Vec<Option<(u32, u8)>>) -> u32 {
        let side = if spec.medium == Medium::Duplex { hop.direction() } else { 0 };
        if self.channels[side] == 0 {
            let channel = solver.add_channel(capacity(spec));
            owners.resize(owners.len().max(channel as usize + 1), None);
            owners[channel as usize] = Some((hop.link(), side as u8));
            self.channels[side] = channel + 1;
        }
        self.channels[side] - 1
    }
}
