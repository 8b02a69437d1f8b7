//! Balancing: restores max-min fairness one channel at a time.

use std::cmp::Reverse;

use super::{Entry, Sharer, Solver, TOLERANCE};
use crate::base::arenas::NONE;

const CROWDED: usize = if cfg!(test) { 5 } else { 12 };

/// The level that saturates the channel, if the sharers bottlenecked here all take that level and the others are capped
/// at it. `None` if the channel is no sharer's bottleneck and is not overloaded.
#[inline]
fn fill_level(entries: &[Entry], capacity: f64, tolerance: f64) -> Option<f64> {
    let (mut own, mut shares, mut load, mut highest) = (0.0, 0.0, 0.0, 0.0);
    for entry in entries {
        shares += entry.share;
        if entry.is_own {
            own += entry.share;
        } else {
            load += entry.share * entry.level;
            highest = if entry.level > highest { entry.level } else { highest };
        }
    }
    if own == 0.0 && load <= capacity * (1.0 + tolerance) {
        return None;
    }
    if own > 0.0 && (capacity - load) * (1.0 - tolerance) > highest * own {
        return Some((capacity - load) / own);
    }
    // Water-filling from an equal split: sharers with a lower bottleneck elsewhere leave the rest to the others.
    let mut level = capacity / shares;
    loop {
        let (mut open, mut held) = (0.0, 0.0);
        for entry in entries {
            if entry.is_own || entry.level >= level * (1.0 - tolerance) {
                open += entry.share;
            } else {
                held += entry.share * entry.level;
            }
        }
        let higher = (capacity - held) / open;
        if open == 0.0 || higher <= level {
            return Some(level);
        }
        level = higher;
    }
}

impl Solver {
    /// Gives each new flow the likeliest bottleneck. Any would do, but a good guess saves balancing.
    pub(super) fn place_fresh_flows(&mut self) {
        let mut fresh = std::mem::take(&mut self.fresh);
        for flow in fresh.drain(..) {
            let state = &mut self.flows[flow as usize];
            if state.pace.bottleneck != NONE || state.uses.is_empty() {
                continue;
            }
            let (mut level, mut chosen) = (f64::INFINITY, state.uses[0]);
            for &used in &state.uses {
                let channel = &self.channels[used.holder];
                let even = channel.capacity / if channel.shares > used.share { channel.shares } else { used.share };
                let guess = if even > channel.level { even } else { channel.level };
                if guess < level {
                    (level, chosen) = (guess, used);
                }
            }
            state.pace.bottleneck = chosen.holder;
            let channel = &mut self.channels[chosen.holder];
            channel.entries[chosen.position as usize].is_own = true;
            if channel.entries.len() > 1 {
                channel.mark(chosen.holder, &mut self.marked);
            } else {
                level = channel.capacity / chosen.share;
            }
            // A flow that is alone on its bottleneck saturates it, so that channel needs no balancing.
            let was_marked = std::mem::replace(&mut channel.is_marked, true);
            channel.level = level;
            self.set_level(Sharer::Flow(flow), level);
            self.channels[chosen.holder].is_marked = was_marked;
        }
        self.fresh = fresh;
    }

    pub(super) fn balance_marked(&mut self) {
        let mut tolerance = TOLERANCE;
        let patience = 1000 + 200 * (self.active_flows + self.marked.len());
        let mut turns = 0;
        while let Some(channel) = self.next_marked() {
            self.balance(channel, tolerance);
            self.channels[channel].is_marked = false;
            // Rounding could keep two channels passing flows back and forth. A wider tolerance ends that.
            turns += 1;
            if turns > patience {
                (turns, tolerance) = (0, tolerance * 10.0);
            }
        }
    }

    /// The next channel to balance. Levels depend only on lower levels, so going lowest first saves repeated balancing.
    /// Only crowded channels, which are costly to balance, are worth sorting that way.
    #[inline]
    fn next_marked(&mut self) -> Option<u32> {
        while let Some(id) = self.marked.pop_front() {
            let channel = &mut self.channels[id];
            match channel.entries.len() {
                0 => channel.is_marked = false,
                1..CROWDED => return Some(id),
                _ => self.crowded.push(Reverse((channel.level.max(channel.capacity / channel.shares).to_bits(), id))),
            }
        }
        self.crowded.pop().map(|Reverse((_, channel))| channel)
    }

    fn balance(&mut self, channel: u32, tolerance: f64) {
        if std::mem::take(&mut self.channels[channel].has_dormant) {
            self.wake_entries(channel);
        }
        let state = &mut self.channels[channel];
        // Fast path for symmetric traffic: the guessed levels of both sharers tie, and saturate the channel.
        let is_near = |a: f64, b: f64| (a - b).abs() <= b * tolerance / 4.0;
        if let [a, b] = state.entries[..]
            && (a.is_own || b.is_own)
            && is_near(a.level, state.level)
            && is_near(b.level, state.level)
            && is_near((a.share + b.share) * state.level, state.capacity)
        {
            return;
        }
        let filled = fill_level(&state.entries, state.capacity, tolerance);
        let level = filled.unwrap_or(f64::INFINITY);
        let (low, high) = (level * (1.0 - tolerance), level * (1.0 + tolerance));
        let mut moving = std::mem::take(&mut self.scratch);
        let (mut load, mut own) = (0.0, 0);
        for entry in &state.entries {
            load += entry.share * entry.level;
            let moves = entry.level > high || (entry.is_own && entry.level < low);
            own += usize::from(entry.is_own || moves);
            if moves {
                moving.push((entry.sharer, if entry.is_own { NONE } else { entry.slot }));
            }
        }
        state.load = load;
        state.level = if own > 0 { level } else { 0.0 };
        for (sharer, foreign_slot) in moving.drain(..) {
            match (sharer, foreign_slot) {
                (_, NONE) => self.set_level(sharer, level),
                (Sharer::Flow(flow), _) => self.take_flow(flow, channel, level),
                (Sharer::Pool(pool), cell) => self.take_from_pool(pool, cell, level),
            }
        }
        self.scratch = moving;
        if own > 1 {
            self.charge_rent(channel, own);
        }
    }

    /// Makes `channel` the bottleneck of a flow outside any pool.
    pub(super) fn take_flow(&mut self, flow: u32, channel: u32, level: f64) {
        let state = &mut self.flows[flow as usize];
        state.pace.bottleneck = channel;
        for used in &state.uses {
            self.channels[used.holder].entries[used.position as usize].is_own = used.holder == channel;
        }
        self.set_level(Sharer::Flow(flow), level);
    }

    #[inline]
    pub(super) fn set_level(&mut self, sharer: Sharer, level: f64) {
        self.touch(sharer);
        match sharer {
            Sharer::Pool(pool) => self.set_pool_level(pool, level),
            Sharer::Flow(flow) => {
                let state = &mut self.flows[flow as usize];
                state.pace.advance(self.now);
                state.pace.level = level;
                for used in &state.uses {
                    let channel = &mut self.channels[used.holder];
                    channel.book(used.position, level);
                    channel.review(used.holder, &mut self.marked);
                }
            }
        }
    }
}
