//! Counts the calls that a warning names.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::base::diagnostic::counted;
use crate::base::source::Mark;

/// How often each call was met, and where first.
#[derive(Default)]
pub struct Tally(BTreeMap<String, (usize, Mark)>);

impl Tally {
    pub fn add(&mut self, call: String, mark: Mark) {
        self.0.entry(call).or_insert((0, mark)).0 += 1;
    }

    pub fn names(&self) -> Vec<&str> {
        self.0.keys().map(String::as_str).collect()
    }

    pub fn notes(&self, files: &[PathBuf]) -> impl Iterator<Item = String> {
        let note =
            |(name, &(count, first))| format!("{name}: {}, first at {}", counted(count, "time"), place(first, files));
        self.0.iter().map(note)
    }
}

pub fn place(mark: Mark, files: &[PathBuf]) -> String {
    format!("{}:{}", files[mark.file as usize].display(), mark.line)
}
