//! Changes that a platform's file lays down in advance.

/// Of anything that repeats. Shorter ones would use up a run's steps before its ranks get anywhere.
pub const SHORTEST_PERIOD: f64 = 1e-9;

#[derive(Clone, Copy, PartialEq)]
pub enum Varied {
    /// Of a host, as a factor on its declared speed.
    Speed,
    /// 0 switches it off.
    HostState,
    Bandwidth,
    Latency,
    LinkState,
}

#[derive(Clone)]
pub struct Schedule {
    pub varied: Varied,
    /// The host or link.
    pub subject: u32,
    /// Times in rising order, each with the value from then on. There is at least one.
    pub points: std::sync::Arc<[(f64, f64)]>,
    /// After which it starts again; above 0, and no less than the last time.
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
