//! Max-min fair sharing of links among the transfers that flow through them.
//!
//! Equal transfers on idle lanes move as a [cohort](cohorts), which needs no solver. All others are flows of the
//! [solver], in which each busy [lane](lanes) is a channel.

mod cohorts;
mod lanes;
mod solver;

use smallvec::SmallVec;

pub(super) use cohorts::{Cohort, CohortId};
pub(super) use lanes::{Lane, LinkState, lane_capacity};
pub(super) use solver::Solver;

use super::routing::{Plan, Use};
use super::topology::{Hop, LinkSpec};
use super::transfers::TransferId;
use crate::base::arenas::{Id, earliest, id_type, prefetch};
use cohorts::Cohorts;
use lanes::Lanes;

id_type!(
    /// A channel that only one transfer uses, and whose capacity is that transfer's highest rate.
    pub CapId
);

/// What sets a transfer's rate.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Pacer {
    #[default]
    None,
    Cohort(CohortId),
    Solver,
}

#[derive(Clone)]
pub struct Sharing {
    lanes: Lanes,
    cohorts: Cohorts,
    solver: Solver,
    /// A buffer for the channels of a flow that starts.
    uses: Vec<(u32, f64)>,
}

impl Sharing {
    pub fn new(links: u32, tolerance: f64) -> Sharing {
        let solver = Solver::with_tolerance(tolerance);
        Sharing { lanes: Lanes::new(links), cohorts: Cohorts::default(), solver, uses: Vec::new() }
    }

    /// Adds to the totals of what the route's links have carried.
    #[inline]
    pub fn count(&mut self, route: &[Hop], bytes: f64, messages: u64) {
        self.lanes.count(route, bytes, messages);
    }

    pub fn links(&self) -> &[LinkState] {
        &self.lanes.links
    }

    pub fn into_links(self) -> Vec<LinkState> {
        self.lanes.links
    }

    #[inline]
    pub fn prefetch_link(&self, link: u32) {
        prefetch::<1, _>(&self.lanes.links[link as usize]);
    }

    /// Lets a transfer flow as a member of this instant's cohort, if it fits in.
    #[inline(always)]
    pub fn join_cohort(&mut self, transfer: TransferId, bytes: f64, plan: &Plan) -> bool {
        self.cohorts.admit(transfer, bytes, plan, &mut self.lanes, |channel| self.solver.is_idle(channel))
    }

    #[inline]
    pub fn has_cohorts(&self) -> bool {
        self.cohorts.any()
    }

    /// The cohorts that hold any lane of the plan.
    #[inline]
    pub fn cohorts_on(&self, plan: &Plan) -> SmallVec<[CohortId; 4]> {
        let claims = plan.uses.iter().map(|used| self.lanes.get(used.lane).cohort);
        claims.filter(|&cohort| self.cohorts.is_live(cohort)).collect()
    }

    /// The cohort that claimed the lane last, which may have ended since.
    pub fn last_cohort_on(&self, lane: Lane) -> CohortId {
        self.lanes.get(lane).cohort
    }

    /// Ends a cohort that is live. The caller starts its members as flows, and gives it to [`Sharing::recycle`].
    pub fn dissolve(&mut self, cohort: CohortId) -> Option<Cohort> {
        self.cohorts.dissolve(cohort)
    }

    pub fn recycle(&mut self, cohort: Cohort) {
        self.cohorts.recycle(cohort);
    }

    /// Sets this instant's cohort moving. If its members' rates would differ, it is dissolved and returned.
    #[inline]
    pub fn launch_cohort(&mut self, efficiency: f64, now: f64) -> Option<Cohort> {
        self.cohorts.launch(&self.lanes, efficiency, now)
    }

    /// Hands a transfer to the solver. No cohort may hold any of its lanes. `work` is its bytes over its weight.
    /// Gives the channel that holds it to `cap`, or [`CapId::NONE`] if that is infinite.
    #[inline]
    pub fn start_flow(&mut self, transfer: TransferId, work: f64, plan: &Plan, cap: f64, now: f64) -> CapId {
        self.uses.clear();
        let channel = |used: &Use| (self.lanes.channel(used.lane, used.capacity, &mut self.solver), used.part);
        self.uses.extend(plan.uses.iter().map(channel));
        let mut own = CapId::NONE;
        if cap.is_finite() {
            own = CapId::from_number(self.solver.add_channel(cap));
            self.uses.push((own.number(), 1.0));
        }
        self.solver.start(transfer.number(), work, plan.weight, &self.uses, now);
        own
    }

    /// Ends a flow early, and gives the work that it had left.
    pub fn stop_flow(&mut self, transfer: TransferId, now: f64) -> f64 {
        self.solver.stop(transfer.number(), now)
    }

    /// Removes the cap of a flow that has ended or been stopped.
    #[inline]
    pub fn remove_cap(&mut self, cap: CapId) {
        if cap != CapId::NONE {
            self.solver.remove_channel(cap.number());
        }
    }

    pub fn work_left(&self, flow: TransferId, now: f64) -> f64 {
        self.solver.work_left(flow.number(), now)
    }

    /// The link that limits a flow's rate. None if its cap does.
    pub fn bottleneck(&self, flow: TransferId) -> Option<u32> {
        self.lanes.owner(self.solver.bottleneck(flow.number())).map(Lane::link)
    }

    /// A flow's work in a second.
    pub fn level(&self, flow: TransferId) -> f64 {
        self.solver.level(flow.number())
    }

    /// The cohort that holds the plan's lanes, whether it is forming or moving.
    pub fn cohort_holding(&self, plan: &Plan) -> Option<&Cohort> {
        self.cohorts.holding(plan, &self.lanes)
    }

    /// The moving cohort that holds the plan's lanes, if there is one, and the plan's fullest link.
    pub fn cohort_moving(&self, plan: &Plan) -> Option<(Pacer, &Cohort, u32)> {
        let (id, cohort, lane) = self.cohorts.moving_on(plan, &self.lanes)?;
        Some((Pacer::Cohort(id), cohort, lane.link()))
    }

    /// Whether a transfer that had `pacer` just before `time` still has it, at the same rate.
    #[inline]
    pub fn has_kept_pace(&self, pacer: Pacer, transfer: TransferId, time: f64) -> bool {
        match pacer {
            Pacer::None => false,
            Pacer::Cohort(cohort) => self.cohorts.is_live(cohort),
            Pacer::Solver => self.solver.last_change(transfer.number()) < time,
        }
    }

    /// The solver's flows that cross the link. One that crosses it both ways comes twice.
    pub fn flows_on(&self, link: u32) -> impl Iterator<Item = TransferId> {
        self.lanes.channels(link).flat_map(|channel| self.solver.flows_on(channel)).map(TransferId::from_number)
    }

    /// No cohort may hold the link.
    pub fn set_capacity(&mut self, link: u32, spec: &LinkSpec) {
        self.lanes.channels(link).for_each(|channel| self.solver.set_capacity(channel, lane_capacity(spec)));
    }

    /// Brings all rates up to date, and gives a time before which no transfer ends.
    #[inline]
    pub fn settle(&mut self, now: f64) -> f64 {
        self.solver.settle(now);
        earliest([self.solver.next_time(), self.cohorts.next_time()])
    }

    /// Adds the flows that end by `limit` to `ended`.
    #[inline]
    pub fn take_ended_flows(&mut self, now: f64, limit: f64, ended: &mut Vec<TransferId>) {
        self.solver.take_ended(now, limit, |flow| ended.push(TransferId::from_number(flow)));
    }

    /// Adds the members of the cohorts that end by `limit` to `ended`.
    #[inline]
    pub fn take_ended_cohorts(&mut self, limit: f64, ended: &mut Vec<TransferId>) {
        self.cohorts.take_ended(limit, ended);
    }

    /// In a large network, frees the channels of lanes that have fallen idle.
    #[inline]
    pub fn give_up_idle_channels(&mut self) {
        while let Some(channel) = self.solver.next_unused_channel() {
            self.lanes.give_up(channel, &mut self.solver);
        }
    }
}
