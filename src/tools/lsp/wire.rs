//! Messages as bytes. Unlike the reader of `lsp_server`, this one answers bad JSON, and trusts no announced length.

use std::io::{self, BufRead, Read, Write};

use lsp_server::{ErrorCode, Message, ResponseError};
use serde_json::json;

const LONGEST_HEADER: u64 = 4096;
const LONGEST_BODY: u64 = 256 << 20;

pub enum Frame {
    Message(Message),
    /// Something that is no message. It is written as an error response without an id.
    Malformed(ResponseError),
}

/// The next frame, or `None` at the end of the input. After an error, the start of the next one cannot be found.
pub fn read(input: &mut impl BufRead) -> io::Result<Option<Frame>> {
    let mut length = None;
    loop {
        let mut header = String::new();
        if input.take(LONGEST_HEADER).read_line(&mut header)? == 0 {
            return Ok(None);
        }
        match header.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("Content-Length") => length = value.trim().parse().ok(),
            None if header.trim().is_empty() => break,
            _ => {}
        }
    }
    let length = length.filter(|length| *length <= LONGEST_BODY);
    let length = length.ok_or_else(|| io::Error::other("a message has no usable Content-Length"))?;
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body)?;
    Ok(Some(serde_json::from_slice(&body).map(Frame::Message).unwrap_or_else(|cause| {
        let code = if cause.is_data() { ErrorCode::InvalidRequest } else { ErrorCode::ParseError };
        Frame::Malformed(super::refusal(code, cause))
    })))
}

pub fn write(frame: &Frame, output: &mut impl Write) -> io::Result<()> {
    match frame {
        Frame::Message(message) => message.write(output),
        Frame::Malformed(error) => {
            let body = json!({ "jsonrpc": "2.0", "id": null, "error": error }).to_string();
            write!(output, "Content-Length: {}\r\n\r\n{body}", body.len()).and_then(|()| output.flush())
        }
    }
}
