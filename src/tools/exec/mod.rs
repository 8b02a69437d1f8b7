//! Direct execution: runs a real MPI program, while the simulator decides all that depends on time.
//!
//! The ranks have the PMPI library of [`super::capture`] preloaded, which streams their lines here. Those are played as
//! a recording's are, by a driver that also answers the ranks' questions. `docs/exec.md` has the design.

#[cfg(target_os = "linux")]
mod live;

use std::ffi::OsString;
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::capture::{self, Capture};
use super::replay::{Replay, feed};
use crate::base::diagnostic::Cause;
use crate::formats::traces::Trace;
use crate::formats::traces::recording::Phase;
use crate::worlds::sim;
use crate::{Error, Report, Simulation};

/// Where what the program prints goes.
#[derive(Clone, Copy)]
pub enum Output {
    Shown,
    ToStandardError,
    /// Only its errors are shown, and it gets no input.
    Dropped,
}

pub struct Execution<'e> {
    /// A launcher and its arguments.
    pub command: &'e [OsString],
    pub mpicc: Option<&'e Path>,
    /// A new or empty folder that is to keep a recording.
    pub recording: Option<&'e Path>,
    pub phase: Option<&'e Phase>,
    pub output: Output,
    /// The run stops soon after this is set.
    pub interrupt: &'static AtomicBool,
}

impl Execution<'_> {
    fn driver(&self) -> String {
        feed::driver(feed::Traits {
            counts_seconds: true,
            has_synchronous_sends: true,
            is_live: true,
            phase: self.phase,
        })
    }

    /// A replay without ranks, which compiles as the program's own will.
    pub fn stand_in(&self) -> Replay {
        Replay::of(&self.title(), Arc::new(Trace::default()), self.driver())
    }

    /// The command, as reports name it.
    pub fn title(&self) -> std::path::PathBuf {
        self.command.join(" ".as_ref()).into()
    }

    /// Runs the program under the simulation that `prepare` gives, which need not know the number of ranks. No process
    /// of the program is left afterwards. An error means bad input, or a command that has started no rank.
    pub fn run(&self, prepare: impl Fn(&Replay) -> Result<Simulation, Error>) -> Result<Report, Error> {
        // A mistake in the options must not cost the start of a program.
        let Simulation { program, settings } = prepare(&self.stand_in())?;
        let mistyped = sim::topology_of(&program.code, &settings).err();
        mistyped
            .filter(|error| error.cause == Some(Cause::MistypedOption))
            .map_or(Ok(()), |it| Err(program.error(it)))?;
        self.recording.map_or(Ok(()), capture::check_unused)?;

        let capture = Capture::prepare(self.command, self.mpicc)?;
        let mut command = capture.command();
        match self.output {
            Output::Shown => &mut command,
            Output::ToStandardError => command.stdout(std::io::stderr()),
            Output::Dropped => command.stdout(Stdio::null()).stdin(Stdio::null()),
        };
        #[cfg(target_os = "linux")]
        return live::run(self, command, prepare);
        #[cfg(not(target_os = "linux"))]
        unreachable!("only Linux can prepare a capture")
    }
}
