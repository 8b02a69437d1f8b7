//! Turns a recording into a program: a driver, written in gcs, that asks for one action after the other.

mod algorithms;
pub mod feed;
mod goal;
mod quotes;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use algorithms::Algorithms;

use crate::base::diagnostic::{Diagnostic, Outcome, counted};
use crate::base::units::Dimension;
use crate::formats::goal::Schedule;
use crate::formats::traces::recording::Phase;
use crate::formats::{self, traces};
use crate::lang::compile;
use crate::lang::ir::{Code, Recording};
use crate::lang::literal::parse_amount;
use crate::lang::value::Value;
use crate::ranks::log::History;
use crate::worlds::sim::{self, ProgressHook, Run, Settings};
use crate::{Error, Program, Report, Simulation, Status};

/// A recording that has been read and checked, and that any number of simulations can play.
pub struct Replay {
    path: PathBuf,
    recording: Arc<dyn Recording>,
    /// The recording itself, if it is a GOAL schedule.
    schedule: Option<Arc<Schedule>>,
    /// The source of a gcs `program` that plays the recording. It can use `next_action()`, `chosen_algorithms` and all
    /// of the library.
    driver: String,
    /// Whether the recorded program could have taken another course on another network.
    pub depends_on_time: bool,
}

/// Warns if a param sets a speed that has no effect, because recorded seconds scale only with `recorded_speed` set.
fn warning_of_idle_speed(code: &Code, settings: &Settings) -> Option<Diagnostic> {
    const RATING: &str = "recorded_speed";
    if !code.has_param(RATING) || settings.params.iter().any(|(name, _)| name == RATING) {
        return None;
    }
    let is_speed = |value: &str| matches!(parse_amount(value), Some(Value::Quantity(Dimension::SPEED, _)));
    let (name, _) = settings.params.iter().find(|(_, value)| is_speed(value))?;
    let warning = Diagnostic::warning(format!("`{name}` changes no time, since the recording holds seconds of work"));
    Some(warning.help(format!("say how fast a core of the recording host is, as in -p {RATING}=4Gflops")))
}

impl Replay {
    /// Whether `path` is a recording, for commands that take either a program or a recording.
    pub fn is_meant_by(path: &Path) -> bool {
        path.is_dir() || (path.exists() && !crate::base::source::is_source(path))
    }

    /// Detects the recording's format, and reads and checks all of it.
    pub fn open(path: &Path, phase: Option<&Phase>) -> Outcome<Replay> {
        if formats::goal::is_schedule(path) {
            phase.map_or(Ok(()), |_| Err(Phase::unavailable(path)))?;
            let schedule = Arc::new(formats::goal::read(path)?);
            return Ok(Replay { schedule: Some(schedule.clone()), ..Replay::of(path, schedule, goal::DRIVER.into()) });
        }
        let trace = traces::read(path, phase)?;
        let traces::Trace { counts_seconds, has_synchronous_sends, depends_on_time, .. } = trace;
        let driver = feed::driver(feed::Traits { counts_seconds, has_synchronous_sends, is_live: false, phase });
        Ok(Replay { depends_on_time, ..Replay::of(path, Arc::new(trace), driver) })
    }

    /// Reports bear the name `title`.
    pub fn of(title: &Path, recording: Arc<dyn Recording>, driver: String) -> Replay {
        Replay { path: title.to_path_buf(), recording, schedule: None, driver, depends_on_time: false }
    }

    /// The driver as a program, which is to be run by [`Replay::run`].
    pub fn compile(&self, algorithms: &Algorithms, topology_file: Option<&Path>) -> Result<Program, Error> {
        let driver = format!("{}{}", self.driver, algorithms.source());
        let code =
            compile::compile_driver(&driver, &self.recording, &self.path, topology_file, formats::NETWORK_FORMATS)
                .map_err(Error)?;
        Ok(Program { code: Arc::new(code) })
    }

    /// Runs a simulation of the compiled driver. The report has the recording's warnings, and quotes its lines.
    /// A GOAL schedule under LogGOPS is played without the driver.
    pub fn run(&self, simulation: &Simulation, progress: Option<ProgressHook>) -> Result<Report, Error> {
        let Simulation { program, settings } = simulation;
        let outcome = match self.schedule.as_deref().zip(settings.loggops()) {
            Some((schedule, parameters)) => sim::simulate_by(&program.code, settings, |meter| {
                goal::play(schedule, &program.code.sources, parameters, settings.keeps_history, meter, progress)
            }),
            None => sim::simulate(&program.code, settings, progress),
        };
        Ok(self.report(outcome.map_err(|error| program.error(error))?, simulation))
    }

    pub fn report(&self, mut run: Run, Simulation { program, settings }: &Simulation) -> Report {
        run.diagnostics.extend_from_slice(self.recording.warnings());
        run.diagnostics
            .extend(self.recording.noise(run.time, run.totals.computing).filter(|_| run.status == Status::Ok));
        run.diagnostics.extend(warning_of_idle_speed(&program.code, settings));
        run.history.iter_mut().for_each(forget_mean_sizes);
        let sources = quotes::quote(&*self.recording, &mut run, &program.code.sources);
        Report::new(run, sources.into())
    }

    pub fn files(&self) -> &[PathBuf] {
        self.recording.files()
    }

    /// Gives a run the recording's number of ranks.
    pub fn fit(&self, settings: Settings) -> Outcome<Settings> {
        let ranks = self.recording.ranks();
        if let Some(asked) = settings.ranks.filter(|&asked| asked != ranks) {
            let message = format!("{} has {}, not {asked}", self.path.display(), counted(ranks as usize, "rank"));
            return Err(Diagnostic::error(message).help("leave out -n; to use other hosts, give --hostfile or --map"));
        }
        Ok(Settings { ranks: Some(ranks), ..settings })
    }
}

/// Where a rank has an item for each other, the driver's `size` may be only their mean, from which no bound follows.
fn forget_mean_sizes(history: &mut History) {
    let itemised =
        history.collectives.iter_mut().filter(|it| ["scatter", "alltoall", "reduce_scatter"].contains(&&*it.name));
    itemised.filter_map(|collective| collective.call.as_mut()).for_each(|call| call.size = None);
}
