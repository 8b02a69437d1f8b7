//! Prefetching. The tables of a crowded network outgrow the cache, and loads that start together overlap.

use super::channels::Entry;
use super::{Solver, Use};
use crate::base::arenas::prefetch;

const USES_A_LINE: usize = 64 / size_of::<Use>();
/// For fewer channels than this, the prefetching costs more than it saves.
const LONG_ROUTE: usize = 8;

#[inline(always)]
pub(super) fn fetch_uses(uses: &[Use]) {
    uses.iter().step_by(USES_A_LINE).skip(1).for_each(prefetch::<1, _>);
}

impl Solver {
    /// For a change of its level. A pool's number names some flow too, and fetching that is cheaper than a branch.
    #[inline(always)]
    pub(super) fn fetch_sharer(&self, Entry { sharer, .. }: Entry) {
        prefetch::<1, _>(&self.paces[sharer]);
        self.flows.get(sharer.number() as usize).into_iter().for_each(prefetch::<1, _>);
    }

    /// For the removal of a flow outside any pool: its entry on each channel, and the last one, which takes its place.
    #[inline(always)]
    pub(super) fn fetch_entries(&self, uses: &[Use]) {
        if uses.len() < LONG_ROUTE {
            return;
        }
        uses.iter().for_each(|used| prefetch::<1, _>(&self.channels[used.holder]));
        for used in uses {
            let entries = &self.channels[used.holder].entries;
            prefetch::<1, _>(&entries[used.position as usize]);
            prefetch::<1, _>(&entries[entries.len() - 1]);
        }
    }
}
