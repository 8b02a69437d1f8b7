//! Time series, and their downsampling.

/// A step function: each time at which the value changes, with the new value. The value starts at 0.
pub type Series = Vec<(f64, f64)>;

/// The averages of a sum of pulses over equal spans of time. Adding a pulse takes constant time.
#[derive(Clone)]
pub struct Bins {
    width: f64,
    /// By how much each bin's average exceeds that of the one before.
    rises: Vec<f64>,
}

impl Bins {
    pub fn new(count: usize, duration: f64) -> Bins {
        Bins { width: duration / count as f64, rises: vec![0.0; count] }
    }

    pub fn add_pulse(&mut self, start: f64, end: f64, height: f64) {
        self.add_rise(start, height);
        self.add_rise(end, -height);
    }

    fn add_rise(&mut self, time: f64, height: f64) {
        let position = if self.width > 0.0 { time / self.width } else { 0.0 };
        let shares = [1.0 - position.fract(), position.fract()];
        for (rise, share) in self.rises.iter_mut().skip(position as usize).zip(shares) {
            *rise += height * share;
        }
    }

    pub fn averages(&self) -> impl Iterator<Item = f64> {
        self.rises.iter().scan(0.0, |level, rise| {
            *level += rise;
            Some(*level)
        })
    }
}

/// A sum of series.
#[derive(Clone, Default)]
pub struct Sum {
    rises: Vec<(f64, f64)>,
}

impl Sum {
    pub fn add(&mut self, series: impl IntoIterator<Item = (f64, f64)>) {
        let mut level = 0.0;
        self.rises.extend(series.into_iter().map(|(time, value)| (time, value - std::mem::replace(&mut level, value))));
    }

    pub fn into_series(mut self) -> Series {
        self.rises.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut level = 0.0;
        settled(self.rises.chunk_by(|a, b| a.0 == b.0).map(|instant| {
            level += instant.iter().map(|(_, rise)| rise).sum::<f64>();
            (instant[0].0, level)
        }))
    }
}

/// The averages of `series` over `count` equal spans of `duration`.
pub fn averaged(series: &Series, count: usize, duration: f64) -> Series {
    let (mut bins, mut level) = (Bins::new(count, duration), 0.0);
    for &(time, value) in series {
        bins.add_rise(time, value - std::mem::replace(&mut level, value));
    }
    settled((0..).map(|bin| f64::from(bin) * bins.width).zip(bins.averages()))
}

/// Cleans up a series: rounding residue becomes 0, and points that repeat the previous value are dropped.
fn settled(points: impl Iterator<Item = (f64, f64)>) -> Series {
    let mut peak = 0.0f64;
    let mut series: Series = points
        .map(|(time, value)| {
            peak = peak.max(value);
            (time, if value > peak * 1e-12 { value } else { 0.0 })
        })
        .collect();
    series.dedup_by_key(|(_, value)| *value as f32);
    series
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn series_add_up() {
        let mut sum = Sum::default();
        sum.add([(0.0, 2.0), (2.0, 0.0)]);
        sum.add([(1.0, 3.0), (2.0, 5.0), (4.0, 0.0)]);
        assert_eq!(sum.into_series(), [(0.0, 2.0), (1.0, 5.0), (4.0, 0.0)]);
    }

    #[test]
    fn averages_keep_the_area() {
        // 8 from time 1 to 4.5: half of the first span, all of the second, and a quarter of the third.
        let series = vec![(1.0, 8.0), (4.5, 0.0)];
        assert_eq!(averaged(&series, 4, 8.0), [(0.0, 4.0), (2.0, 8.0), (4.0, 2.0), (6.0, 0.0)]);
    }
}
