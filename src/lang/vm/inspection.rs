//! Where a paused task is in the user's files, and what the variables there hold.

use super::{Caller, Task};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::base::units;
use crate::lang::ir::{Address, Code, Holder, Instruction};
use crate::lang::value::Value;

/// The innermost call of a task that runs code of the user's.
pub struct Sighting<'s> {
    pub address: Address,
    registers: &'s [Value],
    variables: &'s [Value],
    constants: &'s [Value],
}

impl<'s> Sighting<'s> {
    /// A report shows no more variables of one line.
    pub const MOST_SHOWN: usize = 8;

    /// The value and the start of its text, unless that would say nothing, as for a function.
    pub fn show(&self, holder: Holder) -> Option<(&'s Value, String)> {
        let value = match holder {
            Holder::Register(register) | Holder::Moved(register) => self.registers.get(usize::from(register)),
            Holder::Variable(slot) => self.variables.get(slot as usize),
            Holder::Constant(slot) => self.constants.get(slot as usize),
        }?;
        match (holder, value) {
            (_, Value::Absent | Value::Function(_) | Value::Closure(_) | Value::Handle(_) | Value::Body(..)) => None,
            (Holder::Moved(_), Value::None) => Some((value, "<passed to the call>".into())),
            _ => Some((value, value.excerpt())),
        }
    }
}

/// The error of an `assert` that compares two sides. If they look alike and differ, it says where.
pub(super) fn failed_comparison(left: &Value, right: &Value) -> Diagnostic {
    let texts = [left, right].map(Value::excerpt);
    let error = Diagnostic::error("assertion failed")
        .note(format!("the left side is {}, and the right side is {}", texts[0], texts[1]));
    if texts[0] != texts[1] {
        return error;
    }
    let (mut sides, mut path) = ((left, right), String::new());
    let differ = |(a, b): &(&Value, &Value)| a.equals(b).is_ok_and(|is_equal| !is_equal);
    loop {
        let at = if path.is_empty() { String::new() } else { format!("at {path}, ") };
        let difference = match sides {
            _ if !differ(&sides) => return error,
            (Value::List(a), Value::List(b)) => match a.iter().zip(b.iter()).position(|pair| differ(&pair)) {
                Some(index) => {
                    (sides, path) = ((&a[index], &b[index]), format!("{path}[{index}]"));
                    continue;
                }
                None => format!("their lengths are {} and {}", a.len(), b.len()),
            },
            (a, b) if a.excerpt() != b.excerpt() => format!("they have {} and {}", a.excerpt(), b.excerpt()),
            (&Value::Quantity(of, a), &Value::Quantity(_, b)) => {
                format!("they differ by {}", units::show(of, (a - b).abs()))
            }
            _ => "they differ in what is not shown".into(),
        };
        return error.note(at + &difference);
    }
}

impl Task {
    /// The instruction that ran last, and then the calls that led to it, each with the base of its frame.
    fn trace(&self) -> impl Iterator<Item = (Address, u32)> {
        let calls =
            [Caller { resume: self.next, base: self.base }].into_iter().chain(self.callers.iter().rev().copied());
        calls.map(|call| (call.resume.saturating_sub(1), call.base))
    }

    fn user_call(&self, code: &Code) -> Option<(Address, u32)> {
        self.trace().find(|(address, _)| !code.sources.file(code.span_at(*address)).is_library)
    }

    /// The innermost place in the user's files that the task is at, if there is one.
    pub fn user_span(&self, code: &Code) -> Option<Span> {
        self.user_call(code).map(|(address, _)| code.span_at(address))
    }

    /// `variables` are the `var`s of the task's rank.
    pub fn sighting<'s>(&'s self, code: &Code, constants: &'s [Value], variables: &'s [Value]) -> Option<Sighting<'s>> {
        let (address, base) = self.user_call(code)?;
        Some(Sighting { address, registers: &self.registers[base as usize..], variables, constants })
    }

    /// Adds the values on the user's line to the error, if the task is at a failed `assert`. After other errors, the
    /// failed instruction may have taken a value out of its variable.
    pub fn note_values(&self, code: &Code, constants: &[Value], variables: &[Value], error: Diagnostic) -> Diagnostic {
        let has_failed = matches!(code.instructions[self.address() as usize], Instruction::Fail { .. });
        let Some(sighting) = self.sighting(code, constants, variables).filter(|_| has_failed) else { return error };
        let describe = |(name, holder)| Some(format!("\n  {name} = {}", sighting.show(holder)?.1));
        let values =
            code.variables_at(sighting.address, code.span_at(sighting.address)).into_iter().filter_map(describe);
        match values.take(Sighting::MOST_SHOWN).collect::<String>() {
            values if values.is_empty() => error,
            values => error.note(format!("the variables of this line:{values}")),
        }
    }

    /// Points `error` at the user's running line, or else at `origin`, and adds the call stack.
    pub fn blame(&self, code: &Code, error: Diagnostic, origin: Option<Span>, label: &str) -> Diagnostic {
        const SHOWN_CALLS: usize = 10;
        let span = self.user_span(code).or(origin).unwrap_or(code.span_at(self.address()));
        let mut error = error.lead_with(span, label);
        if !self.callers.is_empty() {
            let describe = |(address, _)| {
                let name = code.function_at(address).map_or("?", |function| &function.signature.name);
                format!("\n  in {name} at {}", code.sources.place(code.span_at(address)))
            };
            let mut stack: String = self.trace().take(SHOWN_CALLS).map(describe).collect();
            if let Some(more @ 1..) = (self.callers.len() + 1).checked_sub(SHOWN_CALLS) {
                stack += &format!("\n  and {more} more");
            }
            error = error.note(format!("call stack, innermost first:{stack}"));
        }
        error
    }
}
