//! What running code can use without pausing for the runtime: shared values, its limits and its random stream.

mod meter;
mod random;

pub use meter::{Limits, Meter, stands_still};
pub use random::{RankStreams, Stream, Streams};

use crate::base::diagnostic::Diagnostic;
use crate::lang::ir::Code;
use crate::lang::value::group::Members;
use crate::lang::value::{Handle, Shape, Value};

/// A program's code with the values that all ranks of one run share.
pub struct Image<'c> {
    pub code: &'c Code,
    pub literals: Vec<Value>,
    pub shapes: Vec<Shape>,
    pub constants: Vec<Value>,
    pub seed: u64,
}

impl<'c> Image<'c> {
    pub fn new(code: &'c Code, seed: u64) -> Self {
        let literals: Vec<Value> = code.literals.iter().map(|literal| literal.to_value()).collect();
        let name = |&literal: &u32| match &literals[literal as usize] {
            Value::Text(name) => Some(name.clone()),
            _ => None,
        };
        let shapes = code.shapes.iter().map(|names| Shape::new(names.iter().filter_map(name).collect())).collect();
        Image { code, literals, shapes, constants: vec![Value::Absent; code.constants.len()], seed }
    }
}

/// Lets an `await` of a finished send go on without pausing its task.
pub trait TaskResults {
    /// Whether the handle's task has finished with the result `none`.
    fn is_none(&self, handle: &Handle) -> bool;
}

/// For constants and topologies, which start no tasks.
pub struct NoTasks;

impl TaskResults for NoTasks {
    fn is_none(&self, _: &Handle) -> bool {
        false
    }
}

/// What a task can reach without pausing.
pub struct Env<'e, 'c> {
    pub image: &'e Image<'c>,
    pub meter: &'e mut Meter,
    pub random: &'e mut dyn Streams,
    pub results: &'e dyn TaskResults,
    /// The values of the rank's `var`s, by slot. Empty outside a rank.
    pub variables: &'e mut [Value],
    /// The current group, and this rank's number in it. None for constants and topologies.
    pub group: Option<(&'e Members, u32)>,
}

#[cold]
pub fn needs_rank(what: &str) -> Diagnostic {
    Diagnostic::error(format!("{what} works only on a rank"))
        .help("constants and topologies are evaluated before any rank exists; move this into `program`")
}
