//! Spreads runs over threads.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{PoisonError, RwLock, mpsc};

use super::row::Row;
use crate::base::diagnostic::{Diagnostic, Outcome};

/// A worker's stack size. It equals a main thread's, so that a run can recurse as deeply as under `gcs run`.
const STACK_BYTES: usize = 8 << 20;
const PULSE: std::time::Duration = std::time::Duration::from_millis(250);

/// Makes the rows of a sweep.
pub trait Simulator: Sync {
    fn run(&self, run: usize) -> Row;

    /// Repeats a run in isolation, so that no other run's memory counts against its limit.
    fn run_apart(&self, run: usize) -> Row;
}

/// Does `runs` on up to `jobs` threads. Calls `keep` with each row as it finishes, and with `None` every [`PULSE`] in
/// between. Once `stop` is set, which an error from `keep` also does, the runs in progress are dropped.
pub fn run_all(
    simulator: &impl Simulator,
    runs: &[usize],
    jobs: usize,
    stop: &AtomicBool,
    mut keep: impl FnMut(Option<Row>) -> Outcome<()>,
) -> Outcome<()> {
    let (next, memory) = (AtomicUsize::new(0), RwLock::new(()));
    let goes_on = || !stop.load(Ordering::Relaxed);
    let row_of = |run| {
        let shared = memory.read();
        let row = goes_on().then(|| simulator.run(run))?;
        drop(shared);
        if !row.lacked_memory {
            return Some(row);
        }
        let _whole = memory.write().unwrap_or_else(PoisonError::into_inner);
        goes_on().then(|| simulator.run_apart(run))
    };
    std::thread::scope(|scope| {
        let (sender, rows) = mpsc::channel();
        for started in 0..jobs.min(runs.len()) {
            let (sender, next) = (sender.clone(), &next);
            let work = move || {
                let taken = std::iter::from_fn(|| runs.get(next.fetch_add(1, Ordering::Relaxed)).copied());
                taken.map_while(row_of).take_while(|_| goes_on()).try_for_each(|row| sender.send(row).ok())
            };
            match std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work) {
                Ok(_) => {}
                Err(cause) if started == 0 => return Err(Diagnostic::error(format!("cannot start a thread: {cause}"))),
                Err(_) => break,
            }
        }
        drop(sender);
        loop {
            match rows.recv_timeout(PULSE) {
                Err(mpsc::RecvTimeoutError::Disconnected) => return Ok(()),
                row => keep(row.ok()).inspect_err(|_| stop.store(true, Ordering::Relaxed))?,
            }
        }
    })
}
