//! Tables of sizes with times or bandwidths: what osu_latency and osu_bw print, and CSV.

use std::path::Path;

use crate::diagnostic::{Diagnostic, Outcome};
use crate::env::{Limits, Meter};
use crate::formats::input::Input;
use crate::formats::unit_words;
use crate::units::{self, Dimension};
use crate::value::Value;

#[derive(Clone, Copy)]
pub struct Sample {
    pub bytes: f64,
    pub seconds: f64,
}

#[derive(Default)]
pub struct Samples {
    /// The time of one message, one way.
    pub single: Vec<Sample>,
    /// The time for each message of a stream.
    pub streamed: Vec<Sample>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Size,
    OneWay,
    RoundTrip,
    Rate,
}

impl Role {
    fn dimension(self) -> Dimension {
        match self {
            Role::Size => Dimension::DATA,
            Role::OneWay | Role::RoundTrip => Dimension::TIME,
            Role::Rate => Dimension::BANDWIDTH,
        }
    }
}

struct Column<'n> {
    name: &'n str,
    role: Role,
    /// In base units, if its name gives one.
    unit: Option<f64>,
}

/// Takes the usual spellings beside gcs's own.
fn unit_named(word: &str) -> Option<(Dimension, f64)> {
    let is_bytes = ["byte", "bytes"].iter().any(|it| it.eq_ignore_ascii_case(word));
    (unit_words::time(word).map(|seconds| (Dimension::TIME, seconds)))
        .or_else(|| unit_words::rate(word).map(|rate| (Dimension::BANDWIDTH, rate)))
        .or_else(|| units::in_base_units(1.0, if is_bytes { "B" } else { word }))
}

impl<'n> Column<'n> {
    /// From a name such as `Avg Latency(us)`, `time_ms` or `bytes`.
    fn named(name: &'n str) -> Option<Self> {
        let words = || name.split(|it: char| !it.is_alphanumeric() && it != '/').filter(|word| !word.is_empty());
        let says = |wanted: &[&str]| words().any(|word| wanted.iter().any(|it| it.eq_ignore_ascii_case(word)));
        let unit = words().rev().find_map(unit_named);
        let role = match unit.map(|(dimension, _)| dimension) {
            _ if says(&["rtt", "round", "roundtrip"]) && !says(&["half"]) => Role::RoundTrip,
            Some(Dimension::TIME) => Role::OneWay,
            Some(Dimension::BANDWIDTH) => Role::Rate,
            Some(Dimension::DATA) => Role::Size,
            _ if says(&["time", "latency"]) => Role::OneWay,
            _ if says(&["bandwidth", "bw", "throughput"]) => Role::Rate,
            _ if says(&["size", "length"]) => Role::Size,
            _ => return None,
        };
        let unit = unit.filter(|(dimension, _)| *dimension == role.dimension()).map(|(_, unit)| unit);
        Some(Column { name, role, unit })
    }

    /// In base units.
    fn amount(&self, cell: &Value) -> Outcome<f64> {
        let (name, wanted) = (self.name, self.role.dimension());
        let amount = match cell.numeric() {
            Some((Dimension::NUMBER, number)) => {
                let example = ["size (B)", "time (us)", "rtt (us)", "bandwidth (MB/s)"][self.role as usize];
                let unitless = Diagnostic::error(format!("the column `{name}` has no unit that gcs knows"));
                number
                    * self
                        .unit
                        .ok_or(unitless.help(format!("name it as in `{example}`, or give each number a unit")))?
            }
            Some((dimension, amount)) if dimension == wanted => amount,
            _ => {
                let found = if matches!(cell, Value::None) { "an empty cell".to_string() } else { cell.excerpt() };
                return Err(Diagnostic::error(format!("`{name}` needs {}, not {found}", wanted.describe()))
                    .help("correct the row, or remove it"));
            }
        };
        let least = if self.role == Role::Size { 0.0 } else { 1e-15 };
        if !(least..1e18).contains(&amount) {
            return Err(Diagnostic::error(format!("`{name}` cannot be {}", units::show(wanted, amount)))
                .help("remove the row, or print the table with more digits"));
        }
        Ok(amount)
    }
}

impl Samples {
    fn add(&mut self, (size, bytes): (&Column, &Value), (column, cell): (&Column, &Value)) -> Outcome<()> {
        let bytes = size.amount(bytes)?;
        // A small message on a slow network has a rate that prints as 0.00.
        if column.role == Role::Rate && (bytes == 0.0 || cell.numeric().is_some_and(|(_, rate)| rate == 0.0)) {
            return Ok(());
        }
        let amount = column.amount(cell)?;
        match column.role {
            Role::Rate => self.streamed.push(Sample { bytes, seconds: bytes / amount }),
            Role::RoundTrip => self.single.push(Sample { bytes, seconds: amount / 2.0 }),
            _ => self.single.push(Sample { bytes, seconds: amount }),
        }
        Ok(())
    }

    fn len(&self) -> usize {
        self.single.len() + self.streamed.len()
    }
}

/// Adds at least one sample.
pub fn read(path: &Path, samples: &mut Samples) -> Outcome<()> {
    let (input, before) = (Input::read(path)?, samples.len());
    if input.text.lines().any(|line| osu_heading(line).is_some()) {
        read_osu(&input, samples)?;
    } else {
        read_csv(path, samples)?;
    }
    if samples.len() == before {
        return Err(Diagnostic::error(format!("{} has no measurements", path.display()))
            .help("check that the benchmark ran to its end"));
    }
    Ok(())
}

/// The name of the second column, in a line such as `# Size   Latency (us)`.
fn osu_heading(line: &str) -> Option<&str> {
    let rest = line.trim().strip_prefix('#')?.trim_start().strip_prefix("Size")?.strip_prefix([' ', '\t'])?;
    (!rest.contains([',', ';'])).then(|| rest.split_inclusive(')').next().unwrap_or(rest).trim())
}

/// A job's log may hold several tables, and other lines between them.
fn read_osu(input: &Input, samples: &mut Samples) -> Outcome<()> {
    let size = Column { name: "Size", role: Role::Size, unit: Some(1.0) };
    let mut column = None;
    for line in input.text.lines().map(str::trim) {
        let fault = |message: &str, help: &str| input.locate_part(line, Diagnostic::error(message).help(help));
        let words: Vec<&str> = line.split_whitespace().collect();
        let other = || fault("this is not the table of one pair of ranks, one way", "use osu_latency or osu_bw");
        if let Some(name) = osu_heading(line) {
            column = Some(Column::named(name).filter(|column| column.role != Role::Size).ok_or_else(other)?);
        } else if let ["#", "OSU", title @ ..] = words.as_slice() {
            if !matches!(title, [mpi, "Latency" | "Bandwidth", "Test", ..] if !mpi.contains('_')) {
                return Err(other());
            }
            column = None;
        } else if let (Some(column), Some(Ok(bytes))) = (&column, words.first().map(|word| word.parse::<u64>())) {
            let number = words.get(1).and_then(|word| word.parse().ok());
            let number =
                number.ok_or_else(|| fault("this row has no number after its size", "correct or remove it"))?;
            let added = samples.add((&size, &Value::Float(bytes as f64)), (column, &Value::Float(number)));
            added.map_err(|error| input.locate_part(line, error))?;
        }
    }
    Ok(())
}

fn read_csv(path: &Path, samples: &mut Samples) -> Outcome<()> {
    let table = crate::tables::read_records(path, &Meter::new(Limits::default()))?;
    let Value::List(rows) = &table else { return Ok(()) };
    for (number, row) in (1..).zip(rows.iter()) {
        let Value::Record(row) = row else { continue };
        let cells: Vec<_> = row.fields().filter_map(|(name, cell)| Some((Column::named(name)?, cell))).collect();
        let find = |roles: &[Role]| {
            let found: Vec<_> = cells.iter().filter(|(column, _)| roles.contains(&column.role)).collect();
            if let [(a, _), (b, _), ..] = found[..] {
                let message = format!("{}: both `{}` and `{}` may be meant", path.display(), a.name, b.name);
                return Err(Diagnostic::error(message).help("remove one of the two columns"));
            }
            Ok(found.first().map(|(column, cell)| (column, *cell)))
        };
        let missing = |what: &str| {
            Diagnostic::error(format!("{} has no column of {what}", path.display()))
                .help("the first line names the columns, as in `size (B),time (us)` or `size (B),bandwidth (MB/s)`")
        };
        let size = find(&[Role::Size])?.ok_or_else(|| missing("sizes"))?;
        // A bandwidth beside a time is only derived from it.
        let measured = match find(&[Role::OneWay, Role::RoundTrip])? {
            Some(time) => time,
            None => find(&[Role::Rate])?.ok_or_else(|| missing("times or bandwidths"))?,
        };
        samples.add(size, measured).map_err(|error| error.prefix(&format!("{}, row {number}: ", path.display())))?;
    }
    Ok(())
}
