//! What a table's figures mean: which are latencies or throughputs, in which unit, and for which way.

use super::layout::{Cell, Column, Table};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::formats::settings::Settings;
use crate::formats::tables::{numbers, sheet};
use crate::formats::unit_words::{self, has_word, words};
use crate::formats::{Input, quoted};

const ROUND_TRIP_WORDS: [&str; 6] = ["rtt", "rtts", "ping", "roundtrip", "round trip", "round trips"];
const ONE_WAY_WORDS: [&str; 3] = ["oneway", "one way", "owd"];
const HALF_WORDS: [&str; 3] = ["half rtt", "half round", "rtt/ 2"];

#[derive(Clone, Copy, PartialEq)]
pub enum Quantity {
    Latency,
    Throughput,
}

impl Quantity {
    pub const BOTH: [Quantity; 2] = [Quantity::Latency, Quantity::Throughput];

    pub fn name(self) -> &'static str {
        ["latency", "throughput"][self as usize]
    }

    /// The seconds, or the bytes a second, in the unit that `word` names.
    fn unit(self, word: &str) -> Option<f64> {
        if self == Quantity::Latency { unit_words::time(word) } else { unit_words::rate(word) }
    }

    /// The last word of the text that is a unit of this quantity. In a title, `s` and `us` count only in brackets or
    /// after "in", as they are more often something else.
    fn unit_in(self, text: &str, is_title: bool) -> Option<String> {
        let is_marked = |word: &str| ["(", "[", "in "].iter().any(|before| text.contains(&format!("{before}{word}")));
        let is_clear =
            |word: &String| !is_title || !["s", "us"].contains(&word.to_lowercase().as_str()) || is_marked(word);
        words(text).into_iter().rfind(|word| self.unit(word).is_some() && is_clear(word))
    }

    pub fn is_named_in(self, text: &str, is_title: bool) -> bool {
        let names: &[&str] = match self {
            Quantity::Latency => {
                &["latency", "latencies", "lat", "delay", "delays", "rtt", "rtts", "ping", "owd", "trip", "roundtrip"]
            }
            Quantity::Throughput => {
                &["throughput", "throughputs", "bandwidth", "bandwidths", "bw", "goodput", "bitrate", "rate", "speed"]
            }
        };
        has_word(text, names) || self.unit_in(text, is_title).is_some()
    }

    fn has_units_in(self, column: &Column) -> bool {
        column.cells.iter().any(|cell| self.unit(numbers::split(&cell.text).1).is_some())
    }
}

/// Ranks a heading: means and medians are best, extremes worse, and 0 rules out a column such as a deviation.
fn fitness(heading: &str) -> u8 {
    match heading {
        _ if has_word(
            heading,
            &["mdev", "std", "stdev", "stddev", "dev", "jitter", "variance", "loss", "count", "runtime"],
        ) =>
        {
            0
        }
        _ if has_word(heading, &["max", "maximum", "sent", "p"]) => 1,
        _ if has_word(heading, &["min", "minimum"]) => 2,
        _ if has_word(heading, &["avg", "average", "mean", "median", "received"]) => 4,
        _ => 3,
    }
}

/// A column, with what its figures have to be multiplied by.
pub struct Figures<'t> {
    quantity: Quantity,
    table: &'t Table<'t>,
    pub column: &'t Column,
    /// The factor to base units, for cells without a unit of their own.
    unit: f64,
    is_round_trip: bool,
    /// The note on how the column is read, and on what was assumed.
    pub note: String,
}

impl Table<'_> {
    fn column_of(&self, quantity: Quantity, context: &str, settings: &Settings) -> Outcome<Option<&Column>> {
        if self.is_matrix {
            let column = &self.columns[0];
            let by_units = Quantity::BOTH.map(|it| it.has_units_in(column));
            let by_name = |text: &str| Quantity::BOTH.map(|it| it.is_named_in(text, true));
            let by_setting = [settings.text("latency_unit")?.is_some(), settings.text("throughput_unit")?.is_some()];
            let mut signs = [by_units, by_name(&column.heading), by_name(context), by_setting].into_iter();
            return Ok(signs.find(|[a, b]| a != b).is_some_and(|signs| signs[quantity as usize]).then_some(column));
        }
        let candidates =
            self.columns.iter().filter(|it| quantity.is_named_in(&it.heading, false) || quantity.has_units_in(it));
        let best = candidates.rev().filter(|it| fitness(&it.heading) > 0).max_by_key(|it| fitness(&it.heading));
        let Some(wanted) = settings.text(&format!("{}_column", quantity.name()))? else { return Ok(best) };
        match self.columns.iter().find(|column| column.heading.eq_ignore_ascii_case(wanted)) {
            None if best.is_some() => Err(Diagnostic::error(format!("the table has no column `{wanted}`"))
                .suggest(wanted, self.columns.iter().map(|it| &it.heading))),
            found => Ok(found),
        }
    }

    /// The column that holds the quantity, with its unit. `None` if the table has no such column.
    pub fn figures(&self, quantity: Quantity, input: &Input, settings: &Settings) -> Outcome<Option<Figures<'_>>> {
        let context = format!("{} {}", input.path.file_stem().unwrap_or_default().to_string_lossy(), self.title);
        let Some(column) = self.column_of(quantity, &context, settings)? else { return Ok(None) };
        let (name, setting) = (quantity.name(), format!("{}_unit", quantity.name()));
        let mut note = if self.is_matrix {
            format!("{name} from the matrix")
        } else {
            format!("{name} from {name}_column={}", column.heading)
        };
        let stated = settings
            .text(&setting)?
            .map(String::from)
            .or(quantity.unit_in(&column.heading, self.is_matrix))
            .or(quantity.unit_in(&context, true));
        let word = stated.clone().unwrap_or(["ms", "bps"][quantity as usize].to_string());
        let unknown =
            || Diagnostic::error(format!("`{word}` is no unit of {name}")).help("write it as ms, us, Mbps or MB/s");
        let unit = quantity.unit(&word).ok_or_else(unknown)?;
        let is_bare = |cell: &Cell| matches!(numbers::split(&cell.text), (number, "") if number.contains(|it| ('1'..='9').contains(&it)));
        let assumes_unit = stated.is_none() && column.cells.iter().any(is_bare);
        note += &match &stated {
            Some(word) => format!(", in {word}"),
            None if assumes_unit => format!(", assuming {setting}={word}"),
            None => String::new(),
        };
        let is_round_trip =
            quantity == Quantity::Latency && is_round_trip([&column.heading, &context], settings, &mut note)?;
        let figures = Figures { quantity, table: self, column, unit, is_round_trip, note };
        // No measured network is as slow as 100 kbps throughout.
        let is_slow = |cell| figures.amount(cell).is_ok_and(|amount| amount.is_none_or(|bytes| bytes < 1e5 / 8.0));
        if assumes_unit && quantity == Quantity::Throughput && column.cells.iter().all(is_slow) {
            let error = Diagnostic::error("the throughputs have no unit, and are too small for bits a second");
            return Err(input.locate(0, error.help("give it in the header, or as in -p throughput_unit=Mbps")));
        }
        Ok(Some(figures))
    }
}

/// Whether the latencies are round trips, by `latency_kind` or else by the heading and title. Adds that to the `note`.
fn is_round_trip(texts: [&str; 2], settings: &Settings, note: &mut String) -> Outcome<bool> {
    let said = texts
        .into_iter()
        .map(|text| match has_word(text, &HALF_WORDS) {
            true => [false, true],
            false => [ROUND_TRIP_WORDS.as_slice(), &ONE_WAY_WORDS].map(|it| has_word(text, it)),
        })
        .find(|[a, b]| a != b);
    let (is_round_trip, words) = match (settings.choice("latency_kind", ["round_trip", "one_way"])?, said) {
        (Some("round_trip"), _) | (None, Some([true, _])) => (true, ", halved as round trips"),
        (Some(_), _) | (None, Some(_)) => (false, ", as one-way times"),
        (None, None) => (true, ", halved, assuming latency_kind=round_trip"),
    };
    *note += words;
    Ok(is_round_trip)
}

impl Figures<'_> {
    /// The cell's one-way seconds, or its bytes a second. `None` for a cell without a figure.
    pub fn amount(&self, cell: &Cell) -> Outcome<Option<f64>> {
        if sheet::is_missing(&cell.text) {
            return Ok(None);
        }
        let (number, unit) = numbers::split(&cell.text);
        let settle = |error: Diagnostic| error.help("say which with -p decimal_mark=point or -p decimal_mark=comma");
        let number = self.table.notation.read(number).map_err(settle)?;
        let unit = if unit.is_empty() { Some(self.unit) } else { self.quantity.unit(unit) };
        let amount =
            number.zip(unit).map(|(number, unit)| number * unit + 0.0).filter(|it| (0.0..f64::INFINITY).contains(it));
        let invalid = || {
            Diagnostic::error(format!("`{}` is no {}", cell.text, self.quantity.name()))
                .help("write 0 or more, or leave the cell empty")
        };
        Ok(Some(amount.ok_or_else(invalid)? / if self.is_round_trip { 2.0 } else { 1.0 }))
    }

    /// A note on the first figure with two readings, if nothing in the file decides between them.
    pub fn assumed_decimal_mark(&self) -> Option<String> {
        let notation = Some(self.table.notation).filter(|notation| !notation.is_certain)?;
        let mut figures = self.column.cells.iter().map(|cell| numbers::split(&cell.text).0);
        let number = figures.find(|number| numbers::has_two_readings(number))?;
        let mark = notation.decimal_mark_of(number)?;
        Some(format!("{} as {}, assuming decimal_mark={}", quoted(number), mark.read(number)?, mark.name()))
    }
}
