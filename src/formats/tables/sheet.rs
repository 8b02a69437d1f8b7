//! The rows and cells of a CSV file, and the rows that are no data: titles, units, comments and totals.

use std::cmp::Reverse;

use super::numbers::{self, Notation};
use crate::base::diagnostic::{Diagnostic, Outcome, counted};

/// A row of trimmed cells.
pub type Row = csv::StringRecord;

/// The most rows that may stand above a header.
pub const MOST_TITLE_ROWS: usize = 30;

pub struct Sheet<'t> {
    text: &'t str,
    pub separator: u8,
    /// The rows that are not empty.
    pub rows: Vec<Row>,
}

/// The separator that a spreadsheet names in a first line such as `sep=;`.
fn declared_separator(text: &str) -> Option<u8> {
    match text.strip_prefix("sep=")?.as_bytes() {
        [named, b'\r' | b'\n', ..] => Some(*named),
        _ => None,
    }
}

fn rows_of(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
    // Rows of any length, cut from a string, have no errors.
    let rows = builder.from_reader(text.as_bytes()).into_records().flatten();
    rows.skip(usize::from(declared_separator(text).is_some())).filter(|row| !row.iter().all(str::is_empty))
}

/// The separators that the text may have, the likeliest first: the one that splits the longest run of its first rows.
pub fn separators(text: &str) -> Vec<u8> {
    if let Some(named) = declared_separator(text) {
        return vec![named];
    }
    let mut separators = vec![b',', b';', b'\t'];
    separators.sort_by_cached_key(|&separator| {
        let widths: Vec<usize> = rows_of(text, separator).take(4 * MOST_TITLE_ROWS).map(|row| row.len()).collect();
        let run = widths.split(|&width| width == 1).map(<[usize]>::len).max();
        let is_stray = widths.first() == Some(&1) && widths.last() == Some(&1) && run < Some(2);
        Reverse((run.filter(|&run| run > 0 && !is_stray), widths.first().copied()))
    });
    separators
}

impl<'t> Sheet<'t> {
    pub fn new(text: &'t str, separator: u8) -> Sheet<'t> {
        Sheet { text, separator, rows: rows_of(text, separator).collect() }
    }

    pub fn notation(&self, rows: &[Row]) -> Notation {
        Notation::of(rows.iter().flatten(), Some(self.separator))
    }

    /// Where a cell's text starts, in the row at that offset.
    pub fn offset_of_cell(&self, row: usize, column: usize) -> usize {
        let mut is_quoted = false;
        let mut ends = self.text.bytes().enumerate().skip(row).filter(|&(_, byte)| {
            is_quoted ^= byte == b'"';
            byte == self.separator && !is_quoted
        });
        let start = column.checked_sub(1).and_then(|before| ends.nth(before)).map_or(row, |(end, _)| end + 1);
        start + self.text.bytes().skip(start).take_while(|byte| b" \r\n".contains(byte)).count()
    }
}

/// The cell's text, which is empty beyond the row's end.
pub fn cell(row: &Row, column: usize) -> &str {
    row.get(column).unwrap_or("")
}

/// The byte offset of the row in the file.
pub fn offset(row: &Row) -> usize {
    row.position().map_or(0, |position| position.byte() as usize)
}

/// The number of the row's cells, without the empty ones at its end.
pub fn width(row: &Row) -> usize {
    row.len() - row.iter().rev().take_while(|cell| cell.is_empty()).count()
}

pub fn is_comment(row: &Row) -> bool {
    cell(row, 0).starts_with('#')
}

/// Whether the cell says that there is no figure.
pub fn is_missing(cell: &str) -> bool {
    const MARKS: [&str; 14] =
        ["", "-", "--", "–", "—", "?", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none", "timeout"];
    MARKS.iter().any(|mark| mark.eq_ignore_ascii_case(cell))
}

/// Whether the cell labels a row or column of totals or averages.
pub fn is_summary(cell: &str) -> bool {
    const LABELS: [&str; 7] = ["total", "totals", "subtotal", "grand total", "sum", "average", "mean"];
    LABELS.iter().any(|label| label.eq_ignore_ascii_case(cell.trim_end_matches(':')))
}

/// Fails unless the row has at least `least` cells, and none filled beyond the `most` of its header.
pub fn check_width(row: &Row, least: usize, most: usize) -> Outcome<()> {
    if row.len() >= least && width(row) <= most {
        return Ok(());
    }
    Err(Diagnostic::error(format!("this row has {}, but the header has {most}", counted(row.len(), "cell")))
        .help("quote cells that hold the separator; with decimal commas, separate cells by semicolons"))
}

/// The names of the columns, each with its unit if a row of units follows the header; and the rows of data.
pub fn headings<'r>(header: &Row, rows: &'r [Row], has_unit: impl Fn(&str) -> bool) -> (Vec<String>, &'r [Row]) {
    let has_number = |cell: &str| numbers::is_number(numbers::split(cell).0);
    let units = rows.first().filter(|row| !row.iter().any(has_number) && row.iter().any(&has_unit));
    let heading = |(column, name)| format!("{name} {}", units.map_or("", |row| cell(row, column))).trim().to_string();
    (header.iter().enumerate().map(heading).collect(), &rows[usize::from(units.is_some())..])
}
