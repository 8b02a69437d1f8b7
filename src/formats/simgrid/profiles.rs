//! Profiles: lines of a time and the value from then on.

use std::sync::Arc;

use super::amounts;
use crate::diagnostic::{Diagnostic, Outcome};
use crate::topology::SHORTEST_PERIOD;

#[derive(Clone)]
pub struct Profile {
    pub points: Arc<[(f64, f64)]>,
    pub period: Option<f64>,
}

/// `locate` adds the place of a line.
pub fn parse(text: &str, mut period: Option<f64>, locate: impl Fn(&str, Diagnostic) -> Diagnostic) -> Outcome<Profile> {
    let (mut points, mut pause) = (Vec::<(f64, f64)>::new(), None);
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(['#', '%'])) {
        let capitals = line.to_uppercase();
        let mut read = || {
            match capitals.split_whitespace().collect::<Vec<_>>()[..] {
                ["PERIODICITY", seconds] => period = Some(amounts::number(seconds)?),
                ["LOOPAFTER", seconds] => pause = Some(amounts::number(seconds)?),
                ["STOCHASTIC" | "DET" | "NORM" | "NORMAL" | "GAUSS" | "GAUSSIAN" | "EXP" | "UNIF" | "UNIFORM", ..] => {
                    return Err(
                        Diagnostic::error("stochastic profiles are not supported").help("list times and values")
                    );
                }
                [time, value] => points.push((amounts::number(time)?, amounts::number(value)?)),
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
    match period.filter(|period| *period > 0.0).or(pause.map(|pause| last + pause)) {
        Some(period) if period < last => {
            Err(locate(text, Diagnostic::error("the profile repeats before its last time")))
        }
        Some(period) if period > 0.0 && period < SHORTEST_PERIOD => {
            Err(locate(text, Diagnostic::error("a profile needs a period of at least 1ns").help("give it in seconds")))
        }
        period => Ok(Profile { points: points.into(), period: period.filter(|period| *period > 0.0) }),
    }
}
