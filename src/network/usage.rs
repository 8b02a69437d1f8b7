//! What each link has carried, against what it could have.

use rustc_hash::FxHashMap;

use super::lanes::{Lanes, LinkState};
use super::paths::Paths;
use super::{BACKGROUND, Network, Phase};
use crate::network::topology::{LinkSpec, Medium};

/// Aligned as a [`LinkState`], so that the table of those becomes the table of these in place.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub struct LinkUsage {
    pub bytes: f64,
    pub messages: u64,
    /// The part of what it offered, in both directions together, that was used.
    pub utilization: f64,
    /// The same for the busier direction alone.
    pub busier_direction: f64,
}

/// For each link that has changed: when it last did, and the bytes that it had offered one way until then.
#[derive(Clone, Default)]
pub(super) struct Offers(FxHashMap<u32, (f64, f64)>);

impl Offers {
    pub(super) fn note_change(&mut self, link: u32, old: &LinkSpec, now: f64) {
        self.0.insert(link, (now, self.offered(link, old, now)));
    }

    fn offered(&self, link: u32, spec: &LinkSpec, now: f64) -> f64 {
        let (since, before) = self.0.get(&link).copied().unwrap_or_default();
        before + spec.offered() * (now - since).max(0.0)
    }
}

impl Network {
    /// The usd for the bytes that the ranks have sent.
    pub fn data_cost(&self) -> f64 {
        let cost = |(link, state): (u32, &LinkState)| self.link(link).price * (state.bytes[0] + state.bytes[1]);
        let all: f64 = (0..).zip(&self.lanes.links).map(cost).sum();
        if all > self.others_cost * (1.0 + 1e-12) { all - self.others_cost } else { 0.0 }
    }

    /// By link, for a run that ends at `now`. A message that is still moving counts whole; a stalled one, and
    /// background traffic, count as far as they have got.
    pub fn into_usage(mut self, now: f64) -> Vec<LinkUsage> {
        for (id, transfer) in (0..).zip(self.transfers.slots()) {
            let unsent = match transfer.phase {
                Phase::Stalled => transfer.bytes,
                Phase::InPackets if transfer.message == BACKGROUND || !self.is_moving() => transfer.bytes,
                Phase::Delayed if transfer.message == BACKGROUND => transfer.bytes,
                Phase::Flowing if transfer.message == BACKGROUND => {
                    self.solver.work_left(id, now) * transfer.bytes_per_work
                }
                _ => continue,
            };
            self.lanes.count(self.paths.route(transfer.from, transfer.to).unwrap_or_default(), -unsent, 0);
        }
        let Network { paths: Paths { specs, .. }, lanes: Lanes { links, .. }, offers, .. } = self;
        let usage = |(link, state): (usize, LinkState)| {
            let link = link as u32;
            let (spec, [forth, back]) = (specs.get(link), state.bytes);
            let offered = offers.offered(link, spec, now);
            let part = |bytes: f64| if bytes > 0.0 { (bytes / offered).min(1.0) } else { 0.0 };
            let (together, busier) = match spec.medium == Medium::Shared || spec.one_way {
                true => (forth + back, forth + back),
                false => ((forth + back) / 2.0, forth.max(back)),
            };
            LinkUsage {
                bytes: (forth + back).max(0.0),
                messages: state.messages,
                utilization: part(together),
                busier_direction: part(busier),
            }
        };
        links.into_iter().enumerate().map(usage).collect()
    }
}
