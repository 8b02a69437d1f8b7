//! `gcs calibrate`

use std::io::Write;
use std::path::PathBuf;

use super::{Exit, refuse, tell, unless_closed};
use crate::base::diagnostic::Outcome;
use crate::tools::calibrate::{self, Calibration, Layout};
use crate::tools::files;

pub const HELP: &str = "Examples:
  mpirun --host a,b,c,d gcs calibrate -o network.gcs
  gcs calibrate --table osu_latency.txt --table osu_bw.txt -o network.gcs";

#[derive(clap::Args)]
pub struct Arguments {
    /// Measure nothing, and fit the output of the OSU or Intel MPI benchmarks or NetPIPE, or CSV; may be repeated
    #[arg(long, value_name = "FILE")]
    table: Vec<PathBuf>,
    /// How many ranks ran the collectives, for tables that do not say
    #[arg(short = 'n', long, value_name = "N", requires = "table", value_parser = clap::value_parser!(u32).range(2..))]
    ranks: Option<u32>,
    /// How many consecutive ranks shared a host, for tables that do not say
    #[arg(long, value_name = "N", requires = "table", value_parser = clap::value_parser!(u32).range(1..))]
    ranks_per_host: Option<u32>,
    /// The algorithm that the collectives ran, for tables that do not say [default: openmpi]
    #[arg(long, value_name = "ALGORITHM", requires = "table")]
    using: Option<String>,
    /// Write the topology to this file, instead of printing it
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> std::io::Result<Exit> {
    if arguments.table.is_empty() {
        return measure(arguments, out);
    }
    let layout = arguments.layout();
    arguments.deliver(arguments.check_output().and_then(|()| calibrate::fit_tables(&arguments.table, &layout)), out)
}

impl Arguments {
    fn layout(&self) -> Layout {
        Layout { ranks: self.ranks, ranks_per_host: self.ranks_per_host, using: self.using.clone() }
    }

    fn check_output(&self) -> Outcome<()> {
        self.output.iter().try_for_each(|path| files::check_writable(path, &self.table))
    }

    /// Writes out the calibrated topology. If the file cannot be written, prints it, so that no measurement is lost.
    fn deliver(&self, calibration: Outcome<Calibration>, out: &mut impl Write) -> std::io::Result<Exit> {
        let Calibration { source, warnings } = match calibration {
            Ok(calibration) => calibration,
            Err(error) => return Ok(refuse(&error.into())),
        };
        tell(warnings);
        let exit = match self.output.as_ref().map(|path| files::write(path, |file| file.write_all(source.as_bytes()))) {
            Some(Ok(())) => return Ok(Exit::Done),
            Some(Err(error)) => {
                tell([error]);
                Exit::Failed
            }
            None => Exit::Done,
        };
        unless_closed(out.write_all(source.as_bytes()).and_then(|()| out.flush())).map(|()| exit)
    }
}

#[cfg(not(feature = "mpi"))]
fn measure(_: &Arguments, _: &mut impl Write) -> std::io::Result<Exit> {
    let error = super::backend::needs_mpi("measuring a network").note("`gcs calibrate --table FILE` works without it");
    Ok(refuse(&error.into()))
}

/// Measures the network over MPI. Rank 0 writes the file and sets the exit status.
#[cfg(feature = "mpi")]
fn measure(arguments: &Arguments, out: &mut impl Write) -> std::io::Result<Exit> {
    use crate::tools::calibrate::survey;
    use crate::worlds::mpi;
    use crate::{Compiler, Simulation, Status};

    let mut transport = match mpi::Transport::open() {
        Ok(transport) => transport,
        Err(error) => return Ok(refuse(&error.into())),
    };
    let host = transport.host_name();
    let checked = if transport.rank == 0 { arguments.check_output() } else { Ok(()) };
    let probe =
        checked.map_err(crate::Error::from).and_then(|()| survey::probe(Compiler::new(), move |_| host.clone()));
    let outcome = super::backend::run_together(&mut transport, probe.map(|probe| Simulation::new(&probe)));
    let exit = match outcome {
        Ok(Some(report)) if report.status() == Status::Ok => arguments.deliver(survey::describe(&report), out),
        Ok(Some(report)) => {
            super::show(&report.findings);
            Ok(report.status().into())
        }
        Ok(None) => Ok(Exit::Done),
        Err(error) => Ok(refuse(&error)),
    };
    // mpirun kills the others as soon as one exits with an error.
    transport.all_agree(true);
    exit
}
