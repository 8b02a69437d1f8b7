//! Under a tolerance, the share of a flow that has ended lies idle for a while, until others have ended too.
//!
//! The *grace* is the tolerance's part of the time that the flow would take at its last rate. In that time its channels
//! lose no more than that part of what the flow has moved. They can wait longer while they are still almost full.

use super::{Solver, Use};
use crate::base::arenas::{NONE, earliest};

/// A channel is almost full while no more than so many tolerances of it are idle. The idle part grows from nothing, so
/// it is about half of that on average.
const MOST_IDLE: f64 = 1.5;
/// How many graces a rebalancing can wait for channels that are almost full.
const LONGEST_WAIT: f64 = 8.0;

impl Solver {
    /// Gives the time by which the end of the flow, which is now, has to be followed by a rebalancing.
    pub(super) fn put_off_balancing(&mut self, flow: u32) -> f64 {
        let (level, state) = (self.level(flow), &self.flows[flow as usize]);
        let mut are_almost_full = true;
        for &Use { holder, share, .. } in &state.uses {
            let id = if state.pool == NONE { holder } else { self.pools.channel_of(holder) };
            let channel = &mut self.channels[id];
            if channel.own > 0 {
                channel.idle += (share * level / channel.capacity) as f32;
                are_almost_full &= f64::from(channel.idle) <= MOST_IDLE * self.tolerance;
            }
        }
        let grace = self.tolerance * state.work / level;
        self.urgent_by = earliest([self.urgent_by, self.now + grace]);
        if are_almost_full { self.now + LONGEST_WAIT * grace } else { self.urgent_by.max(self.now) }
    }
}
