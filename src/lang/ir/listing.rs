//! The disassembler. Its output is not a stable format.

use std::fmt::Write;

use crate::base::source::SourceFile;
use crate::lang::builtins;
use crate::lang::ir::{
    Change, Code, Function, Instruction, Literal, Operation, Outcomes, PathTemplate, Place, Reg, Request, Root,
};
use crate::lang::value::{Callee, KIND_NAMES};
use crate::lang::vocabulary::{Declaration, Supervision};

/// Each function of the user's files, with the source line above its instructions.
pub fn listing(code: &Code, with_library: bool) -> String {
    let is_listed = |function: &&Function| with_library || !code.sources.file(code.span_at(function.start)).is_library;
    code.functions.iter().filter(is_listed).map(|function| list_function(code, function) + "\n").collect()
}

/// A heading with the function's signature, and then its instructions.
pub fn list_function(code: &Code, function: &Function) -> String {
    format!("{}, {} registers\n{}", function.signature, function.frame, list_instructions(code, function, |_| true))
}

/// The function's instructions that come from the `wanted` files, each group under its source line.
pub fn list_instructions(code: &Code, function: &Function, wanted: impl Fn(&SourceFile) -> bool) -> String {
    let (mut text, mut last_line) = (String::new(), None);
    for address in function.start..function.end {
        let span = code.span_at(address);
        let file = code.sources.file(span);
        let (line, _) = file.line_and_column(span);
        let starts_line = last_line.replace((file.start, line)) != Some((file.start, line));
        if !wanted(file) {
            continue;
        }
        if starts_line {
            let source = file.lines_around(span).lines().next().unwrap_or("").trim();
            let _ = writeln!(text, "        # {}:{line}  {source:.100}", file.name);
        }
        let _ = writeln!(text, "{address:>6}  {}", Lister(code).instruction(code.instructions[address as usize]));
    }
    text
}

/// Spells out instructions, with the names and values that their operands stand for.
struct Lister<'c>(&'c Code);

fn registers(first: Reg, count: Reg) -> String {
    (first..first + count).map(|register| format!("r{register}")).collect::<Vec<_>>().join(", ")
}

fn clause(word: &str, register: Option<Reg>) -> String {
    register.map_or(String::new(), |register| format!("{word} r{register}"))
}

fn jump(on: Outcomes, a: Reg, b: String, target: u32) -> String {
    let (word, holds) = if on.has(Outcomes::UNORDERED) { ("unless", on.0 ^ 15) } else { ("if", on.0) };
    let symbol = ["", "<", "==", "<=", ">", "!=", ">=", ""][usize::from(holds)];
    format!("jump to {target} {word} r{a} {symbol} {b}")
}

fn paths(templates: &[PathTemplate]) -> String {
    let segment = |(name, indices): &(String, usize)| format!("{name}{}", "[_]".repeat(*indices));
    let path = |path: &PathTemplate| path.segments.iter().map(segment).collect::<Vec<_>>().join(".");
    templates.iter().map(path).collect::<Vec<_>>().join(", ")
}

impl Lister<'_> {
    fn literal(&self, literal: u32) -> String {
        match &self.0.literals[literal as usize] {
            Literal::Absent => "(not given)".into(),
            Literal::Function(Callee::Script(function)) => self.function(*function).into(),
            Literal::Function(Callee::Builtin(builtin)) => builtins::get(*builtin).name().into(),
            Literal::Function(Callee::Native(native)) => self.0.natives[*native as usize].name.clone(),
            literal => literal.to_value().excerpt(),
        }
    }

    fn function(&self, function: u32) -> &str {
        &self.0.functions[function as usize].signature.name
    }

    fn names(&self, shape: u32) -> String {
        self.0.shapes[shape as usize].iter().map(|&name| self.literal(name)).collect::<Vec<_>>().join(", ")
    }

    fn instruction(&self, instruction: Instruction) -> String {
        use Instruction::*;
        match instruction {
            Copy { dst, src } => format!("r{dst} = r{src}"),
            Move { dst, src } => format!("r{dst} = move r{src}"),
            Clear { first, count } => format!("clear {}", registers(first, count)),
            Int { dst, value } => format!("r{dst} = {value}"),
            Literal { dst, literal } => format!("r{dst} = {}", self.literal(literal)),
            Constant { dst, slot } => format!("r{dst} = {}", self.0.constants[slot as usize].name),
            Variable { dst, slot } => format!("r{dst} = {}", self.0.variables[slot as usize]),
            Rank { dst } => format!("r{dst} = rank"),
            Ranks { dst } => format!("r{dst} = ranks"),
            Add { dst, a, b } => format!("r{dst} = r{a} + r{b}"),
            Subtract { dst, a, b } => format!("r{dst} = r{a} - r{b}"),
            Multiply { dst, a, b } => format!("r{dst} = r{a} * r{b}"),
            Divide { dst, a, b } => format!("r{dst} = r{a} / r{b}"),
            Remainder { dst, a, b } => format!("r{dst} = r{a} % r{b}"),
            MultiplyLiteral { dst, a, literal } => format!("r{dst} = r{a} * {}", self.literal(literal)),
            Binary { operator, dst, a, b } => format!("r{dst} = r{a} {} r{b}", operator.symbol()),
            AddInt { dst, a, b } => format!("r{dst} = r{a} + {b}"),
            SubtractInt { dst, a, b } => format!("r{dst} = r{a} - {b}"),
            MultiplyInt { dst, a, b } => format!("r{dst} = r{a} * {b}"),
            FloorDivideInt { dst, a, b } => format!("r{dst} = r{a} // {b}"),
            RemainderInt { dst, a, b } => format!("r{dst} = r{a} % {b}"),
            BinaryLiteral { operator, dst, a, literal } => {
                format!("r{dst} = r{a} {} {}", operator.symbol(), self.literal(literal))
            }
            Negate { dst, src } => format!("r{dst} = -r{src}"),
            Append { is_last, dst, a, b, pending, .. } => {
                format!("r{dst} = r{a} + r{b}, {} r{pending}", if is_last { "joining" } else { "deferring to" })
            }
            JumpIfKind { kinds, src, target } => {
                let (named, others): (Vec<_>, Vec<_>) = KIND_NAMES.into_iter().partition(|name| kinds.has_name(name));
                let (word, names) = if named.len() <= others.len() { ("if", named) } else { ("unless", others) };
                format!("jump to {target} {word} r{src} is {}", names.join(" or "))
            }
            Length { dst, src } => format!("r{dst} = len(r{src})"),
            Jump { target } => format!("jump to {target}"),
            Repeat { target } | RepeatCompare { target, .. } => format!("repeat from {target}"),
            JumpIf { when, condition, target } => {
                format!("jump to {target} {} r{condition}", if when { "if" } else { "unless" })
            }
            JumpCompare { on, a, b, target } => jump(on, a, format!("r{b}"), target),
            JumpCompareInt { on, a, b, target } => jump(on, a, b.to_string(), target),
            JumpCompareLiteral { on, a, literal, target } => jump(on, a, self.literal(literal), target),
            JumpIfGiven { parameter, target } => format!("jump to {target} if r{parameter} is given"),
            RangeStart { state, target } => {
                format!("for r{} in r{state}..r{}, else jump to {target}", state + 2, state + 1)
            }
            EachStart { state, target, .. } => format!("for r{} in r{state}, jump to {target}", state + 2),
            RangeNext { state, target } | EachNext { state, target } => {
                format!("next r{}, repeat from {target}", state + 2)
            }
            Index { dst, container, key, .. } => format!("r{dst} = r{container}[r{key}]"),
            IndexTwice { dst, container, outer, inner } => format!("r{dst} = r{container}[r{outer}][r{inner}]"),
            Field { dst, record, name, .. } => format!("r{dst} = r{record}[{}]", self.literal(name)),
            SetIndex { container, key, value, .. } => format!("r{container}[r{key}] = r{value}"),
            Push { list, value, .. } => format!("r{list}.push(r{value})"),
            Change { place } => self.change(&self.0.changes[place as usize]),
            List { first, count } => format!("r{first} = [{}]", registers(first, count)),
            Map { first, count } => format!("r{first} = map of {}", registers(first, count)),
            Record { first, shape } => format!("r{first} = record of {} from r{first} on", self.names(shape)),
            Interpolate { first, count } => format!("r{first} = text of {}", registers(first, count)),
            Closure { first, function } => {
                format!("r{first} = fn capturing {}", registers(first, self.0.functions[function as usize].captures))
            }
            Unpack { first, count } => format!("[{}] = r{first}", registers(first, count)),
            Tail => "in place of this function:".into(),
            Call { first, function } => self.call(first, function),
            CallValue { callee, first, count, names } => match self.names(names).as_str() {
                "" => format!("r{first} = r{callee}({})", registers(first, count)),
                names => format!("r{first} = r{callee}({}), the last named {names}", registers(first, count)),
            },
            Builtin { first, count, builtin, .. } => {
                format!("r{first} = {}({})", builtins::get(builtin).name(), registers(first, count))
            }
            Return { src, .. } => format!("return r{src}"),
            Fail { reason, .. } => format!("fail with r{reason}"),
            Charge { flops } => format!("charge {flops} flop"),
            Request { request } => self.request(&self.0.requests[request as usize]),
        }
    }

    fn call(&self, first: Reg, function: u32) -> String {
        let count = self.0.functions[function as usize].signature.parameters.len() as Reg;
        format!("r{first} = {}({})", self.function(function), registers(first, count))
    }

    fn change(&self, (place, change): &(Place, Change)) -> String {
        let root = match place.root {
            Root::Local(register) => format!("r{register}"),
            Root::Variable(slot) => self.0.variables[slot as usize].clone(),
        };
        let place = place.keys.iter().fold(root, |outer, key| format!("{outer}[r{key}]"));
        match change {
            Change::Assign { value } => format!("{place} = r{value}"),
            Change::Combine { operator, value } => format!("{place} {}= r{value}", operator.symbol()),
            Change::Push { value } => format!("{place}.push(r{value})"),
            Change::Insert { index, value } => format!("{place}.insert(r{index}, r{value})"),
            Change::Pop { dst } => format!("r{dst} = {place}.pop()"),
            Change::Remove { dst, key } => format!("r{dst} = {place}.remove(r{key})"),
        }
    }

    fn request(&self, request: &Request) -> String {
        match request {
            Request::Operate { dst, operation, detached } => {
                format!("r{dst} = {}{}", if *detached { "async " } else { "" }, operate(*operation))
            }
            Request::Spawn { dst, function } => self.call(*dst, *function),
            Request::Await { dst, src } => format!("r{dst} = await r{src}"),
            Request::MeasureStart { .. } => "start measuring".into(),
            Request::MeasureEnd { .. } => "compute what was measured".into(),
            Request::EnterGroup { group, outside } => format!("enter group r{group}, else jump to {outside}"),
            Request::EnterIsolated => "enter isolated".into(),
            Request::Leave => "leave".into(),
            Request::EnterBody { dst, kind, exit, .. } => {
                let name = if *kind == Supervision::Search { "search" } else { "until terminated" };
                format!("r{dst} = {name} using r{dst}, then jump to {exit}")
            }
            Request::EndBody => "wait for the protocol".into(),
            Request::NextInput { value, .. } => format!("end the input with r{value}"),
            Request::Eureka { value } => format!("eureka r{value}"),
            Request::Declare { first, kind, paths: named, properties } => {
                let word = if let Declaration::Link { .. } = kind { "link".into() } else { format!("{kind:?}") };
                let names: Vec<&str> = properties.iter().map(|(name, _)| name.as_str()).collect();
                format!("{} {} {{ {} }} from r{first} on", word.to_lowercase(), paths(named), names.join(", "))
            }
            Request::EnterSite { path, .. } => format!("enter site {}", paths(std::slice::from_ref(path))),
            Request::ReadNetwork { first } => format!("read the network r{first}"),
            Request::LeaveSite => "leave site".into(),
            Request::Schedule { first, repeats, .. } => {
                format!("{} r{first} call r{}", if *repeats { "every" } else { "at" }, first + 1)
            }
        }
    }
}

fn operate(operation: Operation) -> String {
    match operation {
        Operation::Send { value, to, tag, size } => {
            format!("send{} to r{to}{}{}", clause("", value), clause(" tag", tag), clause(" size", size))
        }
        Operation::Recv { whole_message, from, tag, timeout } => {
            let what = if whole_message { "recv message" } else { "recv" };
            format!("{what}{}{}{}", clause(" from", from), clause(" tag", tag), clause(" timeout", timeout))
        }
        Operation::Compute { amount } => format!("compute r{amount}"),
        Operation::Sleep { duration } => format!("sleep r{duration}"),
    }
}
