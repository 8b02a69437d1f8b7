//! `gcs test`

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Parser;

use super::Exit;
use super::expectations::{Case, Observed, cases};
use super::run::RunOptions;
use crate::base::diagnostic::{Outcome, shortened};
use crate::lang::user_files;
use crate::{Compiler, Error};

pub const HELP: &str = "\
Expectations are comments:
  # run: -n {2,3} -p how=flat   starts a case, with options of `gcs run`; braces multiply it
  # output: text                all printed lines, in order
  # time: 16.1ms                a dotted path into the JSON; a number, `a .. b`, `< a` or `> a`
  # exit: 3                     0 where not given
  # stderr: text                has to appear on standard error
  send to 99  # expect error: no rank 99     also `expect warning:`

Example:
  gcs test tests/";

#[derive(Parser)]
#[command(name = "# run:", no_binary_name = true, disable_help_flag = true)]
// A case is always judged by its JSON.
#[command(mut_arg("brief", |brief| brief.requires(clap::builder::Resettable::Reset)))]
struct CaseOptions {
    #[command(flatten)]
    options: RunOptions,
}

pub fn run(paths: &[PathBuf], out: &mut impl Write) -> std::io::Result<Exit> {
    let mut files = Vec::new();
    if let Err(error) = paths.iter().try_for_each(|path| read_files(path, &mut files)) {
        return Ok(super::refuse(&error.into()));
    }
    let (mut passed, mut failed) = (0, 0);
    for (path, text) in &files {
        let verdicts: Box<dyn Iterator<Item = _>> = match cases(text) {
            Ok(cases) if is_only_imported(path, cases.clone()) => continue,
            Ok(cases) => Box::new(cases.map(|case| (case.options.clone(), run_case(path, &case)))),
            Err(fault) => Box::new(std::iter::once((String::new(), Err(fault)))),
        };
        for (options, verdict) in verdicts {
            match verdict {
                Ok(()) => passed += 1,
                Err(fault) => {
                    failed += 1;
                    let case = format!("{} {options}", path.display());
                    writeln!(
                        out,
                        "FAILED {}: {}",
                        case.trim_end(),
                        shortened(fault.trim_end()).replace('\n', "\n    ")
                    )?;
                    out.flush()?;
                }
            }
        }
    }
    writeln!(out, "{passed} passed, {failed} failed")?;
    Ok(if failed == 0 && passed > 0 { Exit::Done } else { Exit::Failed })
}

fn read_files(path: &Path, found: &mut Vec<(PathBuf, String)>) -> Outcome<()> {
    for file in crate::tools::files::sources_at(path)? {
        let text = user_files::read(&file, crate::lang::compile::MAX_FILE_BYTES)?;
        found.push((file, text));
    }
    Ok(())
}

/// Whether the file is sound, but has neither expectations nor a program.
fn is_only_imported<'t>(path: &Path, mut cases: impl Iterator<Item = Case<'t>>) -> bool {
    !cases.any(|case| case.expects_anything())
        && Compiler::new().compile_file(path).is_ok_and(|it| it.code.program.is_none())
}

fn run_case(path: &Path, case: &Case) -> Result<(), String> {
    let words = shlex::split(&case.options).ok_or("a quote in its options is never closed")?;
    let CaseOptions { options } = CaseOptions::try_parse_from(words).map_err(|error| error.to_string())?;
    if options.backend != super::backend::Backend::Sim {
        return Err("cases are simulated; leave --backend out".to_string());
    }
    if options.report.paths().next().is_some() {
        return Err("cases write no files; leave --html, --trace and --samples out".to_string());
    }
    let outcome = options.simulation(path, path.parent().unwrap_or(path)).and_then(|mut simulation| {
        simulation.settings.keeps_history = options.report.explain;
        simulation.run()
    });
    match outcome {
        Ok(report) => {
            let json = serde_json::to_value(report.json(options.report.brief, options.report.explain))
                .map_err(|error| error.to_string())?;
            let (findings, journal) = (&report.findings, &report.run.journal);
            case.judge(&Observed { exit: report.status().into(), report: json, findings, journal })
        }
        Err(Error(findings)) => {
            let (report, journal) = (serde_json::Value::Null, &Default::default());
            case.judge(&Observed { exit: Exit::BadInput, report, findings: &findings, journal })
        }
    }
}
