//! Columns of sizes, times and bandwidths: what a heading means, and the amounts under it.

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::units::{self, Dimension};
use crate::formats::tables::numbers::{self, Notation};
use crate::formats::unit_words;
use crate::tools::calibrate::measurement::Operation;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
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

pub struct Column<'n> {
    pub name: &'n str,
    pub role: Role,
    /// The column's unit as a multiple of the base unit, if the column's name gives one.
    pub unit: Option<f64>,
}

/// The dimension and scale of a unit, in gcs's spelling or another common one.
pub fn unit_named(word: &str) -> Option<(Dimension, f64)> {
    let is_bytes = ["byte", "bytes"].iter().any(|it| it.eq_ignore_ascii_case(word));
    (unit_words::time(word).map(|seconds| (Dimension::TIME, seconds)))
        .or_else(|| unit_words::rate(word).map(|rate| (Dimension::BANDWIDTH, rate)))
        .or_else(|| units::in_base_units(1.0, if is_bytes { "B" } else { word }))
}

impl<'n> Column<'n> {
    /// A column whose numbers are bytes.
    pub const fn of_bytes(name: &'n str) -> Self {
        Column { name, role: Role::Size, unit: Some(1.0) }
    }

    /// Infers a column's role and unit from a heading such as `Avg Latency(us)`, `time_ms` or `bytes`.
    pub fn named(name: &'n str) -> Option<Self> {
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

    /// What a table of this column has timed, unless it says otherwise.
    pub fn pair_operation(&self) -> Operation {
        if self.role == Role::Rate { Operation::Stream } else { Operation::PingPong }
    }

    /// Parses a cell of this column, into base units.
    pub fn amount(&self, cell: &str, notation: &Notation) -> Outcome<f64> {
        let (name, wanted, (number, unit)) = (self.name, self.role.dimension(), numbers::split(cell));
        let unit =
            if unit.is_empty() { Some((wanted, self.unit)) } else { unit_named(unit).map(|(a, b)| (a, Some(b))) };
        let Some((number, (_, unit))) = notation.read(number)?.zip(unit.filter(|(own, _)| *own == wanted)) else {
            let found = if cell.is_empty() { "an empty cell".to_string() } else { format!("`{cell}`") };
            return Err(Diagnostic::error(format!("`{name}` needs {}, not {found}", wanted.describe()))
                .help("correct the row, or remove it"));
        };
        let unitless = || {
            let example = ["size (B)", "time (us)", "rtt (us)", "bandwidth (MB/s)"][self.role as usize];
            Diagnostic::error(format!("the column `{name}` has no unit that gcs knows"))
                .help(format!("name it as in `{example}`, or give each number a unit"))
        };
        let amount = number * unit.ok_or_else(unitless)?;
        // A small message on a slow network has a rate that prints as 0.00.
        let may_be_zero = matches!(self.role, Role::Size | Role::Rate);
        if !((1e-15..1e18).contains(&amount) || (may_be_zero && amount == 0.0)) {
            return Err(Diagnostic::error(format!("`{name}` cannot be {}", units::show(wanted, amount)))
                .help("remove the row, or print the table with more digits"));
        }
        // A fractional size such as `1.024` must use a thousands separator, whatever the other numbers suggest.
        if self.role == Role::Size
            && unit == Some(1.0)
            && amount.fract() != 0.0
            && numbers::has_two_readings(numbers::split(cell).0)
        {
            return Err(Diagnostic::error(format!("`{cell}` is no whole number of bytes"))
                .help("write sizes without groups of digits"));
        }
        Ok(amount)
    }
}
