//! Carries out what a task's instructions ask for, after checking their operands.

use super::blocks::Role;
use super::messages::{ANY_SOURCE, ANY_TAG, Pattern, Tag};
use super::tasks::{ActivityId, Purpose, Thread, Wanted};
use super::{Runtime, Work, World};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::units::Dimension;
use crate::lang::ir::{Operation, Reg, Request};
use crate::lang::value::Value;
use crate::lang::vm::Task;

impl<W: World> Runtime<'_, W> {
    #[inline(always)]
    pub(super) fn request(&mut self, id: ActivityId, request: &Request) -> Outcome<()> {
        match *request {
            Request::Operate { dst, ref operation, detached } => self.operate(id, dst, operation, detached),
            Request::Await { dst, src } => self.await_all(id, dst, src),
            _ => self.rarer_request(id, request),
        }
    }

    #[inline(never)]
    fn rarer_request(&mut self, id: ActivityId, request: &Request) -> Outcome<()> {
        let (code, rank) = (self.image.code, self.tasks[id].rank);
        let Thread { task, scope, dst: result, .. } = self.tasks[id].thread();
        match *request {
            Request::Spawn { dst, function } => {
                let count = code.functions[function as usize].signature.parameters.len();
                let (task, scope) =
                    (Task::new(code, function, task.slots(dst, count).iter_mut().map(Value::take)), scope.clone());
                let started = self.add_task(id, task, scope);
                // The new task keeps the body busy by itself, so one that awaits it need not.
                let handle = self.new_handle(started, true);
                self.tasks[id].thread().task.set(dst, handle);
                self.tasks.yield_to(started);
            }
            Request::MeasureStart { saved } => {
                let flops = std::mem::take(&mut task.flops);
                task.set(saved, Value::Int(flops as i64));
            }
            Request::MeasureEnd { saved } => {
                let before = task.get(saved).as_int("`measure`")? as u64;
                let flops = std::mem::replace(&mut task.flops, before);
                *result = None;
                self.compute(id, Work::Flops(flops as f64));
            }
            Request::EnterGroup { group, outside } => {
                match scope.enter_group(task.operand_of(code, group).as_group("`within`")?, rank)? {
                    Some(inner) => *scope = inner,
                    None => task.jump(code, outside),
                }
            }
            Request::EnterIsolated => {
                let context = scope.next_block(self.roster.top_level_entries(rank));
                *scope = scope.enter_block(Role::Block, context, None)?;
            }
            Request::Leave => {
                if let Some(observer) = &mut self.observer {
                    observer.chronicler.note_leaving(scope);
                }
                *scope = scope.leave();
            }
            Request::EnterBody { dst, kind, protocol, exit } => self.enter_body(id, kind, protocol, dst, exit)?,
            Request::NextInput { number, value } => self.next_input(id, number, value)?,
            Request::EndBody => self.end_body(id),
            Request::Eureka { value } => {
                let value = task.get(value).clone();
                self.eureka(id, value)?;
            }
            _ => {
                return Err(Diagnostic::error("a rank cannot change the network")
                    .help("do it in the topology, inside `at` or `every`"));
            }
        }
        Ok(())
    }

    #[inline]
    fn operate(&mut self, id: ActivityId, dst: Reg, operation: &Operation, detached: bool) -> Outcome<()> {
        if self.fates.is_some() && matches!(operation, Operation::Send { .. }) && self.is_stopped_by_crash(id) {
            return Ok(());
        }
        let rank = self.tasks[id].rank;
        let Thread { task, scope, .. } = self.tasks[id].thread();
        match *operation {
            Operation::Send { value, to, tag, size } => {
                let to = scope.world_rank(task.get(to), "`to`")?;
                let tag = tag.map(|tag| task.get(tag));
                tag.map_or(Ok(()), |tag| tag.check_tag(false))?;
                let size = match size.map(|size| task.get(size)) {
                    None | Some(Value::None) => value.map_or(0.0, |value| task.get(value).message_size()),
                    Some(size) => size.as_amount(Dimension::DATA, "`size`")?,
                };
                // The message is filled in place: building it first and then moving it stalls the processor.
                let message = self.messages.acquire();
                let slot = &mut self.messages[message];
                let pattern =
                    Pattern { context: scope.context, tag: tag.map_or(Tag::default(), Tag::of), source: rank };
                match tag {
                    Some(tag) => slot.tag.set(tag.clone()),
                    None => slot.tag.set(Value::Int(0)),
                }
                match value {
                    Some(value) => slot.value.set(task.slot(value).take()),
                    None => slot.value.set(Value::None),
                }
                (slot.scope, slot.size, slot.to, slot.address) = (Some(scope.clone()), size, to, task.address());
                let sender = self.performer(id, dst, detached, Purpose::Other, false);
                if let Some(playback) = &mut self.playback {
                    playback.places.mark_message(message, self.tasks[id].thread().origin);
                }
                self.send(sender, message, pattern)
            }
            Operation::Recv { whole_message, from, tag, timeout } => {
                let source = match from.map(|from| task.get(from)) {
                    None | Some(Value::Any) => ANY_SOURCE,
                    Some(rank) => scope.world_rank(rank, "`from`")?,
                };
                let tag =
                    tag.map_or(Ok(ANY_TAG), |tag| task.get(tag).check_tag(true).map(|()| Tag::of(task.get(tag))))?;
                let timeout = timeout.map(|it| task.get(it)).filter(|it| !matches!(it, Value::Float(f64::INFINITY)));
                let timeout = timeout.map(|it| it.as_amount(Dimension::TIME, "`timeout`")).transpose()?;
                let (pattern, block) = (Pattern { context: scope.context, tag, source }, scope.block().context);
                let is_idle = timeout.is_none() && self.is_own_body(id, block);
                let receiver = self.performer(id, dst, detached, Purpose::AsyncReceive, is_idle);
                if whole_message {
                    self.tasks[receiver].wanted = Wanted::WholeMessage;
                }
                self.receive(receiver, pattern, timeout, is_idle)
            }
            Operation::Compute { amount } => {
                let dimension = task.get(amount).computation_dimension()?;
                let amount = task.get(amount).as_amount(dimension, "`compute`")?;
                let computer = self.performer(id, dst, detached, Purpose::Other, false);
                self.compute(
                    computer,
                    if dimension == Dimension::TIME { Work::Seconds(amount) } else { Work::Flops(amount) },
                );
                Ok(())
            }
            Operation::Sleep { duration } => {
                let seconds = task.get(duration).as_amount(Dimension::TIME, "`sleep`")?;
                let sleeper = self.performer(id, dst, detached, Purpose::Other, false);
                self.sleep(sleeper, seconds);
                Ok(())
            }
        }
    }

    /// The activity that performs the task's operation: the task itself, or a new one whose handle it gets.
    /// `purpose` and `idles` are for the new one.
    #[inline(always)]
    fn performer(&mut self, id: ActivityId, dst: Reg, detached: bool, purpose: Purpose, idles: bool) -> ActivityId {
        if !detached {
            let thread = self.tasks[id].thread();
            thread.dst = Some(dst);
            // A variable keeps its value, in case the operation is abandoned.
            if thread.task.is_temporary(self.image.code, dst) {
                thread.task.set(dst, Value::None);
                self.tasks[id].wanted = Wanted::ValueUnlessNone;
            }
            return id;
        }
        let performer = self.add_child(id, purpose);
        if let Some(playback) = &mut self.playback {
            playback.places.mark_operation(performer, self.tasks[id].thread().origin);
        }
        let handle = self.new_handle(performer, idles);
        self.tasks[id].thread().task.set(dst, handle);
        performer
    }
}
