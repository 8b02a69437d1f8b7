//! Better error messages than clap's own, for common mistakes on the command line.

use clap::Command;
use clap::error::{ContextKind, ContextValue, ErrorKind};

/// The `value_name`s of the options that take a number.
const NUMBERS: [&str; 6] = ["N", "S", "SIZE", "TIME", "MONEY", "I/N|auto"];

/// Makes `--seed -1` and `--max-time -5ms` bad values, and not unknown options.
pub fn with_signed_values(command: Command) -> Command {
    command.mut_subcommands(with_signed_values).mut_args(|option| {
        let is_number = matches!(option.get_value_names(), Some([name]) if NUMBERS.contains(&name.as_str()));
        if is_number { option.allow_hyphen_values(true) } else { option }
    })
}

/// Adds a tip to clap's error for a file given as the command, another command's option, or a param typed as an option.
pub fn advise(mut error: clap::Error, all: &Command, given: Option<&Command>) -> clap::Error {
    let word = |kind| error.get(kind).map(ContextValue::to_string).unwrap_or_default();
    let (subcommand, argument) = (word(ContextKind::InvalidSubcommand), word(ContextKind::InvalidArg));
    let unknown = argument.strip_prefix("--").filter(|_| error.kind() == ErrorKind::UnknownArgument);
    let has_it = |command: &&Command| command.get_arguments().any(|option| option.get_long() == unknown);
    let takes_params = given.is_some_and(|it| it.get_arguments().any(|option| option.get_short() == Some('p')));
    let is_unlike_any = error.get(ContextKind::SuggestedArg).is_none();
    let tip = match (unknown, all.get_subcommands().find(has_it)) {
        _ if subcommand.ends_with(".gcs") => format!("to simulate it, use 'gcs run {subcommand}'"),
        (Some(_), Some(other)) => format!("it is an option of 'gcs {}'", other.get_name()),
        (Some(name), None) if takes_params && is_unlike_any => format!("if it is a param, use '-p {name}=VALUE'"),
        _ => return error,
    };
    error.remove(ContextKind::SuggestedArg);
    error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    error
}
