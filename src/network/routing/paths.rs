//! The routes that transfers are on, the links as they are now, and what a transfer would take of them.
//!
//! A *path* is a route that stays the same for as long as a transfer holds its id. A *plan* is what follows from a
//! path and the present state of its links. Plans are a cache, and are drawn up again when they are missing.

use smallvec::SmallVec;

use super::Router;
use crate::base::arenas::{Id, Slab, id_type};
use crate::network::models::{AnyModel, Timing};
use crate::network::sharing::{Lane, lane_capacity};
use crate::network::topology::{Hop, LinkSpec, Medium, Route, Specs, Topology};

/// The plans for this many pairs of nodes are kept, since most programs send to the same peers again and again.
const KEPT_PLANS: usize = 1 << 13;

id_type!(pub PathId);

#[derive(Clone, Default)]
struct Path {
    /// The nodes that it leads from and to.
    ends: [u32; 2],
    /// How many transfers and plans hold its id.
    holders: u32,
    route: SmallVec<[Hop; 4]>,
}

/// A transfer's claim on one lane.
#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
pub struct Use {
    pub lane: Lane,
    /// The part of the transfer's rate that the lane carries: all of it, or a little for acknowledgements.
    pub part: f64,
    pub capacity: f64,
}

/// The claims of a short route lie inside the plan, since each pointer to follow is a cache miss.
#[derive(Clone, Default)]
#[repr(C, align(64))]
pub struct Plan {
    path: PathId,
    ends: [u32; 2],
    /// Whether it is for a transfer with bytes. An empty one causes no acknowledgements.
    has_bytes: bool,
    /// Whether all the links that it uses have capacity.
    pub is_alive: bool,
    /// The [`Paths::edition`] in which it was drawn up.
    edition: u64,
    pub latency: f64,
    /// Transfers with one bottleneck get rates in proportion to their weights.
    pub weight: f64,
    /// The highest rate that unshared links and the model allow.
    pub cap: f64,
    pub uses: SmallVec<[Use; 5]>,
}

#[derive(Clone)]
pub struct Paths {
    pub router: Router,
    pub specs: Specs<LinkSpec>,
    paths: Slab<Path, PathId>,
    /// By a hash of two nodes, an index into `plans`; 0, the empty plan, until one is drawn up.
    slots: Vec<u16>,
    /// In order of first use, which tends to be the order of later uses too.
    plans: Vec<Plan>,
    /// Counts the changes of links, each of which makes all plans out of date.
    edition: u64,
    // Buffers for the router's answers.
    route: Route,
    reverse: Route,
}

impl Paths {
    pub fn new(topology: &Topology) -> Paths {
        // Where there are many more senders than plans, none would last until it is used again.
        let links = topology.links.len() as usize;
        let kept = if links > KEPT_PLANS { 1 } else { (8 * links).next_power_of_two().min(KEPT_PLANS) };
        Paths {
            router: Router::new(topology),
            specs: topology.links.clone(),
            paths: Slab::default(),
            slots: vec![0; kept],
            plans: vec![Plan::default()],
            edition: 1,
            route: Route::new(),
            reverse: Route::new(),
        }
    }

    /// The route that a transfer between two nodes would take.
    #[inline]
    pub fn find(&mut self, from: u32, to: u32) -> Option<&[Hop]> {
        self.router.find(from, to, &mut self.route).then_some(&self.route)
    }

    /// The route between two nodes, its latency, and whether all its links have capacity. It opens no path.
    #[inline]
    pub fn survey(&mut self, ends @ [from, to]: [u32; 2]) -> Option<(&[Hop], f64, bool)> {
        let plan = &self.plans[usize::from(self.slots[self.slot(ends)])];
        if plan.ends == ends && plan.edition == self.edition && plan.is_alive {
            return Some((&self.paths[plan.path].route, plan.latency, true));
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

    /// The path between two nodes, which the caller holds until [`Paths::close`]. None if there is no route.
    #[inline(always)]
    pub fn open(&mut self, ends: [u32; 2]) -> Option<PathId> {
        let plan = &self.plans[usize::from(self.slots[self.slot(ends)])];
        if plan.ends == ends && plan.path != PathId::NONE {
            self.paths[plan.path].holders += 1;
            return Some(plan.path);
        }
        self.open_new(ends)
    }

    #[inline(never)]
    fn open_new(&mut self, ends @ [from, to]: [u32; 2]) -> Option<PathId> {
        self.router.find(from, to, &mut self.route).then_some(())?;
        // The slot is filled in place, since moving a finished path costs a call of `memcpy`.
        let id = self.paths.acquire();
        let path = &mut self.paths[id];
        (path.ends, path.holders) = (ends, 1);
        path.route.clear();
        self.route.iter().for_each(|&hop| path.route.push(hop));
        Some(id)
    }

    #[inline]
    pub fn close(&mut self, id: PathId) {
        let path = &mut self.paths[id];
        path.holders -= 1;
        if path.holders == 0 {
            self.paths.release(id);
        }
    }

    #[inline]
    pub fn route(&self, path: PathId) -> &[Hop] {
        &self.paths[path].route
    }

    pub fn ends(&self, path: PathId) -> [u32; 2] {
        self.paths[path].ends
    }

    #[inline]
    pub fn links(&self, path: PathId) -> impl Iterator<Item = &LinkSpec> + Clone {
        self.route(path).iter().map(|hop| self.specs.get(hop.link()))
    }

    #[inline]
    pub fn latency(&self, path: PathId) -> f64 {
        self.links(path).fold(0.0, |latency, link| latency + link.latency)
    }

    /// Fills `self.reverse` with the way that acknowledgements take back, if there are any.
    #[inline]
    fn find_way_back(&mut self, path: PathId, has_bytes: bool, model: &AnyModel) {
        self.reverse.clear();
        if has_bytes && model.acknowledgements() > 0.0 {
            let Path { ends: [from, to], route, .. } = &self.paths[path];
            self.router.find_reverse(*from, *to, route, &mut self.reverse);
        }
    }

    /// The links without capacity that a transfer on the path, or its acknowledgements, would cross.
    pub fn dead_links(&mut self, path: PathId, has_bytes: bool, model: &AnyModel) -> Vec<u32> {
        self.find_way_back(path, has_bytes, model);
        let links = self.route(path).iter().chain(&self.reverse).map(|hop| hop.link());
        links.filter(|&link| self.specs.get(link).offered() == 0.0).collect()
    }

    /// The plans for one sender's neighbours lie side by side.
    #[inline]
    fn slot(&self, [from, to]: [u32; 2]) -> usize {
        from.wrapping_mul(7).wrapping_add(to ^ to >> 3 ^ to >> 6) as usize & (self.slots.len() - 1)
    }

    #[inline(always)]
    pub fn plan(&mut self, path: PathId, has_bytes: bool, model: &AnyModel) -> &Plan {
        let slot = self.slot(self.paths[path].ends);
        let plan = &self.plans[usize::from(self.slots[slot])];
        if (plan.path, plan.has_bytes, plan.edition) != (path, has_bytes, self.edition) {
            self.draw_up(slot, path, has_bytes, model);
        }
        &self.plans[usize::from(self.slots[slot])]
    }

    #[inline(never)]
    fn draw_up(&mut self, slot: usize, id: PathId, has_bytes: bool, model: &AnyModel) {
        self.find_way_back(id, has_bytes, model);
        self.paths[id].holders += 1;
        match self.slots[slot] {
            0 => {
                self.slots[slot] = self.plans.len() as u16;
                self.plans.push(Plan::default());
            }
            replaced => self.close(self.plans[usize::from(replaced)].path),
        }
        let (plan, path) = (&mut self.plans[usize::from(self.slots[slot])], &self.paths[id]);
        (plan.path, plan.ends, plan.has_bytes, plan.edition) = (id, path.ends, has_bytes, self.edition);
        (plan.latency, plan.weight, plan.cap, plan.is_alive) = (0.0, 1.0, f64::INFINITY, true);
        plan.uses.clear();
        let cross = |plan: &mut Plan, hop: Hop, part: f64| {
            let spec = self.specs.get(hop.link());
            plan.is_alive &= spec.offered() > 0.0;
            if spec.medium == Medium::Unshared {
                plan.cap = plan.cap.min(spec.offered() / part);
            }
            plan.uses.push(Use { lane: Lane::of(hop, spec), part, capacity: lane_capacity(spec) });
            spec.latency
        };
        for &hop in &path.route {
            plan.latency += cross(plan, hop, 1.0);
        }
        for &hop in &self.reverse {
            cross(plan, hop, model.acknowledgements());
        }
        // No network protocol runs across a host's memory.
        if self.router.memory_between(path.ends[0], path.ends[1]).is_none() {
            model.adjust(plan, path.route.iter().map(|hop| self.specs.get(hop.link())));
        }
    }

    /// Changes a link, and gives it as it was.
    pub fn set_link(&mut self, link: u32, new: LinkSpec) -> LinkSpec {
        self.edition += 1;
        std::mem::replace(self.specs.edit(link), new)
    }
}
