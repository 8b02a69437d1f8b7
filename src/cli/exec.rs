//! `gcs exec`

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;

use super::record::CompilerOption;
use super::replay::ReplayOptions;
use super::{Exit, interrupt, refuse};
use crate::tools::exec::{Execution, Output};
use crate::{Error, Report};

#[derive(clap::Args)]
pub struct Arguments {
    /// Also keep a recording in this new or empty folder
    #[arg(short, long, value_name = "FOLDER")]
    output: Option<PathBuf>,
    #[command(flatten)]
    compiler: CompilerOption,
    /// What starts the program on this host, such as mpirun -n 16 ./app
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    options: ReplayOptions,
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> std::io::Result<Exit> {
    interrupt::catch();
    let exit =
        execute(arguments).map_or_else(|error| Ok(refuse(&error)), |it| arguments.options.report.deliver(&it, out));
    if interrupt::has_come() { Ok(Exit::Interrupted) } else { exit }
}

fn execute(Arguments { output, compiler, command, options }: &Arguments) -> Result<Report, Error> {
    let compile = options.preparation()?;
    let execution = Execution {
        command,
        mpicc: compiler.mpicc.as_deref(),
        recording: output.as_deref(),
        phase: options.phase.phase.as_ref(),
        output: if options.report.json { Output::ToStandardError } else { Output::Shown },
        interrupt: &interrupt::STOP,
    };
    execution.run(|replay| {
        let mut simulation = compile(replay)?;
        options.report.apply_to(&mut simulation)?;
        Ok(simulation)
    })
}
