//! What each link has carried, and who shares it now. A *lane* is one direction of a duplex link, or all of another.

use super::CohortId;
use super::solver::Solver;
use crate::network::topology::{Hop, LinkSpec, Medium};

/// The capacity of an unshared link's lane, which is there only to list the link's flows.
const BOUNDLESS: f64 = 1e200;

/// The bytes a second that the transfers on one lane of the link share.
pub fn lane_capacity(spec: &LinkSpec) -> f64 {
    if spec.medium == Medium::Unshared { BOUNDLESS } else { spec.offered() }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lane(u32);

impl Lane {
    #[inline]
    pub fn of(hop: Hop, spec: &LinkSpec) -> Lane {
        Lane(hop.link() << 1 | if spec.medium == Medium::Duplex { hop.direction() as u32 } else { 0 })
    }

    pub fn link(self) -> u32 {
        self.0 >> 1
    }

    pub fn both(link: u32) -> [Lane; 2] {
        [Lane(link << 1), Lane(link << 1 | 1)]
    }
}

#[derive(Clone, Copy, Default)]
#[repr(Rust, packed(4))]
pub(super) struct LaneState {
    /// The solver's channel plus 1, or 0 while it has none.
    channel: u32,
    /// The cohort that claimed the lane last.
    pub cohort: CohortId,
    /// The load that this cohort puts on the lane, in units of one member's rate.
    pub parts: f64,
}

impl LaneState {
    #[inline]
    pub fn channel(&self) -> Option<u32> {
        self.channel.checked_sub(1)
    }
}

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct LinkState {
    lanes: [LaneState; 2],
    /// The bytes that the link has been given to carry, by direction.
    pub bytes: [f64; 2],
    pub messages: u64,
}

#[derive(Clone)]
pub(super) struct Lanes {
    pub links: Vec<LinkState>,
    /// For each of the solver's channels, the lane that it stands for. None for a transfer's cap.
    owners: Vec<Option<Lane>>,
}

impl Lanes {
    pub fn new(links: u32) -> Lanes {
        Lanes { links: vec![LinkState::default(); links as usize], owners: Vec::new() }
    }

    #[inline]
    pub fn get(&self, Lane(lane): Lane) -> &LaneState {
        &self.links[lane as usize >> 1].lanes[lane as usize & 1]
    }

    #[inline]
    pub fn get_mut(&mut self, Lane(lane): Lane) -> &mut LaneState {
        &mut self.links[lane as usize >> 1].lanes[lane as usize & 1]
    }

    #[inline]
    pub fn count(&mut self, route: &[Hop], bytes: f64, messages: u64) {
        for hop in route {
            let link = &mut self.links[hop.link() as usize];
            link.bytes[hop.direction()] += bytes;
            link.messages += messages;
        }
    }

    /// The lane's channel, which is made if it has none.
    #[inline]
    pub fn channel(&mut self, lane: Lane, capacity: f64, solver: &mut Solver) -> u32 {
        self.get(lane).channel().unwrap_or_else(|| {
            let channel = solver.add_channel(capacity);
            self.get_mut(lane).channel = channel + 1;
            self.owners.resize(self.owners.len().max(channel as usize + 1), None);
            self.owners[channel as usize] = Some(lane);
            channel
        })
    }

    pub fn owner(&self, channel: u32) -> Option<Lane> {
        *self.owners.get(channel as usize)?
    }

    pub fn channels(&self, link: u32) -> impl Iterator<Item = u32> {
        Lane::both(link).into_iter().filter_map(|lane| self.get(lane).channel())
    }

    /// Removes a channel that no flow uses, if it is a lane's.
    pub fn give_up(&mut self, channel: u32, solver: &mut Solver) {
        if let Some(lane) = self.owners.get_mut(channel as usize).and_then(Option::take) {
            self.get_mut(lane).channel = 0;
            solver.remove_channel(channel);
        }
    }
}
