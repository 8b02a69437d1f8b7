//! Readers of other tools' files: networks, hostfiles, tables, traces and GOAL schedules.

pub mod goal;
mod graphs;
pub mod hostfile;
pub mod input;
mod measurements;
mod parts;
mod settings;
mod simgrid;
mod slurm;
pub mod tables;
pub mod traces;
pub mod unit_words;
mod xml;

use std::path::Path;

use input::Input;
use settings::{Defaults, Settings};

use crate::base::diagnostic::{Diagnostic, Outcome, clipped};
use crate::lang::compile::NetworkFormats;
use crate::lang::value::Value;
use crate::network::topology::Topology;

/// The kinds of file that describe a network.
#[derive(Clone, Copy)]
enum Kind {
    SimGrid,
    GraphMl,
    Gml,
    Table,
    Slurm,
}

impl Kind {
    /// The kind that the file's extension names. Slurm's files have none of their own, and are known by their first
    /// line.
    fn of(path: &Path) -> Option<Kind> {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "xml" => Some(Kind::SimGrid),
            "graphml" => Some(Kind::GraphMl),
            "gml" => Some(Kind::Gml),
            "csv" | "tsv" => Some(Kind::Table),
            "gcs" => None,
            _ => slurm::is_topology(path).then_some(Kind::Slurm),
        }
    }

    fn settings(self) -> Defaults {
        match self {
            Kind::SimGrid => &[],
            Kind::GraphMl | Kind::Gml => graphs::SETTINGS,
            Kind::Table => measurements::SETTINGS,
            Kind::Slurm => slurm::SETTINGS,
        }
    }
}

/// Lets the compiler import networks in these formats.
pub const NETWORK_FORMATS: NetworkFormats = NetworkFormats { module_source, unknown_kind };

/// If the file describes a network: the source that stands for it in an `import`, with a param for each setting.
pub fn module_source(path: &Path) -> Option<String> {
    let settings = Kind::of(path)?.settings();
    let params: String = settings.iter().map(|(name, default)| format!("param {name} = {default}\n")).collect();
    let fields: Vec<String> = settings.iter().map(|(name, _)| format!("{name}: {name}")).collect();
    let name = Value::from(path.file_name()?.to_str()?).to_literal();
    let settings = if fields.is_empty() { String::new() } else { format!(", {{ {} }}", fields.join(", ")) };
    Some(format!("{params}topology {{ read_network({name}{settings}) }}\n"))
}

/// Fails unless so many more nodes and links fit into the memory.
pub type Room<'r> = &'r dyn Fn(u32, u32) -> Outcome<()>;

/// Adds the file's network to the topology, inside `zone`. `settings` is a record, or absent.
pub fn read_network(path: &Path, settings: &Value, topology: &mut Topology, zone: u32, room: Room) -> Outcome<()> {
    let input = Input::read(path)?;
    let kind = Kind::of(path).ok_or_else(|| unknown_kind(path))?;
    let settings = Settings::new(kind.settings(), settings)?;
    topology.files.push(path.to_path_buf());
    match kind {
        Kind::SimGrid => simgrid::read(&input, topology, zone, room),
        Kind::GraphMl => graphs::graphml::parse(&input, &xml::parse(&input)?)?.build(&input, &settings, topology, zone),
        Kind::Gml => graphs::gml::parse(&input)?.build(&input, &settings, topology, zone),
        Kind::Table => measurements::read(&input, &settings, topology, zone),
        Kind::Slurm => slurm::read(&input, &settings, topology, zone, room),
    }
}

pub fn unknown_kind(path: &Path) -> Diagnostic {
    Diagnostic::error(format!("{} is of no known kind", path.display())).help(
        "a network's file ends in .xml (SimGrid), .graphml, .gml, .csv or .tsv, or has Slurm's `SwitchName=` lines",
    )
}

/// Lists the first few names in backquotes, and how many more there are. `None` if there are no names.
pub fn listed<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> Option<String> {
    const SHOWN: usize = 12;
    let mut names = names.into_iter().fuse();
    let shown: Vec<String> = names.by_ref().take(SHOWN).map(|name| quoted(name.as_ref())).collect();
    let more = Some(names.count()).filter(|&more| more > 0).map_or(String::new(), |more| format!(" and {more} more"));
    (!shown.is_empty()).then(|| shown.join(", ") + &more)
}

/// The text for a message: in backquotes, clipped, and on one line.
fn quoted(text: &str) -> String {
    format!("`{}`", clipped(text, input::LONGEST_WORD).replace(char::is_control, " "))
}

/// Refuses a huge name. A host's name is repeated in the names of its links, so it could fill the memory.
fn check_name(name: &str) -> Outcome<()> {
    const LONGEST: usize = 1000;
    if name.len() <= LONGEST {
        return Ok(());
    }
    let error = Diagnostic::error(format!("a name may have at most {LONGEST} bytes, and this has {}", name.len()));
    Err(error.help("shorten it, or look for a quote that is not closed"))
}

/// Tells the user, in one note, how a file was read. Each `name=value` in the `points` is a setting.
fn note(topology: &mut Topology, input: &Input, points: &[String]) {
    if !points.is_empty() {
        let points: String = points.iter().map(|point| format!("\n  {point}")).collect();
        topology.notes.push(format!("{} is read as follows; -p changes each setting:{points}", input.path.display()));
    }
}
