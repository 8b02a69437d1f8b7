//! Turns a recording into a program: a driver, written in gcs, that asks for one action after the other.

mod algorithms;
mod feed;
mod goal;
mod quotes;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use algorithms::Algorithms;
pub use quotes::quote;

use crate::base::diagnostic::{Diagnostic, Findings, Outcome, counted};
use crate::base::units::Dimension;
use crate::formats::goal::Schedule;
use crate::formats::{self, traces};
use crate::lang::compile;
use crate::lang::ir::{Code, Recording};
use crate::lang::literal::parse_amount;
use crate::lang::value::Value;
use crate::worlds::sim::{self, ProgressHook, Run, Settings};

pub struct Replay {
    path: PathBuf,
    recording: Arc<dyn Recording>,
    /// The source of a `program` that plays it. It sees `next_action()`, `chosen_algorithms` and all of the library.
    driver: String,
}

/// As [`sim::simulate`], except that a schedule under LogGOPS goes without its driver, and that a trace adds
/// its warnings.
pub fn simulate(code: &Code, settings: &Settings, progress: Option<ProgressHook>) -> Outcome<Run> {
    let recording = code.recording.as_deref().map(|it| it as &dyn std::any::Any);
    let mut run = match recording.and_then(|it| it.downcast_ref::<Schedule>()).zip(settings.loggops()) {
        Some((schedule, parameters)) => sim::simulate_by(code, settings, |meter| {
            goal::play(schedule, &code.sources, parameters, settings.keeps_history, meter, progress)
        }),
        None => sim::simulate(code, settings, progress),
    }?;
    run.diagnostics.extend(code.recording.as_deref().into_iter().flat_map(Recording::warnings).cloned());
    run.diagnostics.extend(warning_of_idle_speed(code, settings));
    Ok(run)
}

/// For a param that sets a speed, on which recorded seconds do not depend unless `recorded_speed` rates them.
fn warning_of_idle_speed(code: &Code, settings: &Settings) -> Option<Diagnostic> {
    const RATING: &str = "recorded_speed";
    if code.recording.is_none() || !code.has_param(RATING) || settings.params.iter().any(|(name, _)| name == RATING) {
        return None;
    }
    let is_speed = |value: &str| matches!(parse_amount(value), Some(Value::Quantity(Dimension::SPEED, _)));
    let (name, _) = settings.params.iter().find(|(_, value)| is_speed(value))?;
    let warning = Diagnostic::warning(format!("`{name}` changes no time, since the recording holds seconds of work"));
    Some(warning.help(format!("say how fast a core of the recording host is, as in -p {RATING}=4Gflops")))
}

impl Replay {
    /// Whether a command that takes a program or a recording is to take this for a recording.
    pub fn is_meant_by(path: &Path) -> bool {
        path.is_dir() || (path.exists() && !crate::base::source::is_source(path))
    }

    /// Tells the format, and checks the whole recording.
    pub fn open(path: &Path) -> Outcome<Replay> {
        let (recording, driver): (Arc<dyn Recording>, _) = match formats::goal::is_schedule(path) {
            true => (Arc::new(formats::goal::read(path)?), goal::DRIVER.to_string()),
            false => {
                let trace = traces::read(path)?;
                let driver = feed::driver(&trace);
                (Arc::new(trace), driver)
            }
        };
        Ok(Replay { path: path.to_path_buf(), recording, driver })
    }

    pub fn compile(&self, algorithms: &Algorithms, topology_file: Option<&Path>) -> Result<Code, Findings> {
        let driver = format!("{}{}", self.driver, algorithms.source());
        compile::compile_driver(&driver, &self.recording, &self.path, topology_file, formats::NETWORK_FORMATS)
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
