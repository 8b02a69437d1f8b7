//! The local variables of the function being compiled, and where its source names variables.

use super::emitter::Emitter;
use super::globals::Evident;
use super::loader::LIBRARY;
use crate::base::source::Span;
use crate::lang::ir::{Address, Holder, Mentions, Reg};
use crate::lang::syntax::ast::{Expr, Kind, Name};

#[derive(Clone)]
pub struct Local<'t> {
    /// Empty for one that no name reaches.
    pub name: &'t str,
    /// The name in its `let`, `for` or list of parameters. A closure's copy has that of the original.
    pub declared: Span,
    pub register: Reg,
    pub evident: Option<Evident>,
    pub captured: bool,
    /// The instruction from which the register has its value.
    pub since: Address,
    /// Where the function has named it since then.
    pub mentions: Vec<Span>,
}

impl<'t> Emitter<'_, 't> {
    pub fn declare(&mut self, name: &'t Name, register: Reg, evident: Option<Evident>) {
        self.reserve(register, evident.filter(|_| !self.assigned.contains(name.text.as_str())));
        self.give_name(self.locals.len() - 1, name);
    }

    /// Declares a variable without a name, which keeps the register from counting as a temporary.
    pub fn reserve(&mut self, register: Reg, evident: Option<Evident>) {
        let (declared, since, mentions) = (Span::default(), self.next_address(), Vec::new());
        self.locals.push(Local { name: "", declared, register, evident, captured: false, since, mentions });
    }

    /// Brings the reserved variable at `index` into scope.
    pub fn give_name(&mut self, index: usize, name: &'t Name) {
        (self.locals[index].name, self.locals[index].since) = (&name.text, self.next_address());
        self.locals[index].declared = name.span;
        self.mention(&name.text, name.span);
    }

    pub fn local(&self, name: &str) -> Option<&Local<'t>> {
        self.locals.iter().rfind(|local| local.name == name)
    }

    /// As [`Emitter::local`], for a name that the source has at `span`.
    pub fn mention(&mut self, name: &str, span: Span) -> Option<&Local<'t>> {
        let local = self.locals.iter_mut().rfind(|local| local.name == name)?;
        if self.module != LIBRARY && name != "_" {
            local.mentions.push(span);
        }
        if let Some(notes) = &mut self.unit.notes {
            notes.locals.push((span, local.declared));
        }
        Some(local)
    }

    /// The register of the local variable that `expr` names, if it names one.
    pub fn register_of(&mut self, expr: &Expr) -> Option<Reg> {
        let Kind::Name(name) = &*expr.kind else { return None };
        self.mention(name, expr.span).map(|local| local.register)
    }

    pub fn mention_global(&mut self, holder: Holder, span: Span) {
        if self.module != LIBRARY {
            self.unit.code.mentions.push(Mentions { spans: vec![span], holder, live: 0..Address::MAX });
        }
    }

    /// Ends the scope of all variables but the first `kept`, and gives them.
    pub fn end_scope(&mut self, kept: usize) -> Vec<Local<'t>> {
        (kept..self.locals.len()).for_each(|index| self.end_span(index, Holder::Register));
        self.locals.split_off(kept)
    }

    /// Emits `code`, which passes the variable in `register` to a call without copying it.
    pub fn while_moved(&mut self, register: Reg, code: impl FnOnce(&mut Self)) {
        let index = self.locals.iter().rposition(|local| local.register == register);
        index.into_iter().for_each(|index| self.end_span(index, Holder::Register));
        code(self);
        index.into_iter().for_each(|index| self.end_span(index, Holder::Moved));
    }

    /// Notes how the variable has been held since the last such note.
    fn end_span(&mut self, index: usize, holder: fn(Reg) -> Holder) {
        let (end, local) = (self.next_address(), &mut self.locals[index]);
        let live = std::mem::replace(&mut local.since, end)..end;
        if !local.mentions.is_empty() {
            let (spans, holder) = (std::mem::take(&mut local.mentions), holder(local.register));
            self.unit.code.mentions.push(Mentions { spans, holder, live });
        }
    }
}
