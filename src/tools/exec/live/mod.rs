//! A running program as a recording.

mod board;
mod connection;
mod job;
mod launcher;
mod partial;

use std::ops::Range;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use job::{Job, Stop};

use super::Execution;
use crate::base::diagnostic::{Diagnostic, Outcome, Severity};
use crate::base::source::{Mark, SourceLine};
use crate::formats::traces::recording::Phase;
use crate::lang::ir::{Feed, Recording};
use crate::lang::value::Value;
use crate::tools::capture::symbols;
use crate::tools::replay::{Replay, feed};
use crate::worlds::sim::{self, Run};
use crate::{Error, Model, Report, Simulation, Status};

struct Live {
    /// Where the ranks' lines are kept.
    files: Vec<PathBuf>,
    job: Mutex<Job>,
}

impl Live {
    fn job(&self) -> MutexGuard<'_, Job> {
        self.job.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Recording for Live {
    fn ranks(&self) -> u32 {
        self.files.len() as u32
    }

    fn files(&self) -> &[PathBuf] {
        &self.files
    }

    fn name_of(&self, file: usize) -> String {
        self.job().stream.survey.files[file].display().to_string()
    }

    fn last_lines(&self) -> Vec<u32> {
        self.job().room()
    }

    fn open(&self) -> Box<dyn Feed + '_> {
        Box::new(self)
    }

    fn action_in(&self, line: &str) -> Range<usize> {
        feed::name_in(line)
    }

    fn settled(&self, mark: Mark) -> Mark {
        self.job().settled(mark)
    }

    fn source_line(&self, mark: Mark) -> Option<SourceLine> {
        self.job().stream.locations().line_at(mark)
    }

    fn outside_phase(&self) -> Option<Mark> {
        self.job().stream.locations().outside_phase()
    }

    fn noise(&self, time: f64, computing: f64) -> Option<Diagnostic> {
        self.job().stream.survey.noise.warning(self.ranks(), time, computing)
    }
}

impl Feed for &Live {
    fn next(&mut self, rank: u32) -> Outcome<Option<(Value, Mark)>> {
        Ok(self.job().next_action(rank)?.map(|(action, mark)| (feed::value_of(action), mark)))
    }

    fn answer(&mut self, rank: u32, holds: Range<f64>, values: &Value) -> Outcome<()> {
        self.job().answer(rank, holds, values);
        Ok(())
    }
}

pub fn run(
    execution: &Execution,
    command: Command,
    prepare: impl Fn(&Replay) -> Result<Simulation, Error>,
) -> Result<Report, Error> {
    let job = Job::start(execution, command)?;
    let live = Arc::new(Live { files: job.files(), job: job.into() });
    let replay = Replay::of(&execution.title(), live.clone(), execution.driver());
    let Simulation { program, settings } = prepare(&replay)?;
    let mut settings = replay.fit(settings)?;
    settings.limits.interrupt = Some(execution.interrupt);
    // LogGOPS would let messages in between the parts of one computation, and a part does not know its function yet.
    live.job().takes_partial_work =
        settings.model != Model::LogGp && !matches!(execution.phase, Some(Phase::Function(_)));

    let mut run = sim::simulate(&program.code, &settings, None).map_err(|error| program.error(error))?;
    let mut job = live.job();
    if let Some(Stop { error, mark }) = job.end((run.status == Status::Ok).then_some(&run.finish)) {
        let error =
            mark.into_iter().fold(error, |error, (mark, label)| error.label(program.code.sources.span_of(mark), label));
        run.diagnostics.retain(|it| !matches!(it.severity, Severity::Error | Severity::Limit));
        run.diagnostics.push(error);
        run.status = Status::Failed;
    }
    add_warnings(&mut run, &job);
    execution.recording.map_or(Ok(()), |folder| symbols::save(&job.stream.survey, folder))?;
    drop(job);
    Ok(replay.report(run, &Simulation { program, settings }))
}

fn add_warnings(run: &mut Run, job: &Job) {
    let survey = &job.stream.survey;
    let unmet = job.stream.locations().check_phase().err().filter(|_| run.status == Status::Ok);
    let unmet =
        unmet.map(|error| Diagnostic::warning(error.message.clone()).help(error.help.clone().unwrap_or_default()));
    let threads = job.has_overlapping_calls().then(|| {
        Diagnostic::warning("threads of one rank have called MPI at the same time")
            .help("gcs lets one call end before the next begins, which can slow such a program down or deadlock it")
    });
    run.diagnostics.extend(
        [
            survey.left_out_calls().filter(|_| run.status != Status::Failed),
            survey.wrongly_parked_time(),
            unmet,
            threads,
        ]
        .into_iter()
        .flatten(),
    );
}
