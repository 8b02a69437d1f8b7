//! The lines of collectives. Sizes come from the counts that MPI gives a meaning on that rank.

use super::line::Line;
use crate::base::diagnostic::Outcome;
use crate::formats::traces::Collective::{self, *};
use crate::formats::traces::{Action, Sizes};

/// An action's name, the collective that it is played as, and its arguments as [`Line::expect`] takes them.
pub type Form = (&'static str, Collective, &'static str);

pub const FORMS: [Form; 15] = [
    ("barrier", Barrier, ""),
    ("bcast", Bcast, "count [root] [type]"),
    ("reduce", Reduce, "count flops [root] [type]"),
    ("allreduce", Allreduce, "count flops [type]"),
    ("scan", Scan, "count flops [type]"),
    ("exscan", Scan, "count flops [type]"),
    ("gather", Gather, "send_count recv_count [root] [send_type] [recv_type]"),
    ("scatter", Scatter, "send_count recv_count [root] [send_type] [recv_type]"),
    ("allgather", Allgather, "send_count recv_count [send_type] [recv_type]"),
    ("alltoall", Alltoall, "send_count recv_count [send_type] [recv_type]"),
    ("gatherv", Gather, "send_count recv_count* [root] [send_type] [recv_type]"),
    ("scatterv", Scatter, "send_count* recv_count [root] [send_type] [recv_type]"),
    ("allgatherv", Allgather, "send_count recv_count* [send_type] [recv_type] [displacement*]"),
    ("alltoallv", Alltoall, "send_total send_count* recv_total recv_count* [send_type] [recv_type]"),
    ("reducescatter", ReduceScatter, "recv_count* flops [type]"),
];

pub fn translate(line: &Line, &(name, kind, form): &Form, default_type: u64, out: &mut Vec<Action>) -> Outcome<()> {
    line.expect(form)?;
    line.skip(0..line.arguments())?;
    let (rank, ranks) = (line.rank()?, line.ranks as usize);
    let same = |count, datatype| line.bytes(count, datatype, default_type).map(Sizes::Same);
    let each = |first: usize, datatype| {
        let sizes = (first..first + ranks).map(|count| line.bytes(count, datatype, default_type));
        sizes.collect::<Outcome<_>>().map(Sizes::Each)
    };
    let (root, sizes, flops) = match name {
        "barrier" => (0, Sizes::Same(0), None),
        "bcast" => (line.root(1)?, same(0, 2)?, None),
        "reduce" => (line.root(2)?, same(0, 3)?, Some(1)),
        "allreduce" | "scan" | "exscan" => (0, same(0, 2)?, Some(1)),
        "gather" | "scatter" if lacks_recv_count(line, kind, rank) => (line.root(1)?, same(0, 2)?, None),
        "gather" | "scatter" => {
            let root = line.root(2)?;
            (root, if (rank == root) == (kind == Scatter) { same(0, 3)? } else { same(1, 4)? }, None)
        }
        "allgather" | "alltoall" => (0, same(0, 2)?, None),
        "gatherv" => (line.root(ranks + 1)?, same(0, ranks + 2)?, None),
        "scatterv" => {
            let root = line.root(ranks + 1)?;
            (root, if rank == root { each(0, ranks + 2)? } else { same(ranks, ranks + 3)? }, None)
        }
        "allgatherv" => {
            let has_only_displacements = ranks > 2 && line.arguments() == 2 * ranks + 1;
            (0, same(0, if has_only_displacements { usize::MAX } else { ranks + 1 })?, None)
        }
        "alltoallv" => (0, each(1, 2 * ranks + 2)?, None),
        _ => (0, each(0, ranks + 1)?, Some(ranks)),
    };
    let datatype = match name {
        "bcast" | "allreduce" | "allgather" => Some(2),
        "reduce" => Some(3),
        "reducescatter" => Some(ranks + 1),
        _ => None,
    };
    // A type that has no size has been refused above, unless there are no elements of it.
    let element = datatype.and_then(|it| line.element_bytes(it, default_type).ok()).filter(|&bytes| bytes > 0);
    out.push(Action::Collective { kind, root, sizes, element, request: None });
    let flops = flops.map(|index| line.amount(index, "flops")).transpose()?;
    out.extend(flops.filter(|&flops| flops > 0.0).map(|flops| Action::Compute { flops }));
    Ok(())
}

/// SimGrid leaves out a `recv_count` of 0, and always records the root and both types.
fn lacks_recv_count(line: &Line, kind: Collective, rank: u32) -> bool {
    let may_be_zero = |root| line.integer(0) == Some(0) || (kind == Gather && root != rank);
    line.arguments() == 4 && line.peer(1).is_ok_and(may_be_zero)
}
