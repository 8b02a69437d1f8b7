//! Readers of other tools' files.

pub mod goal;
pub mod hostfile;
mod input;
mod simgrid;
pub mod traces;
mod xml;

use std::path::Path;

use input::Input;

use crate::diagnostic::{Diagnostic, Outcome};
use crate::topology::Topology;
use crate::value::Value;

/// The kinds of file that describe a network.
#[derive(Clone, Copy)]
enum Kind {
    SimGrid,
}

impl Kind {
    fn of(path: &Path) -> Option<Kind> {
        match path.extension()?.to_str()?.to_lowercase().as_str() {
            "xml" => Some(Kind::SimGrid),
            _ => None,
        }
    }

    /// The name and the default, as source, of each setting that its reader takes.
    fn settings(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Kind::SimGrid => &[],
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

/// Adds the file's network to the topology, inside `zone`. `settings` is a record, or absent.
pub fn read_network(path: &Path, settings: &Value, topology: &mut Topology, zone: u32) -> Outcome<()> {
    let kind = Kind::of(path).ok_or_else(|| {
        Diagnostic::error(format!("{} is of no known kind", path.display())).help("a network's file ends in .xml")
    })?;
    check_settings(kind, settings)?;
    let input = Input::read(path)?;
    topology.files.push(path.to_path_buf());
    match kind {
        Kind::SimGrid => simgrid::read(&input, topology, zone),
    }
}

fn check_settings(kind: Kind, settings: &Value) -> Outcome<()> {
    let known = || kind.settings().iter().map(|(name, _)| *name);
    match settings {
        Value::Absent => Ok(()),
        Value::Record(given) => {
            given.fields().find(|(name, _)| !known().any(|it| it == name.as_str())).map_or(Ok(()), |(name, _)| {
                Err(Diagnostic::error(format!("this kind of file has no setting `{name}`")).suggest(name, known()))
            })
        }
        _ => Err(settings.is_not("`read_network`", "a record of settings")),
    }
}
