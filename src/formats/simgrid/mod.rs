//! SimGrid's platform files. Zones become sites, and their routing becomes [`Domains`].

mod amounts;
mod clusters;
mod profiles;
mod routes;
mod vocabulary;

use std::collections::BTreeSet;
use std::path::Path;

use profiles::Profile;
use rustc_hash::FxHashMap;

use super::xml::{self, Element};
use super::{Input, Room};
use crate::diagnostic::{Diagnostic, Outcome};
use crate::store::NONE;
use crate::topology::domains::{Domain, Domains, Kind, Point};
use crate::topology::{HostSpec, LinkSpec, Medium, Naming, NodeKind, Reference, Schedule, Target, Topology, Varied};

/// Where an element stands.
#[derive(Clone, Copy)]
struct Place {
    domain: u32,
    zone: u32,
}

struct Reader<'r> {
    input: &'r Input,
    topology: &'r mut Topology,
    room: Room<'r>,
    domains: Domains,
    domain_names: FxHashMap<String, u32>,
    traces: FxHashMap<String, Profile>,
    /// The elements that refer to others, which may come later.
    deferred: Vec<(&'r Element, Place)>,
    /// By file, and by the bits of the period given with it. Many hosts may share one.
    profiles: FxHashMap<(String, Option<u64>), Profile>,
    /// By domain.
    backbones: FxHashMap<u32, u32>,
    /// By link, the nodes between which it is drawn.
    drawn: FxHashMap<u32, [u32; 2]>,
    /// By domain with Cluster routing, the node at which its links are drawn to meet.
    hubs: FxHashMap<u32, u32>,
    skipped: BTreeSet<&'static str>,
}

pub fn read(input: &Input, topology: &mut Topology, zone: u32, room: Room) -> Outcome<()> {
    topology.check_is_empty()?;
    let platform = xml::parse(input)?;
    let (domains, domain_names, traces, deferred, profiles, backbones, drawn, hubs, skipped) = Default::default();
    let mut reader = Reader {
        input,
        topology,
        room,
        domains,
        domain_names,
        traces,
        deferred,
        profiles,
        backbones,
        drawn,
        hubs,
        skipped,
    };
    vocabulary::check(&platform, &mut reader.skipped).map_err(|(offset, error)| input.locate(offset, error))?;
    let top = reader.add_domain(None, NONE, Kind::Full)?;
    reader.read_children(&platform, Place { domain: top, zone })?;
    for (element, place) in std::mem::take(&mut reader.deferred) {
        reader.connect(element, place).map_err(|error| input.locate(element.offset, error))?;
    }
    let Reader { topology, mut domains, skipped, .. } = reader;
    for domain in &mut domains.domains {
        if let Kind::Star(spokes) = &mut domain.kind {
            spokes.sort_by_key(|spokes| spokes.nodes.start);
        }
    }
    if !skipped.is_empty() {
        let skipped: Vec<&str> = skipped.into_iter().collect();
        topology.notes.push(format!(
            "{}: skipped, as they have no meaning here: {}",
            input.path.display(),
            skipped.join(", ")
        ));
    }
    domains.homes.resize(topology.node_count() as usize, 0);
    topology.domains = Some(domains.into());
    Ok(())
}

fn declared_twice(kind: &str, id: &str) -> Diagnostic {
    Diagnostic::error(format!("the {kind} `{id}` is declared twice")).help("rename one")
}

fn medium(policy: Option<&str>, default: Medium) -> Outcome<Medium> {
    match policy.map(str::to_uppercase).as_deref() {
        None => Ok(default),
        Some("SHARED") => Ok(Medium::Shared),
        Some("SPLITDUPLEX" | "FULLDUPLEX") => Ok(Medium::Duplex),
        Some("FATPIPE") => Ok(Medium::Unshared),
        Some(other) => Err(Diagnostic::error(format!("there is no sharing policy `{other}`"))
            .suggest(other, ["SHARED", "SPLITDUPLEX", "FATPIPE"])),
    }
}

/// An attribute that is left empty counts as not given.
fn given<'e>(element: &'e Element, name: &str) -> Option<&'e str> {
    element.attribute(name).filter(|value| !value.is_empty())
}

fn link_spec(bandwidth: &str, latency: Option<&str>, medium: Medium) -> Outcome<LinkSpec> {
    let (bandwidth, latency) = (amounts::bandwidth(bandwidth)?, latency.map_or(Ok(0.0), amounts::time)?);
    Ok(LinkSpec { bandwidth, latency, medium, ..LinkSpec::PLAIN })
}

fn host_spec(element: &Element) -> Outcome<HostSpec> {
    let count = |name, default| given(element, name).map_or(Ok(default), amounts::count);
    let (speed, cores) = (amounts::speed(element.required("speed")?, count("pstate", 0)?)?, count("core", 1)?);
    if cores == 0 {
        return Err(Diagnostic::error("a host needs at least one core"));
    }
    Ok(HostSpec { speed, cores, ..HostSpec::default() })
}

impl<'r> Reader<'r> {
    fn read_children(&mut self, parent: &'r Element, place: Place) -> Outcome<()> {
        let (backbones, others): (Vec<_>, Vec<_>) = parent.children.iter().partition(|child| child.name == "backbone");
        for element in backbones.into_iter().chain(others) {
            let input = self.input;
            let located = |error| input.locate(element.offset, error);
            match element.name.as_str() {
                "zone" | "as" => {
                    let inner = self.open_zone(element, place, parent).map_err(located)?;
                    self.read_children(element, inner)?;
                }
                _ => self.declare(element, place).map_err(located)?,
            }
        }
        Ok(())
    }

    fn add_domain(&mut self, id: Option<&str>, parent: u32, kind: Kind) -> Outcome<u32> {
        let number = self.domains.domains.len() as u32;
        if let Some(id) = id {
            if self.domain_names.insert(id.to_string(), number).is_some() {
                return Err(declared_twice("zone", id));
            }
            self.domains.domains[parent as usize].points.insert(Point::Domain(number));
        }
        self.domains.domains.push(Domain::new(parent, kind));
        Ok(number)
    }

    fn open_zone(&mut self, element: &Element, outer: Place, parent: &Element) -> Outcome<Place> {
        let (id, routing) = (element.required("id")?, element.required("routing")?);
        let kind = match routing.to_lowercase().as_str() {
            "full" | "none" => Kind::Full,
            "floyd" => Kind::Floyd,
            "dijkstra" | "dijkstracache" => Kind::Dijkstra,
            "cluster" => Kind::Star(Vec::new()),
            _ => {
                let error = Diagnostic::error(format!("there is no routing `{routing}`"));
                return Err(error.suggest(routing, ["Full", "Floyd", "Dijkstra", "DijkstraCache", "Cluster", "None"]));
            }
        };
        // The zone around everything is no site.
        let is_whole = parent.name == "platform";
        let zone = if is_whole { outer.zone } else { self.topology.add_zone(id.to_string(), outer.zone, true)? };
        Ok(Place { domain: self.add_domain(Some(id), outer.domain, kind)?, zone })
    }

    fn declare(&mut self, element: &'r Element, place: Place) -> Outcome<()> {
        match element.name.as_str() {
            "host" => self.add_host(element, place)?,
            "router" => drop(self.add_router(element.required("id")?, place, NodeKind::Router)?),
            "link" | "backbone" => self.add_link(element, place)?,
            "cluster" => self.add_cluster(element, place)?,
            "cabinet" => self.add_cabinet(element, place)?,
            "trace" => {
                let period = given(element, "periodicity").and_then(|period| period.parse().ok());
                let profile = match given(element, "file") {
                    Some(file) => self.read_profile(file, period)?,
                    None => profiles::parse(&element.text, period, |_, error| error)?,
                };
                self.traces.insert(element.required("id")?.to_string(), profile);
            }
            "prop" | "config" | "actor" | "process" | "random" | "storage" | "storage_type" => {}
            _ => self.deferred.push((element, place)),
        }
        Ok(())
    }

    /// Puts the nodes that have been added since the last call into the domain.
    fn house_new_nodes(&mut self, domain: u32) {
        self.domains.homes.resize(self.topology.node_count() as usize, domain);
    }

    fn add_point(&mut self, id: &str, target: Target, place: Place) -> Outcome<()> {
        if !self.topology.add_name(id.to_string(), target) {
            return Err(declared_twice("host or router", id));
        }
        self.house_new_nodes(place.domain);
        self.domains.domains[place.domain as usize].points.insert(Point::Node(self.topology.node_count() - 1));
        Ok(())
    }

    fn add_host(&mut self, element: &Element, place: Place) -> Outcome<()> {
        let id = element.required("id")?;
        if self.topology.host_named(id).is_some() {
            return Err(declared_twice("host", id));
        }
        let host =
            self.topology.add_hosts(Naming::single(id.to_string()), 1, host_spec(element)?, place.zone, None)?.start;
        self.add_point(id, Target::Host(host), place)?;
        let files =
            [("speed_file", Varied::Speed), ("availability_file", Varied::Speed), ("state_file", Varied::HostState)];
        self.add_profiles(element, host, files)
    }

    fn add_router(&mut self, id: &str, place: Place, kind: NodeKind) -> Outcome<u32> {
        let node = self.topology.add_junction(id.to_string(), kind, place.zone);
        self.add_point(id, Target::Router(node), place).map(|()| node)
    }

    fn add_named_link(&mut self, id: &str, spec: LinkSpec) -> Outcome<u32> {
        let links = self.topology.add_links(Naming::single(id.to_string()), 1, spec)?;
        if !self.topology.add_name(Topology::link_key(id), Target::Links(links.clone())) {
            return Err(declared_twice("link", id));
        }
        Ok(links.start)
    }

    fn add_link(&mut self, element: &Element, place: Place) -> Outcome<()> {
        let medium = medium(given(element, "sharing_policy"), Medium::Shared)?;
        let spec = link_spec(element.required("bandwidth")?, given(element, "latency"), medium)?;
        let link = self.add_named_link(element.required("id")?, spec)?;
        self.backbones.extend((element.name == "backbone").then_some((place.domain, link)));
        let files = [
            ("bandwidth_file", Varied::Bandwidth),
            ("latency_file", Varied::Latency),
            ("state_file", Varied::LinkState),
        ];
        self.add_profiles(element, link, files)
    }

    fn read_profile(&mut self, file: &str, period: Option<f64>) -> Outcome<Profile> {
        let key = (file.to_string(), period.map(f64::to_bits));
        if let Some(known) = self.profiles.get(&key) {
            return Ok(known.clone());
        }
        let input = Input::read(&self.input.path.parent().unwrap_or(Path::new("")).join(file))?;
        self.topology.files.push(input.path.clone());
        let profile = profiles::parse(&input.text, period, |line, error| input.locate_part(line, error))?;
        Ok(self.profiles.entry(key).or_insert(profile).clone())
    }

    fn add_profiles(&mut self, element: &Element, subject: u32, files: [(&str, Varied); 3]) -> Outcome<()> {
        for (file, varied) in files.into_iter().filter_map(|(name, varied)| Some((given(element, name)?, varied))) {
            let profile = self.read_profile(file, None)?;
            self.schedule(subject, varied, profile);
        }
        Ok(())
    }

    fn schedule(&mut self, subject: u32, varied: Varied, Profile { points, period }: Profile) {
        self.topology.schedules.extend((!points.is_empty()).then_some(Schedule { varied, subject, points, period }));
    }

    fn connect(&mut self, element: &Element, place: Place) -> Outcome<()> {
        match element.name.as_str() {
            "trace_connect" => self.connect_trace(element),
            "host_link" => self.add_host_link(element, place),
            _ => self.add_route(element, place),
        }
    }

    fn connect_trace(&mut self, element: &Element) -> Outcome<()> {
        let (trace, id) = (element.required("trace")?, element.required("element")?);
        let profile =
            self.traces.get(trace).ok_or_else(|| Diagnostic::error(format!("there is no trace `{trace}`")))?.clone();
        let host = || self.topology.host_named(id).ok_or_else(|| Diagnostic::error(format!("there is no host `{id}`")));
        let link = || self.link_named(id).map(|hop| hop.0.link());
        let (subject, varied) = match given(element, "kind").unwrap_or("HOST_AVAIL").to_uppercase().as_str() {
            "HOST_AVAIL" => (host()?, Varied::HostState),
            "SPEED" => (host()?, Varied::Speed),
            "LINK_AVAIL" => (link()?, Varied::LinkState),
            "BANDWIDTH" => (link()?, Varied::Bandwidth),
            "LATENCY" => (link()?, Varied::Latency),
            other => return Err(Diagnostic::error(format!("a trace cannot be of the kind `{other}`"))),
        };
        self.schedule(subject, varied, profile);
        Ok(())
    }

    fn node_named(&self, id: &str) -> Outcome<u32> {
        let unknown = |error: Diagnostic| {
            let unknown = Diagnostic::error(format!("there is no host or router `{id}`"));
            error.help.iter().fold(unknown, |unknown, help| unknown.help(help))
        };
        self.topology.node(&Reference::outer(id)).map_err(unknown)
    }
}
