//! What the starts and ends of jobs do to messages and tasks.

use super::{End, Held, Owner, Runtime, end_computing, scheduler};
use crate::base::diagnostic::Outcome;
use crate::network::MessageId;
use crate::ranks::Fate;
use crate::worlds::loggops::{Job, Moment, Started, Work, seconds};

/// Ends the jobs that are due by `limit`, and says whether a message has arrived.
pub fn end_jobs(runtime: &mut Runtime, limit: f64) -> Outcome<bool> {
    let mut ends = Vec::new();
    scheduler(runtime).ends.take_due(limit, &mut ends);
    ends.retain(|end| !matches!(end.work, Work::Calc { .. }) || runtime.is_current(end.owner.ticket));
    ends.sort_by_key(|end| end.turn);
    for &End { owner: Owner { ticket, message }, rank, work, moment, turn } in &ends {
        let own = scheduler(runtime);
        (own.latest, own.under_way) = (own.latest.max(moment.time), own.under_way - 1);
        own.grant(rank, turn, own.latest);
        runtime.set_cause(moment.step);
        match work {
            Work::Send { .. } => {
                *scheduler(runtime).has_left.at(message) = true;
                if !awaits_match(runtime, message) {
                    runtime.complete_send(message);
                }
            }
            Work::Take { .. } => {
                let is_available = awaits_match(runtime, message);
                runtime.arrive(message, is_available)?;
            }
            // A job that ended earlier in this instant cancelled this computation, and `interrupt` has already taken it
            // off `under_way`.
            _ if !runtime.is_current(ticket) => scheduler(runtime).under_way += 1,
            _ => {
                end_computing(runtime, rank, moment.time);
                runtime.finish(ticket.activity);
            }
        }
    }
    Ok(ends.iter().any(|end| matches!(end.work, Work::Take { .. })))
}

/// Starts the jobs that are due by `limit`, but stops when a ready task or a job's end has to be handled first. Returns
/// whether a rank has begun to take in a message.
pub fn start_jobs(runtime: &mut Runtime, limit: f64) -> Outcome<bool> {
    let mut has_moved = false;
    while !runtime.has_ready_tasks()
        && scheduler(runtime).ends.next_time() > limit
        && seconds(scheduler(runtime).processors.next_time()) <= limit
    {
        if let Some(started) = try_next(runtime) {
            has_moved |= matches!(started.job.work, Work::Take { .. });
            begin_job(runtime, started)?;
        }
    }
    Ok(has_moved)
}

/// Starts the first job of the agenda on its processor, unless it has to wait or has been cancelled.
fn try_next(runtime: &mut Runtime) -> Option<Started<Owner>> {
    let (machine, is_current, chronicler) = runtime.split();
    let scheduler = &mut machine.loggops.as_mut()?.scheduler;
    let is_wanted =
        |job: &Job<Owner>| matches!(job.work, Work::Take { .. } | Work::Post) || is_current(job.name.ticket);
    let started = scheduler.processors.try_next(chronicler.map(|it| &mut it.history), is_wanted)?;
    scheduler.latest = scheduler.latest.max(started.start.time);
    Some(started)
}

fn begin_job(runtime: &mut Runtime, Started { job, start, end }: Started<Owner>) -> Outcome<()> {
    let (Job { name: owner, work, .. }, rank) = (job, job.unit.rank);
    runtime.meter.fuel -= 1;
    runtime.set_cause(start.step);
    let mut turn = scheduler(runtime).processors.next_turn();
    match work {
        Work::Post => {
            let_through(runtime, rank, start);
            return Ok(());
        }
        Work::Calc { .. } => {
            runtime.note_computing(rank, true);
            scheduler(runtime).queue(rank).computing = Some((owner.ticket, start));
        }
        Work::Send { .. } => runtime.start_message(owner.message),
        Work::Take { from, .. } => {
            if awaits_match(runtime, owner.message) {
                runtime.make_available(owner.message)?;
            }
            // When sender and receiver resume together, the lower rank gets the earlier turn.
            if from < rank {
                turn = scheduler(runtime).processors.next_turn();
            }
        }
    }
    let scheduler = scheduler(runtime);
    scheduler.under_way += 1;
    scheduler.ends.schedule(seconds(end.time), End { owner, rank, work, moment: end, turn });
    Ok(())
}

/// Called when a receive's `Post` job has run. Releases the work held behind it, up to the rank's next receive.
fn let_through(runtime: &mut Runtime, rank: u32, now: Moment) {
    scheduler(runtime).grant_next(rank, now.time);
    while let Some(held) = scheduler(runtime).queue(rank).held.pop_front() {
        match held {
            Held::Sender { owner: Owner { ticket, message: id }, from, serial } if runtime.is_current(ticket) => {
                scheduler(runtime).grant_next(from, now.time);
                if from < rank {
                    scheduler(runtime).grant_next(rank, now.time);
                }
                if runtime.message(id).serial == serial && !*scheduler(runtime).has_left.at(id) {
                    runtime.attach_sender(id, ticket.activity);
                } else {
                    runtime.finish(ticket.activity);
                }
            }
            Held::Sender { .. } => {}
            Held::Job(job) => {
                scheduler(runtime).enqueue(Job { ready: job.ready.or_later(now), ..job });
                if let Work::Post = job.work {
                    return;
                }
            }
        }
    }
    scheduler(runtime).queue(rank).posting = None;
}

/// Whether the message is above the eager limit S and still unmatched, so that its sender waits for a receive.
fn awaits_match(runtime: &mut Runtime, id: MessageId) -> bool {
    let eager_bytes = scheduler(runtime).parameters().eager_bytes;
    runtime.message(id).size > eager_bytes && runtime.message(id).fate == Fate::Unmatched
}
