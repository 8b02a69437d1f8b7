//! Refilling: finds all levels from scratch, by progressive filling. After many flows have ended all over a crowded
//! network, that is cheaper than following each change.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fixedbitset::FixedBitSet;

use super::{Sharer, Solver, Use};
use crate::base::arenas::{NONE, prefetch};

/// Balancing spreads from the marked channels. Refilling wins if those have an entry for every so many flows.
const FLOWS_PER_ENTRY: usize = 16;
/// With fewer marked channels, pools do better.
const FEWEST_MARKED: usize = if cfg!(test) { 3 } else { 64 };
/// How many flows ahead their records are prefetched.
const AHEAD: usize = 48;
const ENTRIES_A_LINE: usize = 4;

/// A channel while it fills.
#[derive(Clone, Copy)]
struct Filling {
    /// The load of the flows that have their level, and the shares of those that have none yet.
    load: f64,
    open: f64,
}

impl Solver {
    #[inline]
    pub(super) fn is_worth_refilling(&self) -> bool {
        let entries = || self.channels.marked().map(|channel| self.channels[channel].entries.len()).sum::<usize>();
        self.tolerance > 0.0
            && self.fresh.is_empty()
            && self.channels.marked().len() >= FEWEST_MARKED
            && entries() * FLOWS_PER_ENTRY >= self.flows.len() + self.channels.gauges.len()
    }

    #[inline(never)]
    pub(super) fn refill(&mut self) {
        self.dissolve_pools();
        let ids = 0..self.channels.gauges.len() as u32;
        let mut fillings: Vec<_> = ids.map(|id| Filling { load: 0.0, open: self.channels[id].shares }).collect();
        let (flows, highest) = self.fill(&mut fillings);
        let mut ahead = flows.ones().skip(AHEAD);
        let ends = flows.ones().map(|flow| {
            ahead.next().into_iter().for_each(|flow| prefetch::<2, _>(&self.paces[Sharer::flow(flow as u32)]));
            let pace = &mut self.paces[Sharer::flow(flow as u32)];
            pace.advance(self.now);
            pace.level = self.channels[pace.bottleneck].level;
            pace.due = pace.end();
            (flow as u32, pace.due)
        });
        self.ends[0].set_many(ends);
        self.channels.reset_gauges(fillings.iter().map(|filling| filling.load), highest);
    }

    /// Sets the channels' levels and the flows' bottlenecks, and leaves each channel's foreign load in `fillings`. Gives
    /// all flows, and the highest level.
    fn fill(&mut self, fillings: &mut [Filling]) -> (FixedBitSet, f64) {
        let in_use = (0..fillings.len() as u32).filter(|&id| !self.channels[id].entries.is_empty());
        let mut queue: BinaryHeap<_> = in_use.map(|id| (Reverse(0), id)).collect();
        let (mut level, mut filled, mut own) = (0f64, FixedBitSet::with_capacity(self.flows.len()), Vec::new());
        while let Some((Reverse(queued_at), id)) = queue.pop() {
            let filling = fillings[id as usize];
            let room = self.channels[id].capacity - filling.load;
            // Levels only rise, so a channel is in its right place unless its own has risen since it was queued.
            let expected = if filling.open > 0.0 && room > 0.0 { room / filling.open } else { f64::INFINITY };
            if expected.to_bits() > queued_at {
                queue.push((Reverse(expected.to_bits()), id));
                continue;
            }
            let open = self.list_open_flows(id, &filled, &mut own);
            level = if own.is_empty() { level } else { level.max(room / open) };
            self.channels[id].level = if own.is_empty() { 0.0 } else { level };
            let fetch = |&(flow, _): &(u32, u32)| prefetch::<1, _>(&self.flows[flow as usize]);
            own.iter().take(AHEAD).for_each(fetch);
            let next_entries = queue.peek().map_or(&[][..], |&(_, next)| &self.channels[next].entries);
            let mut upcoming = next_entries.iter().step_by(ENTRIES_A_LINE);
            for (place, &(flow, _)) in own.iter().enumerate() {
                own.get(place + AHEAD).into_iter().for_each(fetch);
                upcoming.next().into_iter().for_each(prefetch::<1, _>);
                filled.insert(flow as usize);
                for &Use { holder, share, .. } in &self.flows[flow as usize].uses {
                    let crossed = &mut fillings[holder as usize];
                    (crossed.load, crossed.open) = (crossed.load + share * level, crossed.open - share);
                }
            }
            fillings[id as usize] = filling;
            self.make_own(id, &own);
        }
        (filled, level)
    }

    /// Lists the channel's flows that are not `filled`, each with its position there, and gives their shares.
    fn list_open_flows(&self, channel: u32, filled: &FixedBitSet, open: &mut Vec<(u32, u32)>) -> f64 {
        let entries = &self.channels[channel].entries;
        open.resize(entries.len(), (NONE, NONE));
        let (mut count, mut shares) = (0, 0.0);
        // Without a branch, which the processor could not predict.
        for (position, entry) in (0..).zip(entries) {
            let is_open = !filled.contains(entry.sharer.number() as usize);
            open[count] = (entry.sharer.number(), position);
            (count, shares) = (count + usize::from(is_open), shares + f64::from(u8::from(is_open)) * entry.share);
        }
        open.truncate(count);
        shares
    }

    /// Makes these flows, which are in order of their positions, the channel's own and no others.
    fn make_own(&mut self, channel: u32, flows: &[(u32, u32)]) {
        let (count, before) = (flows.len() as u32, self.channels[channel].own);
        for &(flow, _) in &flows[flows.partition_point(|&(_, position)| position < before)..] {
            self.paces[Sharer::flow(flow)].bottleneck = channel;
        }
        let (in_place, astray) = flows.split_at(flows.partition_point(|&(_, position)| position < count));
        let mut taken = in_place.iter().map(|&(_, position)| position).peekable();
        let free = (0..count).filter(|position| taken.next_if_eq(position).is_none());
        free.zip(astray).for_each(|(free, &(_, position))| self.swap_entries(channel, free, position));
        self.channels[channel].own = count;
    }
}
