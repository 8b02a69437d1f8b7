//! Names each message and collective alike in the files of all ranks that take part in it.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

/// The messages that MPI keeps in order: those with one communicator, source, destination and tag. `communicator` is an
/// `identity`, and the ranks count as in that communicator.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Queue {
    pub communicator: u32,
    pub from: u32,
    pub to: u32,
    pub tag: u32,
}

/// One message or collective, named by its position in its queue or communicator.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Exchange {
    Message { queue: Queue, position: u64 },
    Collective { communicator: u32, position: u64 },
}

/// How far one rank has come in each queue and communicator.
#[derive(Default)]
pub struct Positions {
    /// Whether messages are counted. That takes memory for each tag, so it is done only where probes or wildcards need
    /// it.
    counts_messages: bool,
    sent: FxHashMap<Queue, u64>,
    received: FxHashMap<Queue, u64>,
    collectives: FxHashMap<u32, u64>,
}

fn advance(position: &mut u64) -> u64 {
    *position += 1;
    *position
}

impl Positions {
    pub fn new(counts_messages: bool) -> Positions {
        Positions { counts_messages, ..Positions::default() }
    }

    pub fn send(&mut self, queue: Queue) -> Exchange {
        let position = if self.counts_messages { advance(self.sent.entry(queue).or_default()) } else { 0 };
        Exchange::Message { queue, position }
    }

    pub fn receive(&mut self, queue: Queue) -> Exchange {
        let position = if self.counts_messages { advance(self.received.entry(queue).or_default()) } else { 0 };
        Exchange::Message { queue, position }
    }

    pub fn collective(&mut self, communicator: u32) -> Exchange {
        Exchange::Collective { communicator, position: advance(self.collectives.entry(communicator).or_default()) }
    }
}

/// The facts that a rank's actions depend on, but that only other ranks' files give. They take a second pass.
#[derive(Default)]
pub struct Hindsight {
    /// Messages that a probe has found well before their receive.
    pub probed_early: FxHashSet<Exchange>,
    /// Collectives in which no bytes pass between ranks.
    pub empty: FxHashSet<Exchange>,
    /// For each collective that may yet turn out to be empty, how many ranks have no bytes to pass.
    idle_ranks: FxHashMap<Exchange, u32>,
}

impl Hindsight {
    pub fn note_idle_rank(&mut self, collective: Exchange, ranks: u32) {
        let idle = self.idle_ranks.entry(collective).or_default();
        *idle += 1;
        if *idle == ranks {
            self.idle_ranks.remove(&collective);
            self.empty.insert(collective);
        }
    }

    pub fn changes_actions(&self) -> bool {
        !self.probed_early.is_empty() || !self.empty.is_empty()
    }
}
