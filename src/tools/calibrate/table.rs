//! Tables of sizes with times or bandwidths: what osu_latency and osu_bw print, and CSV.

use std::path::{Path, PathBuf};

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::units::{self, Dimension};
use crate::formats::input::Input;
use crate::formats::tables::numbers::{self, Notation};
use crate::formats::tables::sheet::{self, MOST_TITLE_ROWS, Row, Sheet};
use crate::formats::{listed, unit_words};

const HEADER_HELP: &str = "a line names the columns, as in `size (B),time (us)` or `size (B),bandwidth (MB/s)`";

#[derive(Clone, Copy)]
pub struct Sample {
    pub bytes: f64,
    pub seconds: f64,
    /// The index of the sample's table in [`Samples::tables`].
    pub table: usize,
    /// The line of the sample's row in its file.
    pub line: usize,
}

#[derive(Default)]
pub struct Samples {
    /// The time of one message, one way.
    pub single: Vec<Sample>,
    /// The time for each message of a stream.
    pub streamed: Vec<Sample>,
    /// The file of each table.
    pub tables: Vec<PathBuf>,
    /// Notes on which columns were read, for the tables that also have unused columns.
    pub remarks: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Size,
    OneWay,
    RoundTrip,
    Rate,
}

impl Role {
    fn dimension(self) -> Dimension {
        match self {
            Role::Size => Dimension::DATA,
            Role::OneWay | Role::RoundTrip => Dimension::TIME,
            Role::Rate => Dimension::BANDWIDTH,
        }
    }
}

struct Column<'n> {
    name: &'n str,
    role: Role,
    /// The column's unit as a multiple of the base unit, if the column's name gives one.
    unit: Option<f64>,
}

/// The dimension and scale of a unit, in gcs's spelling or another common one.
fn unit_named(word: &str) -> Option<(Dimension, f64)> {
    let is_bytes = ["byte", "bytes"].iter().any(|it| it.eq_ignore_ascii_case(word));
    (unit_words::time(word).map(|seconds| (Dimension::TIME, seconds)))
        .or_else(|| unit_words::rate(word).map(|rate| (Dimension::BANDWIDTH, rate)))
        .or_else(|| units::in_base_units(1.0, if is_bytes { "B" } else { word }))
}

impl<'n> Column<'n> {
    /// Infers a column's role and unit from a heading such as `Avg Latency(us)`, `time_ms` or `bytes`.
    fn named(name: &'n str) -> Option<Self> {
        let words = || name.split(|it: char| !it.is_alphanumeric() && it != '/').filter(|word| !word.is_empty());
        let says = |wanted: &[&str]| words().any(|word| wanted.iter().any(|it| it.eq_ignore_ascii_case(word)));
        let unit = words().rev().find_map(unit_named);
        let role = match unit.map(|(dimension, _)| dimension) {
            _ if says(&["rtt", "round", "roundtrip"]) && !says(&["half"]) => Role::RoundTrip,
            Some(Dimension::TIME) => Role::OneWay,
            Some(Dimension::BANDWIDTH) => Role::Rate,
            Some(Dimension::DATA) => Role::Size,
            _ if says(&["time", "latency"]) => Role::OneWay,
            _ if says(&["bandwidth", "bw", "throughput"]) => Role::Rate,
            _ if says(&["size", "length"]) => Role::Size,
            _ => return None,
        };
        let unit = unit.filter(|(dimension, _)| *dimension == role.dimension()).map(|(_, unit)| unit);
        Some(Column { name, role, unit })
    }

    /// Parses a cell of this column, into base units.
    fn amount(&self, cell: &str, notation: &Notation) -> Outcome<f64> {
        let (name, wanted, (number, unit)) = (self.name, self.role.dimension(), numbers::split(cell));
        let unit =
            if unit.is_empty() { Some((wanted, self.unit)) } else { unit_named(unit).map(|(a, b)| (a, Some(b))) };
        let Some((number, (_, unit))) = notation.read(number)?.zip(unit.filter(|(own, _)| *own == wanted)) else {
            let found = if cell.is_empty() { "an empty cell".to_string() } else { format!("`{cell}`") };
            return Err(Diagnostic::error(format!("`{name}` needs {}, not {found}", wanted.describe()))
                .help("correct the row, or remove it"));
        };
        let unitless = || {
            let example = ["size (B)", "time (us)", "rtt (us)", "bandwidth (MB/s)"][self.role as usize];
            Diagnostic::error(format!("the column `{name}` has no unit that gcs knows"))
                .help(format!("name it as in `{example}`, or give each number a unit"))
        };
        let amount = number * unit.ok_or_else(unitless)?;
        // A small message on a slow network has a rate that prints as 0.00.
        let may_be_zero = matches!(self.role, Role::Size | Role::Rate);
        if !((1e-15..1e18).contains(&amount) || (may_be_zero && amount == 0.0)) {
            return Err(Diagnostic::error(format!("`{name}` cannot be {}", units::show(wanted, amount)))
                .help("remove the row, or print the table with more digits"));
        }
        // A fractional size such as `1.024` must use a thousands separator, whatever the other numbers suggest.
        if self.role == Role::Size
            && unit == Some(1.0)
            && amount.fract() != 0.0
            && numbers::has_two_readings(numbers::split(cell).0)
        {
            return Err(Diagnostic::error(format!("`{cell}` is no whole number of bytes"))
                .help("write sizes without groups of digits"));
        }
        Ok(amount)
    }
}

impl Samples {
    /// Adds a sample from a row of the latest table. `cells` are the row's size and its measurement.
    fn add(&mut self, columns: [&Column; 2], cells: [&str; 2], notation: &Notation, line: usize) -> Outcome<()> {
        let (bytes, role) = (columns[0].amount(cells[0], notation)?, columns[1].role);
        if role == Role::Rate && bytes == 0.0 {
            return Ok(());
        }
        let amount = columns[1].amount(cells[1], notation)?;
        let sample = |seconds| Sample { bytes, seconds, table: self.tables.len() - 1, line };
        match role {
            Role::Rate if amount == 0.0 => {}
            Role::Rate => self.streamed.push(sample(bytes / amount)),
            Role::RoundTrip => self.single.push(sample(amount / 2.0)),
            _ => self.single.push(sample(amount)),
        }
        Ok(())
    }

    fn len(&self) -> usize {
        self.single.len() + self.streamed.len()
    }
}

/// Adds the samples of an OSU or CSV file. Fails if the file has none.
pub fn read(path: &Path, samples: &mut Samples) -> Outcome<()> {
    let (input, before) = (Input::read(path)?, samples.len());
    if input.text.lines().any(|line| osu_heading(line).is_some()) {
        read_osu(&input, samples)?;
    } else {
        read_csv(&input, samples)?;
    }
    if samples.len() == before {
        return Err(Diagnostic::error(format!("{} has no measurements", path.display()))
            .help("check that the benchmark ran to its end"));
    }
    Ok(())
}

/// The name of the second column, in a line such as `# Size   Latency (us)`.
fn osu_heading(line: &str) -> Option<&str> {
    let rest = line.trim().strip_prefix('#')?.trim_start().strip_prefix("Size")?.strip_prefix([' ', '\t'])?;
    (!rest.contains([',', ';'])).then(|| rest.split_inclusive(')').next().unwrap_or(rest).trim())
}

/// Reads the output of osu_latency or osu_bw. A job's log may hold several tables, with other lines between them.
fn read_osu(input: &Input, samples: &mut Samples) -> Outcome<()> {
    let size = Column { name: "Size", role: Role::Size, unit: Some(1.0) };
    let mut column = None;
    let notation = Notation::of(
        input.text.lines().filter(|line| !line.contains(char::is_alphabetic)).flat_map(str::split_whitespace),
        None,
    );
    let is_size =
        |word: &str| numbers::is_number(word) && (!word.contains(['.', '-']) || numbers::has_two_readings(word));
    for (number, line) in (1..).zip(input.text.lines().map(str::trim)) {
        let fault = |message: &str, help: &str| input.locate_part(line, Diagnostic::error(message).help(help));
        let words: Vec<&str> = line.split_whitespace().collect();
        let other = || fault("this is not the table of one pair of ranks, one way", "use osu_latency or osu_bw");
        if let Some(name) = osu_heading(line) {
            column = Some(Column::named(name).filter(|column| column.role != Role::Size).ok_or_else(other)?);
            samples.tables.push(input.path.clone());
        } else if let ["#", "OSU", title @ ..] = words.as_slice() {
            if !matches!(title, [mpi, "Latency" | "Bandwidth", "Test", ..] if !mpi.contains('_')) {
                return Err(other());
            }
            column = None;
        } else if let (Some(column), Some(bytes)) = (&column, words.first().filter(|word| is_size(word))) {
            let figure = words.get(1).filter(|word| numbers::is_number(word));
            let figure =
                figure.ok_or_else(|| fault("this row has no number after its size", "correct or remove it"))?;
            let added = samples.add([&size, column], [bytes, figure], &notation, number);
            added.map_err(|error| input.locate_part(line, error))?;
        }
    }
    Ok(())
}

fn is_amount(cell: &str) -> bool {
    let (number, unit) = numbers::split(cell);
    numbers::is_number(number) && (unit.is_empty() || unit_named(unit).is_some())
}

/// Whether the row names a column of sizes and one of something else.
fn is_header(row: &Row) -> bool {
    let roles = || row.iter().filter_map(Column::named).map(|column| column.role);
    !row.iter().any(is_amount) && roles().any(|role| role == Role::Size) && roles().any(|role| role != Role::Size)
}

/// Reads a CSV file, which may hold several tables, each below its own titles and header.
fn read_csv(input: &Input, samples: &mut Samples) -> Outcome<()> {
    let sheets = sheet::separators(&input.text).into_iter().map(|separator| Sheet::new(&input.text, separator));
    let mut sheets = sheets.peekable();
    let Some(first_row) = sheets.peek().and_then(|likeliest| likeliest.rows.first()).cloned() else {
        return Err(Diagnostic::error(format!("{} is empty", input.path.display())).help(HEADER_HELP));
    };
    let Some(sheet) = sheets.find(|sheet| sheet.rows.iter().take(MOST_TITLE_ROWS).any(is_header)) else {
        let has_sizes = first_row.iter().filter_map(Column::named).any(|column| column.role == Role::Size);
        let what = if has_sizes { "times or bandwidths" } else { "sizes" };
        return Err(Diagnostic::error(format!("{} has no column of {what}", input.path.display())).help(HEADER_HELP));
    };
    let tables: Vec<&[Row]> =
        sheet.rows.chunk_by(|_, next| !is_header(next)).filter(|rows| is_header(&rows[0])).collect();
    for (number, rows) in tables.iter().enumerate() {
        let is_title = |row: &&Row| number + 1 < tables.len() && !row.iter().any(is_amount);
        let titles_of_next = rows[1..].iter().rev().take_while(is_title).count();
        read_table(input, &sheet, &rows[0], &rows[1..rows.len() - titles_of_next], samples)?;
    }
    Ok(())
}

fn read_table(input: &Input, sheet: &Sheet, header: &Row, rows: &[Row], samples: &mut Samples) -> Outcome<()> {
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
    let unused =
        headings.iter().enumerate().filter(|(at, name)| ![size_at, measured_at].contains(&at) && !name.is_empty());
    if let Some((used, unused)) = listed([size.name, measured.name]).zip(listed(unused.map(|(_, name)| name))) {
        samples.remarks.push(format!("Read from the columns {used}, and not from {unused}."));
    }
    samples.tables.push(input.path.clone());
    let notation = sheet.notation(rows);
    for row in rows {
        let line = row.position().map_or(1, |position| position.line() as usize);
        let cells = [size_at, measured_at].map(|at| sheet::cell(row, *at));
        let added = sheet::check_width(row, 0, header.len())
            .and_then(|()| samples.add([size, measured], cells, &notation, line));
        added.map_err(|error| locate(row, error))?;
    }
    Ok(())
}
