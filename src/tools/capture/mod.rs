//! Runs a real MPI program with the PMPI library of `pmpi/` preloaded, which writes down each rank's calls.

mod library;
pub mod symbols;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use library::{Library, compiler_beside};

use super::files::unwritable;
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::formats::traces::recording::jobs_in;

/// A command whose PMPI library is built.
pub struct Capture<'c> {
    command: &'c [OsString],
    library: Library,
}

impl<'c> Capture<'c> {
    /// `command` is a launcher and its arguments.
    pub fn prepare(command: &'c [OsString], mpicc: Option<&Path>) -> Outcome<Self> {
        if !cfg!(target_os = "linux") {
            return Err(Diagnostic::error("only on Linux can gcs follow an MPI program")
                .help("record there; any system can replay the folder"));
        }
        let mpicc = mpicc.map(PathBuf::from).or_else(|| compiler_beside(Path::new(&command[0])));
        Ok(Capture { command, library: Library::for_compiler(&mpicc.unwrap_or_else(|| "mpicc".into()))? })
    }

    /// The command with the library preloaded. It has to end before this is dropped.
    pub fn command(&self) -> Command {
        // The library goes after those that the user preloads, since a sanitizer has to come first.
        let mut preloaded = std::env::var_os("LD_PRELOAD").unwrap_or_default();
        preloaded.push(if preloaded.is_empty() { "" } else { ":" });
        preloaded.push(&self.library.path);
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).env("LD_PRELOAD", preloaded);
        command
    }

    /// Runs the command to its end, and has its ranks write their files into `output`.
    pub fn record(&self, output: &Path) -> Outcome<ExitStatus> {
        let made = std::fs::create_dir_all(output).and_then(|()| tempfile::tempfile_in(output));
        let folder = made.and_then(|_| output.canonicalize()).map_err(|cause| unwritable(output, cause))?;
        let mut command = self.command();
        command.env("GCS_RECORDING", folder).status().map_err(|cause| cannot_run(&command, &cause))
    }
}

pub fn cannot_run(command: &Command, cause: &std::io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot run {}: {cause}", command.get_program().display()))
        .help("after `--`, write the command as you would run it, such as mpirun -n 16 ./app")
}

/// The folder of each MPI job that the command has started. The files of a single job move up into `output` itself.
pub fn gather_recordings(output: &Path) -> Vec<Outcome<PathBuf>> {
    match jobs_in(output).as_slice() {
        [] => vec![Err(no_ranks())],
        [only] => vec![move_up(only, output).map(|()| output.to_path_buf())],
        jobs => jobs.iter().cloned().map(Ok).collect(),
    }
}

pub fn check_unused(folder: &Path) -> Outcome<()> {
    match folder.read_dir().map(|mut entries| entries.next().is_some()) {
        Ok(true) => Err(Diagnostic::error(format!("{} already holds something", folder.display()))
            .help("name a new folder with -o, or remove this one first")),
        Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => Err(unwritable(folder, cause)),
        _ => Ok(()),
    }
}

pub fn no_ranks() -> Diagnostic {
    Diagnostic::error("the command started no MPI rank that gcs could follow")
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
