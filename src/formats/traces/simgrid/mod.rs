//! SimGrid's time-independent traces, whose lines are `rank action arguments`.
//!
//! They are read twice, since what a line means depends on the number of ranks.

mod actions;
mod census;
mod collectives;
mod files;
mod line;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use census::Census;
use line::Line;

use super::{Spool, Trace};
use crate::diagnostic::Outcome;
use crate::ir::Mark;
use crate::text_file;

pub fn read(path: &Path) -> Outcome<Trace> {
    let (files, listed_ranks) = files::find(path)?;
    let mut census = Census::default();
    each_action(&files, |line| census.count(line, &files))?;
    let mut ranks = census.ranks(path, listed_ranks)?;
    let (mut spool, mut actions) = (Spool::new(ranks.len() as u32), Vec::new());
    each_action(&files, |line| {
        let line = &line.among(spool.ranks());
        let rank = line.rank()?;
        ranks[rank as usize].translate(line, &mut actions)?;
        actions.drain(..).try_for_each(|action| spool.push(rank, &action, line.mark))
    })?;
    Ok(Trace { files, actions: spool, warnings: Vec::new(), counts_seconds: false, has_synchronous_sends: false })
}

fn each_action(files: &[PathBuf], mut visit: impl FnMut(Line) -> Outcome<()>) -> Outcome<()> {
    (0..).zip(files).try_for_each(|(file, path)| {
        text_file::each_line(path, |line, text| {
            Line::new(path, Mark { file, line }, text).map_or(Ok(()), &mut visit).map(ControlFlow::Continue)
        })
    })
}
