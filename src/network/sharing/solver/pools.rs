//! Pools: flows with one bottleneck, merged so that a change of level costs the same however many they are.
//!
//! A pool has one clock, a heap of its members' tags, and one *cell* on each channel that any member crosses. When
//! another channel takes some of its members, those form a pool of their own. Pools so come to hold flows that move
//! together, and then change bottlenecks as a whole.
//!
//! A cell on a channel with room to spare falls *dormant*: it reserves (*books*) a level well above the pool's, and is
//! not updated while the pool stays below that. So a pool's many lightly used channels cost nothing.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Entry, Pace, Sharer, Solver, Use};
use crate::base::arenas::{NONE, Slab};

/// The fewest flows that are worth merging into a pool.
const SMALLEST_POOL: usize = if cfg!(test) { 2 } else { 8 };
/// What moving a flow into a pool costs, in changes of one flow's level.
const COST_OF_JOINING: usize = if cfg!(test) { 1 } else { 5 };
/// Hysteresis: a cell falls dormant if it can book `DORMANT_ABOVE` times the pool's level, and wakes once its booking
/// is under `AWAKE_BELOW` times that level.
const DORMANT_ABOVE: f64 = 1.5;
const AWAKE_BELOW: f64 = 1.25;

#[derive(Clone, Default)]
struct Pool {
    pace: Pace,
    size: usize,
    /// A min-heap of the members' finish tags (as `f64` bits) and flow ids. Entries of former members are skipped.
    tags: BinaryHeap<Reverse<(u64, u32)>>,
    /// The cells that are awake, and those that are dormant.
    cells: [Vec<u32>; 2],
    /// A lower bound on the dormant cells' booked levels. Up to this level, no cell needs waking.
    ceiling: f64,
}

#[derive(Clone, Default)]
struct Cell {
    pool: u32,
    channel: u32,
    /// The index in the channel's entries.
    position: u32,
    /// The index in the pool's list of cells.
    listed_at: u32,
    /// The pool's flows that cross this channel, each with the channel's index in the flow's `uses`.
    members: SmallVec<[(u32, u32); 2]>,
    /// The cell's largest share since the share was last summed from scratch, which bounds its rounding error.
    peak: f64,
}

#[derive(Clone, Default)]
pub(super) struct Pools {
    pools: Slab<Pool>,
    cells: Slab<Cell>,
    /// The cell of each (pool, channel) pair.
    cell_ids: FxHashMap<(u32, u32), u32>,
}

impl Pools {
    pub(super) fn pace(&self, pool: u32) -> &Pace {
        &self.pools[pool].pace
    }

    pub(super) fn pace_mut(&mut self, pool: u32) -> &mut Pace {
        &mut self.pools[pool].pace
    }

    pub(super) fn members(&self, cell: u32) -> impl Iterator<Item = u32> {
        self.cells[cell].members.iter().map(|(flow, _)| *flow)
    }

    pub(super) fn move_cell(&mut self, cell: u32, position: u32) {
        self.cells[cell].position = position;
    }

    #[inline]
    pub(super) fn any(&self) -> bool {
        !self.cell_ids.is_empty()
    }

    fn list(&mut self, cell: u32, dormant: bool) {
        let list = &mut self.pools[self.cells[cell].pool].cells[usize::from(dormant)];
        self.cells[cell].listed_at = list.len() as u32;
        list.push(cell);
    }

    fn unlist(&mut self, cell: u32, dormant: bool) {
        let Cell { pool, listed_at, .. } = self.cells[cell];
        let list = &mut self.pools[pool].cells[usize::from(dormant)];
        list.swap_remove(listed_at as usize);
        if let Some(&moved) = list.get(listed_at as usize) {
            self.cells[moved].listed_at = listed_at;
        }
    }
}

impl Solver {
    fn entry_of(&mut self, cell: u32) -> &mut Entry {
        let cell = &self.pools.cells[cell];
        &mut self.channels[cell.channel].entries[cell.position as usize]
    }

    pub(super) fn first_member(&mut self, pool: u32) -> Option<(u32, f64)> {
        let state = &mut self.pools.pools[pool];
        let is_current = |&Reverse((tag, flow)): &Reverse<(u64, u32)>| {
            self.flows[flow as usize].pool == pool && self.flows[flow as usize].tag.to_bits() == tag
        };
        if state.tags.len() > 2 * state.size + 16 {
            state.tags.retain(is_current);
        }
        while !is_current(state.tags.peek()?) {
            state.tags.pop();
        }
        state.tags.peek().map(|&Reverse((tag, flow))| (flow, state.pace.time_of(f64::from_bits(tag))))
    }

    pub(super) fn set_pool_level(&mut self, pool: u32, level: f64) {
        let state = &mut self.pools.pools[pool];
        state.pace.advance(self.now);
        state.pace.level = level;
        if level > state.ceiling {
            self.wake_cells(pool, level);
        }
        for index in (0..self.pools.pools[pool].cells[0].len()).rev() {
            let cell = self.pools.pools[pool].cells[0][index];
            let Cell { channel: id, position, .. } = self.pools.cells[cell];
            let channel = &mut self.channels[id];
            channel.book(position, level);
            channel.review(id, &mut self.marked);
            // A dormant cell books no more than an equal part of the channel's spare capacity.
            let (spare, claims) = (channel.capacity - channel.load, channel.entries.len() as f64);
            let share = channel.entries[position as usize].share;
            if !channel.is_marked && spare >= (DORMANT_ABOVE - 1.0) * level * share * claims {
                let booked = level + spare / (share * claims);
                channel.book(position, booked);
                (channel.entries[position as usize].is_dormant, channel.has_dormant) = (true, true);
                self.pools.unlist(cell, false);
                self.pools.list(cell, true);
                let ceiling = &mut self.pools.pools[pool].ceiling;
                *ceiling = ceiling.min(booked);
            }
        }
    }

    fn wake_cells(&mut self, pool: u32, level: f64) {
        let mut ceiling = f64::INFINITY;
        for index in (0..self.pools.pools[pool].cells[1].len()).rev() {
            let cell = self.pools.pools[pool].cells[1][index];
            match self.entry_of(cell).level {
                booked if booked < AWAKE_BELOW * level => self.wake(cell),
                booked => ceiling = ceiling.min(booked),
            }
        }
        self.pools.pools[pool].ceiling = ceiling;
    }

    pub(super) fn wake_entries(&mut self, channel: u32) {
        for position in 0..self.channels[channel].entries.len() {
            if let Entry { is_dormant: true, slot: cell, .. } = self.channels[channel].entries[position] {
                self.wake(cell);
            }
        }
    }

    fn wake(&mut self, cell: u32) {
        self.pools.unlist(cell, true);
        self.pools.list(cell, false);
        self.entry_of(cell).is_dormant = false;
        let Cell { pool, channel, position, .. } = self.pools.cells[cell];
        self.channels[channel].book(position, self.pools.pace(pool).level);
    }

    /// Makes the cell's channel the bottleneck of its members, at `level`.
    pub(super) fn take_from_pool(&mut self, pool: u32, cell: u32, level: f64) {
        let Cell { channel, ref members, .. } = self.pools.cells[cell];
        if members.len() == self.pools.pools[pool].size {
            let old = std::mem::replace(&mut self.pools.pace_mut(pool).bottleneck, channel);
            self.entry_of(self.pools.cell_ids[&(pool, old)]).is_own = false;
            self.entry_of(cell).is_own = true;
            return self.set_level(Sharer::Pool(pool), level);
        }
        let taken: SmallVec<[u32; 8]> = self.pools.members(cell).collect();
        for &flow in &taken {
            self.leave_pool(flow);
            self.take_flow(flow, channel, level);
        }
        if taken.len() >= SMALLEST_POOL {
            let pool = self.new_pool(channel, level);
            taken.into_iter().for_each(|flow| self.join_pool(flow, pool));
        }
    }

    /// Merges the `own` sharers that are bottlenecked on the channel into one pool, once balancing them separately has
    /// cost as much as merging would (the ski-rental rule).
    pub(super) fn charge_rent(&mut self, channel: u32, own: usize) {
        let state = &mut self.channels[channel];
        state.rent = state.rent.saturating_add(own as u32 - 1);
        if (state.rent as usize) < COST_OF_JOINING * own.max(SMALLEST_POOL)
            || (own < SMALLEST_POOL && !self.pools.any())
        {
            return;
        }
        let size = |sharer| if let Sharer::Pool(pool) = sharer { self.pools.pools[pool].size } else { 1 };
        let sharers = || state.entries.iter().filter(|entry| entry.is_own).map(|entry| entry.sharer);
        let flows: usize = sharers().map(size).sum();
        let largest = sharers().filter(|sharer| matches!(sharer, Sharer::Pool(_))).max_by_key(|&sharer| size(sharer));
        if flows < SMALLEST_POOL {
            state.rent = 0;
            return;
        }
        if (state.rent as usize) < COST_OF_JOINING * (flows - largest.map_or(0, size)) {
            return;
        }
        let mut joining = Vec::new();
        for entry in state.entries.iter().filter(|entry| entry.is_own && Some(entry.sharer) != largest) {
            match entry.sharer {
                Sharer::Flow(flow) => joining.push(flow),
                Sharer::Pool(_) => joining.extend(self.pools.members(entry.slot)),
            }
        }
        state.rent = 0;
        let level = state.level;
        let pool = if let Some(Sharer::Pool(pool)) = largest { pool } else { self.new_pool(channel, level) };
        for flow in joining {
            if self.flows[flow as usize].pool != NONE {
                self.leave_pool(flow);
            }
            self.join_pool(flow, pool);
        }
    }

    fn new_pool(&mut self, bottleneck: u32, level: f64) -> u32 {
        let pool = self.pools.pools.acquire();
        let state = &mut self.pools.pools[pool];
        state.pace = Pace { level, bottleneck, since: self.now, ..Pace::default() };
        state.ceiling = f64::INFINITY;
        pool
    }

    /// Moves a flow into `pool`. The flow must be in no pool, and have this pool's bottleneck and level.
    fn join_pool(&mut self, flow: u32, pool: u32) {
        self.touch(Sharer::Pool(pool));
        let left = self.work_left(flow, self.now);
        let state = &mut self.pools.pools[pool];
        state.pace.advance(self.now);
        state.size += 1;
        let (tag, level, bottleneck) = (state.pace.clock + left, state.pace.level, state.pace.bottleneck);
        state.tags.push(Reverse((tag.to_bits(), flow)));
        for slot in 0..self.flows[flow as usize].uses.len() {
            let Use { holder: channel, position, share } = self.flows[flow as usize].uses[slot];
            let cell = self.pools.cell_ids.get(&(pool, channel)).copied().unwrap_or_else(|| {
                let entries = &mut self.channels[channel].entries;
                let cell = Cell { pool, channel, position: entries.len() as u32, ..Cell::default() };
                let cell = self.pools.cells.insert(cell);
                let (sharer, is_own) = (Sharer::Pool(pool), channel == bottleneck);
                entries.push(Entry { share: 0.0, level, sharer, slot: cell, is_own, is_dormant: false });
                self.pools.cell_ids.insert((pool, channel), cell);
                self.pools.list(cell, false);
                cell
            });
            self.add_share(cell, share);
            self.remove_entry(channel, position);
            let members = &mut self.pools.cells[cell].members;
            self.flows[flow as usize].uses[slot] = Use { holder: cell, position: members.len() as u32, share };
            members.push((flow, slot as u32));
        }
        let state = &mut self.flows[flow as usize];
        (state.pace, state.tag, state.pool) = (Pace::default(), tag, pool);
    }

    fn add_share(&mut self, cell: u32, share: f64) {
        let state = &mut self.pools.cells[cell];
        let channel = &mut self.channels[state.channel];
        let entry = &mut channel.entries[state.position as usize];
        let mut sum = entry.share + share;
        state.peak = state.peak.max(sum);
        if sum < state.peak / 16.0 {
            sum = state.members.iter().map(|&(flow, slot)| self.flows[flow as usize].uses[slot as usize].share).sum();
            state.peak = sum;
        }
        channel.load += (sum - entry.share) * entry.level;
        channel.shares += sum - entry.share;
        entry.share = sum;
    }

    /// Takes a flow out of its pool, and gives it its own channel entries again, at the pool's level.
    fn leave_pool(&mut self, flow: u32) {
        let pace = *self.pools.pace(self.flows[flow as usize].pool);
        let mut uses = self.flows[flow as usize].uses.clone();
        for (slot, used) in (0..).zip(&mut uses) {
            used.holder = self.pools.cells[used.holder].channel;
            let channel = &mut self.channels[used.holder];
            let (sharer, is_own) = (Sharer::Flow(flow), used.holder == pace.bottleneck);
            used.position = channel.entries.len() as u32;
            channel.entries.push(Entry {
                share: used.share,
                level: pace.level,
                sharer,
                slot,
                is_own,
                is_dormant: false,
            });
            channel.load += used.share * pace.level;
            channel.shares += used.share;
        }
        // Removing a cell may move a new entry and update the flow's `uses`, so those are replaced first.
        let cells = std::mem::replace(&mut self.flows[flow as usize].uses, uses);
        self.leave_cells(flow, &cells);
        self.flows[flow as usize].pace = Pace { due: f64::INFINITY, is_touched: false, ..pace };
    }

    pub(super) fn remove_from_cells(&mut self, flow: u32) {
        let cells: SmallVec<[Use; 8]> = SmallVec::from_slice(&self.flows[flow as usize].uses);
        self.leave_cells(flow, &cells);
    }

    fn leave_cells(&mut self, flow: u32, cells: &[Use]) {
        let pool = std::mem::replace(&mut self.flows[flow as usize].pool, NONE);
        for &Use { holder: cell, position: member, share } in cells {
            let state = &mut self.pools.cells[cell];
            let (channel, position) = (state.channel, state.position);
            state.members.swap_remove(member as usize);
            if let Some(&(moved, slot)) = state.members.get(member as usize) {
                self.flows[moved as usize].uses[slot as usize].position = member;
            }
            if state.members.is_empty() {
                let dormant = self.entry_of(cell).is_dormant;
                self.pools.unlist(cell, dormant);
                self.pools.cell_ids.remove(&(pool, channel));
                self.pools.cells.release(cell);
                self.remove_entry(channel, position);
            } else {
                self.add_share(cell, -share);
                self.review(channel);
            }
        }
        let state = &mut self.pools.pools[pool];
        state.size -= 1;
        if state.size == 0 {
            state.tags.clear();
            state.pace = Pace::default();
            self.pools.pools.release(pool);
        }
    }
}
