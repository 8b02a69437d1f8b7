//! The logs of IMB-MPI1, of the Intel MPI Benchmarks.

use super::columns::Column;
use super::reading::{Figure, Reading, Stated};
use super::{Line, notation_of};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::formats::input::Input;
use crate::formats::tables::numbers::{self, Notation};
use crate::tools::calibrate::measurement::{Operation, Series};

/// The year or major version, and the number of the update.
type Release = (u32, u32);

/// From this release on, the `#bytes` of Reduce_scatter are one rank's block. Before, they were the whole vector.
const FIRST_RELEASE_WITH_BLOCKS: Release = (2019, 1);
/// What a row has in place of its times, if its size was not run.
const FAILURES: [&str; 3] = ["time-out", "out-of-mem", "int-overflow"];

pub fn prints(line: &str) -> bool {
    release(line).is_some() || benchmark(line).is_some() || is_heading(line)
}

pub fn has_table(lines: &[Line]) -> bool {
    lines.iter().any(|line| benchmark(line.text).is_some()) && lines.iter().any(|line| is_heading(line.text))
}

/// The release in a banner such as `# Intel(R) MPI Benchmarks 2019 Update 6, MPI-1 part`.
fn release(line: &str) -> Option<Release> {
    let (_, version) = line.strip_prefix('#').filter(|line| line.contains("Intel"))?.split_once("MPI Benchmark")?;
    let update = version.split_once("Update").and_then(|(_, update)| first_number(update));
    Some((first_number(version)?, update.unwrap_or(0)))
}

fn first_number(text: &str) -> Option<u32> {
    text.split(|it: char| !it.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
}

/// The name in a line such as `# Benchmarking PingPong`.
fn benchmark(line: &str) -> Option<&str> {
    line.strip_prefix('#')?.trim_start().strip_prefix("Benchmarking")?.split_whitespace().next()
}

fn is_heading(line: &str) -> bool {
    line.split_whitespace().any(|word| word == "#repetitions")
}

/// What the comments above a table say.
#[derive(Default)]
struct Preamble<'t> {
    benchmark: Option<&'t str>,
    processes: Option<u32>,
    /// Whether the job has more processes, which wait while these run.
    others_wait: bool,
    /// Whether `-map` has reordered the processes.
    is_mapped: bool,
}

impl Preamble<'_> {
    fn series(&self, operation: Operation, reading: &mut Reading) -> Outcome<Series> {
        let ranks = self.processes.or(operation.is_of_a_pair().then_some(2)).ok_or_else(|| {
            Diagnostic::error("this table has no line `# #processes = N` above it").help("give IMB's whole output")
        })?;
        let ranks_per_host = match reading.given_ranks_per_host() {
            Some(given) if self.is_mapped && given > 1 => {
                return Err(Diagnostic::error("with -map, IMB's ranks do not fill one host after the other")
                    .help("run it without -map, or write the times as CSV with a column `ranks_per_host`"));
            }
            Some(given) => given,
            None if ranks > 2 || self.others_wait => {
                return Err(Diagnostic::error("IMB does not print on which hosts its processes ran")
                    .help("say how many consecutive ranks shared a host, as in `--ranks-per-host 32`"));
            }
            None => 1,
        };
        if ranks == 2 {
            let place = if ranks_per_host == 1 { "between two hosts" } else { "within one host" };
            reading.remark(format!("IMB's tables of 2 processes are taken to be {place}."));
        }
        reading.series(Stated {
            ranks: Some(ranks),
            ranks_per_host: Some(ranks_per_host),
            ..Stated::mean_of(operation)
        })
    }
}

struct Table<'t> {
    series: Series,
    width: usize,
    /// The place of `#bytes` in a row. Barrier has none.
    size_at: Option<usize>,
    time_at: usize,
    time: Column<'t>,
    /// Whether the sizes are the whole vector of a Reduce_scatter.
    has_vectors: bool,
}

impl<'t> Table<'t> {
    /// The table under a heading. None, with a remark, if it is left out.
    fn new(
        heading: &'t str,
        above: &Preamble,
        release: Option<Release>,
        reading: &mut Reading,
    ) -> Outcome<Option<Self>> {
        let name = above.benchmark.ok_or_else(|| {
            Diagnostic::error("this table of IMB has no line `# Benchmarking NAME` above it")
                .help("give IMB's whole output")
        })?;
        let operation = Operation::NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|it| it.1);
        let mut leave_out = |why| {
            reading.leave_out_tables(why, name);
            Ok(None)
        };
        let operation = match operation {
            None if name.starts_with("Multi-") => return leave_out("in which several groups run at once"),
            None => return leave_out("of which gcs has no model"),
            Some(Operation::ReduceScatter) if release.is_none() => {
                return leave_out("whose sizes depend on IMB's release, since the line that names it is missing");
            }
            Some(operation) => operation,
        };
        let columns: Vec<&str> = heading.split_whitespace().collect();
        let size_at = columns.iter().position(|name| *name == "#bytes");
        let time_at = columns.iter().position(|name| name.starts_with("t_avg[") || name.starts_with("t["));
        let time = time_at.and_then(|at| Some((at, Column::named(columns[at])?)));
        let Some((time_at, time)) = time.filter(|_| size_at.is_some() || operation == Operation::Barrier) else {
            return Err(Diagnostic::error(format!(
                "`{name}` needs the columns `#bytes`, and `t[usec]` or `t_avg[usec]`"
            ))
            .help("give IMB's output as it was printed"));
        };
        let has_vectors = operation == Operation::ReduceScatter && release < Some(FIRST_RELEASE_WITH_BLOCKS);
        let series = above.series(operation, reading)?;
        Ok(Some(Table { series, width: columns.len(), size_at, time_at, time, has_vectors }))
    }

    /// Reads the line if it is a row.
    fn read_row(&self, line: Line, notation: &Notation, reading: &mut Reading) -> Outcome<()> {
        let cells: Vec<&str> = line.text.split_whitespace().collect();
        if cells.iter().take(2).any(|cell| FAILURES.iter().any(|failure| cell.starts_with(failure))) {
            reading.leave_out_row("for which IMB lacked the time or the memory");
            return Ok(());
        }
        if !cells.first().is_some_and(|cell| numbers::is_number(cell)) {
            return Ok(());
        }
        if cells.len() != self.width {
            let message = format!("this row does not have the {} numbers that its heading names", self.width);
            return Err(Diagnostic::error(message).help("correct or remove it"));
        }
        let bytes = self.size_at.map_or(Ok(0.0), |at| Column::of_bytes("#bytes").amount(cells[at], notation))?;
        let figure = Figure { column: &self.time, cell: cells[self.time_at], notation, line: line.number };
        match if self.has_vectors { reading.block_of(bytes, self.series.ranks) } else { Some(bytes) } {
            Some(bytes) if figure.is_zero() => reading.add(&self.series, bytes, 0.0, line.number),
            Some(bytes) => reading.add_figure(&self.series, bytes, &figure)?,
            None => {}
        }
        Ok(())
    }
}

pub fn read(input: &Input, lines: &[Line], reading: &mut Reading) -> Outcome<()> {
    let notation = notation_of(lines);
    let (mut version, mut above, mut table) = (None, Preamble::default(), None);
    for line in lines {
        let (text, locate) = (line.text, |error| input.locate_part(line.text, error));
        if let Some(release) = release(text) {
            (version, above, table) = (Some(release), Preamble::default(), None);
        } else if let Some(name) = benchmark(text) {
            (above, table) = (Preamble { benchmark: Some(name), ..Preamble::default() }, None);
        } else if is_heading(text) {
            table = Table::new(text, &above, version, reading).map_err(locate)?;
            reading.start_table(&input.path);
        } else if let Some((_, count)) = text.split_once("#processes") {
            above.processes = first_number(count).filter(|count| *count > 0);
            above.is_mapped = count.contains("rank order");
        } else if text.contains("additional process") {
            above.others_wait = true;
        } else if text.contains("entering MPI_Finalize") {
            table = None;
        } else if let Some(table) = &table {
            table.read_row(*line, &notation, reading).map_err(locate)?;
        }
    }
    Ok(())
}
