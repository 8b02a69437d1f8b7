//! What the compiler writes down for an editor while it resolves names. An ordinary compilation takes no notes.

use indexmap::IndexMap;

use super::emitter::Emitter;
use super::globals::Global;
use crate::base::source::Span;
use crate::lang::syntax::ast::Expr;

#[derive(Default)]
pub struct Notes {
    /// Whether to compile the library's functions, which have no errors unless they are being edited.
    pub covers_library: bool,
    /// Each mention of a local variable, with the name that declares it.
    pub locals: Vec<(Span, Span)>,
    /// The globals that `Unit::references` leaves out, by module and span: members of imports, and inlined built-ins.
    pub globals: Vec<((usize, Span), Global)>,
    pub cursor: Option<u32>,
    /// The local variables in scope at the cursor, each with the name that declares it.
    pub in_scope: IndexMap<String, Span>,
}

impl Emitter<'_, '_> {
    /// Notes the variables in scope, if the cursor is in `code`. Enclosing code is compiled first, so inner variables
    /// replace outer ones, and a closure is offered those that it has not captured yet.
    pub fn note_scope(&mut self, code: Span) {
        if let Some(notes) = &mut self.unit.notes
            && notes.cursor.is_some_and(|cursor| (code.start..code.end).contains(&cursor))
        {
            let named = self.locals.iter().filter(|local| !local.name.is_empty());
            notes.in_scope.extend(named.map(|local| (local.name.to_string(), local.declared)));
        }
    }

    /// Notes the name of a built-in whose call has become an instruction.
    pub fn note_inlined(&mut self, callee: &Expr) {
        if self.unit.notes.is_some()
            && let Some(global) = self.global_named(callee)
            && let Some(notes) = &mut self.unit.notes
        {
            notes.globals.push(((self.module, callee.span), global));
        }
    }
}
