//! The built-ins with which the ranks of a collective agree. All but `agree` are twins of library functions.

use super::blocks::agreements::Proposal;
use super::blocks::{Agreements, Role};
use super::observers::Observer;
use super::tasks::{ActivityId, Thread};
use super::{Runtime, World};
use crate::base::diagnostic::Outcome;
use crate::base::source::Span;
use crate::lang::ir::Reg;
use crate::lang::library::AUTO;
use crate::lang::value::Value;

/// Whether a record's values are plainly the `expected` ones. Values of different kinds never are, unlike with `==`.
fn holds<const N: usize>(record: &Value, expected: [&Value; N]) -> bool {
    let Value::Record(record) = record else { return false };
    record.values.len() == N && record.values.iter().zip(expected).all(|(a, b)| a.equals_at_once(b) == Some(true))
}

/// Whether an agreement's name and terms are those that `from_first` gives.
fn is_choice([name, terms, _]: [&Value; 3]) -> bool {
    matches!(name, Value::Text(name) if name.as_str() == AUTO) && holds(terms, [])
}

/// Puts a rank's proposal, made at `place`, to its group and to any observer.
fn propose(
    proposal: Proposal,
    place: impl Fn() -> Option<Span>,
    agreements: &mut Agreements,
    observer: &mut Option<Box<Observer>>,
) -> Outcome<Value> {
    if let Some(observer) = observer {
        observer.chronicler.note_collective(proposal.scope, [proposal.name, proposal.terms, proposal.hint], place());
    }
    agreements.agree(proposal, place)
}

impl<W: World> Runtime<'_, W> {
    /// `agree(name, terms, hint)`
    pub(super) fn agree(&mut self, id: ActivityId, first: Reg) -> Outcome<Value> {
        let (rank, thread) = (self.tasks[id].rank, &*self.tasks[id].thread());
        let [name, terms, hint] = [0, 1, 2].map(|offset| thread.task.get(first + offset));
        let proposal = Proposal { name, terms, hint, rank, scope: &thread.scope };
        propose(proposal, || thread.user_place(self.image.code), &mut self.agreements, &mut self.observer)
    }

    /// `from_first(value)`
    pub(super) fn value_of_first(&mut self, id: ActivityId, value: Reg) -> Outcome<Value> {
        let (rank, thread) = (self.tasks[id].rank, &*self.tasks[id].thread());
        let context = thread.scope.next_block(self.roster.top_level_entries(rank));
        if let Some(hint) = self.agreements.join(context, is_choice) {
            return Ok(hint);
        }
        let (scope, [name, terms]) = (&thread.scope.enter_block(Role::Block, context, None)?, &self.shapes.choice);
        let proposal = Proposal { name, terms, hint: thread.task.get(value), rank, scope };
        propose(proposal, || thread.user_place(self.image.code), &mut self.agreements, &mut self.observer)
    }

    /// `join_decision()`, which takes the place of the two `from_first`s of `decide`.
    pub(super) fn join_decision(&mut self, id: ActivityId) -> Value {
        let entries = self.roster.top_level_entries(self.tasks[id].rank);
        let scope = &self.tasks[id].thread().scope;
        let earlier = scope.count_entries(entries, 0);
        let [who, what] = [0, 1].map(|later| scope.context_of_entry(earlier.wrapping_add(later)));
        let Some(choice) = self.agreements.join(what, is_choice) else { return Value::None };
        self.agreements.join(who, is_choice);
        scope.count_entries(entries, 2);
        choice
    }

    /// `join_equal_call(name, using, size, root, op, op_name, commutes)`. It relies on the order of the fields in the
    /// two records that `open_call` gives `agree`.
    pub(super) fn join_equal_call(&mut self, id: ActivityId, first: Reg) -> Value {
        let Thread { task, scope, .. } = self.tasks[id].thread();
        let [name, using, size, root, op, op_name, commutes] = &*task.slots(first, 7) else { return Value::None };
        let is_same = |[first_name, terms, call]: [&Value; 3]| {
            first_name.equals_at_once(name) == Some(true)
                && holds(terms, [root, using, op_name])
                && holds(call, [root, size, size, op, commutes])
        };
        // An observer has to see each rank's `agree`.
        if self.observer.is_some() {
            Value::None
        } else {
            self.agreements.join(scope.context, is_same).unwrap_or_default()
        }
    }
}
