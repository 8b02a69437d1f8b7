//! Writes the lines, with their indentation, blank lines and comments.

use std::fmt::Write;

use unicode_width::UnicodeWidthStr;

use super::breaks::Breaks;
use super::pieces::{Bracket, Code, Comment, Role};
use super::{INDENT, MAX_INDENT, WIDTH, wrap};
use crate::tools::expectations;

/// The spaces between the longest code of a paragraph and its aligned comments.
const BEFORE_ALIGNED_COMMENT: usize = 3;
const BEFORE_OTHER_COMMENT: usize = 2;

/// The formatted text, unless it is larger than `most` bytes.
pub fn print(code: &Code, line_end: &str, most: usize) -> Option<String> {
    let mut breaks = Breaks::kept(code);
    let mut levels = Levels(vec![Level::default()]);
    let mut page = Page { text: String::new(), line_end, paragraph: Vec::new(), indent: 0 };
    let mut comments = code.comments.iter().peekable();
    let mut start = 1;
    while page.text.len() <= most {
        let piece = &code.pieces[start];
        let indent = levels.indent(code, start);
        let is_closer = matches!(piece.role, Role::Close(_));
        let takes_blank_lines = is_closer || code.starts_item(start);
        let mut is_first = piece.parent + 1 == start;
        while let Some(comment) = comments.next_if(|comment| comment.gap == start) {
            page.blank_line_if(comment.follows_blank_line && takes_blank_lines && !is_first);
            page.comment(comment, if is_closer { levels.innermost().inside } else { indent });
            is_first = false;
        }
        let Some(end) = wrap::fit(code, &mut breaks, start, indent) else { break };
        page.blank_line_if(piece.gap.had_blank_line && takes_blank_lines && !is_first && !is_closer);
        let mut line = String::new();
        for index in start..end {
            let piece = &code.pieces[index];
            line.extend([if index == start { "" } else { piece.gap.inline() }, piece.text]);
            levels.pass(code, index, indent);
        }
        line.push_str(code.line_ending(end));
        let comment = comments.next_if(|comment| comment.gap == end && comment.follows_code);
        page.line(indent, line, comment.map(|comment| comment.text));
        start = end;
    }
    page.end_paragraph();
    Some(page.text).filter(|text| text.len() <= most)
}

/// The indentations that belong to a pair of brackets.
#[derive(Default)]
struct Level {
    closer: usize,
    inside: usize,
    /// That of the line in which the current statement or item began.
    item: usize,
    /// That of the line of an `if`, `for` or the like whose block has not begun.
    header: Option<usize>,
}

/// The file's level, and one for each open bracket.
struct Levels(Vec<Level>);

impl Levels {
    fn innermost(&mut self) -> &mut Level {
        self.0.last_mut().expect("the file's level stays")
    }

    /// The indentation of a line that begins with this piece.
    fn indent(&mut self, code: &Code, index: usize) -> usize {
        let (level, piece) = (self.innermost(), &code.pieces[index]);
        let indent = match (piece.role, level.header) {
            (Role::Close(_), _) => level.closer,
            _ if code.starts_item(index) => level.inside,
            _ if piece.is_keyword(&["else"]) => level.item,
            // Twice as far, to set it off from the block.
            (_, Some(header)) => header + 2 * INDENT,
            (_, None) => level.item + INDENT,
        };
        indent.min(MAX_INDENT)
    }

    /// Moves past a piece, in a line of this indentation.
    fn pass(&mut self, code: &Code, index: usize, indent: usize) {
        let (level, piece) = (self.innermost(), &code.pieces[index]);
        if code.starts_item(index) {
            (level.item, level.header) = (indent, None);
        }
        match piece.role {
            Role::Open(bracket) => {
                let closer = level.header.take_if(|_| bracket == Bracket::Block).unwrap_or(indent);
                self.0.push(Level { closer, inside: (closer + INDENT).min(MAX_INDENT), item: indent, header: None });
            }
            Role::Close(_) => drop(self.0.pop()),
            _ if piece.starts_header() => level.header = level.header.or(Some(indent)),
            _ => {}
        }
    }
}

struct Page<'t> {
    text: String,
    line_end: &'t str,
    /// The latest lines, which share `indent` and have no blank line between them, with the comments at their ends.
    paragraph: Vec<(String, Option<&'t str>)>,
    indent: usize,
}

impl<'t> Page<'t> {
    fn line(&mut self, indent: usize, code: String, comment: Option<&'t str>) {
        if indent != self.indent {
            self.end_paragraph();
            self.indent = indent;
        }
        self.paragraph.push((code, comment));
    }

    /// Adds a comment on a line of its own, such that it neither becomes an expectation nor stops being one.
    fn comment(&mut self, comment: &Comment, indent: usize) {
        let indent = match comment.is_expectation {
            Some(true) => 0,
            Some(false) => indent.max(INDENT),
            None => indent,
        };
        self.line(indent, comment.text.to_string(), None);
    }

    fn blank_line_if(&mut self, is_wanted: bool) {
        if is_wanted {
            self.end_paragraph();
            self.text.push_str(self.line_end);
        }
    }

    /// Writes the paragraph. Its comments share a column, except for expectations and those that would pass the margin.
    fn end_paragraph(&mut self) {
        let Page { text, line_end, paragraph, indent } = self;
        let can_start_at = |column: usize, comment: &str| {
            *indent + column + comment.width() <= WIDTH && expectations::marks(comment).next().is_none()
        };
        let columns = paragraph.iter().filter_map(|(code, comment)| {
            let (comment, column) = ((*comment)?, code.width() + BEFORE_ALIGNED_COMMENT);
            can_start_at(column, comment).then_some(column)
        });
        let shared = columns.max().unwrap_or(0);
        for (code, comment) in paragraph.drain(..) {
            let spaces = match comment {
                Some(comment) if can_start_at(shared, comment) => {
                    shared.saturating_sub(code.width()).max(BEFORE_OTHER_COMMENT)
                }
                Some(_) => BEFORE_OTHER_COMMENT,
                None => 0,
            };
            let _ =
                write!(text, "{:indent$}{code}{:spaces$}{}{line_end}", "", "", comment.unwrap_or(""), indent = *indent);
        }
    }
}
