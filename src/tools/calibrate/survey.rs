//! The probe, and the network that its measurements suggest.
//!
//! Each host has a link to its site's switch. Two sites are joined by one link. With more, each has an uplink to a
//! gateway, which all its traffic shares, and each two gateways have a trunk.

use std::fmt::Write;

use super::machine::Machine;
use super::{Calibration, FIRST_LINE, median, show};
use crate::base::diagnostic::counted;
use crate::base::units::{Dimension, show_time};
use crate::{Compiler, Error, Program, Report, Value};

/// Simultaneous streams are timed less exactly than one message, so they count only if they beat it by this factor.
const CLEAR_GAIN: f64 = 1.1;
/// A measured send buffer of fewer bytes is taken for noise.
const LEAST_BUFFER: f64 = 4096.0;
const PACKET_BYTES: f64 = 1448.0;
/// Latencies between sites are rounded to multiples of this many seconds.
const TICK: f64 = 1e-7;

/// Compiles the probe program. `real_host` gives the host name of the rank that calls it.
pub fn probe(compiler: Compiler, real_host: impl Fn(i64) -> String + Send + Sync + 'static) -> Result<Program, Error> {
    let compiler = compiler.function("real_host", move |arguments| match arguments {
        [Value::Int(rank)] => Ok(Value::Text(real_host(*rank))),
        _ => Err("it takes a rank".to_string()),
    });
    compiler.compile("calibrate", include_str!("probe.gcs"))
}

struct Survey<'r> {
    report: &'r Report,
    /// The terms of all hosts, if those have been measured.
    machine: Option<&'r Machine>,
    hosts: usize,
    /// The hosts of each site.
    sites: Vec<Vec<usize>>,
}

/// Writes a topology from the `report` of a successful probe of two hosts or more.
pub fn describe(report: &Report, machine: Option<&Machine>) -> Calibration {
    let hosts = report.output().len();
    let mut survey = Survey { report, machine, hosts, sites: Vec::new() };
    let members = |site| (0..hosts).filter(|&host| survey.site_of(host) == site).collect::<Vec<_>>();
    survey.sites = (0..hosts).map(members).filter(|members| !members.is_empty()).collect();
    let mut source = String::from(FIRST_LINE);
    let _ = survey.write(&mut source);
    Calibration { source, warnings: Vec::new() }
}

/// Formats `, name: bytes` for a property of the packet model. Empty if the probe saw less than one packet, so that the
/// default applies.
fn if_seen(name: &str, bytes: f64) -> String {
    if bytes < PACKET_BYTES { String::new() } else { format!(", {name}: {}", show(Dimension::DATA, bytes)) }
}

fn link(bandwidth: f64, latency: &str, burst: f64) -> String {
    format!("{{ bandwidth: {}, latency: {latency}{} }}", show(Dimension::BANDWIDTH, bandwidth), if_seen("burst", burst))
}

fn joint_or_single(joint: f64, single: f64) -> f64 {
    if joint > CLEAR_GAIN * single { joint } else { single }
}

impl Survey<'_> {
    fn get(&self, name: &str, subject: usize) -> f64 {
        self.report.metric(&format!("{name} {subject}")).map_or(0.0, |metric| metric.min)
    }

    fn between(&self, name: &str, a: usize, b: usize) -> f64 {
        self.get(&format!("{name} {}", a.min(b)), a.max(b))
    }

    fn site_of(&self, host: usize) -> usize {
        self.get("site", host) as usize
    }

    fn latency(&self, a: usize, b: usize) -> f64 {
        let overhead = |host| self.machine.map_or_else(|| self.get("overhead", host), Machine::overhead);
        (self.between("delay", a, b) - overhead(a) - overhead(b)).max(0.0)
    }

    /// The bandwidth and latency of the host's access link. For a site's only host, that link cannot be told from the
    /// site's uplink.
    fn own_link(&self, host: usize) -> (f64, f64) {
        let site = self.site_of(host);
        let peers = || self.sites[site].iter().copied().filter(|&peer| peer != host);
        if self.sites[site].len() == 1 {
            return (self.uplink(site), 0.0);
        }
        let bandwidth = median(peers().map(|peer| self.between("bandwidth", host, peer)));
        (bandwidth, median(peers().map(|peer| self.latency(host, peer))) / 2.0)
    }

    fn across(&self, s: usize, t: usize, measure: impl Fn(usize, usize) -> f64) -> f64 {
        median(
            self.sites[s].iter().flat_map(|&a| self.sites[t].iter().map(move |&b| (a, b))).map(|(a, b)| measure(a, b)),
        )
    }

    /// A link's burst size: the median over the pairs of hosts whose route `crosses` the link.
    fn burst(&self, crosses: impl Fn(usize, usize) -> bool) -> f64 {
        let pairs = (0..self.hosts).flat_map(|a| (0..self.hosts).map(move |b| (a, b)));
        median(pairs.filter(|&(a, b)| a != b && crosses(a, b)).map(|(a, b)| self.between("burst", a, b)))
    }

    fn trunk(&self, s: usize, t: usize) -> f64 {
        joint_or_single(self.between("trunk", s, t), self.across(s, t, |a, b| self.between("bandwidth", a, b)))
    }

    fn uplink(&self, site: usize) -> f64 {
        let trunks = (0..self.sites.len()).filter(|&other| other != site).map(|other| self.trunk(site, other));
        joint_or_single(self.get("uplink", site), trunks.fold(0.0, f64::max))
    }

    /// The trunk latency for each pair of sites. Routes follow the least latency, so each trunk is made faster than any
    /// detour (Floyd-Warshall).
    fn trunk_latencies(&self) -> Vec<Vec<f64>> {
        let own: Vec<f64> = (0..self.hosts).map(|host| self.own_link(host).1).collect();
        let sites = || 0..self.sites.len();
        let measured = |s, t| (self.across(s, t, |a, b| self.latency(a, b) - own[a] - own[b]) / TICK).round();
        let mut ticks: Vec<Vec<f64>> =
            sites().map(|s| sites().map(|t| measured(s, t).max(1.0) - 1.0).collect()).collect();
        for (via, s, t) in sites().flat_map(|via| sites().flat_map(move |s| sites().map(move |t| (via, s, t)))) {
            ticks[s][t] = ticks[s][t].min(ticks[s][via] + ticks[via][t]);
        }
        ticks.iter().map(|row| row.iter().map(|ticks| (ticks + 1.0) * TICK).collect()).collect()
    }

    /// Writes the hosts in rank order, so a site's block may be opened more than once.
    fn write_hosts(&self, out: &mut String) -> std::fmt::Result {
        let hosts: Vec<usize> = (0..self.hosts).collect();
        let mut names = Vec::new();
        for run in hosts.chunk_by(|&a, &b| self.site_of(a) == self.site_of(b)) {
            let site = self.site_of(run[0]);
            writeln!(out, "  site place[{site}] {{")?;
            if self.sites[site][0] == run[0] {
                writeln!(out, "    router switch")?;
            }
            for &host in run {
                let is_plain = |it: char| it.is_ascii_alphanumeric() || "-_.".contains(it);
                let mut name = self.report.output()[host].text.replace(|it| !is_plain(it), "_");
                while names.contains(&name) {
                    name.push('_');
                }
                let own = format!(" overhead: {},", show(Dimension::TIME, self.get("overhead", host)));
                let (cores, overhead) = (self.get("ranks", host), if self.machine.is_some() { "" } else { &own });
                let buffer = Some(self.get("buffer", host)).filter(|&bytes| bytes >= LEAST_BUFFER).unwrap_or(0.0);
                let buffer = show(Dimension::DATA, buffer) + &if_seen("backlog", self.get("backlog", 0));
                writeln!(out, "    host node[\"{name}\"] {{ cores: {cores},{overhead} buffer: {buffer} }}")?;
                let (bandwidth, latency) = self.own_link(host);
                let link = link(bandwidth, &show(Dimension::TIME, latency), self.burst(|a, _| a == host));
                writeln!(out, "    link access[\"{name}\"]: node[\"{name}\"] <-> switch {link}")?;
                names.push(name);
            }
            writeln!(out, "  }}")?;
        }
        if let Some(machine) = self.machine {
            writeln!(
                out,
                "  # The first host was timed with its nearest neighbour, and all are assumed to be like it."
            )?;
            writeln!(out, "  for [s, name] in [")?;
            for (host, name) in names.iter().enumerate() {
                writeln!(out, "    [{}, \"{name}\"],", self.site_of(host))?;
            }
            writeln!(out, "  ] {{\n    set place[s].node[name] {{\n{}    }}\n  }}", machine.host_lines("      "))?;
        }
        Ok(())
    }

    fn write(&self, out: &mut String) -> std::fmt::Result {
        let sites = self.sites.len();
        writeln!(out, "# Measured over MPI: {} in {}.", counted(self.hosts, "host"), counted(sites, "site"))?;
        writeln!(out, "# `cores` are the ranks that a host ran. Speeds were not measured.\n\ntopology {{")?;
        self.write_hosts(out)?;
        for site in (0..sites).filter(|_| sites > 2) {
            let link =
                link(self.uplink(site), "0s", self.burst(|a, b| self.site_of(a) == site && self.site_of(b) != site));
            writeln!(out, "  router gateway[{site}]")?;
            writeln!(out, "  link uplink[{site}]: place[{site}].switch <-> gateway[{site}] {link}")?;
        }
        let end = |site| if sites > 2 { format!("gateway[{site}]") } else { format!("place[{site}].switch") };
        for (s, latencies) in self.trunk_latencies().iter().enumerate() {
            for (t, &latency) in latencies.iter().enumerate().skip(s + 1) {
                let burst = self.burst(|a, b| (self.site_of(a), self.site_of(b)) == (s, t));
                let link = link(self.trunk(s, t), &show_time(latency), burst);
                writeln!(out, "  link trunk[{s}][{t}]: {} <-> {} {link}", end(s), end(t))?;
            }
        }
        writeln!(out, "}}")
    }
}
