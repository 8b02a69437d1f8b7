//! The event loop.

mod failures;
mod stalls;

use super::Cost;
use super::machine::Machine;
use super::scheduler;
use super::script::Script;
use super::timeline::Timeline;
use crate::base::arenas::{earliest, end_of_instant};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::lang::env::Image;
use crate::lang::env::Stream;
use crate::network::Deliveries;
use crate::ranks::{FEW_IDLE_ROUNDS, Runtime, Ticket};

pub enum Ending {
    Finished,
    Deadlock(Diagnostic),
}

/// A simulation in mid-run.
pub struct Engine<'e> {
    pub runtime: Runtime<'e, Machine<'e>>,
    image: &'e Image<'e>,
    timeline: Timeline,
    /// The random stream of the topology's events.
    random: Stream,
    deliveries: Deliveries,
    /// A buffer for the computations and alarms that end in one round.
    tickets: Vec<Ticket>,
    /// Rounds in a row in which neither the time nor a message has moved.
    idle_rounds: u32,
    /// Instants in a row in which only the topology has acted.
    stalled_instants: u32,
    /// While all ranks are stuck or down: the time of an event that may bring a host up or take one down.
    awaited_event: Option<f64>,
    /// The function that each rank runs.
    program: u32,
    /// The seconds after which the host of an injected crash comes up again, if it does.
    pub restart_after: Option<f64>,
    /// The cost at each time that may yet turn out to have been the end of the run.
    closings: Vec<(f64, Cost)>,
}

impl<'e> Engine<'e> {
    pub fn new(runtime: Runtime<'e, Machine<'e>>, image: &'e Image<'e>, timeline: Timeline, random: Stream) -> Self {
        Engine {
            runtime,
            image,
            timeline,
            random,
            deliveries: Deliveries::default(),
            tickets: Vec::new(),
            idle_rounds: 0,
            stalled_instants: 0,
            awaited_event: None,
            program: 0,
            restart_after: None,
            closings: Vec::new(),
        }
    }

    /// A copy that goes on by itself, on a fork of the machine. The code of `image` has to extend the present one.
    pub fn fork<'f>(&self, machine: Machine<'f>, image: &'f Image<'f>) -> Engine<'f> {
        Engine {
            runtime: self.runtime.fork(machine, image),
            image,
            timeline: self.timeline.clone(),
            random: self.random.clone(),
            deliveries: self.deliveries.clone(),
            tickets: self.tickets.clone(),
            idle_rounds: self.idle_rounds,
            stalled_instants: self.stalled_instants,
            awaited_event: self.awaited_event,
            program: self.program,
            restart_after: self.restart_after,
            closings: self.closings.clone(),
        }
    }

    /// Runs until the end, from where a REPL's inputs have stopped it.
    pub fn resume(&mut self) -> Outcome<Ending> {
        self.runtime.resume(self.program)?;
        self.finish()
    }

    /// Applies the topology's changes at time 0, and starts `program` on every rank.
    pub fn start(&mut self, program: u32) -> Outcome<()> {
        self.program = program;
        self.change_topology(0.0)?;
        self.crash_at_start()?;
        self.runtime.start(program)?;
        self.take_down_victims();
        Ok(())
    }

    /// Runs until the end.
    pub fn finish(&mut self) -> Outcome<Ending> {
        loop {
            if let Some(ending) = self.step()? {
                return Ok(ending);
            }
        }
    }

    /// Runs one round of events, first advancing the clock if the current instant has none left. Returns `None` while
    /// the run goes on.
    #[inline]
    pub fn step(&mut self) -> Outcome<Option<Ending>> {
        if self.runtime.all_stopped() && !self.awaits_revival() {
            return Ok(Some(Ending::Finished));
        }
        if !self.instant_goes_on()
            && let Some(report) = self.advance()?
        {
            return Ok(Some(Ending::Deadlock(report)));
        }
        self.round().map(|()| None)
    }

    /// A lower bound on when the next sleep or timeout expires, or the next LogGOPS job starts or ends.
    #[inline]
    fn next_alarm(&self) -> f64 {
        earliest([self.runtime.next_alarm(), self.runtime.world.next_job_time()])
    }

    #[inline]
    fn instant_goes_on(&self) -> bool {
        let (runtime, machine) = (&self.runtime, &self.runtime.world);
        let next = earliest([machine.network.next_fixed_time(), machine.cores.next_time(), self.next_alarm()]);
        runtime.has_ready_tasks() || next <= end_of_instant(machine.now)
    }

    /// Moves the clock to the next event, or gives the report of a deadlock.
    #[inline]
    fn advance(&mut self) -> Outcome<Option<Diagnostic>> {
        let is_under_way = self.runtime.world.is_busy() || self.runtime.has_alarms();
        if self.runtime.holds_messages()
            && self.timeline.next_time() > self.runtime.world.now
            && self.runtime.release_held(!is_under_way)?
        {
            return Ok(None);
        }
        if is_under_way {
            (self.stalled_instants, self.awaited_event) = (0, None);
        } else if self.runtime.give_up_mail() {
            return Ok(None);
        } else if self.awaits_failure_event() {
            self.count_stalled_instant(Vec::new())?;
        } else if self.runtime.retire_latecomers()? {
            return Ok(None);
        } else if let Some(report) = self.find_deadlock()? {
            return Ok(Some(report));
        }
        let alarm = self.next_alarm();
        let machine = &mut self.runtime.world;
        let next = earliest([
            machine.network.settle(machine.now),
            machine.cores.next_time(),
            alarm,
            self.timeline.next_time(),
        ]);
        self.runtime.meter.check_time(next).map_err(|error| self.runtime.blame_any_task(error))?;
        if next > self.runtime.world.now {
            if self.runtime.only_returned_ranks_run() {
                self.note_possible_closing();
            }
            self.runtime.world.network.note_passing(next);
            (self.runtime.world.now, self.idle_rounds) = (next, 0);
        }
        Ok(None)
    }

    /// Handles one round of events: topology changes, then completions and arrivals, then losses and crashes, then
    /// timeouts, then ready tasks.
    #[inline]
    fn round(&mut self) -> Outcome<()> {
        let now = self.runtime.world.now;
        let limit = end_of_instant(now);
        // What was due to end now has ended, even if its link or host dies in this instant.
        self.take_completions(now, limit);
        if self.timeline.next_time() <= limit {
            self.change_topology(limit)?;
            self.expect_crashes();
            self.take_completions(now, limit);
        }
        let runtime = &mut self.runtime;
        runtime.meter.fuel -= std::mem::take(&mut self.deliveries.packet_steps);
        self.idle_rounds = if self.deliveries.arrived.is_empty() { self.idle_rounds + 1 } else { 0 };
        self.tickets.drain(..).for_each(|ticket| runtime.computed(ticket));
        runtime.departed(&mut self.deliveries.departed);
        if runtime.holds_messages() {
            runtime.hold_arrivals(&mut self.deliveries.arrived);
        }
        runtime.arrived(&mut self.deliveries.arrived)?;
        let can_fail = runtime.fates().is_some();
        if can_fail {
            self.follow_failures()?;
        }
        if self.next_alarm() <= limit {
            self.ring_alarms(limit)?;
        }
        let runtime = &mut self.runtime;
        if self.idle_rounds > FEW_IDLE_ROUNDS {
            runtime.check_polling(self.idle_rounds)?;
        }
        if runtime.meter.is_due() {
            runtime.check_meter().map_err(|error| runtime.blame_any_task(error))?;
        }
        runtime.run_ready()?;
        if can_fail {
            self.take_down_victims();
        }
        Ok(())
    }

    /// Under LogGOPS, jobs end before the alarms ring, and start after them.
    #[inline]
    fn ring_alarms(&mut self, limit: f64) -> Outcome<()> {
        let (has_jobs, runtime) = (self.runtime.world.loggops.is_some(), &mut self.runtime);
        let has_arrived = has_jobs && scheduler::end_jobs(runtime, limit)?;
        runtime.ring_alarms(limit, &mut self.tickets)?;
        if (has_jobs && scheduler::start_jobs(runtime, limit)?) || has_arrived {
            self.idle_rounds = 0;
        }
        Ok(())
    }

    #[inline]
    fn take_completions(&mut self, now: f64, limit: f64) {
        let machine = &mut self.runtime.world;
        machine.network.advance(now, limit, &mut self.deliveries);
        machine.cores.take_ended(now, limit, &mut self.tickets);
        if !self.deliveries.worked.is_empty() {
            self.tickets.extend(self.deliveries.worked.drain(..).map(|number| machine.end_memory_work(number)));
        }
    }

    fn change_topology(&mut self, limit: f64) -> Outcome<()> {
        let Runtime { world, meter, journal, .. } = &mut self.runtime;
        let mut script = Script { image: self.image, meter, journal, random: &mut self.random, now: Some(world.now) };
        self.timeline.run_due(limit, &mut script, world)
    }
}
