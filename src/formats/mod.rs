//! Readers of other tools' files.

pub mod goal;
mod graphs;
pub mod hostfile;
pub mod input;
mod measurements;
mod parts;
mod settings;
mod simgrid;
pub mod traces;
pub mod unit_words;
mod xml;

use std::path::Path;

use input::Input;
use settings::{Defaults, Settings};

use crate::diagnostic::{Diagnostic, Outcome};
use crate::topology::Topology;
use crate::value::Value;

/// The kinds of file that describe a network.
#[derive(Clone, Copy)]
enum Kind {
    SimGrid,
    GraphMl,
    Gml,
    Table,
}

impl Kind {
    fn of(path: &Path) -> Option<Kind> {
        match path.extension()?.to_str()?.to_lowercase().as_str() {
            "xml" => Some(Kind::SimGrid),
            "graphml" => Some(Kind::GraphMl),
            "gml" => Some(Kind::Gml),
            "csv" | "tsv" => Some(Kind::Table),
            _ => None,
        }
    }

    fn settings(self) -> Defaults {
        match self {
            Kind::SimGrid => &[],
            Kind::GraphMl | Kind::Gml => graphs::SETTINGS,
            Kind::Table => measurements::SETTINGS,
        }
    }
}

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
    let kind = Kind::of(path).ok_or_else(|| {
        Diagnostic::error(format!("{} is of no known kind", path.display()))
            .help("a network's file ends in .xml, .graphml, .gml, .csv or .tsv")
    })?;
    let (settings, input) = (Settings::new(kind.settings(), settings)?, Input::read(path)?);
    topology.files.push(path.to_path_buf());
    match kind {
        Kind::SimGrid => simgrid::read(&input, topology, zone, room),
        Kind::GraphMl => graphs::graphml::parse(&input, &xml::parse(&input)?)?.build(&input, &settings, topology, zone),
        Kind::Gml => graphs::gml::parse(&input)?.build(&input, &settings, topology, zone),
        Kind::Table => measurements::read(&input, &settings, topology, zone),
    }
}

/// A name is repeated in those of its links, so a huge one would fill the memory.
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
