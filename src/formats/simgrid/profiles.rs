//! SimGrid's profiles, which vary a host or link over time. Each line has a time and the value from then on.

use std::sync::Arc;

use super::amounts;
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::network::topology::SHORTEST_PERIOD;

#[derive(Clone)]
pub struct Profile {
    pub points: Arc<[(f64, f64)]>,
    pub period: Option<f64>,
    /// Whether it repeats because of a `PERIODICITY` of 0 or less, which looks as if it meant "never".
    pub repeats_unexpectedly: bool,
}

/// Seconds, with or without a sign and an `s`. SimGrid drops any unit here, so another one has two readings.
pub fn signed_seconds(text: &str) -> Outcome<f64> {
    let seconds = text.strip_suffix(['s', 'S']).unwrap_or(text).trim().parse::<f64>().ok();
    seconds.filter(|seconds| seconds.is_finite()).ok_or_else(|| {
        Diagnostic::error(format!("`{text}` is not a number of seconds"))
            .help("write seconds, with a decimal point; SimGrid takes a number with any other unit for seconds too")
    })
}

fn seconds(text: &str) -> Outcome<f64> {
    match signed_seconds(text)? {
        ..0.0 => Err(Diagnostic::error(format!("the time `{text}` is negative")).help("write 0 or more")),
        seconds => Ok(seconds + 0.0),
    }
}

fn value(text: &str) -> Outcome<f64> {
    amounts::number(text).map_err(|error| {
        error.help("write 0 or more, with a decimal point and no unit: a factor, bytes a second, or seconds")
    })
}

/// The words before any comment. A `%` right after a value is no comment, but would be a percentage.
fn words(line: &str) -> Vec<&str> {
    let line = line.split('#').next().unwrap_or("").trim();
    let is_percentage = |word: &str| word == "%" && line.ends_with('%') && !line.starts_with('%');
    line.split_whitespace().take_while(|word| !word.starts_with('%') || is_percentage(word)).collect()
}

/// Parses a profile. `period` holds unless a line gives another. `locate` adds the place of a line to an error.
pub fn parse(text: &str, period: Option<f64>, locate: impl Fn(&str, Diagnostic) -> Diagnostic) -> Outcome<Profile> {
    let (mut points, mut periodicity, mut pause) = (Vec::<(f64, f64)>::new(), None, None);
    for line in text.lines().map(str::trim) {
        let words = words(line);
        let Some(first) = words.first() else { continue };
        let mut read = || {
            match (first.to_uppercase().as_str(), &words[1..]) {
                ("PERIODICITY", [time]) => periodicity = Some(signed_seconds(time)?),
                ("LOOPAFTER", [time]) => pause = Some(seconds(time)?),
                ("STOCHASTIC" | "DET" | "NORM" | "NORMAL" | "GAUSS" | "GAUSSIAN" | "EXP" | "UNIF" | "UNIFORM", _) => {
                    return Err(
                        Diagnostic::error("stochastic profiles are not supported").help("list times and values")
                    );
                }
                (_, [given]) => points.push((seconds(first)?, value(given)?)),
                _ => {
                    return Err(
                        Diagnostic::error("a profile's line has a time and a value").help("write it as `2.5 0.8`")
                    );
                }
            }
            match points[..] {
                [.., (before, _), (last, _)] if last < before => {
                    Err(Diagnostic::error("this time is before the last").help("sort the lines"))
                }
                _ => Ok(()),
            }
        };
        read().map_err(|error| locate(line, error))?;
    }
    let last = points.last().map_or(0.0, |(time, _)| *time);
    let refuse = |message: &str, help: &str| Err(locate(text, Diagnostic::error(message).help(help)));
    let repeats_unexpectedly = periodicity.is_some_and(|it| it <= 0.0) && pause.is_none() && last > 0.0;
    let period = match (periodicity.or(period).filter(|period| *period > 0.0), pause) {
        (Some(period), Some(pause)) if pause > 0.0 && period != last + pause => {
            return refuse("the profile's periodicity and its LOOPAFTER disagree", "keep one of the two");
        }
        (Some(period), _) => Some(period),
        (None, Some(pause)) => Some(last + pause),
        (None, None) => repeats_unexpectedly.then_some(last),
    };
    match period {
        Some(period) if period < last => refuse("the profile repeats before its last time", "give a longer period"),
        Some(period) if period > 0.0 && period < SHORTEST_PERIOD => {
            refuse("a profile needs a period of at least 1ns", "give it in seconds")
        }
        _ => Ok(Profile { points: points.into(), period: period.filter(|period| *period > 0.0), repeats_unexpectedly }),
    }
}
