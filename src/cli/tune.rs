//! `gcs tune`

use std::collections::BTreeSet;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::{ArgMatches, Args, Command, FromArgMatches};

use super::options::{self, SimulationOptions};
use super::progress::ProgressLine;
use super::{Exit, refuse, tell, unless_closed};
use crate::base::diagnostic::{Diagnostic, counted};
use crate::base::units::Dimension;
use crate::tools::files;
use crate::tools::sweep::values;
use crate::tools::tune::{Collective, Failure, Trials, Tuning};
use crate::{Error, Model};

pub const HELP: &str = "\
-n and --sizes take a list (8,16) or a range (2..8, 1KiB..1MiB*4).

Example:
  gcs tune --topology std:campus_grid -n 8,16 -o rules.conf";
/// The id of `-n`.
const RANKS: &str = "ranks";
/// Times the most ranks, this still fits the `long` that Open MPI reads a rule's size into.
const LARGEST_SIZE: f64 = (1_u64 << 38) as f64;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    options: TunedOptions,
    /// The collectives to tune, such as bcast,allreduce [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    collectives: Vec<String>,
    /// The sizes to try, each as a collective's `size`
    #[arg(long, value_name = "SIZE", default_value = "4B..4MiB*2", value_parser = |text: &str| several(text, size))]
    sizes: BTreeSet<u64>,
    /// Make only rules that suit every MPI program, such as one whose operations do not commute
    #[arg(long)]
    safe: bool,
    /// How many runs go at once [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = options::count::<NonZeroUsize>)]
    jobs: Option<NonZeroUsize>,
    /// Print one JSON object instead of the table
    #[arg(long)]
    json: bool,
    /// Write the rules to this file, for Open MPI's coll_tuned_dynamic_rules_filename
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// The options of `gcs run`, with several values for `-n`.
struct TunedOptions {
    ranks: BTreeSet<u32>,
    simulation: SimulationOptions,
}

impl Args for TunedOptions {
    fn augment_args(command: Command) -> Command {
        SimulationOptions::augment_args(command).mut_args(|option| match option.get_id().as_str() {
            RANKS => option
                .value_parser(|text: &str| several(text, options::ranks))
                .help("The numbers of ranks [default: what the topology holds]"),
            "topology" => option.value_name("FILE").help("A file that has a topology, or std:NAME"),
            _ => option,
        })
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for TunedOptions {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut matches = matches.clone();
        let ranks = matches.remove_one(RANKS).unwrap_or_default();
        Ok(TunedOptions { ranks, simulation: SimulationOptions::from_arg_matches_mut(&mut matches)? })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|options| *self = options)
    }
}

fn several<T: Ord>(text: &str, parse: fn(&str) -> Result<T, String>) -> Result<BTreeSet<T>, String> {
    options::plainly(values::expand(text))?.iter().map(|value| parse(value)).collect()
}

/// A range's steps need not be whole bytes, but a rule's are.
fn size(text: &str) -> Result<u64, String> {
    let bytes = options::amount(text, Dimension::DATA)?;
    let fits = (1.0..=LARGEST_SIZE).contains(&bytes);
    fits.then_some(bytes.round() as u64).ok_or_else(|| "it needs sizes from 1B to 256GiB".to_string())
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> std::io::Result<Exit> {
    tune(arguments, out).unwrap_or_else(|error| Ok(refuse(&error)))
}

/// The outer `Err` is bad input, found before any run; the inner one is a failure to print.
fn tune(arguments: &Arguments, out: &mut impl Write) -> Result<std::io::Result<Exit>, Error> {
    let TunedOptions { ranks, simulation } = &arguments.options;
    let collectives = Collective::select(&arguments.collectives, arguments.safe)?;
    let (settings, file) = (simulation.settings(Path::new("")), simulation.network.topology_file(Path::new("")));
    if simulation.network.topology.is_none() && settings.model != Model::LogGp {
        let error = Diagnostic::error("there is no network to tune for");
        return Err(error.help("give --topology FILE, such as one that `gcs calibrate` wrote").into());
    }
    let trials = Trials::plan(file.as_deref(), settings, &collectives, ranks, &arguments.sizes)?;
    files::check_reports(arguments.output.as_deref(), trials.inputs())?;

    let jobs = arguments.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let (line, total) = (ProgressLine::with_bar(trials.count()), counted(trials.count(), "run"));
    let outcome = trials.tune(jobs, move |done| line.show(done as u64, || format!("{done} of {total}")));
    Ok(match outcome {
        Ok((tuning, remarks)) => {
            tell(remarks);
            arguments.present(&tuning, out)
        }
        Err(Failure { status, error }) => {
            tell([error]);
            Ok(status.into())
        }
    })
}

impl Arguments {
    fn present(&self, tuning: &Tuning, out: &mut impl Write) -> std::io::Result<Exit> {
        let written = self.output.iter().try_for_each(|path| files::write(path, |file| tuning.write_rules(file)));
        let printed = match self.json {
            true => serde_json::to_writer(&mut *out, &tuning.json()).map_err(Into::into).and_then(|()| writeln!(out)),
            false => {
                let path = self.output.as_deref().filter(|_| written.is_ok());
                write!(out, "{tuning}{}", path.map(how_to_use).unwrap_or_default())
            }
        };
        let printed = printed.and_then(|()| out.flush());
        let exit = if written.is_ok() { Exit::Done } else { Exit::Failed };
        tell(tuning.hazards().into_iter().chain(written.err()));
        unless_closed(printed).map(|()| exit)
    }
}

fn how_to_use(path: &Path) -> String {
    let path = path.to_string_lossy();
    let command = Tuning::usage(&shlex::try_quote(&path).unwrap_or_default());
    format!("\nWrote {path}. Every host has to find the same file at that path:\n  {command}\n")
}
