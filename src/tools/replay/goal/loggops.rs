//! A schedule under LogGOPS, as LogGOPSim times it.
//!
//! An operation releases its dependents as soon as it *starts* on its processor. They are ready when their own
//! processor is free, which keeps them in order if they use the same one. A gcs script cannot express that, so no
//! driver is used.

use super::{Frontier, mark};
use crate::base::arenas::Slab;
use crate::base::diagnostic::{Diagnostic, Outcome, counted};
use crate::base::source::Sources;
use crate::formats::goal::{ANY, Event, Kind, Operation, Schedule};
use crate::lang::env::Meter;
use crate::ranks::Totals;
use crate::ranks::deadlock::{SHOWN_LINES, heading};
use crate::ranks::log::History;
use crate::ranks::log::history::{Blocked, Step, Wait, WaitKind};
use crate::ranks::matching::{ANY_SOURCE, ANY_TAG, Mailbox, Matcher, Pattern, Tag};
use crate::worlds::loggops::{Job, Moment, Parameters, Processors, Started, Unit, Work, seconds};
use crate::worlds::sim::{Progress, ProgressHook, Run, Status};

/// A posted receive, or a message that has been taken in, which is still waiting for its match.
#[derive(Clone, Copy)]
struct Unmatched {
    rank: u32,
    number: u32,
    since: f64,
}

struct Player<'s> {
    frontier: Frontier<'s>,
    sources: &'s Sources,
    processors: Processors<u32>,
    matcher: Matcher,
    mailboxes: Vec<Mailbox>,
    unmatched: Slab<Option<Unmatched>>,
    /// How many operations each rank has yet to end.
    left: Vec<u32>,
    /// The seconds that each rank has spent in `calc` operations.
    computed: Vec<f64>,
    totals: Totals,
    history: Option<History>,
}

/// Plays the schedule. Returns the run and each rank's seconds of computing, for [`crate::worlds::sim::simulate_by`].
pub fn play(
    schedule: &Schedule,
    sources: &Sources,
    parameters: Parameters,
    keeps_history: bool,
    meter: &mut Meter,
    progress: Option<ProgressHook>,
) -> Outcome<(Run, Vec<f64>)> {
    let count = |unit: fn(&Operation) -> u8| 1 + usize::from(schedule.operations.iter().map(unit).max().unwrap_or(0));
    let (ranks, cpus, nics) = (schedule.ranks.len(), count(|it| it.cpu), count(|it| it.nic));
    meter.check_memory((ranks * (cpus + 2 * nics) * size_of::<Moment>()) as f64)?;
    let mut player = Player {
        frontier: Frontier::new(schedule),
        sources,
        processors: Processors::new(parameters, ranks, cpus, nics),
        matcher: Matcher::default(),
        mailboxes: (0..ranks).map(|_| Mailbox::default()).collect(),
        unmatched: Slab::default(),
        left: schedule.ranks.iter().map(|own| own.len() as u32).collect(),
        computed: vec![0.0; ranks],
        totals: Totals::default(),
        history: keeps_history.then(History::default),
    };
    let limit = player.run(meter, progress).err();
    let computed = std::mem::take(&mut player.computed);
    Ok((player.into_run(limit), computed))
}

fn unit(rank: u32, operation: &Operation) -> Unit {
    Unit { rank, cpu: operation.cpu, nic: operation.nic }
}

impl<'s> Player<'s> {
    fn operation(&self, number: u32) -> &'s Operation {
        &self.frontier.schedule.operations[number as usize]
    }

    fn run(&mut self, meter: &mut Meter, progress: Option<ProgressHook>) -> Outcome<()> {
        self.submit_freed();
        while !self.processors.is_idle() {
            let Some(started) = self.processors.try_next(self.history.as_mut(), |_| true) else { continue };
            let (time, place) =
                (seconds(started.end.time), self.sources.span_of(mark(self.operation(started.job.name))));
            meter.check_time(time).map_err(|error| error.at(place))?;
            meter.fuel -= 1;
            meter.note_allocation(if self.history.is_some() { 3 * size_of::<Step>() } else { 0 });
            if meter.is_due() {
                meter.check().map_err(|error| error.at(place))?;
                let (ranks, ranks_ended) = (self.left.len(), self.left.iter().filter(|&&left| left == 0).count());
                progress.inspect(|hook| hook(Progress { time, ranks_ended, ranks, messages: self.totals.messages }));
            }
            self.follow(started);
            self.submit_freed();
        }
        Ok(())
    }

    fn submit_freed(&mut self) {
        let operations = &self.frontier.schedule.operations;
        for (rank, name) in self.frontier.take_freed() {
            let operation = &operations[name as usize];
            let work = match operation.kind {
                Kind::Send => Work::Send { to: operation.peer, bytes: operation.amount },
                Kind::Recv => Work::Post,
                Kind::Calc => Work::Calc { duration: operation.amount },
            };
            let (unit, place) = (unit(rank, operation), Some(self.sources.span_of(mark(operation))));
            let (ready, turn) = (self.processors.processor_free(unit), self.processors.next_turn());
            self.processors.submit(Job { name, unit, work, ready, place }, turn);
        }
    }

    fn follow(&mut self, Started { job: Job { name: number, unit, work, .. }, start, end }: Started<u32>) {
        let (rank, operation, busy) = (unit.rank, self.operation(number), seconds(end.time - start.time));
        if !matches!(work, Work::Take { .. }) {
            self.frontier.note(rank, number, Event::Start);
        }
        let takes_any_tag = operation.tag == ANY && operation.kind == Kind::Recv;
        let tag = if takes_any_tag { ANY_TAG } else { Tag::int(operation.tag.into()) };
        let mut park = |rank| self.unmatched.insert(Some(Unmatched { rank, number, since: start.time }));
        match work {
            Work::Calc { .. } => {
                self.totals.computing += busy;
                self.computed[rank as usize] += busy;
                return self.end(rank, number);
            }
            Work::Send { bytes, .. } => {
                (self.totals.messages, self.totals.bytes) = (self.totals.messages + 1, self.totals.bytes + bytes);
                if !self.awaits_match(number) {
                    self.end(rank, number);
                }
            }
            Work::Take { from: source, .. } => {
                let (slot, mailbox) = (park(source), &mut self.mailboxes[rank as usize]);
                self.matcher.register(mailbox, slot, Pattern { context: 0, tag, source });
                self.matcher.make_available(mailbox, slot);
            }
            Work::Post => {
                let (slot, source) = (park(rank), if operation.peer == ANY { ANY_SOURCE } else { operation.peer });
                self.matcher.post(&mut self.mailboxes[rank as usize], slot, Pattern { context: 0, tag, source });
            }
        }
        self.totals.communicating += busy;
        while let Some((receive, message)) = self.matcher.matches.pop() {
            let [Some(receive), Some(send)] = [receive, message].map(|slot| self.unpark(slot)) else { continue };
            if self.awaits_match(send.number) {
                self.processors.hold(Unit { rank: send.rank, ..unit }, start);
                self.end(send.rank, send.number);
            }
            self.end(rank, receive.number);
            if receive.since < start.time {
                self.record_wait(receive, end.time, end.step);
            }
        }
    }

    fn unpark(&mut self, slot: u32) -> Option<Unmatched> {
        self.unmatched.release(slot);
        self.unmatched[slot].take()
    }

    fn awaits_match(&self, send: u32) -> bool {
        self.operation(send).amount > self.processors.parameters.eager_bytes
    }

    fn end(&mut self, rank: u32, number: u32) {
        self.left[rank as usize] -= 1;
        self.frontier.note(rank, number, Event::End);
    }

    fn record_wait(&mut self, Unmatched { rank, number, since }: Unmatched, end: f64, cause: Option<u32>) {
        let operation = self.operation(number);
        let kind = if operation.kind == Kind::Send { WaitKind::Send } else { WaitKind::Recv };
        let (place, start, end) = (Some(self.sources.span_of(mark(operation))), seconds(since), seconds(end));
        self.history.iter_mut().for_each(|history| history.waits.push(Wait { kind, rank, place, start, end, cause }));
    }

    fn blocked(&self, &Unmatched { rank, number, .. }: &Unmatched) -> Blocked {
        let operation = self.operation(number);
        let need = if operation.kind == Kind::Send { "a receive" } else { "a message" };
        let peer = Some(operation.peer).filter(|&peer| peer != ANY);
        Blocked { rank, need, peer, place: Some(self.sources.span_of(mark(operation))) }
    }

    fn into_run(mut self, limit: Option<Diagnostic>) -> Run {
        let finishes: Vec<Moment> = (0..self.left.len() as u32).map(|rank| self.processors.finish(rank)).collect();
        let last = finishes.iter().copied().fold(Moment::default(), Moment::or_later);
        let mut unmatched: Vec<Unmatched> = self.unmatched.slots().iter().flatten().copied().collect();
        unmatched.sort_by_key(|it| (it.rank, it.number));
        let is_waiting = |it: &Unmatched| self.operation(it.number).kind == Kind::Recv || self.awaits_match(it.number);
        let (waiting, unreceived): (Vec<_>, Vec<_>) = unmatched.into_iter().partition(is_waiting);
        let (status, diagnostic) = match limit {
            Some(limit) => (Status::Limit, Some(limit)),
            None if waiting.is_empty() => (Status::Ok, self.warning(&unreceived)),
            None => (Status::Deadlock, Some(self.deadlock(&waiting, &unreceived, last.time))),
        };
        let blocked = waiting.iter().map(|wait| self.blocked(wait)).collect();
        waiting.into_iter().for_each(|wait| self.record_wait(wait, last.time, None));
        let finish = finishes.iter().zip(&self.left).map(|(it, &left)| (left == 0).then_some(seconds(it.time)));
        Run {
            status,
            time: seconds(last.time),
            finish: finish.collect(),
            totals: self.totals,
            history: self.history.map(|history| History { last_step: last.step, blocked, ..history }),
            diagnostics: diagnostic.into_iter().collect(),
            ..Run::default()
        }
    }

    fn warning(&self, unreceived: &[Unmatched]) -> Option<Diagnostic> {
        let (first, count) = (unreceived.first()?, counted(unreceived.len(), "message"));
        let operation = self.operation(first.number);
        let warning = Diagnostic::warning(format!("nobody received {count}")).label(
            self.sources.span_of(mark(operation)),
            format!("from rank {} to rank {}", first.rank, operation.peer),
        );
        Some(warning.help("add a `recv` for it, with the same tag"))
    }

    fn deadlock(&self, waiting: &[Unmatched], unreceived: &[Unmatched], time: f64) -> Diagnostic {
        let blocked = self.left.iter().filter(|&&left| left > 0).count();
        let mut report = heading(Some(seconds(time)), blocked, self.left.len());
        for &Unmatched { rank, number, .. } in waiting.iter().take(SHOWN_LINES) {
            let operation = self.operation(number);
            let what = match (operation.kind, operation.peer) {
                (Kind::Send, peer) => format!("rank {peer} to receive"),
                (_, ANY) => "a message from any rank".to_string(),
                (_, peer) => format!("a message from rank {peer}"),
            };
            report = report.label(self.sources.span_of(mark(operation)), format!("rank {rank} waits for {what}"));
        }
        if waiting.len() > SHOWN_LINES {
            report = report.note(format!("ranks wait at {} more", counted(waiting.len() - SHOWN_LINES, "operation")));
        }
        if let Some(first) = unreceived.first() {
            let (count, line) = (counted(unreceived.len(), "message"), self.operation(first.number).line);
            report = report.note(format!("no receive has matched {count}, such as that of line {line}"));
        }
        report.help(match waiting.iter().any(|it| self.operation(it.number).kind == Kind::Send) {
            true => "above S a `send` waits for its `recv`; let the `recv` not require it, or raise S in --loggp",
            false => "each `recv` needs a `send` with its source and tag, which does not itself wait for that `recv`",
        })
    }
}
