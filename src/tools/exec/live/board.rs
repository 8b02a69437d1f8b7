//! The file in which each rank shows what it is doing. `waiting.c` writes it.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

const SLOT_BYTES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Running,
    WaitingForRanks,
    WaitingForSimulator,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Slot {
    pub state: State,
    /// How many calls have returned.
    pub calls: i64,
    /// What to take off the rank's CPU time to get the nanoseconds of its next `cpu` line so far. None during a call,
    /// and while it has lines that it has not sent.
    pub work_origin: Option<i64>,
    pub has_overlapping_calls: bool,
}

pub struct Board(File);

impl Board {
    pub fn create(folder: &Path) -> std::io::Result<Board> {
        File::create_new(folder.join("board")).map(Board)
    }

    /// Each rank's slot. The ranks give the file its size before they send a line.
    pub fn read(&self, ranks: usize) -> Vec<Slot> {
        let mut bytes = vec![0; ranks * SLOT_BYTES];
        let _ = self.0.read_exact_at(&mut bytes, 0);
        let slot = |bytes: &[u8]| {
            let field = |index: usize| i64::from_ne_bytes(bytes.as_chunks().0[index]);
            let state = match field(0) {
                1 => State::WaitingForRanks,
                2 => State::WaitingForSimulator,
                _ => State::Running,
            };
            let work_origin = Some(field(2)).filter(|&origin| origin != 0);
            Slot { state, calls: field(1), work_origin, has_overlapping_calls: field(3) != 0 }
        };
        bytes.chunks(SLOT_BYTES).map(slot).collect()
    }
}
