//! The ranks: their tasks, groups, matching, timeouts and cancellation, on top of a [`World`].

mod activities;
pub mod agreements;
mod bodies;
pub mod deadlock;
mod groups;
mod holding;
mod layout;
mod leftovers;
mod lookahead;
pub mod matching;
mod messages;
mod playback;
mod precision;
mod processing;
mod recorder;
#[cfg(feature = "mpi")]
mod remote;
mod requests;
mod scopes;
mod services;
mod standstill;
mod waits;
mod watching;
mod world;

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use activities::{Activity, Doing, Thread};
use matching::{Mailbox, Matcher};
use messages::Message;
use recorder::Event;
#[cfg(feature = "mpi")]
pub use remote::{Claim, Envelope, Parcel};
use scopes::Scope;
pub use standstill::FEW_IDLE_ROUNDS;
pub use world::{Ticket, Work, World};

use crate::diagnostic::{Diagnostic, Outcome};
use crate::env::{Env, Image, Meter, RankStreams};
use crate::record::{History, Journal};
use crate::store::{Agenda, Chain, NONE, OnDemand, Slab};
use crate::units;
use crate::value::group::Members;
use crate::value::{Shape, Value};
use crate::vm::{Pause, Task};

/// From this many ranks on, a waiting task's memory matters more than the time to regrow its stack.
const MANY_RANKS: usize = 10_000;

/// What every message needs of its two ranks, in one cache line.
#[derive(Default)]
#[repr(align(64))]
struct Rank {
    mailbox: Mailbox,
    /// The activities that belong to no other.
    activities: Chain,
    /// Its activities other than `async recv`s. It ends when none is left.
    unfinished: u32,
    /// Its computations, and the messages on their way from or to it.
    computations: u32,
    messages: u32,
    /// When one of those two counts last changed, or else when it ended.
    since: f64,
    has_ended: bool,
}

const _: () = assert!(size_of::<Rank>() == 64);

impl Rank {
    fn finish(&self) -> Option<f64> {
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

/// The records that the runtime gives to scripts.
struct Shapes {
    message: Shape,
    first_done: Shape,
    parts: Shape,
    status: Shape,
    event: Shape,
}

pub struct Runtime<'r, W> {
    pub world: W,
    pub meter: Meter,
    pub journal: Journal,
    image: &'r Image<'r>,
    /// Larger messages wait for their rendezvous.
    eager_limit: f64,
    ranks: Vec<Rank>,
    ranks_ended: usize,
    random: RankStreams,
    /// By rank, for the outermost block.
    entries: OnDemand<scopes::Entries>,
    /// A rank spends its overheads one after the other, until then.
    overhead_until: OnDemand<f64>,
    /// Each rank's `var`s, rank after rank.
    variables: Vec<Value>,
    activities: Slab<Activity>,
    /// For the few activities whose handle several tasks wait for.
    more_waiters: FxHashMap<u32, BTreeSet<u32>>,
    messages: Slab<Message>,
    matcher: Matcher,
    /// The ranks in whose mailboxes something has been withdrawn, each with a message that has moved up.
    disturbed: Vec<(u32, Option<u32>)>,
    bodies: bodies::Bodies,
    groups: groups::Interner,
    agreements: agreements::Agreements,
    leftovers: leftovers::Leftovers,
    /// The ends of sleeps, timeouts and overheads.
    alarms: Agenda<Ticket>,
    /// How many of those are not stale.
    alarms_set: usize,
    /// With the rank and serial number by which they take turns.
    ready: Vec<(u32, u64, Ticket)>,
    /// The task that has its turn, which goes on without queueing if it need not wait.
    running: u32,
    /// Tasks that go on once the task that they have started blocks.
    spawners: Vec<Ticket>,
    serials: u64,
    stride: lookahead::Stride,
    totals: Totals,
    shapes: Shapes,
    /// Where other processes hold the other ranks: what this one has said to `agree`.
    #[cfg(feature = "mpi")]
    claims: Option<Vec<Claim>>,
    recorder: Option<Box<recorder::Recorder>>,
    holder: Option<Box<holding::Holder>>,
    playback: Option<Box<playback::Playback<'r>>>,
    processing: Option<Box<processing::Processing>>,
    standstill: standstill::Standstill,
    /// The first one.
    lost_time: Option<precision::LostTime>,
}

/// What is left of a runtime after its run.
pub struct Remains<W> {
    pub world: W,
    pub journal: Journal,
    pub totals: Totals,
    pub finish: Vec<Option<f64>>,
    pub history: Option<History>,
    pub order: Vec<crate::record::order::Seen>,
}

impl<'r, W: World> Runtime<'r, W> {
    /// `eager_limit` is the size above which a message waits for its receive.
    pub fn new(
        world: W,
        image: &'r Image<'r>,
        meter: Meter,
        journal: Journal,
        ranks: u32,
        eager_limit: Option<f64>,
    ) -> Self {
        Runtime {
            world,
            meter,
            journal,
            image,
            eager_limit: eager_limit.unwrap_or(f64::INFINITY),
            ranks: (0..ranks).map(|_| Rank::default()).collect(),
            ranks_ended: 0,
            random: RankStreams::new(image.seed),
            entries: OnDemand::default(),
            overhead_until: OnDemand::default(),
            variables: vec![Value::Absent; ranks as usize * image.code.variables.len()],
            activities: Slab::default(),
            more_waiters: FxHashMap::default(),
            messages: Slab::default(),
            matcher: Matcher::default(),
            disturbed: Vec::new(),
            bodies: Default::default(),
            groups: Default::default(),
            agreements: Default::default(),
            leftovers: Default::default(),
            alarms: Agenda::default(),
            alarms_set: 0,
            ready: Vec::new(),
            running: NONE,
            spawners: Vec::new(),
            serials: 0,
            stride: Default::default(),
            totals: Totals::default(),
            recorder: None,
            holder: None,
            #[cfg(feature = "mpi")]
            claims: None,
            playback: image.code.recording.as_deref().map(|recording| Box::new(playback::Playback::of(recording))),
            processing: None,
            standstill: Default::default(),
            lost_time: None,
            shapes: Shapes {
                message: Shape::of(&["value", "source", "tag", "size", "sent", "arrived"]),
                first_done: Shape::of(&["index", "value"]),
                parts: Shape::of(&["groups", "index", "leaders"]),
                status: Shape::of(&["sent", "received", "idle", "ended"]),
                event: Shape::of(&["kind", "peer", "value"]),
            },
        }
    }

    /// Gives each rank its first turn at `program`.
    pub fn start(&mut self, program: u32) -> Outcome<()> {
        self.start_ranks(program, 0..self.ranks.len() as u32)
    }

    fn start_ranks(&mut self, program: u32, ranks: std::ops::Range<u32>) -> Outcome<()> {
        let outermost = Scope::outermost(Rc::new(Members::evenly(0, 1, self.ranks.len() as u32)));
        let frame = usize::from(self.image.code.functions[program as usize].frame) * size_of::<Value>();
        for rank in ranks {
            let task = Task::new(self.image.code, program, std::iter::empty());
            let main = self.add_root(rank, task, outermost.clone());
            self.meter.note_allocation(size_of::<Thread>() + frame);
            match self.world.startup(rank) {
                0.0 => self.run_task(main)?,
                startup => {
                    self.thread(main).task.hold_at_start();
                    self.activities[main].doing = Doing::Starting;
                    self.set_alarm(main, startup);
                }
            }
        }
        Ok(())
    }

    pub fn all_ended(&self) -> bool {
        self.ranks_ended == self.ranks.len()
    }

    pub fn unfinished_ranks(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.ranks).filter(|(_, state)| !state.has_ended).map(|(rank, _)| rank)
    }

    pub fn has_ready_tasks(&self) -> bool {
        !self.ready.is_empty()
    }

    pub fn has_alarms(&self) -> bool {
        self.alarms_set > 0 || self.processing.as_ref().is_some_and(|it| it.is_busy())
    }

    /// No alarm rings, and no job of LogGOPS starts or ends, before this time.
    #[inline]
    pub fn next_alarm(&self) -> f64 {
        let alarm = self.alarms.next_time();
        self.processing.as_ref().map_or(alarm, |it| alarm.min(it.next_time()))
    }

    /// Gives a turn to each task that is ready now, by rank and then in order of creation.
    pub fn run_ready(&mut self) -> Outcome<()> {
        if self.ready.is_empty() {
            return Ok(());
        }
        let mut turns = std::mem::take(&mut self.ready);
        // Turns come in long rising or falling runs, which this sort makes use of.
        turns.sort_by_key(|&(rank, serial, _)| u128::from(rank) << 64 | u128::from(serial));
        for (turn, &(_, _, ticket)) in turns.iter().enumerate() {
            if self.looks_ahead() {
                self.fetch_for_turns(&turns[turn..]);
            }
            if self.is_current(ticket) {
                self.run_task(ticket.activity)?;
            }
        }
        if self.ready.is_empty() {
            turns.clear();
            self.ready = turns;
        }
        Ok(())
    }

    /// Runs a ready task until it blocks or ends, and so each task that it starts.
    fn run_task(&mut self, first: u32) -> Outcome<()> {
        self.running = first;
        loop {
            let id = self.running;
            if matches!(self.activities[id].doing, Doing::Ready) {
                self.record(Event::Turn, id);
                self.step(id).map_err(|error| self.blame(id, error))?;
                continue;
            }
            self.record(Event::Blocked, id);
            if self.ranks.len() >= MANY_RANKS
                && let Some(thread) = &mut self.activities[id].thread
            {
                thread.task.shrink(self.image.code);
            }
            self.running = NONE;
            while let Some(spawner) = self.spawners.pop() {
                if self.is_current(spawner) {
                    self.running = spawner.activity;
                    break;
                }
            }
            if self.running == NONE {
                return Ok(());
            }
        }
    }

    #[inline(always)]
    fn step(&mut self, id: u32) -> Outcome<()> {
        let activity = &mut self.activities[id];
        let (rank, count) = (activity.rank as usize, self.image.code.variables.len());
        let Thread { task, scope, .. } = activity.thread();
        let mut env = Env {
            image: self.image,
            meter: &mut self.meter,
            random: &mut self.random,
            variables: &mut self.variables[rank * count..][..count],
            group: Some((&scope.members, scope.own_rank(rank as u32))),
        };
        match task.run(&mut env)? {
            Pause::Request(request) => self.request(id, request),
            Pause::Service { service, first, count } => self.serve(id, service, first, count),
            Pause::Finished => {
                let result = task.take_result();
                self.end_task(id, result)
            }
            Pause::Metered => self.check_meter(),
        }
    }

    /// Adds the rank, the time and the task's place to an error.
    fn blame(&self, id: u32, error: Diagnostic) -> Diagnostic {
        let activity = &self.activities[id];
        let label = format!("rank {}, at {}", activity.rank, units::show_time(self.world.now()));
        match &activity.thread {
            _ if self.playback.is_some() => match self.recorded_place(id) {
                Some(place) => error.lead_with(place, label),
                None => error,
            },
            Some(thread) => thread.task.blame(self.image.code, error, thread.origin, &label),
            None => error.lead_with(self.image.code.span_at(activity.address), label),
        }
    }

    /// Points an error that no task has caused at a line that is running or waiting.
    pub fn blame_any_task(&self, error: Diagnostic) -> Diagnostic {
        let live =
            (0..).zip(self.activities.slots()).filter(|(_, it)| !matches!(it.doing, Doing::Free | Doing::Body(_)));
        let is_active = |it: &Activity| {
            it.has_alarm || matches!(it.doing, Doing::Ready | Doing::Compute | Doing::Processing | Doing::Send(_))
        };
        let Some((id, first)) = live.clone().min_by_key(|(_, activity)| (!is_active(activity), activity.rank)) else {
            return error;
        };
        // An `async send` of the library has no call stack, but the task that started it has.
        let code = self.image.code;
        let is_hidden = first.thread.is_none() && code.sources.file(code.span_at(first.address)).is_library;
        let starter =
            live.filter(|(_, it)| is_hidden && it.rank == first.rank && it.thread.is_some()).map(|(id, _)| id);
        self.blame(starter.min().filter(|_| self.playback.is_none()).unwrap_or(id), error)
    }

    /// Books the time since the rank's counts last changed, before they change again.
    #[inline]
    fn account(&mut self, rank: u32) -> &mut Rank {
        let (state, now) = (&mut self.ranks[rank as usize], self.world.now());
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

    pub fn into_remains(mut self) -> Remains<W> {
        for rank in 0..self.ranks.len() as u32 {
            self.account(rank);
        }
        let history = self.take_history();
        // Freed first, it keeps the table below from raising the peak of memory.
        drop(self.matcher);
        let finish = self.ranks.iter().map(Rank::finish).collect();
        let order = self.holder.map_or(Vec::new(), |holder| holder.into_log());
        Remains { world: self.world, journal: self.journal, totals: self.totals, finish, history, order }
    }
}
