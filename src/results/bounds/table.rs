//! What `gcs topology --bounds` prints. Its fields are the keys of `bounds` in the JSON.

use std::fmt::{Display, Formatter, Result};

use indexmap::IndexMap;
use serde::Serialize;

use super::Least;
use crate::base::diagnostic::{Diagnostic, Outcome, counted};
use crate::base::units::{Dimension, show, show_rounded};
use crate::network::Model;
use crate::network::bounds::{Bounds, Operation};
use crate::network::topology::{Placement, Topology};

/// See [`Bounds::new`].
const EFFORT: usize = 100_000_000;

#[derive(Serialize)]
pub struct Table {
    size: f64,
    root: u32,
    ranks: usize,
    hosts: u32,
    /// Whether events may change links during a run, so that the bounds hold only until they do.
    links_may_change: bool,
    collectives: IndexMap<&'static str, Least>,
}

impl Table {
    /// For the links as they are declared.
    pub fn new(
        topology: &Topology,
        links_may_change: bool,
        placement: &Placement,
        model: Model,
        size: f64,
        root: u32,
    ) -> Outcome<Table> {
        let ranks = placement.hosts.len();
        let Some(&home) = placement.hosts.get(root as usize) else {
            return Err(Diagnostic::error(format!("there is no root {root}: the ranks are 0 to {}", ranks - 1)));
        };
        let group = (placement.hosts.iter().copied(), home);
        let mut bounds =
            Bounds::new(topology, model, |link| *topology.links.get(link), group, EFFORT).map_err(|why| {
                Diagnostic::error(format!("there are no bounds, as {why}"))
                    .help("bounds come from the links between hosts; see docs/bounds.md for the limits")
            })?;
        let least = |(name, operation)| (name, Least::new(bounds.of(operation, size), topology));
        let collectives = Operation::ALL.into_iter().map(least).collect();
        Ok(Table { size, root, ranks, hosts: placement.hosts_used, links_may_change, collectives })
    }
}

impl Display for Table {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let (ranks, hosts) = (counted(self.ranks, "rank"), counted(self.hosts as usize, "host"));
        writeln!(out, "{ranks} on {hosts}, with size {} and root {}\n", show(Dimension::DATA, self.size), self.root)?;
        writeln!(out, "{:14}  {:>9}   because of", "collective", "at least")?;
        for (name, least) in &self.collectives {
            let time = match least.seconds {
                f64::INFINITY => "for ever".to_string(),
                seconds => show_rounded(Dimension::TIME, seconds, 4),
            };
            writeln!(out, "{name:14}  {time:>9}{}  {least}", if least.partial { "*" } else { " " })?;
        }
        if self.collectives.values().any(|least| least.partial) {
            writeln!(
                out,
                "\n* The network is too large to search in full. The bound holds, but a higher one may exist."
            )?;
        }
        if self.links_may_change {
            writeln!(
                out,
                "\nThese hold for the links as declared. A run can beat them if an event makes a link faster."
            )?;
        }
        Ok(())
    }
}
