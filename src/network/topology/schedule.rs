//! Changes that a platform's file lays down in advance.

/// The shortest period of anything that repeats. Shorter ones would use up a run's steps before its ranks get anywhere.
pub const SHORTEST_PERIOD: f64 = 1e-9;

/// The property of a host or link that a schedule changes.
#[derive(Clone, Copy, PartialEq)]
pub enum Varied {
    /// A host's speed, as a factor on the declared one.
    Speed,
    /// Whether a host is on. The value 0 switches it off.
    HostState,
    Bandwidth,
    Latency,
    LinkState,
}

#[derive(Clone)]
pub struct Schedule {
    pub varied: Varied,
    /// The number of the host or link that changes.
    pub subject: u32,
    /// Times in rising order, each with the value from then on. There is at least one.
    pub points: std::sync::Arc<[(f64, f64)]>,
    /// The time after which the schedule repeats: above 0, and no less than its last time.
    pub period: Option<f64>,
}

impl Schedule {
    /// The time and value of the change with that number.
    pub fn change(&self, number: u64) -> Option<(f64, f64)> {
        let (round, index) = (number / self.points.len() as u64, number % self.points.len() as u64);
        let (time, value) = self.points[index as usize];
        Some((if round == 0 { time } else { time + self.period? * round as f64 }, value))
    }
}
