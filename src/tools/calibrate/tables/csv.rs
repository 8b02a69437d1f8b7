//! CSV files: sizes with times or bandwidths, and optionally columns that say what was timed.

use super::columns::{Column, Role, unit_named};
use super::reading::{Figure, Reading, Stated};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::formats::input::Input;
use crate::formats::listed;
use crate::formats::tables::numbers;
use crate::formats::tables::sheet::{self, MOST_TITLE_ROWS, Row, Sheet};
use crate::tools::calibrate::measurement::{Operation, OverRanks, Series};

const HEADER_HELP: &str = "a line names the columns, as in `size (B),time (us)` or `size (B),bandwidth (MB/s)`";

fn is_amount(cell: &str) -> bool {
    let (number, unit) = numbers::split(cell);
    numbers::is_number(number) && (unit.is_empty() || unit_named(unit).is_some())
}

/// Whether the row names a column of sizes and one of something else.
fn is_header(row: &Row) -> bool {
    let roles = || row.iter().filter_map(Column::named).map(|column| column.role);
    !row.iter().any(is_amount) && roles().any(|role| role == Role::Size) && roles().any(|role| role != Role::Size)
}

/// The file's rows, split by the separator that gives it a header. Fails if none does.
pub fn sheet_of(input: &Input) -> Outcome<Sheet<'_>> {
    let sheets = sheet::separators(&input.text).into_iter().map(|separator| Sheet::new(&input.text, separator));
    let mut sheets = sheets.peekable();
    let Some(first_row) = sheets.peek().and_then(|likeliest| likeliest.rows.first()).cloned() else {
        return Err(Diagnostic::error(format!("{} is empty", input.path.display())).help(HEADER_HELP));
    };
    sheets.find(|sheet| sheet.rows.iter().take(MOST_TITLE_ROWS).any(is_header)).ok_or_else(|| {
        let has_sizes = first_row.iter().filter_map(Column::named).any(|column| column.role == Role::Size);
        let what = if has_sizes { "times or bandwidths" } else { "sizes" };
        Diagnostic::error(format!("{} has no column of {what}", input.path.display())).help(HEADER_HELP)
    })
}

/// Reads a sheet, which may hold several tables, each below its own titles and header.
pub fn read(input: &Input, sheet: &Sheet, reading: &mut Reading) -> Outcome<()> {
    let tables: Vec<&[Row]> =
        sheet.rows.chunk_by(|_, next| !is_header(next)).filter(|rows| is_header(&rows[0])).collect();
    for (number, rows) in tables.iter().enumerate() {
        let is_title = |row: &&Row| number + 1 < tables.len() && !row.iter().any(is_amount);
        let titles_of_next = rows[1..].iter().rev().take_while(is_title).count();
        read_table(input, sheet, &rows[0], &rows[1..rows.len() - titles_of_next], reading)?;
    }
    Ok(())
}

fn read_table(input: &Input, sheet: &Sheet, header: &Row, rows: &[Row], reading: &mut Reading) -> Outcome<()> {
    let is_data = |row: &&Row| !sheet::is_comment(row) && !row.iter().all(sheet::is_missing);
    let rows: Vec<Row> = rows.iter().filter(is_data).cloned().collect();
    if rows.is_empty() {
        return Ok(());
    }
    let locate = |row: &Row, error| input.locate(sheet.offset_of_cell(sheet::offset(row), 0), error);
    let (headings, rows) =
        sheet::headings(header, &rows, |cell| Column::named(cell).is_some_and(|it| it.unit.is_some()));
    let columns: Vec<_> =
        headings.iter().enumerate().filter_map(|(at, name)| Some((at, Column::named(name)?))).collect();
    let find = |roles: &[Role]| {
        let found: Vec<_> = columns.iter().filter(|(_, column)| roles.contains(&column.role)).collect();
        if let [(_, a), (_, b), ..] = found[..] {
            let error = Diagnostic::error(format!("both `{}` and `{}` may be meant", a.name, b.name));
            return Err(locate(header, error.help("remove one of the two columns")));
        }
        Ok(found.first().copied())
    };
    // Prefers a time column: a bandwidth column beside it is only derived from it.
    let measured =
        find(&[Role::OneWay, Role::RoundTrip])?.map_or_else(|| find(&[Role::Rate]), |time| Ok(Some(time)))?;
    let (Some((size_at, size)), Some((measured_at, measured))) = (find(&[Role::Size])?, measured) else {
        return Err(locate(header, Diagnostic::error("the units do not fit the columns' names").help(HEADER_HELP)));
    };
    let labels = Labels::find(header).map_err(|error| locate(header, error))?;
    let used = Vec::from_iter([*size_at, *measured_at].into_iter().chain(labels.columns.into_iter().flatten()));
    let unused = headings.iter().enumerate().filter(|(at, name)| !used.contains(at) && !name.is_empty());
    if let Some((used, unused)) = listed(used.iter().map(|at| &headings[*at])).zip(listed(unused.map(|it| it.1))) {
        reading.remark(format!("Read from the columns {used}, and not from {unused}."));
    }
    reading.start_table(&input.path);
    let notation = sheet.notation(rows);
    let mut read_row = |row: &Row| {
        sheet::check_width(row, 0, header.len())?;
        let series = labels.series(row, measured, reading)?;
        let bytes = match series.operation {
            Operation::Barrier => 0.0,
            _ => size.amount(sheet::cell(row, *size_at), &notation)?,
        };
        let line = row.position().map_or(1, |position| position.line() as usize);
        let figure = Figure { column: measured, cell: sheet::cell(row, *measured_at), notation: &notation, line };
        reading.add_figure(&series, bytes, &figure)
    };
    rows.iter().try_for_each(|row| read_row(row).map_err(|error| locate(row, error)))
}

/// The columns that say which series a row belongs to.
struct Labels {
    /// The place of each of [`Labels::HEADINGS`] in a row.
    columns: [Option<usize>; 5],
}

impl Labels {
    /// The names that each column may have.
    const HEADINGS: [&[&str]; 5] = [
        &["operation", "collective"],
        &["algorithm", "using"],
        &["ranks", "processes", "np"],
        &["ranks_per_host", "ranks_per_node", "ppn"],
        &["over_ranks"],
    ];

    fn find(header: &Row) -> Outcome<Labels> {
        let mut columns = [None; 5];
        for (at, heading) in header.iter().enumerate() {
            let is_named = |names: &&[&str]| names.iter().any(|name| letters(name) == letters(heading));
            let Some(label) = Labels::HEADINGS.iter().position(is_named) else { continue };
            if let Some(earlier) = columns[label].replace(at) {
                let message = format!("both `{}` and `{heading}` may be meant", sheet::cell(header, earlier));
                return Err(Diagnostic::error(message).help("remove one of the two columns"));
            }
        }
        Ok(Labels { columns })
    }

    fn series(&self, row: &Row, measured: &Column, reading: &mut Reading) -> Outcome<Series> {
        let [operation, algorithm, ranks, ranks_per_host, over_ranks] =
            self.columns.map(|at| at.map(|at| sheet::cell(row, at)));
        let operation = match operation {
            Some(name) => operation_named(name)?,
            None => measured.pair_operation(),
        };
        let fits = match measured.role {
            Role::RoundTrip => operation == Operation::PingPong,
            Role::Rate => operation.is_of_a_pair(),
            _ => true,
        };
        if !fits {
            let message = format!("`{}` does not give the time of `{}`", measured.name, operation.name());
            return Err(Diagnostic::error(message).help("give the time of one call, in a column such as `time (us)`"));
        }
        let [algorithm, ranks, ranks_per_host, over_ranks] =
            [algorithm, ranks, ranks_per_host, over_ranks].map(|cell| cell.filter(|cell| !sheet::is_missing(cell)));
        reading.series(Stated {
            operation,
            algorithm,
            ranks: ranks.map(|cell| count("ranks", cell)).transpose()?,
            ranks_per_host: ranks_per_host.map(|cell| count("ranks_per_host", cell)).transpose()?,
            over_ranks: over_ranks.map(over_ranks_named).transpose()?,
        })
    }
}

/// A name without its case and punctuation, so that `Ranks per host` equals `ranks_per_host`.
fn letters(name: &str) -> String {
    name.chars().filter(|it| it.is_alphanumeric()).collect::<String>().to_lowercase()
}

fn operation_named(name: &str) -> Outcome<Operation> {
    let typed = letters(name);
    let typed = typed.strip_prefix("mpi").unwrap_or(&typed);
    Operation::NAMES.iter().find(|(known, _)| letters(known) == typed).map(|it| it.1).ok_or_else(|| {
        let message = match name {
            "" => "this row names no operation".to_string(),
            _ => format!("gcs has no model of the operation `{name}`"),
        };
        let known = Operation::NAMES.map(|it| it.0);
        Diagnostic::error(message).suggest(name, known)
    })
}

fn over_ranks_named(name: &str) -> Outcome<OverRanks> {
    match letters(name).as_str() {
        "mean" | "avg" | "average" => Ok(OverRanks::Mean),
        "max" | "maximum" => Ok(OverRanks::Max),
        _ => Err(Diagnostic::error(format!("`over_ranks` cannot be `{name}`"))
            .help("write `mean`, or `max` for the time of the slowest rank")),
    }
}

/// A number of ranks. Data frames write whole numbers as `32.0` in a column that has gaps.
fn count(column: &str, cell: &str) -> Outcome<u32> {
    let digits = [".0", ",0"].iter().find_map(|zero| cell.strip_suffix(zero)).unwrap_or(cell);
    digits.parse().ok().filter(|count| *count > 0).ok_or_else(|| {
        Diagnostic::error(format!("`{column}` needs a whole number above 0, not `{cell}`"))
            .help("write it in digits alone, as in `1024`")
    })
}
