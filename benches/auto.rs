//! Compares "auto" with the best non-adaptive algorithm of each collective, over sizes, rank counts and topologies.

use std::error::Error;
use std::process::ExitCode;

use gcs::{Compiler, Simulation, Status};

/// How many times the best algorithm's time "auto" may take.
const TOLERANCE: f64 = 1.1;
/// The percentage of all points that has to be within the tolerance.
const REQUIRED_PERCENT: u32 = 90;

const SIZES: &[&str] = &["8B", "512B", "8kB", "128kB", "2MB", "64MB"];

/// Some rank counts take only a part of the hosts, and some wrap round.
const NETWORKS: &[(&str, &[u32])] = &[
    ("switched", &[4, 7, 16, 48]),
    ("overhead", &[4, 12, 32]),
    ("bus", &[7, 16]),
    ("multicore", &[7, 16, 32, 48]),
    ("fast", &[12, 32]),
    ("star", &[12, 16, 32]),
    ("uneven", &[7, 32]),
    ("ring", &[12, 24]),
    ("mesh", &[7, 16, 32]),
    ("nested", &[12, 32, 48]),
];

const COLLECTIVES: &[(&str, &[&str])] = &[
    ("bcast", &["flat", "chain", "binary", "binomial", "scatter_allgather", "hierarchical"]),
    ("reduce", &["flat", "binomial", "hierarchical"]),
    ("gather", &["flat", "binomial", "hierarchical"]),
    ("scatter", &["flat", "binomial", "hierarchical"]),
    ("multicast", &["flat", "binomial", "hierarchical"]),
    ("allreduce", &["reduce_bcast", "recursive_doubling", "ring", "rabenseifner", "hierarchical"]),
    ("allgather", &["ring", "bruck", "hierarchical"]),
    ("alltoall", &["flat", "pairwise", "bruck", "hierarchical"]),
    ("scan", &["recursive_doubling", "hierarchical"]),
    ("reduce_scatter", &["flat", "hierarchical"]),
    ("publish", &["flat", "hierarchical"]),
    ("exchange", &["census", "nbx", "two_phase", "hierarchical"]),
    ("barrier", &["central", "tree", "dissemination", "hierarchical"]),
];

#[derive(Default)]
struct Score {
    points: u32,
    within: u32,
    worst: f64,
}

impl Score {
    fn add(&mut self, ratio: f64) {
        self.points += 1;
        self.within += u32::from(ratio <= TOLERANCE);
        self.worst = self.worst.max(ratio);
    }

    fn print_row(&self, name: &str) {
        let percent = 100.0 * f64::from(self.within) / f64::from(self.points);
        println!("| {name} | {} | {percent:.1}% | {:.2} |", self.points, self.worst);
    }
}

fn time(point: &Simulation, algorithm: &str) -> Result<f64, Box<dyn Error>> {
    let report = point.clone().param("how", algorithm).run()?;
    if report.status() == Status::Ok { Ok(report.time()) } else { Err(report.diagnostics().into()) }
}

/// The time of "auto" over that of the best of `algorithms`.
fn ratio_to_best(point: &Simulation, algorithms: &[&str]) -> Result<f64, Box<dyn Error>> {
    let mut best = f64::INFINITY;
    for algorithm in algorithms {
        best = best.min(time(point, algorithm)?);
    }
    Ok(time(point, "auto")? / best)
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let program = Compiler::new().compile("auto.gcs", include_str!("auto.gcs"))?;
    let mut total = Score::default();
    println!("| collective | points | within 10% of the best | worst ratio |\n|---|---:|---:|---:|");
    for &(collective, algorithms) in COLLECTIVES {
        let simulation = Simulation::new(&program).param("collective", collective);
        let sizes = if collective == "barrier" { &SIZES[..1] } else { SIZES };
        let mut score = Score::default();
        for &(topology, rank_counts) in NETWORKS {
            for &ranks in rank_counts {
                for size in sizes {
                    let point = simulation.clone().topology(topology).ranks(ranks).param("bytes", size);
                    let ratio = ratio_to_best(&point, algorithms)?;
                    score.add(ratio);
                    total.add(ratio);
                }
            }
        }
        score.print_row(collective);
    }
    total.print_row("all");
    Ok(if 100 * total.within >= REQUIRED_PERCENT * total.points { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
