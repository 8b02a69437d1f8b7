//! The inputs of a REPL: how a rank goes from one to the next, and what the last one gives.
//!
//! A further input can change nothing before the first rank has finished the last one. So the run stops there once,
//! in the middle of its round, for a copy to be made that the next input goes on from.

use std::hash::BuildHasher;
use std::ops::Range;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::shortcuts::Shortcuts;
use super::tasks::{ActivityId, Turn};
use super::{Runtime, World};
use crate::base::diagnostic::{Cause, Diagnostic, Outcome, clipped};
use crate::lang::ir::Reg;

/// Characters of a value that are kept: about a screen.
const LONGEST: usize = 2000;

/// What the ranks have made of the last input.
#[derive(Default)]
pub struct Answers {
    began: FxHashMap<u32, f64>,
    /// The most seconds that a rank has spent in it.
    pub longest: f64,
    /// The ranks that have finished it, keyed by their value's clipped text and a hash of its full text.
    pub values: IndexMap<(String, u64), Vec<u32>, FxBuildHasher>,
}

#[derive(Default)]
pub struct Inputs {
    has_stopped: bool,
    pub answers: Answers,
    pub shortcuts: Shortcuts,
}

/// What a round had left to do when a task's turn ended in an error.
#[derive(Clone, Default)]
pub struct Interruption {
    pub unlaunched: Range<u32>,
    pub turns: Vec<Turn>,
}

impl<W: World> Runtime<'_, W> {
    /// Collects the answers from now on, and stops once with [`Cause::EndOfInputs`].
    pub fn follow_inputs(&mut self, shortcuts: Shortcuts) {
        self.inputs = Some(Box::new(Inputs { shortcuts, ..Inputs::default() }));
    }

    pub fn take_inputs(&mut self) -> Inputs {
        *self.inputs.take().unwrap_or_default()
    }

    /// Finishes the round that has stopped with [`Cause::EndOfInputs`].
    pub fn resume(&mut self, program: u32) -> Outcome<()> {
        let stopped = self.tasks.running();
        let outermost = self.tasks[stopped].thread().scope.clone();
        self.run_task(stopped)?;
        let Interruption { unlaunched, turns } = std::mem::take(&mut self.interruption);
        self.launch_ranks(program, unlaunched, &outermost)?;
        self.give_turns(&turns)
    }

    /// The main task `id` has finished the input before that `number`, which has given `value`.
    pub(super) fn next_input(&mut self, id: ActivityId, number: u32, value: Reg) -> Outcome<()> {
        let (code, now, rank) = (self.image.code, self.world.now(), self.tasks[id].rank);
        let task = &mut self.tasks[id].thread().task;
        match (code.inputs.get(number as usize), self.inputs.as_deref_mut()) {
            (Some(input), inputs) => {
                task.slot(value).clear();
                task.continue_in(code, input.function);
                let Some(inputs) = inputs else { return Ok(()) };
                let is_last = number as usize + 1 == code.inputs.len();
                inputs.answers.began.extend(is_last.then_some((rank, now)));
                let known = inputs.shortcuts.take(number, rank);
                if is_last || known.is_some() {
                    let shortcut = self.run_first_stretch(id, input, known)?;
                    self.inputs.iter_mut().zip(shortcut).for_each(|(it, found)| it.shortcuts.keep(number, rank, found));
                }
            }
            (None, Some(inputs)) if !inputs.has_stopped => {
                inputs.has_stopped = true;
                inputs.shortcuts.forget_passed();
                task.retry();
                return Err(Diagnostic::error("the inputs end here").caused_by(Cause::EndOfInputs));
            }
            (None, Some(Inputs { answers, .. })) => {
                answers.longest = answers.longest.max(now - answers.began.remove(&rank).unwrap_or(now));
                let text = task.get(value).to_literal();
                answers.values.entry((clipped(&text, LONGEST), FxBuildHasher.hash_one(&text))).or_default().push(rank);
            }
            (None, None) => {}
        }
        Ok(())
    }
}
