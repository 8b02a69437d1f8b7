//! The output of the OSU micro-benchmarks: osu_latency, osu_bw and the blocking collectives.

use super::columns::{Column, Role};
use super::reading::{Figure, Reading, Stated};
use super::{Line, notation_of};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::formats::input::Input;
use crate::formats::tables::numbers::{self, Notation};
use crate::tools::calibrate::measurement::{Operation, Series};

const HELP: &str = "use osu_latency, osu_bw, or a blocking collective with equal blocks, such as osu_allreduce";

/// What stands before `Latency Test` in a title.
const COLLECTIVES: [(&str, Operation); 9] = [
    ("Barrier", Operation::Barrier),
    ("Broadcast", Operation::Bcast),
    ("Reduce", Operation::Reduce),
    ("Allreduce", Operation::Allreduce),
    ("Gather", Operation::Gather),
    ("Scatter", Operation::Scatter),
    ("Allgather", Operation::Allgather),
    ("All-to-All Personalized Exchange", Operation::Alltoall),
    ("Reduce_scatter", Operation::ReduceScatter),
];

pub fn prints(line: &str) -> bool {
    title(line).is_some() || heading(line).is_some()
}

/// The words after `# OSU`.
fn title(line: &str) -> Option<Vec<&str>> {
    let mut words = line.split_whitespace();
    (words.next() == Some("#") && words.next() == Some("OSU")).then(|| words.collect())
}

/// The name of the second column, in a line such as `# Size   Latency (us)`.
pub fn heading(line: &str) -> Option<&str> {
    first_column(line.strip_prefix('#')?.trim_start().strip_prefix("Size")?.strip_prefix([' ', '\t'])?)
}

/// osu_barrier has no sizes.
fn barrier_heading(line: &str) -> Option<&str> {
    first_column(line.strip_prefix('#')?).filter(|name| name.contains("Latency"))
}

fn first_column(names: &str) -> Option<&str> {
    (!names.contains([',', ';'])).then(|| names.split_inclusive(')').next().unwrap_or(names).trim())
}

/// The collective that a title names, or None for a pair of ranks.
fn collective_of(title: &[&str]) -> Outcome<Option<Operation>> {
    let name = title.split(|word| *word == "Test").next().unwrap_or_default();
    let collective = match name {
        // One-sided benchmarks have titles such as `MPI_Put Latency`.
        [mpi, "Latency" | "Bandwidth"] if !mpi.contains('_') => return Ok(None),
        [mpi, words @ .., "Latency"] if *mpi == "MPI" || mpi.starts_with("MPI-") => {
            COLLECTIVES.iter().find(|(known, _)| known.eq_ignore_ascii_case(&words.join(" ")))
        }
        _ => None,
    };
    let unknown = || Diagnostic::error(format!("gcs has no model of `OSU {}`", name.join(" "))).help(HELP);
    collective.map(|(_, operation)| Some(*operation)).ok_or_else(unknown)
}

struct Table<'t> {
    series: Series,
    /// The first column after the sizes. With `-f`, that is the average over the ranks.
    column: Column<'t>,
}

impl<'t> Table<'t> {
    fn new(collective: Option<Operation>, heading: &'t str, reading: &mut Reading) -> Outcome<Self> {
        let fits = |column: &Column| column.role == Role::OneWay || (collective.is_none() && column.role != Role::Size);
        let column = Column::named(heading).filter(fits);
        let column = column.ok_or_else(|| Diagnostic::error(format!("gcs has no use for `{heading}`")).help(HELP))?;
        if collective.is_some() && (reading.given_ranks().is_none() || reading.given_ranks_per_host().is_none()) {
            return Err(Diagnostic::error("OSU does not print how many ranks ran a collective, or where")
                .help("give both, as in `--ranks 64 --ranks-per-host 32`"));
        }
        let series = reading.series(Stated::mean_of(collective.unwrap_or(column.pair_operation())))?;
        Ok(Table { series, column })
    }

    /// Reads the line if it is a row, and says whether it is.
    fn read_row(&self, line: Line, notation: &Notation, reading: &mut Reading) -> Outcome<bool> {
        let mut words = line.text.split_whitespace();
        let Some(first) = words.next().filter(|word| numbers::is_number(word)) else { return Ok(false) };
        let (bytes, cell) = if self.series.operation == Operation::Barrier {
            if words.next().is_some_and(|word| !numbers::is_number(word)) {
                return Ok(false);
            }
            (Some(0.0), first)
        } else if first.contains(['.', '-']) && !numbers::has_two_readings(first) {
            return Ok(false);
        } else {
            let cell = words.next().filter(|word| numbers::is_number(word)).ok_or_else(|| {
                Diagnostic::error("this row has no number after its size").help("correct or remove it")
            })?;
            let bytes = Column::of_bytes("Size").amount(first, notation)?;
            let is_vector = self.series.operation == Operation::ReduceScatter;
            (if is_vector { reading.block_of(bytes, self.series.ranks) } else { Some(bytes) }, cell)
        };
        if let Some(bytes) = bytes {
            let figure = Figure { column: &self.column, cell, notation, line: line.number };
            reading.add_figure(&self.series, bytes, &figure)?;
        }
        Ok(true)
    }
}

/// Reads the tables in `lines`. One without a title is of a pair of ranks.
pub fn read(input: &Input, lines: &[Line], reading: &mut Reading) -> Outcome<()> {
    let notation = notation_of(lines);
    let (mut collective, mut table) = (None, None);
    for line in lines {
        let locate = |error| input.locate_part(line.text, error);
        let is_barrier = collective == Some(Operation::Barrier);
        if let Some(title) = title(line.text) {
            (collective, table) = (collective_of(&title).map_err(locate)?, None);
        } else if let Some(name) = heading(line.text) {
            // Sizes after a barrier belong to a table whose title is missing.
            collective = collective.filter(|_| !is_barrier);
            table = Some(Table::new(collective, name, reading).map_err(locate)?);
            reading.start_table(&input.path);
        } else if let Some(name) = barrier_heading(line.text).filter(|_| is_barrier) {
            table = Some(Table::new(collective, name, reading).map_err(locate)?);
            reading.start_table(&input.path);
        } else if let Some(current) = &table
            && current.read_row(*line, &notation, reading).map_err(locate)?
            && is_barrier
        {
            table = None;
        }
    }
    Ok(())
}
