//! The lists and ranges that give an option several values.

use super::plan::MAX_RUNS;
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::units::{self, Dimension};
use crate::lang::literal::parse_amount;
use crate::lang::syntax::{self, ast::Kind};
use crate::lang::value::Value;

/// A step that falls short of the end by less than this part of the range's scale has reached it.
const SLACK: f64 = 1e-12;
/// Significant digits of a range's values. Fewer than a float holds, so that three steps of 0.1 give 0.3.
const DIGITS: usize = 15;

/// Expands a list or range into single values, each written as `gcs run` takes it.
pub fn expand(text: &str) -> Outcome<Vec<String>> {
    let (items, mut values) = (split(text), Vec::new());
    for item in &items {
        if item.is_empty() && items.len() > 1 {
            return Err(Diagnostic::error(format!("`{text}` has an empty value")).help("remove the extra comma"));
        }
        match item.split_once("..").and_then(|(first, rest)| Some((Bound::parse(first)?, rest))) {
            Some((first, rest)) => values.extend(range(&first, rest).map_err(|reason| {
                Diagnostic::error(format!("the range `{item}` {reason}"))
                    .help("write it like 1..8, 0..0.8+0.2 or 1kB..1MB*4")
            })?),
            None => values.push(item.to_string()),
        }
        if values.len() > MAX_RUNS {
            return Err(
                Diagnostic::error(format!("`{text}` has more than {MAX_RUNS} values")).help("take longer steps")
            );
        }
    }
    Ok(values)
}

/// The number or quantity that a value spells, in base units.
pub fn amount(text: &str) -> Option<(Dimension, f64)> {
    parse_amount(text)?.as_numeric("").ok()
}

/// A value without the quotes of a string.
pub fn unquoted(text: &str) -> String {
    match text.starts_with('"').then(|| syntax::parse_expression(text)).flatten().as_ref().map(|it| &*it.kind) {
        Some(Kind::Text(inner)) => inner.to_string(),
        _ => text.to_string(),
    }
}

/// Splits `text` at the commas outside quotes and brackets.
fn split(text: &str) -> Vec<&str> {
    let (mut depth, mut is_quoted, mut is_escaped) = (0_usize, false, false);
    let separates = |character| {
        match character {
            _ if is_escaped => is_escaped = false,
            '\\' if is_quoted => is_escaped = true,
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => return character == ',' && depth == 0,
        }
        false
    };
    text.split(separates).map(str::trim).collect()
}

/// An end or the step of a range.
struct Bound<'t> {
    dimension: Dimension,
    amount: f64,
    is_int: bool,
    unit: &'t str,
}

impl<'t> Bound<'t> {
    fn parse(text: &'t str) -> Option<Self> {
        let text = text.trim();
        let (dimension, amount) = amount(text)?;
        let unit = text.rsplit(|it: char| it.is_ascii_digit()).next()?;
        Some(Bound { dimension, amount, is_int: matches!(parse_amount(text)?, Value::Int(_)), unit })
    }

    /// Whether the bound has this dimension. A plain 0 fits any.
    fn is_of(&self, dimension: Dimension) -> bool {
        self.dimension == dimension || (self.is_int && self.amount == 0.0)
    }
}

/// Expands a range, where `rest` is the text after `..`. An error completes the sentence "the range ...".
fn range(first: &Bound, rest: &str) -> Result<Vec<String>, String> {
    let stepped = |(at, sign): (usize, &str)| {
        Some((Bound::parse(&rest[..at])?, Some((sign == "*", Bound::parse(&rest[at + 1..])?))))
    };
    let (last, step) = Bound::parse(rest)
        .map(|last| (last, None))
        .or_else(|| rest.match_indices(['+', '*']).find_map(stepped))
        .ok_or("has an end or step that is no number or quantity")?;
    let dimension = if last.dimension == Dimension::NUMBER { first.dimension } else { last.dimension };
    let has_int_ends = first.is_int && last.is_int;
    let (multiplies, step, is_int) = match step {
        _ if !first.is_of(dimension) || !last.is_of(dimension) => return Err("has ends of different kinds".into()),
        _ if last.amount < first.amount => return Err("ends below its start".into()),
        _ if has_int_ends && last.amount.max(-first.amount) >= crate::base::units::LARGEST_EXACT as f64 => {
            return Err("has ends that are too large to count between".into());
        }
        None if has_int_ends => (false, 1.0, true),
        None => return Err("needs a step".into()),
        Some((true, by)) if by.dimension != Dimension::NUMBER || by.amount <= 1.0 || first.amount <= 0.0 => {
            return Err("needs a start above 0 and a factor above 1".into());
        }
        Some((false, by)) if by.dimension != dimension || by.amount <= 0.0 => {
            return Err(format!("needs a step above 0 that is {}", dimension.describe()));
        }
        Some((multiplies, by)) => (multiplies, by.amount, has_int_ends && (multiplies || by.is_int)),
    };
    let (start, end) = (first.amount, last.amount);
    let steps = if multiplies { libm::log(end / start) / libm::log(step) } else { (end - start) / step };
    if !(0.0..MAX_RUNS as f64).contains(&steps) {
        return Err(format!("has more than {MAX_RUNS} values"));
    }
    let nth = |index: usize| match (multiplies, start + index as f64 * step) {
        (true, _) => start * libm::pow(step, index as f64),
        (false, sum) if !is_int && sum.abs() < step * SLACK => 0.0,
        (false, sum) => sum,
    };
    let amounts = (0..(steps * (1.0 - SLACK)).ceil() as usize).map(nth).chain([end]);
    let write = |amount: f64| match is_int {
        true => (amount.round() as i64).to_string(),
        false => written(dimension, amount, [last.unit, first.unit]),
    };
    let mut values: Vec<String> = amounts.map(write).collect();
    values.dedup();
    Ok(values)
}

/// Formats an amount in whichever unit needs the fewest digits: one that the user `typed`, or the usual one.
fn written(dimension: Dimension, amount: f64, typed: [&str; 2]) -> String {
    let in_unit = |unit: &str| {
        let number = amount / units::in_base_units(1.0, unit)?.1;
        Some(units::show_rounded(Dimension::NUMBER, number, DIGITS) + unit)
    };
    let spellings = typed.into_iter().filter_map(in_unit).chain([units::show_rounded(dimension, amount, DIGITS)]);
    spellings.min_by_key(|text| text.trim_end_matches(|it: char| !it.is_ascii_digit()).len()).unwrap_or_default()
}
