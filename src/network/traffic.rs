//! What happened in the network during a run. Times are in seconds.

use std::collections::BTreeMap;

use super::Terms;
use super::topology::{Hop, LinkSpec};

#[derive(Clone, Default)]
pub struct Traffic {
    /// One for each of the history's messages, in the same order.
    pub passages: Vec<Passage>,
    /// The passages of `traffic` statements. Their `alone` is not worked out.
    pub background: Vec<Passage>,
    /// The losses of a passage add up to its [`Passage::seconds_lost`], unless no link is to blame.
    pub losses: Vec<Loss>,
    /// By link and direction: each time at which the bytes a second that cross it change, with the new rate. A
    /// link whose directions share its bandwidth has them apart too. Where very many transfers are under way, the
    /// rates are averages over short spans.
    pub loads: BTreeMap<(u32, usize), Vec<(f64, f64)>>,
    /// By link: each time at which it was `set`, with what it became.
    pub changes: BTreeMap<u32, Vec<(f64, LinkSpec)>>,
}

/// A span of time in which one link kept a message below the rate that it would have had alone.
#[derive(Clone, Copy)]
pub struct Loss {
    /// An index into the traffic's `passages`.
    pub passage: usize,
    pub link: u32,
    pub start: f64,
    pub end: f64,
    /// The span's length, less what the bytes moved in it would have needed alone.
    pub seconds: f64,
}

/// A transfer's way through the network.
#[derive(Clone)]
pub struct Passage {
    /// The topology's nodes at the two ends.
    pub from: u32,
    pub to: u32,
    /// Within one host, empty or the link of its memory.
    pub route: Box<[Hop]>,
    pub bytes: f64,
    /// When its bytes were first free to move, and when the last had left.
    pub began: f64,
    pub ended: f64,
    /// The link that held its rate down for longest. None if that was TCP's window, or it had no bytes or links.
    pub bottleneck: Option<u32>,
    /// The seconds that its bytes would have needed with no other transfer and no `load`, up to those they took.
    pub alone: f64,
    /// Whether it went through a storage queue. It then has no times or bottleneck of its own.
    pub is_queued: bool,
    /// What its hosts changed about the transfer, if anything.
    pub terms: Option<Box<Terms>>,
}

impl Passage {
    /// The time that other transfers and `load` have cost the passage.
    pub fn seconds_lost(&self) -> f64 {
        let lost = self.ended - self.began - self.alone;
        if lost > self.ended * 1e-12 { lost } else { 0.0 }
    }
}
