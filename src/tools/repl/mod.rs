//! An interactive session, without its terminal.
//!
//! Its answers are those of one program that is made of all accepted inputs. Ranks have clocks of their own, so a new
//! input can act at a time that other ranks have passed. Its run therefore goes on from a checkpoint, which the run
//! before took when its first rank ran out of inputs. A refused input leaves nothing to undo.

mod answer;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

pub use answer::Answer;
use answer::Seen;

use crate::base::diagnostic::{Diagnostic, Findings, Severity};
use crate::formats::NETWORK_FORMATS;
use crate::lang::compile::repl::{self, Compiled, Input, Saving, Script, Transcript};
use crate::lang::compile::{MAX_FILE_BYTES, is_network_only};
use crate::lang::ir::listing::{list_function, list_instructions, listing};
use crate::lang::user_files;
use crate::network::topology::Topology;
use crate::ranks::log::Line;
use crate::worlds::sim::checkpoint::{Checkpoint, run_inputs};
use crate::worlds::sim::{self, ProgressHook, Settings};
use crate::{Report, Status};

/// Why a change was rejected. The session stays as it was.
pub struct Refusal {
    pub findings: Findings,
    /// None if no rank has run.
    pub status: Option<Status>,
    /// What the input printed before it failed.
    pub output: Vec<Line>,
}

impl From<Findings> for Refusal {
    fn from(findings: Findings) -> Self {
        Refusal { findings, status: None, output: Vec::new() }
    }
}

impl From<Diagnostic> for Refusal {
    fn from(error: Diagnostic) -> Self {
        Findings { diagnostics: vec![error], sources: Arc::default() }.into()
    }
}

fn compile(transcript: &Transcript) -> Result<Compiled, Findings> {
    repl::compile(transcript, None, NETWORK_FORMATS)
}

fn located(error: Diagnostic, compiled: &Compiled) -> Findings {
    Findings { diagnostics: vec![error], sources: compiled.code.sources.clone() }
}

/// The settings without the `-p` options whose params are not defined yet.
fn settings_for(settings: &Settings, compiled: &Compiled) -> Settings {
    let mut settings = settings.clone();
    settings.params.retain(|(name, _)| compiled.code.has_param(name));
    settings
}

/// A change of the session.
pub enum Change<'c> {
    Type(&'c str),
    Load(&'c Path),
    /// Sets the number of ranks. `None` means one on each core.
    Ranks(Option<u32>),
    TopologyName(&'c str),
    TopologyFile(PathBuf),
    Restart,
}

#[derive(Clone, Default)]
pub struct Session {
    transcript: Transcript,
    settings: Settings,
    seen: Seen,
    checkpoint: Option<Rc<Checkpoint>>,
    /// The session with the last change, if that has been refused for an error or a deadlock in its run.
    failed: Option<Box<(Transcript, Settings)>>,
    /// The names in scope for the next input.
    pub names: Vec<String>,
    pub topology_names: Vec<String>,
    topology_place: Option<String>,
    /// The topology notes that have been shown, so that none is repeated.
    notes: Vec<String>,
    /// Whether a task is waiting for something that only a later input can bring.
    pub has_waiting_tasks: bool,
}

impl Session {
    /// Nothing is checked or run before the first change.
    pub fn new(mut settings: Settings, topology_file: Option<PathBuf>) -> Session {
        let transcript = Transcript { topology_file, topology_name: settings.topology.take(), ..Transcript::default() };
        Session { transcript, settings, ..Session::default() }
    }

    /// Applies the change atomically: after a refusal, the session is unchanged but for what [`Session::report`] shows.
    pub fn apply(&mut self, change: Change, progress: Option<ProgressHook>) -> Result<Answer, Refusal> {
        self.failed = None;
        let mut next = self.clone();
        let change = match change {
            Change::Load(path) if is_network_only(path, NETWORK_FORMATS) => Change::TopologyFile(path.to_path_buf()),
            other => other,
        };
        let is_input = matches!(change, Change::Type(_) | Change::Load(_));
        let is_reload = matches!(change, Change::Load(path) if self.has_loaded(path));
        next.note(change)?;
        if !is_input {
            next.transcript.restart = next.transcript.inputs.len();
        }
        let mut compiled = compile(&next.transcript)?;
        let has_begun = !self.names.is_empty();
        let is_replaced = is_input && has_begun && compiled.ends_with_topology;
        if is_replaced {
            (next.transcript.topology_file, next.transcript.topology_name) = (None, None);
        }
        // Reloading a program restarts, since variables from its last run might shadow names that it uses.
        let runs_again = is_reload && compiled.ends_with_program;
        let mut remarks =
            if is_input { next.pass_on(std::mem::take(&mut compiled.ends_with_params)) } else { Vec::new() };
        let sets_params = next.settings.params.len() > self.settings.params.len();
        let restarts = has_begun
            && (!is_input
                || is_replaced
                || runs_again
                || sets_params
                || compiled.topology_place != self.topology_place);
        if restarts {
            (next.transcript.restart, next.seen, next.checkpoint) =
                (self.transcript.inputs.len(), Seen::default(), None);
            compiled = compile(&next.transcript)?;
        }
        let (settings, sources) = (settings_for(&next.settings, &compiled), compiled.code.sources.clone());
        let mut sequel = run_inputs(compiled.code, &settings, next.checkpoint.as_deref(), progress)
            .map_err(|error| Findings { diagnostics: vec![error], sources: sources.clone() })?;
        let mut answer = next.seen.advance(&mut sequel);
        let mut run = sequel.run;
        next.has_waiting_tasks = run.status == Status::Deadlock && answer.is_complete();
        run.diagnostics.retain(|it| it.severity != Severity::Note || !self.notes.contains(&it.message));
        // A completed run's warnings are dropped: they are about messages and receives that later inputs may yet match.
        if run.status != Status::Ok && !next.has_waiting_tasks {
            // What has reached a limit would do so again, and with its history take far more memory.
            self.failed = (run.status != Status::Limit).then(|| Box::new((next.transcript, next.settings)));
            let findings = Findings { diagnostics: run.diagnostics, sources };
            return Err(Refusal { findings, status: Some(run.status), output: answer.output });
        }
        let notes = sequel.ground.topology.notes.iter().filter(|note| !self.notes.contains(note)).cloned();
        next.notes.extend(notes);
        remarks.extend(next.notes[self.notes.len()..].iter().map(Diagnostic::remark));
        answer.has_restarted = restarts;
        answer.remarks.extend(remarks);
        (next.names, next.topology_names) = (compiled.names, compiled.topology_names);
        (next.topology_place, next.checkpoint) = (compiled.topology_place, sequel.checkpoint.map(Rc::new));
        *self = next;
        Ok(answer)
    }

    /// Passes typed params on to files' params of the same name, as `-p` does. Warns where a value is not a literal.
    fn pass_on(&mut self, params: Vec<(String, Option<String>)>) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for (name, literal) in params {
            match literal {
                Some(literal) => self.settings.params.push((name, literal)),
                None => warnings.push(
                    Diagnostic::warning(format!("a file has a param `{name}` too, which keeps its value"))
                        .help("to set that one as well, write the value out, as for -p"),
                ),
            }
        }
        warnings
    }

    fn has_loaded(&self, path: &Path) -> bool {
        let mut loaded = self.transcript.inputs.iter().filter(|input| input.is_file);
        loaded.any(|input| Path::new(&input.name).canonicalize().ok() == path.canonicalize().ok())
    }

    fn note(&mut self, change: Change) -> Result<(), Refusal> {
        let Transcript { inputs, topology_file, topology_name, .. } = &mut self.transcript;
        match change {
            Change::Type(text) if text.len() > MAX_FILE_BYTES => {
                return Err(Diagnostic::limit(format!("an input may have at most {MAX_FILE_BYTES} bytes")).into());
            }
            Change::Type(text) => {
                let name = format!("<input {}>", inputs.iter().filter(|input| !input.is_file).count() + 1);
                inputs.push(Arc::new(Input { name, text: text.to_string(), is_file: false }));
            }
            Change::Load(path) => {
                let text = user_files::read(path, MAX_FILE_BYTES)?;
                inputs.push(Arc::new(Input { name: path.display().to_string(), text, is_file: true }));
            }
            Change::Ranks(ranks) => self.settings.ranks = ranks,
            Change::TopologyName(name) => *topology_name = Some(name.to_string()),
            Change::TopologyFile(path) => (*topology_file, *topology_name) = (Some(path), None),
            Change::Restart => {}
        }
        Ok(())
    }

    /// Refuses a `-p` that names no param.
    pub fn check_params(&self) -> Result<(), Refusal> {
        let compiled = compile(&self.transcript)?;
        if settings_for(&self.settings, &compiled).params.len() < self.settings.params.len() {
            sim::topology_of(&compiled.code, &self.settings).map_err(|error| located(error, &compiled))?;
        }
        Ok(())
    }

    /// The run's size, such as "8 ranks on 2 hosts".
    pub fn size(&self) -> &str {
        &self.seen.size
    }

    pub fn topology(&self) -> Result<Topology, Refusal> {
        let compiled = compile(&self.transcript)?;
        Ok(sim::topology_of(&compiled.code, &settings_for(&self.settings, &compiled))
            .map_err(|error| located(error, &compiled))?)
    }

    /// Whether the last change has been refused for an error or a deadlock in its run.
    pub fn has_failed(&self) -> bool {
        self.failed.is_some()
    }

    /// The run since the last restart, with its history. It includes the last change if that [has failed](Self::has_failed).
    pub fn report(&self, progress: Option<ProgressHook>) -> Result<Report, Refusal> {
        let (transcript, settings) =
            self.failed.as_deref().map_or((&self.transcript, &self.settings), |it| (&it.0, &it.1));
        let compiled = compile(transcript)?;
        let settings = Settings { keeps_history: true, ..settings_for(settings, &compiled) };
        let run = sim::simulate(&compiled.code, &settings, progress).map_err(|error| located(error, &compiled))?;
        let report = Report::new(run, compiled.code.sources.clone());
        match report.status() {
            Status::Limit => Err(Refusal { status: Some(Status::Limit), ..report.findings.into() }),
            _ => Ok(report),
        }
    }

    /// Disassembles the function that `code` names, or else `code` as the next input, or everything if `code` is empty.
    pub fn listing(&self, code: &str) -> Result<String, Refusal> {
        const INPUT_NAME: &str = "<ir>";
        let mut transcript = self.transcript.clone();
        if code.is_empty() {
            return Ok(listing(&compile(&transcript)?.code, false));
        }
        transcript.inputs.push(Arc::new(Input { name: INPUT_NAME.into(), text: code.to_string(), is_file: false }));
        let compiled = compile(&transcript)?.code;
        let name = code.rsplit('.').next().unwrap_or(code);
        if let Some(function) = compiled.functions.iter().rfind(|function| function.signature.name == name) {
            return Ok(list_function(&compiled, function));
        }
        let own = |function| list_instructions(&compiled, function, |file| file.name == INPUT_NAME);
        Ok(compiled.functions.iter().map(own).collect())
    }

    /// The files that have been loaded, imported or read as data.
    pub fn files(&self) -> Result<Vec<PathBuf>, Refusal> {
        let sources = compile(&self.transcript)?.code.sources.clone();
        let own = sources.files().iter().filter(|file| !file.is_library).map(|file| PathBuf::from(&file.name));
        Ok(own.chain(self.seen.files_read.iter().cloned()).collect())
    }

    /// The session as a file in `folder`, a canonical path. Its options are only for its ranks, params and topology.
    pub fn script(&self, folder: &Path) -> Result<Script, Refusal> {
        let Settings { ranks, params, .. } = &self.settings;
        Ok(repl::compile(&self.transcript, Some(&Saving { folder, ranks: *ranks, params }), NETWORK_FORMATS)?.script)
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }
}
