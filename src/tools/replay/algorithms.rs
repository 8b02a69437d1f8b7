//! `--using`: which of the library's algorithms run the recorded collectives.

use indexmap::IndexMap;

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::source::Sources;
use crate::formats::traces::Collective;
use crate::lang::library;
use crate::lang::syntax::ast::{Expr, Item, Kind, Name};

/// The chosen algorithm for each collective.
pub struct Algorithms(IndexMap<&'static str, String>);

/// The `using` for Open MPI's own choice. With a colon and a name after it, it forces one of its algorithms.
const OPENMPI: &str = "openmpi";

/// The fields of the library's constant of that name, if it has one and that is a record.
fn fields<'l>(library: &'l [Item], constant: &str) -> &'l [(Name, Expr)] {
    let fields = library.iter().find_map(|item| match item {
        Item::Global { name, value, .. } if name.text == constant => match &*value.kind {
            Kind::Record(fields) => Some(&fields[..]),
            _ => None,
        },
        _ => None,
    });
    fields.unwrap_or_default()
}

/// Each `openmpi:NAME` of the library's catalogue for that collective.
fn openmpi_names(library: &[Item], collective: &str) -> Vec<String> {
    let catalogue = fields(library, &format!("{OPENMPI}_{collective}"));
    let algorithms = catalogue.iter().find(|(name, _)| name.text == "algorithms");
    let Some(Kind::Map(entries)) = algorithms.map(|(_, table)| &*table.kind) else { return Vec::new() };
    let names = entries.iter().filter_map(|(key, _)| match &*key.kind {
        Kind::Text(name) => Some(format!("{OPENMPI}:{name}")),
        _ => None,
    });
    names.collect()
}

/// The algorithms of that collective among which `wanted` would be.
fn known(library: &[Item], collective: &str, wanted: &str) -> Vec<String> {
    let openmpi = openmpi_names(library, collective);
    if !openmpi.is_empty() && wanted.split_once(':').is_some_and(|(prefix, _)| prefix == OPENMPI) {
        return openmpi;
    }
    let own = fields(library, &format!("{collective}_algorithms")).iter().map(|(name, _)| name.text.as_str());
    [library::AUTO].into_iter().chain(own).chain((!openmpi.is_empty()).then_some(OPENMPI)).map(String::from).collect()
}

impl Algorithms {
    pub fn is_collective(name: &str) -> bool {
        Collective::ALL.iter().any(|collective| collective.name() == name)
    }

    /// Parses choices of the form `collective=algorithm`, or a bare `auto` or `openmpi` for all collectives that have
    /// it. The last choice for a collective wins.
    pub fn choose(choices: &[String]) -> Outcome<Algorithms> {
        let mut chosen: IndexMap<_, _> =
            Collective::ALL.iter().map(|it| (it.name(), library::AUTO.to_string())).collect();
        let mut sources = Sources::default();
        if !choices.is_empty() {
            library::add_files(&mut sources);
        }
        let library = library::parse(&sources, &mut Vec::new());
        for choice in choices {
            if [library::AUTO, OPENMPI].contains(&choice.as_str()) {
                let able = chosen.iter_mut().filter(|(name, _)| known(&library, name, choice).contains(choice));
                able.for_each(|(_, slot)| slot.clone_from(choice));
                continue;
            }
            let (collective, algorithm) = choice.split_once('=').ok_or_else(|| Self::malformed(choice))?;
            let (collective, algorithm) = (collective.trim(), algorithm.trim());
            let Some(slot) = chosen.get_mut(collective) else {
                return Err(Diagnostic::error(format!("--using knows no collective `{collective}`"))
                    .note("a v form runs as its plain form does, and `exscan` as `scan`")
                    .suggest(collective, chosen.keys()));
            };
            let known = known(&library, collective, algorithm);
            if !known.iter().any(|name| name == algorithm) {
                let error = Diagnostic::error(format!("`{collective}` has no algorithm `{algorithm}`"));
                return Err(error.suggest(algorithm, known));
            }
            *slot = algorithm.to_string();
        }
        Ok(Algorithms(chosen))
    }

    fn malformed(choice: &str) -> Diagnostic {
        Diagnostic::error(format!("--using {choice} does not say which algorithm runs which collective"))
            .help("write it as COLLECTIVE=ALGORITHM, such as bcast=hierarchical, or give `openmpi` for all")
    }

    /// The gcs source of the constant `chosen_algorithms`, which passes the choices to a replay driver.
    pub(super) fn source(&self) -> String {
        let entries: Vec<String> = self.0.iter().map(|(name, algorithm)| format!("{name:?}: {algorithm:?}")).collect();
        format!("\nconst chosen_algorithms = [{}]\n", entries.join(", "))
    }
}
