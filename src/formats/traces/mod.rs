//! Traces of MPI programs. Each format is read into the same [`Action`]s.

mod simgrid;
mod spool;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
pub use spool::Cursors;
use spool::Spool;

use crate::diagnostic::Outcome;

pub struct Trace {
    /// Those that hold actions.
    pub files: Vec<PathBuf>,
    pub actions: Spool,
}

/// Checks all of a trace, given as a file or a folder.
pub fn read(path: &Path) -> Outcome<Trace> {
    simgrid::read(path)
}

/// What a rank does next. Sizes are in bytes. An operation with a `request` does not block: the number is the rank's
/// own, and stands for it until one `Wait` names it. A rank ends by waiting for those that are left.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Action {
    Compute {
        flops: f64,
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
    /// None is a wildcard.
    Recv {
        from: Option<u32>,
        tag: Option<u32>,
        request: Option<u64>,
    },
    Wait {
        requests: Vec<u64>,
    },
    /// One that has no root has 0.
    Collective {
        kind: Collective,
        root: u32,
        sizes: Sizes,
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
