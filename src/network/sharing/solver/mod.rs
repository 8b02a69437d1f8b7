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

mod balance;
mod pools;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use crate::base::arenas::{Agenda, NONE, Slab};

/// Levels and loads within this fraction of each other count as equal.
const TOLERANCE: f64 = 1e-13;

/// With more channels than this, idle ones are offered for removal by [`Solver::next_unused_channel`].
const MANY_CHANNELS: usize = if cfg!(test) { 4 } else { 20_000 };

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Sharer {
    Flow(u32),
    Pool(u32),
}

/// The record that a channel keeps of one sharer: a flow or a pool that crosses it.
#[derive(Clone, Copy)]
struct Entry {
    share: f64,
    /// The sharer's level; for a dormant entry, the level that it may reach without telling the channel.
    level: f64,
    sharer: Sharer,
    /// For a flow, this channel's index in the flow's `uses`; for a pool, the id of its cell on this channel.
    slot: u32,
    /// Whether this channel is the sharer's bottleneck.
    is_own: bool,
    is_dormant: bool,
}

#[derive(Clone, Default)]
struct Channel {
    capacity: f64,
    load: f64,
    shares: f64,
    /// The level of the sharers that are bottlenecked on this channel, or 0 if there are none.
    level: f64,
    entries: Vec<Entry>,
    /// The balancing work spent on this channel since its sharers were last merged into a pool.
    rent: u32,
    is_marked: bool,
    /// False only if no entry is dormant.
    has_dormant: bool,
}

/// A sharer's progress, in virtual time: `clock` runs at the rate `level`, and a flow ends when the clock reaches the
/// flow's `tag`.
#[derive(Clone, Copy)]
struct Pace {
    level: f64,
    clock: f64,
    /// When `clock` was last brought up to date.
    since: f64,
    /// The time of the sharer's one valid event in the agenda. Never later than the end of its next flow.
    due: f64,
    bottleneck: u32,
    is_touched: bool,
}

impl Default for Pace {
    fn default() -> Self {
        Pace { level: 0.0, clock: 0.0, since: 0.0, due: f64::INFINITY, bottleneck: NONE, is_touched: false }
    }
}

impl Pace {
    #[inline]
    fn advance(&mut self, now: f64) {
        self.clock += self.level * (now - self.since);
        self.since = now;
    }

    #[inline]
    fn time_of(&self, tag: f64) -> f64 {
        self.since + (tag - self.clock).max(0.0) / self.level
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
struct Flow {
    /// Unused while the flow is in a pool, whose pace counts instead.
    pace: Pace,
    tag: f64,
    pool: u32,
    uses: Vec<Use>,
}

/// The incremental max-min fairness solver. The caller numbers the flows densely, and always passes the current time,
/// which never goes back.
#[derive(Clone, Default)]
pub struct Solver {
    channels: Slab<Channel>,
    flows: Vec<Flow>,
    pools: pools::Pools,
    active_flows: usize,
    now: f64,
    /// Flows that have no bottleneck yet.
    fresh: Vec<u32>,
    marked: VecDeque<u32>,
    /// Marked channels with many entries, lowest level first. The key is the level's `f64` bits.
    crowded: BinaryHeap<Reverse<(u64, u32)>>,
    /// Channels that have lost their last flow.
    emptied: Vec<u32>,
    /// Sharers whose completion event may need rescheduling.
    touched: Vec<Sharer>,
    agenda: Agenda<(Sharer, f64)>,
    due: Vec<(Sharer, f64)>,
    scratch: Vec<(Sharer, u32)>,
}

impl Solver {
    /// `capacity` is positive whenever a flow uses the channel.
    pub fn add_channel(&mut self, capacity: f64) -> u32 {
        let channel = self.channels.acquire();
        self.channels[channel].capacity = capacity;
        self.channels[channel].entries.reserve_exact(2);
        channel
    }

    /// Frees a channel. No flow may still be using it.
    #[inline]
    pub fn remove_channel(&mut self, channel: u32) {
        self.channels.release(channel);
    }

    /// A channel that has fallen out of use, and is worth removing.
    #[inline]
    pub fn next_unused_channel(&mut self) -> Option<u32> {
        std::iter::from_fn(|| self.emptied.pop()).find(|&channel| self.channels[channel].entries.is_empty())
    }

    #[inline]
    pub fn is_idle(&self, channel: u32) -> bool {
        self.channels[channel].entries.is_empty()
    }

    pub fn set_capacity(&mut self, channel: u32, capacity: f64) {
        self.channels[channel].capacity = capacity;
        self.review(channel);
    }

    /// Starts a flow that ends when ∫ level dt reaches `work`. `uses` has at least one channel, each with the part of
    /// the flow's rate that it takes.
    #[inline]
    pub fn start(&mut self, flow: u32, work: f64, weight: f64, uses: &[(u32, f64)], now: f64) {
        if self.flows.len() <= flow as usize {
            self.flows.resize_with(flow as usize + 1, Flow::default);
        }
        let sharer = Sharer::Flow(flow);
        let state = &mut self.flows[flow as usize];
        (state.pace, state.tag, state.pool) = (Pace { since: now, ..Pace::default() }, work, NONE);
        state.uses.reserve_exact(uses.len());
        for &(holder, share) in uses {
            let channel = &mut self.channels[holder];
            let share = share * weight;
            channel.shares += share;
            let position = channel.entries.len() as u32;
            match channel.entries.last_mut() {
                Some(repeated) if repeated.sharer == sharer => {
                    repeated.share += share;
                    state.uses[repeated.slot as usize].share += share;
                }
                _ => {
                    let slot = state.uses.len() as u32;
                    channel.entries.push(Entry { share, level: 0.0, sharer, slot, is_own: false, is_dormant: false });
                    state.uses.push(Use { holder, position, share });
                }
            }
        }
        self.active_flows += 1;
        self.fresh.push(flow);
    }

    /// Ends a flow early, and gives the work that it had left.
    pub fn stop(&mut self, flow: u32, now: f64) -> f64 {
        self.now = now;
        let left = self.work_left(flow, now);
        self.remove(flow);
        left
    }

    fn pace_of(&self, flow: u32) -> Pace {
        let state = &self.flows[flow as usize];
        if state.pool == NONE { state.pace } else { *self.pools.pace(state.pool) }
    }

    pub fn work_left(&self, flow: u32, now: f64) -> f64 {
        let mut pace = self.pace_of(flow);
        pace.advance(now);
        (self.flows[flow as usize].tag - pace.clock).max(0.0)
    }

    pub fn bottleneck(&self, flow: u32) -> u32 {
        self.pace_of(flow).bottleneck
    }

    pub fn flows_on(&self, channel: u32) -> impl Iterator<Item = u32> {
        self.channels[channel].entries.iter().flat_map(|entry| {
            let (alone, pooled) = match entry.sharer {
                Sharer::Flow(flow) => (Some(flow), None),
                Sharer::Pool(_) => (None, Some(self.pools.members(entry.slot))),
            };
            alone.into_iter().chain(pooled.into_iter().flatten())
        })
    }

    /// A lower bound on when the next flow ends. Valid only after [`Solver::settle`].
    #[inline]
    pub fn next_time(&self) -> f64 {
        self.agenda.next_time()
    }

    /// Removes the flows that end by `limit`, which is in the same instant as `now`, and passes each to `on_end`.
    #[inline]
    pub fn take_ended(&mut self, now: f64, limit: f64, mut on_end: impl FnMut(u32)) {
        if self.agenda.next_time() > limit {
            return;
        }
        self.now = now;
        let mut due = std::mem::take(&mut self.due);
        self.agenda.take_due(limit, &mut due);
        for (sharer, time) in due.drain(..) {
            if self.pace(sharer).due != time {
                continue;
            }
            self.pace(sharer).due = f64::INFINITY;
            while let Some((flow, end)) = self.next_end(sharer) {
                if end > limit {
                    self.touch(sharer);
                    break;
                }
                self.remove(flow);
                on_end(flow);
            }
        }
        self.due = due;
    }

    /// Brings all levels up to date with the changes of this instant.
    #[inline]
    pub fn settle(&mut self, now: f64) {
        if !(self.fresh.is_empty() && self.marked.is_empty() && self.touched.is_empty()) {
            self.now = now;
            self.place_fresh_flows();
            self.balance_marked();
            self.reschedule();
        }
    }

    fn reschedule(&mut self) {
        while let Some(sharer) = self.touched.pop() {
            self.pace(sharer).is_touched = false;
            // An event that is now too early stays, and is rescheduled when it fires: the end may well move again.
            if let Some((_, end)) = self.next_end(sharer)
                && end < self.pace(sharer).due
            {
                self.pace(sharer).due = end;
                self.agenda.schedule(end, (sharer, end));
            }
        }
        // A restarted flow may get the same end time as before, so duplicate events are dropped with stale ones.
        self.agenda.prune(self.active_flows, |&(sharer, time)| {
            let pace = match sharer {
                Sharer::Flow(flow) => &mut self.flows[flow as usize].pace,
                Sharer::Pool(pool) => self.pools.pace_mut(pool),
            };
            let is_first = pace.due == time && !std::mem::replace(&mut pace.is_touched, true);
            self.touched.extend(is_first.then_some(sharer));
            is_first
        });
        while let Some(sharer) = self.touched.pop() {
            self.pace(sharer).is_touched = false;
        }
    }

    /// The sharer's flow that ends first, and when.
    #[inline]
    fn next_end(&mut self, sharer: Sharer) -> Option<(u32, f64)> {
        match sharer {
            Sharer::Flow(flow) => {
                let state = &self.flows[flow as usize];
                (state.pace.bottleneck != NONE).then(|| (flow, state.pace.time_of(state.tag)))
            }
            Sharer::Pool(pool) => self.first_member(pool),
        }
    }

    #[inline]
    fn pace(&mut self, sharer: Sharer) -> &mut Pace {
        match sharer {
            Sharer::Flow(flow) => &mut self.flows[flow as usize].pace,
            Sharer::Pool(pool) => self.pools.pace_mut(pool),
        }
    }

    #[inline]
    fn touch(&mut self, sharer: Sharer) {
        if !std::mem::replace(&mut self.pace(sharer).is_touched, true) {
            self.touched.push(sharer);
        }
    }

    #[inline]
    fn remove(&mut self, flow: u32) {
        self.active_flows -= 1;
        if self.flows[flow as usize].pool == NONE {
            self.remove_entries(flow);
        } else {
            self.remove_from_cells(flow);
        }
        let state = &mut self.flows[flow as usize];
        state.uses.clear();
        state.pace = Pace::default();
    }

    #[inline]
    fn remove_entries(&mut self, flow: u32) {
        for slot in 0..self.flows[flow as usize].uses.len() {
            let Use { holder, position, .. } = self.flows[flow as usize].uses[slot];
            self.remove_entry(holder, position);
        }
    }

    #[inline(always)]
    fn remove_entry(&mut self, channel: u32, position: u32) {
        let state = &mut self.channels[channel];
        let Entry { share, level, .. } = state.entries[position as usize];
        if state.entries.len() == 1 {
            state.entries.clear();
            (state.load, state.shares, state.level, state.rent) = (0.0, 0.0, 0.0, 0);
            if self.channels.in_use() > MANY_CHANNELS {
                self.emptied.push(channel);
            }
            return;
        }
        state.entries.swap_remove(position as usize);
        state.load -= share * level;
        state.shares -= share;
        match state.entries.get(position as usize) {
            Some(&Entry { sharer: Sharer::Flow(flow), slot, .. }) => {
                self.flows[flow as usize].uses[slot as usize].position = position
            }
            Some(&Entry { slot: cell, .. }) => self.pools.move_cell(cell, position),
            None => {}
        }
        self.review(channel);
    }

    /// Marks a channel for balancing after its load or capacity has changed, if it is a bottleneck or overloaded.
    #[inline]
    fn review(&mut self, channel: u32) {
        self.channels[channel].review(channel, &mut self.marked);
    }
}

impl Channel {
    #[inline]
    fn review(&mut self, id: u32, marked: &mut VecDeque<u32>) {
        if self.level > 0.0 || self.load > self.capacity * (1.0 + TOLERANCE) {
            self.mark(id, marked);
        }
    }

    #[inline]
    fn mark(&mut self, id: u32, marked: &mut VecDeque<u32>) {
        if !std::mem::replace(&mut self.is_marked, true) {
            marked.push_back(id);
        }
    }

    #[inline]
    fn book(&mut self, position: u32, level: f64) {
        let entry = &mut self.entries[position as usize];
        self.load += entry.share * (level - entry.level);
        entry.level = level;
    }
}
