//! The labels and dependencies of the rank that is being read.

use rustc_hash::FxHashMap;

use super::{Event, Schedule};
use crate::base::diagnostic::Diagnostic;

/// A line number, and a byte offset in that line.
pub type Place = (u32, usize);

/// The operation `follower` may start only after this `event` of the operation `leader`.
pub struct Dependency {
    pub follower: u32,
    pub leader: u32,
    pub event: Event,
    pub place: Place,
}

/// One `rank R { ... }` of the file.
pub struct Block {
    pub rank: u32,
    pub place: Place,
    /// The number of the block's first operation.
    pub first: u32,
    /// The operation that each label names.
    pub labels: FxHashMap<Box<str>, u32>,
    pub dependencies: Vec<Dependency>,
}

impl Block {
    /// Adds the dependencies to the schedule, which has the block's operations already.
    pub fn close(mut self, schedule: &mut Schedule) -> Result<(), (Place, Diagnostic)> {
        let operations = self.first..schedule.operations.len() as u32;
        self.dependencies.sort_by_key(|it| (it.leader, it.event));
        let mut rest = self.dependencies.iter().peekable();
        for key in operations.clone().flat_map(|leader| [(leader, Event::Start), (leader, Event::End)]) {
            let own = std::iter::from_fn(|| rest.next_if(|it| (it.leader, it.event) == key));
            schedule.followers.extend(own.map(|it| it.follower));
            schedule.starts.push(schedule.followers.len() as u32);
        }
        schedule.ranks[self.rank as usize] = operations;
        self.find_cycle(schedule).map_or(Ok(()), |cycle| Err(self.describe(cycle)))
    }

    /// A cycle of dependencies, if there is one: the leader of each is the follower of the next.
    fn find_cycle(&self, schedule: &Schedule) -> Option<Vec<&Dependency>> {
        let (operations, own) = (schedule.ranks[self.rank as usize].clone(), |it: u32| (it - self.first) as usize);
        let mut waits = vec![0u32; operations.len()];
        self.dependencies.iter().for_each(|it| waits[own(it.follower)] += 1);
        let mut free: Vec<u32> = operations.filter(|&it| waits[own(it)] == 0).collect();
        while let Some(leader) = free.pop() {
            for &follower in [Event::Start, Event::End].iter().flat_map(|&event| schedule.followers(leader, event)) {
                waits[own(follower)] -= 1;
                free.extend((waits[own(follower)] == 0).then_some(follower));
            }
        }
        // Each operation that is left waits for another that is left, so following the leaders ends in a cycle.
        let unmet = || self.dependencies.iter().filter(|it| waits[own(it.leader)] > 0);
        let mut by_follower: FxHashMap<u32, &Dependency> = unmet().map(|it| (it.follower, it)).collect();
        let (mut path, mut at) = (Vec::new(), unmet().next()?.follower);
        while let Some(dependency) = by_follower.remove(&at) {
            path.push(dependency);
            at = dependency.leader;
        }
        Some(path.into_iter().skip_while(|it| it.follower != at).collect())
    }

    /// Points at the dependency that closes the cycle.
    fn describe(&self, mut cycle: Vec<&Dependency>) -> (Place, Diagnostic) {
        const SHOWN: usize = 8;
        let last = (0..cycle.len()).max_by_key(|&index| cycle[index].place).unwrap_or(0);
        cycle.rotate_left(last);
        let label = |operation| self.labels.iter().find(|(_, it)| **it == operation).map_or("", |(label, _)| label);
        let mut labels: Vec<&str> = cycle.iter().take(SHOWN).map(|it| label(it.follower)).collect();
        labels.extend((cycle.len() > SHOWN).then_some("..."));
        labels.push(labels[0]);
        let message = format!("the dependencies of rank {} form a cycle: {}", self.rank, labels.join(" -> "));
        (cycle[0].place, Diagnostic::error(message).help("none of these operations could start; remove a dependency"))
    }
}
