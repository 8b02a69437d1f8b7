//! A dragonfly: groups of chassis of routers with hosts.
//!
//! The routers of a chassis are all joined, and so are those with one number in a group. Router `j` of the first
//! chassis of each group has the link to group `j`.

use super::{Shape, Walker, Wire, count, total};
use crate::base::diagnostic::{Diagnostic, Outcome};

#[derive(Clone, Copy)]
pub struct Dragonfly {
    pub groups: u32,
    pub chassis: u32,
    pub routers: u32,
    pub hosts: u32,
    /// How many links lie side by side between two groups, chassis and routers.
    pub widths: [u32; 3],
    /// Whether a route's last step within a chassis is taken to end in the first chassis, as in SimGrid.
    pub loses_chassis: bool,
}

/// The coordinates of a router.
#[derive(Clone, Copy, PartialEq)]
struct Place {
    group: u32,
    chassis: u32,
    router: u32,
}

fn pairs(count: u32) -> u64 {
    u64::from(count) * u64::from(count - 1) / 2
}

/// The index of a pair in [`all_pairs`].
fn pair_number(a: u32, b: u32) -> u32 {
    pairs(a.max(b)) as u32 + a.min(b)
}

fn all_pairs(count: u32) -> impl Iterator<Item = [u32; 2]> + Clone {
    (0..count).flat_map(|high| (0..high).map(move |low| [low, high]))
}

impl Dragonfly {
    pub fn checked(self) -> Outcome<Dragonfly> {
        count([self.groups, self.chassis, self.routers, self.hosts])?;
        self.widths.iter().try_for_each(|&width| count([width]).map(drop))?;
        if self.groups > self.routers {
            let message =
                format!("a dragonfly of {} groups needs as many routers a chassis, not {}", self.groups, self.routers);
            return Err(Diagnostic::error(message).help("router j of each group has the link to group j"));
        }
        total(self.wire_counts()).map(|_| self)
    }

    /// The numbers of wires: to hosts, within chassis, between chassis, and between groups.
    fn wire_counts(&self) -> [u64; 4] {
        let [groups, chassis, routers] = [self.groups, self.chassis, self.routers].map(u64::from);
        [
            self.hosts().into(),
            groups * chassis * pairs(self.routers),
            groups * routers * pairs(self.chassis),
            pairs(self.groups),
        ]
    }

    fn place_of(&self, host: u32) -> Place {
        let router = host / self.hosts;
        let chassis = router / self.routers;
        Place { group: chassis / self.chassis, chassis: chassis % self.chassis, router: router % self.routers }
    }

    fn point(&self, Place { group, chassis, router }: Place) -> u32 {
        self.hosts() + (group * self.chassis + chassis) * self.routers + router
    }

    /// Crosses the one wire between two routers, unless they are the same.
    fn step(&self, from: Place, to: Place, walker: Walker) -> Place {
        let (kind, row, size, a, b) = match from {
            _ if from == to => return to,
            _ if from.group != to.group => (3, 0, self.groups, from.group, to.group),
            _ if from.chassis != to.chassis => {
                (2, from.group * self.routers + from.router, self.chassis, from.chassis, to.chassis)
            }
            _ => (1, from.group * self.chassis + from.chassis, self.routers, from.router, to.router),
        };
        let first = self.wire_counts()[..kind].iter().sum::<u64>() + u64::from(row) * pairs(size);
        walker(first as u32 + pair_number(a, b), a > b, self.point(to));
        to
    }

    fn route_to_router(&self, from: u32, goal: Place, walker: Walker) {
        let mut at = self.place_of(from);
        walker(from, false, self.point(at));
        if at.group != goal.group {
            at = self.step(at, Place { router: goal.group, ..at }, walker);
            at = self.step(at, Place { chassis: 0, ..at }, walker);
            at = self.step(at, Place { group: goal.group, chassis: 0, router: at.group }, walker);
        }
        if at.router != goal.router {
            let next = Place { router: goal.router, ..at };
            let taken_for = if self.loses_chassis { Place { chassis: 0, ..next } } else { next };
            self.step(at, next, &mut |wire, is_reversed, _| walker(wire, is_reversed, self.point(taken_for)));
            at = taken_for;
        }
        self.step(at, goal, walker);
    }
}

impl Shape for Dragonfly {
    fn hosts(&self) -> u32 {
        self.switches() * self.hosts
    }

    fn switches(&self) -> u32 {
        self.groups * self.chassis * self.routers
    }

    fn most_wires(&self) -> u32 {
        self.wire_counts().iter().sum::<u64>() as u32
    }

    fn wires(&self) -> Vec<Wire> {
        let point = |group, chassis, router| self.point(Place { group, chassis, router });
        let mut wires: Vec<Wire> = (0..self.hosts()).map(|host| ([host, self.point(self.place_of(host))], 1)).collect();
        for (group, chassis) in (0..self.groups * self.chassis).map(|row| (row / self.chassis, row % self.chassis)) {
            wires
                .extend(all_pairs(self.routers).map(|pair| (pair.map(|it| point(group, chassis, it)), self.widths[2])));
        }
        for (group, router) in (0..self.groups * self.routers).map(|row| (row / self.routers, row % self.routers)) {
            wires.extend(all_pairs(self.chassis).map(|pair| (pair.map(|it| point(group, it, router)), self.widths[1])));
        }
        wires.extend(all_pairs(self.groups).map(|[a, b]| ([point(a, 0, b), point(b, 0, a)], self.widths[0])));
        wires
    }

    fn route(&self, from: u32, to: u32, walker: Walker) {
        self.route_to_router(from, self.place_of(to), walker);
        walker(to, true, to);
    }

    fn gateway(&self) -> u32 {
        self.hosts()
    }

    fn route_to_gateway(&self, from: u32, walker: Walker) {
        self.route_to_router(from, self.place_of(0), walker);
    }
}
