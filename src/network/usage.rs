//! What each link has carried, against what it could have.

use rustc_hash::FxHashMap;

use super::sharing::LinkState;
use super::topology::{LinkSpec, Medium};
use super::transfers::Phase;
use super::{BACKGROUND, Network};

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
}

impl Ledger {
    pub(super) fn note_change(&mut self, link: u32, old: &LinkSpec, now: f64) {
        self.offers.insert(link, (now, self.offered(link, old, now)));
    }

    fn offered(&self, link: u32, spec: &LinkSpec, now: f64) -> f64 {
        let (since, before) = self.offers.get(&link).copied().unwrap_or_default();
        before + spec.offered() * (now - since).max(0.0)
    }
}

impl Network {
    #[cold]
    pub(super) fn note_background_cost(&mut self, from: u32, to: u32, bytes: f64) {
        let links: Vec<u32> = self.route(from, to).into_iter().flatten().map(|hop| hop.link()).collect();
        self.ledger.background_cost += links.into_iter().map(|link| self.link(link).price * bytes).sum::<f64>();
    }

    /// The usd for the bytes that the ranks have sent.
    pub fn data_cost(&self) -> f64 {
        let cost = |(link, state): (u32, &LinkState)| self.link(link).price * (state.bytes[0] + state.bytes[1]);
        let all: f64 = (0..).zip(self.sharing.links()).map(cost).sum();
        let background = self.ledger.background_cost;
        if all > background * (1.0 + 1e-12) { all - background } else { 0.0 }
    }

    /// By link, for a run that ends at `now`. A message that is still moving counts whole; a stalled one, and
    /// background traffic, count as far as they have got.
    pub fn into_usage(mut self, now: f64) -> Vec<LinkUsage> {
        for (id, transfer) in self.transfers.iter() {
            let unsent = match transfer.phase {
                Phase::Stalled => transfer.bytes,
                Phase::InPackets(_) if transfer.message == BACKGROUND || !self.is_moving() => transfer.bytes,
                Phase::Delayed if transfer.message == BACKGROUND => transfer.bytes,
                Phase::Flowing if transfer.message == BACKGROUND => {
                    self.sharing.work_left(id, now) * transfer.bytes_per_work
                }
                _ => continue,
            };
            self.sharing.count(self.paths.route(transfer.path), -unsent, 0);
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
