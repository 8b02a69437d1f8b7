//! The command line as a function, for the fuzzer in `.fuzz/`.

use std::process::ExitCode;

use clap::Parser;

use super::CommandLine;

/// A command that is parsed once and run many times.
pub struct Command(super::Command);

impl Command {
    /// Parses the words after `gcs`.
    pub fn new(words: &str) -> Command {
        Command(CommandLine::parse_from(["gcs"].into_iter().chain(words.split_whitespace())).command)
    }

    /// Runs the command, and returns its exit status and standard output.
    pub fn run(&self) -> std::io::Result<(ExitCode, Vec<u8>)> {
        let mut out = Vec::new();
        Ok((self.0.perform(&mut out)?, out))
    }
}
