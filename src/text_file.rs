//! Reading text as people save it.

use std::io::Read;
use std::path::Path;

use crate::diagnostic::{Diagnostic, Outcome};

/// The text of a file of at most `most` bytes in UTF-8, UTF-16 with a byte-order mark, or Latin-1.
pub fn read(path: &Path, most: usize) -> Outcome<String> {
    let mut bytes = Vec::new();
    let reading = std::fs::File::open(path).and_then(|file| file.take(most as u64 + 1).read_to_end(&mut bytes));
    reading.map_err(|cause| unreadable(path, &cause))?;
    if bytes.len() > most {
        let message = format!("{} is larger than {} MB", path.display(), most / 1_000_000);
        return Err(Diagnostic::error(message).help("check that it is the right file, or split it"));
    }
    let text = decode(bytes);
    if text.contains('\0') {
        let error = Diagnostic::error(format!("{} is not a text file", path.display()));
        return Err(error.help("check that it is the right file, and save it as UTF-8"));
    }
    // Old Macs end lines with a carriage return alone.
    Ok(if text.contains('\n') { text } else { text.replace('\r', "\n") })
}

pub fn unreadable(path: &Path, cause: &std::io::Error) -> Diagnostic {
    if cause.kind() != std::io::ErrorKind::NotFound {
        return Diagnostic::error(format!("cannot read {}: {cause}", path.display()));
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<String> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    Diagnostic::error(format!("there is no file {}", path.display()))
        .suggest_near(&path.file_name().unwrap_or_default().to_string_lossy(), names)
}

fn decode(bytes: Vec<u8>) -> String {
    let utf16 = |units: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&units.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    match bytes.as_slice() {
        [0xff, 0xfe, units @ ..] => utf16(units, u16::from_le_bytes),
        [0xfe, 0xff, units @ ..] => utf16(units, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] => String::from_utf8_lossy(rest).into_owned(),
        _ => {
            String::from_utf8(bytes).unwrap_or_else(|latin| latin.as_bytes().iter().copied().map(char::from).collect())
        }
    }
}
