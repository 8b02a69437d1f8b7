//! One function being compiled: its registers, variables and jumps.
//!
//! Registers are handed out like a stack. Variables and the temporaries of the enclosing expressions lie below `top`.

use rustc_hash::FxHashSet;

use super::Unit;
use super::globals::Evident;
use super::loader::LIBRARY;
use super::locals::Local;
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::source::Span;
use crate::lang::ir::{Address, Change, Instruction, Literal, Place, Reg, Request, Site};
use crate::lang::syntax::ast::Expr;
use crate::lang::value::Value;

/// Below `Reg::MAX`, since an instruction may address a few registers past its operands.
pub const MAX_REGISTERS: Reg = 60_000;

/// Where code is known to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    Anywhere,
    Rank,
    Constant,
    Topology,
}

/// Where an expression's value is: known at compile time, or in a register.
#[derive(Clone)]
pub enum Operand {
    Constant(Value),
    /// The register, and a sample value of the same kind if the kind is known at compile time.
    Register(Reg, Option<Value>),
}

/// What is to become of an expression's value.
#[derive(Clone, Copy)]
pub enum Goal {
    Discard,
    Into(Reg),
    Return,
}

/// A construct around the current code, which `break`, `continue` or `return` may have to exit.
pub enum Enclosure {
    Loop {
        breaks: Vec<Address>,
        continues: Vec<Address>,
    },
    Scope,
    Site,
    Comprehension,
    Measure {
        saved: Reg,
    },
    Body,
    /// The value of a `var`, which is compiled into the start of the program.
    Initializer,
}

pub struct Emitter<'u, 't> {
    pub unit: &'u mut Unit<'t>,
    pub module: usize,
    pub setting: Setting,
    pub locals: Vec<Local<'t>>,
    pub enclosures: Vec<Enclosure>,
    /// The first free register.
    pub top: Reg,
    pub frame: Reg,
    /// The names that the function assigns to anywhere. Other variables keep the value or kind known from their `let`.
    pub assigned: FxHashSet<&'t str>,
    /// The `Charge` instruction of the current basic block, to which further flops are added.
    pub open_charge: Option<Address>,
    /// The span of a variable's last use before it is overwritten, where it can be moved instead of copied.
    pub last_use: Option<Span>,
    /// The span of the call in tail position, which may reuse the function's frame.
    pub tail: Option<Span>,
}

impl Operand {
    /// A stand-in value of the operand's kind, for static checks. No operator fails on its magnitude or sign.
    pub fn sample(&self) -> Option<Value> {
        match self {
            Operand::Constant(Value::Int(_)) => Some(Value::Int(1)),
            Operand::Constant(Value::Range(_)) => Some(Value::range(0, 1)),
            Operand::Constant(Value::List(_)) => Some(Vec::new().into()),
            Operand::Constant(value) => Some(value.numeric().map_or(value.clone(), |(of, _)| Value::quantity(of, 1.0))),
            Operand::Register(_, sample) => sample.clone(),
        }
    }

    /// What is statically known of a variable bound to this operand. Nothing for `none`, a common placeholder.
    pub fn evident(&self, exactly: bool) -> Option<Evident> {
        match self {
            Operand::Constant(Value::None) => None,
            Operand::Constant(value) if exactly && value.is_plain() => Some(Evident::Exactly(value.clone())),
            _ => self.sample().map(Evident::Like),
        }
    }
}

impl<'t> Emitter<'_, 't> {
    pub fn report(&mut self, error: Diagnostic, span: Span) {
        self.unit.errors.push(error.lead_with(span, "here"));
    }

    /// Runs `test` on a sample of the operand's kind, if that is statically known, and reports its error.
    pub fn check<T>(&mut self, operand: &Operand, span: Span, test: impl FnOnce(&Value) -> Outcome<T>) {
        if let Some(Err(error)) = operand.sample().map(|sample| test(&sample)) {
            self.report(error, span);
        }
    }

    pub fn allocate(&mut self) -> Reg {
        self.allocate_many(1)
    }

    /// The first of `count` new registers. There is room for a result there even if `count` is 0.
    pub fn allocate_many(&mut self, count: usize) -> Reg {
        let first = self.top;
        self.top = (usize::from(first) + count).min(MAX_REGISTERS.into()) as Reg;
        self.frame = self.frame.max(self.top).max(first + 1);
        first
    }

    /// Frees the registers from `base` up, and gives the register for a result: `hint`, or else `base` again.
    pub fn result_register(&mut self, base: Reg, hint: Option<Reg>) -> Reg {
        self.top = base;
        hint.unwrap_or_else(|| self.allocate())
    }

    fn first_temporary(&self) -> Reg {
        // Only a function's parameters are declared after something that lies above them: its captured values.
        let highest_captured = self.locals.iter().take_while(|local| local.captured).last();
        self.locals.last().into_iter().chain(highest_captured).map(|local| local.register + 1).max().unwrap_or(0)
    }

    pub fn is_temporary(&self, register: Reg) -> bool {
        register >= self.first_temporary()
    }

    pub fn emit(&mut self, mut instruction: Instruction, span: Span) -> Address {
        if instruction.target().is_some()
            || matches!(instruction, Instruction::Call { .. } | Instruction::CallValue { .. })
        {
            self.open_charge = None;
        }
        let site = Site { span, temporaries: self.first_temporary(), frame: 0 };
        self.unit.code.instructions.push(instruction);
        self.unit.code.sites.push(site);
        self.unit.code.sites.len() as Address - 1
    }

    /// Emits a `Request` instruction, and returns the request's index.
    pub fn emit_request(&mut self, request: Request, span: Span) -> usize {
        self.open_charge = None;
        self.unit.code.requests.push(request);
        let number = self.unit.code.requests.len() - 1;
        self.emit(Instruction::Request { request: number as u32 }, span);
        number
    }

    pub fn emit_change(&mut self, place: Place, change: Change, span: Span) {
        self.unit.code.changes.push((place, change));
        self.emit(Instruction::Change { place: self.unit.code.changes.len() as u32 - 1 }, span);
    }

    /// The address of the next instruction, as a target for jumps.
    pub fn label(&mut self) -> Address {
        self.open_charge = None;
        self.next_address()
    }

    pub fn next_address(&self) -> Address {
        self.unit.code.instructions.len() as Address
    }

    /// Patches the jumps to target the next instruction.
    pub fn land(&mut self, jumps: impl IntoIterator<Item = Address>) {
        for jump in jumps {
            let here = self.label();
            self.unit.code.instructions[jump as usize].target().into_iter().for_each(|target| *target = here);
        }
    }

    /// Patches the jump target inside a request to be the next instruction.
    pub fn land_request(&mut self, request: usize) {
        let here = self.label();
        if let Request::EnterGroup { outside: target, .. } | Request::EnterBody { exit: target, .. } =
            &mut self.unit.code.requests[request]
        {
            *target = here;
        }
    }

    /// Whether `measure` counts what this function does. It never counts the library's own work.
    pub fn is_metered(&self) -> bool {
        self.unit.metered && self.module != LIBRARY
    }

    /// Counts a flop for `measure`.
    pub fn charge(&mut self, span: Span) {
        if !self.is_metered() {
            return;
        }
        match self.open_charge.map(|address| &mut self.unit.code.instructions[address as usize]) {
            Some(Instruction::Charge { flops }) => *flops += 1,
            _ => self.open_charge = Some(self.emit(Instruction::Charge { flops: 1 }, span)),
        }
    }

    pub fn literal(&mut self, value: &Value) -> u32 {
        self.unit.literal(Literal::of(value).unwrap_or(Literal::None))
    }

    pub fn put(&mut self, operand: &Operand, dst: Reg, span: Span) {
        let instruction = match *operand {
            Operand::Constant(Value::Int(int)) if i32::try_from(int).is_ok() => {
                Instruction::Int { dst, value: int as i32 }
            }
            Operand::Constant(ref value) => Instruction::Literal { dst, literal: self.literal(value) },
            Operand::Register(src, _) if src == dst => return,
            Operand::Register(src, _) if self.is_temporary(src) || self.last_use == Some(span) => {
                Instruction::Move { dst, src }
            }
            Operand::Register(src, _) => Instruction::Copy { dst, src },
        };
        self.emit(instruction, span);
    }

    /// The operand's register; a constant is loaded into a new one.
    pub fn in_register(&mut self, operand: &Operand, span: Span) -> Reg {
        if let Operand::Register(register, _) = operand {
            return *register;
        }
        let register = self.allocate();
        self.put(operand, register, span);
        register
    }

    /// Evaluates into a new register.
    pub fn push(&mut self, expr: &'t Expr) -> (Reg, Operand) {
        let base = self.top;
        let operand = self.value(expr, None);
        let register = self.result_register(base, None);
        self.put(&operand, register, expr.span);
        (register, operand)
    }

    /// Evaluates an operand, and copies it if it is a variable that may change before it is used.
    pub fn stable_value(&mut self, expr: &'t Expr, later_code_assigns: bool) -> Operand {
        match self.value(expr, None) {
            Operand::Register(src, sample) if later_code_assigns && !self.is_temporary(src) => {
                let dst = self.allocate();
                self.emit(Instruction::Copy { dst, src }, expr.span);
                Operand::Register(dst, sample)
            }
            operand => operand,
        }
    }

    pub fn stable_register(&mut self, expr: &'t Expr, later_code_assigns: bool) -> (Reg, Operand) {
        let operand = self.stable_value(expr, later_code_assigns);
        (self.in_register(&operand, expr.span), operand)
    }
}
