//! Rank operations, tasks, and the blocks that ranks enter.

use super::emitter::{Emitter, Enclosure, Goal, Operand};
use super::expressions::UNKNOWN;
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::source::Span;
use crate::base::units::Dimension;
use crate::lang::ir::{Instruction, Operation, Reg, Request};
use crate::lang::library;
use crate::lang::syntax::ast::{Expr, Kind, Name, Supervision};
use crate::lang::value::Value;

fn check_clause(word: &str, receiving: bool, sample: &Value) -> Outcome<()> {
    match (word, sample) {
        ("from", Value::Any) | ("size", Value::None) => Ok(()),
        ("from" | "to", _) => sample.as_int(&format!("`{word}`")).map(drop),
        ("tag", _) => sample.check_tag(receiving),
        ("size", _) => sample.in_dimension(Dimension::DATA, "`size`").map(drop),
        ("compute", _) => sample.computation_dimension().map(drop),
        _ => sample.in_dimension(Dimension::TIME, &format!("`{word}`")).map(drop),
    }
}

impl<'t> Emitter<'_, 't> {
    /// `send`, `recv`, `compute` or `sleep`.
    pub fn operation(&mut self, expr: &'t Expr, detached: bool, hint: Option<Reg>) -> Operand {
        let base = self.top;
        let (word, operation) = match &*expr.kind {
            Kind::Send { value, to, clauses } => {
                let value = value.as_ref().map(|value| self.push(value).0);
                let to = self.clause("to", to, expr);
                let [tag, size] = self.clauses(["tag", "size"], clauses, expr);
                ("`send`", Operation::Send { value, to, tag, size })
            }
            Kind::Recv { whole_message, clauses } => {
                let [from, tag, timeout] = self.clauses(["from", "tag", "timeout"], clauses, expr);
                ("`recv`", Operation::Recv { whole_message: *whole_message, from, tag, timeout })
            }
            Kind::Compute(amount) => ("`compute`", Operation::Compute { amount: self.clause("compute", amount, expr) }),
            Kind::Sleep(duration) => ("`sleep`", Operation::Sleep { duration: self.clause("sleep", duration, expr) }),
            _ => return UNKNOWN,
        };
        self.demand_rank(word, expr.span);
        let dst = self.result_register(base, hint);
        self.emit_request(Request::Operate { dst, operation, detached }, expr.span);
        Operand::Register(dst, None)
    }

    fn clause(&mut self, word: &str, operand: &'t Expr, whole: &Expr) -> Reg {
        let (register, value) = self.stable_register(operand, whole.assigns);
        self.check(&value, operand.span, |sample| check_clause(word, matches!(*whole.kind, Kind::Recv { .. }), sample));
        register
    }

    /// Evaluates the clauses in their written order, and gives their registers in the order of `words`.
    fn clauses<const N: usize>(
        &mut self,
        words: [&str; N],
        clauses: &'t [(Name, Expr)],
        whole: &Expr,
    ) -> [Option<Reg>; N] {
        self.refuse_repeats(clauses);
        let given: Vec<_> = clauses.iter().map(|(word, it)| (&word.text, self.clause(&word.text, it, whole))).collect();
        words.map(|word| given.iter().find(|(written, _)| *written == word).map(|(_, register)| *register))
    }

    /// `async`, `await`, `barrier`, `search` or `until terminated`.
    pub fn concurrency(&mut self, expr: &'t Expr, hint: Option<Reg>) -> Operand {
        let (base, span) = (self.top, expr.span);
        match &*expr.kind {
            Kind::Async(started) => self.start(started, span, hint),
            Kind::Await(awaited) => {
                self.demand_rank("`await`", span);
                let (src, operand) = self.stable_register(awaited, false);
                self.check(&operand, awaited.span, |sample| {
                    sample.items("`await`").map(drop).map_err(|_| sample.not_a_handle("`await`"))
                });
                let dst = self.result_register(base, hint);
                self.emit_request(Request::Await { dst, src }, span);
                Operand::Register(dst, None)
            }
            Kind::Barrier(using) => {
                self.demand_rank("`barrier`", span);
                let invocation = self.prepare_barrier(using.as_ref(), span);
                self.invoke(invocation, base, span)
            }
            Kind::Supervised { kind, using, body } => self.supervised(*kind, using.as_ref(), body, span),
            _ => UNKNOWN,
        }
    }

    fn start(&mut self, started: &'t Expr, span: Span, hint: Option<Reg>) -> Operand {
        let first = self.top;
        let invocation = match &*started.kind {
            Kind::Send { .. } | Kind::Recv { .. } | Kind::Compute(_) | Kind::Sleep(_) => {
                return self.operation(started, true, hint);
            }
            Kind::Barrier(using) => Some(self.prepare_barrier(using.as_ref(), span)),
            Kind::Call(callee, arguments) if !self.is_method_call(started) => self.prepare(callee, arguments, span),
            _ => {
                let error = Diagnostic::error("`async` needs a call, `send`, `recv`, `compute`, `sleep` or `barrier`");
                self.report(error.help("wrap other code in a function: `async fn() { ... }()`"), span);
                None
            }
        };
        self.demand_rank("`async`", span);
        invocation.map_or(UNKNOWN, |invocation| self.spawn(invocation, first, span))
    }

    fn supervised(&mut self, kind: Supervision, using: Option<&'t Expr>, body: &'t Expr, span: Span) -> Operand {
        let (word, runner) = match kind {
            Supervision::Search => ("`search`", library::SEARCH),
            Supervision::UntilTerminated => ("`until terminated`", library::UNTIL_TERMINATED),
        };
        self.demand_rank(word, span);
        let (dst, protocol) = (self.algorithm(using, span), self.library_function(runner, span));
        let entry = self.emit_request(Request::EnterBody { dst, kind, protocol, exit: 0 }, span);
        self.inside(Enclosure::Body, body, Goal::Discard);
        self.emit_request(Request::EndBody, span);
        self.land_request(entry);
        Operand::Register(dst, None)
    }

    pub fn eureka(&mut self, value: Option<&'t Expr>, span: Span) {
        self.demand_rank("`eureka`", span);
        let value = value.map_or(Operand::Constant(Value::None), |value| self.value(value, None));
        let value = self.in_register(&value, span);
        self.emit_request(Request::Eureka { value }, span);
    }

    pub fn inside(&mut self, enclosure: Enclosure, body: &'t Expr, goal: Goal) {
        self.enclosures.push(enclosure);
        self.achieve(body, goal);
        self.enclosures.pop();
    }

    /// `measure`, `isolated` or `within`. The goal is not `Return`.
    pub fn enclosed(&mut self, expr: &'t Expr, goal: Goal) {
        let (base, span) = (self.top, expr.span);
        match &*expr.kind {
            Kind::Measure(body) => {
                self.demand_rank("`measure`", span);
                let saved = self.allocate();
                self.emit_request(Request::MeasureStart { saved }, span);
                self.inside(Enclosure::Measure { saved }, body, goal);
                self.emit_request(Request::MeasureEnd { saved }, span);
            }
            Kind::Isolated(body) => {
                self.demand_rank("`isolated`", span);
                self.emit_request(Request::EnterIsolated, span);
                self.inside(Enclosure::Scope, body, goal);
                self.emit_request(Request::Leave, span);
            }
            Kind::Within(members, body) => {
                self.demand_rank("`within`", span);
                let (group, operand) = self.stable_register(members, false);
                self.check(&operand, members.span, |sample| sample.as_group("`within`").map(drop));
                self.top = base;
                let entry = self.emit_request(Request::EnterGroup { group, outside: 0 }, members.span);
                self.inside(Enclosure::Scope, body, goal);
                self.emit_request(Request::Leave, span);
                let done = matches!(goal, Goal::Into(_)).then(|| self.emit(Instruction::Jump { target: 0 }, span));
                self.land_request(entry);
                self.deliver(Operand::Constant(Value::None), goal, span);
                self.land(done);
            }
            _ => {}
        }
        self.top = base;
    }
}
