//! Real time and real transport, as one rank's world. What scripts can ask of the network comes from its declaration.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use super::Channel;
use super::transport::{Received, Transport};
use crate::diagnostic::Outcome;
use crate::runtime::{Ticket, Work, World};
use crate::sim::Machine;
use crate::topology::{Hop, LinkSpec};

pub struct RealWorld<'w> {
    pub transport: &'w mut Transport,
    /// Its cores time this rank's computations.
    pub declared: Machine<'w>,
    pub start: Instant,
    /// The messages that have been transmitted, with their receivers, until the driver takes them.
    pub outbox: Vec<(u32, u32)>,
    pub departed: Vec<u32>,
    pub received: VecDeque<Received>,
    /// Stops a task that never blocks, once the run is over.
    pub interrupt: &'static AtomicBool,
}

impl RealWorld<'_> {
    pub fn poll(&mut self) {
        self.transport.poll(&mut self.departed, &mut self.received);
    }
}

impl World for RealWorld<'_> {
    fn now(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }

    fn transmit(&mut self, message: u32, _: u32, to: u32, _: f64) -> Outcome<bool> {
        self.outbox.push((message, to));
        Ok(false)
    }

    fn overhead(&self, _: u32) -> f64 {
        0.0
    }

    fn startup(&self, _: u32) -> f64 {
        0.0
    }

    fn compute(&mut self, ticket: Ticket, rank: u32, work: Work) {
        self.declared.now = self.now();
        self.declared.compute(ticket, rank, work);
    }

    fn abandon_computation(&mut self, ticket: Ticket, rank: u32) {
        self.declared.now = self.now();
        self.declared.abandon_computation(ticket, rank);
    }

    fn duration(&self, rank: u32, work: Work) -> f64 {
        self.declared.duration(rank, work)
    }

    fn note_computed(&mut self, rank: u32, seconds: f64) {
        self.declared.note_computed(rank, seconds);
    }

    fn host_name(&self, rank: u32) -> String {
        self.declared.host_name(rank)
    }

    fn site_name(&self, rank: u32) -> String {
        self.declared.site_name(rank)
    }

    fn route(&mut self, from: u32, to: u32) -> Outcome<Vec<(Hop, LinkSpec)>> {
        self.declared.route(from, to)
    }

    fn link_name(&self, link: u32) -> String {
        self.declared.link_name(link)
    }

    fn declared_overhead(&self, rank: u32) -> f64 {
        self.declared.declared_overhead(rank)
    }

    fn outermost_differences(&self, ranks: impl Iterator<Item = u32> + Clone) -> Vec<u64> {
        self.declared.outermost_differences(ranks)
    }

    fn note_progress(&mut self, _: usize, _: u64) {
        self.poll();
        if self.received.iter().any(|received| received.tag == Channel::Stop as i32) {
            self.interrupt.store(true, Ordering::Relaxed);
        }
    }
}
