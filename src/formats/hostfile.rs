//! Hostfiles as Open MPI and MPICH have them: a line for each slot, `host slots=N`, or `host:N`.

use std::path::Path;

use super::Input;
use crate::diagnostic::{Diagnostic, Outcome};
use crate::topology::{Slots, Topology};

pub fn read(path: &Path, topology: &Topology) -> Outcome<Slots> {
    let input = Input::read(path)?;
    let lines =
        input.text.lines().map(|line| line.split('#').next().unwrap_or("").trim()).filter(|line| !line.is_empty());
    let slots: Slots = lines
        .map(|line| entry(line, topology).map_err(|error| input.locate_part(line, error)))
        .collect::<Outcome<_>>()?;
    if slots.iter().all(|(_, count)| *count == 0) {
        return Err(
            Diagnostic::error(format!("{} has no slots", path.display())).help("write a host's name on each line")
        );
    }
    Ok(slots)
}

fn count(text: &str) -> Outcome<u32> {
    text.trim().parse().map_err(|_| {
        Diagnostic::error(format!("`{text}` is no number of slots")).help("write it as `host slots=4` or `host:4`")
    })
}

/// What stands before a closing `key=value`, which follows a space or a colon, and its two parts.
fn last_setting(line: &str) -> Option<(&str, &str, &str)> {
    let (rest, value) = line.rsplit_once('=').filter(|(_, value)| !value.contains(char::is_whitespace))?;
    let (before, key) = rest.rsplit_once(|it: char| it.is_whitespace() || it == ':')?;
    Some((before, key, value))
}

/// A name may hold spaces and colons, so the longest reading that the topology knows counts.
fn entry(line: &str, topology: &Topology) -> Outcome<(u32, u32)> {
    let line = line.split('=').map(str::trim).collect::<Vec<_>>().join("=");
    let (mut name, mut slots, mut most) = (line.as_str(), None, None);
    while let Some((before, key, value)) = last_setting(name) {
        match key.to_lowercase().replace('-', "_").as_str() {
            "slots" | "cpu" | "count" => slots = Some(count(value)?),
            "max_slots" | "slots_max" => most = Some(count(value)?),
            "user" | "username" | "port" | "ifhn" | "binding" => {}
            _ => {
                return Err(Diagnostic::error(format!("a hostfile has no setting `{key}`"))
                    .suggest(key, ["slots", "max_slots"]));
            }
        }
        name = before.trim_end();
    }
    let find = |name: &str| topology.host_named(name).or_else(|| topology.host_named(name.split_once('@')?.1));
    if let Some(host) = find(name) {
        return Ok((host, slots.or(most).unwrap_or(1)));
    }
    match name.rsplit_once(':').and_then(|(name, number)| Some((find(name.trim_end())?, number))) {
        Some((host, number)) => Ok((host, slots.map_or_else(|| count(number), Ok)?)),
        None => {
            const COMPARED: u32 = 100_000;
            let name = name.rsplit_once(':').filter(|(_, number)| count(number).is_ok()).map_or(name, |(name, _)| name);
            let known = (0..topology.hosts.len().min(COMPARED)).map(|host| topology.host_name(host));
            Err(Diagnostic::error(format!("the topology has no host `{name}`"))
                .suggest(name, known)
                .or_help("`gcs topology` lists its hosts"))
        }
    }
}
