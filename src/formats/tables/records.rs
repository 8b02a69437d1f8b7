//! `read_csv`: a CSV file as a list of records.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::numbers::{self, DecimalMark, Notation};
use super::sheet::{self, Row, Sheet};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::text_file;
use crate::lang::env::Meter;
use crate::lang::literal::parse_amount;
use crate::lang::user_files;
use crate::lang::value::{Shape, Value};

const MOST_TITLE_LINES: usize = 5;
/// The least memory that reading takes for each row.
const BYTES_A_ROW: usize = 200;
/// The least memory that reading takes for each cell.
const BYTES_A_CELL: usize = 24;

/// A record for each row. A script gets no note on how its file was read, so rows that are no data are refused.
pub fn read_records(path: &Path, meter: &Meter) -> Outcome<Value> {
    let text = user_files::read(path, text_file::MAX_DATA_BYTES)?;
    let locate = |row: Option<&Row>, error: Diagnostic| {
        error.prefix(&format!("{}:{}: ", path.display(), row.and_then(Row::position).map_or(1, csv::Position::line)))
    };
    let fault = |row: &Row, message: String| locate(Some(row), Diagnostic::error(message));
    let separator = sheet::separators(&text)[0];
    let count = |wanted: u8| text.bytes().filter(|byte| *byte == wanted).count();
    meter.afford(count(b'\n') * BYTES_A_ROW + count(separator) * BYTES_A_CELL + text.len())?;
    let sheet = Sheet::new(&text, separator);

    const HEADER_HELP: &str = "the first line names the columns; remove any title above it";
    let empty = || locate(None, Diagnostic::error("the file is empty").help(HEADER_HELP));
    let (header, rows) = sheet.rows.split_first().ok_or_else(empty)?;
    if is_title(header, rows) {
        let message = format!("`{}` seems to be a title, not the names of the columns", &header[0]);
        return Err(fault(header, message).help(HEADER_HELP));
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
        return Err(fault(header, message).help(HEADER_HELP));
    }
    if let Some(row) = units_row(rows) {
        return Err(fault(row, "this row holds units, not data".into()).help(
            "remove it, and write each unit after its number, as in `90s`, or in the code that reads the column",
        ));
    }
    if let Some((row, label)) = rows.iter().find_map(|row| Some((row, summary_label(row)?))) {
        return Err(fault(row, format!("the row `{label}` seems to sum up others"))
            .help("remove it, or give it another name if it is data"));
    }
    let cells = Cells::of(&sheet, rows);
    // Among words alone, a row like the header may be data.
    let repeated = rows.iter().find(|row| *row == header && !row.iter().any(is_amount));
    if let Some(row) = repeated.filter(|_| rows.iter().flatten().any(is_amount)) {
        return Err(fault(row, "this row repeats the header".into()).help("remove it, or split the file here"));
    }
    let (shape, least) = (Shape::of(&names), columns.last().map_or(1, |last| last + 1));
    let record = |row: &Row| {
        sheet::check_width(row, least, header.len())?;
        let values = columns.iter().map(|&column| cells.read(&row[column], column));
        Ok(Value::record(&shape, values.collect::<Outcome<_>>()?))
    };
    let records = rows.iter().map(|row| record(row).map_err(|error| locate(Some(row), error)));
    Ok(records.collect::<Outcome<Vec<_>>>()?.into())
}

/// The cells that are not empty, each with its column.
fn filled_cells(rows: &[Row]) -> impl Iterator<Item = (usize, &str)> {
    rows.iter().flat_map(|row| row.iter().enumerate()).filter(|(_, cell)| !cell.is_empty())
}

/// Whether the cell is a number or quantity, with either decimal mark.
fn is_amount(cell: &str) -> bool {
    let (number, unit) = numbers::split(cell);
    let is_read_with = |mark: DecimalMark| mark.spell(number).is_some_and(|plain| amount(&plain, unit).is_some());
    amount(cell, "").is_some()
        || (numbers::is_number(number) && (is_read_with(DecimalMark::Point) || is_read_with(DecimalMark::Comma)))
}

/// Whether the first of the rows that reach further to the right than the `header` reads like a header itself.
fn is_title(header: &Row, rows: &[Row]) -> bool {
    let names_only = |row: &&Row| !row.iter().any(is_amount);
    let own = sheet::width(header);
    rows.iter().take(MOST_TITLE_LINES).take_while(names_only).any(|row| sheet::width(row) > own)
}

/// The first row, if it has text above columns of amounts, no amount itself, and no name above the other columns.
fn units_row(rows: &[Row]) -> Option<&Row> {
    let (first, rest) = rows.split_first()?;
    if first.iter().any(is_amount) {
        return None;
    }
    // For each column, whether all its cells are amounts; `None` while it has no cell.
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
fn summary_label(row: &Row) -> Option<&str> {
    let mut cells = row.iter().filter(|cell| !cell.is_empty());
    let label = cells.next().filter(|cell| sheet::is_summary(cell))?;
    let mut rest = cells.peekable();
    (rest.peek().is_some() && rest.all(is_amount)).then_some(label)
}

/// The value of a number, as gcs spells it, with its unit. Digits that start with 0, such as `007`, are a name and have
/// none. `25%` is 0.25.
fn amount(number: &str, unit: &str) -> Option<Value> {
    if number.starts_with('0') && number.as_bytes().get(1).is_some_and(u8::is_ascii_digit) {
        return None;
    }
    match unit {
        "%" => match parse_amount(number)? {
            Value::Int(percent) => Some(Value::Float(percent as f64 / 100.0)),
            Value::Float(percent) => Some(Value::Float(percent / 100.0)),
            _ => None,
        },
        _ if unit.is_empty() || unit.starts_with(char::is_alphabetic) => parse_amount(&[number, unit].concat()),
        _ => None,
    }
}

/// Turns cells into values, with what that needs to know of the rest of the file.
struct Cells<'r> {
    notation: Notation,
    separator: u8,
    /// The columns with at least as many texts as amounts.
    with_text: FxHashSet<usize>,
    /// All cells with letters beyond ASCII.
    accented: FxHashSet<&'r str>,
}

impl<'r> Cells<'r> {
    fn of(sheet: &Sheet, rows: &'r [Row]) -> Self {
        let mut lead_of_text = FxHashMap::default();
        for (column, cell) in filled_cells(rows).filter(|(_, cell)| !sheet::is_missing(cell)) {
            *lead_of_text.entry(column).or_insert(0) += if is_amount(cell) { -1 } else { 1 };
        }
        let with_text = lead_of_text.into_iter().filter(|(_, lead)| *lead >= 0).map(|(column, _)| column).collect();
        let accented = rows.iter().flatten().filter(|cell| !cell.is_ascii()).collect();
        Cells { notation: sheet.notation(rows), separator: sheet.separator, with_text, accented }
    }

    fn read(&self, cell: &str, column: usize) -> Outcome<Value> {
        if cell.is_empty() {
            return Ok(Value::None);
        }
        if !is_amount(cell) {
            return Ok(self.text(cell));
        }
        let (number, unit) = numbers::split(cell);
        let marks = number.chars().filter(|it| !it.is_ascii_digit() && !"+-−eE_".contains(*it)).count();
        // Beside words, `100,200,300` is a list and `555 123` a label.
        if self.with_text.contains(&column) && (marks > 1 || (marks == 1 && !number.contains(['.', ',']))) {
            return Ok(self.text(cell));
        }
        // `1.200.300` is a version, unless decimals have commas.
        if number.matches('.').count() > 1 && self.notation.decimal_mark_of(number) != Some(DecimalMark::Comma) {
            return Ok(self.text(cell));
        }
        // Between commas, `"1,5"` may as well be a list.
        if self.separator == b',' && marks == 1 && number.contains(',') && !numbers::has_two_readings(number) {
            return Err(numbers::unclear(number).help("write a decimal point, or separate cells by semicolons"));
        }
        let value = self.notation.spell(number)?.and_then(|plain| amount(&plain, unit));
        Ok(value.or_else(|| amount(cell, "")).unwrap_or_else(|| self.text(cell)))
    }

    /// The cell as a string. Where a file has one text with its accents both composed and apart, all get them composed.
    fn text(&self, cell: &str) -> Value {
        let composed = (!is_nfc(cell)).then(|| cell.nfc().collect::<String>());
        composed.as_deref().filter(|it| self.accented.contains(it)).unwrap_or(cell).into()
    }
}
