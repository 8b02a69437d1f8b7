//! Gives the constants and params their values.

use super::script::Script;
use crate::base::diagnostic::{Cause, Diagnostic, Outcome};
use crate::lang::env::Stream;
use crate::lang::env::{Image, Meter};
use crate::lang::ir::Constant;
use crate::lang::literal::{parse_infinity, parse_literal};
use crate::lang::value::Value;
use crate::lang::vm::Task;
use crate::lang::vocabulary::GlobalKind;
use crate::ranks::log::Journal;

/// Evaluates the constants that the image has no value for, which draw from `random`. `params` are names and values as
/// `-p` gives them; the last value for a name wins.
pub fn evaluate(
    image: &mut Image,
    random: &mut Stream,
    params: &[(String, String)],
    meter: &mut Meter,
    journal: &mut Journal,
) -> Outcome<()> {
    let code = image.code;
    let known = || code.constants.iter().flat_map(|constant| &constant.option_names);
    if let Some((name, _)) = params.iter().find(|(name, _)| !known().any(|known| known == name)) {
        let error = Diagnostic::error(format!("there is no param `{name}`")).caused_by(Cause::MistypedOption);
        return Err(
            match code.constants.iter().find(|constant| constant.name == *name && constant.kind == GlobalKind::Const) {
                Some(constant) => {
                    error.label(constant.span, "a `const`").help("declare it with `param` to set it from outside")
                }
                None => error.suggest(name, known()).or_help(format!("declare it with `param {name} = ...`")),
            },
        );
    }
    for &slot in &code.constant_order {
        if !matches!(image.constants[slot as usize], Value::Absent) {
            continue;
        }
        let constant = &code.constants[slot as usize];
        let task = Task::new(code, constant.initializer, std::iter::empty());
        let mut refuse = |_: &mut Task, _: &_, _: &mut _| {
            Err(Diagnostic::error("this statement describes a network").help("call it from `topology { ... }`"))
        };
        let default = Script { image, meter, journal, random, now: None }.run(task, &mut refuse)?;
        image.constants[slot as usize] = match params.iter().rfind(|(name, _)| constant.option_names.contains(name)) {
            Some((_, text)) => overridden(constant, &default, text)?,
            None => default,
        };
    }
    Ok(())
}

/// Parses the `-p` value `text`, which must be of the same kind as the param's default.
fn overridden(param: &Constant, default: &Value, text: &str) -> Outcome<Value> {
    let spelled = parse_literal(text);
    match (default, spelled) {
        (Value::Text(_), Some(quoted @ Value::Text(_))) | (Value::None, Some(quoted)) => Ok(quoted),
        (Value::Text(_) | Value::None, _) => Ok(text.into()),
        (Value::Float(_), Some(Value::Int(int))) => Ok(Value::Float(int as f64)),
        (Value::Float(_) | Value::Quantity(..), None) if let Some(end) = parse_infinity(text) => Ok(Value::Float(end)),
        (Value::Float(end), Some(quantity @ Value::Quantity(..))) if end.is_infinite() => Ok(quantity),
        (_, Some(value)) if value.kind() == default.kind() => Ok(value),
        (_, spelled) => {
            let (name, given) = (&param.name, spelled.map_or(format!("`{text}`"), |value| value.summary()));
            let is_several =
                text.split_once(',').or(text.split_once("..")).is_some_and(|(first, _)| parse_literal(first).is_some());
            let several = if is_several { "; `gcs sweep` takes several values" } else { "" };
            Err(Diagnostic::error(format!("the param `{name}` needs {}, not {given}", default.kind()))
                .caused_by(Cause::MistypedOption)
                .label(param.span, "declared here")
                .help(format!("write it like its default: -p {name}={}{several}", default.excerpt())))
        }
    }
}
