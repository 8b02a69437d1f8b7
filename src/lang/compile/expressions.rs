//! Expressions, and the names in them.

use super::emitter::{Emitter, Goal, Operand, Setting};
use super::functions::Work;
use super::globals::{Defined, Evident, Global};
use super::locals::Local;
use crate::base::diagnostic::{Cause, Diagnostic};
use crate::base::source::Span;
use crate::lang::env::needs_rank;
use crate::lang::ir::{Holder, Instruction, Reg};
use crate::lang::literal::literal_value;
use crate::lang::syntax::ast::{Expr, Function, GlobalKind, Kind, MAX_NESTING, Name};
use crate::lang::value::{Callee, Value};

/// The placeholder operand of an expression whose error has been reported.
pub const UNKNOWN: Operand = Operand::Register(0, None);

/// Whether `expr` has no side effects, so that its order of evaluation does not matter.
fn is_simple(expr: &Expr) -> bool {
    match &*expr.kind {
        Kind::Binary(_, a, b) => is_simple(a) && is_simple(b),
        kind => matches!(kind, Kind::Int(_) | Kind::Name(_)),
    }
}

/// Visits the names that a closure over `code` may capture. A lambda's parameters are skipped where they are in scope:
/// all of them in its body, and the earlier ones in a default.
fn for_each_outer_name<'t>(code: &'t Expr, visit: &mut dyn FnMut(&'t str)) {
    let mut names_in = |part: &'t Expr, hiding: &[(Name, Option<Expr>)]| {
        part.walk(&mut |inner| match &*inner.kind {
            Kind::Name(name) if hiding.iter().all(|(parameter, _)| parameter.text != *name) => visit(name),
            _ => {}
        });
    };
    let Kind::Lambda(Function { parameters, body }) = &*code.kind else { return names_in(code, &[]) };
    for (index, (_, default)) in parameters.iter().enumerate() {
        default.iter().for_each(|default| names_in(default, &parameters[..index]));
    }
    names_in(body, parameters);
}

impl<'t> Emitter<'_, 't> {
    /// Evaluates `expr`. Its value is a constant, or is in a variable, in `hint`, or in one new register.
    /// Nothing writes to `hint` before the last instruction, so `expr` may read it.
    pub fn value(&mut self, expr: &'t Expr, hint: Option<Reg>) -> Operand {
        let (base, span) = (self.top, expr.span);
        self.note_scope(span);
        match &*expr.kind {
            Kind::Invalid => UNKNOWN,
            Kind::TooDeep => {
                let error =
                    Diagnostic::limit(format!("this nests more than {MAX_NESTING} deep, counting chained operators"));
                self.report(error.help("split it into statements, or use a list and a loop"), span);
                UNKNOWN
            }
            Kind::None | Kind::Bool(_) | Kind::Int(_) | Kind::Float(_) | Kind::Quantity(..) | Kind::Text(_) => {
                Operand::Constant(literal_value(expr).unwrap_or_default())
            }
            Kind::Name(name) => self.name(name, span, hint),
            Kind::Interpolation(_) | Kind::List(_) | Kind::Map(_) | Kind::Record(_) | Kind::Comprehension { .. } => {
                self.container(expr)
            }
            Kind::Lambda(function) => self.closure("fn", Setting::Anywhere, Work::Function(function), expr),
            Kind::Negate(operand) => self.negation(operand, span, hint),
            Kind::Binary(..) if self.kind_test(expr, true).is_some() => self.truth(expr, hint),
            Kind::Binary(operator, a, b) => self.binary(*operator, a, b, span, hint),
            Kind::Not(_) | Kind::And(..) | Kind::Or(..) => self.truth(expr, hint),
            Kind::Index(row, inner)
                if let Kind::Index(rows, outer) = &*row.kind
                    && let Some(container) = self.register_of(rows)
                    && !expr.assigns
                    && is_simple(inner) =>
            {
                let [outer, inner] = [outer, inner].map(|key| self.stable_register(key, false).0);
                let dst = self.result_register(base, hint);
                self.emit(Instruction::IndexTwice { dst, container, outer, inner }, span);
                Operand::Register(dst, None)
            }
            Kind::Index(container, key) => {
                let container = self.stable_register(container, key.assigns).0;
                let key = self.stable_register(key, false).0;
                let (temporary, dst) = (self.is_temporary(container), self.result_register(base, hint));
                self.emit(Instruction::Index { temporary, dst, container, key }, span);
                Operand::Register(dst, None)
            }
            Kind::Field(record, field) => {
                if let Some(member) = self.member(expr) {
                    return member.map_or(UNKNOWN, |global| self.global(global, span, hint));
                }
                let (record, name) = (self.stable_register(record, false).0, self.literal(&field.text.as_str().into()));
                let (temporary, dst) = (self.is_temporary(record), self.result_register(base, hint));
                self.emit(Instruction::Field { temporary, dst, record, name }, span);
                Operand::Register(dst, None)
            }
            Kind::Call(callee, arguments) => self.call(expr, callee, arguments, hint),
            Kind::Send { .. } | Kind::Recv { .. } | Kind::Compute(_) | Kind::Sleep(_) => {
                self.operation(expr, false, hint)
            }
            Kind::Barrier(_) | Kind::Async(_) | Kind::Await(_) | Kind::Supervised { .. } => {
                self.concurrency(expr, hint)
            }
            Kind::Measure(_) | Kind::Isolated(_) | Kind::Within(..) => {
                let dst = self.allocate();
                self.enclosed(expr, Goal::Into(dst));
                Operand::Register(dst, None)
            }
            _ => {
                let dst = self.result_register(base, hint);
                self.achieve(expr, Goal::Into(dst));
                Operand::Register(dst, None)
            }
        }
    }

    fn name(&mut self, name: &str, span: Span, hint: Option<Reg>) -> Operand {
        match self.mention(name, span) {
            Some(local) => match &local.evident {
                Some(Evident::Exactly(value)) => Operand::Constant(value.clone()),
                Some(Evident::Like(sample)) => Operand::Register(local.register, Some(sample.clone())),
                None => Operand::Register(local.register, None),
            },
            None => self.look_up(name, span).map_or(UNKNOWN, |global| self.global(global, span, hint)),
        }
    }

    /// The global of that name. If there is none, that is reported.
    pub fn look_up(&mut self, name: &str, span: Span) -> Option<Global> {
        const SUGGESTED: usize = 100;
        let error = match self.unit.resolve(self.module, name) {
            Ok(Some(global)) => {
                self.unit.note_reference(self.module, span, global);
                return Some(global);
            }
            Ok(None) if self.unit.misparsed.iter().any(|line| line.contains(name)) => return None,
            Ok(None) => {
                let locals = self.locals.iter().map(|local| local.name).filter(|name| !name.is_empty());
                let known = locals.chain(self.unit.visible_names(self.module)).chain(["true", "false", "none", "recv"]);
                let known = known.take_while(|_| self.unit.errors.len() < SUGGESTED);
                let error = Diagnostic::error(format!("unknown name `{name}`"))
                    .caused_by(Cause::UnknownName)
                    .suggest_near(name, known);
                let error = crate::lang::syntax::habits::advice(name).into_iter().fold(error, Diagnostic::help);
                error.or_help(format!("declare it first, as in `let {name} = ...`; a function that calls itself is declared with `fn {name}`"))
            }
            Err(error) => error,
        };
        self.report(error, span);
        None
    }

    /// Resolves `x.name` for a file imported as `x`. `None` for any other `expr`; `Some(None)` after an error.
    pub fn member(&mut self, expr: &Expr) -> Option<Option<Global>> {
        let Kind::Field(owner, field) = &*expr.kind else { return None };
        let Some(Global::Module(module)) = self.global_named(owner) else { return None };
        self.unit.note_reference(self.module, owner.span, Global::Module(module));
        let member = self.unit.globals.exported(module, &field.text);
        if let (Some(notes), Some(member)) = (&mut self.unit.notes, member) {
            notes.globals.push(((self.module, field.span), member));
        }
        if member.is_none() {
            let error =
                Diagnostic::error(format!("the imported file has no function, `const` or `param` `{}`", field.text));
            self.report(error.suggest(&field.text, self.unit.globals.exported_names(module)), field.span);
        }
        Some(member)
    }

    /// The global that `expr` is the name of.
    pub fn global_named(&self, expr: &Expr) -> Option<Global> {
        match &*expr.kind {
            Kind::Name(name) if self.local(name).is_none() => self.unit.resolve(self.module, name).ok().flatten(),
            _ => None,
        }
    }

    /// Reports `what` if the code is known not to run on a rank.
    pub fn demand_rank(&mut self, what: &str, span: Span) {
        if matches!(self.setting, Setting::Constant | Setting::Topology) {
            self.report(needs_rank(what), span);
        }
    }

    fn global(&mut self, global: Global, span: Span, hint: Option<Reg>) -> Operand {
        let definition = match global {
            Global::Definition(definition) => definition,
            Global::Any => return Operand::Constant(Value::Any),
            Global::Callable(callee) => return Operand::Constant(Value::Function(callee)),
            Global::Module(_) => {
                self.report(
                    Diagnostic::error("an imported file is not a value").help("name something in it, as in `x.f`"),
                    span,
                );
                return UNKNOWN;
            }
            Global::Rank | Global::Ranks => {
                self.demand_rank(if global == Global::Rank { "`rank`" } else { "`ranks`" }, span);
                let dst = self.result_register(self.top, hint);
                self.emit(
                    if global == Global::Rank { Instruction::Rank { dst } } else { Instruction::Ranks { dst } },
                    span,
                );
                return Operand::Register(dst, Some(Value::Int(1)));
            }
        };
        let slot = self.unit.number(definition);
        match self.unit.globals.definitions[definition].what {
            Defined::Global(GlobalKind::Var, _) => self.mention_global(Holder::Variable(slot), span),
            Defined::Global(..) => self.mention_global(Holder::Constant(slot), span),
            Defined::Function(_) => {}
        }
        let definition = &self.unit.globals.definitions[definition];
        let (kind, sample) = match (definition.what, definition.evident.clone()) {
            (Defined::Function(_), _) => return Operand::Constant(Value::Function(Callee::Script(slot))),
            (_, Some(Evident::Exactly(value))) => return Operand::Constant(value),
            (Defined::Global(kind, _), Some(Evident::Like(sample))) => (kind, Some(sample)),
            (Defined::Global(kind, _), None) => (kind, None),
        };
        let dst = self.result_register(self.top, hint);
        if kind == GlobalKind::Var {
            self.demand_rank("a `var`", span);
            self.emit(Instruction::Variable { dst, slot }, span);
        } else {
            self.emit(Instruction::Constant { dst, slot }, span);
        }
        Operand::Register(dst, sample)
    }

    /// Emits a closure that captures, by value, the local variables that `code` mentions.
    pub fn closure(&mut self, name: &str, setting: Setting, work: Work<'t>, code: &'t Expr) -> Operand {
        let mut captured: Vec<Local> = Vec::new();
        for_each_outer_name(code, &mut |name| {
            if !captured.iter().any(|local| local.name == name) {
                let copy = |it: &Local<'t>| Local { evident: it.evident.clone(), mentions: Vec::new(), ..*it };
                captured.extend(self.local(name).map(copy));
            }
        });
        let function = self.unit.enqueue(name, self.module, setting, work);
        if captured.is_empty() {
            return Operand::Constant(Value::Function(Callee::Script(function)));
        }
        let first = self.allocate_many(captured.len());
        for (dst, local) in (first..self.top).zip(&captured) {
            self.emit(Instruction::Copy { dst, src: local.register }, code.span);
        }
        self.unit.code.functions[function as usize].captures = self.top - first;
        self.unit.jobs.back_mut().into_iter().for_each(|job| job.captured = captured.clone());
        self.emit(Instruction::Closure { first, function }, code.span);
        Operand::Register(self.result_register(first, None), None)
    }
}
