//! The ranks of a run, on top of a [`World`] that gives them time, transport and cores.
//!
//! State lies in tables that know nothing of each other's rules: [`roster`], [`tasks`], [`messages`], [`blocks`] and
//! [`fates`]. [`Runtime`] holds them, and carries out the rules that span several:
//!
//! | file | rules |
//! |---|---|
//! | `requests`, `services` | what an instruction or a built-in asks for |
//! | `collectives` | how the ranks of a collective agree |
//! | `meetings` | ideal barriers |
//! | `lifecycle` | how an activity starts, wakes, ends and is cancelled |
//! | `waits` | sleeping, computing and awaiting |
//! | `delivery` | a message's way from `send` to `recv` |
//! | `losses`, `crashes` | messages that are lost, and ranks that go down and start again |
//! | `injection` | the crashes and losses of `gcs explore` |
//! | `supervision` | `search` and `until terminated` |
//! | `inputs`, `shortcuts`, `forks` | the inputs of a REPL, and the copies of a run that they go on from |
//! | `jobs`, `remote`, `mail` | what only the LogGOPS model, the MPI backend and a replay's driver need |
//!
//! What only looks on, [`observers`] and [`findings`], gets a [`View`] and cannot change the run.

mod blocks;
mod collectives;
mod crashes;
mod delivery;
mod estimates;
mod fates;
mod findings;
mod forks;
mod injection;
mod inputs;
mod jobs;
mod layout;
mod lifecycle;
pub mod log;
mod lookahead;
mod losses;
mod mail;
mod meetings;
mod messages;
mod observers;
mod phasebook;
mod plans;
mod playback;
#[cfg(feature = "mpi")]
mod remote;
mod requests;
mod roster;
mod services;
mod shortcuts;
mod supervision;
mod tasks;
mod view;
mod waits;
mod world;

use std::rc::Rc;

#[cfg(feature = "mpi")]
pub use blocks::agreements::{self, Claim};
use blocks::{Agreements, Bodies, Groups, Scope};
use fates::Fates;
pub use findings::{FEW_IDLE_ROUNDS, deadlock};
use findings::{Standstill, Warnings};
pub use inputs::Answers;
use inputs::{Inputs, Interruption};
pub use layout::Layout;
use lookahead::Lookahead;
use meetings::Meetings;
use messages::Messages;
pub use messages::{Fate, Stage, matching};
use observers::{Event, Observer};
use playback::Playback;
#[cfg(feature = "mpi")]
pub use remote::{Envelope, Parcel};
use roster::Roster;
pub use roster::Totals;
pub use shortcuts::Shortcuts;
pub use tasks::{ActivityId, Ticket};
use tasks::{Doing, Handles, Shortlists, Tasks, Thread, Turn};
use view::View;
pub use world::{Job, MemoryWork, Side, Work, World};

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::lang::env::{Env, Image, Meter, NoTasks, TaskResults};
use crate::lang::library::AUTO;
use crate::lang::value::group::Members;
use crate::lang::value::{Shape, Value};
use crate::lang::vm::{Pause, SpareStacks, Task};
use crate::ranks::log::order::{Holds, Seen};
use crate::ranks::log::{Casualties, History, Journal, Phases};

/// From this many ranks on, cache misses and memory matter most: records are fetched ahead, and a task that waits gives
/// back the registers that it no longer needs.
const MANY_RANKS: usize = 10_000;

/// The fields of the records that the runtime gives to scripts.
#[derive(Clone)]
struct Shapes {
    message: Shape,
    first_done: Shape,
    parts: Shape,
    status: Shape,
    event: Shape,
    /// The name and the terms under which `from_first` agrees.
    choice: [Value; 2],
}

impl Shapes {
    fn of(image: &Image) -> Self {
        Shapes {
            message: image.shape(&["value", "source", "tag", "size", "sent", "arrived"]),
            first_done: image.shape(&["index", "value"]),
            parts: image.shape(&["groups", "index", "leaders"]),
            status: image.shape(&["sent", "received", "idle", "ended"]),
            event: image.shape(&["kind", "peer", "value"]),
            choice: [AUTO.into(), Value::record(&Shape::default(), Vec::new())],
        }
    }
}

pub struct Runtime<'r, W> {
    pub world: W,
    pub meter: Meter,
    pub journal: Journal,
    image: &'r Image<'r>,
    shapes: Shapes,
    roster: Roster,
    tasks: Tasks,
    spare_stacks: SpareStacks,
    handles: Handles,
    shortlists: Shortlists,
    messages: Messages,
    bodies: Bodies,
    groups: Groups,
    agreements: Agreements,
    meetings: Meetings,
    plans: plans::Plans,
    memo: estimates::Memo,
    /// None unless a history is kept, so that each event costs one test of a pointer.
    observer: Option<Box<Observer>>,
    playback: Option<Box<Playback<'r>>>,
    /// None unless something can fail, or a rank has asked what it has kept.
    fates: Option<Box<Fates>>,
    /// None unless a REPL waits for the answers to its last input.
    inputs: Option<Box<Inputs>>,
    interruption: Interruption,
    lookahead: Lookahead,
    warnings: Warnings,
    standstill: Standstill,
}

/// What is left of a runtime after its run.
pub struct Remains<W> {
    pub world: W,
    pub journal: Journal,
    pub totals: Totals,
    pub phases: Phases,
    /// When each rank ended, if it did.
    pub finish: Vec<Option<f64>>,
    pub casualties: Casualties,
    pub history: Option<History>,
    /// The events whose order could have mattered, if messages were to be held.
    pub order: Vec<Seen>,
}

impl<'r, W: World> Runtime<'r, W> {
    pub fn new(world: W, image: &'r Image<'r>, meter: Meter, journal: Journal, ranks: u32) -> Self {
        Runtime {
            world,
            meter,
            journal,
            image,
            shapes: Shapes::of(image),
            roster: Roster::new(ranks, image.code.variables.len(), image.seed),
            tasks: Tasks::default(),
            spare_stacks: SpareStacks::default(),
            handles: Handles::default(),
            shortlists: Shortlists::default(),
            messages: Messages::default(),
            bodies: Bodies::default(),
            groups: Groups::default(),
            agreements: Agreements::default(),
            meetings: Meetings::default(),
            plans: plans::Plans::default(),
            memo: estimates::Memo::default(),
            observer: None,
            playback: image
                .code
                .recording
                .as_deref()
                .map(|recording| Box::new(Playback::of(recording, &image.code.sources))),
            fates: None,
            inputs: None,
            interruption: Interruption::default(),
            lookahead: Lookahead::default(),
            warnings: Warnings::default(),
            standstill: Standstill::default(),
        }
    }

    /// Keeps a history from now on. With `holds`, it also holds those messages back, and logs the order of events.
    pub fn observe(&mut self, holds: Option<&Holds>) {
        self.observer = Some(Box::new(Observer::new(holds)));
    }

    fn view(&self) -> View<'_> {
        let Runtime { roster, tasks, messages, meetings, .. } = self;
        let playback = self.playback.as_ref().map(|playback| &playback.places);
        let Image { code, constants, .. } = self.image;
        View {
            now: self.world.now(),
            code,
            constants,
            roster,
            tasks,
            messages,
            meetings,
            playback,
            fates: self.fates(),
        }
    }

    #[inline(always)]
    fn notify(&mut self, event: Event) {
        if self.observer.is_some() {
            self.notify_observer(event);
        }
    }

    #[cold]
    #[inline(never)]
    fn notify_observer(&mut self, event: Event) {
        let Some(mut observer) = self.observer.take() else { return };
        self.meter.note_allocation(observers::BYTES_AN_EVENT);
        observer.note(event, self.view());
        self.observer = Some(observer);
    }

    /// Gives each rank its first turn at `program`, unless it has crashed already.
    pub fn start(&mut self, program: u32) -> Outcome<()> {
        self.start_ranks(program, 0..self.roster.count() as u32)
    }

    fn start_ranks(&mut self, program: u32, ranks: std::ops::Range<u32>) -> Outcome<()> {
        let outermost = Scope::outermost(Rc::new(Members::evenly(0, 1, self.roster.count() as u32)));
        self.launch_ranks(program, ranks, &outermost)
    }

    fn launch_ranks(&mut self, program: u32, ranks: std::ops::Range<u32>, outermost: &Rc<Scope>) -> Outcome<()> {
        for rank in ranks.clone() {
            if self.is_running(rank)
                && let Some(main) = self.launch(rank, program, outermost.clone())
            {
                self.run_task(main).inspect_err(|_| self.interruption.unlaunched = rank + 1..ranks.end)?;
            }
        }
        Ok(())
    }

    /// Gives the rank its main task, and returns that unless it has to wait for its host to be deployed.
    #[inline]
    fn launch(&mut self, rank: u32, program: u32, outermost: Rc<Scope>) -> Option<ActivityId> {
        let frame = usize::from(self.image.code.functions[program as usize].frame) * size_of::<Value>();
        let main = self.add_main_task(rank, Task::new(self.image.code, program, std::iter::empty()), outermost);
        self.meter.note_allocation(size_of::<Thread>() + frame);
        let startup = self.world.startup(rank);
        if startup <= self.world.now() {
            return Some(main);
        }
        self.tasks[main].doing = Doing::Starting;
        self.set_alarm(main, startup);
        None
    }

    /// Whether each rank has ended or is down.
    #[inline]
    pub fn all_stopped(&self) -> bool {
        self.roster.stopped() == self.roster.count()
    }

    #[inline]
    pub fn has_ready_tasks(&self) -> bool {
        self.tasks.ready_count() > 0
    }

    /// Whether a sleep, timeout or overhead is under way.
    #[inline]
    pub fn has_alarms(&self) -> bool {
        self.tasks.has_alarms()
    }

    /// No sleep, timeout or overhead ends before this time.
    #[inline]
    pub fn next_alarm(&self) -> f64 {
        self.tasks.next_alarm()
    }

    /// Gives a turn to each task that is ready now, by rank and then in order of creation.
    pub fn run_ready(&mut self) -> Outcome<()> {
        if !self.has_ready_tasks() {
            return Ok(());
        }
        let turns = self.tasks.take_turns();
        self.give_turns(&turns)?;
        self.tasks.recycle(turns);
        Ok(())
    }

    #[inline]
    fn give_turns(&mut self, turns: &[Turn]) -> Outcome<()> {
        for (index, turn) in turns.iter().enumerate() {
            if self.has_many_ranks() {
                self.lookahead.count_turn();
                self.lookahead.fetch_for_turns(&turns[index..], self.tables(), &self.world);
            }
            if self.tasks.is_current(turn.ticket) {
                self.run_task(turn.ticket.activity)
                    .inspect_err(|_| self.interruption.turns = turns[index + 1..].into())?;
            }
        }
        Ok(())
    }

    #[inline]
    fn has_many_ranks(&self) -> bool {
        self.roster.count() >= MANY_RANKS
    }

    #[inline(always)]
    fn tables(&self) -> lookahead::Tables<'_> {
        lookahead::Tables { roster: &self.roster, tasks: &self.tasks, handles: &self.handles, messages: &self.messages }
    }

    /// Runs a ready task until it blocks or ends, and so each task that it starts.
    fn run_task(&mut self, first: ActivityId) -> Outcome<()> {
        self.tasks.give_turn(first);
        loop {
            let id = self.tasks.running();
            if matches!(self.tasks[id].doing, Doing::Ready) {
                self.notify(Event::Turn(id));
                self.step(id).map_err(|error| self.view().blame(id, error))?;
                continue;
            }
            self.notify(Event::Blocked(id));
            if self.has_many_ranks()
                && let Some(thread) = &mut self.tasks[id].thread
            {
                thread.task.shrink(self.image.code, &mut self.spare_stacks);
            }
            if !self.tasks.pass_turn_back() {
                return Ok(());
            }
        }
    }

    /// Runs a task's code until it pauses. Unless it `sees_results`, every `await` pauses it.
    #[inline(always)]
    fn run_code(&mut self, id: ActivityId, sees_results: bool) -> Outcome<Pause<'r>> {
        let activity = &mut self.tasks[id];
        let rank = activity.rank;
        let Thread { task, scope, .. } = activity.thread();
        let (variables, random) = self.roster.locals(rank, self.image.code.variables.len());
        let group = Some((&*scope.members, scope.own_rank(rank)));
        let (meter, spare_stacks) = (&mut self.meter, &mut self.spare_stacks);
        let results: &dyn TaskResults = if sees_results { &self.handles } else { &NoTasks };
        task.run(&mut Env { image: self.image, meter, random, results, variables, spare_stacks, group })
    }

    /// Runs a task's code until it pauses, and does what it asks for.
    #[inline(always)]
    fn step(&mut self, id: ActivityId) -> Outcome<()> {
        match self.run_code(id, true)? {
            Pause::Request(request) => self.request(id, request),
            Pause::Service { service, first, count } => self.serve(id, service, first, count),
            Pause::Finished => {
                let task = &mut self.tasks[id].thread().task;
                let result = task.take_result();
                if self.roster.count() >= MANY_RANKS {
                    task.shrink(self.image.code, &mut self.spare_stacks);
                }
                self.end_task(id, result)
            }
            Pause::Metered => self.check_meter(),
        }
    }

    /// Checks the limits on steps and memory.
    pub fn check_meter(&mut self) -> Outcome<()> {
        self.world.note_progress(self.roster.stopped(), self.roster.totals().messages);
        self.standstill.check_meter(&mut self.meter, self.world.now())
    }

    /// Fails if ranks poll without end. It is for each round after the first [`FEW_IDLE_ROUNDS`] of a stretch.
    #[cold]
    pub fn check_polling(&mut self, idle_rounds: u32) -> Outcome<()> {
        let checked =
            self.standstill.check_polling(idle_rounds, self.tasks.ready_count(), &self.meter, self.world.now());
        checked.map_err(|error| self.blame_any_task(error))
    }

    /// Points an error that no task has caused at a line that is running or waiting.
    pub fn blame_any_task(&self, error: Diagnostic) -> Diagnostic {
        self.view().blame_any_task(error)
    }

    /// The report of a run that cannot go on.
    pub fn deadlock(&self, circumstances: deadlock::Circumstances) -> Diagnostic {
        deadlock::report(self.view(), circumstances)
    }

    /// For a run in which all ranks have ended or are down.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        self.warnings.report(self.view(), self.world.shortest_delay())
    }

    pub fn into_remains(mut self) -> Remains<W> {
        let phases = self.roster.close_accounts(self.world.now());
        let (history, order) = self.observer.take().map(|observer| observer.finish(self.view())).unzip();
        // Freed first, they keep the list of finishes from raising the peak of memory.
        drop(self.messages);
        let (totals, finish) = (self.roster.totals(), self.roster.finishes().collect());
        let (casualties, order) =
            (self.fates.map(|fates| fates.casualties).unwrap_or_default(), order.unwrap_or_default());
        Remains { world: self.world, journal: self.journal, totals, phases, finish, casualties, history, order }
    }
}
