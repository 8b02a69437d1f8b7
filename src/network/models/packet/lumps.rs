//! Keeps the loads of a finished run within the links' capacities.
//!
//! A packet's bytes are booked on all its links when it arrives, so a short span can get more bytes than a link passes in
//! it. Those have crossed the link before, and are moved to the latest time at which it had room for them.

use crate::network::topology::{LinkSpec, Medium, Specs};
use crate::network::traffic::Traffic;

/// Times, each with the bytes a second from then on.
type Rates = Vec<(f64, f64)>;

/// It leaves out the links that can exceed their capacity: unshared ones, and those with a `burst`.
pub fn level_lumps(Traffic { loads, changes, .. }: &mut Traffic, links: &Specs<LinkSpec>) {
    for (&(link, _), rates) in loads {
        let declared = [(0.0, *links.get(link))];
        let specs = declared.iter().chain(changes.get(&link).into_iter().flatten());
        if specs.clone().all(|(_, spec)| spec.medium != Medium::Unshared && spec.burst == 0.0) {
            *rates = levelled(rates, &specs.map(|(time, spec)| (*time, spec.offered())).collect());
        }
    }
}

fn rate_at(rates: &Rates, time: f64) -> f64 {
    rates[..rates.partition_point(|(since, _)| *since <= time)].last().map_or(0.0, |(_, rate)| *rate)
}

/// The `rates` end with 0.
fn levelled(rates: &Rates, capacities: &Rates) -> Rates {
    let Some(&(last, _)) = rates.last() else { return Rates::new() };
    let mut times: Vec<f64> = rates.iter().chain(capacities).map(|(time, _)| *time).filter(|it| *it <= last).collect();
    times.sort_by(f64::total_cmp);
    times.dedup();
    let (mut levelled, mut excess) = (vec![(last, 0.0)], 0.0);
    for &[start, end] in times.array_windows().rev() {
        let (rate, capacity) = (rate_at(rates, start), rate_at(capacities, start));
        let room = (capacity - rate) * (end - start);
        if excess >= room {
            levelled.push((start, capacity));
        } else {
            let full_from = end - excess / (capacity - rate);
            levelled.extend((full_from < end).then_some((full_from, capacity)));
            levelled.push((start, rate));
        }
        excess = (excess - room).max(0.0);
    }
    levelled.reverse();
    levelled.dedup_by_key(|(_, rate)| *rate);
    levelled
}

#[cfg(test)]
mod tests {
    use super::levelled;

    #[test]
    fn an_excess_fills_the_room_just_before_it() {
        // 6 bytes too many from time 8 to 9: 2 fit beside the rate of 3, none in the outage, and 4 take a second.
        let rates = vec![(6.0, 3.0), (8.0, 10.0), (9.0, 0.0)];
        let capacities = vec![(0.0, 4.0), (5.0, 0.0), (6.0, 4.0)];
        assert_eq!(levelled(&rates, &capacities), [(0.0, 0.0), (4.0, 4.0), (5.0, 0.0), (6.0, 4.0), (9.0, 0.0)]);
    }
}
