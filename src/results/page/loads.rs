//! The throughput and the capacity of each bundle of links over time, in bytes a second.

use serde::Serialize;

use super::map::Map;
use super::series::{Series, Sum, averaged};
use crate::network::topology::{LinkSpec, Medium};
use crate::network::traffic::Traffic;
use crate::worlds::sim::Run;

/// The most points in all series together.
const MOST_POINTS: usize = 120_000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Load {
    is_shared: bool,
    is_unshared: bool,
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
}

impl Loads {
    pub fn new(run: &Run, traffic: &Traffic, map: &Map) -> Loads {
        let mut sums = vec![<[Sum; 3]>::default(); map.bundles.len()];
        let mut media = vec![None; map.bundles.len()];
        for link in 0..run.topology.links.len() {
            let Some((bundle, forth)) = map.bundle_of(link) else { continue };
            let declared = run.topology.links.get(link);
            let is_shared = *media[bundle].get_or_insert(declared.medium) == Medium::Shared;
            for direction in 0..2 {
                let rates = traffic.loads.get(&(link, direction)).into_iter().flatten().copied();
                sums[bundle][if is_shared { 0 } else { direction ^ forth }].add(rates);
            }
            // JSON has no infinity.
            let offer = |&(time, spec): &(f64, LinkSpec)| (time, spec.offered().min(1e30));
            let changes = traffic.changes.get(&link).into_iter().flatten();
            sums[bundle][2].add([(0.0, *declared)].iter().chain(changes).map(offer));
        }

        let series: Vec<[Series; 3]> = sums.into_iter().map(|sums| sums.map(Sum::into_series)).collect();
        let longest = fair_length(series.iter().flatten().map(Vec::len).collect());
        let is_averaged = series.iter().flatten().any(|series| series.len() > longest);
        let shortened = |series: Series| {
            let series = if series.len() > longest { averaged(&series, longest, run.time) } else { series };
            series.into_iter().map(|(time, value)| (time, value as f32)).collect()
        };
        let load = |(series, medium): ([Series; 3], Option<Medium>)| {
            let [forth, back, capacity] = series.map(shortened);
            let [is_shared, is_unshared] = [Medium::Shared, Medium::Unshared].map(|it| medium == Some(it));
            Load { is_shared, is_unshared, rates: [forth, back], capacity }
        };
        Loads { bundles: series.into_iter().zip(media).map(load).collect(), is_averaged }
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
