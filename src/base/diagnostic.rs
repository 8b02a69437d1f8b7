//! Errors and warnings as data, and the one place that prints them.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use ariadne::{Color, Config, IndexType, Label, Report, ReportKind, Source};

use crate::base::source::{Sources, Span};

/// The most bytes of source that a diagnostic quotes. More would bury the message.
const LONGEST_QUOTE: usize = 600;

/// Leaves out the middle of a text that holds a huge name or value, or very many lines.
pub fn shortened(text: impl Into<String>) -> String {
    const LONGEST_TEXT: usize = 8000;
    fn ends(text: &str, longest: usize) -> String {
        if text.len() <= longest {
            return text.to_string();
        }
        let (head, tail) = (text.floor_char_boundary(longest / 4), text.ceil_char_boundary(text.len() - longest / 8));
        format!("{} ... {}", &text[..head], &text[tail..])
    }
    ends(&text.into(), LONGEST_TEXT).split('\n').map(|line| ends(line, LONGEST_QUOTE)).collect::<Vec<_>>().join("\n")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub enum Severity {
    /// Something worth knowing that is no fault.
    Note,
    Warning,
    Error,
    /// An error that a higher limit, or a smaller input, would avoid.
    Limit,
}

impl Severity {
    pub fn title(self) -> &'static str {
        match self {
            Severity::Note => "note",
            Severity::Warning => "warning",
            Severity::Error | Severity::Limit => "error",
        }
    }
}

/// The kind of an error, for code that reacts to it and must not depend on the message's wording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub enum Cause {
    /// The run has reached its memory limit.
    Memory,
    /// An option names no param or topology, or gives a param the wrong kind of value.
    MistypedOption,
    /// An expression uses a name that is not declared.
    UnknownName,
    /// No fault: the run of a REPL stops where a further input would first count.
    EndOfInputs,
}

/// An error, warning or note. It is boxed to keep an [`Outcome`] small.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Details {
    pub severity: Severity,
    pub message: String,
    /// The places in the source, each with the text under it. The first is the main one.
    pub labels: Vec<(Span, String)>,
    pub notes: Vec<String>,
    /// The way forward for the user.
    pub help: Option<String>,
    pub cause: Option<Cause>,
}

pub type Outcome<T> = Result<T, Diagnostic>;

impl std::ops::Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl Diagnostic {
    #[cold]
    fn new(severity: Severity, message: String) -> Self {
        Diagnostic(Box::new(Details {
            severity,
            message: shortened(message),
            labels: Vec::new(),
            notes: Vec::new(),
            help: None,
            cause: None,
        }))
    }

    #[cold]
    pub fn error(message: impl Into<String>) -> Self {
        Self::new(Severity::Error, message.into())
    }

    #[cold]
    pub fn warning(message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, message.into())
    }

    #[cold]
    pub fn limit(message: impl Into<String>) -> Self {
        Self::new(Severity::Limit, message.into())
    }

    /// A diagnostic of [`Severity::Note`].
    pub fn remark(message: impl Into<String>) -> Self {
        Self::new(Severity::Note, message.into())
    }

    /// Puts `text` in front of the message.
    pub fn prefix(mut self, text: &str) -> Self {
        self.0.message = shortened([text, &self.0.message].concat());
        self
    }

    pub fn caused_by(mut self, cause: Cause) -> Self {
        self.0.cause = Some(cause);
        self
    }

    pub fn at(self, span: Span) -> Self {
        self.label(span, "here")
    }

    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.0.labels.push((span, shortened(text)));
        self
    }

    /// Adds a label that is shown before those already there.
    pub fn lead_with(mut self, span: Span, text: impl Into<String>) -> Self {
        self.0.labels.insert(0, (span, shortened(text)));
        self
    }

    pub fn note(mut self, text: impl Into<String>) -> Self {
        self.0.notes.push(shortened(text));
        self
    }

    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.0.help = Some(shortened(text));
        self
    }

    /// Offers the candidate nearest to a mistyped word, if one is near.
    pub fn suggest_near<S: AsRef<str>>(self, typed: &str, candidates: impl IntoIterator<Item = S>) -> Self {
        match nearest(typed, candidates) {
            Some(near) => self.help(format!("did you mean `{near}`?")),
            None => self,
        }
    }

    /// As `suggest_near`; with none near, it lists the candidates if they are few.
    pub fn suggest<S: AsRef<str>>(self, typed: &str, candidates: impl IntoIterator<Item = S>) -> Self {
        let owned: Vec<S> = candidates.into_iter().collect();
        let candidates: Vec<&str> = owned.iter().map(AsRef::as_ref).collect();
        let few = (1..=12).contains(&candidates.len());
        let listed = if few { self.or_help(format!("choose from `{}`", candidates.join("`, `"))) } else { self };
        listed.suggest_near(typed, candidates)
    }

    /// Gives `text` as the way forward, unless there is one already.
    pub fn or_help(self, text: impl Into<String>) -> Self {
        if self.help.is_some() { self } else { self.help(text) }
    }

    pub fn spans_mut(&mut self) -> impl Iterator<Item = &mut Span> {
        self.0.labels.iter_mut().map(|(span, _)| span)
    }

    pub fn labels_mut(&mut self) -> &mut [(Span, String)] {
        &mut self.0.labels
    }

    pub fn span(&self) -> Option<Span> {
        self.labels.first().map(|(span, _)| *span)
    }

    pub fn render(&self, sources: &Sources, colored: bool) -> String {
        let title = self.severity.title();
        let (color, title_color) = match self.severity {
            Severity::Note => (Color::Cyan, AnsiColor::Cyan),
            Severity::Warning => (Color::Yellow, AnsiColor::Yellow),
            Severity::Error | Severity::Limit => (Color::Red, AnsiColor::Red),
        };
        let style = if colored { title_color.on_default().bold() } else { Style::new() };
        let mut text = format!("{style}{title}{style:#}: {}\n", self.message);
        for (span, label) in &self.labels {
            text += &quote(sources, *span, label, colored.then_some(color));
        }
        for note in &self.notes {
            let _ = writeln!(text, "  note: {}", note.replace('\n', "\n        "));
        }
        if let Some(help) = &self.help {
            let _ = writeln!(text, "  help: {help}");
        }
        text
    }
}

/// The first line of `span`, underlined and headed by its place.
fn quote(sources: &Sources, span: Span, label: &str, color: Option<Color>) -> String {
    let file = sources.file(span);
    let first_line = sources.text(span).find(['\r', '\n']).map_or(span.end, |length| span.start + length as u32);
    let span = Span { end: first_line, ..span };
    let plain = || format!("  at {}: {label}\n", sources.place(span));
    if file.text.is_empty() || file.lines_around(span).len() > LONGEST_QUOTE {
        return plain();
    }
    // `renumber` needs a plain margin.
    let color = color.filter(|_| file.lines_above.is_none());
    let place = (file.name.as_str(), file.range(span));
    let mut underline = Label::new(place.clone()).with_message(label);
    if let Some(color) = color {
        underline = underline.with_color(color);
    }
    let config = Config::new().with_color(color.is_some()).with_index_type(IndexType::Byte);
    let report = Report::build(ReportKind::Advice, place).with_config(config).with_label(underline).finish();
    let mut drawn = Vec::new();
    let source = Source::from(file.text.as_str()).with_display_line_offset(file.lines_above.unwrap_or(0));
    if report.write((file.name.as_str(), source), &mut drawn).is_err() {
        return plain();
    }
    // The first line is ariadne's own title.
    let drawn = String::from_utf8_lossy(&drawn);
    drawn.lines().skip(1).map(|line| renumber(line.trim_end(), file.lines_above) + "\n").collect()
}

/// Ariadne counts the lines above an excerpt in its heading, but not in its margin.
fn renumber(drawn: &str, lines_above: Option<usize>) -> String {
    let Some(number) = lines_above.map(|above| (above + 1).to_string()) else { return drawn.to_string() };
    match drawn.strip_prefix(" 1") {
        Some(rest) => format!(" {number}{rest}"),
        None => drawn.chars().take(1).cycle().take(number.len() - 1).chain(drawn.chars()).collect(),
    }
}

/// The candidate with the least edit distance to `typed`, if about a third of its letters differ at most.
fn nearest<S: AsRef<str>>(typed: &str, candidates: impl IntoIterator<Item = S>) -> Option<String> {
    const LONGEST_COMPARED: usize = 100;
    if typed.len() > LONGEST_COMPARED {
        return None;
    }
    let lowered = typed.to_lowercase();
    let distance = |candidate: &str| {
        (strsim::osa_distance(&lowered, &candidate.to_lowercase()), strsim::osa_distance(typed, candidate))
    };
    let length = typed.chars().count();
    let tolerance = (length / 3).max(usize::from(length > 1));
    let scored = candidates.into_iter().map(|name| (distance(name.as_ref()), name));
    let near = scored.filter(|(distance, _)| distance.0 <= tolerance && distance.1 > 0);
    near.map(|(distance, name)| (distance, name.as_ref().to_string())).min().map(|(_, name)| name)
}

/// A count with its noun: "1 rank", "2 ranks".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first `characters` of the text, with dots if it had more.
pub fn clipped(text: &str, characters: usize) -> String {
    text.char_indices().nth(characters).map_or_else(|| text.to_string(), |(end, _)| format!("{}...", &text[..end]))
}

/// Sorted ranks as ranges: "0-3, 7, 9-12".
fn rank_list(ranks: &[u32]) -> String {
    const SHOWN_RANGES: usize = 6;
    let runs: Vec<&[u32]> = ranks.chunk_by(|a, b| a + 1 == *b).collect();
    let show = |run: &&[u32]| if let [first, .., last] = run { format!("{first}-{last}") } else { run[0].to_string() };
    let shown: Vec<String> = runs.iter().take(SHOWN_RANGES).map(show).collect();
    let rest: usize = runs.iter().skip(SHOWN_RANGES).map(|run| run.len()).sum();
    shown.join(", ") + &if rest > 0 { format!(" and {rest} more") } else { String::new() }
}

/// Names a set of ranks: "rank 3", "ranks 0-3, 7".
pub fn on_ranks(mut ranks: Vec<u32>) -> String {
    ranks.sort_unstable();
    ranks.dedup();
    format!("rank{} {}", if ranks.len() == 1 { "" } else { "s" }, rank_list(&ranks))
}

/// Diagnostics with the source that they point into.
#[derive(Clone)]
pub struct Findings {
    pub diagnostics: Vec<Diagnostic>,
    pub sources: std::sync::Arc<Sources>,
}

impl Findings {
    pub fn has(&self, cause: Cause) -> bool {
        self.diagnostics.iter().any(|it| it.cause == Some(cause))
    }

    pub fn render(&self, colored: bool) -> String {
        const SHOWN: usize = 50;
        let mut parts: Vec<String> =
            self.diagnostics.iter().take(SHOWN).map(|it| it.render(&self.sources, colored)).collect();
        if self.diagnostics.len() > SHOWN {
            parts.push(format!("and {} more\n", self.diagnostics.len() - SHOWN));
        }
        parts.join("\n")
    }
}
