//! Assignments, and the methods that change a variable in place.

use super::chains::Chain;
use super::emitter::{Emitter, Enclosure, Goal, Operand};
use super::expressions::UNKNOWN;
use super::globals::{Defined, Global};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::lang::ir::{Change, Holder, Instruction, Place, Reg, Root, Signature};
use crate::lang::syntax::ast::{Argument, Expr, GlobalKind, Kind, Name, Operator};
use crate::lang::value::Value;

pub fn method_signature(method: &str) -> Signature {
    let parameters: &[&str] = match method {
        "push" => &["value"],
        "insert" => &["index", "value"],
        "remove" => &["key"],
        _ => &[],
    };
    let parameters = parameters.iter().map(|name| (name.to_string(), false)).collect();
    Signature { name: method.to_string(), parameters, variadic: false }
}

impl<'t> Emitter<'_, 't> {
    /// Evaluates the indices and field names of the assignment target into registers. `None` after an error.
    fn place(&mut self, target: &'t Expr, later_code_assigns: bool) -> Option<Place> {
        let (outer, key) = match &*target.kind {
            Kind::Name(name) => return self.root(name, target.span).map(|root| Place { root, keys: Vec::new() }),
            Kind::Index(outer, key) => {
                (self.place(outer, later_code_assigns || key.assigns), self.stable_register(key, later_code_assigns).0)
            }
            Kind::Field(outer, field) => {
                let name = Operand::Constant(field.text.as_str().into());
                (self.place(outer, later_code_assigns), self.in_register(&name, field.span))
            }
            Kind::Invalid => return None,
            _ => {
                let error = Diagnostic::error("only a variable, or an item or field of one, can be changed");
                self.report(error.help("keep the value in a variable with `let`, and change that"), target.span);
                return None;
            }
        };
        let mut place = outer?;
        place.keys.push(key);
        Some(place)
    }

    fn root(&mut self, name: &str, span: Span) -> Option<Root> {
        let (what, help) = match self.mention(name, span) {
            Some(local) if !local.captured => return Some(Root::Local(local.register)),
            Some(_) => ("is captured by value", "return the new value, or keep it in a global `var`"),
            None => match self.look_up(name, span)? {
                Global::Definition(definition) => match self.unit.globals.definitions[definition].what {
                    Defined::Global(GlobalKind::Var, _) => {
                        self.demand_rank("a `var`", span);
                        let slot = self.unit.number(definition);
                        self.mention_global(Holder::Variable(slot), span);
                        return Some(Root::Variable(slot));
                    }
                    Defined::Global(..) => ("is a constant", "declare it with `var`, or make a copy with `let`"),
                    Defined::Function(_) => ("is a function", "declare a variable with `let`"),
                },
                Global::Module(_) => ("is an imported file", "set its params with `-p`"),
                _ => ("is built in", "declare a variable of your own with `let`"),
            },
        };
        self.report(Diagnostic::error(format!("`{name}` {what}, and cannot be changed")).help(help), span);
        None
    }

    pub fn assign(&mut self, target: &'t Expr, operator: Option<Operator>, value: &'t Expr, span: Span) {
        let Some(place) = self.place(target, value.assigns) else {
            self.value(value, None);
            return;
        };
        let base = self.top;
        let new = match (operator, place.root, place.keys.is_empty()) {
            (None, root, is_variable) if let Some(chain) = Chain::extending(target, value) => match root {
                Root::Local(register) if is_variable => {
                    self.accumulate(&chain, Some(register));
                    return;
                }
                _ => self.accumulate(&chain, None),
            },
            (None, Root::Local(register), true) => {
                self.last_use = self.only_use_as_argument(target, value);
                match self.last_use {
                    Some(_) => self.while_moved(register, |this| this.achieve(value, Goal::Into(register))),
                    None => self.achieve(value, Goal::Into(register)),
                }
                self.last_use = None;
                return;
            }
            (Some(operator), Root::Local(register), true) => {
                let result = self.binary(operator, target, value, span, Some(register));
                return self.put(&result, register, span);
            }
            (None, ..) => self.value(value, None),
            // In `x += value`, read the old `x` first if evaluating `value` might change it.
            (Some(operator), root, _)
                if value.assigns || (matches!(root, Root::Variable(_)) && value.has_effects()) =>
            {
                let old = self.read(&place, span);
                let operand = self.value(value, None);
                self.combine(operator, old, operand, base, span, None)
            }
            (Some(operator), ..) => {
                let value = self.stable_register(value, false).0;
                self.charge(span);
                return self.emit_change(place, Change::Combine { operator, value }, span);
            }
        };
        let value = self.in_register(&new, span);
        match (place.root, place.keys.as_slice()) {
            (Root::Local(container), &[key]) => {
                self.emit(Instruction::SetIndex { temporary: self.is_temporary(value), container, key, value }, span);
            }
            _ => self.emit_change(place, Change::Assign { value }, span),
        }
    }

    /// Copies what is at `place` into a new register, and leaves the keys where they are.
    fn read(&mut self, place: &Place, span: Span) -> Operand {
        let (dst, key) = (self.allocate(), self.allocate());
        match place.root {
            Root::Local(src) => self.emit(Instruction::Copy { dst, src }, span),
            Root::Variable(slot) => self.emit(Instruction::Variable { dst, slot }, span),
        };
        for &src in &place.keys {
            self.emit(Instruction::Copy { dst: key, src }, span);
            self.emit(Instruction::Index { temporary: true, dst, container: dst, key }, span);
        }
        self.top = key;
        Operand::Register(dst, None)
    }

    /// The span of the argument `xs` in `xs = f(xs)`, which can be moved so that the callee changes it without a copy.
    /// Not in a `search` or `until terminated` body, which may be stopped before `xs` is assigned again.
    fn only_use_as_argument(&self, target: &Expr, value: &Expr) -> Option<Span> {
        let (Kind::Name(name), Kind::Call(_, arguments)) = (&*target.kind, &*value.kind) else { return None };
        let is_use = |expr: &Expr| matches!(&*expr.kind, Kind::Name(other) if other == name);
        let mut obstacles = self.enclosures.iter().filter(|enclosure| matches!(enclosure, Enclosure::Body)).count();
        value.walk(&mut |inner| obstacles += usize::from(is_use(inner) || matches!(*inner.kind, Kind::Block(_))));
        let argument = arguments.iter().find(|argument| is_use(&argument.value))?;
        (obstacles == 1).then_some(argument.value.span)
    }

    pub fn method(&mut self, receiver: &'t Expr, method: &Name, arguments: &'t [Argument], span: Span) -> Operand {
        let base = self.top;
        let assigns = arguments.iter().any(|argument| argument.value.assigns);
        let place = self.place(receiver, assigns);
        let operands: Vec<Reg> =
            arguments.iter().map(|argument| self.stable_register(&argument.value, assigns).0).collect();
        let signature = method_signature(&method.text);
        let (Some(slots), Some(place)) = (self.bind_arguments(&signature, arguments, span), place) else {
            return UNKNOWN;
        };
        let operand = |slot| slots.iter().position(|&it| it == slot).map_or(0, |argument| operands[argument]);
        let dst = self.result_register(base, None);
        let change = match (method.text.as_str(), place.root) {
            ("push", Root::Local(list)) if place.keys.is_empty() => {
                let value = operand(0);
                self.emit(Instruction::Push { temporary: self.is_temporary(value), list, value }, span);
                None
            }
            ("push", _) => Some(Change::Push { value: operand(0) }),
            ("insert", _) => Some(Change::Insert { index: operand(0), value: operand(1) }),
            ("remove", _) => Some(Change::Remove { dst, key: operand(0) }),
            _ => Some(Change::Pop { dst }),
        };
        change.into_iter().for_each(|change| self.emit_change(place.clone(), change, span));
        if matches!(change, Some(Change::Remove { .. } | Change::Pop { .. })) {
            return Operand::Register(dst, None);
        }
        self.top = base;
        Operand::Constant(Value::None)
    }
}
