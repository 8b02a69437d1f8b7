//! The connected components of a network whose hosts come from a file.

use petgraph::unionfind::UnionFind;
use unicode_normalization::UnicodeNormalization;

use crate::base::diagnostic::{Outcome, counted};
use crate::network::topology::{HostSpec, Target, Topology};

pub struct Parts {
    /// For each host, the label of its component.
    labels: Vec<usize>,
    /// For each label, the number of hosts in that component.
    sizes: Vec<usize>,
    /// The label of the component with the most hosts. Of equal ones, the first counts.
    largest: Option<usize>,
}

impl Parts {
    /// The `switches` are numbered after the hosts.
    pub fn new(hosts: usize, switches: usize, links: impl IntoIterator<Item = [usize; 2]>) -> Parts {
        let mut parts = UnionFind::<usize>::new(hosts + switches);
        links.into_iter().for_each(|[a, b]| _ = parts.union(a, b));
        let (mut labels, mut sizes) = (parts.into_labeling(), vec![0; hosts + switches]);
        labels.truncate(hosts);
        labels.iter().for_each(|&part| sizes[part] += 1);
        let largest = labels.iter().rev().max_by_key(|&&part| sizes[part]).copied();
        Parts { labels, sizes, largest }
    }

    /// How many pairs of hosts share a component.
    pub fn connected_pairs(&self) -> usize {
        self.sizes.iter().map(|size| size * size.saturating_sub(1) / 2).sum()
    }

    /// The host's `spec`, without ranks unless the host lies in the largest component.
    pub fn spec_of(&self, host: usize, spec: HostSpec) -> HostSpec {
        if Some(self.labels[host]) == self.largest { spec } else { HostSpec { ranks: Some(0), ..spec } }
    }

    pub fn note(&self) -> Option<String> {
        let cut_off = self.labels.len() - self.largest.map_or(0, |part| self.sizes[part]);
        (cut_off > 0).then(|| format!("no ranks on {} cut off from the rest", counted(cut_off, "host")))
    }

    /// Adds the hosts and gives their names, with accents composed (NFC) as keyboards type them. The file's own
    /// spelling becomes an alias.
    pub fn add_hosts<'n>(
        &self,
        spellings: impl IntoIterator<Item = &'n String>,
        spec: HostSpec,
        topology: &mut Topology,
        zone: u32,
    ) -> Outcome<Vec<String>> {
        let mut names = Vec::new();
        for (host, spelling) in spellings.into_iter().enumerate() {
            let name: String = spelling.nfc().collect();
            topology.add_named_host(&name, self.spec_of(host, spec), zone)?;
            if name != *spelling {
                topology.add_name(topology.qualify(zone, spelling), Target::Host(topology.hosts.len() - 1));
            }
            names.push(name);
        }
        Ok(names)
    }
}
