//! `--using`: which of the library's algorithms run the recorded collectives.

use indexmap::IndexMap;

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::source::Sources;
use crate::formats::traces::Collective;
use crate::lang::library;
use crate::lang::syntax::ast::{Item, Kind};

/// The chosen algorithm for each collective.
pub struct Algorithms(IndexMap<&'static str, String>);

/// The algorithm names for a collective: `auto`, and the keys of the library's `<collective>_algorithms` table.
fn known(library: &[Item], collective: &str) -> Vec<String> {
    let table = format!("{collective}_algorithms");
    let fields = library.iter().find_map(|item| match item {
        Item::Global { name, value, .. } if name.text == table => match &*value.kind {
            Kind::Record(fields) => Some(fields),
            _ => None,
        },
        _ => None,
    });
    [library::AUTO.to_string()]
        .into_iter()
        .chain(fields.into_iter().flatten().map(|(name, _)| name.text.clone()))
        .collect()
}

impl Algorithms {
    pub fn is_collective(name: &str) -> bool {
        Collective::ALL.iter().any(|collective| collective.name() == name)
    }

    /// Parses choices of the form `collective=algorithm`. The last choice for a collective wins.
    pub fn choose(choices: &[String]) -> Outcome<Algorithms> {
        let mut chosen: IndexMap<_, _> =
            Collective::ALL.iter().map(|it| (it.name(), library::AUTO.to_string())).collect();
        let mut sources = Sources::default();
        if !choices.is_empty() {
            library::add_files(&mut sources);
        }
        let library = library::parse(&sources, &mut Vec::new());
        for choice in choices {
            let (collective, algorithm) = choice.split_once('=').ok_or_else(|| Self::malformed(choice))?;
            let (collective, algorithm) = (collective.trim(), algorithm.trim());
            let Some(slot) = chosen.get_mut(collective) else {
                return Err(Diagnostic::error(format!("--using knows no collective `{collective}`"))
                    .note("a v form runs as its plain form does, and `exscan` as `scan`")
                    .suggest(collective, chosen.keys()));
            };
            let known = known(&library, collective);
            if !known.iter().any(|name| name == algorithm) {
                let error = Diagnostic::error(format!("`{collective}` has no algorithm `{algorithm}`"));
                return Err(error.suggest(algorithm, known));
            }
            *slot = algorithm.to_string();
        }
        Ok(Algorithms(chosen))
    }

    pub fn malformed(choice: &str) -> Diagnostic {
        Diagnostic::error(format!("--using {choice} does not say which algorithm runs which collective"))
            .help("write it as COLLECTIVE=ALGORITHM, such as bcast=hierarchical")
    }

    /// The gcs source of the constant `chosen_algorithms`, which passes the choices to a replay driver.
    pub(super) fn source(&self) -> String {
        let entries: Vec<String> = self.0.iter().map(|(name, algorithm)| format!("{name:?}: {algorithm:?}")).collect();
        format!("\nconst chosen_algorithms = [{}]\n", entries.join(", "))
    }
}
