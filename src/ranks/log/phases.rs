//! What the ranks have done in the phases that they named with `phase`. Times are in seconds.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::ranks::Totals;

#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Phase {
    /// How many ranks have entered it.
    pub ranks: u32,
    /// For how long any rank was in it.
    pub time: f64,
    /// When the first rank entered it, and when the last left.
    pub start: f64,
    pub end: f64,
    /// The sum and the greatest of the ranks' own times in it.
    pub rank_seconds: f64,
    pub longest: f64,
    pub totals: Totals,
}

impl Phase {
    /// Of the ranks' own times in it.
    pub fn mean(&self) -> f64 {
        (self.rank_seconds / f64::from(self.ranks)).min(self.longest)
    }
}

/// The time from a rank's entry into a phase until it left.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Stay {
    pub phase: u32,
    pub rank: u32,
    pub start: f64,
    pub end: f64,
}

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Phases {
    /// In order of first entry. A phase's number is its index.
    pub by_name: IndexMap<String, Phase, FxBuildHasher>,
    /// Those that took time, each rank's in order. Empty unless a history is kept, or the run is over MPI.
    pub stays: Vec<Stay>,
}

impl Phases {
    pub fn name(&self, number: u32) -> &str {
        self.by_name.get_index(number as usize).map_or("", |(name, _)| name)
    }

    /// For each phase, the spans of time in which any rank was in it, in order.
    pub fn spans(&self) -> Vec<Vec<[f64; 2]>> {
        let mut all = vec![Vec::new(); self.by_name.len()];
        self.stays.iter().for_each(|stay| all[stay.phase as usize].push([stay.start, stay.end]));
        for spans in &mut all {
            spans.sort_by(|a, b| a[0].total_cmp(&b[0]));
            spans.dedup_by(|later, earlier| {
                let touches = later[0] <= earlier[1];
                if touches {
                    earlier[1] = earlier[1].max(later[1]);
                }
                touches
            });
        }
        all
    }

    /// Cuts off the stays of ranks that came back too late at the run's `end`.
    pub fn until(mut self, end: f64) -> Phases {
        self.stays.retain(|stay| stay.start < end);
        self.stays.iter_mut().for_each(|stay| stay.end = stay.end.min(end));
        self
    }

    /// The phases of a run, from those that each of its processes has seen.
    #[cfg(feature = "mpi")]
    pub fn merge<'p>(parts: impl Iterator<Item = &'p Phases> + Clone) -> Phases {
        let mut whole = Phases::default();
        for (name, own) in parts.clone().flat_map(|part| &part.by_name) {
            let all = whole.by_name.entry(name.clone()).or_insert(Phase { start: own.start, ..Phase::default() });
            (all.start, all.end) = (all.start.min(own.start), all.end.max(own.end));
            (all.ranks, all.longest) = (all.ranks + own.ranks, all.longest.max(own.longest));
            all.rank_seconds += own.rank_seconds;
            all.totals += own.totals;
        }
        whole.by_name.sort_by(|_, a, _, b| a.start.total_cmp(&b.start));
        for part in parts {
            let numbers = whole.numbers_of(part);
            whole.stays.extend(part.stays.iter().map(|stay| Stay { phase: numbers[stay.phase as usize], ..*stay }));
        }
        let spans = whole.spans();
        for (phase, spans) in whole.by_name.values_mut().zip(spans) {
            phase.time = spans.iter().fold(0.0, |time, [start, end]| time + (end - start));
        }
        whole
    }

    /// The number here of each phase of a `part` that has been merged.
    #[cfg(feature = "mpi")]
    pub fn numbers_of(&self, part: &Phases) -> Vec<u32> {
        part.by_name.keys().filter_map(|name| Some(self.by_name.get_index_of(name)? as u32)).collect()
    }
}
