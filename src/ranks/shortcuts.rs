//! Spares a rank the code of a REPL's input that it has run before.
//!
//! Ranks that finish an input later than the first one go through it again for each further input, until they have all
//! waited for each other. An input's *first stretch* lasts until its task first needs the runtime, and so depends only
//! on the variables that it names and on the rank's random stream. If those are as before, so is its outcome.

use std::rc::Rc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::tasks::ActivityId;
use super::{Runtime, World};
use crate::base::diagnostic::Outcome;
use crate::lang::env::{Stream, Streams};
use crate::lang::ir::Input;
use crate::lang::value::Value;
use crate::lang::vm::{Pause, Task};

/// A shortcut is kept if it saves this much, and more for each byte of the old values that it keeps alive. The clock
/// decides only what is kept, which changes no result.
const LEAST_SAVING: Duration = Duration::from_micros(20);
const NANOSECONDS_A_BYTE: usize = 4;
/// Comparing an item takes about this long, and no comparison may take longer than the stretch.
const NANOSECONDS_AN_ITEM: usize = 5;

/// All that a stretch can read and write, besides its own registers.
struct Surroundings {
    /// The registers of earlier inputs that this one touches, and then the rank's `var`s, to which later inputs may add.
    values: Vec<Value>,
    random: Stream,
}

pub struct Shortcut {
    before: Surroundings,
    /// The task at the end of the stretch, without the registers that the input does not touch.
    task: Task,
    variables: Vec<Value>,
    random: Stream,
    steps: u64,
    nanoseconds: usize,
}

/// By input and rank.
#[derive(Clone, Default)]
pub struct Shortcuts {
    /// Those of the run before, which the ranks have yet to come to.
    ahead: FxHashMap<(u32, u32), Rc<Shortcut>>,
    passed: FxHashMap<(u32, u32), Rc<Shortcut>>,
}

impl Shortcuts {
    pub fn take(&mut self, input: u32, rank: u32) -> Option<Rc<Shortcut>> {
        self.ahead.remove(&(input, rank))
    }

    pub fn keep(&mut self, input: u32, rank: u32, shortcut: Rc<Shortcut>) {
        self.passed.insert((input, rank), shortcut);
    }

    /// No later run will come by here again.
    pub fn forget_passed(&mut self) {
        self.passed.clear();
    }

    pub fn for_next_run(self) -> Shortcuts {
        Shortcuts { ahead: self.passed, passed: FxHashMap::default() }
    }
}

/// The registers of earlier inputs that `input` touches, or those that it does not.
fn inherited<'t>(task: &'t mut Task, input: &Input, touched: bool) -> impl Iterator<Item = &'t mut Value> {
    let registers = task.outermost_slots(input.touches.len()).iter_mut().zip(&input.touches);
    registers.filter(move |(_, is_touched)| **is_touched == touched).map(|(register, _)| register)
}

impl<W: World> Runtime<'_, W> {
    /// Takes the task, which is at the start of `input`, to where it first needs the runtime: by the `known` shortcut
    /// if that applies. Gives a shortcut that is worth keeping.
    pub(super) fn run_first_stretch(
        &mut self,
        id: ActivityId,
        input: &Input,
        known: Option<Rc<Shortcut>>,
    ) -> Outcome<Option<Rc<Shortcut>>> {
        let before = self.surroundings(id, input);
        if let Some(known) = known.filter(|known| known.applies_to(&before)) {
            self.take_shortcut(id, input, &known);
            return Ok(Some(known));
        }
        let (start, steps) = (Instant::now(), self.meter.steps());
        self.run_until_runtime_is_needed(id)?;
        let (saving, steps) = (start.elapsed().saturating_sub(LEAST_SAVING), self.meter.steps() - steps);
        let Surroundings { mut values, random } = self.surroundings(id, input);
        let replaced = before.values.iter().zip(&values).filter(|(old, new)| !old.is_identical(new, 0));
        let nanoseconds = saving.as_nanos() as usize;
        if nanoseconds <= NANOSECONDS_A_BYTE * replaced.map(|(old, _)| old.shallow_memory()).sum::<usize>() {
            return Ok(None);
        }
        let mut task = self.tasks[id].thread().task.clone();
        inherited(&mut task, input, false).for_each(Value::clear);
        let variables = values.split_off(values.len() - self.image.code.variables.len());
        Ok(Some(Rc::new(Shortcut { before, task, variables, random, steps, nanoseconds })))
    }

    /// The task asks for what it needs when it next runs. An `await` ends the stretch even if it need not wait.
    fn run_until_runtime_is_needed(&mut self, id: ActivityId) -> Outcome<()> {
        loop {
            let pause = self.run_code(id, false)?;
            let task = &mut self.tasks[id].thread().task;
            match pause {
                Pause::Metered => {
                    self.check_meter()?;
                    continue;
                }
                Pause::Service { service, first, count } => {
                    task.retry_service(service, first, count);
                    // Asking again counts another step.
                    self.meter.fuel += 1;
                }
                Pause::Request(_) | Pause::Finished => task.retry(),
            }
            return Ok(());
        }
    }

    fn surroundings(&mut self, id: ActivityId, input: &Input) -> Surroundings {
        let rank = self.tasks[id].rank;
        let (variables, random) = self.roster.locals(rank, self.image.code.variables.len());
        let registers = inherited(&mut self.tasks[id].thread().task, input, true);
        let values = registers.chain(variables).map(|value| value.clone()).collect();
        Surroundings { values, random: random.of(rank).clone() }
    }

    fn take_shortcut(&mut self, id: ActivityId, input: &Input, shortcut: &Shortcut) {
        let (rank, task) = (self.tasks[id].rank, &mut self.tasks[id].thread().task);
        let mut start = std::mem::replace(task, shortcut.task.clone());
        inherited(task, input, false).zip(inherited(&mut start, input, false)).for_each(|(to, from)| *to = from.take());
        let (variables, random) = self.roster.locals(rank, self.image.code.variables.len());
        variables[..shortcut.variables.len()].clone_from_slice(&shortcut.variables);
        *random.of(rank) = shortcut.random.clone();
        self.meter.fuel -= shortcut.steps as i64;
    }
}

impl Shortcut {
    fn applies_to(&self, now: &Surroundings) -> bool {
        let Surroundings { values, random } = &self.before;
        let effort = self.nanoseconds / NANOSECONDS_AN_ITEM;
        *random == now.random && values.iter().zip(&now.values).all(|(old, new)| old.is_identical(new, effort))
    }
}
