//! Finding source files, telling when they change, and writing files so that a failure leaves an older one whole.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::text_file::{cannot_read, folder_of};

/// The .gcs files under a folder, in order, or else the path itself. Links to folders inside it are not followed.
pub fn sources_at(path: &Path) -> Outcome<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_path_buf()]);
    }
    let entries = std::fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut entries: Vec<PathBuf> = entries.map_err(|cause| cannot_read(path, &cause))?;
    entries.sort();
    entries.retain(|entry| if entry.is_dir() { !entry.is_symlink() } else { crate::base::source::is_source(entry) });
    Ok(entries.iter().map(|entry| sources_at(entry)).collect::<Outcome<Vec<_>>>()?.concat())
}

/// A file's time of change, its size, and its time of creation, which tells a replacement. None if it is missing.
pub type Stamp = Option<(SystemTime, u64, Option<SystemTime>)>;

pub fn stamp(path: &Path) -> Stamp {
    path.metadata().ok().and_then(|it| Some((it.modified().ok()?, it.len(), it.created().ok())))
}

pub fn unwritable(path: &Path, cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("cannot write {}: {cause}", path.display())).help("choose another place for it")
}

/// Like [`check_writable`], for pages, traces and tables. Also refuses two outputs with the same path, and an output
/// that would overwrite a source file.
pub fn check_reports<'o>(outputs: impl IntoIterator<Item = &'o Path>, inputs: &[impl AsRef<Path>]) -> Outcome<()> {
    let mut taken = Vec::new();
    for path in outputs {
        check_writable(path, inputs)?;
        if crate::base::source::is_source(path) && path.exists() {
            return Err(unwritable(path, "it is a source file"));
        }
        let place = path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
        if taken.contains(&place) {
            return Err(Diagnostic::error(format!("{} is named for two outputs", path.display()))
                .help("give each a file of its own"));
        }
        taken.push(place);
    }
    Ok(())
}

/// Refuses a path that `write` would fail on for certain, or that names one of the `inputs`.
pub fn check_writable(path: &Path, inputs: &[impl AsRef<Path>]) -> Outcome<()> {
    let own = path.canonicalize().ok();
    match path {
        _ if path.is_dir() => Err(unwritable(path, "it is a folder")),
        _ if !folder_of(path).is_dir() => Err(unwritable(path, "its folder does not exist")),
        _ if own.is_some() && inputs.iter().any(|input| input.as_ref().canonicalize().ok() == own) => {
            Err(unwritable(path, "it is an input of this run"))
        }
        _ => Ok(()),
    }
}

/// Writes a file atomically, by renaming a temporary file. A pipe or device is written directly.
pub fn write(path: &Path, fill: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Outcome<()> {
    let fill = |file: &std::fs::File| {
        let mut out = BufWriter::new(file);
        fill(&mut out).and_then(|()| out.flush())
    };
    let written = || {
        let old = path.metadata().ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return fill(&std::fs::File::create(path)?);
        }
        let target = path.canonicalize().unwrap_or_else(|_| path.to_path_buf());
        // Uses `make_in`, because tempfile's default permissions would make the file private to its owner.
        let draft = tempfile::Builder::new()
            .prefix(".gcs")
            .make_in(folder_of(&target), |path| std::fs::File::create_new(path))?;
        old.map_or(Ok(()), |old| inherit_access(draft.as_file(), &old))?;
        fill(draft.as_file())?;
        // Some file systems report a full disk only now.
        draft.as_file().sync_data()?;
        draft.persist(target).map(drop).map_err(|error| error.error)
    };
    written().map_err(|cause| unwritable(path, cause))
}

fn inherit_access(file: &std::fs::File, old: &std::fs::Metadata) -> std::io::Result<()> {
    // Only root may give a file away, and others only to a group of their own. What is not allowed stays the writer's.
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        _ = fchown(file, None, Some(old.gid()));
        _ = fchown(file, Some(old.uid()), None);
    }
    file.set_permissions(old.permissions())
}
