//! The topology of a machine as gcs source: once with params for the fit to vary, and once with figures to read.

use super::terms::{Figures, INLINE_BYTES, Term};
use super::{Effect, Machine};
use crate::Simulation;
use crate::base::units::{self, Dimension};

/// A property of the cluster, the terms that it shows, and what it means.
struct Property {
    text: String,
    terms: &'static [Term],
    meaning: &'static str,
}

/// The properties of a host. `value` spells a term, and `eager_limit` the limit.
fn of_hosts(value: &dyn Fn(Term) -> String, eager_limit: &str, without: &[Effect]) -> Vec<Property> {
    use Term::*;
    let mut properties = Vec::new();
    let mut add = |effect: Option<Effect>, text: String, terms: &'static [Term], meaning: &'static str| {
        let is_wanted = effect.is_none_or(|effect| !without.contains(&effect));
        properties.extend(is_wanted.then_some(Property { text, terms, meaning }));
    };
    let plain = |name: &str, term: Term| format!("{name}: {}", value(term));
    add(None, plain("overhead", Overhead), &[Overhead], "a rank's time for each message");
    let limit = format!("eager_limit: {eager_limit}");
    add(Some(Effect::Handshake), limit, &[RendezvousDelay], "larger messages wait for a handshake");

    let costs = format!("sending: {0}, receiving: {0}", value(NetworkOverhead));
    let copies = format!("sending_per_byte: {0}, receiving_per_byte: {0}", value(EagerCopy));
    let inline = units::show(Dimension::DATA, INLINE_BYTES);
    let delays = format!("delay: {}, delay_per_byte: {}", value(EagerDelay), value(EagerDelayPerByte));
    let pieces = Some(Effect::Pieces);
    add(pieces, "message_costs: [".into(), &[], "");
    add(pieces, format!("  {{ {costs} }},"), &[NetworkOverhead], "more for one to another host");
    add(pieces, format!("  {{ above: {inline}, {costs},"), &[], "");
    add(pieces, format!("    {copies},"), &[EagerCopy], "eager messages are copied");
    add(pieces, format!("    {delays} }},"), &[EagerDelay, EagerDelayPerByte], "and wait in the interfaces");
    add(pieces, format!("  {{ above: {eager_limit}, {costs},"), &[], "");
    add(
        pieces,
        format!("    delay: {} }},", value(RendezvousDelay)),
        &[RendezvousDelay],
        "setting up a large transfer",
    );
    add(pieces, "]".into(), &[], "");

    let rate = plain("message_rate", MessageRate);
    add(Some(Effect::MessageRate), rate, &[MessageRate], "of the interface, for all ranks");

    let local = Some(Effect::Local);
    add(local, plain("local_latency", LocalLatency), &[LocalLatency], "between the ranks of a host");
    add(local, plain("local_bandwidth", LocalBandwidth), &[LocalBandwidth], "of one such message");
    let memory = plain("memory_bandwidth", MemoryBandwidth);
    add(Some(Effect::Memory), memory, &[MemoryBandwidth], "shared by those, copies and reductions");
    add(Some(Effect::Copies), plain("copy_bandwidth", CopyBandwidth), &[CopyBandwidth], "of one rank");
    add(Some(Effect::Reductions), plain("reduce_bandwidth", ReduceBandwidth), &[ReduceBandwidth], "of one rank");
    add(Some(Effect::Cache), plain("cache", Cache), &[Cache], "so much of each of them");
    add(Some(Effect::Cache), plain("cache_speedup", CacheSpeedup), &[CacheSpeedup], "goes faster by this factor");
    properties
}

fn of_links(value: &dyn Fn(Term) -> String) -> [Property; 2] {
    let (bandwidth, latency) = (value(Term::Bandwidth), value(Term::Latency));
    [
        Property {
            text: format!("bandwidth: {bandwidth}"),
            terms: &[Term::Bandwidth],
            meaning: "a host's link, which its ranks share",
        },
        Property {
            text: format!("latency: {latency}"),
            terms: &[Term::Latency],
            meaning: "a message crosses two links",
        },
    ]
}

fn cluster(hosts: u32, cores: u32, lines: &str) -> String {
    format!(
        "param hosts = {hosts}\nparam cores = {cores}\n\ntopology {{\n  cluster nodes {{\n    hosts: hosts\n    \
         cores: cores\n{lines}  }}\n}}\n"
    )
}

fn param_of(term: Term) -> String {
    format!("term_{}", term as usize)
}

/// A topology whose terms are params, which [`with_figures`] sets.
pub fn with_params(without: &[Effect]) -> String {
    let value = |term: Term| match term.dimension() {
        Dimension::FREQUENCY => format!("{} / 1s", param_of(term)),
        dimension => format!("{} * 1{}", param_of(term), dimension.base_unit()),
    };
    let properties = of_links(&value).into_iter().chain(of_hosts(&value, "term_limit", without));
    let lines: String = properties.map(|property| property.text + "\n").collect();
    let params = Term::ALL.map(|term| format!("param {} = 1.0\n", param_of(term))).concat();
    format!("{params}param term_limit = 1B\n{}", cluster(1, 1, &lines))
}

pub fn with_figures(simulation: Simulation, figures: &Figures) -> Simulation {
    let set = |simulation: Simulation, term| simulation.param(&param_of(term), &format!("{:e}", figures.amount(term)));
    Term::ALL.into_iter().fold(simulation, set).param("term_limit", &format!("{}B", figures.eager_limit))
}

impl Machine {
    fn spell(&self, term: Term) -> String {
        let (dimension, amount) = (term.dimension(), self.figures.amount(term));
        let number = |amount: f64| units::show_rounded(Dimension::NUMBER, amount, 3);
        match dimension {
            // Networks are rated in bits, and memories in bytes.
            Dimension::BANDWIDTH if term != Term::Bandwidth => number(amount / 1e9) + "GB/s",
            Dimension::FREQUENCY => number(amount / 1e6) + " / 1us",
            _ => units::show_rounded(dimension, amount, 3),
        }
    }

    /// A line for each property, with a comment on where its figures come from.
    fn lines(&self, properties: impl Iterator<Item = Property>, indent: &str) -> String {
        let line = |Property { text, terms, meaning }: Property| {
            let fitted = terms.iter().filter(|term| self.fitted.contains(term)).count();
            let origin = match fitted {
                _ if terms.is_empty() => return format!("{indent}{text}\n"),
                _ if text.starts_with("eager_limit") => self.origin_of_limit,
                0 => "assumed",
                _ if fitted == terms.len() => "fitted",
                _ => "partly fitted",
            };
            format!("{indent}{text:<44}  # {origin}: {meaning}\n")
        };
        properties.map(line).collect()
    }

    fn host_properties(&self) -> Vec<Property> {
        let bytes = self.figures.eager_limit;
        let limit = if bytes % 1024.0 == 0.0 { format!("{}KiB", bytes / 1024.0) } else { format!("{bytes}B") };
        of_hosts(&|term| self.spell(term), &limit, &self.without)
    }

    /// The lines of a `set` that gives a host all terms but those of its link.
    #[cfg(any(test, feature = "mpi"))]
    pub fn host_lines(&self, indent: &str) -> String {
        self.lines(self.host_properties().into_iter(), indent)
    }

    /// What a rank spends on an empty message to or from another host.
    #[cfg(any(test, feature = "mpi"))]
    pub fn overhead(&self) -> f64 {
        self.figures.amount(Term::Overhead) + self.figures.amount(Term::NetworkOverhead)
    }

    /// The params and the topology of a cluster of such hosts on one switch.
    pub fn source(&self, hosts: u32, cores: u32) -> String {
        let properties = of_links(&|term| self.spell(term)).into_iter().chain(self.host_properties());
        cluster(hosts, cores, &self.lines(properties, "    "))
    }
}
