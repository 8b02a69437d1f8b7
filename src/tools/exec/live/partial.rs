//! Work that a rank is still doing.
//!
//! The simulator cannot pass the time of a rank whose next line it lacks. Ranks that wait for an answer would then work
//! one after the other. So it plays as much of the work as the rank's CPU clock shows already, and the rest with its line.

use nix::time::{clock_getcpuclockid, clock_gettime};
use nix::unistd::Pid;

use super::board::{Board, State};

/// Less is not worth an action.
const SHORTEST_NANOSECONDS: i64 = 100_000;
/// For what reading the clock costs the rank, which its line will leave out.
const MARGIN_NANOSECONDS: i64 = 20_000;

/// The nanoseconds of work that the rank has done beyond those `played`, if others wait for the simulator to get on.
pub fn further_work(board: &Board, [rank, ranks]: [usize; 2], process: Pid, played: u64) -> Option<u64> {
    let before = board.read(ranks);
    let origin = before[rank].work_origin.filter(|_| before.iter().any(|it| it.state == State::WaitingForSimulator))?;
    let clock = clock_getcpuclockid(process).and_then(clock_gettime).ok()?;
    let further = std::time::Duration::from(clock).as_nanos() as i64 - origin - MARGIN_NANOSECONDS - played as i64;
    (further >= SHORTEST_NANOSECONDS && board.read(ranks)[rank] == before[rank]).then_some(further as u64)
}
