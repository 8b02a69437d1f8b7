//! A cluster that fits tables of one pair of hosts.

use std::path::PathBuf;

use super::bandwidth::{rate, slope_bandwidth, stream_bandwidth};
use super::measurement::{Measurement, Measurements, Operation, Series};
use super::tables::{self, Layout};
use super::{Calibration, FIRST_LINE, median, show};
use crate::base::diagnostic::{Diagnostic, Outcome, counted};
use crate::base::units::Dimension;

/// A size whose time the fit misses by more than this relative error gets a warning.
const LARGE_MISS: f64 = 0.25;

pub fn fit_tables(paths: &[PathBuf], layout: &Layout) -> Outcome<Calibration> {
    let (Measurements { rows, tables, remarks }, mut warnings) = tables::read(paths, layout)?;
    let [of_single, of_streamed] = [Operation::PingPong, Operation::Stream].map(Series::between_two_hosts);
    if let Some(other) = rows.iter().find(|row| row.series != of_single && row.series != of_streamed) {
        let message = format!("{}:{}: {} cannot be fitted", tables[other.table].display(), other.line, other.series);
        return Err(Diagnostic::error(message).help("give tables of messages between two hosts"));
    }
    let (single, streamed): (Vec<_>, Vec<_>) = rows.into_iter().partition(|row| row.series == of_single);
    let bandwidth = stream_bandwidth(&streamed).map_or_else(|| slope_bandwidth(&single), Ok)?;
    // If a stream of the smallest messages is far below the bandwidth, per-message overhead limits its rate.
    let gap = streamed.first().filter(|first| rate(first) < bandwidth / 2.0).map_or(0.0, |first| first.seconds);
    let small = single.iter().take((single.len() / 2).clamp(1, 3));
    let delay = (!single.is_empty()).then(|| median(small.map(|it| it.seconds - it.bytes / bandwidth)).max(0.0));
    let overhead = delay.map_or(gap, |delay| gap.min(delay / 2.0));
    let latency = delay.map_or(0.0, |delay| delay / 2.0 - overhead);

    let mut source = format!("{FIRST_LINE}# Fitted to {}", counted(single.len() + streamed.len(), "measurement"));
    source += " between two hosts, which are taken to be on one switch.\n";
    source.extend(remarks.iter().map(|remark| format!("# {remark}\n")));
    let miss = |sample: &Measurement| (delay.unwrap_or(0.0) + sample.bytes / bandwidth) / sample.seconds - 1.0;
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
