//! The links as they are now, and what a transfer between two nodes would take of them.

use super::model::{Model, tcp};
use super::solver::Solver;
use crate::topology::{Hop, LinkSpec, Medium, Route, Router, Specs, Topology};

/// The capacity of an unshared link's channel, which is there only to list the link's flows.
const BOUNDLESS: f64 = 1e200;

/// The plans for this many pairs of nodes are kept, since most programs send to the same peers again and again.
const KEPT_PLANS: usize = 1 << 13;

#[derive(Clone, Copy, Default)]
pub(super) struct LinkState {
    /// By side: the solver's channel plus 1, or 0 while it has none.
    channels: [u32; 2],
    /// By direction.
    pub bytes: [f64; 2],
    pub messages: u64,
}

impl LinkState {
    #[inline]
    fn count(&mut self, hop: Hop, bytes: f64, messages: u64) {
        self.bytes[hop.direction()] += bytes;
        self.messages += messages;
    }
}

#[derive(Default)]
pub(super) struct Plan {
    /// The nodes, whether there are acknowledgements, and the edition that it holds for.
    key: (u32, u32, bool, u64),
    /// Each channel, with the part of the transfer's rate that it takes.
    pub uses: Vec<(u32, f64)>,
    /// The route itself, and its latency.
    route: Route,
    latency: f64,
    pub weight: f64,
    pub cap: f64,
    pub is_alive: bool,
}

pub(super) struct Paths {
    model: Model,
    router: Router,
    pub specs: Specs<LinkSpec>,
    pub links: Vec<LinkState>,
    /// By channel: the link and side that it stands for, if any.
    owners: Vec<Option<(u32, u8)>>,
    plans: Vec<Plan>,
    /// Counts the changes that make plans out of date.
    edition: u64,
    route: Route,
    reverse: Route,
}

fn capacity(spec: &LinkSpec) -> f64 {
    if spec.medium == Medium::Unshared { BOUNDLESS } else { spec.offered() }
}

impl Paths {
    pub fn new(topology: &Topology, model: Model) -> Paths {
        let (router, specs) = (Router::new(topology), topology.links.clone());
        let links = vec![LinkState::default(); specs.len() as usize];
        // Where there are many more senders than plans, none would last until it is used again.
        let kept = if links.len() > KEPT_PLANS { 1 } else { (8 * links.len()).next_power_of_two().min(KEPT_PLANS) };
        let plans = std::iter::repeat_with(Plan::default).take(kept).collect();
        Paths {
            model,
            router,
            specs,
            links,
            owners: Vec::new(),
            plans,
            edition: 1,
            route: Vec::new(),
            reverse: Vec::new(),
        }
    }

    pub fn route(&mut self, from: u32, to: u32) -> Option<&[Hop]> {
        self.router.find(from, to, &mut self.route).then_some(&self.route)
    }

    /// Counts bytes and messages on each link of the route. Gives its latency, and whether all its links are alive.
    #[inline]
    pub fn carry(&mut self, from: u32, to: u32, bytes: f64, messages: u64) -> Option<(f64, bool)> {
        let plan = &self.plans[self.slot(from, to)];
        if plan.key == (from, to, true, self.edition) && plan.is_alive {
            plan.route.iter().for_each(|hop| self.links[hop.link() as usize].count(*hop, bytes, messages));
            return Some((plan.latency, true));
        }
        self.route(from, to)?;
        let (mut latency, mut is_alive) = (0.0, true);
        for hop in &self.route {
            let spec = self.specs.get(hop.link());
            latency += spec.latency;
            is_alive &= spec.offered() > 0.0;
            self.links[hop.link() as usize].count(*hop, bytes, messages);
        }
        Some((latency, is_alive))
    }

    /// Finds the route, and the way that acknowledgements take back if there are any.
    fn find_both(&mut self, from: u32, to: u32, has_bytes: bool) {
        self.router.find(from, to, &mut self.route);
        self.reverse.clear();
        if self.model == Model::Tcp && has_bytes {
            self.router.find_reverse(from, to, &self.route, &mut self.reverse);
        }
    }

    pub fn dead_links(&mut self, from: u32, to: u32, has_bytes: bool) -> Vec<u32> {
        self.find_both(from, to, has_bytes);
        let links = self.route.iter().chain(&self.reverse).map(|hop| hop.link());
        links.filter(|&link| self.specs.get(link).offered() == 0.0).collect()
    }

    /// The plans for one sender's neighbours lie side by side.
    #[inline]
    fn slot(&self, from: u32, to: u32) -> usize {
        from.wrapping_mul(7).wrapping_add(to ^ to >> 3 ^ to >> 6) as usize & (self.plans.len() - 1)
    }

    /// There is a route between the nodes.
    #[inline]
    pub fn plan(&mut self, from: u32, to: u32, has_bytes: bool, solver: &mut Solver) -> &Plan {
        let key = (from, to, has_bytes, self.edition);
        let slot = self.slot(from, to);
        if self.plans[slot].key != key {
            self.find_both(from, to, has_bytes);
            self.plans[slot].key = key;
            self.draw_up(slot, has_bytes, solver);
        }
        &self.plans[slot]
    }

    fn draw_up(&mut self, slot: usize, has_bytes: bool, solver: &mut Solver) {
        let plan = &mut self.plans[slot];
        plan.uses.clear();
        (plan.weight, plan.cap, plan.is_alive) = (1.0, f64::INFINITY, true);
        let mut cross = |hop: Hop, part: f64| {
            let spec = self.specs.get(hop.link());
            plan.is_alive &= spec.offered() > 0.0;
            if spec.medium == Medium::Unshared {
                plan.cap = plan.cap.min(spec.offered() / part);
            }
            let side = if spec.medium == Medium::Duplex { hop.direction() } else { 0 };
            let channel = &mut self.links[hop.link() as usize].channels[side];
            if *channel == 0 && has_bytes {
                *channel = solver.add_channel(capacity(spec)) + 1;
                self.owners.resize(self.owners.len().max(*channel as usize), None);
                self.owners[*channel as usize - 1] = Some((hop.link(), side as u8));
            }
            plan.uses.extend(channel.checked_sub(1).map(|channel| (channel, part)));
        };
        self.route.iter().for_each(|&hop| cross(hop, 1.0));
        self.reverse.iter().for_each(|&hop| cross(hop, tcp::ACKNOWLEDGEMENTS));
        let (mut latency, mut slowness, mut narrowest) = (0.0, 0.0, f64::INFINITY);
        for spec in self.route.iter().map(|hop| self.specs.get(hop.link())) {
            latency += spec.latency;
            slowness += tcp::WEIGHT_BYTES / spec.bandwidth;
            narrowest = if spec.bandwidth < narrowest { spec.bandwidth } else { narrowest };
        }
        plan.latency = latency;
        std::mem::swap(&mut plan.route, &mut self.route);
        if self.model != Model::Tcp {
            return;
        }
        plan.weight = 1.0 / (latency + slowness);
        // A window that no link could fill is left out. Transfers are planned anew if a bandwidth changes.
        if tcp::WINDOW_BYTES < 2.0 * latency * narrowest {
            plan.cap = plan.cap.min(tcp::WINDOW_BYTES / (2.0 * latency));
        }
    }

    pub fn channels(&self, link: u32) -> impl Iterator<Item = u32> {
        self.links[link as usize].channels.into_iter().filter_map(|channel| channel.checked_sub(1))
    }

    /// Gives the link as it was.
    pub fn set_link(&mut self, link: u32, new: LinkSpec, solver: &mut Solver) -> LinkSpec {
        self.edition += 1;
        self.channels(link).for_each(|channel| solver.set_capacity(channel, capacity(&new)));
        std::mem::replace(self.specs.edit(link), new)
    }

    /// Removes a channel that no flow uses, if it is a link's.
    pub fn give_up(&mut self, channel: u32, solver: &mut Solver) {
        if let Some((link, side)) = self.owners.get_mut(channel as usize).and_then(Option::take) {
            self.edition += 1;
            self.links[link as usize].channels[usize::from(side)] = 0;
            solver.remove_channel(channel);
        }
    }
}
