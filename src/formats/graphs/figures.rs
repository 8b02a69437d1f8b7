//! An edge's bandwidth and latency, from its attributes.

use super::Graph;
use super::account::{Account, Owner};
use super::item::{Item, Position};
use super::speeds::{self, Stated};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::units::{self, Dimension};
use crate::formats::settings::Settings;
use crate::formats::tables::numbers::{self, DecimalMark, Notation};
use crate::formats::tables::sheet::is_missing;
use crate::formats::{quoted, unit_words};

/// The attributes that hold only a speed. Earlier ones take precedence.
const SPEEDS: [&str; 5] = ["LinkSpeedRaw", "LinkSpeed", "bandwidth", "capacity", "speed"];
/// The attributes with free text that may mention a speed. They count after [`SPEEDS`].
const LABELS: [&str; 5] = ["LinkLabel", "label", "Edge Label", "LinkType", "LinkNote"];
/// The labels in which editors and libraries number their edges.
const EDITORS_LABELS: [&str; 2] = ["label", "Edge Label"];
const LATENCIES: [&str; 2] = ["latency", "delay"];
/// Two speeds of one link count as equal up to this factor, as `45 Mbps` and `DS-3` do.
const ROUNDING: f64 = 1.1;
/// An implausible speed. `2,488 Gbps` would reach it if the comma grouped digits, so there the comma marks decimals.
const TERABIT: f64 = 1e12 / 8.0;

/// Reads the edges of one graph, and keeps the [`Account`] of it.
pub struct Reader<'s> {
    notation: Notation,
    /// Whether `decimal_mark` has set the notation.
    is_mark_given: bool,
    bandwidth_attribute: Option<(Owner, &'s str)>,
    latency_attribute: Option<&'s str>,
    /// The bytes a second that a bandwidth without a unit counts in.
    bandwidth_unit: Option<f64>,
    /// The seconds that a latency without a unit counts in.
    latency_unit: Option<f64>,
    latency_per_km: f64,
    /// Whether labels such as `E1` only number the edges, as an `E0`, `E5` or `T2` among them shows.
    are_edges_numbered: bool,
    pub account: Account,
}

/// A speed that an edge states.
struct Speed<'e> {
    attribute: &'e str,
    bytes_a_second: f64,
    /// Whether it comes from the name of a carrier, such as `OC-192`.
    is_carrier: bool,
    /// A note for the user, if the text could be read in another way.
    doubt: Option<String>,
}

fn show(bandwidth: f64) -> String {
    units::show(Dimension::BANDWIDTH, bandwidth)
}

/// The attribute that the setting names, and whether edges or nodes have it.
fn chosen<'s>(
    graph: &Graph,
    settings: &'s Settings,
    setting: &str,
    owners: &[Owner],
) -> Outcome<Option<(Owner, &'s str)>> {
    let Some(name) = settings.text(setting)? else { return Ok(None) };
    let items = |owner: &Owner| if *owner == Owner::Edge { &graph.edges } else { &graph.nodes };
    let owner = owners.iter().find(|owner| items(owner).iter().any(|item| item.get(name).is_some()));
    let &owner = owner.ok_or_else(|| {
        let known = owners.iter().flat_map(items).flat_map(|item| &item.attributes).map(|(name, _)| name);
        Diagnostic::error(format!("no edge has the attribute `{name}` that `{setting}` names"))
            .suggest(name, known.collect::<indexmap::IndexSet<_>>())
    })?;
    Ok(Some((owner, name)))
}

/// The seconds in the unit that `word` names. A kilometre counts as `per_km`.
fn latency_unit(word: &str, per_km: f64) -> Option<f64> {
    unit_words::time(word).or(word.eq_ignore_ascii_case("km").then_some(per_km))
}

fn unreadable(attribute: &str, text: &str, quantity: &str, example: &str) -> Diagnostic {
    Diagnostic::error(format!("{} in `{attribute}` is no {quantity} with a unit", quoted(text)))
        .help(format!("correct it, or give the unit as in -p {quantity}_unit={example}"))
}

impl<'s> Reader<'s> {
    pub fn new(graph: &Graph, settings: &'s Settings) -> Outcome<Self> {
        let bandwidth_attribute = chosen(graph, settings, "bandwidth_attribute", &[Owner::Edge, Owner::Node])?;
        let latency_attribute = chosen(graph, settings, "latency_attribute", &[Owner::Edge])?.map(|(_, name)| name);
        let latency_per_km = settings.amount("latency_per_km", Dimension::TIME)?;
        let words = |name: Option<&str>| unit_words::words(name.unwrap_or("")).into_iter().rev();
        let unknown =
            |word| Diagnostic::error(format!("`{word}` is no unit of latency")).help("write it as ms, us or km");
        let given =
            settings.text("latency_unit")?.map(|word| latency_unit(word, latency_per_km).ok_or_else(|| unknown(word)));
        let names = SPEEDS.iter().chain(&LABELS).chain(&LATENCIES).copied();
        let names: Vec<&str> =
            names.chain(bandwidth_attribute.map(|(_, name)| name)).chain(latency_attribute).collect();
        let texts = graph.edges.iter().flat_map(|edge| names.iter().filter_map(|name| edge.get(name)));
        let mut labels = graph.edges.iter().flat_map(|edge| EDITORS_LABELS.iter().filter_map(|name| edge.get(name)));
        Ok(Reader {
            notation: settings.notation()?.unwrap_or_else(|| Notation::of(texts, None)),
            is_mark_given: settings.notation()?.is_some(),
            bandwidth_attribute,
            latency_attribute,
            bandwidth_unit: (settings.bandwidth_unit()?)
                .or_else(|| words(bandwidth_attribute.map(|(_, name)| name)).find_map(|word| unit_words::rate(&word))),
            latency_unit: (given.transpose()?)
                .or_else(|| words(latency_attribute).find_map(|word| latency_unit(&word, latency_per_km))),
            latency_per_km,
            are_edges_numbered: labels.any(speeds::is_serial_number),
            account: Account::default(),
        })
    }

    /// The number's value, and the words for a note if its decimal mark was assumed. A comma marks decimals if it would
    /// give `most` or more as a mark between groups.
    fn number(&self, number: &str, most: f64) -> Option<(f64, Option<String>)> {
        if self.is_mark_given || !numbers::has_two_readings(number) {
            return Some((self.notation.read(number).ok()??, None));
        }
        let (shown, has_comma) = (self.notation.decimal_mark_of(number), number.contains(','));
        let mark = if has_comma && DecimalMark::Point.read(number)? >= most {
            DecimalMark::Comma
        } else {
            shown.unwrap_or(DecimalMark::Point)
        };
        let is_assumed = has_comma || shown != Some(DecimalMark::Point) || !self.notation.is_certain;
        Some((mark.read(number)?, is_assumed.then(|| format!(", assuming decimal_mark={}", mark.name()))))
    }

    /// The speed that the attribute gives as a number with a unit.
    fn stated<'e>(&self, item: &Item, attribute: &'e str) -> Option<Speed<'e>> {
        let (own, is) = (item.get(attribute)?, |name: &str| attribute.eq_ignore_ascii_case(name));
        let units = item.get("LinkSpeedUnits").filter(|_| is("LinkSpeed"));
        let text = units.map_or(own.to_string(), |units| format!("{own} {units}"));
        let takes_unit = self.bandwidth_attribute.is_some() || !LABELS.contains(&attribute);
        let unit = if is("LinkSpeedRaw") { Some(1.0 / 8.0) } else { self.bandwidth_unit.filter(|_| takes_unit) };
        let Stated { number, unit, count, is_rough } = match unit.filter(|_| numbers::is_number(&text)) {
            Some(unit) => Stated { number: &text, unit, count: 1.0, is_rough: false },
            None => speeds::stated(&text, LABELS.contains(&attribute))?,
        };
        let (number, assumed) = self.number(number, TERABIT / unit)?;
        let bytes_a_second = count * number * unit;
        let doubt = (is_rough || assumed.is_some())
            .then(|| format!("{} as {}{}", quoted(&text), show(bytes_a_second), assumed.unwrap_or_default()));
        Some(Speed { attribute, bytes_a_second, is_carrier: false, doubt })
    }

    /// The speed that the attribute gives by naming a carrier.
    fn carrier<'e>(&self, item: &Item, attribute: &'e str) -> Option<Speed<'e>> {
        let text = item.get(attribute)?;
        let is_own_name = self.are_edges_numbered || text.contains(char::is_lowercase) || item.get("id") == Some(text);
        let may_be_name = self.bandwidth_attribute.is_none() && EDITORS_LABELS.contains(&attribute) && is_own_name;
        Some(Speed { attribute, bytes_a_second: speeds::carrier(text, may_be_name)?, is_carrier: true, doubt: None })
    }

    /// All speeds that the attributes give, in order of precedence.
    fn speeds<'e>(&self, item: &Item, attributes: &[&'e str]) -> Vec<Speed<'e>> {
        let stated = attributes.iter().filter_map(|name| self.stated(item, name));
        let all = stated.chain(attributes.iter().filter_map(|name| self.carrier(item, name)));
        all.filter(|speed| speed.bytes_a_second.is_finite() && speed.bytes_a_second > 0.0).collect()
    }

    /// The edge's bandwidth in bytes a second, if the file gives one. `ends` are the edge's nodes.
    pub fn bandwidth(&mut self, edge: &Item, ends: [&Item; 2]) -> Outcome<Option<f64>> {
        let Some((owner, attribute)) = self.bandwidth_attribute else { return Ok(self.usual_bandwidth(edge)) };
        let mut speeds = Vec::new();
        for item in if owner == Owner::Edge { vec![edge] } else { ends.to_vec() } {
            let Some(text) = item.get(attribute).filter(|text| !is_missing(text)) else { continue };
            let speed = self.speeds(item, &[attribute]).into_iter().next();
            let is_zero = DecimalMark::Point.read(numbers::split(text).0) == Some(0.0);
            if speed.is_none() && !is_zero && !LABELS.contains(&attribute) {
                return Err(unreadable(attribute, text, "bandwidth", "Mbps"));
            }
            speeds.extend(speed);
        }
        let slowest = speeds.into_iter().min_by(|a, b| a.bytes_a_second.total_cmp(&b.bytes_a_second));
        Ok(slowest.map(|speed| self.take(speed, owner, edge)))
    }

    /// The bandwidth from the well-known attributes, for when no setting names one.
    fn usual_bandwidth(&mut self, edge: &Item) -> Option<f64> {
        let mut speeds = self.speeds(edge, &[SPEEDS, LABELS].concat()).into_iter();
        let first = speeds.next();
        let is_before = |name: &&str| first.as_ref().is_none_or(|first| first.attribute != *name);
        SPEEDS.into_iter().take_while(is_before).for_each(|name| self.ignore(edge, name, "bandwidth"));
        let first = first?;
        let differs = |other: &Speed| {
            let ratio = other.bytes_a_second / first.bytes_a_second;
            other.attribute != first.attribute && !(1.0 / ROUNDING..=ROUNDING).contains(&ratio)
        };
        let other = speeds.find(differs).map(|other| other.attribute);
        let bandwidth = self.take(first, Owner::Edge, edge);
        if let Some(other) = other {
            self.account.assume(format!("`{other}` gives another speed, which bandwidth_attribute={other} would take"));
        }
        Some(bandwidth)
    }

    /// Enters the chosen speed in the account, and gives its bytes a second.
    fn take(
        &mut self,
        Speed { attribute, bytes_a_second, is_carrier, doubt }: Speed,
        owner: Owner,
        edge: &Item,
    ) -> f64 {
        let source = self.source(edge, owner, attribute);
        match owner {
            Owner::Node => self.account.assume(format!("bandwidth from the lesser `{attribute}` of the two ends")),
            _ if is_carrier => self.account.assume(format!("bandwidth from the name of a carrier in {source}")),
            _ if LABELS.contains(&attribute) => self.account.assume(format!("bandwidth from {source}")),
            _ => self.count(edge, attribute, format!("bandwidth from {source}")),
        }
        if attribute == "LinkSpeed" {
            self.account.uses(owner, "LinkSpeedUnits");
        }
        doubt.into_iter().for_each(|doubt| self.account.doubt(doubt));
        bytes_a_second
    }

    /// Marks the attribute as used, and gives the words that name it in a note.
    fn source(&mut self, edge: &Item, owner: Owner, attribute: &str) -> String {
        self.account.uses(owner, attribute);
        if edge.has_by_default(attribute) {
            format!("the file's <default> for `{attribute}`")
        } else {
            format!("`{attribute}`")
        }
    }

    fn count(&mut self, edge: &Item, attribute: &str, fact: String) {
        if edge.has_by_default(attribute) { self.account.assume(fact) } else { self.account.plain(fact) }
    }

    fn ignore(&mut self, edge: &Item, attribute: &str, quantity: &str) {
        if edge.get(attribute).is_some() {
            self.account.uses(Owner::Edge, attribute);
            self.account
                .assume(format!("`{attribute}` is ignored where it is no amount with a unit or {quantity}_unit"));
        }
    }

    /// The edge's latency in seconds, from its attributes or else from the distance between its `ends`.
    pub fn latency(&mut self, edge: &Item, ends: [Option<Position>; 2]) -> Outcome<Option<f64>> {
        for attribute in self.latency_attribute.map_or(LATENCIES.to_vec(), |name| vec![name]) {
            let Some(text) = edge.get(attribute).filter(|text| !is_missing(text)) else { continue };
            let (number, unit) = numbers::split(text);
            let unit = if unit.is_empty() { self.latency_unit } else { latency_unit(unit, self.latency_per_km) };
            let read =
                self.number(number, f64::INFINITY).zip(unit).map(|((number, assumed), unit)| (number * unit, assumed));
            match read.filter(|(seconds, _)| (0.0..f64::INFINITY).contains(seconds)) {
                Some((seconds, assumed)) => {
                    let source = self.source(edge, Owner::Edge, attribute);
                    self.count(edge, attribute, format!("latency from {source}"));
                    if let Some(assumed) = assumed {
                        self.account.doubt(format!("{} as {}{assumed}", quoted(text), units::show_time(seconds)));
                    }
                    return Ok(Some(seconds + 0.0));
                }
                None if self.latency_attribute.is_some() => return Err(unreadable(attribute, text, "latency", "ms")),
                None => self.ignore(edge, attribute, "latency"),
            }
        }
        let [Some(a), Some(b)] = ends else { return Ok(None) };
        [a, b].iter().flat_map(|end| end.attributes).for_each(|name| self.account.uses(Owner::Node, name));
        let ([north, east], per_km) = (a.attributes, units::show_time(self.latency_per_km));
        self.account.assume(format!("latency from distance by `{north}` and `{east}`, at latency_per_km={per_km}"));
        Ok(Some(a.kilometres_to(b) * self.latency_per_km))
    }
}
