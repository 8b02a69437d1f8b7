//! The bandwidth that the times of one pair of ranks show. Each list is of one series, with one row for each size.

use super::measurement::Measurement;
use super::{median, show};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::units::Dimension;

/// The samples within a factor of 8 of the largest size, but at least the last two. `samples` is sorted by size.
fn largest(samples: &[Measurement]) -> &[Measurement] {
    let most = samples.last().map_or(0.0, |last| last.bytes);
    &samples[samples.partition_point(|it| it.bytes < most / 8.0).min(samples.len().saturating_sub(2))..]
}

/// The bandwidth from the median slope of time over size among large messages, which is robust to a handshake or one
/// outlier.
pub fn slope_bandwidth(single: &[Measurement]) -> Outcome<f64> {
    let large = largest(single);
    let slopes = large.iter().zip(&large[large.len().div_ceil(2)..]).chain(large.first().zip(large.last()));
    let slope = median(slopes.map(|(a, b)| (b.seconds - a.seconds) / (b.bytes - a.bytes)));
    let last = &single[single.len() - 1];
    // The slope is trusted only if transfer accounts for at least half of the largest message's time.
    if slope * last.bytes >= last.seconds / 2.0 {
        return Ok(1.0 / slope);
    }
    let size = show(Dimension::DATA, last.bytes);
    Err(Diagnostic::error(format!("the times up to {size} do not grow enough with the size to show a bandwidth"))
        .help("measure both small and large messages, such as 1B to 4MB"))
}

pub fn rate(sample: &Measurement) -> f64 {
    sample.bytes / sample.seconds
}

/// The median rate of the largest messages, if there are any.
pub fn stream_bandwidth(streamed: &[Measurement]) -> Option<f64> {
    let most = streamed.last()?.bytes;
    Some(median(streamed.iter().filter(|it| it.bytes >= most / 8.0).map(rate)))
}
