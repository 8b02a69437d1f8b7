//! Scripts under LogGOPS, where sends, arrivals and computations queue for their rank's processor.
//!
//! Jobs that could start together go in the order of their *turns*. In a GOAL schedule an operation takes its turn when
//! its predecessor starts, but a script's task continues only when the predecessor has ended. To get the same order,
//! each job reserves a turn as it starts, for the jobs that the rank issues at its end.

mod layout;
mod progress;

use std::collections::VecDeque;

pub use layout::EvenLayout;
pub use progress::{end_jobs, start_jobs};

use super::machine::Machine;
use crate::base::arenas::{Agenda, Id, OnDemand, end_of_instant};
use crate::network::MessageId;
use crate::ranks::{self, ActivityId, Stage, Ticket, World};
use crate::worlds::loggops::{Job, Moment, Parameters, Processors, Turn, Unit, Work, nanoseconds, seconds};

type Runtime<'r, 'm> = ranks::Runtime<'r, Machine<'m>>;

/// The activity and the message that a job belongs to.
#[derive(Clone, Copy)]
struct Owner {
    ticket: Ticket,
    /// `NONE` for a computation, or the posting of a receive.
    message: MessageId,
}

/// Work that a rank has issued after a receive, held back until the receive's `Post` job has run.
#[derive(Clone)]
enum Held {
    Job(Job<Owner>),
    /// The sender of a rendezvous message that the receive has matched. `serial` tells whether the message's slot has
    /// been reused since.
    Sender {
        owner: Owner,
        from: u32,
        serial: u64,
    },
}

/// The order of one rank's jobs.
#[derive(Clone, Default)]
struct RankQueue {
    /// The turn of the jobs that the rank issues at `turn_time`.
    turn: Turn,
    turn_time: f64,
    /// The rank's latest receive, while its `Post` job or an earlier one has yet to run.
    posting: Option<ActivityId>,
    held: VecDeque<Held>,
    /// The computation that is running on the rank's processor, and when it started.
    computing: Option<(Ticket, Moment)>,
}

/// The moment at which a job lets go of its processor.
#[derive(Clone, Copy)]
struct End {
    owner: Owner,
    rank: u32,
    work: Work,
    moment: Moment,
    /// The turn reserved for the jobs that the rank issues at this moment.
    turn: Turn,
}

#[derive(Clone)]
pub struct Scheduler {
    processors: Processors<Owner>,
    /// Each rank's job order, indexed by rank.
    queues: Vec<RankQueue>,
    ends: Agenda<End>,
    /// How many jobs are running: the entries of `ends`, without those of cancelled computations.
    under_way: usize,
    /// The time of the latest job start or end, in nanoseconds.
    latest: f64,
    /// For each message, whether its sender's processor is done with it.
    has_left: OnDemand<bool, MessageId>,
}

/// The processor on which the rank's own code runs.
fn main_unit(rank: u32) -> Unit {
    Unit { rank, cpu: 0, nic: 0 }
}

impl Scheduler {
    /// Each rank has a second processor for the messages of protocols, or else no `eureka` could interrupt a computation.
    pub fn new(parameters: Parameters, ranks: usize) -> Scheduler {
        Scheduler {
            processors: Processors::new(parameters, ranks, 2, 1),
            queues: vec![RankQueue { turn_time: -1.0, ..RankQueue::default() }; ranks],
            ends: Agenda::default(),
            under_way: 0,
            latest: 0.0,
            has_left: OnDemand::default(),
        }
    }

    pub fn parameters(&self) -> Parameters {
        self.processors.parameters
    }

    /// No job starts or ends before this time, in seconds.
    pub fn next_time(&self) -> f64 {
        self.ends.next_time().min(seconds(self.processors.next_time()))
    }

    pub fn is_busy(&self) -> bool {
        self.under_way > 0 || !self.processors.is_idle()
    }

    fn queue(&mut self, rank: u32) -> &mut RankQueue {
        &mut self.queues[rank as usize]
    }

    /// Gives `turn` to the jobs that the rank issues at `time`, unless they have a later one.
    fn grant(&mut self, rank: u32, turn: Turn, time: f64) {
        let queue = self.queue(rank);
        (queue.turn, queue.turn_time) = (queue.turn.max(turn), time);
    }

    fn grant_next(&mut self, rank: u32, time: f64) {
        let turn = self.processors.next_turn();
        self.grant(rank, turn, time);
    }

    fn enqueue(&mut self, mut job: Job<Owner>) {
        let rank = job.unit.rank;
        if self.queue(rank).turn_time != job.ready.time {
            self.grant_next(rank, job.ready.time);
        }
        let queue = &self.queues[rank as usize];
        // A computation may be cancelled, so nothing is planned for its end.
        if matches!(job.work, Work::Post) && queue.computing.is_none() {
            job.ready = job.ready.or_later(self.processors.processor_free(job.unit));
        }
        self.processors.submit(job, queue.turn);
    }
}

fn scheduler<'s>(runtime: &'s mut Runtime) -> &'s mut Scheduler {
    &mut runtime.world.loggops.as_mut().expect("the model is LogGOPS").scheduler
}

/// The current time in nanoseconds, with the history step that led to it.
fn this_moment(runtime: &mut Runtime) -> Moment {
    let (now, latest) = (runtime.world.now, scheduler(runtime).latest);
    let time = if now <= end_of_instant(seconds(latest)) { latest } else { nanoseconds(now) };
    Moment { time, step: runtime.chronicler().and_then(|chronicler| chronicler.current) }
}

/// Implements [`World::take_over`]. Returns false only for a computation on a host without speed, which is left to
/// stall in the runtime.
#[inline(never)]
pub fn take_over(runtime: &mut Runtime, job: ranks::Job) -> bool {
    match job {
        ranks::Job::Send(id) => {
            *scheduler(runtime).has_left.at(id) = false;
            runtime.queue_message(id);
            let message = runtime.message(id);
            submit(runtime, message.sender, id, Work::Send { to: message.to, bytes: message.size });
        }
        ranks::Job::Post(receiver) => submit(runtime, receiver, MessageId::NONE, Work::Post),
        ranks::Job::Match(receiver, id) => note_match(runtime, receiver, id),
        ranks::Job::Compute(id, work) => {
            let duration = nanoseconds(runtime.world.duration(runtime.rank_of(id), work));
            if !duration.is_finite() {
                return false;
            }
            submit(runtime, id, MessageId::NONE, Work::Calc { duration });
        }
        ranks::Job::Cancel(id) => interrupt(runtime, id),
    }
    true
}

fn submit(runtime: &mut Runtime, activity: ActivityId, message: MessageId, work: Work) {
    let (owner, rank) = (Owner { ticket: runtime.ticket(activity), message }, runtime.rank_of(activity));
    let is_of_protocol = message.some().is_some_and(|id| runtime.message(id).is_of_protocol());
    let unit = Unit { cpu: is_of_protocol.into(), ..main_unit(rank) };
    let job = Job { name: owner, unit, work, ready: this_moment(runtime), place: runtime.running_place() };
    let queue = scheduler(runtime).queue(rank);
    let is_held = queue.posting.is_some();
    if let Work::Post = work {
        queue.posting = Some(activity);
    }
    if is_held { queue.held.push_back(Held::Job(job)) } else { scheduler(runtime).enqueue(job) }
}

/// Handles a receive matching the message, which releases a sender that waits in a rendezvous.
fn note_match(runtime: &mut Runtime, receiver: ActivityId, id: MessageId) {
    let message = runtime.message(id);
    let (has_sender, from, to) = (message.sender.some().is_some(), message.from, message.to);
    let (serial, stage) = (message.serial, message.stage);
    if scheduler(runtime).queue(to).posting == Some(receiver) {
        // The sender resumes only when the receive's `Post` job runs, and the message may be freed by then.
        let sender = runtime.detach_sender(id).map(|ticket| Owner { ticket, message: id });
        scheduler(runtime).queue(to).held.extend(sender.map(|owner| Held::Sender { owner, from, serial }));
    } else if has_sender {
        let now = this_moment(runtime).time;
        scheduler(runtime).grant_next(from, now);
        if *scheduler(runtime).has_left.at(id) {
            runtime.complete_send(id);
        }
    }
    if stage == Stage::Arrived {
        runtime.hand_over(receiver, id);
    }
}

/// Frees the processor of a cancelled computation. One that has not started is dropped when its turn comes.
fn interrupt(runtime: &mut Runtime, id: ActivityId) {
    let (ticket, rank, now) = (runtime.ticket(id), runtime.rank_of(id), this_moment(runtime));
    let scheduler = scheduler(runtime);
    let Some((_, start)) = scheduler.queue(rank).computing.filter(|it| it.0 == ticket) else { return };
    let planned = scheduler.processors.processor_free(main_unit(rank));
    scheduler.processors.interrupt(main_unit(rank), now);
    scheduler.under_way -= 1;
    let end = runtime.world.now;
    if let (Some(chronicler), Some(step)) = (runtime.chronicler(), planned.step.filter(|_| planned.time > start.time)) {
        chronicler.history.steps[step as usize].end = end;
    }
    end_computing(runtime, rank, now.time);
}

fn end_computing(runtime: &mut Runtime, rank: u32, time: f64) {
    if let Some((_, start)) = scheduler(runtime).queue(rank).computing.take() {
        runtime.note_computing(rank, false);
        runtime.world.note_computed(rank, seconds(time - start.time));
    }
}
