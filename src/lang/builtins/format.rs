//! `format`: numbers and quantities with given digits, units and widths.

use super::Call;
use super::maths::to_places;
use super::text::afford_text;
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::units::{self, Dimension};
use crate::lang::value::Value;

/// A float has fewer significant digits than this.
const MOST_DIGITS: usize = 30;
/// Scaling to a unit leaves so many significant digits as they are on paper.
const ROUNDING_FREE_DIGITS: usize = 15;

pub fn format(call: &mut Call) -> Outcome<Value> {
    let value = &call.arguments[0];
    let [digits, width] = [1, 3].map(|index| call.given(index).map(|it| it.as_count(call.role)).transpose());
    let (digits, width, unit) = (digits?, width?.unwrap_or(0), call.given(2).map(|_| call.text(2)).transpose()?);
    let text = match (value, digits, unit) {
        (_, Some(digits), _) if digits > MOST_DIGITS => {
            return Err(Diagnostic::error(format!("`format` shows at most {MOST_DIGITS} digits, not {digits}")));
        }
        (_, None, None) | (Value::Float(f64::INFINITY | f64::NEG_INFINITY), ..) => value.to_text()?,
        // As a float, a large int would lose its last digits.
        (Value::Int(int), Some(digits), None) => format!("{int}{}", &format!("{:.digits$}", 0.0)[1..]),
        _ => {
            let (dimension, amount) = value.as_numeric("`format` with `digits` or a `unit`")?;
            with_digits(dimension, amount, digits, unit)?
        }
    };
    let spaces = width.saturating_sub(text.chars().count());
    afford_text(call, text.len().saturating_add(spaces))?;
    Ok(if value.numeric().is_some() { " ".repeat(spaces) + &text } else { text + &" ".repeat(spaces) }.into())
}

fn with_digits(dimension: Dimension, amount: f64, digits: Option<usize>, unit: Option<&str>) -> Outcome<String> {
    // Adding 0 turns -0 into 0, so that a small negative amount does not show as -0.0.
    let round = |number: f64| digits.map_or(number, |digits| to_places(number, digits as i64) + 0.0);
    let printed = |amount| units::in_printed_unit(dimension, amount, ROUNDING_FREE_DIGITS);
    let (number, unit) = match unit {
        Some(unit) => (amount_in(unit, dimension, amount)?, unit.to_string()),
        None if dimension == Dimension::NUMBER => (amount, String::new()),
        None => match printed(amount) {
            // Rounding up may reach the next unit.
            (number, _) if round(number).abs() > number.abs() => printed(amount / number * round(number)),
            shown => shown,
        },
    };
    Ok(digits.map_or_else(|| units::show(Dimension::NUMBER, number), |digits| format!("{:.digits$}", round(number)))
        + &unit)
}

fn amount_in(unit: &str, dimension: Dimension, amount: f64) -> Outcome<f64> {
    let percent = (unit == "%").then_some((Dimension::NUMBER, 0.01));
    let Some((own, size)) = percent.or_else(|| units::in_base_units(1.0, unit)) else {
        let error = Diagnostic::error(format!("unknown unit `{unit}`")).suggest(unit, units::unit_names());
        return Err(error.or_help("units are such as ms, MB, Gbps, Gflop and %"));
    };
    if own != dimension {
        return Err(Diagnostic::error(format!(
            "`{unit}` is a unit of {}, not of {}",
            own.describe(),
            dimension.describe()
        )));
    }
    Ok(amount / size)
}
