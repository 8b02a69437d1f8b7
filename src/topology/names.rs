//! What the names of a topology stand for.

use std::ops::Range;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Reference, Topology};
use crate::diagnostic::{Diagnostic, Outcome, counted};
use crate::source::Span;

#[derive(Clone, Debug)]
pub enum Target {
    Host(u32),
    Cluster { hosts: Range<u32>, switch: u32, links: Range<u32> },
    Router(u32),
    Links(Range<u32>),
}

/// By full name, such as `purdue.nodes`.
pub(super) type Names = IndexMap<String, (Target, Option<Span>), FxBuildHasher>;

impl Topology {
    /// Looks in the reference's own site first, then in those around it.
    pub fn resolve(&self, reference: &Reference) -> Outcome<Target> {
        let Reference { name, zone, .. } = reference;
        for zone in self.zones_outward(*zone) {
            if let Some(found) = self.find(&self.qualify(zone, name)) {
                return found.map_err(|error| reference.blame(error));
            }
        }
        let error = Diagnostic::error(format!("the topology has no host, cluster, router or link `{name}`"));
        let inside = format!("{name}.");
        let error =
            match self.names.keys().find(|full| full.starts_with(&inside) || full.ends_with(&format!(".{name}"))) {
                Some(full) if full.starts_with(&inside) => {
                    error.help(format!("that is a site; name something in it, such as `{full}`"))
                }
                Some(full) => error.help(format!("did you mean `{full}`?")),
                None => {
                    let prefix = self.qualify(*zone, "");
                    error.suggest(name, self.names.keys().map(|full| full.strip_prefix(&prefix).unwrap_or(full)))
                }
            };
        Err(reference.blame(error))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.keys().map(String::as_str)
    }

    pub(super) fn qualify(&self, zone: u32, name: &str) -> String {
        if zone == 0 { name.to_string() } else { format!("{}.{name}", self.zones[zone as usize].name) }
    }

    fn find(&self, name: &str) -> Option<Outcome<Target>> {
        if let Some((target, _)) = self.names.get(name) {
            return Some(Ok(target.clone()));
        }
        let (name, wants_link) = name.strip_suffix(".link").map_or((name, false), |name| (name, true));
        let member = || name.strip_suffix(']')?.rsplit_once('[');
        let (cluster, index) =
            if self.names.contains_key(name) { (name, None) } else { member().map(|(a, b)| (a, Some(b)))? };
        let (Target::Cluster { hosts, links, .. }, _) = self.names.get(cluster)? else { return None };
        let Some(index) = index else { return Some(Ok(Target::Links(links.clone()))) };
        Some(match index.parse::<u32>().ok().filter(|&index| (index as usize) < hosts.len()) {
            Some(_) if wants_link && links.len() == 1 => Ok(Target::Links(links.clone())),
            Some(index) if wants_link => Ok(Target::Links(links.start + index..links.start + index + 1)),
            Some(index) => Ok(Target::Host(hosts.start + index)),
            None => {
                Err(Diagnostic::error(format!("`{cluster}` has {}, and no `[{index}]`", counted(hosts.len(), "host")))
                    .help(format!("they are `{cluster}[0]` to `{cluster}[{}]`", hosts.len() - 1)))
            }
        })
    }

    /// The node that a link or a background transfer can end at.
    pub fn node(&self, reference: &Reference) -> Outcome<u32> {
        match self.resolve(reference)? {
            Target::Host(host) => Ok(self.host_node(host)),
            Target::Cluster { switch: node, .. } | Target::Router(node) => Ok(node),
            Target::Links(_) => Err(reference.blame(
                Diagnostic::error(format!("`{}` is a link", reference.name)).help("name a host, cluster or router"),
            )),
        }
    }

    #[inline]
    pub fn host_node(&self, host: u32) -> u32 {
        self.host_nodes[host as usize]
    }
}
