//! What `gcs record` writes: a folder with a file for each rank. `docs/recording.md` has the format.
//!
//! The files are surveyed before they are translated, since only a later line says what a non-blocking receive has
//! matched. They are translated a second time if one rank's lines turn out to change what another's mean.

mod calls;
mod choices;
mod collectives;
mod communicators;
mod files;
mod line;
mod pairing;
mod races;
mod requests;
mod survey;
mod tally;

use std::path::Path;

use calls::{Rank, Shared};
pub use files::{is_meant_by, jobs_in};
use pairing::Hindsight;
pub use survey::Survey;

use super::{Spool, Trace};
use crate::base::diagnostic::Outcome;

/// The newest format. Every older one stays readable.
const FORMAT: u32 = 2;

pub fn read(folder: &Path) -> Outcome<Trace> {
    let survey = Survey::of(folder)?;
    let (mut actions, mut shared) = translate(&survey, &Hindsight::default())?;
    if shared.found.changes_actions() {
        drop(actions);
        (actions, shared) = translate(&survey, &shared.found)?;
    }
    let timing = choices::warning(&shared.choices, shared.races.find()?, &survey.files);
    let warnings = [survey.left_out_calls(), survey.left_out_time(), timing].into_iter().flatten().collect();
    let has_synchronous_sends = survey.has_synchronous_sends;
    Ok(Trace { files: survey.files, actions, warnings, counts_seconds: true, has_synchronous_sends })
}

fn translate(survey: &Survey, known: &Hindsight) -> Outcome<(Spool, Shared)> {
    let (mut spool, mut shared) = (Spool::new(survey.ranks()), Shared::new(survey));
    for (number, path) in (0..).zip(&survey.files) {
        let mut rank = Rank::new(number, survey, known, &mut shared);
        line::each_call(path, number, |line| {
            rank.translate(line)?;
            rank.actions.drain(..).try_for_each(|action| spool.push(number, &action, line.mark))
        })?;
    }
    Ok((spool, shared))
}
