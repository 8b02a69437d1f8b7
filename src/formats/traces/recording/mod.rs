//! What `gcs record` writes: a folder with a file for each rank. `docs/recording.md` has the format.
//!
//! The files are read twice, since only a later line says what a non-blocking receive has matched.

mod calls;
mod collectives;
mod files;
mod line;
mod survey;

use std::path::Path;

use calls::Rank;
pub use files::{is_meant_by, jobs_in};
pub use survey::Survey;

use super::{Spool, Trace};
use crate::diagnostic::Outcome;

/// The newest format. Every older one stays readable.
const FORMAT: u32 = 1;

pub fn read(folder: &Path) -> Outcome<Trace> {
    let survey = Survey::of(folder)?;
    let (warnings, ranks) = (survey.warnings(), survey.files.len() as u32);
    let mut spool = Spool::new(ranks);
    for ((number, path), fates) in (0..).zip(&survey.files).zip(survey.fates) {
        let mut rank = Rank::new(number, ranks, fates);
        line::each_call(path, number, |line| {
            rank.translate(line)?;
            rank.actions.drain(..).try_for_each(|action| spool.push(number, &action, line.mark))
        })?;
    }
    let has_synchronous_sends = survey.has_synchronous_sends;
    Ok(Trace { files: survey.files, actions: spool, warnings, counts_seconds: true, has_synchronous_sends })
}
