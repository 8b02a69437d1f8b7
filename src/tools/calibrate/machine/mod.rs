//! Fits a cluster's links, hosts and MPI library to measurements, by simulating the benchmarks that made them.

mod search;
mod source;
mod terms;

use rayon::prelude::*;

use super::benchmark::{self, Benchmark, Prediction};
use super::measurement::{Measurement, Operation};
use crate::Error;
use crate::base::diagnostic::Diagnostic;
use search::{Search, Tangent};
use terms::{EAGER_LIMITS, Figures, INLINE_BYTES, Term};

/// The messages that one simulation of all fitted rows may take together. The fit makes about a hundred of them.
const MOST_MESSAGES: u64 = 450_000;
/// A message that shares links with many others costs as much as this many that do not.
const CONTENDED_WEIGHT: u64 = 3;
/// What setting up a simulation costs, counted in messages.
const MESSAGES_A_RUN: u64 = 1000;
/// A row that takes more steps is not fitted.
const MOST_STEPS: u64 = 10 * MOST_MESSAGES;
/// A term counts as fitted if the measurements narrow its prior's spread at least by this factor.
const NARROWING: f64 = 2.0;
/// The relative noise of a row, by which that is judged.
const ROW_NOISE: f64 = 0.1;

/// A group of terms that a fit can go without, to show what they are worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Handshake,
    Pieces,
    MessageRate,
    Local,
    Memory,
    Copies,
    Reductions,
    Cache,
}

impl Effect {
    pub const NAMES: [(&str, Effect); 8] = [
        ("eager_limit", Effect::Handshake),
        ("message_costs", Effect::Pieces),
        ("message_rate", Effect::MessageRate),
        ("local", Effect::Local),
        ("memory_bandwidth", Effect::Memory),
        ("copy_bandwidth", Effect::Copies),
        ("reduce_bandwidth", Effect::Reductions),
        ("cache", Effect::Cache),
    ];
}

pub struct Machine {
    figures: Figures,
    /// The terms that the measurements decide. The others are their priors, or near them.
    fitted: Vec<Term>,
    origin_of_limit: &'static str,
    without: Vec<Effect>,
    /// For each row that was fitted, the larger of its predicted and measured time over the smaller, less 1.
    pub errors: Vec<f64>,
}

/// `rows` are sorted by series. The eager limit is fitted too, unless it has been `measured`.
pub fn fit(rows: &[Measurement], measured: Option<f64>, without: &[Effect]) -> Result<Machine, Error> {
    let benchmark = Benchmark::on_source(&source::with_params(without))?;
    let predict = |row: &Measurement, figures: &Figures, steps: u64| {
        benchmark::predict(&source::with_figures(benchmark.simulation(row), figures).max_steps(steps), row)
    };
    let eager_limit = measured.map_or(EAGER_LIMITS[0], |limit| limit.max(2.0 * INLINE_BYTES));
    let start = Figures { eager_limit, ..first_guess(rows) };
    let chosen = affordable(rows, |row| predict(row, &start, MOST_STEPS))?;
    if chosen.is_empty() {
        return Err(Diagnostic::error("every row is too large to be simulated as often as a fit needs")
            .help("add rows of fewer ranks, or of point-to-point messages; use the large ones with --check")
            .into());
    }
    let simulate = |row: &Measurement, figures: &Figures| {
        Ok(predict(row, figures, u64::MAX >> 2)?.map_or(f64::MAX, |prediction| prediction.seconds))
    };
    let has_network = chosen.iter().any(|row| row.series.hosts() > 1);
    let free = Term::ALL.into_iter().filter(|&term| has_network || term != Term::Latency).collect();
    let tries_limits =
        measured.is_none() && !(without.contains(&Effect::Handshake) && without.contains(&Effect::Pieces));
    let (figures, tangents) = Search { rows: &chosen, simulate: &simulate, free, tries_limits }.run(start)?;

    let fitted: Vec<Term> = Term::ALL.into_iter().filter(|&term| is_decided(term, &tangents)).collect();
    let has_limit = figures.eager_limit != EAGER_LIMITS[0] || fitted.contains(&Term::RendezvousDelay);
    let errors = tangents.iter().map(|tangent| libm::expm1(tangent.miss.abs())).collect();
    let origin_of_limit = match measured {
        Some(_) => "measured",
        None if has_limit => "fitted",
        None => "assumed",
    };
    Ok(Machine { figures, fitted, origin_of_limit, without: without.to_vec(), errors })
}

/// The priors, with the links' latency and bandwidth from any messages between two hosts.
fn first_guess(rows: &[Measurement]) -> Figures {
    let pairs =
        || rows.iter().filter(|row| row.series.operation <= Operation::SendRecv && row.series.ranks_per_host == 1);
    let single = pairs().filter(|row| row.series.operation != Operation::Stream);
    let latency = single.map(|row| 0.4 * row.seconds).reduce(f64::min);
    let bandwidth = pairs().filter(|row| row.bytes >= 65536.0).map(|row| row.bytes / row.seconds).reduce(f64::max);
    Figures::expected(latency, bandwidth)
}

/// The rows that fit within [`MOST_MESSAGES`]. Each series gives its smallest and largest size first, and then those
/// halfway between, so that a thinned series still spans its range.
fn affordable(
    rows: &[Measurement],
    predict: impl Fn(&Measurement) -> Result<Option<Prediction>, Error> + Sync,
) -> Result<Vec<&Measurement>, Error> {
    let mut turns: Vec<(u32, &Measurement)> = Vec::new();
    for series in rows.chunk_by(|a, b| a.series == b.series) {
        let depth = series.len().next_power_of_two().trailing_zeros();
        let turn =
            |index: usize| if index + 1 == series.len() { 0 } else { depth.saturating_sub(index.trailing_zeros()) };
        turns.extend(series.iter().enumerate().map(|(index, row)| (turn(index), row)));
    }
    turns.sort_by_key(|(turn, row)| (*turn, row.series.ranks));
    let (mut chosen, mut spent, mut wasted) = (Vec::new(), 0, 0);
    for batch in turns.chunks(4) {
        let predictions: Vec<_> = batch.par_iter().map(|(_, row)| predict(row)).collect();
        for ((_, row), prediction) in batch.iter().zip(predictions) {
            let is_contended = row.series.ranks_per_host > 1 || row.series.operation == Operation::Alltoall;
            let weight = if is_contended { CONTENDED_WEIGHT } else { 1 };
            let cost =
                prediction?.map_or(MOST_MESSAGES + 1, |prediction| weight * prediction.messages + MESSAGES_A_RUN);
            if spent + cost <= MOST_MESSAGES {
                spent += cost;
                chosen.push(*row);
            } else {
                wasted += cost;
            }
        }
        if wasted > 10 * MOST_MESSAGES {
            break;
        }
    }
    Ok(chosen)
}

/// Whether the rows say clearly more about the term than its prior does, with the other terms as they are.
fn is_decided(term: Term, tangents: &[Tangent]) -> bool {
    let information: f64 = tangents.iter().map(|tangent| (tangent.slopes[term as usize] / ROW_NOISE).powi(2)).sum();
    information.sqrt() * term.prior().spread.min(1.0) >= NARROWING
}
