//! CSV files as values.

use std::path::Path;

use csv::StringRecord;
use rustc_hash::FxHashSet;

use crate::diagnostic::{Diagnostic, Outcome, counted};
use crate::env::Meter;
use crate::literal::parse_amount;
use crate::text_file;
use crate::value::{Shape, Value};

const MOST_TITLE_LINES: usize = 5;
/// The memory that reading takes at least.
const BYTES_A_ROW: usize = 200;
const BYTES_A_CELL: usize = 24;

/// A record for each row. Cells are separated by commas, semicolons or tabs, as the header shows.
pub fn read_records(path: &Path, meter: &Meter) -> Outcome<Value> {
    let text = text_file::read(path, text_file::MAX_DATA_BYTES)?;
    let fault = |row: Option<&csv::Position>, message: String| {
        Diagnostic::error(format!("{}:{}: {message}", path.display(), row.map_or(1, csv::Position::line)))
    };
    let (delimiter, table) = delimiter(&text);
    let count = |wanted: u8| table.bytes().filter(|byte| *byte == wanted).count();
    meter.afford(count(b'\n') * BYTES_A_ROW + count(delimiter) * BYTES_A_CELL + table.len())?;
    let rows: Result<Vec<_>, _> = reader(table, delimiter).into_records().collect();
    let mut rows = rows.map_err(|error| fault(error.position(), error.to_string()))?;
    rows.retain(|row| !row.iter().all(str::is_empty));

    const HEADER_HELP: &str = "the first line names the columns; remove any title above it";
    let (header, rows) = rows.split_first().ok_or_else(|| fault(None, "the file is empty".into()).help(HEADER_HELP))?;
    if is_title(header, rows) {
        let message = format!("`{}` seems to be a title, not the names of the columns", &header[0]);
        return Err(fault(header.position(), message).help(HEADER_HELP));
    }
    // Separators at the ends of lines make columns with neither a name nor a value.
    let filled: FxHashSet<usize> = filled_cells(rows).map(|(column, _)| column).collect();
    let is_used = |column: &usize| !header[*column].is_empty() || filled.contains(column);
    let columns: Vec<usize> = (0..header.len()).filter(is_used).collect();
    let names: Vec<&str> = columns.iter().map(|column| &header[*column]).collect();
    let mut seen = FxHashSet::default();
    if let Some(name) = names.iter().find(|name| !seen.insert(**name)) {
        let message = if name.is_empty() {
            "several columns have no name".into()
        } else {
            format!("two columns are named `{name}`")
        };
        return Err(fault(header.position(), message).help(HEADER_HELP));
    }
    if let Some(row) = units_row(rows) {
        return Err(fault(row.position(), "this row holds units, not data".into()).help(
            "remove it, and write each unit after its number, as in `90s`, or in the code that reads the column",
        ));
    }
    if let Some((row, label)) = rows.iter().find_map(|row| Some((row, summary_label(row)?))) {
        return Err(fault(row.position(), format!("the row `{label}` seems to sum up others"))
            .help("remove it, or give it another name if it is data"));
    }
    let (shape, marks) = (Shape::of(&names), DecimalMarks::of(rows, delimiter));
    let record = |row: &StringRecord| {
        if row.len() <= columns.last().copied().unwrap_or(0) || row.iter().skip(header.len()).any(|it| !it.is_empty()) {
            let message = format!("this row has {}, but the header has {}", counted(row.len(), "cell"), header.len());
            return Err(fault(row.position(), message)
                .help("the first line names the columns; quote cells that hold the separator"));
        }
        let cells =
            columns.iter().map(|column| marks.read(&row[*column]).map_err(|error| fault(row.position(), error)));
        Ok(Value::record(&shape, cells.collect::<Outcome<_>>()?))
    };
    Ok(rows.iter().map(record).collect::<Outcome<Vec<_>>>()?.into())
}

/// Takes rows of any length, with no header, and trims their cells.
pub fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes())
}

/// Each with its column.
fn filled_cells(rows: &[StringRecord]) -> impl Iterator<Item = (usize, &str)> {
    rows.iter().flat_map(|row| row.iter().enumerate()).filter(|(_, cell)| !cell.is_empty())
}

/// Whether the cell is a number or quantity, with either decimal mark.
fn is_amount(cell: &str) -> bool {
    amount(&cell.replacen(',', ".", 1)).is_some()
}

/// Whether the first of the rows that reach further to the right than the `header` reads like a header itself.
fn is_title(header: &StringRecord, rows: &[StringRecord]) -> bool {
    let width = |row: &StringRecord| row.len() - row.iter().rev().take_while(|cell| cell.is_empty()).count();
    let names_only = |row: &&StringRecord| !row.iter().any(is_amount);
    let own = width(header);
    rows.iter().take(MOST_TITLE_LINES).take_while(names_only).any(|row| width(row) > own)
}

/// The first row, if it has text above columns of amounts, no amount itself, and no name above the other columns.
fn units_row(rows: &[StringRecord]) -> Option<&StringRecord> {
    let (first, rest) = rows.split_first()?;
    if first.iter().any(is_amount) {
        return None;
    }
    // By column; None while it has no cell.
    let mut only_amounts = vec![None; first.len()];
    for (column, cell) in filled_cells(rest).filter(|(column, _)| *column < first.len()) {
        only_amounts[column] = Some(only_amounts[column] != Some(false) && is_amount(cell));
    }
    let holds_amounts = |column: usize| only_amounts[column] == Some(true);
    let (units, others): (Vec<_>, Vec<_>) =
        first.iter().enumerate().filter(|(_, cell)| !cell.is_empty()).partition(|(column, _)| holds_amounts(*column));
    let is_name = |cell: &str| cell.starts_with(char::is_alphanumeric);
    (!units.is_empty() && !others.iter().any(|(_, cell)| is_name(cell))).then_some(first)
}

/// The word with which a row of totals or averages opens, if only amounts follow it.
fn summary_label(row: &StringRecord) -> Option<&str> {
    const LABELS: [&str; 7] = ["total", "totals", "subtotal", "grand total", "sum", "average", "mean"];
    let mut cells = row.iter().filter(|cell| !cell.is_empty());
    let label =
        cells.next().filter(|cell| LABELS.iter().any(|it| it.eq_ignore_ascii_case(cell.trim_end_matches(':'))))?;
    let mut rest = cells.peekable();
    (rest.peek().is_some() && rest.all(is_amount)).then_some(label)
}

/// The separator, and the text without a spreadsheet's `sep=` line that names it.
fn delimiter(text: &str) -> (u8, &str) {
    if let Some([named, b'\r' | b'\n', ..]) = text.strip_prefix("sep=").map(str::as_bytes) {
        return (*named, &text["sep=;".len()..]);
    }
    let commonest = |line: &str| {
        let count = |wanted: &u8| line.split('"').step_by(2).flat_map(str::bytes).filter(|it| it == wanted).count();
        [b'\t', b';', b','].into_iter().filter(|it| count(it) > 0).max_by_key(count)
    };
    let mut lines = text.lines().filter(|line| !line.trim().is_empty());
    // A title shows none, so one that the rows below it share counts too.
    let of_header = lines.next().and_then(commonest);
    let shared = |found: &u8| text.trim_end().lines().next_back().is_some_and(|last| last.contains(char::from(*found)));
    (of_header.or_else(|| lines.take(MOST_TITLE_LINES).find_map(commonest).filter(shared)).unwrap_or(b','), text)
}

/// Which marks stand for decimals in a file. A number that another reading would make 1000 times larger is refused.
pub struct DecimalMarks {
    point: bool,
    comma: bool,
}

/// Whether the cell starts like `1.200` or `35,000`.
fn may_group_thousands(cell: &str, mark: char) -> bool {
    let Some((before, after)) = cell.trim_start_matches(['-', '+']).split_once(mark) else { return false };
    (1..=3).contains(&before.len())
        && !before.starts_with('0')
        && after.bytes().take_while(u8::is_ascii_digit).count() == 3
}

/// A space may stand before the unit. Digits that start with 0, such as `007`, are a name. `25%` is 0.25.
fn amount(cell: &str) -> Option<Value> {
    if let Some(number) = cell.strip_suffix('%').filter(|number| !number.contains('%')) {
        return match amount(number.trim_end())? {
            Value::Int(percent) => Some(Value::Float(percent as f64 / 100.0)),
            Value::Float(percent) => Some(Value::Float(percent / 100.0)),
            _ => None,
        };
    }
    if cell.starts_with('0') && cell.as_bytes().get(1).is_some_and(u8::is_ascii_digit) {
        return None;
    }
    match cell.split_once([' ', '\u{a0}']) {
        Some((number, unit)) if unit.starts_with(char::is_alphabetic) => parse_amount(&[number, unit].concat()),
        _ => parse_amount(cell),
    }
}

impl DecimalMarks {
    /// Spreadsheets separate with semicolons where the comma is the decimal mark.
    pub fn of(rows: &[StringRecord], delimiter: u8) -> DecimalMarks {
        let is_shown = |mark: char| {
            let is_decimal =
                |cell: &str| !may_group_thousands(cell, mark) && amount(&cell.replacen(mark, ".", 1)).is_some();
            rows.iter().flatten().any(|cell| cell.contains(mark) && is_decimal(cell))
        };
        let (point, comma) = (is_shown('.'), delimiter != b',' && is_shown(','));
        DecimalMarks { point: point || (delimiter != b';' && !comma), comma: comma || (delimiter == b';' && !point) }
    }

    pub fn read(&self, cell: &str) -> Result<Value, String> {
        if cell.is_empty() {
            return Ok(Value::None);
        }
        let unclear =
            |mark| format!("the {mark} in `{cell}` may mark decimals or thousands; write the number without it");
        match (amount(cell), cell.contains(',').then(|| amount(&cell.replacen(',', ".", 1))).flatten()) {
            (Some(_), _) if (self.comma || !self.point) && may_group_thousands(cell, '.') => Err(unclear("point")),
            (Some(amount), _) => Ok(amount),
            (None, Some(amount)) if self.comma && !(self.point && may_group_thousands(cell, ',')) => Ok(amount),
            (None, Some(_)) => Err(unclear("comma")),
            (None, None) => Ok(cell.into()),
        }
    }
}
