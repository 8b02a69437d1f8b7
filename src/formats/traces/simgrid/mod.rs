//! SimGrid's time-independent traces, whose lines are `rank action arguments`.
//!
//! They are read twice, since what a line means depends on the number of ranks and on the dialect. One with
//! `test` lines is read a third time, since what those mean depends on the lines after them.

mod actions;
mod census;
mod collectives;
mod dialect;
mod files;
mod line;
mod polls;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use actions::Rank;
use census::Census;
use dialect::Evidence;
use line::Line;

use super::{Action, Spool, Trace};
use crate::base::diagnostic::Outcome;
use crate::base::source::Mark;
use crate::lang::user_files;

pub fn read(path: &Path) -> Outcome<Trace> {
    let (files, listed_ranks) = files::find(path)?;
    let (mut census, mut evidence) = (Census::default(), Evidence::default());
    each_line(&files, |line, text| match line {
        Some(line) => {
            evidence.see(&line);
            census.count(line, &files)
        }
        None => {
            evidence.see_comment(text);
            Ok(())
        }
    })?;
    let ((has_tags, remark), has_tests) = (evidence.verdict(path), census.has_tests);
    let mut ranks = census.ranks(path, listed_ranks)?;
    if has_tests {
        ranks.iter_mut().for_each(Rank::begin_survey);
        translate(&files, &mut ranks, has_tags, |_, _, _| Ok(()))?;
        ranks.iter_mut().for_each(Rank::end_survey);
    }
    let mut spool = Spool::new(ranks.len() as u32);
    translate(&files, &mut ranks, has_tags, |rank, action, mark| spool.push(rank, &action, mark))?;
    let warnings = Vec::from_iter(remark);
    Ok(Trace { files, actions: spool, warnings, ..Trace::default() })
}

/// Hands each action to `take`, with its rank.
fn translate(
    files: &[PathBuf],
    ranks: &mut [Rank],
    has_tags: bool,
    mut take: impl FnMut(u32, Action, Mark) -> Outcome<()>,
) -> Outcome<()> {
    let mut actions = Vec::new();
    each_line(files, |line, _| {
        let Some(line) = line.map(|line| line.in_trace(ranks.len() as u32, has_tags)) else { return Ok(()) };
        let rank = line.rank()?;
        ranks[rank as usize].translate(&line, &mut actions)?;
        actions.drain(..).try_for_each(|action| take(rank, action, line.mark))
    })
}

/// `visit` gets each line's text, with its words unless it is blank or a comment.
fn each_line(files: &[PathBuf], mut visit: impl FnMut(Option<Line>, &str) -> Outcome<()>) -> Outcome<()> {
    (0..).zip(files).try_for_each(|(file, path)| {
        user_files::each_line(path, |line, text| {
            visit(Line::new(path, Mark { file, line }, text), text).map(ControlFlow::Continue)
        })
    })
}
