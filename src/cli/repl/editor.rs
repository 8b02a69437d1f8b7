//! Inputs from a terminal, with history, completion and colours.

use std::borrow::Cow;
use std::io::Write;
use std::path::PathBuf;

use anstyle::{AnsiColor, Style};
use etcetera::BaseStrategy;
use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::error::ReadlineError;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{ColorMode, CompletionType, Config, Context, Editor};

use super::commands::{COMMANDS, full_name};
use super::{Exit, Repl, is_command, is_unfinished, piped};
use crate::cli::takes_color;
use crate::lang::syntax::token::keywords;
use crate::lang::syntax::typing::{Class, classify};

const PROMPT: &str = "gcs> ";
const HISTORY_LENGTH: usize = 2000;

#[derive(Default)]
struct Assistant {
    names: Vec<String>,
    topologies: Vec<String>,
    files: FilenameCompleter,
}

fn history_file() -> Option<PathBuf> {
    let places = etcetera::choose_base_strategy().ok()?;
    let folder = places.state_dir().unwrap_or_else(|| places.data_dir()).join("gcs");
    std::fs::create_dir_all(&folder).ok().map(|()| folder.join("history"))
}

pub fn converse(repl: &mut Repl, out: &mut impl Write) -> std::io::Result<Exit> {
    let colors = if takes_color(&std::io::stdout()) { ColorMode::Enabled } else { ColorMode::Disabled };
    let config = Config::builder().color_mode(colors).completion_type(CompletionType::List);
    let editor = config.max_history_size(HISTORY_LENGTH).and_then(|config| Editor::with_config(config.build()));
    let mut editor: Editor<Assistant, FileHistory> = editor.map_err(std::io::Error::other)?;
    // A history that cannot be read or written is no reason to stop.
    let history = history_file();
    history.iter().for_each(|file| drop(editor.load_history(file)));
    writeln!(out, "gcs {}, with {}. Type :help for help.", env!("CARGO_PKG_VERSION"), repl.session.size())?;
    out.flush()?;
    while !repl.has_quit {
        let (names, topologies) = (repl.session.names.clone(), repl.session.topology_names.clone());
        editor.set_helper(Some(Assistant { names, topologies, ..Assistant::default() }));
        let input = match editor.readline(PROMPT) {
            Ok(input) => input,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => break,
            Err(ReadlineError::Io(cause)) if cause.kind() == std::io::ErrorKind::InvalidData => continue,
            Err(cause) => return Err(std::io::Error::other(cause)),
        };
        if !input.trim().is_empty() && editor.add_history_entry(&input).is_ok() {
            history.iter().for_each(|file| drop(editor.append_history(file)));
        }
        // A paste is one input, so that its functions may come in any order, unless there are commands in it.
        match input.lines().any(is_command) {
            true => piped::answer_all(repl, input.lines().map(str::to_string), out)?,
            false => repl.answer(&input, out)?,
        };
    }
    Ok(Exit::Done)
}

impl Completer for Assistant {
    type Candidate = Pair;

    fn complete(&self, line: &str, position: usize, _: &Context) -> rustyline::Result<(usize, Vec<Pair>)> {
        let before = &line[..position];
        let stem = before.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_' || c == '.');
        let start = before[stem.len()..].rfind("..").map_or(stem.len(), |range| stem.len() + range + 2);
        let fitting = |start: usize, words: Vec<&str>| {
            let mut words: Vec<&str> = words.into_iter().filter(|word| word.starts_with(&before[start..])).collect();
            words.sort_unstable();
            words.dedup();
            (
                start,
                words
                    .into_iter()
                    .map(|word| Pair { display: word.into(), replacement: word.into() })
                    .collect::<Vec<_>>(),
            )
        };
        let first_word = before.trim_start().split_once(' ').map(|(word, _)| word);
        Ok(match first_word.filter(|word| is_command(word)).and_then(full_name) {
            None if first_word.is_none() && is_command(before) => {
                fitting(before.len() - before.trim_start().len(), COMMANDS.map(|(name, ..)| name).into())
            }
            Some(":load" | ":save" | ":view") => self.files.complete_path(line, position)?,
            Some(":topology") => {
                let (start, files) = self.files.complete_path(line, position)?;
                let (_, names) = fitting(start, self.topologies.iter().map(String::as_str).collect());
                (start, names.into_iter().chain(files).collect())
            }
            Some(":ranks") => fitting(start, vec!["auto"]),
            Some(":reset") => fitting(start, vec!["ranks"]),
            _ if first_word == Some("import") && before.matches('"').count() == 1 => {
                self.files.complete_path(line, position)?
            }
            // At the start of a line, Tab indents.
            _ if before.rsplit('\n').next().is_some_and(|it| it.trim().is_empty()) => {
                (position, vec![Pair { display: String::new(), replacement: "  ".into() }])
            }
            _ => fitting(start, self.names.iter().map(String::as_str).chain(keywords()).collect()),
        })
    }
}

impl Highlighter for Assistant {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        let command = || vec![(0..line.find(char::is_whitespace).unwrap_or(line.len()), Class::Keyword)];
        let (mut painted, mut done) = (String::new(), 0);
        for (range, class) in if is_command(line) { command() } else { classify(line) } {
            let style = match class {
                Class::Keyword => AnsiColor::Magenta.on_default(),
                Class::Number => AnsiColor::Cyan.on_default(),
                Class::Text => AnsiColor::Green.on_default(),
                Class::Comment => Style::new().dimmed(),
                Class::Invalid => AnsiColor::Red.on_default(),
            };
            painted += &format!("{}{style}{}{style:#}", &line[done..range.start], &line[range.clone()]);
            done = range.end;
        }
        (painted + &line[done..]).into()
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        kind != CmdKind::MoveCursor
    }
}

impl Validator for Assistant {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        Ok(if is_unfinished(context.input()) { ValidationResult::Incomplete } else { ValidationResult::Valid(None) })
    }
}

impl rustyline::hint::Hinter for Assistant {
    type Hint = String;
}

impl rustyline::Helper for Assistant {}
