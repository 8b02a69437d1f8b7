//! `gcs replay`

use std::io::Write;
use std::path::{Path, PathBuf};

use super::options::SimulationOptions;
use super::run::ReportOptions;
use super::{Exit, refuse};
use crate::tools::replay::{Algorithms, Replay};
use crate::{Error, Simulation};

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder of `gcs record`, a GOAL schedule (.goal), or a SimGrid trace: its index, one file with all ranks, or a folder with a file for each rank
    #[arg(value_name = "FILE|FOLDER")]
    path: PathBuf,
    /// Run a collective with this algorithm of the library, or all with `openmpi`; may be repeated
    #[arg(long, value_name = "COLLECTIVE=ALGORITHM")]
    using: Vec<String>,
    #[command(flatten)]
    options: SimulationOptions,
    #[command(flatten)]
    report: ReportOptions,
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> std::io::Result<Exit> {
    match prepare(arguments) {
        Ok((replay, simulation)) => arguments.report.run(simulation, |it, progress| replay.run(it, progress), out),
        Err(error) => Ok(refuse(&error)),
    }
}

fn prepare(Arguments { path, using, options, .. }: &Arguments) -> Result<(Replay, Simulation), Error> {
    let algorithms = Algorithms::choose(using)?;
    let replay = Replay::open(path)?;
    let program = replay.compile(&algorithms, options.network.topology_file(Path::new("")).as_deref())?;
    let settings = replay.fit(options.settings(Path::new("")))?;
    Ok((replay, Simulation { program, settings }))
}
