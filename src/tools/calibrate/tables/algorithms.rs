//! The algorithms that a table may name, which are those of the library.

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::source::Sources;
use crate::lang::library;
use crate::lang::syntax::ast::{Expr, Item, Kind};
use crate::tools::calibrate::measurement::Operation;

/// The names that `using` takes, indexed by [`Operation`].
pub struct Algorithms([Vec<String>; Operation::NAMES.len()]);

impl Algorithms {
    /// Takes the names from the library's constants, such as `bcast_algorithms` and `openmpi_bcast.algorithms`.
    pub fn of_library() -> Algorithms {
        let mut sources = Sources::default();
        library::add_files(&mut sources);
        let items = library::parse(&sources, &mut Vec::new());
        let constant = |wanted: String| {
            items.iter().find_map(|item| match item {
                Item::Global { name, value, .. } if name.text == wanted => Some(value),
                _ => None,
            })
        };
        Algorithms(Operation::NAMES.map(|(operation, _)| {
            let own = constant(format!("{operation}_algorithms")).into_iter().flat_map(entries);
            let catalogue = constant(format!("openmpi_{operation}")).into_iter().flat_map(entries);
            let openmpi = catalogue.filter(|(key, _)| *key == "algorithms").flat_map(|(_, table)| entries(table));
            let names = ["openmpi", library::AUTO].into_iter().chain(own.map(|(name, _)| name)).map(String::from);
            names.chain(openmpi.map(|(name, _)| format!("openmpi:{name}"))).collect()
        }))
    }

    pub fn check(&self, collective: Operation, name: &str) -> Outcome<()> {
        let known = &self.0[collective as usize];
        if known.iter().any(|it| it == name) {
            return Ok(());
        }
        let error = Diagnostic::error(format!("`{}` has no algorithm `{name}`", collective.name()));
        let prefixed = format!("openmpi:{name}");
        Err(match known.contains(&prefixed) {
            true => error.help(format!("did you mean `{prefixed}`?")),
            false => error.help(format!("choose from {}", known.join(", "))).suggest_near(name, known),
        })
    }
}

/// The fields of a record, or the entries of a map whose keys are strings.
fn entries(table: &Expr) -> Vec<(&str, &Expr)> {
    match &*table.kind {
        Kind::Record(fields) => fields.iter().map(|(name, value)| (name.text.as_str(), value)).collect(),
        Kind::Map(pairs) => (pairs.iter())
            .filter_map(
                |(key, value)| if let Kind::Text(key) = &*key.kind { Some((key.as_str(), value)) } else { None },
            )
            .collect(),
        _ => Vec::new(),
    }
}
