//! CSV files as values.

use std::path::Path;

use crate::diagnostic::{Diagnostic, Outcome, counted};
use crate::value::{Shape, Value};
use crate::{syntax, text_file};

const MAX_FILE_BYTES: usize = 200_000_000;

/// A record for each row. Cells are separated by commas, semicolons or tabs, as the header shows.
pub fn read_records(path: &Path) -> Outcome<Value> {
    let text = text_file::read(path, MAX_FILE_BYTES)?;
    let header = text.lines().find(|line| !line.trim().is_empty()).unwrap_or("");
    let unquoted = || header.split('"').step_by(2).flat_map(str::bytes);
    let delimiter =
        [b'\t', b';', b','].into_iter().max_by_key(|it| unquoted().filter(|byte| byte == it).count()).unwrap_or(b',');
    let fault = |row: Option<&csv::Position>, message: String| {
        Diagnostic::error(format!("{}:{}: {message}", path.display(), row.map_or(1, csv::Position::line)))
    };
    let reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes());
    let rows = reader.into_records().map(|row| row.map_err(|error| fault(error.position(), error.to_string())));
    let mut rows = rows.filter(|row| !row.as_ref().is_ok_and(|row| row.iter().all(str::is_empty)));

    let header = rows
        .next()
        .ok_or_else(|| fault(None, "the file is empty".into()).help("its first line names the columns"))??;
    let names: Vec<&str> = header.iter().collect();
    let mut seen = rustc_hash::FxHashSet::default();
    if let Some(name) = names.iter().find(|name| !name.is_empty() && !seen.insert(**name)) {
        return Err(fault(header.position(), format!("two columns are named `{name}`"))
            .help("its first line names the columns"));
    }
    let shape = Shape::of(&names);
    let record = |row: Outcome<csv::StringRecord>| {
        let row = row?;
        if row.len() != names.len() {
            let message = format!("this row has {}, but the header has {}", counted(row.len(), "cell"), names.len());
            return Err(fault(row.position(), message)
                .help("the first line names the columns; quote cells that hold the separator"));
        }
        let cells =
            row.iter().map(|cell| read_cell(cell, delimiter == b';').map_err(|error| fault(row.position(), error)));
        Ok(Value::record(&shape, cells.collect::<Outcome<_>>()?))
    };
    Ok(rows.map(record).collect::<Outcome<Vec<_>>>()?.into())
}

/// Spreadsheets separate with semicolons where the comma is the decimal mark.
fn read_cell(cell: &str, decimal_commas: bool) -> Result<Value, String> {
    if cell.is_empty() {
        return Ok(Value::None);
    }
    let with_point = cell.replacen(',', ".", 1);
    match (syntax::parse_amount(cell), syntax::parse_amount(&with_point)) {
        (Some(amount), _) => Ok(amount),
        (None, Some(amount)) if decimal_commas => Ok(amount),
        (None, Some(_)) => {
            Err(format!("the comma in `{cell}` may mark decimals or thousands; write the number without it"))
        }
        (None, None) => Ok(cell.into()),
    }
}
