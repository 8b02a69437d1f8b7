//! Reading text as people save it.

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::ops::ControlFlow;
use std::path::{Component, Path};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use crate::base::diagnostic::{Diagnostic, Outcome};

/// For a table or a network, which is read whole.
pub const MAX_DATA_BYTES: usize = 200_000_000;

/// The text of a file of at most `most` bytes in UTF-8, UTF-16 with a byte-order mark, or Latin-1.
pub fn read(path: &Path, most: usize) -> Outcome<String> {
    let (mut file, mut bytes) =
        (open(path).map_err(|cause| unreadable(path, &cause))?.take(most as u64 + 1), Vec::new());
    without_mark(&mut file).read_to_end(&mut bytes).map_err(|cause| unreadable(path, &cause))?;
    if file.limit() == 0 {
        let message = format!("{} is larger than {} MB", path.display(), most / 1_000_000);
        return Err(Diagnostic::error(message).help("check that it is the right file, or split it"));
    }
    let text = utf8_or_latin1(bytes);
    if text.contains('\0') {
        return Err(not_text(path));
    }
    // Old Macs end lines with a carriage return alone.
    Ok(if text.contains('\n') { text } else { text.replace('\r', "\n") })
}

/// Hands each of a file's [`Lines`] to `visit`, until that breaks.
pub fn each_line(path: &Path, mut visit: impl FnMut(u32, &str) -> Outcome<ControlFlow<()>>) -> Outcome<()> {
    let mut lines = Lines::new(open(path).map_err(|cause| unreadable(path, &cause))?, path);
    while let Some((number, text)) = lines.read()?
        && visit(number, &text)?.is_continue()
    {}
    Ok(())
}

/// Takes the encodings and line ends that [`read`] takes, and holds only one line at a time.
pub struct Lines<'p, R> {
    reader: BufReader<DecodeReaderBytes<R, Vec<u8>>>,
    /// Names it in errors.
    path: &'p Path,
    line: Vec<u8>,
    number: i32,
    follows_return: bool,
}

impl<'p, R: Read> Lines<'p, R> {
    pub fn new(source: R, path: &'p Path) -> Self {
        let reader = BufReader::new(without_mark(source));
        Lines { reader, path, line: Vec::new(), number: 0, follows_return: false }
    }

    /// The next line, with its number from 1.
    pub fn read(&mut self) -> Outcome<Option<(u32, Cow<'_, str>)>> {
        const LONGEST_LINE: usize = 64_000_000;
        let Lines { reader, path, line, number, follows_return } = self;
        line.clear();
        loop {
            let bytes = reader.fill_buf().map_err(|cause| unreadable(path, &cause))?;
            let (stop, is_over) = (bytes.iter().position(|byte| matches!(byte, b'\n' | b'\r' | 0)), bytes.is_empty());
            let (length, end) = (stop.unwrap_or(bytes.len()), stop.map(|stop| bytes[stop]));
            line.extend_from_slice(&bytes[..length]);
            reader.consume(length + usize::from(stop.is_some()));
            if end == Some(0) || line.len() > LONGEST_LINE {
                return Err(not_text(path));
            }
            if end.is_none() && !is_over {
                continue;
            }
            let ends_return = std::mem::replace(follows_return, end == Some(b'\r')) && end == Some(b'\n');
            if !line.is_empty() || !(ends_return || is_over) {
                let too_long = || Diagnostic::error(format!("{} has too many lines", path.display())).help("split it");
                *number = number.checked_add(1).ok_or_else(too_long)?;
                let text =
                    str::from_utf8(line).map_or_else(|_| Cow::Owned(utf8_or_latin1(line.clone())), Cow::Borrowed);
                return Ok(Some((number.unsigned_abs(), text)));
            }
            if is_over {
                return Ok(None);
            }
        }
    }
}

/// The fuzzer's inputs name any path, and get only those in its working folder.
fn open(path: &Path) -> std::io::Result<File> {
    if cfg!(fuzzing) && !path.components().all(|part| matches!(part, Component::CurDir | Component::Normal(_))) {
        return Err(std::io::ErrorKind::PermissionDenied.into());
    }
    File::open(path)
}

fn not_text(path: &Path) -> Diagnostic {
    Diagnostic::error(format!("{} is not a text file", path.display()))
        .help("check that it is the right file, and save it as UTF-8")
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub fn unreadable(path: &Path, cause: &std::io::Error) -> Diagnostic {
    if cause.kind() != std::io::ErrorKind::NotFound {
        return Diagnostic::error(format!("cannot read {}: {cause}", path.display()));
    }
    let entries = std::fs::read_dir(folder_of(path)).into_iter().flatten().flatten();
    let mut names: Vec<String> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let error = Diagnostic::error(format!("there is no file {}", path.display()));
    if let Some(whole) = names.iter().find(|known| known.strip_suffix(".gcs") == Some(&name)) {
        return error.help(format!("did you mean `{whole}`?"));
    }
    let error = error.suggest_near(&name, names);
    match crate::lang::examples::find(&name) {
        Some(example) => error.or_help(format!("`gcs example {}` writes out the example of that name", example.name)),
        None => error,
    }
}

/// Drops a byte-order mark, and turns the UTF-16 that one announces into UTF-8.
fn without_mark<R: Read>(source: R) -> DecodeReaderBytes<R, Vec<u8>> {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

fn utf8_or_latin1(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|latin| latin.as_bytes().iter().copied().map(char::from).collect())
}
