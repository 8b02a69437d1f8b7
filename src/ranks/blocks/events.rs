//! The events of a body that its protocol has not watched yet.
//!
//! A message counts as sent when it starts to move, and as received when it arrives: only an arrival can wake an
//! idle rank, and a message that nobody takes must not hold up termination.

use std::collections::VecDeque;

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::lang::value::Value;

#[derive(Clone, Copy)]
pub enum EventKind {
    Sent,
    Received,
    Idle,
    Eureka,
    Ended,
    /// A message of the protocol itself can be received.
    Mail,
}

const NAMES: [&str; 6] = ["sent", "received", "idle", "eureka", "ended", "mail"];

#[derive(Clone)]
pub struct Event {
    /// Rises in the order in which the events happen.
    pub serial: u64,
    /// A rank of the body's group.
    pub peer: Option<u32>,
    pub value: Value,
}

#[derive(Clone)]
pub struct Events {
    /// One for each kind. None while all are empty, as they are for most bodies of a large run.
    queues: Option<Box<[VecDeque<Event>; NAMES.len()]>>,
    /// One bit for each kind of event that is kept.
    kept: u8,
}

impl Default for Events {
    fn default() -> Self {
        Events { queues: None, kept: u8::MAX }
    }
}

/// One bit for each kind that a name, or a list of names, stands for.
fn kind_bits(kinds: &Value) -> Outcome<u8> {
    kinds.one_or_many().iter().try_fold(0, |bits, kind| {
        let name = kind.as_text("a kind of event")?;
        let unknown = || Diagnostic::error(format!("a body has no event \"{name}\"")).suggest(name, NAMES);
        Ok(bits | 1 << NAMES.iter().position(|known| *known == name).ok_or_else(unknown)?)
    })
}

impl Events {
    #[inline]
    pub fn keeps(&self, kind: EventKind) -> bool {
        self.kept & 1 << kind as u8 != 0
    }

    pub fn push(&mut self, kind: EventKind, event: Event) {
        self.queues.get_or_insert_default()[kind as usize].push_back(event);
    }

    /// Drops all events, and keeps no more.
    pub fn close(&mut self) {
        *self = Events { queues: None, kept: 0 };
    }

    fn queues_of(&mut self, bits: u8) -> impl Iterator<Item = (usize, &mut VecDeque<Event>)> {
        let queues = self.queues.iter_mut().flat_map(|queues| queues.iter_mut().enumerate());
        queues.filter(move |(kind, _)| bits & 1 << kind != 0)
    }

    fn free_if_empty(&mut self) {
        self.queues.take_if(|queues| queues.iter().all(VecDeque::is_empty));
    }

    /// Keeps those kinds from now on, and takes the oldest event of them, with the name of its kind.
    pub fn watch(&mut self, kinds: &Value) -> Outcome<Option<(&'static str, Event)>> {
        let wanted = kind_bits(kinds)?;
        self.kept |= wanted;
        let waiting = self.queues_of(wanted).filter(|(_, queue)| !queue.is_empty());
        let oldest = waiting.min_by_key(|(_, queue)| queue[0].serial);
        let event = oldest.and_then(|(kind, queue)| Some((NAMES[kind], queue.pop_front()?)));
        self.free_if_empty();
        Ok(event)
    }

    /// Drops the events of those kinds, and keeps no more of them until they are watched.
    pub fn unwatch(&mut self, kinds: &Value) -> Outcome<()> {
        let unwanted = kind_bits(kinds)?;
        self.kept &= !unwanted;
        self.queues_of(unwanted).for_each(|(_, queue)| queue.clear());
        self.free_if_empty();
        Ok(())
    }
}
