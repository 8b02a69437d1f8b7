//! Sets predictions beside measurements.

use std::fmt::Write;

use rayon::prelude::*;

use super::benchmark::{self, Benchmark, error_between};
use super::measurement::{Measurement, OverRanks, Series};
use super::median;
use crate::Error;
use crate::base::diagnostic::counted;
use crate::base::units::{Dimension, show, show_rounded};

/// Sums up errors, each of which is the larger of two times over the smaller, less 1. There is at least one.
pub fn summary(errors: &[f64]) -> String {
    let (within, worst) = (errors.iter().filter(|&&it| it <= 1.0).count(), errors.iter().copied().fold(0.0, f64::max));
    let (median, worst) = (100.0 * median(errors.iter().copied()), 100.0 * worst);
    format!("median error {median:.0}%, worst {worst:.0}%, {within} of {} within a factor of 2", errors.len())
}

fn heading(series: &Series) -> String {
    let Series { operation, algorithm, ranks, ranks_per_host, over_ranks } = series;
    let using = if algorithm.is_empty() { String::new() } else { format!(" using {algorithm}") };
    let timed = match over_ranks {
        _ if !operation.is_collective() => "",
        OverRanks::Max => ", the slowest rank",
        OverRanks::Mean => ", the mean of the ranks",
    };
    format!("{}{using}, {}, {ranks_per_host} on each host{timed}", operation.name(), counted(*ranks as usize, "rank"))
}

/// A table of `rows` beside their predictions. Those that the fit has `seen` are marked, and left out of the summary.
pub fn compare(benchmark: &Benchmark, rows: &[Measurement], seen: &[Measurement]) -> Result<String, Error> {
    let predict = |row: &Measurement| benchmark::predict(&benchmark.simulation(row), row);
    let predictions: Vec<_> = rows.par_iter().with_max_len(1).map(predict).collect();
    let (mut text, mut errors) = (String::new(), Vec::new());
    let time = |seconds: f64| show_rounded(Dimension::TIME, seconds, 4);
    for (index, (row, prediction)) in rows.iter().zip(predictions).enumerate() {
        if index == 0 || rows[index - 1].series != row.series {
            let _ = writeln!(text, "{}\n  {:>12} {:>10} {:>10}", heading(&row.series), "size", "measured", "predicted");
        }
        let _ = write!(text, "  {:>12} {:>10}", show(Dimension::DATA, row.bytes), time(row.seconds));
        let Some(predicted) = prediction?.map(|prediction| prediction.seconds) else {
            text += "  too large to simulate\n";
            continue;
        };
        let is_seen =
            seen.iter().any(|it| (it.bytes, it.seconds) == (row.bytes, row.seconds) && it.series == row.series);
        errors.extend((!is_seen).then(|| error_between(predicted, row.seconds)));
        let (ratio, mark) = (predicted / row.seconds, if is_seen { "  (fitted)" } else { "" });
        let _ = writeln!(text, " {:>10} {ratio:>6.2}x{mark}", time(predicted));
    }
    match errors.is_empty() {
        true => text += "\nNo row is new to the fit, so this says nothing of its predictions.\n",
        false => text += &format!("\nRows that were not fitted: {}.\n", summary(&errors)),
    }
    Ok(text)
}
