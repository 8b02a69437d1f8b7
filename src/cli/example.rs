//! `gcs example`

use std::io::Write;
use std::path::Path;

use super::{Exit, refuse, unless_closed};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::lang::examples::{self, Example, File};
use crate::tools::files;

pub const HELP: &str = "\
It writes into the current folder, and never changes a file that is there.

Examples:
  gcs example
  gcs example broadcast";

#[derive(clap::Args)]
pub struct Arguments {
    /// The example to write out, with the files that it needs
    name: Option<String>,
    /// Write out all of them
    #[arg(long, conflicts_with = "name")]
    all: bool,
}

pub fn run(Arguments { name, all }: &Arguments, out: &mut impl Write) -> std::io::Result<Exit> {
    let chosen = match name {
        Some(name) => examples::find(name).map(std::slice::from_ref).ok_or_else(|| unknown(name)),
        None if *all => Ok(examples::ALL),
        None => return list(out).map(|()| Exit::Done),
    };
    let (chosen, missing) = match chosen.and_then(|chosen| Ok((chosen, missing_files(chosen)?))) {
        Ok(found) => found,
        Err(error) => return Ok(refuse(&error.into())),
    };
    for file in &missing {
        if let Err(error) = files::write(Path::new(&file.name), |out| out.write_all(file.text.as_bytes())) {
            refuse(&error.help("run this in a folder that you may write to").into());
            return Ok(Exit::Failed);
        }
    }
    let done = match missing.as_slice() {
        [] => "nothing to write".to_string(),
        files => format!("wrote {}", files.iter().map(|file| file.name.as_str()).collect::<Vec<_>>().join(", ")),
    };
    let next = if let [only] = chosen { format!("; run it with: gcs run {}", only.file().name) } else { String::new() };
    unless_closed(writeln!(out, "{done}{next}")).map(|()| Exit::Done)
}

fn list(out: &mut impl Write) -> std::io::Result<()> {
    let width = examples::ALL.iter().map(|example| example.name.len()).max().unwrap_or(0);
    examples::ALL.iter().try_for_each(|Example { name, topic, .. }| writeln!(out, "{name:<width$}  {topic}"))?;
    writeln!(out, "\n`gcs example NAME` writes one into this folder.")
}

fn unknown(name: &str) -> Diagnostic {
    let stem = Path::new(name).file_stem().map_or(String::new(), |stem| stem.to_string_lossy().to_lowercase());
    let names = || examples::ALL.iter().map(|example| example.name);
    let containing = names().filter(|known| stem.len() > 2 && known.contains(&stem));
    let error = Diagnostic::error(format!("there is no example `{name}`")).suggest(name, containing);
    error.suggest_near(&stem, names()).or_help("`gcs example` lists them")
}

/// The examples' files that are not in the current folder yet. Fails if one is there with other contents.
fn missing_files(chosen: &[Example]) -> Outcome<Vec<File>> {
    let (missing, present): (Vec<File>, Vec<File>) =
        examples::files(chosen).into_iter().partition(|file| Path::new(&file.name).symlink_metadata().is_err());
    let is_same = |file: &File| {
        Path::new(&file.name).is_file() && std::fs::read(&file.name).is_ok_and(|bytes| bytes == file.text.as_bytes())
    };
    match present.into_iter().find(|file| !is_same(file)) {
        Some(file) => Err(Diagnostic::error(format!("{} is here already, and differs from the example's", file.name))
            .note("nothing was written")
            .help("rename yours, or run this in another folder")),
        None => Ok(missing),
    }
}
