//! Strings.

use super::{Builtin, Call, FREE, pure};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::lang::value::{MAX_TEXT, Value, check_text};

pub fn afford_text(call: &Call, bytes: usize) -> Outcome<()> {
    check_text(bytes, MAX_TEXT)?;
    call.env.meter.afford(bytes)
}

pub const TABLE: &[Builtin] = &[
    pure("`fail(message, help?)`", FREE, "Ends the run with this error.", |call| {
        let error = Diagnostic::error(call.arguments[0].to_text()?);
        Err(if call.given(1).is_some() { error.help(call.text(1)?) } else { error })
    }),
    pure("`str(value)`", FREE, "The value as `print` shows it.", |call| call.arguments[0].to_text().map(Value::from)),
    pure(
        "`format(value, digits?, unit?, width?)`",
        FREE,
        "The value as a string: with so many `digits` after the point, in a `unit` such as `\"ms\"` or `\"%\"`, and \
         filled with spaces to `width` characters. Numbers and quantities keep to the right, and others to the left.",
        super::format::format,
    ),
    pure("`join(xs, separator?)`", FREE, "The items as one string, with `separator` between them.", |call| {
        let (items, mut text) = (call.items(0)?, String::new());
        let separator = if items.len() > 1 && call.given(1).is_some() { call.text(1)? } else { "" };
        let strings = items.iter().map(|item| if let Value::Text(own) = item { own.len() } else { 1 });
        afford_text(call, strings.sum::<usize>() + items.len().saturating_sub(1) * separator.len())?;
        for (index, item) in items.iter().enumerate() {
            text.push_str(if index > 0 { separator } else { "" });
            item.write_to(&mut text)?;
            check_text(text.len(), MAX_TEXT)?;
        }
        Ok(text.into())
    }),
    pure("`split_text(text, separator?)`", FREE, "The pieces between separators, or between spaces.", |call| {
        let (text, separator) = (call.text(0)?, call.given(1).map(|_| call.text(1)).transpose()?);
        if separator == Some("") {
            return Err(Diagnostic::error("the separator is empty").help("`list(text)` gives the characters"));
        }
        let pieces = || -> Box<dyn Iterator<Item = &str>> {
            match separator {
                None => Box::new(text.split_whitespace()),
                Some(separator) => Box::new(text.split(separator)),
            }
        };
        call.afford_pieces(pieces().count())?;
        Ok(pieces().map(Value::from).collect::<Vec<_>>().into())
    }),
    pure("`replace(text, old, new)`", FREE, "The string with `new` for every `old`.", |call| {
        let (text, old, new) = (call.text(0)?, call.text(1)?, call.text(2)?);
        afford_text(call, text.len() + text.matches(old).count() * new.len().saturating_sub(old.len()))?;
        Ok(text.replace(old, new).into())
    }),
    pure("`trim(text)`", FREE, "The string without spaces at its ends.", |call| Ok(call.text(0)?.trim().into())),
    pure("`upper(text)`", FREE, "The string in capitals.", |call| Ok(call.text(0)?.to_uppercase().into())),
    pure("`lower(text)`", FREE, "The string in small letters.", |call| Ok(call.text(0)?.to_lowercase().into())),
    pure("`starts_with(text, start)`", FREE, "Whether the string starts so.", |call| {
        Ok(Value::Bool(call.text(0)?.starts_with(call.text(1)?)))
    }),
    pure("`ends_with(text, end)`", FREE, "Whether the string ends so.", |call| {
        Ok(Value::Bool(call.text(0)?.ends_with(call.text(1)?)))
    }),
];
