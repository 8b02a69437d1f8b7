//! `gcs run`

use std::io::Write;
use std::path::Path;

use super::options::RunOptions;
use super::progress::ProgressLine;
use super::{Exit, refuse, show, unless_closed};
use crate::Report;

pub fn run(file: &Path, options: &RunOptions, out: &mut impl Write) -> std::io::Result<Exit> {
    let outcome = options.simulation(file, Path::new("")).and_then(|simulation| {
        let line = ProgressLine::new();
        simulation.run_showing(Some(&|progress| line.update(&progress)))
    });
    let report = match outcome {
        Ok(report) => report,
        Err(error) => return Ok(refuse(&error)),
    };
    let written = write_report(&report, options, out).and_then(|()| out.flush());
    show(&report.findings);
    unless_closed(written).map(|()| report.status().into())
}

fn write_report(report: &Report, options: &RunOptions, out: &mut impl Write) -> std::io::Result<()> {
    if options.json {
        serde_json::to_writer(&mut *out, &report.json(options.brief))?;
        return writeln!(out);
    }
    report.output().iter().try_for_each(|line| writeln!(out, "{line}"))?;
    if report.status() != crate::Status::Ok {
        return Ok(());
    }
    write!(out, "{}{report}", if report.output().is_empty() { "" } else { "\n" })
}
