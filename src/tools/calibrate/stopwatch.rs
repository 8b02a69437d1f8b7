//! Times MPI's own calls, for the terms of a host: messages by size within rank 0's host and to the nearest other, the
//! eager limit, copies and reductions. It is no gcs program, since these take less time than the interpreter would.

use std::hint::black_box;
use std::time::{Duration, Instant};

use mpi::collective::{SystemOperation, reduce_local_into};
use mpi::point_to_point::send_receive_into;
use mpi::topology::{Color, SimpleCommunicator};
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Root, Source};

use super::measurement::{Measurement, Operation, OverRanks, Series};
use super::{Calibration, fit_cluster, machine, median, survey};
use crate::base::diagnostic::Diagnostic;
use crate::{Error, Report};

const MESSAGE_SIZES: [usize; 12] =
    [0, 64, 256, 1 << 10, 1 << 11, 1 << 13, 1 << 14, 1 << 15, 1 << 17, 1 << 19, 1 << 21, 1 << 22];
const MEMORY_SIZES: [usize; 7] = [1 << 14, 1 << 16, 1 << 18, 1 << 20, 1 << 22, 1 << 24, 1 << 26];
const STREAM_SIZES: [usize; 3] = [0, 256, 2048];
/// As in osu_bw, and in `benchmark.gcs`.
const WINDOW: usize = 64;
/// Each size is timed in so many batches of about so many seconds, and the median batch counts.
const BATCHES: usize = 7;
const BATCH_SECONDS: f64 = 2e-3;
/// Larger sizes are skipped once one takes this many seconds longer than the smallest.
const LONGEST_SECONDS: f64 = 0.05;
const LARGEST_EAGER_LIMIT: usize = 1 << 20;
const DATA: i32 = 0;
const GO_ON: i32 = 1;

/// What rank 0 has measured.
#[derive(Default)]
pub struct Timings {
    rows: Vec<Measurement>,
    /// None if no pair of ranks could be timed, or if even the largest message that was tried is eager.
    eager_limit: Option<f64>,
    pub hosts: usize,
}

/// All ranks call this with their host's name. Only rank 0's result has measurements.
pub fn measure(host: &str) -> Timings {
    let world = SimpleCommunicator::world();
    let mut hosts = vec![0u64; world.size() as usize];
    world.all_gather_into(&crate::base::hashing::hash_text(host), &mut hosts[..]);
    let ranks = || (0..).zip(&hosts);
    let local: Vec<i32> = ranks().filter(|(_, host)| **host == hosts[0]).map(|(rank, _)| rank).collect();
    let is_first = |(rank, host): &(i32, &u64)| !hosts[..*rank as usize].contains(host);
    let others: Vec<i32> = ranks().filter(is_first).map(|(rank, _)| rank).skip(1).collect();
    let mut timings = Timings { hosts: others.len() + 1, ..Timings::default() };

    among(&world, &[0], |alone| timings.add_memory(alone));
    if local.len() > 1 {
        among(&world, &local[..2], |pair| timings.add_pair(pair, 2));
        among(&world, &local, |ring| timings.add_ring(ring));
    }
    if let Some(peer) = nearest(&world, &others) {
        among(&world, &[0, peer], |pair| timings.add_pair(pair, 1));
    }
    timings.rows.sort_by(|a, b| a.series.cmp(&b.series));
    timings
}

/// The `members`, of which rank 0 is one, run `work`. The others sleep meanwhile, so as to leave them their cores.
fn among(world: &SimpleCommunicator, members: &[i32], work: impl FnOnce(&SimpleCommunicator)) {
    let color = if members.contains(&world.rank()) { Color::with_value(0) } else { Color::undefined() };
    if let Some(group) = world.split_by_color(color) {
        work(&group);
    }
    let mut all_are_done = world.immediate_barrier();
    while let Err(pending) = all_are_done.test() {
        all_are_done = pending;
        std::thread::sleep(Duration::from_millis(2));
    }
}

fn from_first(group: &SimpleCommunicator, mut value: f64) -> f64 {
    group.process_at_rank(0).broadcast_into(&mut value);
    value
}

fn seconds_for(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

/// The seconds that `call` takes on the group's first rank. All members make the same number of calls, and get them.
fn time(group: &SimpleCommunicator, mut call: impl FnMut()) -> f64 {
    call();
    let calls = from_first(group, (BATCH_SECONDS / seconds_for(&mut call)).clamp(1.0, 1000.0).round());
    let batch = |_| seconds_for(|| (0..calls as usize).for_each(|_| call())) / calls;
    from_first(group, median((0..BATCHES).map(batch)).max(1e-9))
}

fn round_trip(pair: &SimpleCommunicator, buffer: &mut [u8]) {
    let peer = pair.process_at_rank(1 - pair.rank());
    if pair.rank() == 0 {
        peer.send(&buffer[..]);
        peer.receive_into(buffer);
    } else {
        peer.receive_into(buffer);
        peer.send(&buffer[..]);
    }
}

fn stream(pair: &SimpleCommunicator, buffer: &mut [u8]) {
    let peer = pair.process_at_rank(1 - pair.rank());
    if pair.rank() == 0 {
        (0..WINDOW).for_each(|_| peer.send(&buffer[..]));
        peer.receive_into(&mut buffer[..0]);
    } else {
        (0..WINDOW).for_each(|_| _ = peer.receive_into(buffer));
        peer.send(&buffer[..0]);
    }
}

/// The candidate with which rank 0 swaps a message of a few packets soonest.
fn nearest(world: &SimpleCommunicator, candidates: &[i32]) -> Option<i32> {
    let seconds_to = |&peer: &i32| {
        let mut seconds = 0.0;
        among(world, &[0, peer], |pair| seconds = time(pair, || round_trip(pair, &mut [0; 1 << 14])));
        (from_first(world, seconds), peer)
    };
    candidates.iter().map(seconds_to).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, peer)| peer)
}

/// Whether a send of so many bytes ends within `patience` seconds although no receive is posted.
fn is_eager(pair: &SimpleCommunicator, bytes: usize, patience: f64) -> bool {
    let (peer, mut buffer) = (pair.process_at_rank(1 - pair.rank()), vec![0u8; bytes]);
    let mut has_ended = false;
    if pair.rank() == 0 {
        mpi::request::scope(|scope| {
            let (start, mut sending) = (Instant::now(), Some(peer.immediate_send_with_tag(scope, &buffer[..], DATA)));
            while sending.is_some() && start.elapsed().as_secs_f64() < patience {
                sending = sending.take().and_then(|request| request.test().err());
            }
            has_ended = sending.is_none();
            peer.send_with_tag(&0u8, GO_ON);
            sending.into_iter().for_each(|request| _ = request.wait());
        });
    } else {
        peer.receive_with_tag::<u8>(GO_ON);
        peer.receive_into_with_tag(&mut buffer[..], DATA);
    }
    from_first(pair, f64::from(u8::from(has_ended))) == 1.0
}

/// The largest eager message, by doubling and then bisection.
fn eager_limit(pair: &SimpleCommunicator) -> Option<f64> {
    let (mut eager, mut waiting, mut patience) = (0, 256, 0.0);
    while waiting <= LARGEST_EAGER_LIMIT {
        let mut buffer = vec![0; waiting];
        patience = 0.02 + 2.0 * seconds_for(|| round_trip(pair, &mut buffer));
        if !is_eager(pair, waiting, patience) {
            break;
        }
        (eager, waiting) = (waiting, 2 * waiting);
    }
    // The limit is a buffer's size less a header, so it is found to a few dozen bytes.
    while waiting <= LARGEST_EAGER_LIMIT && waiting - eager > 64 {
        let middle = eager.midpoint(waiting);
        *if is_eager(pair, middle, patience) { &mut eager } else { &mut waiting } = middle;
    }
    (waiting <= LARGEST_EAGER_LIMIT).then_some(eager as f64)
}

impl Timings {
    /// The topology of the hosts that the probe's `report` describes, with the terms that fit these timings.
    pub fn describe(&self, report: &Report) -> Result<Calibration, Error> {
        if self.hosts > 1 {
            return Ok(survey::describe(report, Some(&machine::fit(&self.rows, self.eager_limit, &[])?)));
        }
        if self.rows.iter().all(|row| row.series.ranks == 1) {
            return Err(Diagnostic::error("a single rank has no messages to measure")
                .help("start several, as in `mpirun -n 4 gcs calibrate`, or give a --table")
                .into());
        }
        let remark = "# Measured over MPI on a single host, so nothing is known of the network.\n";
        fit_cluster(&self.rows, self.eager_limit, &[], remark)
    }

    /// Adds a series of rows. `seconds` times the operation at a size.
    fn add(&mut self, operation: Operation, layout: [u32; 2], sizes: &[usize], mut seconds: impl FnMut(usize) -> f64) {
        let [ranks, ranks_per_host] = layout;
        let series = Series { operation, algorithm: String::new(), ranks, ranks_per_host, over_ranks: OverRanks::Mean };
        let mut least = f64::INFINITY;
        for &bytes in sizes {
            let seconds = seconds(bytes);
            self.rows.push(Measurement { series: series.clone(), bytes: bytes as f64, seconds, table: 0, line: 0 });
            least = least.min(seconds);
            if seconds > 4.0 * least + LONGEST_SECONDS {
                break;
            }
        }
    }

    fn add_memory(&mut self, alone: &SimpleCommunicator) {
        self.add(Operation::Copy, [1, 1], &MEMORY_SIZES, |bytes| {
            let (from, mut to) = (vec![1u8; bytes], vec![2u8; bytes]);
            time(alone, || black_box(&mut to).copy_from_slice(black_box(&from)))
        });
        self.add(Operation::ReduceLocal, [1, 1], &MEMORY_SIZES, |bytes| {
            let (from, mut to) = (vec![1f32; bytes / 4], vec![2f32; bytes / 4]);
            time(alone, || reduce_local_into(&from[..], &mut to[..], SystemOperation::sum()))
        });
    }

    /// A later pair's eager limit replaces an earlier one's, so that the network's counts if there is a network.
    fn add_pair(&mut self, pair: &SimpleCommunicator, ranks_per_host: u32) {
        self.add(Operation::PingPong, [2, ranks_per_host], &MESSAGE_SIZES, |bytes| {
            let mut buffer = vec![1; bytes];
            time(pair, || round_trip(pair, &mut buffer)) / 2.0
        });
        self.add(Operation::Stream, [2, ranks_per_host], &STREAM_SIZES, |bytes| {
            let mut buffer = vec![1; bytes];
            time(pair, || stream(pair, &mut buffer)) / WINDOW as f64
        });
        self.eager_limit = eager_limit(pair);
    }

    fn add_ring(&mut self, ring: &SimpleCommunicator) {
        let ranks = ring.size();
        let [next, previous] = [1, ranks - 1].map(|step| ring.process_at_rank((ring.rank() + step) % ranks));
        self.add(Operation::SendRecv, [ranks as u32; 2], &MESSAGE_SIZES[5..], |bytes| {
            let (from, mut to) = (vec![1u8; bytes], vec![2u8; bytes]);
            time(ring, || _ = send_receive_into(&from[..], &next, &mut to[..], &previous))
        });
    }
}
