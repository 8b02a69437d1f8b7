//! Tells repeats of one experiment from experiments on different networks, whose median would describe neither.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::table::Sample;
use super::{median, show};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::units::Dimension;

/// Experiments whose times differ by more than this factor get a warning.
const NOTICEABLE: f64 = 1.2;
/// Experiments that differ by more than this factor are refused, unless most of them agree.
const UNLIKE: f64 = 1.5;
const MOST_SHOWN: usize = 6;

/// Splits samples into experiments, one for each table. If a table repeats sizes, the second row of each size belongs
/// to a second experiment, and so on.
fn split(samples: &[Sample]) -> Vec<Vec<Sample>> {
    let (mut rows_so_far, mut experiments) = (BTreeMap::new(), BTreeMap::<_, Vec<Sample>>::new());
    for sample in samples {
        let rows = rows_so_far.entry((sample.table, sample.bytes.to_bits())).or_insert(0);
        experiments.entry((sample.table, *rows)).or_default().push(*sample);
        *rows += 1;
    }
    experiments.into_values().collect()
}

/// The factor by which the experiment's smallest or largest messages miss the `usual` times, by size.
/// None if it shares too few sizes with others to tell.
fn deviation(experiment: &[Sample], usual: &BTreeMap<u64, f64>) -> Option<f64> {
    let ratio = |sample: &Sample| Some((sample.bytes, sample.seconds / usual.get(&sample.bytes.to_bits())?));
    let mut ratios: Vec<(f64, f64)> = experiment.iter().filter_map(ratio).collect();
    ratios.sort_by(|a, b| a.0.total_cmp(&b.0));
    let third = Some(ratios.len().div_ceil(3)).filter(|_| ratios.len() > 1)?;
    let ends = [&ratios[..third], &ratios[ratios.len() - third..]].map(|end| median(end.iter().map(|it| it.1)));
    ends.into_iter().map(|ratio| ratio.max(1.0 / ratio)).reduce(f64::max)
}

/// Fails or warns if the samples come from experiments that disagree. `files` has the file of each table.
pub fn compare(
    samples: &[Sample],
    files: &[PathBuf],
    bandwidth_of: impl Fn(Vec<Sample>) -> Option<f64>,
) -> Outcome<Option<Diagnostic>> {
    let mut sorted = samples.to_vec();
    sorted.sort_by(|a, b| a.bytes.total_cmp(&b.bytes).then(a.seconds.total_cmp(&b.seconds)));
    // Takes the lower median, a time that was really measured. The midpoint of two experiments would be near both.
    let repeated = sorted.chunk_by(|a, b| a.bytes == b.bytes).filter(|same| same.len() > 1);
    let usual = repeated.map(|same| (same[0].bytes.to_bits(), same[(same.len() - 1) / 2].seconds)).collect();
    let compared = split(samples).into_iter().filter_map(|rows| Some((deviation(&rows, &usual)?, rows)));
    let mut experiments: Vec<(f64, Vec<Sample>)> = compared.collect();
    let beyond = |factor: f64| experiments.iter().filter(|(deviation, _)| *deviation > factor).count();
    let (count, noticeable, unlike) = (experiments.len(), beyond(NOTICEABLE), beyond(UNLIKE));
    if noticeable == 0 {
        return Ok(None);
    }
    let is_refused = 2 * unlike >= count;
    let message = format!("the tables hold {count} experiments, whose times differ");
    let finding = match is_refused {
        true => Diagnostic::error(format!("{message} too much for one network")),
        false => Diagnostic::warning(format!("{message}; the median of each size counts")),
    };
    if count > MOST_SHOWN {
        experiments.sort_by(|a, b| a.0.total_cmp(&b.0));
        experiments.drain(MOST_SHOWN / 2..count - MOST_SHOWN / 2);
    }
    let describe = |(_, rows): (f64, Vec<Sample>)| {
        let (first, quickest) = (rows[0], rows.iter().map(|row| row.seconds).fold(f64::INFINITY, f64::min));
        let bandwidth = bandwidth_of(rows).map_or(String::new(), |it| show(Dimension::BANDWIDTH, it) + ", and ");
        let (file, time) = (files[first.table].display(), show(Dimension::TIME, quickest));
        format!("from {file}:{}: {bandwidth}{time} for the quickest message", first.line)
    };
    let finding = experiments.into_iter().map(describe).fold(finding, Diagnostic::note);
    let finding = finding.help("if they are of different networks or settings, fit each from a file of its own");
    if is_refused { Err(finding) } else { Ok(Some(finding)) }
}
