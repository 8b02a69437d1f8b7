//! `gcs lsp`: connects the language server to standard input and output.

use std::io::Write;
use std::sync::mpsc;
use std::thread;

use super::{Exit, tell};
use crate::base::diagnostic::Diagnostic;
use crate::lang::compile::STACK_BYTES;
use crate::tools::lsp::{serve, wire};

pub fn run(out: &mut impl Write) -> std::io::Result<Exit> {
    let ((to_server, incoming), (outgoing, from_server)) = (mpsc::channel(), mpsc::channel());
    // Never joined: after `exit`, it may still be waiting for input.
    thread::Builder::new().spawn(move || {
        let mut input = std::io::stdin().lock();
        let report = |cause| tell([Diagnostic::error(format!("cannot read the editor's messages: {cause}"))]);
        while let Ok(Some(frame)) = wire::read(&mut input).map_err(report)
            && to_server.send(frame).is_ok()
        {}
    })?;
    let server = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || serve(incoming, outgoing))?;
    from_server.iter().try_for_each(|frame| wire::write(&frame, out))?;
    Ok(if server.join().unwrap_or(false) { Exit::Done } else { Exit::Failed })
}
