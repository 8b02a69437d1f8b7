//! Says who waits for what, when nothing can go on.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{casualties, values};
use crate::base::diagnostic::{Diagnostic, counted, on_ranks};
use crate::base::source::Span;
use crate::base::units;
use crate::network::topology::Topology;
use crate::ranks::log::history::Blocked;
use crate::ranks::messages::{ANY_SOURCE, ANY_TAG, Stage};
use crate::ranks::tasks::{ActivityId, Doing};
use crate::ranks::view::View;

pub const SHOWN_LINES: usize = 6;
const SHOWN_RANKS: usize = 6;
const SHOWN_NEAR_MISSES: usize = 3;
/// How many waits, and messages for each, are searched for near misses.
const SEARCHED: usize = 1000;

/// The first line of a report. A run over real MPI has no `time`.
pub fn heading(time: Option<f64>, blocked: usize, ranks: usize) -> Diagnostic {
    let when = time.map_or(String::new(), |time| format!(" at {}", units::show_time(time)));
    Diagnostic::error(format!("deadlock{when}: {blocked} of {} cannot go on", counted(ranks, "rank")))
}

/// What the world adds to the report.
pub struct Circumstances<'c> {
    /// A note for each dead link or host that something waits for.
    pub dead_parts: Vec<String>,
    /// What users call the size above which a send waits for its receive.
    pub eager_limit: &'static str,
    /// The topology and each rank's host, if anything can have failed.
    pub network: Option<(&'c Topology, &'c [u32])>,
}

impl Default for Circumstances<'_> {
    fn default() -> Self {
        Circumstances { dead_parts: Vec::new(), eager_limit: "--eager-limit", network: None }
    }
}

/// What would end a wait.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Message,
    Receiver,
    Absentee,
    Link,
    Cores,
    Task,
    OtherBodies,
}

struct Wait {
    activity: ActivityId,
    rank: u32,
    need: Need,
    /// The rank that could end it, if only one could. For an ideal barrier, a rank that has not come.
    peer: Option<u32>,
    span: Span,
    /// Whether it is a protocol's own wait, which matters only if the rank has no other.
    is_background: bool,
    /// Whether it is in an operation or task that the user's code has started with `async`.
    is_async: bool,
}

pub fn report(view: View, circumstances: Circumstances) -> Diagnostic {
    let (waits, ranks) = (most_telling_waits(view), view.roster.count());
    let mut report = heading(Some(view.now), ranks - view.roster.stopped(), ranks);
    let mut lines: BTreeMap<(Span, Need), Vec<&Wait>> = BTreeMap::new();
    waits.iter().for_each(|wait| lines.entry((wait.span, wait.need)).or_default().push(wait));
    for (&(span, need), waits) in lines.iter().take(SHOWN_LINES) {
        report = report.label(span, describe(need, waits));
    }
    if lines.len() > SHOWN_LINES {
        report = report.note(format!("ranks wait at {} more", counted(lines.len() - SHOWN_LINES, "place")));
    }
    let failures = circumstances.network.map_or(Vec::new(), |network| failures_behind(view, &waits, network));
    let waits_for_mail = circumstances.dead_parts.is_empty()
        && waits.iter().any(|wait| matches!(wait.need, Need::Message | Need::Absentee));
    let help = match waits_for_mail && !failures.is_empty() {
        false => way_out(view, &waits, &circumstances),
        true => "collectives and a plain `recv` wait for ever; to survive failures, receive with a `timeout`".into(),
    };
    let mut places: BTreeMap<Span, Vec<ActivityId>> =
        lines.keys().take(SHOWN_LINES).map(|it| (it.0, Vec::new())).collect();
    waits.iter().for_each(|wait| places.get_mut(&wait.span).into_iter().for_each(|it| it.push(wait.activity)));
    let causes = circumstances.dead_parts.into_iter().chain(failures);
    causes
        .chain(chain_of_waits(view, &waits))
        .chain(near_misses(view, &waits))
        .chain(places.iter().filter_map(|(place, waiting)| values::note(view, *place, waiting)))
        .fold(report, Diagnostic::note)
        .help(help)
}

/// The waits that a report would name, for the history.
pub fn blocked(view: View) -> Vec<Blocked> {
    let blocked = |Wait { rank, need, peer, span, .. }| {
        let need = match need {
            Need::Message => "a message",
            Need::Receiver => "a receive",
            Need::Absentee => "an ideal barrier",
            Need::Link => "a dead link",
            Need::Cores => "a stalled host",
            Need::Task => "a task",
            Need::OtherBodies => "its protocol",
        };
        Blocked { rank, need, peer, place: Some(span) }
    };
    most_telling_waits(view).into_iter().map(blocked).collect()
}

fn failures_behind(view: View, waits: &[Wait], (topology, hosts): (&Topology, &[u32])) -> Vec<String> {
    let awaited = waits.iter().filter_map(|wait| wait.peer).collect();
    let receives = waits.iter().filter(|wait| wait.need == Need::Message);
    let receives: Vec<_> = receives.filter_map(|wait| Some((wait.rank, view.wanted_by(wait.activity)?))).collect();
    [casualties::crashes(view, &awaited, topology, hosts), casualties::lost_messages(view, &receives, topology)]
        .concat()
}

/// None for an activity that is not blocked, or that has no line of the user's. `absentees` remembers the peer of
/// each ideal barrier.
fn wait_of(view: View, id: ActivityId, absentees: &mut FxHashMap<u64, Option<u32>>) -> Option<Wait> {
    let activity = &view.tasks[id];
    let (need, peer) = match activity.doing {
        Doing::Recv | Doing::Mail => {
            (Need::Message, view.wanted_by(id).map(|it| it.source).filter(|&it| it != ANY_SOURCE))
        }
        Doing::Send(message) if view.messages[message].stage != Stage::Moving => {
            (Need::Receiver, Some(view.messages[message].to))
        }
        Doing::Send(_) | Doing::Receiving(_) => (Need::Link, None),
        Doing::Meet => {
            let has_stopped =
                |rank: u32| view.roster[rank].finish().is_some() || view.fates.is_some_and(|it| it.is_down(rank));
            let absentee = || view.meetings.absentees(id).min_by_key(|&rank| !has_stopped(rank));
            (Need::Absentee, *absentees.entry(view.meetings.context_of(id)).or_insert_with(absentee))
        }
        Doing::Compute => (Need::Cores, None),
        Doing::AwaitAll { .. } | Doing::AwaitAny { .. } => (Need::Task, None),
        Doing::AwaitProtocol => (Need::OtherBodies, None),
        _ => return None,
    };
    let is_background = view.tasks.is_in_protocol(id);
    let is_async = !activity.is_main() && !is_background && view.user_instruction(activity.address).is_some();
    let span = view.place_of_activity(id)?;
    Some(Wait { activity: id, rank: activity.rank, need, peer, span, is_background, is_async })
}

/// By rank. A wait for another task, or that of a protocol, is left out where the rank has a more direct one.
fn most_telling_waits(view: View) -> Vec<Wait> {
    let mut absentees = FxHashMap::default();
    let mut waits: Vec<Wait> = view.tasks.iter().filter_map(|(id, _)| wait_of(view, id, &mut absentees)).collect();
    let remoteness = |wait: &Wait| (wait.need == Need::Task, wait.is_background);
    waits.sort_by_key(|wait| (wait.rank, remoteness(wait), wait.span, wait.peer));
    let mut best = (crate::base::arenas::NONE, (false, false));
    waits.retain(|wait| {
        if best.0 != wait.rank {
            best = (wait.rank, remoteness(wait));
        }
        best.1 == remoteness(wait)
    });
    waits
}

fn way_out(view: View, waits: &[Wait], circumstances: &Circumstances) -> String {
    let any = |need: Need, is_async: bool| waits.iter().any(|wait| wait.need == need && wait.is_async == is_async);
    let (limit, has_dead_parts) = (circumstances.eager_limit, !circumstances.dead_parts.is_empty());
    if has_dead_parts && (any(Need::Link, true) || any(Need::Cores, true)) {
        "give it capacity, or an `at` that restores it; a rank ends only after its tasks, so `cancel` one that it gives up"
                .into()
    } else if has_dead_parts {
        "give it capacity, or an `at` that restores it".into()
    } else if any(Need::Receiver, false) && view.playback.is_some() {
        format!("above {limit} a send waits for its receive; raise the limit to that of the MPI that was recorded")
    } else if any(Need::Receiver, false) {
        format!("above {limit} a `send` waits for its `recv`; start it with `async`, or let one side receive first")
    } else if any(Need::Receiver, true) {
        format!("above {limit} a `send` waits for its `recv`, and its rank for the `send`; receive it, or `cancel` it")
    } else if waits.iter().all(|wait| wait.need != Need::Message) && waits.iter().any(|it| it.need == Need::Absentee) {
        "all ranks of a group have to enter each `barrier` and `timed`; for some of them, use `within group(...)`"
            .into()
    } else {
        "each `recv` needs a `send` with its source, tag and group; all ranks of a group enter each collective".into()
    }
}

/// Follows who waits for whom, to a cycle or to a rank that has ended.
fn chain_of_waits(view: View, waits: &[Wait]) -> Option<String> {
    let awaited: FxHashMap<u32, u32> = waits.iter().rev().filter_map(|wait| Some((wait.rank, wait.peer?))).collect();
    let has_ended = |rank: u32| view.roster[rank].finish().is_some();
    let mut seen = FxHashSet::default();
    for start in waits.iter().map(|wait| wait.rank) {
        let (mut path, mut rank) = (Vec::new(), start);
        while let Some(&next) = awaited.get(&rank).filter(|_| seen.insert(rank)) {
            if let Some(finish) = view.roster[next].finish() {
                return Some(format!("rank {rank} waits for rank {next}, which ended at {}", units::show_time(finish)));
            }
            path.push(rank);
            rank = next;
        }
        if let Some(entry) = path.iter().position(|&it| it == rank) {
            return Some(describe_cycle(&path[entry..]));
        }
    }
    let ended: Vec<u32> = (0..view.roster.count() as u32).filter(|&rank| has_ended(rank)).collect();
    (!ended.is_empty()).then(|| format!("{} had already ended", on_ranks(ended)))
}

/// Notes on waiting messages that differ from a blocked receive in just their tag, source or context.
fn near_misses(view: View, waits: &[Wait]) -> Vec<String> {
    let mut reported = FxHashSet::default();
    let near_miss = |wait: &Wait| {
        let wanted = view.wanted_by(wait.activity)?;
        view.messages.in_mailbox(&view.roster[wait.rank].mailbox).take(SEARCHED).find_map(|id| {
            let (envelope, message) = (view.messages.envelope(id), &view.messages[id]);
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
            let span = view.place_of_send(id)?;
            let place = view.name_of(span);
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

fn describe(need: Need, waits: &[&Wait]) -> String {
    let alone = waits.iter().all(|wait| wait.rank == waits[0].rank);
    let peers: Option<Vec<u32>> = waits.iter().map(|wait| wait.peer).collect();
    let what = match (need, peers.map(on_ranks)) {
        (Need::Message, peers) => format!("for a message from {}", peers.unwrap_or("any rank".into())),
        (Need::Receiver, peers) => format!("for {} to receive", peers.unwrap_or_default()),
        (Need::Absentee, peers) => format!("in an ideal barrier for {}", peers.unwrap_or_default()),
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
