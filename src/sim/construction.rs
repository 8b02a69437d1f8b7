//! Runs a `topology` block, which builds the network and plans its events.

use super::script::Script;
use super::statements::{Operands, Statement};
use super::timeline::Timeline;
use crate::diagnostic::{Diagnostic, Outcome};
use crate::ir::Request;
use crate::syntax::ast::Declaration;
use crate::topology::{Builder, ClusterSpec, HostSpec, LinkSpec, Reference, Topology};
use crate::vm::Task;

const DEFAULT_HOSTS: u32 = 4;

/// The topology of that name, or the first; without any, one cluster with a host for each rank.
pub fn build(script: &mut Script, name: Option<&str>, ranks: Option<u32>) -> Outcome<(Topology, Timeline)> {
    let code = script.image.code;
    let chosen = code.topologies.iter().find(|(own, _)| name.is_none() || own.as_deref() == name);
    let (mut builder, mut timeline) = (Builder::default(), Timeline::default());
    let Some(&(_, function)) = chosen else {
        if let Some(name) = name {
            return Err(Diagnostic::error(format!("there is no topology `{name}`"))
                .suggest(name, code.topologies.iter().filter_map(|(name, _)| name.as_ref()))
                .or_help(format!("define it with `topology {name} {{ ... }}`, or give a .gcs file")));
        }
        let spec = ClusterSpec {
            hosts: ranks.unwrap_or(DEFAULT_HOSTS),
            host: HostSpec::default(),
            link: LinkSpec::IN_CLUSTER,
            is_bus: false,
        };
        builder.cluster(&Reference { name: "cluster".into(), zone: 0, span: None }, spec)?;
        return Ok((builder.finish()?, timeline));
    };

    let (mut zone, mut deferred) = (0, Vec::new());
    script.run(Task::new(code, function, std::iter::empty()), &mut |task, request| {
        match request {
            Request::EnterSite { first, path } => {
                zone = builder.site(&Operands { task, next: *first, zone }.reference(path)?)?
            }
            Request::LeaveSite => zone = builder.parent_site(zone),
            Request::Schedule { first, repeats, sets } => {
                timeline.schedule(Operands { task, next: *first, zone }, *repeats, sets.as_deref(), 0.0)?;
            }
            Request::Declare { first, kind, paths, properties } => {
                let statement = Operands { task, next: *first, zone }.statement(*kind, paths, properties)?;
                deferred.extend(declare(&mut builder, statement)?);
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
        hosts.for_each(|host| *topology.hosts.edit(host) = statement.host(*topology.hosts.get(host)));
        links.for_each(|link| *topology.links.edit(link) = statement.link(*topology.links.get(link)));
    }
    timeline.check_names(&topology)?;
    Ok((topology, timeline))
}

/// Gives back a statement that has to wait until all names are known.
fn declare(builder: &mut Builder, statement: Statement) -> Outcome<Option<Statement>> {
    let name = &statement.names[0];
    match (statement.kind, statement.names.as_slice()) {
        (Declaration::Host, _) => builder.host(name, statement.host(HostSpec::default()))?,
        (Declaration::Router, _) => builder.router(name)?,
        (Declaration::Cluster, _) => {
            // A cluster's `load` is that of its hosts.
            let link = LinkSpec { load: 0.0, ..statement.link(LinkSpec::IN_CLUSTER) };
            let (hosts, is_bus) = (statement.count("hosts").unwrap_or(1), statement.word("fabric") == Some("bus"));
            builder.cluster(name, ClusterSpec { hosts, host: statement.host(HostSpec::default()), link, is_bus })?;
        }
        (Declaration::Link { one_way }, [own @ .., from, to]) => {
            builder.link(
                own.first(),
                [from.clone(), to.clone()],
                statement.link(LinkSpec { one_way, ..LinkSpec::PLAIN }),
            )?;
        }
        _ => return Ok(Some(statement)),
    }
    Ok(None)
}
