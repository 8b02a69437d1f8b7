//! A run over real MPI. Each process holds one rank, and rank 0 gathers the report.

mod driver;
mod overseer;
mod summary;
mod transport;
mod wire;
mod world;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use driver::Driver;
use summary::Part;
use transport::Received;
pub use transport::Transport;
use world::RealWorld;

use crate::base::diagnostic::{Diagnostic, Outcome, Severity};
use crate::lang::env::{Limits, Meter};
use crate::lang::ir::Code;
use crate::network::topology::Placement;
use crate::ranks::log::Journal;
use crate::ranks::{Remains, Runtime, World};
use crate::worlds::sim::{self, Machine, Run, Settings, Stage, Status};

/// The MPI tags.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Channel {
    Message,
    /// A rank's [`overseer::Bulletin`] to rank 0. `Question` is rank 0's request for a fresh one.
    Bulletin,
    Question,
    Stop,
    /// After the stop: rank 0's request for a rank's part of the report, and the reply.
    Part,
    /// Rank 0's permission to exit, sent once it has all parts of the report.
    Leave,
}

/// Broadcasts `status` on `channel` to all ranks, this one included.
fn announce(transport: &mut Transport, channel: Channel, status: Status) {
    (0..transport.ranks).for_each(|rank| transport.send(rank, channel as i32, wire::encode(&status), None));
}

/// Every process calls this, with the same code and settings, and only rank 0 gets the run. An error means that no
/// rank has run; processes that could have gone on then get None.
pub fn run(transport: &mut Transport, code: &Code, settings: &Settings) -> Outcome<Option<Run>> {
    let interrupt: &'static AtomicBool = Box::leak(Box::default());
    let mut meter = Meter::new(Limits { interrupt: Some(interrupt), ..settings.limits });
    let mut journal = Journal::default();
    let prepared = prepare(transport, code, settings, &mut meter, &mut journal);
    let all_are_ready = transport.all_agree(prepared.is_ok());
    let (program, Stage { image, topology, .. }, placement) = prepared?;
    if !all_are_ready {
        return Ok(None);
    }
    let (rank, ranks, host) = (transport.rank, transport.ranks, transport.host_name());
    let declared = Machine::new(&topology, &placement, settings, None);
    transport.all_agree(true);
    let (outbox, departed, received) = (Vec::new(), Vec::new(), VecDeque::new());
    let world = RealWorld { transport, declared, start: Instant::now(), outbox, departed, received, interrupt };
    let mut own_journal = Journal::default();
    own_journal.metrics.samples = settings.keeps_samples.then(Vec::new);
    let mut driver = Driver::new(Runtime::new(world, &image, meter, own_journal, ranks));
    let outcome = driver.run(program);
    let unread = std::mem::take(&mut driver.runtime.world.received);
    let part = own_part({ driver }.runtime, outcome, rank, host, interrupt);
    let Some(parts) = gather(transport, &part, unread)? else { return Ok(None) };
    let diagnostics = topology.notes.iter().map(Diagnostic::remark).collect();
    Ok(Some(summary::merge(Run { journal, topology, placement, diagnostics, ..Run::default() }, parts)))
}

fn prepare<'c>(
    transport: &Transport,
    code: &'c Code,
    settings: &Settings,
    meter: &mut Meter,
    journal: &mut Journal,
) -> Outcome<(u32, Stage<'c>, Placement)> {
    if let Some(ranks) = settings.ranks.filter(|&ranks| ranks != transport.ranks) {
        return Err(Diagnostic::error(format!("-n asks for {ranks} ranks, but MPI has started {}", transport.ranks))
            .help(format!("start it as `mpirun -n {ranks} gcs run ...`")));
    }
    let settings = Settings { ranks: Some(transport.ranks), ..settings.clone() };
    let (program, mut stage) = (sim::program_of(code)?, sim::set_up(code, &settings, meter, journal)?);
    stage.check_for_mpi()?;
    let placement = sim::place(&mut stage.topology, &settings)?;
    Ok((program, stage, placement))
}

fn own_part(
    runtime: Runtime<RealWorld>,
    outcome: Outcome<Status>,
    rank: u32,
    host: String,
    interrupt: &AtomicBool,
) -> Part {
    let (stopped, has_ended) = (runtime.world.now(), runtime.has_ended(rank));
    let (status, diagnostics) = match outcome {
        Ok(Status::Ok) => (Status::Ok, runtime.warnings()),
        Ok(Status::Deadlock) if !has_ended => (Status::Deadlock, vec![runtime.deadlock(Default::default())]),
        Err(error) if !interrupt.load(Ordering::Relaxed) => {
            let status = if error.severity == Severity::Limit { Status::Limit } else { Status::Failed };
            announce(runtime.world.transport, Channel::Stop, status);
            (status, vec![error])
        }
        _ => (Status::Ok, Vec::new()),
    };
    let Remains { journal, totals, phases, finish, .. } = runtime.into_remains();
    Part {
        host,
        status,
        diagnostics,
        time: finish[rank as usize].unwrap_or(stopped),
        has_ended,
        totals,
        phases,
        lines: journal.lines.into_iter().map(|line| (line.time, line.text)).collect(),
        metrics: journal.metrics.tallies.into_iter().map(|(name, tally)| (name, Arc::unwrap_or_clone(tally))).collect(),
        samples: journal.metrics.samples.unwrap_or_default(),
        algorithms: journal.algorithms.into_iter().collect(),
    }
}

/// Polls until `count` messages have come on `channel` and all of this rank's sends have completed. Returns those
/// messages in order of sender, and drops all others.
fn collect(transport: &mut Transport, channel: Channel, count: u32, received: &mut VecDeque<Received>) -> Vec<Vec<u8>> {
    let mut found = Vec::new();
    while found.len() < count as usize || transport.is_sending() {
        transport.poll(&mut Vec::new(), received);
        found.extend(received.drain(..).filter(|it| it.tag == channel as i32));
        std::thread::sleep(Duration::from_micros(50));
    }
    found.sort_by_key(|it| it.from);
    found.into_iter().map(|it| it.bytes).collect()
}

/// Gathers every rank's part of the report on rank 0. No rank exits while another still needs it to receive.
fn gather(transport: &mut Transport, own: &Part, mut unread: VecDeque<Received>) -> Outcome<Option<Vec<Part>>> {
    if transport.rank > 0 {
        collect(transport, Channel::Part, 1, &mut unread);
        transport.send(0, Channel::Part as i32, wire::encode(own), None);
        collect(transport, Channel::Leave, 1, &mut unread);
        return Ok(None);
    }
    let (others, count) = (1..transport.ranks, transport.ranks - 1);
    others.clone().for_each(|rank| transport.send(rank, Channel::Part as i32, Vec::new(), None));
    let parts = collect(transport, Channel::Part, count, &mut unread);
    others.for_each(|rank| transport.send(rank, Channel::Leave as i32, Vec::new(), None));
    collect(transport, Channel::Leave, 0, &mut unread);
    [wire::encode(own)].iter().chain(&parts).map(|bytes| wire::decode(bytes)).collect::<Outcome<_>>().map(Some)
}
