//! Names the bottlenecks of a finished run.
//!
//! The length of a queue changes with every packet, so looks at the queues name different links for messages that fare
//! alike. A message's bottleneck is instead the link of its route that was fullest while it was under way.

use rustc_hash::FxHashMap;

use crate::network::sharing::Lane;
use crate::network::topology::{Hop, LinkSpec, Medium, Specs};
use crate::network::traffic::{Passage, Traffic};

/// Links that are at least this part as full as the fullest tie with it. The first on the route wins.
const TIE: f64 = 0.95;

/// What a lane has carried, if each passage moves evenly: times, with the bytes until then and the rate from then on.
struct Carried(Vec<[f64; 3]>);

impl Carried {
    fn from_rises(mut rises: Vec<(f64, f64)>) -> Carried {
        rises.sort_by(|a, b| a.0.total_cmp(&b.0));
        let points = rises.into_iter().scan([0.0; 3], |point, (time, rise)| {
            let [since, bytes, rate] = *point;
            *point = [time, bytes + rate * (time - since), rate + rise];
            Some(*point)
        });
        Carried(points.collect())
    }

    fn until(&self, time: f64) -> f64 {
        let earlier = &self.0[..self.0.partition_point(|point| point[0] <= time)];
        earlier.last().map_or(0.0, |[since, bytes, rate]| bytes + rate * (time - since))
    }
}

/// Replaces the bottlenecks that looks have found, except where a message's route or its links changed under way.
pub fn name_bottlenecks(Traffic { passages, background, losses, changes, .. }: &mut Traffic, links: &Specs<LinkSpec>) {
    let lane_of = |hop: Hop| Lane::of(hop, links.get(hop.link()));
    let mut rises = FxHashMap::<Lane, Vec<(f64, f64)>>::default();
    for passage in passages.iter().chain(&*background).filter(|it| it.ended > it.began) {
        for (hop, part) in passage.crossings_at(f64::INFINITY) {
            let rate = part * passage.bytes / (passage.ended - passage.began);
            rises.entry(lane_of(hop)).or_default().extend([(passage.began, rate), (passage.ended, -rate)]);
        }
    }
    let carried: FxHashMap<_, _> = rises.into_iter().map(|(lane, rises)| (lane, Carried::from_rises(rises))).collect();
    let seconds_busy = |&Passage { began, ended, bytes, .. }: &Passage, hop: Hop| {
        let changes = changes.get(&hop.link()).map_or(&[][..], Vec::as_slice);
        let (before, after) = changes.split_at(changes.partition_point(|(time, _)| *time <= began));
        let (spec, lane) = (before.last().map_or(links.get(hop.link()), |(_, spec)| spec), &carried[&lane_of(hop)]);
        let bytes = if spec.medium == Medium::Unshared { bytes } else { lane.until(ended) - lane.until(began) };
        after.first().is_none_or(|(time, _)| *time >= ended).then(|| bytes / spec.offered())
    };
    let fullest = |passage: &Passage| {
        let busy: Vec<f64> = passage.route.iter().map(|&hop| seconds_busy(passage, hop)).collect::<Option<_>>()?;
        let most = busy.iter().copied().fold(0.0, f64::max);
        Some(passage.route[busy.iter().position(|&seconds| seconds >= TIE * most)?].link())
    };
    let is_plain = |passage: &Passage| passage.course.is_none() && passage.ended > passage.began && passage.bytes > 0.0;
    let named: Vec<_> = passages.iter().map(|it| is_plain(it).then(|| fullest(it)).flatten()).collect();
    losses.iter_mut().for_each(|loss| loss.link = named[loss.passage].unwrap_or(loss.link));
    for (passage, named) in passages.iter_mut().zip(named) {
        passage.bottleneck = named.or(passage.bottleneck).filter(|_| passage.bytes > 0.0);
    }
}
