//! Balancing: restores max-min fairness one channel at a time.

use super::channels::{Entry, Gauge};
use super::lookahead::fetch_uses;
use super::{ROUNDING, Sharer, Solver, Use};
use crate::base::arenas::{NONE, prefetch};

/// From so many entries on, a channel waits for those with lower levels.
const CROWDED: usize = if cfg!(test) { 3 } else { 5 };
/// A gauge is summed from scratch after so many uses, and if it leaves less than this part of the capacity, since its
/// rounding errors would then show.
const LONGEST_DRIFT: u8 = 32;
const LEAST_ROOM: f64 = 1e-3;
/// A lower bound from running sums is lowered by this factor, to be safe from their rounding errors.
const MARGIN: f64 = 1.0 - 1e-6;

/// The level that fills `room`, if sharers with the shares `own` take it, and the `rivals` are capped at it. Each rival
/// comes with its level.
#[inline]
fn fill_level(room: f64, own: f64, rivals: &[(Entry, f64)], rounding: f64) -> f64 {
    // Water-filling from an equal split: sharers with a lower bottleneck elsewhere leave the rest to the others.
    let mut level = 0.0;
    loop {
        let (mut open, mut held) = (own, 0.0);
        for &(Entry { share, .. }, rival) in rivals {
            if rival >= level * (1.0 - rounding) { open += share } else { held += share * rival }
        }
        let higher = (room - held) / open;
        if open == 0.0 || higher <= level {
            return level;
        }
        level = higher;
    }
}

impl Solver {
    /// Gives each new flow the likeliest bottleneck. Any would do, but a good guess saves balancing.
    pub(super) fn place_fresh_flows(&mut self) {
        let mut fresh = std::mem::take(&mut self.fresh);
        for flow in fresh.drain(..) {
            let (sharer, uses) = (Sharer::flow(flow), &self.flows[flow as usize].uses);
            if self.paces[sharer].bottleneck != NONE || uses.is_empty() {
                continue;
            }
            let (mut level, mut chosen) = (f64::INFINITY, uses[0]);
            for &used in uses {
                let channel = &self.channels[used.holder];
                let even = channel.capacity / if channel.shares > used.share { channel.shares } else { used.share };
                let guess = if even > channel.level { even } else { channel.level };
                if guess < level {
                    (level, chosen) = (guess, used);
                }
            }
            self.paces[sharer].bottleneck = chosen.holder;
            self.own_entry(chosen.holder, chosen.position, 0.0);
            // A flow that is alone on its bottleneck saturates it, so that channel needs no balancing.
            if self.channels[chosen.holder].entries.len() > 1 {
                self.channels.mark(chosen.holder);
            } else {
                level = self.channels[chosen.holder].capacity / chosen.share;
                self.channels.rearm(chosen.holder);
            }
            self.channels[chosen.holder].level = level;
            self.set_level(sharer, level);
        }
        self.fresh = fresh;
    }

    pub(super) fn balance_marked(&mut self) {
        let mut rounding = ROUNDING;
        let patience = 1000 + 200 * (self.active_flows + self.channels.marked().len());
        let mut turns = 0;
        while let Some(channel) = self.next_marked() {
            self.balance(channel, rounding);
            self.channels.unmark(channel);
            // Rounding could keep two channels passing flows back and forth. A wider allowance for it ends that.
            turns += 1;
            if turns > patience {
                (turns, rounding) = (0, rounding * 10.0);
            }
        }
    }

    /// The next channel to balance. Levels depend only on lower levels, so going lowest first saves repeated balancing.
    /// Only crowded channels, which are costly to balance, are worth sorting that way.
    #[inline]
    fn next_marked(&mut self) -> Option<u32> {
        while let Some(id) = self.channels.next_marked() {
            let channel = &self.channels[id];
            match channel.entries.len() {
                0 => self.channels.unmark(id),
                1..CROWDED => return Some(id),
                _ => {
                    prefetch::<2, _>(&channel.entries[0]);
                    // An overload may well end when the bottlenecks below its highest sharer have had their turn.
                    let highest = || self.channels.gauges[id as usize].highest.max(channel.capacity / channel.shares);
                    let level = if channel.level > 0.0 { channel.level } else { highest() };
                    self.crowded.push(id, level.abs())
                }
            }
        }
        self.crowded.pop()
    }

    fn balance(&mut self, channel: u32, rounding: f64) {
        if std::mem::take(&mut self.channels[channel].has_dormant) {
            self.wake_entries(channel);
        }
        let Gauge { load, highest, .. } = self.channels.gauges[channel as usize];
        let state = &self.channels[channel];
        let own_entries = state.entries[..state.own as usize].iter().inspect(|&&entry| self.fetch_sharer(entry));
        let own_shares: f64 = own_entries.map(|entry| entry.share).sum();
        let state = &mut self.channels[channel];
        let room = state.capacity - load;
        state.drift += 1;
        let is_sure = state.drift < LONGEST_DRIFT && room > LEAST_ROOM * state.capacity;
        let level = match is_sure {
            true if state.own == 0 => 0.0,
            true if highest * own_shares <= room * (1.0 + rounding) => room / own_shares,
            _ => self.contest(channel, own_shares, rounding),
        };
        let state = &mut self.channels[channel];
        state.level = level;
        let own = state.own;
        for position in 0..own as usize {
            let sharer = self.channels[channel].entries[position].sharer;
            if (self.paces[sharer].level - level).abs() > level * rounding {
                self.set_level(sharer, level);
            }
        }
        if own > 1 {
            self.charge_rent(channel);
        }
    }

    /// Finds the channel's level by looking at all of its sharers, takes over those above that, and sets its gauge.
    /// Gives 0 if it is no bottleneck.
    fn contest(&mut self, channel: u32, own_shares: f64, rounding: f64) -> f64 {
        let mut rivals = std::mem::take(&mut self.rivals);
        let (capacity, mut staying) =
            (self.channels[channel].capacity, self.find_rivals(channel, own_shares, &mut rivals));
        let wanted = || rivals.iter().fold(staying.load, |load, (entry, level)| load + entry.share * level);
        let is_full = own_shares > 0.0 || wanted() > capacity * (1.0 + rounding);
        let room = capacity - staying.load;
        let level = if is_full { fill_level(room, own_shares, &rivals, rounding) } else { f64::INFINITY };
        for (entry @ Entry { sharer, slot, .. }, rival) in rivals.drain(..) {
            if rival <= level * (1.0 + rounding) {
                staying.add(entry, rival);
            } else if sharer.is_pool() {
                self.take_from_pool(sharer.number(), slot, level);
            } else {
                self.take_flow(sharer.number(), slot, level);
            }
        }
        self.rivals = rivals;
        let gauge = &mut self.channels.gauges[channel as usize];
        (gauge.load, gauge.highest) = (staying.load, staying.highest);
        if self.channels[channel].own > 0 { level } else { 0.0 }
    }

    /// Lists the foreign sharers that may be above the channel's level, each with its own, and sums up the others.
    #[inline]
    fn find_rivals(&mut self, channel: u32, own_shares: f64, rivals: &mut Vec<(Entry, f64)>) -> Gauge {
        let load = self.channels.gauges[channel as usize].load;
        let state = &mut self.channels[channel];
        let mut floor = state.capacity / state.shares;
        if own_shares > 0.0 && load < state.capacity * (1.0 - LEAST_ROOM) {
            floor = floor.max((state.capacity - load) / own_shares);
        }
        let (mut lower, mut shares) = (Gauge::default(), own_shares);
        for &entry in &state.entries[state.own as usize..] {
            shares += entry.share;
            match self.paces[entry.sharer].level {
                level if level < floor * MARGIN => lower.add(entry, level),
                level => rivals.push((entry, level)),
            }
        }
        (state.shares, state.drift) = (shares, 0);
        lower
    }

    /// Makes the channel at `slot` among its uses the bottleneck of a flow outside any pool.
    pub(super) fn take_flow(&mut self, flow: u32, slot: u32, level: f64) {
        let (uses, pace) = (&self.flows[flow as usize].uses, &mut self.paces[Sharer::flow(flow)]);
        let Use { holder: channel, position, .. } = uses[slot as usize];
        let (old, old_level) = (std::mem::replace(&mut pace.bottleneck, channel), pace.level);
        if let Some(&Use { position, .. }) = uses.iter().find(|used| used.holder == old) {
            self.disown_entry(old, position, old_level);
        }
        self.own_entry(channel, position, old_level);
        self.set_level(Sharer::flow(flow), level);
    }

    #[inline]
    pub(super) fn set_level(&mut self, sharer: Sharer, level: f64) {
        let pace = &mut self.paces[sharer];
        pace.advance(self.now);
        let (rise, bottleneck) = (level - std::mem::replace(&mut pace.level, level), pace.bottleneck);
        if pace.tag - pace.clock < level * (pace.due - self.now) {
            self.touch(sharer);
        }
        if sharer.is_pool() {
            return self.spread_pool(sharer.number(), bottleneck, rise, level);
        }
        let uses = &self.flows[sharer.number() as usize].uses;
        fetch_uses(uses);
        self.channels.spread(uses, |used| (used.holder, used.share), bottleneck, rise, level);
    }
}
