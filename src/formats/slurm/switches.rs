//! The lines of `topology.conf`, each of which declares a switch.

use super::hostlist::Expander;
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::formats::input::offset_of;
use crate::formats::{Input, check_name, quoted};

/// The keys of a line. `Level` occurs only in the output of `scontrol show topology`.
const KEYS: [&str; 5] = ["SwitchName", "Nodes", "Switches", "LinkSpeed", "Level"];

pub struct Switch {
    pub name: String,
    pub nodes: Vec<String>,
    pub switches: Vec<String>,
    /// The `LinkSpeed`, in a unit that Slurm leaves open.
    pub link_speed: Option<f64>,
    /// The byte offset of the switch's line in the file.
    pub offset: usize,
}

pub fn without_comment(line: &str) -> &str {
    line.split('#').next().unwrap_or("").trim()
}

pub fn parse(input: &Input) -> Outcome<Vec<Switch>> {
    let (mut switches, mut expander) = (Vec::new(), Expander::default());
    let mut lines = input.text.lines().map(without_comment);
    while let Some(first) = lines.find(|line| !line.is_empty()) {
        let mut line = first.to_string();
        while line.ends_with('\\') {
            line.pop();
            // A list goes on without a gap, and a new key needs one.
            let next = lines.next().unwrap_or("");
            let starts_key = next.split_whitespace().next().is_some_and(|word| word.contains('='));
            line.extend([if starts_key { " " } else { "" }, next]);
        }
        let offset = offset_of(first, &input.text);
        switches.push(switch(&line, offset, &mut expander).map_err(|error| input.locate(offset, error))?);
    }
    Ok(switches)
}

/// The value for each of the [`KEYS`].
fn values(mut line: &str) -> Outcome<[Option<&str>; 5]> {
    let mut values = [None; 5];
    while !line.is_empty() {
        let (key, rest) = line.split_at(line.find(|it: char| it == '=' || it.is_whitespace()).unwrap_or(line.len()));
        let known = KEYS.iter().position(|known| known.eq_ignore_ascii_case(key));
        let (Some(known), Some(rest)) = (known, rest.trim_start().strip_prefix('=').map(str::trim_start)) else {
            return Err(unknown_key(key, rest));
        };
        let (value, rest) = match rest.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"').ok_or_else(|| Diagnostic::error("this quote is never closed"))?,
            None => rest.split_once(char::is_whitespace).unwrap_or((rest, "")),
        };
        if value.contains('=') {
            return Err(Diagnostic::error(format!("`{key}` has no value")).help("give it one, or remove it"));
        }
        if values[known].replace(value).is_some() {
            return Err(Diagnostic::error(format!("this line has `{key}` twice")).help("join the two with a comma"));
        }
        line = rest.trim_start();
    }
    Ok(values)
}

fn unknown_key(key: &str, rest: &str) -> Diagnostic {
    match key.to_lowercase().as_str() {
        "blockname" | "blocksizes" => Diagnostic::error("Slurm's blocks do not say how their nodes are wired")
            .help("write `SwitchName=` for each `BlockName=`, and add a switch above them with `Switches=`"),
        "include" => Diagnostic::error("`Include` is not supported").help("put that file's lines here"),
        _ if !rest.trim_start().starts_with('=') => Diagnostic::error(format!("{} is no `Key=value`", quoted(key)))
            .help("write lists without spaces, as in `Nodes=a,b[1-4]`"),
        _ => Diagnostic::error(format!("a switch has no {}", quoted(key))).suggest(key, &KEYS[..4]),
    }
}

fn switch(line: &str, offset: usize, expander: &mut Expander) -> Outcome<Switch> {
    let [name, nodes, switches, link_speed, level] = values(line)?;
    let name = name.filter(|name| !name.is_empty()).ok_or_else(|| {
        Diagnostic::error("this line has no `SwitchName`").help("to continue the line above, end that with `\\`")
    })?;
    check_name(name)?;
    if name.contains(['[', ',']) {
        return Err(Diagnostic::error("`SwitchName` takes one name").help("give each switch a line of its own"));
    }
    let mut expand = |list: Option<&str>| expander.expand(list.filter(|list| *list != "(null)").unwrap_or(""));
    let switches = expand(switches)?;
    // `scontrol` lists all the nodes below a switch, however far.
    let nodes = expand(nodes.filter(|_| level.is_none() || switches.is_empty()))?;
    let speed = |text: &str| {
        let invalid = Diagnostic::error(format!("{} is no LinkSpeed", quoted(text)));
        let help = "write a whole number above 0, and give its unit as in -p bandwidth_unit=Gbps";
        text.parse::<u64>().ok().filter(|speed| *speed > 0).map(|speed| speed as f64).ok_or(invalid.help(help))
    };
    Ok(Switch { name: name.to_string(), nodes, switches, link_speed: link_speed.map(speed).transpose()?, offset })
}
