//! Says who waits for what, when nothing can go on.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::activities::{Activity, Doing};
use super::matching::{ANY_SOURCE, ANY_TAG};
use super::messages::Stage;
use super::{Runtime, World};
use crate::diagnostic::{Diagnostic, counted, on_ranks};
use crate::source::Span;
use crate::units;
use crate::value::Value;

pub const SHOWN_LINES: usize = 6;
const SHOWN_RANKS: usize = 6;
const SHOWN_NEAR_MISSES: usize = 3;
/// How many waits, and messages for each, are searched for near misses.
const SEARCHED: usize = 1000;

/// A real run has no `time`.
pub fn heading(time: Option<f64>, blocked: usize, ranks: usize) -> Diagnostic {
    let when = time.map_or(String::new(), |time| format!(" at {}", units::show_time(time)));
    Diagnostic::error(format!("deadlock{when}: {blocked} of {} cannot go on", counted(ranks, "rank")))
}

pub(super) fn tag_clause(tag: &Value) -> String {
    if let Value::Int(0) = tag { String::new() } else { format!(" with tag {}", tag.excerpt()) }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Message,
    Receiver,
    Link,
    Cores,
    Task,
    OtherBodies,
}

struct Wait {
    activity: u32,
    rank: u32,
    need: Need,
    /// The rank that could end it, if only one could.
    peer: Option<u32>,
    span: Span,
    /// Whether it is a protocol's own wait, which matters only if the rank has no other.
    is_background: bool,
    /// Whether it is in an operation or task that the user's code has started with `async`.
    is_async: bool,
}

impl<W: World> Runtime<'_, W> {
    fn wait_of(&self, id: u32, activity: &Activity) -> Option<Wait> {
        let code = self.image.code;
        let (need, peer) = match activity.doing {
            Doing::Recv => (Need::Message, Some(self.matcher.receive(id).source).filter(|&it| it != ANY_SOURCE)),
            Doing::Send(message) if self.messages[message].stage == Stage::Waiting || self.uses_loggops() => {
                (Need::Receiver, Some(self.messages[message].to))
            }
            Doing::Send(_) | Doing::Receiving(_) => (Need::Link, None),
            Doing::Compute => (Need::Cores, None),
            Doing::AwaitAll { .. } | Doing::AwaitAny { .. } => (Need::Task, None),
            Doing::AwaitProtocol => (Need::OtherBodies, None),
            _ => return None,
        };
        let mut threads = self.ancestry(id).filter_map(|activity| activity.thread.as_ref());
        let is_background = threads.any(|thread| thread.protocol_of != crate::store::NONE);
        let is_async =
            !activity.is_main() && !is_background && !code.sources.file(code.span_at(activity.address)).is_library;
        let span = self.place_of_activity(id)?;
        Some(Wait { activity: id, rank: activity.rank, need, peer, span, is_background, is_async })
    }

    /// An operation that the library has started is placed at the user's call, which some task above it knows.
    pub(super) fn place_of_activity(&self, id: u32) -> Option<Span> {
        let (code, activity) = (self.image.code, &self.activities[id]);
        let own = Some(code.span_at(activity.address))
            .filter(|span| activity.thread.is_none() && !code.sources.file(*span).is_library);
        let mut threads = self.ancestry(id).filter_map(|activity| activity.thread.as_ref());
        own.or_else(|| self.recorded_place(id))
            .or_else(|| threads.find_map(|thread| thread.task.user_span(code).or(thread.origin)))
    }

    fn way_out_of(&self, waits: &[Wait], has_dead_parts: bool) -> String {
        let any = |need: Need, is_async: bool| waits.iter().any(|wait| wait.need == need && wait.is_async == is_async);
        let limit = if self.uses_loggops() { "LogGOPS's S" } else { "--eager-limit" };
        if has_dead_parts && (any(Need::Link, true) || any(Need::Cores, true)) {
            "give it capacity, or an `at` that restores it; a rank ends only after its tasks, so `cancel` one that it gives up"
                .into()
        } else if has_dead_parts {
            "give it capacity, or an `at` that restores it".into()
        } else if any(Need::Receiver, false) && self.playback.is_some() {
            format!("above {limit} a send waits for its receive; raise the limit to that of the MPI that was recorded")
        } else if any(Need::Receiver, false) {
            format!("above {limit} a `send` waits for its `recv`; start it with `async`, or let one side receive first")
        } else if any(Need::Receiver, true) {
            format!(
                "above {limit} a `send` waits for its `recv`, and its rank for the `send`; receive it, or `cancel` it"
            )
        } else {
            "each `recv` needs a `send` with its source, tag and group; all ranks of a group enter each collective"
                .into()
        }
    }

    /// Each rank's most telling waits, by rank.
    fn waits(&self) -> Vec<Wait> {
        let mut waits: Vec<Wait> =
            (0..).zip(self.activities.slots()).filter_map(|(id, it)| self.wait_of(id, it)).collect();
        let remoteness = |wait: &Wait| (wait.need == Need::Task, wait.is_background);
        waits.sort_by_key(|wait| (wait.rank, remoteness(wait), wait.span, wait.peer));
        let mut best = (crate::store::NONE, (false, false));
        waits.retain(|wait| {
            if best.0 != wait.rank {
                best = (wait.rank, remoteness(wait));
            }
            best.1 == remoteness(wait)
        });
        waits
    }

    /// `causes` are notes on dead links and hosts.
    pub fn deadlock(&self, causes: Vec<String>) -> Diagnostic {
        let waits = self.waits();
        let mut report = heading(Some(self.world.now()), self.ranks.len() - self.ranks_ended, self.ranks.len());
        let mut lines: BTreeMap<(Span, Need), Vec<&Wait>> = BTreeMap::new();
        waits.iter().for_each(|wait| lines.entry((wait.span, wait.need)).or_default().push(wait));
        for (&(span, need), waits) in lines.iter().take(SHOWN_LINES) {
            report = report.label(span, describe(need, waits));
        }
        if lines.len() > SHOWN_LINES {
            report = report.note(format!("ranks wait at {} more", counted(lines.len() - SHOWN_LINES, "place")));
        }
        let help = self.way_out_of(&waits, !causes.is_empty());
        causes
            .into_iter()
            .chain(self.chain_of_waits(&waits))
            .chain(self.near_misses(&waits))
            .fold(report, Diagnostic::note)
            .help(help)
    }

    /// Follows who waits for whom, to a cycle or to a rank that has ended.
    fn chain_of_waits(&self, waits: &[Wait]) -> Option<String> {
        let awaited: FxHashMap<u32, u32> =
            waits.iter().rev().filter_map(|wait| Some((wait.rank, wait.peer?))).collect();
        let has_ended = |rank: u32| self.ranks[rank as usize].has_ended;
        let mut seen = FxHashSet::default();
        for start in waits.iter().map(|wait| wait.rank) {
            let (mut path, mut rank) = (Vec::new(), start);
            while let Some(&next) = awaited.get(&rank).filter(|_| seen.insert(rank)) {
                if let Some(finish) = self.ranks[next as usize].finish() {
                    return Some(format!(
                        "rank {rank} waits for rank {next}, which ended at {}",
                        units::show_time(finish)
                    ));
                }
                path.push(rank);
                rank = next;
            }
            if let Some(entry) = path.iter().position(|&it| it == rank) {
                return Some(describe_cycle(&path[entry..]));
            }
        }
        let ended: Vec<u32> = (0..self.ranks.len() as u32).filter(|&rank| has_ended(rank)).collect();
        (!ended.is_empty()).then(|| format!("{} had already ended", on_ranks(ended)))
    }

    fn near_misses(&self, waits: &[Wait]) -> Vec<String> {
        let mut reported = FxHashSet::default();
        let near_miss = |wait: &Wait| {
            let wanted = self.matcher.receive(wait.activity);
            self.matcher.messages_in(&self.ranks[wait.rank as usize].mailbox).take(SEARCHED).find_map(|id| {
                let (envelope, message) = (self.matcher.envelope(id), &self.messages[id]);
                let differences = [
                    (wanted.tag != ANY_TAG && wanted.tag != envelope.tag, format!("has tag {}", message.tag.excerpt())),
                    (wanted.context != envelope.context, "was sent in another group or block".to_string()),
                    (
                        wanted.source != ANY_SOURCE && wanted.source != envelope.source,
                        format!("is not from rank {}", wanted.source),
                    ),
                ];
                let mut differences = differences.into_iter().filter(|(differs, _)| *differs);
                let (_, difference) = differences.next().filter(|_| differences.next().is_none())?;
                let span = self.place_of_send(id)?;
                let place = self.name_of_place(span);
                Some((
                    span,
                    format!(
                        "a message from rank {} to rank {} ({place}) almost matches, but {difference}",
                        message.from, wait.rank
                    ),
                ))
            })
        };
        let receives = waits.iter().filter(|wait| wait.need == Need::Message).take(SEARCHED);
        let found = receives.filter_map(near_miss).filter(|(span, _)| reported.insert(*span));
        found.take(SHOWN_NEAR_MISSES).map(|(_, note)| note).collect()
    }

    /// "rank 0 to rank 1"
    pub fn describe_message(&self, message: u32) -> String {
        format!("rank {} to rank {}", self.messages[message].from, self.messages[message].to)
    }
}

fn describe(need: Need, waits: &[&Wait]) -> String {
    let alone = waits.iter().all(|wait| wait.rank == waits[0].rank);
    let peers: Option<Vec<u32>> = waits.iter().map(|wait| wait.peer).collect();
    let what = match (need, peers.map(on_ranks)) {
        (Need::Message, peers) => format!("for a message from {}", peers.unwrap_or("any rank".into())),
        (Need::Receiver, peers) => format!("for {} to receive", peers.unwrap_or_default()),
        (Need::Link, _) => "for a dead link".into(),
        (Need::Cores, _) => "for a host that has no speed left".into(),
        (Need::Task, _) => "for a task".into(),
        (Need::OtherBodies, _) => "at the end of the body, for its protocol".into(),
    };
    format!("{} wait{} {what}", on_ranks(waits.iter().map(|wait| wait.rank).collect()), if alone { "s" } else { "" })
}

fn describe_cycle(cycle: &[u32]) -> String {
    let mut steps: Vec<String> = cycle.iter().take(SHOWN_RANKS).map(u32::to_string).collect();
    if let Some(last) = cycle.get(SHOWN_RANKS..).and_then(<[u32]>::last) {
        steps.extend(["...".to_string(), last.to_string()]);
    }
    match cycle {
        [alone] => format!("rank {alone} waits for itself"),
        _ => format!("{} ranks wait for each other in a cycle: {} -> {}", cycle.len(), steps.join(" -> "), cycle[0]),
    }
}
