//! Inputs from a file, a pipe or a paste.

use std::io::{BufRead, Write};

use super::{Exit, Repl, is_command, is_unfinished};
use crate::syntax::typing::may_take_else;

/// Goes on after a refused input, and gives the status of the first.
pub fn converse(repl: &mut Repl, out: &mut impl Write) -> std::io::Result<Exit> {
    let lines = std::io::stdin().lock().split(b'\n').map_while(Result::ok);
    answer_all(repl, lines.map(|line| String::from_utf8_lossy(&line).trim_start_matches('\u{feff}').to_string()), out)
}

pub fn answer_all(repl: &mut Repl, lines: impl Iterator<Item = String>, out: &mut impl Write) -> std::io::Result<Exit> {
    let (mut lines, mut exit) = (lines.peekable(), Exit::Done);
    while !repl.has_quit
        && let Some(mut input) = lines.next()
    {
        let is_else = |line: &String| line.trim_start().split([' ', '\t', '{']).next() == Some("else");
        while let Some(line) = match () {
            () if is_unfinished(&input) => lines.next_if(|line| !is_command(line)),
            () if may_take_else(&input) => lines.next_if(is_else),
            () => None,
        } {
            input.extend(["\n", &line]);
        }
        let status = repl.answer(&input, out)?;
        exit = if exit == Exit::Done { status } else { exit };
    }
    Ok(exit)
}
