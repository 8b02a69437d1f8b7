//! The history in Chrome's trace event format, which Perfetto and `chrome://tracing` show.
//!
//! Each rank is a process. The format lets a thread's slices only nest, so what overlaps goes to further threads.

use std::io::{Result, Write};

use serde_json::{Value, json};

use super::places::Places;
use super::{Report, failures};
use crate::base::source::Span;
use crate::ranks::log::History;
use crate::ranks::log::history::{StepKind, WaitKind};
use crate::worlds::sim::Run;

const MICROSECONDS: f64 = 1e6;

#[derive(Clone, Copy)]
enum Arrow {
    Starts(usize),
    Ends(usize),
    /// The message is lost, so its arrow is not drawn.
    Breaks(usize),
}

struct Slice {
    name: &'static str,
    rank: u32,
    place: Option<Span>,
    /// Start and end in whole nanoseconds, the finest resolution that trace viewers keep.
    times: [f64; 2],
    arrow: Option<Arrow>,
}

fn slices(run: &Run, history: &History) -> Vec<Slice> {
    let run_end = run.time;
    let slice = |name, rank, place, times: [f64; 2], arrow| {
        Some(Slice { name, rank, place, times: times.map(|time| (time * 1e9).round()), arrow })
    };
    let steps = history.steps.iter().filter_map(|step| {
        let name = match step.kind {
            StepKind::Compute => "compute",
            StepKind::Memory => "copy or reduction",
            StepKind::Sleep => "sleep",
            StepKind::Startup => "deployment",
            StepKind::Overhead | StepKind::Intake => "overhead",
            StepKind::Sending(_) | StepKind::Arriving(_) | StepKind::Gap | StepKind::Down => return None,
        };
        slice(name, step.rank, step.place, [step.start, step.end], None)
    });
    let waits = history.waits.iter().filter_map(|wait| {
        let name = match wait.kind {
            WaitKind::Send => return None,
            WaitKind::Recv => "recv",
            WaitKind::Await => "await",
            WaitKind::Protocol => "wait for the others",
            WaitKind::Barrier => "ideal barrier",
        };
        slice(name, wait.rank, wait.place, [wait.start, wait.end], None)
    });
    let messages = history.messages.iter().enumerate().flat_map(|(number, message)| {
        let (times, arrow) = ([message.started, message.departed.unwrap_or(run_end)], Some(Arrow::Starts(number)));
        let arrival = |time| slice("arrival", message.to, message.place, [time; 2], Some(Arrow::Ends(number)));
        let loss = |(time, _)| slice("lost", message.to, message.place, [time; 2], Some(Arrow::Breaks(number)));
        [
            slice("send", message.from, message.place, times, arrow),
            message.arrived.and_then(arrival),
            message.lost.and_then(loss),
        ]
    });
    let crashes = run.casualties.downtimes(run_end).filter_map(|(rank, times)| slice("down", rank, None, times, None));
    let mut slices: Vec<Slice> = steps.chain(waits).chain(crashes).chain(messages.flatten()).collect();
    slices.sort_by(|a, b| a.times[0].total_cmp(&b.times[0]));
    slices
}

/// A rank's trace threads: the free ones, and a min-heap of the busy ones by the time at which they become free.
#[derive(Clone, Default)]
struct Threads(std::collections::BTreeSet<usize>, std::collections::BinaryHeap<std::cmp::Reverse<(u64, usize)>>);

impl Threads {
    /// Assigns a slice to the lowest free thread. An empty slice holds it for 1ns, so that arrows can bind to it.
    fn take(&mut self, [start, end]: [f64; 2]) -> usize {
        let Threads(free, busy) = self;
        while let Some(&std::cmp::Reverse((_, thread))) = busy.peek().filter(|first| first.0.0 <= start as u64) {
            busy.pop();
            free.insert(thread);
        }
        let thread = free.pop_first().unwrap_or(busy.len());
        busy.push(std::cmp::Reverse((end.max(start + 1.0) as u64, thread)));
        thread
    }
}

impl Report {
    pub(crate) fn write_trace(&self, out: &mut dyn Write) -> Result<()> {
        let mut separator = "";
        write!(out, "{{\"displayTimeUnit\":\"ns\",\"traceEvents\":[")?;
        let mut emit = |event: Value| write!(out, "{}\n{event}", std::mem::replace(&mut separator, ","));
        if let Some(history) = &self.run.history {
            self.emit_ranks(history, &mut emit)?;
            self.emit_phases(&mut emit)?;
            self.emit_links(history, &mut emit)?;
            self.emit_failures(&mut emit)?;
        }
        writeln!(out, "\n]}}")
    }

    /// Emits the ranks' slices, message arrows and prints. Viewers take id 0 for the idle process or thread, so ids
    /// count from 1. Some bind an arrow only to slices of its own category, so all events share one category.
    fn emit_ranks(&self, history: &History, emit: &mut impl FnMut(Value) -> Result<()>) -> Result<()> {
        let (run, mut places) = (&self.run, Places::new(&self.findings.sources));
        for (pid, &host) in (1..).zip(&run.placement.hosts) {
            let name = format!("rank {} on {}", pid - 1, run.topology.host_name(host));
            emit(json!({ "ph": "M", "name": "process_name", "pid": pid, "args": { "name": name } }))?;
            emit(json!({ "ph": "M", "name": "process_sort_index", "pid": pid, "args": { "sort_index": pid } }))?;
        }
        let (ranks, mut threads) = (run.finish.len(), vec![Threads::default(); run.finish.len()]);
        for Slice { name, rank, place, times, arrow } in slices(run, history) {
            let (pid, line) = (rank as usize + 1, places.number(place));
            let (tid, ts) = (pid + ranks * threads[rank as usize].take(times), times[0] / 1e3);
            let mut args = json!({ "place": places.origin(line).place, "source": places.excerpt(line) });
            if let Some(Arrow::Starts(number) | Arrow::Ends(number) | Arrow::Breaks(number)) = arrow {
                let message = &history.messages[number];
                (args["from"], args["to"], args["bytes"]) =
                    (message.from.into(), message.to.into(), message.bytes.into());
                message.lost.into_iter().for_each(|(_, cause)| args["lost"] = cause.describe(&run.topology).into());
            }
            let dur = (times[1] - times[0]) / 1e3;
            emit(
                json!({ "ph": "X", "cat": "gcs", "name": name, "pid": pid, "tid": tid, "ts": ts, "dur": dur, "args": args }),
            )?;
            let (ph, id) = match arrow {
                Some(Arrow::Starts(number)) if history.messages[number].arrived.is_some() => ("s", number + 1),
                Some(Arrow::Ends(number)) => ("f", number + 1),
                _ => continue,
            };
            let mut flow =
                json!({ "ph": ph, "cat": "gcs", "name": "message", "id": id, "pid": pid, "tid": tid, "ts": ts });
            if ph == "f" {
                flow["bp"] = "e".into();
            }
            emit(flow)?;
        }
        for (rank, line) in run.journal.lines.iter().filter_map(|line| Some((line.rank? + 1, line))) {
            let (ts, args) = (line.time * MICROSECONDS, json!({ "text": line.text }));
            emit(
                json!({ "ph": "i", "s": "p", "cat": "gcs", "name": "print", "pid": rank, "tid": rank, "ts": ts, "args": args }),
            )?;
        }
        Ok(())
    }

    /// Emits a process with a slice for each span of time in which any rank was in a phase.
    fn emit_phases(&self, emit: &mut impl FnMut(Value) -> Result<()>) -> Result<()> {
        let (phases, pid, mut threads) = (&self.run.phases, i32::MAX / 2, Threads::default());
        let named = phases.by_name.keys().zip(phases.spans());
        let mut spans: Vec<_> = named.flat_map(|(name, all)| all.into_iter().map(move |span| (name, span))).collect();
        if spans.is_empty() {
            return Ok(());
        }
        spans.sort_by(|a, b| a.1[0].total_cmp(&b.1[0]));
        emit(json!({ "ph": "M", "name": "process_name", "pid": pid, "args": { "name": "phases" } }))?;
        spans.into_iter().try_for_each(|(name, span)| {
            let times = span.map(|time| (time * 1e9).round());
            let (tid, ts, dur) = (pid as usize + threads.take(times), times[0] / 1e3, (times[1] - times[0]) / 1e3);
            emit(json!({ "ph": "X", "cat": "gcs", "name": name, "pid": pid, "tid": tid, "ts": ts, "dur": dur }))
        })
    }

    /// Emits a process whose first thread marks reroutings and moved messages, and whose others hold the outages.
    fn emit_failures(&self, emit: &mut impl FnMut(Value) -> Result<()>) -> Result<()> {
        let (run, pid, mut threads) = (&self.run, i32::MAX - 1, Threads::default());
        if run.failures.outages.is_empty() {
            return Ok(());
        }
        // Below `pid`, the ids of its threads are far from those of the ranks'.
        let tid = |thread: usize| pid as usize - thread;
        emit(json!({ "ph": "M", "name": "process_name", "pid": pid, "args": { "name": "failures" } }))?;
        for outage in &run.failures.outages {
            let times = [outage.start, outage.end.unwrap_or(run.time)].map(|time| (time * 1e9).round());
            let (name, tid) =
                (format!("{} is down", run.topology.kind_and_name(outage.component).1), tid(1 + threads.take(times)));
            let (ts, dur) = (times[0] / 1e3, (times[1] - times[0]) / 1e3);
            emit(json!({ "ph": "X", "cat": "gcs", "name": name, "pid": pid, "tid": tid, "ts": ts, "dur": dur }))?;
        }
        for incident in failures::incidents(run).filter(|incident| matches!(incident.kind, "rerouting" | "move")) {
            let (name, ts, args) = (incident.kind, incident.time * MICROSECONDS, json!({ "text": incident.text }));
            emit(
                json!({ "ph": "i", "s": "p", "cat": "gcs", "name": name, "pid": pid, "tid": tid(0), "ts": ts, "args": args }),
            )?;
        }
        Ok(())
    }

    fn emit_links(&self, history: &History, emit: &mut impl FnMut(Value) -> Result<()>) -> Result<()> {
        let pid = i32::MAX;
        emit(json!({ "ph": "M", "name": "process_name", "pid": pid, "args": { "name": "links" } }))?;
        for (&(link, direction), rates) in &history.traffic.loads {
            let name = format!("{} {}", self.run.topology.link_name(link), ["forth", "back"][direction]);
            for &(time, rate) in rates {
                emit(
                    json!({ "ph": "C", "name": name, "pid": pid, "ts": time * MICROSECONDS, "args": { "B/s": rate } }),
                )?;
            }
        }
        Ok(())
    }
}
