//! SimGrid's configuration options: those that change no time, those that are honoured, and those that are refused.

use std::collections::{BTreeMap, BTreeSet};

use super::amounts;
use super::by_size::{ENVELOPE_BYTES, SMPI_BANDWIDTH_FACTORS, SMPI_LATENCY_FACTORS, Table, Tables};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::formats::xml::Element;
use crate::network::topology::{Affine, Piece, TcpConstants};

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

const LATENCY_FACTOR: &str = "network/latency-factor";
const BANDWIDTH_FACTOR: &str = "network/bandwidth-factor";
/// SMPI's names for the two factors.
const SMPI_FACTORS: [(&str, &str); 2] = [("smpi/lat-factor", LATENCY_FACTOR), ("smpi/bw-factor", BANDWIDTH_FACTOR)];
/// The overheads of a blocking send, a non-blocking one, and a receive.
const OVERHEADS: [&str; 3] = ["smpi/os", "smpi/ois", "smpi/or"];

const SMPI_MODEL: &str = "the model is SMPI, as under smpirun, with its own factors by size where none are given; \
    --model tcp follows it, but adds no envelope of 16B to messages";
const ONE_KIND_OF_SEND: &str = "blocking and non-blocking sends cost the same here: all pay smpi/os below 64KiB, \
    or smpi/ois at any size on a host that has no smpi/os";

/// An unknown option with one of these prefixes is likely to change times.
const TIMING_PREFIXES: [&str; 7] = ["cpu/", "host/", "maxmin/", "network/", "precision/", "smpi/", "surf/"];

/// The values of an option that leave the times as they are without it.
enum Harmless {
    Words(&'static str),
    Numbers(&'static [f64]),
    AtMost(f64),
    Switch(bool),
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

/// Whether a table of overheads, `size:cost:cost;...`, has nothing but zeros.
fn costs_nothing(table: &str) -> bool {
    let is_free =
        |row: &str| row.split(':').skip(usize::from(row.contains(':'))).all(|it| it.trim().parse() == Ok(0.0));
    table.split_terminator(';').all(is_free)
}

/// Whether a host's or cluster's `<prop>` gives it overheads of its own.
pub fn is_overhead(prop: &Element) -> bool {
    prop.attribute("id").is_some_and(|id| OVERHEADS.contains(&id))
}

/// The overheads that an option or a host's `<prop>` gives. None if they are all 0.
fn overheads(id: &str, value: &str) -> Outcome<Option<Table<Affine>>> {
    (!costs_nothing(value)).then(|| Table::of_overheads(value).map_err(|error| in_option(id, error))).transpose()
}

fn in_option(id: &str, error: Diagnostic) -> Diagnostic {
    error.prefix(&format!("in the option `{id}`, "))
}

fn is_table(value: &str) -> bool {
    value.contains([':', ';'])
}

fn apply(name: &str, value: &str, tcp: &mut TcpConstants) -> Outcome<()> {
    let factor = || amounts::number(value).map_err(|error| error.help("give one number of 0 or more"));
    let stands_still = || Diagnostic::error("with a factor of 0 no bytes would move").help("give one above 0");
    match name {
        "network/model" if value.eq_ignore_ascii_case("LV08") => *tcp = TcpConstants::LV08,
        "network/model" if value.eq_ignore_ascii_case("CM02") => *tcp = TcpConstants::CM02,
        "network/model" if value.eq_ignore_ascii_case("SMPI") => *tcp = TcpConstants::SMPI,
        "network/model" => {
            let message = format!("the model `{value}` is not supported, and another would change the times");
            return Err(Diagnostic::error(message).help("choose LV08, CM02 or SMPI, which --model tcp follows"));
        }
        // A table is only checked here. It becomes part of the hosts' costs.
        LATENCY_FACTOR | BANDWIDTH_FACTOR if is_table(value) => {
            if Table::of_factors(value, 0.0)?.has_zero() && name == BANDWIDTH_FACTOR {
                return Err(stands_still());
            }
        }
        LATENCY_FACTOR => tcp.latency_factor = factor()?,
        BANDWIDTH_FACTOR if factor()? == 0.0 => return Err(stands_still()),
        BANDWIDTH_FACTOR => tcp.efficiency = factor()?,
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
    /// The options of [`HONOURED`] and [`OVERHEADS`] by normalized name, each with its name as written and its value.
    honoured: BTreeMap<String, (&'e str, &'e str)>,
    /// Those of [`OVERHEADS`] that cost anything, in the options or on any host.
    overheads: BTreeSet<&'e str>,
    /// Whether a factor has a name under `smpi/`.
    has_smpi_factor: bool,
    neutral: Vec<&'e str>,
    unknown: Vec<&'e str>,
}

impl<'e> Options<'e> {
    /// Takes a `<prop>` of a `<config>`, or refuses it.
    pub fn add(&mut self, prop: &'e Element) -> Outcome<()> {
        let id = prop.required("id")?;
        let name = normalized(id);
        if let Some((_, factor)) = SMPI_FACTORS.iter().find(|(alias, _)| *alias == name) {
            self.has_smpi_factor = true;
            self.add_constant(factor, id, prop.required("value")?)?;
        } else if lists(HONOURED, &name) {
            self.add_constant(&name, id, prop.required("value")?)?;
        } else if OVERHEADS.contains(&name.as_str()) {
            if !self.add_overhead(prop)? {
                self.neutral.push(id);
            }
            self.honour(&name, id, prop.required("value")?)?;
        } else if lists(NEUTRAL, &name) || check_harmless(prop)? {
            self.neutral.push(id);
        } else if TIMING_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
            let known = REFUSED.iter().map(|(names, ..)| *names).chain([HONOURED, NEUTRAL]).chain(OVERHEADS);
            let known = known.chain(SMPI_FACTORS.map(|(alias, _)| alias));
            return Err(Diagnostic::error(format!("the option `{id}` is unknown, and may change the times"))
                .help("remove it if it does not")
                .suggest_near(&name, known.flat_map(str::split_whitespace)));
        } else {
            self.unknown.push(id);
        }
        Ok(())
    }

    /// Checks the overheads of an option or a host's `<prop>`, and says whether they cost anything.
    pub fn add_overhead(&mut self, prop: &'e Element) -> Outcome<bool> {
        let id = prop.required("id")?;
        let is_costly = overheads(id, prop.required("value")?)?.is_some();
        self.overheads.extend(is_costly.then_some(id));
        Ok(is_costly)
    }

    fn add_constant(&mut self, name: &str, id: &'e str, value: &'e str) -> Outcome<()> {
        apply(name, value, &mut { TcpConstants::LV08 }).map_err(|error| in_option(id, error))?;
        self.honour(name, id, value)
    }

    fn honour(&mut self, name: &str, id: &'e str, value: &'e str) -> Outcome<()> {
        match self.honoured.insert(name.to_string(), (id, value)).filter(|(_, earlier)| *earlier != value) {
            Some((other, _)) => {
                let alias = if other == id { String::new() } else { format!(", one of them as `{other}`") };
                Err(Diagnostic::error(format!("the option `{id}` is given two values{alias}")).help("remove one"))
            }
            None => Ok(()),
        }
    }

    fn value(&self, name: &str) -> Option<&'e str> {
        self.honoured.get(name).map(|(_, value)| *value)
    }

    /// A platform that names no model but has SMPI's options is meant for `smpirun`, which chooses this one.
    fn has_smpi_model(&self) -> bool {
        let is_for_smpirun = self.has_smpi_factor || !self.overheads.is_empty();
        self.value("network/model").map_or(is_for_smpirun, |model| model.eq_ignore_ascii_case("SMPI"))
    }

    pub fn tcp_constants(&self) -> Outcome<TcpConstants> {
        let mut tcp = if self.has_smpi_model() { TcpConstants::SMPI } else { TcpConstants::LV08 };
        for name in HONOURED.split_whitespace() {
            self.value(name).map_or(Ok(()), |value| apply(name, value, &mut tcp))?;
        }
        Ok(tcp)
    }

    /// The costs by size of the hosts that an element declares. Its own overheads replace those of the options.
    pub fn pieces(&self, element: &Element) -> Outcome<Vec<Piece>> {
        let is_smpi = self.has_smpi_model();
        let factors = |name, of_smpi| {
            let table = self.value(name).or(is_smpi.then_some(of_smpi)).filter(|value| is_table(value));
            let envelope = if is_smpi { ENVELOPE_BYTES } else { 0.0 };
            table.map_or(Ok(Table::default()), |table| Table::of_factors(table, envelope))
        };
        let [blocking, immediate, receiving] = OVERHEADS.map(|name| {
            let own = element.children.iter().rev().find(|it| it.name == "prop" && it.attribute("id") == Some(name));
            let table = own.and_then(|prop| prop.attribute("value")).or(self.value(name));
            table.map_or(Ok(None), |table| overheads(name, table))
        });
        let tables = Tables {
            latency_factor: factors(LATENCY_FACTOR, SMPI_LATENCY_FACTORS)?,
            bandwidth_factor: factors(BANDWIDTH_FACTOR, SMPI_BANDWIDTH_FACTORS)?,
            sending: blocking?.map(Table::while_detached).or(immediate?).unwrap_or_default(),
            receiving: receiving?.map(Table::while_detached).unwrap_or_default(),
        };
        Ok(tables.pieces())
    }

    pub fn notes(&self) -> Vec<String> {
        let of_network = self.honoured.iter().filter(|(name, _)| lists(HONOURED, name)).map(|(_, given)| *given);
        let (tables, constants): (Vec<_>, Vec<_>) = of_network.partition(|(_, value)| is_table(value));
        let by_size: Vec<&str> = tables.iter().map(|(id, _)| *id).chain(self.overheads.iter().copied()).collect();
        let constants: Vec<&str> = constants.iter().map(|(id, _)| *id).collect();
        let groups = [
            ("options that hold under --model tcp, and under no other model", &constants),
            ("options that become the hosts' `message_costs`", &by_size),
            ("options that are skipped, as they change no time here", &self.neutral),
            ("unknown options, which are skipped although they may change the times", &self.unknown),
        ];
        let given = groups.into_iter().filter(|(_, ids)| !ids.is_empty());
        let has_sending = self.overheads.iter().any(|id| normalized(id) != "smpi/or");
        let caveats = [(self.has_smpi_model(), SMPI_MODEL), (has_sending, ONE_KIND_OF_SEND)];
        let caveats = caveats.into_iter().filter(|(applies, _)| *applies).map(|(_, caveat)| caveat.to_string());
        given.map(|(fate, ids)| format!("{fate}: {}", ids.join(", "))).chain(caveats).collect()
    }
}
