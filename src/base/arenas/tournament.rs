//! A priority queue that often runs empty: a tournament tree, only as deep as it has had to be since then. It takes the
//! place of a binary heap where that one's mispredicted branches matter.

use super::siblings::{FAN_OUT, Siblings};
use super::{Slab, earliest};

#[derive(Clone, Default)]
pub struct Tournament {
    /// The id at each leaf.
    ids: Slab<u32>,
    /// From the leaves up, the least key below each node. A key is a priority's upper bits, and then its leaf.
    tiers: Vec<Vec<Siblings>>,
    /// How many of the tiers are in use.
    depth: usize,
    first: f64,
}

impl Tournament {
    /// The priority is not negative. Only its upper 32 bits count.
    #[inline]
    pub fn push(&mut self, id: u32, priority: f64) {
        if self.ids.in_use() == 0 {
            (self.depth, self.first) = (0, f64::INFINITY);
            self.ids.clear();
        }
        let mut node = self.ids.insert(id) as usize;
        let key = f64::from_bits(earliest([f64::MAX, priority]).to_bits() >> 32 << 32 | node as u64);
        if self.depth == 0 || node >> (FAN_OUT.ilog2() as usize * self.depth) != 0 {
            self.deepen();
        }
        for tier in &mut self.tiers[..self.depth] {
            let known = &mut tier[node / FAN_OUT].0[node % FAN_OUT];
            (*known, node) = (earliest([*known, key]), node / FAN_OUT);
        }
        self.first = earliest([self.first, key]);
    }

    #[inline]
    fn deepen(&mut self) {
        self.depth += 1;
        if self.tiers.len() < self.depth {
            self.tiers.push(Vec::new());
            for (tier, below_root) in self.tiers.iter_mut().rev().zip(0..) {
                tier.resize(FAN_OUT.pow(below_root), Siblings::NEVER);
            }
        }
        self.tiers[self.depth - 1][0].0[0] = self.first;
    }

    /// Takes out an id of the least priority.
    #[inline]
    pub fn pop(&mut self) -> Option<u32> {
        if self.ids.in_use() == 0 {
            return None;
        }
        let leaf = self.first.to_bits() as u32;
        let (mut node, mut least) = (leaf as usize, f64::INFINITY);
        for tier in &mut self.tiers[..self.depth] {
            (least, node) = (tier[node / FAN_OUT].replace(node % FAN_OUT, least), node / FAN_OUT);
        }
        self.first = least;
        self.ids.release(leaf);
        Some(self.ids[leaf])
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::{RngExt, SeedableRng};

    use super::Tournament;

    #[test]
    fn it_gives_what_a_sorted_set_gives() {
        let mut random = rand_pcg::Pcg32::seed_from_u64(1);
        let (mut queue, mut sorted) = (Tournament::default(), BTreeSet::new());
        for most in [3, 700, 9, 70, 5000, 1] {
            for _ in 0..2 * most {
                let id = random.random_range(0..100_000);
                if random.random_bool(0.25) {
                    assert_eq!(queue.pop(), sorted.pop_first());
                } else if sorted.insert(id) {
                    queue.push(id, id.into());
                }
            }
            assert!(std::iter::from_fn(|| queue.pop()).eq(std::mem::take(&mut sorted)));
        }
    }
}
