//! Sends, arrivals and computations under LogGOPS, where they take turns on their rank's one processor.
//!
//! In a GOAL schedule an operation takes its turn when the one before it *starts*, but a task goes on only when that
//! has ended. So each job reserves a turn as it starts, for whatever its end lets the rank do.

use std::collections::VecDeque;

use super::activities::Doing;
use super::messages::{Fate, Stage};
use super::{Runtime, Ticket, World};
use crate::diagnostic::Outcome;
use crate::loggops::{Job, Moment, Parameters, Processors, Started, Turn, Unit, Work, nanoseconds, seconds};
use crate::store::{Agenda, NONE, end_of_instant};
use crate::value::Value;

#[derive(Clone, Copy)]
struct Name {
    ticket: Ticket,
    message: u32,
}

/// What follows a receive, and so waits until that has had its turn.
enum Held {
    Job(Job<Name>),
    /// The sender of the large message that it has matched.
    Sender(Ticket, u32),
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
        let processors = Processors::new(parameters, ranks, 1, 1);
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

    fn submit(&mut self, activity: u32, message: u32, work: Work) {
        let (name, rank) = (Name { ticket: self.ticket(activity), message }, self.activities[activity].rank);
        let job = Job { name, unit: unit(rank), work, ready: self.moment(), place: self.running_place() };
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

    /// Ends the jobs that are due by `limit`, and says whether a message was among them.
    pub fn end_jobs(&mut self, limit: f64) -> Outcome<bool> {
        let mut ends = Vec::new();
        self.processing().ends.take_due(limit, &mut ends);
        ends.retain(|end| !matches!(end.work, Work::Calc { .. }) || self.is_current(end.name.ticket));
        ends.sort_by_key(|end| end.turn);
        for &End { name: Name { ticket, message }, rank, work, moment, turn } in &ends {
            let processing = self.processing();
            (processing.latest, processing.under_way) = (processing.latest.max(moment.time), processing.under_way - 1);
            processing.grant(rank, turn, processing.latest);
            self.set_current_step(moment.step);
            match work {
                Work::Send { .. } => self.end_sending(message),
                Work::Take { .. } => self.end_taking(message)?,
                // An earlier end of this instant may have stopped its body.
                _ if !self.is_current(ticket) => self.processing().under_way += 1,
                _ => {
                    self.end_computing(rank, moment.time);
                    self.complete(ticket.activity, Value::None);
                }
            }
        }
        Ok(ends.iter().any(|end| matches!(end.work, Work::Take { .. })))
    }

    /// Starts the jobs that are due by `limit`, until a task or an end has to come first. Says whether a message was
    /// among them.
    pub fn start_jobs(&mut self, limit: f64) -> Outcome<bool> {
        let mut has_moved = false;
        while let Some(processing) = &mut self.processing
            && self.ready.is_empty()
            && processing.ends.next_time() > limit
            && seconds(processing.processors.next_time()) <= limit
        {
            let is_wanted = |Job { name: Name { ticket, .. }, work, .. }: &Job<Name>| {
                matches!(work, Work::Take { .. } | Work::Post) || self.activities[ticket.activity].epoch == ticket.epoch
            };
            let history = self.recorder.as_mut().map(|recorder| &mut recorder.history);
            if let Some(started) = processing.processors.try_next(history, is_wanted) {
                processing.latest = processing.latest.max(started.start.time);
                has_moved |= matches!(started.job.work, Work::Take { .. });
                self.begin_job(started)?;
            }
        }
        Ok(has_moved)
    }

    fn begin_job(&mut self, Started { job, start, end }: Started<Name>) -> Outcome<()> {
        let (Job { name, work, .. }, rank) = (job, job.unit.rank);
        self.meter.fuel -= 1;
        self.set_current_step(start.step);
        let mut turn = self.processing().processors.next_turn();
        match work {
            Work::Post => {
                self.let_through(rank, start);
                return Ok(());
            }
            Work::Calc { .. } => {
                self.account(rank).computations += 1;
                self.processing().desks[rank as usize].computing = Some((name.ticket, start));
            }
            Work::Send { .. } => {
                self.account(rank).messages -= 1;
                self.messages[name.message].stage = Stage::Moving;
                self.count_transmission(name.message);
                self.record_dispatch(name.message);
            }
            Work::Take { from, .. } => {
                if self.awaits_match(name.message) {
                    self.make_available(name.message)?;
                }
                // Of two ranks that go on together, the lower has the earlier turn.
                if from < rank {
                    turn = self.processing().processors.next_turn();
                }
            }
        }
        let processing = self.processing();
        processing.under_way += 1;
        processing.ends.schedule(seconds(end.time), End { name, rank, work, moment: end, turn });
        Ok(())
    }

    /// A receive has had its turn. Lets what follows it go on, up to the next one.
    fn let_through(&mut self, rank: u32, now: Moment) {
        self.processing().grant_next(rank, now.time);
        while let Some(held) = self.processing().desks[rank as usize].held.pop_front() {
            match held {
                Held::Sender(ticket, from) if self.is_current(ticket) => {
                    self.processing().grant_next(from, now.time);
                    if from < rank {
                        self.processing().grant_next(rank, now.time);
                    }
                    self.complete(ticket.activity, Value::None);
                }
                Held::Sender(..) => {}
                Held::Job(job) => {
                    self.processing().enqueue(Job { ready: job.ready.or_later(now), ..job });
                    if let Work::Post = job.work {
                        return;
                    }
                }
            }
        }
        self.processing().desks[rank as usize].posting = None;
    }

    /// Whether it is so large that its sender waits for a receive, and none has matched it.
    fn awaits_match(&mut self, id: u32) -> bool {
        let eager_bytes = self.processing().processors.parameters.eager_bytes;
        self.messages[id].size > eager_bytes && self.messages[id].fate == Fate::Unmatched
    }

    fn end_sending(&mut self, id: u32) {
        self.messages[id].has_left = true;
        if !self.awaits_match(id) {
            self.complete_send(id);
        }
    }

    fn end_taking(&mut self, id: u32) -> Outcome<()> {
        let is_available = self.awaits_match(id);
        self.arrive(id, is_available)
    }

    /// A receive has matched the message, which its sender may have been waiting for.
    #[inline(never)]
    pub(super) fn note_match(&mut self, receiver: u32, id: u32) {
        let message = &self.messages[id];
        let (sender, from, to, has_left, stage) =
            (message.sender, message.from, message.to, message.has_left, message.stage);
        if sender != NONE && has_left && self.processing().desks[to as usize].posting == Some(receiver) {
            // The message may be gone by then.
            (self.messages[id].sender, self.activities[sender].doing) = (NONE, Doing::Sleep);
            let ticket = self.ticket(sender);
            self.processing().desks[to as usize].held.push_back(Held::Sender(ticket, from));
        } else if sender != NONE {
            let now = self.moment().time;
            self.processing().grant_next(from, now);
            if has_left {
                self.complete_send(id);
            }
        }
        if stage == Stage::Arrived {
            self.hand_over(receiver, id);
        }
    }
}
