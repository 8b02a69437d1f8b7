//! What the runtime needs from below: a clock, a transport, and cores.

use super::Runtime;
use super::layout::Layout;
use super::tasks::{ActivityId, Ticket};
use crate::base::diagnostic::Outcome;
use crate::network::{LossCause, MessageId};

#[derive(Clone, Copy)]
pub enum Work {
    Flops(f64),
    /// On one idle core of the host as it was declared.
    Seconds(f64),
    /// A copy or a reduction of so many bytes, at a rate for data that is not in the cache.
    Memory {
        bytes: f64,
        rate: f64,
    },
}

/// What a rank does to data in its host's memory.
#[derive(Clone, Copy)]
pub enum MemoryWork {
    Copying,
    Reducing,
}

/// A rank's part in a message, which is also its index in `[from, to]`.
#[derive(Clone, Copy)]
pub enum Side {
    Sender,
    Receiver,
}

/// A step that a world may take over with [`World::take_over`].
#[derive(Clone, Copy)]
pub enum Job {
    /// A `send` has been issued, and its message is still preparing.
    Send(MessageId),
    /// A receive is about to be posted. The runtime posts it whatever the world answers.
    Post(ActivityId),
    /// A receive has matched a message.
    Match(ActivityId, MessageId),
    Compute(ActivityId, Work),
    /// A computation that the world has taken over is cancelled.
    Cancel(ActivityId),
}

/// Time, transport and computation. All ranks here are world ranks. The world answers through
/// [`Runtime::departed`], [`Runtime::arrived`], [`Runtime::lost`] and [`Runtime::computed`].
pub trait World: Sized {
    /// False if each rank has a process, and so a runtime, of its own.
    const HOLDS_ALL_RANKS: bool = true;

    fn now(&self) -> f64;

    /// The network as scripts see it.
    fn layout(&mut self) -> &mut dyn Layout;

    /// When the rank starts.
    fn startup(&self, _rank: u32) -> f64 {
        0.0
    }

    /// The seconds that one side spends on a message of so many bytes, from the first rank to the second.
    fn overhead(&self, _ranks: [u32; 2], _side: Side, _bytes: f64) -> f64 {
        0.0
    }

    /// The size above which a message from the rank waits for its receive. Negative if even empty ones do.
    fn eager_limit(&self, _rank: u32) -> f64 {
        f64::INFINITY
    }

    /// The bytes a second at which the rank copies or reduces. None if that takes no time.
    fn memory_rate(&self, _rank: u32, _work: MemoryWork) -> Option<f64> {
        None
    }

    /// The message will wait for its rendezvous, from `ready_at` on if that is later than now.
    fn announce(&mut self, _message: MessageId, _from: u32, _to: u32, _ready_at: f64) {}

    /// Starts to move a message, and says whether its last byte has left already.
    fn transmit(&mut self, message: MessageId, from: u32, to: u32, bytes: f64) -> Outcome<bool>;

    /// What would lose a message from one rank to another at once, if anything.
    fn cut_between(&mut self, _from: u32, _to: u32) -> Option<LossCause> {
        None
    }

    /// The message that is about to be transmitted is to be lost.
    fn doom(&mut self, _message: MessageId) {}

    fn compute(&mut self, ticket: Ticket, rank: u32, work: Work);

    /// Stops a computation on the cores. [`Work::Memory`] runs to its end, and its ticket goes stale.
    fn abandon_computation(&mut self, ticket: Ticket, rank: u32);

    /// The seconds that the work would take on a core of its own, as the host is now.
    fn duration(&self, rank: u32, work: Work) -> f64;

    /// For a model in which a rank's sends, arrivals and computations queue for one processor, as under LogGOPS. If it
    /// answers true, the runtime leaves the job alone, and the world moves it on through the methods in `jobs.rs`.
    #[inline(always)]
    fn take_over(_runtime: &mut Runtime<Self>, _job: Job) -> bool {
        false
    }

    /// The shortest latency or overhead above 0 that a message can meet, in seconds. Infinite if there is none.
    fn shortest_delay(&self) -> f64 {
        f64::INFINITY
    }

    /// A time before which no message can leave or reach the rank, whatever the other ranks do.
    fn quiet_until(&mut self, _rank: u32) -> f64 {
        self.now()
    }

    /// A hint that has no effect on results: `ends(n)` guesses a sender and a receiver that are n steps away.
    fn fetch_for_sends(&self, _ends: impl Fn(usize) -> Option<[u32; 2]>) {}

    /// Called now and then, so that a long run can show how far it is.
    fn note_progress(&mut self, ranks_ended: usize, messages: u64);
}
