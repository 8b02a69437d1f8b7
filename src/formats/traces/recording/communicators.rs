//! Tells which communicators of different ranks are one.
//!
//! Ranks make the communicators of one parent in the same order, but with `MPI_Comm_idup` not those of different
//! parents. So a communicator is known by its parent, its members, and how many such came before it.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::line::Line;
use crate::base::diagnostic::Outcome;
use crate::formats::traces::Action;

/// A communicator as one of its ranks sees it.
#[derive(Clone, Copy)]
pub struct Communicator {
    /// The communicator's number in this rank's file.
    pub number: u32,
    /// A number for the communicator that is the same on all of its ranks.
    pub identity: u32,
    pub rank: u32,
    pub ranks: u32,
}

/// The identity of the parent, if it is known, and the members.
type Lineage = (Option<u32>, Vec<u32>);

/// Numbers the communicators of all ranks from 1, by lineage and copy. `MPI_COMM_WORLD` is 0.
#[derive(Default)]
pub struct Identities(IndexSet<(Lineage, u32)>);

impl Identities {
    fn of(&mut self, lineage: Lineage, copy: u32) -> u32 {
        self.0.insert_full((lineage, copy)).0 as u32 + 1
    }
}

/// The communicators of one rank.
pub struct Communicators {
    /// The rank's communicators, by their numbers in its file.
    all: Vec<Communicator>,
    /// How many communicators the rank has made of each lineage.
    copies: FxHashMap<Lineage, u32>,
    /// The members of the last `communicator` line, and this rank's place among them. The next line names the parent:
    /// a `parent` line, or in format 1 the call that has made it.
    declared: Option<(Vec<u32>, u32)>,
    current: u32,
}

impl Communicators {
    /// The two communicators that a rank starts with, and the action that makes `MPI_COMM_SELF`.
    pub fn new(rank: u32, ranks: u32, identities: &mut Identities) -> (Communicators, Action) {
        let world = Communicator { number: 0, identity: 0, rank, ranks };
        let own = Communicator { number: 1, identity: identities.of((None, vec![rank]), 0), rank: 0, ranks: 1 };
        let first = Communicators { all: vec![world, own], copies: FxHashMap::default(), declared: None, current: 0 };
        (first, Action::Group { members: vec![rank], copy: own.identity })
    }

    pub fn declare(&mut self, line: &mut Line) -> Outcome<()> {
        let (number, world) = (self.all.len() as u32, self.all[0]);
        line.within(number..number + 1, &format!("the next number, {number},"))?;
        let mut members = IndexSet::new();
        while line.has_more() {
            if !members.insert(line.rank(world.ranks)?) {
                return Err(line.fault("this member is listed twice"));
            }
        }
        let rank = members.get_index_of(&world.rank).ok_or_else(|| line.fault("this file's rank is no member"))?;
        self.declared = Some((Vec::from_iter(members), rank as u32));
        Ok(())
    }

    /// Makes the communicator of the line before, if it declared one. `parent` gives the number of its parent.
    pub fn make(&mut self, parent: impl FnOnce() -> Option<u32>, identities: &mut Identities) -> Option<Action> {
        let (members, rank) = self.declared.take()?;
        let parent = parent().and_then(|number| self.all.get(number as usize)).map(|parent| parent.identity);
        let lineage = (parent, members.clone());
        let copy = *self.copies.entry(lineage.clone()).and_modify(|copies| *copies += 1).or_insert(1);
        let identity = identities.of(lineage, copy);
        self.all.push(Communicator { number: self.all.len() as u32, identity, rank, ranks: members.len() as u32 });
        Some(Action::Group { members, copy: identity })
    }

    pub fn named_in(&self, line: &mut Line) -> Outcome<Communicator> {
        Ok(self.all[line.within(0..self.all.len(), "the number of a communicator")?])
    }

    /// The action that makes the communicator the current one, unless it is already.
    pub fn enter(&mut self, Communicator { number, .. }: Communicator) -> Option<Action> {
        (std::mem::replace(&mut self.current, number) != number).then_some(Action::Enter { group: number })
    }
}
