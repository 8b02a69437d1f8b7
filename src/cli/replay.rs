//! `gcs replay`

use std::io::Write;
use std::path::{Path, PathBuf};

use super::options::SimulationOptions;
use super::run::ReportOptions;
use super::{Exit, refuse};
use crate::base::diagnostic::Outcome;
use crate::formats::traces::recording::Phase;
use crate::tools::replay::{Algorithms, Replay};
use crate::{Error, Simulation};

/// The options of `gcs replay` and `gcs exec`.
#[derive(clap::Args)]
pub struct ReplayOptions {
    /// Run a collective with this algorithm of the library, or all with `openmpi`; may be repeated
    #[arg(long, value_name = "COLLECTIVE=ALGORITHM")]
    using: Vec<String>,
    #[command(flatten)]
    pub phase: PhaseOption,
    #[command(flatten)]
    simulation: SimulationOptions,
    #[command(flatten)]
    pub report: ReportOptions,
}

#[derive(clap::Args)]
pub struct PhaseOption {
    /// Time and explain only this phase of an MPI program: a level of MPI_Pcontrol, or the name of a function
    #[arg(long, value_name = "LEVEL|FUNCTION", value_parser = |text: &str| Ok::<_, String>(Phase::parse(text)))]
    pub phase: Option<Phase>,
}

impl ReplayOptions {
    /// A function that compiles a replay's driver under these options. Its simulation lacks the number of ranks.
    pub fn preparation(&self) -> Outcome<impl Fn(&Replay) -> Result<Simulation, Error>> {
        let (algorithms, options) = (Algorithms::choose(&self.using)?, &self.simulation);
        Ok(move |replay: &Replay| {
            let program = replay.compile(&algorithms, options.network.topology_file(Path::new("")).as_deref())?;
            Ok(Simulation { program, settings: options.settings(Path::new("")) })
        })
    }
}

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder of `gcs record`, a GOAL schedule (.goal), or a SimGrid trace: its index, one file with all ranks, or a folder with a file for each rank
    #[arg(value_name = "FILE|FOLDER")]
    path: PathBuf,
    #[command(flatten)]
    options: ReplayOptions,
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> std::io::Result<Exit> {
    match prepare(arguments) {
        Ok((replay, simulation)) => arguments.options.report.run(simulation, |it, hook| replay.run(it, hook), out),
        Err(error) => Ok(refuse(&error)),
    }
}

fn prepare(Arguments { path, options }: &Arguments) -> Result<(Replay, Simulation), Error> {
    let compile = options.preparation()?;
    let replay = Replay::open(path, options.phase.phase.as_ref())?;
    let Simulation { program, settings } = compile(&replay)?;
    let settings = replay.fit(settings)?;
    Ok((replay, Simulation { program, settings }))
}
