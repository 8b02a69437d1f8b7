//! Source lines, as reports name them.

use std::fmt::{Display, Formatter, Result};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Serialize;

use crate::base::diagnostic::clipped;
use crate::base::source::{Call, Sources, Span};

const LONGEST_LINE: usize = 240;
const LONGEST_EXCERPT: usize = 100;

#[derive(Serialize)]
pub struct Place {
    file: String,
    line: usize,
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    function: Option<String>,
}

/// The source line that a figure in a report is attributed to.
#[derive(Default, Serialize)]
pub struct Origin {
    /// `file:line`, or None for what no line has caused.
    pub place: Option<String>,
    /// In a replay without a `function`, the figure covers all lines with this action, and `place` is the first of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<String>,
    /// The function of a recorded program in whose source `place` lies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
}

impl Display for Origin {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match self {
            Origin { place: Some(place), function: Some(function), .. } => write!(out, "{place} in {function}"),
            _ => out.write_str(self.action.as_deref().or(self.place.as_deref()).unwrap_or("before the program")),
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Key<'s> {
    Line(&'s str, usize),
    Action(String),
    Call(&'s str, usize, &'s Call),
}

/// Numbers the lines in the order in which they are first asked for.
pub struct Places<'s> {
    sources: &'s Sources,
    numbers: FxHashMap<Span, u32>,
    lines: IndexMap<Key<'s>, Place, FxBuildHasher>,
    by_action: bool,
}

impl<'s> Places<'s> {
    pub fn new(sources: &'s Sources) -> Self {
        Places { sources, numbers: FxHashMap::default(), lines: IndexMap::default(), by_action: false }
    }

    /// Like [`Places::new`], but groups a recording's lines by action, since each of those lines runs only once.
    pub fn by_action(sources: &'s Sources) -> Self {
        Places { by_action: true, ..Places::new(sources) }
    }

    /// The number given to the line on which the span starts.
    pub fn number(&mut self, span: Option<Span>) -> Option<u32> {
        let span = span?;
        Some(*self.numbers.entry(span).or_insert_with(|| {
            let file = self.sources.file(span);
            let line = file.line_and_column(span).0;
            let entry = self.lines.entry(match &file.call {
                Some(call) => Key::Call(&file.name, line, call),
                None if self.by_action && file.lines_above.is_some() => {
                    Key::Action(self.sources.text(span).to_lowercase())
                }
                None => Key::Line(&file.name, line),
            });
            let (number, text) = (entry.index() as u32, file.lines_around(Span { end: span.start, ..span }).trim());
            entry.or_insert_with(|| {
                let is_work = file.call.as_ref().is_some_and(|call| call.action == "cpu");
                let text = clipped(&[if is_work { "the work before " } else { "" }, text].concat(), LONGEST_LINE);
                Place {
                    file: file.name.clone(),
                    line,
                    text,
                    function: file.call.as_ref().map(|it| it.function.clone()),
                }
            });
            number
        }))
    }

    pub fn origin(&self, number: Option<u32>) -> Origin {
        let found = number.and_then(|number| self.lines.get_index(number as usize));
        found.map_or_else(Origin::default, |(key, Place { file, line, function, .. })| Origin {
            place: Some(format!("{file}:{line}")),
            action: match key {
                Key::Action(action) | Key::Call(_, _, Call { action, .. }) => Some(action.clone()),
                Key::Line(..) => None,
            },
            function: function.clone(),
        })
    }

    /// The start of the line's text.
    pub fn excerpt(&self, number: Option<u32>) -> Option<String> {
        number.map(|number| clipped(&self.lines[number as usize].text, LONGEST_EXCERPT))
    }

    pub fn into_list(self) -> Vec<Place> {
        self.lines.into_values().collect()
    }
}
