//! Calls.

use super::emitter::{Emitter, Goal, Operand, Setting};
use super::expressions::UNKNOWN;
use super::functions::Work;
use super::globals::Global;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::base::units::Dimension;
use crate::lang::builtins::{self, Action, Service};
use crate::lang::ir::{Instruction, Reg, Request, Signature};
use crate::lang::syntax::ast::{Argument, Expr, Kind};
use crate::lang::value::{Callee, Value};

/// A call whose operands have been evaluated into consecutive registers.
#[derive(Clone, Copy)]
pub struct Invocation {
    target: Target,
    pub operands: Reg,
}

#[derive(Clone, Copy)]
enum Target {
    Script(u32),
    Builtin(u32),
    /// A call of a function value, which is the first operand.
    Value {
        names: u32,
    },
}

/// A sample value of the kind that the built-in always returns, for static checks.
fn result_sample(builtin: &str) -> Option<Value> {
    match builtin {
        "now" | "latency" => Some(Value::seconds(1.0)),
        "bandwidth" => Some(Value::Quantity(Dimension::BANDWIDTH, 1.0)),
        "size_of" => Some(Value::Quantity(Dimension::DATA, 1.0)),
        "len" | "int" | "floor" | "ceil" | "uniform_int" => Some(Value::Int(1)),
        "float" => Some(Value::Float(1.0)),
        "host" | "site" | "str" => Some("".into()),
        _ => None,
    }
}

impl<'t> Emitter<'_, 't> {
    pub fn builtin_name(&self, callee: &Expr) -> Option<&'static str> {
        let Some(Global::Callable(Callee::Builtin(builtin))) = self.global_named(callee) else { return None };
        Some(builtins::get(builtin).name())
    }

    pub fn call(&mut self, whole: &'t Expr, callee: &'t Expr, arguments: &'t [Argument], hint: Option<Reg>) -> Operand {
        let (first, span) = (self.top, whole.span);
        if let (Kind::Field(receiver, method), true) = (&*callee.kind, self.is_method_call(whole)) {
            return self.method(receiver, method, arguments, span);
        }
        if let (Some("len"), [Argument { name: None, value }]) = (self.builtin_name(callee), arguments)
            && let Some(src) = self.register_of(value)
        {
            self.note_inlined(callee);
            let dst = self.result_register(first, hint);
            self.emit(Instruction::Length { dst, src }, span);
            return Operand::Register(dst, result_sample("len"));
        }
        self.prepare(callee, arguments, span).map_or(UNKNOWN, |invocation| self.invoke(invocation, first, span))
    }

    pub fn is_method_call(&self, call: &Expr) -> bool {
        call.changed_place().is_some_and(|receiver| !matches!(self.global_named(receiver), Some(Global::Module(_))))
    }

    /// Evaluates the callee and the arguments into new registers. None after an error.
    pub fn prepare(&mut self, callee: &'t Expr, arguments: &'t [Argument], span: Span) -> Option<Invocation> {
        let first = self.top;
        let function = self.value(callee, None);
        let (target, signature) = match function {
            Operand::Constant(Value::Function(Callee::Script(function))) => {
                (Target::Script(function), Some(self.unit.code.functions[function as usize].signature.clone()))
            }
            Operand::Constant(Value::Function(Callee::Builtin(number))) => {
                let builtin = builtins::get(number);
                if matches!(builtin.action, Action::Service(it) if !matches!(it, Service::Print | Service::Metric | Service::ReadCsv | Service::ReadNetwork | Service::Now))
                {
                    self.demand_rank(builtin.form, span);
                }
                (Target::Builtin(number), Some(builtin.signature()))
            }
            _ => {
                self.check(&function, callee.span, |sample| match sample {
                    Value::Function(_) => Ok(()),
                    other => Err(Diagnostic::error(format!("{} cannot be called", other.kind()))
                        .help("if a variable hides the function of that name, rename the variable")),
                });
                let register = self.result_register(first, None);
                self.put(&function, register, callee.span);
                let names = arguments.iter().filter_map(|argument| argument.name.as_ref());
                (Target::Value { names: self.unit.shape(names.map(|name| name.text.as_str())) }, None)
            }
        };
        let slots = match &signature {
            Some(signature) => self.bind_arguments(signature, arguments, span),
            None => self.has_names_last(arguments).then(|| (0..arguments.len()).collect()),
        };
        let count = signature.map_or(0, |signature| signature.parameters.len()).max(arguments.len());
        self.arguments(arguments, slots.as_deref(), count, span);
        slots.map(|_| Invocation { target, operands: self.top - first })
    }

    /// Fills `count` new registers: each argument goes to its slot, and the rest are marked as not given.
    fn arguments(&mut self, arguments: &'t [Argument], slots: Option<&[usize]>, count: usize, span: Span) {
        let first = self.top;
        let slots = slots.unwrap_or_default();
        let in_place = |&index: &usize| slots.get(index).is_none_or(|&slot| slot == index);
        let leading = (0..arguments.len()).take_while(in_place).count();
        arguments[..leading].iter().for_each(|argument| drop(self.push(&argument.value)));
        self.allocate_many(count - leading);
        for (slot, register) in (first..self.top).enumerate().skip(leading) {
            if !slots.contains(&slot) {
                self.put(&Operand::Constant(Value::Absent), register, span);
            }
        }
        for (argument, &slot) in arguments.iter().zip(slots).skip(leading) {
            self.achieve(&argument.value, Goal::Into(first.saturating_add(slot as Reg).min(self.top)));
        }
    }

    fn has_names_last(&mut self, arguments: &[Argument]) -> bool {
        let misplaced = arguments.iter().skip_while(|it| it.name.is_none()).find(|it| it.name.is_none());
        if let Some(argument) = misplaced {
            let error = Diagnostic::error("an argument without a name cannot follow a named one");
            self.report(error.help("name it too, or move it forward"), argument.value.span);
        }
        misplaced.is_none()
    }

    /// The index of the parameter that each argument binds to. `None` after reporting an error.
    pub fn bind_arguments(&mut self, signature: &Signature, arguments: &[Argument], span: Span) -> Option<Vec<usize>> {
        if !self.has_names_last(arguments) {
            return None;
        }
        let names: Vec<&str> = arguments.iter().filter_map(|it| Some(it.name.as_ref()?.text.as_str())).collect();
        signature.bind(arguments.len() - names.len(), &names).map_err(|error| self.report(error, span)).ok()
    }

    /// Emits the call, with its operands in the registers from `first`. The result goes to `first`.
    pub fn invoke(&mut self, Invocation { target, operands: count }: Invocation, first: Reg, span: Span) -> Operand {
        let mut sample = None;
        if self.tail == Some(span) && !matches!(target, Target::Builtin(_)) {
            self.emit(Instruction::Tail, span);
        }
        match target {
            Target::Script(function) => drop(self.emit(Instruction::Call { first, function }, span)),
            Target::Builtin(builtin) => {
                self.emit(Instruction::Builtin { metered: self.is_metered(), first, count, builtin }, span);
                sample = result_sample(builtins::get(builtin).name());
            }
            Target::Value { names } => {
                self.top = first + 1;
                let result = self.allocate();
                let call =
                    Instruction::CallValue { callee: first, first: result, count: count.saturating_sub(1), names };
                self.emit(call, span);
                self.emit(Instruction::Move { dst: first, src: result }, span);
            }
        }
        Operand::Register(self.result_register(first, None), sample)
    }

    /// Makes the call as a new task, and leaves its handle in `first`.
    pub fn spawn(&mut self, invocation: Invocation, first: Reg, span: Span) -> Operand {
        let function = self.unit.enqueue("async", self.module, Setting::Rank, Work::Spawned(invocation, span));
        self.emit_request(Request::Spawn { dst: first, function }, span);
        Operand::Register(self.result_register(first, None), None)
    }

    /// The function number of the library function that implements some syntax, such as `barrier`.
    pub fn library_function(&mut self, name: &str, span: Span) -> u32 {
        let definition = self.unit.globals.library_function(name);
        if definition.is_none() {
            self.report(Diagnostic::error(format!("the library lacks `{name}`")), span);
        }
        definition.map_or(0, |definition| self.unit.number(definition))
    }

    /// Evaluates the algorithm after `using` into a new register.
    pub fn algorithm(&mut self, using: Option<&'t Expr>, span: Span) -> Reg {
        let Some(using) = using else {
            return self.in_register(&Operand::Constant(crate::lang::library::AUTO.into()), span);
        };
        let (register, operand) = self.push(using);
        self.check(&operand, using.span, |sample| match sample {
            Value::Text(_) | Value::Function(_) => Ok(()),
            other => Err(other.is_not("`using`", "an algorithm's name or a function")),
        });
        register
    }

    pub fn prepare_barrier(&mut self, using: Option<&'t Expr>, span: Span) -> Invocation {
        self.algorithm(using, span);
        Invocation { target: Target::Script(self.library_function(crate::lang::library::BARRIER, span)), operands: 1 }
    }
}
