//! Source files, and places in them.

/// Whether the file's name says that it is written in gcs.
pub fn is_source(path: &std::path::Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gcs"))
}

/// A stretch of source. Offsets count through all files of a [`Sources`], so a span needs no file number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Span { start: start as u32, end: end as u32 }
    }

    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct SourceFile {
    pub name: String,
    pub text: String,
    /// The offset that spans give to this file's first byte.
    pub start: usize,
    pub is_library: bool,
    /// If `text` is only one line of a recording: the number of lines above it.
    pub lines_above: Option<usize>,
    /// If `text` is a line of a recorded program: what the program did there.
    pub call: Option<Call>,
    /// Whether it is a file of a recording, whose text is not held. Its offsets count lines instead of bytes.
    counts_lines: bool,
}

impl SourceFile {
    /// The bytes of `text` that `span` covers.
    pub fn range(&self, span: Span) -> std::ops::Range<usize> {
        let end = (span.end as usize).saturating_sub(self.start).min(self.text.len());
        (span.start as usize - self.start).min(end)..end
    }

    /// The line and column, from 1, at which `span` starts.
    pub fn line_and_column(&self, span: Span) -> (usize, usize) {
        if self.counts_lines {
            return (span.start as usize - self.start + 1, 1);
        }
        let before = &self.text[..self.range(span).start];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        (self.lines_above.unwrap_or(0) + before.matches('\n').count() + 1, before[line_start..].chars().count() + 1)
    }

    /// The whole lines that `span` touches.
    pub fn lines_around(&self, span: Span) -> &str {
        &self.text[self.range(self.widened(span))]
    }

    /// The span of those lines.
    pub fn widened(&self, span: Span) -> Span {
        let range = self.range(span);
        let start = self.text[..range.start].rfind('\n').map_or(0, |newline| newline + 1);
        let end = self.text[range.end..].find('\n').map_or(self.text.len(), |newline| range.end + newline);
        Span::new(self.start + start, self.start + end)
    }
}

/// A line of a recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct Mark {
    /// An index into the recording's files.
    pub file: u32,
    /// Counted from 1.
    pub line: u32,
}

/// A line in the source of a recorded program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourceLine {
    pub file: String,
    pub line: u32,
    pub text: String,
    pub call: Call,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// The name of the recorded line in lower case, such as `mpi_send`, or `cpu` for the work before the call.
    pub action: String,
    pub function: String,
}

/// Leaves offsets for the source, and for the recorded lines that reports quote.
pub const MAX_RECORDED_LINES: u64 = 3_000_000_000;

/// The files that spans point into.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<SourceFile>,
    /// The files of the recording that the program replays, which are too large to hold.
    recorded: Vec<SourceFile>,
    /// The offsets that `recorded` takes up.
    recorded_offsets: std::ops::Range<usize>,
}

impl Sources {
    pub fn add(&mut self, name: String, text: String, is_library: bool) -> &SourceFile {
        let start = self.free_offset();
        self.files.push(SourceFile {
            name,
            text,
            start,
            is_library,
            lines_above: None,
            call: None,
            counts_lines: false,
        });
        &self.files[self.files.len() - 1]
    }

    fn free_offset(&self) -> usize {
        // The gap keeps a span at the end of one file out of the next.
        self.files.last().map_or(0, |last| last.start + last.text.len() + 1).max(self.recorded_offsets.end)
    }

    /// Gives each line of a recording a span. `files` has the name and the number of lines of each of its files.
    pub fn add_recording(&mut self, files: impl Iterator<Item = (String, u32)>) {
        let first = self.free_offset();
        let mut start = first;
        for (name, lines) in files {
            let text = String::new();
            self.recorded.push(SourceFile {
                name,
                text,
                start,
                is_library: false,
                lines_above: None,
                call: None,
                counts_lines: true,
            });
            start += lines as usize;
        }
        self.recorded_offsets = first..start;
    }

    pub fn span_of(&self, mark: Mark) -> Span {
        let offset = self.recorded[mark.file as usize].start + mark.line as usize - 1;
        Span::new(offset, offset)
    }

    /// The recorded line that `span` stands for. None for a span of text.
    pub fn mark_at(&self, span: Span) -> Option<Mark> {
        self.recorded_offsets.contains(&(span.start as usize)).then(|| {
            let file = position_of(&self.recorded, span);
            Mark { file: file as u32, line: self.recorded[file].line_and_column(span).0 as u32 }
        })
    }

    /// Adds line `number` of a file that is too large to hold.
    pub fn add_line(&mut self, name: String, number: u32, text: String, call: Option<Call>) -> &SourceFile {
        let index = self.files.len();
        self.add(name, text, false);
        self.files[index].lines_above = Some(number as usize - 1);
        self.files[index].call = call;
        &self.files[index]
    }

    /// The files whose text is held.
    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    pub fn file(&self, span: Span) -> &SourceFile {
        let files = if self.recorded_offsets.contains(&(span.start as usize)) { &self.recorded } else { &self.files };
        &files[position_of(files, span)]
    }

    pub fn text(&self, span: Span) -> &str {
        let file = self.file(span);
        &file.text[file.range(span)]
    }

    /// `file:line:column`, or `file:line` for a line of a recording.
    pub fn place(&self, span: Span) -> String {
        let file = self.file(span);
        let (line, column) = file.line_and_column(span);
        if file.counts_lines { format!("{}:{line}", file.name) } else { format!("{}:{line}:{column}", file.name) }
    }
}

/// Which of `files`, which are ordered by their offsets, holds `span`.
fn position_of(files: &[SourceFile], span: Span) -> usize {
    files.partition_point(|file| file.start <= span.start as usize) - 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recorded_lines_have_spans_between_those_of_text() {
        let mut sources = Sources::default();
        sources.add("before.gcs".into(), "a\nb".into(), false);
        sources.add_recording([("first".into(), 7), ("empty".into(), 0), ("last".into(), 2)].into_iter());
        let after = sources.add("after.gcs".into(), "c".into(), false).start;
        for (file, line, place) in [(0, 1, "first:1"), (0, 7, "first:7"), (2, 1, "last:1"), (2, 2, "last:2")] {
            let span = sources.span_of(Mark { file, line });
            assert_eq!((sources.place(span).as_str(), sources.text(span)), (place, ""));
            assert_eq!(sources.mark_at(span), Some(Mark { file, line }));
        }
        for (offset, place) in [(3, "before.gcs:2:2"), (after, "after.gcs:1:1")] {
            let span = Span::new(offset, offset);
            assert_eq!((sources.place(span).as_str(), sources.mark_at(span)), (place, None));
        }
    }
}
