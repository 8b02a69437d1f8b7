//! Who shares each channel, and the running sums that spare most looks at them.

use std::collections::VecDeque;

use super::{ROUNDING, Sharer, Solver};
use crate::base::arenas::{Slab, prefetch};

/// With more channels than this, idle ones are offered for removal.
const MANY_CHANNELS: usize = if cfg!(test) { 4 } else { 20_000 };

/// The record that a channel keeps of one sharer.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub share: f64,
    pub sharer: Sharer,
    /// For a flow, this channel's index in the flow's `uses`; for a pool, the id of its cell on this channel.
    pub slot: u32,
}

#[derive(Clone, Default)]
#[repr(align(64))]
pub(super) struct Channel {
    pub capacity: f64,
    /// Those of all its entries together.
    pub shares: f64,
    /// The level of its own sharers, or 0 if there are none.
    pub level: f64,
    /// First its `own` sharers, whose bottleneck it is, and then the *foreign* ones.
    pub entries: Vec<Entry>,
    pub own: u32,
    /// The balancing work spent on it since its sharers were last merged into a pool.
    pub rent: u32,
    /// How often it has been balanced by its gauge since that was last summed from scratch.
    pub drift: u8,
    /// Under a tolerance, the part of the capacity that flows have left by ending since the channel was last balanced.
    pub idle: f32,
    /// False only if no pool's cell on it is dormant.
    pub has_dormant: bool,
}

impl Channel {
    /// Has the gauge summed from scratch before it is next used, after a load much larger than the rest has left it.
    pub fn distrust_gauge(&mut self) {
        self.drift = u8::MAX / 2;
    }
}

/// What a change of a sharer's level touches on each of its channels. It lies apart, so that many fit in the cache.
#[derive(Clone, Copy, Default)]
pub(super) struct Gauge {
    /// The load of the foreign sharers, and a level that none of them exceeds.
    pub load: f64,
    pub highest: f64,
    /// A change that leaves `load` above this marks the channel. Infinite while it is marked.
    trigger: f64,
}

impl Gauge {
    #[inline(always)]
    pub fn add(&mut self, entry: Entry, level: f64) {
        self.load += entry.share * level;
        self.highest = if self.highest > level { self.highest } else { level };
    }

    #[inline(always)]
    fn review(&mut self, channel: u32, marked: &mut VecDeque<u32>) {
        if self.load > self.trigger {
            self.trigger = f64::INFINITY;
            marked.push_back(channel);
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Channels {
    channels: Slab<Channel>,
    pub gauges: Vec<Gauge>,
    marked: VecDeque<u32>,
    /// Channels that have lost their last flow.
    emptied: Vec<u32>,
}

impl std::ops::Index<u32> for Channels {
    type Output = Channel;

    #[inline(always)]
    fn index(&self, channel: u32) -> &Channel {
        &self.channels[channel]
    }
}

impl std::ops::IndexMut<u32> for Channels {
    #[inline(always)]
    fn index_mut(&mut self, channel: u32) -> &mut Channel {
        &mut self.channels[channel]
    }
}

impl Channels {
    pub fn add(&mut self, capacity: f64) -> u32 {
        let channel = self.channels.acquire();
        self.channels[channel].capacity = capacity;
        self.gauges.resize(self.channels.slots().len(), Gauge::default());
        self.rearm(channel);
        channel
    }

    #[inline]
    pub fn remove(&mut self, channel: u32) {
        self.channels.release(channel);
    }

    #[inline]
    pub fn next_unused(&mut self) -> Option<u32> {
        std::iter::from_fn(|| self.emptied.pop()).find(|&channel| self.channels[channel].entries.is_empty())
    }

    #[inline]
    pub fn is_marked(&self, channel: u32) -> bool {
        self.gauges[channel as usize].trigger == f64::INFINITY
    }

    #[inline]
    pub fn has_marked(&self) -> bool {
        !self.marked.is_empty()
    }

    pub fn marked(&self) -> impl ExactSizeIterator<Item = u32> {
        self.marked.iter().copied()
    }

    /// Unmarks all channels, which are balanced with these foreign `loads`, and no level above `highest`.
    pub fn reset_gauges(&mut self, loads: impl Iterator<Item = f64>, highest: f64) {
        self.marked.clear();
        for (id, load) in (0..).zip(loads) {
            let Channel { own, level, .. } = self.channels[id];
            self.gauges[id as usize] =
                Gauge { load, highest: if own > 0 { level } else { highest }, ..Gauge::default() };
            self.unmark(id);
        }
    }

    /// The channel stays marked until [`Channels::unmark`].
    #[inline]
    pub fn next_marked(&mut self) -> Option<u32> {
        self.marked.pop_front()
    }

    #[inline]
    pub fn mark(&mut self, channel: u32) {
        if std::mem::replace(&mut self.gauges[channel as usize].trigger, f64::INFINITY) != f64::INFINITY {
            self.marked.push_back(channel);
        }
    }

    /// From now on, any change marks a bottleneck, and an overload any other channel.
    #[inline]
    pub fn unmark(&mut self, channel: u32) {
        let Channel { own, capacity, idle, .. } = &mut self.channels[channel];
        self.gauges[channel as usize].trigger = if *own > 0 { f64::NEG_INFINITY } else { *capacity * (1.0 + ROUNDING) };
        *idle = 0.0;
    }

    /// As [`Channels::unmark`], for a channel that needs no balancing, but may still be in the queue for it.
    #[inline]
    pub fn rearm(&mut self, channel: u32) {
        if !self.is_marked(channel) {
            self.unmark(channel);
        }
    }

    /// Adds to the foreign load, and marks the channel if that calls for it.
    #[inline]
    pub fn add_load(&mut self, channel: u32, load: f64) {
        let gauge = &mut self.gauges[channel as usize];
        gauge.load += load;
        gauge.review(channel, &mut self.marked);
    }

    /// A sharer's level has risen by `rise` to `level`. `claim` gives the channel and the share of each of its `claims`.
    #[inline(always)]
    pub fn spread<C>(
        &mut self,
        claims: &[C],
        claim: impl Fn(&C) -> (u32, f64),
        bottleneck: u32,
        rise: f64,
        level: f64,
    ) {
        // Putting the bottleneck's gauge back afterwards is quicker than testing each claim.
        let gauges = &mut self.gauges[..];
        let own = gauges[bottleneck as usize];
        gauges[bottleneck as usize].trigger = f64::INFINITY;
        for claims in claims.chunks(u64::BITS as usize) {
            // A mask spares a branch for each claim, which the processor could not predict.
            let mut triggered = 0u64;
            for (channel, share) in claims.iter().rev().map(&claim) {
                let gauge = &mut gauges[channel as usize];
                gauge.load += share * rise;
                gauge.highest = if gauge.highest > level { gauge.highest } else { level };
                triggered = triggered << 1 | u64::from(gauge.load > gauge.trigger);
            }
            while triggered != 0 {
                let (channel, _) = claim(&claims[triggered.trailing_zeros() as usize]);
                gauges[channel as usize].trigger = f64::INFINITY;
                self.marked.push_back(channel);
                prefetch::<1, _>(&self.channels[channel]);
                triggered &= triggered - 1;
            }
        }
        gauges[bottleneck as usize] = own;
    }
}

impl Solver {
    /// Tells the sharer of an entry that has been moved where that is now.
    #[inline(always)]
    fn note_position(&mut self, entry: Entry, position: u32) {
        match entry.sharer.is_pool() {
            true => self.pools.move_cell(entry.slot, position),
            false => self.flows[entry.sharer.number() as usize].uses[entry.slot as usize].position = position,
        }
    }

    #[inline(always)]
    pub(super) fn swap_entries(&mut self, channel: u32, a: u32, b: u32) {
        if a != b {
            let entries = &mut self.channels[channel].entries;
            entries.swap(a as usize, b as usize);
            let moved = [entries[a as usize], entries[b as usize]];
            self.note_position(moved[0], a);
            self.note_position(moved[1], b);
        }
    }

    /// Makes a foreign entry, whose sharer is at `level`, one of the channel's own.
    #[inline]
    pub(super) fn own_entry(&mut self, channel: u32, position: u32, level: f64) {
        let state = &mut self.channels[channel];
        let (load, place) = (state.entries[position as usize].share * level, state.own);
        state.own += 1;
        self.channels.gauges[channel as usize].load -= load;
        self.swap_entries(channel, position, place);
    }

    /// The reverse. The sharer's level has to be set next, which the gauge's `highest` then takes in.
    #[inline]
    pub(super) fn disown_entry(&mut self, channel: u32, position: u32, level: f64) {
        let state = &mut self.channels[channel];
        state.own -= 1;
        let (load, place) = (state.entries[position as usize].share * level, state.own);
        self.channels.add_load(channel, load);
        self.swap_entries(channel, position, place);
    }

    /// `level` is the one at which the entry counts in the gauge, if it is foreign.
    #[inline(always)]
    pub(super) fn remove_entry(&mut self, channel: u32, mut position: u32, mut level: f64) {
        let state = &mut self.channels[channel];
        if state.entries.len() == 1 {
            state.entries.clear();
            (state.shares, state.level, state.own, state.rent, state.drift) = (0.0, 0.0, 0, 0, 0);
            let gauge = &mut self.channels.gauges[channel as usize];
            (gauge.load, gauge.highest) = (0.0, 0.0);
            self.channels.rearm(channel);
            if self.channels.channels.in_use() > MANY_CHANNELS {
                self.channels.emptied.push(channel);
            }
            return;
        }
        let share = state.entries[position as usize].share;
        state.shares -= share;
        if position < state.own {
            state.own -= 1;
            let (last_own, moved) = (state.own, state.entries[state.own as usize]);
            if position != last_own {
                state.entries[position as usize] = moved;
                self.note_position(moved, position);
            }
            (position, level) = (last_own, 0.0);
        }
        let entries = &mut self.channels[channel].entries;
        entries.swap_remove(position as usize);
        if let Some(&moved) = entries.get(position as usize) {
            self.note_position(moved, position);
        }
        self.channels.add_load(channel, -share * level);
    }
}
