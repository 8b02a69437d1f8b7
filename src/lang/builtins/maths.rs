//! Numbers and quantities. The functions of `libm` give the same bits on every machine.

use std::cmp::Ordering;

use super::{Builtin, Call, Cost, FREE, pure};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::units::Dimension;
use crate::lang::value::{Value, operators};
use crate::lang::vocabulary::Operator;

const SIMPLE: Cost = Cost::Flops(1);
const TRANSCENDENTAL: Cost = Cost::Flops(20);

pub const TABLE: &[Builtin] = &[
    pure("`abs(x)`", SIMPLE, "The number or quantity without its sign.", |call| {
        let x = &call.arguments[0];
        if x.as_numeric(call.role)?.1.is_sign_negative() { operators::negate(x) } else { Ok(x.clone()) }
    }),
    pure("`min(x, ...)`", Cost::PerItem, "The least of one list, or of the arguments.", |call| {
        extreme(call, Ordering::Less)
    }),
    pure("`max(x, ...)`", Cost::PerItem, "The greatest of one list, or of the arguments.", |call| {
        extreme(call, Ordering::Greater)
    }),
    pure("`sum(xs)`", Cost::PerItem, "The sum of a list of numbers or quantities; 0 if it is empty.", sum),
    pure(
        "`int(x)`",
        FREE,
        "A number cut towards zero, a boolean as 0 or 1, or the int that a string spells.",
        |call| match &call.arguments[0] {
            Value::Bool(truth) => Ok(Value::Int(i64::from(*truth))),
            Value::Text(text) => text.trim().parse().map(Value::Int).map_err(|_| unreadable(call, "an int")),
            _ => whole(call, f64::trunc),
        },
    ),
    pure("`float(x)`", FREE, "A number as a float, or the float that a string spells.", |call| {
        match &call.arguments[0] {
            Value::Text(text) => text.trim().parse().map(Value::Float).map_err(|_| unreadable(call, "a number")),
            _ => call.number(0).map(Value::Float),
        }
    }),
    pure("`floor(x)`", SIMPLE, "The greatest int that is not above `x`.", |call| whole(call, f64::floor)),
    pure("`ceil(x)`", SIMPLE, "The least int that is not below `x`.", |call| whole(call, f64::ceil)),
    pure(
        "`round(x, digits?)`",
        SIMPLE,
        "The nearest int, halves away from zero; or a float to `digits` places.",
        round,
    ),
    pure("`sqrt(x)`", Cost::Flops(4), "The square root, also of a squared quantity.", |call| {
        let (dimension, amount) = call.arguments[0].as_numeric(call.role)?;
        let root =
            if dimension == Dimension::NUMBER { Some(dimension) } else { Dimension::NUMBER.times(dimension, 0.5) };
        root.filter(|_| amount >= 0.0).map(|root| Value::quantity(root, amount.sqrt())).ok_or_else(|| undefined(call))
    }),
    pure("`exp(x)`", TRANSCENDENTAL, "e to the power `x`.", |call| real(call, libm::exp)),
    pure("`log(x)`", TRANSCENDENTAL, "The natural logarithm.", |call| real(call, libm::log)),
    pure("`log2(x)`", TRANSCENDENTAL, "The logarithm to base 2.", |call| real(call, libm::log2)),
    pure("`log10(x)`", TRANSCENDENTAL, "The logarithm to base 10.", |call| real(call, libm::log10)),
    pure("`sin(x)`", TRANSCENDENTAL, "The sine of `x` radians.", |call| real(call, libm::sin)),
    pure("`cos(x)`", TRANSCENDENTAL, "The cosine of `x` radians.", |call| real(call, libm::cos)),
    pure("`tan(x)`", TRANSCENDENTAL, "The tangent of `x` radians.", |call| real(call, libm::tan)),
    pure("`asin(x)`", TRANSCENDENTAL, "The angle whose sine is `x`.", |call| real(call, libm::asin)),
    pure("`acos(x)`", TRANSCENDENTAL, "The angle whose cosine is `x`.", |call| real(call, libm::acos)),
    pure("`atan2(y, x)`", TRANSCENDENTAL, "The angle of the point (`x`, `y`), from -pi to pi.", |call| {
        Ok(Value::Float(libm::atan2(call.number(0)?, call.number(1)?)))
    }),
];

fn undefined(call: &Call) -> Diagnostic {
    Diagnostic::error(format!("{} has no result for {}", call.role, call.arguments[0].excerpt()))
}

fn unreadable(call: &Call, wanted: &str) -> Diagnostic {
    Diagnostic::error(format!("{} does not spell {wanted}", call.arguments[0].excerpt()))
}

fn real(call: &Call, function: fn(f64) -> f64) -> Outcome<Value> {
    let result = function(call.number(0)?);
    if result > f64::NEG_INFINITY { Ok(Value::Float(result)) } else { Err(undefined(call)) }
}

fn whole(call: &Call, rounding: fn(f64) -> f64) -> Outcome<Value> {
    if let Value::Int(int) = call.arguments[0] {
        return Ok(Value::Int(int));
    }
    let rounded = rounding(call.number(0)?);
    if (i64::MIN as f64..-(i64::MIN as f64)).contains(&rounded) {
        Ok(Value::Int(rounded as i64))
    } else {
        Err(undefined(call))
    }
}

fn round(call: &mut Call) -> Outcome<Value> {
    let Some(digits) = call.given(1) else { return whole(call, f64::round) };
    Ok(Value::Float(to_places(call.number(0)?, digits.as_int(call.role)?.clamp(-300, 300))))
}

/// `x` to so many digits after the point, with halves away from zero.
pub fn to_places(x: f64, digits: i64) -> f64 {
    let scale = libm::pow(10.0, digits.abs() as f64);
    let rounded = if digits < 0 { (x / scale).round() * scale } else { (x * scale).round() / scale };
    if rounded.is_finite() { rounded } else { x }
}

fn extreme(call: &Call, better: Ordering) -> Outcome<Value> {
    let candidates = if call.arguments.len() == 1 { call.items(0)? } else { call.arguments[..].into() };
    let empty = || Diagnostic::error(format!("{} needs at least one item", call.role)).help("test `len(xs) > 0` first");
    let mut best = candidates.first().ok_or_else(empty)?;
    for candidate in &candidates[1..] {
        if candidate.order(best)? == Some(better) {
            best = candidate;
        }
    }
    Ok(best.clone())
}

fn sum(call: &mut Call) -> Outcome<Value> {
    if let Value::Range(range) = &call.arguments[0] {
        let (start, end) = (i128::from(range.start), i128::from(range.end));
        let twice = (end - start).checked_mul(start + end - 1);
        return twice.and_then(|twice| i64::try_from(twice / 2).ok()).map(Value::Int).ok_or_else(operators::overflow);
    }
    let items = call.items(0)?;
    let Some((first, rest)) = items.split_first() else { return Ok(Value::Int(0)) };
    let (dimension, start) = first.as_numeric(call.role)?;
    // Floats, or quantities of one dimension, need none of the operator's other cases.
    let amount = |item: &Value| item.numeric().filter(|it| it.0 == dimension).map(|it| it.1);
    if !matches!(first, Value::Int(_))
        && let Some(total) = rest.iter().try_fold(start, |total, item| Some(total + amount(item)?))
    {
        return Ok(Value::quantity(dimension, total));
    }
    rest.iter().try_fold(first.clone(), |total, item| operators::binary(Operator::Add, &total, item))
}
