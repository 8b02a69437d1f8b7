//! The constants of the TCP model, which a SimGrid platform may set.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TcpConstants {
    /// Bytes start to move this many latencies after the send.
    pub latency_factor: f64,
    /// The part of its rate at which a transfer's bytes move. Above 0.
    pub efficiency: f64,
    /// Each link adds the time that it takes for this many bytes to the inverse of a transfer's weight.
    pub weight_bytes: f64,
    /// The TCP window, which caps a rate at this much in each round trip. Above 0, and infinite where there is no cap.
    pub window_bytes: f64,
    /// The part of its rate that a transfer takes from the reverse path.
    pub acknowledgements: f64,
}

impl TcpConstants {
    /// SimGrid's default model.
    pub const LV08: TcpConstants = TcpConstants {
        latency_factor: 13.01,
        efficiency: 0.97,
        weight_bytes: 20537.0,
        window_bytes: 4_194_304.0,
        acknowledgements: 0.05,
    };
    /// SimGrid's older model, which has no correction factors.
    pub const CM02: TcpConstants =
        TcpConstants { latency_factor: 1.0, efficiency: 1.0, weight_bytes: 0.0, ..Self::LV08 };
    /// The model of `smpirun`. Its factors depend on a message's size, and so are among the hosts' costs.
    pub const SMPI: TcpConstants = TcpConstants { weight_bytes: 8775.0, ..Self::CM02 };
}
