//! Traces of MPI programs. Each format is read into the same [`Action`]s.

pub mod recording;
mod simgrid;
mod spool;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
pub use spool::Cursors;
use spool::Spool;

use crate::base::diagnostic::{Diagnostic, Outcome};

pub struct Trace {
    /// Those that hold actions.
    pub files: Vec<PathBuf>,
    pub actions: Spool,
    /// About what it leaves out or cannot follow.
    pub warnings: Vec<Diagnostic>,
    /// Whether it may have [`Action::Work`].
    pub counts_seconds: bool,
    pub has_synchronous_sends: bool,
}

/// Checks all of a trace, given as a file or a folder.
pub fn read(path: &Path) -> Outcome<Trace> {
    if recording::is_meant_by(path) { recording::read(path) } else { simgrid::read(path) }
}

/// What a rank does next. Sizes are in bytes. An operation with a `request` does not block: the number is the rank's
/// own, and stands for it until one `Wait` names it. A rank ends by waiting for those that are left.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Action {
    Compute {
        flops: f64,
    },
    /// CPU time on the host that recorded it.
    Work {
        seconds: f64,
    },
    Sleep {
        seconds: f64,
    },
    Send {
        to: u32,
        tag: u32,
        size: u64,
        request: Option<u64>,
    },
    /// A send that needs a message besides its own.
    Handshake {
        to: u32,
        tag: u32,
        size: u64,
        request: Option<u64>,
        /// It ends when the receiver's acknowledgement is back.
        is_synchronous: bool,
        /// Above the eager limit, the `Probe` gets only an envelope, and the data wait for the `Claim`.
        is_probed: bool,
    },
    /// Waits for a message, and keeps it under a number for its `Claim`.
    Probe {
        from: u32,
        tag: u32,
        probe: u32,
    },
    /// Receives the message that a `Probe` has found.
    Claim {
        probe: u32,
        request: Option<u64>,
    },
    /// As `Release`, for a send that the next `Flush` waits for.
    Buffer {
        request: u64,
    },
    Flush,
    /// None is a wildcard.
    Recv {
        from: Option<u32>,
        tag: Option<u32>,
        request: Option<u64>,
    },
    Wait {
        requests: Vec<u64>,
    },
    /// The operation goes on, and its number is free again.
    Release {
        request: u64,
    },
    Cancel {
        requests: Vec<u64>,
    },
    /// Gives the rank's next group, counting from 1, these members of group 0, which has all ranks. Groups with the
    /// same members and `copy` are one.
    Group {
        members: Vec<u32>,
        copy: u32,
    },
    /// The following actions take place in this group, and count ranks as it does.
    Enter {
        group: u32,
    },
    /// One that has no root has 0.
    Collective {
        kind: Collective,
        root: u32,
        sizes: Sizes,
        request: Option<u64>,
    },
}

/// Of the items that a rank brings to a collective, or else of the one that it gets.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Sizes {
    Same(u64),
    /// By the rank that the item is for.
    Each(Vec<u64>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Collective {
    Barrier,
    Bcast,
    Reduce,
    Allreduce,
    Scan,
    Gather,
    Scatter,
    Allgather,
    Alltoall,
    ReduceScatter,
}

impl Collective {
    pub const ALL: [Collective; 10] = {
        use Collective::*;
        [Barrier, Bcast, Reduce, Allreduce, Scan, Gather, Scatter, Allgather, Alltoall, ReduceScatter]
    };

    /// As the library has it.
    pub fn name(self) -> &'static str {
        match self {
            Collective::Barrier => "barrier",
            Collective::Bcast => "bcast",
            Collective::Reduce => "reduce",
            Collective::Allreduce => "allreduce",
            Collective::Scan => "scan",
            Collective::Gather => "gather",
            Collective::Scatter => "scatter",
            Collective::Allgather => "allgather",
            Collective::Alltoall => "alltoall",
            Collective::ReduceScatter => "reduce_scatter",
        }
    }
}
