//! The part of a sweep that one process of many takes.

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Diagnostic, Outcome};

/// The variables in which Open MPI, MPICH and `srun` give a process its rank and the number of ranks. A launcher inside
/// a Slurm job leaves Slurm's own variables behind, so those come last.
const LAUNCHERS: [[&str; 2]; 3] = [
    ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"],
    ["PMI_RANK", "PMI_SIZE"],
    ["SLURM_PROCID", "SLURM_STEP_NUM_TASKS"],
];
/// Slurm's rank and size variables in a batch script. They are set even for one process, so a job array ignores them.
const SLURM_JOB: [&str; 2] = ["SLURM_PROCID", "SLURM_NTASKS"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

impl Shard {
    pub const WHOLE: Shard = Shard { index: 0, count: 1 };

    pub fn parse(text: &str) -> Outcome<Shard> {
        let parsed =
            text.split_once('/').and_then(|(index, count)| Shard::new(index.parse().ok()?, count.parse().ok()?));
        parsed.ok_or_else(|| {
            Diagnostic::error(format!("there is no shard `{text}`")).help("write I/N with I from 0 to N - 1, or `auto`")
        })
    }

    fn new(index: usize, count: usize) -> Option<Shard> {
        (index < count).then_some(Shard { index, count })
    }

    /// This process's place among the tasks of a job array, the ranks of a launcher, or both.
    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Outcome<Shard> {
        let number = |name: &str| variable(name)?.trim().parse::<usize>().ok();
        let task = variable("SLURM_ARRAY_TASK_ID").map(|_| array_task(number)).transpose()?;
        let mut launchers = LAUNCHERS.into_iter().chain(task.is_none().then_some(SLURM_JOB));
        let rank = launchers.find_map(|[rank, size]| Shard::new(number(rank)?, number(size)?));
        let shard = match task.zip(rank) {
            Some((task, rank)) => task
                .count
                .checked_mul(rank.count)
                .and_then(|count| Shard::new(task.index * rank.count + rank.index, count)),
            None => task.or(rank),
        };
        shard.ok_or_else(|| {
            Diagnostic::error("--shard auto finds neither a job array nor a rank")
                .help("start it with `sbatch --array`, `srun` or `mpirun`, or write --shard I/N")
        })
    }

    /// This shard's run numbers out of `all`. Runs are dealt round-robin, since neighbours take about equally long.
    pub fn runs(self, all: usize) -> impl Iterator<Item = usize> {
        (self.index..all).step_by(self.count)
    }
}

fn array_task(number: impl Fn(&str) -> Option<usize>) -> Outcome<Shard> {
    let [id, min, max, step, count] =
        ["ID", "MIN", "MAX", "STEP", "COUNT"].map(|name| number(&format!("SLURM_ARRAY_TASK_{name}")));
    let evenly_spaced = || {
        let (min, step) = (min?, step.unwrap_or(1).max(1));
        let offset = id?.checked_sub(min).filter(|offset| offset % step == 0)?;
        let spanned = max.and_then(|max| (max.checked_sub(min)? / step).checked_add(1)).or(count)?;
        Shard::new(offset / step, spanned).filter(|_| count.is_none_or(|count| count == spanned))
    };
    evenly_spaced().ok_or_else(|| {
        Diagnostic::error("the SLURM_ARRAY_TASK variables describe no evenly spaced job array")
            .help("submit a range such as --array=0-15, or write --shard $SLURM_ARRAY_TASK_ID/N")
    })
}

impl std::fmt::Display for Shard {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}
