//! Real time and real transport, as one rank's world. What scripts can ask of the network comes from its declaration.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use super::Channel;
use super::transport::{Received, Transport};
use crate::base::diagnostic::Outcome;
use crate::network::MessageId;
use crate::ranks::{Layout, Ticket, Work, World};
use crate::worlds::sim::Machine;

pub struct RealWorld<'w> {
    pub transport: &'w mut Transport,
    /// The machine that the topology declares. Its simulated cores time this rank's computations.
    pub declared: Machine<'w>,
    pub start: Instant,
    /// The messages that have been transmitted, with their receivers, until the driver takes them.
    pub outbox: Vec<(MessageId, u32)>,
    pub departed: Vec<MessageId>,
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
    const HOLDS_ALL_RANKS: bool = false;

    fn now(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }

    fn transmit(&mut self, message: MessageId, _: u32, to: u32, _: f64) -> Outcome<bool> {
        self.outbox.push((message, to));
        Ok(false)
    }

    fn layout(&mut self) -> &mut dyn Layout {
        &mut self.declared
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

    fn note_progress(&mut self, _: usize, _: u64) {
        self.poll();
        if self.received.iter().any(|received| received.tag == Channel::Stop as i32) {
            self.interrupt.store(true, Ordering::Relaxed);
        }
    }
}
