//! GOAL schedules, as LogGOPSim reads them: for each rank, sends, receives and computations, and what each waits for.
//!
//! A dependency may stand anywhere in its rank's block, and an operation without one starts at once. So nothing can
//! run before all has been read, and the whole schedule is kept, in a compact form.

mod block;
mod reader;
mod words;

use std::ops::Range;
use std::path::{Path, PathBuf};

pub use reader::read;

/// The kinds of operation, in the order in which operations that become ready together take their turns.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Send,
    Recv,
    Calc,
}

/// The source or tag of a receive that takes any. As the tag of a send, it fits only such a receive.
pub const ANY: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct Operation {
    /// The bytes of a send or receive, or the nanoseconds of a `calc`.
    pub amount: f64,
    pub peer: u32,
    pub tag: u32,
    pub line: u32,
    pub kind: Kind,
    pub cpu: u8,
    pub nic: u8,
}

/// What a dependency waits for: an operation's start (`irequires`) or its end (`requires`).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Event {
    Start,
    End,
}

/// A whole GOAL file. Its operations are numbered from 0, through all ranks.
pub struct Schedule {
    pub path: PathBuf,
    pub operations: Vec<Operation>,
    /// For each rank, the numbers of its operations.
    pub ranks: Vec<Range<u32>>,
    /// For each operation and each [`Event`] of it, where its part of `followers` starts. One more entry marks the end.
    starts: Vec<u32>,
    followers: Vec<u32>,
}

impl Schedule {
    /// The operations that wait for this event of the operation, in the file's order of dependencies.
    pub fn followers(&self, operation: u32, event: Event) -> &[u32] {
        let index = 2 * operation as usize + event as usize;
        &self.followers[self.starts[index] as usize..self.starts[index + 1] as usize]
    }

    /// For each operation, how many events it waits for.
    pub fn prerequisites(&self) -> Vec<u32> {
        let mut counts = vec![0; self.operations.len()];
        self.followers.iter().for_each(|&follower| counts[follower as usize] += 1);
        counts
    }
}

pub fn is_schedule(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("goal"))
}
