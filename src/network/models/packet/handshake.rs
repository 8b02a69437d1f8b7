//! The rendezvous: a request goes ahead, and is answered once it has arrived and a receive has matched its message.

use rustc_hash::FxHashMap;

use super::StreamId;
use super::streams::Content;
use crate::network::transfers::TransferId;
use crate::network::{MessageId, Network, Socket};

/// A stream, and the count of its bytes up to the end of a request.
type Position = (StreamId, f64);

#[derive(Clone)]
pub(super) struct Request {
    /// Tells this request from that of a cancelled message with the same id, which may still be on its way.
    position: Position,
    /// Once a receive has matched: the transfer, and the stream that will carry its clearance.
    matched: Option<(TransferId, StreamId)>,
}

/// The requests that have not arrived, by message.
pub(super) type Requests = FxHashMap<MessageId, Request>;

impl Network {
    /// Sends the request for a message that waits for its rendezvous, once its sender is ready.
    #[cold]
    pub(super) fn send_request(&mut self, message: MessageId, [from, to]: [Socket; 2], ready_at: f64, now: f64) {
        if self.are_connected(from, to) {
            let stream = self.stream_between(from, to);
            self.packets.streams[stream].ready_at = ready_at;
            self.write(stream, 0.0, Content::Request { message }, now);
            let position = (stream, self.packets.streams[stream].written);
            self.packets.requests.insert(message, Request { position, matched: None });
        }
    }

    pub(super) fn note_match(&mut self, transfer: TransferId, answers: StreamId, now: f64) {
        match self.packets.requests.get_mut(&self.transfers[transfer].message) {
            Some(request) => request.matched = Some((transfer, answers)),
            None => self.write(answers, 0.0, Content::Clearance { transfer }, now),
        }
    }

    pub(super) fn note_request(&mut self, message: MessageId, position: Position, now: f64) {
        if self.packets.requests.get(&message).is_some_and(|request| request.position == position)
            && let Some(Request { matched: Some((transfer, answers)), .. }) = self.packets.requests.remove(&message)
        {
            self.write(answers, 0.0, Content::Clearance { transfer }, now);
        }
    }
}
