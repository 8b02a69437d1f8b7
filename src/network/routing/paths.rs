//! The routes that transfers are on, the links as they are now, and what a transfer would take of them.
//!
//! A *path* is a route that stays the same for as long as a transfer holds its id. A *plan* is what follows from a
//! path and the present state of its links. Plans are a cache, and are drawn up again when they are missing.

use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::choice::Choice;
use super::{Router, Ways};
use crate::base::arenas::{Id, NONE, Slab, id_type};
use crate::network::models::{AnyModel, Timing};
use crate::network::sharing::{Lane, lane_capacity};
use crate::network::topology::{Hop, LinkSpec, Medium, Outages, Route, Specs, Topology};

/// The plans for up to this many pairs of nodes are kept, since most programs send to the same peers again and again.
const KEPT_PLANS: usize = 1 << 13;
/// The index of the one plan that all paths share whose pairs have not come back yet. It so stays in the cache.
const PASSING: u16 = 0;

id_type!(pub PathId);

#[derive(Clone, Default)]
struct Path {
    /// The nodes that it leads from and to.
    ends: [u32; 2],
    /// How many transfers and plans hold its id.
    holders: u32,
    /// The hash of the pair of ranks that it is for, under `multipath`.
    pair: u32,
    /// Whether its two nodes have had a path shortly before, so that its plan is worth keeping.
    recurs: bool,
    route: SmallVec<[Hop; 4]>,
    /// All its routes if it is sprayed over several. `route` is then the first of them.
    ways: Option<Rc<Ways>>,
}

impl Path {
    fn crossings(&self) -> impl Iterator<Item = (Hop, f64)> + Clone {
        let (route, spread) = self.ways.as_ref().map_or((&self.route[..], &[][..]), |ways| (&[][..], ways.crossings()));
        route.iter().map(|&hop| (hop, 1.0)).chain(spread.iter().copied())
    }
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
    /// The nodes whose transfers may take the path without asking the router. `NONE` where routes vary, and
    /// in the passing plan.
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

/// What is kept for the pairs of nodes that have one hash.
#[derive(Clone, Copy, Default)]
struct Slot {
    /// An index into [`Paths::plans`], or [`PASSING`] until a pair has come back.
    plan: u16,
    /// A second hash, of the pair that has last opened a new path.
    last_pair: u16,
}

#[derive(Clone)]
pub struct Paths {
    pub router: Router,
    /// The router as it was at the start, once routes have been found anew.
    first_router: Option<Box<Router>>,
    /// None unless routes vary.
    choice: Option<Box<Choice>>,
    pub specs: Specs<LinkSpec>,
    paths: Slab<Path, PathId>,
    slots: Vec<Slot>,
    /// In order of first use, which tends to be the order of later uses too.
    plans: Vec<Plan>,
    /// Counts the changes of links, each of which makes all plans out of date.
    edition: u64,
    has_had_outages: bool,
    // Buffers for the router's answers.
    route: Route,
    reverse: Route,
}

impl Paths {
    pub fn new(topology: &Topology, seed: u64) -> Paths {
        let kept = (8 * topology.links.len() as usize).next_power_of_two().min(KEPT_PLANS);
        Paths {
            router: Router::new(topology),
            first_router: None,
            choice: topology.routing.varies().then(|| Choice::new(topology.routing.multipath, seed).into()),
            specs: topology.links.clone(),
            paths: Slab::default(),
            slots: vec![Slot::default(); kept],
            plans: vec![Plan::default()],
            edition: 1,
            has_had_outages: false,
            route: Route::new(),
            reverse: Route::new(),
        }
    }

    /// The first route between two nodes, which is what scripts are told whatever happens later.
    #[inline]
    pub fn find_first(&mut self, from: u32, to: u32) -> Option<&[Hop]> {
        let router = self.first_router.as_deref_mut().unwrap_or(&mut self.router);
        router.find(from, to, &mut self.route).then_some(&self.route)
    }

    /// Says whom the next paths are for, which `multipath: "hash"` goes by: two ranks, or else two nodes.
    #[inline]
    pub fn serve(&mut self, pair: [u32; 2]) {
        if let Some(choice) = &mut self.choice {
            choice.serve(pair);
        }
    }

    /// Finds routes anew, round what is down. Paths that are open stay as they are.
    pub fn avoid(&mut self, outages: &Outages) {
        self.first_router.get_or_insert_with(|| self.router.clone().into());
        self.router.avoid(outages);
        self.choice.iter_mut().for_each(|choice| choice.forget());
        self.edition += 1;
    }

    /// Fills `self.route` with the route that a transfer would take now, and gives all routes if it would be sprayed.
    #[inline]
    fn choose(&mut self, [from, to]: [u32; 2]) -> Option<Option<Rc<Ways>>> {
        match &mut self.choice {
            None => self.router.find(from, to, &mut self.route).then_some(None),
            Some(choice) => choice.choose([from, to], &mut self.router, &mut self.route),
        }
    }

    /// The route between two nodes, its latency, and whether all its links have capacity. It opens no path.
    #[inline]
    pub fn survey(&mut self, ends: [u32; 2]) -> Option<(&[Hop], f64, bool)> {
        let plan = &self.plans[usize::from(self.slots[self.slot(ends)].plan)];
        if plan.ends == ends && plan.edition == self.edition && plan.is_alive {
            return Some((&self.paths[plan.path].route, plan.latency, true));
        }
        self.choose(ends)?;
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
        let plan = &self.plans[usize::from(self.slots[self.slot(ends)].plan)];
        if plan.ends == ends && plan.path != PathId::NONE {
            self.paths[plan.path].holders += 1;
            return Some(plan.path);
        }
        self.open_new(ends)
    }

    /// As [`Paths::open`], with the path's latency.
    #[inline(always)]
    pub fn open_with_latency(&mut self, ends: [u32; 2]) -> Option<(PathId, f64)> {
        let plan = &self.plans[usize::from(self.slots[self.slot(ends)].plan)];
        if plan.ends == ends && plan.edition == self.edition {
            self.paths[plan.path].holders += 1;
            return Some((plan.path, plan.latency));
        }
        self.open(ends).map(|path| (path, self.latency(path)))
    }

    #[inline(never)]
    fn open_new(&mut self, ends: [u32; 2]) -> Option<PathId> {
        let ways = self.choose(ends)?;
        // The slot is filled in place, since moving a finished path costs a call of `memcpy`.
        let id = self.paths.acquire();
        let (slot, pair) = (self.slot(ends), FxBuildHasher.hash_one((ends[0], ends[1])) as u16);
        let recurs = std::mem::replace(&mut self.slots[slot].last_pair, pair) == pair;
        let path = &mut self.paths[id];
        (path.ends, path.holders, path.recurs) = (ends, 1, recurs);
        if let Some(choice) = &self.choice {
            (path.pair, path.ways) = (choice.pair, ways);
        }
        path.route.clear();
        self.route.iter().for_each(|&hop| path.route.push(hop));
        Some(id)
    }

    /// The path that a transfer on `old` would take now, to be held like one from [`Paths::open`]. None if it is the same.
    pub fn open_anew(&mut self, old: PathId) -> Option<PathId> {
        self.choice.as_mut()?.pair = self.paths[old].pair;
        let new = self.open_new(self.ends(old))?;
        if self.crossings(new).eq(self.crossings(old)) {
            self.close(new);
            return None;
        }
        Some(new)
    }

    /// Holds the path once more, until another [`Paths::close`].
    pub fn hold(&mut self, id: PathId) {
        self.paths[id].holders += 1;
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

    /// All the path's routes, if it is sprayed over several.
    #[inline]
    pub fn ways(&self, path: PathId) -> Option<&Rc<Ways>> {
        self.paths[path].ways.as_ref()
    }

    /// Each hop of the path, with the part of a transfer's bytes that crosses it.
    pub fn crossings(&self, path: PathId) -> impl Iterator<Item = (Hop, f64)> + Clone {
        self.paths[path].crossings()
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
        match self.ways(path) {
            None => self.links(path).fold(0.0, |latency, link| latency + link.latency),
            Some(ways) => ways.latency(|link| self.specs.get(link).latency),
        }
    }

    /// Whether acknowledgements go back over the path's own links, as they do under `multipath` if all carry both ways.
    #[inline]
    pub fn is_mirrored(&self, path: PathId) -> bool {
        self.choice.as_ref().is_some_and(|choice| choice.has_multipath())
            && self.paths[path].ends[0] != self.paths[path].ends[1]
            && self.crossings(path).all(|(hop, _)| !self.specs.get(hop.link()).one_way)
    }

    /// The route on which packets of the path are acknowledged. Empty if there is none.
    pub fn way_back(&mut self, path: PathId) -> &[Hop] {
        let Path { ends: [from, to], route, .. } = &self.paths[path];
        match self.is_mirrored(path) {
            true => self.reverse = route.iter().rev().map(|hop| hop.reversed()).collect(),
            false if self.router.find(*to, *from, &mut self.reverse) => {}
            false => self.reverse.clear(),
        }
        &self.reverse
    }

    /// Fills `self.reverse` with the route back, for acknowledgements that do not mirror the path. One that is down
    /// counts as none, so that it holds up no message whose own route is up.
    #[inline]
    fn find_way_back(&mut self, path: PathId, has_bytes: bool, model: &AnyModel) {
        self.reverse.clear();
        if has_bytes && model.acknowledgements() > 0.0 && !self.is_mirrored(path) {
            let Path { ends: [from, to], route, .. } = &self.paths[path];
            self.router.find_reverse(*from, *to, route, &mut self.reverse);
            if self.has_had_outages && self.reverse.iter().any(|hop| !self.specs.get(hop.link()).is_up) {
                self.reverse.clear();
            }
        }
    }

    /// The links without capacity that a transfer on the path, or its acknowledgements, would cross.
    pub fn dead_links(&mut self, path: PathId, has_bytes: bool, model: &AnyModel) -> Vec<u32> {
        self.find_way_back(path, has_bytes, model);
        let links = self.crossings(path).map(|(hop, _)| hop).chain(self.reverse.iter().copied()).map(Hop::link);
        links.filter(|&link| self.specs.get(link).offered() == 0.0).collect()
    }

    /// The plans for one sender's neighbours lie side by side.
    #[inline]
    fn slot(&self, [from, to]: [u32; 2]) -> usize {
        from.wrapping_mul(7).wrapping_add(to ^ to >> 3 ^ to >> 6) as usize & (self.slots.len() - 1)
    }

    #[inline(always)]
    pub fn plan(&mut self, path: PathId, has_bytes: bool, model: &AnyModel) -> &Plan {
        let Path { ends, recurs, .. } = self.paths[path];
        let mut index = if recurs { self.slots[self.slot(ends)].plan } else { PASSING };
        let plan = &self.plans[usize::from(index)];
        if (plan.path, plan.has_bytes, plan.edition) != (path, has_bytes, self.edition) {
            index = self.draw_up(index, path, has_bytes, model);
        }
        &self.plans[usize::from(index)]
    }

    /// Replaces the plan at `index`, or adds one for a path that recurs and has none of its own. Gives its index.
    #[inline(never)]
    fn draw_up(&mut self, mut index: u16, id: PathId, has_bytes: bool, model: &AnyModel) -> u16 {
        self.find_way_back(id, has_bytes, model);
        self.paths[id].holders += 1;
        if index == PASSING && self.paths[id].recurs {
            let slot = self.slot(self.paths[id].ends);
            index = self.plans.len() as u16;
            self.slots[slot].plan = index;
            self.plans.push(Plan::default());
        } else if let Some(replaced) = self.plans[usize::from(index)].path.some() {
            self.close(replaced);
        }
        let is_mirrored = has_bytes && model.acknowledgements() > 0.0 && self.is_mirrored(id);
        let (plan, path) = (&mut self.plans[usize::from(index)], &self.paths[id]);
        let ends = if path.recurs && self.choice.is_none() { path.ends } else { [NONE; 2] };
        (plan.path, plan.ends, plan.has_bytes, plan.edition) = (id, ends, has_bytes, self.edition);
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
        match &path.ways {
            None => path.route.iter().for_each(|&hop| plan.latency += cross(plan, hop, 1.0)),
            Some(ways) => {
                ways.crossings().iter().for_each(|&(hop, part)| _ = cross(plan, hop, part));
                plan.latency = ways.latency(|link| self.specs.get(link).latency);
            }
        }
        for &hop in &self.reverse {
            cross(plan, hop, model.acknowledgements());
        }
        if is_mirrored {
            path.crossings().for_each(|(hop, part)| _ = cross(plan, hop.reversed(), part * model.acknowledgements()));
        }
        if let Some(ways) = &path.ways {
            model.adjust(plan, ways.as_one_route(|link| *self.specs.get(link)).iter());
        } else if self.router.memory_between(path.ends[0], path.ends[1]).is_none() {
            // No network protocol runs across a host's memory.
            model.adjust(plan, path.route.iter().map(|hop| self.specs.get(hop.link())));
        }
        index
    }

    /// Changes a link, and gives it as it was.
    pub fn set_link(&mut self, link: u32, new: LinkSpec) -> LinkSpec {
        self.edition += 1;
        self.has_had_outages |= !new.is_up;
        std::mem::replace(self.specs.edit(link), new)
    }
}
