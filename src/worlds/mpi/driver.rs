//! One rank's event loop.

use std::time::Duration;

use super::overseer::{Bulletin, Overseer, Standing, Verdict};
use super::transport::Received;
use super::world::RealWorld;
use super::{Channel, wire};
use crate::base::diagnostic::Outcome;
use crate::ranks::{Claim, Runtime, Ticket, World};
use crate::worlds::sim::Status;

/// For this many seconds after any activity, the loop busy-polls and only yields. Then it sleeps between polls.
const EAGER_SECONDS: f64 = 2e-3;
const NAP: Duration = Duration::from_micros(50);
/// A rank that has been idle for this many seconds reports that to rank 0.
const IDLE_SECONDS: f64 = 0.2;
const MOST_CLAIMS: usize = 1000;

pub struct Driver<'d> {
    pub runtime: Runtime<'d, RealWorld<'d>>,
    rank: u32,
    standing: Standing,
    told: Standing,
    claims: Vec<Claim>,
    /// Messages whose last byte has not left yet.
    leaving: usize,
    last_active: f64,
    overseer: Option<Overseer>,
    tickets: Vec<Ticket>,
}

impl<'d> Driver<'d> {
    pub fn new(runtime: Runtime<'d, RealWorld<'d>>) -> Self {
        let (rank, ranks) = (runtime.world.transport.rank, runtime.world.transport.ranks);
        let (standing, told, claims, tickets) = (Standing::default(), Standing::default(), Vec::new(), Vec::new());
        let overseer = (rank == 0).then(|| Overseer::new(ranks));
        Driver { runtime, rank, standing, told, claims, leaving: 0, last_active: 0.0, overseer, tickets }
    }

    /// Runs until some rank broadcasts a stop, and returns the stop's status. An `Err` is this rank's own failure.
    pub fn run(&mut self, program: u32) -> Outcome<Status> {
        self.runtime.start_alone(program, self.rank)?;
        loop {
            let mut is_active = self.send_outbox()?;
            self.runtime.world.poll();
            for message in std::mem::take(&mut self.runtime.world.departed) {
                self.runtime.forget_export(message);
                (self.leaving, is_active) = (self.leaving - 1, true);
            }
            // Rank 0's request for this rank's part of the report may overtake the stop from a rank that has failed.
            let is_for_run = |received: &mut Received| received.tag != Channel::Part as i32;
            while let Some(Received { from, tag, bytes }) = self.runtime.world.received.pop_front_if(is_for_run) {
                match tag {
                    _ if tag == Channel::Stop as i32 => return wire::decode(&bytes),
                    _ if tag == Channel::Question as i32 => self.tell(true),
                    _ if tag == Channel::Bulletin as i32 => self.oversee(from, wire::decode(&bytes)?)?,
                    _ if tag == Channel::Message as i32 => {
                        (self.standing.received, self.standing.is_idle, is_active) =
                            (self.standing.received + 1, false, true);
                        self.runtime.import(from, self.rank, wire::unpack(&bytes)?)?;
                    }
                    _ => {}
                }
            }
            if !self.runtime.world.received.is_empty() {
                return Ok(Status::Failed);
            }
            is_active |= self.ring()? | self.runtime.has_ready_tasks();
            self.runtime.run_ready()?;
            self.review(is_active);
        }
    }

    fn send_outbox(&mut self) -> Outcome<bool> {
        let outbox = std::mem::take(&mut self.runtime.world.outbox);
        for &(message, to) in &outbox {
            if to == self.rank {
                self.runtime.departed(&mut vec![message]);
                self.runtime.arrived(&mut vec![message])?;
                continue;
            }
            let bytes = wire::pack(self.runtime.export(message)?)
                .map_err(|error| error.at(self.runtime.place_of_message(message)))?;
            self.runtime.world.transport.send(to, Channel::Message as i32, bytes, Some(message));
            (self.standing.sent, self.leaving) = (self.standing.sent + 1, self.leaving + 1);
        }
        Ok(!outbox.is_empty())
    }

    /// Ends the computations, sleeps and timeouts that are due, and says whether any may have been.
    fn ring(&mut self) -> Outcome<bool> {
        let (now, runtime) = (self.runtime.world.now(), &mut self.runtime);
        let checked = runtime
            .meter
            .check_time(now)
            .and_then(|()| if runtime.meter.is_due() { runtime.check_meter() } else { Ok(()) });
        checked.map_err(|error| runtime.blame_any_task(error))?;
        if self.next_due() > now {
            return Ok(false);
        }
        self.runtime.world.declared.cores.take_ended(now, now, &mut self.tickets);
        self.tickets.drain(..).for_each(|ticket| self.runtime.computed(ticket));
        self.runtime.ring_alarms(now, &mut self.tickets).map(|()| true)
    }

    fn next_due(&self) -> f64 {
        self.runtime.next_alarm().min(self.runtime.world.declared.cores.next_time())
    }

    /// Updates this rank's standing, reports it to rank 0 when due, and yields or sleeps if there is nothing to do.
    fn review(&mut self, is_active: bool) {
        let (now, runtime) = (self.runtime.world.now(), &mut self.runtime);
        let is_waiting = runtime.has_alarms() || runtime.world.declared.cores.is_working() || self.leaving > 0;
        self.standing.is_idle = !(is_waiting || runtime.has_ready_tasks()) && runtime.world.outbox.is_empty();
        self.standing.has_ended = runtime.has_ended(self.rank);
        self.claims.extend(runtime.take_claims());
        self.last_active = if is_active { now } else { self.last_active };
        let is_settled = self.standing.is_idle && (self.standing.has_ended || now > self.last_active + IDLE_SECONDS);
        if (is_settled && self.standing != self.told) || self.claims.len() > MOST_CLAIMS {
            self.tell(false);
        }
        if now > self.last_active + EAGER_SECONDS && self.next_due() > now + 4.0 * NAP.as_secs_f64() {
            std::thread::sleep(NAP);
        } else if !is_active {
            std::thread::yield_now();
        }
    }

    fn tell(&mut self, is_answer: bool) {
        self.told = self.standing;
        let bulletin = Bulletin { standing: self.standing, is_answer, claims: std::mem::take(&mut self.claims) };
        self.runtime.world.transport.send(0, Channel::Bulletin as i32, wire::encode(&bulletin), None);
    }

    fn oversee(&mut self, from: u32, bulletin: Bulletin) -> Outcome<()> {
        let Some(overseer) = &mut self.overseer else { return Ok(()) };
        let (channel, status) = match overseer.hear(from, bulletin)? {
            None => return Ok(()),
            Some(Verdict::AskAgain) => (Channel::Question, Status::Ok),
            Some(Verdict::Finished) => (Channel::Stop, Status::Ok),
            Some(Verdict::Deadlock) => (Channel::Stop, Status::Deadlock),
        };
        self.overseer.take_if(|_| channel == Channel::Stop);
        super::announce(self.runtime.world.transport, channel, status);
        Ok(())
    }
}
