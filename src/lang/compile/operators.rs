//! Operators: constant folding, static checks of operand kinds, and conditions compiled to jumps.

use super::emitter::{Emitter, Operand};
use crate::base::source::Span;
use crate::lang::ir::{Address, Instruction, Outcomes, Reg};
use crate::lang::syntax::ast::{Argument, Expr, Kind, Operator};
use crate::lang::value::{Kinds, Value, operators};

fn small_int(operand: &Operand) -> Option<i32> {
    if let Operand::Constant(Value::Int(int)) = operand { i32::try_from(*int).ok() } else { None }
}

impl<'t> Emitter<'_, 't> {
    pub fn negation(&mut self, operand: &'t Expr, span: Span, hint: Option<Reg>) -> Operand {
        let base = self.top;
        let operand = self.value(operand, None);
        self.charge(span);
        if let Operand::Constant(value) = &operand
            && let Ok(negated) = operators::negate(value)
        {
            return Operand::Constant(negated);
        }
        self.check(&operand, span, operators::negate);
        let (src, dst) = (self.in_register(&operand, span), self.result_register(base, hint));
        self.emit(Instruction::Negate { dst, src }, span);
        Operand::Register(dst, operand.sample())
    }

    pub fn binary(&mut self, operator: Operator, a: &'t Expr, b: &'t Expr, span: Span, hint: Option<Reg>) -> Operand {
        let base = self.top;
        let (a, b) = (self.stable_value(a, b.assigns), self.value(b, None));
        self.combine(operator, a, b, base, span, hint)
    }

    /// Applies the operator to operands whose temporaries start at `base`.
    pub fn combine(
        &mut self,
        operator: Operator,
        a: Operand,
        b: Operand,
        base: Reg,
        span: Span,
        hint: Option<Reg>,
    ) -> Operand {
        use Instruction::*;
        if operator.is_arithmetic() {
            self.charge(span);
        }
        // Constant folding. If it fails, the error is left to run time, unless the operands' kinds alone cause it.
        if let (Operand::Constant(a), Operand::Constant(b)) = (&a, &b)
            && a.is_plain()
            && let Some(folded) = operators::binary(operator, a, b).ok().filter(Value::is_plain)
        {
            return Operand::Constant(folded);
        }
        let sample = self.result_sample(operator, &a, &b, span);
        let factor_first = operator == Operator::Multiply && matches!(a, Operand::Constant(_));
        let (a, b) = if factor_first { (b, a) } else { (a, b) };
        let a = self.in_register(&a, span);
        let dst = self.result_register(base, hint);
        let instruction = match (operator, small_int(&b), &b) {
            (Operator::Add, Some(b), _) => AddInt { dst, a, b },
            (Operator::Subtract, Some(b), _) => SubtractInt { dst, a, b },
            (Operator::Multiply, Some(b), _) => MultiplyInt { dst, a, b },
            (Operator::FloorDivide, Some(b @ 1..), _) => FloorDivideInt { dst, a, b },
            (Operator::Remainder, Some(b @ 1..), _) => RemainderInt { dst, a, b },
            (Operator::Multiply, _, Operand::Constant(b)) => MultiplyLiteral { dst, a, literal: self.literal(b) },
            (_, _, Operand::Constant(b)) => BinaryLiteral { operator, dst, a, literal: self.literal(b) },
            (Operator::Add, _, &Operand::Register(b, _)) => Add { dst, a, b },
            (Operator::Subtract, _, &Operand::Register(b, _)) => Subtract { dst, a, b },
            (Operator::Multiply, _, &Operand::Register(b, _)) => Multiply { dst, a, b },
            (Operator::Divide, _, &Operand::Register(b, _)) => Divide { dst, a, b },
            (Operator::Remainder, _, &Operand::Register(b, _)) => Remainder { dst, a, b },
            (_, _, &Operand::Register(b, _)) => Binary { operator, dst, a, b },
        };
        self.emit(instruction, span);
        Operand::Register(dst, sample)
    }

    /// Tries the operator on samples of the operands' kinds, and reports a mismatch.
    pub fn result_sample(&mut self, operator: Operator, a: &Operand, b: &Operand, span: Span) -> Option<Value> {
        // The kind of a power depends on the exponent's value.
        let b = match b {
            Operand::Constant(exponent) if operator == Operator::Power => Some(exponent.clone()),
            _ => b.sample().filter(|_| operator != Operator::Power),
        };
        let (Some(a), Some(b)) = (a.sample(), b) else {
            return (Outcomes::of(operator, true).is_some() || operator == Operator::In).then_some(Value::Bool(true));
        };
        let result = operators::binary(operator, &a, &b).map_err(|error| self.report(error, span)).ok()?;
        Operand::Constant(result).sample()
    }

    /// For a comparison of `kind_of(variable)` with literal strings, or of a variable with `none`: the variable, and
    /// the kinds that make the comparison `when`.
    pub fn kind_test(&mut self, condition: &Expr, when: bool) -> Option<(Reg, Kinds)> {
        let Kind::Binary(operator, left, names) = &*condition.kind else { return None };
        if let (Operator::Equal | Operator::NotEqual, Kind::None) = (operator, &*names.kind) {
            let is_for_none = (*operator == Operator::Equal) == when;
            return Some((self.register_of(left)?, Kinds::named(|kind| (kind == "none") == is_for_none)));
        }
        let Kind::Call(callee, arguments) = &*left.kind else { return None };
        let (names, when) = match (operator, &*names.kind) {
            (Operator::Equal, _) => (std::slice::from_ref(names), when),
            (Operator::NotEqual, _) => (std::slice::from_ref(names), !when),
            (Operator::In, Kind::List(names)) => (&names[..], when),
            _ => return None,
        };
        let names =
            names.iter().map(|name| if let Kind::Text(name) = &*name.kind { Some(name.as_str()) } else { None });
        let names: Vec<&str> = names.collect::<Option<_>>()?;
        let (Some("kind_of"), [Argument { name: None, value }]) = (self.builtin_name(callee), &arguments[..]) else {
            return None;
        };
        self.note_inlined(callee);
        Some((self.register_of(value)?, Kinds::named(|kind| names.contains(&kind) == when)))
    }

    /// The value of `not`, `and`, `or` or a [`Emitter::kind_test`].
    pub fn truth(&mut self, expr: &'t Expr, hint: Option<Reg>) -> Operand {
        let unmet = self.jump_when(expr, false);
        let dst = self.result_register(self.top, hint);
        self.put(&Operand::Constant(Value::Bool(true)), dst, expr.span);
        let done = self.emit(Instruction::Jump { target: 0 }, expr.span);
        self.land(unmet);
        self.put(&Operand::Constant(Value::Bool(false)), dst, expr.span);
        self.land([done]);
        Operand::Register(dst, Some(Value::Bool(true)))
    }

    /// Emits jumps that are taken if the condition equals `when`, and returns them for the caller to patch.
    pub fn jump_when(&mut self, condition: &'t Expr, when: bool) -> Vec<Address> {
        let (base, span, target) = (self.top, condition.span, 0);
        let jump = match &*condition.kind {
            Kind::Not(inner) => return self.jump_when(inner, !when),
            Kind::And(a, b) | Kind::Or(a, b) => {
                let deciding = matches!(*condition.kind, Kind::Or(..));
                let mut decided = self.jump_when(a, deciding);
                let last = self.jump_when(b, when);
                if deciding != when {
                    self.land(decided.drain(..));
                }
                decided.extend(last);
                return decided;
            }
            _ if let Some((src, kinds)) = self.kind_test(condition, when) => {
                Instruction::JumpIfKind { kinds, src, target }
            }
            Kind::Binary(operator, a, b) if let Some(on) = Outcomes::of(*operator, when) => {
                let (a, b) = (self.stable_value(a, b.assigns), self.value(b, None));
                self.result_sample(*operator, &a, &b, span);
                let a = self.in_register(&a, span);
                match (small_int(&b), b) {
                    (Some(b), _) => Instruction::JumpCompareInt { on, a, b, target },
                    (_, Operand::Constant(b)) => {
                        Instruction::JumpCompareLiteral { on, a, literal: self.literal(&b), target }
                    }
                    (_, Operand::Register(b, _)) => Instruction::JumpCompare { on, a, b, target },
                }
            }
            _ => match self.value(condition, None) {
                Operand::Constant(Value::Bool(truth)) if truth == when => Instruction::Jump { target },
                Operand::Constant(Value::Bool(_)) => return Vec::new(),
                operand => {
                    self.check(&operand, span, |sample| sample.as_bool("a condition"));
                    Instruction::JumpIf { when, condition: self.in_register(&operand, span), target }
                }
            },
        };
        self.top = base;
        vec![self.emit(jump, span)]
    }
}
