//! The user's text in a page: names, and the source lines that other data refers to by number.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Serialize;

use crate::source::{Sources, Span};

pub const LONGEST_NAME: usize = 120;
const LONGEST_LINE: usize = 240;

pub fn clipped(text: &str, characters: usize) -> String {
    text.char_indices().nth(characters).map_or_else(|| text.to_string(), |(end, _)| format!("{}…", &text[..end]))
}

#[derive(Serialize, PartialEq, Eq, Hash)]
pub struct Place {
    file: String,
    line: usize,
    text: String,
}

pub struct Places<'s> {
    sources: &'s Sources,
    lines: IndexSet<Place, FxBuildHasher>,
    numbers: FxHashMap<Span, u32>,
}

impl<'s> Places<'s> {
    pub fn new(sources: &'s Sources) -> Self {
        Places { sources, lines: IndexSet::default(), numbers: FxHashMap::default() }
    }

    /// That of the line on which the span starts.
    pub fn number(&mut self, span: Option<Span>) -> Option<u32> {
        let span = span?;
        Some(*self.numbers.entry(span).or_insert_with(|| {
            let file = self.sources.file(span);
            let text = clipped(file.lines_around(Span { end: span.start, ..span }).trim(), LONGEST_LINE);
            self.lines.insert_full(Place { file: file.name.clone(), line: file.line_and_column(span).0, text }).0 as u32
        }))
    }

    pub fn into_list(self) -> Vec<Place> {
        self.lines.into_iter().collect()
    }
}
