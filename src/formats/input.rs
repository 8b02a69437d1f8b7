//! A file that is being read, and errors that point into it.

use std::path::{Path, PathBuf};

use crate::diagnostic::{Diagnostic, Outcome};
use crate::text_file;

const MAX_BYTES: usize = 200_000_000;

#[derive(Debug)]
pub struct Input {
    pub path: PathBuf,
    pub text: String,
}

impl Input {
    pub fn read(path: &Path) -> Outcome<Input> {
        Ok(Input { path: path.to_path_buf(), text: text_file::read(path, MAX_BYTES)? })
    }

    /// Leads the message with the place of that byte, and adds the line.
    pub fn locate(&self, offset: usize, error: Diagnostic) -> Diagnostic {
        locate(&self.path, 1, &self.text, offset, error)
    }

    /// The same for a part of the text itself.
    pub fn locate_part(&self, part: &str, error: Diagnostic) -> Diagnostic {
        self.locate(part.as_ptr().addr().saturating_sub(self.text.as_ptr().addr()), error)
    }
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
