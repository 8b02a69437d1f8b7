//! The collectives that can be tuned, and how Open MPI 4.1 looks up their rules.

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::tools::catalogue::Catalogues;

/// The algorithm that fails on more than two ranks, in each collective that has it.
const TWO_PROC: &str = "two_proc";

/// The size by which Open MPI picks a rule.
#[derive(Clone, Copy, PartialEq)]
enum Key {
    /// Always 0.
    Nothing,
    Size,
    /// The size times the number of ranks.
    Total,
    /// As `Total`, but from the send count of each rank, though MPI ignores that on some.
    TotalSent,
}

/// Each collective with its number in Open MPI's `COLLTYPE`, and the key that its dynamic decision computes.
const LOOKUPS: [(&str, u8, Key); 9] = [
    ("barrier", 6, Key::Nothing),
    ("bcast", 7, Key::Size),
    ("reduce", 11, Key::Size),
    ("allreduce", 2, Key::Size),
    ("gather", 9, Key::TotalSent),
    ("scatter", 15, Key::TotalSent),
    ("allgather", 0, Key::Total),
    ("alltoall", 3, Key::Total),
    ("reduce_scatter", 12, Key::Total),
];

pub struct Collective {
    pub(super) name: &'static str,
    pub(super) id: u8,
    key: Key,
    /// In the order in which Open MPI numbers them from 1.
    pub(super) algorithms: Vec<Algorithm>,
    /// The fan-out that gcs simulates. Only `chain` reads it from a rule.
    pub(super) fan_out: i64,
    /// Whether ranks of a correct program can look up different sizes, and so run different algorithms.
    pub(super) reads_ignored_count: bool,
    /// Whether its rule must not depend on the size.
    pub(super) takes_one_rule: bool,
    keeps_order: bool,
}

pub(super) struct Algorithm {
    pub name: String,
    /// Whether Open MPI gets a wrong result with it for an operation that does not commute.
    pub reorders: bool,
}

impl Collective {
    /// The collectives of these names, or all if there are none. `is_safe` allows only rules that break no program.
    pub fn select(names: &[String], is_safe: bool) -> Outcome<Vec<Collective>> {
        let known = LOOKUPS.map(|(name, ..)| name);
        if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
            return Err(Diagnostic::error(format!("there is no collective `{name}` to tune")).suggest(name, known));
        }
        let catalogues = Catalogues::read();
        let wanted = LOOKUPS.into_iter().filter(|(name, ..)| names.is_empty() || names.iter().any(|it| it == name));
        let collectives = wanted.map(|(name, id, key)| {
            let reordering = catalogues.openmpi_reordering(name);
            let algorithm = |name: &str| Algorithm { name: name.to_string(), reorders: reordering.contains(&name) };
            Collective {
                name,
                id,
                key,
                algorithms: catalogues.openmpi_algorithms(name).into_iter().map(algorithm).collect(),
                fan_out: catalogues.openmpi_chains(),
                reads_ignored_count: key == Key::TotalSent,
                takes_one_rule: key == Key::Nothing || (is_safe && key == Key::TotalSent),
                keeps_order: is_safe,
            }
        });
        Ok(collectives.collect())
    }

    pub(super) fn has_size(&self) -> bool {
        self.key != Key::Nothing
    }

    /// The indices of the algorithms that a rule for this many ranks may name.
    pub(super) fn candidates(&self, ranks: u32) -> impl Iterator<Item = usize> {
        (0..self.algorithms.len()).filter(move |&index| {
            let Algorithm { name, reorders } = &self.algorithms[index];
            (name != TWO_PROC || ranks == 2) && !(*reorders && self.keeps_order)
        })
    }

    /// The size in a rule that stands for this `size` of gcs.
    pub(super) fn size_in_rule(&self, size: u64, ranks: u32) -> u64 {
        match self.key {
            Key::Nothing => 0,
            Key::Size => size,
            Key::Total | Key::TotalSent => size * u64::from(ranks),
        }
    }
}
