//! A torus. The first dimension varies fastest, and routes go round it first, the shorter way.

use super::{Shape, Walker, Wire, count};
use crate::base::diagnostic::{Diagnostic, Outcome};

pub struct Torus {
    /// The size of each dimension, without those of size 1.
    sizes: Vec<u32>,
    hosts: u32,
}

impl Torus {
    pub fn new(mut sizes: Vec<u32>) -> Outcome<Torus> {
        if sizes.is_empty() {
            return Err(
                Diagnostic::error("a torus needs at least one dimension").help("give the size of each, as in [4, 4]")
            );
        }
        let hosts = count(sizes.iter().copied())?;
        sizes.retain(|&size| size > 1);
        count([hosts, sizes.len().max(1) as u32])?;
        Ok(Torus { sizes, hosts })
    }

    /// Each dimension's size, and its stride: the difference between the numbers of neighbours in it.
    fn dimensions(&self) -> impl Iterator<Item = (u32, u32)> {
        self.sizes.iter().scan(1, |stride, &size| Some((size, std::mem::replace(stride, *stride * size))))
    }
}

/// The host that lies `steps` further round one dimension.
fn moved(host: u32, (size, stride): (u32, u32), steps: u32) -> u32 {
    let place = host / stride % size;
    host - place * stride + (place + steps) % size * stride
}

impl Shape for Torus {
    fn hosts(&self) -> u32 {
        self.hosts
    }

    fn switches(&self) -> u32 {
        0
    }

    fn most_wires(&self) -> u32 {
        self.hosts * self.sizes.len() as u32
    }

    fn wires(&self) -> Vec<Wire> {
        (0..self.hosts).flat_map(|host| self.dimensions().map(move |it| ([host, moved(host, it, 1)], 1))).collect()
    }

    fn route(&self, mut from: u32, to: u32, walker: Walker) {
        for (number, dimension @ (size, stride)) in (0..).zip(self.dimensions()) {
            let (start, goal, half) = (from / stride % size, to / stride % size, size / 2);
            let goes_up = (start < goal && goal <= start + half) || (start > half && (start + half) % size >= goal);
            while from / stride % size != goal {
                let next = moved(from, dimension, if goes_up { 1 } else { size - 1 });
                walker((if goes_up { from } else { next }) * self.sizes.len() as u32 + number, !goes_up, next);
                from = next;
            }
        }
    }

    fn gateway(&self) -> u32 {
        0
    }

    fn route_to_gateway(&self, from: u32, walker: Walker) {
        self.route(from, 0, walker);
    }
}
