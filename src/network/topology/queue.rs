//! Storage queues, through which the hosts of some clusters send and receive.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct QueueSpec {
    pub request_latency: f64,
    /// The most bytes in one piece of a message. Above 0, and possibly infinite.
    pub largest_message: f64,
    pub poll_interval: f64,
    /// Requests a second, above 0 and possibly infinite.
    pub request_rate: f64,
    pub request_price: f64,
}

#[derive(Clone, Debug)]
pub struct Queue {
    /// The cluster's hosts.
    pub hosts: Range<u32>,
    /// The nodes of those hosts.
    pub members: Range<u32>,
    /// The node in the place of the cluster's switch.
    pub service: u32,
    pub spec: QueueSpec,
}

impl QueueSpec {
    pub fn pieces(&self, bytes: f64) -> f64 {
        (bytes / self.largest_message).ceil().max(1.0)
    }

    /// The time that the queue adds to a small message on average: a put, half a poll interval, and a get.
    pub fn mean_delay(&self) -> f64 {
        2.0 * self.request_latency + self.poll_interval / 2.0
    }

    /// The bytes a second of a long message, over links of that `bandwidth`.
    pub fn throughput(&self, bandwidth: f64) -> f64 {
        let one_by_one = 1.0 / (self.request_latency / self.largest_message + 1.0 / bandwidth);
        one_by_one.min(self.largest_message * self.request_rate / 2.0)
    }
}
