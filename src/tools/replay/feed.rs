//! A trace's actions as the values that `actions.gcs` takes: lists that start with the name of their kind.

use std::ops::Range;
use std::path::PathBuf;

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::source::Mark;
use crate::base::units::Dimension;
use crate::formats::traces::{Action, Cursors, Sizes, Trace};
use crate::lang::ir::{Feed, Recording};
use crate::lang::value::Value;

/// `actions.gcs`, with what it needs to know about the trace.
pub fn driver(trace: &Trace) -> String {
    let kind = if trace.counts_seconds { "param" } else { "const" };
    let facts =
        format!("{kind} recorded_speed = 0flops\nconst has_synchronous_sends = {}\n", trace.has_synchronous_sends);
    include_str!("actions.gcs").to_string() + &facts
}

impl Recording for Trace {
    fn ranks(&self) -> u32 {
        self.actions.ranks()
    }

    fn files(&self) -> &[PathBuf] {
        &self.files
    }

    fn last_lines(&self) -> Vec<u32> {
        (0..self.files.len()).map(|file| self.actions.last_line(file)).collect()
    }

    fn open(&self) -> Box<dyn Feed<'_> + '_> {
        Box::new(self.actions.cursors())
    }

    fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The range of the action's name in the line: the first word that is not a rank number.
    fn action_in(&self, line: &str) -> Range<usize> {
        line.split_whitespace().find(|word| word.parse::<u32>().is_err()).map_or(0..0, |word| {
            let start = crate::formats::input::offset_of(word, line);
            start..start + word.len()
        })
    }
}

impl<'s> Feed<'s> for Cursors<'s> {
    fn duplicate(&self) -> Box<dyn Feed<'s> + 's> {
        Box::new(self.clone())
    }

    fn next(&mut self, rank: u32) -> Outcome<Option<(Value, Mark)>> {
        Ok(self.advance(rank)?.map(|(action, mark)| (value_of(action), mark)))
    }
}

fn value_of(action: Action) -> Value {
    let bytes = |bytes: u64| Value::Quantity(Dimension::DATA, bytes as f64);
    let number = |request: u64| Value::Int(request as i64);
    let numbers = |requests: Vec<u64>| Value::from(requests.into_iter().map(number).collect::<Vec<_>>());
    let or_any = |given: Option<u32>| given.map_or(Value::Any, Value::from);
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
        Action::Buffer { request } => vec!["buffer".into(), number(request)],
        Action::Flush => vec!["flush".into()],
        Action::Recv { from, tag, request } => {
            vec!["recv".into(), or_any(from), or_any(tag), request.map_or(Value::None, number)]
        }
        Action::Wait { requests } => vec!["wait".into(), numbers(requests)],
        Action::Release { request } => vec!["release".into(), number(request)],
        Action::Cancel { requests } => vec!["cancel".into(), numbers(requests)],
        Action::Group { members, copy } => {
            vec!["group".into(), members.into_iter().map(Value::from).collect::<Vec<_>>().into(), copy.into()]
        }
        Action::Enter { group } => vec!["enter".into(), group.into()],
        Action::Collective { kind, root, sizes, element, request } => {
            let (size, each) = match sizes {
                Sizes::Same(size) => (bytes(size), Value::None),
                Sizes::Each(sizes) => {
                    let mean = sizes.iter().map(|&size| size as f64).sum::<f64>() / sizes.len() as f64;
                    (Value::Quantity(Dimension::DATA, mean), sizes.into_iter().map(bytes).collect::<Vec<_>>().into())
                }
            };
            let element = element.map_or(Value::None, bytes);
            vec![kind.name().into(), root.into(), size, each, element, request.map_or(Value::None, number)]
        }
    })
}
