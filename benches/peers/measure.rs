//! CPU time and peak memory of whole processes.

use std::io::Read;
use std::process::{Command, Stdio};

use wait4::Wait4;

pub type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

pub struct Measured {
    /// User and system time.
    pub seconds: f64,
    pub mebibytes: f64,
    pub output: String,
}

impl Measured {
    /// The report of a `gcs run --json`.
    pub fn report(&self) -> Fallible<serde_json::Value> {
        Ok(serde_json::from_str(&self.output)?)
    }

    pub fn figure(&self, key: &str) -> Fallible<f64> {
        Ok(self.report()?[key].as_f64().ok_or("the report lacks a figure")?)
    }
}

impl std::fmt::Display for Measured {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{:.3} s, {:.0} MiB", self.seconds, self.mebibytes)
    }
}

pub fn once(command: &mut Command) -> Fallible<Measured> {
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    let mut output = String::new();
    child.stdout.take().ok_or("no output")?.read_to_string(&mut output)?;
    let used = child.wait4()?;
    if !used.status.success() {
        return Err(format!("{command:?} ended with {}", used.status).into());
    }
    let seconds = (used.rusage.utime + used.rusage.stime).as_secs_f64();
    Ok(Measured { seconds, mebibytes: used.rusage.maxrss as f64 / f64::from(1 << 20), output })
}

/// The median of three runs of each. They take turns, so that a busy spell of the machine hits all alike.
pub fn side_by_side<const N: usize>(mut commands: [Command; N]) -> Fallible<[Measured; N]> {
    let mut runs: [Vec<Measured>; N] = std::array::from_fn(|_| Vec::new());
    for _ in 0..3 {
        for (command, runs) in commands.iter_mut().zip(&mut runs) {
            runs.push(once(command)?);
        }
    }
    Ok(runs.map(|mut runs| {
        runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        runs.swap_remove(1)
    }))
}

/// `gcs run` with arguments that are separated by spaces.
pub fn gcs(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gcs"));
    command.args(["run", "--json", "--brief"]).args(arguments.split_whitespace());
    command
}

pub fn table(columns: &[&str]) {
    println!("| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}
