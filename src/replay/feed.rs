//! A trace's actions as the values that `actions.gcs` takes: lists that start with the name of their kind.

use std::ops::Range;
use std::path::PathBuf;

use crate::diagnostic::Outcome;
use crate::formats::traces::{Action, Cursors, Sizes, Trace};
use crate::ir::{Feed, Mark, Recording};
use crate::units::Dimension;
use crate::value::Value;

impl Recording for Trace {
    fn ranks(&self) -> u32 {
        self.actions.ranks()
    }

    fn files(&self) -> &[PathBuf] {
        &self.files
    }

    fn open(&self) -> Box<dyn Feed + '_> {
        Box::new(self.actions.cursors())
    }

    /// The word after the rank.
    fn action_in(&self, line: &str) -> Range<usize> {
        line.split_whitespace().nth(1).map_or(0..0, |word| {
            let start = word.as_ptr().addr() - line.as_ptr().addr();
            start..start + word.len()
        })
    }
}

impl Feed for Cursors<'_> {
    fn next(&mut self, rank: u32) -> Outcome<Option<(Value, Mark)>> {
        Ok(self.advance(rank)?.map(|(action, mark)| (value_of(action), mark)))
    }
}

fn value_of(action: Action) -> Value {
    let bytes = |bytes: u64| Value::Quantity(Dimension::DATA, bytes as f64);
    let number = |request: u64| Value::Int(request as i64);
    let or_any = |given: Option<u32>| given.map_or(Value::Any, Value::from);
    Value::from(match action {
        Action::Compute { flops } => vec!["compute".into(), Value::Quantity(Dimension::WORK, flops)],
        Action::Sleep { seconds } => vec!["sleep".into(), Value::seconds(seconds)],
        Action::Send { to, tag, size, request } => {
            vec!["send".into(), to.into(), tag.into(), bytes(size), request.map_or(Value::None, number)]
        }
        Action::Recv { from, tag, request } => {
            vec!["recv".into(), or_any(from), or_any(tag), request.map_or(Value::None, number)]
        }
        Action::Wait { requests } => vec!["wait".into(), requests.into_iter().map(number).collect::<Vec<_>>().into()],
        Action::Collective { kind, root, sizes } => {
            let (size, each) = match sizes {
                Sizes::Same(size) => (bytes(size), Value::None),
                Sizes::Each(sizes) => {
                    let mean = sizes.iter().map(|&size| size as f64).sum::<f64>() / sizes.len() as f64;
                    (Value::Quantity(Dimension::DATA, mean), sizes.into_iter().map(bytes).collect::<Vec<_>>().into())
                }
            };
            vec![kind.name().into(), root.into(), size, each]
        }
    })
}
