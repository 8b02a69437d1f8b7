//! Traces of MPI programs. Each format is read into the same [`Action`]s.

pub mod recording;
mod simgrid;
mod spool;

use std::path::{Path, PathBuf};

use recording::{Locations, Noise, Phase};
use serde::{Deserialize, Serialize};
pub use spool::Cursors;
use spool::Spool;

use crate::base::diagnostic::{Diagnostic, Outcome};

#[derive(Default)]
pub struct Trace {
    /// The files that hold actions.
    pub files: Vec<PathBuf>,
    pub actions: Spool,
    /// Warnings and notes about what a replay leaves out or cannot follow.
    pub warnings: Vec<Diagnostic>,
    /// Whether the trace gives computations in seconds, as [`Action::Work`], and not in flops.
    pub counts_seconds: bool,
    pub has_synchronous_sends: bool,
    /// The recorded program's own lines, for the marks that stand for them.
    pub locations: Locations,
    pub noise: Noise,
    /// Whether the program could have taken another course on another network.
    pub depends_on_time: bool,
}

/// Reads and checks all of a trace, given as a file or a folder.
pub fn read(path: &Path, phase: Option<&Phase>) -> Outcome<Trace> {
    match phase {
        _ if recording::is_meant_by(path) => recording::read(path, phase),
        Some(_) => Err(Phase::unavailable(path)),
        None => simgrid::read(path),
    }
}

/// What a rank does next. Sizes are in bytes. An operation with a `request` does not block: the number is the rank's
/// own, and stands for it until one `Wait` names it. A rank ends by waiting for those that are left.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Action {
    Compute {
        flops: f64,
    },
    /// A computation, as CPU time on the host that recorded it.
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
    /// A send that needs a control message besides its data.
    Handshake {
        to: u32,
        tag: u32,
        size: u64,
        request: Option<u64>,
        /// The send ends only when the receiver's acknowledgement is back, as `MPI_Ssend` does.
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
    /// Waits until a receive would find such a message, and leaves it where it is.
    Peek {
        from: u32,
        tag: u32,
    },
    /// Gives an operation's request another number.
    Renumber {
        from: u64,
        to: u64,
    },
    /// Frees the request of a buffered send. The send goes on, and the next `Flush` waits for it.
    Buffer {
        request: u64,
    },
    /// Waits for all buffered sends, as `MPI_Buffer_detach` does.
    Flush,
    /// A receive. A source or tag of `None` is a wildcard.
    Recv {
        from: Option<u32>,
        tag: Option<u32>,
        request: Option<u64>,
    },
    Wait {
        requests: Vec<u64>,
    },
    /// Frees a request's number while its operation goes on, as `MPI_Request_free` does.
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
    /// A collective operation. `root` is 0 for the kinds that have none.
    Collective {
        kind: Collective,
        root: u32,
        sizes: Sizes,
        /// The bytes of one element, if the trace has them and the data is cut by elements.
        element: Option<u64>,
        request: Option<u64>,
    },
    /// A neighbourhood collective. Each target has the bytes that it gets.
    Neighbours {
        sources: Vec<u32>,
        targets: Vec<(u32, u64)>,
        request: Option<u64>,
    },
    /// Something for the window whose group is the current one.
    Window(OneSided),
    /// The rank enters or leaves the phase that has been picked out.
    Phase {
        is_inside: bool,
    },
    Ask(Question),
}

/// One-sided communication. A `target` of `None` stands for all.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum OneSided {
    /// From now on, the rank answers the others' accesses and locks.
    Open,
    /// Sends `out` bytes, and gets `back` bytes in reply. Its `request` ends with the reply only if that has bytes.
    Access {
        target: u32,
        out: u64,
        back: u64,
        request: Option<u64>,
    },
    /// Waits for the replies, or if it `is_local`, for the data to have left.
    Flush {
        target: Option<u32>,
        is_local: bool,
    },
    Lock {
        target: Option<u32>,
        is_exclusive: bool,
    },
    /// Gives back the locks that the rank has there.
    Unlock {
        target: Option<u32>,
    },
    /// The request ends when all of the origins have completed.
    Post {
        origins: Vec<u32>,
        request: u64,
    },
    Start {
        targets: Vec<u32>,
    },
    Complete,
    Close,
}

/// What a rank of `gcs exec` waits to be told.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Question {
    Time,
    Host,
    /// The source and tag of the first message that fits, if there is one.
    Probe {
        from: Option<u32>,
        tag: Option<u32>,
        waits: bool,
    },
    /// Which requests a wait or test may end. The `quorum` is `all`, `any` or `some`.
    Completion {
        quorum: String,
        requests: Vec<u64>,
        waits: bool,
    },
    /// Whether the receive could be cancelled.
    Cancel {
        request: u64,
    },
    /// When there is news for a loop that only polls. One that `gives_up` is told so once nothing else can happen.
    Park {
        gives_up: bool,
    },
    /// When the accesses to the current window have reached their target. For a local flush, only those that fetch.
    Landing {
        target: Option<u32>,
        is_local: bool,
    },
}

/// The sizes of the items that a rank brings to a collective or, if it brings none, of the item that it gets.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Sizes {
    Same(u64),
    /// A size for each rank that gets an item.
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

    /// The name of the standard library's function for it.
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
