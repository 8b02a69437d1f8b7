//! Random streams. The generator and the way it is seeded never change.

use rand::Rng;
use rand_pcg::Pcg64Mcg;

use crate::base::hashing::mix;

#[derive(Clone, PartialEq)]
pub struct Stream(Pcg64Mcg);

/// Gives a rank its stream. Code outside the ranks has a single one.
pub trait Streams {
    fn of(&mut self, world_rank: u32) -> &mut Stream;
}

impl Streams for Stream {
    fn of(&mut self, _: u32) -> &mut Stream {
        self
    }
}

/// The ranks' random streams. They are created on the first draw, since most programs never draw.
#[derive(Clone)]
pub struct RankStreams {
    seed: u64,
    made: Vec<Stream>,
}

impl RankStreams {
    pub fn new(seed: u64) -> Self {
        RankStreams { seed, made: Vec::new() }
    }
}

impl Streams for RankStreams {
    fn of(&mut self, world_rank: u32) -> &mut Stream {
        self.made.extend((self.made.len() as u32..=world_rank).map(|rank| Stream::for_rank(self.seed, rank)));
        &mut self.made[world_rank as usize]
    }
}

impl Stream {
    fn new(seed: u64, family: u64, member: u64) -> Stream {
        let high = mix(mix(seed, family), member);
        Stream(Pcg64Mcg::new(u128::from(high) << 64 | u128::from(mix(high, family))))
    }

    pub fn for_rank(seed: u64, rank: u32) -> Stream {
        Stream::new(seed, 0, rank.into())
    }

    pub fn for_topology(seed: u64) -> Stream {
        Stream::new(seed, 1, 0)
    }

    pub fn for_constants(seed: u64) -> Stream {
        Stream::new(seed, 2, 0)
    }

    pub fn for_key(seed: u64, key_hash: u64) -> Stream {
        Stream::new(seed, 3, key_hash)
    }

    pub fn for_placement(seed: u64) -> Stream {
        Stream::new(seed, 4, 0)
    }

    pub fn for_losses(seed: u64) -> Stream {
        Stream::new(seed, 5, 0)
    }

    /// Uniform in [0, 1).
    pub fn unit(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Uniform in 0..count, with a bias below count / 2^64.
    pub fn below(&mut self, count: u64) -> u64 {
        ((u128::from(self.0.next_u64()) * u128::from(count)) >> 64) as u64
    }

    /// Standard normal, by the Box-Muller transform.
    pub fn normal(&mut self) -> f64 {
        (2.0 * self.exponential()).sqrt() * libm::cos(std::f64::consts::TAU * self.unit())
    }

    /// Exponential with mean 1.
    pub fn exponential(&mut self) -> f64 {
        0.0 - libm::log(1.0 - self.unit())
    }
}
