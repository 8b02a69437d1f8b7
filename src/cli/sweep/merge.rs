//! `gcs merge`

use std::io::Write;
use std::path::PathBuf;

use super::ledger;
use super::output::OutputOptions;
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::cli::{Exit, refuse, tell};
use crate::tools::sweep::store::Results;

#[derive(clap::Args)]
pub struct Arguments {
    /// The results of a sweep, or of each of its shards
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Show what there is, even if runs are missing
    #[arg(long)]
    partial: bool,
    #[command(flatten)]
    output: OutputOptions,
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> std::io::Result<Exit> {
    match merged(arguments) {
        Ok(results) => arguments.output.present(&results, &[], out),
        Err(error) => Ok(refuse(&error.into())),
    }
}

fn merged(Arguments { files, partial, output }: &Arguments) -> Outcome<Results> {
    output.check(files, None)?;
    let load = |path: &PathBuf| {
        let name = path.display().to_string();
        let file = std::fs::File::open(path).map_err(|cause| crate::lang::user_files::unreadable(path, &cause))?;
        let (results, _) = Results::parse(&name, &ledger::read(path, &file)?)?;
        Ok((name, results))
    };
    let (results, gaps) = Results::merge(files.iter().map(load).collect::<Outcome<_>>()?)?;
    let with_gaps = |finding: Diagnostic| gaps.iter().fold(finding, Diagnostic::note);
    let message = format!("only {} of {} runs are here", results.rows.len(), results.header.plan.runs());
    match results.missing().next() {
        None => {}
        Some(_) if *partial => tell([with_gaps(Diagnostic::warning(message))]),
        Some(_) => {
            return Err(with_gaps(Diagnostic::error(message))
                .help("run the same `gcs sweep` again to finish it, or add --partial to see what there is"));
        }
    }
    Ok(results)
}
