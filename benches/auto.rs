//! Compares "auto" with the best non-adaptive algorithm of each collective, over sizes, rank counts and topologies.
//!
//! `cargo bench --bench auto -- tuning` runs only the grid of that name.

use std::error::Error;
use std::process::ExitCode;

use gcs::{Compiler, Program, Simulation, Status};

/// How many times the best algorithm's time "auto" may take.
const TOLERANCE: f64 = 1.1;
/// The percentage of all points that has to be within the tolerance.
const REQUIRED_PERCENT: u32 = 90;

/// Each size on each topology, with each of its `(ranks, root)`. Some rank counts take only a part of the hosts, and
/// some wrap round.
struct Grid {
    name: &'static str,
    sizes: &'static [&'static str],
    networks: &'static [(&'static str, &'static [(u32, u32)])],
}

const TUNING: Grid = Grid {
    name: "tuning",
    sizes: &["8B", "512B", "8kB", "128kB", "2MB", "64MB"],
    networks: &[
        ("switched", &[(4, 0), (7, 3), (16, 0), (48, 0)]),
        ("overhead", &[(4, 0), (12, 11), (32, 0)]),
        ("bus", &[(7, 0), (16, 5)]),
        ("multicore", &[(7, 6), (16, 0), (32, 9), (48, 0)]),
        ("fast", &[(12, 0), (32, 0)]),
        ("star", &[(12, 10), (16, 0), (32, 0)]),
        ("uneven", &[(7, 0), (32, 22)]),
        ("ring", &[(12, 5), (24, 0)]),
        ("mesh", &[(7, 0), (16, 9), (32, 0)]),
        ("nested", &[(12, 0), (32, 27), (48, 0)]),
        ("torus", &[(11, 4), (16, 0)]),
        ("wide_torus", &[(30, 13)]),
        ("fat_tree", &[(10, 0), (16, 7)]),
        ("dragonfly", &[(24, 17)]),
        ("chords", &[(16, 3)]),
        ("uneven_hosts", &[(12, 8)]),
        ("regions", &[(14, 9)]),
    ],
};

/// Other shapes, rank counts and sizes. Its figures mean something only while no estimate is tuned on it.
const HELD_OUT: Grid = Grid {
    name: "held-out",
    sizes: &["45B", "1800B", "28kB", "450kB", "7MB", "180MB"],
    networks: &[
        ("cube", &[(27, 14)]),
        ("long_torus", &[(13, 0), (20, 6)]),
        ("deep_tree", &[(36, 20)]),
        ("long_dragonfly", &[(21, 2)]),
        ("sparse_chords", &[(22, 15)]),
        ("full_mesh", &[(9, 4)]),
        ("mixed_hosts", &[(5, 1), (19, 18)]),
        ("more_regions", &[(21, 11)]),
        ("many_cores", &[(15, 0), (28, 19)]),
        ("slow_hosts", &[(6, 2), (40, 33)]),
        ("uneven_star", &[(18, 8)]),
    ],
};

const COLLECTIVES: &[(&str, &[&str])] = &[
    ("bcast", &["flat", "chain", "binary", "binomial", "scatter_allgather", "hierarchical", "packed"]),
    ("reduce", &["flat", "binomial", "pipeline", "hierarchical", "packed"]),
    ("gather", &["flat", "binomial", "hierarchical"]),
    ("scatter", &["flat", "binomial", "hierarchical"]),
    ("multicast", &["flat", "binomial", "hierarchical", "packed"]),
    ("allreduce", &["reduce_bcast", "recursive_doubling", "ring", "rabenseifner", "direct", "hierarchical", "packed"]),
    ("allgather", &["ring", "bruck", "direct", "hierarchical", "packed"]),
    ("alltoall", &["flat", "pairwise", "bruck", "hierarchical"]),
    ("scan", &["recursive_doubling", "hierarchical"]),
    ("reduce_scatter", &["flat", "ring", "halving", "hierarchical", "packed"]),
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

/// The time of "auto" over that of the best of `algorithms`, and that one's name.
fn ratio_to_best<'a>(point: &Simulation, algorithms: &[&'a str]) -> Result<(f64, &'a str), Box<dyn Error>> {
    let mut best = (f64::INFINITY, "");
    for &algorithm in algorithms {
        let seconds = time(point, algorithm)?;
        if seconds < best.0 {
            best = (seconds, algorithm);
        }
    }
    Ok((time(point, "auto")? / best.0, best.1))
}

/// Prints the grid's table, and each point beyond the tolerance to standard error. Says whether enough are within it.
fn measure(program: &Program, grid: &Grid) -> Result<bool, Box<dyn Error>> {
    let mut total = Score::default();
    println!("| {} grid | points | within 10% of the best | worst ratio |\n|---|---:|---:|---:|", grid.name);
    for &(collective, algorithms) in COLLECTIVES {
        let sizes = if collective == "barrier" { &grid.sizes[..1] } else { grid.sizes };
        let mut score = Score::default();
        for &(topology, groups) in grid.networks {
            for &(ranks, root) in groups {
                let simulation = Simulation::new(program).topology(topology).ranks(ranks);
                let simulation = simulation.param("collective", collective).param("root", &root.to_string());
                for size in sizes {
                    let (ratio, best) = ratio_to_best(&simulation.clone().param("bytes", size), algorithms)?;
                    if ratio > TOLERANCE {
                        eprintln!("{collective} of {size} on {ranks} ranks of {topology}: {ratio:.2} times {best}");
                    }
                    score.add(ratio);
                    total.add(ratio);
                }
            }
        }
        score.print_row(collective);
    }
    total.print_row("all");
    Ok(100 * total.within >= REQUIRED_PERCENT * total.points)
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let program = Compiler::new().compile("auto.gcs", include_str!("auto.gcs"))?;
    let names: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let grids = [TUNING, HELD_OUT];
    if let Some(unknown) = names.iter().find(|name| grids.iter().all(|grid| grid.name != *name)) {
        return Err(format!("there is no grid `{unknown}`: choose from tuning, held-out").into());
    }
    let mut passes = true;
    for grid in grids.iter().filter(|grid| names.is_empty() || names.iter().any(|name| name == grid.name)) {
        passes &= measure(&program, grid)?;
        println!();
    }
    Ok(if passes { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
