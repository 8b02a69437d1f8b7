//! What the readers of all formats share: the rows so far, the defaults for what a table leaves open, and the remarks.

use std::cell::OnceCell;
use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use super::Layout;
use super::algorithms::Algorithms;
use super::columns::{Column, Role};
use crate::base::diagnostic::{Diagnostic, Outcome, counted};
use crate::formats::listed;
use crate::formats::tables::numbers::{self, Notation};
use crate::tools::calibrate::measurement::{Measurement, Measurements, Operation, OverRanks, Series};

/// The size of the numbers that the benchmarks reduce.
const ELEMENT_BYTES: f64 = 4.0;

/// What a table says of its series.
pub struct Stated<'t> {
    pub operation: Operation,
    pub algorithm: Option<&'t str>,
    pub ranks: Option<u32>,
    pub ranks_per_host: Option<u32>,
    pub over_ranks: Option<OverRanks>,
}

impl Stated<'_> {
    /// For a benchmark that names no algorithm, and reports the mean of the ranks' times.
    pub fn mean_of(operation: Operation) -> Self {
        Stated { operation, algorithm: None, ranks: None, ranks_per_host: None, over_ranks: Some(OverRanks::Mean) }
    }
}

/// The time or bandwidth in a row.
pub struct Figure<'t> {
    pub column: &'t Column<'t>,
    pub cell: &'t str,
    pub notation: &'t Notation,
    pub line: usize,
}

impl Figure<'_> {
    pub fn is_zero(&self) -> bool {
        matches!(self.notation.read(numbers::split(self.cell).0), Ok(Some(0.0)))
    }
}

pub struct Reading<'l> {
    layout: &'l Layout,
    /// The options that no table has needed so far.
    unused: Layout,
    algorithms: OnceCell<Algorithms>,
    measurements: Measurements,
    remarks: IndexSet<String>,
    /// The number of rows of earlier files.
    earlier_rows: usize,
    /// How many rows of the current file are left out, for each reason.
    rows_left_out: IndexMap<&'static str, usize>,
    /// The names of the current file's tables that are left out, for each reason.
    tables_left_out: IndexMap<&'static str, IndexSet<String>>,
}

impl<'l> Reading<'l> {
    pub fn new(layout: &'l Layout) -> Self {
        Reading {
            layout,
            unused: layout.clone(),
            algorithms: OnceCell::new(),
            measurements: Measurements::default(),
            remarks: IndexSet::new(),
            earlier_rows: 0,
            rows_left_out: IndexMap::new(),
            tables_left_out: IndexMap::new(),
        }
    }

    /// The option `--ranks`, which then counts as used.
    pub fn given_ranks(&mut self) -> Option<u32> {
        self.unused.ranks = None;
        self.layout.ranks
    }

    /// The option `--ranks-per-host`, which then counts as used.
    pub fn given_ranks_per_host(&mut self) -> Option<u32> {
        self.unused.ranks_per_host = None;
        self.layout.ranks_per_host
    }

    pub fn remark(&mut self, sentence: impl Into<String>) {
        self.remarks.insert(sentence.into());
    }

    /// `which` describes such rows, and follows "3 rows".
    pub fn leave_out_row(&mut self, which: &'static str) {
        *self.rows_left_out.entry(which).or_default() += 1;
    }

    /// `why` follows a list of names.
    pub fn leave_out_tables(&mut self, why: &'static str, name: &str) {
        self.tables_left_out.entry(why).or_default().insert(name.to_string());
    }

    /// Completes what a table states, from the options and then from defaults, of which it makes remarks.
    pub fn series(&mut self, stated: Stated) -> Outcome<Series> {
        let (operation, name) = (stated.operation, stated.operation.name());
        let algorithm = self.algorithm(operation, stated.algorithm)?;
        if operation.is_of_a_pair() {
            if let Some(ranks) = stated.ranks.filter(|ranks| *ranks != 2) {
                return Err(Diagnostic::error(format!("`{name}` is between 2 ranks, not {ranks}"))
                    .help("time a single pair; in a CSV file, a column `operation` names other operations"));
            }
            let ranks_per_host = stated.ranks_per_host.unwrap_or_else(|| self.place_pair()).min(2);
            return Ok(Series { ranks_per_host, ..Series::between_two_hosts(operation) });
        }
        let ranks = stated.ranks.or_else(|| self.given_ranks()).ok_or_else(|| {
            Diagnostic::error(format!("the table does not say how many ranks ran `{name}`"))
                .help("add a column `ranks`, or give --ranks")
        })?;
        let ranks_per_host = stated.ranks_per_host.or_else(|| self.given_ranks_per_host()).unwrap_or_else(|| {
            self.remark("Without `ranks_per_host`, each rank is taken to have a host of its own.");
            1
        });
        let over_ranks = stated.over_ranks.unwrap_or_else(|| {
            self.remark("Without `over_ranks`, a time is taken to be the mean of the ranks' times.");
            OverRanks::Mean
        });
        Ok(Series { operation, algorithm, ranks, ranks_per_host: ranks_per_host.min(ranks), over_ranks })
    }

    /// The ranks per host of a benchmark that runs on just two ranks. More than 2 must be meant for other tables.
    fn place_pair(&mut self) -> u32 {
        match self.layout.ranks_per_host {
            None => 1,
            Some(given @ (1 | 2)) => {
                self.unused.ranks_per_host = None;
                if given == 2 {
                    self.remark("With 2 ranks per host, benchmarks of one pair are taken to be within a host.");
                }
                given
            }
            Some(_) => {
                self.remark("Benchmarks that run on only one pair of ranks are taken to be between two hosts.");
                1
            }
        }
    }

    fn algorithm(&mut self, operation: Operation, stated: Option<&str>) -> Outcome<String> {
        if !operation.is_collective() {
            let Some(name) = stated else { return Ok(String::new()) };
            return Err(Diagnostic::error(format!("`{}` has no algorithm `{name}`", operation.name()))
                .help("leave the cell empty, or name a collective in a column `operation`"));
        }
        if stated.is_none() {
            self.unused.using = None;
        }
        let Some(name) = stated.or(self.layout.using.as_deref()) else {
            self.remark("Collectives that name no algorithm are taken to run Open MPI 4.1's default choice.");
            return Ok("openmpi".to_string());
        };
        let checked = self.algorithms.get_or_init(Algorithms::of_library).check(operation, name);
        checked.map_err(
            |error| if stated.is_none() { error.note("--using names it for all collectives") } else { error },
        )?;
        Ok(name.to_string())
    }

    pub fn start_table(&mut self, file: &Path) {
        self.measurements.tables.push(file.to_path_buf());
    }

    /// Adds a row to the latest table, unless it measures nothing. A time of 0 for a pair is an error.
    pub fn add_figure(&mut self, series: &Series, bytes: f64, figure: &Figure) -> Outcome<()> {
        let role = figure.column.role;
        if role == Role::Rate && bytes == 0.0 {
            return Ok(());
        }
        let is_zero = !series.operation.is_of_a_pair() && figure.is_zero();
        let amount = if is_zero { 0.0 } else { figure.column.amount(figure.cell, figure.notation)? };
        match role {
            Role::Rate if amount == 0.0 => {}
            Role::Rate => self.add(series, bytes, bytes / amount, figure.line),
            Role::RoundTrip => self.add(series, bytes, amount / 2.0, figure.line),
            _ => self.add(series, bytes, amount, figure.line),
        }
        Ok(())
    }

    /// Adds a row to the latest table, or notes why it is left out.
    pub fn add(&mut self, series: &Series, bytes: f64, seconds: f64, line: usize) {
        if series.ranks == 1 {
            self.leave_out_row("of a single rank");
        } else if bytes == 0.0 && series.operation.is_collective() && series.operation != Operation::Barrier {
            self.leave_out_row("of collectives of 0 bytes, for which MPI sends nothing");
        } else if seconds == 0.0 {
            self.leave_out_row("with a time of 0");
        } else {
            let table = self.measurements.tables.len() - 1;
            self.measurements.rows.push(Measurement { series: series.clone(), bytes, seconds, table, line });
        }
    }

    /// One rank's block of a `reduce_scatter`'s whole vector. None, with a remark, if some ranks get no element.
    pub fn block_of(&mut self, vector_bytes: f64, ranks: u32) -> Option<f64> {
        let block = vector_bytes / f64::from(ranks);
        if block > 0.0 && block < ELEMENT_BYTES {
            self.leave_out_row("of `reduce_scatter` with fewer elements than ranks");
            return None;
        }
        Some(block.round())
    }

    /// Makes remarks of what was left out of the file. Fails if that is all of it.
    pub fn end_file(&mut self, path: &Path) -> Outcome<()> {
        let tables =
            self.tables_left_out.drain(..).filter_map(|(why, names)| Some(format!("{}, {why}", listed(names)?)));
        let rows = self.rows_left_out.drain(..).map(|(which, count)| format!("{} {which}", counted(count, "row")));
        let left_out: Vec<String> = tables.chain(rows).collect();
        if self.measurements.rows.len() == self.earlier_rows {
            let help = match left_out.is_empty() {
                true => "check that the benchmark ran to its end",
                false => "time a ping-pong or a blocking collective, on two or more ranks and at several sizes",
            };
            let error = Diagnostic::error(format!("{} has no measurements", path.display())).help(help);
            return Err(left_out.iter().fold(error, |error, what| error.note(format!("left out: {what}"))));
        }
        self.earlier_rows = self.measurements.rows.len();
        let file = listed(path.file_name().map(|name| name.to_string_lossy())).unwrap_or_default();
        self.remarks.extend(left_out.iter().map(|what| format!("Left out of {file}: {what}.")));
        Ok(())
    }

    /// All rows in the order of their files, and a warning for each option that had no effect.
    pub fn finish(self) -> Measurements {
        let Layout { ranks, ranks_per_host, using } = self.unused;
        let unused =
            [ranks.and(Some("--ranks")), ranks_per_host.and(Some("--ranks-per-host")), using.and(Some("--using"))];
        let (remarks, unused_options) = (self.remarks.into_iter().collect(), unused.into_iter().flatten().collect());
        Measurements { remarks, unused_options, ..self.measurements }
    }
}
