//! Hostfiles as MPICH and Open MPI have them: `host`, `host:N`, `host slots=N max_slots=M`, and `^host`.

use std::path::Path;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::Input;
use crate::base::diagnostic::{Diagnostic, Outcome, counted};
use crate::network::topology::{RankLimits, Slots, Topology};

/// The MPI whose reading of a hostfile holds where MPICH and Open MPI differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// A bare name is one slot, and slots keep the order of the lines
    Mpich,
    /// A bare name that comes once is a slot for each core, and a host's lines are joined
    Openmpi,
}

pub struct Hostfile {
    pub slots: Slots,
    pub limits: RankLimits,
    /// Notes for the user on how the file was read.
    pub notes: Vec<String>,
}

/// What one line says.
struct Entry {
    /// The host's number, or its name if the topology has no such host.
    host: Result<u32, String>,
    is_excluded: bool,
    slots: Option<u32>,
    max_slots: Option<u32>,
}

/// The totals over all lines that name one host.
#[derive(Default)]
struct Sum {
    lines: usize,
    slots: u32,
    max_slots: u32,
    has_count: bool,
    has_limit: bool,
}

/// Reads a hostfile. Without a `rule` MPICH's holds, and a note says if Open MPI would count other slots.
pub fn read(path: &Path, topology: &Topology, rule: Option<Rule>) -> Outcome<Hostfile> {
    let input = Input::read(path)?;
    let lines = input.text.lines().map(without_comment).filter(|line| !line.is_empty());
    let entries = lines.map(|line| Ok((line, entry(line, topology).map_err(|error| input.locate_part(line, error))?)));
    let (exclusions, entries): (Vec<_>, Vec<_>) =
        entries.collect::<Outcome<Vec<_>>>()?.into_iter().partition(|(_, entry)| entry.is_excluded);
    let excluded: FxHashSet<_> = exclusions.iter().map(|(_, entry)| &entry.host).collect();

    let (mut by_line, mut sums) = (Slots::new(), IndexMap::<u32, Sum>::new());
    for (line, entry) in entries.iter().filter(|(_, entry)| !excluded.contains(&entry.host)) {
        let host = *entry.host.as_ref().map_err(|name| input.locate_part(line, unknown_host(name, topology)))?;
        let (count, sum) = (entry.slots.or(entry.max_slots), sums.entry(host).or_default());
        let slots = count.unwrap_or(1);
        by_line.push((host, slots));
        sum.lines += 1;
        sum.slots = sum.slots.saturating_add(slots);
        sum.max_slots = sum.max_slots.saturating_add(entry.max_slots.unwrap_or(slots));
        sum.has_count |= count.is_some();
        sum.has_limit |= entry.max_slots.is_some();
    }
    if total(&by_line) == 0 {
        return Err(
            Diagnostic::error(format!("{} has no slots", path.display())).help("write a host's name on each line")
        );
    }
    let open_mpi_slots =
        |host, sum: &Sum| if sum.lines == 1 && !sum.has_count { topology.hosts.get(host).cores } else { sum.slots };
    let by_host: Slots = sums.iter().map(|(&host, sum)| (host, open_mpi_slots(host, sum))).collect();

    let listed: FxHashSet<_> = entries.iter().map(|(_, entry)| &entry.host).collect();
    let idle = exclusions.iter().filter(|(_, entry)| entry.host.is_err() && !listed.contains(&entry.host));
    let mut notes: Vec<String> = idle
        .map(|(line, _)| format!("{}: `{line}` leaves nothing out, as there is no such host", path.display()))
        .collect();
    if rule.is_none() && total(&by_host) != total(&by_line) {
        notes.push(format!(
            "{}: a bare host name is one slot, as in MPICH, which makes {}. Open MPI counts the host's cores, \
             and without -n would start {}. Choose with --hostfile-rule mpich or --hostfile-rule openmpi",
            path.display(),
            counted(total(&by_line), "slot"),
            counted(total(&by_host), "rank"),
        ));
    }
    let limits = sums.iter().filter(|(_, sum)| sum.has_limit).map(|(&host, sum)| (host, sum.max_slots)).collect();
    Ok(Hostfile { slots: if rule == Some(Rule::Openmpi) { by_host } else { by_line }, limits, notes })
}

fn total(slots: &Slots) -> usize {
    slots.iter().map(|&(_, count)| count as usize).sum()
}

/// `//` starts a comment only where it is no part of a name.
fn without_comment(line: &str) -> &str {
    let line = line.split('#').next().unwrap_or("").trim();
    let starts_word = |&(start, _): &(usize, &str)| start == 0 || line[..start].ends_with(char::is_whitespace);
    line.match_indices("//").find(starts_word).map_or(line, |(start, _)| line[..start].trim_end())
}

fn count(text: &str) -> Outcome<u32> {
    text.trim().parse().map_err(|_| {
        Diagnostic::error(format!("`{text}` is no number of slots")).help("write it as `host slots=4` or `host:4`")
    })
}

/// Splits a final `key=value`, which follows a space or a colon, off the line. Gives the rest, the key and the value.
fn last_setting(line: &str) -> Option<(&str, &str, &str)> {
    let (rest, value) = line.rsplit_once('=').filter(|(_, value)| !value.contains(char::is_whitespace))?;
    let (before, key) = rest.rsplit_once(|it: char| it.is_whitespace() || it == ':')?;
    Some((before, key, value))
}

/// Parses a line. A host's name may hold spaces, colons and more, so the longest name that the topology knows counts.
fn entry(line: &str, topology: &Topology) -> Outcome<Entry> {
    let line = line.split('=').map(str::trim).collect::<Vec<_>>().join("=");
    let (mut name, mut slots, mut max_slots) = (line.as_str(), None, None);
    while let Some((before, key, value)) = last_setting(name) {
        match key.to_lowercase().replace('-', "_").as_str() {
            "slots" | "cpu" | "count" => slots = Some(count(value)?),
            "max_slots" | "slots_max" | "max_cpu" | "cpu_max" | "max_count" | "count_max" => {
                max_slots = Some(count(value)?)
            }
            "user" | "username" | "user_name" | "port" | "ifhn" | "binding" => {}
            _ => {
                return Err(Diagnostic::error(format!("a hostfile has no setting `{key}`"))
                    .suggest(key, ["slots", "max_slots"]));
            }
        }
        name = before.trim_end();
    }
    let find = |name: &str| topology.host_named(name).or_else(|| topology.host_named(name.split_once('@')?.1));
    let excluded = name.strip_prefix('^').or_else(|| Some(name.split_once("@^")?.1));
    let excluded = excluded.filter(|_| topology.host_named(name).is_none());
    name = excluded.map_or(name, str::trim_start);
    if let Some((before, number)) = name.rsplit_once(':').filter(|_| find(name).is_none())
        && (find(before.trim_end()).is_some() || count(number).is_ok())
    {
        (name, slots) = (before.trim_end(), Some(slots.map_or_else(|| count(number), Ok)?));
    }
    if let Some((slots, most)) = slots.zip(max_slots).filter(|(slots, most)| slots > most) {
        let error =
            Diagnostic::error(format!("this line gives {}, but max_slots={most}", counted(slots as usize, "slot")));
        return Err(error.help("lower the slots, or raise `max_slots`"));
    }
    Ok(Entry { host: find(name).ok_or_else(|| name.to_string()), is_excluded: excluded.is_some(), slots, max_slots })
}

fn unknown_host(name: &str, topology: &Topology) -> Diagnostic {
    const COMPARED: u32 = 100_000;
    let known = (0..topology.hosts.len().min(COMPARED)).map(|host| topology.host_name(host));
    Diagnostic::error(format!("the topology has no host `{name}`"))
        .suggest(name, known)
        .or_help("`gcs topology` lists its hosts")
}
