//! What the ranks do for each input.

use rustc_hash::FxHashSet;

use super::Entry;
use super::topology::add_names;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::lang::compile::globals::{Definition, Globals};
use crate::lang::syntax::ast::{Expr, Function, GlobalKind, Item, Kind};

pub enum Step<'t> {
    /// The start of an input, whose names are those of this module.
    Enter(usize),
    /// Initializes a `var` at its own input and not at program start, so that earlier inputs run as they did.
    Initialize(usize),
    Run(&'t Expr),
    /// The statement that gives the input its value.
    Show(&'t Expr),
}

/// The first `return` that would leave the function around `code`.
fn outer_return(code: &Expr) -> Option<Span> {
    let (mut found, mut function_end) = (None, 0);
    code.walk(&mut |expr| match *expr.kind {
        Kind::Lambda(_) => function_end = expr.span.end.max(function_end),
        Kind::Return(_) if expr.span.start >= function_end => found = found.or(Some(expr.span)),
        _ => {}
    });
    found
}

/// A `return` must not skip later inputs, so a `program` that has one is wrapped in a call of a lambda with its span.
pub fn confine_returns(items: &mut [Item], errors: &mut Vec<Diagnostic>) {
    for item in items {
        match item {
            Item::Program { body, .. } if outer_return(body).is_some() => {
                let (start, end) = (body.span.start as usize, body.span.end as usize);
                let node = |kind| Expr::new(start, kind, end);
                let function = Function { parameters: Vec::new(), body: std::mem::replace(body, node(Kind::None)) };
                *body = node(Kind::Call(node(Kind::Lambda(function)), Vec::new()));
            }
            Item::Stray(code) | Item::Global { kind: GlobalKind::Var, value: code, .. } => {
                let error = || Diagnostic::error("`return` needs a function or `program` around it");
                errors.extend(outer_return(code).map(|span| error().at(span)));
            }
            _ => {}
        }
    }
}

/// Appends one input's steps. If `runs` is false, its statements are skipped and only its definitions count.
pub fn add<'t>(steps: &mut Vec<Step<'t>>, globals: &Globals<'t>, entry: &'t Entry, runs: bool) {
    steps.push(Step::Enter(entry.scope));
    let items = &entry.contents.items;
    for (index, item) in items.iter().enumerate() {
        match item {
            Item::Global { kind: GlobalKind::Var, name, .. } => {
                let is_it = |it: &Definition| it.name.span == name.span;
                steps.extend(globals.definitions.iter().rposition(is_it).map(Step::Initialize));
            }
            Item::Stray(last) if runs && index + 1 == items.len() && !matches!(*last.kind, Kind::Let(..)) => {
                steps.push(Step::Show(last));
            }
            Item::Stray(statement) if runs => steps.push(Step::Run(statement)),
            _ => {}
        }
    }
    // As in a file, the `var`s below a program have their values when it starts.
    let shown = steps.pop_if(|step| matches!(step, Step::Show(_)));
    for item in items.iter().filter(|_| runs) {
        match item {
            Item::Program { body, .. } if let Kind::Block(lines) = &*body.kind => {
                steps.extend(lines.iter().map(Step::Run))
            }
            Item::Program { body, .. } => steps.push(Step::Run(body)),
            _ => {}
        }
    }
    steps.extend(shown);
}

/// The names of the top-level `let` variables, which later inputs can use.
pub fn variables<'t>(steps: &[Step<'t>]) -> FxHashSet<&'t str> {
    let mut names = FxHashSet::default();
    for step in steps {
        if let Step::Run(statement) = *step
            && let Kind::Let(pattern, _) = &*statement.kind
        {
            add_names(pattern, &mut names);
        }
    }
    names
}
