//! The first pass: which ranks there are, and whether their receives from an undefined rank are wildcards.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::actions::Rank;
use super::line::{Line, UNDEFINED_RANK};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::source::Mark;

#[derive(Default)]
pub struct Census {
    /// Each rank's first line.
    starts: BTreeMap<u32, Mark>,
    /// For each rank, the number of messages to it, less its receives that name their source.
    unclaimed: BTreeMap<i64, i64>,
    pub has_tests: bool,
}

impl Census {
    pub fn count(&mut self, line: Line, files: &[PathBuf]) -> Outcome<()> {
        let rank = line.rank()?;
        let start = *self.starts.entry(rank).or_insert(line.mark);
        if start.file != line.mark.file {
            let other = files[start.file as usize].display();
            let error = Diagnostic::error(format!("rank {rank} has actions in {other} too"));
            return Err(line.at_rank(error.help("give one trace, by its index file, with each rank in one file")));
        }
        let action = line.action();
        self.has_tests |= action == "test";
        let (target, source) = match &*action {
            "send" | "isend" | "bsend" | "ibsend" => (line.integer(0), None),
            "recv" | "irecv" => (None, line.integer(0)),
            "sendrecv" => (line.integer(1), line.integer(3)),
            _ => return Ok(()),
        };
        if let Some(target) = target {
            *self.unclaimed.entry(target).or_default() += 1;
        }
        if source.is_some_and(|source| source >= 0) {
            *self.unclaimed.entry(rank.into()).or_default() -= 1;
        }
        Ok(())
    }

    /// A translator for each rank. The `listed` ranks of an index file are known to exist, even if they do nothing.
    pub fn ranks(self, path: &Path, listed: u32) -> Outcome<Vec<Rank>> {
        let count = self.starts.last_key_value().map_or(0, |(last, _)| last + 1).max(listed);
        if self.starts.is_empty() {
            return Err(Diagnostic::error(format!("{} has no actions", path.display()))
                .help("a trace has lines such as `0 compute 1e9`"));
        }
        if let Some(missing) = (listed..count).find(|rank| !self.starts.contains_key(rank)) {
            let message = format!("{} has actions of rank {}, but none of rank {missing}", path.display(), count - 1);
            let help = format!("give the index file or folder of the whole trace, or add the line `{missing} init`");
            return Err(Diagnostic::error(message).help(help));
        }
        // In a program that sends to `MPI_PROC_NULL`, a rank with no message left over for a wildcard has none.
        let uses_null = self.unclaimed.contains_key(&UNDEFINED_RANK);
        let has_wildcards = |rank: u32| !uses_null || self.unclaimed.get(&rank.into()).is_some_and(|&left| left > 0);
        Ok((0..count).map(|rank| Rank::new(rank, has_wildcards(rank))).collect())
    }
}
