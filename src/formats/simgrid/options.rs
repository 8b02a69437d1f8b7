//! SimGrid's configuration options: those that change no time, those that are honoured, and those that are refused.

use std::collections::BTreeMap;

use super::amounts;
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::formats::xml::Element;
use crate::network::topology::TcpConstants;

/// Options for logs, checks and SimGrid's own speed, or for what neither a program nor a trace has here: disks,
/// virtual machines, probes and the timing of real code. A name that ends in `/` stands for all below it.
const NEUTRAL: &str = "bmf/ cmonkey/ contexts/ debug/ disk/ exception/ model-check model-check/ msg/ ns3/ plugin/dvfs/ \
    storage/ tracing tracing/ vm/ path help-nostop clean-atexit verbose-exit cpu/optim cpu/maxmin-selective-update \
    network/optim network/maxmin-selective-update smpi/auto-shared-malloc-thresh smpi/buffering smpi/cpu-threshold \
    smpi/display-allocs smpi/display-timing smpi/errors-are-fatal smpi/grow-injected-times smpi/host-speed \
    smpi/ib-penalty-factors smpi/iprobe smpi/iprobe-cpu-usage smpi/keep-temps smpi/list-leaks smpi/map smpi/papi-events \
    smpi/pedantic smpi/privatization smpi/privatize-global-variables smpi/privatize-libs smpi/running-power \
    smpi/shared-malloc smpi/shared-malloc-blocksize smpi/shared-malloc-hugepage smpi/tmpdir smpi/trace-call-location \
    smpi/trace-call-use-absolute-path smpi/wtime";

/// The options that set the [`TcpConstants`]. The model comes first, since the others override its defaults.
const HONOURED: &str = "network/model network/latency-factor network/bandwidth-factor network/weight-s network/tcp-gamma network/crosstraffic";

/// An unknown option with one of these prefixes is likely to change times.
const TIMING_PREFIXES: [&str; 7] = ["cpu/", "host/", "maxmin/", "network/", "precision/", "smpi/", "surf/"];

/// The values of an option that leave the times as they are without it.
enum Harmless {
    Words(&'static str),
    Numbers(&'static [f64]),
    AtMost(f64),
    Switch(bool),
    /// A table of costs by message size, `size:cost:cost;...`, in which all costs are 0.
    NoCosts,
    Nothing,
}

const WITHOUT_IT: &str = "remove it to get the times of SimGrid's default";
const EAGER_LIMIT: &str = "remove it, and give the size above which a send waits for its receive with --eager-limit";

/// Options that change times, their harmless values, and the way forward for the other values.
const REFUSED: &[(&str, Harmless, &str)] = &[
    ("cpu/model", Harmless::Words("cas01"), WITHOUT_IT),
    ("host/model", Harmless::Words("default compound"), WITHOUT_IT),
    ("cpu/solver host/solver network/solver", Harmless::Words("maxmin"), WITHOUT_IT),
    ("maxmin/concurrency-limit", Harmless::AtMost(-1.0), "remove it; any number of transfers may share a link here"),
    ("surf/precision precision/timing", Harmless::AtMost(1e-5), "remove it; times are not rounded here"),
    ("maxmin/precision precision/work-amount", Harmless::AtMost(1e-2), "remove it; rates are not rounded here"),
    ("network/loopback-bw", Harmless::Numbers(&[1e10]), "remove it, and give each host a <route> to itself"),
    ("network/loopback-lat", Harmless::Numbers(&[0.0]), "remove it, and give each host a <route> to itself"),
    ("plugin", Harmless::Words("host_energy link_energy link_energy_wifi host_load link_load"), WITHOUT_IT),
    (
        "smpi/bw-factor",
        Harmless::Nothing,
        "remove it; `network/bandwidth-factor` sets one factor for messages of all sizes, under --model tcp",
    ),
    (
        "smpi/lat-factor",
        Harmless::Nothing,
        "remove it; `network/latency-factor` sets one factor for messages of all sizes, under --model tcp",
    ),
    (
        "smpi/os smpi/ois smpi/or",
        Harmless::NoCosts,
        "remove it; a host's `overhead`, or `o` under --model loggp, charges for each message",
    ),
    ("smpi/send-is-detached-thresh", Harmless::Numbers(&[65536.0]), EAGER_LIMIT),
    ("smpi/async-small-thresh", Harmless::Numbers(&[0.0]), EAGER_LIMIT),
    (
        "smpi/coll-selector smpi/allgather smpi/allgatherv smpi/allreduce smpi/alltoall smpi/alltoallv smpi/barrier \
         smpi/bcast smpi/gather smpi/reduce smpi/reduce-scatter smpi/scatter",
        Harmless::Words("default"),
        "remove it, and choose algorithms with --using for a trace, or with `using` in a program",
    ),
    ("smpi/init", Harmless::Numbers(&[0.0]), "remove it; a host's `startup` delays its ranks"),
    ("smpi/test", Harmless::Numbers(&[0.0, 1e-4]), "remove it; a `test` takes no time here"),
    ("smpi/simulate-computation", Harmless::Switch(true), "remove it, and take the `compute` lines out of the trace"),
    ("smpi/comp-adjustment-file", Harmless::Words(""), "remove it, and scale the trace's `compute` lines"),
    (
        "smpi/finalization-barrier smpi/barrier-finalization smpi/barrier-collectives",
        Harmless::Switch(false),
        "remove it, and write the barriers into the trace or program",
    ),
];

impl Harmless {
    fn includes(&self, value: &str) -> bool {
        let number = value.parse::<f64>().ok();
        match self {
            Harmless::Words(words) => words.split(' ').any(|word| word.eq_ignore_ascii_case(value)),
            Harmless::Numbers(numbers) => number.is_some_and(|number| numbers.contains(&number)),
            Harmless::AtMost(most) => number.is_some_and(|number| number <= *most),
            Harmless::Switch(state) => switch(value).is_ok_and(|given| given == *state),
            Harmless::NoCosts => value.split_terminator(';').all(|row| {
                row.split(':').skip(usize::from(row.contains(':'))).all(|cost| cost.trim().parse() == Ok(0.0))
            }),
            Harmless::Nothing => false,
        }
    }
}

fn switch(value: &str) -> Outcome<bool> {
    match value.to_lowercase().as_str() {
        "1" | "yes" | "on" | "true" => Ok(true),
        "0" | "no" | "off" | "false" => Ok(false),
        _ => Err(Diagnostic::error(format!("`{value}` is neither yes nor no"))),
    }
}

/// The option's name as the tables here spell it. Older versions of SimGrid write `_` for `-`.
fn normalized(id: &str) -> String {
    id.to_lowercase().replace('_', "-")
}

fn lists(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|it| it == name || (it.ends_with('/') && name.starts_with(it)))
}

/// Says whether [`REFUSED`] has the option, and fails unless its value is harmless.
fn check_harmless(prop: &Element) -> Outcome<bool> {
    let id = prop.required("id")?;
    let name = normalized(id);
    let Some((_, harmless, help)) = REFUSED.iter().find(|(names, ..)| lists(names, &name)) else { return Ok(false) };
    if harmless.includes(prop.required("value")?) { Ok(true) } else { Err(unsupported(id).help(*help)) }
}

fn unsupported(id: &str) -> Diagnostic {
    Diagnostic::error(format!("the option `{id}` is not supported, and leaving it out would change the times"))
}

/// Refuses the `<prop>` by which a host or cluster has its own costs of sending and receiving, unless they are 0.
pub fn check_host_property(prop: &Element) -> Outcome<()> {
    match prop.attribute("id") {
        Some("smpi/os" | "smpi/ois" | "smpi/or") => check_harmless(prop).map(drop),
        _ => Ok(()),
    }
}

fn apply(name: &str, value: &str, tcp: &mut TcpConstants) -> Outcome<()> {
    let factor = || {
        amounts::number(value).map_err(|error| error.help("give one number of 0 or more, for messages of all sizes"))
    };
    match name {
        "network/model" if value.eq_ignore_ascii_case("LV08") => *tcp = TcpConstants::LV08,
        "network/model" if value.eq_ignore_ascii_case("CM02") => *tcp = TcpConstants::CM02,
        "network/model" => {
            let message = format!("the model `{value}` is not supported, and another would change the times");
            return Err(Diagnostic::error(message).help("choose LV08 or CM02, which --model tcp follows"));
        }
        "network/latency-factor" => tcp.latency_factor = factor()?,
        "network/bandwidth-factor" if factor()? == 0.0 => {
            return Err(Diagnostic::error("with a factor of 0 no bytes would move").help("give one above 0"));
        }
        "network/bandwidth-factor" => tcp.efficiency = factor()?,
        "network/weight-s" => tcp.weight_bytes = factor()?,
        "network/tcp-gamma" if Harmless::AtMost(0.0).includes(value) => tcp.window_bytes = f64::INFINITY,
        "network/tcp-gamma" => tcp.window_bytes = factor()?,
        _ => tcp.acknowledgements = if switch(value)? { TcpConstants::LV08.acknowledgements } else { 0.0 },
    }
    Ok(())
}

/// The options of a platform, by what becomes of them.
#[derive(Default)]
pub struct Options<'e> {
    /// The options of [`HONOURED`] by normalized name, each with its name as written and its value.
    honoured: BTreeMap<String, (&'e str, &'e str)>,
    neutral: Vec<&'e str>,
    unknown: Vec<&'e str>,
}

impl<'e> Options<'e> {
    /// Takes a `<prop>` of a `<config>`, or refuses it.
    pub fn add(&mut self, prop: &'e Element) -> Outcome<()> {
        let id = prop.required("id")?;
        let name = normalized(id);
        if lists(HONOURED, &name) {
            let value = prop.required("value")?;
            apply(&name, value, &mut { TcpConstants::LV08 })
                .map_err(|error| error.prefix(&format!("in the option `{id}`, ")))?;
            if self.honoured.insert(name, (id, value)).is_some_and(|(_, earlier)| earlier != value) {
                return Err(Diagnostic::error(format!("the option `{id}` is given two values")).help("remove one"));
            }
        } else if lists(NEUTRAL, &name) || check_harmless(prop)? {
            self.neutral.push(id);
        } else if TIMING_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
            let known = REFUSED.iter().map(|(names, ..)| *names).chain([HONOURED, NEUTRAL]);
            return Err(Diagnostic::error(format!("the option `{id}` is unknown, and may change the times"))
                .help("remove it if it does not")
                .suggest_near(&name, known.flat_map(str::split_whitespace)));
        } else {
            self.unknown.push(id);
        }
        Ok(())
    }

    pub fn tcp_constants(&self) -> Outcome<TcpConstants> {
        let mut tcp = TcpConstants::LV08;
        for name in HONOURED.split_whitespace() {
            self.honoured.get(name).map_or(Ok(()), |(_, value)| apply(name, value, &mut tcp))?;
        }
        Ok(tcp)
    }

    pub fn notes(&self) -> Vec<String> {
        let honoured: Vec<&str> = self.honoured.values().map(|(id, _)| *id).collect();
        let groups = [
            ("options that hold under --model tcp, and under no other model", &honoured),
            ("options that are skipped, as they change no time here", &self.neutral),
            ("unknown options, which are skipped although they may change the times", &self.unknown),
        ];
        let given = groups.into_iter().filter(|(_, ids)| !ids.is_empty());
        given.map(|(fate, ids)| format!("{fate}: {}", ids.join(", "))).collect()
    }
}
