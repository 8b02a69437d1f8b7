//! Opens the text files that a user names. For a missing one it suggests a similar name, or a bundled example.

use std::fs::File;
use std::io::ErrorKind;
use std::ops::ControlFlow;
use std::path::{Component, Path};

use super::examples;
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::text_file::{self, Lines};

/// The text of a file of at most `most` bytes.
pub fn read(path: &Path, most: usize) -> Outcome<String> {
    text_file::decode(open(path)?, path, most)
}

/// Hands each line and its number to `visit`, until that breaks.
pub fn each_line(path: &Path, mut visit: impl FnMut(u32, &str) -> Outcome<ControlFlow<()>>) -> Outcome<()> {
    let mut lines = Lines::new(open(path)?, path);
    while let Some((number, text)) = lines.read()?
        && visit(number, &text)?.is_continue()
    {}
    Ok(())
}

fn open(path: &Path) -> Outcome<File> {
    // Fuzzed inputs can name any path, so allow only those inside the working folder.
    if cfg!(fuzzing) && !path.components().all(|part| matches!(part, Component::CurDir | Component::Normal(_))) {
        return Err(unreadable(path, &ErrorKind::PermissionDenied.into()));
    }
    File::open(path).map_err(|cause| unreadable(path, &cause))
}

/// The error for a file that cannot be opened or read.
pub fn unreadable(path: &Path, cause: &std::io::Error) -> Diagnostic {
    if cause.kind() != ErrorKind::NotFound {
        return text_file::cannot_read(path, cause);
    }
    let entries = std::fs::read_dir(text_file::folder_of(path)).into_iter().flatten().flatten();
    let mut names: Vec<String> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let error = Diagnostic::error(format!("there is no file {}", path.display()));
    if let Some(whole) = names.iter().find(|known| known.strip_suffix(".gcs") == Some(&name)) {
        return error.help(format!("did you mean `{whole}`?"));
    }
    let error = error.suggest_near(&name, names);
    match examples::find(&name) {
        Some(example) => error.or_help(format!("`gcs example {}` writes out the example of that name", example.name)),
        None => error,
    }
}
