//! Decodes text as people save it: in UTF-8, UTF-16 with a byte-order mark, or Latin-1, and with any line ends.

use std::borrow::Cow;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs::mem::decode_latin1;
use encoding_rs_io::DecodeReaderBytesBuilder;
use eolify::{IoExt, LF};

use crate::base::diagnostic::{Diagnostic, Outcome};

/// The size limit of a table or a network file, which is read whole.
pub const MAX_DATA_BYTES: usize = 200_000_000;
const MAX_LINE_BYTES: usize = 64_000_000;

/// The whole text of a `source` of at most `most` bytes. `path` names it in errors.
pub fn decode(source: impl Read, path: &Path, most: usize) -> Outcome<String> {
    let (mut source, mut bytes) = (source.take(most as u64 + 1), Vec::new());
    without_byte_order_mark(&mut source).read_to_end(&mut bytes).map_err(|cause| cannot_read(path, &cause))?;
    if source.limit() == 0 {
        let message = format!("{} is larger than {} MB", path.display(), most / 1_000_000);
        return Err(Diagnostic::error(message).help("check that it is the right file, or split it"));
    }
    if bytes.contains(&0) {
        return Err(not_text(path));
    }
    let text = String::from_utf8(bytes).unwrap_or_else(|other| decode_latin1(other.as_bytes()).into_owned());
    // Old Macs end lines with a carriage return alone.
    Ok(if text.contains('\n') { text } else { text.replace('\r', "\n") })
}

/// Decodes a source of any length, holding one line at a time.
pub struct Lines<'s> {
    reader: BufReader<Box<dyn Read + 's>>,
    /// The source's name in errors.
    path: &'s Path,
    line: Vec<u8>,
    number: i32,
}

impl<'s> Lines<'s> {
    pub fn new(source: impl Read + 's, path: &'s Path) -> Self {
        let with_line_feeds: Box<dyn Read> = Box::new(LF::wrap_reader(without_byte_order_mark(source)));
        Lines { reader: BufReader::new(with_line_feeds), path, line: Vec::new(), number: 0 }
    }

    /// The next line without its line end, and its number from 1.
    pub fn read(&mut self) -> Outcome<Option<(u32, Cow<'_, str>)>> {
        let Lines { reader, path, line, number } = self;
        line.clear();
        reader.take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', line).map_err(|cause| cannot_read(path, &cause))?;
        if line.is_empty() {
            return Ok(None);
        }
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        if line.len() > MAX_LINE_BYTES || line.contains(&0) {
            return Err(not_text(path));
        }
        let too_long = || Diagnostic::error(format!("{} has too many lines", path.display())).help("split it");
        *number = number.checked_add(1).ok_or_else(too_long)?;
        Ok(Some((number.unsigned_abs(), str::from_utf8(line).map_or_else(|_| decode_latin1(line), Cow::Borrowed))))
    }
}

/// Drops a byte-order mark, and turns the UTF-16 that one announces into UTF-8.
fn without_byte_order_mark(source: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

fn not_text(path: &Path) -> Diagnostic {
    Diagnostic::error(format!("{} is not a text file", path.display()))
        .help("check that it is the right file, and save it as UTF-8")
}

pub fn cannot_read(path: &Path, cause: &std::io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot read {}: {cause}", path.display()))
}

/// The folder that holds the file, which is `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(source: impl Read) -> Outcome<Vec<String>> {
        let (mut lines, mut texts) = (Lines::new(source, Path::new("f")), Vec::new());
        while let Some((number, text)) = lines.read()? {
            texts.push(text.into_owned());
            assert_eq!(number as usize, texts.len());
        }
        Ok(texts)
    }

    #[test]
    fn every_line_end_ends_one_line_even_between_two_reads() {
        let source = b"one\r".chain(&b"\ntwo\r\rthree\n\r\nfour"[..]);
        assert_eq!(lines(source).unwrap(), ["one", "two", "", "three", "", "four"]);
    }

    #[test]
    fn latin1_keeps_every_byte_and_leaves_other_lines_in_utf8() {
        assert_eq!(lines(&b"\xfc\x80\n\xc3\xbc\n"[..]).unwrap(), ["\u{fc}\u{80}", "\u{fc}"]);
        assert_eq!(decode(&b"\xfc\x80\r\n"[..], Path::new("f"), 4).unwrap(), "\u{fc}\u{80}\r\n");
    }

    #[test]
    fn a_nul_or_an_endless_line_is_no_text() {
        assert_eq!(lines(&b"one\nt\0o\n"[..]).unwrap_err().message, "f is not a text file");
        assert_eq!(lines(std::io::repeat(b'x')).unwrap_err().message, "f is not a text file");
    }
}
