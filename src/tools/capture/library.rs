//! Builds the PMPI library in `pmpi/` with the user's compiler, cached for each version of the sources and compiler.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use etcetera::BaseStrategy;
use include_dir::{Dir, include_dir};
use tempfile::TempDir;

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::embedded;
use crate::base::hashing::digest;
use crate::tools::files::{self, unwritable};

static PMPI: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/tools/capture/pmpi");
/// The compiler flags. Sibling-call optimization is off, because a forwarded call may have fewer arguments on the stack
/// than a sibling call would write back.
const FLAGS: [&str; 8] = [
    "-fno-optimize-sibling-calls",
    "-ftls-model=initial-exec",
    "-std=c11",
    "-O2",
    "-shared",
    "-fPIC",
    "-pthread",
    "-ldl",
];

pub struct Library {
    pub path: PathBuf,
    /// The build folder, kept alive because the library stays there if it cannot be cached.
    _scratch: TempDir,
}

/// The name and text of each C file and header.
fn sources() -> Vec<(&'static str, &'static str)> {
    embedded::files(&PMPI, &[".c", ".h"])
}

/// Whether `LD_PRELOAD` can name the path. Spaces and colons separate its entries, and cannot be quoted.
fn can_preload(path: &Path) -> bool {
    path.is_absolute() && !path.to_string_lossy().contains([' ', ':'])
}

fn cache() -> Option<PathBuf> {
    let folder = etcetera::choose_base_strategy().ok()?.cache_dir().join("gcs");
    (can_preload(&folder) && std::fs::create_dir_all(&folder).is_ok()).then_some(folder)
}

/// The compiler's version, and the command line that names its MPI.
fn identity(mpicc: &Path) -> Outcome<Vec<u8>> {
    let ask = |flag| Command::new(mpicc).arg(flag).stdin(Stdio::null()).output().map(|output| output.stdout);
    ask("--version").and_then(|version| Ok([version, ask("-show")?].concat())).map_err(|cause| {
        Diagnostic::error(format!("cannot run {}, which builds the recorder: {cause}", mpicc.display()))
            .help("install your MPI's compiler (Debian: libopenmpi-dev or libmpich-dev), or name it with --mpicc")
    })
}

/// The compiler that is installed and named like this launcher: `mpicc.mpich` for `mpirun.mpich`.
pub fn compiler_beside(launcher: &Path) -> Option<PathBuf> {
    let name = launcher.file_name()?.to_str()?;
    let suffix = name.strip_prefix("mpirun").or_else(|| name.strip_prefix("mpiexec"))?;
    Some(launcher.with_file_name(format!("mpicc{suffix}"))).filter(|mpicc| identity(mpicc).is_ok())
}

impl Library {
    pub fn for_compiler(mpicc: &Path) -> Outcome<Library> {
        let identity = identity(mpicc)?;
        let texts = sources().into_iter().map(|(_, text)| text).chain(FLAGS).map(str::as_bytes);
        let name = format!("recorder-{}.so", digest(texts.chain([&identity[..]])));
        let scratch = tempfile::tempdir().map_err(|cause| unwritable(&std::env::temp_dir(), cause))?;
        let cached = cache().map(|folder| folder.join(&name));
        if let Some(path) = cached.clone().filter(|path| path.is_file()) {
            return Ok(Library { path, _scratch: scratch });
        }
        let built = scratch.path().join(name);
        build(mpicc, scratch.path(), &built)?;
        let copy = |path: &PathBuf| files::write(path, |out| out.write_all(&std::fs::read(&built)?)).is_ok();
        let path = cached.filter(copy).unwrap_or(built);
        if !can_preload(&path) {
            let error = Diagnostic::error(format!("cannot preload {}", path.display()));
            return Err(error.help("set XDG_CACHE_HOME to a folder whose path has no space or colon"));
        }
        Ok(Library { path, _scratch: scratch })
    }
}

fn build(mpicc: &Path, folder: &Path, library: &Path) -> Outcome<()> {
    const SHOWN_LINES: usize = 20;
    let mut command = Command::new(mpicc);
    for (name, text) in sources() {
        let path = folder.join(name);
        files::write(&path, |out| out.write_all(text.as_bytes()))?;
        command.args(name.ends_with(".c").then_some(path));
    }
    let complaint = match command.args(FLAGS).arg("-o").arg(library).stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() && library.is_file() => return Ok(()),
        Ok(output) => String::from_utf8_lossy(&output.stderr).into_owned(),
        Err(cause) => cause.to_string(),
    };
    let error = Diagnostic::error(format!("{} cannot build the recorder", mpicc.display()));
    let error = complaint.lines().take(SHOWN_LINES).fold(error, Diagnostic::note);
    Err(error.help("it needs a C11 compiler and the headers of MPI 3 or later; name another with --mpicc"))
}
