//! The formatter behind `gcs fmt`.
//!
//! It works on a flat list of tokens, so no nesting can overflow the stack. `pieces` reads that list and spaces it,
//! `breaks` keeps the author's line breaks where the style has a place for them, and `print` indents line after line,
//! while `wrap` splits those that are too long.
//!
//! A second pass changes nothing, because `wrap` adds only breaks that `breaks` keeps, and judges a line by nothing but
//! its own pieces and indentation.

mod breaks;
#[cfg(test)]
mod examples;
mod pieces;
mod print;
#[cfg(test)]
mod properties;
mod reader;
pub mod saved;
mod wrap;

use crate::base::diagnostic::Diagnostic;
use crate::base::source::Sources;
use crate::lang::compile::MAX_FILE_BYTES;
use crate::lang::syntax;
use pieces::Code;

/// The columns that a line of code may take.
const WIDTH: usize = 120;
/// The columns of one level of indentation.
const INDENT: usize = 2;
/// Lines are indented no further, and not wrapped there. That keeps the size of the result linear.
const MAX_INDENT: usize = 80;

/// `text` in the one style, with the line ends of its first line. The spans of errors are byte offsets into `text`.
pub fn format(text: &str) -> Result<String, Vec<Diagnostic>> {
    let code = read(text)?;
    let is_crlf = text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    let Some(formatted) = print::print(&code, if is_crlf { "\r\n" } else { "\n" }, MAX_FILE_BYTES) else {
        let message = format!("once formatted, it would be larger than {} MB", MAX_FILE_BYTES / 1_000_000);
        return Err(vec![Diagnostic::error(message).help("split it into files that import each other")]);
    };
    if formatted != text && !read(&formatted).is_ok_and(|after| after.means_the_same_as(&code)) {
        let error = Diagnostic::error("formatting would change its meaning or its comments");
        return Err(vec![error.help("this is a bug in gcs; please report it with the file")]);
    }
    Ok(formatted)
}

fn read(text: &str) -> Result<Code<'_>, Vec<Diagnostic>> {
    let mut errors = Vec::new();
    syntax::parse_file(Sources::default().add(String::new(), text.to_string(), false), &mut errors);
    errors.sort_by_key(Diagnostic::span);
    if errors.is_empty() { Ok(reader::read(text)) } else { Err(errors) }
}
