//! The line on a terminal that says how far a long run has got.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::base::units::{Dimension, show_rounded};
use crate::worlds::sim::Progress;

/// The delay before the progress line appears, so that short runs show none.
const FIRST_AFTER: Duration = Duration::from_secs(1);
const DRAWS_A_SECOND: u8 = 5;

/// A line on standard error, which is erased when dropped. Nothing is drawn unless that is a terminal.
pub struct ProgressLine(ProgressBar);

impl ProgressLine {
    /// A progress line with text only, and no bar.
    pub fn new() -> Self {
        Self::with_template(None, "{msg}")
    }

    /// A bar that is full at `total`, with the text after it.
    pub fn with_bar(total: usize) -> Self {
        Self::with_template(Some(total as u64), "[{bar:30}] {msg}")
    }

    fn with_template(total: Option<u64>, template: &str) -> Self {
        let style = ProgressStyle::with_template(template).expect("the template is valid").progress_chars("# ");
        let target = ProgressDrawTarget::stderr_with_hz(DRAWS_A_SECOND);
        ProgressLine(ProgressBar::with_draw_target(total, target).with_style(style))
    }

    /// Shows how far a simulation has got.
    pub fn update(&self, Progress { time, ranks_ended, ranks, messages }: &Progress) {
        let time = || show_rounded(Dimension::TIME, *time, 4);
        self.show(0, || format!("at {}: {messages} messages, {ranks_ended} of {ranks} ranks ended", time()));
    }

    /// Shows the text, and fills any bar up to `done`.
    pub fn show(&self, done: u64, text: impl FnOnce() -> String) {
        if !self.0.is_hidden() && self.0.elapsed() >= FIRST_AFTER {
            self.0.set_message(text());
            self.0.set_position(done);
        }
    }
}
