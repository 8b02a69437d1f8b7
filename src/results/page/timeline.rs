//! The ranks' timeline: a bar for each step and wait if they are few, or else each activity's share of equal time bins.

use std::collections::BTreeMap;

use serde::Serialize;

use super::LONGEST_NAME;
use super::series::Bins;
use crate::base::diagnostic::clipped;
use crate::base::source::Span;
use crate::ranks::log::History;
use crate::ranks::log::history::{Step, StepKind, Wait, WaitKind};
use crate::results::path::Parts;
use crate::results::places::Places;
use crate::worlds::sim::{Run, Status};

const MOST_ROWS: usize = 300;
const MOST_BARS: usize = 40_000;
/// The most time bins in all rows together, and in one row.
const MOST_BINS: usize = 100_000;
const MOST_BINS_A_ROW: usize = 4000;
const MOST_PATH_STEPS: usize = 5000;
const MOST_STUCK: usize = 2000;

/// Samples at most `room` of the indices below `count`, in order, one from each of equal strata. The offsets within the
/// strata follow the golden ratio, so that the sample does not alias with a program's rounds.
pub fn spread(count: usize, room: usize) -> impl Iterator<Item = usize> {
    let taken = count.min(room);
    (0..taken).map(move |index| {
        let [start, end] = [index, index + 1].map(|index| index * count / taken);
        start + ((index as f64 * 0.618_033_988_75).fract() * (end - start) as f64) as usize
    })
}

/// The rows of the timeline and the matrix, each of `size` consecutive ranks.
#[derive(Serialize)]
pub struct Rows {
    size: usize,
    /// The site of each row's first rank.
    sites: Vec<String>,
}

impl Rows {
    pub fn new(run: &Run) -> Rows {
        let hosts = &run.placement.hosts;
        let least = hosts.len().div_ceil(MOST_ROWS).max(1);
        // Rows that divide the ranks evenly tend to end where sites do.
        let size = (least..2 * least).find(|&size| hosts.len().is_multiple_of(size)).unwrap_or(least);
        let site = |&host: &u32| clipped(&run.topology.site_name(host), LONGEST_NAME);
        Rows { size, sites: hosts.iter().step_by(size).map(site).collect() }
    }

    pub fn count(&self) -> usize {
        self.sites.len()
    }

    pub fn of(&self, rank: u32) -> usize {
        rank as usize / self.size
    }
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Doing {
    Compute,
    Sleep,
    Overhead,
    Startup,
    Down,
    Send,
    Recv,
    Await,
    Protocol,
    Barrier,
}

impl Doing {
    fn of_step(step: &Step) -> Option<Doing> {
        match step.kind {
            StepKind::Compute | StepKind::Memory => Some(Doing::Compute),
            StepKind::Sleep => Some(Doing::Sleep),
            StepKind::Overhead | StepKind::Intake => Some(Doing::Overhead),
            StepKind::Startup => Some(Doing::Startup),
            StepKind::Sending(_) | StepKind::Arriving(_) | StepKind::Gap | StepKind::Down => None,
        }
    }

    fn of_wait(wait: &Wait) -> Doing {
        match wait.kind {
            WaitKind::Send => Doing::Send,
            WaitKind::Recv => Doing::Recv,
            WaitKind::Await => Doing::Await,
            WaitKind::Protocol => Doing::Protocol,
            WaitKind::Barrier => Doing::Barrier,
        }
    }

    /// The activity's index in a row of [`Timeline::shares`].
    fn share(self) -> usize {
        match self {
            Doing::Compute => 0,
            Doing::Overhead | Doing::Send => 1,
            Doing::Recv | Doing::Await | Doing::Protocol | Doing::Barrier => 2,
            Doing::Sleep => 3,
            Doing::Startup => 4,
            Doing::Down => 5,
        }
    }
}

/// A rank, what it did, from when, until when, and on which line.
#[derive(Serialize)]
struct Bar(u32, Doing, f64, f64, Option<u32>);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Timeline {
    bars: Vec<Bar>,
    /// If there are too many bars: by row, the percentages of computing, sending, waiting, sleeping, deployment and
    /// downtime in each bin.
    shares: Vec<[Vec<u8>; 6]>,
    /// Waits that never ended.
    stuck: Vec<Bar>,
    stuck_count: usize,
    /// The critical path as a polyline of (time, rank) points.
    path: Vec<(f64, u32)>,
    is_path_thinned: bool,
    parts: Vec<(&'static str, f64)>,
}

impl Timeline {
    pub fn new(run: &Run, history: &History, path: &[&Step], rows: &Rows, places: &mut Places) -> Timeline {
        type Stretch = (u32, Doing, f64, f64, Option<Span>);
        let of_wait = |it: &Wait| (it.rank, Doing::of_wait(it), it.start, it.end, it.place);
        let of_step = |it: &Step| Some((it.rank, Doing::of_step(it)?, it.start, it.end, it.place));
        let downtimes =
            run.casualties.downtimes(run.time).map(|(rank, [start, end])| (rank, Doing::Down, start, end, None));
        let stretches =
            history.waits.iter().map(of_wait).chain(history.steps.iter().filter_map(of_step)).chain(downtimes);
        let mut bar = |(rank, doing, start, end, place): Stretch| Bar(rank, doing, start, end, places.number(place));

        let (mut bars, mut shares) = (Vec::new(), Vec::new());
        if rows.size == 1 && stretches.clone().count() <= MOST_BARS {
            bars.extend(stretches.map(&mut bar));
        } else {
            let bins = Bins::new((MOST_BINS / rows.count()).min(MOST_BINS_A_ROW), run.time);
            let mut sums = vec![[(); 6].map(|()| bins.clone()); rows.count()];
            for (rank, doing, start, end, _) in stretches {
                let ranks = rows.size.min(run.finish.len() - rows.of(rank) * rows.size);
                sums[rows.of(rank)][doing.share()].add_pulse(start, end, 100.0 / ranks as f64);
            }
            let percentages = |bins: Bins| bins.averages().map(|share| share.round().min(100.0) as u8).collect();
            shares.extend(sums.into_iter().map(|row| row.map(percentages)));
        }

        // A wait that a crash has cut short has no cause either.
        let is_unended = |wait: &&Wait| wait.cause.is_none() && wait.end == run.time && run.status != Status::Ok;
        let unended = history.waits.iter().filter(is_unended);
        let stuck_count = unended.clone().count();
        let mut by_row = BTreeMap::<usize, Vec<&Wait>>::new();
        unended.for_each(|wait| by_row.entry(rows.of(wait.rank)).or_default().push(wait));
        let room = MOST_STUCK / by_row.len().max(1);
        let stuck = by_row.values().flat_map(|waits| waits.iter().take(room)).map(|wait| bar(of_wait(wait))).collect();

        let mut parts = Parts::default();
        path.iter().for_each(|step| parts += Parts::of(step, history));
        let (path, is_path_thinned) = corners(history, path);
        Timeline { bars, shares, stuck, stuck_count, path, is_path_thinned, parts: parts.named().into() }
    }
}

/// The critical path as a polyline, in which a message is one segment from its start to its arrival. Also returns
/// whether points were left out.
fn corners(history: &History, path: &[&Step]) -> (Vec<(f64, u32)>, bool) {
    let mut corners = Vec::new();
    for (index, step) in path.iter().enumerate() {
        let next = path.get(index + 1);
        let (start, end) = ((step.start, step.rank), (step.end, step.rank));
        match step.kind {
            StepKind::Sending(sent) if next.is_some_and(|next| next.kind == StepKind::Arriving(sent)) => {
                corners.push(start)
            }
            StepKind::Sending(sent) => {
                let message = &history.messages[sent as usize];
                let has_crossed = message.arrived == Some(step.end) && next.is_none_or(|next| next.rank == message.to);
                corners.extend([start, if has_crossed { (step.end, message.to) } else { end }]);
            }
            StepKind::Arriving(sent) => corners.push((step.end, history.messages[sent as usize].to)),
            _ => corners.extend([start, end]),
        }
    }
    corners.dedup();
    let mut kept: Vec<_> = spread(corners.len(), MOST_PATH_STEPS).map(|index| corners[index]).collect();
    kept.extend(corners.last());
    (kept, corners.len() > MOST_PATH_STEPS)
}
