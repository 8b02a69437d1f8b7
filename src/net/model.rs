//! The timing models, as the constants in which they differ.

/// How transfers are timed. `docs/timing.md` has the rules.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Model {
    /// Transfers share links equally, and arrive one latency after their last byte has left.
    #[default]
    Flow,
    /// LV08, SimGrid's default: slow start, a window, acknowledgements and unfairness to long routes.
    Tcp,
    /// LogGOPS: ranks pay for each message and byte, and the network has one latency and no contention.
    LogGp,
    /// Packets wait in queues, and connections have a window. It is slower, and closer to TCP on a busy network.
    Packet,
}

impl Model {
    pub(crate) const NAMES: [(&str, Model); 4] =
        [("flow", Model::Flow), ("tcp", Model::Tcp), ("loggp", Model::LogGp), ("packet", Model::Packet)];

    /// For how long no bytes move after a send. Those of packets count as moved when they arrive.
    pub(super) fn slow_start(self, latency: f64) -> f64 {
        match self {
            Model::Tcp => tcp::LATENCY_FACTOR * latency,
            Model::Packet => latency,
            Model::Flow | Model::LogGp => 0.0,
        }
    }

    pub(super) fn efficiency(self) -> f64 {
        if self == Model::Tcp { tcp::EFFICIENCY } else { 1.0 }
    }
}

/// The constants of LV08, as SimGrid has them.
pub(super) mod tcp {
    /// Bytes start to move this many latencies after the send.
    pub const LATENCY_FACTOR: f64 = 13.01;
    /// The part of its rate at which a transfer's bytes move.
    pub const EFFICIENCY: f64 = 0.97;
    /// Each link adds the time that it takes for this many bytes to the inverse of the weight.
    pub const WEIGHT_BYTES: f64 = 20537.0;
    pub const WINDOW_BYTES: f64 = 4_194_304.0;
    /// The part of its rate that a transfer takes from the reverse path.
    pub const ACKNOWLEDGEMENTS: f64 = 0.05;
}
