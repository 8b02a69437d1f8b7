//! What the starts and ends of jobs do to messages and tasks.

use super::{End, Held, Name};
use crate::diagnostic::Outcome;
use crate::loggops::{Job, Moment, Started, Work, seconds};
use crate::runtime::activities::Doing;
use crate::runtime::messages::{Fate, Message, Stage};
use crate::runtime::{Runtime, World};
use crate::store::NONE;
use crate::value::Value;

impl<W: World> Runtime<'_, W> {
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
                Held::Sender { name: Name { ticket, message: id }, from, serial } if self.is_current(ticket) => {
                    self.processing().grant_next(from, now.time);
                    if from < rank {
                        self.processing().grant_next(rank, now.time);
                    }
                    let message = &mut self.messages[id];
                    if message.serial == serial && !message.has_left {
                        (message.sender, self.activities[ticket.activity].doing) = (ticket.activity, Doing::Send(id));
                    } else {
                        self.complete(ticket.activity, Value::None);
                    }
                }
                Held::Sender { .. } => {}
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

    /// Under any model.
    pub(in crate::runtime) fn largest_eager_bytes(&self) -> f64 {
        self.processing.as_ref().map_or(self.eager_limit, |it| it.processors.parameters.eager_bytes)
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
    pub(in crate::runtime) fn note_match(&mut self, receiver: u32, id: u32) {
        let Message { sender, from, to, has_left, stage, .. } = self.messages[id];
        if sender != NONE && self.processing().desks[to as usize].posting == Some(receiver) {
            // The message may be gone by then.
            (self.messages[id].sender, self.activities[sender].doing) = (NONE, Doing::Sleep);
            let (name, serial) = (Name { ticket: self.ticket(sender), message: id }, self.messages[id].serial);
            self.processing().desks[to as usize].held.push_back(Held::Sender { name, from, serial });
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
