//! Cohorts: transfers that move in step, and so need no solver.
//!
//! Equal transfers that start in one instant on idle lanes form a cohort. If an even split of each lane gives all of
//! them the same rate, that is the fair allocation, and they end together. A lone transfer on idle links is the
//! smallest case, and a round of a regular exchange the commonest. A cohort is *dissolved* into the solver as soon as
//! anything else happens on one of its lanes.

use super::lanes::{Lane, Lanes};
use super::paths::{Plan, Use};
use crate::base::arenas::{Agenda, Slab, prefetch};

/// Rates within this fraction of each other count as equal.
const TOLERANCE: f64 = 1e-14;
/// A cohort's number is its slot in these low bits, and above them how often that slot has been used.
const SLOT_BITS: u32 = 28;
/// The hosts' lanes of a large cohort have left the cache by its launch, and are fetched ahead. Routes of most lengths
/// divide this number of claims.
const CLAIMS_AHEAD: usize = 48;

fn slot_of(number: u64) -> u32 {
    (number & ((1 << SLOT_BITS) - 1)) as u32
}

#[derive(Clone, Default)]
pub(super) struct Cohort {
    pub transfers: Vec<u32>,
    /// Of each member.
    bytes: f64,
    weight: f64,
    since: f64,
    /// Bytes a second; 0 while it is forming.
    rate: f64,
}

impl Cohort {
    pub fn bytes_left(&self, now: f64) -> f64 {
        (self.bytes - self.rate * (now - self.since)).max(f64::MIN_POSITIVE)
    }
}

#[derive(Clone, Default)]
pub(super) struct Cohorts {
    /// The one that transfers may join until the links are next shared out, and its number, which is 0 while it is empty.
    forming: Cohort,
    forming_number: u64,
    /// Whether it has been dissolved, after which another try in this instant is unlikely to fare better.
    is_spoiled: bool,
    /// The lanes of its members with their capacities, member after member, and where each member's end.
    claims: Vec<(Lane, f64)>,
    claim_ends: Vec<usize>,
    /// Those that move, and a slot that is kept for the forming one.
    moving: Slab<Cohort>,
    /// By slot, the number of its live cohort, or else of its next.
    numbers: Vec<u64>,
    ends: Agenda<u64>,
    // Buffers that are kept for their memory.
    due: Vec<u64>,
    spare: Vec<u32>,
}

impl Cohorts {
    #[inline]
    pub fn any(&self) -> bool {
        self.moving.in_use() > 0
    }

    /// Whether the cohort of that number still holds its lanes.
    #[inline]
    pub fn is_live(&self, number: u64) -> bool {
        self.numbers.get(slot_of(number) as usize) == Some(&number)
    }

    /// Adds the transfer to the cohort that is forming, if it fits. `is_idle` says so of a solver's channel.
    #[inline]
    pub fn admit(
        &mut self,
        transfer: u32,
        bytes: f64,
        plan: &Plan,
        lanes: &mut Lanes,
        is_idle: impl Fn(u32) -> bool,
    ) -> bool {
        let (own, forming) = (self.forming_number, &self.forming);
        let is_alike = forming.transfers.is_empty() || (forming.bytes == bytes && forming.weight == plan.weight);
        if self.is_spoiled || !is_alike || plan.cap.is_finite() {
            return false;
        }
        for used in &plan.uses {
            let lane = lanes.get(used.lane);
            if (lane.cohort != own && self.is_live(lane.cohort)) || !lane.channel().is_none_or(&is_idle) {
                return false;
            }
        }
        let own = if own == 0 { self.start_forming() } else { own };
        for used in &plan.uses {
            let lane = lanes.get_mut(used.lane);
            lane.parts = if lane.cohort == own { lane.parts + used.part } else { used.part };
            lane.cohort = own;
        }
        self.claims.extend(plan.uses.iter().map(|used| (used.lane, used.capacity)));
        self.claim_ends.push(self.claims.len());
        self.forming.transfers.push(transfer);
        (self.forming.bytes, self.forming.weight) = (bytes, plan.weight);
        true
    }

    fn start_forming(&mut self) -> u64 {
        let slot = self.moving.acquire();
        if slot as usize == self.numbers.len() {
            self.numbers.push(1 << SLOT_BITS | u64::from(slot));
        }
        self.forming_number = self.numbers[slot as usize];
        self.forming_number
    }

    /// Takes a live cohort out of its slot.
    #[inline]
    fn remove(&mut self, number: u64) -> Cohort {
        let slot = slot_of(number);
        self.numbers[slot as usize] += 1 << SLOT_BITS;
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
        let number = self.close_forming();
        let Some(rate) = rate.map(|rate| rate * efficiency) else { return Some(self.remove(number)) };
        let cohort = &mut self.moving[slot_of(number)];
        (cohort.since, cohort.rate) = (now, rate);
        self.ends.schedule(now + cohort.bytes / rate, number);
        self.ends.prune(self.moving.in_use(), |&number| self.numbers[slot_of(number) as usize] == number);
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

    /// Puts the forming cohort in its slot, and gives its number.
    fn close_forming(&mut self) -> u64 {
        self.claims.clear();
        self.claim_ends.clear();
        let next = Cohort { transfers: std::mem::take(&mut self.spare), ..Cohort::default() };
        self.moving[slot_of(self.forming_number)] = std::mem::replace(&mut self.forming, next);
        std::mem::take(&mut self.forming_number)
    }

    /// The cohort of that number, if it is live. Its members are for the caller to carry on.
    pub fn dissolve(&mut self, number: u64) -> Option<Cohort> {
        if !self.is_live(number) {
            return None;
        }
        if number == self.forming_number {
            self.is_spoiled = true;
            self.close_forming();
        }
        Some(self.remove(number))
    }

    /// If a moving cohort holds the plan's lanes: the bytes that its members have left, and the plan's fullest lane.
    pub fn progress_on(&self, plan: &Plan, lanes: &Lanes, time: f64) -> Option<(f64, Lane)> {
        let even = |used: &&Use| used.capacity / lanes.get(used.lane).parts;
        let number = lanes.get(plan.uses.first()?.lane).cohort;
        let cohort = (number != self.forming_number && self.is_live(number)).then(|| &self.moving[slot_of(number)])?;
        Some((cohort.bytes_left(time), plan.uses.iter().min_by(|a, b| even(a).total_cmp(&even(b)))?.lane))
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
    pub fn take_ended(&mut self, limit: f64, ended: &mut Vec<u32>) {
        self.ends.take_due(limit, &mut self.due);
        while let Some(number) = self.due.pop() {
            if self.is_live(number) {
                let cohort = self.remove(number);
                ended.extend_from_slice(&cohort.transfers);
                self.recycle(cohort);
            }
        }
    }
}
