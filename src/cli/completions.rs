//! `gcs completions`

use std::io::Write;

use clap::builder::PossibleValuesParser;
use clap::{Arg, Command};
use clap_complete::Shell;

use super::{Exit, unless_closed};
use crate::Model;
use crate::lang::examples;

pub const HELP: &str = "\
Examples:
  source <(gcs completions bash)    # in ~/.bashrc
  source <(gcs completions zsh)     # in ~/.zshrc, after compinit
  gcs completions fish | source     # in ~/.config/fish/config.fish";

/// Makes bash complete `gcs run <Tab>` with file names. The generated function alone would offer the options.
const BASH_FILES_FIRST: &str = r#"
_gcs_files_first() {
    _gcs "$@"
    if [[ -z $2 && ${COMPREPLY[*]: -1} == -* ]]; then COMPREPLY=(); fi
}
complete -F _gcs_files_first -o bashdefault -o default gcs
"#;

pub fn run(shell: Shell, commands: Command, out: &mut impl Write) -> std::io::Result<Exit> {
    let mut commands = commands.mut_subcommands(|command| {
        let name = command.get_name().to_string();
        command.mut_args(|argument| with_choices(&name, argument))
    });
    // `clap_complete` panics on a write error, so it writes to a buffer.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut commands, "gcs", &mut script);
    if shell == Shell::Bash {
        script.extend(BASH_FILES_FIRST.bytes());
    }
    unless_closed(out.write_all(&script)).map(|()| Exit::Done)
}

/// Adds the names that clap does not know, because gcs checks them itself.
fn with_choices(command: &str, argument: Arg) -> Arg {
    let choices: Vec<&str> = match (command, argument.get_id().as_str()) {
        ("example", "name") => examples::ALL.iter().map(|example| example.name).collect(),
        (_, "model") => Model::NAMES.map(|(name, _)| name).into(),
        _ => return argument,
    };
    argument.value_parser(PossibleValuesParser::new(choices))
}
