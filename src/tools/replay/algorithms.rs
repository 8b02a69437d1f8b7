//! `--using`: which of the library's algorithms run the recorded collectives.

use indexmap::IndexMap;

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::formats::traces::Collective;
use crate::lang::library;
use crate::tools::catalogue::{Catalogues, OPENMPI};

/// The chosen algorithm for each collective.
pub struct Algorithms(IndexMap<&'static str, String>);

/// The algorithms of that collective among which `wanted` would be.
fn known(catalogues: &Catalogues, collective: &str, wanted: &str) -> Vec<String> {
    let openmpi = catalogues.openmpi_algorithms(collective);
    if !openmpi.is_empty() && wanted.split_once(':').is_some_and(|(prefix, _)| prefix == OPENMPI) {
        return openmpi.iter().map(|name| format!("{OPENMPI}:{name}")).collect();
    }
    let own = catalogues.own_algorithms(collective);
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
        if choices.is_empty() {
            return Ok(Algorithms(chosen));
        }
        let catalogues = Catalogues::read();
        for choice in choices {
            if [library::AUTO, OPENMPI].contains(&choice.as_str()) {
                let able = chosen.iter_mut().filter(|(name, _)| known(&catalogues, name, choice).contains(choice));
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
            let known = known(&catalogues, collective, algorithm);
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
