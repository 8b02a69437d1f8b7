//! `gcs record`

mod library;

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};

use library::{Library, compiler_beside};

use super::files::unwritable;
use super::{Exit, refuse, tell};
use crate::base::diagnostic::{Diagnostic, Outcome, counted};
use crate::base::units::{Dimension, show_rounded};
use crate::formats::traces::recording::{Survey, jobs_in};

#[derive(clap::Args)]
pub struct Arguments {
    /// A new or empty folder for the recording
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
    /// The C compiler of the MPI that the program uses [default: the launcher's, such as mpicc.mpich for mpirun.mpich, or else mpicc]
    #[arg(long, value_name = "COMMAND")]
    mpicc: Option<PathBuf>,
    /// What starts the program on this host, such as mpirun -n 16 ./app
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

/// The command's own status, unless it has succeeded and the recording has not.
pub fn run(arguments: &Arguments) -> ExitCode {
    let is_new = !arguments.output.exists();
    let code = match launch(arguments) {
        Err(error) => refuse(&error.into()) as u8,
        Ok(status) => match (report(&arguments.output), code_of(status)) {
            (false, 0) => Exit::Failed as u8,
            (_, code) => code,
        },
    };
    if is_new {
        // This fails unless it is empty.
        let _ = std::fs::remove_dir(&arguments.output);
    }
    code.into()
}

fn launch(Arguments { output, mpicc, command }: &Arguments) -> Outcome<ExitStatus> {
    if !cfg!(target_os = "linux") {
        return Err(Diagnostic::error("recording needs Linux").help("record there; any system can replay the folder"));
    }
    check_unused(output)?;
    let mpicc = mpicc.clone().or_else(|| compiler_beside(Path::new(&command[0]))).unwrap_or_else(|| "mpicc".into());
    let library = Library::for_compiler(&mpicc)?;
    let made = std::fs::create_dir_all(output).and_then(|()| tempfile::tempfile_in(output));
    let folder = made.and_then(|_| output.canonicalize()).map_err(|cause| unwritable(output, cause))?;
    // After the user's own, since a sanitizer has to come first.
    let mut preloaded = std::env::var_os("LD_PRELOAD").unwrap_or_default();
    preloaded.push(if preloaded.is_empty() { "" } else { ":" });
    preloaded.push(&library.path);
    // Ctrl-C reaches the command too. This process stays, to say what is left.
    let _ = ctrlc::set_handler(|| {});
    let mut child = Command::new(&command[0]);
    child.args(&command[1..]).env("LD_PRELOAD", preloaded).env("GCS_RECORDING", folder).status().map_err(|cause| {
        Diagnostic::error(format!("cannot run {}: {cause}", command[0].display()))
            .help("after `--`, write the command as you would run it, such as mpirun -n 16 ./app")
    })
}

fn check_unused(folder: &Path) -> Outcome<()> {
    match folder.read_dir().map(|mut entries| entries.next().is_some()) {
        Ok(true) => Err(Diagnostic::error(format!("{} already holds something", folder.display()))
            .help("name a new folder with -o, or remove this one first")),
        Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => Err(unwritable(folder, cause)),
        _ => Ok(()),
    }
}

/// As a shell gives it.
fn code_of(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal as u8;
    }
    status.code().map_or(Exit::Failed as u8, |code| code as u8)
}

/// Whether all of it is whole.
fn report(folder: &Path) -> bool {
    let outcomes = match jobs_in(folder).as_slice() {
        [] => vec![Err(no_ranks())],
        [only] => vec![move_up(only, folder).and_then(|()| summarise(folder))],
        jobs => jobs.iter().map(|job| summarise(job)).collect(),
    };
    let errors: Vec<Diagnostic> = outcomes.into_iter().filter_map(Result::err).collect();
    let is_whole = errors.is_empty();
    tell(errors);
    is_whole
}

fn no_ranks() -> Diagnostic {
    Diagnostic::error("the command started no MPI rank that could be recorded")
        .note("ranks have to run on this host, keep LD_PRELOAD, and call MPI_Init of a shared MPI library")
        .help("give a command such as mpirun -n 16 ./app, and name the compiler of its MPI with --mpicc")
}

fn move_up(job: &Path, folder: &Path) -> Outcome<()> {
    let moved = || {
        for entry in job.read_dir()?.collect::<Result<Vec<_>, _>>()? {
            std::fs::rename(entry.path(), folder.join(entry.file_name()))?;
        }
        std::fs::remove_dir(job)
    };
    moved().map_err(|cause| unwritable(folder, cause))
}

fn summarise(folder: &Path) -> Outcome<()> {
    let survey = Survey::of(folder)?;
    let time = |seconds| show_rounded(Dimension::TIME, seconds, 3);
    let (ranks, calls) = (counted(survey.files.len(), "rank"), counted(survey.calls, "call"));
    let mut line =
        format!("recorded {ranks} in {}: {calls}, {} of CPU time", folder.display(), time(survey.cpu_seconds));
    if survey.has_notable_spin() {
        line += &format!(", and {} in polling loops, which is left out", time(survey.spin_seconds));
    }
    let _ = writeln!(std::io::stderr(), "{line}");
    tell(survey.left_out_calls());
    Ok(())
}
