//! Where a table's sites and figures stand: in a list of pairs, or in a matrix, below any titles.

use super::list;
use super::matrix::Matrix;
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::formats::settings::Settings;
use crate::formats::tables::numbers::{self, Notation};
use crate::formats::tables::sheet::{self, MOST_TITLE_ROWS, Row, Sheet, offset};
use crate::formats::{Input, check_name, unit_words};

/// A figure from one site to another, as it is written.
pub struct Cell {
    pub sites: [String; 2],
    pub text: String,
    /// The byte offset of the cell's row in the file.
    offset: usize,
    column: usize,
}

/// The figures under one heading.
pub struct Column {
    pub heading: String,
    pub cells: Vec<Cell>,
}

pub struct Table<'t> {
    /// The text of the titles and comments above the header.
    pub title: String,
    pub is_matrix: bool,
    pub columns: Vec<Column>,
    pub notation: Notation,
    /// Notes on where the sites were found, and on rows that were left out.
    pub notes: Vec<String>,
    sheet: Sheet<'t>,
}

impl Cell {
    pub fn new(sites: [&str; 2], row: &Row, column: usize) -> Outcome<Cell> {
        sites.into_iter().try_for_each(check_name)?;
        Ok(Cell { sites: sites.map(String::from), text: sheet::cell(row, column).into(), offset: offset(row), column })
    }
}

pub fn is_unit(word: &str) -> bool {
    unit_words::time(word).or(unit_words::rate(word)).is_some()
}

/// Whether the text is a number, bare or with a unit of time or bandwidth.
pub fn is_figure(text: &str) -> bool {
    let (number, unit) = numbers::split(text);
    numbers::is_number(number) && (unit.is_empty() || is_unit(unit))
}

/// One guess at where a table starts.
pub struct Candidate<'c> {
    pub input: &'c Input,
    pub sheet: &'c Sheet<'c>,
    /// The rows above that start.
    pub titles: &'c [Row],
    /// The table's rows, starting with the header if it has one.
    pub rows: &'c [Row],
}

enum Layout {
    /// A list of pairs, with the columns of senders and of receivers.
    List([usize; 2]),
    Matrix(Matrix),
}

impl Candidate<'_> {
    pub fn locate(&self, row: &Row, column: usize, error: Diagnostic) -> Diagnostic {
        self.input.locate(self.sheet.offset_of_cell(offset(row), column), error)
    }

    /// Refuses a wide header above short rows. Cells that a row leaves out count as empty, so a small file could stand
    /// for a huge table.
    fn check_is_filled(&self) -> Outcome<()> {
        const ALWAYS_HELD: usize = 1_000_000;
        let header = &self.rows[0];
        if header.len().saturating_mul(self.rows.len()) <= ALWAYS_HELD.max(2 * self.input.text.len()) {
            return Ok(());
        }
        let error =
            Diagnostic::error(format!("this row has {} cells, and those below it have far fewer", header.len()));
        Err(self.locate(header, 0, error.help("write a list of pairs, with a header such as `from,to,rtt (ms)`")))
    }

    /// Fails on a row with more than `width` cells, or with the header of a further table.
    pub fn check_rows(&self, width: usize) -> Outcome<()> {
        let names = |row| Row::iter(row).skip(1).filter(|name| !name.is_empty());
        let header: Vec<&str> = names(&self.rows[0]).collect();
        let has_words = header.iter().any(|name| !is_figure(name) && !sheet::is_missing(name));
        for row in &self.rows[1..] {
            sheet::check_width(row, 0, width).map_err(|error| self.locate(row, 0, error))?;
            if has_words && names(row).eq(header.iter().copied()) {
                let error = Diagnostic::error("this row repeats the header, so a second table seems to start here");
                let help = "remove it, or give that table a file of its own, which -p second_table=FILE can add";
                return Err(self.locate(row, 0, error.help(help)));
            }
        }
        Ok(())
    }

    /// The table's layout, if it has one. A matrix whose senders and receivers have little in common is tried only as
    /// the last resort, since titles can look like one.
    fn layout(&self, settings: &Settings, is_last_resort: bool) -> Outcome<Option<Layout>> {
        self.check_is_filled()?;
        if is_last_resort {
            return Ok(Matrix::of_unlike_sides(self).map(Layout::Matrix));
        }
        Ok(match Matrix::find(self, settings)? {
            Some(matrix) => Some(Layout::Matrix(matrix)),
            None => list::site_columns(self, settings)?.map(Layout::List),
        })
    }
}

/// Drops the comments, and gives the text of those above the first other row. With `keeps_header`, the last of those
/// stays, without its `#`, as the header that NumPy and gnuplot would have there.
fn drop_comments(sheet: &mut Sheet, keeps_header: bool) -> String {
    let leading = sheet.rows.iter().take_while(|row| sheet::is_comment(row)).count();
    let text = sheet.rows[..leading].iter().flatten().collect::<Vec<_>>().join(" ");
    if let Some(header) = sheet.rows[..leading].last_mut().filter(|_| keeps_header) {
        let position = header.position().cloned();
        *header = header.iter().map(|cell| cell.trim_start_matches(['#', ' '])).collect();
        header.set_position(position);
    }
    sheet.rows.retain(|row| !sheet::is_comment(row));
    text
}

impl<'t> Table<'t> {
    pub fn locate(&self, input: &Input, cell: &Cell, error: Diagnostic) -> Diagnostic {
        input.locate(self.sheet.offset_of_cell(cell.offset, cell.column), error)
    }

    /// Finds the table in the file. Only the first table has to have the columns that `from_column` and `to_column`
    /// name.
    pub fn read(input: &'t Input, settings: &Settings, is_first: bool) -> Outcome<Table<'t>> {
        let separators = sheet::separators(&input.text);
        for (is_last_resort, keeps_header) in [(false, false), (false, true), (true, false)] {
            for &separator in &separators {
                let mut sheet = Sheet::new(&input.text, separator);
                let comments = drop_comments(&mut sheet, keeps_header);
                for start in 0..sheet.rows.len().min(MOST_TITLE_ROWS) {
                    let (titles, rows) = sheet.rows.split_at(start);
                    let candidate = Candidate { input, sheet: &sheet, titles, rows };
                    let Some(layout) = candidate.layout(settings, is_last_resort)? else { continue };
                    let (columns, notes) = match &layout {
                        Layout::Matrix(matrix) => matrix.read(&candidate)?,
                        Layout::List(sites) => list::read(&candidate, *sites, settings, is_first)?,
                    };
                    let title = titles.iter().flatten().fold(comments, |title, cell| title + " " + cell);
                    let notation = settings.notation()?.unwrap_or_else(|| sheet.notation(rows));
                    let is_matrix = matches!(layout, Layout::Matrix(_));
                    return Ok(Table { title, is_matrix, columns, notation, notes, sheet });
                }
            }
        }
        let error = Diagnostic::error("this is neither a list of pairs nor a square matrix of sites");
        let help = "a list has a header such as `from,to,rtt (ms)`; a matrix has the sites above and to the left";
        Err(input.locate(0, error.help(help)))
    }
}
