//! How a job ends: well, or because a rank has failed, all ranks are stuck, or the user has interrupted it.

use std::time::{Duration, Instant};

use super::super::board::State;
use super::super::connection::have_ended;
use super::super::launcher::interrupted;
use super::Job;
use crate::base::diagnostic::{Diagnostic, Outcome, on_ranks};
use crate::base::source::Mark;
use crate::lang::value::Value;

/// For how long all ranks may wait, with no call returning.
const LONGEST_STANDSTILL: Duration = Duration::from_secs(10);

/// Why the program has not run to its end, with any line to point at and its label.
pub struct Stop {
    pub error: Diagnostic,
    pub mark: Option<(Mark, &'static str)>,
}

impl Job {
    /// Keeps the reason for the report, which would otherwise blame the rank whose turn it is.
    pub(super) fn halt(&mut self, error: Diagnostic, mark: Option<(Mark, &'static str)>) -> Diagnostic {
        self.stop.get_or_insert(Stop { error: error.clone(), mark });
        error
    }

    /// Fails if the program cannot go on. The simulator is waiting for the rank `awaited`.
    pub(super) fn check_ranks(&mut self, awaited: usize) -> Outcome<()> {
        self.checked_at = Instant::now();
        let last_call = self.ranks[awaited].last_call.clone();
        if self.launcher.is_interrupted() {
            return Err(self.halt(interrupted(), last_call.1.map(|mark| (mark, "the simulation had come this far"))));
        }
        let ended: Vec<u32> =
            (0..).zip(have_ended(self.launcher.ranks.iter())).filter(|it| it.1).map(|it| it.0).collect();
        if !ended.is_empty() {
            return Err(self.blame_ended(ended));
        }
        let slots = self.board.read(self.ranks.len());
        let is_stuck =
            slots[awaited].state == State::WaitingForRanks && slots.iter().all(|it| it.state != State::Running);
        if !is_stuck || slots != self.standstill.0 {
            self.standstill = (slots, Instant::now());
        }
        if self.standstill.1.elapsed() < LONGEST_STANDSTILL {
            return Ok(());
        }
        let error = Diagnostic::error(format!("rank {awaited} is stuck in its MPI, after {}", last_call.0))
            .note("the real call waits for ranks that the simulated one does not, and those wait for the simulator")
            .help("`gcs record` and `gcs replay` predict such a program");
        Err(self.halt(error, last_call.1.map(|mark| (mark, "its last call"))))
    }

    /// Ranks end only when the simulation has, so these have failed.
    fn blame_ended(&mut self, ended: Vec<u32>) -> Diagnostic {
        for &rank in &ended {
            while self.take_line(rank as usize).unwrap_or(true)
                || self.launcher.ranks[rank as usize].read(Duration::ZERO)
            {}
        }
        let status = self.launcher.wait_briefly();
        let aborted = ended.iter().find(|&&rank| self.ranks[rank as usize].last_call.0 == "MPI_Abort");
        let (error, rank, label) = match aborted {
            _ if self.launcher.is_interrupted() => return self.halt(interrupted(), None),
            Some(&rank) => (Diagnostic::error(format!("rank {rank} has called MPI_Abort")), rank, "here"),
            None => {
                let error = Diagnostic::error(format!("{} ended before MPI_Finalize", on_ranks(ended.clone())));
                (error, ended[0], "the last call that is known of it")
            }
        };
        let error =
            status.iter().fold(error, |error, status| error.note(format!("the command has ended with {status}")));
        let mark = self.ranks[rank as usize].last_call.1.filter(|_| aborted.is_some() || ended.len() == 1);
        self.halt(
            error.help("what the program and its launcher have printed may say why"),
            mark.map(|mark| (mark, label)),
        )
    }

    /// Lets the program go on from MPI_Finalize if the simulation has ended well, at those times. Stops it otherwise.
    pub fn end(&mut self, finishes: Option<&[Option<f64>]>) -> Option<Stop> {
        for (rank, finish) in (0..).zip(finishes.unwrap_or_default()) {
            let finish = finish.unwrap_or_default();
            self.answer(rank, finish..finish, &Value::from(Vec::new()));
        }
        if let Some(status) = finishes.and_then(|_| self.launcher.wait(Duration::MAX)).filter(|it| !it.success()) {
            let error = Diagnostic::error(format!("the command has ended with {status}, after MPI_Finalize"));
            self.halt(error.help("what the program has printed may say why"), None);
        }
        self.launcher.stop();
        if self.launcher.is_interrupted() {
            self.halt(interrupted(), None);
        }
        if let Err(error) = self.ranks.iter_mut().try_for_each(|rank| rank.transcript.flush()) {
            self.halt(error, None);
        }
        self.stop.take()
    }
}
