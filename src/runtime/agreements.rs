//! Checks, without messages, that the ranks which meet in a block have come for the same collective.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::activities::Thread;
use super::scopes::{Role, Scope};
use super::{Runtime, World};
use crate::diagnostic::{Diagnostic, Outcome};
use crate::ir::Reg;
use crate::source::Span;
use crate::value::{Callee, Value};

/// What the first rank to arrive has said.
struct Agreement {
    name: Value,
    terms: Value,
    hint: Value,
    rank: u32,
    scope: Rc<Scope>,
    span: Option<Span>,
    arrivals: u32,
}

/// By block, until all its members have arrived.
#[derive(Default)]
pub struct Agreements {
    open: FxHashMap<u64, Agreement>,
    sweep_at: usize,
}

impl Agreements {
    /// Now and then, forgets those that some ranks will never come to, since a block around them is over.
    pub fn sweep(&mut self) {
        if self.open.len() > self.sweep_at {
            self.open.retain(|_, agreement| !agreement.scope.outward().any(Scope::is_over));
            self.sweep_at = 2 * self.open.len() + 64;
        }
    }
}

/// Closures of one function count as the same, since each rank captures values of its own.
pub(super) fn comparable(term: &Value) -> Value {
    if let Value::Closure(closure) = term { Value::Function(Callee::Script(closure.function)) } else { term.clone() }
}

/// What differs, with what the first rank and the other do.
pub type Difference = (String, [String; 2]);

pub const AGREEMENT_HELP: &str =
    "all ranks of a group have to enter the same collectives and blocks, in the same order";

pub fn different_collectives(names: [&str; 2]) -> Difference {
    ("ranks meet in different collectives".into(), names.map(|name| format!("is in `{name}`")))
}

pub fn different_terms(name: &str, field: &str, values: [&str; 2]) -> Difference {
    (format!("ranks give `{name}` a different `{field}`"), values.map(|value| format!("gives {value}")))
}

impl Agreement {
    fn difference(&self, name: &Value, terms: &Value) -> Outcome<Option<Difference>> {
        if !self.name.equals(name)? {
            return Ok(Some(different_collectives([&self.name.to_text()?, &name.to_text()?])));
        }
        let (Value::Record(first), Value::Record(other)) = (&self.terms, terms) else {
            return Err(terms.is_not("`agree`", "a record of terms"));
        };
        for (field, value) in first.fields() {
            let own = other.get(field).unwrap_or(&Value::None);
            if !comparable(value).equals(&comparable(own))? {
                return Ok(Some(different_terms(&name.to_text()?, field, [&value.excerpt(), &own.excerpt()])));
            }
        }
        Ok(None)
    }
}

impl<W: World> Runtime<'_, W> {
    /// `agree(name, terms, hint)`
    pub(super) fn agree(&mut self, id: u32, first: Reg) -> Outcome<Value> {
        let (code, rank) = (self.image.code, self.activities[id].rank);
        let Thread { task, scope, origin, .. } = self.activities[id].thread();
        let (name, terms, hint) = (task.get(first), task.get(first + 1), task.get(first + 2));
        if scope.role == Role::Group || scope.context == 0 {
            return Err(Diagnostic::error("`agree` belongs right inside an `isolated` block")
                .help("wrap the collective in one"));
        }
        #[cfg(feature = "mpi")]
        if self.claims.is_some() {
            return self.claim(id, first);
        }
        let mut entry = match self.agreements.open.entry(scope.context) {
            Entry::Occupied(entry) => entry,
            Entry::Vacant(entry) => {
                let hint = if let Value::Absent = hint { Value::None } else { hint.clone() };
                let span = task.user_span(code).or(*origin);
                entry.insert_entry(Agreement {
                    name: name.clone(),
                    terms: terms.clone(),
                    hint,
                    rank,
                    scope: scope.clone(),
                    span,
                    arrivals: 0,
                })
            }
        };
        let agreement = entry.get_mut();
        if let Some((message, [theirs, own])) = agreement.difference(name, terms)? {
            let error = Diagnostic::error(message)
                .note(format!("rank {rank} {own}, but rank {} {theirs}", agreement.rank))
                .help(AGREEMENT_HELP);
            return Err(agreement
                .span
                .into_iter()
                .fold(error, |error, span| error.label(span, format!("rank {} {theirs}", agreement.rank))));
        }
        agreement.arrivals += 1;
        let hint = agreement.hint.clone();
        if agreement.arrivals == scope.members.len() {
            entry.remove();
        }
        Ok(hint)
    }
}
