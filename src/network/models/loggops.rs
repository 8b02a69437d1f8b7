//! The LogGOPS model's parameters L, o, g, G, O and S, and what they make a message cost. Its times are in nanoseconds,
//! in which the usual parameters are whole numbers, so that ties on paper are ties here.

use super::Timing;
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::units::Dimension;
use crate::lang::literal::parse_amount;
use crate::lang::value::Value;

const NAMES: [&str; 6] = ["L", "o", "g", "G", "O", "S"];

/// Under LogGOPS, messages hold the ranks' processors and cross no link. Only background traffic flows.
#[derive(Clone, Copy)]
pub struct LogGops;

impl Timing for LogGops {}

pub fn seconds(nanoseconds: f64) -> f64 {
    nanoseconds / 1e9
}

/// Rounds to a whole number where only floating-point error keeps the result from being one.
pub fn nanoseconds(seconds: f64) -> f64 {
    let (exact, whole) = (seconds * 1e9, (seconds * 1e9).round());
    if (exact - whole).abs() <= whole * 1e-14 { whole } else { exact }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parameters {
    pub latency: f64,
    pub overhead: f64,
    pub gap: f64,
    pub gap_a_byte: f64,
    pub overhead_a_byte: f64,
    /// The send of a larger message ends only once a receive has matched it.
    pub eager_bytes: f64,
}

/// LogGOPSim's defaults.
impl Default for Parameters {
    fn default() -> Self {
        Parameters {
            latency: 2500.0,
            overhead: 1500.0,
            gap: 1000.0,
            gap_a_byte: 6.0,
            overhead_a_byte: 0.0,
            eager_bytes: 65535.0,
        }
    }
}

impl Parameters {
    /// The parameters, in the order of [`NAMES`].
    fn fields(&mut self) -> [&mut f64; 6] {
        let Parameters { latency, overhead, gap, gap_a_byte, overhead_a_byte, eager_bytes } = self;
        [latency, overhead, gap, gap_a_byte, overhead_a_byte, eager_bytes]
    }

    /// Applies a list such as `L=5us,G=2ns`. Parameters that it leaves out stay as they are.
    pub fn with(self, text: &str) -> Outcome<Parameters> {
        let (mut parameters, mut given) = (self, [false; 6]);
        for item in text.split(',').map(str::trim).filter(|item| !item.is_empty()) {
            let refuse =
                |message: String| Diagnostic::error(message).help(format!("write any of {}", Parameters::default()));
            let (name, value) = item.split_once('=').ok_or_else(|| refuse(format!("`{item}` is not NAME=VALUE")))?;
            let (name, value) = (name.trim(), value.trim());
            let index = NAMES.iter().position(|it| *it == name);
            let index = index.ok_or_else(|| refuse(format!("LogGOPS has no parameter `{name}`")))?;
            if std::mem::replace(&mut given[index], true) {
                return Err(
                    Diagnostic::error(format!("`{name}` is given twice")).help("`o` and `O`, `g` and `G` differ")
                );
            }
            *parameters.fields()[index] = amount(name, value)?;
        }
        Ok(parameters)
    }

    /// How long a send holds its processor.
    pub fn sending(&self, bytes: f64) -> f64 {
        (self.overhead + (bytes - 1.0) * self.overhead_a_byte).max(0.0)
    }

    /// How long taking a message in holds the receiver's processor.
    pub fn taking(&self, bytes: f64) -> f64 {
        let (low, high) = (self.gap_a_byte.min(self.overhead_a_byte), self.gap_a_byte.max(self.overhead_a_byte));
        // LogGOPSim takes the greater of two unsigned products, which wrap round for an empty message.
        let a_byte = if bytes < 1.0 && low > 0.0 { low } else { high };
        (self.overhead + (bytes - 1.0) * a_byte).max(0.0)
    }

    /// How long a message holds the interface at either end.
    pub fn passing(&self, bytes: f64) -> f64 {
        (self.gap + (bytes - 1.0) * self.gap_a_byte).max(0.0)
    }

    /// Bytes a second. It is finite, since scripts calculate with it.
    pub fn bandwidth(&self) -> f64 {
        1e9 / self.gap_a_byte.max(self.overhead_a_byte).max(1e-9)
    }

    /// The seconds from one small message of a rank to its next.
    pub fn message_interval(&self) -> f64 {
        seconds(self.overhead.max(self.gap))
    }
}

/// A time needs its unit, since other tools count these in nanoseconds and other options in seconds.
fn amount(name: &str, text: &str) -> Outcome<f64> {
    let (role, is_size) = (format!("`{name}`"), name == "S");
    match parse_amount(text) {
        Some(value @ Value::Quantity(..)) if is_size => value.as_amount(Dimension::DATA, &role),
        Some(value @ Value::Quantity(..)) => value.as_amount(Dimension::TIME, &role).map(nanoseconds),
        Some(value) if is_size || text == "0" => value.as_amount(Dimension::NUMBER, &role),
        Some(_) => Err(Diagnostic::error(format!("{role} needs a unit")).help(format!("write {name}={text}ns"))),
        None if is_size => Err(Diagnostic::error(format!("{role} needs a size, such as 65535B"))),
        None => Err(Diagnostic::error(format!("{role} needs a time, such as 1500ns"))),
    }
}

/// The list that [`Parameters::with`] reads.
impl std::fmt::Display for Parameters {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let show = |(name, value): (&str, f64)| format!("{name}={value}{}", if name == "S" { "B" } else { "ns" });
        let items: Vec<String> = NAMES.into_iter().zip({ *self }.fields().map(|it| *it)).map(show).collect();
        formatter.write_str(&items.join(","))
    }
}
