//! Sends, arrivals and computations under LogGOPS, where they take turns on their rank's processor.
//!
//! In a GOAL schedule an operation takes its turn when the one before it *starts*, but a task goes on only when that
//! has ended. So each job reserves a turn as it starts, for whatever its end lets the rank do.

mod progress;

use std::collections::VecDeque;

use super::activities::Doing;
use super::scopes::Role;
use super::{Runtime, Ticket, World};
use crate::loggops::{Job, Moment, Parameters, Processors, Turn, Unit, Work, nanoseconds, seconds};
use crate::store::{Agenda, NONE, end_of_instant};

#[derive(Clone, Copy)]
struct Name {
    ticket: Ticket,
    message: u32,
}

/// What follows a receive, and so waits until that has had its turn.
enum Held {
    Job(Job<Name>),
    /// The sender of the large message that it has matched. The serial number tells whether that still has its slot.
    Sender {
        name: Name,
        from: u32,
        serial: u64,
    },
}

#[derive(Default)]
struct Desk {
    /// It serves the jobs that are submitted at `turn_time`.
    turn: Turn,
    turn_time: f64,
    /// The latest receive, while any has yet to have its turn.
    posting: Option<u32>,
    held: VecDeque<Held>,
    computing: Option<(Ticket, Moment)>,
}

#[derive(Clone, Copy)]
struct End {
    name: Name,
    rank: u32,
    work: Work,
    moment: Moment,
    turn: Turn,
}

pub(super) struct Processing {
    processors: Processors<Name>,
    desks: Vec<Desk>,
    ends: Agenda<End>,
    /// How many of those are not stale.
    under_way: usize,
    /// The time of the latest start or end.
    latest: f64,
}

fn unit(rank: u32) -> Unit {
    Unit { rank, cpu: 0, nic: 0 }
}

impl Processing {
    pub fn next_time(&self) -> f64 {
        self.ends.next_time().min(seconds(self.processors.next_time()))
    }

    pub fn is_busy(&self) -> bool {
        self.under_way > 0 || !self.processors.is_idle()
    }

    fn grant(&mut self, rank: u32, turn: Turn, time: f64) {
        let desk = &mut self.desks[rank as usize];
        (desk.turn, desk.turn_time) = (desk.turn.max(turn), time);
    }

    fn grant_next(&mut self, rank: u32, time: f64) {
        let turn = self.processors.next_turn();
        self.grant(rank, turn, time);
    }

    fn enqueue(&mut self, mut job: Job<Name>) {
        let rank = job.unit.rank;
        if self.desks[rank as usize].turn_time != job.ready.time {
            self.grant_next(rank, job.ready.time);
        }
        let desk = &self.desks[rank as usize];
        // A computation may be cancelled, so nothing is planned for its end.
        if matches!(job.work, Work::Post) && desk.computing.is_none() {
            job.ready = job.ready.or_later(self.processors.processor_free(job.unit));
        }
        self.processors.submit(job, desk.turn);
    }
}

impl<W: World> Runtime<'_, W> {
    pub fn use_loggops(&mut self, parameters: Parameters) {
        let (ranks, ends) = (self.ranks.len(), Agenda::default());
        let processors = Processors::new(parameters, ranks, 2, 1);
        let desks = (0..ranks).map(|_| Desk { turn_time: -1.0, ..Desk::default() }).collect();
        self.processing = Some(Box::new(Processing { processors, desks, ends, under_way: 0, latest: 0.0 }));
    }

    #[inline]
    pub fn uses_loggops(&self) -> bool {
        self.processing.is_some()
    }

    fn processing(&mut self) -> &mut Processing {
        self.processing.as_mut().expect("the model is LogGOPS")
    }

    fn moment(&mut self) -> Moment {
        let (now, latest) = (self.world.now(), self.processing().latest);
        let time = if now <= end_of_instant(seconds(latest)) { latest } else { nanoseconds(now) };
        Moment { time, step: self.current_step() }
    }

    /// Such messages have a second processor, or else no `eureka` could interrupt a computation.
    fn is_of_protocol(&self, message: u32) -> bool {
        let blocks = self.messages[message].scope.iter().flat_map(|scope| scope.outward());
        blocks.take_while(|block| block.role != Role::Body).any(|block| block.role == Role::Protocol)
    }

    fn submit(&mut self, activity: u32, message: u32, work: Work) {
        let (name, rank) = (Name { ticket: self.ticket(activity), message }, self.activities[activity].rank);
        let unit = Unit { cpu: u8::from(message != NONE && self.is_of_protocol(message)), ..unit(rank) };
        let job = Job { name, unit, work, ready: self.moment(), place: self.running_place() };
        let desk = &mut self.processing().desks[rank as usize];
        let is_held = desk.posting.is_some();
        if let Work::Post = work {
            desk.posting = Some(activity);
        }
        if is_held { desk.held.push_back(Held::Job(job)) } else { self.processing().enqueue(job) }
    }

    #[inline(never)]
    pub(super) fn submit_send(&mut self, sender: u32, id: u32) {
        let message = &mut self.messages[id];
        message.has_left = false;
        let (from, work) = (message.from, Work::Send { to: message.to, bytes: message.size });
        self.account(from).messages += 1;
        self.submit(sender, id, work);
    }

    #[inline(never)]
    pub(super) fn submit_receive(&mut self, receiver: u32) {
        self.submit(receiver, NONE, Work::Post);
    }

    /// False if the host has no speed, and the computation has to stall on it.
    #[inline(never)]
    pub(super) fn submit_computation(&mut self, id: u32, work: super::Work) -> bool {
        let duration = nanoseconds(self.world.duration(self.activities[id].rank, work));
        if duration.is_finite() {
            self.activities[id].doing = Doing::Processing;
            self.submit(id, NONE, Work::Calc { duration });
        }
        duration.is_finite()
    }

    pub(super) fn abandon_processing(&mut self, ticket: Ticket, rank: u32) {
        let (now, processing) = (self.moment(), self.processing());
        let Some((_, start)) = processing.desks[rank as usize].computing.filter(|it| it.0 == ticket) else { return };
        let planned = processing.processors.processor_free(unit(rank));
        processing.processors.interrupt(unit(rank), now);
        processing.under_way -= 1;
        self.cut_step_short(planned.step.filter(|_| planned.time > start.time));
        self.end_computing(rank, now.time);
    }

    fn end_computing(&mut self, rank: u32, time: f64) {
        if let Some((_, start)) = self.processing().desks[rank as usize].computing.take() {
            self.account(rank).computations -= 1;
            self.world.note_computed(rank, seconds(time - start.time));
        }
    }
}
