//! The first reading: whether a recording is whole, what it leaves out, and what became of its requests.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::files;
use super::line::{Line, each_call};
use crate::diagnostic::{Diagnostic, Outcome, counted, on_ranks};
use crate::ir::Mark;
use crate::topology::Placement;

#[derive(Clone, Copy)]
pub enum Fate {
    Matched { source: u32, tag: u32 },
    Cancelled,
}

/// By request, for those that have one.
pub type Fates = FxHashMap<u64, Fate>;

#[derive(Default)]
pub struct Survey {
    /// By rank.
    pub files: Vec<PathBuf>,
    pub(super) fates: Vec<Fates>,
    pub(super) has_synchronous_sends: bool,
    /// Like the seconds, of all ranks together.
    pub calls: usize,
    pub cpu_seconds: f64,
    pub spin_seconds: f64,
    /// How often each call is left out, and where first.
    unsupported: BTreeMap<String, (usize, Mark)>,
}

impl Survey {
    pub fn of(folder: &Path) -> Outcome<Survey> {
        let (files, mut survey) = (files::find(folder)?, Survey::default());
        let (mut unfinished, mut aborted, mut fault) = (Vec::new(), Vec::new(), None);
        for (rank, path) in (0..).zip(&files) {
            let (mut fates, mut is_finished, mut is_aborted) = (Fates::default(), false, false);
            each_call(path, rank, |line| {
                (is_finished, is_aborted) = (line.name == "MPI_Finalize", line.name == "MPI_Abort");
                // A line that is cut short is better reported as an unfinished file.
                fault = fault.take().or(survey.note(line, &mut fates).err());
                Ok(())
            })?;
            unfinished.extend((!is_finished).then_some(rank));
            aborted.extend(is_aborted.then_some(rank));
            survey.fates.push(fates);
        }
        if !unfinished.is_empty() {
            return Err(incomplete(folder, unfinished, aborted));
        }
        fault.map_or(Ok(Survey { files, ..survey }), Err)
    }

    fn note(&mut self, line: &mut Line, fates: &mut Fates) -> Outcome<()> {
        match line.name {
            "cpu" => self.cpu_seconds += seconds(line)?,
            "spin" => self.spin_seconds += seconds(line)?,
            "matched" => {
                let request = line.request()?;
                fates.insert(request, Fate::Matched { source: line.rank(Placement::MAX_RANKS)?, tag: line.tag()? });
            }
            "cancelled" => drop(fates.insert(line.request()?, Fate::Cancelled)),
            "unsupported" => {
                let call = line.rest().chars().filter(|it| !it.is_control()).take(80).collect();
                self.unsupported.entry(call).or_insert((0, line.mark)).0 += 1;
            }
            name => {
                self.calls += usize::from(name.starts_with("MPI_"));
                self.has_synchronous_sends |= matches!(name, "MPI_Ssend" | "MPI_Issend");
                return Ok(());
            }
        }
        line.end()
    }

    pub fn warnings(&self) -> Vec<Diagnostic> {
        if self.unsupported.is_empty() {
            return Vec::new();
        }
        let names: Vec<&str> = self.unsupported.keys().map(String::as_str).collect();
        let warning = Diagnostic::warning(format!("the prediction leaves out {}", names.join(", ")));
        let add = |warning: Diagnostic, (name, &(count, first)): (&String, &(usize, Mark))| {
            let path = self.files[first.file as usize].display();
            warning.note(format!("{name}: {}, first at {path}:{}", counted(count, "time"), first.line))
        };
        vec![self.unsupported.iter().fold(warning, add).help("these calls take no time in a replay, so it is too fast")]
    }
}

pub fn seconds(line: &mut Line) -> Outcome<f64> {
    Ok(line.amount("a number of nanoseconds")? as f64 / 1e9)
}

fn incomplete(folder: &Path, unfinished: Vec<u32>, aborted: Vec<u32>) -> Diagnostic {
    let message = format!("{} is incomplete: it has no MPI_Finalize for {}", folder.display(), on_ranks(unfinished));
    let cause = match aborted.is_empty() {
        true => "the program crashed, was stopped or left that call out, or a file was cut short".to_string(),
        false => format!("{} called MPI_Abort", on_ranks(aborted)),
    };
    Diagnostic::error(message).note(cause).help("only a whole run can be replayed, so record it again")
}
