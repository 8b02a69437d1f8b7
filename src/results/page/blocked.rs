//! Who waits for whom in a deadlock.

use serde::Serialize;

use crate::ranks::log::History;
use crate::ranks::log::history::Blocked;
use crate::results::places::Places;
use crate::worlds::sim::{Run, Status};

const MOST_WAITS: usize = 5000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Waiter {
    rank: u32,
    need: &'static str,
    peer: Option<u32>,
    has_peer_ended: bool,
    place: Option<u32>,
}

/// Empty unless the run has deadlocked.
pub fn waiters(run: &Run, history: &History, places: &mut Places) -> Vec<Waiter> {
    let waiter = |&Blocked { rank, need, peer, place }: &Blocked| Waiter {
        rank,
        need,
        peer,
        has_peer_ended: peer.is_some_and(|peer| run.finish.get(peer as usize).is_some_and(Option::is_some)),
        place: places.number(place),
    };
    history.blocked.iter().filter(|_| run.status == Status::Deadlock).take(MOST_WAITS).map(waiter).collect()
}
