//! The sample of messages that a page shows one by one, and the communication matrix, which counts all messages.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::Serialize;

use super::LONGEST_NAME;
use super::map::Map;
use super::timeline::{Rows, spread};
use crate::base::diagnostic::clipped;
use crate::ranks::log::History;
use crate::ranks::log::history::{Step, StepKind};
use crate::results::failures::describe_move;
use crate::results::phases::greatest;
use crate::results::places::Places;
use crate::worlds::sim::Run;

const MOST_MESSAGES: usize = 12_000;
/// The budget of hops for the routes of all shown messages together.
const MOST_HOPS: usize = 150_000;
/// So many of the slowest messages are always shown.
const SLOWEST: usize = 3;
const MOST_MOVES_A_MESSAGE: usize = 8;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Shown {
    from: u32,
    to: u32,
    bytes: f64,
    place: Option<u32>,
    collective: Option<u32>,
    started: f64,
    departed: Option<f64>,
    arrived: Option<f64>,
    /// When it was lost, and why.
    lost: Option<(f64, usize)>,
    /// The seconds for which the message's bytes moved, and the part of that due to contention.
    moving: f32,
    contention: f32,
    /// The map nodes that the message passes.
    way: Vec<u32>,
    /// The bundles of links that it crosses, and that of its bottleneck.
    bundles: Vec<usize>,
    held_at: Option<usize>,
    moves: Vec<Move>,
    /// Whether it was sprayed over other routes too.
    is_sprayed: bool,
    /// `hosts`, `route`, `bottleneck` and the cause of a loss are indices into [`Sample::names`].
    hosts: [usize; 2],
    route: Vec<usize>,
    bottleneck: Option<usize>,
    crosses: bool,
    is_critical: bool,
    is_queued: bool,
}

/// When a message took a new route, from which links to which, and its way until then unless it was sprayed.
#[derive(Serialize)]
struct Move(f64, usize, Option<Vec<u32>>);

#[derive(Serialize)]
pub struct Sample {
    /// In order of their starts.
    messages: Vec<Shown>,
    names: IndexSet<String, FxBuildHasher>,
}

impl Sample {
    pub fn new(run: &Run, history: &History, path: &[&Step], map: &Map, places: &mut Places) -> Sample {
        let (topology, passages) = (&run.topology, &history.traffic.passages);
        let on_path = path.iter().filter_map(|step| match step.kind {
            StepKind::Sending(message) | StepKind::Arriving(message) => Some(message as usize),
            _ => None,
        });
        let critical: BTreeSet<usize> = on_path.collect();
        let hops: usize = passages.iter().map(|passage| passage.route.len()).sum();
        let room = MOST_MESSAGES.min(MOST_HOPS * passages.len() / hops.max(1)).max(4);
        let chosen = sampled(history, &critical, room);

        let mut names = IndexSet::default();
        let mut name = |name: String| names.insert_full(clipped(&name, LONGEST_NAME)).0;
        let show = |number: usize| {
            let (message, passage) = (&history.messages[number], &passages[number]);
            let hosts = [message.from, message.to].map(|rank| run.placement.hosts[rank as usize]);
            let earlier = passage.course.iter().flat_map(|course| &course.earlier).take(MOST_MOVES_A_MESSAGE);
            let moves = earlier.map(|(time, hops)| {
                let way =
                    hops.iter().all(|(_, part)| *part == 1.0).then(|| map.way_of(passage, hops.iter().map(|it| it.0)));
                Move(*time, name(describe_move(passage, *time, run)), way)
            });
            Shown {
                moves: moves.collect(),
                is_sprayed: passage.course.as_ref().is_some_and(|course| course.spread.is_some()),
                lost: message.lost.map(|(time, cause)| (time, name(cause.describe(topology)))),
                from: message.from,
                to: message.to,
                bytes: message.bytes,
                place: places.number(message.place),
                collective: message.collective,
                started: message.started,
                departed: message.departed,
                arrived: message.arrived,
                moving: (passage.ended - passage.began) as f32,
                contention: passage.seconds_lost() as f32,
                way: map.way_of(passage, passage.route.iter().copied()),
                bundles: map.bundles_of(passage).into_iter().map(|(bundle, _)| bundle).collect(),
                held_at: passage.bottleneck.and_then(|link| Some(map.bundle_of(link)?.0)),
                hosts: hosts.map(|host| name(topology.host_name(host))),
                route: passage.route.iter().map(|hop| name(topology.link_name(hop.link()))).collect(),
                bottleneck: passage.bottleneck.map(|link| name(topology.link_name(link))),
                crosses: topology.site_name(hosts[0]) != topology.site_name(hosts[1]),
                is_critical: critical.contains(&number),
                is_queued: passage.is_queued,
            }
        };
        Sample { messages: chosen.into_iter().map(show).collect(), names }
    }
}

/// At most `room` messages. The slowest come first, then some of the critical path, then the smallest collectives as
/// wholes, and an even sample fills the rest.
fn sampled(History { messages, .. }: &History, critical: &BTreeSet<usize>, room: usize) -> BTreeSet<usize> {
    if messages.len() <= room {
        return (0..messages.len()).collect();
    }
    let durations = messages.iter().map(|message| message.arrived.map_or(0.0, |arrived| arrived - message.started));
    let mut chosen = BTreeSet::from_iter(greatest(durations, SLOWEST));
    let critical = Vec::from_iter(critical);
    chosen.extend(spread(critical.len(), room / 4).map(|index| critical[index]));

    let mut collectives = BTreeMap::<u32, Vec<usize>>::new();
    for (number, message) in messages.iter().enumerate() {
        message.collective.into_iter().for_each(|it| collectives.entry(it).or_default().push(number));
    }
    let (mut collectives, most) = (Vec::from_iter(collectives.into_values()), chosen.len() + room / 4);
    collectives.sort_by_key(Vec::len);
    for whole in collectives {
        if chosen.len() + whole.len() <= most {
            chosen.extend(whole);
        }
    }
    chosen.extend(spread(messages.len(), room.saturating_sub(chosen.len())));
    chosen
}

/// A cell of the communication matrix: the senders' row, the receivers' row, the message count and the bytes.
#[derive(Serialize)]
pub struct Cell(usize, usize, u64, f64);

/// The non-empty cells of the communication matrix.
pub fn matrix(history: &History, rows: &Rows) -> Vec<Cell> {
    let side = rows.count();
    let mut cells: Vec<Cell> = (0..side * side).map(|cell| Cell(cell / side, cell % side, 0, 0.0)).collect();
    for message in &history.messages {
        let Cell(_, _, messages, bytes) = &mut cells[rows.of(message.from) * side + rows.of(message.to)];
        (*messages, *bytes) = (*messages + 1, *bytes + message.bytes);
    }
    cells.retain(|Cell(_, _, messages, _)| *messages > 0);
    cells
}
