//! Inputs from a file, a pipe or a paste.

use std::io::Write;
use std::path::Path;

use super::{Exit, Repl, is_command, is_unfinished};
use crate::base::text_file::Lines;
use crate::cli::refuse;
use crate::lang::compile::MAX_FILE_BYTES;
use crate::lang::syntax::typing::{may_take_else, opened_brackets};

/// Above this many bytes, an unfinished input is reparsed only once its brackets close, not after each line.
const LONGEST_REPARSED: usize = 4000;

/// Answers all of standard input. Goes on after a refused input, and returns the status of the first refusal.
pub fn converse(repl: &mut Repl, out: &mut impl Write) -> std::io::Result<Exit> {
    let (mut lines, mut fault) = (Lines::new(std::io::stdin().lock(), Path::new("standard input")), None);
    let read = std::iter::from_fn(|| match lines.read() {
        Ok(line) => line.map(|(_, text)| text.into_owned()),
        Err(error) => fault.replace(error).and(None),
    });
    let exit = answer_all(repl, read.fuse(), out)?;
    let last = fault.map_or(Exit::Done, |error| refuse(&error.into()));
    Ok(if exit == Exit::Done { last } else { exit })
}

pub fn answer_all(repl: &mut Repl, lines: impl Iterator<Item = String>, out: &mut impl Write) -> std::io::Result<Exit> {
    let (mut lines, mut exit) = (lines.peekable(), Exit::Done);
    while !repl.has_quit
        && let Some(mut input) = lines.next()
    {
        let is_else = |line: &String| line.trim_start().split([' ', '\t', '{']).next() == Some("else");
        let mut open = opened_brackets(&input);
        while let Some(line) = match () {
            () if input.len() > MAX_FILE_BYTES => None,
            () if (open > 0 && input.len() > LONGEST_REPARSED) || is_unfinished(&input) => {
                lines.next_if(|line| !is_command(line))
            }
            () if may_take_else(&input) => lines.next_if(is_else),
            () => None,
        } {
            open += opened_brackets(&line);
            input.extend(["\n", &line]);
        }
        let status = repl.answer(&input, out)?;
        exit = if exit == Exit::Done { status } else { exit };
    }
    Ok(exit)
}
