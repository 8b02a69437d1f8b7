//! Numbers as SimGrid's platforms write them.

use std::ops::Range;

use crate::base::diagnostic::{Diagnostic, Outcome};

const PREFIXES: [(&str, f64); 21] = [
    ("", 1.0),
    ("k", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
    ("P", 1e15),
    ("E", 1e18),
    ("Z", 1e21),
    ("Y", 1e24),
    ("Ki", 1024.0),
    ("Mi", 1048576.0),
    ("Gi", 1073741824.0),
    ("Ti", 1099511627776.0),
    ("Pi", 1125899906842624.0),
    ("Ei", 1152921504606846976.0),
    ("kilo", 1e3),
    ("mega", 1e6),
    ("giga", 1e9),
    ("tera", 1e12),
    ("peta", 1e15),
    ("exa", 1e18),
];
const TIMES: [(&str, f64); 9] = [
    ("w", 604800.0),
    ("d", 86400.0),
    ("h", 3600.0),
    ("m", 60.0),
    ("s", 1.0),
    ("ms", 1e-3),
    ("us", 1e-6),
    ("ns", 1e-9),
    ("ps", 1e-12),
];

fn lookup(table: &[(&str, f64)], name: &str) -> Option<f64> {
    table.iter().find(|(own, _)| *own == name).map(|(_, factor)| *factor)
}

fn prefixed(unit: &str, bases: &[(&str, f64)]) -> Option<f64> {
    bases.iter().find_map(|(base, factor)| Some(factor * lookup(&PREFIXES, unit.strip_suffix(base)?)?))
}

/// A number with a unit, in base units. `factor` knows the units, and a bare number is in the base unit.
fn amount(text: &str, example: &str, factor: impl Fn(&str) -> Option<f64>) -> Outcome<f64> {
    let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let value = number.trim().parse::<f64>().ok().zip(if unit.is_empty() { Some(1.0) } else { factor(unit) });
    value.map(|(number, factor)| number * factor + 0.0).filter(|value| (0.0..f64::INFINITY).contains(value)).ok_or_else(
        || {
            Diagnostic::error(format!("`{text}` is not {example}"))
                .help("write 0 or more, with a decimal point, and mind the unit's case")
        },
    )
}

pub fn bandwidth(text: &str) -> Outcome<f64> {
    amount(text, "a bandwidth such as 125MBps or 1Gbps", |unit| prefixed(unit, &[("Bps", 1.0), ("bps", 0.125)]))
}

pub fn time(text: &str) -> Outcome<f64> {
    amount(text, "a time such as 50us", |unit| lookup(&TIMES, unit))
}

pub fn number(text: &str) -> Outcome<f64> {
    amount(text, "a number", |_| None)
}

/// The flops of one power state (SimGrid's `pstate`). `text` lists the speeds of all, with commas between them.
pub fn speed(text: &str, state: u32) -> Outcome<f64> {
    let states: Vec<&str> = text.split(',').map(str::trim).collect();
    if states.iter().any(|state| state.ends_with(char::is_alphabetic) != text.ends_with(char::is_alphabetic)) {
        let error = Diagnostic::error(format!("the comma in `{text}` may mark decimals or part power states"));
        return Err(error.help("write a decimal point, or give each state its unit"));
    }
    let speeds = states
        .iter()
        .map(|state| amount(state, "a speed such as 1Gf", |unit| prefixed(unit, &[("f", 1.0), ("flops", 1.0)])));
    let speeds = speeds.collect::<Outcome<Vec<f64>>>()?;
    speeds.get(state as usize).copied().ok_or_else(|| Diagnostic::error(format!("`{text}` has no power state {state}")))
}

pub fn count(text: &str) -> Outcome<u32> {
    let whole = text.trim().parse::<f64>().ok().filter(|number| f64::from(*number as u32) == *number);
    whole
        .map(|number| number as u32)
        .ok_or_else(|| Diagnostic::error(format!("`{text}` is not a whole number of 0 or more")))
}

pub fn counts(text: &str) -> Outcome<Vec<u32>> {
    text.split(',').map(count).collect()
}

/// The ranges of a cluster's `radical`, such as `0-3,7`, which number its hosts.
pub fn radicals(text: &str) -> Outcome<Vec<Range<u32>>> {
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        let range = Some(count(first)?).zip(count(last)?.checked_add(1)).map(|(start, end)| start..end);
        range.filter(|range| !range.is_empty()).ok_or_else(|| {
            Diagnostic::error(format!("the range `{part}` is empty or too large")).help("write it as 0-15")
        })
    };
    text.split(',').map(range).collect()
}
