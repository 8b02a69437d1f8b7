//! Who sent to whom: in the whole run, in each collective, and on each source line. Every message is counted.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Serialize;

use super::LONGEST_NAME;
use super::map::Map;
use crate::base::diagnostic::clipped;
use crate::ranks::log::History;
use crate::ranks::log::history::Message;
use crate::results::places::Places;
use crate::worlds::sim::Run;

const MOST_COLLECTIVES: usize = 200;
const MOST_LINES: usize = 200;
/// The most arrows in all trees together, and in one tree.
const MOST_ARROWS: usize = 120_000;
const MOST_ARROWS_A_TREE: usize = 5000;

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Subject {
    All,
    Collective {
        number: u32,
        name: String,
        algorithm: Option<String>,
        place: Option<u32>,
        root: u32,
        bound: Option<f64>,
    },
    Line {
        place: u32,
    },
}

/// The source and target nodes on the map, the message count, how many of those crossed between sites, and their bytes.
#[derive(Serialize)]
struct Arrow(u32, u32, u64, u64, f64);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Tree {
    subject: Subject,
    bytes: f64,
    start: f64,
    end: f64,
    arrows: Vec<Arrow>,
    /// Whether neighbouring nodes were merged to limit the number of arrows.
    is_coarse: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Trees {
    list: Vec<Tree>,
    left_out: usize,
}

impl Trees {
    /// `bound_of` gives the least seconds for a collective, by its number.
    pub fn new(
        run: &Run,
        history: &History,
        map: &Map,
        places: &mut Places,
        bound_of: impl Fn(u32) -> Option<f64>,
    ) -> Trees {
        let (mut by_collective, mut by_line) = (BTreeMap::<u32, Vec<_>>::new(), BTreeMap::<u32, Vec<_>>::new());
        for message in &history.messages {
            message.collective.into_iter().for_each(|number| by_collective.entry(number).or_default().push(message));
            places.number(message.place).into_iter().for_each(|place| by_line.entry(place).or_default().push(message));
        }
        let offered = 1 + by_collective.len() + by_line.len();

        let mut subjects = vec![(Subject::All, history.messages.iter().collect())];
        for number in varied(history, by_collective.keys().copied()) {
            let collective = &history.collectives[number as usize];
            let subject = Subject::Collective {
                number,
                name: clipped(&collective.name, LONGEST_NAME),
                algorithm: collective.algorithm.as_ref().map(|name| clipped(name, LONGEST_NAME)),
                place: places.number(collective.place),
                root: map.node_of_rank(run, collective.root),
                bound: bound_of(number),
            };
            subjects.push((subject, by_collective.remove(&number).unwrap_or_default()));
        }
        subjects.extend(by_line.into_iter().take(MOST_LINES).map(|(place, sent)| (Subject::Line { place }, sent)));

        let (homes, room) = (homes(run, map), MOST_ARROWS_A_TREE.min(MOST_ARROWS / subjects.len()));
        let tree = |(subject, messages): (Subject, Vec<&Message>)| {
            let exact = merged(messages.iter().map(|message| {
                let [(from, site), (to, other)] = [message.from, message.to].map(|rank| homes[rank as usize]);
                Arrow(from, to, 1, u64::from(site != other), message.bytes)
            }));
            Tree {
                subject,
                bytes: messages.iter().fold(0.0, |bytes, message| bytes + message.bytes),
                start: messages.first().map_or(0.0, |message| message.started),
                end: messages.iter().map(|message| message.arrived.unwrap_or(run.time)).fold(0.0, f64::max),
                is_coarse: exact.len() > room,
                arrows: coarsened(exact, map, room),
            }
        };
        Trees { left_out: offered - subjects.len(), list: subjects.into_iter().map(tree).collect() }
    }
}

/// The collectives to show, in order: the first run of each call and algorithm, then the second, and so on.
fn varied(history: &History, numbers: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut runs = FxHashMap::default();
    let with_turn = |number: u32| {
        let collective = &history.collectives[number as usize];
        (*runs.entry((collective.place, &collective.algorithm)).and_modify(|turn| *turn += 1).or_insert(0), number)
    };
    let mut turns: Vec<(u32, u32)> = numbers.map(with_turn).collect();
    turns.sort_unstable();
    let mut chosen: Vec<u32> = turns.into_iter().take(MOST_COLLECTIVES).map(|(_, number)| number).collect();
    chosen.sort_unstable();
    chosen
}

/// For each rank: its node on the map, and a number for its site.
fn homes(run: &Run, map: &Map) -> Vec<(u32, usize)> {
    let mut sites = IndexSet::<String, FxBuildHasher>::default();
    let home = |(rank, &host)| (map.node_of_rank(run, rank), sites.insert_full(run.topology.site_name(host)).0);
    (0..).zip(&run.placement.hosts).map(home).collect()
}

fn merged(arrows: impl Iterator<Item = Arrow>) -> Vec<Arrow> {
    let mut sums = IndexMap::<_, _, FxBuildHasher>::default();
    for Arrow(from, to, messages, crossings, bytes) in arrows {
        let sum = sums.entry((from, to)).or_insert(Arrow(from, to, 0, 0, 0.0));
        (sum.2, sum.3, sum.4) = (sum.2 + messages, sum.3 + crossings, sum.4 + bytes);
    }
    sums.into_values().collect()
}

/// Merges neighbouring nodes pairwise until at most `room` arrows remain. Merges within zones first, then across.
fn coarsened(mut arrows: Vec<Arrow>, map: &Map, room: usize) -> Vec<Arrow> {
    let mut leaders: Vec<u32> = (0..).zip(&map.nodes).filter(|(_, it)| it.ranks > 0).map(|(node, _)| node).collect();
    let same_zone = |a: &u32, b: &u32| map.nodes[*a as usize].zone == map.nodes[*b as usize].zone;
    while arrows.len() > room {
        let mut pairs: Vec<&[u32]> = leaders.chunk_by(same_zone).flat_map(|zone| zone.chunks(2)).collect();
        if pairs.len() == leaders.len() {
            pairs = leaders.chunks(2).collect();
        }
        let leader: FxHashMap<u32, u32> = pairs.iter().flat_map(|pair| pair.iter().map(|&it| (it, pair[0]))).collect();
        arrows = merged(arrows.into_iter().map(|it| Arrow(leader[&it.0], leader[&it.1], it.2, it.3, it.4)));
        leaders = pairs.iter().map(|pair| pair[0]).collect();
    }
    arrows
}
