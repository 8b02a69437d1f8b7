//! The simulations of a tuning: one for each collective, number of ranks, size and algorithm.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::{Collective, Ladder, Point, Tuning, choice};
use crate::base::diagnostic::{Diagnostic, counted};
use crate::tools::catalogue::OPENMPI;
use crate::tools::sweep::plan::MAX_RUNS;
use crate::tools::sweep::row::{Row, Rows};
use crate::tools::sweep::runner::{Simulator, run_all};
use crate::worlds::sim::{self, Settings};
use crate::{Compiler, Error, Program, Simulation, Status};

struct Trial<'c> {
    collective: &'c Collective,
    ranks: u32,
    size: u64,
    /// `None` for the default.
    algorithm: Option<usize>,
}

pub struct Trials<'c> {
    program: Program,
    settings: Settings,
    /// The default comes first at each size.
    trials: Vec<Trial<'c>>,
    /// The files that the topology reads.
    inputs: Vec<std::path::PathBuf>,
    /// The first trial that has failed so far. Later ones are skipped, so the error does not depend on the threads.
    first_failure: AtomicUsize,
}

/// Why a tuning has no result.
pub struct Failure {
    pub status: Status,
    pub error: Diagnostic,
}

impl Trial<'_> {
    fn using(&self) -> String {
        self.algorithm.map_or(OPENMPI.into(), |index| format!("{OPENMPI}:{}", self.collective.algorithms[index].name))
    }

    fn failure(&self, row: &Row) -> Failure {
        let (name, using, ranks) = (self.collective.name, self.using(), counted(self.ranks as usize, "rank"));
        let error = Diagnostic::error(format!("cannot time `{name}` of {}B on {ranks} using \"{using}\"", self.size))
            .note(row.reason.clone().unwrap_or_default());
        let help = "raise the limit, or ask for less with -n, --sizes or --collectives";
        Failure { status: row.status, error: if row.status == Status::Limit { error.help(help) } else { error } }
    }
}

impl<'c> Trials<'c> {
    /// Refuses a network that cannot hold the ranks. Without any `ranks`, it takes as many as the topology holds.
    pub fn plan(
        topology_file: Option<&Path>,
        settings: Settings,
        collectives: &'c [Collective],
        ranks: &BTreeSet<u32>,
        sizes: &BTreeSet<u64>,
    ) -> Result<Self, Error> {
        let compiler = topology_file.into_iter().fold(Compiler::new(), Compiler::topology_file);
        let program = compiler.compile("tune", include_str!("trial.gcs"))?;
        let mut inputs: Vec<_> = program.code.inputs().map(Path::to_path_buf).collect();
        inputs.extend(settings.hostfile.clone());
        let mut counts = Vec::new();
        for ranks in ranks.iter().copied().map(Some).chain(ranks.is_empty().then_some(None)) {
            let settings = Settings { ranks, ..settings.clone() };
            let mut topology = sim::topology_of(&program.code, &settings).map_err(|error| program.error(error))?;
            let placement = sim::place(&mut topology, &settings).map_err(|error| program.error(error))?;
            inputs.extend(topology.files);
            counts.push(placement.hosts.len() as u32);
        }
        if counts.contains(&1) {
            let error = Diagnostic::error("a single rank sends no messages, so there is nothing to tune");
            return Err(error.help("give -n 2 or more").into());
        }
        let mut trials = Vec::new();
        for collective in collectives {
            let sizes = if collective.has_size() { sizes } else { &BTreeSet::from([0]) };
            for (&ranks, &size) in counts.iter().flat_map(|ranks| sizes.iter().map(move |size| (ranks, size))) {
                let algorithms = [None].into_iter().chain(collective.candidates(ranks).map(Some));
                trials.extend(algorithms.map(|algorithm| Trial { collective, ranks, size, algorithm }));
                if trials.len() > MAX_RUNS {
                    let error = Diagnostic::error(format!("this would take more than {MAX_RUNS} runs"));
                    return Err(error.help("give fewer values to -n or --sizes").into());
                }
            }
        }
        Ok(Trials { program, settings, trials, inputs, first_failure: AtomicUsize::new(usize::MAX) })
    }

    pub fn count(&self) -> usize {
        self.trials.len()
    }

    pub fn inputs(&self) -> &[std::path::PathBuf] {
        &self.inputs
    }

    /// Runs all trials on `jobs` threads, and tells `progress` how many are done. Also gives their notes and warnings.
    pub fn tune(&self, jobs: usize, progress: impl Fn(usize)) -> Result<(Tuning<'c>, Vec<Diagnostic>), Failure> {
        let (runs, mut rows) = (Vec::from_iter(0..self.count()), Rows::new());
        let kept = run_all(self, &runs, jobs, &AtomicBool::new(false), |row| {
            rows.extend(row.map(|row| (row.run, row)));
            progress(rows.len());
            Ok(())
        });
        kept.map_err(|error| Failure { status: Status::Failed, error })?;
        let notes: BTreeSet<&String> = rows.values().flat_map(|row| &row.notes).collect();
        let warnings: BTreeSet<&String> = rows.values().flat_map(|row| &row.warnings).collect();
        let remarks = notes.into_iter().map(Diagnostic::remark).chain(warnings.into_iter().map(Diagnostic::warning));
        Ok((self.conclude(&rows)?, remarks.collect()))
    }

    fn conclude(&self, rows: &Rows) -> Result<Tuning<'c>, Failure> {
        let results: Vec<(&Trial, &Row)> = self.trials.iter().zip(rows.values()).collect();
        let mut ladders = Vec::new();
        for ladder in results.chunk_by(|(a, _), (b, _)| (a.collective.id, a.ranks) == (b.collective.id, b.ranks)) {
            let Trial { collective, ranks, .. } = *ladder[0].0;
            let points = ladder.chunk_by(|(a, _), (b, _)| a.size == b.size).map(point);
            let mut points: Vec<Point> = points.collect::<Result<_, _>>()?;
            let choose = if collective.takes_one_rule { choice::choose_one } else { choice::choose_by_size };
            choose(&mut points);
            ladders.push(Ladder { collective, ranks, points });
        }
        Ok(Tuning { ladders })
    }

    fn simulate(&self, run: usize, shares_memory: bool) -> Row {
        if run > self.first_failure.load(Ordering::Relaxed) {
            return Row::failure(run, Status::Failed, "an earlier run has failed".into());
        }
        let trial = &self.trials[run];
        let mut settings = self.settings.clone();
        settings.limits.shares_memory = shares_memory;
        let simulation = Simulation { program: self.program.clone(), settings }
            .ranks(trial.ranks)
            .param("tune_collective", trial.collective.name)
            .param("tune_using", &trial.using())
            .param("tune_size", &format!("{}B", trial.size));
        let row = Row::of(run, &simulation.run());
        if row.figures.is_none() && !(row.lacked_memory && shares_memory) {
            self.first_failure.fetch_min(run, Ordering::Relaxed);
        }
        row
    }
}

/// Gathers the trials of one size.
fn point(results: &[(&Trial, &Row)]) -> Result<Point, Failure> {
    let time = |(trial, row): (&Trial, &Row)| row.figures.as_ref().map(|it| it.time).ok_or_else(|| trial.failure(row));
    let (default_time, (first, row)) = (time(results[0])?, results[0]);
    let mut times = vec![None; first.collective.algorithms.len()];
    for &(trial, row) in results {
        if let Some(algorithm) = trial.algorithm {
            times[algorithm] = Some(time((trial, row))?);
        }
    }
    let chosen = row.auto.values().flatten().find_map(|using| using.strip_prefix(OPENMPI)?.strip_prefix(':'));
    let default = chosen.expect("the library notes Open MPI's choice").to_string();
    Ok(Point { size: first.size, default, default_time, times, rule: None })
}

impl Simulator for Trials<'_> {
    fn run(&self, run: usize) -> Row {
        self.simulate(run, true)
    }

    fn run_apart(&self, run: usize) -> Row {
        self.simulate(run, false)
    }
}
