//! The pairs of ranks that trees may join, and the lanes that the route of each pair crosses.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::hashing::mix;
use crate::network::sharing::Lane;
use crate::network::topology::{DeclaredRoute, Hop, LOOPBACK_BANDWIDTH, LinkSpec, Medium, total_latency};

/// A group of any size has about this many arcs, unless that would leave a rank fewer than [`FEWEST_CHILDREN`].
const MOST_ARCS: usize = 4096;
const FEWEST_CHILDREN: usize = 12;

/// A possible edge of a tree, from a parent to its child. Its data goes the other way if the overlay is inward.
pub struct Arc {
    pub parent: u32,
    pub child: u32,
    pub latency: f64,
    /// A range of [`Overlay::crossings`].
    lanes: Range<usize>,
}

pub struct Overlay {
    pub is_inward: bool,
    /// Sorted by parent.
    pub arcs: Vec<Arc>,
    /// For each rank, the index of its first arc; and then the number of arcs.
    starts: Vec<usize>,
    /// The lanes of all arcs, as indices into `capacities`.
    crossings: Vec<u32>,
    /// The bytes a second of each lane that an arc crosses. An unshared link has a lane for each arc.
    pub capacities: Vec<f64>,
    /// The seconds that each rank spends on a message.
    pub overheads: Vec<f64>,
}

impl Overlay {
    /// `route(from, to)` gives the links between two of the ranks, which have these `overheads`.
    pub fn new(
        overheads: Vec<f64>,
        is_inward: bool,
        mut route: impl FnMut(u32, u32) -> Option<DeclaredRoute>,
    ) -> Overlay {
        let ranks = overheads.len() as u32;
        let (arcs, crossings, capacities) = (Vec::new(), Vec::new(), Vec::new());
        let mut overlay = Overlay { is_inward, arcs, starts: vec![0], crossings, capacities, overheads };
        let mut numbers = FxHashMap::default();
        for parent in 0..ranks {
            let mut outward = |child: u32| match is_inward {
                true => route(child, parent).map(|links| links.into_iter().rev().collect()),
                false => route(parent, child),
            };
            let others = (1..ranks).map(|step| (parent + step) % ranks);
            let routes = others.filter_map(|child| Some((child, outward(child)?))).collect();
            let most = (MOST_ARCS / ranks as usize).max(FEWEST_CHILDREN);
            for (child, route) in worth_joining(parent, routes, most) {
                overlay.add_arc(parent, child, &route, &mut numbers);
            }
            overlay.starts.push(overlay.arcs.len());
        }
        overlay
    }

    fn add_arc(&mut self, parent: u32, child: u32, route: &DeclaredRoute, numbers: &mut FxHashMap<Lane, u32>) {
        let first = self.crossings.len();
        let mut new_lane = |capacity: f64| {
            // A link that is declared without bandwidth is used only where nothing else leads.
            self.capacities.push(capacity.max(1.0));
            self.capacities.len() as u32 - 1
        };
        self.crossings.extend(route.is_empty().then(|| new_lane(LOOPBACK_BANDWIDTH)));
        self.crossings.extend(route.iter().map(|(hop, link)| match link.medium {
            Medium::Unshared => new_lane(link.bandwidth),
            _ => *numbers.entry(Lane::of(*hop, link)).or_insert_with(|| new_lane(link.bandwidth)),
        }));
        let latency = total_latency(route.iter().map(|(_, link)| link));
        self.arcs.push(Arc { parent, child, latency, lanes: first..self.crossings.len() });
    }

    pub fn ranks(&self) -> u32 {
        self.overheads.len() as u32
    }

    /// The indices of the arcs to the rank's possible children.
    pub fn arcs_of(&self, parent: u32) -> Range<usize> {
        self.starts[parent as usize]..self.starts[parent as usize + 1]
    }

    pub fn lanes(&self, arc: &Arc) -> &[u32] {
        &self.crossings[arc.lanes.clone()]
    }

    /// The rank that sends on the arc, and the one that receives.
    pub fn ends(&self, arc: &Arc) -> [u32; 2] {
        if self.is_inward { [arc.child, arc.parent] } else { [arc.parent, arc.child] }
    }
}

/// A hash of each of the route's beginnings, the whole route last.
fn beginnings(route: &[(Hop, LinkSpec)]) -> impl Iterator<Item = u64> {
    route.iter().scan(0, |hash, (hop, _)| {
        *hash = mix(*hash, u64::from(hop.link()) << 1 | hop.direction() as u64);
        Some(*hash)
    })
}

/// Chooses about `most` of a rank's routes, which start with that to the next rank.
///
/// A route through another rank's host is left out, since that rank can pass the data on over the same links. Half of
/// the rest are the shortest, and half are spread over the different ways through the middle of the network. The first
/// route of each length stays too, which joins the ranks of each host, cluster and site in a ring.
fn worth_joining(parent: u32, mut routes: Vec<(u32, DeclaredRoute)>, most: usize) -> Vec<(u32, DeclaredRoute)> {
    let next = routes.first().map(|(child, _)| *child);
    // A route that ends on a bus is also the beginning of those that leave the bus by its gateway.
    let ends_at_host = |route: &&DeclaredRoute| route.last().is_some_and(|(_, link)| link.medium != Medium::Shared);
    let wholes = routes.iter().map(|(_, route)| route).filter(ends_at_host);
    let wholes: FxHashSet<u64> = wholes.filter_map(|route| beginnings(route).last()).collect();
    let passes_rank =
        |route: &DeclaredRoute| beginnings(&route[..route.len().saturating_sub(1)]).any(|it| wholes.contains(&it));
    // The route to the next rank makes sure that all can be reached.
    routes.retain(|(child, route)| !passes_rank(route) || Some(*child) == next);
    if routes.len() <= most {
        return routes;
    }
    let mut lengths = FxHashSet::default();
    let mut rings: Vec<_> = routes.iter().filter(|(_, route)| lengths.insert(route.len())).cloned().collect();
    routes.sort_by_cached_key(|(child, route)| (route.len(), mix(mix(1, parent.into()), (*child).into())));
    let mut others = routes.split_off(most / 2);
    let mut seen = FxHashMap::<Option<u64>, u32>::default();
    let mut turns: Vec<(u32, u64, usize)> = Vec::new();
    for (index, (child, route)) in others.iter().enumerate() {
        let middle = route.get(1..route.len().saturating_sub(1)).and_then(|middle| beginnings(middle).last());
        let earlier = seen.entry(middle).or_default();
        turns.push((*earlier, mix(mix(2, parent.into()), (*child).into()), index));
        *earlier += 1;
    }
    turns.sort_unstable();
    routes.extend(turns.iter().take(most - most / 2).map(|&(_, _, index)| std::mem::take(&mut others[index])));
    rings.retain(|(next, _)| routes.iter().all(|(child, _)| child != next));
    routes.into_iter().chain(rings).collect()
}
