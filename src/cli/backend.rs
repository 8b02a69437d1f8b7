//! `gcs run --backend mpi`

use std::io::Write;
use std::path::Path;

use super::run::RunOptions;
use super::{Exit, refuse};
use crate::diagnostic::Diagnostic;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Backend {
    /// Simulate the run
    #[default]
    Sim,
    /// Run it for real, under mpirun
    Mpi,
}

/// The refusal of what only a build with MPI can do.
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

/// Rank 0 prints and has the exit status. The others are silent, unless only they have met bad input.
#[cfg(feature = "mpi")]
pub fn run(file: &Path, options: &RunOptions, out: &mut impl Write) -> std::io::Result<Exit> {
    use crate::{Error, Report, mpi};

    let Some(mut transport) = mpi::Transport::open() else {
        return Ok(refuse(&Diagnostic::error("MPI has been started in this process before").into()));
    };
    let simulation = options.simulation.simulation(file, Path::new("")).and_then(|simulation| {
        let settings = &simulation.settings;
        if options.report.needs_history() || settings.eager_limit.is_some() || settings.model != crate::Model::Flow {
            let error =
                Diagnostic::error("--explain, --html, --trace, --model and --eager-limit are for simulated runs");
            return Err(error.help("leave them out with --backend mpi").into());
        }
        Ok(simulation)
    });
    let outcome = match (transport.all_agree(simulation.is_ok()), simulation) {
        (true, Ok(simulation)) => {
            let (code, sources) = (&simulation.program.code, || simulation.program.code.sources.clone());
            let run = mpi::run(&mut transport, code, &simulation.settings)
                .map_err(|error| Error::new(vec![error], sources()));
            run.map(|run| run.map(|run| Report::new(run, sources())))
        }
        (_, simulation) => simulation.map(|_| None),
    };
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
