//! An edge's speed, from its attributes or else from the words of its labels.

use super::Item;
use crate::diagnostic::Outcome;
use crate::formats::unit_words;

const MBPS: f64 = 1e6 / 8.0;

/// Those that are there for nothing but the speed.
pub const ATTRIBUTES: [&str; 4] = ["LinkSpeed", "bandwidth", "capacity", "speed"];

/// The line rates of carriers, in Mbps.
const CARRIERS: [(&str, f64); 14] = [
    ("DS0", 0.064),
    ("DS1", 1.544),
    ("T1", 1.544),
    ("E1", 2.048),
    ("DS2", 6.312),
    ("E2", 8.448),
    ("E3", 34.368),
    ("DS3", 44.736),
    ("T3", 44.736),
    ("E4", 139.264),
    ("FE", 100.0),
    ("FASTETHERNET", 100.0),
    ("GE", 1000.0),
    ("GIGE", 1000.0),
];
/// Those that come in multiples, as `OC-192` does.
const MULTIPLES: [(&str, f64); 3] = [("OC", 51.84), ("STS", 51.84), ("STM", 155.52)];

/// In bytes a second.
pub fn of(edge: &Item) -> Outcome<Option<f64>> {
    let raw = edge.number("LinkSpeedRaw", 0.0..=f64::MAX)?.map(|bits| bits / 8.0);
    let scaled = || stated(&format!("{} {}bps", edge.get("LinkSpeed")?, edge.get("LinkSpeedUnits")?));
    let labels = || {
        ["bandwidth", "capacity", "speed", "LinkLabel", "label", "LinkType", "LinkNote"]
            .into_iter()
            .filter_map(|it| edge.get(it))
    };
    let found = raw
        .filter(|raw| *raw > 0.0)
        .or_else(scaled)
        .or_else(|| labels().find_map(stated))
        .or_else(|| labels().find_map(carrier));
    Ok(found.filter(|speed| speed.is_finite() && *speed > 0.0))
}

fn words(label: &str) -> impl Iterator<Item = &str> {
    label.split(|it: char| it.is_whitespace() || "()<>=~;".contains(it)).filter(|word| !word.is_empty())
}

/// `2x` before a speed, as a factor, and the rest of the label.
fn multiple(label: &str) -> (f64, &str) {
    let (number, rest) = unit_words::split_number(label);
    number
        .parse()
        .ok()
        .zip(rest.strip_prefix(['x', 'X', '*', '×']))
        .map_or((1.0, label), |(factor, rest)| (factor, rest.trim()))
}

/// `622 Mbps`, `2x10Gb/s` or `10GE`. Of a range such as `1-10 Gbps`, the lower end.
fn stated(label: &str) -> Option<f64> {
    let (factor, label) = multiple(label);
    let words: Vec<&str> = words(label).collect();
    words.iter().enumerate().find_map(|(index, word)| {
        let (number, rest) = unit_words::split_number(word);
        let unit = rest.strip_prefix('-').map_or(rest, |upper| unit_words::split_number(upper).1);
        let unit = if unit.is_empty() { words.get(index + 1)? } else { unit }.trim_end_matches([',', '.']);
        let short = ["bit", "b", "igE", "bE", "E", ""]
            .into_iter()
            .find_map(|ending| unit_words::prefix(unit.strip_suffix(ending)?));
        let unit = unit_words::rate(unit).or(short.filter(|prefix| *prefix > 1.0).map(|prefix| prefix / 8.0))?;
        Some(factor * number.replace(',', ".").parse::<f64>().ok()? * unit)
    })
}

fn carrier(label: &str) -> Option<f64> {
    let (factor, label) = multiple(label);
    let label = label.to_uppercase().replace('-', "").replace("FAST ETH", "FASTETH").replace("GIGABIT ETHERNET", "GE");
    let label = MULTIPLES.iter().fold(label, |label, (name, _)| label.replace(&format!("{name} "), name));
    let rate = words(&label).flat_map(|word| word.split(['/', ','])).find_map(|word| {
        let times = |&(name, rate): &(&str, f64)| {
            Some(rate * word.strip_prefix(name)?.trim_end_matches('C').parse::<f64>().ok()?)
        };
        CARRIERS
            .iter()
            .find(|(name, _)| *name == word)
            .map(|(_, rate)| *rate)
            .or_else(|| MULTIPLES.iter().find_map(times))
    });
    Some(factor * rate? * MBPS)
}
