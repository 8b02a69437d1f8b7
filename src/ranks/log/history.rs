//! All that happened in a run, and what led to what. Times are in seconds, and ranks are world ranks.
//!
//! Whatever was still under way when the run stopped ends at that time. Places are in the user's files.

use std::collections::BTreeMap;

use crate::base::source::Span;
use crate::network::topology::{Hop, LinkSpec};

#[derive(Clone, Default)]
pub struct History {
    /// Each after its cause.
    pub steps: Vec<Step>,
    /// The step with which the run ended.
    pub last_step: Option<u32>,
    pub waits: Vec<Wait>,
    /// In order of their starts.
    pub messages: Vec<Message>,
    pub collectives: Vec<Collective>,
    pub traffic: Traffic,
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
    /// A `sleep`, or a `timeout` that ran out.
    Sleep,
    Overhead,
    /// Until its host is deployed.
    Startup,
    /// From that message's start until its last byte has left, or the rest fits in its sender's buffer.
    Sending(u32),
    /// From then until it arrives.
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
}

#[derive(Clone, Copy)]
pub struct Message {
    pub from: u32,
    pub to: u32,
    pub bytes: f64,
    pub place: Option<Span>,
    /// The outermost of the `collectives` that it is part of.
    pub collective: Option<u32>,
    /// After the sender's overhead and any rendezvous.
    pub started: f64,
    pub departed: Option<f64>,
    pub arrived: Option<f64>,
}

/// One run of a collective, `barrier`, `search` or `until terminated` in one group.
#[derive(Clone)]
pub struct Collective {
    pub name: String,
    pub algorithm: Option<String>,
    pub place: Option<Span>,
    /// Its `root`, or else the group's first rank.
    pub root: u32,
}

/// What happened in the network.
#[derive(Clone, Default)]
pub struct Traffic {
    /// One for each of the history's messages, in the same order.
    pub passages: Vec<Passage>,
    /// Those of `traffic` statements. They have no `alone`.
    pub background: Vec<Passage>,
    /// Those of a passage add up to its [`Passage::seconds_lost`], unless no link is to blame.
    pub losses: Vec<Loss>,
    /// By link and direction: each time at which the bytes a second that cross it change, with the new rate. A
    /// link whose directions share its bandwidth has them apart too. Where very many transfers are under way, the
    /// rates are averages over short spans.
    pub loads: BTreeMap<(u32, usize), Vec<(f64, f64)>>,
    /// By link: each time at which it was `set`, with what it became.
    pub changes: BTreeMap<u32, Vec<(f64, LinkSpec)>>,
}

/// A span of time in which one link kept a message below the rate that it would have had alone.
#[derive(Clone, Copy)]
pub struct Loss {
    /// One of the `passages`.
    pub passage: usize,
    pub link: u32,
    pub start: f64,
    pub end: f64,
    /// The span's length, less what the bytes moved in it would have needed alone.
    pub seconds: f64,
}

/// A transfer's way through the network.
#[derive(Clone)]
pub struct Passage {
    /// Nodes of the topology.
    pub from: u32,
    pub to: u32,
    /// Empty within one host.
    pub route: Box<[Hop]>,
    pub bytes: f64,
    /// When its bytes were first free to move, and when the last had left.
    pub began: f64,
    pub ended: f64,
    /// The link that held its rate down for longest. None if that was TCP's window, or it had no bytes or links.
    pub bottleneck: Option<u32>,
    /// The seconds that its bytes would have needed with no other transfer and no `load`, up to those they took.
    pub alone: f64,
    /// Whether it went through a storage queue. It then has no times or bottleneck of its own.
    pub is_queued: bool,
}

impl Passage {
    /// To other transfers and to `load`.
    pub fn seconds_lost(&self) -> f64 {
        let lost = self.ended - self.began - self.alone;
        if lost > self.ended * 1e-12 { lost } else { 0.0 }
    }
}
