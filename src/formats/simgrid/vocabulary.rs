//! The elements and attributes of a platform: which are read, which skipped, and which refused.

use std::collections::BTreeSet;

use super::options::{self, Options};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::formats::check_name;
use crate::formats::xml::Element;

const ZONE_PARTS: &str = "zone as host router link backbone cluster cabinet host_link route zoneroute asroute bypassroute \
    bypasszoneroute bypassasroute trace trace_connect prop storage storage_type";
const ZONE_ROUTE: &str = "src dst gw_src gw_dst symmetrical";

/// The elements that are read, each with the attributes and the children that it may have.
const ELEMENTS: &[(&str, &str, &str)] = &[
    ("platform", "version", "zone as cluster trace trace_connect config random actor process"),
    ("zone", "id routing", ZONE_PARTS),
    ("as", "id routing", ZONE_PARTS),
    ("host", "id speed core pstate speed_file availability_file state_file coordinates", "prop disk mount"),
    ("router", "id coordinates", ""),
    ("link", "id bandwidth latency sharing_policy bandwidth_file latency_file state_file", "prop"),
    ("backbone", "id bandwidth latency", ""),
    (
        "cluster",
        "id prefix suffix radical speed core bw lat sharing_policy topology topo_parameters bb_bw bb_lat \
         bb_sharing_policy router_id limiter_link loopback_bw loopback_lat",
        "prop",
    ),
    ("cabinet", "id prefix suffix radical speed bw lat", ""),
    ("host_link", "id up down", ""),
    ("route", "src dst symmetrical", "link_ctn"),
    ("zoneroute", ZONE_ROUTE, "link_ctn"),
    ("asroute", ZONE_ROUTE, "link_ctn"),
    ("bypassroute", "src dst", "link_ctn"),
    ("bypasszoneroute", "src dst gw_src gw_dst", "link_ctn"),
    ("bypassasroute", "src dst gw_src gw_dst", "link_ctn"),
    ("link_ctn", "id direction", ""),
    ("trace", "id file periodicity", ""),
    ("trace_connect", "kind trace element", ""),
    ("config", "id", "prop"),
];

/// What a platform has beside its network.
#[derive(Default)]
pub struct Extras<'e> {
    pub skipped: BTreeSet<&'static str>,
    pub options: Options<'e>,
}

fn unsupported(what: &str) -> Diagnostic {
    Diagnostic::error(format!("{what} is not supported, and leaving it out would change the times"))
        .help("remove it, or describe that part with hosts and links")
}

/// Whether the zone only holds one other, so that no route depends on its routing.
fn is_wrapper(zone: &Element) -> bool {
    let is_inner = |part: &&Element| matches!(part.name.as_str(), "zone" | "as" | "cluster");
    let is_node = |part: &Element| matches!(part.name.as_str(), "host" | "router" | "cabinet" | "peer");
    zone.children.iter().filter(is_inner).count() == 1 && !zone.children.iter().any(is_node)
}

fn refusal(element: &Element) -> Option<Diagnostic> {
    let is = |attribute, value: &str| element.attribute(attribute).is_some_and(|own| own.eq_ignore_ascii_case(value));
    match element.name.as_str() {
        _ if is("routing", "wifi") || is("sharing_policy", "wifi") => Some(unsupported("Wi-Fi")),
        _ if is("routing", "vivaldi") && !is_wrapper(element) => Some(unsupported("Vivaldi routing")),
        "peer" => Some(unsupported("<peer>, which belongs to Vivaldi routing,")),
        "include" => Some(Diagnostic::error("<include> is not supported").help("put the file's elements in its place")),
        "platform" if element.attribute("version").and_then(|it| it.parse::<f64>().ok()).is_some_and(|it| it < 4.0) => {
            Some(Diagnostic::error("this platform is older than version 4").help("convert it with simgrid_update_xml"))
        }
        _ => None,
    }
}

/// The word by which the note on skipped elements names this one, if it is skipped.
fn skipped_as(element: &Element, parent: &str) -> Option<&'static str> {
    let is_energy = |id: &str| id.contains("watt") || id.contains("energy");
    match element.name.as_str() {
        "disk" | "mount" | "storage" | "storage_type" => Some("disks"),
        "actor" | "process" => Some("actors"),
        "prop" if parent == "config" => None,
        "prop" if matches!(parent, "host" | "cluster") && options::is_overhead(element) => None,
        "prop" if element.attribute("id").is_some_and(is_energy) => Some("energy"),
        "prop" | "random" => Some("properties"),
        _ => None,
    }
}

/// Checks every element and attribute of a platform. An error comes with its element's byte offset.
pub fn check(platform: &Element) -> Result<Extras<'_>, (usize, Diagnostic)> {
    if platform.name != "platform" {
        let error = Diagnostic::error(format!("a SimGrid platform starts with <platform>, not <{}>", platform.name));
        return Err((platform.offset, error.help("check that it is the right file; one in GraphML ends in .graphml")));
    }
    let (mut pending, mut extras) = (vec![(platform, "", "platform")], Extras::default());
    while let Some((element, parent, allowed)) = pending.pop() {
        let children = check_one(element, parent, allowed, &mut extras).map_err(|error| (element.offset, error))?;
        pending.extend(children.into_iter().flat_map(|allowed| {
            element.children.iter().rev().map(move |child| (child, element.name.as_str(), allowed))
        }));
    }
    Ok(extras)
}

/// Checks one element, whose parent may have the `allowed` children. Gives the children that it may have in turn, or
/// `None` if it is skipped.
fn check_one<'e>(
    element: &'e Element,
    parent: &str,
    allowed: &str,
    extras: &mut Extras<'e>,
) -> Outcome<Option<&'static str>> {
    refusal(element).map_or(Ok(()), Err)?;
    let name = element.name.as_str();
    if !allowed.split_whitespace().any(|it| it == name) {
        return Err(
            Diagnostic::error(format!("<{name}> cannot stand in <{parent}>")).suggest(name, allowed.split_whitespace())
        );
    }
    match (name, parent) {
        ("prop", "config") => extras.options.add(element)?,
        ("prop", "host" | "cluster") if options::is_overhead(element) => {
            extras.options.add_overhead(element)?;
        }
        _ => {}
    }
    extras.skipped.extend(skipped_as(element, parent));
    let Some((_, attributes, children)) = ELEMENTS.iter().find(|(own, ..)| *own == name) else { return Ok(None) };
    ["id", "prefix", "suffix"].into_iter().filter_map(|it| element.attribute(it)).try_for_each(check_name)?;
    let is_known =
        |given: &str| given.contains("xmlns") || attributes.split_whitespace().any(|it| it.eq_ignore_ascii_case(given));
    match element.attributes.iter().find(|(given, _)| !is_known(given)) {
        Some((given, _)) => Err(Diagnostic::error(format!("<{name}> has no attribute `{given}`"))
            .suggest(given, attributes.split_whitespace())),
        None => Ok(Some(children)),
    }
}
