//! The packet model: messages are written to [streams], whose packets wait in the links' [queues].

pub mod bottlenecks;
mod handshake;
pub mod lumps;
mod queues;
mod resets;
mod streams;
mod window;

pub use queues::PacketId;
pub use streams::{Packets, StreamId};

use super::{Shipment, Socket, Timing};
use crate::network::{MessageId, Network, Refusal};

/// What TCP carries in an Ethernet frame.
const PACKET_BYTES: f64 = 1448.0;

#[derive(Clone, Copy)]
pub struct Packet;

impl Timing for Packet {
    fn start(
        &self,
        network: &mut Network,
        message: MessageId,
        ends @ [from, to]: [u32; 2],
        bytes: f64,
        now: f64,
    ) -> Result<bool, Refusal> {
        match from == to {
            true => network.start_flowing(message, ends, bytes, now)?,
            false => network.send_on_new_stream(message, ends, bytes, now)?,
        }
        Ok(false)
    }

    fn connects_all_ranks(&self) -> bool {
        true
    }

    fn send_between_hosts(&self, network: &mut Network, shipment: &Shipment, now: f64) -> Result<bool, Refusal> {
        network.send_packets(shipment, now)
    }

    fn announce(&self, network: &mut Network, message: MessageId, ends: [Socket; 2], ready_at: f64, now: f64) {
        network.send_request(message, ends, ready_at, now);
    }

    /// The bytes of a packet count as moved when it arrives.
    fn start_delay(&self, latency: f64) -> f64 {
        latency
    }

    fn packet_bytes(&self) -> Option<f64> {
        Some(PACKET_BYTES)
    }
}
