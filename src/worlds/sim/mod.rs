//! A whole simulated run: constants, topology, ranks and the event loop.

#[cfg(feature = "cli")]
pub mod checkpoint;
mod constants;
mod construction;
mod cores;
mod cost;
mod engine;
mod fabrics;
mod leases;
mod machine;
mod neighbours;
mod pieces;
mod profiles;
mod running;
mod scheduler;
mod script;
mod shipping;
mod statements;
mod support;
#[cfg(test)]
mod tests;
mod timeline;

#[cfg(feature = "cli")]
pub use constants::evaluate as evaluate_constants;
pub use cost::Cost;
pub use machine::Machine;
use script::Script;
#[cfg(feature = "cli")]
pub use support::note_on_unused_links;

use crate::base::diagnostic::{Diagnostic, Outcome, Severity};
use crate::formats::hostfile;
use crate::lang::env::Stream;
use crate::lang::env::{Image, Limits, Meter};
use crate::lang::ir::Code;
use crate::network::topology::{Mapping, Placement, RankLimits, Topology};
use crate::network::traffic::{Passage, Traffic};
use crate::network::{FailureLog, LinkUsage, Model};
use crate::ranks::Totals;
use crate::ranks::log::faults::Faults;
use crate::ranks::log::history::Message;
use crate::ranks::log::order::{Holds, Seen};
use crate::ranks::log::{Casualties, History, Journal, Phases};
use crate::worlds::loggops::Parameters;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub ranks: Option<u32>,
    pub params: Vec<(String, String)>,
    pub topology: Option<String>,
    pub hostfile: Option<std::path::PathBuf>,
    pub hostfile_rule: Option<hostfile::Rule>,
    pub mapping: Mapping,
    pub model: Model,
    pub loggp: Option<Parameters>,
    /// The fraction by which the sharing of links may be off, for the sake of speed.
    pub tolerance: f64,
    pub seed: u64,
    pub eager_limit: Option<f64>,
    pub limits: Limits,
    /// Whether the run is to leave a [`History`].
    pub keeps_history: bool,
    /// Whether it is to keep each sample of its metrics.
    pub keeps_samples: bool,
    /// The messages to hold back. If this is given, even empty, the run also records the order of its matches.
    pub holds: Option<Holds>,
    /// The faults to inject. If this is given, even empty, the run also records where others could have been.
    pub faults: Option<Faults>,
}

impl Settings {
    pub const LARGEST_TOLERANCE: f64 = 0.1;

    /// Whether the model has rates that a tolerance could apply to.
    pub fn shares_links(&self) -> bool {
        matches!(self.model, Model::Flow | Model::Tcp)
    }

    /// The parameters in force, if the model is LogGOPS. An eager limit takes the place of S.
    pub fn loggops(&self) -> Option<Parameters> {
        let given = self.loggp.unwrap_or_default();
        let eager_bytes = self.eager_bytes().unwrap_or(given.eager_bytes);
        (self.model == Model::LogGp).then_some(Parameters { eager_bytes, ..given })
    }

    /// The size above which a message waits for its receive. It overrides the hosts' limits.
    fn eager_bytes(&self) -> Option<f64> {
        self.eager_limit.map(shipping::eager_bytes)
    }
}

pub struct Progress {
    pub time: f64,
    pub ranks_ended: usize,
    pub ranks: usize,
    pub messages: u64,
}

pub type ProgressHook<'h> = &'h dyn Fn(Progress);

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// Every rank ended, or crashed for good.
    Ok,
    /// An error, or a failed `assert`.
    Failed,
    /// Every unfinished rank was blocked for good.
    Deadlock,
    /// The run reached a limit on steps, time, memory, depth or size.
    Limit,
}

impl Status {
    /// As in JSON and CSV.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Status::Ok => "ok",
            Status::Failed => "failed",
            Status::Deadlock => "deadlock",
            Status::Limit => "limit",
        }
    }
}

/// All that a run leaves behind.
pub struct Run {
    pub status: Status,
    pub time: f64,
    pub finish: Vec<Option<f64>>,
    pub totals: Totals,
    pub phases: Phases,
    pub cost: Cost,
    pub journal: Journal,
    pub model: Model,
    pub tolerance: f64,
    pub topology: Topology,
    pub links: Vec<LinkUsage>,
    pub placement: Placement,
    pub history: Option<History>,
    pub order: Vec<Seen>,
    pub casualties: Casualties,
    pub failures: FailureLog,
    /// Notes on the network's files, and then the error that ended it or else its warnings.
    pub diagnostics: Vec<Diagnostic>,
}

// Written out, so that the public `Status` needs no default.
impl Default for Run {
    fn default() -> Run {
        Run {
            status: Status::Ok,
            time: 0.0,
            finish: Vec::new(),
            totals: Totals::default(),
            phases: Phases::default(),
            cost: Cost::default(),
            journal: Journal::default(),
            model: Model::default(),
            tolerance: 0.0,
            topology: Topology::default(),
            links: Vec::new(),
            placement: Placement::default(),
            history: None,
            order: Vec::new(),
            casualties: Casualties::default(),
            failures: FailureLog::default(),
            diagnostics: Vec::new(),
        }
    }
}

/// An error means that the input is bad, and that no rank has run.
pub fn simulate(code: &Code, settings: &Settings, progress: Option<ProgressHook>) -> Outcome<Run> {
    simulate_noting(code, settings, progress, |_| {})
}

/// As [`simulate`], and passes each data file that has been read to `note_file` before the ranks start.
pub fn simulate_noting(
    code: &Code,
    settings: &Settings,
    progress: Option<ProgressHook>,
    note_file: impl FnMut(&std::path::PathBuf),
) -> Outcome<Run> {
    report_limit(running::run(code, settings, progress, note_file))
}

/// As [`simulate`], but `play` takes the place of the program and of the network. It gives a run without what
/// depends on the topology, and the seconds for which each rank has computed.
pub fn simulate_by(
    code: &Code,
    settings: &Settings,
    play: impl FnOnce(&mut Meter) -> Outcome<(Run, Vec<f64>)>,
) -> Outcome<Run> {
    let (mut meter, mut journal) = (Meter::new(settings.limits), Journal::default());
    report_limit(set_up(code, settings, &mut meter, &mut journal).and_then(|Stage { mut topology, .. }| {
        let (placement, (run, computed)) = (place(&mut topology, settings)?, play(&mut meter)?);
        let mut machine = Machine::new(&topology, &placement, settings, None);
        machine.now = run.time;
        (0..).zip(computed).for_each(|(rank, seconds)| machine.note_computed(rank, seconds));
        let cost = Cost::of(&machine);
        let links = machine.network.into_usage(run.time, run.status == Status::Ok);
        let history = run.history.map(|history| without_network(history, &topology, &placement, run.time));
        let diagnostics = topology.notes.iter().map(Diagnostic::remark).chain(run.diagnostics).collect();
        Ok(Run { cost, journal, model: settings.model, topology, links, placement, history, diagnostics, ..run })
    }))
}

/// Completes the history of a run under LogGOPS, whose messages cross no link, and whose steps are planned ahead.
fn without_network(mut history: History, topology: &Topology, placement: &Placement, end: f64) -> History {
    let node = |rank: u32| topology.host_node(placement.hosts[rank as usize]);
    let passage = |message: &mut Message| {
        message.arrived = message.arrived.filter(|&arrived| arrived <= crate::base::arenas::end_of_instant(end));
        let (from, to, bytes, began) = (node(message.from), node(message.to), message.bytes, message.started);
        let route = Box::default();
        Passage {
            from,
            to,
            route,
            bytes,
            began,
            ended: began,
            bottleneck: None,
            alone: 0.0,
            is_queued: false,
            terms: None,
            course: None,
        }
    };
    let passages = history.messages.iter_mut().map(passage).collect();
    history.steps.iter_mut().for_each(|step| (step.start, step.end) = (step.start.min(end), step.end.min(end)));
    History { traffic: Traffic { passages, ..Traffic::default() }, ..history }
}

fn report_limit(outcome: Outcome<Run>) -> Outcome<Run> {
    match outcome {
        Ok(mut run)
            if run.status == Status::Ok && !(run.totals.bytes + run.cost.total() + run.cost.idle).is_finite() =>
        {
            let error = Diagnostic::limit("the run's bytes or cost are too large for a number");
            run.diagnostics.insert(0, error.help("look for a size or price with the wrong unit"));
            Ok(Run { status: Status::Limit, ..run })
        }
        Err(error) if error.severity == Severity::Limit => {
            Ok(Run { status: Status::Limit, diagnostics: vec![error], ..Run::default() })
        }
        outcome => outcome,
    }
}

/// The network as it is declared, before any of its events.
pub fn topology_of(code: &Code, settings: &Settings) -> Outcome<Topology> {
    let (mut meter, mut journal) = (Meter::new(settings.limits), Journal::default());
    Ok(set_up(code, settings, &mut meter, &mut journal)?.topology)
}

/// As [`topology_of`], and whether its events may change links.
#[cfg(feature = "cli")]
pub fn topology_and_changes(code: &Code, settings: &Settings) -> Outcome<(Topology, bool)> {
    let (mut meter, mut journal) = (Meter::new(settings.limits), Journal::default());
    let Stage { topology, timeline, .. } = set_up(code, settings, &mut meter, &mut journal)?;
    Ok((topology, timeline.may_change_links()))
}

/// What is made before any rank exists.
pub struct Stage<'c> {
    pub image: Image<'c>,
    pub topology: Topology,
    timeline: timeline::Timeline,
    /// The topology's stream.
    random: Stream,
    /// That of the constants, for those that a REPL's later inputs add.
    constants_random: Stream,
}

#[cfg(feature = "mpi")]
impl Stage<'_> {
    /// Refuses what only a simulated network can do.
    pub fn check_for_mpi(&self) -> Outcome<()> {
        support::check_for_mpi(&self.topology, &self.timeline)
    }
}

pub fn set_up<'c>(code: &'c Code, settings: &Settings, meter: &mut Meter, journal: &mut Journal) -> Outcome<Stage<'c>> {
    if settings.limits.time.is_nan() || settings.limits.time < 0.0 {
        return Err(Diagnostic::error(format!("the limit on time needs 0 or more, not {}", settings.limits.time)));
    }
    if settings.holds.is_some() && settings.model == Model::LogGp {
        return Err(Diagnostic::error("messages cannot be held under the loggp model")
            .help("use the flow, tcp or packet model"));
    }
    if settings.faults.is_some() && settings.model == Model::LogGp {
        return Err(Diagnostic::error("ranks cannot crash, and messages cannot be lost, under the loggp model")
            .help("use the flow, tcp or packet model"));
    }
    if settings.loggp.is_some() && settings.model != Model::LogGp {
        return Err(Diagnostic::error("--loggp sets parameters that this model does not have")
            .help("leave out --loggp, or choose --model loggp"));
    }
    if !(0.0..=Settings::LARGEST_TOLERANCE).contains(&settings.tolerance) {
        let largest = Settings::LARGEST_TOLERANCE;
        return Err(Diagnostic::error(format!(
            "the tolerance needs to be from 0 to {largest}, not {}",
            settings.tolerance
        )));
    }
    if settings.tolerance > 0.0 && !settings.shares_links() {
        return Err(Diagnostic::error("--tolerance is for the flow and tcp models, which share links by rates")
            .help("leave out --tolerance, or choose one of those models"));
    }
    journal.metrics.samples = settings.keeps_samples.then(Vec::new);
    let (mut image, mut constants_random) = (Image::new(code, settings.seed), Stream::for_constants(settings.seed));
    constants::evaluate(&mut image, &mut constants_random, &settings.params, meter, journal)?;
    let mut random = Stream::for_topology(settings.seed);
    let mut script = Script { image: &image, meter, journal, random: &mut random, now: None };
    let (topology, timeline) = construction::build(&mut script, settings.topology.as_deref(), settings.ranks)?;
    if settings.model == Model::LogGp {
        support::check_for_loggp(&topology, &timeline)?;
    }
    journal.files_read.extend(topology.files.iter().chain(&settings.hostfile).cloned());
    Ok(Stage { image, topology, timeline, random, constants_random })
}

pub fn program_of(code: &Code) -> Outcome<u32> {
    code.program.ok_or_else(|| {
        Diagnostic::error("there is nothing to run").help("add `program { ... }`, which runs on every rank")
    })
}

/// Adds any notes on the hostfile to the topology's.
pub fn place(topology: &mut Topology, settings: &Settings) -> Outcome<Placement> {
    let (slots, limits) = match &settings.hostfile {
        Some(path) => {
            let hostfile = hostfile::read(path, topology, settings.hostfile_rule)?;
            topology.notes.extend(hostfile.notes);
            (hostfile.slots, hostfile.limits)
        }
        None => (Placement::declared_slots(topology), RankLimits::default()),
    };
    let mut random = Stream::for_placement(settings.seed);
    Placement::new(topology, &slots, limits, settings.ranks, settings.mapping, |count| random.below(count))
}
