//! The output options of `gcs sweep` and `gcs merge`.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::units::Dimension;
use crate::cli::{Exit, invocation, options, tell, unless_closed};
use crate::tools::files;
use crate::tools::sweep::extras::Statistic;
use crate::tools::sweep::store::Results;
use crate::tools::sweep::{Goals, Summary};

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputOptions {
    /// Name the cheapest point that takes no longer than this
    #[arg(long, value_name = "TIME", value_parser = |text: &str| options::amount(text, Dimension::TIME))]
    deadline: Option<f64>,
    /// Name the fastest point that costs no more than this
    #[arg(long, value_name = "MONEY", value_parser = |text: &str| options::amount(text, Dimension::MONEY))]
    budget: Option<f64>,
    /// Add a column for each of these figures of each metric, beside its mean
    #[arg(long, value_name = "FIGURE,...", value_enum, value_delimiter = ',')]
    stats: Vec<Statistic>,
    /// Print one JSON object instead of the table
    #[arg(long)]
    json: bool,
    /// Write a line for each run, in base units
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Write a web page with charts
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl OutputOptions {
    fn paths(&self) -> impl Iterator<Item = &Path> {
        self.csv.iter().chain(&self.html).map(PathBuf::as_path)
    }

    pub fn asks_for_anything(&self) -> bool {
        self.json || !self.stats.is_empty() || self.deadline.or(self.budget).is_some() || self.paths().next().is_some()
    }

    /// Refuses files that cannot be written, or would replace one of the `inputs`, the `results` or each other.
    pub fn check(&self, inputs: &[PathBuf], results: Option<&Path>) -> Outcome<()> {
        files::check_reports(self.paths().chain(results), inputs)
    }

    /// Prints the summary and writes the output files, but never over the `data` files that the runs have read.
    pub fn present(&self, results: &Results, data: &[PathBuf], out: &mut impl Write) -> std::io::Result<Exit> {
        let summary = Summary::new(results, Goals { deadline: self.deadline, budget: self.budget }, &self.stats);
        let printed = match self.json {
            true => serde_json::to_writer(&mut *out, &summary).map_err(Into::into).and_then(|()| writeln!(out)),
            false => write!(out, "{summary}"),
        };
        let printed = printed.and_then(|()| out.flush());
        tell(summary.notes.iter().copied().map(Diagnostic::remark));
        tell(summary.first_warnings().into_iter().map(Diagnostic::warning));
        if let Err(error) = self.check(data, None).and_then(|()| self.write_files(&summary)) {
            tell([error]);
            return Ok(Exit::Failed);
        }
        unless_closed(printed).map(|()| if summary.fastest.is_some() { Exit::Done } else { Exit::Failed })
    }

    fn write_files(&self, summary: &Summary) -> Outcome<()> {
        self.csv.iter().try_for_each(|path| files::write(path, |out| summary.write_csv(out)))?;
        self.html.iter().try_for_each(|path| files::write(path, |out| summary.write_page(&invocation::stated(), out)))
    }
}
