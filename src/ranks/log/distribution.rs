//! How often each value has been seen, in bounded memory, for percentiles.
//!
//! Values are counted exactly until there are more than [`MOST_VALUES`] different ones. Then all lose as many of their
//! last bits as it takes to fit, but keep [`LEAST_BITS`], so none moves by 2^-10 of itself, which is under 0.1%. The
//! outcome does not depend on the order of the values, or on how they were split among processes.

use rustc_hash::FxHashMap;

const MOST_VALUES: usize = 100_000;
/// Of the 52 bits of a float's fraction.
const LEAST_BITS: u32 = 10;
const MOST_DROPPED: u32 = 52 - LEAST_BITS;
const DROPPED_AT_ONCE: u32 = 6;

const _: () = assert!(MOST_DROPPED.is_multiple_of(DROPPED_AT_ONCE));

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Distribution {
    /// By a value's bits. Their bytes are swapped, since round values end in zeros, which would hash badly.
    counts: FxHashMap<u64, u64>,
    /// How many of each value's last bits are set to 0.
    dropped: u32,
}

fn value_of(key: u64) -> f64 {
    f64::from_bits(key.swap_bytes())
}

impl Distribution {
    pub fn add(&mut self, value: f64, count: u64) {
        self.count(value, count);
        while self.counts.len() > MOST_VALUES && self.dropped < MOST_DROPPED {
            self.coarsen(self.dropped + DROPPED_AT_ONCE);
        }
    }

    fn count(&mut self, value: f64, count: u64) {
        let bits = value.to_bits() >> self.dropped << self.dropped;
        *self.counts.entry(bits.swap_bytes()).or_default() += count;
    }

    fn coarsen(&mut self, dropped: u32) {
        self.dropped = dropped;
        std::mem::take(&mut self.counts).into_iter().for_each(|(key, count)| self.count(value_of(key), count));
    }

    #[cfg(feature = "mpi")]
    pub fn merge(&mut self, other: &Distribution) {
        if other.dropped > self.dropped {
            self.coarsen(other.dropped);
        }
        other.counts.iter().for_each(|(&key, &count)| self.add(value_of(key), count));
    }

    /// Each lies `percent` of the way from the first to the last of the sorted values, and between two of them on a
    /// straight line. There has to be a value.
    pub fn percentiles<const N: usize>(&self, percents: [u64; N]) -> [f64; N] {
        let mut sorted: Vec<(f64, u64)> = self.counts.iter().map(|(&key, &count)| (value_of(key), count)).collect();
        sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut total = 0;
        for (_, count) in &mut sorted {
            total += *count;
            *count = total;
        }
        let nth = |index: u64| sorted[sorted.partition_point(|&(_, so_far)| so_far <= index)].0;
        percents.map(|percent| {
            let hundredths = (total - 1) * percent;
            let (low, high) = (nth(hundredths / 100), nth(hundredths.div_ceil(100)));
            // The halves of two values cannot overflow as their difference can.
            let half = low / 2.0 + (high / 2.0 - low / 2.0) * ((hundredths % 100) as f64 / 100.0);
            (2.0 * half).clamp(low, high)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The values 0, 1/7, 2/7, ..., in an order that the `stride` sets.
    fn sevenths(count: u64, stride: u64) -> Distribution {
        let mut distribution = Distribution::default();
        (0..count).for_each(|index| distribution.add((index * stride % count) as f64 / 7.0, 1));
        distribution
    }

    #[test]
    fn the_largest_values_have_percentiles_between_them() {
        let mut distribution = Distribution::default();
        [f64::MIN, f64::MAX].into_iter().for_each(|value| distribution.add(value, 1));
        assert_eq!(distribution.percentiles([0, 50, 100]), [f64::MIN, 0.0, f64::MAX]);
    }

    #[test]
    fn many_values_stay_within_the_error_and_the_memory_in_any_order() {
        let (rising, mixed) = (sevenths(200_001, 1), sevenths(200_001, 7919));
        assert!(rising.counts.len() <= MOST_VALUES);
        assert_eq!(rising.counts, mixed.counts);
        for (found, index) in rising.percentiles([50, 90, 99]).into_iter().zip([100_000.0, 180_000.0, 198_000.0]) {
            assert!((found * 7.0 / index - 1.0).abs() < 1e-3, "{found}");
        }
    }
}
