//! The socket to one rank, and the file that keeps its lines.

use std::fs::OpenOptions;
use std::io::{ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::socket::{getsockopt, sockopt};
use nix::unistd::Pid;

use crate::base::diagnostic::Outcome;
use crate::tools::files::unwritable;

const BLOCK_BYTES: usize = 1 << 15;

pub struct Connection {
    socket: UnixStream,
    pub process: Pid,
    /// What has been read, of which the first `taken` bytes have been handed on.
    bytes: Vec<u8>,
    taken: usize,
    is_closed: bool,
}

impl Connection {
    pub fn new(socket: UnixStream) -> std::io::Result<Connection> {
        let process = Pid::from_raw(getsockopt(&socket, sockopt::PeerCredentials)?.pid());
        Ok(Connection { socket, process, bytes: Vec::new(), taken: 0, is_closed: false })
    }

    /// Moves the next whole line that has been read into `line`.
    pub fn take_line(&mut self, line: &mut String) -> bool {
        let rest = &self.bytes[self.taken..];
        let Some(length) = rest.iter().position(|&byte| byte == b'\n') else { return false };
        line.clear();
        line.push_str(&String::from_utf8_lossy(&rest[..length]));
        self.taken += length + 1;
        true
    }

    /// The whole lines that have been read and not taken.
    pub fn peek_lines(&self) -> impl Iterator<Item = &[u8]> {
        self.bytes[self.taken..].split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"))
    }

    /// Waits at most that long for more bytes, and says whether some have come.
    pub fn read(&mut self, patience: Duration) -> bool {
        let watched = &mut [PollFd::new(self.socket.as_fd(), PollFlags::POLLIN)];
        if self.is_closed || poll(watched, PollTimeout::try_from(patience).unwrap_or(PollTimeout::MAX)) != Ok(1) {
            return false;
        }
        self.bytes.drain(..std::mem::take(&mut self.taken));
        let mut block = [0; BLOCK_BYTES];
        match self.socket.read(&mut block) {
            Ok(count @ 1..) => self.bytes.extend_from_slice(&block[..count]),
            Err(cause) if cause.kind() == ErrorKind::Interrupted => return false,
            _ => self.is_closed = true,
        }
        !self.is_closed
    }

    /// Whether all that the rank will ever send has been read.
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// A rank that has gone is noticed when its lines are read.
    pub fn send(&mut self, numbers: &[i64]) {
        let count = numbers.len() as i64;
        let bytes: Vec<u8> = [count].iter().chain(numbers).flat_map(|number| number.to_ne_bytes()).collect();
        let _ = self.socket.write_all(&bytes);
    }
}

/// For each connection, whether its process has ended.
pub fn have_ended<'c>(connections: impl Iterator<Item = &'c Connection>) -> Vec<bool> {
    let mut watched: Vec<_> = connections.map(|it| PollFd::new(it.socket.as_fd(), PollFlags::empty())).collect();
    let _ = poll(&mut watched, PollTimeout::ZERO);
    watched.iter().map(|it| it.any() == Some(true)).collect()
}

/// A rank's lines as a recording has them. Its file is open only while a block is written, since ranks are many.
pub struct Transcript {
    pub path: PathBuf,
    pub lines: u32,
    unwritten: Vec<u8>,
}

impl Transcript {
    pub fn new(path: PathBuf) -> Transcript {
        Transcript { path, lines: 0, unwritten: Vec::new() }
    }

    pub fn push(&mut self, line: &str) -> Outcome<()> {
        self.lines = self.lines.saturating_add(1);
        self.unwritten.extend_from_slice(line.as_bytes());
        self.unwritten.push(b'\n');
        if self.unwritten.len() < BLOCK_BYTES { Ok(()) } else { self.flush() }
    }

    pub fn flush(&mut self) -> Outcome<()> {
        let file = OpenOptions::new().create(true).append(true).open(&self.path);
        file.and_then(|mut file| file.write_all(&self.unwritten)).map_err(|cause| unwritable(&self.path, cause))?;
        self.unwritten.clear();
        Ok(())
    }
}
