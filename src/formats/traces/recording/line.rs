//! Takes the words of a line one after the other.

use std::ops::{ControlFlow, Range};
use std::path::Path;

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::source::Mark;
use crate::base::units::LARGEST_EXACT;
use crate::formats::input;
use crate::lang::user_files;

pub const HEADER_LINES: u32 = 2;

/// A cursor over the words of one line of a recording.
#[derive(Clone)]
pub struct Line<'l> {
    path: &'l Path,
    pub mark: Mark,
    text: &'l str,
    /// The first word.
    pub name: &'l str,
    /// The word that was taken last.
    word: &'l str,
    /// The text after that word.
    rest: &'l str,
}

/// Visits the lines after the header, except blank ones.
pub fn each_call(path: &Path, file: u32, mut visit: impl FnMut(&mut Line) -> Outcome<()>) -> Outcome<()> {
    user_files::each_line(path, |number, text| {
        let mut line = Line::new(path, Mark { file, line: number }, text);
        if number > HEADER_LINES && !line.name.is_empty() {
            visit(&mut line)?;
        }
        Ok(ControlFlow::Continue(()))
    })
}

impl<'l> Line<'l> {
    pub fn new(path: &'l Path, mark: Mark, text: &'l str) -> Self {
        let mut line = Line { path, mark, text, name: "", word: text, rest: text };
        line.name = line.word();
        line
    }

    /// Takes the next word, which is empty at the end of the line.
    pub fn word(&mut self) -> &'l str {
        let rest = self.rest.trim_ascii_start();
        (self.word, self.rest) = rest.split_at(rest.find([' ', '\t']).unwrap_or(rest.len()));
        self.word
    }

    /// Takes the next word only if it is this one.
    pub fn takes(&mut self, word: &str) -> bool {
        self.rest.split_ascii_whitespace().next() == Some(word) && self.word() == word
    }

    pub fn rest(&mut self) -> &'l str {
        let (rest, end) = self.rest.split_at(self.rest.len());
        self.rest = end;
        rest.trim_ascii()
    }

    pub fn has_more(&self) -> bool {
        !self.rest.trim_ascii().is_empty()
    }

    pub fn end(&mut self) -> Outcome<()> {
        if self.word().is_empty() { Ok(()) } else { Err(self.fault("the line has to end before this")) }
    }

    /// An error that points at the word that was taken last.
    pub fn fault(&self, message: impl Into<String>) -> Diagnostic {
        let offset = input::offset_of(self.word, self.text);
        let error = Diagnostic::error(message).help("the recording is damaged; correct the line, or record it again");
        input::locate(self.path, self.mark.line as usize, self.text, offset, error)
    }

    /// Takes a number in the range. `what` names it in the error.
    pub fn within<T: std::str::FromStr + PartialOrd>(&mut self, range: Range<T>, what: &str) -> Outcome<T> {
        let number = self.word().parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| self.fault(format!("`{}` needs {what} here", self.name)))
    }

    pub fn amount(&mut self, what: &str) -> Outcome<u64> {
        self.within(0..LARGEST_EXACT, what)
    }

    pub fn bytes(&mut self) -> Outcome<u64> {
        self.amount("a number of bytes")
    }

    pub fn request(&mut self) -> Outcome<u64> {
        self.within(1..LARGEST_EXACT, "the number of a request")
    }

    pub fn rank(&mut self, ranks: u32) -> Outcome<u32> {
        self.within(0..ranks, "one of the communicator's ranks")
    }

    pub fn tag(&mut self) -> Outcome<u32> {
        self.within(0..u32::MAX, "a tag")
    }
}
