//! The register instructions, and the compiled program that holds them.
//!
//! Registers count from the start of the running function's frame. A *temporary* register is read once,
//! and emptied by its reader: a forgotten second reference to a list would make the next write copy it.

mod recording;
mod request;
mod signature;

use std::sync::Arc;

pub use recording::{Feed, Mark, Recording};
pub use request::{Change, Operation, PathTemplate, Place, Request, Root};
pub use signature::Signature;

use crate::diagnostic::Outcome;
use crate::source::{Sources, Span};
use crate::syntax::ast::{GlobalKind, Operator};
use crate::units::Dimension;
use crate::value::{Callee, Value};

pub type Reg = u16;
/// An index into [`Code::instructions`].
pub type Address = u32;

/// The outcomes of a comparison on which a jump is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcomes(pub u8);

impl Outcomes {
    pub const LESS: u8 = 1;
    pub const EQUAL: u8 = 2;
    pub const GREATER: u8 = 4;
    /// With a NaN, or for `==` between values that are not equal and have no order.
    pub const UNORDERED: u8 = 8;

    /// The outcomes on which the comparison has the value `when`.
    pub fn of(operator: Operator, when: bool) -> Option<Outcomes> {
        let holds = match operator {
            Operator::Less => Self::LESS,
            Operator::LessOrEqual => Self::LESS | Self::EQUAL,
            Operator::Equal => Self::EQUAL,
            Operator::GreaterOrEqual => Self::GREATER | Self::EQUAL,
            Operator::Greater => Self::GREATER,
            Operator::NotEqual => Self::LESS | Self::GREATER | Self::UNORDERED,
            _ => return None,
        };
        Some(Outcomes(if when { holds } else { holds ^ 15 }))
    }

    /// Whether it came from `==` or `!=`, which take values of any kinds.
    pub fn tests_equality(self) -> bool {
        self.has(Self::LESS) == self.has(Self::GREATER)
    }

    #[inline(always)]
    pub fn has(self, outcome: u8) -> bool {
        self.0 & outcome != 0
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub enum Instruction {
    Copy {
        dst: Reg,
        src: Reg,
    },
    /// Leaves `src` empty.
    Move {
        dst: Reg,
        src: Reg,
    },
    /// Drops what `count` registers hold.
    Clear {
        first: Reg,
        count: Reg,
    },
    Int {
        dst: Reg,
        value: i32,
    },
    Literal {
        dst: Reg,
        literal: u32,
    },
    /// Reads a `const` or `param`.
    Constant {
        dst: Reg,
        slot: u32,
    },
    /// Reads one of the rank's `var`s.
    Variable {
        dst: Reg,
        slot: u32,
    },
    Rank {
        dst: Reg,
    },
    Ranks {
        dst: Reg,
    },

    // The commonest cases of `Binary` and `BinaryLiteral` have instructions of their own.
    Add {
        dst: Reg,
        a: Reg,
        b: Reg,
    },
    Subtract {
        dst: Reg,
        a: Reg,
        b: Reg,
    },
    Multiply {
        dst: Reg,
        a: Reg,
        b: Reg,
    },
    Divide {
        dst: Reg,
        a: Reg,
        b: Reg,
    },
    Remainder {
        dst: Reg,
        a: Reg,
        b: Reg,
    },
    MultiplyLiteral {
        dst: Reg,
        a: Reg,
        literal: u32,
    },
    Binary {
        operator: Operator,
        dst: Reg,
        a: Reg,
        b: Reg,
    },
    AddInt {
        dst: Reg,
        a: Reg,
        b: i32,
    },
    SubtractInt {
        dst: Reg,
        a: Reg,
        b: i32,
    },
    MultiplyInt {
        dst: Reg,
        a: Reg,
        b: i32,
    },
    /// `b` is positive, as in `RemainderInt`.
    FloorDivideInt {
        dst: Reg,
        a: Reg,
        b: i32,
    },
    RemainderInt {
        dst: Reg,
        a: Reg,
        b: i32,
    },
    BinaryLiteral {
        operator: Operator,
        dst: Reg,
        a: Reg,
        literal: u32,
    },
    Negate {
        dst: Reg,
        src: Reg,
    },
    Length {
        dst: Reg,
        src: Reg,
    },

    /// Forward only, as are the conditional jumps.
    Jump {
        target: Address,
    },
    /// Jumps back, and counts a step.
    Repeat {
        target: Address,
    },
    /// Fails unless `condition` is a boolean.
    JumpIf {
        when: bool,
        condition: Reg,
        target: Address,
    },
    JumpCompare {
        on: Outcomes,
        a: Reg,
        b: Reg,
        target: Address,
    },
    JumpCompareInt {
        on: Outcomes,
        a: Reg,
        b: i32,
        target: Address,
    },
    JumpCompareLiteral {
        on: Outcomes,
        a: Reg,
        literal: u32,
        target: Address,
    },
    /// Skips the code for a parameter's default.
    JumpIfGiven {
        parameter: Reg,
        target: Address,
    },
    /// Checks the start in `state` and the end after it. Copies the start to `state + 2`, or jumps if none is left.
    RangeStart {
        state: Reg,
        target: Address,
    },
    /// Counts a step and goes on to the next int; jumps back if it is below the end.
    RangeNext {
        state: Reg,
        target: Address,
    },
    /// Makes `state` a list or range, with maps as `[key, value]` if `pairs`; zeroes the index after it, and jumps.
    EachStart {
        pairs: bool,
        state: Reg,
        target: Address,
    },
    /// If an item is left, copies it to `state + 2`, counts a step and jumps back.
    EachNext {
        state: Reg,
        target: Address,
    },

    /// `temporary` says so of `container`.
    Index {
        temporary: bool,
        dst: Reg,
        container: Reg,
        key: Reg,
    },
    /// `container[outer][inner]` of a variable, without a reference to the row in between.
    IndexTwice {
        dst: Reg,
        container: Reg,
        outer: Reg,
        inner: Reg,
    },
    Field {
        temporary: bool,
        dst: Reg,
        record: Reg,
        name: u32,
    },
    SetIndex {
        temporary: bool,
        container: Reg,
        key: Reg,
        value: Reg,
    },
    Push {
        temporary: bool,
        list: Reg,
        value: Reg,
    },
    /// Applies one of [`Code::changes`], for the writes that the two above do not cover.
    Change {
        place: u32,
    },
    // These five move their operands out of the registers from `first`, and leave the result in `first`.
    List {
        first: Reg,
        count: Reg,
    },
    Map {
        first: Reg,
        count: Reg,
    },
    Record {
        first: Reg,
        shape: u32,
    },
    Interpolate {
        first: Reg,
        count: Reg,
    },
    Closure {
        first: Reg,
        function: u32,
    },
    /// Spreads the list in `first` over `count` registers.
    Unpack {
        first: Reg,
        count: Reg,
    },

    /// The callee's frame starts at `first`, with an argument for each parameter. The result replaces it.
    Call {
        first: Reg,
        function: u32,
    },
    /// Makes the `Call` or `CallValue` after it take over the running function's frame.
    Tail,
    /// As `Call`, but the arguments are still to be bound; the last have the names in that [`Code::shapes`].
    CallValue {
        callee: Reg,
        first: Reg,
        count: Reg,
        names: u32,
    },
    /// Adds the built-in's cost to the task's work if `metered`.
    Builtin {
        metered: bool,
        first: Reg,
        count: Reg,
        builtin: u32,
    },
    /// Drops the `frame` registers of the function.
    Return {
        src: Reg,
        frame: Reg,
    },
    /// A failed `assert`, with its reason or `none`; or, if it `compared`, with the two sides from `reason` on.
    Fail {
        compared: bool,
        reason: Reg,
    },
    /// Adds to the work that `measure` charges.
    Charge {
        flops: u32,
    },
    /// Hands one of [`Code::requests`] to whoever runs the task.
    Request {
        request: u32,
    },
}

const _: () = assert!(size_of::<Instruction>() == 12);

impl Instruction {
    pub fn target(&mut self) -> Option<&mut Address> {
        use Instruction::*;
        match self {
            Jump { target } | Repeat { target } | JumpIf { target, .. } | JumpIfGiven { target, .. } => Some(target),
            JumpCompare { target, .. } | JumpCompareInt { target, .. } | JumpCompareLiteral { target, .. } => {
                Some(target)
            }
            RangeStart { target, .. } | RangeNext { target, .. } => Some(target),
            EachStart { target, .. } | EachNext { target, .. } => Some(target),
            _ => None,
        }
    }
}

/// What only errors and slow paths need to know about an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub span: Span,
    /// Its operands from this register up are temporary.
    pub temporaries: Reg,
    /// The frame of its function.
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
    /// The bits of the amount.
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

#[derive(Debug, Default)]
pub struct Function {
    pub signature: Signature,
    pub start: Address,
    pub end: Address,
    /// The registers it uses: parameters, then captured values, then the rest. At least 1.
    pub frame: Reg,
    pub captures: Reg,
}

/// A `const` or `param`.
#[derive(Debug)]
pub struct Constant {
    pub name: String,
    pub kind: GlobalKind,
    /// The names under which `-p` sets it.
    pub option_names: Vec<String>,
    pub initializer: u32,
    pub span: Span,
}

pub type NativeBody = Arc<dyn Fn(&[Value]) -> Outcome<Value> + Send + Sync>;

/// A function that the embedding program supplies.
#[derive(Clone)]
pub struct Native {
    pub name: String,
    pub body: NativeBody,
}

#[derive(Default)]
pub struct Code {
    pub sources: Arc<Sources>,
    pub instructions: Vec<Instruction>,
    /// One for each instruction.
    pub sites: Vec<Site>,
    pub requests: Vec<Request>,
    pub changes: Vec<(Place, Change)>,
    pub literals: Vec<Literal>,
    /// Lists of names, each a literal.
    pub shapes: Vec<Vec<u32>>,
    pub functions: Vec<Function>,
    pub natives: Vec<Native>,
    /// By slot.
    pub constants: Vec<Constant>,
    /// The slots of `constants`, in the order in which they are evaluated.
    pub constant_order: Vec<u32>,
    /// The names of the `var`s, by slot.
    pub variables: Vec<String>,
    /// The function of each topology, the default first.
    pub topologies: Vec<(Option<String>, u32)>,
    pub program: Option<u32>,
    /// What `program` replays, if it is a driver.
    pub recording: Option<Arc<dyn Recording>>,
}

impl Code {
    /// Whether `-p` can set something of that name.
    pub fn has_param(&self, name: &str) -> bool {
        self.constants.iter().flat_map(|constant| &constant.option_names).any(|known| known == name)
    }

    /// The files that it was made from.
    pub fn inputs(&self) -> impl Iterator<Item = &std::path::Path> {
        let recorded = self.recording.iter().flat_map(|recording| recording.files()).map(AsRef::as_ref);
        self.sources.files().iter().map(|file| file.name.as_ref()).chain(recorded)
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
