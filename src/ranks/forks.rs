//! Copies of a runtime that go on by themselves. Values are shared until either side changes one.

use super::blocks::ScopeCopier;
use super::{Runtime, Shapes};
use crate::lang::env::Image;
use crate::lang::vm::SpareStacks;

impl<W> Runtime<'_, W> {
    /// A copy in `world`, which runs the code of `image`. That has to extend the present code, and be no replay.
    pub fn fork<'f, V>(&self, world: V, image: &'f Image<'f>) -> Runtime<'f, V> {
        let mut fork = Runtime {
            world,
            meter: self.meter.clone(),
            journal: self.journal.clone(),
            image,
            shapes: Shapes::of(image),
            roster: self.roster.clone(),
            tasks: self.tasks.clone(),
            spare_stacks: SpareStacks::default(),
            handles: self.handles.fork(),
            shortlists: self.shortlists.clone(),
            messages: self.messages.clone(),
            bodies: self.bodies.clone(),
            groups: self.groups.clone(),
            agreements: self.agreements.clone(),
            meetings: self.meetings.clone(),
            plans: self.plans.clone(),
            memo: self.memo.clone(),
            observer: self.observer.clone(),
            playback: None,
            fates: self.fates.clone(),
            inputs: None,
            interruption: self.interruption.clone(),
            lookahead: self.lookahead,
            warnings: self.warnings.clone(),
            standstill: self.standstill,
        };
        fork.roster.widen(image.code.variables.len());
        let mut copier = ScopeCopier::default();
        let scopes = fork.tasks.scopes_mut().chain(fork.messages.scopes_mut()).chain(fork.agreements.scopes_mut());
        scopes.for_each(|scope| *scope = copier.copy(scope));
        fork.bodies.copy_scopes(&mut copier);
        fork
    }
}
