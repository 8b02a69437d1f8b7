//! Replays GOAL schedules: through a driver like any recording, or under LogGOPS with its processors and interfaces.

mod loggops;

use std::collections::VecDeque;
use std::ops::Range;
use std::path::PathBuf;

pub use loggops::play;

use crate::base::diagnostic::Outcome;
use crate::base::source::Mark;
use crate::base::units::Dimension;
use crate::formats::goal::{ANY, Event, Kind, Operation, Schedule};
use crate::lang::ir::{Feed, Recording};
use crate::lang::value::Value;

pub const DRIVER: &str = include_str!("driver.gcs");

/// Tracks the schedule's dependencies, to tell which operations are ready to start.
#[derive(Clone)]
struct Frontier<'s> {
    schedule: &'s Schedule,
    prerequisites: Vec<u32>,
    /// The operations that have just become ready, as (rank, operation).
    freed: Vec<(u32, u32)>,
}

impl<'s> Frontier<'s> {
    fn new(schedule: &'s Schedule) -> Self {
        let prerequisites = schedule.prerequisites();
        let all = (0..).zip(&schedule.ranks).flat_map(|(rank, own)| own.clone().map(move |number| (rank, number)));
        let freed = all.filter(|&(_, number)| prerequisites[number as usize] == 0).collect();
        Frontier { schedule, prerequisites, freed }
    }

    fn note(&mut self, rank: u32, number: u32, event: Event) {
        for &follower in self.schedule.followers(number, event) {
            self.prerequisites[follower as usize] -= 1;
            self.freed.extend((self.prerequisites[follower as usize] == 0).then_some((rank, follower)));
        }
    }

    /// Takes the operations that have just become ready, in the order of their turns: by rank, then by kind.
    fn take_freed(&mut self) -> impl Iterator<Item = (u32, u32)> {
        self.freed.sort_by_key(|&(rank, number)| (rank, self.schedule.operations[number as usize].kind));
        self.freed.drain(..)
    }
}

fn mark(operation: &Operation) -> Mark {
    Mark { file: 0, line: operation.line }
}

impl Recording for Schedule {
    fn ranks(&self) -> u32 {
        self.ranks.len() as u32
    }

    fn files(&self) -> &[PathBuf] {
        std::slice::from_ref(&self.path)
    }

    fn last_lines(&self) -> Vec<u32> {
        vec![self.operations.iter().map(|operation| operation.line).max().unwrap_or(0)]
    }

    fn open(&self) -> Box<dyn Feed + '_> {
        Box::new(Queues { frontier: Frontier::new(self), free: vec![VecDeque::new(); self.ranks.len()] })
    }

    fn action_in(&self, line: &str) -> Range<usize> {
        line.len() - line.trim_start().len()..line.len() - (line.trim_start().len() - line.trim().len())
    }
}

#[derive(Clone)]
struct Queues<'s> {
    frontier: Frontier<'s>,
    /// Each rank's queue of ready operations.
    free: Vec<VecDeque<u32>>,
}

impl<'s> Feed for Queues<'s> {
    fn next(&mut self, rank: u32) -> Outcome<Option<(Value, Mark)>> {
        self.frontier.take_freed().for_each(|(rank, number)| self.free[rank as usize].push_back(number));
        let Some(number) = self.free[rank as usize].pop_front() else { return Ok(None) };
        self.frontier.note(rank, number, Event::Start);
        let operation = &self.frontier.schedule.operations[number as usize];
        let (kind, amount) = match operation.kind {
            Kind::Send => ("send", Value::Quantity(Dimension::DATA, operation.amount)),
            Kind::Recv => ("recv", Value::None),
            Kind::Calc => ("calc", Value::seconds(crate::worlds::loggops::seconds(operation.amount))),
        };
        let is_any = |it| it == ANY && operation.kind == Kind::Recv;
        let [peer, tag] = [operation.peer, operation.tag].map(|it| if is_any(it) { Value::Any } else { it.into() });
        Ok(Some((vec![number.into(), kind.into(), amount, peer, tag].into(), mark(operation))))
    }

    fn note_end(&mut self, rank: u32, number: u32) {
        self.frontier.note(rank, number, Event::End);
    }
}
