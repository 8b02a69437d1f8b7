//! The function of each input. The variables of `let` stay in their registers from one to the next.

use rustc_hash::FxHashSet;

use super::{Entry, Step, scopes};
use crate::lang::compile::Unit;
use crate::lang::compile::emitter::{Emitter, Goal, Operand, Setting};
use crate::lang::compile::functions::emit_with;
use crate::lang::compile::locals::Local;
use crate::lang::ir::{self, Reg, Request};
use crate::lang::value::Value;

/// What the inputs so far leave to the next one.
#[derive(Default)]
pub struct Legacy<'t> {
    locals: Vec<Local<'t>>,
    top: Reg,
    assigned: FxHashSet<&'t str>,
}

/// Emits the start of the program, which initializes the `var`s of imported files and goes on with the `first` input.
pub fn emit_start(unit: &mut Unit, first: &Entry) {
    let function = unit.add_function("program", Vec::new());
    unit.code.program = Some(function);
    emit_with(unit, function, first.scope, Setting::Rank, |emitter| {
        emitter.initialize_variables(first.scope);
        emitter.pass_on(None, first);
    });
}

/// The names that the input has `defined` hide earlier variables of `let`.
pub fn emit<'t>(unit: &mut Unit<'t>, entry: &Entry, steps: &[Step<'t>], defined: &[&str], legacy: &mut Legacy<'t>) {
    let statements =
        || steps.iter().filter_map(|step| if let Step::Run(it) | Step::Show(it) = *step { Some(it) } else { None });
    let (function, mentioned) = (unit.add_function("program", Vec::new()), scopes::mentions(statements()));
    let mut touches = vec![false; legacy.top.into()];
    for local in legacy.locals.iter().filter(|local| mentioned.contains(local.name)) {
        touches.get_mut(usize::from(local.register)).into_iter().for_each(|is_touched| *is_touched = true);
    }
    unit.code.inputs.push(ir::Input { function, touches });
    emit_with(unit, function, entry.scope, Setting::Rank, |emitter| {
        emitter.assigned = std::mem::take(&mut legacy.assigned);
        statements().for_each(|statement| emitter.note_assignments(statement));
        emitter.allocate_many(legacy.top.into());
        emitter.locals = std::mem::take(&mut legacy.locals);
        for local in &mut emitter.locals {
            local.since = emitter.unit.code.instructions.len() as ir::Address;
            local.evident.take_if(|_| emitter.assigned.contains(local.name));
            local.name = if defined.contains(&local.name) { "" } else { local.name };
        }
        let value = steps.iter().fold(None, |_, step| emitter.step(step));
        let top = value.unwrap_or(emitter.top);
        emitter.pass_on(value, entry);
        *legacy = Legacy { locals: emitter.end_scope(0), top, assigned: std::mem::take(&mut emitter.assigned) };
    });
}

impl<'t> Emitter<'_, 't> {
    /// Gives the register of the step's value, if that is to be shown.
    fn step(&mut self, step: &Step<'t>) -> Option<Reg> {
        match *step {
            Step::Enter(_) => {}
            Step::Initialize(definition) => {
                // Hide the `let` variables from the initializer: a `var` survives a restart, and they do not.
                let names: Vec<&str> = self.locals.iter_mut().map(|it| std::mem::take(&mut it.name)).collect();
                self.initialize(definition);
                self.locals.iter_mut().zip(names).for_each(|(local, name)| local.name = name);
            }
            Step::Run(statement) => self.achieve(statement, Goal::Discard),
            Step::Show(statement) => return Some(self.push(statement).0),
        }
        None
    }

    /// Goes on with the input that is emitted next, and returns if there is none.
    fn pass_on(&mut self, value: Option<Reg>, entry: &Entry) {
        let none = Operand::Constant(Value::None);
        let value = value.unwrap_or_else(|| self.in_register(&none, entry.span));
        self.emit_request(Request::NextInput { number: self.unit.code.inputs.len() as u32, value }, entry.span);
        self.deliver(none, Goal::Return, entry.span);
    }
}
