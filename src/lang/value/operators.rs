//! What the operators do. The compiler folds constants and checks kinds with these too.

use std::cmp::Ordering;
use std::rc::Rc;

use super::{Key, MAX_TEXT, Value, check_items, check_text};
use crate::base::diagnostic::{Diagnostic, Outcome, counted};
use crate::base::units::Dimension;
use crate::lang::vocabulary::Operator;

#[cold]
pub(super) fn mismatch(verb: &str, a: &Value, joint: &str, b: &Value) -> Diagnostic {
    let error = Diagnostic::error(format!("cannot {verb} {} {joint} {}", a.kind(), b.kind()));
    match (a, b) {
        (Value::Quantity(..), Value::Int(_) | Value::Float(_))
        | (Value::Int(_) | Value::Float(_), Value::Quantity(..)) => {
            error.help("give the plain number a unit, even if it is zero, as in `0ms`")
        }
        (Value::Bool(_), Value::Bool(_)) => error.help("combine booleans with `and`, `or` and `not`"),
        _ => error,
    }
}

#[cold]
fn inapplicable(operator: Operator, a: &Value, b: &Value) -> Diagnostic {
    let error = mismatch(&format!("apply `{}` to", operator.symbol()), a, "and", b);
    match (operator, a, b) {
        (Operator::Multiply, Value::List(_), Value::Int(_)) => error.help("`repeat(value, count)` makes such a list"),
        (Operator::Add, Value::Text(_), _) | (Operator::Add, _, Value::Text(_)) => {
            error.help("put values into a string with braces, as in \"rank {rank}\"")
        }
        _ => error,
    }
}

#[cold]
pub fn overflow() -> Diagnostic {
    Diagnostic::error("the result does not fit in a 64-bit int").help("compute with floats, or reduce it with `%`")
}

#[cold]
fn zero_divisor() -> Diagnostic {
    Diagnostic::error("division by zero").help("test the divisor first")
}

pub fn negate(value: &Value) -> Outcome<Value> {
    match value {
        Value::Int(int) => int.checked_neg().map(Value::Int).ok_or_else(overflow),
        _ => value.as_numeric("`-`").map(|(dimension, amount)| Value::quantity(dimension, -amount)),
    }
}

/// Whether `a + b` joins two strings or two lists.
pub fn joins(a: &Value, b: &Value) -> bool {
    matches!((a, b), (Value::Text(_), Value::Text(_))) || a.sequence_length().and(b.sequence_length()).is_some()
}

/// Fails if `a + b`, which [`joins`] them, would be too long.
pub fn check_join(a: &Value, b: &Value) -> Outcome<()> {
    match (a, b) {
        (Value::Text(a), Value::Text(b)) => check_text(a.len() + b.len(), MAX_TEXT),
        _ => check_items(a.length()?.saturating_add(b.length()?)),
    }
}

/// `a += b`, which extends a string or list in place. After an error, `a` is unchanged.
pub fn add_assign(a: &mut Value, b: &Value) -> Outcome<()> {
    if !joins(a, b) {
        return arithmetic(Operator::Add, a, b).map(|sum| *a = sum);
    }
    check_join(a, b)?;
    match (a, b) {
        (Value::Text(text), Value::Text(more)) => Rc::make_mut(text).append(more),
        (list, more) => list.edit_items("`+`")?.append(&more.items("`+`")?),
    }
    Ok(())
}

pub fn binary(operator: Operator, a: &Value, b: &Value) -> Outcome<Value> {
    use Operator::*;
    let ordered = |holds: fn(Ordering) -> bool| Ok(Value::Bool(a.order(b)?.is_some_and(holds)));
    match operator {
        Equal => a.equals(b).map(Value::Bool),
        NotEqual => a.equals(b).map(|equal| Value::Bool(!equal)),
        Less => ordered(Ordering::is_lt),
        LessOrEqual => ordered(Ordering::is_le),
        Greater => ordered(Ordering::is_gt),
        GreaterOrEqual => ordered(Ordering::is_ge),
        In => contains(b, a).map(Value::Bool),
        Range => Ok(Value::range(a.as_int("a range")?, b.as_int("a range")?)),
        RangeInclusive => {
            Ok(Value::range(a.as_int("a range")?, b.as_int("a range")?.checked_add(1).ok_or_else(overflow)?))
        }
        Add if a.numeric().is_none() => {
            let mut sum = a.clone();
            add_assign(&mut sum, b).map(|()| sum)
        }
        _ => arithmetic(operator, a, b),
    }
}

/// The int result of `a operator b`, or None if there is none: the general path then says why.
#[inline(always)]
pub fn on_ints(operator: Operator, a: i64, b: i64) -> Option<i64> {
    match operator {
        Operator::Add => a.checked_add(b),
        Operator::Subtract => a.checked_sub(b),
        Operator::Multiply => a.checked_mul(b),
        Operator::FloorDivide => a.checked_div(b).map(|quotient| quotient - i64::from(a % b != 0 && (a ^ b) < 0)),
        Operator::Remainder if b == 0 => None,
        Operator::Remainder => {
            let remainder = a.wrapping_rem(b);
            Some(if remainder != 0 && (remainder ^ b) < 0 { remainder + b } else { remainder })
        }
        Operator::BitAnd => Some(a & b),
        Operator::BitOr => Some(a | b),
        Operator::BitXor => Some(a ^ b),
        Operator::ShiftLeft if (0..64).contains(&b) => Some(a << b).filter(|shifted| shifted >> b == a),
        Operator::ShiftRight if b >= 0 => Some(a >> b.min(63)),
        _ => None,
    }
}

fn arithmetic(operator: Operator, a: &Value, b: &Value) -> Outcome<Value> {
    use Operator::*;
    if let (&Value::Int(a), &Value::Int(b)) = (a, b)
        && operator != Divide
        && (operator != Power || b >= 0)
    {
        return match operator {
            FloorDivide | Remainder if b == 0 => Err(zero_divisor()),
            ShiftLeft | ShiftRight if b < 0 => Err(Diagnostic::error(format!("cannot shift by {b} bits"))),
            // Past exponent 64, only the bases 0, 1 and -1 fit, and for them only the exponent's parity matters.
            Power => a.checked_pow(b.min(64 + b % 2) as u32).map(Value::Int).ok_or_else(overflow),
            _ => on_ints(operator, a, b).map(Value::Int).ok_or_else(overflow),
        };
    }
    let (Some((of_a, x)), Some((of_b, y))) = (a.numeric(), b.numeric()) else {
        return Err(inapplicable(operator, a, b));
    };
    let is_infinity = |value: &Value| matches!(value, Value::Float(float) if float.is_infinite());
    let (dimension, amount) = match operator {
        Add if of_a == of_b => (Some(of_a), x + y),
        Subtract if of_a == of_b => (Some(of_a), x - y),
        Add if is_infinity(a) || is_infinity(b) => (Some(Dimension::NUMBER), x + y),
        Subtract if is_infinity(a) || is_infinity(b) => (Some(Dimension::NUMBER), x - y),
        Multiply => (of_a.times(of_b, 1.0), x * y),
        Divide | FloorDivide | Remainder if y == 0.0 => return Err(zero_divisor()),
        Divide => (of_a.times(of_b, -1.0), x / y),
        FloorDivide => (of_a.times(of_b, -1.0), (x / y).floor()),
        Remainder if of_a == of_b => {
            (Some(of_a), if x % y != 0.0 && (x < 0.0) != (y < 0.0) { x % y + y } else { x % y })
        }
        Power if x == 0.0 && y < 0.0 => return Err(zero_divisor()),
        Power if x < 0.0 && y.fract() != 0.0 => {
            return Err(Diagnostic::error("a negative number has no fractional power"));
        }
        Power if of_b == Dimension::NUMBER => (Dimension::NUMBER.times(of_a, y).or(plain(of_a)), libm::pow(x, y)),
        _ => (None, 0.0),
    };
    dimension.map(|dimension| Value::quantity(dimension, amount)).ok_or_else(|| inapplicable(operator, a, b))
}

fn plain(dimension: Dimension) -> Option<Dimension> {
    (dimension == Dimension::NUMBER).then_some(dimension)
}

fn contains(container: &Value, item: &Value) -> Outcome<bool> {
    match (container, item) {
        (Value::Range(range), Value::Int(int)) => Ok(range.contains(int)),
        (Value::Range(range), Value::Float(float)) => Ok(float.fract() == 0.0 && range.contains(&(*float as i64))),
        (Value::Range(_), _) => Ok(false),
        (Value::Map(map), _) => Ok(map.position(&Key::new(item)?).is_some()),
        (Value::Text(text), Value::Text(part)) => Ok(text.contains(part.as_str())),
        (Value::Record(record), Value::Text(name)) => Ok(record.position(name).is_some()),
        (Value::List(_) | Value::Groups(_), _) => Ok(position(&container.items("`in`")?, item)?.is_some()),
        _ => Err(mismatch("look for", item, "in", container)),
    }
}

pub fn position(items: &[Value], wanted: &Value) -> Outcome<Option<usize>> {
    for (index, item) in items.iter().enumerate() {
        if item.equals(wanted)? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

/// `key` as an index below `length`.
pub fn checked_index(key: &Value, length: usize) -> Outcome<usize> {
    let index = key.as_int("an index")?;
    usize::try_from(index).ok().filter(|&index| index < length).ok_or_else(|| {
        let error = Diagnostic::error(format!("index {index} is outside the {}", counted(length, "item")));
        error.help(if index < 0 { "the last item is `xs[len(xs) - 1]`" } else { "indices run from 0 to `len(xs) - 1`" })
    })
}

#[cold]
pub fn missing(container: &Value, key: &Value) -> Diagnostic {
    match (container, key) {
        (Value::Record(record), Value::Text(name)) => Diagnostic::error(format!("this record has no field `{name}`"))
            .suggest(name, record.shape.names().iter().map(|name| name.as_str())),
        (Value::Record(_), _) => key.is_not("a record's field name", "a string"),
        (Value::Map(_), _) => Diagnostic::error(format!("this map has no key {}", key.excerpt()))
            .help("test with `key in map`, or give a default with `get(map, key, default)`"),
        (_, Value::Text(name)) => Diagnostic::error(format!("{} has no field `{name}`", container.kind()))
            .help("only records have fields; lists have `push`, `pop`, `insert` and `remove`; other functions are called as `len(x)`"),
        _ => Diagnostic::error(format!("cannot index {}", container.kind())),
    }
}

/// `container[key]`
pub fn index(container: &Value, key: &Value) -> Outcome<Value> {
    let found = match (container, key) {
        (Value::Map(map), _) => map.get(&Key::new(key)?).cloned(),
        (Value::Record(record), Value::Text(name)) => record.get(name).cloned(),
        (_, Value::Text(_)) => None,
        (Value::Text(_) | Value::List(_) | Value::Range(_) | Value::Groups(_), Value::Range(range)) => {
            Some(slice(container, range)?)
        }
        (Value::Text(text), _) => {
            let index = checked_index(key, text.characters())?;
            Some(Value::Text(Rc::new(text.slice(index..index + 1))))
        }
        _ => match container.sequence_length() {
            Some(length) => container.item(checked_index(key, length)?),
            None => None,
        },
    };
    found.ok_or_else(|| missing(container, key))
}

/// `range` as the indices of a slice of `length` items.
pub fn checked_slice(range: &std::ops::Range<i64>, length: usize) -> Outcome<std::ops::Range<usize>> {
    if range.start < 0 || range.end as usize > length {
        let message = format!("the slice {}..{} is outside the {}", range.start, range.end, counted(length, "item"));
        return Err(Diagnostic::error(message).help("cut its end with `min(end, len(xs))`"));
    }
    Ok(range.start as usize..range.end as usize)
}

fn slice(container: &Value, range: &std::ops::Range<i64>) -> Outcome<Value> {
    let indices = checked_slice(range, container.length()?)?;
    Ok(match container {
        Value::Text(text) => Value::Text(Rc::new(text.slice(indices))),
        Value::List(list) if indices.len() == list.len() => container.clone(),
        Value::Range(whole) => Value::range(whole.start + range.start, whole.start + range.end),
        _ => container.items("a slice")?[indices].to_vec().into(),
    })
}
