//! What the runtime needs from below: a clock, a transport, and cores.

use crate::diagnostic::Outcome;
use crate::topology::{Hop, LinkSpec};

/// Names one wait of one activity. It goes stale when that wait ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket {
    pub activity: u32,
    pub epoch: u32,
}

#[derive(Clone, Copy)]
pub enum Work {
    Flops(f64),
    /// On one idle core of the host as it was declared.
    Seconds(f64),
}

/// All ranks here are world ranks. The world answers through [`super::Runtime::departed`],
/// [`super::Runtime::arrived`] and [`super::Runtime::computed`].
pub trait World {
    fn now(&self) -> f64;

    /// The message will wait for its rendezvous, from `ready_at` on if that is later than now.
    fn announce(&mut self, _message: u32, _from: u32, _to: u32, _ready_at: f64) {}

    /// Starts to move a message, and says whether its last byte has left already.
    fn transmit(&mut self, message: u32, from: u32, to: u32, bytes: f64) -> Outcome<bool>;

    /// A hint that has no effect on results: `ends(n)` guesses a sender and a receiver that are n steps away.
    fn fetch_for_sends(&self, _ends: impl Fn(usize) -> Option<[u32; 2]>) {}

    /// The seconds that the rank spends on each message that it sends or receives.
    fn overhead(&self, rank: u32) -> f64;

    /// The shortest latency or overhead above 0 that a message can meet, in seconds. Infinite if there is none.
    fn shortest_delay(&self) -> f64 {
        f64::INFINITY
    }

    /// When the rank starts.
    fn startup(&self, rank: u32) -> f64;

    fn compute(&mut self, ticket: Ticket, rank: u32, work: Work);

    fn abandon_computation(&mut self, ticket: Ticket, rank: u32);

    /// The seconds that the work would take on a core of its own, as the host is now.
    fn duration(&self, rank: u32, work: Work) -> f64;

    /// The rank has kept a core busy for so long, without [`World::compute`].
    fn note_computed(&mut self, rank: u32, seconds: f64);

    fn host_name(&self, rank: u32) -> String;

    fn site_name(&self, rank: u32) -> String;

    /// The links from one rank to another, as they were declared. The first bears the delays of any queue.
    fn route(&mut self, from: u32, to: u32) -> Outcome<Vec<(Hop, LinkSpec)>>;

    fn link_name(&self, link: u32) -> String;

    fn declared_overhead(&self, rank: u32) -> f64;

    /// A label for each rank that tells them apart at the outermost level of the topology at which they differ.
    fn outermost_differences(&self, ranks: impl Iterator<Item = u32> + Clone) -> Vec<u64>;

    /// Called now and then, so that a long run can show how far it is.
    fn note_progress(&mut self, ranks_ended: usize, messages: u64);
}
