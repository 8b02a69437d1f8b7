//! The notes on how a graph was read: where its links' bandwidths and latencies came from, and what was not used.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use super::item::Item;
use crate::base::diagnostic::counted;
use crate::formats::listed;

/// Whether an attribute belongs to nodes or to edges.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Owner {
    Node,
    Edge,
}

#[derive(Default)]
pub struct Account {
    /// Statements on how links were read, each with the number of links for which it holds.
    facts: IndexMap<String, usize>,
    /// Examples of texts with more than one reading.
    doubts: IndexSet<String>,
    /// The attributes that were read, by their names in lower case.
    used: FxHashSet<(Owner, String)>,
    /// Whether any of the facts is more than what the file plainly says.
    has_assumed: bool,
}

impl Account {
    /// Counts a link for a fact that is worth no note on its own.
    pub fn plain(&mut self, fact: String) {
        *self.facts.entry(fact).or_default() += 1;
    }

    /// Counts a link for a fact that goes beyond what the file says, so that the user gets a note.
    pub fn assume(&mut self, fact: String) {
        self.has_assumed = true;
        self.plain(fact);
    }

    pub fn doubt(&mut self, reading: String) {
        const SHOWN: usize = 5;
        if self.doubts.len() < SHOWN {
            self.doubts.insert(reading);
        }
    }

    pub fn uses(&mut self, owner: Owner, attribute: &str) {
        self.used.insert((owner, attribute.to_ascii_lowercase()));
    }

    fn unused(&self, owner: Owner, items: &[Item]) -> Option<String> {
        let defaults = items.first().and_then(|item| item.defaults.as_deref()).into_iter().flatten();
        let all = items.iter().flat_map(|item| &item.attributes).map(|(name, value)| (name, value)).chain(defaults);
        let mut names = IndexMap::new();
        for (name, _) in all.filter(|(_, value)| !value.trim().is_empty()) {
            names.entry((owner, name.to_ascii_lowercase())).or_insert(name);
        }
        listed(names.iter().filter(|(key, _)| !self.used.contains(*key)).map(|(_, name)| name))
    }

    /// All notes, starting with the `others`. Empty if nothing was assumed, doubtful or unused.
    pub fn notes(self, nodes: &[Item], edges: &[Item], mut others: Vec<String>) -> Vec<String> {
        let unused = [("nodes", self.unused(Owner::Node, nodes)), ("edges", self.unused(Owner::Edge, edges))];
        let has_unused = unused.iter().any(|(_, names)| names.is_some());
        if !self.has_assumed && !has_unused && self.doubts.is_empty() && others.is_empty() {
            return others;
        }
        let of_all = counted(edges.len(), "link");
        others.extend(self.facts.iter().map(|(fact, count)| format!("{fact}, on {count} of {of_all}")));
        others.extend(self.doubts);
        others
            .extend(unused.into_iter().filter_map(|(owners, names)| Some(format!("not used of {owners}: {}", names?))));
        others.extend(has_unused.then(|| {
            "bandwidth_attribute=NAME or latency_attribute=NAME picks one, and bandwidth_unit or latency_unit its unit".into()
        }));
        others
    }
}
