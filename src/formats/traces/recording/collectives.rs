//! The lines of collectives, and of the calls that make communicators.

use super::line::Line;
use crate::base::diagnostic::Outcome;
use crate::formats::traces::Collective::{self, *};
use crate::formats::traces::Sizes;

/// The sizes that a line gives after the communicator and any root.
#[derive(Clone, Copy)]
enum Amounts {
    /// The line gives no size, and this one holds.
    Implied(u64),
    One,
    ForEachRank,
    ForEachRankAtRoot,
}

/// How the line of one MPI call is laid out, and the collective that it is played as.
#[derive(Clone, Copy)]
pub struct Form {
    pub kind: Collective,
    amounts: Amounts,
    pub has_request: bool,
}

/// Making a communicator is played as an allreduce, in which the ranks agree on its number.
const AGREEMENT: (Collective, Amounts) = (Allreduce, Amounts::Implied(4));
/// A split is played as an allgather, in which the ranks tell each other a colour and a key. So is making a window.
const SPLIT: (Collective, Amounts) = (Allgather, Amounts::Implied(8));

fn blocking(name: &str) -> Option<(Collective, Amounts)> {
    Some(match name {
        "barrier" | "win_fence" | "win_free" => (Barrier, Amounts::Implied(0)),
        "bcast" => (Bcast, Amounts::One),
        "reduce" => (Reduce, Amounts::One),
        "allreduce" => (Allreduce, Amounts::One),
        "scan" | "exscan" => (Scan, Amounts::One),
        "gather" | "gatherv" => (Gather, Amounts::One),
        "allgather" | "allgatherv" => (Allgather, Amounts::One),
        "scatter" => (Scatter, Amounts::One),
        "scatterv" => (Scatter, Amounts::ForEachRankAtRoot),
        "alltoall" => (Alltoall, Amounts::One),
        "alltoallv" | "alltoallw" => (Alltoall, Amounts::ForEachRank),
        "reduce_scatter_block" => (ReduceScatter, Amounts::One),
        "reduce_scatter" => (ReduceScatter, Amounts::ForEachRank),
        "comm_split" | "comm_split_type" | "cart_sub" | "intercomm_merge" => SPLIT,
        "win_create" | "win_create_dynamic" | "win_allocate" | "win_allocate_shared" => SPLIT,
        "comm_dup"
        | "comm_dup_with_info"
        | "comm_create"
        | "comm_create_group"
        | "cart_create"
        | "graph_create"
        | "dist_graph_create"
        | "dist_graph_create_adjacent" => AGREEMENT,
        _ => return None,
    })
}

impl Form {
    pub fn of(call: &str) -> Option<Form> {
        let name = call.strip_prefix("MPI_")?.to_ascii_lowercase();
        let immediate = match name.as_str() {
            "comm_idup" | "comm_idup_with_info" => Some("comm_dup"),
            "intercomm_merge" => None,
            name => name.strip_prefix('i'),
        };
        let (kind, amounts) = blocking(immediate.unwrap_or(&name))?;
        Some(Form { kind, amounts, has_request: immediate.is_some() })
    }

    /// For a call that makes communicators, the number of the parent communicator.
    pub fn parent_in(self, mut line: Line) -> Option<u32> {
        if self.has_request {
            line.word();
        }
        line.word().parse().ok().filter(|_| self.kind != Barrier && matches!(self.amounts, Amounts::Implied(_)))
    }

    /// Whether these `sizes` of that `rank` are all 0, except for what stays with it. A barrier needs no bytes.
    pub fn passes_no_bytes(self, sizes: &Sizes, rank: u32, root: u32) -> bool {
        match sizes {
            _ if self.kind == Barrier => false,
            Sizes::Same(size) => *size == 0 || (self.kind == Gather && rank == root),
            Sizes::Each(sizes) => (0..).zip(sizes).all(|(other, &size)| size == 0 || other == rank),
        }
    }

    /// Reads the root and the sizes, for that `rank` of a communicator of `ranks`.
    pub fn arguments(self, line: &mut Line, rank: u32, ranks: u32) -> Outcome<(u32, Sizes)> {
        let root = if let Bcast | Reduce | Gather | Scatter = self.kind { line.rank(ranks)? } else { 0 };
        let sizes = match (self.amounts, rank == root) {
            (Amounts::Implied(size), _) => Sizes::Same(size),
            (Amounts::One, _) | (Amounts::ForEachRankAtRoot, false) => Sizes::Same(line.bytes()?),
            _ => Sizes::Each((0..ranks).map(|_| line.bytes()).collect::<Outcome<_>>()?),
        };
        Ok((root, sizes))
    }
}
