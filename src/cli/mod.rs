//! The `gcs` command.

mod backend;
mod calibrate;
mod expectations;
mod explore;
mod files;
mod options;
mod progress;
mod record;
mod repl;
mod replay;
mod run;
mod sweep;
mod test;
mod topology;

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::diagnostic::Findings;
use crate::{Compiler, Status};

/// The exit statuses, which never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Done = 0,
    Failed = 1,
    BadInput = 2,
    Deadlock = 3,
    Limit = 4,
    Interrupted = 130,
}

impl From<Status> for Exit {
    fn from(status: Status) -> Exit {
        match status {
            Status::Ok => Exit::Done,
            Status::Failed => Exit::Failed,
            Status::Deadlock => Exit::Deadlock,
            Status::Limit => Exit::Limit,
        }
    }
}

/// Predicts how long message-passing programs take on the networks that you describe.
#[derive(Parser)]
#[command(name = "gcs", version)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Simulate a program, and report its time
    #[command(after_help = "Example:\n  gcs run broadcast.gcs -n 8 -p bytes=4MB --model tcp")]
    Run {
        /// A .gcs file
        file: PathBuf,
        #[command(flatten)]
        options: run::RunOptions,
    },
    /// Run an MPI program on this host, and record it for `gcs replay`
    #[command(after_help = "Example:\n  gcs record -o run -- mpirun -n 16 --oversubscribe ./app")]
    Record(record::Arguments),
    /// Simulate a recorded run, and report its time
    #[command(after_help = "Example:\n  gcs replay trace.txt --topology std:wide_area --using bcast=hierarchical")]
    Replay(replay::Arguments),
    /// Run a program for many values of its options, and compare the runs
    #[command(after_help = sweep::HELP)]
    Sweep(sweep::Arguments),
    /// Show the stored results of a sweep, or of all its shards together
    #[command(after_help = "Example:\n  gcs merge broadcast.*-of-16.jsonl --csv times.csv")]
    Merge(sweep::merge::Arguments),
    /// Rerun a program under other orders of events, to find races
    #[command(after_help = "Example:\n  gcs explore farm.gcs -n 3")]
    Explore(explore::Arguments),
    /// Measure a real network, or fit a table of measurements, and write it as a topology
    #[command(after_help = calibrate::HELP)]
    Calibrate(calibrate::Arguments),
    /// Describe a network
    #[command(after_help = "Example:\n  gcs topology broadcast.gcs --route 'lab[0][1]' 'lab[2][0]'")]
    Topology(topology::Arguments),
    /// Try statements on all ranks, one input at a time
    #[command(after_help = "Example:\n  gcs repl broadcast.gcs -n 8")]
    Repl(repl::Arguments),
    /// Report all errors of the files, and run nothing
    #[command(after_help = "Example:\n  gcs check broadcast.gcs")]
    Check {
        /// One or more .gcs files
        #[arg(required = true)]
        files: Vec<PathBuf>,
    },
    /// List the instructions that a file compiles to
    #[command(after_help = "Example:\n  gcs ir broadcast.gcs")]
    Ir {
        /// A .gcs file
        file: PathBuf,
        /// Also list the library functions that it uses
        #[arg(long)]
        library: bool,
    },
    /// Describe a built-in or library function, or all of them
    #[command(after_help = "Example:\n  gcs doc bcast\n  gcs doc --source bcast > my_bcast.gcs")]
    Doc {
        /// Such as bcast, barrier or uniform
        name: Option<String>,
        /// Print its code, with all that it needs, to copy and change
        #[arg(long, requires = "name")]
        source: bool,
    },
    /// Run files against the expectations in their comments
    #[command(after_help = test::HELP)]
    Test {
        /// Files, or folders to search for .gcs files
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    },
}

/// Runs the command that the process's arguments ask for.
pub fn main() -> ExitCode {
    let command = CommandLine::parse().command;
    let mut out = std::io::BufWriter::new(std::io::stdout().lock());
    let outcome = match command {
        Command::Run { file, options } => run::run(&file, &options, &mut out),
        Command::Record(arguments) => return record::run(&arguments),
        Command::Replay(arguments) => replay::run(&arguments, &mut out),
        Command::Sweep(arguments) => sweep::run(&arguments, &mut out),
        Command::Merge(arguments) => sweep::merge::run(&arguments, &mut out),
        Command::Explore(arguments) => explore::run(&arguments, &mut out),
        Command::Calibrate(arguments) => calibrate::run(&arguments, &mut out),
        Command::Topology(arguments) => topology::run(&arguments, &mut out),
        Command::Repl(arguments) => repl::run(&arguments, &mut out),
        Command::Check { files } => check(&files, &mut out),
        Command::Ir { file, library } => match Compiler::new().compile_file(file) {
            Ok(program) => {
                out.write_all(crate::ir::listing::listing(&program.code, library).as_bytes()).map(|()| Exit::Done)
            }
            Err(error) => Ok(refuse(&error)),
        },
        Command::Doc { name, source } => doc(name.as_deref(), source, &mut out),
        Command::Test { paths } => test::run(&paths, &mut out),
    };
    let exit = outcome.and_then(|exit| unless_closed(out.flush()).map(|()| exit)).unwrap_or_else(|cause| {
        if cause.kind() != std::io::ErrorKind::BrokenPipe {
            let _ = writeln!(std::io::stderr(), "error: cannot write the output: {cause}");
        }
        Exit::Failed
    });
    ExitCode::from(exit as u8)
}

/// A reader that has seen enough, such as `head`, is no failure.
fn unless_closed(written: std::io::Result<()>) -> std::io::Result<()> {
    written.or_else(|cause| if cause.kind() == std::io::ErrorKind::BrokenPipe { Ok(()) } else { Err(cause) })
}

fn check(files: &[PathBuf], out: &mut impl Write) -> std::io::Result<Exit> {
    let mut exit = Exit::Done;
    for file in files {
        match Compiler::new().compile_file(file) {
            Ok(_) => writeln!(out, "{}: no errors", file.display()).and_then(|()| out.flush())?,
            Err(error) => exit = refuse(&error),
        }
    }
    Ok(exit)
}

fn doc(name: Option<&str>, source: bool, out: &mut impl Write) -> std::io::Result<Exit> {
    let manual = crate::manual::Manual::new();
    let text = match name {
        Some(name) if source => manual.source(name),
        Some(name) => manual.page(name),
        None => Ok(manual.reference()),
    };
    match text {
        Ok(text) => unless_closed(out.write_all(text.as_bytes())).map(|()| Exit::Done),
        Err(error) => Ok(refuse(&error.into())),
    }
}

fn refuse(error: &crate::Error) -> Exit {
    show(&error.0);
    Exit::BadInput
}

fn show(findings: &Findings) {
    let _ = std::io::stderr().write_all(findings.render(takes_color(&std::io::stderr())).as_bytes());
}

fn takes_color(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}
