//! A trace's actions as the values that `actions.gcs` takes: lists that start with the name of their kind.

use std::ops::Range;
use std::path::PathBuf;

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::source::{Mark, SourceLine};
use crate::base::units::Dimension;
use crate::formats::traces::recording::Phase;
use crate::formats::traces::{Action, Cursors, OneSided, Question, Sizes, Trace};
use crate::lang::ir::{Feed, Recording};
use crate::lang::value::Value;

/// What the driver needs to know about the actions that it will get.
pub struct Traits<'t> {
    pub counts_seconds: bool,
    pub has_synchronous_sends: bool,
    /// Whether they come from a running program.
    pub is_live: bool,
    pub phase: Option<&'t Phase>,
}

/// The source of the driver.
pub fn driver(Traits { counts_seconds, has_synchronous_sends, is_live, phase }: Traits) -> String {
    let kind = if counts_seconds { "param" } else { "const" };
    let phase = match phase {
        Some(Phase::Level(level)) => Value::from(level.to_string()),
        Some(Phase::Function(name)) => Value::from(name.as_str()),
        None => Value::None,
    };
    let phase = phase.to_literal();
    let facts = format!(
        "{kind} recorded_speed = 0flops
        const has_synchronous_sends = {has_synchronous_sends}
        const is_live = {is_live}
        const phase_name = {phase}\n"
    );
    [include_str!("actions.gcs"), include_str!("windows.gcs"), include_str!("questions.gcs"), &facts].concat()
}

/// The range of the action's name in a line: the first word that is not a rank number.
pub fn name_in(line: &str) -> Range<usize> {
    line.split_whitespace().find(|word| word.parse::<u32>().is_err()).map_or(0..0, |word| {
        let start = crate::formats::input::offset_of(word, line);
        start..start + word.len()
    })
}

impl Recording for Trace {
    fn ranks(&self) -> u32 {
        self.actions.ranks()
    }

    fn files(&self) -> &[PathBuf] {
        &self.files
    }

    fn last_lines(&self) -> Vec<u32> {
        (0..self.files.len()).map(|file| self.actions.last_line(file)).chain([self.locations.count()]).collect()
    }

    fn open(&self) -> Box<dyn Feed + '_> {
        Box::new(self.actions.cursors())
    }

    fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    fn action_in(&self, line: &str) -> Range<usize> {
        name_in(line)
    }

    fn source_line(&self, mark: Mark) -> Option<SourceLine> {
        self.locations.line_at(mark)
    }

    fn outside_phase(&self) -> Option<Mark> {
        self.locations.outside_phase()
    }

    fn noise(&self, time: f64, computing: f64) -> Option<Diagnostic> {
        self.noise.warning(self.ranks(), time, computing)
    }
}

impl<'s> Feed for Cursors<'s> {
    fn next(&mut self, rank: u32) -> Outcome<Option<(Value, Mark)>> {
        Ok(self.advance(rank)?.map(|(action, mark)| (value_of(action), mark)))
    }
}

fn bytes(bytes: u64) -> Value {
    Value::Quantity(Dimension::DATA, bytes as f64)
}

fn number(request: u64) -> Value {
    Value::Int(request as i64)
}

fn list<T>(items: Vec<T>, value_of: impl Fn(T) -> Value) -> Value {
    items.into_iter().map(value_of).collect::<Vec<_>>().into()
}

fn or_any(given: Option<u32>) -> Value {
    given.map_or(Value::Any, Value::from)
}

/// What `windows.gcs` takes, after the kind.
fn one_sided(action: OneSided) -> Vec<Value> {
    match action {
        OneSided::Open => vec!["open".into()],
        OneSided::Access { target, out, back, request } => {
            vec!["access".into(), target.into(), bytes(out), bytes(back), request.map_or(Value::None, number)]
        }
        OneSided::Flush { target, is_local } => vec!["flush".into(), or_any(target), Value::Bool(is_local)],
        OneSided::Lock { target, is_exclusive } => vec!["lock".into(), or_any(target), Value::Bool(is_exclusive)],
        OneSided::Unlock { target } => vec!["unlock".into(), or_any(target)],
        OneSided::Post { origins, request } => vec!["post".into(), list(origins, Value::from), number(request)],
        OneSided::Start { targets } => vec!["start".into(), list(targets, Value::from)],
        OneSided::Complete => vec!["complete".into()],
        OneSided::Close => vec!["close".into()],
    }
}

/// What `questions.gcs` takes, after the kind.
fn question(question: Question) -> Vec<Value> {
    match question {
        Question::Time => vec!["time".into()],
        Question::Host => vec!["host".into()],
        Question::Probe { from, tag, waits } => vec!["probe".into(), or_any(from), or_any(tag), Value::Bool(waits)],
        Question::Completion { quorum, requests, waits } => {
            vec!["completion".into(), quorum.into(), list(requests, number), Value::Bool(waits)]
        }
        Question::Cancel { request } => vec!["cancel".into(), number(request)],
        Question::Park { gives_up } => vec!["park".into(), Value::Bool(gives_up)],
        Question::Landing { target, is_local } => vec!["landing".into(), or_any(target), Value::Bool(is_local)],
    }
}

pub fn value_of(action: Action) -> Value {
    Value::from(match action {
        Action::Compute { flops } => vec!["compute".into(), Value::Quantity(Dimension::WORK, flops)],
        Action::Work { seconds } => vec!["work".into(), Value::seconds(seconds)],
        Action::Sleep { seconds } => vec!["sleep".into(), Value::seconds(seconds)],
        Action::Send { to, tag, size, request } => {
            vec!["send".into(), to.into(), tag.into(), bytes(size), request.map_or(Value::None, number)]
        }
        Action::Handshake { to, tag, size, request, is_synchronous, is_probed } => {
            let mut action = vec!["handshake".into(), to.into(), tag.into(), bytes(size)];
            action.extend([request.map_or(Value::None, number), Value::Bool(is_synchronous), Value::Bool(is_probed)]);
            action
        }
        Action::Probe { from, tag, probe } => vec!["probe".into(), from.into(), tag.into(), probe.into()],
        Action::Claim { probe, request } => vec!["claim".into(), probe.into(), request.map_or(Value::None, number)],
        Action::Peek { from, tag } => vec!["peek".into(), from.into(), tag.into()],
        Action::Renumber { from, to } => vec!["renumber".into(), number(from), number(to)],
        Action::Neighbours { sources, targets, request } => {
            let targets = list(targets, |(target, size)| vec![target.into(), bytes(size)].into());
            vec!["neighbours".into(), list(sources, Value::from), targets, request.map_or(Value::None, number)]
        }
        Action::Window(action) => [vec!["window".into()], one_sided(action)].concat(),
        Action::Phase { is_inside } => vec!["phase".into(), Value::Bool(is_inside)],
        Action::Ask(asked) => [vec!["ask".into()], question(asked)].concat(),
        Action::Buffer { request } => vec!["buffer".into(), number(request)],
        Action::Flush => vec!["flush".into()],
        Action::Recv { from, tag, request } => {
            vec!["recv".into(), or_any(from), or_any(tag), request.map_or(Value::None, number)]
        }
        Action::Wait { requests } => vec!["wait".into(), list(requests, number)],
        Action::Release { request } => vec!["release".into(), number(request)],
        Action::Cancel { requests } => vec!["cancel".into(), list(requests, number)],
        Action::Group { members, copy } => {
            vec!["group".into(), list(members, Value::from), copy.into()]
        }
        Action::Enter { group } => vec!["enter".into(), group.into()],
        Action::Collective { kind, root, sizes, element, request } => {
            let (size, each) = match sizes {
                Sizes::Same(size) => (bytes(size), Value::None),
                Sizes::Each(sizes) => {
                    let mean = sizes.iter().map(|&size| size as f64).sum::<f64>() / sizes.len() as f64;
                    (Value::Quantity(Dimension::DATA, mean), list(sizes, bytes))
                }
            };
            let element = element.map_or(Value::None, bytes);
            vec![kind.name().into(), root.into(), size, each, element, request.map_or(Value::None, number)]
        }
    })
}
