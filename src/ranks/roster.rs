//! What is kept for each rank, and how the ranks have spent their time.

use super::blocks::Entries;
use super::messages::Mailbox;
use super::tasks::ActivityId;
use crate::base::arenas::{Chain, OnDemand};
use crate::lang::env::RankStreams;
use crate::lang::value::Value;

/// What every message needs of its two ranks, in one cache line.
#[derive(Clone, Default)]
#[repr(align(64))]
pub struct Rank {
    pub mailbox: Mailbox,
    /// The roots of its trees of activities.
    pub activities: Chain<ActivityId>,
    /// How many activities it has, other than `async recv`s. It ends when none is left.
    pub unfinished: u32,
    /// How many computations it has under way.
    computations: u32,
    /// How many messages are on their way from or to it, or cost it overhead.
    messages: u32,
    /// When one of those two counts last changed, or else when it ended.
    since: f64,
    has_ended: bool,
}

const _: () = assert!(size_of::<Rank>() == 64);

impl Rank {
    /// When it ended, if it has.
    pub fn finish(&self) -> Option<f64> {
        self.has_ended.then_some(self.since)
    }
}

/// What all ranks together have done.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Totals {
    pub messages: u64,
    pub bytes: f64,
    /// Seconds in which a rank computed.
    pub computing: f64,
    /// Seconds in which it did not, but a message was on its way from or to it.
    pub communicating: f64,
}

/// All ranks of a run, by world rank.
#[derive(Clone)]
pub struct Roster {
    ranks: Vec<Rank>,
    /// How many ranks have ended or are down.
    stopped: usize,
    totals: Totals,
    /// Each rank's `var`s, rank after rank.
    variables: Vec<Value>,
    random: RankStreams,
    /// How many blocks each rank has entered at the top level, which names the next one's context.
    top_level_entries: OnDemand<Entries>,
    /// When each rank will have spent the overheads of the messages that it has begun to send or receive.
    overhead_until: OnDemand<f64>,
}

impl std::ops::Index<u32> for Roster {
    type Output = Rank;

    #[inline(always)]
    fn index(&self, rank: u32) -> &Rank {
        &self.ranks[rank as usize]
    }
}

impl std::ops::IndexMut<u32> for Roster {
    #[inline(always)]
    fn index_mut(&mut self, rank: u32) -> &mut Rank {
        &mut self.ranks[rank as usize]
    }
}

impl Roster {
    /// Each rank has so many `variables`.
    pub fn new(ranks: u32, variables: usize, seed: u64) -> Roster {
        Roster {
            ranks: (0..ranks).map(|_| Rank::default()).collect(),
            stopped: 0,
            totals: Totals::default(),
            variables: vec![Value::Absent; ranks as usize * variables],
            random: RankStreams::new(seed),
            top_level_entries: OnDemand::default(),
            overhead_until: OnDemand::default(),
        }
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.ranks.len()
    }

    /// How many ranks have ended or are down.
    #[inline]
    pub fn stopped(&self) -> usize {
        self.stopped
    }

    pub fn totals(&self) -> Totals {
        self.totals
    }

    /// When each rank ended, if it has.
    pub fn finishes(&self) -> impl Iterator<Item = Option<f64>> {
        self.ranks.iter().map(Rank::finish)
    }

    /// The rank's `count` variables, and the random streams, for its code to run with.
    #[inline(always)]
    pub fn locals(&mut self, rank: u32, count: usize) -> (&mut [Value], &mut RankStreams) {
        (&mut self.variables[rank as usize * count..][..count], &mut self.random)
    }

    pub fn variables(&self, rank: u32, count: usize) -> &[Value] {
        &self.variables[rank as usize * count..][..count]
    }

    /// Gives each rank `count` variables, of which the first are those that it has.
    pub fn widen(&mut self, count: usize) {
        let old = self.variables.len() / self.ranks.len();
        if count > old {
            let padded = |rank| self.variables(rank, old).iter().cloned().chain(vec![Value::Absent; count - old]);
            self.variables = (0..self.ranks.len() as u32).flat_map(padded).collect();
        }
    }

    pub fn top_level_entries(&mut self, rank: u32) -> &Entries {
        self.top_level_entries.at(rank)
    }

    /// Books the time since the rank's counts last changed, before they change again.
    #[inline]
    fn account(&mut self, rank: u32, now: f64) -> &mut Rank {
        let state = &mut self.ranks[rank as usize];
        if state.has_ended {
            return state;
        }
        let passed = now - std::mem::replace(&mut state.since, now);
        if state.computations > 0 {
            self.totals.computing += passed;
        } else if state.messages > 0 {
            self.totals.communicating += passed;
        }
        state
    }

    #[inline]
    pub fn start_communicating(&mut self, rank: u32, now: f64) {
        self.account(rank, now).messages += 1;
    }

    #[inline]
    pub fn stop_communicating(&mut self, rank: u32, now: f64) {
        self.account(rank, now).messages -= 1;
    }

    #[inline]
    pub fn start_computing(&mut self, rank: u32, now: f64) {
        self.account(rank, now).computations += 1;
    }

    #[inline]
    pub fn stop_computing(&mut self, rank: u32, now: f64) {
        self.account(rank, now).computations -= 1;
    }

    /// Counts a message that starts to move, and keeps both of its ranks communicating until it arrives.
    #[inline(always)]
    pub fn count_message(&mut self, [from, to]: [u32; 2], bytes: f64, now: f64) {
        self.totals.messages += 1;
        self.totals.bytes += bytes;
        self.start_communicating(from, now);
        self.start_communicating(to, now);
    }

    /// Queues an overhead of so many seconds behind the rank's earlier ones, and gives the time at which it ends. The
    /// rank counts as communicating from now on.
    pub fn queue_overhead(&mut self, rank: u32, seconds: f64, now: f64) -> f64 {
        self.start_communicating(rank, now);
        let until = self.overhead_until.at(rank);
        *until = self.ranks[rank as usize].since.max(*until) + seconds;
        *until
    }

    /// When the last of the rank's queued overheads ends.
    pub fn overhead_until(&self, rank: u32) -> f64 {
        self.overhead_until.get(rank).copied().unwrap_or(0.0)
    }

    pub fn end(&mut self, rank: u32, now: f64) {
        self.account(rank, now).has_ended = true;
        self.stopped += 1;
    }

    /// Forgets the `count` variables of a rank that crashes, and where it was.
    pub fn take_down(&mut self, rank: u32, count: usize) {
        self.locals(rank, count).0.fill(Value::Absent);
        (*self.top_level_entries.at(rank), *self.overhead_until.at(rank)) = Default::default();
        self.stopped += 1;
    }

    pub fn bring_up(&mut self) {
        self.stopped -= 1;
    }

    /// Books the time of the ranks that have not ended, at the end of a run.
    pub fn close_accounts(&mut self, now: f64) {
        for rank in 0..self.ranks.len() as u32 {
            self.account(rank, now);
        }
    }
}
