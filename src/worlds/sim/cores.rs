//! The computations on each host, which share its cores equally (processor sharing).
//!
//! A busy host has a virtual clock, which counts the flops that each of its computations has been served.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

use crate::base::arenas::{Agenda, NONE, Slab};
use crate::network::topology::{HostSpec, Specs};
use crate::ranks::Ticket;

#[derive(Clone, Default)]
struct Busy {
    host: u32,
    count: u32,
    clock: f64,
    since: f64,
    rate: f64,
    /// The price of the cores that are computing, in usd a second.
    earning: f64,
    /// The time of the host's one valid event in the agenda. Never later than the end of its next computation.
    due: f64,
    /// A min-heap of the computations, keyed by the `clock` value (as `f64` bits) at which each ends.
    ends: BinaryHeap<Reverse<(u64, Ticket)>>,
}

#[derive(Clone, Default)]
pub struct Cores {
    specs: Specs<HostSpec>,
    /// Each host's slot in `busy`, or `NONE` if the host is idle.
    slots: Vec<u32>,
    busy: Slab<Busy>,
    /// Cancelled computations that are still in a host's `ends`, and are skipped there.
    abandoned: FxHashSet<Ticket>,
    /// How many busy hosts are making progress, at a rate above 0.
    working: usize,
    /// The usd paid for computing cores, counted up to each busy host's last `replan`.
    earned: f64,
    agenda: Agenda<(u32, f64)>,
    due: Vec<(u32, f64)>,
}

impl Cores {
    pub fn new(specs: Specs<HostSpec>) -> Cores {
        Cores { slots: vec![NONE; specs.len() as usize], specs, ..Cores::default() }
    }

    #[inline]
    pub fn host(&self, host: u32) -> &HostSpec {
        self.specs.get(host)
    }

    pub fn set_host(&mut self, host: u32, spec: HostSpec, now: f64) {
        *self.specs.edit(host) = spec;
        if self.slots[host as usize] != NONE {
            self.replan(self.slots[host as usize], now);
        }
    }

    pub fn start(&mut self, host: u32, ticket: Ticket, flops: f64, now: f64) {
        let slot = &mut self.slots[host as usize];
        if *slot == NONE {
            *slot = self.busy.acquire();
            let busy = &mut self.busy[*slot];
            busy.ends.reserve_exact(1);
            (busy.host, busy.clock, busy.due) = (host, 0.0, f64::INFINITY);
        }
        let (slot, busy) = (*slot, &mut self.busy[*slot]);
        busy.count += 1;
        busy.ends.push(Reverse(((busy.clock + busy.rate * (now - busy.since) + flops).to_bits(), ticket)));
        self.replan(slot, now);
    }

    pub fn abandon(&mut self, host: u32, ticket: Ticket, now: f64) {
        let (slot, abandoned) = (self.slots[host as usize], &mut self.abandoned);
        abandoned.insert(ticket);
        let busy = &mut self.busy[slot];
        busy.count -= 1;
        if busy.ends.len() > 2 * busy.count as usize {
            busy.ends.retain(|Reverse((_, ticket))| !abandoned.remove(ticket));
        }
        self.replan(slot, now);
    }

    /// The host's computation that ends first, and when.
    fn first_end(&mut self, slot: u32) -> Option<(Ticket, f64)> {
        let busy = &mut self.busy[slot];
        while self.abandoned.remove(&busy.ends.peek()?.0.1) {
            busy.ends.pop();
        }
        let Reverse((end, ticket)) = *busy.ends.peek()?;
        let left = f64::from_bits(end) - busy.clock;
        Some((ticket, if left > 0.0 { busy.since + left / busy.rate } else { busy.since }))
    }

    fn replan(&mut self, slot: u32, now: f64) {
        let busy = &mut self.busy[slot];
        busy.clock += busy.rate * (now - busy.since);
        let spec = self.specs.get(busy.host);
        let part = if busy.count == 0 { 0.0 } else { (f64::from(spec.cores) / f64::from(busy.count)).min(1.0) };
        self.earned += busy.earning * (now - busy.since);
        busy.earning = spec.tariff.rate() * part * f64::from(busy.count) / f64::from(spec.cores);
        self.working -= usize::from(busy.rate > 0.0);
        (busy.since, busy.rate) = (now, spec.speed * (1.0 - spec.load) * part);
        self.working += usize::from(busy.rate > 0.0);
        match (self.first_end(slot), &mut self.busy[slot]) {
            (None, busy) => {
                (busy.due, self.slots[busy.host as usize]) = (f64::INFINITY, NONE);
                self.busy.release(slot);
            }
            (Some((_, end)), busy) if end < busy.due => {
                busy.due = end;
                self.agenda.schedule(end, (slot, end));
                self.agenda.prune(self.busy.in_use(), |&(slot, time)| self.busy[slot].due == time);
            }
            _ => {}
        }
    }

    /// No computation ends before this time.
    #[inline]
    pub fn next_time(&self) -> f64 {
        self.agenda.next_time()
    }

    /// Adds the computations that end by `limit`, which is in the same instant as `now`, to `ended`.
    #[inline]
    pub fn take_ended(&mut self, now: f64, limit: f64, ended: &mut Vec<Ticket>) {
        self.agenda.take_due(limit, &mut self.due);
        while let Some((slot, time)) = self.due.pop() {
            if self.busy[slot].due != time {
                continue;
            }
            self.busy[slot].due = f64::INFINITY;
            while let Some((ticket, _)) = self.first_end(slot).filter(|(_, end)| *end <= limit) {
                self.busy[slot].ends.pop();
                self.busy[slot].count -= 1;
                ended.push(ticket);
            }
            self.replan(slot, now);
        }
    }

    /// Whether any computation will end without a host being changed.
    pub fn is_working(&self) -> bool {
        self.working > 0
    }

    /// Adds the price of `seconds` of computing on one core of the host to [`Cores::earned`].
    pub fn credit(&mut self, host: u32, seconds: f64) {
        let spec = self.specs.get(host);
        self.earned += spec.tariff.rate() / f64::from(spec.cores) * seconds;
    }

    /// The usd that have been paid for cores while they computed.
    pub fn earned(&self, now: f64) -> f64 {
        self.busy.slots().iter().fold(self.earned, |earned, busy| earned + busy.earning * (now - busy.since))
    }

    pub fn stalled_hosts(&self) -> impl Iterator<Item = u32> {
        self.busy.slots().iter().filter(|busy| busy.count > 0 && busy.rate == 0.0).map(|busy| busy.host)
    }
}
