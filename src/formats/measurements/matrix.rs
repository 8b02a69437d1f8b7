//! A matrix with a row for each sender and a column for each receiver.

use rustc_hash::FxHashSet;

use super::figures::Quantity;
use super::layout::{Candidate, Cell, Column, is_figure, is_unit};
use super::sites::key;
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::formats::settings::Settings;
use crate::formats::tables::numbers::{self, DecimalMark};
use crate::formats::tables::sheet::{self, Row, cell, is_missing, width};
use crate::formats::unit_words::{has_word, words};
use crate::formats::{listed, quoted};

/// Labels of rows or columns that name a statistic and no site. [`sheet::is_summary`] knows those of totals.
const STATISTICS: [&str; 8] = ["min", "minimum", "max", "maximum", "avg", "median", "count", "stddev"];

/// Where a matrix has the names of its sites.
#[derive(Clone, Copy, PartialEq)]
pub enum Matrix {
    AboveAndLeft,
    /// Above and to the left, but with no cell in the corner, as R writes it.
    WithoutCorner,
    Above,
    Left,
    Nowhere,
}

/// Whether the cell is a figure, or a mark for a missing one.
fn is_entry(cell: &str) -> bool {
    is_figure(cell) || is_missing(cell)
}

fn is_statistic(name: &str) -> bool {
    sheet::is_summary(name) || STATISTICS.iter().any(|word| word.eq_ignore_ascii_case(name))
}

fn names_quantity(text: &str) -> bool {
    Quantity::BOTH.iter().any(|quantity| quantity.is_named_in(text, true))
}

/// Whether the rows, after `skipped` columns, are a square of figures whose diagonal could be that of each site to
/// itself: empty, or the least or the greatest of its row.
fn is_square(rows: &[Row], skipped: usize) -> bool {
    let amount = |cell: &str| {
        let number = numbers::split(cell).0;
        DecimalMark::Point.read(number).or(DecimalMark::Comma.read(number))
    };
    let has_diagonal = |side: fn(&f64, &f64) -> bool| {
        rows.iter().zip(skipped..).all(|(row, own)| {
            let mut amounts = row.iter().skip(skipped).filter_map(amount).filter(|other| *other > 0.0);
            amount(cell(row, own)).is_none_or(|own| own == 0.0 || amounts.all(|other| side(&own, &other)))
        })
    };
    let fits = |row: &Row| width(row) <= skipped + rows.len() && row.iter().skip(skipped).all(is_entry);
    rows.len() > 1
        && rows.iter().any(|row| row.len() >= skipped + rows.len())
        && rows.iter().all(fits)
        && (has_diagonal(f64::le) || has_diagonal(f64::ge))
}

/// Whether most of the `names` also head a row.
fn head_rows<'n>(names: impl Iterator<Item = &'n str>, rows: &[Row]) -> bool {
    let names: Vec<String> = names.filter(|name| !name.is_empty()).map(key).collect();
    let senders: FxHashSet<String> = rows.iter().take(4 * names.len()).map(|row| key(cell(row, 0))).collect();
    names.len() > 1 && 2 * names.iter().filter(|name| senders.contains(*name)).count() > names.len()
}

/// Whether the names are numbers that count up by one from 0 or 1, as the numbers of ranks do.
fn count_up<'n>(names: impl Iterator<Item = &'n str>) -> bool {
    let numbers: Option<Vec<u32>> = names.filter(|name| !name.is_empty()).map(|name| name.parse().ok()).collect();
    numbers.is_some_and(|all| all.first() <= Some(&1) && all.is_sorted_by(|a, b| a.checked_add(1) == Some(*b)))
}

impl Matrix {
    /// The matrix that starts at the first row, if one does.
    pub fn find(table: &Candidate, settings: &Settings) -> Outcome<Option<Matrix>> {
        let (first, rest) = (&table.rows[0], &table.rows[1..]);
        let names = || first.iter().skip(1);
        let has_names_twice = head_rows(names(), rest);
        if has_names_twice && !names().all(is_entry) {
            let lacks_corner = head_rows(first.iter(), rest) && rest.iter().any(|row| width(row) == first.len() + 1);
            let lacks_corner = lacks_corner && key(&first[0]) == key(cell(&rest[0], 0));
            return Ok(Some(if lacks_corner { Matrix::WithoutCorner } else { Matrix::AboveAndLeft }));
        }
        // With few names to go by, the rest of a larger table must not pass for a whole one.
        let is_title = |row: &Row| {
            row.iter().filter(|cell| is_figure(cell)).count() < 2
                && row.iter().filter(|cell| !cell.is_empty()).count() < width(first).max(2)
        };
        if !table.titles.iter().all(is_title) {
            return Ok(None);
        }
        // A symmetric matrix repeats its first row in its first column, just as one with numbers for names does.
        let seems_named = !is_entry(&first[0])
            || count_up(names())
            || (!is_figure(&first[0]) && names().all(|name| name.bytes().all(|it| it.is_ascii_digit())));
        let first_row = settings.choice("first_row", ["names", "figures"])?;
        Ok(if has_names_twice && first_row.map_or(seems_named, |it| it == "names") {
            Some(Matrix::AboveAndLeft)
        } else if is_square(table.rows, 0) {
            Some(Matrix::Nowhere)
        } else if is_square(table.rows, 1) && table.rows.iter().all(|row| !is_entry(&row[0])) {
            Some(Matrix::Left)
        } else {
            let corner = usize::from(first[0].is_empty() || names_quantity(&first[0]));
            let sites = || first.iter().skip(corner);
            let is_header = width(first) == corner + rest.len()
                && (!sites().any(is_figure) || count_up(sites()))
                && sites().all(|name| !names_quantity(name) && !is_statistic(name));
            (is_header && is_square(rest, 0)).then_some(Matrix::Above)
        })
    }

    /// The matrix that starts at the first row, if its receivers are mostly not among its senders.
    pub fn of_unlike_sides(table: &Candidate) -> Option<Matrix> {
        let [header, next, ..] = table.rows else { return None };
        let names = || header.iter().skip(1).filter(|name| !name.is_empty());
        let senders: FxHashSet<String> = table.rows[1..].iter().map(|row| key(cell(row, 0))).collect();
        let is_corner = header[0].is_empty() || names_quantity(&header[0]) || has_word(&header[0], &["from", "to"]);
        let is_matrix = (is_corner || names().any(|name| senders.contains(&key(name))))
            && names().all(|name| !is_entry(name) && !names_quantity(name))
            && names().count() >= width(next) - 1
            && !is_entry(&next[0])
            && next.iter().skip(1).all(is_entry)
            && next.iter().any(is_figure);
        is_matrix.then_some(Matrix::AboveAndLeft)
    }

    /// Reads the matrix. Gives all its figures as one column, and the notes.
    pub fn read(self, table: &Candidate) -> Outcome<(Vec<Column>, Vec<String>)> {
        let first = &table.rows[0];
        let rows = &table.rows[usize::from(!matches!(self, Matrix::Left | Matrix::Nowhere))..];
        let (units, rows) = match rows.split_first() {
            Some((row, rest)) if is_of_one_unit(row) => (&row[1], rest),
            _ => ("", rows),
        };
        let skipped = usize::from(!matches!(self, Matrix::Above | Matrix::Nowhere));
        let has_corner = self == Matrix::AboveAndLeft || (self == Matrix::Above && width(first) > rows.len());
        let corner = usize::from(has_corner);
        let above = || first.iter().skip(corner).map(String::from).collect::<Vec<_>>();
        let left = || rows.iter().map(|row| cell(row, 0).to_string()).collect::<Vec<_>>();
        let numbered = || (0..rows.len()).map(|site| site.to_string()).collect::<Vec<_>>();
        let (senders, mut receivers, note) = match self {
            Matrix::AboveAndLeft if is_entry(&first[0]) && first.iter().skip(1).all(is_entry) => {
                (left(), above(), Some("the numbers above and to the left as sites, assuming first_row=names"))
            }
            Matrix::AboveAndLeft | Matrix::WithoutCorner => (left(), above(), None),
            Matrix::Above => (above(), above(), Some("the rows have no names, so they follow the columns' order")),
            Matrix::Left => (left(), left(), Some("the columns have no names, so they follow the rows' order")),
            Matrix::Nowhere => (numbered(), numbered(), Some("sites numbered from 0, assuming first_row=figures")),
        };
        table.check_rows(skipped + receivers.len())?;
        let mut notes = Vec::from_iter(note.map(String::from));
        if matches!(self, Matrix::AboveAndLeft | Matrix::WithoutCorner) {
            let remarks = drop_remarks(&mut receivers, rows);
            notes.extend(listed(remarks).map(|names| format!("columns not used: {names}")));
            notes.extend(one_sided_sites(table, rows, &receivers, corner)?);
        }
        let mut cells = Vec::new();
        for (row, from) in rows.iter().zip(&senders) {
            for (to, column) in receivers.iter().zip(skipped..) {
                if !to.is_empty() {
                    cells.push(Cell::new([from, to], row, column).map_err(|error| table.locate(row, 0, error))?);
                } else if is_figure(cell(row, column)) {
                    let error = Diagnostic::error("this figure's column has no name");
                    return Err(table.locate(row, column, error.help("name its site, or remove it")));
                }
            }
        }
        let heading = format!("{} ({units})", if has_corner { &first[0] } else { "" });
        Ok((vec![Column { heading, cells }], notes))
    }
}

/// Whether the row has one and the same unit under every site.
fn is_of_one_unit(row: &Row) -> bool {
    let unit = cell(row, 1);
    matches!(words(unit).as_slice(), [word] if is_unit(word))
        && row.iter().take(width(row)).skip(1).all(|it| it == unit)
}

/// Blanks the names of the columns of remarks, which have words, no figure and no row of that name. Gives the names.
fn drop_remarks(receivers: &mut [String], rows: &[Row]) -> Vec<String> {
    let senders: FxHashSet<String> = rows.iter().map(|row| key(cell(row, 0))).collect();
    let holds_words = |column: usize| {
        let cells = || rows.iter().map(|row| cell(row, column));
        !cells().any(is_figure) && !cells().all(is_missing)
    };
    let named = receivers.iter_mut().zip(1..).filter(|(name, _)| !name.is_empty() && !senders.contains(&key(name)));
    named.filter(|(_, column)| holds_words(*column)).map(|(name, _)| std::mem::take(name)).collect()
}

/// Notes on the sites that have a row or a column, but not both. Fails on such a name that seems to be no site.
fn one_sided_sites(table: &Candidate, rows: &[Row], names: &[String], corner: usize) -> Outcome<Vec<String>> {
    let header = &table.rows[0];
    let senders: Vec<(&Row, usize)> = rows.iter().map(|row| (row, 0)).collect();
    let receivers: Vec<_> =
        (corner..header.len()).filter(|it| !names[*it - corner].is_empty()).map(|it| (header, it)).collect();
    let mut notes = Vec::new();
    for (own, others, side) in
        [(&senders, &receivers, "a row but no column"), (&receivers, &senders, "a column but no row")]
    {
        let others: FxHashSet<String> = others.iter().map(|(row, column)| key(&row[*column])).collect();
        let lone: Vec<_> = own.iter().filter(|(row, column)| !others.contains(&key(&row[*column]))).collect();
        for &&(row, column) in &lone {
            let name = &row[column];
            if is_entry(name) || is_statistic(name) || (row != header && !row.iter().any(is_figure)) {
                let message = format!("the matrix is not square: {} has {side}, and seems to be no site", quoted(name));
                let error = Diagnostic::error(message).help("correct the name, or remove what is no site");
                return Err(table.locate(row, column, error));
            }
        }
        let names = listed(lone.iter().map(|(row, column)| &row[*column]));
        notes.extend(names.map(|names| format!("sites with {side}: {names}")));
    }
    Ok(notes)
}
