//! Reads the tables that benchmarks print, and CSV. `docs/benchmarks.md` has the rules.

mod algorithms;
mod columns;
mod csv;
mod foreign;
mod imb;
mod netpipe;
mod osu;
mod reading;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use super::experiments;
use super::measurement::Measurements;
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::formats::input::Input;
use crate::formats::tables::numbers::Notation;
use reading::Reading;

/// How the benchmarks were run, for tables that do not say. What a table does say comes first.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub ranks: Option<u32>,
    /// Above 0.
    pub ranks_per_host: Option<u32>,
    /// The algorithm of all collectives.
    pub using: Option<String>,
}

/// One row for each series and size, in that order, with the median of its repeats; and warnings.
/// Fails if one of the files has no measurements.
pub fn read(paths: &[PathBuf], layout: &Layout) -> Outcome<(Measurements, Vec<Diagnostic>)> {
    let mut reading = Reading::new(layout);
    for path in paths {
        read_file(&Input::read(path)?, &mut reading)?;
        reading.end_file(path)?;
    }
    let measurements = reading.finish();
    let (rows, warnings) = experiments::merge(measurements.rows, &measurements.tables)?;
    Ok((Measurements { rows, ..measurements }, warnings))
}

/// A trimmed line of a file.
#[derive(Clone, Copy)]
struct Line<'t> {
    number: usize,
    text: &'t str,
}

/// The program that has printed a part of a job's log.
#[derive(Clone, Copy, PartialEq)]
enum Program {
    Osu,
    Imb,
    NetPipe,
    Foreign(&'static foreign::Benchmark),
}

impl Program {
    /// The program, if the line shows which it is.
    fn of(line: &str) -> Option<Program> {
        (osu::prints(line).then_some(Program::Osu))
            .or_else(|| imb::prints(line).then_some(Program::Imb))
            .or_else(|| netpipe::prints(line).then_some(Program::NetPipe))
            .or_else(|| foreign::printer_of(line).map(Program::Foreign))
    }
}

fn read_file(input: &Input, reading: &mut Reading) -> Outcome<()> {
    let lines: Vec<Line> =
        (1..).zip(input.text.lines()).map(|(number, text)| Line { number, text: text.trim() }).collect();
    // A CSV file may quote a benchmark's title, so only a benchmark's own heading of columns rules CSV out.
    if lines.iter().any(|line| osu::heading(line.text).is_some()) || imb::has_table(&lines) {
        return read_log(input, &lines, reading);
    }
    match csv::sheet_of(input) {
        Ok(sheet) => csv::read(input, &sheet, reading),
        Err(_) if lines.iter().any(|line| Program::of(line.text).is_some()) => read_log(input, &lines, reading),
        Err(_) if netpipe::is_file(&lines) => netpipe::read_file(input, &lines, reading),
        Err(error) => Err(error),
    }
}

/// Reads a job's log, which may hold the output of several programs, with other lines between their tables.
fn read_log(input: &Input, lines: &[Line], reading: &mut Reading) -> Outcome<()> {
    let mut parts: Vec<(Program, Vec<Line>)> = Vec::new();
    for line in lines {
        match (Program::of(line.text), parts.last_mut()) {
            (Some(program), Some((current, part))) if program == *current => part.push(*line),
            (Some(program), _) => parts.push((program, vec![*line])),
            (None, Some((_, part))) => part.push(*line),
            (None, None) => {}
        }
    }
    let is_all_foreign = parts.iter().all(|(program, _)| matches!(program, Program::Foreign(_)));
    for (program, part) in &parts {
        match program {
            Program::Osu => osu::read(input, part, reading)?,
            Program::Imb => imb::read(input, part, reading)?,
            Program::NetPipe => netpipe::read_printed(input, part, reading)?,
            Program::Foreign(other) if is_all_foreign => return Err(input.locate_part(part[0].text, other.refusal())),
            Program::Foreign(other) => reading.leave_out_tables("which gcs does not read", other.name),
        }
    }
    Ok(())
}

/// The notation of the lines that have only numbers.
fn notation_of(lines: &[Line]) -> Notation {
    let rows = lines.iter().filter(|line| !line.text.contains(char::is_alphabetic));
    Notation::of(rows.flat_map(|line| line.text.split_whitespace()), None)
}
