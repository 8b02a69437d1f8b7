//! Speeds as labels write them: `622 Mbps`, `2x10GE`, or a carrier such as `OC-192`.

use crate::formats::input::offset_of;
use crate::formats::tables::numbers;
use crate::formats::unit_words;

const MBPS: f64 = 1e6 / 8.0;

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
/// The base rates, in Mbps, of the SONET and SDH carriers, which come in multiples such as `OC-192`.
const MULTIPLES: [(&str, f64); 3] = [("OC", 51.84), ("STS", 51.84), ("STM", 155.52)];

/// A speed as a label writes it: `count × number × unit`.
pub struct Stated<'l> {
    pub number: &'l str,
    /// The bytes a second in the label's unit.
    pub unit: f64,
    /// The number of parallel lines, such as the 2 of `2x10GE`.
    pub count: f64,
    /// Whether the label is a range or a bound, or has other numbers that may belong to this one.
    pub is_rough: bool,
}

fn parts_words(letter: char) -> bool {
    letter.is_whitespace() || "()[]<>=~;:".contains(letter)
}

fn words(label: &str) -> impl Iterator<Item = &str> {
    label.split(parts_words).filter(|word| !word.is_empty())
}

/// The factor of a leading `2x`, or else 1, and the rest of the label.
fn multiple(label: &str) -> (f64, &str) {
    let (number, rest) = numbers::split(label);
    number
        .parse()
        .ok()
        .zip(rest.strip_prefix(['x', 'X', '*', '×']))
        .map_or((1.0, label), |(factor, rest)| (factor, rest.trim()))
}

/// The bytes a second in a unit, which may be as short as `G`, `Gb` or `GbE`. In free text, `m` alone is a metre.
fn unit(word: &str, is_free_text: bool) -> Option<f64> {
    let word = Some(word.trim_end_matches([',', '.'])).filter(|word| !is_free_text || *word != "m")?;
    let endings = ["bit", "b", "igE", "bE", "E", ""];
    let short = endings.into_iter().find_map(|ending| unit_words::prefix(word.strip_suffix(ending)?));
    unit_words::rate(word).or(short.filter(|prefix| *prefix > 1.0).map(|prefix| prefix / 8.0))
}

/// The first speed in the label. Of a range such as `1-10 Gbps`, the lower end.
pub fn stated(label: &str, is_free_text: bool) -> Option<Stated<'_>> {
    /// No speed takes more bytes to write, so a long label is read in one pass.
    const LONGEST: usize = 100;
    let first_word = label.find(char::is_alphanumeric)?;
    let after_gaps = label.match_indices(parts_words).map(|(at, gap)| at + gap.len());
    std::iter::once(0).chain(after_gaps).find_map(|start| {
        let (count, text) = multiple(&label[start..label.floor_char_boundary(start + LONGEST)]);
        let (number, rest) = numbers::split(text);
        // After other words, as in `STM 1 155 Mbps`, a space parts two numbers, unless the second starts with 0.
        let follows_word = start > first_word;
        if !numbers::is_number(number) || (follows_word && number.contains(' ') && !number.contains(" 0")) {
            return None;
        }
        let rest = rest.strip_prefix(['-', '–']).map_or(rest, |upper| numbers::split(upper.trim_start()).1);
        let unit = unit(words(rest).next()?, is_free_text)?;
        let numbers =
            words(label).filter(|word| word.trim_start_matches(['x', '×']).starts_with(|it: char| it.is_ascii_digit()));
        let own = words(&label[start..offset_of(rest, label)]);
        let has_range = numbers::split(text).1 != rest;
        let is_rough = has_range || label.contains(['<', '>', '~']) || numbers.count() > own.count();
        Some(Stated { number, unit, count, is_rough })
    })
}

/// Whether the label is a letter and a number, as `E1` is, that names no carrier.
pub fn is_serial_number(label: &str) -> bool {
    label.strip_prefix(['E', 'T']).is_some_and(|number| number.parse::<u32>().is_ok())
        && carrier(label, false).is_none()
}

/// The bytes a second of the carrier that the label names. If the label `may_be_name` of the edge itself, carriers of
/// two letters such as `e1` do not count.
pub fn carrier(label: &str, may_be_name: bool) -> Option<f64> {
    if may_be_name && label.chars().filter(|letter| letter.is_alphanumeric()).count() <= 2 {
        return None;
    }
    let is_name = |word: &str| may_be_name && word.len() == 2 && word.starts_with(['e', 't']);
    let label = words(label).filter(|word| !is_name(word)).collect::<Vec<_>>().join(" ");
    let (factor, label) = multiple(&label);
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
