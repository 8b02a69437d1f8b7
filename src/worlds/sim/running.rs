//! The engine of a run: how it is made, and what is made of it at the end.

use std::path::PathBuf;

use super::engine::{Ending, Engine};
use super::timeline::Timeline;
use super::{Machine, ProgressHook, Run, Settings, Stage, Status, place, program_of, set_up, support, without_network};
use crate::base::diagnostic::{Diagnostic, Outcome, Severity, counted};
use crate::lang::env::{Image, Meter, Stream};
use crate::lang::ir::Code;
use crate::network::Model;
use crate::network::topology::{Placement, Topology};
use crate::ranks::log::{History, Journal};
use crate::ranks::{Remains, Runtime};

/// No rank takes less memory, so a run that cannot afford this much for each is refused at once.
const BYTES_A_RANK: f64 = 200.0;
/// The steps of searching for routes that a run spends on finding unused links. `gcs topology` spends more.
const EFFORT_FOR_UNUSED_LINKS: usize = 300_000;

/// The network, and where the ranks run on it.
#[derive(Default)]
pub struct Ground {
    pub topology: Topology,
    pub placement: Placement,
}

/// What an engine starts with, besides the image and the ground that it borrows.
pub(super) struct Start {
    pub program: u32,
    meter: Meter,
    journal: Journal,
    timeline: Timeline,
    random: Stream,
    pub constants_random: Stream,
}

pub(super) fn run(
    code: &Code,
    settings: &Settings,
    progress: Option<ProgressHook>,
    note_file: impl FnMut(&PathBuf),
) -> Outcome<Run> {
    let (image, ground, start) = prepare(code, settings)?;
    start.journal.files_read.iter().for_each(note_file);
    let program = start.program;
    let mut engine = start.engine(&image, &ground, settings, progress.map(|hook| hook as ProgressHook));
    let ending = engine.start(program).and_then(|()| engine.finish());
    let run = conclude(engine, ending, &ground, settings);
    Ok(Run { topology: ground.topology, placement: ground.placement, ..run })
}

/// Evaluates the constants, builds the network and places the ranks.
pub(super) fn prepare<'c>(code: &'c Code, settings: &Settings) -> Outcome<(Image<'c>, Ground, Start)> {
    let program = program_of(code)?;
    if settings.ranks == Some(0) {
        return Err(Diagnostic::error("a run needs at least one rank"));
    }
    let (mut meter, mut journal) = (Meter::new(settings.limits), Journal::default());
    let Stage { image, mut topology, timeline, random, constants_random } =
        set_up(code, settings, &mut meter, &mut journal)?;
    let placement = place(&mut topology, settings)?;
    let ranks = placement.hosts.len() as u32;
    let bytes = f64::from(ranks) * (BYTES_A_RANK + 16.0 * code.variables.len() as f64);
    meter.check_memory(bytes).map_err(|error| too_many_ranks(error, ranks))?;
    Ok((image, Ground { topology, placement }, Start { program, meter, journal, timeline, random, constants_random }))
}

/// Rewords a lack of memory that shows before any rank has run.
pub(super) fn too_many_ranks(error: Diagnostic, ranks: u32) -> Diagnostic {
    error
        .prefix(&format!("with {}, ", counted(ranks as usize, "rank")))
        .help("ask for fewer with -n, or raise --max-memory")
}

impl Start {
    pub(super) fn engine<'e>(
        self,
        image: &'e Image<'e>,
        Ground { topology, placement }: &'e Ground,
        settings: &Settings,
        progress: Option<ProgressHook<'e>>,
    ) -> Engine<'e> {
        let machine = Machine::new(topology, placement, settings, progress);
        let mut runtime = Runtime::new(machine, image, self.meter, self.journal, placement.hosts.len() as u32);
        if settings.keeps_history || settings.holds.is_some() || settings.faults.is_some() {
            runtime.observe(settings.holds.as_ref());
        }
        if settings.keeps_history {
            runtime.world.network.keep_history();
        }
        if settings.faults.is_some() || support::needs_watching(topology, &self.timeline) {
            runtime.world.watch_for_failures(settings.seed);
            runtime.expect_failures();
        }
        settings.faults.iter().for_each(|faults| runtime.inject(&faults.injections));
        let mut engine = Engine::new(runtime, image, self.timeline, self.random);
        engine.restart_after = settings.faults.as_ref().and_then(|faults| faults.restart_after);
        engine
    }
}

/// The run of an engine that has stopped, without its topology and placement, which the caller owns.
pub(super) fn conclude(engine: Engine, ending: Outcome<Ending>, ground: &Ground, settings: &Settings) -> Run {
    let Ground { topology, placement } = ground;
    let (status, diagnostics) = match ending {
        Ok(Ending::Finished) => (Status::Ok, engine.runtime.warnings()),
        Ok(Ending::Deadlock(report)) => (Status::Deadlock, vec![report]),
        Err(error) if error.severity == Severity::Limit => (Status::Limit, vec![error]),
        Err(error) => (Status::Failed, vec![engine.with_last_restart(error)]),
    };
    let of_packets = engine.runtime.world.warnings_of_packets().filter(|_| status == Status::Ok);
    let (time, cost) = engine.closing();
    let Remains {
        world: Machine { now, mut network, .. },
        mut journal,
        totals,
        phases,
        finish,
        casualties,
        history,
        order,
    } = { engine }.runtime.into_remains();
    journal.put_in_order();
    let (traffic, failures) = (network.take_traffic(&topology.links, now), network.take_failure_log());
    let history = history.zip(traffic).map(|(history, traffic)| match settings.model {
        Model::LogGp => without_network(history, topology, placement, time),
        _ if time < now => History { traffic, ..history }.until(time),
        _ => History { traffic, ..history },
    });
    let links = network.into_usage(time, status == Status::Ok);
    let is_idle = |link: u32| settings.model != Model::LogGp && links[link as usize].messages == 0;
    let unused = support::note_on_unused_links(topology, is_idle, EFFORT_FOR_UNUSED_LINKS);
    let missed = settings.faults.iter().flat_map(|faults| faults.warnings(&casualties.opportunities));
    let notes = topology.notes.iter().map(Diagnostic::remark).chain(unused).chain(missed);
    Run {
        diagnostics: notes.chain(diagnostics).chain(of_packets).collect(),
        status,
        time,
        finish,
        totals,
        phases: phases.until(time),
        cost,
        journal,
        model: settings.model,
        tolerance: settings.tolerance,
        links,
        history,
        order,
        casualties,
        failures: failures.until(time),
        ..Run::default()
    }
}
