//! Runs the code that belongs to no rank: constants, the topology, and its events.

use std::path::{Path, PathBuf};

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::source::Span;
use crate::base::units;
use crate::formats;
use crate::formats::tables;
use crate::lang::builtins::Service;
use crate::lang::env::Stream;
use crate::lang::env::{Env, Image, Meter, needs_rank};
use crate::lang::ir::{Code, Request};
use crate::lang::value::Value;
use crate::lang::vm::{Pause, Task};
use crate::ranks::log::{Journal, Occasion};

/// Carries out a task's topology statements.
pub type Declarer<'d> = &'d mut dyn FnMut(&mut Task, &Request, &mut Meter) -> Outcome<()>;

pub struct Script<'s> {
    pub image: &'s Image<'s>,
    pub meter: &'s mut Meter,
    pub journal: &'s mut Journal,
    pub random: &'s mut Stream,
    /// The simulated time. `None` before the run starts.
    pub now: Option<f64>,
}

fn calling_file<'c>(task: &Task, code: &'c Code) -> &'c Path {
    Path::new(task.user_span(code).map_or("", |span| &code.sources.file(span).name))
}

/// Resolves the path `name` relative to the source file that the task is running.
pub fn beside_caller(task: &Task, code: &Code, name: &str) -> PathBuf {
    calling_file(task, code).parent().unwrap_or(Path::new("")).join(name)
}

impl Script<'_> {
    /// Runs the task to its end.
    pub fn run(&mut self, task: Task, declare: Declarer) -> Outcome<Value> {
        self.run_for(task, None, declare)
    }

    /// Like [`Script::run`], for a task that the user's code at `origin` has started. Errors can point there.
    pub fn run_for(&mut self, mut task: Task, origin: Option<Span>, declare: Declarer) -> Outcome<Value> {
        match self.drive(&mut task, declare) {
            Ok(()) => Ok(task.take_result()),
            // Errors of an imported network file have their own place, and its generated source is not the user's.
            Err(error)
                if error.span().is_some() || formats::module_source(calling_file(&task, self.image.code)).is_some() =>
            {
                Err(error)
            }
            Err(error) => {
                let label = self.now.map_or("here".to_string(), |now| format!("at {}", units::show_time(now)));
                let error = task.note_values(self.image.code, &self.image.constants, &[], error);
                Err(task.blame(self.image.code, error, origin, &label))
            }
        }
    }

    fn drive(&mut self, task: &mut Task, declare: Declarer) -> Outcome<()> {
        loop {
            let mut env = Env {
                image: self.image,
                meter: self.meter,
                random: self.random,
                results: &crate::lang::env::NoTasks,
                variables: &mut [],
                spare_stacks: &mut Default::default(),
                group: None,
            };
            match task.run(&mut env)? {
                Pause::Finished => return Ok(()),
                Pause::Metered => self.meter.check()?,
                Pause::Request(
                    request @ (Request::Declare { .. }
                    | Request::EnterSite { .. }
                    | Request::LeaveSite
                    | Request::Schedule { .. }),
                ) => {
                    self.meter.note_allocation(size_of::<Request>());
                    declare(task, request, self.meter)?;
                }
                Pause::Request(_) => return Err(needs_rank("this operation")),
                Pause::Service { service: Service::ReadNetwork, first, .. } => {
                    declare(task, &Request::ReadNetwork { first }, self.meter)?
                }
                Pause::Service { service, first, count } => {
                    let arguments = task.take_all(first, count.into());
                    let result = self.serve(task, service, &arguments)?;
                    task.set(first, result);
                }
            }
        }
    }

    fn serve(&mut self, task: &Task, service: Service, arguments: &[Value]) -> Outcome<Value> {
        let (code, now) = (self.image.code, self.now.unwrap_or(0.0));
        match service {
            Service::Print => self.journal.print(None, now, arguments, self.meter).map(|()| Value::None),
            Service::Metric => {
                let (name, occasion) =
                    (arguments[0].as_text(service.role())?, Occasion { rank: None, phase: None, time: now });
                self.journal.metrics.measure(name, &arguments[1], occasion, self.meter).map(|()| Value::None)
            }
            Service::Now => Ok(Value::seconds(now)),
            Service::ReadCsv if self.now.is_some() => {
                Err(Diagnostic::error("files cannot be read during the run").help("read it before the `at` or `every`"))
            }
            Service::ReadCsv => {
                let path = beside_caller(task, code, arguments[0].as_text(service.role())?);
                self.journal.files_read.insert(path.clone());
                tables::read_records(&path, self.meter)
            }
            _ => Err(needs_rank(service.role())),
        }
    }
}
