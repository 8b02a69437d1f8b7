//! Finds the files that hold a trace's actions.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::{actions, line};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::formats::input;
use crate::lang::user_files;

/// How many lines are looked at to tell actions from other text.
const SAMPLED_LINES: usize = 20;

/// The trace's files, and how many ranks its index file lists, or 0 without one.
pub fn find(path: &Path) -> Outcome<(Vec<PathBuf>, u32)> {
    let kind = path.metadata().map_err(|cause| user_files::unreadable(path, &cause))?;
    if kind.is_dir() {
        return Ok((in_folder(path)?, 0));
    }
    if !kind.is_file() {
        let error = Diagnostic::error(format!("{} can be read only once", path.display()));
        return Err(error.help("save the trace as a file"));
    }
    if crate::base::source::is_source(path) {
        let error = Diagnostic::error(format!("{} is a program, not a trace", path.display()));
        return Err(error.help("use `gcs run`, or give its network with --topology"));
    }
    if has_actions(path)? { Ok((vec![path.to_path_buf()], 0)) } else { in_index(path) }
}

fn has_actions(path: &Path) -> Outcome<bool> {
    let (mut found, mut sampled) = (false, 0);
    user_files::each_line(path, |_, text| {
        let mut words = line::words(text).inspect(|_| sampled += 1);
        if let (Some(rank), Some(action)) = (words.next(), words.next()) {
            let is_word = action.chars().all(|it| it.is_ascii_alphabetic() || it == '_');
            let is_known = actions::names().any(|name| name.eq_ignore_ascii_case(action));
            found = if rank.parse::<u32>().is_ok() { is_word } else { is_known && rank.ends_with(char::is_numeric) };
        }
        Ok(if found || sampled >= 2 * SAMPLED_LINES { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    Ok(found)
}

/// The folder's files that hold actions. Others, such as notes and the index, are passed over.
fn in_folder(folder: &Path) -> Outcome<Vec<PathBuf>> {
    let entries = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.map_err(|cause| user_files::unreadable(folder, &cause))?;
    paths.sort();
    let mut files = Vec::new();
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with('.') || name.ends_with('~') || !path.is_file() {
            continue;
        }
        // A file that is no text is no rank's, but one that cannot be opened may be.
        std::fs::File::open(&path).map_err(|cause| user_files::unreadable(&path, &cause))?;
        if has_actions(&path).unwrap_or(false) {
            files.push(path);
        }
    }
    if files.is_empty() {
        return Err(Diagnostic::error(format!("no file in {} has the actions of a trace", folder.display()))
            .help("give the trace's index file, or the folder that has a file for each rank"));
    }
    Ok(files)
}

fn in_index(index: &Path) -> Outcome<(Vec<PathBuf>, u32)> {
    let (mut files, folder) = (IndexSet::new(), index.parent().unwrap_or(Path::new("")));
    user_files::each_line(index, |number, text| {
        let entry = text.trim();
        if !entry.is_empty() && !entry.starts_with('#') {
            files.insert(resolve(entry, folder).ok_or_else(|| {
                let error = Diagnostic::error("this line is neither an action nor the name of a file").help(
                    "a trace has lines such as `0 compute 1e9`; an index names files, from here or from its own folder",
                );
                input::locate(index, number as usize, text, text.len() - text.trim_start().len(), error)
            })?);
        }
        Ok(ControlFlow::Continue(()))
    })?;
    let listed = files.len() as u32;
    Ok((files.into_iter().collect(), listed))
}

/// The file that an index names: from the working folder, as in SimGrid, or else from the index's folder, dropping
/// leading folders until the file is found, since the trace may have been moved.
fn resolve(entry: &str, folder: &Path) -> Option<PathBuf> {
    let portable = entry.replace('\\', "/");
    let tails = portable.match_indices('/').map(|(slash, _)| &portable[slash + 1..]);
    let beside = [portable.as_str()].into_iter().chain(tails).map(|tail| folder.join(tail));
    [PathBuf::from(entry)].into_iter().chain(beside).find(|path| path.is_file())
}
