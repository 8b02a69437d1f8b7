//! `gcs repl`

mod commands;
mod editor;
mod flags;
mod piped;

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use super::options::{NetworkOptions, SimulationOptions};
use super::progress::ProgressLine;
use super::{Exit, show};
use crate::base::diagnostic::Findings;
use crate::lang::syntax::typing;
use crate::tools::repl::{Change, Refusal, Session};
use crate::worlds::sim::Settings;

/// Set by Ctrl-C.
static INTERRUPT: AtomicBool = AtomicBool::new(false);

#[derive(clap::Args)]
pub struct Arguments {
    /// A .gcs file to load first
    file: Option<PathBuf>,
    #[command(flatten)]
    options: SimulationOptions,
}

struct Repl {
    session: Session,
    /// The initial settings, which `:reset` restores.
    settings: Settings,
    network: NetworkOptions,
    on_terminal: bool,
    has_quit: bool,
}

/// The text to print for an input, or why the input was refused.
type Reply = Result<String, Refusal>;

pub fn run(Arguments { file, options }: &Arguments, out: &mut impl Write) -> std::io::Result<Exit> {
    let on_terminal = std::io::stdin().is_terminal();
    let mut settings = options.settings(Path::new(""));
    if on_terminal && ctrlc::set_handler(|| INTERRUPT.store(true, Ordering::Relaxed)).is_ok() {
        settings.limits.interrupt = Some(&INTERRUPT);
    }
    let session = Session::new(settings.clone(), options.network.topology_file(Path::new("")));
    let mut repl = Repl { session, settings, network: options.network.clone(), on_terminal, has_quit: false };
    let opening = match file {
        Some(file) => repl.change(Change::Load(file)).and_then(|text| repl.session.check_params().map(|()| text)),
        None => repl.change(Change::Restart),
    };
    match present(opening, out)? {
        Exit::Done if on_terminal => editor::converse(&mut repl, out),
        Exit::Done => piped::converse(&mut repl, out),
        failure => Ok(failure),
    }
}

/// Prints the reply, and returns the exit status that `gcs run` would have had.
fn present(reply: Reply, out: &mut impl Write) -> std::io::Result<Exit> {
    match reply {
        Ok(text) => out.write_all(text.as_bytes()).and_then(|()| out.flush()).map(|()| Exit::Done),
        Err(Refusal { findings, status, output }) => {
            output.iter().try_for_each(|line| writeln!(out, "{line}")).and_then(|()| out.flush())?;
            show(&findings);
            Ok(status.map_or(Exit::BadInput, Exit::from))
        }
    }
}

fn is_command(input: &str) -> bool {
    input.trim_start().strip_prefix(':').is_some_and(|rest| !rest.trim_start().starts_with(']'))
}

fn is_unfinished(input: &str) -> bool {
    !is_command(input) && typing::is_unfinished(input)
}

impl Repl {
    fn answer(&mut self, input: &str, out: &mut impl Write) -> std::io::Result<Exit> {
        INTERRUPT.store(false, Ordering::Relaxed);
        let reply = match input.trim() {
            text if text.lines().all(|line| line.trim().is_empty() || line.trim().starts_with('#')) => {
                Ok(String::new())
            }
            text if is_command(text) => self.command(text),
            word @ ("help" | "quit" | "exit") => self.change(Change::Type(word)).map_err(|mut refusal| {
                for error in &mut refusal.findings.diagnostics {
                    *error = error.clone().help("`:help` lists the commands, and `:quit` leaves");
                }
                refusal
            }),
            _ => self.change(Change::Type(input.trim_end())),
        };
        present(reply, out)
    }

    fn change(&mut self, change: Change) -> Reply {
        let line = ProgressLine::new();
        let mut answer = self.session.apply(change, Some(&|progress| line.update(&progress)))?;
        drop(line);
        show(&Findings { diagnostics: std::mem::take(&mut answer.remarks), sources: Default::default() });
        Ok(answer.to_string())
    }
}
