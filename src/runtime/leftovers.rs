//! Messages that nobody has received, and receives that nothing has matched.

use std::collections::BTreeMap;

use super::deadlock::tag_clause;
use super::messages::{Fate, Message, Stage};
use super::scopes::{Role, Scope};
use super::{Runtime, World};
use crate::diagnostic::{Diagnostic, counted, on_ranks};
use crate::ir::{Address, Code};
use crate::source::Span;
use crate::store::NONE;

#[derive(Default)]
pub struct Leftovers {
    /// The ranks that have ended with each `async recv` still posted.
    receives: BTreeMap<Address, Vec<u32>>,
    /// Forgiven messages are swept out when this many messages exist.
    sweep_at: usize,
}

impl Leftovers {
    pub fn note_receive(&mut self, address: Address, rank: u32, code: &Code) {
        if !code.sources.file(code.span_at(address)).is_library {
            self.receives.entry(address).or_default().push(rank);
        }
    }
}

/// The protocol or interrupted search around the message's `send`, in which leftovers are to be expected.
fn excuse(message: &Message) -> Option<&Scope> {
    let excuses =
        |scope: &&Scope| scope.role == Role::Protocol || scope.shared.as_ref().is_some_and(|it| it.interrupted.get());
    message.scope.as_ref()?.outward().find(excuses)
}

impl<W: World> Runtime<'_, W> {
    pub(super) fn unmatched_messages(&self) -> impl Iterator<Item = (u32, &Message)> {
        (0..)
            .zip(self.messages.slots())
            .filter(|(_, message)| message.scope.is_some() && message.fate == Fate::Unmatched)
    }

    /// Drops the excused messages of blocks that every rank has left, so that they do not pile up.
    ///
    /// Under LogGOPS a sender still waits after its large message has arrived, and may be in the middle of being
    /// cancelled with the block. Such a message is left for its sender to release.
    pub(super) fn sweep_forgiven_messages(&mut self) {
        if self.messages.in_use() < self.leftovers.sweep_at {
            return;
        }
        let arrived = self.unmatched_messages().filter(|(_, it)| it.stage == Stage::Arrived && it.sender == NONE);
        let forgiven: Vec<u32> =
            arrived.filter(|(_, it)| excuse(it).is_some_and(Scope::is_over)).map(|(id, _)| id).collect();
        for id in forgiven {
            self.withdraw_message(id);
            self.release_message(id);
        }
        self.leftovers.sweep_at = (2 * self.messages.in_use()).max(self.messages.slots().len() / 2) + 256;
    }

    /// For a run in which all ranks have ended.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let code = self.image.code;
        let mut unreceived: BTreeMap<Address, Vec<(&Message, Span)>> = BTreeMap::new();
        for (id, message) in self.unmatched_messages().filter(|(_, message)| excuse(message).is_none()) {
            unreceived.entry(message.address).or_default().extend(self.place_of_send(id).map(|place| (message, place)));
        }
        let messages = unreceived.into_values().filter_map(|messages| {
            let (first, place) = messages.iter().min_by_key(|(message, place)| (message.from, message.to, *place))?;
            let example = format!("from rank {} to rank {}{}", first.from, first.to, tag_clause(&first.tag));
            Some(
                Diagnostic::warning(format!("nobody received {}", counted(messages.len(), "message")))
                    .label(*place, if messages.len() > 1 { format!("the first is {example}") } else { example })
                    .help("add a `recv` for it, with the same tag and in the same group"),
            )
        });
        let receives = self.leftovers.receives.iter().map(|(address, ranks)| {
            Diagnostic::warning("an `async recv` was still waiting when its rank ended, and was cancelled")
                .label(code.span_at(*address), format!("on {}", on_ranks(ranks.clone())))
                .help("`await` it, or `cancel` it if no message is to come")
        });
        messages.chain(receives).chain(self.warning_of_lost_time()).collect()
    }
}
