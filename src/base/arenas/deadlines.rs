//! A time for each of many things, which changes often: a tournament tree. A change stops climbing where it no longer
//! matters, so most look at one or two groups of siblings.

use super::siblings::{FAN_OUT, Siblings};

/// All times are infinite until they are set.
#[derive(Clone)]
pub struct Deadlines {
    /// From the leaves up. Each node holds the least time below it, and the last tier has the root's children.
    tiers: Vec<Vec<Siblings>>,
    first: f64,
}

impl Default for Deadlines {
    fn default() -> Self {
        Deadlines { tiers: vec![vec![Siblings::NEVER]], first: f64::INFINITY }
    }
}

impl Deadlines {
    /// The earliest time.
    #[inline]
    pub fn first(&self) -> f64 {
        self.first
    }

    #[inline]
    pub fn set(&mut self, id: u32, mut time: f64) {
        let mut node = id as usize;
        if node / FAN_OUT >= self.tiers[0].len() {
            self.grow(node + 1);
        }
        for tier in &mut self.tiers {
            let siblings = &mut tier[node / FAN_OUT];
            if siblings.0[node % FAN_OUT] == time {
                return;
            }
            (time, node) = (siblings.replace(node % FAN_OUT, time), node / FAN_OUT);
        }
        self.first = time;
    }

    /// Is quicker than setting each, if they are a good part of all.
    pub fn set_many(&mut self, times: impl Iterator<Item = (u32, f64)>) {
        for (id, time) in times.map(|(id, time)| (id as usize, time)) {
            if id / FAN_OUT >= self.tiers[0].len() {
                self.grow(id + 1);
            }
            self.tiers[0][id / FAN_OUT].0[id % FAN_OUT] = time;
        }
        for depth in 1..self.tiers.len() {
            let (lower, upper) = self.tiers.split_at_mut(depth);
            let nodes = upper[0].iter_mut().flat_map(|siblings| &mut siblings.0);
            nodes.zip(&lower[depth - 1]).for_each(|(node, children)| *node = children.first());
        }
        self.first = self.tiers[self.tiers.len() - 1][0].first();
    }

    #[cold]
    fn grow(&mut self, mut nodes: usize) {
        for depth in 0.. {
            if depth == self.tiers.len() {
                self.tiers.push(vec![Siblings::NEVER]);
                self.tiers[depth][0].0[0] = self.first;
            }
            nodes = nodes.div_ceil(FAN_OUT);
            self.tiers[depth].resize(nodes, Siblings::NEVER);
            if nodes == 1 {
                break;
            }
        }
    }

    /// Adds the ids whose times are at most `limit` to `due`, in rising order, and makes those times infinite.
    #[inline]
    pub fn take_due(&mut self, limit: f64, due: &mut Vec<u32>) {
        if self.first <= limit {
            self.first = take_below(&mut self.tiers, 0, limit, due);
        }
    }
}

/// Takes the due ids below `parent`, whose children are in the last of `tiers`, and gives the least time that is left.
fn take_below(tiers: &mut [Vec<Siblings>], parent: usize, limit: f64, due: &mut Vec<u32>) -> f64 {
    let Some((tier, lower)) = tiers.split_last_mut() else {
        due.push(parent as u32);
        return f64::INFINITY;
    };
    let siblings = &mut tier[parent];
    // A mask spares a branch for each child, which the processor could not predict.
    let mut are_due = (0..FAN_OUT).fold(0u32, |mask, child| mask | u32::from(siblings.0[child] <= limit) << child);
    let mut first = f64::INFINITY;
    while are_due != 0 {
        let child = are_due.trailing_zeros() as usize % FAN_OUT;
        first = siblings.replace(child, take_below(lower, parent * FAN_OUT + child, limit, due));
        are_due &= are_due - 1;
    }
    first
}
