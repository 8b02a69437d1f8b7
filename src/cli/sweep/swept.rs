//! The options of `gcs run`, each of which may have several values.
//!
//! They are taken as text, and a point's values are parsed by `gcs run`'s own definitions.

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::cli::options::{self, SimulationOptions};
use crate::tools::replay::Algorithms;
use crate::tools::sweep::plan::{Axis, MAX_RUNS, Plan, RANKS};

const PARAM: &str = "p";
const SEED: &str = "seed";
const LOGGP: &str = "loggp";
const USING: &str = "using";

/// Each option's name without dashes, and its text, in the order in which they were typed.
pub struct SweptOptions(Vec<(String, String)>);

fn definitions() -> Command {
    let using = Arg::new(USING).long(USING).value_name("COLLECTIVE=ALGORITHM").action(ArgAction::Append);
    SimulationOptions::augment_args(Command::new("gcs").no_binary_name(true))
        .arg(using.help("For a trace: run a collective with this algorithm, or all with `openmpi`; may be repeated"))
}

/// Whether the axis comes from `--using`. Such an axis is named after its collective, or `using` if it is for all.
pub fn chooses_algorithm(axis: &Axis) -> bool {
    !axis.is_param && (axis.name == USING || Algorithms::is_collective(&axis.name))
}

/// One value of such an axis, as `gcs replay` takes it.
pub fn algorithm_choice(axis: &Axis, value: &str) -> String {
    if axis.name == USING { value.to_string() } else { format!("{}={value}", axis.name) }
}

fn algorithm_axis(text: &str) -> Outcome<Axis> {
    let (collective, algorithms) = text.split_once('=').unwrap_or((USING, text));
    let axis = Axis::parse(collective.trim(), false, algorithms)?;
    Algorithms::choose(&axis.values.iter().map(|value| algorithm_choice(&axis, value)).collect::<Vec<_>>())?;
    Ok(axis)
}

fn name_of(option: &Arg) -> String {
    option.get_long().map(String::from).or(option.get_short().map(String::from)).unwrap_or_default()
}

/// Makes `--loggp L=1us,2us,g=0ns` the two options `loggp.L` and `loggp.g`, each with its own values.
fn by_parameter((option, text): (String, String)) -> Vec<(String, String)> {
    let mut options: Vec<(String, String)> = Vec::new();
    for item in text.split(',').filter(|_| option == LOGGP) {
        match (item.split_once('='), options.last_mut()) {
            (Some((name, value)), _) => options.push((format!("{LOGGP}.{}", name.trim()), value.to_string())),
            (None, Some((_, values))) => values.extend([",", item]),
            (None, None) => break,
        }
    }
    if options.is_empty() { vec![(option, text)] } else { options }
}

impl Args for SweptOptions {
    fn augment_args(command: Command) -> Command {
        let as_text = |option: &Arg| option.clone().value_parser(clap::value_parser!(String));
        command.args(definitions().get_arguments().map(as_text))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for SweptOptions {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given = Vec::new();
        for option in definitions().get_arguments() {
            let id = option.get_id().as_str();
            if matches.value_source(id) == Some(clap::parser::ValueSource::CommandLine) {
                let texts = matches.get_raw(id).into_iter().flatten().map(|text| text.to_string_lossy().into_owned());
                let places = matches.indices_of(id).into_iter().flatten();
                given.extend(places.zip(texts.map(|text| (name_of(option), text))));
            }
        }
        given.sort();
        Ok(SweptOptions(given.into_iter().flat_map(|(_, option)| by_parameter(option)).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|options| *self = options)
    }
}

impl SweptOptions {
    /// The sweep's plan. `zips` are the `--zip` lists, and `repeats` is `--seeds`: how many seeds, from `--seed` on.
    /// `ranks` are the values of `-n` unless that is given.
    pub fn plan(&self, zips: &[String], repeats: Option<u32>, ranks: Option<&str>) -> Outcome<Plan> {
        let mut axes = Vec::from_iter(ranks.map(|ranks| Axis::parse(RANKS, false, ranks)).transpose()?);
        let mut seeds = vec![0];
        for (option, text) in &self.0 {
            let axis = match option.as_str() {
                PARAM => {
                    let (name, text) = options::param(text)
                        .map_err(|help| Diagnostic::error(format!("-p {text} gives no value")).help(help))?;
                    Axis::parse(&name, true, &text)?
                }
                USING => algorithm_axis(text)?,
                _ => Axis::parse(option, false, text)?,
            };
            let mut parser = PointParser::new();
            let mut parsed = axis.values.iter().map(|value| parser.parse([(&axis, value.as_str())]));
            if axis.is_option(SEED) {
                seeds = parsed.map(|options| Ok(options?.network.seed)).collect::<Outcome<_>>()?;
            } else {
                parsed.try_for_each(|options| options.map(drop))?;
                axes.retain(|earlier| (&earlier.name, earlier.is_param) != (&axis.name, axis.is_param));
                axes.push(axis);
            }
        }
        let seeds: indexmap::IndexSet<u64> = match (repeats, &seeds[..]) {
            (None, _) => seeds.into_iter().collect(),
            (Some(count), [first]) => {
                (0..count.into()).take(MAX_RUNS + 1).map(|offset| first.wrapping_add(offset)).collect()
            }
            _ => return Err(Diagnostic::error("--seeds counts on from one --seed").help("give only one of them")),
        };
        Plan::new(axes, zips, seeds.into_iter().collect())
    }
}

pub struct PointParser(Command);

impl PointParser {
    pub fn new() -> Self {
        PointParser(definitions())
    }

    pub fn parse<'a>(&mut self, values: impl IntoIterator<Item = (&'a Axis, &'a str)>) -> Outcome<SimulationOptions> {
        let word = |(Axis { name, is_param, .. }, value): (&Axis, &str)| match name.len() {
            _ if *is_param => format!("-{PARAM}={name}={value}"),
            1 => format!("-{name}={value}"),
            _ => format!("--{}={value}", name.replacen('.', "=", 1)),
        };
        let words: Vec<String> = values.into_iter().filter(|(axis, _)| !chooses_algorithm(axis)).map(word).collect();
        let matches = self.0.try_get_matches_from_mut(words);
        matches.and_then(|matches| SimulationOptions::from_arg_matches(&matches)).map_err(|error| {
            Diagnostic::error(error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: "))
                .help("give one value, a list such as 2,4,8, or a range such as 2..64*2")
        })
    }
}
