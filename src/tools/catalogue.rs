//! Reads the library's tables of algorithms from its source, so that no list of them is kept twice.

use std::borrow::Cow;

use crate::base::source::Sources;
use crate::lang::library;
use crate::lang::syntax::ast::{Expr, Item, Kind, Name};

/// The `using` for Open MPI's own choice. With a colon and a name after it, it forces one of its algorithms.
pub const OPENMPI: &str = "openmpi";

pub struct Catalogues<'l>(Cow<'l, [Item]>);

impl<'l> Catalogues<'l> {
    /// From a library that has been parsed already.
    pub fn of(library: &'l [Item]) -> Self {
        Catalogues(library.into())
    }

    pub fn read() -> Self {
        let mut sources = Sources::default();
        library::add_files(&mut sources);
        Catalogues(library::parse(&sources, &mut Vec::new()).into())
    }

    fn constant(&self, wanted: &str) -> Option<&Kind> {
        self.0.iter().find_map(|item| match item {
            Item::Global { name, value, .. } if name.text == wanted => Some(&*value.kind),
            _ => None,
        })
    }

    /// The fields of the constant of that name, if there is one and it is a record.
    fn fields(&self, constant: &str) -> &[(Name, Expr)] {
        match self.constant(constant) {
            Some(Kind::Record(fields)) => fields,
            _ => &[],
        }
    }

    /// The strings of a list, or the keys of a map, in a field of Open MPI's catalogue for that collective.
    fn openmpi_names(&self, collective: &str, field: &str) -> Vec<&str> {
        let found = self.fields(&format!("{OPENMPI}_{collective}")).iter().find(|(name, _)| name.text == field);
        let names: Vec<&Expr> = match found.map(|(_, value)| &*value.kind) {
            Some(Kind::Map(entries)) => entries.iter().map(|(key, _)| key).collect(),
            Some(Kind::List(items)) => items.iter().collect(),
            _ => Vec::new(),
        };
        let texts = names.into_iter().filter_map(|name| match &*name.kind {
            Kind::Text(text) => Some(text.as_str()),
            _ => None,
        });
        texts.collect()
    }

    /// The algorithms in the constant of that name, if there is one and it is a record.
    pub fn in_table(&self, constant: &str) -> Vec<&str> {
        self.fields(constant).iter().map(|(name, _)| name.text.as_str()).collect()
    }

    /// The library's own algorithms for that collective.
    pub fn own_algorithms(&self, collective: &str) -> Vec<&str> {
        self.in_table(&format!("{collective}_algorithms"))
    }

    /// Open MPI's algorithms for that collective, in the order in which it numbers them from 1.
    pub fn openmpi_algorithms(&self, collective: &str) -> Vec<&str> {
        self.openmpi_names(collective, "algorithms")
    }

    /// Those of them that Open MPI runs wrongly for an operation that does not commute.
    pub fn openmpi_reordering(&self, collective: &str) -> Vec<&str> {
        self.openmpi_names(collective, "reordering")
    }

    /// The number of chains of a forced `chain`.
    pub fn openmpi_chains(&self) -> i64 {
        match self.constant("openmpi_chains") {
            Some(Kind::Int(chains)) => *chains,
            _ => unreachable!("the library defines it as a number"),
        }
    }
}
