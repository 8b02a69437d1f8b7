//! `gcs run --backend mpi`

use std::io::Write;
use std::path::Path;

use super::run::RunOptions;
use super::{Exit, refuse};
use crate::base::diagnostic::Diagnostic;
#[cfg(feature = "mpi")]
use crate::worlds::mpi;
#[cfg(feature = "mpi")]
use crate::{Error, Report, Simulation};

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Backend {
    /// Simulate the run
    #[default]
    Sim,
    /// Run it for real, under mpirun
    Mpi,
}

/// The error for a feature that needs a build with MPI.
#[cfg(not(feature = "mpi"))]
pub fn needs_mpi(what: &str) -> Diagnostic {
    Diagnostic::error(format!("this gcs was built without MPI, which {what} needs"))
        .note("on Debian, building with it needs the packages libopenmpi-dev, openmpi-bin and libclang-dev")
        .help("build it with `cargo build --release --features mpi`, or add `--features mpi` to `cargo install`")
}

#[cfg(not(feature = "mpi"))]
pub fn run(_: &Path, _: &RunOptions, _: &mut impl Write) -> std::io::Result<Exit> {
    Ok(refuse(&needs_mpi("--backend mpi").into()))
}

/// Runs this process's rank. Rank 0 prints the report and sets the exit status. Other ranks print only an input error
/// that rank 0 did not get.
#[cfg(feature = "mpi")]
pub fn run(file: &Path, options: &RunOptions, out: &mut impl Write) -> std::io::Result<Exit> {
    let mut transport = match mpi::Transport::open() {
        Ok(transport) => transport,
        Err(error) => return Ok(refuse(&error.into())),
    };
    let simulation = options.simulation.simulation(file, Path::new("")).and_then(|mut simulation| {
        let settings = &simulation.settings;
        let has_model = settings.model != crate::Model::Flow || settings.tolerance > 0.0;
        if options.report.needs_history() || settings.eager_limit.is_some() || has_model {
            let error = Diagnostic::error(
                "--explain, --html, --trace, --model, --tolerance and --eager-limit are for simulated runs",
            );
            return Err(error.help("leave them out with --backend mpi").into());
        }
        // Only rank 0 writes files, and the other hosts may lack their folders.
        match transport.rank {
            0 => options.report.apply_to(&mut simulation)?,
            _ => simulation.settings.keeps_samples = options.report.needs_samples(),
        }
        Ok(simulation)
    });
    let outcome = run_together(&mut transport, simulation);
    let first_has_spoken = !transport.all_agree(transport.rank > 0 || outcome.is_ok());
    let exit = match outcome {
        Ok(Some(report)) => options.report.deliver(&report, out)?,
        Err(error) if transport.rank == 0 || !first_has_spoken => refuse(&error),
        _ => Exit::Done,
    };
    // mpirun kills the others as soon as one exits with an error, so none does before all have printed.
    transport.all_agree(true);
    Ok(exit)
}

/// A collective call: runs the simulation unless any process passes an error. Only rank 0 gets the report.
#[cfg(feature = "mpi")]
pub fn run_together(
    transport: &mut mpi::Transport,
    simulation: Result<Simulation, Error>,
) -> Result<Option<Report>, Error> {
    let all_are_ready = transport.all_agree(simulation.is_ok());
    let simulation = simulation?;
    if !all_are_ready {
        return Ok(None);
    }
    let code = &simulation.program.code;
    let run = mpi::run(transport, code, &simulation.settings).map_err(|error| simulation.program.error(error))?;
    Ok(run.map(|run| Report::new(run, code.sources.clone())))
}
