//! `gcs calibrate`

use std::io::Write;
use std::path::PathBuf;

use super::{Exit, refuse, tell, unless_closed};
use crate::Error;
use crate::base::diagnostic::Outcome;
use crate::tools::calibrate::{Calibration, Effect, Layout, Subject, Tables};
use crate::tools::files;

pub const HELP: &str = "Examples:
  mpirun --host a,b,c,d gcs calibrate -o network.gcs
  gcs calibrate --table osu_latency.txt --table osu_bw.txt -o network.gcs
  gcs calibrate --table imb.txt --ranks-per-host 32 --check others.csv -o machine.gcs";

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("tables").multiple(true).args(["table", "check"]))]
#[command(group = clap::ArgGroup::new("subject").args(["table", "topology"]))]
pub struct Arguments {
    /// Measure nothing, and fit the output of the OSU or Intel MPI benchmarks or NetPIPE, or CSV; may be repeated
    #[arg(long, value_name = "FILE")]
    table: Vec<PathBuf>,
    /// Set predictions beside the rows of this table, which are not fitted; may be repeated
    #[arg(long, value_name = "FILE", requires = "subject")]
    check: Vec<PathBuf>,
    /// Fit nothing, and check this topology, which needs the params `hosts` and `cores`
    #[arg(long, value_name = "FILE", requires = "check", conflicts_with = "output")]
    topology: Option<PathBuf>,
    /// Fit without these properties of hosts, to see what they are worth
    #[arg(long, value_name = "NAME", value_delimiter = ',', requires = "table", value_parser = effect)]
    without: Vec<Effect>,
    /// How many ranks ran the collectives, for tables that do not say
    #[arg(short = 'n', long, value_name = "N", requires = "tables", value_parser = clap::value_parser!(u32).range(2..))]
    ranks: Option<u32>,
    /// How many consecutive ranks shared a host, for tables that do not say
    #[arg(long, value_name = "N", requires = "tables", value_parser = clap::value_parser!(u32).range(1..))]
    ranks_per_host: Option<u32>,
    /// The algorithm that the collectives ran, for tables that do not say [default: openmpi]
    #[arg(long, value_name = "ALGORITHM", requires = "tables")]
    using: Option<String>,
    /// Write the topology to this file, instead of printing it
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn effect(text: &str) -> Result<Effect, String> {
    let found = Effect::NAMES.iter().find(|(name, _)| *name == text).map(|(_, effect)| *effect);
    found.ok_or_else(|| format!("choose from {}", Effect::NAMES.map(|(name, _)| name).join(", ")))
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> std::io::Result<Exit> {
    if arguments.table.is_empty() && arguments.check.is_empty() {
        return measure(arguments, out);
    }
    arguments.fit_and_check(out).unwrap_or_else(|error| Ok(refuse(&error)))
}

fn print(text: &str, out: &mut impl Write) -> std::io::Result<()> {
    unless_closed(out.write_all(text.as_bytes()).and_then(|()| out.flush()))
}

impl Arguments {
    fn fit_and_check(&self, out: &mut impl Write) -> Result<std::io::Result<Exit>, Error> {
        self.check_output()?;
        let read = |paths: &[PathBuf]| match paths {
            [] => Ok(None),
            _ => Tables::read(paths, &self.layout()).map(Some),
        };
        let (fitted, checked) = (read(&self.table)?, read(&self.check)?);
        tell(Tables::warnings(&Vec::from_iter(fitted.iter().chain(&checked))));
        let fit =
            fitted.map(|tables| tables.fit(&self.without).map(|calibration| (calibration, tables))).transpose()?;
        let exit = fit.as_ref().map_or(Ok(Exit::Done), |(calibration, _)| self.deliver(calibration, out));
        let subject = fit.as_ref().map(|(calibration, tables)| Subject::Fitted(calibration, tables));
        let Some((checked, subject)) = checked.zip(subject.or(self.topology.as_deref().map(Subject::File))) else {
            return Ok(exit);
        };
        let mut comparison = checked.check(subject)?;
        // Below a topology, the comparison is a comment, so that the output is still a file to run.
        if fit.is_some() && (self.output.is_none() || matches!(exit, Ok(Exit::Failed))) {
            comparison = ["
"
            .to_string()]
            .into_iter()
            .chain(comparison.lines().map(|it| {
                format!(
                    "# {it}
"
                )
            }))
            .collect();
        }
        Ok(exit.and_then(|exit| print(&comparison, out).map(|()| exit)))
    }

    fn layout(&self) -> Layout {
        Layout { ranks: self.ranks, ranks_per_host: self.ranks_per_host, using: self.using.clone() }
    }

    fn check_output(&self) -> Outcome<()> {
        self.output.iter().try_for_each(|path| files::check_writable(path, &[&self.table[..], &self.check].concat()))
    }

    /// Writes out the calibrated topology. If the file cannot be written, prints it, so that no measurement is lost.
    fn deliver(&self, calibration: &Calibration, out: &mut impl Write) -> std::io::Result<Exit> {
        let Calibration { source, warnings } = calibration;
        tell(warnings.clone());
        let exit = match self.output.as_ref().map(|path| files::write(path, |file| file.write_all(source.as_bytes()))) {
            Some(Ok(())) => return Ok(Exit::Done),
            Some(Err(error)) => {
                tell([error]);
                Exit::Failed
            }
            None => Exit::Done,
        };
        print(source, out).map(|()| exit)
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
    use crate::tools::calibrate::{stopwatch, survey};
    use crate::worlds::mpi;
    use crate::{Compiler, Simulation, Status};

    let mut transport = match mpi::Transport::open() {
        Ok(transport) => transport,
        Err(error) => return Ok(refuse(&error.into())),
    };
    let (host, own) = (transport.host_name(), transport.host_name());
    let checked = if transport.rank == 0 { arguments.check_output() } else { Ok(()) };
    let probe = checked.map_err(Error::from).and_then(|()| survey::probe(Compiler::new(), move |_| host.clone()));
    let outcome = super::backend::run_together(&mut transport, probe.map(|probe| Simulation::new(&probe)));
    let has_failed =
        outcome.as_ref().map_or(true, |report| report.as_ref().is_some_and(|it| it.status() != Status::Ok));
    let timings = if transport.all_agree(!has_failed) { stopwatch::measure(&own) } else { Default::default() };
    let exit = match outcome {
        Ok(Some(report)) if report.status() == Status::Ok => match timings.describe(&report) {
            Ok(calibration) => arguments.deliver(&calibration, out),
            Err(error) => Ok(refuse(&error)),
        },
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
