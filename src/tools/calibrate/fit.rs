//! A cluster that fits tables of one pair of hosts.

use std::path::PathBuf;

use super::experiments;
use super::table::{self, Sample, Samples};
use super::{Calibration, FIRST_LINE, median, show};
use crate::base::diagnostic::{Diagnostic, Outcome, counted};
use crate::base::units::Dimension;

/// A size whose time the fit misses by more than this relative error gets a warning.
const LARGE_MISS: f64 = 0.25;

/// The median time of each size, in rising order of size.
fn by_size(mut samples: Vec<Sample>) -> Vec<Sample> {
    samples.sort_by(|a, b| a.bytes.total_cmp(&b.bytes));
    let merged = |same: &[Sample]| Sample { seconds: median(same.iter().map(|it| it.seconds)), ..same[0] };
    samples.chunk_by(|a, b| a.bytes == b.bytes).map(merged).collect()
}

/// The samples within a factor of 8 of the largest size, but at least the last two. `samples` is sorted by size.
fn largest(samples: &[Sample]) -> &[Sample] {
    let most = samples.last().map_or(0.0, |last| last.bytes);
    &samples[samples.partition_point(|it| it.bytes < most / 8.0).min(samples.len().saturating_sub(2))..]
}

/// The bandwidth from the median slope of time over size among large messages, which is robust to a handshake or one
/// outlier.
fn slope_bandwidth(single: &[Sample]) -> Outcome<f64> {
    let large = largest(single);
    let slopes = large.iter().zip(&large[large.len().div_ceil(2)..]).chain(large.first().zip(large.last()));
    let slope = median(slopes.map(|(a, b)| (b.seconds - a.seconds) / (b.bytes - a.bytes)));
    let last = single[single.len() - 1];
    // The slope is trusted only if transfer accounts for at least half of the largest message's time.
    if slope * last.bytes >= last.seconds / 2.0 {
        return Ok(1.0 / slope);
    }
    let size = show(Dimension::DATA, last.bytes);
    Err(Diagnostic::error(format!("the times up to {size} do not grow enough with the size to show a bandwidth"))
        .help("measure both small and large messages, such as 1B to 4MB"))
}

fn rate(sample: &Sample) -> f64 {
    sample.bytes / sample.seconds
}

/// The median rate of the largest messages, if there are any.
fn stream_bandwidth(streamed: &[Sample]) -> Option<f64> {
    let most = streamed.last()?.bytes;
    Some(median(streamed.iter().filter(|it| it.bytes >= most / 8.0).map(rate)))
}

pub fn fit_tables(paths: &[PathBuf]) -> Outcome<Calibration> {
    let mut samples = Samples::default();
    paths.iter().try_for_each(|path| table::read(path, &mut samples))?;
    let of_times = |samples: Vec<Sample>| slope_bandwidth(&by_size(samples)).ok();
    let mut warnings = Vec::from_iter(experiments::compare(&samples.single, &samples.tables, of_times)?);
    warnings.extend(experiments::compare(&samples.streamed, &samples.tables, |it| stream_bandwidth(&by_size(it)))?);
    let (single, streamed) = (by_size(samples.single), by_size(samples.streamed));
    let bandwidth = stream_bandwidth(&streamed).map_or_else(|| slope_bandwidth(&single), Ok)?;
    // If a stream of the smallest messages is far below the bandwidth, per-message overhead limits its rate.
    let gap = streamed.first().filter(|first| rate(first) < bandwidth / 2.0).map_or(0.0, |first| first.seconds);
    let small = single.iter().take((single.len() / 2).clamp(1, 3));
    let delay = (!single.is_empty()).then(|| median(small.map(|it| it.seconds - it.bytes / bandwidth)).max(0.0));
    let overhead = delay.map_or(gap, |delay| gap.min(delay / 2.0));
    let latency = delay.map_or(0.0, |delay| delay / 2.0 - overhead);

    let mut source = format!("{FIRST_LINE}# Fitted to {}", counted(single.len() + streamed.len(), "measurement"));
    source += " between two hosts, which are taken to be on one switch.\n";
    samples.remarks.dedup();
    source.extend(samples.remarks.iter().map(|remark| format!("# {remark}\n")));
    let miss = |sample: &Sample| (delay.unwrap_or(0.0) + sample.bytes / bandwidth) / sample.seconds - 1.0;
    match single.iter().max_by(|a, b| miss(a).abs().total_cmp(&miss(b).abs())) {
        Some(worst) => {
            let (size, percent) = (show(Dimension::DATA, worst.bytes), (100.0 * miss(worst)).round() + 0.0);
            source += &format!("# The time of one message is off by at most {}%.\n", percent.abs());
            warnings.extend((miss(worst).abs() > LARGE_MISS).then(|| {
                Diagnostic::warning(format!("the fitted time of a message of {size} is off by {percent:+}%"))
                    .help("if such sizes matter most, fit a table of only the rows around them")
            }));
        }
        None => {
            source += "# The latency was not measured.\n";
            let warning = Diagnostic::warning("a table of bandwidths shows no latency, so it is left at 0s");
            warnings.push(warning.help("add a --table of times, such as osu_latency prints"));
        }
    }
    let [latency, overhead] = [latency, overhead].map(|seconds| show(Dimension::TIME, seconds));
    let bandwidth = show(Dimension::BANDWIDTH, bandwidth);
    source += &format!(
        "\nparam hosts = 256\n\ntopology {{\n  # A message crosses two links, and pays the overhead at both ends.\n  \
         cluster nodes {{ hosts: hosts, bandwidth: {bandwidth}, latency: {latency}, overhead: {overhead} }}\n}}\n"
    );
    Ok(Calibration { source, warnings })
}
