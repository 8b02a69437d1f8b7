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
mod locations;
mod noise;
mod pairing;
mod races;
mod requests;
mod stream;
mod survey;
mod symbols;
mod tally;

use std::path::Path;

use calls::{Knowledge, Rank, Shared};
pub use files::{file_of, is_meant_by, jobs_in, recordings_in};
pub use line::HEADER_LINES;
pub use locations::{Locations, Phase};
pub use noise::Noise;
use pairing::Hindsight;
pub use stream::Stream;
pub use survey::Survey;
pub use symbols::{Frame, Symbols};

use super::{Spool, Trace};
use crate::base::diagnostic::Outcome;

/// The newest format. Every older one stays readable.
const FORMAT: u32 = 2;

pub fn read(folder: &Path, phase: Option<&Phase>) -> Outcome<Trace> {
    let (survey, symbols) = (Survey::of(folder)?, Symbols::read(folder)?);
    let translate = |known: &Hindsight| {
        let symbols = symbols.clone();
        let locations =
            Locations::new(survey.ranks(), phase, Box::new(move |object, offset| symbols.at(object, offset)));
        translate(&survey, known, Shared::new(&survey, locations))
    };
    let (mut actions, mut shared) = translate(&Hindsight::default())?;
    if shared.found.changes_actions() && !survey.is_steered {
        drop(actions);
        (actions, shared) = translate(&shared.found)?;
    }
    shared.locations.check_phase()?;
    let timing = choices::warning(&shared.choices, shared.races.find()?, &survey.files);
    let depends_on_time = survey.has_asked || timing.is_some();
    let warnings = [survey.left_out_calls(), survey.left_out_time(), survey.wrongly_parked_time(), timing];
    Ok(Trace {
        warnings: warnings.into_iter().flatten().collect(),
        has_synchronous_sends: survey.has_synchronous_sends || survey.is_steered,
        files: survey.files,
        noise: survey.noise,
        actions,
        counts_seconds: true,
        locations: shared.locations,
        depends_on_time,
    })
}

fn translate(survey: &Survey, known: &Hindsight, mut shared: Shared) -> Outcome<(Spool, Shared)> {
    let mut spool = Spool::new(survey.ranks());
    for (number, path) in (0..).zip(&survey.files) {
        let knowledge = Knowledge { survey, fates: &survey.fates[number as usize], hindsight: known };
        let mut rank = Rank::new([number, survey.ranks()], Some(knowledge), &mut shared);
        line::each_call(path, number, |line| {
            let mark = rank.translate(line, &mut shared)?;
            rank.actions.drain(..).try_for_each(|action| spool.push(number, &action, mark))
        })?;
    }
    Ok((spool, shared))
}
