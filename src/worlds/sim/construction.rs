//! Runs a `topology` block, which builds the network and plans its events.

use super::profiles::Profile;
use super::script::{Script, beside_caller};
use super::statements::{Operands, Statement};
use super::timeline::Timeline;
use crate::base::diagnostic::Outcome;
use crate::base::hashing::hash_text;
use crate::formats;
use crate::lang::env::Meter;
use crate::lang::env::Stream;
use crate::lang::ir::Request;
use crate::lang::vm::Task;
use crate::lang::vocabulary::Declaration;
use crate::network::topology::{Builder, ClusterSpec, Fabric, HostSpec, LinkSpec, MAX_HOSTS, Reference, Topology};

const DEFAULT_HOSTS: u32 = 4;
/// Lower bounds on memory: for a host or switch, for a declared link, and for a link's state during a run.
const BYTES_A_NODE: usize = 32;
const BYTES_A_LINK: usize = 32;
const BYTES_A_RUNNING_LINK: usize = 64;
const SMALLER_NETWORK: &str = "declare a smaller network, or raise --max-memory";

/// Builds the topology called `name`, or else the first. If none is declared: one cluster with a host for each rank.
pub fn build(script: &mut Script, name: Option<&str>, ranks: Option<u32>) -> Outcome<(Topology, Timeline)> {
    let code = script.image.code;
    let chosen = code.topologies.iter().find(|(own, _)| name.is_none() || own.as_deref() == name);
    let (mut builder, mut timeline) = (Builder::default(), Timeline::default());
    let Some(&(_, function)) = chosen else {
        if let Some(name) = name {
            return Err(crate::lang::library::no_topology(
                name,
                code.topologies.iter().filter_map(|(name, _)| name.as_ref()),
            ));
        }
        let spec = ClusterSpec {
            hosts: ranks.unwrap_or(DEFAULT_HOSTS),
            host: HostSpec::default(),
            link: LinkSpec::IN_CLUSTER,
            fabric: Fabric::Switch,
        };
        if spec.hosts <= MAX_HOSTS {
            script.meter.afford(bytes_of(&spec, false)).map_err(|error| super::too_many_ranks(error, spec.hosts))?;
        }
        builder.cluster(&Reference::outer("cluster"), spec)?;
        return Ok((builder.finish()?, timeline));
    };

    // `set` and `traffic` wait until all names are known.
    let (mut zone, mut deferred, seed) = (0, Vec::new(), script.image.seed);
    script.run(Task::new(code, function, std::iter::empty()), &mut |task, request, meter| {
        match request {
            Request::EnterSite { first, path } => {
                zone = builder.site(&Operands { task, next: *first, zone }.reference(path)?)?
            }
            Request::ReadNetwork { first } => {
                let (path, settings) = (task.slot(*first).take(), task.slot(first + 1).take());
                let path = beside_caller(task, code, path.as_text("`read_network`")?);
                let room =
                    |nodes, links| meter.afford(bytes_of_parts(nodes, links)).map_err(|it| it.help(SMALLER_NETWORK));
                formats::read_network(&path, &settings, &mut builder.topology, zone, &room)?;
            }
            Request::LeaveSite => zone = builder.parent_site(zone),
            Request::Schedule { first, repeats, sets } => {
                timeline.schedule(Operands { task, next: *first, zone }, *repeats, sets.as_deref(), (0.0, code))?;
            }
            Request::Declare { first, kind, paths, properties } => {
                let statement = Operands { task, next: *first, zone }.statement(*kind, paths, properties)?;
                meter.note_allocation(statement.names.iter().map(|it| it.name.len()).sum());
                if let Declaration::Set | Declaration::Traffic = kind {
                    deferred.push(statement);
                    return Ok(());
                }
                let [first_host, first_link] = counts(&builder);
                declare(&mut builder, &statement, seed, meter)?;
                let [hosts, links] = counts(&builder);
                let targets = if hosts > first_host { [first_host..hosts, 0..0] } else { [0..0, first_link..links] };
                statement
                    .profile()
                    .into_iter()
                    .for_each(|load| timeline.follow(Profile::new(targets.clone(), load), 0.0));
            }
            _ => {}
        }
        Ok(())
    })?;

    let mut topology = builder.finish()?;
    for statement in deferred {
        if statement.kind == Declaration::Traffic {
            statement.names.iter().try_for_each(|end| topology.node(end).map(drop))?;
            timeline.start_with(statement);
            continue;
        }
        let [hosts, links] = statement.changed(topology.resolve(&statement.names[0])?)?;
        timeline.note_set(&statement, [hosts.clone(), links.clone()], 0.0);
        for host in hosts {
            *topology.hosts.edit(host) = statement.host_with_costs(*topology.hosts.get(host), &mut topology)?;
        }
        links.for_each(|link| *topology.links.edit(link) = statement.link(*topology.links.get(link)));
    }
    topology.add_memories()?;
    timeline.check_names(&topology)?;
    topology.schedules.iter().for_each(|schedule| timeline.keep_to(schedule));
    Ok((topology, timeline))
}

fn bytes_of(cluster: &ClusterSpec, hosts_differ: bool) -> usize {
    let (switches, links) = match &cluster.fabric {
        Fabric::Shaped(shape) => (shape.switches(), shape.most_wires()),
        Fabric::Bus => (2, 1),
        Fabric::Switch | Fabric::Queue(_) => (1, cluster.hosts),
    };
    cluster.hosts as usize * (BYTES_A_NODE + if hosts_differ { size_of::<HostSpec>() } else { 0 })
        + bytes_of_parts(switches, links)
}

fn bytes_of_parts(nodes: u32, links: u32) -> usize {
    nodes as usize * BYTES_A_NODE + links as usize * (BYTES_A_LINK + BYTES_A_RUNNING_LINK)
}

fn counts(builder: &Builder) -> [u32; 2] {
    [builder.topology.hosts.len(), builder.topology.links.len()]
}

fn declare(builder: &mut Builder, statement: &Statement, seed: u64, meter: &mut Meter) -> Outcome<()> {
    let name = &statement.names[0];
    match (statement.kind, statement.names.as_slice()) {
        (Declaration::Host, _) => {
            let host = statement.host_with_costs(HostSpec::default(), &mut builder.topology)?;
            builder.host(name, host)?
        }
        (Declaration::Router, _) => builder.router(name)?,
        (Declaration::Cluster, _) => {
            // A cluster's `load` and `price` are those of its hosts.
            let link = LinkSpec { load: 0.0, price: 0.0, ..statement.link(LinkSpec::IN_CLUSTER) };
            let host = statement.host_with_costs(HostSpec::default(), &mut builder.topology)?;
            let first = builder.topology.hosts.len();
            let (hosts, fabric) = statement.hosts_and_fabric()?;
            let (spec, variation) = (ClusterSpec { hosts, host, link, fabric }, statement.amount("variation"));
            let variation = variation.filter(|variation| *variation > 0.0);
            // Above `MAX_HOSTS`, `builder.cluster` reports the host count, which is a clearer error than memory.
            if first.saturating_add(hosts) <= MAX_HOSTS {
                let own = bytes_of(&spec, variation.is_some());
                let pending = builder.topology.links.len() as usize * BYTES_A_RUNNING_LINK;
                meter.note_allocation(own);
                meter.afford(own + pending).map_err(|error| name.blame(error.help(SMALLER_NETWORK)))?;
            }
            builder.cluster(name, spec)?;
            if let Some(variation) = variation {
                // Each cluster has its own random stream, so adding hosts or clusters leaves the other speeds alone.
                let mut random = Stream::for_key(seed, hash_text(&name.name) ^ u64::from(name.zone));
                (first..first + hosts).for_each(|host| {
                    builder.topology.hosts.edit(host).speed *= 1.0 + variation * (1.0 - 2.0 * random.unit())
                });
            }
        }
        (Declaration::Link { one_way }, [own @ .., from, to]) => {
            builder.link(
                own.first(),
                [from.clone(), to.clone()],
                statement.link(LinkSpec { one_way, ..LinkSpec::PLAIN }),
            )?;
        }
        _ => {}
    }
    Ok(())
}
