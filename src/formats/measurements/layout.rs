//! Where a table's sites and figures stand: in a list of pairs, or in a square matrix, below any titles.

use csv::StringRecord;
use rustc_hash::FxHashSet;

use crate::diagnostic::{Diagnostic, Outcome, counted};
use crate::formats::{Input, check_name, unit_words};
use crate::tables::{self, DecimalMarks};

const MOST_TITLE_ROWS: usize = 30;
const SOURCE_WORDS: [&str; 8] = ["src", "source", "from", "origin", "sender", "client", "a", "1"];
const TARGET_WORDS: [&str; 9] = ["dst", "dest", "destination", "to", "target", "receiver", "server", "b", "2"];

/// A figure from one site to another, as it is written.
pub struct Cell {
    pub sites: [String; 2],
    pub text: String,
    /// Of its row.
    offset: usize,
    column: usize,
}

/// The figures under one heading.
pub struct Column {
    pub heading: String,
    pub cells: Vec<Cell>,
}

pub struct Table {
    /// All that stands above the header.
    pub title: String,
    pub is_matrix: bool,
    pub columns: Vec<Column>,
    pub marks: DecimalMarks,
    delimiter: u8,
}

/// `avgRTT (ms)` has the words `avg`, `RTT` and `ms`, and `site1` has `site` and `1`.
pub fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for piece in text.split(|it: char| !it.is_alphanumeric() && it != '/').filter(|piece| !piece.is_empty()) {
        let letters: Vec<char> = piece.chars().collect();
        let is_unit = unit_words::rate(piece).is_some();
        let goes_on =
            |a: &char, b: &char| is_unit || !(a.is_lowercase() && b.is_uppercase() || a.is_numeric() != b.is_numeric());
        words.extend(letters.chunk_by(goes_on).map(String::from_iter));
    }
    words
}

pub fn has_word(text: &str, wanted: &[&str]) -> bool {
    words(text).iter().any(|word| wanted.iter().any(|it| it.eq_ignore_ascii_case(word)))
}

fn cell(row: &StringRecord, column: usize) -> &str {
    row.get(column).unwrap_or("")
}

fn offset(row: &StringRecord) -> usize {
    row.position().map_or(0, |position| position.byte() as usize)
}

/// Where a cell's text starts, in the row at that offset.
fn offset_of_cell(input: &Input, row: usize, column: usize, delimiter: u8) -> usize {
    let mut is_quoted = false;
    let mut ends = input.text.bytes().enumerate().skip(row).filter(|&(_, byte)| {
        is_quoted ^= byte == b'"';
        byte == delimiter && !is_quoted
    });
    let start = column.checked_sub(1).and_then(|before| ends.nth(before)).map_or(row, |(end, _)| end + 1);
    start + input.text.bytes().skip(start).take_while(|&byte| byte == b' ').count()
}

fn is_figure(text: &str) -> bool {
    let (number, unit) = unit_words::split_number(text);
    number.contains(|it: char| it.is_ascii_digit())
        && (unit.is_empty() || unit_words::time(unit).or(unit_words::rate(unit)).is_some())
}

fn is_matrix(header: &StringRecord, rows: &[StringRecord]) -> bool {
    let row_names: FxHashSet<String> = rows.iter().map(|row| cell(row, 0).to_lowercase()).collect();
    let names: Vec<&str> = header.iter().skip(1).filter(|name| !name.is_empty()).collect();
    names.len() > 1 && 2 * names.iter().filter(|name| row_names.contains(&name.to_lowercase())).count() > names.len()
}

/// The columns of sources and of targets. Of several, the one with most different cells names the sites.
fn site_columns(header: &StringRecord, rows: &[StringRecord]) -> Option<[usize; 2]> {
    let variety = |column: &usize| rows.iter().map(|row| cell(row, *column)).collect::<FxHashSet<_>>().len();
    let holds_figures = |column: &usize| rows.iter().take(100).any(|row| is_figure(cell(row, *column)));
    let named = |wanted: &[&str]| {
        let columns = (0..header.len()).rev().filter(|&column| has_word(&header[column], wanted));
        columns.max_by_key(|column| (!holds_figures(column), variety(column)))
    };
    let mut texts = (0..header.len()).filter(|column| !header[*column].is_empty() && !holds_figures(column));
    let columns = match named(&SOURCE_WORDS).zip(named(&TARGET_WORDS)).filter(|(from, to)| from != to) {
        Some(columns) => columns.into(),
        None => [texts.next()?, texts.next()?],
    };
    let is_heading =
        |column: &usize| !columns.contains(column) && !header[*column].is_empty() && !is_figure(&header[*column]);
    let next_is_data = rows.iter().take(2).any(|row| row.iter().any(is_figure));
    ((0..header.len()).filter(is_heading).any(|column| holds_figures(&column)) && next_is_data).then_some(columns)
}

fn matrix(input: &Input, header: &StringRecord, rows: &[StringRecord], delimiter: u8) -> Outcome<Vec<Column>> {
    let lowered = |names: &mut dyn Iterator<Item = &str>| names.map(str::to_lowercase).collect::<FxHashSet<_>>();
    let (columns, lines) = (lowered(&mut header.iter().skip(1)), lowered(&mut rows.iter().map(|row| cell(row, 0))));
    let unpaired_row =
        rows.iter().map(|row| (row, cell(row, 0))).find(|(_, name)| !columns.contains(&name.to_lowercase()));
    let unpaired_column = header.iter().skip(1).find(|name| !name.is_empty() && !lines.contains(&name.to_lowercase()));
    if let Some((row, name)) = unpaired_row.or(unpaired_column.map(|name| (header, name))) {
        let error =
            Diagnostic::error(format!("the matrix is not square: `{name}` does not have both a row and a column"));
        let start = offset_of_cell(input, offset(row), row.iter().position(|it| it == name).unwrap_or(0), delimiter);
        return Err(input.locate(start, error.help("correct the name, or remove what is no site")));
    }
    let cells = rows.iter().flat_map(|row| {
        let named = header.iter().enumerate().skip(1).filter(|(_, name)| !name.is_empty());
        named.map(move |(column, to)| Cell {
            sites: [cell(row, 0), to].map(String::from),
            text: cell(row, column).into(),
            offset: offset(row),
            column,
        })
    });
    Ok(vec![Column { heading: cell(header, 0).to_string(), cells: cells.collect() }])
}

fn list(input: &Input, header: &StringRecord, mut rows: &[StringRecord], sites: [usize; 2]) -> Outcome<Vec<Column>> {
    let is_unit =
        |text: &str| words(text).iter().any(|word| unit_words::time(word).or(unit_words::rate(word)).is_some());
    let units = rows.first().filter(|row| !row.iter().any(is_figure) && row.iter().any(is_unit));
    rows = &rows[usize::from(units.is_some())..];
    if let Some(row) = rows.iter().find(|row| sites.iter().any(|&column| cell(row, column).is_empty())) {
        let error =
            Diagnostic::error("this row does not name two sites").help("remove it if it is a total or a remark");
        return Err(input.locate(offset(row), error));
    }
    let success = header.iter().position(|heading| has_word(heading, &["success"]));
    let counts = |row: &&StringRecord| success.is_none_or(|column| !has_word(cell(row, column), &["false", "no", "0"]));
    let column = |column: usize| {
        let cell_of = |row| Cell {
            sites: sites.map(|it| cell(row, it).to_string()),
            text: cell(row, column).into(),
            offset: offset(row),
            column,
        };
        let heading =
            units.map_or(header[column].to_string(), |units| format!("{} {}", &header[column], cell(units, column)));
        Column { heading: heading.trim().to_string(), cells: rows.iter().filter(counts).map(cell_of).collect() }
    };
    Ok((0..header.len()).filter(|column| !sites.contains(column)).map(column).collect())
}

/// Cells that a row leaves out count as empty, so a small file could stand for a huge table.
fn check_is_filled(input: &Input, header: &StringRecord, rows: &[StringRecord]) -> Outcome<()> {
    const ALWAYS_HELD: usize = 1_000_000;
    if header.len().saturating_mul(rows.len()) <= ALWAYS_HELD.max(2 * input.text.len()) {
        return Ok(());
    }
    let error = Diagnostic::error(format!("this row has {} cells, and those below it have far fewer", header.len()));
    Err(input.locate(offset(header), error.help("write a list of pairs, with a header such as `from,to,rtt (ms)`")))
}

fn rows_of(input: &Input, delimiter: u8) -> Vec<StringRecord> {
    let rows = tables::reader(&input.text, delimiter).into_records().flatten();
    rows.filter(|row| !row.iter().all(str::is_empty) && !cell(row, 0).starts_with('#')).collect()
}

impl Table {
    pub fn locate(&self, input: &Input, cell: &Cell, error: Diagnostic) -> Diagnostic {
        input.locate(offset_of_cell(input, cell.offset, cell.column, self.delimiter), error)
    }

    pub fn read(input: &Input) -> Outcome<Table> {
        let readings = [b';', b'\t', b','].map(|delimiter| (delimiter, rows_of(input, delimiter)));
        for (start, (delimiter, rows)) in
            (0..MOST_TITLE_ROWS).flat_map(|start| readings.iter().map(move |it| (start, it)))
        {
            let Some((titles, [header, body @ ..])) = rows.split_at_checked(start) else { continue };
            check_is_filled(input, header, body)?;
            let is_matrix = is_matrix(header, body);
            let Some(sites) = (if is_matrix { Some([0, 0]) } else { site_columns(header, body) }) else { continue };
            if let Some(row) = body.iter().find(|row| row.iter().skip(header.len()).any(|cell| !cell.is_empty())) {
                let message =
                    format!("this row has {}, but the header has {}", counted(row.len(), "cell"), header.len());
                return Err(input.locate(
                    offset(row),
                    Diagnostic::error(message).help("with decimal commas, separate cells by semicolons"),
                ));
            }
            for row in body.iter().chain(is_matrix.then_some(header)) {
                let mut names = sites.iter().map(|&column| cell(row, column)).chain(row.iter().filter(|_| is_matrix));
                names.try_for_each(check_name).map_err(|error| input.locate(offset(row), error))?;
            }
            let columns =
                if is_matrix { matrix(input, header, body, *delimiter)? } else { list(input, header, body, sites)? };
            let title = titles.iter().flatten().collect::<Vec<_>>().join(" ");
            return Ok(Table {
                title,
                is_matrix,
                columns,
                marks: DecimalMarks::of(body, *delimiter),
                delimiter: *delimiter,
            });
        }
        let error = Diagnostic::error("this is neither a list of pairs nor a square matrix of sites");
        Err(input.locate(
            0,
            error.help("a list has a header such as `from,to,rtt (ms)`; a matrix has the sites above and to the left"),
        ))
    }
}
