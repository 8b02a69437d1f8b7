//! `gcs record`

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, ExitStatus};

use super::{Exit, refuse, tell};
use crate::base::diagnostic::{Diagnostic, Outcome, counted};
use crate::base::units::{Dimension, show_rounded};
use crate::formats::traces::recording::Survey;
use crate::tools::capture::{self, Capture};

#[derive(clap::Args)]
pub struct CompilerOption {
    /// The C compiler of the MPI that the program uses [default: the launcher's, such as mpicc.mpich for mpirun.mpich, or else mpicc]
    #[arg(long, value_name = "COMMAND")]
    pub mpicc: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// A new or empty folder for the recording
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
    #[command(flatten)]
    compiler: CompilerOption,
    /// What starts the program on this host, such as mpirun -n 16 ./app
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

/// Records the command, and returns its exit status, or a failure if it succeeded but the recording did not.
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
        // Removes the new folder only if nothing was recorded: `remove_dir` fails on a folder that is not empty.
        let _ = std::fs::remove_dir(&arguments.output);
    }
    code.into()
}

fn launch(Arguments { output, compiler, command }: &Arguments) -> Outcome<ExitStatus> {
    capture::check_unused(output)?;
    let capture = Capture::prepare(command, compiler.mpicc.as_deref())?;
    // Ctrl-C reaches the command too. This process stays, to say what has been recorded.
    let _ = ctrlc::set_handler(|| {});
    capture.record(output)
}

/// The exit code as a shell reports it: 128 plus the signal's number for a killed process.
fn code_of(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal as u8;
    }
    status.code().map_or(Exit::Failed as u8, |code| code as u8)
}

/// Prints a summary of each recording in `folder`, and returns whether all of them are complete.
fn report(folder: &Path) -> bool {
    let summaries = capture::gather_recordings(folder).into_iter().map(|recording| summarise(&recording?));
    let errors: Vec<Diagnostic> = summaries.filter_map(Result::err).collect();
    let is_whole = errors.is_empty();
    tell(errors);
    is_whole
}

fn summarise(folder: &Path) -> Outcome<()> {
    let survey = Survey::of(folder)?;
    capture::symbols::save(&survey, folder)?;
    let time = |seconds| show_rounded(Dimension::TIME, seconds, 3);
    let (ranks, calls) = (counted(survey.files.len(), "rank"), counted(survey.calls, "call"));
    let mut line =
        format!("recorded {ranks} in {}: {calls}, {} of CPU time", folder.display(), time(survey.cpu_seconds));
    if survey.has_notable_spin() {
        line += &format!(", and {} in polling loops, which is left out", time(survey.spin_seconds));
    }
    if survey.has_notable_sleep() {
        line += &format!("; {} of sleep is left out, which `gcs exec` would count", time(survey.slept_seconds));
    }
    let _ = writeln!(std::io::stderr(), "{line}");
    tell(survey.left_out_calls());
    Ok(())
}
