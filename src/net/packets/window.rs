//! How many packets a stream may have unacknowledged.

/// As RFC 6928 has it.
const FIRST_SIZE: f64 = 10.0;
/// A window stops doubling once so many of its packets wait at links, about where Linux ends its slow start.
const QUICK_BACKLOG: f64 = 16.0;
/// The seconds that Linux's retransmission timeout adds to a steady round trip.
const TIMEOUT_MARGIN: f64 = 0.2;

pub(super) struct Window {
    size: f64,
    /// After a pause it doubles up to here too.
    remembered: f64,
    under_way: u32,
    most_under_way: u32,
    last_acknowledged: f64,
}

impl Default for Window {
    fn default() -> Self {
        Window { size: FIRST_SIZE, remembered: 0.0, under_way: 0, most_under_way: 0, last_acknowledged: 0.0 }
    }
}

impl Window {
    pub fn is_empty(&self) -> bool {
        self.under_way == 0
    }

    /// Counts one more as under way, if there is room.
    pub fn admit_packet(&mut self) -> bool {
        let has_room = f64::from(self.under_way + 1) <= self.size;
        self.under_way += u32::from(has_room);
        self.most_under_way = self.most_under_way.max(self.under_way);
        has_room
    }

    /// The route itself holds `held` packets, and `backlog` more may wait at its links.
    pub fn acknowledge(&mut self, packets: u32, held: f64, backlog: f64, now: f64) {
        (self.under_way, self.last_acknowledged) = (self.under_way - packets, now);
        let is_doubling = self.size < self.remembered.max(held + QUICK_BACKLOG);
        let growth = f64::from(packets) / if is_doubling { 1.0 } else { self.size };
        // A window that has not been used does not grow.
        let widest = (held + backlog).min(2.0 * f64::from(self.most_under_way));
        self.size = (self.size + growth).min(widest).max(FIRST_SIZE);
    }

    /// An empty window halves for each retransmission timeout that has passed, as in RFC 2861.
    pub fn end_pause(&mut self, round_trip: f64, now: f64) {
        let timeouts = ((now - self.last_acknowledged) / (round_trip + TIMEOUT_MARGIN)).floor();
        if self.is_empty() && timeouts >= 1.0 {
            self.remembered = self.remembered.max(0.75 * self.size);
            self.size = (self.size / libm::exp2(timeouts)).max(FIRST_SIZE);
        }
    }
}
