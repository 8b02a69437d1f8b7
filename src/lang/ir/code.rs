//! A compiled program: its instructions, with the tables that they refer to.

use std::sync::Arc;

use super::{Address, Change, Instruction, Mentions, Place, Recording, Reg, Request, Signature};
use crate::base::diagnostic::Outcome;
use crate::base::source::{Sources, Span};
use crate::base::units::Dimension;
use crate::lang::value::{Callee, Value};
use crate::lang::vocabulary::GlobalKind;

/// What only errors and slow paths need to know about an instruction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Site {
    pub span: Span,
    /// The instruction's operands in this register and above are temporaries.
    pub temporaries: Reg,
    /// The frame size of the instruction's function.
    pub frame: Reg,
}

/// A constant value, in a form that threads can share.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Literal {
    None,
    Absent,
    Any,
    Bool(bool),
    Int(i64),
    /// A float or quantity, with its amount as `f64` bits.
    Number(Dimension, u64),
    Text(String),
    Function(Callee),
    List(Vec<Literal>),
}

impl Literal {
    pub fn of(value: &Value) -> Option<Literal> {
        Some(match value {
            Value::None => Literal::None,
            Value::Absent => Literal::Absent,
            Value::Any => Literal::Any,
            Value::Bool(truth) => Literal::Bool(*truth),
            Value::Int(int) => Literal::Int(*int),
            Value::Text(text) => Literal::Text(text.to_string()),
            Value::Function(callee) => Literal::Function(*callee),
            Value::List(items) => Literal::List(items.iter().map(Literal::of).collect::<Option<_>>()?),
            _ => value.numeric().map(|(dimension, amount)| Literal::Number(dimension, amount.to_bits()))?,
        })
    }

    pub fn to_value(&self) -> Value {
        match self {
            Literal::None => Value::None,
            Literal::Absent => Value::Absent,
            Literal::Any => Value::Any,
            Literal::Bool(truth) => Value::Bool(*truth),
            Literal::Int(int) => Value::Int(*int),
            Literal::Number(dimension, bits) => Value::quantity(*dimension, f64::from_bits(*bits)),
            Literal::Text(text) => text.as_str().into(),
            Literal::Function(callee) => Value::Function(*callee),
            Literal::List(items) => items.iter().map(Literal::to_value).collect::<Vec<_>>().into(),
        }
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Function {
    pub signature: Signature,
    pub start: Address,
    pub end: Address,
    /// The frame size in registers: parameters, then captured values, then the rest. At least 1.
    pub frame: Reg,
    pub captures: Reg,
}

/// A `const` or `param`.
#[derive(Debug, PartialEq)]
pub struct Constant {
    pub name: String,
    pub kind: GlobalKind,
    /// The names under which `-p` sets this param.
    pub option_names: Vec<String>,
    pub initializer: u32,
    pub span: Span,
}

/// An input of a REPL. Its function goes on in the registers of the input before it.
#[derive(Debug, PartialEq)]
pub struct Input {
    pub function: u32,
    /// For each register that the earlier inputs leave, whether this one may read or write it.
    pub touches: Vec<bool>,
}

pub type NativeBody = Arc<dyn Fn(&[Value]) -> Outcome<Value> + Send + Sync>;

/// A function that the embedding program supplies.
#[derive(Clone)]
pub struct Native {
    pub name: String,
    pub body: NativeBody,
}

/// What the compiler emits. It can run once [`super::verify`] has turned it into [`super::Code`].
#[derive(Default)]
pub struct Bytecode {
    pub sources: Arc<Sources>,
    pub instructions: Vec<Instruction>,
    /// One for each instruction.
    pub sites: Vec<Site>,
    pub requests: Vec<Request>,
    pub changes: Vec<(Place, Change)>,
    pub literals: Vec<Literal>,
    /// The field names of records and the names of named arguments, as indices into `literals`.
    pub shapes: Vec<Vec<u32>>,
    pub functions: Vec<Function>,
    pub natives: Vec<Native>,
    /// The `const`s and `param`s, by slot.
    pub constants: Vec<Constant>,
    /// The slots of `constants`, in the order in which they are evaluated.
    pub constant_order: Vec<u32>,
    /// The names of the `var`s, by slot.
    pub variables: Vec<String>,
    /// The function of each topology, the default first.
    pub topologies: Vec<(Option<String>, u32)>,
    pub program: Option<u32>,
    /// The inputs of a REPL, in which `program` goes on.
    pub inputs: Vec<Input>,
    pub mentions: Vec<Mentions>,
    /// The recording that `program` replays, if it is a replay driver.
    pub recording: Option<Arc<dyn Recording>>,
}

impl Bytecode {
    /// Whether `-p` can set something of that name.
    pub fn has_param(&self, name: &str) -> bool {
        self.constants.iter().flat_map(|constant| &constant.option_names).any(|known| known == name)
    }

    /// The source and recording files that the program was compiled from.
    pub fn inputs(&self) -> impl Iterator<Item = &std::path::Path> {
        let recorded = self.recording.iter().flat_map(|recording| recording.files()).map(AsRef::as_ref);
        self.sources.files().iter().map(|file| file.name.as_ref()).chain(recorded)
    }

    /// Whether it is `earlier` with more added, so that every address, span and slot of that means the same here.
    pub fn extends(&self, earlier: &Bytecode) -> bool {
        self.sources.files().starts_with(earlier.sources.files())
            && self.instructions.starts_with(&earlier.instructions)
            && self.sites.starts_with(&earlier.sites)
            && self.requests.starts_with(&earlier.requests)
            && self.changes.starts_with(&earlier.changes)
            && self.literals.starts_with(&earlier.literals)
            && self.shapes.starts_with(&earlier.shapes)
            && self.functions.starts_with(&earlier.functions)
            && self.constants.starts_with(&earlier.constants)
            && self.variables.starts_with(&earlier.variables)
            && self.inputs.starts_with(&earlier.inputs)
            && (&self.topologies, self.program) == (&earlier.topologies, earlier.program)
    }

    pub fn function_at(&self, address: Address) -> Option<&Function> {
        self.functions.iter().find(|function| (function.start..function.end).contains(&address))
    }

    pub fn span_at(&self, address: Address) -> Span {
        self.sites[address as usize].span
    }
}

impl Native {
    pub fn signature(&self) -> Signature {
        Signature { name: self.name.clone(), parameters: Vec::new(), variadic: true }
    }
}
