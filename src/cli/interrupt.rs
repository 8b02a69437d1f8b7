//! Ctrl-C, for the commands that have something to finish or to stop first.

use std::sync::atomic::{AtomicBool, Ordering};

use super::Exit;

/// Set by Ctrl-C or a failure, to abort the runs in progress.
pub static STOP: AtomicBool = AtomicBool::new(false);

pub fn has_come() -> bool {
    STOP.load(Ordering::Relaxed)
}

/// Makes Ctrl-C set [`STOP`]. A second Ctrl-C exits at once, without waiting for the runs in progress.
pub fn catch() {
    let _ = ctrlc::set_handler(|| {
        if STOP.swap(true, Ordering::Relaxed) {
            std::process::exit(Exit::Interrupted as i32);
        }
    });
}
