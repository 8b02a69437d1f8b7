//! Between byte offsets and the protocol's positions, which count lines and UTF-16 units.

use std::ops::Range;

use line_index::{LineCol, LineIndex, TextSize, WideEncoding, WideLineCol};
use lsp_types::Position;

use crate::base::source::{SourceFile, Span};

/// The text with a line feed for each carriage return that ends a line alone. Offsets stay the same.
pub fn with_line_feeds(text: &str) -> String {
    let mut fixed = text.to_string();
    for (at, _) in text.match_indices('\r').filter(|(at, _)| !text[at + 1..].starts_with('\n')) {
        fixed.replace_range(at..=at, "\n");
    }
    fixed
}

pub struct Lines<'t> {
    text: &'t str,
    /// The offset that spans give to the text's first byte.
    start: usize,
    index: LineIndex,
}

impl<'t> Lines<'t> {
    pub fn new(text: &'t str) -> Self {
        Lines { text, start: 0, index: LineIndex::new(&with_line_feeds(text)) }
    }

    pub fn of(file: &'t SourceFile) -> Self {
        Lines { start: file.start, ..Lines::new(&file.text) }
    }

    /// The offset in the text. A position past the end of its line, or of the text, means that end.
    pub fn offset(&self, Position { line, character }: Position) -> usize {
        let Some(bytes) = self.index.line(line).map(Range::<usize>::from) else { return self.text.len() };
        let content = self.text[bytes.clone()].trim_end_matches(['\r', '\n']);
        let wide = WideLineCol { line, col: character.min(content.len() as u32) };
        let column = self.index.to_utf8(WideEncoding::Utf16, wide).map_or(content.len(), |it| it.col as usize);
        bytes.start + content.floor_char_boundary(column)
    }

    fn position(&self, offset: usize) -> Position {
        let mut offset = self.text.floor_char_boundary(offset);
        // No position lies between a carriage return and its line feed.
        offset -= usize::from(self.text[..offset].ends_with('\r') && self.text[offset..].starts_with('\n'));
        let narrow @ LineCol { line, col } = self.index.line_col(TextSize::new(offset as u32));
        Position { line, character: self.index.to_wide(WideEncoding::Utf16, narrow).map_or(col, |wide| wide.col) }
    }

    pub fn range(&self, bytes: Range<usize>) -> lsp_types::Range {
        lsp_types::Range { start: self.position(bytes.start), end: self.position(bytes.end.max(bytes.start)) }
    }

    pub fn span(&self, span: Span) -> lsp_types::Range {
        let [start, end] = [span.start, span.end].map(|offset| (offset as usize).saturating_sub(self.start));
        self.range(start..end)
    }
}
