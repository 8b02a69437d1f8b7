//! One latency and one bandwidth, for tables of one pair of hosts that need no more.

use super::bandwidth::{rate, slope_bandwidth, stream_bandwidth};
use super::measurement::{Measurement, Operation, Series};
use super::{Calibration, DEFAULT_HOSTS, FIRST_LINE, median, show};
use crate::base::diagnostic::{Diagnostic, Outcome, counted};
use crate::base::units::Dimension;

/// A line will do if at least this part of the times lie within [`SMALL_MISS`] of it.
const MOST_TIMES: f64 = 0.8;
const SMALL_MISS: f64 = 0.03;
/// A size whose time the fit misses by more than this relative error gets a warning.
const LARGE_MISS: f64 = 0.25;

/// None if the rows are of more than two hosts' point-to-point messages, or do not lie on a line.
pub fn fit(rows: &[Measurement], remarks: &str) -> Outcome<Option<Calibration>> {
    let [of_single, of_streamed] = [Operation::PingPong, Operation::Stream].map(Series::between_two_hosts);
    if rows.iter().any(|row| row.series != of_single && row.series != of_streamed) {
        return Ok(None);
    }
    let (single, streamed): (Vec<_>, Vec<_>) = rows.iter().cloned().partition(|row| row.series == of_single);
    let bandwidth = stream_bandwidth(&streamed).map_or_else(|| slope_bandwidth(&single), Ok)?;
    // If a stream of the smallest messages is far below the bandwidth, per-message overhead limits its rate.
    let gap = streamed.first().filter(|first| rate(first) < bandwidth / 2.0).map_or(0.0, |first| first.seconds);
    let small = single.iter().take((single.len() / 2).clamp(1, 3));
    let delay = (!single.is_empty()).then(|| median(small.map(|it| it.seconds - it.bytes / bandwidth)).max(0.0));
    let overhead = delay.map_or(gap, |delay| gap.min(delay / 2.0));
    let latency = delay.map_or(0.0, |delay| delay / 2.0 - overhead);

    let mut source = format!("{FIRST_LINE}# Fitted to {}", counted(single.len() + streamed.len(), "measurement"));
    source += " between two hosts, which are taken to be on one switch.\n";
    source += remarks;
    let miss = |sample: &Measurement| (delay.unwrap_or(0.0) + sample.bytes / bandwidth) / sample.seconds - 1.0;
    let near = single.iter().filter(|sample| miss(sample).abs() <= SMALL_MISS).count();
    if (near as f64) < MOST_TIMES * single.len() as f64 {
        return Ok(None);
    }
    let mut warnings = Vec::new();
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
        "# Nothing was measured inside a host: its ranks are assumed to have the plain loopback,\n\
         # and to copy and reduce at no cost.\n\nparam hosts = {DEFAULT_HOSTS}\nparam cores = 1\n\ntopology {{\n  # A message crosses two links, and pays the overhead at both ends.\n  \
         cluster nodes {{ hosts: hosts, cores: cores, bandwidth: {bandwidth}, latency: {latency}, overhead: {overhead} }}\n}}\n"
    );
    Ok(Some(Calibration { source, warnings }))
}
