//! Source lines, as reports name them.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::source::{Sources, Span};

/// Numbers the lines in the order in which they are first asked for.
pub struct Lines<'s> {
    sources: &'s Sources,
    numbers: FxHashMap<Option<Span>, usize>,
    /// Each `file:line`, with its text.
    lines: IndexMap<String, String>,
}

impl<'s> Lines<'s> {
    pub fn new(sources: &'s Sources) -> Self {
        Lines { sources, numbers: FxHashMap::default(), lines: IndexMap::new() }
    }

    pub fn number(&mut self, place: Option<Span>) -> usize {
        const LONGEST: usize = 100;
        *self.numbers.entry(place).or_insert_with(|| {
            let (name, text) = place.map_or(("before the program".to_string(), String::new()), |span| {
                let file = self.sources.file(span);
                let text = file.lines_around(Span { end: span.start, ..span }).trim().chars().take(LONGEST).collect();
                (format!("{}:{}", file.name, file.line_and_column(span).0), text)
            });
            self.lines.insert_full(name, text).0
        })
    }

    pub fn name(&self, number: usize) -> &str {
        self.lines.get_index(number).map_or("", |(name, _)| name)
    }

    pub fn text(&self, number: usize) -> &str {
        &self.lines[number]
    }
}
