//! The connected parts of a network whose hosts come from a file.

use petgraph::unionfind::UnionFind;

use crate::diagnostic::{Outcome, counted};
use crate::topology::{HostSpec, Topology};

pub struct Parts {
    /// By host.
    labels: Vec<usize>,
    /// By label.
    sizes: Vec<usize>,
}

impl Parts {
    pub fn new(hosts: usize, links: impl IntoIterator<Item = [usize; 2]>) -> Parts {
        let mut parts = UnionFind::<usize>::new(hosts);
        links.into_iter().for_each(|[a, b]| _ = parts.union(a, b));
        let (labels, mut sizes) = (parts.into_labeling(), vec![0; hosts]);
        labels.iter().for_each(|&part| sizes[part] += 1);
        Parts { labels, sizes }
    }

    /// How many pairs of hosts lie in one part.
    pub fn connected_pairs(&self) -> usize {
        self.sizes.iter().map(|size| size * size.saturating_sub(1) / 2).sum()
    }

    /// Only the largest part gets ranks. Gives a note on the rest.
    pub fn add_hosts<'n>(
        &self,
        names: impl IntoIterator<Item = &'n String>,
        spec: HostSpec,
        topology: &mut Topology,
        zone: u32,
    ) -> Outcome<Vec<String>> {
        let largest = self.labels.iter().rev().max_by_key(|&&part| self.sizes[part]);
        for (name, part) in names.into_iter().zip(&self.labels) {
            let spec = if Some(part) == largest { spec } else { HostSpec { ranks: Some(0), ..spec } };
            topology.add_named_host(name, spec, zone)?;
        }
        let cut_off = self.labels.iter().filter(|part| Some(*part) != largest).count();
        Ok(Vec::from_iter(
            (cut_off > 0).then(|| format!("no ranks on {} cut off from the rest", counted(cut_off, "host"))),
        ))
    }
}
