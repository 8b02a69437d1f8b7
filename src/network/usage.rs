//! What each link has carried, against what it could have.

use rustc_hash::FxHashMap;

use super::connections::ConnectionId;
use super::routing::PathId;
use super::sharing::LinkState;
use super::topology::{LinkSpec, Medium};
use super::transfers::{Phase, Transfer, TransferId};
use super::{BACKGROUND, MessageId, Network};
use crate::base::arenas::Id;

/// Aligned as a [`LinkState`] is, so that the table of link states can be turned into usages in place.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub struct LinkUsage {
    pub bytes: f64,
    pub messages: u64,
    /// The part of the link's capacity, in both directions together, that was used.
    pub utilization: f64,
    /// The same for the busier direction alone.
    pub busier_direction: f64,
}

/// What utilization and cost depend on, besides the bytes that links have carried.
#[derive(Clone, Default)]
pub(super) struct Ledger {
    /// For each link that has changed: when it last did, and the bytes that it had offered one way until then.
    offers: FxHashMap<u32, (f64, f64)>,
    /// The price of the bytes of background transfers, which the run does not pay.
    background_cost: f64,
    /// What bytes have cost beyond their links' present prices, as they were sent at earlier ones.
    surcharge: f64,
}

impl Ledger {
    pub(super) fn note_change(&mut self, link: u32, [old, new]: [&LinkSpec; 2], state: &LinkState, now: f64) {
        self.surcharge += (old.price - new.price) * (state.bytes[0] + state.bytes[1]);
        self.offers.insert(link, (now, self.offered(link, old, now)));
    }

    fn offered(&self, link: u32, spec: &LinkSpec, now: f64) -> f64 {
        let (since, before) = self.offers.get(&link).copied().unwrap_or_default();
        before + spec.offered() * (now - since).max(0.0)
    }
}

impl Network {
    /// Adds to the totals of what the path's links have carried.
    #[inline(always)]
    pub(super) fn count(&mut self, path: PathId, bytes: f64, messages: u64) {
        match self.paths.ways(path) {
            None => self.sharing.count(self.paths.route(path), bytes, messages),
            Some(ways) => {
                ways.crossings().iter().for_each(|&(hop, part)| self.sharing.count(&[hop], part * bytes, messages))
            }
        }
    }

    /// Corrects those totals by the bytes of a transfer that joins the path or leaves it.
    pub(super) fn book(&mut self, message: MessageId, path: PathId, bytes: f64) {
        self.count(path, bytes, 0);
        if message == BACKGROUND {
            self.ledger.background_cost += self.price_on(path, bytes);
        }
    }

    fn price_on(&self, path: PathId, bytes: f64) -> f64 {
        self.paths.crossings(path).map(|(hop, part)| self.link(hop.link()).price * bytes * part).sum()
    }

    /// For a background transfer that is about to start.
    #[cold]
    pub(super) fn note_background_cost(&mut self, ends: [u32; 2], bytes: f64) {
        self.paths.serve(ends);
        if let Some(path) = self.paths.open(ends) {
            self.ledger.background_cost += self.price_on(path, bytes);
            self.paths.close(path);
        }
    }

    /// The usd for the bytes that the ranks have sent.
    pub fn data_cost(&self) -> f64 {
        let cost = |(link, state): (u32, &LinkState)| self.link(link).price * (state.bytes[0] + state.bytes[1]);
        let all: f64 = (0..).zip(self.sharing.links()).map(cost).sum::<f64>() + self.ledger.surcharge;
        let background = self.ledger.background_cost;
        if all > background * (1.0 + 1e-12) { all - background } else { 0.0 }
    }

    /// The bytes of a transfer that have not left by `now`.
    fn unsent(&mut self, id: TransferId, now: f64) -> f64 {
        let Transfer { path, phase, connection, .. } = self.transfers[id];
        let plan = (phase == Phase::Flowing).then(|| self.paths.plan(path, true, &self.model));
        if let Some(cohort) = plan.and_then(|plan| self.sharing.cohort_holding(plan)) {
            return cohort.bytes_left(now);
        }
        let has_stretches = connection != ConnectionId::NONE && self.connections.is_first(connection, id);
        self.bytes_left(id, now) + if has_stretches { self.connections.bytes_after_stretch(connection) } else { 0.0 }
    }

    /// By link, for a run that ends at `now`. Transfers count as far as they have got, except that a message that is still
    /// moving counts whole if the run `has_ended_well`.
    pub fn into_usage(mut self, now: f64, has_ended_well: bool) -> Vec<LinkUsage> {
        for id in (0..self.transfers.slots().len() as u32).map(TransferId::from_number) {
            let Transfer { message, path, phase, .. } = self.transfers[id];
            let is_moving = match phase {
                Phase::Free => continue,
                Phase::Stalled => false,
                Phase::InPackets(_) => self.is_moving(),
                Phase::Delayed | Phase::Flowing => true,
            };
            if !(is_moving && has_ended_well && message != BACKGROUND) {
                let unsent = self.unsent(id, now);
                self.count(path, -unsent, 0);
            }
        }
        let (specs, links, ledger) = (self.paths.specs, self.sharing.into_links(), self.ledger);
        let usage = |(link, state): (usize, LinkState)| {
            let link = link as u32;
            let (spec, [forth, back]) = (specs.get(link), state.bytes);
            let offered = ledger.offered(link, spec, now);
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
