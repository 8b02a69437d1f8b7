//! `gcs run`

use std::io::Write;
use std::path::{Path, PathBuf};

use super::backend::{self, Backend};
use super::options::{self, SimulationOptions};
use super::progress::ProgressLine;
use super::{Exit, invocation, refuse, show, tell, unless_closed};
use crate::base::diagnostic::Outcome;
use crate::ranks::log::faults::{Faults, Injection};
use crate::ranks::log::order::Holds;
use crate::tools::files;
use crate::worlds::sim::ProgressHook;
use crate::{Error, Report, Simulation, Status};

/// What is made of a run.
#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct ReportOptions {
    /// Say why the run took as long as it did
    #[arg(long)]
    pub explain: bool,
    /// Print the report as one JSON object
    #[arg(long)]
    pub json: bool,
    /// Leave `finish` and `links` out of the JSON
    #[arg(long, requires = "json")]
    pub brief: bool,
    /// Write a web page that shows the run
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write a trace for Perfetto or chrome://tracing
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Write each value that `metric` records as a line of CSV
    #[arg(long, value_name = "FILE")]
    samples: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct RunOptions {
    #[command(flatten)]
    pub simulation: SimulationOptions,
    /// Keep messages back, to repeat a run that `gcs explore` has found
    #[arg(long, value_name = "HOLDS", conflicts_with = "backend")]
    pub hold: Option<Holds>,
    /// Crash a rank before its Nth `send` or `keep`, to repeat such a run
    #[arg(long, value_name = "RANK.N,...", value_parser = Injection::parse_crash, value_delimiter = ',', conflicts_with = "backend")]
    crash: Vec<Injection>,
    /// Bring the host of each --crash up again after this long
    #[arg(long, value_name = "TIME", value_parser = options::time, requires = "crash")]
    restart_after: Option<f64>,
    /// Lose the Nth message from one rank to another, to repeat such a run
    #[arg(long, value_name = "FROM-TO.N,...", value_parser = Injection::parse_loss, value_delimiter = ',', conflicts_with = "backend")]
    lose: Vec<Injection>,
    /// Whether to simulate, or to run for real
    #[arg(long, value_name = "WHICH", value_enum, default_value_t)]
    pub backend: Backend,
    #[command(flatten)]
    pub report: ReportOptions,
}

impl RunOptions {
    /// Like [`SimulationOptions::simulation`], with `--hold`, `--crash` and `--lose` applied too.
    pub fn simulation(&self, file: &Path, folder: &Path) -> Result<Simulation, Error> {
        let mut simulation = self.simulation.simulation(file, folder)?;
        simulation.settings.holds = self.hold.clone();
        let faults = Faults { injections: [&self.crash[..], &self.lose].concat(), restart_after: self.restart_after };
        simulation.settings.faults = Some(faults).filter(|faults| !faults.injections.is_empty());
        Ok(simulation)
    }
}

pub fn run(file: &Path, options: &RunOptions, out: &mut impl Write) -> std::io::Result<Exit> {
    if options.backend == Backend::Mpi {
        return backend::run(file, options, out);
    }
    match options.simulation(file, Path::new("")) {
        Ok(simulation) => options.report.run(simulation, Simulation::run_showing, out),
        Err(error) => Ok(refuse(&error)),
    }
}

impl ReportOptions {
    /// The files to be written.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.html.iter().chain(&self.trace).chain(&self.samples).map(PathBuf::as_path)
    }

    pub fn needs_history(&self) -> bool {
        self.explain || self.html.is_some() || self.trace.is_some()
    }

    pub fn needs_samples(&self) -> bool {
        self.samples.is_some()
    }

    /// Checks the output files, and has the simulation keep what they need.
    pub fn apply_to(&self, Simulation { program, settings }: &mut Simulation) -> Outcome<()> {
        settings.keeps_history = self.needs_history();
        settings.keeps_samples = self.needs_samples();
        files::check_reports(
            self.paths(),
            &program.code.inputs().chain(settings.hostfile.as_deref()).collect::<Vec<_>>(),
        )
    }

    /// Checks the output files, has `simulate` run the simulation under a progress line, and delivers the report.
    pub fn run(
        &self,
        mut simulation: Simulation,
        simulate: impl FnOnce(&Simulation, Option<ProgressHook>) -> Result<Report, Error>,
        out: &mut impl Write,
    ) -> std::io::Result<Exit> {
        if let Err(error) = self.apply_to(&mut simulation) {
            return Ok(refuse(&error.into()));
        }
        let line = ProgressLine::new();
        let outcome = simulate(&simulation, Some(&|progress| line.update(&progress)));
        drop(line);
        outcome.map_or_else(|error| Ok(refuse(&error)), |report| self.deliver(&report, out))
    }

    pub fn deliver(&self, report: &Report, out: &mut impl Write) -> std::io::Result<Exit> {
        let printed = self.print(report, out).and_then(|()| out.flush());
        show(&report.findings);
        if let Err(error) = self.write_files(report) {
            tell([error]);
            return Ok(Exit::from(report.status()).max(Exit::Failed));
        }
        unless_closed(printed).map(|()| report.status().into())
    }

    fn print(&self, report: &Report, out: &mut impl Write) -> std::io::Result<()> {
        if self.json {
            serde_json::to_writer(&mut *out, &report.json(self.brief, self.explain))?;
            return writeln!(out);
        }
        report.output().iter().try_for_each(|line| writeln!(out, "{line}"))?;
        let mut gap = if report.output().is_empty() { "" } else { "\n" };
        if report.status() == Status::Ok {
            write!(out, "{}{report}", std::mem::replace(&mut gap, "\n"))?;
        }
        let explanation = self.explain.then(|| report.explanation()).flatten();
        explanation.map_or(Ok(()), |explanation| write!(out, "{gap}{explanation}"))
    }

    fn write_files(&self, report: &Report) -> Outcome<()> {
        // Checked again, because the data files that the program reads are known only after the run.
        files::check_reports(self.paths(), &Vec::from_iter(&report.run.journal.files_read))?;
        self.html
            .iter()
            .try_for_each(|path| files::write(path, |out| report.write_page(&invocation::stated(), out)))?;
        self.trace.iter().try_for_each(|path| files::write(path, |out| report.write_trace(out)))?;
        self.samples.iter().try_for_each(|path| files::write(path, |out| report.write_samples(out)))
    }
}
