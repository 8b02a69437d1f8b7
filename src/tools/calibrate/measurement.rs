//! What the tables of benchmarks say: how long an operation took at a size.

use std::fmt;

use crate::base::diagnostic::counted;

/// What a benchmark has timed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operation {
    /// One message between two ranks, one way.
    PingPong,
    /// Each of many messages that one rank has under way to another, as in osu_bw.
    Stream,
    /// Every rank sends to the next round a ring, and receives from the one before.
    SendRecv,
    /// One rank copies data, or combines two vectors, and sends nothing.
    Copy,
    ReduceLocal,
    Barrier,
    Bcast,
    Reduce,
    Allreduce,
    Gather,
    Scatter,
    Allgather,
    Alltoall,
    ReduceScatter,
}

impl Operation {
    /// The names in a table's column `operation`. Those of collectives are the library's.
    pub const NAMES: [(&str, Operation); 14] = [
        ("pingpong", Operation::PingPong),
        ("stream", Operation::Stream),
        ("sendrecv", Operation::SendRecv),
        ("copy", Operation::Copy),
        ("reduce_local", Operation::ReduceLocal),
        ("barrier", Operation::Barrier),
        ("bcast", Operation::Bcast),
        ("reduce", Operation::Reduce),
        ("allreduce", Operation::Allreduce),
        ("gather", Operation::Gather),
        ("scatter", Operation::Scatter),
        ("allgather", Operation::Allgather),
        ("alltoall", Operation::Alltoall),
        ("reduce_scatter", Operation::ReduceScatter),
    ];

    pub fn name(self) -> &'static str {
        Operation::NAMES[self as usize].0
    }

    pub fn is_of_a_pair(self) -> bool {
        matches!(self, Operation::PingPong | Operation::Stream)
    }

    pub fn is_collective(self) -> bool {
        self >= Operation::Barrier
    }
}

/// Which of the ranks' times a benchmark reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum OverRanks {
    Mean,
    Max,
}

/// One operation on one set of ranks, which a benchmark times at several sizes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Series {
    pub operation: Operation,
    /// A collective's `using`, such as `openmpi` or `openmpi:ring`. Empty for the other operations.
    pub algorithm: String,
    pub ranks: u32,
    /// Consecutive ranks fill one host after the other. At most `ranks`.
    pub ranks_per_host: u32,
    pub over_ranks: OverRanks,
}

impl Series {
    /// Point-to-point messages between two hosts.
    pub fn between_two_hosts(operation: Operation) -> Series {
        Series { operation, algorithm: String::new(), ranks: 2, ranks_per_host: 1, over_ranks: OverRanks::Mean }
    }

    pub fn hosts(&self) -> u32 {
        self.ranks.div_ceil(self.ranks_per_host)
    }
}

impl fmt::Display for Series {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "`{}`", self.operation.name())?;
        if !self.algorithm.is_empty() {
            write!(out, " using `{}`", self.algorithm)?;
        }
        write!(out, " on {} ranks of {}", self.ranks, counted(self.hosts() as usize, "host"))
    }
}

#[derive(Clone, Debug)]
pub struct Measurement {
    pub series: Series,
    /// As the library's `size`: the whole vector of a `bcast`, `reduce` or `allreduce`, and one block of the others.
    pub bytes: f64,
    /// Above 0.
    pub seconds: f64,
    /// The index of the measurement's table in [`Measurements::tables`].
    pub table: usize,
    /// The line of its row in the table's file.
    pub line: usize,
}

#[derive(Default)]
pub struct Measurements {
    pub rows: Vec<Measurement>,
    /// The file of each table. A file may hold several.
    pub tables: Vec<std::path::PathBuf>,
    /// Sentences on how the tables were read: what was left out, and what was taken for granted.
    pub remarks: Vec<String>,
    /// The options for the benchmarks' layout that were given, and that no table has needed.
    pub unused_options: Vec<&'static str>,
}
