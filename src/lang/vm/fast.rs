//! The inner loop: the common cases of the common instructions.
//!
//! Whatever is unusual, and every error, is left untouched to [`Task::step`], which defines the instructions.
//! Registers and instructions are read without bounds checks. That rests on the rules of `ir/verifier.rs`, and on the
//! position invariant of [`Task`]. A call upholds the invariant by testing that the callee's frame fits, and
//! [`Task::shrink`] by keeping every frame, whose size the sites give (`Rule::Frame`).

#![allow(unsafe_code)]

use std::rc::Rc;

use super::general::take_over_frame;
use super::{Caller, MAX_CALL_DEPTH, Pause, Resumption, Task};
use crate::lang::builtins::{self, Action};
use crate::lang::env::Env;
use crate::lang::ir::{Change, Instruction, Outcomes, Place, Reg, Request, Root, Site};
use crate::lang::value::Value::{self, Float, Int};
use crate::lang::value::{BOOLEAN_BYTES, Callee, List, NUMBER_BYTES, operators};
use crate::lang::vocabulary::Operator;

/// The running function's registers, without bounds checks.
struct Frame<'t>(&'t mut [Value]);

impl Frame<'_> {
    #[inline(always)]
    fn get(&self, register: Reg) -> &Value {
        // SAFETY: the register is below the function's frame size (`Rule::Registers`, and `Rule::Frame` for those that
        // `Return` touches), and the slice holds the whole frame (the position invariant).
        unsafe { self.0.get_unchecked(usize::from(register)) }
    }

    #[inline(always)]
    fn slot(&mut self, register: Reg) -> &mut Value {
        // SAFETY: as in `get`.
        unsafe { self.0.get_unchecked_mut(usize::from(register)) }
    }
}

/// Constructs a value directly in its slot. A value that is built elsewhere and then moved is loaded in other widths
/// than it was stored in, which stalls store forwarding.
macro_rules! set {
    ($slot:expr, $variant:path, $payload:expr $(; $more:ident)?) => {{
        let payload = $payload;
        let slot: &mut Value = $slot;
        slot.clear();
        std::mem::forget(std::mem::replace(slot, $variant(payload $(, $more)?)));
    }};
}

macro_rules! copy {
    ($from:expr => $to:expr) => {
        match *$from {
            Int(int) => set!($to, Int, int),
            Float(float) => set!($to, Float, float),
            Value::List(ref list) => set!($to, Value::List, list.clone()),
            Value::Text(ref text) => set!($to, Value::Text, text.clone()),
            Value::Record(ref record) => set!($to, Value::Record, record.clone()),
            Value::Group(ref group) => set!($to, Value::Group, group.clone()),
            Value::Function(callee) => set!($to, Value::Function, callee),
            Value::None => $to.set(Value::None),
            Value::Absent => $to.set(Value::Absent),
            Value::Bool(truth) => set!($to, Value::Bool, truth),
            Value::Quantity(dimension, amount) => set!($to, Value::Quantity, dimension; amount),
            ref other => {
                let other = other.clone();
                $to.set(other)
            }
        }
    };
}

#[inline(always)]
fn unshared_list(list: &mut Value) -> Option<&mut List> {
    if let Value::List(list) = list { Rc::get_mut(list) } else { None }
}

/// Overwrites an item of a list with a number or boolean. None if the index is outside the list, or if its known
/// message size may change.
macro_rules! store {
    ($list:expr, $index:expr, $variant:path, $payload:expr) => {{
        let (list, index): (&mut List, usize) = ($list, $index as usize);
        if let Some($variant(old)) = list.same_size_slot(index) {
            *old = $payload;
            Some(())
        } else if let Some(slot) = list.unmeasured_slot(index) {
            set!(slot, $variant, $payload);
            Some(())
        } else {
            None
        }
    }};
}

/// Assigns or combines a number, in a variable or in unshared lists inside one.
#[inline(always)]
fn change_number(frame: &mut Frame, variables: &mut [Value], (place, change): &(Place, Change)) -> Option<()> {
    let (operator, value) = match *change {
        Change::Combine { operator, value } => (Some(operator), value),
        Change::Assign { value } => (None, value),
        _ => return None,
    };
    let (int, float) = match *frame.get(value) {
        Int(int) => (Some(int), int as f64),
        Float(float) => (None, float),
        _ => return None,
    };
    let index = |key: Reg| if let Int(index) = *frame.get(key) { Some(index) } else { None };
    let (outer, inner) = match *place.keys.as_slice() {
        [] => (None, None),
        [key] => (None, Some(index(key)?)),
        [outer, inner] => (Some(index(outer)?), Some(index(inner)?)),
        _ => return None,
    };
    let mut target = match place.root {
        Root::Local(register) => frame.slot(register),
        Root::Variable(slot) => variables.get_mut(slot as usize)?,
    };
    if let Some(index) = outer {
        // An inner list whose size is not known lies only in lists whose sizes are not known either.
        target = unshared_list(target)?.same_size_slot(index as usize)?;
    }
    if let Some(index) = inner {
        let list = unshared_list(target)?;
        match (operator, int) {
            (None, Some(int)) => return store!(list, index, Int, int),
            (None, None) => return store!(list, index, Float, float),
            (Some(_), _) => target = list.same_size_slot(index as usize)?,
        }
    }
    match (operator, target, int) {
        (Some(operator), Int(old), Some(int)) => *old = operators::on_ints(operator, *old, int)?,
        (Some(operator), Float(old), _) => *old = on_floats(operator, *old, float)?,
        (Some(_), ..) => return None,
        (None, target, Some(int)) => set!(target, Int, int),
        (None, target, None) => set!(target, Float, float),
    }
    Some(())
}

#[inline(always)]
fn holds<T: PartialOrd>(on: Outcomes, a: T, b: T) -> bool {
    let outcome = if a < b {
        Outcomes::LESS
    } else if a == b {
        Outcomes::EQUAL
    } else if a > b {
        Outcomes::GREATER
    } else {
        Outcomes::UNORDERED
    };
    on.has(outcome)
}

/// [`holds`] without branches, since two ints are never unordered.
#[inline(always)]
fn holds_for_ints(on: Outcomes, a: i64, b: i64) -> bool {
    on.0 >> (u8::from(a >= b) + u8::from(a > b)) & 1 != 0
}

#[inline(always)]
fn compare(on: Outcomes, a: &Value, b: &Value) -> Option<bool> {
    match (a, b) {
        (&Int(a), &Int(b)) => return Some(holds_for_ints(on, a, b)),
        (Float(a), Float(b)) => return Some(holds(on, a, b)),
        _ => {}
    }
    // `black_box` keeps the cases above from being merged into a jump table.
    match (std::hint::black_box(a), b) {
        (Value::None, Value::None) if on.tests_equality() => Some(on.has(Outcomes::EQUAL)),
        (Value::Quantity(of_a, a), Value::Quantity(of_b, b)) if of_a == of_b => Some(holds(on, a, b)),
        (a, Value::None) if a.is_plain() && on.tests_equality() => Some(on.has(Outcomes::UNORDERED)),
        _ => None,
    }
}

/// `==` or `!=` of operands that [`compare`] leaves out, since they may have to be dropped.
#[inline(never)]
fn test_equality(on: Outcomes, a: &Value, b: &Value) -> Option<bool> {
    let is_equal = on.tests_equality().then(|| a.equals_at_once(b))??;
    Some(on.has(if is_equal { Outcomes::EQUAL } else { Outcomes::UNORDERED }))
}

/// Empties those of an instruction's operands that are temporary.
#[inline(never)]
fn release_operands(frame: &mut [Value], site: &Site, operands: [Reg; 2]) {
    for operand in operands.into_iter().filter(|&operand| operand >= site.temporaries) {
        frame[usize::from(operand)].clear();
    }
}

/// Spreads the list in the first register over `count` of them, if it has so many items.
#[inline(never)]
fn unpack(registers: &mut [Value], count: usize) -> Option<()> {
    let list = match &registers[0] {
        Value::List(list) if list.len() == count && count > 0 => list.clone(),
        _ => return None,
    };
    for (register, item) in registers.iter_mut().zip(list.iter()) {
        copy!(item => register);
    }
    Some(())
}

#[inline(always)]
fn on_floats(operator: Operator, a: f64, b: f64) -> Option<f64> {
    match operator {
        Operator::Add => Some(a + b),
        Operator::Subtract => Some(a - b),
        Operator::Multiply => Some(a * b),
        Operator::Divide if b != 0.0 => Some(a / b),
        _ => None,
    }
}

/// Whether `value` is a handle of this rank whose task has finished with `none`, as a send does.
#[inline(always)]
fn has_given_none(value: &Value, env: &Env) -> bool {
    let (Value::Handle(handle), Some((members, rank))) = (value, env.group) else { return false };
    handle.rank == members.world_rank(rank) && env.results.is_none(handle)
}

/// Whether `value` is a group that this rank is no member of.
#[inline(never)]
fn is_outside(value: &Value, env: &Env) -> bool {
    let (Value::Group(group), Some((members, rank))) = (value, env.group) else { return false };
    group.members.position(members.world_rank(rank)).is_none()
}

impl Task {
    /// Runs instructions until the task pauses. Returns `None` at an instruction that needs [`Task::step`].
    #[inline(never)]
    pub(super) fn run_fast<'c>(&mut self, env: &mut Env<'_, 'c>) -> Option<Pause<'c>> {
        let image = env.image;
        let code = image.code;
        let instructions = code.instructions.as_ptr();
        // SAFETY: every address is that of an instruction: `self.next` and those of callers (the position invariant),
        // jump targets (`Rule::Jumps`), the one after the test of a `RepeatCompare` (`Rule::Operands` and `Rule::End`),
        // and the starts of functions (`Rule::Layout`).
        let at = |address: u32| unsafe { instructions.add(address as usize) };
        // SAFETY: `pointer` points at an instruction, as above, or just past the one that was fetched last.
        let address_of = |pointer: *const Instruction| unsafe { pointer.offset_from(instructions) as u32 };
        let mut next = at(self.next);
        let mut fuel = env.meter.fuel;
        let mut frame = Frame(&mut self.registers[self.base as usize..]);

        let pause = 'run: loop {
            debug_assert!(code.instructions.as_ptr_range().contains(&next));
            debug_assert!(usize::from(code.sites[address_of(next) as usize].frame) <= frame.0.len());
            // SAFETY: `next` comes from `at`, or follows an instruction that fell through. That was no `Return`, and so
            // not the last of its function (`Rule::End`).
            let instruction = unsafe { &*next };
            next = next.wrapping_add(1);
            macro_rules! arithmetic {
                ($operator:expr, $dst:expr, $a:expr, $b:expr) => {{
                    let (a, b) = match (frame.get($a), $b) {
                        (&Int(a), &Int(b)) => match operators::on_ints($operator, a, b) {
                            Some(int) => {
                                set!(frame.slot($dst), Int, int);
                                continue 'run;
                            }
                            None if $operator == Operator::Divide => (a as f64, b as f64),
                            None => break 'run None,
                        },
                        (&Float(a), &Float(b)) => (a, b),
                        (&Float(a), &Int(b)) => (a, b as f64),
                        (&Int(a), &Float(b)) => (a as f64, b),
                        _ => break 'run None,
                    };
                    let Some(float) = on_floats($operator, a, b) else { break 'run None };
                    set!(frame.slot($dst), Float, float);
                }};
            }
            macro_rules! jump_if {
                ($condition:expr, $target:expr) => {
                    match $condition {
                        Some(true) => next = at($target),
                        Some(false) => std::hint::black_box(()),
                        None => break 'run None,
                    }
                };
            }
            macro_rules! count_step {
                () => {
                    if fuel <= 0 {
                        break 'run None;
                    }
                    fuel -= 1;
                };
            }
            macro_rules! call {
                ($first:expr, $function:expr) => {{
                    let function = $function;
                    let fits = usize::from($first) + usize::from(function.frame) <= frame.0.len();
                    if !fits || self.callers.len() >= self.callers.capacity().min(MAX_CALL_DEPTH) {
                        break 'run None;
                    }
                    count_step!();
                    self.callers.push(Caller { resume: address_of(next), base: self.base });
                    self.base += u32::from($first);
                    frame = Frame(&mut self.registers[self.base as usize..]);
                    next = at(function.start);
                }};
            }
            match *instruction {
                Instruction::Copy { dst, src } => copy!(frame.get(src) => frame.slot(dst)),
                Instruction::Move { dst, src } => match *frame.get(src) {
                    Int(int) => set!(frame.slot(dst), Int, int),
                    Float(float) => set!(frame.slot(dst), Float, float),
                    Value::Quantity(dimension, amount) => set!(frame.slot(dst), Value::Quantity, dimension; amount),
                    Value::None => frame.slot(dst).set(Value::None),
                    _ => {
                        let value = frame.slot(src).take();
                        frame.slot(dst).set(value);
                    }
                },
                Instruction::Clear { first, count } => (first..first + count).for_each(|it| frame.slot(it).clear()),
                Instruction::Int { dst, value } => set!(frame.slot(dst), Int, value.into()),
                Instruction::Literal { dst, literal } => copy!(&image.literals[literal as usize] => frame.slot(dst)),
                Instruction::Constant { dst, slot } => match &image.constants[slot as usize] {
                    Value::Absent => break None,
                    value => copy!(value => frame.slot(dst)),
                },
                Instruction::Variable { dst, slot } => match env.variables.get(slot as usize) {
                    None | Some(Value::Absent) => break None,
                    Some(value) => copy!(value => frame.slot(dst)),
                },
                Instruction::Rank { dst } => match env.group {
                    Some((_, rank)) => set!(frame.slot(dst), Int, rank.into()),
                    None => break None,
                },
                Instruction::Ranks { dst } => match env.group {
                    Some((members, _)) => set!(frame.slot(dst), Int, members.len().into()),
                    None => break None,
                },

                Instruction::Add { dst, a, b } => arithmetic!(Operator::Add, dst, a, frame.get(b)),
                Instruction::Append { dst, a, b, .. } => arithmetic!(Operator::Add, dst, a, frame.get(b)),
                Instruction::Subtract { dst, a, b } => arithmetic!(Operator::Subtract, dst, a, frame.get(b)),
                Instruction::Multiply { dst, a, b } => arithmetic!(Operator::Multiply, dst, a, frame.get(b)),
                Instruction::Divide { dst, a, b } => arithmetic!(Operator::Divide, dst, a, frame.get(b)),
                Instruction::Remainder { dst, a, b } => arithmetic!(Operator::Remainder, dst, a, frame.get(b)),
                Instruction::MultiplyLiteral { dst, a, literal } => {
                    arithmetic!(Operator::Multiply, dst, a, &image.literals[literal as usize])
                }
                Instruction::Binary { operator, dst, a, b } => arithmetic!(operator, dst, a, frame.get(b)),
                Instruction::AddInt { dst, a, b } => arithmetic!(Operator::Add, dst, a, &Int(b.into())),
                Instruction::SubtractInt { dst, a, b } => arithmetic!(Operator::Subtract, dst, a, &Int(b.into())),
                Instruction::MultiplyInt { dst, a, b } => arithmetic!(Operator::Multiply, dst, a, &Int(b.into())),
                Instruction::FloorDivideInt { dst, a, b } => match *frame.get(a) {
                    Int(a) if b & (b - 1) == 0 => set!(frame.slot(dst), Int, a >> b.trailing_zeros()),
                    Int(a) if b > 0 => set!(frame.slot(dst), Int, a.div_euclid(b.into())),
                    _ => break None,
                },
                Instruction::RemainderInt { dst, a, b } => match *frame.get(a) {
                    Int(a) if b & (b - 1) == 0 => set!(frame.slot(dst), Int, a & i64::from(b - 1)),
                    Int(a) if b > 0 => set!(frame.slot(dst), Int, a.rem_euclid(b.into())),
                    _ => break None,
                },
                Instruction::BinaryLiteral { operator, dst, a, literal } => {
                    arithmetic!(operator, dst, a, &image.literals[literal as usize]);
                }
                Instruction::Negate { dst, src } => match *frame.get(src) {
                    Int(int) if int != i64::MIN => set!(frame.slot(dst), Int, -int),
                    Float(float) => set!(frame.slot(dst), Float, -float),
                    _ => break None,
                },
                Instruction::Length { dst, src } => match frame.get(src) {
                    Value::List(list) => {
                        let length = list.len();
                        set!(frame.slot(dst), Int, length as i64);
                    }
                    _ => break None,
                },

                Instruction::Jump { target } => next = at(target),
                Instruction::Repeat { target } => {
                    count_step!();
                    next = at(target);
                }
                Instruction::RepeatCompare { on, a, b, target } => {
                    count_step!();
                    next = at(target);
                    if let (&Int(a), &Int(b)) = (frame.get(a), frame.get(b)) {
                        jump_if!(Some(!holds_for_ints(on, a, b)), target + 1);
                    }
                }
                Instruction::JumpIf { when, condition, target } => match *frame.get(condition) {
                    Value::Bool(truth) => jump_if!(Some(truth == when), target),
                    _ => break None,
                },
                Instruction::JumpCompare { on, a, b, target } => {
                    let outcome = compare(on, frame.get(a), frame.get(b)).or_else(|| {
                        let holds = test_equality(on, frame.get(a), frame.get(b))?;
                        release_operands(frame.0, &code.sites[address_of(next) as usize - 1], [a, b]);
                        Some(holds)
                    });
                    jump_if!(outcome, target)
                }
                Instruction::JumpCompareInt { on, a, b, target } => match *frame.get(a) {
                    Int(a) => jump_if!(Some(holds_for_ints(on, a, b.into())), target),
                    Float(a) => jump_if!(Some(holds(on, a, b.into())), target),
                    _ => break None,
                },
                Instruction::JumpCompareLiteral { on, a, literal, target } => {
                    let literal = &image.literals[literal as usize];
                    let outcome = compare(on, frame.get(a), literal).or_else(|| {
                        let holds = test_equality(on, frame.get(a), literal)?;
                        release_operands(frame.0, &code.sites[address_of(next) as usize - 1], [a, a]);
                        Some(holds)
                    });
                    jump_if!(outcome, target);
                }
                Instruction::JumpIfKind { kinds, src, target } => jump_if!(Some(kinds.include(frame.get(src))), target),
                Instruction::JumpIfGiven { parameter, target } => {
                    jump_if!(Some(!matches!(frame.get(parameter), Value::Absent)), target);
                }
                Instruction::RangeStart { state, target } => match (frame.get(state), frame.get(state + 1)) {
                    (&Int(start), &Int(end)) if start < end => set!(frame.slot(state + 2), Int, start),
                    (Int(_), Int(_)) => next = at(target),
                    _ => break None,
                },
                Instruction::RangeNext { state, target } => {
                    let (&Int(current), &Int(end)) = (frame.get(state), frame.get(state + 1)) else { break None };
                    count_step!();
                    if current + 1 < end {
                        if let Int(counter) = frame.slot(state) {
                            *counter = current + 1;
                        }
                        set!(frame.slot(state + 2), Int, current + 1);
                        next = at(target);
                    }
                }
                Instruction::EachStart { state, target, .. } => {
                    let Value::List(_) = frame.get(state) else { break None };
                    set!(frame.slot(state + 1), Int, 0);
                    next = at(target);
                }
                Instruction::EachNext { state, target } => {
                    let (Value::List(list), &Int(index)) = (frame.get(state), frame.get(state + 1)) else { break None };
                    if let Some(item) = list.get(index as usize) {
                        count_step!();
                        copy!(item => frame.slot(state + 2));
                        set!(frame.slot(state + 1), Int, index + 1);
                        next = at(target);
                    }
                }

                Instruction::Index { temporary, dst, container, key } => {
                    let (Value::List(list), &Int(index)) = (frame.get(container), frame.get(key)) else { break None };
                    let Some(item) = list.get(index as usize) else { break None };
                    copy!(item => frame.slot(dst));
                    if temporary && dst != container {
                        frame.slot(container).clear();
                    }
                }
                Instruction::Field { temporary, dst, record, name } => {
                    let (Value::Record(fields), Value::Text(name)) =
                        (frame.get(record), &image.literals[name as usize])
                    else {
                        break None;
                    };
                    let Some(value) = fields.get(name) else { break None };
                    copy!(value => frame.slot(dst));
                    if temporary && dst != record {
                        frame.slot(record).clear();
                    }
                }
                Instruction::IndexTwice { dst, container, outer, inner } => {
                    let (Value::List(rows), &Int(outer), &Int(inner)) =
                        (frame.get(container), frame.get(outer), frame.get(inner))
                    else {
                        break None;
                    };
                    let Some(Value::List(row)) = rows.get(outer as usize) else { break None };
                    let Some(item) = row.get(inner as usize) else { break None };
                    copy!(item => frame.slot(dst));
                }
                Instruction::SetIndex { container, key, value, .. } => {
                    let &Int(index) = frame.get(key) else { break None };
                    macro_rules! store_item {
                        ($variant:path, $payload:expr) => {{
                            let Some(list) = unshared_list(frame.slot(container)) else { break None };
                            let Some(()) = store!(list, index, $variant, $payload) else { break None };
                        }};
                    }
                    match *frame.get(value) {
                        Int(int) => store_item!(Int, int),
                        Float(float) => store_item!(Float, float),
                        Value::Bool(truth) => store_item!(Value::Bool, truth),
                        _ => break None,
                    }
                }
                Instruction::Push { list, value, .. } => {
                    macro_rules! push {
                        ($variant:path, $payload:expr, $bytes:expr) => {{
                            let Some(list) = unshared_list(frame.slot(list)).filter(|it| it.has_room()) else {
                                break None;
                            };
                            list.push_sized($variant($payload), $bytes);
                        }};
                    }
                    match *frame.get(value) {
                        Int(int) => push!(Int, int, NUMBER_BYTES),
                        Float(float) => push!(Float, float, NUMBER_BYTES),
                        Value::Bool(truth) => push!(Value::Bool, truth, BOOLEAN_BYTES),
                        _ => break None,
                    }
                }
                Instruction::Change { place } => {
                    if change_number(&mut frame, env.variables, &code.changes[place as usize]).is_none() {
                        break None;
                    }
                }

                Instruction::Unpack { first, count } => {
                    if unpack(&mut frame.0[usize::from(first)..], count.into()).is_none() {
                        break None;
                    }
                }

                Instruction::Call { first, function } => call!(first, &code.functions[function as usize]),
                Instruction::CallValue { callee, first, count, names } => {
                    let &Value::Function(Callee::Script(function)) = frame.get(callee) else { break None };
                    let function = &code.functions[function as usize];
                    let is_in_order = code.shapes[names as usize].is_empty();
                    if !is_in_order || function.signature.parameters.len() != usize::from(count) {
                        break None;
                    }
                    call!(first, function)
                }
                Instruction::Tail => {
                    let Instruction::Call { first, function } = code.instructions[address_of(next) as usize] else {
                        break None;
                    };
                    let function = &code.functions[function as usize];
                    if usize::from(function.frame) > frame.0.len() {
                        break None;
                    }
                    count_step!();
                    take_over_frame(frame.0, first.into(), function.signature.parameters.len());
                    next = at(function.start);
                }
                Instruction::Builtin { first, count, builtin, .. } => {
                    let Action::Service(service) = builtins::get(builtin).action else { break None };
                    // Earlier services may have allocated enough for a check of the limits.
                    if env.meter.is_due() {
                        break None;
                    }
                    count_step!();
                    match env.group.filter(|_| count == 0).and_then(|(members, _)| service.known_result(members)) {
                        Some(result) => frame.slot(first).set(result),
                        None => break Some(Pause::Service { service, first, count }),
                    }
                }
                Instruction::Return { src, frame: size } => {
                    if src != 0 {
                        match *frame.get(src) {
                            Int(int) => set!(frame.slot(0), Int, int),
                            Float(float) => set!(frame.slot(0), Float, float),
                            _ => frame.0.swap(0, src.into()),
                        }
                    }
                    (1..size).for_each(|register| frame.slot(register).clear());
                    let Some(caller) = self.callers.pop() else {
                        // Running a finished task must not go past the end of its function.
                        self.resumption = Resumption::SameInstruction;
                        break Some(Pause::Finished);
                    };
                    self.base = caller.base;
                    frame = Frame(&mut self.registers[self.base as usize..]);
                    next = at(caller.resume);
                }
                Instruction::Charge { flops } => self.flops += u64::from(flops),
                Instruction::Request { request } => match &code.requests[request as usize] {
                    &Request::Await { dst, src } if has_given_none(frame.get(src), env) => {
                        frame.slot(dst).set(Value::None)
                    }
                    &Request::EnterGroup { group, outside } if is_outside(frame.get(group), env) => next = at(outside),
                    request => break Some(Pause::Request(request)),
                },
                // Listing these instead of using `_` spares the dispatch a range check.
                Instruction::List { .. }
                | Instruction::Map { .. }
                | Instruction::Record { .. }
                | Instruction::Interpolate { .. }
                | Instruction::Closure { .. }
                | Instruction::Fail { .. } => break None,
            }
        };
        self.next = address_of(next);
        env.meter.fuel = fuel;
        pause
    }
}
