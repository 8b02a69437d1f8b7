//! A trace's actions, sorted by rank into one temporary file.
//!
//! Each rank has a chain of blocks there, and reads it with one block in memory. So neither the length of a trace,
//! nor the order of its lines, nor the number of its files decides what a replay takes. A rank's last block stays in
//! memory, and a short trace needs no file. The file has no name, and ends with the process.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Action;
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::source::Mark;

/// The memory for the buffers of all ranks together, each of which holds one block.
const BUFFER_BYTES: usize = 4 << 20;

/// Where a block lies. A block starts with the link to the next, and no length means that there is none.
#[derive(Clone, Copy, Default)]
struct Link {
    offset: u64,
    length: u64,
}

impl Link {
    fn to_bytes(self) -> [u8; 16] {
        (u128::from(self.offset) << 64 | u128::from(self.length)).to_le_bytes()
    }

    fn from_bytes(bytes: [u8; 16]) -> Link {
        let both = u128::from_le_bytes(bytes);
        Link { offset: (both >> 64) as u64, length: both as u64 }
    }
}

/// The blocks of one rank.
#[derive(Clone, Default)]
struct Chain {
    first: Link,
    /// The offset of the last block in the file, whose link is filled in when another follows.
    last: Option<u64>,
    /// The encoded actions after the last block, which are still in memory.
    rest: Vec<u8>,
}

/// A sequence of entries for each rank, each entry with its line in the trace.
pub struct Spool<T = Action> {
    chains: Vec<Chain>,
    /// For each file of the trace, the highest line that has been pushed.
    last_lines: Vec<u32>,
    block_bytes: usize,
    file: Option<Mutex<File>>,
    holds: PhantomData<T>,
}

fn failure(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("cannot keep the trace's actions in {}: {cause}", std::env::temp_dir().display()))
        .help("make room there, or name another folder in TMPDIR")
}

impl Default for Spool {
    fn default() -> Self {
        Spool::new(0)
    }
}

impl<T: Serialize> Spool<T> {
    pub fn new(ranks: u32) -> Self {
        let block_bytes = (BUFFER_BYTES / ranks.max(1) as usize).clamp(256, 16 << 10);
        Spool {
            chains: vec![Chain::default(); ranks as usize],
            last_lines: Vec::new(),
            block_bytes,
            file: None,
            holds: PhantomData,
        }
    }

    pub fn ranks(&self) -> u32 {
        self.chains.len() as u32
    }

    pub fn last_line(&self, file: usize) -> u32 {
        self.last_lines.get(file).copied().unwrap_or(0)
    }

    pub fn push(&mut self, rank: u32, action: &T, mark: Mark) -> Outcome<()> {
        let file = mark.file as usize;
        self.last_lines.resize(self.last_lines.len().max(file + 1), 0);
        self.last_lines[file] = self.last_lines[file].max(mark.line);
        let rest = &mut self.chains[rank as usize].rest;
        postcard::to_io(&(action, mark), &mut *rest).map_err(failure)?;
        // Short of the size at which its buffer would double.
        if rest.len() < self.block_bytes - self.block_bytes / 8 { Ok(()) } else { self.flush(rank).map_err(failure) }
    }

    /// Appends the rank's buffer to the file, as the next block of its chain.
    fn flush(&mut self, rank: u32) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(Mutex::new(tempfile::tempfile()?)),
        };
        let (file, chain) = (file.get_mut().unwrap_or_else(PoisonError::into_inner), &mut self.chains[rank as usize]);
        let link = Link { offset: file.seek(SeekFrom::End(0))?, length: chain.rest.len() as u64 };
        file.write_all(&[&Link::default().to_bytes()[..], &chain.rest].concat())?;
        chain.rest.clear();
        match chain.last.replace(link.offset) {
            Some(previous) => file.seek(SeekFrom::Start(previous)).and_then(|_| file.write_all(&link.to_bytes()))?,
            None => chain.first = link,
        }
        Ok(())
    }

    pub fn cursors(&self) -> Cursors<'_, T> {
        let start = |chain: &Chain| Cursor { block: Cow::default(), read: 0, next: Some(chain.first) };
        Cursors { spool: self, cursors: self.chains.iter().map(start).collect() }
    }
}

#[derive(Clone)]
struct Cursor<'s> {
    block: Cow<'s, [u8]>,
    read: usize,
    /// The link to the next block. `None` once `block` is the chain's `rest`.
    next: Option<Link>,
}

/// How far each rank of one run has come.
pub struct Cursors<'s, T = Action> {
    spool: &'s Spool<T>,
    cursors: Vec<Cursor<'s>>,
}

// By hand, since deriving it would ask for `T: Clone`.
impl<T> Clone for Cursors<'_, T> {
    fn clone(&self) -> Self {
        Cursors { spool: self.spool, cursors: self.cursors.clone() }
    }
}

impl<T: DeserializeOwned> Cursors<'_, T> {
    /// The rank's next entry with its line, or `None` at the end.
    pub fn advance(&mut self, rank: u32) -> Outcome<Option<(T, Mark)>> {
        let cursor = &mut self.cursors[rank as usize];
        while cursor.read == cursor.block.len() {
            let Some(link) = cursor.next.take() else { return Ok(None) };
            cursor.read = 0;
            match self.spool.file.as_ref().filter(|_| link.length > 0) {
                Some(file) => {
                    cursor.load(&mut file.lock().unwrap_or_else(PoisonError::into_inner), link).map_err(failure)?
                }
                None => cursor.block = Cow::Borrowed(&self.spool.chains[rank as usize].rest),
            }
        }
        let (entry, rest) = postcard::take_from_bytes(&cursor.block[cursor.read..]).map_err(failure)?;
        cursor.read = cursor.block.len() - rest.len();
        Ok(Some(entry))
    }
}

impl Cursor<'_> {
    fn load(&mut self, file: &mut File, link: Link) -> io::Result<()> {
        let (mut next, mut block) = ([0; 16], vec![0; link.length as usize]);
        file.seek(SeekFrom::Start(link.offset))?;
        file.read_exact(&mut next)?;
        file.read_exact(&mut block)?;
        (self.next, self.block) = (Some(Link::from_bytes(next)), block.into());
        Ok(())
    }
}
