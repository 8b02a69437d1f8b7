//! The event loop.

use std::collections::BTreeMap;

use super::machine::Machine;
use super::scheduler;
use super::script::Script;
use super::timeline::{Part, Timeline};
use crate::base::arenas::{earliest, end_of_instant};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::units;
use crate::lang::env::Image;
use crate::lang::env::Stream;
use crate::network::{Deliveries, MessageId};
use crate::ranks::deadlock::Circumstances;
use crate::ranks::{FEW_IDLE_ROUNDS, Runtime, Ticket};

/// The most instants in a row in which only the topology acts, while all ranks wait for a dead link or host.
const MAX_STALLED_INSTANTS: u32 = 5_000_000;

pub enum Ending {
    Finished,
    Deadlock(Diagnostic),
}

/// A simulation in mid-run. A clone continues independently of the original.
#[derive(Clone)]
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
}

impl<'e> Engine<'e> {
    pub fn new(runtime: Runtime<'e, Machine<'e>>, image: &'e Image<'e>, timeline: Timeline, random: Stream) -> Self {
        let (deliveries, tickets) = (Deliveries::default(), Vec::new());
        Engine { runtime, image, timeline, random, deliveries, tickets, idle_rounds: 0, stalled_instants: 0 }
    }

    /// Applies the topology's changes at time 0, and starts `program` on every rank.
    pub fn start(&mut self, program: u32) -> Outcome<()> {
        self.change_topology(0.0)?;
        self.runtime.start(program)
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
        if self.runtime.all_ended() {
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
        if self.runtime.holds_messages() && self.runtime.release_held(!is_under_way)? {
            return Ok(None);
        }
        if is_under_way {
            self.stalled_instants = 0;
        } else if self.runtime.give_up_mail() {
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
            self.runtime.world.network.note_passing(next);
            (self.runtime.world.now, self.idle_rounds) = (next, 0);
        }
        Ok(None)
    }

    /// Handles one round of events: topology changes, then completions and arrivals, then timeouts, then ready tasks.
    #[inline]
    fn round(&mut self) -> Outcome<()> {
        let now = self.runtime.world.now;
        let limit = end_of_instant(now);
        // What was due to end now has ended, even if its link or host dies in this instant.
        self.take_completions(now, limit);
        if self.timeline.next_time() <= limit {
            self.change_topology(limit)?;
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
        runtime.run_ready()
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
        self.timeline.run_due(limit, &mut script, world)?;
        for host in std::mem::take(&mut self.runtime.world.switched_off) {
            let machine = &self.runtime.world;
            if let Some(rank) = self.runtime.unfinished_ranks().find(|&rank| machine.host(rank) == host) {
                let (name, time) = (machine.topology.host_name(host), units::show_time(machine.now));
                return Err(Diagnostic::error(format!("the host `{name}` is switched off at {time}, while rank {rank} runs on it"))
                    .help("ranks do not survive that; place them elsewhere with --hostfile, or remove the host's state profile"));
            }
        }
        Ok(())
    }

    /// Called when nothing is in progress. Reports a deadlock, unless a future topology event may revive a dead link or
    /// host that stalls the run.
    #[cold]
    fn find_deadlock(&mut self) -> Outcome<Option<Diagnostic>> {
        // The verdict changes only as events run out, so after 1000 instants only every 1000th is checked.
        self.stalled_instants += 1;
        let count = self.stalled_instants;
        if count > 1000 && !count.is_multiple_of(1000) && self.timeline.next_time().is_finite() {
            return Ok(None);
        }
        let machine = &mut self.runtime.world;
        let (messages, topology) = (machine.network.stalled_messages(), machine.topology);
        let mut dead: BTreeMap<Part, Option<MessageId>> =
            machine.cores.stalled_hosts().map(|host| (Part::Host(host), None)).collect();
        for (message, links) in messages.iter().rev() {
            dead.extend(links.iter().map(|&link| (Part::Link(link), Some(*message))));
        }
        let revivable: BTreeMap<Part, bool> =
            dead.keys().map(|&part| (part, self.timeline.may_set(part, topology))).collect();
        let may_move = |(_, links): &(MessageId, Vec<u32>)| links.iter().all(|&link| revivable[&Part::Link(link)]);
        let may_go_on =
            messages.iter().any(may_move) || revivable.iter().any(|(part, may)| *may && matches!(part, Part::Host(_)));
        let describe = |(part, message): (&Part, &Option<MessageId>)| match *part {
            Part::Host(host) => format!("the host `{}` has no speed left", topology.host_name(host)),
            Part::Link(link) => format!(
                "the link `{}` has no bandwidth left, and stalls a message from {}",
                topology.link_name(link),
                message
                    .map(|id| self.runtime.message(id))
                    .map_or(String::new(), |it| format!("rank {} to rank {}", it.from, it.to)),
            ),
        };
        let causes = || dead.iter().take(5).map(describe).collect::<Vec<_>>();
        if !may_go_on {
            let mut circumstances = Circumstances { dead_parts: causes(), ..Circumstances::default() };
            if self.runtime.world.loggops.is_some() {
                circumstances.eager_limit = "LogGOPS's S";
            } else if self.runtime.world.has_own_eager_limits() {
                circumstances.eager_limit = "the host's `eager_limit`";
            }
            return Ok(Some(self.runtime.deadlock(circumstances)));
        }
        if count >= MAX_STALLED_INSTANTS {
            let error = Diagnostic::limit(format!("all ranks have waited through {count} changes of the topology"));
            let error =
                causes().into_iter().fold(error, Diagnostic::note).help("let the event that sets it give it capacity");
            return Err(self.runtime.blame_any_task(error));
        }
        Ok(None)
    }
}
