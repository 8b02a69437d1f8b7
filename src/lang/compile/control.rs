//! Statements, blocks, conditions and loops.

use super::emitter::{Emitter, Enclosure, Goal, Operand};
use super::globals::Evident;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::lang::ir::{Address, Instruction, Outcomes, Reg, Request};
use crate::lang::syntax::ast::{Clause, Expr, Kind, Operator, Pattern};
use crate::lang::value::Value;

const NONE: Operand = Operand::Constant(Value::None);

/// Whether `expr` only computes a value, and so is useless as a statement.
fn is_idle(expr: &Expr) -> bool {
    !expr.has_effects() || matches!(*expr.kind, Kind::Lambda(_) | Kind::Negate(_) | Kind::Not(_) | Kind::Binary(..))
}

impl<'t> Emitter<'_, 't> {
    /// Compiles any expression or statement. Only a `let` leaves registers allocated.
    pub fn achieve(&mut self, expr: &'t Expr, goal: Goal) {
        let (base, span) = (self.top, expr.span);
        self.note_scope(span);
        match &*expr.kind {
            Kind::Block(lines) => return self.block(lines, goal, true, span),
            Kind::If { condition, then, otherwise } => {
                return self.branch(condition, then, otherwise.as_ref(), goal, span);
            }
            // `let [a, b] = [x, y]` binds the items directly, without building the list.
            Kind::Let(Pattern::List { parts, .. }, value)
                if let Kind::List(items) = &*value.kind
                    && items.len() == parts.len()
                    && parts.iter().all(|part| matches!(part, Pattern::Name(_))) =>
            {
                let values: Vec<_> = items.iter().map(|item| self.push(item)).collect();
                parts.iter().zip(values).for_each(|(name, (register, it))| self.bind(name, register, it.evident(true)));
                return self.deliver(NONE, goal, span);
            }
            Kind::Let(pattern, value) => {
                let (register, operand) = self.push(value);
                self.bind(pattern, register, operand.evident(true));
                return self.deliver(NONE, goal, span);
            }
            Kind::Assign { target, operator, value } => self.assign(target, *operator, value, span),
            Kind::For { pattern, items, body } => self.for_each(pattern, items, &mut |this| this.loop_body(body)),
            Kind::While { condition, body } => self.repeat(condition.as_ref(), body, span),
            Kind::Break | Kind::Continue => self.leave_turn(matches!(*expr.kind, Kind::Break), span),
            Kind::Return(Some(value)) => self.achieve(value, Goal::Return),
            Kind::Return(None) => self.deliver(NONE, Goal::Return, span),
            Kind::Assert(condition, reason) => self.assertion(condition, reason.as_ref(), span),
            Kind::Eureka(value) => self.eureka(value.as_ref(), span),
            Kind::Site(..) | Kind::Declare { .. } | Kind::Schedule { .. } => self.topology_statement(expr),
            Kind::NestedFunction(name) => {
                let help = format!("move it to the top level, or write `let {} = fn(...) {{ ... }}`", name.text);
                self.report(Diagnostic::error("a named function cannot stand inside a block").help(help), name.span);
                self.unit.misparsed.push(name.text.clone());
            }
            Kind::Measure(_) | Kind::Isolated(_) | Kind::Within(..) if matches!(goal, Goal::Discard) => {
                self.enclosed(expr, goal);
            }
            _ => return self.expression(expr, goal),
        }
        self.top = base;
        if !matches!((&*expr.kind, goal), (Kind::Return(_), Goal::Return)) {
            self.deliver(NONE, goal, span);
        }
    }

    fn expression(&mut self, expr: &'t Expr, goal: Goal) {
        let base = self.top;
        let measured = self.enclosures.iter().any(|enclosure| matches!(enclosure, Enclosure::Measure { .. }));
        if matches!(goal, Goal::Discard) && !measured && self.unit.misparsed.is_empty() {
            self.demand_effect(expr);
        }
        // Library tail calls free frames that a million waiting ranks would hold. Users' frames stay, for stack traces.
        let is_enclosed = self.enclosures.iter().any(|enclosure| !matches!(enclosure, Enclosure::Loop { .. }));
        if matches!(goal, Goal::Return) && self.module == super::loader::LIBRARY && !is_enclosed {
            self.tail = Some(expr.span);
        }
        let operand = self.value(expr, if let Goal::Into(dst) = goal { Some(dst) } else { None });
        self.deliver(operand, goal, expr.span);
        self.top = base;
    }

    fn demand_effect(&mut self, expr: &'t Expr) {
        let help = match &*expr.kind {
            Kind::Call(callee, _) => match self.builtin_name(callee) {
                Some(name) if super::REORDERINGS.contains(&name) => {
                    format!("it gives a new list; write `xs = {name}(xs)`")
                }
                _ => return,
            },
            _ if !is_idle(expr) => return,
            Kind::Negate(_) => "to continue the line above, end that line with the operator".into(),
            Kind::Binary(Operator::Equal, ..) => "to assign, write `=`; to check, write `assert` before it".into(),
            _ => "use its value, or remove it".into(),
        };
        self.report(Diagnostic::error("this statement has no effect").help(help), expr.span);
    }

    pub fn deliver(&mut self, operand: Operand, goal: Goal, span: Span) {
        match goal {
            Goal::Discard => {}
            Goal::Into(dst) => self.put(&operand, dst, span),
            Goal::Return => {
                let base = self.top;
                let src = self.in_register(&operand, span);
                self.unwind_to(0, "return", span);
                self.emit(Instruction::Return { src, frame: 0 }, span);
                self.top = base;
            }
        }
    }

    /// With `clears`, the block's registers are cleared at its end, so that no stale reference forces a list copy.
    fn block(&mut self, lines: &'t [Expr], goal: Goal, clears: bool, span: Span) {
        let (base, locals) = (self.top, self.locals.len());
        match lines.split_last() {
            Some((last, before)) => {
                before.iter().for_each(|line| self.achieve(line, Goal::Discard));
                self.achieve(last, goal);
            }
            None => self.deliver(NONE, goal, span),
        }
        if clears && !matches!(goal, Goal::Return) {
            self.clear_from(base, locals, span);
        }
        if clears {
            self.end_scope(locals);
            self.top = base;
        }
    }

    fn clear_from(&mut self, base: Reg, locals: usize, span: Span) {
        let plain = |evident: &Option<Evident>| matches!(evident, Some(Evident::Exactly(it) | Evident::Like(it)) if it.is_plain());
        if !self.locals[locals..].iter().all(|local| plain(&local.evident)) {
            self.emit(Instruction::Clear { first: base, count: self.top - base }, span);
        }
    }

    /// Leaves the body's variables in scope, for the loop to clear once after its last iteration.
    fn loop_body(&mut self, body: &'t Expr) {
        match &*body.kind {
            Kind::Block(lines) => self.block(lines, Goal::Discard, false, body.span),
            _ => self.achieve(body, Goal::Discard),
        }
    }

    fn branch(&mut self, condition: &'t Expr, then: &'t Expr, otherwise: Option<&'t Expr>, goal: Goal, span: Span) {
        let unmet = self.jump_when(condition, false);
        self.achieve(then, goal);
        let skips = match goal {
            Goal::Discard => otherwise.is_some(),
            Goal::Into(_) => true,
            Goal::Return => false,
        };
        let done = skips.then(|| self.emit(Instruction::Jump { target: 0 }, span));
        self.land(unmet);
        match otherwise {
            Some(otherwise) => self.achieve(otherwise, goal),
            None => self.deliver(NONE, goal, span),
        }
        self.land(done);
    }

    fn assertion(&mut self, condition: &'t Expr, reason: Option<&'t Expr>, span: Span) {
        let span = Span { start: span.start, ..condition.span };
        if let (Kind::Binary(operator, a, b), None) = (&*condition.kind, reason)
            && let Some(on) = Outcomes::of(*operator, true)
        {
            let ((left, a), (right, b)) = (self.push(a), self.push(b));
            self.result_sample(*operator, &a, &b, condition.span);
            // Declared as a variable, the two sides are not temporaries, and so survive for `Fail` to show.
            let locals = self.locals.len();
            self.reserve(right, None);
            let holds = self.emit(Instruction::JumpCompare { on, a: left, b: right, target: 0 }, condition.span);
            self.emit(Instruction::Fail { compared: true, reason: left }, span);
            self.land([holds]);
            self.clear_from(left, locals, span);
            return drop(self.end_scope(locals));
        }
        let holds = self.jump_when(condition, true);
        let reason = reason.map_or(NONE, |reason| self.value(reason, None));
        let reason = self.in_register(&reason, span);
        self.emit(Instruction::Fail { compared: false, reason }, span);
        self.land(holds);
    }

    /// Binds `pattern` to the value in `register`, which is the highest allocated register.
    fn bind(&mut self, pattern: &'t Pattern, register: Reg, evident: Option<Evident>) {
        match pattern {
            Pattern::Name(name) => self.declare(name, register, evident),
            Pattern::List { parts, span, .. } => {
                let first = self.result_register(register, None);
                self.allocate_many(parts.len().saturating_sub(1));
                self.emit(Instruction::Unpack { first, count: parts.len() as Reg }, *span);
                let registers = || (first..self.top).zip(parts);
                let (names, nested): (Vec<_>, Vec<_>) =
                    registers().partition(|(_, part)| matches!(part, Pattern::Name(_)));
                names.into_iter().for_each(|(register, name)| self.bind(name, register, None));
                for (src, part) in nested {
                    let dst = self.allocate();
                    self.emit(Instruction::Move { dst, src }, *span);
                    self.bind(part, dst, None);
                }
            }
        }
    }

    /// Compiles a loop body and patches its `continue` jumps to its end. Returns its `break` jumps, still unpatched.
    fn turn(&mut self, body: &mut dyn FnMut(&mut Self)) -> Vec<u32> {
        self.enclosures.push(Enclosure::Loop { breaks: Vec::new(), continues: Vec::new() });
        body(self);
        let Some(Enclosure::Loop { breaks, continues }) = self.enclosures.pop() else { return Vec::new() };
        self.land(continues);
        breaks
    }

    fn repeat(&mut self, condition: Option<&'t Expr>, body: &'t Expr, span: Span) {
        let (base, locals) = (self.top, self.locals.len());
        let test = self.label();
        let ended = condition.map_or(Vec::new(), |condition| self.jump_when(condition, false));
        let way_back = self.way_back(test);
        let breaks = self.turn(&mut |this| this.loop_body(body));
        self.emit(way_back, span);
        self.land(ended.into_iter().chain(breaks));
        self.clear_from(base, locals, span);
        self.end_scope(locals);
    }

    /// The backward jump that ends a loop whose condition has just been emitted, starting at address `test`.
    fn way_back(&mut self, test: Address) -> Instruction {
        use Instruction::{JumpCompare, Rank, Ranks, Repeat, RepeatCompare};
        match self.unit.code.instructions[test as usize..] {
            [JumpCompare { on, a, b, .. }] => RepeatCompare { on, a, b, target: test },
            // The current group is the same at every test, so `rank` or `ranks` is read once and kept as a variable.
            [Rank { dst } | Ranks { dst }, JumpCompare { on, a, b, .. }] if dst == self.top => {
                self.allocate();
                self.reserve(dst, Some(Evident::Like(Value::Int(1))));
                self.unit.code.sites[test as usize + 1].temporaries = self.top;
                RepeatCompare { on, a, b, target: test + 1 }
            }
            _ => Repeat { target: test },
        }
    }

    fn for_each(&mut self, pattern: &'t Pattern, items: &'t Expr, body: &mut dyn FnMut(&mut Self)) {
        let (state, locals, span) = (self.top, self.locals.len(), items.span);
        let counted =
            if let Kind::Binary(operator @ (Operator::Range | Operator::RangeInclusive), start, end) = &*items.kind {
                for bound in [start, end] {
                    let operand = self.push(bound).1;
                    self.check(&operand, bound.span, |sample| sample.as_int("a range"));
                }
                if *operator == Operator::RangeInclusive {
                    self.emit(Instruction::AddInt { dst: state + 1, a: state + 1, b: 1 }, span);
                }
                true
            } else {
                self.push(items);
                self.allocate();
                false
            };
        let item = self.allocate();
        let pairs = matches!(pattern, Pattern::List { .. });
        let start = if counted {
            Instruction::RangeStart { state, target: 0 }
        } else {
            Instruction::EachStart { pairs, state, target: 0 }
        };
        let start = self.emit(start, span);
        let target = self.label();
        self.bind(pattern, item, counted.then_some(Evident::Like(Value::Int(1))));
        let breaks = self.turn(body);
        if counted {
            self.emit(Instruction::RangeNext { state, target }, span);
            self.land([start]);
        } else {
            self.land([start]);
            self.emit(Instruction::EachNext { state, target }, span);
        }
        self.land(breaks);
        self.clear_from(state, locals, span);
        self.end_scope(locals);
        self.top = state;
    }

    /// The loops and tests of a comprehension, around the code that `add` emits for each item.
    pub fn comprehend(&mut self, clauses: &'t [Clause], add: &mut dyn FnMut(&mut Self)) {
        match clauses.split_first() {
            Some((Clause::For(pattern, items), rest)) => {
                self.for_each(pattern, items, &mut |this| {
                    this.enclosures.push(Enclosure::Comprehension);
                    this.comprehend(rest, add);
                    this.enclosures.pop();
                });
            }
            Some((Clause::If(condition), rest)) => {
                let unmet = self.jump_when(condition, false);
                self.comprehend(rest, add);
                self.land(unmet);
            }
            None => add(self),
        }
    }

    fn leave_turn(&mut self, is_break: bool, span: Span) {
        let word = if is_break { "break" } else { "continue" };
        let Some(innermost) = self.enclosures.iter().rposition(|it| matches!(it, Enclosure::Loop { .. })) else {
            return self.report(Diagnostic::error(format!("`{word}` needs a loop around it")), span);
        };
        self.unwind_to(innermost, word, span);
        let jump = self.emit(Instruction::Jump { target: 0 }, span);
        if let Enclosure::Loop { breaks, continues } = &mut self.enclosures[innermost] {
            if is_break { breaks } else { continues }.push(jump);
        }
    }

    /// Emits the exit code of each enclosure that `word` jumps out of, from the innermost to index `outermost`.
    fn unwind_to(&mut self, outermost: usize, word: &str, span: Span) {
        for index in (outermost..self.enclosures.len()).rev() {
            match self.enclosures[index] {
                Enclosure::Comprehension if word != "return" => {
                    let error = Diagnostic::error(format!("`{word}` cannot leave a comprehension"));
                    self.report(
                        error.help("leave items out with `if`, as in `[x for x in xs if x > 0]`, or use a loop"),
                        span,
                    );
                }
                Enclosure::Loop { .. } | Enclosure::Comprehension => {}
                Enclosure::Scope => drop(self.emit_request(Request::Leave, span)),
                Enclosure::Site => drop(self.emit_request(Request::LeaveSite, span)),
                Enclosure::Measure { saved } => drop(self.emit_request(Request::MeasureEnd { saved }, span)),
                Enclosure::Initializer => {
                    let error = Diagnostic::error(format!("`{word}` cannot leave the value of a `var`"));
                    self.report(
                        error.help("give the value as the last expression of its block, or call a function"),
                        span,
                    );
                }
                Enclosure::Body => {
                    let error = Diagnostic::error(format!("`{word}` cannot leave a `search` or `until terminated`"));
                    self.report(
                        error.help("the other ranks wait for this one; let the body end, or use `eureka`"),
                        span,
                    );
                }
            }
        }
    }
}
