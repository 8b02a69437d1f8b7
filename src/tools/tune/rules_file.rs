//! The file for `coll_tuned_dynamic_rules_filename`, in Open MPI 4.1's format.
//!
//! It is a row of whole numbers, in which each list follows its length. A collective has a list of communicator sizes,
//! and each of those a list of rules by message size, which has to start at 0. In both lists the last entry that is not
//! too large holds, or else the first. Open MPI ignores a malformed file without a word.

use std::collections::BTreeMap;
use std::io::{Result, Write};

use super::{Ladder, Tuning};

/// The least size of each rule, and the algorithm that it forces, if any.
type Rules = Vec<(u64, Option<usize>)>;

const ONLY_DEFAULT: [(u64, Option<usize>); 1] = [(0, None)];

fn rules_by_size(ladder: &Ladder) -> Rules {
    let mut rules = vec![(0, ladder.points[0].rule.filter(|_| ladder.is_uniform()))];
    rules.extend(ladder.points.iter().map(|it| (ladder.collective.size_in_rule(it.size, ladder.ranks), it.rule)));
    rules.dedup_by_key(|(_, algorithm)| *algorithm);
    rules
}

/// The rules of one collective. Defaults on both sides keep them from numbers of ranks that were not simulated.
fn rules_by_ranks(ladders: &[&Ladder]) -> BTreeMap<u32, Rules> {
    let fences = ladders.iter().map(|ladder| ladder.ranks + 1).chain([1]).map(|ranks| (ranks, ONLY_DEFAULT.to_vec()));
    let mut rules: BTreeMap<u32, Rules> = fences.collect();
    rules.extend(ladders.iter().map(|ladder| (ladder.ranks, rules_by_size(ladder))));
    rules
}

fn write_collective(ladders: &[&Ladder], out: &mut dyn Write) -> Result<()> {
    let (collective, by_ranks) = (ladders[0].collective, rules_by_ranks(ladders));
    writeln!(out, "\n{} # {}\n{} # communicator sizes", collective.id, collective.name, by_ranks.len())?;
    for (ranks, rules) in by_ranks {
        writeln!(out, "{ranks} # ranks, and more\n{} # rules", rules.len())?;
        for (size, rule) in rules {
            match rule {
                Some(index) => {
                    let name = &collective.algorithms[index].name;
                    writeln!(out, "  {size} {} {} 0 # {name}", index + 1, collective.fan_out)?;
                }
                None => writeln!(out, "  {size} 0 0 0 # default")?,
            }
        }
    }
    Ok(())
}

impl Tuning<'_> {
    pub fn write_rules(&self, out: &mut dyn Write) -> Result<()> {
        writeln!(out, "# Rules for Open MPI 4.1, from gcs tune. Use them with:")?;
        writeln!(out, "#   {}", Self::usage("FILE"))?;
        writeln!(out, "# A rule is: least bytes, algorithm, fan-out, segment size.")?;
        writeln!(out, "# Except for bcast, reduce and allreduce, the bytes are a total over the ranks.")?;
        for hazard in self.hazards() {
            writeln!(out, "# Warning: {}.", hazard.message)?;
        }
        let ruled: Vec<&Ladder> = self.ladders.iter().filter(|ladder| ladder.has_rules()).collect();
        let collectives: Vec<&[&Ladder]> = ruled.chunk_by(|a, b| a.collective.id == b.collective.id).collect();
        writeln!(out, "{} # collectives", collectives.len())?;
        collectives.into_iter().try_for_each(|ladders| write_collective(ladders, out))
    }

    /// The command that runs a program under the rules in `file`, which is a word for the shell.
    pub fn usage(file: &str) -> String {
        format!("mpirun --mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_dynamic_rules_filename {file} ...")
    }
}
