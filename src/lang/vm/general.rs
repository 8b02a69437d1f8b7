//! What each instruction does, in every case.

use std::cmp::Ordering;
use std::rc::Rc;

use super::inspection::failed_comparison;
use super::{Caller, MAX_CALL_DEPTH, Pause, Task, change};
use crate::base::diagnostic::{Diagnostic, Outcome, counted};
use crate::lang::builtins::{self, Action};
use crate::lang::env::{Env, needs_rank};
use crate::lang::ir::{Address, Change, Code, Instruction, Outcomes, Reg, Signature};
use crate::lang::value::{Callee, Closure, Key, List, Map, Text, Value, operators};
use crate::lang::vocabulary::Operator;

impl Task {
    /// Runs the current instruction. This is the reference for every instruction, though a run calls it only for those
    /// that the inner loop declines; the tests compare the two on the rest.
    #[inline(never)]
    pub(super) fn step<'c>(&mut self, env: &mut Env<'_, 'c>) -> Outcome<Option<Pause<'c>>> {
        use Instruction::*;
        let image = env.image;
        let code = image.code;
        let literal = |literal: u32| &image.literals[literal as usize];
        let int = |int: i32| Value::Int(int.into());
        match code.instructions[self.address() as usize] {
            Copy { dst, src } => self.set(dst, self.get(src).clone()),
            Move { dst, src } => {
                let value = self.slot(src).take();
                self.set(dst, value);
            }
            Clear { first, count } => self.slots(first, count.into()).fill(Value::None),
            Int { dst, value } => self.set(dst, int(value)),
            Literal { dst, literal: number } => self.set(dst, literal(number).clone()),
            Constant { dst, slot } => {
                self.set(dst, global(&image.constants[slot as usize], &code.constants[slot as usize].name)?);
            }
            Variable { dst, slot } => {
                let value = env.variables.get(slot as usize).ok_or_else(|| needs_rank("a `var`"))?;
                self.set(dst, global(value, &code.variables[slot as usize])?);
            }
            Rank { dst } => self.set(dst, env.group.ok_or_else(|| needs_rank("`rank`"))?.1.into()),
            Ranks { dst } => self.set(dst, env.group.ok_or_else(|| needs_rank("`ranks`"))?.0.len().into()),

            Add { dst, a, b } => self.on_registers(env, Operator::Add, dst, a, b)?,
            Subtract { dst, a, b } => self.on_registers(env, Operator::Subtract, dst, a, b)?,
            Multiply { dst, a, b } => self.on_registers(env, Operator::Multiply, dst, a, b)?,
            Divide { dst, a, b } => self.on_registers(env, Operator::Divide, dst, a, b)?,
            Remainder { dst, a, b } => self.on_registers(env, Operator::Remainder, dst, a, b)?,
            MultiplyLiteral { dst, a, literal: b } => {
                self.binary(env, Operator::Multiply, dst, a, literal(b).clone())?
            }
            Binary { operator, dst, a, b } => self.on_registers(env, operator, dst, a, b)?,
            AddInt { dst, a, b } => self.binary(env, Operator::Add, dst, a, int(b))?,
            SubtractInt { dst, a, b } => self.binary(env, Operator::Subtract, dst, a, int(b))?,
            MultiplyInt { dst, a, b } => self.binary(env, Operator::Multiply, dst, a, int(b))?,
            FloorDivideInt { dst, a, b } => self.binary(env, Operator::FloorDivide, dst, a, int(b))?,
            RemainderInt { dst, a, b } => self.binary(env, Operator::Remainder, dst, a, int(b))?,
            BinaryLiteral { operator, dst, a, literal: b } => self.binary(env, operator, dst, a, literal(b).clone())?,
            Append { is_first, is_last, dst, a, b, pending } => {
                let sum = self.append(env, [is_first, is_last], [dst, a, b, pending])?;
                self.set(dst, sum);
            }
            Negate { dst, src } => self.set(dst, operators::negate(self.get(src))?),
            Length { dst, src } => self.set(dst, self.get(src).length()?.into()),

            Jump { target } => self.next = target,
            Repeat { target } | RepeatCompare { target, .. } => self.repeat(env, target),
            JumpIf { when, condition, target } => {
                self.jump_if(self.get(condition).as_bool("a condition")? == when, target);
            }
            JumpIfGiven { parameter, target } => self.jump_if(!matches!(self.get(parameter), Value::Absent), target),
            JumpIfKind { kinds, src, target } => self.jump_if(kinds.include(self.get(src)), target),
            JumpCompare { on, a, b, target } => {
                let b = if a == b { self.get(b).clone() } else { self.operand(env, b) };
                self.compare(env, on, a, &b, target)?;
            }
            JumpCompareInt { on, a, b, target } => self.compare(env, on, a, &int(b), target)?,
            JumpCompareLiteral { on, a, literal: b, target } => self.compare(env, on, a, literal(b), target)?,
            RangeStart { state, target } => match self.counted_range(state)?.next() {
                Some(start) => self.set(state + 2, Value::Int(start)),
                None => self.next = target,
            },
            RangeNext { state, target } => {
                env.meter.fuel -= 1;
                if let Some(counter) = self.counted_range(state)?.nth(1) {
                    self.set(state, Value::Int(counter));
                    self.set(state + 2, Value::Int(counter));
                    self.next = target;
                }
            }
            EachStart { pairs, state, target } => {
                let items = builtins::iterable(self.slot(state).take(), pairs, env)?;
                self.set(state, items);
                self.set(state + 1, Value::Int(0));
                self.next = target;
            }
            EachNext { state, target } => {
                let index = self.get(state + 1).as_count("a loop")?;
                if let Some(item) = self.get(state).item(index) {
                    self.set(state + 1, (index + 1).into());
                    self.set(state + 2, item);
                    self.repeat(env, target);
                }
            }

            Index { dst, container, key, .. } => {
                let (mut container, key) = (self.operand(env, container), self.operand(env, key));
                let is_cut = self.slice_in_place(env, dst, &mut container, &key)?;
                self.set(dst, if is_cut { container } else { index(env, &container, &key)? });
            }
            IndexTwice { dst, container, outer, inner } => {
                let row = index(env, self.get(container), self.get(outer))?;
                self.set(dst, index(env, &row, self.get(inner))?);
            }
            Field { dst, record, name, .. } => {
                let record = self.operand(env, record);
                let field = index(env, &record, literal(name));
                self.set(dst, field.map_err(|error| suggest_function(error, code, self.address()))?);
            }
            SetIndex { temporary, container, key, value } => {
                let value = if temporary { self.slot(value).take() } else { self.get(value).clone() };
                let key = self.get(key).clone();
                change::assign(self.slot(container), &[key], value, env.meter)?;
            }
            Push { temporary, list, value } => {
                let value = if temporary { self.slot(value).take() } else { self.get(value).clone() };
                change::apply(self.slot(list), self::Change::Push { value: 0 }, None, value, env.meter)?;
            }
            Change { place } => self.change(env, &code.changes[place as usize])?,
            List { first, count } => {
                env.meter.note_allocation(usize::from(count) * size_of::<Value>());
                let items = self.take_all(first, count.into());
                self.set(first, items.into());
            }
            Map { first, count } => {
                env.meter.note_allocation(usize::from(count) * size_of::<Key>());
                let mut map = self::Map::default();
                for entry in self.slots(first, count.into()).chunks_exact_mut(2) {
                    map.insert(Key::new(&entry[0].take())?, entry[1].take());
                }
                self.set(first, Value::Map(Rc::new(map)));
            }
            Record { first, shape } => {
                let shape = &image.shapes[shape as usize];
                let values = self.take_all(first, shape.names().len());
                env.meter.note_allocation(size_of_val(&values[..]));
                self.set(first, Value::record(shape, values));
            }
            Interpolate { first, count } => {
                let text = self.interpolate(env, first, count.into())?;
                self.set(first, text);
            }
            Closure { first, function } => {
                let captured = self::List::new(self.take_all(first, code.functions[function as usize].captures.into()));
                env.meter.note_allocation(size_of_val(&captured[..]));
                self.set(first, Value::Closure(Rc::new(self::Closure { function, captured })));
            }
            Unpack { first, count } => self.unpack(first, count.into())?,

            Tail => {
                let depth = self.callers.len();
                self.next += 1;
                let pause = self.step(env)?;
                if self.callers.len() > depth {
                    self.drop_caller(code.sites[self.next as usize].frame);
                }
                return Ok(pause);
            }
            Call { first, function } => self.call(env, first, function)?,
            CallValue { callee, first, count, names } => return self.call_value(env, callee, first, count, names),
            Builtin { metered, first, count, builtin } => {
                return self.call_builtin(env, builtin, first, count, metered);
            }
            Fail { compared: true, reason } => return Err(failed_comparison(self.get(reason), self.get(reason + 1))),
            Fail { reason, .. } => {
                return Err(Diagnostic::error(match self.get(reason) {
                    Value::None => "assertion failed".to_string(),
                    reason => format!("assertion failed: {}", reason.to_text()?),
                }));
            }
            Return { src, frame } => return Ok(self.leave_function(src, frame)),
            Charge { flops } => self.flops += u64::from(flops),
            Request { request } => return Ok(Some(Pause::Request(&code.requests[request as usize]))),
        }
        Ok(None)
    }

    fn jump_if(&mut self, condition: bool, target: Address) {
        if condition {
            self.next = target;
        }
    }

    /// What is left of a `for` over a range, from its counter in `state` to its end in the register after that.
    fn counted_range(&self, state: Reg) -> Outcome<std::ops::Range<i64>> {
        Ok(self.get(state).as_int("a range")?..self.get(state + 1).as_int("a range")?)
    }

    #[cold]
    fn leave_function(&mut self, result: Reg, frame: Reg) -> Option<Pause<'static>> {
        let result = self.slot(result).take();
        self.slots(0, frame.into()).fill(Value::None);
        self.set(0, result);
        let Some(caller) = self.callers.pop() else {
            self.retry();
            return Some(Pause::Finished);
        };
        (self.next, self.base) = (caller.resume, caller.base);
        None
    }

    pub(super) fn operand(&mut self, env: &Env, register: Reg) -> Value {
        self.operand_of(env.image.code, register)
    }

    fn repeat(&mut self, env: &mut Env, target: Address) {
        env.meter.fuel -= 1;
        self.next = target;
    }

    fn on_registers(&mut self, env: &mut Env, operator: Operator, dst: Reg, a: Reg, b: Reg) -> Outcome<()> {
        let b = self.operand(env, b);
        self.binary(env, operator, dst, a, b)
    }

    fn binary(&mut self, env: &mut Env, operator: Operator, dst: Reg, a: Reg, b: Value) -> Outcome<()> {
        let a = if a == dst { self.slot(a).take() } else { self.operand(env, a) };
        let result = match (operator, &b, env.group) {
            (Operator::Add, ..) if !a.is_plain() => self.add(env, dst, a, b)?,
            (Operator::In, Value::Group(group), Some((current, _))) => {
                let position = u32::try_from(a.as_int("a rank")?).ok().filter(|&position| position < current.len());
                Value::Bool(position.and_then(|it| group.members.position(current.world_rank(it))).is_some())
            }
            _ => operators::binary(operator, &a, &b)?,
        };
        self.set(dst, result);
        Ok(())
    }

    fn compare(&mut self, env: &Env, on: Outcomes, a: Reg, b: &Value, target: Address) -> Outcome<()> {
        let a = self.operand(env, a);
        let order = if on.tests_equality() { a.equals(b)?.then_some(Ordering::Equal) } else { a.order(b)? };
        let outcome = match order {
            Some(Ordering::Less) => Outcomes::LESS,
            Some(Ordering::Equal) => Outcomes::EQUAL,
            Some(Ordering::Greater) => Outcomes::GREATER,
            None => Outcomes::UNORDERED,
        };
        self.jump_if(on.has(outcome), target);
        Ok(())
    }

    fn unpack(&mut self, first: Reg, count: usize) -> Outcome<()> {
        let list = self.slot(first).take();
        match list.sequence_length() {
            None => return Err(list.is_not("a pattern in brackets", "a list")),
            Some(length) if length != count => {
                let (wanted, given) = (counted(count, "item"), list.excerpt());
                return Err(Diagnostic::error(format!("this pattern takes {wanted}, but {given} has {length}")));
            }
            Some(_) => {}
        }
        for (index, slot) in self.slots(first, count).iter_mut().enumerate() {
            slot.set(list.item(index).unwrap_or_default());
        }
        Ok(())
    }

    fn call(&mut self, env: &mut Env, first: Reg, function: u32) -> Outcome<()> {
        let function = &env.image.code.functions[function as usize];
        let base = self.base as usize + usize::from(first);
        let end = base + usize::from(function.frame);
        if self.callers.len() >= MAX_CALL_DEPTH || end > u32::MAX as usize {
            return Err(Diagnostic::limit(format!("calls nest more than {MAX_CALL_DEPTH} deep"))
                .help("give the recursion a case that ends it, or use a loop"));
        }
        self.reach(end, env);
        self.callers.push(Caller { resume: self.next, base: self.base });
        self.base = base as u32;
        self.repeat(env, function.start);
        Ok(())
    }

    /// Completes a tail call: moves the callee's frame down over its caller's.
    fn drop_caller(&mut self, frame: Reg) {
        let Some(Caller { base, .. }) = self.callers.pop() else { return };
        take_over_frame(&mut self.registers[base as usize..], (self.base - base) as usize, frame.into());
        self.base = base;
    }

    fn call_value<'c>(
        &mut self,
        env: &mut Env<'_, 'c>,
        callee: Reg,
        first: Reg,
        count: Reg,
        names: u32,
    ) -> Outcome<Option<Pause<'c>>> {
        let (code, names) = (env.image.code, env.image.shapes[names as usize].names());
        let callee = self.operand(env, callee);
        let (function, captured) = match &callee {
            Value::Function(Callee::Script(function)) => (*function, &[][..]),
            Value::Closure(closure) => (closure.function, &closure.captured[..]),
            Value::Function(Callee::Builtin(builtin)) => {
                let count = self.arrange(env, &builtins::get(*builtin).signature(), first, count, names)?;
                let metered = !code.sources.file(code.span_at(self.address())).is_library;
                return self.call_builtin(env, *builtin, first, count, metered);
            }
            Value::Function(Callee::Native(native)) => {
                let native = &code.natives[*native as usize];
                self.arrange(env, &native.signature(), first, count, names)?;
                let result = (native.body)(&self.take_all(first, count.into()))?;
                self.set(first, result);
                return Ok(None);
            }
            other => return Err(Diagnostic::error(format!("{} cannot be called", other.summary()))),
        };
        let parameters = self.arrange(env, &code.functions[function as usize].signature, first, count, names)?;
        self.call(env, first, function)?;
        self.slots(parameters, captured.len()).clone_from_slice(captured);
        Ok(None)
    }

    /// Reorders the `count` arguments from `first` to match the parameters. Returns their count, omitted ones included.
    fn arrange(
        &mut self,
        env: &mut Env,
        signature: &Signature,
        first: Reg,
        count: Reg,
        names: &[Rc<Text>],
    ) -> Outcome<Reg> {
        if names.is_empty() && usize::from(count) == signature.parameters.len() {
            return Ok(count);
        }
        let names: Vec<&str> = names.iter().map(|name| name.as_str()).collect();
        let slots = signature.bind(usize::from(count) - names.len(), &names)?;
        let arguments = self.take_all(first, count.into());
        let total = signature.parameters.len().max(count.into());
        self.reach(self.base as usize + usize::from(first) + total, env);
        let arranged = self.slots(first, total);
        arranged.fill(Value::Absent);
        slots.into_iter().zip(arguments).for_each(|(slot, argument)| arranged[slot] = argument);
        Ok(total as Reg)
    }

    fn call_builtin<'c>(
        &mut self,
        env: &mut Env<'_, 'c>,
        builtin: u32,
        first: Reg,
        count: Reg,
        metered: bool,
    ) -> Outcome<Option<Pause<'c>>> {
        let builtin = builtins::get(builtin);
        env.meter.fuel -= 1;
        let body = match builtin.action {
            Action::Pure(body) => body,
            Action::Service(service) => return Ok(Some(Pause::Service { service, first, count })),
        };
        if metered {
            self.flops += builtin.cost.flops(self.slots(first, count.into()));
        }
        let arguments = self.slots(first, count.into());
        let result = body(&mut builtins::Call { role: builtin.form, arguments, env })?;
        arguments.iter_mut().for_each(Value::clear);
        env.meter.note_allocation(result.shallow_memory());
        self.set(first, result);
        Ok(None)
    }
}

/// Drops the `own` registers of a function, and moves the `count` after them, which its tail call needs, to the start.
#[inline(never)]
pub(super) fn take_over_frame(registers: &mut [Value], own: usize, count: usize) {
    let registers = &mut registers[..own + count];
    registers[..own].iter_mut().for_each(Value::clear);
    match registers.split_at_mut(own) {
        (start, arguments) if count <= own => start[..count].swap_with_slice(arguments),
        _ => registers.rotate_left(own),
    }
}

fn index(env: &mut Env, container: &Value, key: &Value) -> Outcome<Value> {
    if let (Value::Group(group), Value::Int(_)) = (container, key) {
        let position = operators::checked_index(key, group.members.len() as usize)?;
        return Ok(builtins::current_rank(group.members.world_rank(position as u32), env));
    }
    let item = operators::index(container, key)?;
    if let Value::Range(_) = key {
        env.meter.note_allocation(item.shallow_memory());
    }
    Ok(item)
}

/// Adds help that suggests `name(x)`, if the failed `x.name` at `address` is being called and such a function exists.
#[cold]
fn suggest_function(error: Diagnostic, code: &Code, address: Address) -> Diagnostic {
    let span = code.span_at(address);
    let file = code.sources.file(span);
    let (written, after) = (code.sources.text(span), &file.text[file.range(span).end..]);
    let (Some((receiver, name)), Some(arguments)) = (written.rsplit_once('.'), after.strip_prefix('(')) else {
        return error;
    };
    let declaration = format!("fn {name}(");
    let is_function = builtins::all().any(|(_, builtin)| builtin.name() == name)
        || code.sources.files().iter().any(|file| file.text.contains(&declaration));
    let more = if arguments.starts_with(')') { "" } else { ", ..." };
    if is_function {
        error.help(format!("`{name}` is a function, not a method: write `{name}({receiver}{more})`"))
    } else {
        error
    }
}

/// A copy of the value of the global `name`, or an error if it is not initialized yet.
fn global(value: &Value, name: &str) -> Outcome<Value> {
    if let Value::Absent = value { Err(too_early(name)) } else { Ok(value.clone()) }
}

fn too_early(name: &str) -> Diagnostic {
    Diagnostic::error(format!("`{name}` is used before it has a value"))
        .help(format!("globals are evaluated from top to bottom; move `{name}` above the one that needs it"))
}
