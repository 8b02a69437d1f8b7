//! What is kept for each rank, and how the ranks have spent their time.

use super::blocks::Entries;
use super::log::Phases;
use super::messages::Mailbox;
use super::phasebook::Phasebook;
use super::tasks::ActivityId;
use crate::base::arenas::{Chain, OnDemand};
use crate::base::diagnostic::Outcome;
use crate::lang::env::RankStreams;
use crate::lang::value::Value;
use crate::network::MessageId;

/// Where a rank's time is booked. One test of it keeps both rare cases off a message's way.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Booking {
    #[default]
    Run,
    RunAndPhase,
    /// The rank has ended.
    Closed,
}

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
    booking: Booking,
}

const _: () = assert!(size_of::<Rank>() == 64);

impl Rank {
    /// When it ended, if it has.
    pub fn finish(&self) -> Option<f64> {
        (self.booking == Booking::Closed).then_some(self.since)
    }

    /// Adds so many seconds to the total of what the rank is doing.
    #[inline(always)]
    fn book(&self, seconds: f64, totals: &mut Totals) {
        if self.computations > 0 {
            totals.computing += seconds;
        } else if self.messages > 0 {
            totals.communicating += seconds;
        }
    }

    #[cold]
    #[inline(never)]
    fn book_for_phase(&self, rank: u32, now: f64, phasebook: &mut Option<Box<Phasebook>>) {
        if let Some(totals) = phasebook.as_mut().and_then(|book| book.totals_of(rank)) {
            self.book(now - self.since, totals);
        }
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

impl std::ops::AddAssign for Totals {
    fn add_assign(&mut self, more: Totals) {
        (self.messages, self.bytes) = (self.messages + more.messages, self.bytes + more.bytes);
        self.computing += more.computing;
        self.communicating += more.communicating;
    }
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
    /// None until a rank calls `phase`.
    phasebook: Option<Box<Phasebook>>,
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
            phasebook: None,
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
        if state.booking != Booking::Run {
            if state.booking == Booking::Closed {
                return state;
            }
            state.book_for_phase(rank, now, &mut self.phasebook);
        }
        let passed = now - std::mem::replace(&mut state.since, now);
        state.book(passed, &mut self.totals);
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

    /// The rank issues the message's `send`.
    #[inline(always)]
    pub fn note_send(&mut self, id: MessageId, from: u32) {
        if let Some(book) = &mut self.phasebook {
            book.note_send(id, from);
        }
    }

    /// Counts a message that starts to move, and keeps both of its ranks communicating until it arrives.
    #[inline(always)]
    pub fn count_message(&mut self, id: MessageId, [from, to]: [u32; 2], bytes: f64, now: f64) {
        self.totals.messages += 1;
        self.totals.bytes += bytes;
        if let Some(book) = &mut self.phasebook {
            book.count_message(id, bytes);
        }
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

    pub fn phasebook(&self) -> Option<&Phasebook> {
        self.phasebook.as_deref()
    }

    /// Moves the rank into the phase of that name, or out of any, and gives the name of the one that it was in.
    pub fn change_phase(&mut self, rank: u32, name: Option<&str>, now: f64, keeps_stays: bool) -> Outcome<Value> {
        let book = self.phasebook.get_or_insert_with(|| Box::new(Phasebook::new(keeps_stays)));
        let (old, new) = (book.phase_of(rank), name.map(|name| book.number(name, now)).transpose()?);
        let before = old.map_or(Value::None, |phase| book.name(phase).into());
        if old != new {
            self.leave_phase(rank, now);
            if let (Some(phase), Some(book)) = (new, &mut self.phasebook) {
                book.enter(rank, phase, now);
                self.ranks[rank as usize].booking = Booking::RunAndPhase;
            }
        }
        Ok(before)
    }

    /// Books the rank's time so far, and takes it out of its phase if it is in one.
    fn leave_phase(&mut self, rank: u32, now: f64) {
        let state = self.account(rank, now);
        if state.booking == Booking::RunAndPhase {
            state.booking = Booking::Run;
            self.phasebook.iter_mut().for_each(|book| book.leave(rank, now));
        }
    }

    pub fn end(&mut self, rank: u32, now: f64) {
        self.leave_phase(rank, now);
        self[rank].booking = Booking::Closed;
        self.stopped += 1;
    }

    /// Forgets the `count` variables of a rank that crashes, and where it was.
    pub fn take_down(&mut self, rank: u32, count: usize, now: f64) {
        if self[rank].booking == Booking::RunAndPhase {
            self.leave_phase(rank, now);
        }
        self.locals(rank, count).0.fill(Value::Absent);
        (*self.top_level_entries.at(rank), *self.overhead_until.at(rank)) = Default::default();
        self.stopped += 1;
    }

    pub fn bring_up(&mut self) {
        self.stopped -= 1;
    }

    /// Books the time of the ranks that have not ended, at the end of a run, and gives its phases.
    pub fn close_accounts(&mut self, now: f64) -> Phases {
        for rank in 0..self.ranks.len() as u32 {
            self.leave_phase(rank, now);
        }
        self.phasebook.take().map(|book| book.into_phases()).unwrap_or_default()
    }
}
