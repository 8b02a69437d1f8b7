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
    by_action: bool,
}

impl<'s> Lines<'s> {
    pub fn new(sources: &'s Sources) -> Self {
        Lines { sources, numbers: FxHashMap::default(), lines: IndexMap::new(), by_action: false }
    }

    /// A line of a recording runs only once, so here all its lines with one action count as one, named for that.
    pub fn by_action(sources: &'s Sources) -> Self {
        Lines { by_action: true, ..Lines::new(sources) }
    }

    pub fn number(&mut self, place: Option<Span>) -> usize {
        const LONGEST: usize = 100;
        *self.numbers.entry(place).or_insert_with(|| {
            let (name, text) = place.map_or(("before the program".to_string(), String::new()), |span| {
                let file = self.sources.file(span);
                let text = file.lines_around(Span { end: span.start, ..span }).trim().chars().take(LONGEST).collect();
                let name = format!("{}:{}", file.name, file.line_and_column(span).0);
                match self.by_action && file.lines_above.is_some() {
                    true => (self.sources.text(span).to_lowercase(), format!("first at {name}")),
                    false => (name, text),
                }
            });
            let entry = self.lines.entry(name);
            let number = entry.index();
            entry.or_insert(text);
            number
        })
    }

    pub fn name(&self, number: usize) -> &str {
        self.lines.get_index(number).map_or("", |(name, _)| name)
    }

    pub fn text(&self, number: usize) -> &str {
        &self.lines[number]
    }
}
