//! A sweep over an MPI program: fills each point's values into its command, and runs it as seldom as possible.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use tempfile::TempDir;

use super::plan::{Axis, Plan, RANKS};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::tools::exec::Execution;
use crate::tools::files::unwritable;
use crate::tools::replay::Replay;
use crate::{Error, Report, Simulation, Status};

/// A stretch of one of the command's words.
enum Piece {
    Text(OsString),
    /// The value of the axis with this index.
    Value(usize),
}

/// What the first whole run of a command has shown. None if its course depends on time.
type Known = Option<Arc<(Replay, TempDir)>>;

pub struct Launches<'l> {
    /// All but the command and the recording, which differ from point to point.
    pub execution: Execution<'l>,
    words: Vec<Vec<Piece>>,
    known: Mutex<BTreeMap<Vec<OsString>, Known>>,
    /// Held while a program runs, since two at once would disturb each other's CPU times.
    host: Mutex<()>,
}

fn is_name(text: &str) -> bool {
    text.starts_with(|it: char| it.is_alphabetic() || it == '_')
        && text.chars().all(|it| it.is_alphanumeric() || it == '_')
}

/// `{name}` is a placeholder, `{{name}}` stands for `{name}`, and other braces and a shell's `${name}` are plain text.
fn pieces_of(mut word: &str, axes: &[Axis]) -> Outcome<Vec<Piece>> {
    let can_fill = |axis: &Axis| axis.is_param || axis.is_option(RANKS);
    let mut pieces = Vec::new();
    while let Some((before, after)) = word.split_once('{') {
        let closed =
            |text: &'_ str, end| text.split_once(end).map(|it| it.0.len()).filter(|&length| is_name(&text[..length]));
        let escaped = after.strip_prefix('{').and_then(|inner| closed(inner, "}}"));
        pieces.push(Piece::Text(before.into()));
        word = if let Some(length) = escaped {
            pieces.push(Piece::Text(after[..length + 2].into()));
            &after[length + 3..]
        } else if let Some(length) = closed(after, "}").filter(|_| !before.ends_with('$')) {
            let name = &after[..length];
            let named = (0..axes.len()).filter(|&axis| can_fill(&axes[axis]) && axes[axis].name == name);
            pieces.push(Piece::Value(named.min_by_key(|&axis| axes[axis].is_param).ok_or_else(|| {
                let option = if name == RANKS { "-n ".to_string() } else { format!("-p {name}=") };
                Diagnostic::error(format!("the command has `{{{name}}}`, which this sweep does not set"))
                    .help(format!("give its values with {option}VALUES, or write {{{{{name}}}}} to keep the braces"))
            })?));
            &after[length + 1..]
        } else {
            pieces.push(Piece::Text("{".into()));
            after
        };
    }
    pieces.push(Piece::Text(word.into()));
    Ok(pieces)
}

impl<'l> Launches<'l> {
    pub fn new(execution: Execution<'l>, plan: &Plan) -> Outcome<Self> {
        let pieces = |word: &OsString| {
            word.to_str().map_or_else(|| Ok(vec![Piece::Text(word.clone())]), |it| pieces_of(it, &plan.axes))
        };
        let words = execution.command.iter().map(pieces).collect::<Outcome<_>>()?;
        let launches = Launches { execution, words, known: Mutex::default(), host: Mutex::default() };
        if plan.varied().any(|axis| plan.axes[axis].is_option(RANKS) && !launches.fills_in(axis)) {
            return Err(Diagnostic::error("-n has several values, but the command has no `{n}`")
                .help("write it where the number of ranks goes, as in mpirun -n {n} ./app"));
        }
        Ok(launches)
    }

    /// Whether the command has a placeholder for the axis.
    pub fn fills_in(&self, axis: usize) -> bool {
        self.words.iter().flatten().any(|piece| matches!(piece, Piece::Value(own) if *own == axis))
    }

    /// The command of a point. A value stays within its word, and loses any quotes around it.
    fn command(&self, plan: &Plan, levels: &[usize]) -> Vec<OsString> {
        let text = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            &Piece::Value(axis) => {
                let value = plan.axes[axis].values[levels[axis]].as_str();
                value.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(value).into()
            }
        };
        self.words.iter().map(|pieces| pieces.iter().map(text).collect()).collect()
    }

    /// The files that the commands of the points name, such as the program.
    pub fn files(&self, plan: &Plan) -> Vec<PathBuf> {
        let words = (0..plan.points()).flat_map(|point| self.command(plan, &plan.levels(point)));
        let distinct: std::collections::BTreeSet<PathBuf> = words.map(PathBuf::from).collect();
        distinct.into_iter().filter(|path| path.is_file()).collect()
    }

    /// Replays the point's command if nothing in it has depended on time, and otherwise runs it.
    pub fn run(
        &self,
        plan: &Plan,
        levels: &[usize],
        prepare: impl Fn(&Replay) -> Result<Simulation, Error>,
    ) -> Result<Report, Error> {
        let command = self.command(plan, levels);
        let look_up = || self.known.lock().unwrap_or_else(PoisonError::into_inner).get(&command).cloned();
        let turn = look_up().flatten().is_none().then(|| self.host.lock());
        let execute =
            |recording: Option<&Path>| Execution { command: &command, recording, ..self.execution }.run(&prepare);
        match look_up() {
            Some(Some(recorded)) => {
                drop(turn);
                let Simulation { program, settings } = prepare(&recorded.0)?;
                recorded.0.run(&Simulation { program, settings: recorded.0.fit(settings)? }, None)
            }
            Some(None) => execute(None),
            None => {
                let folder = tempfile::tempdir().map_err(|cause| unwritable(&std::env::temp_dir(), cause))?;
                let report = execute(Some(folder.path()))?;
                if report.status() == Status::Ok {
                    let replay =
                        Replay::open(folder.path(), self.execution.phase).ok().filter(|it| !it.depends_on_time);
                    let known = replay.map(|replay| Arc::new((replay, folder)));
                    self.known.lock().unwrap_or_else(PoisonError::into_inner).insert(command.clone(), known);
                }
                Ok(report)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_in_single_braces_are_placeholders() {
        let axes = [Axis::parse("size", true, "1").unwrap(), Axis::parse(RANKS, false, "2").unwrap()];
        let filled = |word| {
            let text = |piece| match piece {
                Piece::Text(text) => text.into_string().unwrap(),
                Piece::Value(axis) => axes[axis].values[0].clone(),
            };
            pieces_of(word, &axes).map(|pieces| pieces.into_iter().map(text).collect::<String>()).ok()
        };
        assert_eq!(filled("in-{size}x{n}.dat").as_deref(), Some("in-1x2.dat"));
        assert_eq!(filled("{{n}} ${n} {a b} {} {{size}").as_deref(), Some("{n} ${n} {a b} {} {1"));
        assert_eq!(filled("{sise}"), None);
    }
}
