//! Cohorts: transfers that move in step, and so need no solver.
//!
//! Equal transfers that start in one instant on idle lanes form a cohort. If an even split of each lane gives all of
//! them the same rate, that is the fair allocation, and they end together. A lone transfer on idle links is the
//! smallest case, and a round of a regular exchange the commonest. A cohort is *dissolved* into the solver as soon as
//! anything else happens on one of its lanes.

use super::lanes::{Lane, Lanes};
use crate::base::arenas::{Agenda, Slab, prefetch};
use crate::network::routing::{Plan, Use};
use crate::network::transfers::TransferId;

/// Rates within this fraction of each other count as equal.
const TOLERANCE: f64 = 1e-14;
const SLOT_BITS: u32 = 28;
/// The hosts' lanes of a large cohort have left the cache by its launch, and are fetched ahead. Routes of most lengths
/// divide this number of claims.
const CLAIMS_AHEAD: usize = 48;

/// A cohort's slot in the low [`SLOT_BITS`], and above them how often that slot has been used. So the id that a lane
/// remembers never names a later cohort. The default names none.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct CohortId(u64);

impl CohortId {
    fn slot(self) -> u32 {
        (self.0 & ((1 << SLOT_BITS) - 1)) as u32
    }
}

#[derive(Clone, Default)]
pub struct Cohort {
    pub transfers: Vec<TransferId>,
    /// The bytes that each member had to move at `since`.
    bytes: f64,
    weight: f64,
    since: f64,
    /// Bytes a second; 0 while it is forming.
    rate: f64,
}

impl Cohort {
    pub fn rate(&self) -> f64 {
        self.rate
    }

    pub fn bytes_left(&self, now: f64) -> f64 {
        (self.bytes - self.rate * (now - self.since)).max(f64::MIN_POSITIVE)
    }
}

#[derive(Clone, Default)]
pub(super) struct Cohorts {
    /// The cohort that transfers may join until the links are next shared out. It has no id while it is empty.
    forming: Cohort,
    forming_id: CohortId,
    /// Whether a forming cohort was dissolved in this instant, after which another is unlikely to fare better.
    is_spoiled: bool,
    /// The lanes that the forming cohort's members use, with their capacities, member after member.
    claims: Vec<(Lane, f64)>,
    /// For each member, the index in `claims` after its last.
    claim_ends: Vec<usize>,
    /// The moving cohorts, and a slot that is kept for the forming one.
    moving: Slab<Cohort>,
    /// For each slot, the id of its live cohort, or else the id that its next one will get.
    ids: Vec<CohortId>,
    ends: Agenda<CohortId>,
    // Buffers that are kept for their memory.
    due: Vec<CohortId>,
    spare: Vec<TransferId>,
}

impl Cohorts {
    #[inline]
    pub fn any(&self) -> bool {
        self.moving.in_use() > 0
    }

    /// Whether the cohort still holds its lanes.
    #[inline]
    pub fn is_live(&self, id: CohortId) -> bool {
        self.ids.get(id.slot() as usize) == Some(&id)
    }

    /// Adds the transfer to the cohort that is forming, if it fits. `is_idle` says whether a channel has no flows.
    #[inline(always)]
    pub fn admit(
        &mut self,
        transfer: TransferId,
        bytes: f64,
        plan: &Plan,
        lanes: &mut Lanes,
        is_idle: impl Fn(u32) -> bool,
    ) -> bool {
        let (own, forming) = (self.forming_id, &self.forming);
        let is_alike = forming.transfers.is_empty() || (forming.bytes == bytes && forming.weight == plan.weight);
        if self.is_spoiled || !is_alike || plan.cap.is_finite() {
            return false;
        }
        for used in &plan.uses {
            let lane = lanes.get(used.lane);
            if ({ lane.cohort } != own && self.is_live(lane.cohort)) || !lane.channel().is_none_or(&is_idle) {
                return false;
            }
        }
        let own = if own == CohortId::default() { self.start_forming() } else { own };
        for used in &plan.uses {
            let lane = lanes.get_mut(used.lane);
            lane.parts = if { lane.cohort } == own { lane.parts + used.part } else { used.part };
            lane.cohort = own;
        }
        self.claims.extend(plan.uses.iter().map(|used| (used.lane, used.capacity)));
        self.claim_ends.push(self.claims.len());
        self.forming.transfers.push(transfer);
        (self.forming.bytes, self.forming.weight) = (bytes, plan.weight);
        true
    }

    fn start_forming(&mut self) -> CohortId {
        let slot = self.moving.acquire();
        if slot as usize == self.ids.len() {
            self.ids.push(CohortId(1 << SLOT_BITS | u64::from(slot)));
        }
        self.forming_id = self.ids[slot as usize];
        self.forming_id
    }

    /// Takes a live cohort out of its slot.
    #[inline]
    fn remove(&mut self, id: CohortId) -> Cohort {
        let slot = id.slot();
        self.ids[slot as usize].0 += 1 << SLOT_BITS;
        self.moving.release(slot);
        std::mem::take(&mut self.moving[slot])
    }

    /// Sets the cohort that has formed on its way. One whose members' rates differ is given back, dissolved.
    #[inline]
    pub fn launch(&mut self, lanes: &Lanes, efficiency: f64, now: f64) -> Option<Cohort> {
        self.is_spoiled = false;
        if self.forming.transfers.is_empty() {
            return None;
        }
        let rate = self.common_rate(lanes);
        let id = self.close_forming();
        let Some(rate) = rate.map(|rate| rate * efficiency) else { return Some(self.remove(id)) };
        let cohort = &mut self.moving[id.slot()];
        (cohort.since, cohort.rate) = (now, rate);
        self.ends.schedule(now + cohort.bytes / rate, id);
        self.ends.prune(self.moving.in_use(), |&id| self.ids[id.slot() as usize] == id);
        None
    }

    fn common_rate(&self, lanes: &Lanes) -> Option<f64> {
        let (mut start, mut lowest, mut highest) = (0, f64::INFINITY, 0.0);
        for &end in &self.claim_ends {
            let mut rate = f64::INFINITY;
            for ahead in [start + CLAIMS_AHEAD, end - 1 + 2 * CLAIMS_AHEAD] {
                self.claims.get(ahead).into_iter().for_each(|&(lane, _)| prefetch::<1, _>(lanes.get(lane)));
            }
            for &(lane, capacity) in &self.claims[start..end] {
                let even = capacity / lanes.get(lane).parts;
                rate = if even < rate { even } else { rate };
            }
            lowest = if rate < lowest { rate } else { lowest };
            highest = if rate > highest { rate } else { highest };
            start = end;
        }
        (highest <= lowest * (1.0 + TOLERANCE)).then_some(lowest)
    }

    /// Puts the forming cohort in its slot, and gives its id.
    fn close_forming(&mut self) -> CohortId {
        self.claims.clear();
        self.claim_ends.clear();
        let next = Cohort { transfers: std::mem::take(&mut self.spare), ..Cohort::default() };
        self.moving[self.forming_id.slot()] = std::mem::replace(&mut self.forming, next);
        std::mem::take(&mut self.forming_id)
    }

    /// Takes the cohort out, if it is live. The caller has to start its members as flows.
    pub fn dissolve(&mut self, id: CohortId) -> Option<Cohort> {
        if !self.is_live(id) {
            return None;
        }
        if id == self.forming_id {
            self.is_spoiled = true;
            self.close_forming();
        }
        Some(self.remove(id))
    }

    /// The cohort that holds the plan's lanes, whether it is forming or moving.
    pub fn holding(&self, plan: &Plan, lanes: &Lanes) -> Option<&Cohort> {
        let id = lanes.get(plan.uses.first()?.lane).cohort;
        self.is_live(id).then(|| if id == self.forming_id { &self.forming } else { &self.moving[id.slot()] })
    }

    /// The moving cohort that holds the plan's lanes, if there is one, and the plan's fullest lane.
    pub fn moving_on(&self, plan: &Plan, lanes: &Lanes) -> Option<(CohortId, &Cohort, Lane)> {
        let even = |used: &&Use| used.capacity / lanes.get(used.lane).parts;
        let id = lanes.get(plan.uses.first()?.lane).cohort;
        let cohort = (id != self.forming_id && self.is_live(id)).then(|| &self.moving[id.slot()])?;
        Some((id, cohort, plan.uses.iter().min_by(|a, b| even(a).total_cmp(&even(b)))?.lane))
    }

    /// Keeps the memory of a cohort that is done with.
    pub fn recycle(&mut self, mut cohort: Cohort) {
        cohort.transfers.clear();
        self.spare = cohort.transfers;
    }

    /// No cohort ends before this time.
    #[inline]
    pub fn next_time(&self) -> f64 {
        self.ends.next_time()
    }

    /// Adds the transfers that end by `limit` to `ended`.
    #[inline]
    pub fn take_ended(&mut self, limit: f64, ended: &mut Vec<TransferId>) {
        self.ends.take_due(limit, &mut self.due);
        while let Some(id) = self.due.pop() {
            if self.is_live(id) {
                let cohort = self.remove(id);
                ended.extend_from_slice(&cohort.transfers);
                self.recycle(cohort);
            }
        }
    }
}
