//! The timing models, as the constants in which they differ.

use crate::network::topology::TcpConstants;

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
    pub(super) fn slow_start(self, tcp: &TcpConstants, latency: f64) -> f64 {
        match self {
            Model::Tcp => tcp.latency_factor * latency,
            Model::Packet => latency,
            Model::Flow | Model::LogGp => 0.0,
        }
    }

    pub(super) fn efficiency(self, tcp: &TcpConstants) -> f64 {
        if self == Model::Tcp { tcp.efficiency } else { 1.0 }
    }
}
