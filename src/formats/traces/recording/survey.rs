//! The first pass: whether a recording is whole, what it leaves out, and what became of its requests.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::files;
use super::line::{Line, each_call};
use super::locations::Stacks;
use super::noise::{Intervals, Noise};
use super::tally::Tally;
use crate::base::diagnostic::{Diagnostic, Outcome, on_ranks};
use crate::base::units::{Dimension, show_rounded};
use crate::network::topology::Placement;

/// What a later line says of a non-blocking operation.
#[derive(Clone, Copy)]
pub enum Fate {
    Matched { source: u32, tag: u32 },
    Cancelled,
}

/// The fates of one rank's requests, by request number. Most requests have none.
pub type Fates = FxHashMap<u64, Fate>;

#[derive(Default)]
pub struct Survey {
    /// Each rank's file.
    pub files: Vec<PathBuf>,
    pub(super) format: u32,
    pub(super) fates: Vec<Fates>,
    pub(super) has_synchronous_sends: bool,
    /// Whether `gcs exec` has written it.
    pub(super) is_steered: bool,
    /// Whether a rank has asked `gcs exec` about the time, its host, a poll or a cancellation.
    pub(super) has_asked: bool,
    pub(super) has_probes: bool,
    /// Whether a call takes any source or any tag.
    pub(super) has_wildcards: bool,
    /// The number of MPI calls, of all ranks together.
    pub calls: usize,
    /// The CPU time between calls, of all ranks together.
    pub cpu_seconds: f64,
    /// The CPU time in polling loops, of all ranks together.
    pub spin_seconds: f64,
    /// The time that the ranks have slept, of all ranks together.
    pub slept_seconds: f64,
    /// Under `gcs exec`: how long polling loops were parked that then went on with nothing found.
    parked_seconds: f64,
    /// The return addresses of the calls, each with the executable or library that it lies in.
    pub addresses: BTreeSet<(String, u64)>,
    pub noise: Noise,
    /// The most CPU time between calls that one rank has.
    most_cpu_seconds: f64,
    /// The most CPU time in polling loops that one rank has.
    most_spin_seconds: f64,
    unsupported: Tally,
}

/// What the survey remembers of one rank between its lines.
#[derive(Default)]
pub struct Notes {
    pub fates: Fates,
    stacks: Stacks,
    intervals: Intervals,
}

impl Survey {
    pub fn of(folder: &Path) -> Outcome<Survey> {
        let ((format, files), mut survey) = (files::find(folder)?, Survey::default());
        let (mut unfinished, mut aborted, mut fault) = (Vec::new(), Vec::new(), None);
        for (rank, path) in (0..).zip(&files) {
            let (mut notes, mut is_finished, mut is_aborted) = (Notes::default(), false, false);
            let (cpu_before, spin_before) = (survey.cpu_seconds, survey.spin_seconds);
            each_call(path, rank, |line| {
                (is_finished, is_aborted) = (line.name == "MPI_Finalize", line.name == "MPI_Abort");
                // A line that is cut short is better reported as an unfinished file.
                fault = fault.take().or(survey.note(line, &mut notes).err());
                Ok(())
            })?;
            unfinished.extend((!is_finished).then_some(rank));
            aborted.extend(is_aborted.then_some(rank));
            survey.fates.push(notes.fates);
            survey.most_cpu_seconds = survey.most_cpu_seconds.max(survey.cpu_seconds - cpu_before);
            survey.most_spin_seconds = survey.most_spin_seconds.max(survey.spin_seconds - spin_before);
        }
        if !unfinished.is_empty() {
            return Err(incomplete(folder, unfinished, aborted));
        }
        fault.map_or(Ok(Survey { files, format, ..survey }), Err)
    }

    /// For lines that are yet to come.
    pub(super) fn with_files(files: Vec<PathBuf>) -> Survey {
        Survey { files, ..Survey::default() }
    }

    pub fn ranks(&self) -> u32 {
        self.files.len() as u32
    }

    pub(super) fn note(&mut self, line: &mut Line, Notes { fates, stacks, intervals }: &mut Notes) -> Outcome<()> {
        match line.name {
            "cpu" => {
                let seconds = seconds(line)?;
                self.cpu_seconds += seconds;
                intervals.add_work(seconds);
            }
            "slept" => self.slept_seconds += seconds(line)?,
            "parked" => self.parked_seconds += seconds(line)?,
            "steered" => self.is_steered = true,
            "object" => stacks.declare_object(line)?,
            "site" => self.addresses.extend(stacks.declare_site(line)?),
            "at" => intervals.move_to(stacks.site_in(line)?),
            "ask" => {
                self.has_asked |= matches!(line.word(), "time" | "host" | "test" | "iprobe" | "cancel");
                intervals.end(&mut self.noise);
                line.rest();
            }
            "spin" => self.spin_seconds += seconds(line)?,
            "matched" => {
                let request = line.request()?;
                fates.insert(request, Fate::Matched { source: line.rank(Placement::MAX_RANKS)?, tag: line.tag()? });
            }
            "cancelled" => drop(fates.insert(line.request()?, Fate::Cancelled)),
            "unsupported" => {
                let call = line.rest().chars().filter(|it| !it.is_control()).take(80).collect();
                self.unsupported.add(call, line.mark);
            }
            name => {
                intervals.end(&mut self.noise);
                self.calls += usize::from(name.starts_with("MPI_"));
                self.has_synchronous_sends |= matches!(name, "MPI_Ssend" | "MPI_Issend");
                self.has_probes |= name.ends_with("robe");
                self.has_wildcards |= line.rest().contains("any");
                return Ok(());
            }
        }
        line.end()
    }

    pub fn left_out_calls(&self) -> Option<Diagnostic> {
        let names = self.unsupported.names();
        let warning = Diagnostic::warning(format!("the prediction leaves out {}", names.join(", ")));
        let warning = self.unsupported.notes(&self.files).fold(warning, Diagnostic::note);
        (!names.is_empty()).then(|| warning.help("these calls take no time in a replay, so it is too fast"))
    }

    /// Whether polling loops would change the prediction if they were work: those of all ranks, or of a single one.
    pub fn has_notable_spin(&self) -> bool {
        is_notable(self.spin_seconds, self.cpu_seconds) || is_notable(self.most_spin_seconds, self.most_cpu_seconds)
    }

    pub fn has_notable_sleep(&self) -> bool {
        is_notable(self.slept_seconds, self.cpu_seconds)
    }

    pub(super) fn left_out_time(&self) -> Option<Diagnostic> {
        let [spin, cpu] = [self.spin_seconds, self.cpu_seconds].map(|it| show_rounded(Dimension::TIME, it, 3));
        self.has_notable_spin().then(|| {
            Diagnostic::warning(format!(
                "the prediction leaves out {spin} of CPU time in polling loops, and keeps {cpu}"
            ))
            .note("a loop that polls until it succeeds, with less than 10us between its polls, is taken for waiting")
            .help("if the program works in such short steps, it is predicted too fast: `gcs exec` counts them")
        })
    }

    pub fn wrongly_parked_time(&self) -> Option<Diagnostic> {
        is_notable(self.parked_seconds, self.cpu_seconds).then(|| {
            let time = show_rounded(Dimension::TIME, self.parked_seconds, 3);
            Diagnostic::warning(format!(
                "polling loops have waited for {time} in all, and then gone on with nothing found"
            ))
            .note("a loop that changes neither the registers nor the stack is taken to wait for what it polls")
            .help("if it counts its turns elsewhere, it is predicted too slow: count them in a local variable")
        })
    }
}

/// Whether so many seconds would change a prediction that has so many of work.
fn is_notable(left_out: f64, work: f64) -> bool {
    const NOTABLE_PART: f64 = 0.05;
    const NOTABLE_SECONDS: f64 = 100e-6;
    left_out > NOTABLE_SECONDS.max(NOTABLE_PART * work)
}

/// Takes a number of nanoseconds, and gives it in seconds.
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
