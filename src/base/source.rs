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

#[derive(Clone, Debug)]
pub struct SourceFile {
    pub name: String,
    pub text: String,
    /// The offset that spans give to this file's first byte.
    pub start: usize,
    pub is_library: bool,
    /// If `text` is only one line of a recording: the number of lines above it.
    pub lines_above: Option<usize>,
}

impl SourceFile {
    /// The bytes of `text` that `span` covers.
    pub fn range(&self, span: Span) -> std::ops::Range<usize> {
        let end = (span.end as usize).saturating_sub(self.start).min(self.text.len());
        (span.start as usize - self.start).min(end)..end
    }

    /// The line and column, from 1, at which `span` starts.
    pub fn line_and_column(&self, span: Span) -> (usize, usize) {
        let before = &self.text[..self.range(span).start];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        (self.lines_above.unwrap_or(0) + before.matches('\n').count() + 1, before[line_start..].chars().count() + 1)
    }

    /// The whole lines that `span` touches.
    pub fn lines_around(&self, span: Span) -> &str {
        let range = self.range(span);
        let start = self.text[..range.start].rfind('\n').map_or(0, |newline| newline + 1);
        let end = self.text[range.end..].find('\n').map_or(self.text.len(), |newline| range.end + newline);
        &self.text[start..end]
    }
}

#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<SourceFile>,
}

impl Sources {
    pub fn add(&mut self, name: String, text: String, is_library: bool) -> &SourceFile {
        // The gap keeps a span at the end of one file out of the next.
        let start = self.files.last().map_or(0, |last| last.start + last.text.len() + 1);
        self.files.push(SourceFile { name, text, start, is_library, lines_above: None });
        &self.files[self.files.len() - 1]
    }

    /// Adds line `number` of a file that is too large to hold.
    pub fn add_line(&mut self, name: String, number: u32, text: String) -> &SourceFile {
        let index = self.files.len();
        self.add(name, text, false);
        self.files[index].lines_above = Some(number as usize - 1);
        &self.files[index]
    }

    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    pub fn file(&self, span: Span) -> &SourceFile {
        &self.files[self.files.partition_point(|file| file.start <= span.start as usize) - 1]
    }

    pub fn text(&self, span: Span) -> &str {
        let file = self.file(span);
        &file.text[file.range(span)]
    }

    /// `file:line:column`
    pub fn place(&self, span: Span) -> String {
        let file = self.file(span);
        let (line, column) = file.line_and_column(span);
        format!("{}:{line}:{column}", file.name)
    }
}
