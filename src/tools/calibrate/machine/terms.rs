//! The terms of a machine that are fitted, and what is expected of each before any measurement.

use crate::base::units::Dimension;
use crate::tools::calibrate::measurement::{Operation, Series};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    Latency,
    Bandwidth,
    /// What a rank spends on any message, on one to another host besides, and on each byte of that if it is eager.
    Overhead,
    NetworkOverhead,
    EagerCopy,
    EagerDelay,
    EagerDelayPerByte,
    RendezvousDelay,
    MessageRate,
    LocalLatency,
    LocalBandwidth,
    MemoryBandwidth,
    CopyBandwidth,
    ReduceBandwidth,
    Cache,
    CacheSpeedup,
}

pub const COUNT: usize = 16;

/// A log-normal prior.
#[derive(Clone, Copy)]
pub struct Prior {
    /// In base units, or as a multiple of the latency, up to [`LONGEST_FOLLOWED`], if `follows_latency`.
    pub median: f64,
    /// The standard deviation of the natural logarithm.
    pub spread: f64,
    pub follows_latency: bool,
}

/// A longer latency comes from distance, and says nothing of the hosts.
pub const LONGEST_FOLLOWED: f64 = 20e-6;
/// The eager limits that are tried, of which the first is assumed.
pub const EAGER_LIMITS: [f64; 5] = [8192.0, 4096.0, 16384.0, 32768.0, 65536.0];
/// Interfaces take messages up to about this size from the processor at once, and fetch larger ones from memory.
pub const INLINE_BYTES: f64 = 128.0;

impl Term {
    pub const ALL: [Term; COUNT] = [
        Term::Latency,
        Term::Bandwidth,
        Term::Overhead,
        Term::NetworkOverhead,
        Term::EagerCopy,
        Term::EagerDelay,
        Term::EagerDelayPerByte,
        Term::RendezvousDelay,
        Term::MessageRate,
        Term::LocalLatency,
        Term::LocalBandwidth,
        Term::MemoryBandwidth,
        Term::CopyBandwidth,
        Term::ReduceBandwidth,
        Term::Cache,
        Term::CacheSpeedup,
    ];

    /// The medians are round figures for x86 hosts on InfiniBand.
    pub fn prior(self) -> Prior {
        let (median, spread, follows_latency) = match self {
            Term::Latency => (0.6e-6, 2.0, false),
            Term::Bandwidth => (12e9, 2.0, false),
            Term::Overhead => (0.08e-6, 0.7, false),
            Term::NetworkOverhead => (0.08, 1.2, true),
            Term::EagerCopy => (0.04e-9, 0.8, false),
            Term::EagerDelay => (0.8, 0.8, true),
            Term::EagerDelayPerByte => (0.15e-9, 0.8, false),
            Term::RendezvousDelay => (4.0, 1.0, true),
            Term::MessageRate => (15e6, 1.0, false),
            Term::LocalLatency => (0.15e-6, 1.0, false),
            Term::LocalBandwidth => (5e9, 0.7, false),
            Term::MemoryBandwidth => (40e9, 1.0, false),
            Term::CopyBandwidth => (6e9, 0.6, false),
            Term::ReduceBandwidth => (5e9, 0.6, false),
            Term::Cache => (2.0 * 1048576.0, 1.2, false),
            Term::CacheSpeedup => (2.5, 0.5, false),
        };
        Prior { median, spread, follows_latency }
    }

    pub fn dimension(self) -> Dimension {
        match self {
            Term::Bandwidth | Term::LocalBandwidth | Term::MemoryBandwidth => Dimension::BANDWIDTH,
            Term::CopyBandwidth | Term::ReduceBandwidth => Dimension::BANDWIDTH,
            Term::MessageRate => Dimension::FREQUENCY,
            Term::Cache => Dimension::DATA,
            Term::CacheSpeedup => Dimension::NUMBER,
            _ => Dimension::TIME,
        }
    }

    /// False only if the term cannot change the times of the series.
    pub fn may_affect(self, series: &Series) -> bool {
        let (has_neighbours, operation) = (series.ranks_per_host > 1, series.operation);
        match self {
            Term::Overhead => true,
            Term::LocalLatency | Term::LocalBandwidth | Term::MemoryBandwidth => has_neighbours,
            Term::CopyBandwidth => operation.is_collective() || operation == Operation::Copy,
            Term::ReduceBandwidth => {
                matches!(
                    operation,
                    Operation::ReduceLocal | Operation::Reduce | Operation::Allreduce | Operation::ReduceScatter
                )
            }
            Term::Cache | Term::CacheSpeedup => has_neighbours || operation > Operation::SendRecv,
            _ => series.hosts() > 1,
        }
    }
}

/// A value for every term.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figures {
    /// The natural logarithm of each term's amount in base units, indexed by [`Term`].
    pub logarithms: [f64; COUNT],
    pub eager_limit: f64,
}

impl Figures {
    /// The medians of the priors, for links of this latency and bandwidth where those are known.
    pub fn expected(latency: Option<f64>, bandwidth: Option<f64>) -> Figures {
        let latency = latency.unwrap_or(Term::Latency.prior().median);
        let amount = |term: Term| match (term, term.prior()) {
            (Term::Latency, _) => latency,
            (Term::Bandwidth, prior) => bandwidth.unwrap_or(prior.median),
            (_, prior) => prior.median * if prior.follows_latency { latency.min(LONGEST_FOLLOWED) } else { 1.0 },
        };
        Figures { logarithms: Term::ALL.map(|term| libm::log(amount(term))), eager_limit: EAGER_LIMITS[0] }
    }

    pub fn amount(&self, term: Term) -> f64 {
        libm::exp(self.logarithms[term as usize])
    }
}
