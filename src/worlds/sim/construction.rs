//! Runs a `topology` block, which builds the network and plans its events.

use super::profiles::{Profile, Subject};
use super::script::{Script, beside_caller};
use super::statements::{Operands, Statement, is_whole_network};
use super::timeline::Timeline;
use crate::base::diagnostic::Outcome;
use crate::base::hashing::hash_text;
use crate::formats;
use crate::lang::env::Meter;
use crate::lang::env::Stream;
use crate::lang::ir::Request;
use crate::lang::vm::Task;
use crate::lang::vocabulary::Declaration;
use crate::network::topology::{
    Builder, ClusterSpec, Fabric, HostSpec, LinkSpec, MAX_HOSTS, Reference, Target, Topology,
};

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
            script
                .meter
                .afford(bytes_of(&spec, false))
                .map_err(|error| super::running::too_many_ranks(error, spec.hosts))?;
        }
        builder.cluster(&Reference::outer("cluster"), spec)?;
        return Ok((builder.finish()?, timeline));
    };

    // `set` and `traffic` wait until all names are known.
    let (mut zone, mut deferred, seed) = (0, Vec::new(), script.image.seed);
    // The declarations that have an `up`, each with its link if it declares one.
    let mut switched: Vec<(Statement, Option<Target>)> = Vec::new();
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
            Request::Schedule { first, repeats, sets, unseen } => {
                timeline.schedule(Operands { task, next: *first, zone }, *repeats, (sets, *unseen), (0.0, code))?;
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
                if let Some(load) = statement.profile("load") {
                    timeline.follow(Profile::new(Subject::Load(targets), load), 0.0);
                }
                let link = matches!(kind, Declaration::Link { .. }).then_some(Target::Links(first_link..links));
                switched.extend(statement.has("up").then_some((statement, link)));
            }
            _ => {}
        }
        Ok(())
    })?;

    let mut topology = builder.finish()?;
    for (statement, link) in switched {
        let target = link.map_or_else(|| topology.resolve(&statement.names[0]), Ok)?;
        set_up(&statement, &target, &mut topology, &mut timeline)?;
    }
    for statement in deferred {
        if statement.kind == Declaration::Traffic {
            statement.names.iter().try_for_each(|end| topology.node(end).map(drop))?;
            timeline.start_with(statement);
        } else if is_whole_network(&statement.names[0], &topology) {
            topology.routing = statement.routing(topology.routing)?;
        } else {
            set(&statement, &mut topology, &mut timeline)?;
        }
    }
    note_fixed_routes(&mut topology);
    topology.add_memories()?;
    timeline.check_names(&topology)?;
    topology.schedules.iter().for_each(|schedule| timeline.keep_to(schedule));
    Ok((topology, timeline))
}

/// Carries out a `set` outside any event.
fn set(statement: &Statement, topology: &mut Topology, timeline: &mut Timeline) -> Outcome<()> {
    let target = topology.resolve(&statement.names[0])?;
    let [hosts, links] = statement.changed(&target)?;
    let has_declared_routes = hosts.clone().any(|host| topology.has_declared_routes(topology.host_node(host)));
    statement.refuse(
        |name| name == "transit" && has_declared_routes,
        "cannot be set on a host of a platform or table, whose routes are declared",
        "leave it out",
    )?;
    timeline.note_set(statement, [hosts.clone(), links.clone()], 0.0);
    for host in hosts {
        *topology.hosts.edit(host) = statement.host_with_costs(*topology.hosts.get(host), topology)?;
    }
    links.for_each(|link| *topology.links.edit(link) = statement.link(*topology.links.get(link)));
    if statement.has("up") { set_up(statement, &target, topology, timeline) } else { Ok(()) }
}

/// Gives the target the statement's `up` from the start. What follows a function is up until that says otherwise.
fn set_up(statement: &Statement, target: &Target, topology: &mut Topology, timeline: &mut Timeline) -> Outcome<()> {
    statement.check_up(target, topology)?;
    timeline.note_up(statement, target, topology, 0.0);
    let mut outages = std::mem::take(&mut topology.outages);
    outages.switch(target, statement.flag("up") != Some(false), topology);
    topology.outages = outages;
    Ok(())
}

fn note_fixed_routes(topology: &mut Topology) {
    if topology.is_in_platform(0) && topology.routing != Default::default() {
        let note =
            "the platform's own routes stay as its file declares them; `set network` holds for the links beyond it";
        topology.notes.push(note.into());
    }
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
