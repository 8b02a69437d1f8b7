//! What is swept: the one place that turns a point into a simulation.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::atomic::Ordering;
use std::sync::{Mutex, PoisonError};

use super::STOP;
use super::source::Source;
use super::swept::{PointParser, algorithm_choice, chooses_algorithm};
use crate::base::diagnostic::{Cause, Diagnostic, Outcome, Severity};
use crate::base::hashing::{digest, digest_of_file};
use crate::cli::options::SimulationOptions;
use crate::lang::literal::parse_amount;
use crate::lang::user_files;
use crate::tools::replay::{Algorithms, Replay};
use crate::tools::sweep::plan::Plan;
use crate::tools::sweep::row::Row;
use crate::tools::sweep::runner::Simulator;
use crate::worlds::sim;
use crate::{Error, Program, Simulation, Status};

pub struct Subject<'s> {
    /// For a command, the command's words.
    file: &'s Path,
    plan: &'s Plan,
    source: Source<'s>,
    /// The compiled program for each file that `--topology` names. The key `None` is for no such file.
    programs: indexmap::IndexMap<Option<PathBuf>, Program>,
    parser: Mutex<PointParser>,
    /// Whether any point has a model that `--tolerance` is for.
    shares_links: bool,
    /// Cached digests of the data files that runs have read, by their paths from the program's folder.
    digests: Mutex<BTreeMap<String, String>>,
}

impl<'s> Subject<'s> {
    pub fn compile(file: &'s Path, source: Source<'s>, plan: &'s Plan) -> Result<Self, Error> {
        let parser = Mutex::new(PointParser::new());
        if matches!(source, Source::Program) && plan.axes.iter().any(chooses_algorithm) {
            let error = Diagnostic::error(format!("--using is for traces, and {} is not one", file.display()));
            return Err(error.help("pass a param as the collective's `using`, and sweep that with -p").into());
        }
        let (programs, digests) = Default::default();
        let mut subject = Subject { file, plan, source, programs, parser, shares_links: false, digests };
        for levels in subject.samples() {
            let options = subject.options(&levels)?;
            subject.shares_links |= options.settings(Path::new("")).shares_links();
            let topology_file = options.network.topology_file(Path::new(""));
            if !subject.programs.contains_key(&topology_file) {
                let program = subject.program(subject.replay(&levels)?, &levels, &options)?;
                subject.programs.insert(topology_file, program);
            }
        }
        Ok(subject)
    }

    fn replay(&self, levels: &[usize]) -> Outcome<Option<&Replay>> {
        self.source.replay(self.options(levels)?.network.ranks)
    }

    fn program(
        &self,
        replay: Option<&Replay>,
        levels: &[usize],
        options: &SimulationOptions,
    ) -> Result<Program, Error> {
        let Some(replay) = replay else { return Ok(options.simulation(self.file, Path::new(""))?.program) };
        let axes = self.plan.axes.iter().zip(levels).filter(|(axis, _)| chooses_algorithm(axis));
        let choices: Vec<String> = axes.map(|(axis, &level)| algorithm_choice(axis, &axis.values[level])).collect();
        let topology_file = options.network.topology_file(Path::new(""));
        replay.compile(&Algorithms::choose(&choices)?, topology_file.as_deref())
    }

    fn options(&self, levels: &[usize]) -> Outcome<SimulationOptions> {
        let values = self.plan.axes.iter().zip(levels).map(|(axis, &level)| (axis, axis.values[level].as_str()));
        self.parser.lock().unwrap_or_else(PoisonError::into_inner).parse(values)
    }

    fn simulation(&self, replay: Option<&Replay>, levels: &[usize], seed: u64) -> Result<Simulation, Error> {
        let (options, launches) = (self.options(levels)?, self.source.launches());
        let is_same_at_all_points = matches!(self.source, Source::Program | Source::Recording(_));
        let program = match self.plan.axes.iter().any(chooses_algorithm) || !is_same_at_all_points {
            true => self.program(replay, levels, &options)?,
            false => self.programs[&options.network.topology_file(Path::new(""))].clone(),
        };
        let mut settings = options.settings(Path::new(""));
        if let Some(replay) = replay.filter(|_| launches.is_none()) {
            settings = replay.fit(settings)?;
        }
        // Drops params that only the command or another topology file has. Any other stays, and is refused.
        let is_placeholder = |name: &str| {
            let mut named = (0..).zip(&self.plan.axes).filter(|(_, axis)| axis.is_param && axis.name == name);
            launches.is_some_and(|launches| named.any(|(axis, _)| launches.fills_in(axis)))
        };
        let is_known = |name: &str| is_placeholder(name) || self.programs.values().any(|it| it.code.has_param(name));
        settings.params.retain(|(name, _)| program.code.has_param(name) || !is_known(name));
        (settings.limits.interrupt, settings.limits.shares_memory) = (Some(&STOP), true);
        // In a sweep over several models, `--loggp` and `--tolerance` apply only to the models that have them.
        settings.loggp = settings.loggp.filter(|_| settings.model == crate::Model::LogGp);
        if self.shares_links && !settings.shares_links() {
            settings.tolerance = 0.0;
        }
        Ok(Simulation { program, settings }.seed(seed))
    }

    /// The points to check before the sweep: the first point, and its variations along one axis with each non-numeric
    /// value and one value of each kind of quantity.
    fn samples(&self) -> BTreeSet<Vec<usize>> {
        let first = self.plan.levels(0);
        let mut samples = BTreeSet::from([first.clone()]);
        for (index, axis) in self.plan.axes.iter().enumerate() {
            let mut kinds = BTreeSet::new();
            for (level, value) in axis.values.iter().enumerate() {
                if parse_amount(value).is_none_or(|amount| kinds.insert(amount.kind().to_string())) {
                    let mut levels = first.clone();
                    levels[index] = level;
                    samples.insert(levels);
                }
            }
        }
        samples
    }

    /// Refuses a mistyped option, and a sweep of which no run could start.
    pub fn check(&self) -> Result<(), Error> {
        let is_mistyped = |error: &Error| error.0.has(Cause::MistypedOption);
        for levels in self.samples() {
            self.set_up(&levels, self.plan.seeds[0]).err().filter(is_mistyped).map_or(Ok(()), Err)?;
        }
        let set_up = |run| self.set_up(&self.plan.levels(self.plan.point_of(run)), self.plan.seed_of(run));
        set_up(0)
            .or_else(|error| if (1..self.plan.runs()).any(|run| set_up(run).is_ok()) { Ok(()) } else { Err(error) })
    }

    fn set_up(&self, levels: &[usize], seed: u64) -> Result<(), Error> {
        let Simulation { program: Program { code }, settings } = self.simulation(self.replay(levels)?, levels, seed)?;
        let outcome = match code.program {
            Some(_) => sim::topology_of(&code, &settings)
                .and_then(|mut topology| sim::place(&mut topology, &settings).map(drop)),
            None => sim::simulate(&code, &settings, None).map(drop),
        };
        let refusal = outcome.err().filter(|error: &Diagnostic| error.severity != Severity::Limit);
        refusal.map_or(Ok(()), |error| Err(Error::new(vec![error], code.sources.clone())))
    }

    pub fn inputs(&self) -> Vec<PathBuf> {
        self.programs.values().flat_map(|program| program.code.inputs()).map(Path::to_path_buf).collect()
    }

    /// A digest of the source files and of any recordings, or of a command and its files.
    pub fn digest(&self) -> Outcome<String> {
        let recorded = self.source.files(self.plan);
        let recorded =
            recorded.iter().map(|path| digest_of_file(path).map_err(|cause| user_files::unreadable(path, &cause)));
        let mut recorded: Vec<String> = recorded.collect::<Outcome<_>>()?;
        recorded.extend(self.source.launches().map(|_| self.file.display().to_string()));
        let sources = self.programs.values().flat_map(|program| program.code.sources.files()).map(|file| &file.text);
        Ok(digest(sources.chain(&recorded).map(String::as_bytes)))
    }

    pub fn folder(&self) -> &Path {
        self.file.parent().filter(|_| self.source.launches().is_none()).unwrap_or(Path::new(""))
    }

    /// The digest of a data file, computed on first use and then cached.
    pub fn digest_of(&self, name: &str) -> String {
        // A pipe cannot be read again.
        let path = Some(self.folder().join(name)).filter(|path| path.is_file());
        let read = || path.and_then(|path| digest_of_file(&path).ok()).unwrap_or_default();
        self.digests.lock().unwrap_or_else(PoisonError::into_inner).entry(name.into()).or_insert_with(read).clone()
    }
}

impl Simulator for Subject<'_> {
    fn run(&self, run: usize) -> Row {
        let (levels, seed) = (self.plan.levels(self.plan.point_of(run)), self.plan.seed_of(run));
        let outcome = match self.source.launches() {
            Some(launches) => launches.run(self.plan, &levels, |replay| self.simulation(Some(replay), &levels, seed)),
            None => self.replay(&levels).map_err(Error::from).and_then(|replay| {
                let simulation = self.simulation(replay, &levels, seed)?;
                replay.map_or_else(|| simulation.run(), |replay| replay.run(&simulation, None))
            }),
        };
        let data = outcome.iter().flat_map(|report| &report.run.journal.files_read).map(|path| {
            let outside = |_| std::path::absolute(path).unwrap_or_else(|_| path.clone());
            let path = path.strip_prefix(self.folder()).map_or_else(outside, Path::to_path_buf);
            let name = path.to_string_lossy().into_owned();
            (name.clone(), self.digest_of(&name))
        });
        Row { data_digests: data.collect(), ..Row::of(run, &outcome) }
    }

    /// Does the run in a child process, which gets this process's arguments plus `--only-run`.
    fn run_apart(&self, run: usize) -> Row {
        let output = std::env::current_exe().and_then(|gcs| {
            let mut command = std::process::Command::new(gcs);
            command.args(["sweep", "--only-run", &run.to_string()]).args(std::env::args_os().skip(2));
            command.stdin(Stdio::null()).output()
        });
        let reason = match output {
            Ok(output) if output.status.code() == Some(crate::cli::Exit::Interrupted as i32) => {
                STOP.store(true, Ordering::Relaxed);
                String::new()
            }
            Ok(output) => match serde_json::from_slice(&output.stdout) {
                Ok(row) => return row,
                Err(_) => format!("the run ran out of memory, and its own process ended with {}", output.status),
            },
            Err(cause) => format!("the run ran out of memory, and cannot be tried alone: {cause}"),
        };
        Row::failure(run, Status::Limit, reason)
    }
}
