//! `gcs fmt`

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use super::{Exit, refuse, tell, unless_closed};
use crate::Error;
use crate::base::diagnostic::{Diagnostic, Findings, Outcome};
use crate::base::source::Sources;
use crate::base::text_file;
use crate::lang::compile::MAX_FILE_BYTES;
use crate::lang::user_files;
use crate::tools::files;
use crate::tools::format::{format, saved::Saved};

pub const HELP: &str = "\
Example:
  gcs fmt broadcast.gcs
  gcs fmt --check .";

#[derive(clap::Args)]
pub struct Arguments {
    /// Files, folders to search for .gcs files, or - for standard input
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Change nothing, but name the files that would change, and fail if there are any
    #[arg(long)]
    check: bool,
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> std::io::Result<Exit> {
    let mut exit = Exit::Done;
    for path in &arguments.paths {
        match files_named_by(path) {
            Ok(files) => {
                for file in files {
                    exit = exit.max(format_file(&file, arguments.check, out)?);
                }
            }
            Err(error) => exit = refuse(&error.into()),
        }
    }
    Ok(exit)
}

fn is_standard_input(path: &Path) -> bool {
    path.as_os_str() == "-"
}

fn files_named_by(path: &Path) -> Outcome<Vec<PathBuf>> {
    let files = if is_standard_input(path) { vec![path.to_path_buf()] } else { files::sources_at(path)? };
    if files.is_empty() {
        let error = Diagnostic::error(format!("there is no .gcs file under {}", path.display()));
        return Err(error.help("name another folder, or the files themselves"));
    }
    Ok(files)
}

fn format_file(path: &Path, only_checks: bool, out: &mut impl Write) -> std::io::Result<Exit> {
    let name = if is_standard_input(path) { Path::new("<stdin>") } else { path };
    let both = read(path).map_err(Error::from).and_then(|bytes| Ok((formatted(&bytes, name)?, bytes)));
    let (after, before) = match both {
        Ok(both) => both,
        Err(error) => return Ok(refuse(&error)),
    };
    if only_checks && after != before {
        unless_closed(writeln!(out, "{}", name.display()).and_then(|()| out.flush()))?;
        return Ok(Exit::Failed);
    }
    if is_standard_input(path) && !only_checks {
        unless_closed(out.write_all(&after))?;
    } else if after != before
        && let Err(error) = files::write(path, |file| file.write_all(&after))
    {
        tell([error.help("it is unchanged; check that its folder is writable and has room")]);
        return Ok(Exit::Failed);
    }
    Ok(Exit::Done)
}

/// Stops one byte past the limit, which is enough for decoding to refuse the file.
fn read(path: &Path) -> Outcome<Vec<u8>> {
    let (most, mut bytes) = (MAX_FILE_BYTES as u64 + 1, Vec::new());
    let read = match is_standard_input(path) {
        true => std::io::stdin().take(most).read_to_end(&mut bytes),
        false => File::open(path).and_then(|file| file.take(most).read_to_end(&mut bytes)),
    };
    read.map(|_| bytes).map_err(|cause| user_files::unreadable(path, &cause))
}

fn formatted(bytes: &[u8], name: &Path) -> Result<Vec<u8>, Error> {
    let text = text_file::decode(bytes, name, MAX_FILE_BYTES)?;
    let saved = Saved::of(bytes, &text, name)?;
    let formatted = format(&text).map_err(|diagnostics| {
        let named = |error: Diagnostic| match error.span() {
            Some(_) => error,
            None => error.prefix(&format!("cannot format {}: ", name.display())),
        };
        let mut sources = Sources::default();
        sources.add(name.display().to_string(), text.clone(), false);
        Error(Findings { diagnostics: diagnostics.into_iter().map(named).collect(), sources: sources.into() })
    })?;
    let bytes = saved.encode(&formatted);
    if bytes.len() > MAX_FILE_BYTES {
        let message = format!("once formatted, {} would be too large in its encoding", name.display());
        return Err(Diagnostic::error(message).help("save it as UTF-8, or split it").into());
    }
    Ok(bytes)
}
