//! Runs a real MPI program with the PMPI library of `pmpi/` preloaded, which writes each rank's calls to a file.

mod library;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use library::{Library, compiler_beside};

use super::files::unwritable;
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::formats::traces::recording::jobs_in;

/// A command that is ready to be recorded: its PMPI library is built, and its folder exists.
pub struct Capture<'c> {
    command: &'c [OsString],
    library: Library,
    folder: PathBuf,
}

impl<'c> Capture<'c> {
    /// `command` is a launcher and its arguments, and `output` a new or empty folder.
    pub fn prepare(command: &'c [OsString], mpicc: Option<&Path>, output: &Path) -> Outcome<Self> {
        if !cfg!(target_os = "linux") {
            return Err(
                Diagnostic::error("recording needs Linux").help("record there; any system can replay the folder")
            );
        }
        check_unused(output)?;
        let mpicc = mpicc.map(PathBuf::from).or_else(|| compiler_beside(Path::new(&command[0])));
        let library = Library::for_compiler(&mpicc.unwrap_or_else(|| "mpicc".into()))?;
        let made = std::fs::create_dir_all(output).and_then(|()| tempfile::tempfile_in(output));
        let folder = made.and_then(|_| output.canonicalize()).map_err(|cause| unwritable(output, cause))?;
        Ok(Capture { command, library, folder })
    }

    /// Runs the command to its end.
    pub fn launch(self) -> Outcome<ExitStatus> {
        // The library goes after those that the user preloads, since a sanitizer has to come first.
        let mut preloaded = std::env::var_os("LD_PRELOAD").unwrap_or_default();
        preloaded.push(if preloaded.is_empty() { "" } else { ":" });
        preloaded.push(&self.library.path);
        let mut child = Command::new(&self.command[0]);
        child.args(&self.command[1..]).env("LD_PRELOAD", preloaded).env("GCS_RECORDING", &self.folder);
        child.status().map_err(|cause| {
            Diagnostic::error(format!("cannot run {}: {cause}", self.command[0].display()))
                .help("after `--`, write the command as you would run it, such as mpirun -n 16 ./app")
        })
    }
}

/// The folder of each MPI job that the command has started. The files of a single job move up into `output` itself.
pub fn gather_recordings(output: &Path) -> Vec<Outcome<PathBuf>> {
    match jobs_in(output).as_slice() {
        [] => vec![Err(no_ranks())],
        [only] => vec![move_up(only, output).map(|()| output.to_path_buf())],
        jobs => jobs.iter().cloned().map(Ok).collect(),
    }
}

fn check_unused(folder: &Path) -> Outcome<()> {
    match folder.read_dir().map(|mut entries| entries.next().is_some()) {
        Ok(true) => Err(Diagnostic::error(format!("{} already holds something", folder.display()))
            .help("name a new folder with -o, or remove this one first")),
        Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => Err(unwritable(folder, cause)),
        _ => Ok(()),
    }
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
