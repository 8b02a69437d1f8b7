//! The processes of the program: it starts the command, gathers the ranks, and sees to it that none is left.

use std::os::unix::net::UnixListener;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use nix::sys::prctl::set_child_subreaper;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;

use super::connection::{Connection, have_ended};
use crate::base::diagnostic::{Diagnostic, Outcome, counted};
use crate::tools::capture;

const TICK: Duration = Duration::from_millis(2);
/// How long the launcher has to end the ranks and tidy up, before they are killed.
const GRACE: Duration = Duration::from_secs(3);

pub struct Launcher {
    child: Child,
    /// By rank, once all have come.
    pub ranks: Vec<Connection>,
    interrupt: &'static AtomicBool,
}

pub fn interrupted() -> Diagnostic {
    Diagnostic::error("interrupted")
}

/// The rank and the number of ranks, once a connection's second line has been read.
fn introduction(connection: &Connection) -> Option<(usize, usize)> {
    let mut words = std::str::from_utf8(connection.peek_lines().nth(1)?).ok()?.split_whitespace().skip(1);
    words.next()?.parse().ok().zip(words.next()?.parse().ok())
}

impl Launcher {
    /// Returns when all ranks of the command's first MPI job have reached the socket in `folder`.
    pub fn start(mut command: Command, folder: &Path, interrupt: &'static AtomicBool) -> Outcome<Launcher> {
        let unreachable = |cause: std::io::Error| {
            Diagnostic::error(format!("cannot serve the ranks at a socket in {}: {cause}", folder.display()))
                .help("name a folder with a short path in TMPDIR, or raise `ulimit -n` above the number of ranks")
        };
        let listener = UnixListener::bind(folder.join("simulator")).map_err(unreachable)?;
        listener.set_nonblocking(true).map_err(unreachable)?;
        // Ranks that outlive their launcher become this process's children, so that `stop` can reap them.
        let _ = set_child_subreaper(true);
        let child =
            command.env("GCS_SIMULATOR", folder).spawn().map_err(|cause| capture::cannot_run(&command, &cause))?;
        let _ = getrlimit(Resource::RLIMIT_NOFILE).and_then(|(_, most)| setrlimit(Resource::RLIMIT_NOFILE, most, most));
        let mut launcher = Launcher { child, ranks: Vec::new(), interrupt };
        loop {
            match listener.accept() {
                Ok((socket, _)) => launcher.ranks.push(Connection::new(socket).map_err(unreachable)?),
                Err(cause) if cause.kind() != std::io::ErrorKind::WouldBlock => return Err(unreachable(cause)),
                Err(_) if launcher.has_all_ranks()? => return Ok(launcher),
                Err(_) => std::thread::sleep(TICK),
            }
        }
    }

    fn has_all_ranks(&mut self) -> Outcome<bool> {
        let status = self.status();
        let mut introduce = self
            .ranks
            .iter_mut()
            .map(|it| introduction(it).or_else(|| it.read(Duration::ZERO).then(|| introduction(it))?));
        let introductions: Option<Vec<_>> = introduce.by_ref().collect();
        let (count, mut introductions) = (self.ranks.len(), introductions.unwrap_or_default());
        introductions.sort_unstable();
        if introductions.first().is_some_and(|&(_, ranks)| ranks <= count) {
            if !introductions.into_iter().eq((0..count).map(|rank| (rank, count))) {
                return Err(
                    Diagnostic::error("the command has started several MPI jobs at once").help("give one at a time")
                );
            }
            self.ranks.sort_by_cached_key(introduction);
            return Ok(true);
        }
        match status {
            _ if self.is_interrupted() => Err(interrupted()),
            Some(status) if count == 0 => Err(capture::no_ranks().note(format!("it has ended with {status}"))),
            Some(status) => Err(Diagnostic::error(format!("the command has ended with {status}, during MPI_Init"))
                .note(format!("{} had reached the simulator", counted(count, "rank")))
                .help("all ranks have to run on this host")),
            None => Ok(false),
        }
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed)
    }

    /// None while the command runs.
    pub fn status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }

    /// Waits for the command to end, unless that takes longer than `patience` or is interrupted.
    pub fn wait(&mut self, patience: Duration) -> Option<ExitStatus> {
        let start = Instant::now();
        while self.status().is_none() && start.elapsed() < patience && !self.is_interrupted() {
            std::thread::sleep(TICK);
        }
        self.status()
    }

    /// Lets a launcher that is ending the job by itself say why.
    pub fn wait_briefly(&mut self) -> Option<ExitStatus> {
        self.wait(GRACE)
    }

    /// Ends the command and all ranks.
    pub fn stop(&mut self) {
        let until = |is_done: &mut dyn FnMut() -> bool| {
            let start = Instant::now();
            while !is_done() && start.elapsed() < GRACE {
                std::thread::sleep(TICK);
            }
        };
        // Ctrl-C has reached it already, and Open MPI's skips its tidying up at a second signal.
        if self.is_interrupted() {
            until(&mut || self.status().is_some());
        }
        if self.status().is_none() {
            let _ = kill(Pid::from_raw(self.child.id() as i32), Signal::SIGTERM);
            until(&mut || self.status().is_some());
        }
        let left = self.ranks.iter().zip(have_ended(self.ranks.iter())).filter(|(_, has_ended)| !has_ended);
        left.for_each(|(rank, _)| _ = kill(rank.process, Signal::SIGKILL));
        let _ = self.child.kill().and_then(|()| self.child.wait());
        until(&mut || !have_ended(self.ranks.iter()).contains(&false));
        let is_gone =
            |rank: &Connection| waitpid(rank.process, Some(WaitPidFlag::WNOHANG)) != Ok(WaitStatus::StillAlive);
        until(&mut || self.ranks.iter().all(is_gone));
    }
}

impl Drop for Launcher {
    fn drop(&mut self) {
        self.stop();
    }
}
