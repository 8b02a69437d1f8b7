//! For a runtime that holds one rank alone: its messages and agreements as they pass to and from other processes.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::activities::Thread;
use super::agreements::comparable;
use super::matching::{Pattern, Tag};
use super::messages::{Fate, Stage};
use super::scopes::{Role, Scope};
use super::{Runtime, World};
use crate::diagnostic::Outcome;
use crate::ir::{Address, Reg};
use crate::source::Span;
use crate::value::Value;
use crate::value::group::Members;

/// All of a message but its values.
#[derive(Serialize, Deserialize)]
pub struct Envelope {
    pub size: f64,
    sent: f64,
    address: Address,
    /// The sender's number in its group.
    source: u32,
    /// The context and role of its scope, and of that scope's block.
    scopes: [(u64, Role); 2],
    /// Whether it is to be expected that nobody receives it.
    is_excused: bool,
    is_dropped: bool,
}

pub struct Parcel {
    pub envelope: Envelope,
    pub value: Value,
    pub tag: Value,
}

/// What a rank has said to `agree`.
#[derive(Serialize, Deserialize)]
pub struct Claim {
    pub context: u64,
    pub members: u32,
    pub rank: u32,
    pub name: String,
    pub terms: Vec<(String, String)>,
    pub span: Option<Span>,
}

impl<W: World> Runtime<'_, W> {
    /// Gives one rank its first turn. Its agreements are kept for [`Runtime::take_claims`] instead of being checked.
    pub fn start_alone(&mut self, program: u32, rank: u32) -> Outcome<()> {
        self.claims = Some(Vec::new());
        self.start_ranks(program, rank..rank + 1)
    }

    pub fn has_ended(&self, rank: u32) -> bool {
        self.ranks[rank as usize].has_ended
    }

    pub fn take_claims(&mut self) -> Vec<Claim> {
        self.claims.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// `agree` without the others. Each rank gets its own hint, and those that are strings count among the terms.
    pub(super) fn claim(&mut self, id: u32, first: Reg) -> Outcome<Value> {
        let (code, rank) = (self.image.code, self.activities[id].rank);
        let Thread { task, scope, origin, .. } = self.activities[id].thread();
        let (name, hint) = (task.get(first).to_text()?, task.get(first + 2));
        let Value::Record(given) = task.get(first + 1) else {
            return Err(task.get(first + 1).is_not("`agree`", "a record of terms"));
        };
        let mut terms: Vec<_> =
            given.fields().map(|(field, value)| (field.to_string(), comparable(value).to_literal())).collect();
        terms.extend(matches!(hint, Value::Text(_)).then(|| ("choice".to_string(), hint.to_literal())));
        let (context, members, span) = (scope.context, scope.members.len(), task.user_span(code).or(*origin));
        let hint = if let Value::Absent = hint { Value::None } else { hint.clone() };
        self.claims.get_or_insert_default().push(Claim { context, members, rank, name, terms, span });
        Ok(hint)
    }

    /// Takes the contents of a message that has been transmitted. [`Runtime::forget_export`] has to follow.
    pub fn export(&mut self, id: u32) -> Outcome<Parcel> {
        let is_dropped = self.messages[id].fate == Fate::Dropped;
        if !is_dropped {
            self.withdraw_message(id);
            self.rematch()?;
        }
        self.account(self.messages[id].to).messages -= 1;
        let scope = self.messages[id].scope.clone().expect("a message has its scope until it is released");
        // Whether a search will be interrupted is not known yet, so all of its messages are excused.
        let is_excused =
            scope.outward().any(|it| it.role == Role::Protocol || self.bodies.is_search(self.messages[id].from, it));
        let message = &mut self.messages[id];
        let envelope = Envelope {
            size: message.size,
            sent: message.sent,
            address: message.address,
            source: scope.own_rank(message.from),
            scopes: [&scope, scope.block()].map(|scope| (scope.context, scope.role)),
            is_excused,
            is_dropped,
        };
        Ok(Parcel { envelope, value: message.value.take(), tag: message.tag.take() })
    }

    /// Its last byte has left.
    pub fn forget_export(&mut self, id: u32) {
        self.departed(&mut vec![id]);
        self.account(self.messages[id].from).messages -= 1;
        self.release_message(id);
    }

    /// Points an error at the message's `send`.
    pub fn place_of_message(&self, id: u32) -> Span {
        self.image.code.span_at(self.messages[id].address)
    }

    pub fn import(&mut self, from: u32, to: u32, Parcel { envelope, value, tag }: Parcel) -> Outcome<()> {
        let Envelope { size, sent, address, source, scopes: [own, block], is_excused, is_dropped } = envelope;
        // These stand for the sender's scopes, as far as a receiver looks at them.
        let members = Rc::new(Members::evenly(0, 1, self.ranks.len() as u32));
        let excuse = is_excused.then_some((0, Role::Protocol));
        let layers = excuse.into_iter().chain((own != block).then_some(block)).chain([own]);
        let scope =
            layers.fold(None, |home, (context, role)| Some(Scope::stand_in(&members, context, role, source, home)));

        let (id, pattern) = (self.messages.acquire(), Pattern { context: own.0, tag: Tag::of(&tag), source: from });
        let message = &mut self.messages[id];
        (message.value, message.tag, message.scope, message.size, message.sent) = (value, tag, scope, size, sent);
        (message.from, message.to, message.address, message.stage) = (from, to, address, Stage::Moving);
        message.sender = crate::store::NONE;
        message.fate = if is_dropped { Fate::Dropped } else { Fate::Unmatched };
        if !is_dropped {
            self.matcher.register(&mut self.ranks[to as usize].mailbox, id, pattern);
        }
        self.account(from).messages += 1;
        self.account(to).messages += 1;
        self.arrived(&mut vec![id])
    }
}
