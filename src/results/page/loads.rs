//! The throughput and the capacity of each bundle of links over time, in bytes a second.

use serde::Serialize;

use super::map::Map;
use super::series::{Series, Sum, averaged};
use crate::network::topology::{LinkSpec, Medium};
use crate::ranks::log::History;
use crate::worlds::sim::Run;

/// The most points in all series together.
const MOST_POINTS: usize = 120_000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Load {
    is_shared: bool,
    is_unshared: bool,
    /// All messages that crossed it, and their bytes.
    messages: u64,
    bytes: f64,
    /// Throughput in each direction: from the bundle's first end, then from its second. A shared medium has the sum of
    /// both in the first series.
    rates: [Vec<(f64, f32)>; 2],
    capacity: Vec<(f64, f32)>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Loads {
    bundles: Vec<Load>,
    is_averaged: bool,
    /// Whether the messages are as good as empty. The `rates` are then the numbers of messages under way.
    counts_messages: bool,
}

impl Loads {
    pub fn new(run: &Run, History { messages, traffic, .. }: &History, map: &Map) -> Loads {
        let bytes: f64 = messages.iter().map(|message| message.bytes).sum();
        let counts_messages = bytes < messages.len() as f64 && traffic.background.is_empty();
        let mut sums = vec![<[Sum; 3]>::default(); map.bundles.len()];
        let mut media = vec![None; map.bundles.len()];
        for link in 0..run.topology.links.len() {
            let Some((bundle, forth)) = map.bundle_of(link) else { continue };
            let declared = run.topology.links.get(link);
            let is_shared = *media[bundle].get_or_insert(declared.medium) == Medium::Shared;
            for direction in (0..2).filter(|_| !counts_messages) {
                let rates = traffic.loads.get(&(link, direction)).into_iter().flatten().copied();
                sums[bundle][if is_shared { 0 } else { direction ^ forth }].add(rates);
            }
            // JSON has no infinity.
            let offer = |&(time, spec): &(f64, LinkSpec)| (time, spec.offered().min(1e30));
            let changes = traffic.changes.get(&link).into_iter().flatten();
            sums[bundle][2].add([(0.0, *declared)].iter().chain(changes).map(offer));
        }
        let mut totals = vec![(0, 0.0); map.bundles.len()];
        for (message, passage) in messages.iter().zip(&traffic.passages) {
            // One that is lost as it starts has a route, but enters none of its links.
            if message.lost.is_some_and(|(time, _)| time == message.started) {
                continue;
            }
            let end = message.arrived.or(message.lost.map(|(time, _)| time)).unwrap_or(run.time);
            for (bundle, direction) in map.bundles_of(passage) {
                totals[bundle] = (totals[bundle].0 + 1, totals[bundle].1 + message.bytes);
                if counts_messages {
                    let lane = if media[bundle] == Some(Medium::Shared) { 0 } else { direction };
                    sums[bundle][lane].add([(message.started, 1.0), (end, 0.0)]);
                }
            }
        }

        let series: Vec<[Series; 3]> = sums.into_iter().map(|sums| sums.map(Sum::into_series)).collect();
        let longest = fair_length(series.iter().flatten().map(Vec::len).collect());
        let is_averaged = series.iter().flatten().any(|series| series.len() > longest);
        let shortened = |series: Series| {
            let series = if series.len() > longest { averaged(&series, longest, run.time) } else { series };
            series.into_iter().map(|(time, value)| (time, value as f32)).collect()
        };
        let load = |((series, medium), (messages, bytes)): (([Series; 3], Option<Medium>), (u64, f64))| {
            let [forth, back, capacity] = series.map(shortened);
            let [is_shared, is_unshared] = [Medium::Shared, Medium::Unshared].map(|it| medium == Some(it));
            Load { is_shared, is_unshared, messages, bytes, rates: [forth, back], capacity }
        };
        Loads { bundles: series.into_iter().zip(media).zip(totals).map(load).collect(), is_averaged, counts_messages }
    }
}

/// The greatest length to which the series can be cut so that together they fit in [`MOST_POINTS`].
fn fair_length(mut lengths: Vec<usize>) -> usize {
    lengths.sort_unstable();
    let mut left = MOST_POINTS;
    for (index, &length) in lengths.iter().enumerate() {
        let share = left / (lengths.len() - index);
        if length > share {
            return share.max(1);
        }
        left -= length;
    }
    usize::MAX
}
