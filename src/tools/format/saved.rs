//! How a file was saved, so that its formatted text can be saved the same way.

use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16LE};

use crate::base::diagnostic::{Diagnostic, Outcome};

#[derive(Clone, Copy)]
pub struct Saved<'b> {
    byte_order_mark: &'b [u8],
    characters: Characters,
    /// Whether lines end in a carriage return alone, which decoding turns into a line feed.
    is_old_mac: bool,
}

#[derive(Clone, Copy)]
enum Characters {
    Utf8,
    Latin1,
    Utf16(fn(u16) -> [u8; 2]),
}

impl<'b> Saved<'b> {
    /// The way of saving that turns `text` back into the `bytes` that it was decoded from.
    pub fn of(bytes: &'b [u8], text: &str, path: &Path) -> Outcome<Self> {
        let (encoding, length) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
        let characters = match encoding {
            _ if encoding == UTF_8 && str::from_utf8(bytes).is_ok() => Characters::Utf8,
            _ if encoding == UTF_8 => Characters::Latin1,
            _ if encoding == UTF_16LE => Characters::Utf16(u16::to_le_bytes),
            _ => Characters::Utf16(u16::to_be_bytes),
        };
        let ways = [false, true].map(|is_old_mac| Saved { byte_order_mark: &bytes[..length], characters, is_old_mac });
        ways.into_iter().find(|way| way.encode(text) == bytes).ok_or_else(|| {
            Diagnostic::error(format!("{} has bytes that formatting would lose", path.display()))
                .help("save it as UTF-8")
        })
    }

    /// `text` may hold only ASCII and the characters of the original.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let text = if self.is_old_mac { &text.replace('\n', "\r") } else { text };
        let mut bytes = self.byte_order_mark.to_vec();
        match self.characters {
            Characters::Utf8 => bytes.extend(text.as_bytes()),
            Characters::Latin1 => bytes.extend(encoding_rs::mem::encode_latin1_lossy(text).iter()),
            Characters::Utf16(to_bytes) => bytes.extend(text.encode_utf16().flat_map(to_bytes)),
        }
        bytes
    }
}
