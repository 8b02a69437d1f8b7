//! How many blocks a rank has entered in one block: directly, and within each group that the block has made.

use std::cell::Cell;
use std::mem::replace;

use smallvec::{SmallVec, smallvec};

#[derive(Default)]
pub struct Entries(Cell<Counts>);

#[derive(Clone)]
enum Counts {
    /// Most blocks need a count for one group at most. `in_group` is 0 until then.
    Few { directly: u32, group: u64, in_group: u16 },
    /// The groups are in rising order of context.
    Many { directly: u32, in_groups: Box<SmallVec<[(u64, u32); 3]>> },
}

impl Default for Counts {
    fn default() -> Self {
        Counts::Few { directly: 0, group: 0, in_group: 0 }
    }
}

impl Clone for Entries {
    fn clone(&self) -> Self {
        let counts = self.0.take();
        self.0.set(counts.clone());
        Entries(counts.into())
    }
}

impl Entries {
    /// Counts `more` entries within the group of that context, or else directly. Gives how many there were before.
    pub fn count(&self, within: Option<u64>, more: u32) -> u32 {
        let mut counts = self.0.take();
        let earlier = counts.add(within, more);
        self.0.set(counts);
        earlier
    }
}

impl Counts {
    fn add(&mut self, within: Option<u64>, more: u32) -> u32 {
        let count = match (&mut *self, within) {
            (Counts::Few { directly, .. } | Counts::Many { directly, .. }, None) => directly,
            (Counts::Few { directly, group, in_group }, Some(wanted)) => {
                if let Ok(sum) = u16::try_from(u32::from(*in_group) + more)
                    && (*in_group == 0 || *group == wanted)
                {
                    *group = wanted;
                    return replace(in_group, sum).into();
                }
                let in_groups = Box::new(smallvec![(*group, u32::from(*in_group))]);
                *self = Counts::Many { directly: *directly, in_groups };
                return self.add(within, more);
            }
            (Counts::Many { in_groups, .. }, Some(wanted)) => {
                let position = in_groups.binary_search_by_key(&wanted, |(group, _)| *group).unwrap_or_else(|free| {
                    in_groups.insert(free, (wanted, 0));
                    free
                });
                &mut in_groups[position].1
            }
        };
        replace(count, count.wrapping_add(more))
    }
}

#[cfg(test)]
mod tests {
    use super::Entries;

    #[test]
    fn each_group_keeps_its_count_however_high() {
        let entries = Entries::default();
        assert!(
            (0..70_000).all(|earlier| entries.count(Some(7), 1) == earlier && entries.count(None, 2) == 2 * earlier)
        );
        let counts = [Some(3), Some(7), Some(3), None].map(|within| entries.clone().count(within, 1));
        assert_eq!(counts, [0, 70_000, 0, 140_000]);
    }
}
