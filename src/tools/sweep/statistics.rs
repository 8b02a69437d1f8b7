//! Means over seeds, and how far they can be trusted.

use std::collections::BTreeMap;
use std::f64::consts::FRAC_PI_2;

const CONFIDENCE: f64 = 0.95;

#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Estimate {
    pub mean: f64,
    /// Half the width of the 95% confidence interval. `None` with only one sample.
    pub ci95: Option<f64>,
    /// The number of samples behind the mean.
    pub seeds: usize,
}

/// Computes [`Estimate`]s, and caches Student's t for each number of degrees of freedom.
#[derive(Default)]
pub struct Estimator(BTreeMap<usize, f64>);

impl Estimator {
    pub fn estimate(&mut self, samples: &[f64]) -> Option<Estimate> {
        let (first, count, freedom) = (*samples.first()?, samples.len() as f64, samples.len() - 1);
        // Sums offsets from the first sample, so that equal samples have exactly their value as the mean.
        let mean = first + samples.iter().map(|sample| sample - first).sum::<f64>() / count;
        let squares: f64 = samples.iter().map(|sample| (sample - mean) * (sample - mean)).sum();
        let ci95 = (freedom > 0).then(|| {
            *self.0.entry(freedom).or_insert_with(|| student_t(freedom)) * (squares / (count - 1.0) / count).sqrt()
        });
        Some(Estimate { mean, ci95, seeds: samples.len() })
    }
}

/// The two-sided critical value of Student's t at `CONFIDENCE`, found by bisection.
fn student_t(freedom: usize) -> f64 {
    let (mut low, mut high) = (0.0, FRAC_PI_2);
    for _ in 0..f64::MANTISSA_DIGITS {
        let middle = f64::midpoint(low, high);
        *(if probability_within(middle, freedom) < CONFIDENCE { &mut low } else { &mut high }) = middle;
    }
    (freedom as f64).sqrt() * libm::tan(high)
}

/// P(|T| < √freedom × tan(angle)), by the finite series of Abramowitz and Stegun, 26.7.3 and 26.7.4.
fn probability_within(angle: f64, freedom: usize) -> f64 {
    let ((sine, cosine), is_odd) = (libm::sincos(angle), freedom % 2 == 1);
    let (mut term, mut sum) = (if is_odd { cosine } else { 1.0 }, 0.0);
    for power in (freedom % 2..freedom - 1).step_by(2) {
        sum += term;
        term *= cosine * cosine * (power + 1) as f64 / (power + 2) as f64;
    }
    if is_odd { (angle + sine * sum) / FRAC_PI_2 } else { sine * sum }
}

#[cfg(test)]
mod tests {
    #[test]
    fn t_is_that_of_the_tables() {
        for (freedom, t) in [(1, 12.7062), (2, 4.3027), (3, 3.1824), (9, 2.2622), (30, 2.0423), (1000, 1.9623)] {
            assert!((super::student_t(freedom) - t).abs() < 1e-4, "{freedom}");
        }
    }
}
