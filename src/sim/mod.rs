//! A whole simulated run: constants, topology, ranks and the event loop.

mod constants;
mod construction;
mod cores;
mod cost;
mod engine;
mod fabrics;
mod machine;
mod profiles;
mod script;
mod statements;
mod timeline;

pub use cost::Cost;
use engine::{Ending, Engine};
use machine::Machine;
use script::Script;

use crate::diagnostic::{Diagnostic, Outcome, Severity};
use crate::ir::Code;
use crate::net::{LinkUsage, Model};
use crate::record::{History, Journal};
use crate::runtime::{Remains, Runtime, Totals};
use crate::topology::{Mapping, Placement, Topology};
use crate::vm::random::Stream;
use crate::vm::{Image, Limits, Meter};

/// No rank takes less memory, so a run that cannot afford this much for each is refused at once.
const BYTES_A_RANK: f64 = 200.0;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub ranks: Option<u32>,
    pub params: Vec<(String, String)>,
    pub topology: Option<String>,
    pub hostfile: Option<std::path::PathBuf>,
    pub mapping: Mapping,
    pub model: Model,
    pub seed: u64,
    pub eager_limit: Option<f64>,
    pub limits: Limits,
    /// Whether the run is to leave a [`History`].
    pub keeps_history: bool,
}

pub struct Progress {
    pub time: f64,
    pub ranks_ended: usize,
    pub ranks: usize,
    pub messages: u64,
}

pub type ProgressHook<'h> = &'h dyn Fn(Progress);

/// How a run ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// Every rank ended.
    #[default]
    Ok,
    /// An error, or a failed `assert`.
    Failed,
    /// Every unfinished rank was blocked for good.
    Deadlock,
    /// The run reached a limit on steps, time, memory, depth or size.
    Limit,
}

/// All that a run leaves behind.
#[derive(Default)]
pub struct Run {
    pub status: Status,
    pub time: f64,
    pub finish: Vec<Option<f64>>,
    pub totals: Totals,
    pub cost: Cost,
    pub journal: Journal,
    pub topology: Topology,
    pub links: Vec<LinkUsage>,
    pub placement: Placement,
    pub history: Option<History>,
    /// The error that ended it, or else its warnings.
    pub diagnostics: Vec<Diagnostic>,
}

/// An error means that the input is bad, and that no rank has run.
pub fn simulate(code: &Code, settings: &Settings, progress: Option<ProgressHook>) -> Outcome<Run> {
    match set_up_and_run(code, settings, progress) {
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

/// What is made before any rank exists.
struct Stage<'c> {
    image: Image<'c>,
    topology: Topology,
    timeline: timeline::Timeline,
    /// The topology's stream.
    random: Stream,
}

fn set_up<'c>(code: &'c Code, settings: &Settings, meter: &mut Meter, journal: &mut Journal) -> Outcome<Stage<'c>> {
    let image = constants::evaluate(code, settings.seed, &settings.params, meter, journal)?;
    let mut random = Stream::for_topology(settings.seed);
    let mut script = Script { image: &image, meter, journal, random: &mut random, now: None };
    let (topology, timeline) = construction::build(&mut script, settings.topology.as_deref(), settings.ranks)?;
    journal.files_read.extend(topology.files.iter().chain(&settings.hostfile).cloned());
    Ok(Stage { image, topology, timeline, random })
}

pub fn place(topology: &Topology, settings: &Settings) -> Outcome<Placement> {
    let slots = match &settings.hostfile {
        Some(path) => crate::formats::hostfile::read(path, topology)?,
        None => Placement::declared_slots(topology),
    };
    let mut random = Stream::for_placement(settings.seed);
    Placement::new(topology, &slots, settings.ranks, settings.mapping, |count| random.below(count))
}

fn set_up_and_run(code: &Code, settings: &Settings, progress: Option<ProgressHook>) -> Outcome<Run> {
    let no_program =
        || Diagnostic::error("there is nothing to run").help("add `program { ... }`, which runs on every rank");
    let program = code.program.ok_or_else(no_program)?;
    if settings.ranks == Some(0) {
        return Err(Diagnostic::error("a run needs at least one rank"));
    }
    let (mut meter, mut journal) = (Meter::new(settings.limits), Journal::default());
    let Stage { image, topology, timeline, random } = set_up(code, settings, &mut meter, &mut journal)?;
    let placement = place(&topology, settings)?;
    let ranks = placement.hosts.len() as u32;
    meter.check_memory(f64::from(ranks) * (BYTES_A_RANK + 16.0 * code.variables.len() as f64))?;

    let machine = Machine::new(&topology, &placement, settings.model, progress.map(|hook| hook as ProgressHook));
    let mut runtime = Runtime::new(machine, &image, meter, journal, ranks, settings.eager_limit);
    if settings.keeps_history {
        runtime.keep_history();
        runtime.world.network.keep_history();
    }
    let mut engine = Engine::new(runtime, &image, timeline, random);
    let (status, diagnostics) = match engine.run(program) {
        Ok(Ending::Finished) => (Status::Ok, engine.runtime.warnings()),
        Ok(Ending::Deadlock(report)) => (Status::Deadlock, vec![report]),
        Err(error) if error.severity == Severity::Limit => (Status::Limit, vec![error]),
        Err(error) => (Status::Failed, vec![error]),
    };

    let diagnostics = topology.notes.iter().map(Diagnostic::remark).chain(diagnostics).collect();
    let cost = Cost::of(&engine.runtime.world, &placement);
    let Remains { world: Machine { now: time, mut network, .. }, mut journal, totals, finish, history } =
        { engine }.runtime.into_remains();
    journal.lines.sort_by(|a, b| a.time.total_cmp(&b.time).then(a.rank.cmp(&b.rank)));
    let traffic = network.take_traffic(&topology.links, time);
    let history = history.zip(traffic).map(|(history, traffic)| History { traffic, ..history });
    let links = network.into_usage(time);
    Ok(Run { status, time, finish, totals, cost, journal, topology, links, placement, history, diagnostics })
}
