//! Parses and evaluates literal values, in source or in a command-line option.

use std::rc::Rc;

use crate::lang::syntax;
use crate::lang::syntax::ast::{Expr, Kind};
use crate::lang::syntax::token::Token;
use crate::lang::value::{Key, Map, Shape, Value, operators};

/// The value of `text`, if the whole of it is one literal.
pub fn parse_literal(text: &str) -> Option<Value> {
    literal_value(&syntax::parse_expression(text)?)
}

/// The value of `text`, if the whole of it is one number or quantity, with an optional sign.
pub fn parse_amount(text: &str) -> Option<Value> {
    let amount = match syntax::parse_number(text.strip_prefix(['-', '+']).unwrap_or(text))? {
        Token::Int(int) => Value::Int(int),
        Token::Float(float) => Value::Float(float),
        Token::Quantity((dimension, amount)) => Value::quantity(dimension, amount),
        _ => return None,
    };
    if text.starts_with('-') { operators::negate(&amount).ok() } else { Some(amount) }
}

/// An infinity, as a program names it or as it is printed.
pub fn parse_infinity(text: &str) -> Option<f64> {
    let (sign, name) = text.strip_prefix('-').map_or((1.0, text), |name| (-1.0, name));
    matches!(name, "infinity" | "inf").then_some(sign * f64::INFINITY)
}

/// The value of `expr`, if it is a literal.
pub fn literal_value(expr: &Expr) -> Option<Value> {
    /// More deeply nested literals are left to the virtual machine, which builds them without recursion.
    const DEEPEST: u32 = 8;
    spelled(expr, DEEPEST)
}

fn spelled(expr: &Expr, depth: u32) -> Option<Value> {
    let inner = |expr| spelled(expr, depth.checked_sub(1)?);
    Some(match &*expr.kind {
        Kind::None => Value::None,
        Kind::Bool(truth) => Value::Bool(*truth),
        Kind::Int(int) => Value::Int(*int),
        Kind::Float(float) => Value::Float(*float),
        Kind::Quantity(dimension, amount) => Value::quantity(*dimension, *amount),
        Kind::Text(text) => text.as_str().into(),
        Kind::Negate(operand) => operators::negate(&inner(operand)?).ok()?,
        Kind::Binary(operator, a, b) if depth > 0 && matches!((&*a.kind, &*b.kind), (Kind::Int(_), Kind::Int(_))) => {
            operators::binary(*operator, &inner(a)?, &inner(b)?).ok()?
        }
        Kind::List(items) => items.iter().map(inner).collect::<Option<Vec<_>>>()?.into(),
        Kind::Record(fields) => {
            let shape = Shape::of(&fields.iter().map(|(name, _)| name.text.as_str()).collect::<Vec<_>>());
            Value::record(&shape, fields.iter().map(|(_, value)| inner(value)).collect::<Option<_>>()?)
        }
        Kind::Map(entries) => {
            let mut map = Map::default();
            for (key, value) in entries {
                map.insert(Key::new(&inner(key)?).ok()?, inner(value)?);
            }
            Value::Map(Rc::new(map))
        }
        _ => return None,
    })
}
