//! For a runtime that holds one rank alone: its messages and agreements as they pass to and from other processes.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::blocks::{Role, Scope};
use super::messages::{Fate, Pattern, Stage, Tag};
use super::{ActivityId, Claim, Runtime, World};
use crate::base::arenas::Id;
use crate::base::diagnostic::Outcome;
use crate::base::source::Span;
use crate::lang::ir::Address;
use crate::lang::value::Value;
use crate::lang::value::group::Members;
use crate::network::MessageId;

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

impl<W: World> Runtime<'_, W> {
    /// Gives one rank its first turn. Its agreements are kept for [`Runtime::take_claims`] instead of being checked.
    pub fn start_alone(&mut self, program: u32, rank: u32) -> Outcome<()> {
        self.agreements.take_claims();
        self.start_ranks(program, rank..rank + 1)
    }

    pub fn has_ended(&self, rank: u32) -> bool {
        self.roster[rank].finish().is_some()
    }

    pub fn take_claims(&mut self) -> Vec<Claim> {
        self.agreements.take_claims()
    }

    /// Takes the contents of a message that has been transmitted. [`Runtime::forget_export`] has to follow.
    pub fn export(&mut self, id: MessageId) -> Outcome<Parcel> {
        let is_dropped = self.messages[id].fate == Fate::Dropped;
        if !is_dropped {
            self.messages.withdraw(id, &mut self.roster);
            self.rematch()?;
        }
        self.roster.stop_communicating(self.messages[id].to, self.world.now());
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

    /// The last byte of an exported message has left.
    pub fn forget_export(&mut self, id: MessageId) {
        self.departed(&mut vec![id]);
        self.roster.stop_communicating(self.messages[id].from, self.world.now());
        self.messages.release(id);
    }

    /// Points an error at the message's `send`.
    pub fn place_of_message(&self, id: MessageId) -> Span {
        self.image.code.span_at(self.messages[id].address)
    }

    /// Takes in a message that another process has exported.
    pub fn import(&mut self, from: u32, to: u32, Parcel { envelope, value, tag }: Parcel) -> Outcome<()> {
        let Envelope { size, sent, address, source, scopes: [own, block], is_excused, is_dropped } = envelope;
        // These stand for the sender's scopes, as far as a receiver looks at them.
        let members = Rc::new(Members::evenly(0, 1, self.roster.count() as u32));
        let excuse = is_excused.then_some((0, Role::Protocol));
        let layers = excuse.into_iter().chain((own != block).then_some(block)).chain([own]);
        let scope =
            layers.fold(None, |home, (context, role)| Some(Scope::stand_in(&members, context, role, source, home)));

        let (id, pattern) = (self.messages.acquire(), Pattern { context: own.0, tag: Tag::of(&tag), source: from });
        let message = &mut self.messages[id];
        (message.value, message.tag, message.scope, message.size, message.sent) = (value, tag, scope, size, sent);
        (message.from, message.to, message.address, message.stage) = (from, to, address, Stage::Moving);
        message.sender = ActivityId::NONE;
        match is_dropped {
            true => message.fate = Fate::Dropped,
            false => self.messages.register(id, pattern, &mut self.roster),
        }
        self.roster.start_communicating(from, self.world.now());
        self.roster.start_communicating(to, self.world.now());
        self.arrived(&mut vec![id])
    }
}
