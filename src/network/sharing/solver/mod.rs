//! Weighted max-min fair sharing of channels among flows, kept up to date change by change.
//!
//! A flow has a *share* of each channel that it crosses (its weight × how much of its rate it takes there), and a
//! *level* (its rate / its weight). A channel's load is Σ share × level. The allocation is the fair one exactly when
//! no channel is overloaded, and each flow has a *bottleneck*: a full channel on which no level is higher.
//!
//! A change marks the channels whose condition it may break. Balancing one of them restores its own condition, and
//! marks others in turn only if a level really moves, so the work stays near the change. The lowest level is right
//! once every marked channel has had its turn, and so on upward: the process ends, at the one fair allocation.
//!
//! Many flows with one bottleneck are merged into a pool, which acts as a single flow: see [`pools`].
//!
//! A [tolerance](waiting) lets flows that end almost together share one rebalancing.

mod balance;
mod channels;
mod lookahead;
mod pools;
mod refill;
#[cfg(test)]
mod tests;
mod waiting;

use smallvec::SmallVec;

use crate::base::arenas::{Deadlines, NONE, Tournament, earliest, end_of_instant};
use channels::{Channels, Entry};

/// Levels and loads within this fraction of each other count as equal.
const ROUNDING: f64 = 1e-13;

/// An end that has come nearer will likely do so again. Its deadline is set early by this part of the time until then.
const EARLINESS: f64 = 0.125;

/// A flow that is in no pool, or a pool.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Sharer(u32);

impl Sharer {
    fn flow(flow: u32) -> Sharer {
        Sharer(flow << 1)
    }

    fn pool(pool: u32) -> Sharer {
        Sharer(pool << 1 | 1)
    }

    fn is_pool(self) -> bool {
        self.0 & 1 == 1
    }

    /// Among the flows, or among the pools.
    fn number(self) -> u32 {
        self.0 >> 1
    }
}

/// A sharer's progress, in virtual time: `clock` runs at the rate `level`, and a flow ends when it reaches `tag`.
#[derive(Clone, Copy)]
struct Pace {
    level: f64,
    clock: f64,
    /// When `clock` was last brought up to date.
    since: f64,
    /// For a pool, the least tag of its members. A member's tag is on its pool's clock, and the rest of its pace unused.
    tag: f64,
    /// Its deadline, which is no later than its end, unless it is touched.
    due: f64,
    /// `NONE` for a sharer that has no end of its own: one that is new, is gone, or is in a pool.
    bottleneck: u32,
    is_touched: bool,
}

impl Pace {
    const IDLE: Pace = Pace {
        level: 0.0,
        clock: 0.0,
        since: 0.0,
        tag: f64::INFINITY,
        due: f64::INFINITY,
        bottleneck: NONE,
        is_touched: false,
    };

    #[inline]
    fn advance(&mut self, now: f64) {
        self.clock += self.level * (now - self.since);
        self.since = now;
    }

    #[inline]
    fn end(&self) -> f64 {
        let left = self.tag - self.clock;
        if self.bottleneck == NONE {
            f64::INFINITY
        } else {
            self.since + if left > 0.0 { left / self.level } else { 0.0 }
        }
    }
}

/// Those of the flows, and those of the pools.
#[derive(Clone, Default)]
struct Paces([Vec<Pace>; 2]);

impl std::ops::Index<Sharer> for Paces {
    type Output = Pace;

    #[inline(always)]
    fn index(&self, sharer: Sharer) -> &Pace {
        &self.0[usize::from(sharer.is_pool())][sharer.number() as usize]
    }
}

impl std::ops::IndexMut<Sharer> for Paces {
    #[inline(always)]
    fn index_mut(&mut self, sharer: Sharer) -> &mut Pace {
        &mut self.0[usize::from(sharer.is_pool())][sharer.number() as usize]
    }
}

impl Paces {
    #[inline]
    fn start(&mut self, sharer: Sharer, pace: Pace) {
        let paces = &mut self.0[usize::from(sharer.is_pool())];
        if paces.len() <= sharer.number() as usize {
            paces.resize(sharer.number() as usize + 1, Pace::IDLE);
        }
        paces[sharer.number() as usize] = pace;
    }
}

#[derive(Clone, Copy)]
struct Use {
    /// The channel, or for a flow in a pool, the pool's cell on it.
    holder: u32,
    /// The index in the channel's entries, or in the cell's members.
    position: u32,
    share: f64,
}

#[derive(Clone, Default)]
#[repr(align(64))]
struct Flow {
    /// All the work that it started with.
    work: f64,
    pool: u32,
    /// Empty unless the flow is under way.
    uses: SmallVec<[Use; 2]>,
}

/// The incremental max-min fairness solver. The caller numbers the flows densely, and always passes the current time,
/// which never goes back.
#[derive(Clone)]
pub struct Solver {
    channels: Channels,
    flows: Vec<Flow>,
    pools: pools::Pools,
    paces: Paces,
    active_flows: usize,
    now: f64,
    tolerance: f64,
    /// The time by which the marked channels have to be balanced. Infinite if nothing has changed.
    balance_by: f64,
    /// That time, if a channel has much of its capacity idle.
    urgent_by: f64,
    /// Flows that have no bottleneck yet.
    fresh: Vec<u32>,
    /// Marked channels with many entries, lowest level first.
    crowded: Tournament,
    /// Sharers whose end may have moved.
    touched: Vec<Sharer>,
    /// When each flow, and each pool's first flow, ends.
    ends: [Deadlines; 2],
    // Buffers that are kept for their memory.
    due: Vec<u32>,
    rivals: Vec<(Entry, f64)>,
}

impl Solver {
    /// With a `tolerance` of 0, the rates are fair at all times.
    pub fn with_tolerance(tolerance: f64) -> Solver {
        Solver {
            channels: Channels::default(),
            flows: Vec::new(),
            pools: pools::Pools::default(),
            paces: Paces::default(),
            active_flows: 0,
            now: 0.0,
            tolerance,
            urgent_by: f64::INFINITY,
            balance_by: f64::INFINITY,
            fresh: Vec::new(),
            crowded: Tournament::default(),
            touched: Vec::new(),
            ends: Default::default(),
            due: Vec::new(),
            rivals: Vec::new(),
        }
    }

    /// `capacity` is positive whenever a flow uses the channel.
    pub fn add_channel(&mut self, capacity: f64) -> u32 {
        self.channels.add(capacity)
    }

    /// Frees a channel. No flow may still be using it.
    #[inline]
    pub fn remove_channel(&mut self, channel: u32) {
        self.channels.remove(channel);
    }

    /// A channel that has fallen out of use, and is worth removing.
    #[inline]
    pub fn next_unused_channel(&mut self) -> Option<u32> {
        self.channels.next_unused()
    }

    #[inline]
    pub fn is_idle(&self, channel: u32) -> bool {
        self.channels[channel].entries.is_empty()
    }

    pub fn set_capacity(&mut self, channel: u32, capacity: f64) {
        self.channels[channel].capacity = capacity;
        self.channels.mark(channel);
        self.balance_by = 0.0;
    }

    /// Starts a flow that ends when ∫ level dt reaches `work`. `uses` has at least one channel, each with the part of
    /// the flow's rate that it takes.
    #[inline]
    pub fn start(&mut self, flow: u32, work: f64, weight: f64, uses: &[(u32, f64)], now: f64) {
        if self.flows.len() <= flow as usize {
            self.flows.resize_with(flow as usize + 1, || Flow { pool: NONE, ..Flow::default() });
        }
        let (sharer, state) = (Sharer::flow(flow), &mut self.flows[flow as usize]);
        self.paces.start(sharer, Pace { since: now, tag: work, ..Pace::IDLE });
        (state.work, state.pool) = (work, NONE);
        state.uses.reserve_exact(uses.len());
        for &(holder, share) in uses {
            let (channel, share) = (&mut self.channels[holder], share * weight);
            channel.shares += share;
            let position = channel.entries.len() as u32;
            match channel.entries.last_mut() {
                Some(repeated) if repeated.sharer == sharer => {
                    repeated.share += share;
                    state.uses[repeated.slot as usize].share += share;
                }
                _ => {
                    channel.entries.push(Entry { share, sharer, slot: state.uses.len() as u32 });
                    state.uses.push(Use { holder, position, share });
                }
            }
        }
        self.active_flows += 1;
        self.fresh.push(flow);
        self.balance_by = 0.0;
    }

    /// Ends a flow early, and gives the work that it had left.
    pub fn stop(&mut self, flow: u32, now: f64) -> f64 {
        (self.now, self.balance_by) = (now, 0.0);
        let left = self.work_left(flow, now);
        self.ends[0].set(flow, f64::INFINITY);
        self.remove(flow);
        left
    }

    /// The flow itself, or its pool.
    #[inline]
    fn sharer_of(&self, flow: u32) -> Sharer {
        let pool = self.flows[flow as usize].pool;
        if pool == NONE { Sharer::flow(flow) } else { Sharer::pool(pool) }
    }

    pub fn level(&self, flow: u32) -> f64 {
        self.paces[self.sharer_of(flow)].level
    }

    /// A time after which the flow's level and bottleneck have not changed. Infinite if it is not under way.
    #[inline]
    pub fn last_change(&self, flow: u32) -> f64 {
        let pace = &self.paces[self.sharer_of(flow)];
        if pace.bottleneck == NONE { f64::INFINITY } else { pace.since }
    }

    #[inline]
    pub fn work_left(&self, flow: u32, now: f64) -> f64 {
        let mut pace = self.paces[self.sharer_of(flow)];
        pace.advance(now);
        (self.paces[Sharer::flow(flow)].tag - pace.clock).max(0.0)
    }

    #[inline]
    pub fn bottleneck(&self, flow: u32) -> u32 {
        self.paces[self.sharer_of(flow)].bottleneck
    }

    pub fn flows_on(&self, channel: u32) -> impl Iterator<Item = u32> {
        self.channels[channel].entries.iter().flat_map(|entry| {
            let pooled = entry.sharer.is_pool().then(|| self.pools.members(entry.slot));
            pooled.is_none().then_some(entry.sharer.number()).into_iter().chain(pooled.into_iter().flatten())
        })
    }

    /// A time before which no flow ends, and no rate changes. Valid only after [`Solver::settle`].
    #[inline]
    pub fn next_time(&self) -> f64 {
        earliest([self.ends[0].first(), self.ends[1].first(), self.balance_by])
    }

    /// Removes the flows that end by `limit`, which is in the same instant as `now`, and passes each to `on_end`.
    #[inline]
    pub fn take_ended(&mut self, now: f64, limit: f64, mut on_end: impl FnMut(u32)) {
        if earliest([self.ends[0].first(), self.ends[1].first()]) > limit {
            return;
        }
        self.now = now;
        let mut due = std::mem::take(&mut self.due);
        self.ends[0].take_due(limit, &mut due);
        for flow in due.drain(..) {
            if self.paces[Sharer::flow(flow)].end() <= limit {
                self.finish(flow);
                on_end(flow);
            } else {
                self.renew_deadline(Sharer::flow(flow));
            }
        }
        self.ends[1].take_due(limit, &mut due);
        for pool in due.drain(..) {
            self.renew_deadline(Sharer::pool(pool));
            while self.paces[Sharer::pool(pool)].end() <= limit {
                let flow = self.pools.first_member(pool);
                self.finish(flow);
                on_end(flow);
            }
        }
        self.due = due;
    }

    #[inline]
    fn renew_deadline(&mut self, sharer: Sharer) {
        self.paces[sharer].due = f64::INFINITY;
        self.touch(sharer);
    }

    #[inline]
    fn finish(&mut self, flow: u32) {
        let balance_by = if self.tolerance > 0.0 { self.put_off_balancing(flow) } else { 0.0 };
        self.balance_by = earliest([self.balance_by, balance_by]);
        self.remove(flow);
    }

    /// Brings all levels up to date with the changes so far, unless the tolerance lets that wait.
    #[inline]
    pub fn settle(&mut self, now: f64) {
        if self.balance_by <= end_of_instant(now) || (self.balance_by < f64::INFINITY && !self.channels.has_marked()) {
            (self.now, self.balance_by, self.urgent_by) = (now, f64::INFINITY, f64::INFINITY);
            if self.is_worth_refilling() {
                self.refill();
            } else {
                self.place_fresh_flows();
                self.balance_marked();
            }
        }
        while let Some(sharer) = self.touched.pop() {
            let pace = &mut self.paces[sharer];
            pace.is_touched = false;
            let end = pace.end();
            pace.due = if end < pace.due && pace.due < f64::INFINITY { end - EARLINESS * (end - now) } else { end };
            self.ends[usize::from(sharer.is_pool())].set(sharer.number(), pace.due);
        }
    }

    #[inline]
    fn touch(&mut self, sharer: Sharer) {
        if !std::mem::replace(&mut self.paces[sharer].is_touched, true) {
            self.touched.push(sharer);
        }
    }

    #[inline]
    fn remove(&mut self, flow: u32) {
        self.active_flows -= 1;
        if self.flows[flow as usize].pool == NONE {
            let level = self.paces[Sharer::flow(flow)].level;
            self.fetch_entries(&self.flows[flow as usize].uses);
            for slot in 0..self.flows[flow as usize].uses.len() {
                let Use { holder, position, .. } = self.flows[flow as usize].uses[slot];
                self.remove_entry(holder, position, level);
            }
        } else {
            self.remove_from_pool(flow);
        }
        self.flows[flow as usize].uses.clear();
        self.paces[Sharer::flow(flow)] = Pace::IDLE;
    }
}
