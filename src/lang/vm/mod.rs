//! The virtual machine. Runs one task until it needs the runtime or its fuel ends, and knows no clocks or links.

mod change;
mod fast;
mod general;
mod inspection;
mod reuse;
mod stacks;
#[cfg(test)]
mod tests;

pub use inspection::Sighting;
pub use stacks::SpareStacks;

use crate::base::arenas::{prefetch, prefetch_shared};
use crate::base::diagnostic::Outcome;
use crate::lang::builtins::Service;
use crate::lang::env::Env;
use crate::lang::ir::{Address, Code, Reg, Request};
use crate::lang::value::Value;

pub const MAX_CALL_DEPTH: usize = 250_000;

pub enum Pause<'c> {
    /// The task's function has returned, and [`Task::take_result`] has its value.
    Finished,
    /// A check of the limits is due: see [`Meter`].
    Metered,
    Request(&'c Request),
    /// A built-in that needs the runtime. Its `count` arguments start at `first`, where its result belongs.
    Service {
        service: Service,
        first: Reg,
        count: Reg,
    },
}

#[derive(Clone, Copy)]
struct Caller {
    resume: Address,
    base: u32,
}

/// How a paused task goes on.
#[derive(Clone, Copy, Default)]
enum Resumption {
    #[default]
    NextInstruction,
    /// The current instruction runs, for the first time or again.
    SameInstruction,
    /// Requests the blocked built-in again. The call instruction is not rerun, since it has consumed its operands.
    Service { service: Service, first: Reg, count: Reg },
}

/// A call stack that can be resumed. It must always be given the [`Code`] that it was made with.
///
/// The inner loop relies on the *position invariant*: the instruction at which the task goes on, and each at which a
/// caller resumes, lies in a function whose whole frame, counted from that call's base, is inside `registers`.
#[derive(Clone)]
pub struct Task {
    /// The frames of all calls. A callee's frame overlaps the top of its caller's, where the arguments are.
    registers: Vec<Value>,
    callers: Vec<Caller>,
    /// The address after the *current* instruction, which is the one that paused the task, or else its first.
    next: Address,
    resumption: Resumption,
    /// Whether `registers` has grown since it was last shrunk.
    has_grown: bool,
    /// Where the running function's frame starts.
    base: u32,
    /// The work counted for `measure`.
    pub flops: u64,
}

/// A point in a task's call stack that it can be unwound to.
#[derive(Clone, Copy)]
pub struct Checkpoint {
    depth: u32,
    base: u32,
    flops: u64,
}

impl Task {
    /// `arguments` are the function's parameters, then its captured values.
    pub fn new(code: &Code, function: u32, arguments: impl Iterator<Item = Value>) -> Task {
        let function = &code.functions[function as usize];
        let mut registers = Vec::with_capacity(function.frame.into());
        registers.extend(arguments);
        registers.resize_with(function.frame.into(), Value::default);
        Task {
            registers,
            callers: Vec::new(),
            next: function.start + 1,
            resumption: Resumption::SameInstruction,
            has_grown: false,
            base: 0,
            flops: 0,
        }
    }

    /// A task for a function value, which has to take just these arguments.
    pub fn calling<const N: usize>(code: &Code, function: &Value, arguments: [Value; N]) -> Outcome<Task> {
        let (number, captured) = match function {
            Value::Function(crate::lang::value::Callee::Script(number)) => (*number, &[][..]),
            Value::Closure(closure) => (closure.function, &closure.captured[..]),
            _ => return Err(function.is_not("this", "a function written in gcs")),
        };
        let signature = &code.functions[number as usize].signature;
        signature.bind(N, &[])?;
        let omitted = std::iter::repeat_n(Value::Absent, signature.parameters.len() - N);
        Ok(Task::new(code, number, arguments.into_iter().chain(omitted).chain(captured.iter().cloned())))
    }

    /// Runs the task until it pauses. Pass any error through [`Task::blame`] to locate it.
    #[inline(always)]
    pub fn run<'c>(&mut self, env: &mut Env<'_, 'c>) -> Outcome<Pause<'c>> {
        match std::mem::take(&mut self.resumption) {
            Resumption::NextInstruction => {}
            Resumption::SameInstruction => self.next -= 1,
            Resumption::Service { service, first, count } => {
                env.meter.fuel -= 1;
                return Ok(Pause::Service { service, first, count });
            }
        }
        loop {
            if let Some(pause) = self.run_fast(env) {
                return Ok(pause);
            }
            if env.meter.is_due() {
                self.retry();
                return Ok(Pause::Metered);
            }
            if let Some(pause) = self.step(env)? {
                return Ok(pause);
            }
        }
    }

    /// Prefetches the running frame and the innermost caller into the CPU cache, before the task resumes.
    #[inline]
    pub fn prefetch(&self) {
        self.registers.get(self.base as usize).into_iter().for_each(prefetch::<3, _>);
        self.callers.last().into_iter().for_each(prefetch::<1, _>);
    }

    /// Prefetches the frames to which the running one returns, as far as a collective's calls go.
    #[inline]
    pub fn prefetch_callers(&self) {
        const REGISTERS_A_LINE: usize = 4;
        const LINES: usize = 10;
        let below = &self.registers[..self.base as usize];
        below.iter().rev().step_by(REGISTERS_A_LINE).take(LINES).for_each(prefetch::<1, _>);
    }

    /// Prefetches the lists and records of the running frame, once that is in the cache.
    #[inline]
    pub fn prefetch_containers(&self) {
        for value in self.first_registers() {
            match value {
                Value::List(list) => prefetch_shared::<2, _>(list),
                Value::Record(record) => prefetch_shared::<2, _>(record),
                _ => {}
            }
        }
    }

    /// Prefetches the first items of those, once they are in the cache.
    #[inline]
    pub fn prefetch_items(&self) {
        for value in self.first_registers() {
            match value {
                Value::List(list) => list.get(0).into_iter().for_each(prefetch::<2, _>),
                Value::Record(record) => record.values.get(0).into_iter().for_each(prefetch::<2, _>),
                _ => {}
            }
        }
    }

    /// Those that [`Task::prefetch`] is sure to cover.
    #[inline]
    fn first_registers(&self) -> impl Iterator<Item = &Value> {
        self.registers[self.base as usize..].iter().take(8)
    }

    #[inline]
    pub fn get(&self, register: Reg) -> &Value {
        &self.registers[self.base as usize + usize::from(register)]
    }

    #[inline]
    pub fn slot(&mut self, register: Reg) -> &mut Value {
        &mut self.registers[self.base as usize + usize::from(register)]
    }

    #[inline]
    pub fn set(&mut self, register: Reg, value: Value) {
        self.slot(register).set(value);
    }

    pub fn slots(&mut self, first: Reg, count: usize) -> &mut [Value] {
        &mut self.registers[self.base as usize + usize::from(first)..][..count]
    }

    pub fn take_all(&mut self, first: Reg, count: usize) -> Vec<Value> {
        self.slots(first, count).iter_mut().map(Value::take).collect()
    }

    pub fn take_result(&mut self) -> Value {
        self.registers[0].take()
    }

    /// Makes the task resume at `target`, an address in the running function.
    pub fn jump(&mut self, code: &Code, target: Address) {
        // Upholds the position invariant for any target, also if `retry` steps back from it.
        let [before, frame] = [target - 1, target].map(|address| code.sites[address as usize].frame);
        let fits = self.base as usize + usize::from(frame) <= self.registers.len();
        assert!(fits && before == frame, "the target {target} lies outside the running function");
        self.next = target;
    }

    /// Goes on at the start of another function, with the registers as they are. No call may be under way.
    pub fn continue_in(&mut self, code: &Code, function: u32) {
        assert!(self.callers.is_empty() && self.base == 0, "a call is under way");
        let function = &code.functions[function as usize];
        self.registers.resize_with(self.registers.len().max(function.frame.into()), Value::default);
        (self.next, self.resumption) = (function.start + 1, Resumption::SameInstruction);
    }

    /// The first `count` registers of the outermost frame.
    pub fn outermost_slots(&mut self, count: usize) -> &mut [Value] {
        &mut self.registers[..count]
    }

    /// Makes the instruction that has paused the task run again.
    #[inline]
    pub fn retry(&mut self) {
        self.resumption = Resumption::SameInstruction;
    }

    /// Makes the task ask again for the built-in that has paused it, with the `count` arguments from `first`.
    pub fn retry_service(&mut self, service: Service, first: Reg, count: Reg) {
        // The current instruction of a new or finished task may be its function's last.
        assert!(!matches!(self.resumption, Resumption::SameInstruction), "no built-in has paused the task");
        self.resumption = Resumption::Service { service, first, count };
    }

    /// Whether `register` is a temporary of the current instruction.
    #[inline]
    pub fn is_temporary(&self, code: &Code, register: Reg) -> bool {
        register >= code.sites[self.address() as usize].temporaries
    }

    /// The value of a register, which is emptied if it is temporary.
    #[inline]
    pub fn operand_of(&mut self, code: &Code, register: Reg) -> Value {
        if self.is_temporary(code, register) { self.slot(register).take() } else { self.get(register).clone() }
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint { depth: self.callers.len() as u32, base: self.base, flops: self.flops }
    }

    /// Abandons the calls made since `checkpoint`, and goes on at `target`, in the function that was running then.
    pub fn unwind(&mut self, code: &Code, checkpoint: Checkpoint, target: Address) {
        if self.callers.len() > checkpoint.depth as usize {
            let first_abandoned =
                self.callers.get(checkpoint.depth as usize + 1).map_or(self.base, |caller| caller.base);
            self.registers[first_abandoned as usize..].fill(Value::None);
            self.callers.truncate(checkpoint.depth as usize);
        }
        (self.base, self.resumption) = (checkpoint.base, Resumption::NextInstruction);
        self.jump(code, target);
        self.flops = self.flops.min(checkpoint.flops);
    }

    pub fn address(&self) -> Address {
        self.next.saturating_sub(1)
    }
}
