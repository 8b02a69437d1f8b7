//! Messages from a host with a `buffer` or `in_order`. Those from one rank to another move one after the other, as through a
//! socket, and each sender is released once what is left of its message, and of those before it, fits in the buffer.
//!
//! A connection numbers its bytes in order of sending. Its first message flows in stretches, each of which ends where
//! a sender is released or the message ends.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::transfers::{Phase, TransferId};
use super::{Deliveries, Event, Network, Refusal, Shipment};
use crate::base::arenas::{Slab, id_type};

id_type!(pub ConnectionId);

/// A message in a connection.
#[derive(Clone, Copy)]
struct Written {
    transfer: TransferId,
    /// The count of the connection's bytes up to the end of the message.
    end: f64,
    /// The end of the handshake and of the model's start delay, before which the message's bytes do not move.
    ready_at: f64,
}

#[derive(Clone, Default)]
struct Connection {
    /// The sending and the receiving rank.
    key: [u32; 2],
    buffer: f64,
    messages: VecDeque<Written>,
    /// How many of the messages have released their senders.
    released: usize,
    /// Where the current stretch ends.
    stop: f64,
}

impl Connection {
    fn next_release(&self) -> f64 {
        self.messages.get(self.released).map_or(f64::INFINITY, |message| message.end - self.buffer)
    }
}

#[derive(Clone, Default)]
pub(super) struct Connections {
    /// The connections with a message that has not left. The others are forgotten.
    open: Slab<Connection, ConnectionId>,
    by_key: FxHashMap<[u32; 2], ConnectionId>,
}

impl Connections {
    /// The bytes of the first message that follow its current stretch.
    pub fn bytes_after_stretch(&self, id: ConnectionId) -> f64 {
        self.open[id].messages[0].end - self.open[id].stop
    }

    /// Whether the transfer is the one that moves, and not one that waits for its turn.
    pub fn is_first(&self, id: ConnectionId, transfer: TransferId) -> bool {
        self.open[id].messages[0].transfer == transfer
    }

    /// Forgets a connection whose messages have all been lost, unless that has been done. `NONE` is no connection.
    pub fn close(&mut self, id: ConnectionId) {
        if let Some(key) = self.open.get(id).map(|connection| connection.key)
            && self.by_key.remove(&key).is_some()
        {
            self.open.release(id);
        }
    }
}

impl Network {
    /// Sends a message through the connection of its two ranks, and says whether its sender may go on at once.
    pub(super) fn send_buffered(&mut self, shipment: &Shipment, now: f64) -> Result<bool, Refusal> {
        let Shipment { message, ends, bytes, terms, .. } = *shipment;
        let (key, [from, to], buffer) = (ends.map(|end| end.rank), ends.map(|end| end.node), ends[0].host.buffer);
        let path = self.paths.open([from, to]).ok_or(Refusal::NoRoute)?;
        let latency = self.paths.latency(path);
        let transfer = self.add_transfer(message, path, bytes, latency, now);
        let ready_at = self.set_terms(transfer, &terms, now);
        let Connections { open, by_key } = &mut self.connections;
        let id = *by_key.entry(key).or_insert_with(|| open.insert(Connection { key, buffer, ..Connection::default() }));
        self.transfers[transfer].connection = id;

        let connection = &mut open[id];
        let end = connection.messages.back().map_or(0.0, |last| last.end) + bytes;
        connection.messages.push_back(Written { transfer, end, ready_at });
        let (first, stop) = (connection.messages[0].transfer, connection.stop);
        if connection.released + 1 < connection.messages.len() {
            return Ok(false);
        }
        let position = if first == transfer { 0.0 } else { stop - self.bytes_left(first, now) };
        let fits = end - buffer <= position;
        self.connections.open[id].released += usize::from(fits);
        if first == transfer {
            self.start_stretch(id, 0.0, now);
        } else if !fits && end - buffer < stop {
            self.connections.open[id].stop = end - buffer;
            self.shorten(first, end - buffer - position, now);
        }
        Ok(fits)
    }

    /// The bytes that a transfer in no cohort has left, in a connection only of its current stretch.
    pub(super) fn bytes_left(&self, id: TransferId, now: f64) -> f64 {
        let transfer = &self.transfers[id];
        match transfer.phase {
            Phase::Flowing => self.sharing.work_left(id, now) * transfer.bytes_per_work,
            _ => transfer.bytes,
        }
    }

    fn shorten(&mut self, transfer: TransferId, bytes: f64, now: f64) {
        let is_flowing = self.transfers[transfer].phase == Phase::Flowing;
        if is_flowing {
            self.stop(transfer, now);
        }
        self.transfers[transfer].bytes = bytes;
        if is_flowing {
            self.begin(transfer, now);
        }
    }

    fn start_stretch(&mut self, id: ConnectionId, position: f64, now: f64) {
        let connection = &mut self.connections.open[id];
        let Written { transfer, end, ready_at } = connection.messages[0];
        connection.stop = end.min(connection.next_release());
        let state = &mut self.transfers[transfer];
        (state.bytes, state.phase) = (connection.stop - position, Phase::Delayed);
        self.moving += 1;
        if ready_at > now {
            self.agenda.schedule(ready_at, Event::Begin { transfer });
        } else {
            self.begin(transfer, now);
        }
    }

    /// Releases the senders whose turn it is, and starts the next stretch. Says whether the message has left.
    #[cold]
    pub(super) fn end_stretch(&mut self, id: ConnectionId, now: f64, deliveries: &mut Deliveries) -> bool {
        let connection = &mut self.connections.open[id];
        let position = connection.stop;
        while connection.next_release() <= position {
            deliveries.departed.push(self.transfers[connection.messages[connection.released].transfer].message);
            connection.released += 1;
        }
        let has_left = connection.messages[0].end <= position;
        if has_left {
            connection.messages.pop_front();
            connection.released -= 1;
        } else {
            self.moving -= 1;
        }
        if connection.messages.is_empty() {
            self.connections.by_key.remove(&connection.key);
            self.connections.open.release(id);
        } else {
            self.start_stretch(id, position, now);
        }
        has_left
    }
}
