//! The queue of functions to compile, and each function's prologue and epilogue.

use super::Unit;
use super::calls::Invocation;
use super::emitter::{Emitter, Enclosure, Goal, MAX_REGISTERS, Operand, Setting};
use super::globals::Defined;
use super::loader::LIBRARY;
use super::locals::Local;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::lang::ir::{self, Address, Change, Instruction, Place, Reg, Root, Signature};
use crate::lang::syntax::ast::{Expr, Function, GlobalKind};
use crate::lang::value::Value;

pub enum Work<'t> {
    Function(&'t Function),
    Value(&'t Expr),
    /// A block whose value is discarded.
    Body(&'t Expr),
    /// The `program` block, which first initializes the `var`s.
    Program(&'t Expr),
    /// The call in `async f(x)`, whose operands are the parameters.
    Spawned(Invocation, Span),
}

pub struct Job<'t> {
    function: u32,
    pub module: usize,
    setting: Setting,
    work: Work<'t>,
    pub captured: Vec<Local<'t>>,
}

impl<'t> Unit<'t> {
    /// Queues a function for compilation, and returns its function number.
    pub fn enqueue(&mut self, name: &str, module: usize, setting: Setting, work: Work<'t>) -> u32 {
        let parameters = match &work {
            Work::Function(it) => {
                it.parameters.iter().map(|(name, default)| (name.text.clone(), default.is_some())).collect()
            }
            Work::Spawned(invocation, _) => (0..invocation.operands).map(|it| (format!("r{it}"), false)).collect(),
            _ => Vec::new(),
        };
        let function = self.add_function(name, parameters);
        self.jobs.push_back(Job { function, module, setting, work, captured: Vec::new() });
        function
    }

    /// Numbers a function that has no code yet.
    pub fn add_function(&mut self, name: &str, parameters: Vec<(String, bool)>) -> u32 {
        let signature = Signature { name: name.to_string(), parameters, variadic: false };
        self.code.functions.push(ir::Function { signature, ..ir::Function::default() });
        self.code.functions.len() as u32 - 1
    }
}

/// Compiles a queued function. For a [`Work::Value`], returns the operand of its result.
pub fn emit_function<'t>(unit: &mut Unit<'t>, job: Job<'t>) -> Option<Operand> {
    let Job { function, module, setting, work, captured } = job;
    emit_with(unit, function, module, setting, |emitter| emitter.work(work, captured))
}

/// Gives a function the code that `emit` emits.
pub fn emit_with<'t, T>(
    unit: &mut Unit<'t>,
    function: u32,
    module: usize,
    setting: Setting,
    emit: impl FnOnce(&mut Emitter<'_, 't>) -> T,
) -> T {
    let start = unit.code.instructions.len();
    let mut emitter = Emitter {
        unit,
        module,
        setting,
        locals: Vec::new(),
        enclosures: Vec::new(),
        top: 0,
        frame: 1,
        assigned: Default::default(),
        open_charge: None,
        last_use: None,
        tail: None,
    };
    let result = emit(&mut emitter);
    emitter.end_scope(0);
    let frame = emitter.frame;
    for instruction in &mut unit.code.instructions[start..] {
        if let Instruction::Return { frame: size, .. } = instruction {
            *size = frame;
        }
    }
    unit.code.sites[start..].iter_mut().for_each(|site| site.frame = frame);
    if frame >= MAX_REGISTERS {
        let error = Diagnostic::limit(format!("a function may hold at most {MAX_REGISTERS} values at once"));
        unit.errors.push(error.at(unit.code.sites[start].span).help("split it, or keep the values in a list"));
    }
    let function = &mut unit.code.functions[function as usize];
    (function.start, function.end, function.frame) = (start as Address, unit.code.instructions.len() as Address, frame);
    result
}

impl<'t> Emitter<'_, 't> {
    fn work(&mut self, work: Work<'t>, captured: Vec<Local<'t>>) -> Option<Operand> {
        match work {
            Work::Function(function) => {
                self.parameters(function, captured);
                self.achieve(&function.body, Goal::Return);
            }
            Work::Value(value) => {
                self.note_assignments(value);
                let result = self.value(value, None);
                self.deliver(result.clone(), Goal::Return, value.span);
                return Some(result);
            }
            Work::Body(body) | Work::Program(body) => {
                self.bind_captured(captured);
                if let Work::Program(_) = work {
                    self.initialize_variables(self.unit.globals.modules.len());
                }
                self.note_assignments(body);
                self.achieve(body, Goal::Discard);
                self.deliver(
                    Operand::Constant(Value::None),
                    Goal::Return,
                    Span { start: body.span.end - 1, ..body.span },
                );
            }
            Work::Spawned(invocation, span) => {
                self.allocate_many(usize::from(invocation.operands));
                let result = self.invoke(invocation, 0, span);
                self.deliver(result, Goal::Return, span);
            }
        }
        None
    }

    pub fn note_assignments(&mut self, body: &'t Expr) {
        body.walk(&mut |expr| self.assigned.extend(expr.changed_place().and_then(Expr::root_name)));
    }

    fn bind_captured(&mut self, captured: Vec<Local<'t>>) {
        for local in captured {
            let register = self.allocate();
            self.locals.push(Local { register, captured: true, since: self.next_address(), ..local });
        }
    }

    fn parameters(&mut self, function: &'t Function, captured: Vec<Local<'t>>) {
        self.note_assignments(&function.body);
        self.allocate_many(function.parameters.len());
        self.bind_captured(captured);
        // All parameters are in place from the start, but a default sees only those before it.
        let (first, mut seen) = (self.locals.len(), rustc_hash::FxHashSet::default());
        (0..function.parameters.len()).for_each(|register| self.reserve(register as Reg, None));
        for (parameter, (name, default)) in (0..MAX_REGISTERS).zip(&function.parameters) {
            if let Some(default) = default {
                self.note_assignments(default);
                let skip = self.emit(Instruction::JumpIfGiven { parameter, target: 0 }, name.span);
                self.achieve(default, Goal::Into(parameter));
                self.land([skip]);
            }
            if name.text != "_" && !seen.insert(&name.text) {
                self.report(Diagnostic::error(format!("two parameters are named `{}`", name.text)), name.span);
            }
            self.give_name(first + usize::from(parameter), name);
        }
    }

    /// Emits the initializers of the `var`s in the modules with an index below `modules`. In the library, only a replay's
    /// driver has any.
    pub fn initialize_variables(&mut self, modules: usize) {
        for definition in 0..self.unit.globals.definitions.len() {
            if (LIBRARY..modules).contains(&self.unit.globals.definitions[definition].module) {
                self.initialize(definition);
            }
        }
    }

    /// Emits the definition's initializer, if it is a `var`.
    pub fn initialize(&mut self, definition: usize) {
        let super::globals::Definition { module, what, name, .. } = self.unit.globals.definitions[definition];
        let Defined::Global(GlobalKind::Var, value) = what else { return };
        let own_module = std::mem::replace(&mut self.module, module);
        self.note_assignments(value);
        let place = Place { root: Root::Variable(self.unit.number(definition)), keys: Vec::new() };
        self.enclosures.push(Enclosure::Initializer);
        let value = self.push(value).0;
        self.enclosures.pop();
        self.emit_change(place, Change::Assign { value }, name.span);
        (self.top, self.module) = (value, own_module);
    }
}
