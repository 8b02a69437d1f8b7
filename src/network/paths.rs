//! The links as they are now, and what a transfer between two nodes would take of them.

use smallvec::SmallVec;

use super::lanes::{Lane, capacity};
use super::model::Model;
use crate::network::topology::{Hop, LinkSpec, Medium, Route, Router, Specs, TcpConstants, Topology};

/// The plans for this many pairs of nodes are kept, since most programs send to the same peers again and again.
const KEPT_PLANS: usize = 1 << 13;

#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
pub(super) struct Use {
    pub lane: Lane,
    /// The part of the transfer's rate that it takes there.
    pub part: f64,
    pub capacity: f64,
}

/// Short routes lie inside it, since each pointer to follow is a cache miss.
#[derive(Clone, Default)]
#[repr(C, align(64))]
pub(super) struct Plan {
    /// The nodes, whether there are acknowledgements, and the edition that it holds for.
    key: (u32, u32, bool, u64),
    pub is_alive: bool,
    latency: f64,
    route: SmallVec<[Hop; 4]>,
    pub weight: f64,
    pub cap: f64,
    pub uses: SmallVec<[Use; 5]>,
}

#[derive(Clone)]
pub(super) struct Paths {
    model: Model,
    pub tcp: TcpConstants,
    pub router: Router,
    pub specs: Specs<LinkSpec>,
    /// By a hash of two nodes, an index into `plans`; 0, the empty plan, until one is drawn up.
    slots: Vec<u16>,
    /// In order of first use, which is the order of later uses too.
    plans: Vec<Plan>,
    /// Counts the changes that make plans out of date.
    edition: u64,
    route: Route,
    reverse: Route,
}

impl Paths {
    pub fn new(topology: &Topology, model: Model) -> Paths {
        let (router, specs) = (Router::new(topology), topology.links.clone());
        // Where there are many more senders than plans, none would last until it is used again.
        let links = specs.len() as usize;
        let kept = if links > KEPT_PLANS { 1 } else { (8 * links).next_power_of_two().min(KEPT_PLANS) };
        let (slots, plans) = (vec![0; kept], vec![Plan::default()]);
        Paths {
            model,
            tcp: topology.tcp,
            router,
            specs,
            slots,
            plans,
            edition: 1,
            route: Vec::new(),
            reverse: Vec::new(),
        }
    }

    pub fn route(&mut self, from: u32, to: u32) -> Option<&[Hop]> {
        self.router.find(from, to, &mut self.route).then_some(&self.route)
    }

    /// The route, its latency, and whether all its links are alive.
    #[inline]
    pub fn survey(&mut self, from: u32, to: u32) -> Option<(&[Hop], f64, bool)> {
        let plan = &self.plans[usize::from(self.slots[self.slot(from, to)])];
        if plan.key == (from, to, true, self.edition) && plan.is_alive {
            return Some((&plan.route, plan.latency, true));
        }
        self.router.find(from, to, &mut self.route).then_some(())?;
        let (mut latency, mut is_alive) = (0.0, true);
        for hop in &self.route {
            let spec = self.specs.get(hop.link());
            latency += spec.latency;
            is_alive &= spec.offered() > 0.0;
        }
        Some((&self.route, latency, is_alive))
    }

    /// Finds the route, and the way that acknowledgements take back if there are any.
    fn find_both(&mut self, from: u32, to: u32, has_bytes: bool) -> bool {
        let found = self.router.find(from, to, &mut self.route);
        self.reverse.clear();
        if self.model == Model::Tcp && has_bytes && self.tcp.acknowledgements > 0.0 {
            self.router.find_reverse(from, to, &self.route, &mut self.reverse);
        }
        found
    }

    pub fn dead_links(&mut self, from: u32, to: u32, has_bytes: bool) -> Vec<u32> {
        self.find_both(from, to, has_bytes);
        let links = self.route.iter().chain(&self.reverse).map(|hop| hop.link());
        links.filter(|&link| self.specs.get(link).offered() == 0.0).collect()
    }

    /// The plans for one sender's neighbours lie side by side.
    #[inline]
    fn slot(&self, from: u32, to: u32) -> usize {
        from.wrapping_mul(7).wrapping_add(to ^ to >> 3 ^ to >> 6) as usize & (self.slots.len() - 1)
    }

    /// Where there is no route, the plan is not alive.
    #[inline]
    pub fn plan(&mut self, from: u32, to: u32, has_bytes: bool) -> &Plan {
        let key = (from, to, has_bytes, self.edition);
        let slot = self.slot(from, to);
        if self.plans[usize::from(self.slots[slot])].key != key {
            self.draw_up(slot, key);
        }
        &self.plans[usize::from(self.slots[slot])]
    }

    #[inline(never)]
    fn draw_up(&mut self, slot: usize, key @ (from, to, has_bytes, _): (u32, u32, bool, u64)) {
        let found = self.find_both(from, to, has_bytes);
        if self.slots[slot] == 0 {
            self.slots[slot] = self.plans.len() as u16;
            self.plans.push(Plan::default());
        }
        let plan = &mut self.plans[usize::from(self.slots[slot])];
        plan.uses.clear();
        plan.route.clear();
        (plan.key, plan.weight, plan.cap, plan.is_alive) = (key, 1.0, f64::INFINITY, found);
        let mut cross = |hop: Hop, part: f64| {
            let spec = self.specs.get(hop.link());
            plan.is_alive &= spec.offered() > 0.0;
            if spec.medium == Medium::Unshared {
                plan.cap = plan.cap.min(spec.offered() / part);
            }
            plan.uses.push(Use { lane: Lane::of(hop, spec), part, capacity: capacity(spec) });
            spec
        };
        let (mut latency, mut slowness, mut narrowest) = (0.0, 0.0, f64::INFINITY);
        for &hop in &self.route {
            let spec = cross(hop, 1.0);
            plan.route.push(hop);
            latency += spec.latency;
            slowness += self.tcp.weight_bytes / spec.bandwidth;
            narrowest = if spec.bandwidth < narrowest { spec.bandwidth } else { narrowest };
        }
        for &hop in &self.reverse {
            cross(hop, self.tcp.acknowledgements);
        }
        plan.latency = latency;
        if self.model != Model::Tcp {
            return;
        }
        // A platform may turn the slowness off, and a route without latency then keeps the weight 1, as in SimGrid.
        if self.tcp.weight_bytes > 0.0 {
            plan.weight = 1.0 / (latency + slowness);
        } else if latency > 0.0 {
            plan.weight = 1.0 / latency;
        }
        // A window that no link could fill is left out. Transfers are planned anew if a bandwidth changes.
        if self.tcp.window_bytes < 2.0 * latency * narrowest {
            plan.cap = plan.cap.min(self.tcp.window_bytes / (2.0 * latency));
        }
    }

    /// Gives the link as it was.
    pub fn set_link(&mut self, link: u32, new: LinkSpec) -> LinkSpec {
        self.edition += 1;
        std::mem::replace(self.specs.edit(link), new)
    }
}
