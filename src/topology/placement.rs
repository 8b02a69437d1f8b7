//! Which host each rank runs on.

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::{Topology, block_of};
use crate::diagnostic::{Diagnostic, Outcome};

#[derive(Default)]
pub struct Placement {
    /// By rank.
    pub hosts: Vec<u32>,
    pub hosts_used: u32,
    pub cores_used: u64,
}

impl Placement {
    pub const MAX_RANKS: u32 = 1 << 24;

    /// Fills the hosts in order, and starts again at the first if `ranks` asks for more.
    pub fn in_order(topology: &Topology, ranks: Option<u32>) -> Outcome<Placement> {
        let slots = |host| topology.hosts.get(host).ranks.unwrap_or(topology.hosts.get(host).cores);
        let all_hosts = 0..topology.hosts.len();
        let total: u64 = all_hosts.clone().map(|host| u64::from(slots(host))).sum();
        if total == 0 {
            return Err(Diagnostic::error("the topology has no host for ranks to run on")
                .help("declare a `host` or a `cluster`, without `ranks: 0`"));
        }
        let ranks = ranks.map_or(total, u64::from);
        if ranks > Self::MAX_RANKS.into() {
            return Err(Diagnostic::error(format!("a run may have at most {} ranks, not {ranks}", Self::MAX_RANKS))
                .help("ask for fewer with -n"));
        }
        let round = all_hosts.clone().flat_map(|host| std::iter::repeat_n(host, slots(host) as usize));
        let hosts: Vec<u32> =
            round.take(ranks as usize).collect::<Vec<_>>().into_iter().cycle().take(ranks as usize).collect();

        let mut occupancy = vec![0u32; all_hosts.len()];
        hosts.iter().for_each(|&host| occupancy[host as usize] += 1);
        let used = || all_hosts.clone().zip(&occupancy).filter(|(_, ranks)| **ranks > 0);
        check_connected(topology, used().map(|(host, _)| host))?;
        let cores_used = used().map(|(host, &ranks)| u64::from(ranks.min(topology.hosts.get(host).cores))).sum();
        Ok(Placement { hosts, hosts_used: used().count() as u32, cores_used })
    }
}

/// Refuses the hosts that no links, in whichever direction, join to most of the others.
fn check_connected(topology: &Topology, hosts: impl Iterator<Item = u32> + Clone) -> Outcome<()> {
    let mut joined = UnionFind::<u32>::new(topology.nodes as usize);
    for edge in &topology.edges {
        joined.union(edge.ends[0], edge.ends[1]);
    }
    let island = |host| joined.find(topology.host_node(host));
    let first = hosts.clone().next().map(island);
    if hosts.clone().all(|host| Some(island(host)) == first) {
        return Ok(());
    }
    let mut sizes = FxHashMap::<u32, u32>::default();
    hosts.clone().for_each(|host| *sizes.entry(island(host)).or_default() += 1);
    let Some(mainland) = hosts.clone().min_by_key(|&host| std::cmp::Reverse(sizes[&island(host)])) else {
        return Ok(());
    };
    let mut stranded = hosts.filter(|&host| island(host) != island(mainland));
    let Some(host) = stranded.next() else { return Ok(()) };
    let (name, other) = (topology.host_name(host), topology.host_name(mainland));
    let mut error = Diagnostic::error(format!("host `{name}` holds ranks, but no links lead from it to `{other}`"))
        .help("join it with a `link`, or keep it free of ranks with `ranks: 0`");
    if let more @ 1.. = stranded.count() {
        error = error.note(format!("{more} more are cut off too"));
    }
    Err(block_of(&topology.host_blocks, host)
        .span
        .into_iter()
        .fold(error, |error, span| error.label(span, "declared here")))
}
