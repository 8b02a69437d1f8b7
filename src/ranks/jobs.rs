//! How a world moves on the [`super::Job`]s that it has taken over.
//!
//! It also uses [`Runtime::make_available`], [`Runtime::complete_send`], [`Runtime::arrive`] and
//! [`Runtime::hand_over`].

use super::messages::{Message, Stage};
use super::observers::{BYTES_AN_EVENT, Chronicler, Event};
use super::tasks::{ActivityId, Doing, Ticket};
use super::{Runtime, World};
use crate::base::arenas::Id;
use crate::base::source::Span;
use crate::lang::value::Value;
use crate::network::MessageId;

impl<W: World> Runtime<'_, W> {
    pub fn message(&self, id: MessageId) -> &Message {
        &self.messages[id]
    }

    pub fn rank_of(&self, id: ActivityId) -> u32 {
        self.tasks[id].rank
    }

    /// Names the wait that the activity is in.
    pub fn ticket(&self, id: ActivityId) -> Ticket {
        self.tasks.ticket(id)
    }

    /// Whether the wait has neither ended nor been cancelled.
    pub fn is_current(&self, ticket: Ticket) -> bool {
        self.tasks.is_current(ticket)
    }

    /// None unless a history is kept.
    pub fn chronicler(&mut self) -> Option<&mut Chronicler> {
        self.observer.as_mut().map(|observer| &mut observer.chronicler)
    }

    /// Makes `step` of the history the cause of what happens next.
    pub fn set_cause(&mut self, step: Option<u32>) {
        if let Some(observer) = &mut self.observer {
            observer.chronicler.current = step;
            self.meter.note_allocation(2 * BYTES_AN_EVENT);
        }
    }

    /// The world, a test like [`Runtime::is_current`], and the chronicler if a history is kept, all at once.
    pub fn split(&mut self) -> (&mut W, impl Fn(Ticket) -> bool, Option<&mut Chronicler>) {
        let chronicler = self.observer.as_mut().map(|observer| &mut observer.chronicler);
        (&mut self.world, |ticket| self.tasks.is_current(ticket), chronicler)
    }

    /// The user's line that the running task is at, if a history is kept.
    pub fn running_place(&self) -> Option<Span> {
        self.observer.as_ref().and_then(|_| self.view().place_of_task(self.tasks.running()))
    }

    /// The sender counts as communicating while its message waits for the processor.
    pub fn queue_message(&mut self, id: MessageId) {
        self.roster.start_communicating(self.messages[id].from, self.world.now());
    }

    /// A queued message starts to move. The world has added it to the history, if one is kept.
    pub fn start_message(&mut self, id: MessageId) {
        self.roster.stop_communicating(self.messages[id].from, self.world.now());
        self.messages[id].stage = Stage::Moving;
        self.count_transmission(id);
        self.notify(Event::Dispatched(id));
    }

    /// Makes the message's sender wait for the world instead, so that the message can be released first. The world lets
    /// it go on with [`Runtime::finish`], or gives it back with [`Runtime::attach_sender`].
    pub fn detach_sender(&mut self, id: MessageId) -> Option<Ticket> {
        let sender = std::mem::take(&mut self.messages[id].sender).some()?;
        self.tasks[sender].doing = Doing::Sleep;
        Some(self.tasks.ticket(sender))
    }

    pub fn attach_sender(&mut self, id: MessageId, sender: ActivityId) {
        (self.messages[id].sender, self.tasks[sender].doing) = (sender, Doing::Send(id));
    }

    /// Books that the rank starts a computation, or ends one.
    pub fn note_computing(&mut self, rank: u32, has_started: bool) {
        match has_started {
            true => self.roster.start_computing(rank, self.world.now()),
            false => self.roster.stop_computing(rank, self.world.now()),
        }
    }

    /// Ends the computation or the detached send that the activity waits in.
    pub fn finish(&mut self, id: ActivityId) {
        self.complete(id, Value::None);
    }
}
