//! Checks [`Bytecode`] once, in linear time, so that the virtual machine's inner loop needs no bounds checks.
//!
//! Each [`Rule`] is a promise that [`Code`] makes. The `SAFETY` comments in `vm/fast.rs` cite them by name.

use super::{
    Address, Bytecode, Change, Function, Instruction, Literal, Operation, PathTemplate, Place, Reg, Request, Root,
};
use crate::base::diagnostic::Diagnostic;
use crate::lang::builtins;
use crate::lang::value::Callee;

/// Bytecode that keeps every [`Rule`]. Only [`verify`] makes it, nothing can change it, and tasks run nothing else.
pub struct Code(Bytecode);

impl std::ops::Deref for Code {
    type Target = Bytecode;

    #[inline(always)]
    fn deref(&self) -> &Bytecode {
        &self.0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// Each instruction has a site, and belongs to exactly one function. No function is empty.
    Layout,
    /// A function's frame holds its parameters, captured values and result. Its sites and `Return`s give that size.
    Frame,
    /// An instruction names only registers of its function's frame.
    Registers,
    /// A jump stays in its function, and only an instruction that counts a step jumps back.
    Jumps,
    /// A function's last instruction is a `Return`, so every other instruction has a successor in its function.
    End,
    /// The number of a literal, constant, function or other table entry lies inside its table.
    Tables,
    /// A call follows each `Tail`, a `RepeatCompare` matches its target, and a divisor in an instruction is positive.
    Operands,
}

/// A broken rule, which shows a bug in the compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Violation {
    pub rule: Rule,
    /// The instruction that breaks the rule, if a single one does.
    pub address: Option<Address>,
}

impl From<Rule> for Violation {
    fn from(rule: Rule) -> Self {
        Violation { rule, address: None }
    }
}

impl From<Violation> for Diagnostic {
    fn from(Violation { rule, address }: Violation) -> Self {
        let place = address.map_or(String::new(), |address| format!(" at instruction {address}"));
        Diagnostic::error(format!("the compiled code breaks the rule `{rule:?}`{place}"))
            .help("this is a bug in gcs; please report it with the program")
    }
}

type Verdict = Result<(), Rule>;

fn require(holds: bool, rule: Rule) -> Verdict {
    if holds { Ok(()) } else { Err(rule) }
}

fn entry<T>(table: &[T], number: u32) -> Result<&T, Rule> {
    table.get(number as usize).ok_or(Rule::Tables)
}

fn in_table<T>(table: &[T], number: u32) -> Verdict {
    entry(table, number).map(drop)
}

pub fn verify(bytecode: Bytecode) -> Result<Code, Violation> {
    check_layout(&bytecode)?;
    check_tables(&bytecode)?;
    for function in &bytecode.functions {
        let inputs = function.signature.parameters.len() + usize::from(function.captures);
        require(inputs.max(1) <= usize::from(function.frame), Rule::Frame)?;
        require(matches!(bytecode.instructions[function.end as usize - 1], Instruction::Return { .. }), Rule::End)?;
        for address in function.start..function.end {
            let checker = Checker { bytecode: &bytecode, function, address };
            checker.instruction().map_err(|rule| Violation { rule, address: Some(address) })?;
        }
    }
    Ok(Code(bytecode))
}

fn check_layout(Bytecode { instructions, sites, functions, .. }: &Bytecode) -> Verdict {
    require(sites.len() == instructions.len(), Rule::Layout)?;
    let mut is_owned = vec![false; instructions.len()];
    for function in functions {
        let own = is_owned.get_mut(function.start as usize..function.end as usize).ok_or(Rule::Layout)?;
        require(!own.is_empty() && !own.contains(&true), Rule::Layout)?;
        own.fill(true);
    }
    require(!is_owned.contains(&false), Rule::Layout)
}

/// Checks the numbers by which one table refers to another.
fn check_tables(bytecode: &Bytecode) -> Verdict {
    let initializers = bytecode.constants.iter().map(|constant| constant.initializer);
    let topologies = bytecode.topologies.iter().map(|(_, function)| *function);
    initializers.chain(topologies).chain(bytecode.program).try_for_each(|it| in_table(&bytecode.functions, it))?;
    bytecode.constant_order.iter().try_for_each(|&slot| in_table(&bytecode.constants, slot))?;
    bytecode.shapes.iter().flatten().try_for_each(|&name| in_table(&bytecode.literals, name))?;
    bytecode.literals.iter().try_for_each(|literal| check_literal(bytecode, literal))
}

fn check_literal(bytecode: &Bytecode, literal: &Literal) -> Verdict {
    match *literal {
        Literal::Function(Callee::Script(function)) => in_table(&bytecode.functions, function),
        Literal::Function(Callee::Builtin(builtin)) => require(builtins::exists(builtin), Rule::Tables),
        Literal::Function(Callee::Native(native)) => in_table(&bytecode.natives, native),
        Literal::List(ref items) => items.iter().try_for_each(|item| check_literal(bytecode, item)),
        _ => Ok(()),
    }
}

fn count_indices<'p>(paths: impl IntoIterator<Item = &'p PathTemplate>) -> usize {
    paths.into_iter().flat_map(|path| &path.segments).map(|(_, indices)| indices).sum()
}

/// Checks the instruction at `address`, which belongs to `function`.
struct Checker<'b> {
    bytecode: &'b Bytecode,
    function: &'b Function,
    address: Address,
}

impl Checker<'_> {
    fn registers(&self, registers: impl IntoIterator<Item = Reg>) -> Verdict {
        require(registers.into_iter().all(|register| register < self.function.frame), Rule::Registers)
    }

    /// `count` registers from `first`, which takes the result even if `count` is 0.
    fn row(&self, first: Reg, count: impl Into<usize>) -> Verdict {
        require(usize::from(first) + count.into().max(1) <= usize::from(self.function.frame), Rule::Registers)
    }

    fn arguments(&self, first: Reg, function: u32) -> Verdict {
        self.row(first, entry(&self.bytecode.functions, function)?.signature.parameters.len())
    }

    fn forward(&self, target: Address) -> Verdict {
        require(self.address < target && target < self.function.end, Rule::Jumps)
    }

    fn backward(&self, target: Address) -> Verdict {
        require(self.function.start <= target && target <= self.address, Rule::Jumps)
    }

    fn instruction(&self) -> Verdict {
        use Instruction::*;
        let Bytecode { instructions, sites, literals, shapes, .. } = self.bytecode;
        require(sites[self.address as usize].frame == self.function.frame, Rule::Frame)?;
        match instructions[self.address as usize] {
            Int { dst, .. } | Rank { dst } | Ranks { dst } => self.registers([dst]),
            Copy { dst, src } | Move { dst, src } | Negate { dst, src } | Length { dst, src } => {
                self.registers([dst, src])
            }
            Literal { dst, literal } => self.registers([dst]).and(in_table(literals, literal)),
            Constant { dst, slot } => self.registers([dst]).and(in_table(&self.bytecode.constants, slot)),
            Variable { dst, slot } => self.registers([dst]).and(in_table(&self.bytecode.variables, slot)),

            Add { dst, a, b }
            | Subtract { dst, a, b }
            | Multiply { dst, a, b }
            | Divide { dst, a, b }
            | Remainder { dst, a, b }
            | Binary { dst, a, b, .. } => self.registers([dst, a, b]),
            Append { dst, a, b, pending, .. } => self.registers([dst, a, b, pending]),
            AddInt { dst, a, .. } | SubtractInt { dst, a, .. } | MultiplyInt { dst, a, .. } => self.registers([dst, a]),
            FloorDivideInt { dst, a, b } | RemainderInt { dst, a, b } => {
                self.registers([dst, a]).and(require(b > 0, Rule::Operands))
            }
            MultiplyLiteral { dst, a, literal } | BinaryLiteral { dst, a, literal, .. } => {
                self.registers([dst, a]).and(in_table(literals, literal))
            }

            Jump { target } => self.forward(target),
            Repeat { target } => self.backward(target),
            RepeatCompare { on, a, b, target } => {
                self.registers([a, b]).and(self.backward(target))?;
                let JumpCompare { on: test, a: left, b: right, .. } = instructions[target as usize] else {
                    return Err(Rule::Operands);
                };
                require((test, left, right) == (on, a, b), Rule::Operands)
            }
            JumpIf { condition: a, target, .. }
            | JumpIfGiven { parameter: a, target }
            | JumpIfKind { src: a, target, .. }
            | JumpCompareInt { a, target, .. } => self.registers([a]).and(self.forward(target)),
            JumpCompare { a, b, target, .. } => self.registers([a, b]).and(self.forward(target)),
            JumpCompareLiteral { a, literal, target, .. } => {
                self.registers([a]).and(in_table(literals, literal)).and(self.forward(target))
            }
            RangeStart { state, target } | EachStart { state, target, .. } => {
                self.row(state, 3u8).and(self.forward(target))
            }
            RangeNext { state, target } | EachNext { state, target } => self.row(state, 3u8).and(self.backward(target)),

            Index { dst, container, key, .. } => self.registers([dst, container, key]),
            IndexTwice { dst, container, outer, inner } => self.registers([dst, container, outer, inner]),
            Field { dst, record, name, .. } => self.registers([dst, record]).and(in_table(literals, name)),
            SetIndex { container, key, value, .. } => self.registers([container, key, value]),
            Push { list, value, .. } => self.registers([list, value]),
            Change { place } => self.change(entry(&self.bytecode.changes, place)?),
            Clear { first, count }
            | List { first, count }
            | Map { first, count }
            | Interpolate { first, count }
            | Unpack { first, count } => self.row(first, count),
            Record { first, shape } => self.row(first, entry(shapes, shape)?.len()),
            Closure { first, function } => self.row(first, entry(&self.bytecode.functions, function)?.captures),

            Call { first, function } => self.arguments(first, function),
            Tail => require(
                matches!(instructions[self.address as usize + 1], Call { .. } | CallValue { .. }),
                Rule::Operands,
            ),
            CallValue { callee, first, count, names } => {
                self.registers([callee]).and(self.row(first, count)).and(in_table(shapes, names))
            }
            Builtin { first, count, builtin, .. } => {
                self.row(first, count).and(require(builtins::exists(builtin), Rule::Tables))
            }
            Return { src, frame } => self.registers([src]).and(require(frame == self.function.frame, Rule::Frame)),
            Fail { compared, reason } => self.row(reason, 1 + u8::from(compared)),
            Charge { .. } => Ok(()),
            Request { request } => self.request(entry(&self.bytecode.requests, request)?),
        }
    }

    fn change(&self, (place, change): &(Place, Change)) -> Verdict {
        self.registers(place.keys.iter().copied())?;
        match place.root {
            Root::Local(register) => self.registers([register])?,
            Root::Variable(slot) => in_table(&self.bytecode.variables, slot)?,
        }
        match *change {
            Change::Assign { value } | Change::Combine { value, .. } | Change::Push { value } => {
                self.registers([value])
            }
            Change::Insert { index, value } => self.registers([index, value]),
            Change::Pop { dst } => self.registers([dst]),
            Change::Remove { dst, key } => self.registers([dst, key]),
        }
    }

    fn request(&self, request: &Request) -> Verdict {
        match *request {
            Request::Operate { dst, operation, .. } => {
                let operands = match operation {
                    Operation::Send { value, to, tag, size } => [value, Some(to), tag, size],
                    Operation::Recv { from, tag, timeout, .. } => [from, tag, timeout, None],
                    Operation::Compute { amount: it } | Operation::Sleep { duration: it } => {
                        [Some(it), None, None, None]
                    }
                };
                self.registers(operands.into_iter().flatten().chain([dst]))
            }
            Request::Spawn { dst, function } => self.arguments(dst, function),
            Request::Await { dst, src } => self.registers([dst, src]),
            Request::MeasureStart { saved } | Request::MeasureEnd { saved } => self.registers([saved]),
            Request::EnterGroup { group, outside } => self.registers([group]).and(self.forward(outside)),
            Request::EnterBody { dst, protocol, exit, .. } => {
                self.registers([dst]).and(in_table(&self.bytecode.functions, protocol)).and(self.forward(exit))
            }
            Request::Eureka { value } | Request::NextInput { value, .. } => self.registers([value]),
            Request::Declare { first, ref paths, ref properties, .. } => {
                self.row(first, count_indices(paths) + properties.len())
            }
            Request::EnterSite { first, ref path } => self.row(first, count_indices([path])),
            Request::ReadNetwork { first } => self.registers([first]),
            Request::Schedule { first, ref sets, .. } => {
                self.row(first, 2 + count_indices(sets.iter().map(|it| &it.0)))
            }
            Request::EnterIsolated | Request::Leave | Request::EndBody | Request::LeaveSite => Ok(()),
        }
    }
}
