//! `gcs sweep`

mod ledger;
pub mod merge;
mod output;
mod source;
mod subject;
mod swept;

use std::ffi::OsString;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use ledger::Ledger;
use output::OutputOptions;
use source::Source;
use subject::Subject;
use swept::SweptOptions;

use super::interrupt::{self, STOP};
use super::progress::ProgressLine;
use super::record::CompilerOption;
use super::replay::PhaseOption;
use super::{Exit, options, refuse, tell};
use crate::Error;
use crate::base::diagnostic::{Diagnostic, Outcome, counted};
use crate::tools::exec::{Execution, Output};
use crate::tools::files;
use crate::tools::sweep::launches::Launches;
use crate::tools::sweep::row::Rows;
use crate::tools::sweep::runner::{Simulator, run_all};
use crate::tools::sweep::shard::Shard;
use crate::tools::sweep::store::{Header, Results, write_line};

// clap would turn `{n}` into a line break, so a style code that prints nothing stands inside it.
pub const HELP: &str = "\
Each option of `gcs run` takes a list (ring,tree) or a range (1..8, 0..0.8+0.2, 1kB..1MB*4).

Examples:
  gcs sweep broadcast.gcs -n 2..8*2 -p bytes=1kB,1MB --model flow,tcp --csv times.csv
  gcs sweep -n 1..16*2 -p size=100,400 --topology std:infiniband -- mpirun -n {\x1b[0mn} ./app {size}";
const AUTO: &str = "auto";

#[derive(clap::Args)]
pub struct Arguments {
    /// A .gcs file, a trace as for `gcs replay`, or a folder with a recording for each number of ranks
    #[arg(required_unless_present = "command")]
    file: Option<PathBuf>,
    /// In place of a file, an MPI program to run as `gcs exec` does, with `n` and params in braces for each point's values
    #[arg(last = true, conflicts_with = "file")]
    command: Vec<OsString>,
    #[command(flatten)]
    compiler: CompilerOption,
    #[command(flatten)]
    phase: PhaseOption,
    #[command(flatten)]
    swept: SweptOptions,
    /// Run each point with this many seeds, counting from --seed
    #[arg(long, value_name = "N", value_parser = options::count::<u32>)]
    seeds: Option<u32>,
    /// Step these together instead of combining them, such as n,rows; may be repeated
    #[arg(long, value_name = "NAMES")]
    zip: Vec<String>,
    /// How many runs go at once [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = options::count::<NonZeroUsize>)]
    jobs: Option<NonZeroUsize>,
    /// Store each run here as it finishes, and skip those that are stored already
    #[arg(long, value_name = "FILE")]
    results: Option<PathBuf>,
    /// Do only part I of N, counting from 0; `auto` asks Slurm or mpirun
    #[arg(long, value_name = "I/N|auto")]
    shard: Option<String>,
    /// Print the row of one run; a sweep asks this of itself for a run that needs all the memory.
    #[arg(long, hide = true)]
    only_run: Option<usize>,
    #[command(flatten)]
    output: OutputOptions,
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> std::io::Result<Exit> {
    sweep(arguments, out).unwrap_or_else(|error| Ok(refuse(&error)))
}

/// Runs the sweep. The outer `Err` is bad input, found before any run; the inner one is a failure to print.
fn sweep(arguments: &Arguments, out: &mut impl Write) -> Result<std::io::Result<Exit>, Error> {
    let plan_with = |ranks: Option<String>| arguments.swept.plan(&arguments.zip, arguments.seeds, ranks.as_deref());
    let phase = arguments.phase.phase.as_ref();
    let (name, source) = match arguments.file() {
        Some(file) => (file.to_path_buf(), Source::open(file, phase)?),
        None => {
            let (command, mpicc) = (&arguments.command, arguments.compiler.mpicc.as_deref());
            let execution =
                Execution { command, mpicc, recording: None, phase, output: Output::Dropped, interrupt: &STOP };
            let (name, stand_in) = (execution.title(), execution.stand_in());
            (name, Source::Command(Launches::new(execution, &plan_with(None)?)?, stand_in))
        }
    };
    let plan = plan_with(source.ranks())?;
    let subject = Subject::compile(&name, source, &plan)?;
    if let Some(run) = arguments.only_run {
        interrupt::catch();
        let row = subject.run(run);
        return Ok(if interrupt::has_come() {
            Ok(Exit::Interrupted)
        } else {
            write_line(&row, out).map(|()| Exit::Done)
        });
    }
    let shard = arguments.shard()?;
    let path = arguments.results_path(shard);
    arguments.output.check(&subject.inputs(), path.as_deref())?;
    subject.check()?;

    let header = Header::new(name.display().to_string(), subject.digest()?, plan.clone(), shard);
    let mut results = Results { header, rows: Rows::new() };
    let ledger = path.as_ref().map(|path| Ledger::open(path, &mut results, &subject)).transpose()?;
    if let Err(error) = complete(&mut results, &subject, ledger, arguments.jobs) {
        tell([error]);
        return Ok(Ok(Exit::Failed));
    }
    Ok(arguments.conclude(&results, &subject, path.as_deref(), out))
}

/// Does the runs that `results` lacks.
fn complete(
    results: &mut Results,
    subject: &Subject,
    mut ledger: Option<Ledger>,
    jobs: Option<NonZeroUsize>,
) -> Outcome<()> {
    let (runs, stored): (Vec<usize>, _) = (results.missing().collect(), results.rows.len());
    if stored > 0 {
        let _ = writeln!(std::io::stderr(), "{} stored, {} to go", counted(stored, "run"), runs.len());
    }
    interrupt::catch();
    let jobs = jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let total = stored + runs.len();
    let line = ProgressLine::with_bar(total);
    run_all(subject, &runs, jobs, &STOP, |row| {
        if let Some(row) = row {
            ledger.iter_mut().try_for_each(|ledger| ledger.append(&row))?;
            results.rows.insert(row.run, row);
        }
        let done = results.rows.len();
        line.show(done as u64, || format!("{done} of {}", counted(total, "run")));
        Ok(())
    })?;
    ledger.map_or(Ok(()), |ledger| ledger.close(results))
}

impl Arguments {
    /// None for a command. A single word after `--` is a file, whose name may start with a dash, unless it is a program.
    fn file(&self) -> Option<&Path> {
        match &self.command[..] {
            [word] => Some(Path::new(word)).filter(|path| !source::is_executable(path)),
            _ => self.file.as_deref(),
        }
    }

    fn shard(&self) -> Outcome<Shard> {
        match self.shard.as_deref() {
            None => Ok(Shard::WHOLE),
            Some(_) if self.output.asks_for_anything() => Err(Diagnostic::error("a shard only stores its results")
                .help("give the output options to `gcs merge`, once all shards have finished")),
            Some(AUTO) => Shard::from_variables(|name| std::env::var(name).ok()),
            Some(text) => Shard::parse(text),
        }
    }

    /// A results file in the current folder, named after the program: `PROGRAM.SUFFIX.jsonl`.
    fn default_path(&self, suffix: &str) -> PathBuf {
        Path::new(self.file().map_or("command".as_ref(), |file| file.file_name().unwrap_or_default()))
            .with_extension(format!("{suffix}.jsonl"))
    }

    /// The results file, if any. With `--shard auto` all shards get the same `--results`, so each adds its own suffix.
    fn results_path(&self, shard: Shard) -> Option<PathBuf> {
        let suffix = format!("{}-of-{}", shard.index, shard.count);
        match (&self.results, self.shard.as_deref()) {
            (Some(path), Some(AUTO)) => {
                let extension = path.extension().map_or("jsonl".into(), |extension| extension.to_string_lossy());
                Some(path.with_extension(format!("{suffix}.{extension}")))
            }
            (None, Some(_)) => Some(self.default_path(&suffix)),
            (path, _) => path.clone(),
        }
    }

    fn conclude(
        &self,
        results: &Results,
        subject: &Subject,
        path: Option<&Path>,
        out: &mut impl Write,
    ) -> std::io::Result<Exit> {
        let (done, missing) = (results.rows.len(), results.missing().count());
        let farewell = (missing > 0).then(|| {
            let warning =
                Diagnostic::warning(format!("interrupted after {done} of {}", counted(done + missing, "run")));
            match path.map_or_else(|| self.rescue(results), |_| Ok(String::new())) {
                Ok(option) => warning.help(format!("to go on, run the same command again{option}")),
                Err(error) => warning.note(error.message.clone()),
            }
        });
        let data: std::collections::BTreeSet<&String> =
            results.rows.values().flat_map(|row| row.data_digests.keys()).collect();
        let data: Vec<PathBuf> = data.into_iter().map(|name| subject.folder().join(name)).collect();
        let exit = match path.filter(|_| self.shard.is_some()) {
            Some(path) => {
                let failed = results.rows.values().filter(|row| row.figures.is_none()).count();
                let (shard, runs) = (results.header.shard, counted(done, "run"));
                writeln!(out, "shard {shard}: {runs}, {failed} failed, in {}", path.display()).map(|()| Exit::Done)
            }
            None if done == 0 => Ok(Exit::Interrupted),
            None => self.output.present(results, &data, out),
        };
        let Some(farewell) = farewell else { return exit };
        tell([farewell]);
        Ok(Exit::Interrupted)
    }

    /// Saves an interrupted sweep that has no `--results` to a new file, and returns the option that resumes from it.
    fn rescue(&self, results: &Results) -> Outcome<String> {
        if results.rows.is_empty() {
            return Ok(String::new());
        }
        let mut numbered = (1..).map(|number| self.default_path(&format!("sweep-{number}")));
        let path = numbered.find(|path| path.symlink_metadata().is_err()).unwrap_or_default();
        files::write(&path, |out| results.write(out))?;
        Ok(format!(" with --results {}", shlex::try_quote(&path.to_string_lossy()).unwrap_or_default()))
    }
}
