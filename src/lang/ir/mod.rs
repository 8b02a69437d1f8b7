//! The register instructions, and the compiled program that holds them.
//!
//! Registers count from the start of the running function's frame. A *temporary* register is read once,
//! and emptied by its reader: a forgotten second reference to a list would make the next write copy it.

mod code;
pub mod listing;
mod mentions;
mod recording;
mod request;
mod signature;
#[cfg(test)]
mod tests;
mod verifier;

pub use code::{Bytecode, Constant, Function, Input, Literal, Native, Site};
pub use mentions::{Holder, Mentions};
pub use recording::{Feed, Recording};
pub use request::{Change, Effects, Operation, PathTemplate, Place, Request, Root};
pub use signature::Signature;
pub use verifier::{Code, verify};

use crate::lang::value::Kinds;
use crate::lang::vocabulary::Operator;

pub type Reg = u16;
/// An index into [`Bytecode::instructions`].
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

    /// Whether the comparison is `==` or `!=`, which accept operands of any kinds.
    pub fn tests_equality(self) -> bool {
        self.has(Self::LESS) == self.has(Self::GREATER)
    }

    #[inline(always)]
    pub fn has(self, outcome: u8) -> bool {
        self.0 & outcome != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub enum Instruction {
    Copy {
        dst: Reg,
        src: Reg,
    },
    /// Leaves `src` empty, unless it holds a number or quantity.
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
    /// One `+` of `x = x + b + c`. Numbers add as in `Add`. A string or list passes from `a` to `dst` unchanged, while
    /// what is to join it gathers in `pending`. The last `Append` joins them, when `x` can let go of its value.
    Append {
        is_first: bool,
        is_last: bool,
        dst: Reg,
        a: Reg,
        b: Reg,
        pending: Reg,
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
    /// As `Repeat`, where the target is a `JumpCompare` with these operands. Skips that test if it would fall through.
    RepeatCompare {
        on: Outcomes,
        a: Reg,
        b: Reg,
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
    /// Tests `kind_of` a variable.
    JumpIfKind {
        kinds: Kinds,
        src: Reg,
        target: Address,
    },
    /// Skips the code for a parameter's default.
    JumpIfGiven {
        parameter: Reg,
        target: Address,
    },
    /// Starts a loop from `state` up to `state + 1`. Copies the start to `state + 2`, or jumps if the range is empty.
    RangeStart {
        state: Reg,
        target: Address,
    },
    /// Counts a step and goes on to the next int; jumps back if it is below the end.
    RangeNext {
        state: Reg,
        target: Address,
    },
    /// Makes `state` a list or range (of a map's entries if `pairs`), zeroes the index in `state + 1`, and jumps.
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

    /// `dst = container[key]`. `temporary` says whether `container` is a temporary register.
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
    /// Applies one of [`Bytecode::changes`], for the writes that `SetIndex` and `Push` do not cover.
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

    /// The callee's frame starts at `first`, with an argument for each parameter. The result goes to `first`.
    Call {
        first: Reg,
        function: u32,
    },
    /// Makes the `Call` or `CallValue` after it take over the running function's frame.
    Tail,
    /// As `Call`, but binds the arguments at run time. `names` indexes [`Bytecode::shapes`], naming the last ones.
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
    /// Returns `src`, and clears the function's `frame` registers.
    Return {
        src: Reg,
        frame: Reg,
    },
    /// A failed `assert`. `reason` holds its message or `none`; if `compared`, it and the next hold the two sides.
    Fail {
        compared: bool,
        reason: Reg,
    },
    /// Adds to the work that `measure` charges.
    Charge {
        flops: u32,
    },
    /// Hands one of [`Bytecode::requests`] to whoever runs the task.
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
            RangeStart { target, .. } | RangeNext { target, .. } | RepeatCompare { target, .. } => Some(target),
            EachStart { target, .. } | EachNext { target, .. } | JumpIfKind { target, .. } => Some(target),
            _ => None,
        }
    }
}
