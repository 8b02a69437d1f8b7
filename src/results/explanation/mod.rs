//! Why a run took as long as it did. Its fields are the keys of `explanation` in the JSON.

mod collectives;
mod hotspots;
mod phases;
mod waiting;
mod words;

use indexmap::IndexMap;
use serde::Serialize;

use super::Report;
use super::failures::{self, Incident, Losses};
use super::path::{Parts, critical_path};
use super::places::{Origin, Places};
use crate::network::topology::Topology;
use crate::ranks::log::History;
use crate::ranks::log::history::{Step, StepKind};
use crate::worlds::sim::Status;

/// The most entries that a ranking keeps.
const RANKED: usize = 10;
const LISTED_INCIDENTS: usize = 100;

#[derive(Serialize)]
pub struct Explanation {
    parts: Parts,
    phases: Vec<phases::PathPhase>,
    /// The source lines on the critical path, in order of first appearance.
    path: Vec<PathLine>,
    waited_for: Vec<waiting::Awaited>,
    hotspots: Vec<hotspots::Hotspot>,
    collectives: Vec<collectives::Compared>,
    /// The first of `incident_count`.
    incidents: Vec<Incident>,
    incident_count: usize,
    lost: Vec<Losses>,
    #[serde(skip)]
    has_reached_limit: bool,
    #[serde(skip)]
    is_of_phase: bool,
}

/// The critical path's steps at one source line.
#[derive(Default, Serialize)]
struct PathLine {
    #[serde(flatten)]
    origin: Origin,
    source: Option<String>,
    seconds: f64,
    parts: Parts,
    ranks: Vec<u32>,
    messages: usize,
    /// The links that limited this line's messages, by transfer time, longest first.
    bottlenecks: Vec<Bottleneck>,
}

/// The messages of one source line that had the same bottleneck link.
#[derive(Serialize)]
struct Bottleneck {
    link: String,
    messages: usize,
    bytes: f64,
    seconds: f64,
    senders: Vec<u32>,
    receivers: Vec<u32>,
}

fn distinct(ranks: &mut Vec<u32>) {
    ranks.sort_unstable();
    ranks.dedup();
}

/// Keeps the [`RANKED`] items with the greatest `amount`, greatest first. Ties keep their order.
fn rank_by<T>(items: &mut Vec<T>, amount: impl Fn(&T) -> f64) {
    items.sort_by(|a, b| amount(b).total_cmp(&amount(a)));
    items.truncate(RANKED);
}

impl PathLine {
    fn of(steps: &[&Step], history: &History, topology: &Topology) -> PathLine {
        let (mut line, mut bottlenecks) = (PathLine::default(), IndexMap::<u32, Bottleneck>::new());
        for step in steps {
            line.parts += Parts::of(step, history);
            line.ranks.push(step.rank);
            let StepKind::Sending(number) = step.kind else { continue };
            line.messages += 1;
            let (message, passage) = (&history.messages[number as usize], &history.traffic.passages[number as usize]);
            let Some(link) = passage.bottleneck else { continue };
            let bottleneck = bottlenecks.entry(link).or_insert_with(|| {
                let (link, senders, receivers) = (topology.link_name(link), Vec::new(), Vec::new());
                Bottleneck { link, messages: 0, bytes: 0.0, seconds: 0.0, senders, receivers }
            });
            bottleneck.messages += 1;
            bottleneck.bytes += message.bytes;
            bottleneck.seconds += passage.ended - passage.began;
            bottleneck.senders.push(message.from);
            bottleneck.receivers.push(message.to);
        }
        (line.seconds, line.bottlenecks) = (line.parts.total(), bottlenecks.into_values().collect());
        rank_by(&mut line.bottlenecks, |bottleneck| bottleneck.seconds);
        let ends =
            line.bottlenecks.iter_mut().flat_map(|bottleneck| [&mut bottleneck.senders, &mut bottleneck.receivers]);
        ends.chain([&mut line.ranks]).for_each(distinct);
        line
    }
}

#[cfg(feature = "cli")]
impl Explanation {
    /// The least seconds for the history's collective of that number, if it is among those that have a bound.
    pub fn bound_of(&self, number: u32) -> Option<f64> {
        let compared = self.collectives.iter().find(|it| it.numbers.binary_search(&number).is_ok())?;
        compared.bound.as_ref().map(|least| least.seconds)
    }
}

impl Report {
    /// Explains the run's duration. `None` unless the run has kept its history.
    pub(crate) fn explanation(&self) -> Option<Explanation> {
        let (history, topology) = (self.run.history.as_ref()?, &self.run.topology);
        let mut places = Places::by_action(&self.findings.sources);
        let mut by_line: IndexMap<Option<u32>, Vec<&Step>> = IndexMap::new();
        let mut steps = critical_path(history);
        steps.retain(|step| history.is_in_phase(step.place));
        for &step in &steps {
            by_line.entry(places.number(step.place)).or_default().push(step);
        }
        let fold = |(&line, steps): (&Option<u32>, &Vec<&Step>)| PathLine {
            origin: places.origin(line),
            source: places.excerpt(line),
            ..PathLine::of(steps, history, topology)
        };
        let path: Vec<PathLine> = by_line.iter().map(fold).filter(|line| line.seconds > 0.0).collect();
        let mut parts = Parts::default();
        path.iter().for_each(|line| parts += line.parts);
        let waited_for = waiting::most_awaited(history, &mut places);
        let hotspots = hotspots::find(history, topology, &mut places);
        let collectives = collectives::compare(&self.run, history, &mut places);
        let has_reached_limit = self.status() == Status::Limit;
        let is_of_phase = history.outside_phase.is_some();
        let (all, lost) = (failures::incidents(&self.run), failures::losses(&self.run).take(RANKED).collect());
        let (incident_count, incidents) = (all.len(), all.take(LISTED_INCIDENTS).collect());
        Some(Explanation {
            parts,
            phases: phases::split(&steps, history, &self.run.phases),
            path,
            waited_for,
            hotspots,
            collectives,
            incidents,
            incident_count,
            lost,
            has_reached_limit,
            is_of_phase,
        })
    }
}
