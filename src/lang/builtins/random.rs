//! Random draws. How each built-in consumes its stream never changes, so a seed gives the same run in every release.

use super::{Builtin, Call, Cost, pure};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::units::Dimension;
use crate::lang::env::Stream;
use crate::lang::value::Value;

const DRAW: Cost = Cost::Flops(10);

pub const TABLE: &[Builtin] = &[
    pure("`uniform(low, high, key?)`", DRAW, "A float or quantity from `low` up to, but never, `high`.", |call| {
        let (dimension, low, high) = two_alike(call)?;
        require(call, low <= high && (high - low).is_finite(), "finite bounds with `low <= high`")?;
        let drawn = low + (high - low) * draw(call, Stream::unit)?;
        Ok(Value::quantity(dimension, if drawn < high { drawn } else { low }))
    }),
    pure("`uniform_int(low, high, key?)`", DRAW, "An int of `low..high`.", |call| {
        let (low, high) = (call.arguments[0].as_int(call.role)?, call.arguments[1].as_int(call.role)?);
        require(call, low < high, "`low < high`")?;
        draw(call, |stream| Value::Int(low.wrapping_add_unsigned(stream.below(high.abs_diff(low)))))
    }),
    pure("`normal(mean, deviation, key?)`", DRAW, "A normally distributed float or quantity.", |call| {
        let (dimension, mean, deviation) = two_alike(call)?;
        require(call, deviation >= 0.0, "a deviation of 0 or more")?;
        Ok(Value::quantity(dimension, mean + deviation * draw(call, Stream::normal)?))
    }),
    pure("`lognormal(median, sigma, key?)`", DRAW, "`median` × e^(`sigma` × a standard normal draw).", |call| {
        let ((dimension, median), sigma) = (call.arguments[0].as_numeric(call.role)?, call.number(1)?);
        require(call, median > 0.0 && sigma >= 0.0, "a positive median, and a sigma of 0 or more")?;
        Ok(Value::quantity(dimension, median * libm::exp(sigma * draw(call, Stream::normal)?)))
    }),
    pure("`exponential(mean, key?)`", DRAW, "An exponentially distributed float or quantity.", |call| {
        let (dimension, mean) = call.arguments[0].as_numeric(call.role)?;
        require(call, mean >= 0.0, "a mean of 0 or more")?;
        Ok(Value::quantity(dimension, mean * draw(call, Stream::exponential)?))
    }),
    pure(
        "`pareto(least, shape, key?)`",
        DRAW,
        "At least `least`, with a tail that is heavier for a small `shape`.",
        |call| {
            let ((dimension, least), shape) = (call.arguments[0].as_numeric(call.role)?, call.number(1)?);
            require(call, least > 0.0 && shape > 0.0, "positive arguments")?;
            Ok(Value::quantity(dimension, least * libm::exp(draw(call, Stream::exponential)? / shape)))
        },
    ),
    pure("`choice(xs, key?)`", DRAW, "One item of a list or range.", |call| {
        let length =
            call.arguments[0].sequence_length().ok_or_else(|| call.arguments[0].is_not(call.role, "a list"))?;
        require(call, length > 0, "at least one item")?;
        let index = draw(call, |stream| stream.below(length as u64))?;
        Ok(call.arguments[0].item(index as usize).unwrap_or_default())
    }),
    pure("`shuffle(xs, key?)`", Cost::PerItem, "The list in a random order.", |call| {
        let mut items = call.items(0)?.into_owned();
        draw(call, |stream| {
            (1..items.len()).rev().for_each(|last| items.swap(last, stream.below(last as u64 + 1) as usize))
        })?;
        Ok(items.into())
    }),
];

/// Draws from the stream of `key`, the last parameter, or from the calling rank's stream if no key is given.
fn draw<T>(call: &mut Call, from: impl FnOnce(&mut Stream) -> T) -> Outcome<T> {
    Ok(match call.given(call.arguments.len() - 1) {
        Some(key) => from(&mut Stream::for_key(call.env.image.seed, key.stable_hash()?)),
        None => from(call.env.random.of(call.env.group.map_or(0, |(members, rank)| members.world_rank(rank)))),
    })
}

fn two_alike(call: &Call) -> Outcome<(Dimension, f64, f64)> {
    let (first, second) = (call.arguments[0].as_numeric(call.role)?, call.arguments[1].as_numeric(call.role)?);
    let dimension = if first.0 == Dimension::NUMBER { second.0 } else { first.0 };
    let amount = |index: usize| call.arguments[index].in_dimension(dimension, call.role);
    Ok((dimension, amount(0)?, amount(1)?))
}

fn require(call: &Call, holds: bool, wanted: &str) -> Outcome<()> {
    if holds { Ok(()) } else { Err(Diagnostic::error(format!("{} needs {wanted}", call.role))) }
}
