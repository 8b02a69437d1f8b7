//! The lexer for one line of GOAL.

use crate::base::diagnostic::{Diagnostic, clipped};
use crate::formats::input::LONGEST_WORD;

/// A result whose error comes with its byte offset in the line.
pub type Parsed<T> = Result<T, (usize, Diagnostic)>;

pub struct Words<'l> {
    line: &'l str,
    /// Where the next word starts.
    pub offset: usize,
    /// The offset of a `/*` that has not been closed. It is 0 for a comment from an earlier line.
    pub open_comment: Option<usize>,
}

impl<'l> Words<'l> {
    pub fn new(line: &'l str, is_in_comment: bool) -> Self {
        let mut words = Words { line, offset: 0, open_comment: is_in_comment.then_some(0) };
        words.skip_blanks();
        words
    }

    fn skip_blanks(&mut self) {
        let mut rest = &self.line[self.offset..];
        loop {
            if self.open_comment.is_some() {
                let after = rest.split_once("*/").map(|(_, after)| after);
                (rest, self.open_comment) = (after.unwrap_or(""), self.open_comment.filter(|_| after.is_none()));
            }
            rest = rest.trim_start();
            let Some(inside) = rest.strip_prefix("/*") else { break };
            (self.open_comment, rest) = (Some(self.line.len() - rest.len()), inside);
        }
        let is_comment = rest.starts_with("//") || rest.starts_with('#');
        self.offset = self.line.len() - if is_comment { 0 } else { rest.len() };
    }

    /// The next word: a name, a number or one other character. It is empty at the end of the line.
    pub fn peek(&self) -> &'l str {
        let rest = &self.line[self.offset..];
        let Some(first) = rest.chars().next() else { return rest };
        let goes_on = |next: char| match first {
            '0'..='9' | '-' => next.is_ascii_digit() || next == '.',
            _ => is_name(rest) && (next.is_alphanumeric() || next == '_'),
        };
        let end = rest.char_indices().skip(1).find(|&(_, next)| !goes_on(next));
        &rest[..end.map_or(rest.len(), |(end, _)| end)]
    }

    pub fn take(&mut self) -> &'l str {
        let word = self.peek();
        self.offset += word.len();
        self.skip_blanks();
        word
    }

    /// Takes the next word if it is this one, in any letter case.
    pub fn skip(&mut self, keyword: &str) -> bool {
        self.peek().eq_ignore_ascii_case(keyword) && !self.take().is_empty()
    }

    pub fn expect(&mut self, keyword: &str) -> Parsed<()> {
        if self.skip(keyword) { Ok(()) } else { Err(self.unexpected(&format!("`{keyword}`"))) }
    }

    pub fn unexpected(&self, wanted: &str) -> (usize, Diagnostic) {
        let found = match self.peek() {
            "" => "the line ends".to_string(),
            word => format!("found `{}`", clipped(word, LONGEST_WORD)),
        };
        (self.offset, Diagnostic::error(format!("expected {wanted}, but {found}")))
    }

    /// Takes a whole number up to `most`. `what` names it in errors.
    pub fn number(&mut self, what: &str, most: u64) -> Parsed<u64> {
        let word = self.peek();
        if word.is_empty() || !word.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(self.unexpected(&format!("{what} as a whole number")));
        }
        let number = word.parse().ok().filter(|&number| number <= most);
        let number = number.ok_or_else(|| (self.offset, Diagnostic::error(format!("{what} can be {most} at most"))))?;
        self.take();
        Ok(number)
    }
}

pub fn is_name(word: &str) -> bool {
    word.starts_with(|first: char| first.is_alphabetic() || first == '_')
}
