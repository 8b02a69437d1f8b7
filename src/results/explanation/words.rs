//! The explanation for people.

use std::fmt::{Display, Formatter, Result};

use super::collectives::Compared;
use super::hotspots::Hotspot;
use super::phases::PathPhase;
use super::{Explanation, PathLine};
use crate::base::diagnostic::{counted, on_ranks};
use crate::base::units::{Dimension, show_rounded};
use crate::results::path::Parts;
use crate::results::phases::{greatest, label};
use crate::results::places::Origin;

const SHOWN_LINES: usize = 8;
const SHOWN_PHASES: usize = 20;
const SHOWN_INCIDENTS: usize = 12;
const SHOWN: usize = 3;

fn time(seconds: f64) -> String {
    show_rounded(Dimension::TIME, seconds, 4)
}

fn data(bytes: f64) -> String {
    show_rounded(Dimension::DATA, bytes, 4)
}

fn list(parts: &Parts) -> String {
    let parts = parts.named().into_iter().filter(|(_, seconds)| *seconds > 0.0);
    parts.map(|(name, seconds)| format!("{} {name}", time(seconds))).collect::<Vec<_>>().join(", ")
}

/// Writes the `most` longest of the items in their order, and one line for the rest.
fn write_longest<T>(
    out: &mut Formatter,
    items: &[T],
    (most, total): (usize, f64),
    seconds: fn(&T) -> f64,
    write: fn(&mut Formatter, &T, f64) -> Result,
) -> Result {
    let longest = greatest(items.iter().map(seconds), most);
    longest.iter().try_for_each(|&index| write(out, &items[index], total))?;
    if items.len() > most {
        let rest: f64 = (0..items.len()).filter(|it| !longest.contains(it)).map(|it| seconds(&items[it])).sum();
        writeln!(out, "  {:>9} {:5.1}%  {} more", time(rest), 100.0 * rest / total, items.len() - most)?;
    }
    Ok(())
}

fn write_phase(out: &mut Formatter, PathPhase { name, seconds, parts }: &PathPhase, total: f64) -> Result {
    let name = name.as_deref().map_or("(in no phase)".into(), label);
    writeln!(out, "  {:>9} {:5.1}%  {name}: {}", time(*seconds), 100.0 * seconds / total, list(parts))
}

fn write_line(out: &mut Formatter, line: &PathLine, total: f64) -> Result {
    let source = match &line.origin {
        Origin { place: Some(place), action: Some(_), function: None } => format!("first at {place}"),
        _ => line.source.clone().unwrap_or_default(),
    };
    writeln!(out, "  {:>9} {:5.1}%  {}  {source}", time(line.seconds), 100.0 * line.seconds / total, line.origin)?;
    let messages =
        if line.messages > 0 { format!(", in {}", counted(line.messages, "message")) } else { String::new() };
    writeln!(out, "{:20}on {}{messages}: {}", "", on_ranks(line.ranks.clone()), list(&line.parts))?;
    line.bottlenecks.iter().take(SHOWN).try_for_each(|bottleneck| {
        let (from, to) = (on_ranks(bottleneck.senders.clone()), on_ranks(bottleneck.receivers.clone()));
        let (messages, rate) = (counted(bottleneck.messages, "message"), bottleneck.bytes / bottleneck.seconds);
        let rate = show_rounded(Dimension::BANDWIDTH, rate, 4);
        writeln!(out, "{:20}{} held {messages} from {from} to {to} at {rate}", "", bottleneck.link)
    })
}

fn write_hotspot(out: &mut Formatter, hotspot: &Hotspot) -> Result {
    let Hotspot { link, start, end, seconds_contended: seconds, .. } = hotspot;
    let during = if *seconds < 0.99 * (end - start) { format!("for {} ", time(*seconds)) } else { String::new() };
    let (messages, lost) = (counted(hotspot.messages, "message"), time(hotspot.seconds_lost));
    writeln!(out, "  {link}: {messages} lost {lost} in all, {during}between {} and {}", time(*start), time(*end))?;
    for cause in hotspot.causes.iter().take(SHOWN) {
        match &cause.origin {
            origin @ Origin { place: Some(_), .. } => {
                writeln!(out, "    {} from {} at {origin}", data(cause.bytes), on_ranks(cause.ranks.clone()))?
            }
            _ => writeln!(out, "    {} of background traffic", data(cause.bytes))?,
        }
    }
    if hotspot.load > 0.0 {
        writeln!(out, "    a load of up to {:.0}%", 100.0 * hotspot.load)?;
    }
    Ok(())
}

fn write_collective(out: &mut Formatter, compared: &Compared) -> Result {
    let Compared { name, origin, runs, seconds, .. } = compared;
    let size = compared.size.map_or(String::new(), |size| format!(" of {}", data(size)));
    let using = compared.algorithm.as_ref().map_or(String::new(), |algorithm| format!(" using {algorithm}"));
    let mean = if *runs > 1 { format!(" in the mean of {runs} runs") } else { String::new() };
    writeln!(
        out,
        "  {origin}: {name}{size}{using} on {} took {}{mean}",
        counted(compared.ranks, "rank"),
        time(*seconds)
    )?;
    match &compared.bound {
        Some(least) if least.seconds > 0.0 => {
            let (ratio, bound) = (seconds / least.seconds, time(least.seconds));
            let partial = if least.partial { " (from a partial search)" } else { "" };
            writeln!(out, "    {ratio:.2} times its bound of {bound}{partial}: {least}")
        }
        Some(least) => writeln!(out, "    its bound is 0s: {least}"),
        None => writeln!(out, "    no bound, as {}", compared.no_bound.as_deref().unwrap_or_default()),
    }
}

impl Display for Explanation {
    fn fmt(&self, out: &mut Formatter) -> Result {
        self.write_time(out)?;
        self.write_failures(out)
    }
}

impl Explanation {
    fn write_failures(&self, out: &mut Formatter) -> Result {
        if !self.incidents.is_empty() {
            writeln!(out, "\nFailures:")?;
        }
        for incident in self.incidents.iter().take(SHOWN_INCIDENTS) {
            writeln!(out, "  {:>9}  {}", time(incident.time), incident.text)?;
        }
        if self.incident_count > SHOWN_INCIDENTS {
            writeln!(out, "  and {} more", self.incident_count - SHOWN_INCIDENTS)?;
        }
        if !self.lost.is_empty() {
            writeln!(out, "\nLost:")?;
        }
        self.lost.iter().take(SHOWN).try_for_each(|lost| {
            let (start, end) = (time(lost.start), time(lost.end));
            let when = if start == end { format!("at {start}") } else { format!("between {start} and {end}") };
            writeln!(out, "  {} {when}, as {}", counted(lost.messages, "message"), lost.cause)
        })
    }

    fn write_time(&self, out: &mut Formatter) -> Result {
        let total = self.parts.total();
        let whose = if self.is_of_phase { "In the phase, the" } else { "The" };
        if total == 0.0 && self.has_reached_limit {
            return writeln!(out, "A limit stopped the run at 0s, before its first step had ended.");
        } else if total == 0.0 {
            return writeln!(out, "Nothing{} has taken any time.", if self.is_of_phase { " in the phase" } else { "" });
        }
        writeln!(out, "{whose} critical path takes {}:", show_rounded(Dimension::TIME, total, 6))?;
        for (name, seconds) in self.parts.named().into_iter().filter(|(_, seconds)| *seconds > 0.0) {
            writeln!(out, "  {:>9} {:5.1}%  {name}", time(seconds), 100.0 * seconds / total)?;
        }

        if !self.phases.is_empty() && !self.is_of_phase {
            writeln!(out, "\nIt passes these phases:")?;
            write_longest(out, &self.phases, (SHOWN_PHASES, total), |phase| phase.seconds, write_phase)?;
        }
        writeln!(out, "\nIt passes these lines:")?;
        write_longest(out, &self.path, (SHOWN_LINES, total), |line| line.seconds, write_line)?;

        if !self.waited_for.is_empty() {
            writeln!(out, "\nThe others waited most for:")?;
        }
        for awaited in self.waited_for.iter().take(SHOWN) {
            writeln!(out, "  rank {}: {} in all, mostly for {}", awaited.rank, time(awaited.seconds), awaited.origin)?;
        }
        writeln!(
            out,
            "\n{}",
            if self.hotspots.is_empty() { "No message lost time to contention." } else { "Hotspots:" }
        )?;
        self.hotspots.iter().take(SHOWN).try_for_each(|hotspot| write_hotspot(out, hotspot))?;

        if !self.collectives.is_empty() {
            writeln!(out, "\nLarge collectives:")?;
        }
        self.collectives.iter().try_for_each(|compared| write_collective(out, compared))
    }
}
