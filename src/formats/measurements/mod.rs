//! Tables of latencies and throughputs that were measured between sites.
//!
//! Each site is a host, and each measured pair a link in each direction. A message takes its pair's link even where
//! a detour looks faster, as the measurement is of the route that the network really takes.

mod figures;
mod layout;

use std::path::Path;

use figures::Quantity;
use indexmap::IndexMap;
use layout::Table;

use super::Input;
use super::parts::Parts;
use super::settings::{Defaults, Settings};
use crate::diagnostic::{Diagnostic, Outcome, counted};
use crate::store::NONE;
use crate::topology::domains::{Declared, Domain, Domains, Kind, Point};
use crate::topology::{Hop, LinkSpec, Topology};
use crate::units::{self, Dimension};

pub const SETTINGS: Defaults = &[
    ("second_table", "\"\""),
    ("latency_column", "\"\""),
    ("latency_unit", "\"\""),
    ("latency_kind", "\"\""),
    ("throughput_column", "\"\""),
    ("throughput_unit", "\"\""),
    ("default_bandwidth", "1Gbps"),
    ("default_latency", "5ms"),
    ("host_speed", "1Gflops"),
    ("host_cores", "1"),
];

#[derive(Default)]
struct Measurements {
    /// By name in lower case, as first written.
    sites: IndexMap<String, String>,
    /// By quantity: the sum and the number of its figures.
    pairs: IndexMap<[usize; 2], [(f64, u32); 2]>,
    has: [bool; 2],
}

impl Measurements {
    /// Gives the notes on how it was read.
    fn add(&mut self, input: &Input, settings: &Settings) -> Outcome<Vec<String>> {
        let (table, mut notes) = (Table::read(input)?, Vec::new());
        for quantity in Quantity::BOTH.into_iter().filter({
            let has = self.has;
            move |it| !has[*it as usize]
        }) {
            let Some(figures) = table.figures(quantity, input, settings)? else { continue };
            for cell in figures.cells {
                let sites = cell.sites.each_ref().map(|name| {
                    let entry = self.sites.entry(name.to_lowercase());
                    let number = entry.index();
                    entry.or_insert_with(|| name.clone());
                    number
                });
                if sites[0] != sites[1]
                    && let Some(amount) = figures.amount(cell).map_err(|error| table.locate(input, cell, error))?
                {
                    let (sum, count) = &mut self.pairs.entry(sites).or_default()[quantity as usize];
                    (*sum, *count) = (*sum + amount, *count + 1);
                }
            }
            self.has[quantity as usize] = true;
            notes.push(figures.note);
            let repeated = self.pairs.values().filter(|figures| figures[quantity as usize].1 > 1).count();
            notes.extend(
                (repeated > 0).then(|| format!("the mean for {} measured more than once", counted(repeated, "pair"))),
            );
        }
        if notes.is_empty() {
            let wanted: Vec<&str> =
                Quantity::BOTH.into_iter().filter(|it| !self.has[*it as usize]).map(Quantity::name).collect();
            let error = Diagnostic::error(format!(
                "nothing here is recognized as {}",
                if wanted.is_empty() { "new".into() } else { wanted.join(" or ") }
            ));
            let help = match table.is_matrix {
                true => {
                    "say what it holds in its first cell, as in `rtt (ms)`, or with -p latency_unit=ms or -p throughput_unit=Mbps"
                }
                false => {
                    "name a column as in `rtt (ms)` or `throughput (Mbps)`, or choose it with -p latency_column=NAME"
                }
            };
            return Err(input.locate(0, error.help(help)));
        }
        Ok(notes)
    }

    fn mean(&self, sites: [usize; 2], quantity: Quantity) -> Option<f64> {
        let (sum, count) = self.pairs.get(&sites)?[quantity as usize];
        (count > 0).then(|| sum / f64::from(count))
    }

    fn sites_in_one_table(&self) -> Option<String> {
        let mut has = vec![[false; 2]; self.sites.len()];
        for (sites, figures) in &self.pairs {
            sites.iter().for_each(|&site| has[site] = [0, 1].map(|kind| has[site][kind] || figures[kind].1 > 0));
        }
        let names: Vec<&str> =
            self.sites.values().zip(has).filter(|(_, [a, b])| a != b).map(|(name, _)| name.as_str()).take(10).collect();
        (!names.is_empty()).then(|| format!("in only one of the tables: {}", names.join(", ")))
    }

    /// Gives the notes on the holes that it has filled.
    fn build(&self, settings: &Settings, topology: &mut Topology, zone: u32) -> Outcome<Vec<String>> {
        let parts = Parts::new(self.sites.len(), self.pairs.keys().copied());
        let mut notes = parts.add_hosts(self.sites.values(), settings.host()?, topology, zone)?;
        let names = [("default_latency", Dimension::TIME), ("default_bandwidth", Dimension::BANDWIDTH)];
        let defaults = [settings.amount(names[0].0, names[0].1)?, settings.amount(names[1].0, names[1].1)?];
        let (mut domain, mut mirrored, mut holes) = (Domain::new(NONE, Kind::Dijkstra), [0, 0], [0, 0]);
        let unmeasured_ways = self.pairs.keys().map(|&[a, b]| [b, a]).filter(|back| !self.pairs.contains_key(back));
        for [a, b] in self.pairs.keys().copied().chain(unmeasured_ways) {
            let [latency, bandwidth] = Quantity::BOTH.map(|quantity| {
                let (own, back) = (self.mean([a, b], quantity), self.mean([b, a], quantity));
                mirrored[quantity as usize] += usize::from(own.is_none() && back.is_some());
                holes[quantity as usize] += usize::from(own.or(back).is_none());
                own.or(back).unwrap_or(defaults[quantity as usize])
            });
            let spec = LinkSpec { bandwidth, latency, one_way: true, ..LinkSpec::PLAIN };
            let (link, gateways) =
                (topology.add_link_between([&self.sites[a], &self.sites[b]], spec, zone)?, [a as u32, b as u32]);
            topology.add_edge(link, gateways);
            domain.routes.insert(gateways.map(Point::Node), Declared { gateways, hops: vec![Hop::new(link, false)] });
        }
        let links = domain.routes.len();
        for (kind, (setting, dimension)) in names.into_iter().enumerate() {
            let (name, default, of_all) =
                (Quantity::BOTH[kind].name(), units::show(dimension, defaults[kind]), counted(links, "link"));
            notes.extend(
                (mirrored[kind] > 0).then(|| format!("the {name} of the way back on {} of {of_all}", mirrored[kind])),
            );
            notes.extend(
                (holes[kind] > 0).then(|| format!("no {name}, so {setting}={default}, on {} of {of_all}", holes[kind])),
            );
        }
        let unlinked = parts.connected_pairs() - links / 2;
        notes.extend(
            (unlinked > 0)
                .then(|| format!("routes through other sites for {} not measured", counted(unlinked, "pair"))),
        );
        topology.domains = Some(Domains { domains: vec![domain], homes: vec![0; self.sites.len()] }.into());
        Ok(notes)
    }
}

pub fn read(input: &Input, settings: &Settings, topology: &mut Topology, zone: u32) -> Outcome<()> {
    topology.check_is_empty()?;
    let mut measurements = Measurements::default();
    let mut notes = measurements.add(input, settings)?;
    if let Some(name) = settings.text("second_table")? {
        let beside = input.path.parent().unwrap_or(Path::new("")).join(name);
        let second = Input::read(if beside.exists() { &beside } else { Path::new(name) })?;
        notes.extend(measurements.add(&second, settings)?);
        notes.extend(measurements.sites_in_one_table());
        topology.files.push(second.path);
    }
    notes.extend(measurements.build(settings, topology, zone)?);
    super::note(topology, input, &notes);
    Ok(())
}
