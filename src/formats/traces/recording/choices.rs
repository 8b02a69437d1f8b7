//! Finds the waits, tests and probes whose result depended on timing. `races` does the same for wildcards.

use std::path::PathBuf;

use super::tally::{Tally, place};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Mark;

/// Follows one rank's tests and probes, to tell polls that only wait from those that decide what happens next.
pub struct Polls {
    /// Format 1 has no `choice` lines, and its `spin` lines are the only sign of a poll that found nothing.
    reads_spins: bool,
    follows_spin: bool,
    /// The rank has turned from a poll that found nothing to something else, and no poll has succeeded since.
    has_moved_on: bool,
    /// Under `gcs exec`: how many polls the present loop has asked about since it was last parked.
    questions: u32,
    is_parked: bool,
}

impl Polls {
    pub fn new(format: u32) -> Polls {
        Polls { reads_spins: format == 1, follows_spin: false, has_moved_on: false, questions: 0, is_parked: false }
    }

    pub fn note_question(&mut self, what: &str) {
        self.questions += u32::from(matches!(what, "test" | "iprobe"));
        self.is_parked |= what.starts_with("park");
    }

    /// Whether this line is a poll that a rank could have gone on without. `overtakes` says that it has completed a
    /// receive before an older one.
    pub fn is_choice(&mut self, name: &str, overtakes: bool) -> bool {
        match name {
            "choice" => self.has_moved_on = true,
            "spin" => self.follows_spin = self.reads_spins,
            "MPI_Test"
            | "MPI_Testall"
            | "MPI_Testany"
            | "MPI_Testsome"
            | "MPI_Request_get_status"
            | "MPI_Iprobe"
            | "MPI_Improbe"
            | "MPI_Win_test" => {
                self.has_moved_on |= (std::mem::take(&mut self.questions) > 1) & !std::mem::take(&mut self.is_parked);
                let has_polled_several = std::mem::take(&mut self.follows_spin) && overtakes;
                return std::mem::take(&mut self.has_moved_on) || has_polled_several;
            }
            _ if name.starts_with("MPI_") => {
                self.has_moved_on |= std::mem::take(&mut self.follows_spin) | (std::mem::take(&mut self.questions) > 0);
                self.is_parked = false;
            }
            _ => {}
        }
        false
    }
}

/// The warning about decisions that depend on timing, if there are any. `race` is a receive or probe that could have
/// matched another sender.
pub fn warning(choices: &Tally, race: Option<Mark>, files: &[PathBuf]) -> Option<Diagnostic> {
    let names = [Vec::from_iter(race.map(|_| "MPI_ANY_SOURCE")), choices.names()].concat();
    let message = format!("the recorded run took decisions that depend on timing, in {}", names.join(", "));
    let race =
        race.map(|mark| format!("MPI_ANY_SOURCE could have matched another sender, as at {}", place(mark, files)));
    let warning = race.into_iter().chain(choices.notes(files)).fold(Diagnostic::warning(message), Diagnostic::note);
    (!names.is_empty()).then(|| {
        warning.help(
            "a replay repeats those decisions on any network, so a program that adapts, such as a task farm, can be \
             predicted several times too slow; `gcs exec` runs it with the decisions of the simulated network",
        )
    })
}
