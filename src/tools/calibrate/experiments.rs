//! Tells repeats of one experiment from experiments on different networks, whose median would describe neither.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::bandwidth::{slope_bandwidth, stream_bandwidth};
use super::measurement::{Measurement, Operation, Series};
use super::{median, show};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::units::Dimension;

/// Experiments whose times differ by more than this factor get a warning.
const NOTICEABLE: f64 = 1.2;
/// Experiments that differ by more than this factor are refused, unless most of them agree.
const UNLIKE: f64 = 1.5;
const MOST_SHOWN: usize = 6;
/// The most series that get a warning of their own. A log of the Intel MPI Benchmarks has dozens.
const MOST_WARNINGS: usize = 4;

/// One row for each series and size, in that order, with the median of its times; and warnings of repeats that
/// disagree. `files` has the file of each table.
pub fn merge(mut rows: Vec<Measurement>, files: &[PathBuf]) -> Outcome<(Vec<Measurement>, Vec<Diagnostic>)> {
    rows.sort_by(|a, b| a.series.cmp(&b.series));
    let (mut merged, mut warnings) = (Vec::new(), Vec::new());
    for of_series in rows.chunk_by(|a, b| a.series == b.series) {
        warnings.extend(compare(of_series, files)?);
        merged.extend(by_size(of_series.to_vec()));
    }
    if warnings.len() > MOST_WARNINGS {
        let more = warnings.drain(MOST_WARNINGS - 1..).count();
        warnings.push(Diagnostic::warning(format!("the repeats of {more} more benchmarks differ too")));
    }
    Ok((merged, warnings))
}

/// The median time of each size, in rising order of size.
fn by_size(mut samples: Vec<Measurement>) -> Vec<Measurement> {
    samples.sort_by(|a, b| a.bytes.total_cmp(&b.bytes));
    let merged =
        |same: &[Measurement]| Measurement { seconds: median(same.iter().map(|it| it.seconds)), ..same[0].clone() };
    samples.chunk_by(|a, b| a.bytes == b.bytes).map(merged).collect()
}

/// Splits samples into experiments, one for each table. If a table repeats sizes, the second row of each size belongs
/// to a second experiment, and so on.
fn split(samples: &[Measurement]) -> Vec<Vec<Measurement>> {
    let (mut rows_so_far, mut experiments) = (BTreeMap::new(), BTreeMap::<_, Vec<Measurement>>::new());
    for sample in samples {
        let rows = rows_so_far.entry((sample.table, sample.bytes.to_bits())).or_insert(0);
        experiments.entry((sample.table, *rows)).or_default().push(sample.clone());
        *rows += 1;
    }
    experiments.into_values().collect()
}

/// The factor by which the experiment's smallest or largest messages miss the `usual` times, by size.
/// None if it shares too few sizes with others to tell.
fn deviation(experiment: &[Measurement], usual: &BTreeMap<u64, f64>) -> Option<f64> {
    let ratio = |sample: &Measurement| Some((sample.bytes, sample.seconds / usual.get(&sample.bytes.to_bits())?));
    let mut ratios: Vec<(f64, f64)> = experiment.iter().filter_map(ratio).collect();
    ratios.sort_by(|a, b| a.0.total_cmp(&b.0));
    let third = Some(ratios.len().div_ceil(3)).filter(|_| ratios.len() > 1)?;
    let ends = [&ratios[..third], &ratios[ratios.len() - third..]].map(|end| median(end.iter().map(|it| it.1)));
    ends.into_iter().map(|ratio| ratio.max(1.0 / ratio)).reduce(f64::max)
}

/// Warns if the samples of one series come from experiments that disagree. For a pair of ranks it may also fail; the
/// times of more ranks vary widely from job to job on one network.
fn compare(samples: &[Measurement], files: &[PathBuf]) -> Outcome<Option<Diagnostic>> {
    let series = &samples[0].series;
    let mut sorted = samples.to_vec();
    sorted.sort_by(|a, b| a.bytes.total_cmp(&b.bytes).then(a.seconds.total_cmp(&b.seconds)));
    // Takes the lower median, a time that was really measured. The midpoint of two experiments would be near both.
    let repeated = sorted.chunk_by(|a, b| a.bytes == b.bytes).filter(|same| same.len() > 1);
    let usual = repeated.map(|same| (same[0].bytes.to_bits(), same[(same.len() - 1) / 2].seconds)).collect();
    let compared = split(samples).into_iter().filter_map(|rows| Some((deviation(&rows, &usual)?, rows)));
    let mut experiments: Vec<(f64, Vec<Measurement>)> = compared.collect();
    let beyond = |factor: f64| experiments.iter().filter(|(deviation, _)| *deviation > factor).count();
    let (count, noticeable, unlike) = (experiments.len(), beyond(NOTICEABLE), beyond(UNLIKE));
    if noticeable == 0 {
        return Ok(None);
    }
    let is_refused = series.operation.is_of_a_pair() && 2 * unlike >= count;
    let is_plain = series.operation.is_of_a_pair() && *series == Series::between_two_hosts(series.operation);
    let subject = if is_plain { String::new() } else { format!(" of {series}") };
    let message = format!("the tables hold {count} experiments{subject}, whose times differ");
    let finding = match is_refused {
        true => Diagnostic::error(format!("{message} too much for one network")),
        false => Diagnostic::warning(format!("{message}; the median of each size counts")),
    };
    if count > MOST_SHOWN {
        experiments.sort_by(|a, b| a.0.total_cmp(&b.0));
        experiments.drain(MOST_SHOWN / 2..count - MOST_SHOWN / 2);
    }
    let describe = |(_, rows): (f64, Vec<Measurement>)| {
        let (file, line) = (files[rows[0].table].display(), rows[0].line);
        let time = show(Dimension::TIME, rows.iter().map(|row| row.seconds).fold(f64::INFINITY, f64::min));
        let bandwidth = match series.operation {
            Operation::PingPong => slope_bandwidth(&by_size(rows)).ok(),
            Operation::Stream => stream_bandwidth(&by_size(rows)),
            _ => {
                let slowest = show(Dimension::TIME, rows.iter().map(|row| row.seconds).fold(0.0, f64::max));
                return format!("from {file}:{line}: {time} to {slowest}");
            }
        };
        let bandwidth = bandwidth.map_or(String::new(), |it| show(Dimension::BANDWIDTH, it) + ", and ");
        format!("from {file}:{line}: {bandwidth}{time} for the quickest message")
    };
    let finding = experiments.into_iter().map(describe).fold(finding, Diagnostic::note);
    let finding = finding.help("if they are of different networks or settings, fit each from a file of its own");
    if is_refused { Err(finding) } else { Ok(Some(finding)) }
}
