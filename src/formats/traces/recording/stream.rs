//! Translates the lines of a program that is still running, as they come.

use std::path::PathBuf;

use super::Locations;
use super::calls::{Rank, Shared};
use super::line::Line;
use super::survey::{Notes, Survey};
use crate::base::diagnostic::Outcome;
use crate::base::source::Mark;
use crate::formats::traces::Action;

pub struct Stream {
    /// Of the lines so far.
    pub survey: Survey,
    shared: Shared,
    ranks: Vec<(Rank<'static>, Notes)>,
}

impl Stream {
    /// `files` are where the ranks' lines are kept.
    pub fn new(files: Vec<PathBuf>, locations: Locations) -> Stream {
        let (count, survey) = (files.len() as u32, Survey::with_files(files));
        let mut shared = Shared::new(&survey, locations);
        let ranks = (0..count).map(|rank| (Rank::new([rank, count], None, &mut shared), Notes::default())).collect();
        Stream { survey, shared, ranks }
    }

    /// The actions of a line after the header, and their mark in reports.
    pub fn translate(&mut self, at: Mark, text: &str) -> Outcome<(Mark, impl Iterator<Item = Action>)> {
        let (rank, notes) = &mut self.ranks[at.file as usize];
        let path = std::mem::take(&mut self.survey.files[at.file as usize]);
        let mut line = Line::new(&path, at, text);
        let mark =
            self.survey.note(&mut line.clone(), notes).and_then(|()| rank.translate(&mut line, &mut self.shared));
        self.survey.files[at.file as usize] = path;
        notes.fates.clear();
        Ok((mark?, rank.actions.drain(..)))
    }

    pub fn locations(&self) -> &Locations {
        &self.shared.locations
    }
}
