//! A file that is being read, and errors that point into it.

use std::path::{Path, PathBuf};

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::text_file;
use crate::lang::user_files;

/// The most characters of a word that an error quotes.
pub const LONGEST_WORD: usize = 40;

/// A file's path and its whole text.
#[derive(Debug)]
pub struct Input {
    pub path: PathBuf,
    pub text: String,
}

impl Input {
    pub fn read(path: &Path) -> Outcome<Input> {
        Ok(Input { path: path.to_path_buf(), text: user_files::read(path, text_file::MAX_DATA_BYTES)? })
    }

    /// Puts the file, line and column of the byte at `offset` before the message, and quotes that line in a note.
    pub fn locate(&self, offset: usize, error: Diagnostic) -> Diagnostic {
        locate(&self.path, 1, &self.text, offset, error)
    }

    /// Points the error at the start of `part`, which is a slice of this file's text.
    pub fn locate_part(&self, part: &str, error: Diagnostic) -> Diagnostic {
        self.locate(offset_of(part, &self.text), error)
    }
}

/// Where `part`, which is a slice of `text`, starts in it.
pub fn offset_of(part: &str, text: &str) -> usize {
    part.as_ptr().addr().saturating_sub(text.as_ptr().addr())
}

/// As [`Input::locate`], for a `text` that starts at `first_line` of the file.
pub fn locate(path: &Path, first_line: usize, text: &str, offset: usize, error: Diagnostic) -> Diagnostic {
    const SHOWN: usize = 120;
    let (before, after) = text.split_at(text.floor_char_boundary(offset));
    let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
    let (line, column) = (before.matches('\n').count() + first_line, before[line_start..].chars().count() + 1);
    let rest = after.lines().next().unwrap_or("");
    let shown: String =
        before[line_start..].chars().chain(rest.chars()).skip(column.saturating_sub(SHOWN / 2)).take(SHOWN).collect();
    let error = error.prefix(&format!("{}:{line}:{column}: ", path.display()));
    if shown.trim().is_empty() { error } else { error.note(format!("the line has: {}", shown.trim())) }
}
