//! The line on a terminal that says how far a long run has got.

use std::cell::Cell;
use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};

use crate::base::units::{Dimension, show_rounded};
use crate::worlds::sim::Progress;

const FIRST_AFTER: Duration = Duration::from_secs(1);
const INTERVAL: Duration = Duration::from_millis(200);
const ERASE_LINE: &str = "\r\x1b[K";

/// It is erased when dropped.
pub struct ProgressLine {
    /// None if standard error is no terminal.
    next: Cell<Option<Instant>>,
    is_shown: Cell<bool>,
}

impl ProgressLine {
    pub fn new() -> Self {
        let next = std::io::stderr().is_terminal().then(|| Instant::now() + FIRST_AFTER);
        ProgressLine { next: Cell::new(next), is_shown: Cell::new(false) }
    }

    pub fn update(&self, Progress { time, ranks_ended, ranks, messages }: &Progress) {
        let time = || show_rounded(Dimension::TIME, *time, 4);
        self.show(|| format!("at {}: {messages} messages, {ranks_ended} of {ranks} ranks ended", time()));
    }

    pub fn show(&self, text: impl FnOnce() -> String) {
        if self.next.get().is_some_and(|next| next <= Instant::now()) {
            self.next.set(Some(Instant::now() + INTERVAL));
            self.is_shown.set(true);
            let _ = write!(std::io::stderr(), "{ERASE_LINE}{}", text());
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        if self.is_shown.get() {
            let _ = write!(std::io::stderr(), "{ERASE_LINE}");
        }
    }
}
