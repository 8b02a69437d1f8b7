//! The `gcs` command.

mod backend;
mod calibrate;
mod completions;
mod example;
mod exec;
mod expectations;
mod explore;
mod fmt;
#[cfg(fuzzing)]
pub mod fuzzing;
mod interrupt;
mod invocation;
mod lsp;
mod options;
mod progress;
mod record;
mod repl;
mod replay;
mod run;
mod sweep;
mod test;
mod topology;
mod tune;
mod usage;
mod watch;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::base::diagnostic::{Diagnostic, Findings};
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
#[command(name = "gcs", version, after_help = "Example:\n  gcs example broadcast\n  gcs run broadcast.gcs")]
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
        /// Run again whenever a file that the run has read changes
        #[arg(long, conflicts_with = "backend")]
        watch: bool,
    },
    /// List the example programs, or write one out
    #[command(after_help = example::HELP)]
    Example(example::Arguments),
    /// Run an MPI program on this host, and record it for `gcs replay`
    #[command(after_help = "Example:\n  gcs record -o run -- mpirun -n 16 --oversubscribe ./app")]
    Record(record::Arguments),
    /// Run an MPI program on this host as if on a simulated network, and report its time
    #[command(
        after_help = "Example:\n  gcs exec --topology std:wide_area --explain -- mpirun -n 16 --oversubscribe ./app"
    )]
    Exec(exec::Arguments),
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
    #[command(after_help = "Example:\n  gcs explore broadcast.gcs -n 4 --runs 500")]
    Explore(explore::Arguments),
    /// Measure a real network, or fit a table of measurements, and write it as a topology
    #[command(after_help = calibrate::HELP)]
    Calibrate(calibrate::Arguments),
    /// Find the fastest of Open MPI's algorithms for a network, and write them as its rules
    #[command(after_help = tune::HELP)]
    Tune(tune::Arguments),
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
    /// Rewrite files in the standard style
    #[command(after_help = fmt::HELP)]
    Fmt(fmt::Arguments),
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
    /// Serve an editor, by the Language Server Protocol on standard input and output
    #[command(after_help = "Example, as the command in an editor's settings:\n  gcs lsp")]
    Lsp {
        /// Accepted because some editors pass it; it changes nothing
        #[arg(long)]
        stdio: bool,
    },
    /// Print a script with which a shell completes these commands
    #[command(after_help = completions::HELP)]
    Completions {
        /// The shell to write it for
        shell: clap_complete::Shell,
    },
}

/// Parses the command line. Exits the process on a usage error, `--help` or `--version`.
fn parse_arguments() -> Command {
    let mut commands = usage::with_signed_values(CommandLine::command());
    let matches = commands.try_get_matches_from_mut(std::env::args_os());
    let parsed = matches.and_then(|matches| CommandLine::from_arg_matches(&matches));
    let given = || commands.find_subcommand(std::env::args_os().nth(1)?);
    parsed.unwrap_or_else(|error| usage::advise(error, &commands, given()).exit()).command
}

/// Runs the command that the process's arguments ask for.
pub fn main() -> ExitCode {
    let command = parse_arguments();
    let mut out = std::io::BufWriter::new(std::io::stdout().lock());
    command.perform(&mut out).unwrap_or_else(|cause| {
        if cause.kind() != std::io::ErrorKind::BrokenPipe {
            let _ = writeln!(std::io::stderr(), "error: cannot write the output: {cause}");
        }
        ExitCode::from(Exit::Failed as u8)
    })
}

impl Command {
    fn perform(&self, out: &mut impl Write) -> std::io::Result<ExitCode> {
        let exit = match self {
            Command::Run { file, options, watch: true } => watch::run(file, options, out),
            Command::Run { file, options, watch: false } => run::run(file, options, out),
            Command::Example(arguments) => example::run(arguments, out),
            Command::Record(arguments) => return Ok(record::run(arguments)),
            Command::Exec(arguments) => exec::run(arguments, out),
            Command::Replay(arguments) => replay::run(arguments, out),
            Command::Sweep(arguments) => sweep::run(arguments, out),
            Command::Merge(arguments) => sweep::merge::run(arguments, out),
            Command::Explore(arguments) => explore::run(arguments, out),
            Command::Calibrate(arguments) => calibrate::run(arguments, out),
            Command::Tune(arguments) => tune::run(arguments, out),
            Command::Topology(arguments) => topology::run(arguments, out),
            Command::Repl(arguments) => repl::run(arguments, out),
            Command::Check { files } => check(files, out),
            Command::Fmt(arguments) => fmt::run(arguments, out),
            Command::Ir { file, library } => match Compiler::new().compile_file(file) {
                Ok(program) => out
                    .write_all(crate::lang::ir::listing::listing(&program.code, *library).as_bytes())
                    .map(|()| Exit::Done),
                Err(error) => Ok(refuse(&error)),
            },
            Command::Doc { name, source } => doc(name.as_deref(), *source, out),
            Command::Test { paths } => test::run(paths, out),
            Command::Lsp { .. } => lsp::run(out),
            Command::Completions { shell } => completions::run(*shell, CommandLine::command(), out),
        };
        exit.and_then(|exit| unless_closed(out.flush()).map(|()| ExitCode::from(exit as u8)))
    }
}

/// Ignores a broken pipe: a reader that stops early, such as `head`, is no failure.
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
    let manual = crate::tools::manual::Manual::new();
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

/// Shows diagnostics that point into no source.
fn tell(diagnostics: impl IntoIterator<Item = Diagnostic>) {
    diagnostics.into_iter().for_each(|diagnostic| show(&crate::Error::from(diagnostic).0));
}

fn show(findings: &Findings) {
    let _ = std::io::stderr().write_all(findings.render(takes_color(&std::io::stderr())).as_bytes());
}

/// Whether the stream is a terminal with colours, and `NO_COLOR` or the like does not say otherwise.
fn takes_color(stream: &impl anstream::stream::RawStream) -> bool {
    anstream::AutoStream::choice(stream) != anstream::ColorChoice::Never
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The words of each `gcs ...` among the examples of a help text, without what is for the shell.
    fn examples(help: &str) -> Vec<Vec<String>> {
        let lines = help.lines().skip_while(|line| !line.starts_with("Example")).skip(1);
        let words = |line: &str| {
            let command = line[line.find("gcs ").expect("an example runs gcs")..].split(['>', '|', ')']).next();
            shlex::split(command.unwrap()).unwrap()
        };
        lines.take_while(|line| !line.is_empty()).map(words).collect()
    }

    #[test]
    fn the_help_of_every_command_has_an_example_that_parses() {
        let all = CommandLine::command();
        for command in all.get_subcommands().chain([&all]) {
            let name = command.get_name();
            let examples = examples(&command.clone().render_long_help().to_string());
            assert!(examples.iter().any(|words| words[..2].iter().any(|word| word == name)), "{name} has no example");
            for words in examples {
                CommandLine::try_parse_from(&words).unwrap_or_else(|error| panic!("{words:?}: {error}"));
            }
        }
    }
}
