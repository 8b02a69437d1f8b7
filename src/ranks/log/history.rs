//! All that happened in a run, and what led to what. Times are in seconds, and ranks are world ranks.
//!
//! Whatever was still under way when the run stopped ends at that time. Places are in the user's files.

use std::sync::Arc;

use crate::base::arenas::OnDemand;
use crate::base::source::Span;
use crate::network::LossCause;
use crate::network::traffic::Traffic;

#[derive(Clone, Default)]
pub struct History {
    /// Each step comes after its cause.
    pub steps: Vec<Step>,
    /// The step with which the run ended.
    pub last_step: Option<u32>,
    pub waits: Vec<Wait>,
    /// By rank, what the ranks waited for if the run stopped before they had ended.
    pub blocked: Vec<Blocked>,
    /// The messages, in the order in which they started.
    pub messages: Vec<Message>,
    /// The number of the phase in which each of them was sent.
    pub phases_of_messages: OnDemand<Option<u32>>,
    pub collectives: Vec<Collective>,
    pub traffic: Traffic,
    /// If a phase of a recording is picked out, the one place of all that lies outside it.
    pub outside_phase: Option<Span>,
}

impl History {
    pub fn is_in_phase(&self, place: Option<Span>) -> bool {
        self.outside_phase.is_none() || place != self.outside_phase
    }

    /// Cuts off what ranks that came back too late have done after the run's `end`. Steps keep their numbers, so the
    /// later ones stay as empty ones.
    pub fn until(mut self, end: f64) -> History {
        let messages = self.messages.partition_point(|message| message.started <= end);
        self.messages.truncate(messages);
        for step in &mut self.steps {
            step.kind = if step.start > end { StepKind::Down } else { step.kind };
            (step.start, step.end) = (step.start.min(end), step.end.min(end));
        }
        self.waits.retain(|wait| wait.start < end);
        self.waits.iter_mut().filter(|wait| wait.end > end).for_each(|wait| (wait.end, wait.cause) = (end, None));
        for message in &mut self.messages {
            message.departed.take_if(|time| *time > end);
            message.arrived.take_if(|time| *time > end);
            message.lost.take_if(|(time, _)| *time > end);
        }
        History { traffic: self.traffic.until(end, messages), ..self }
    }
}

/// Something that took time.
#[derive(Clone, Copy)]
pub struct Step {
    pub kind: StepKind,
    /// For a message, its sender.
    pub rank: u32,
    pub place: Option<Span>,
    pub start: f64,
    pub end: f64,
    /// The step whose end let it start. Only steps that start at time 0 have none.
    pub cause: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepKind {
    Compute,
    /// A copy or a reduction.
    Memory,
    /// A `sleep`, or a `timeout` that ran out.
    Sleep,
    Overhead,
    /// Until its host is deployed.
    Startup,
    /// From a rank's crash until its restart, or the wait that its crash has ended.
    Down,
    /// From that message's start until its last byte has left, or the rest fits in its sender's buffer.
    Sending(u32),
    /// From then until it arrives, or is lost.
    Arriving(u32),
    /// Under LogGOPS, a processor takes in a message's bytes.
    Intake,
    /// Under LogGOPS, an interface is not yet free for the next message.
    Gap,
}

/// A task of the program was blocked by something other than its own computation or sleep.
#[derive(Clone, Copy)]
pub struct Wait {
    pub kind: WaitKind,
    pub rank: u32,
    pub place: Option<Span>,
    pub start: f64,
    pub end: f64,
    /// The step that ended it. None if it never ended.
    pub cause: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitKind {
    Send,
    Recv,
    Await,
    /// At the end of a `search` or `until terminated`.
    Protocol,
    /// In an ideal barrier.
    Barrier,
}

/// A wait that never ended.
#[derive(Clone, Copy)]
pub struct Blocked {
    pub rank: u32,
    /// What would have ended it, as words that follow "waits for".
    pub need: &'static str,
    /// The rank that could have ended it, if only one could.
    pub peer: Option<u32>,
    pub place: Option<Span>,
}

#[derive(Clone, Copy)]
pub struct Message {
    pub from: u32,
    pub to: u32,
    pub bytes: f64,
    pub place: Option<Span>,
    /// The outermost of the `collectives` that it is part of.
    pub collective: Option<u32>,
    /// When the message entered the network: after the sender's overhead and any wait for a receive to match it.
    pub started: f64,
    pub departed: Option<f64>,
    pub arrived: Option<f64>,
    /// When and why it was lost. That may be after its arrival, if its receiver crashed.
    pub lost: Option<(f64, LossCause)>,
}

/// One run of a collective, `barrier`, `search` or `until terminated` in one group.
#[derive(Clone)]
pub struct Collective {
    pub name: String,
    pub algorithm: Option<String>,
    pub place: Option<Span>,
    /// Its `root`, or else the group's first rank.
    pub root: u32,
    /// None unless it was opened with a `call` record, as the library's collectives are.
    pub call: Option<Call>,
}

/// What the ranks of a collective have asked for.
#[derive(Clone)]
pub struct Call {
    /// Collectives of equal groups share the list.
    pub members: Arc<[u32]>,
    /// The least `size` that a rank gave. None if some rank gave none, or it is not that of every item.
    pub size: Option<f64>,
    /// How many members have come to its end.
    pub returns: u32,
}
