//! The built-in functions that need the runtime.

use std::rc::Rc;

use super::log::Occasion;
use super::observers::Event;
use super::tasks::{ActivityId, Thread};
use super::{MemoryWork, Runtime, World, blocks, estimates, layout, phasebook, playback};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::units::Dimension;
use crate::lang::builtins::Service;
use crate::lang::ir::Reg;
use crate::lang::value::Value;

impl<W: World> Runtime<'_, W> {
    /// Calls a built-in on the `count` arguments from the register `first`, which gets the result.
    #[inline(never)]
    pub(super) fn serve(&mut self, id: ActivityId, service: Service, first: Reg, count: Reg) -> Outcome<()> {
        let (rank, now) = (self.tasks[id].rank, self.world.now());
        if let Service::AwaitAny | Service::Cancel = service {
            self.notify(Event::DependsOnOrder(id));
        } else if service == Service::Keep && self.is_stopped_by_crash(id) {
            return Ok(());
        }
        let Thread { task, scope, .. } = self.tasks[id].thread();
        let arguments = &*task.slots(first, count.into());
        let rank_at = |index: usize| match &arguments[index] {
            Value::Absent => Ok(rank),
            given => scope.world_rank(given, service.role()),
        };
        let result = match service {
            Service::Print => self.journal.print(Some(rank), now, arguments, &mut self.meter).map(|()| Value::None)?,
            Service::Metric => {
                let (name, phase) = (arguments[0].as_text(service.role())?, self.roster.phasebook());
                let occasion = Occasion { rank: Some(rank), phase: phase.and_then(|it| it.phase_of(rank)), time: now };
                self.journal.metrics.measure(name, &arguments[1], occasion, &mut self.meter).map(|()| Value::None)?
            }
            Service::Phase => {
                let name = match &arguments[0] {
                    Value::None => None,
                    Value::Text(name) => Some(name.as_str()),
                    other => return Err(other.is_not(service.role(), "a string or `none`")),
                };
                self.meter.note_allocation(phasebook::BYTES_AN_ENTRY + name.map_or(0, str::len));
                self.roster.change_phase(rank, name, now, self.observer.is_some() || !W::HOLDS_ALL_RANKS)?
            }
            Service::MeetAtOnce => self.meet(id),
            Service::Now => self.standstill.read_clock(now, self.roster.count(), &self.meter).map(Value::seconds)?,
            Service::Host => self.world.layout().host_name(rank_at(0)?).into(),
            Service::Site => self.world.layout().site_name(rank_at(0)?).into(),
            Service::Latency => Value::seconds(layout::latency(&self.world.layout().route(rank_at(0)?, rank_at(1)?)?)),
            Service::Bandwidth => Value::Quantity(
                Dimension::BANDWIDTH,
                layout::bandwidth(&self.world.layout().route(rank_at(0)?, rank_at(1)?)?),
            ),
            Service::SpendCopying => return self.spend_memory(id, service, MemoryWork::Copying, first),
            Service::SpendReducing => return self.spend_memory(id, service, MemoryWork::Reducing, first),
            Service::ReadCsv | Service::ReadNetwork => {
                return Err(Diagnostic::error("a rank cannot read files")
                    .help("read it once, as in `const rows = read_csv(path)`"));
            }
            Service::Group => {
                self.meter.note_allocation(arguments[0].shallow_memory());
                Value::Group(self.groups.group(scope, &arguments[0], &arguments[1])?)
            }
            Service::Here => Value::Group(Rc::new(scope.as_group())),
            Service::Parts => {
                Value::record(&self.shapes.parts, blocks::parts(scope, rank, &arguments[0], self.world.layout())?)
            }
            Service::RankIn => {
                arguments[0].as_group(service.role())?.members.position(rank_at(1)?).map_or(Value::None, Value::from)
            }
            Service::AwaitAny => return self.await_any(id, first),
            Service::Watch => return self.watch(id, first),
            Service::Cancel => return self.cancel_handles(id, first),
            Service::Status => {
                Value::record(&self.shapes.status, self.bodies.status(self.bodies.find(&arguments[0], rank)?))
            }
            Service::Unwatch => {
                self.bodies.unwatch(self.bodies.find(&arguments[0], rank)?, &arguments[1]).map(|()| Value::None)?
            }
            Service::Agree => self.agree(id, first)?,
            Service::FromFirst => self.value_of_first(id, first)?,
            Service::JoinDecision => self.join_decision(id),
            Service::JoinEqualCall => self.join_equal_call(id, first),
            Service::IsOneLevel => Value::Bool(layout::is_one_level(&scope.members, self.world.layout())),
            Service::Roles => blocks::roles(scope, rank, &arguments[0], self.world.layout())?,
            Service::NoteAlgorithm => {
                let key = (
                    arguments[0].as_text(service.role())?.to_string(),
                    arguments[1].as_text(service.role())?.to_string(),
                );
                self.meter.note_allocation(key.0.len() + key.1.len());
                if let Some(observer) = &mut self.observer {
                    observer.chronicler.note_algorithm(scope, &key.1);
                }
                *self.journal.algorithms.entry(key).or_default() += 1;
                Value::None
            }
            Service::NoteChoice => {
                let (name, algorithm) = (arguments[0].as_text(service.role())?, arguments[1].as_text(service.role())?);
                self.journal.choices.entry(name.into()).or_default().insert(algorithm.into());
                Value::None
            }
            Service::Stop => {
                let body = self.bodies.find(&task.slot(first).take(), rank)?;
                return self.stop_body(body);
            }
            Service::PartOf => match &arguments[0] {
                Value::Groups(groups) => groups.part_of(rank_at(1)?).map_or(Value::None, Value::from),
                other => return Err(other.is_not(service.role(), "the `groups` of a `parts()`")),
            },
            Service::NextAction => match &mut self.playback {
                Some(playback) => playback.next_action(rank, self.tasks[id].thread())?,
                None => Value::None,
            },
            Service::EndAction => {
                let number = arguments[0].as_count(service.role())? as u32;
                self.playback.iter_mut().for_each(|playback| playback.end_action(rank, number));
                Value::None
            }
            Service::Answer => self.answer(id, first).map(|()| Value::None)?,
            Service::RecordedLine => {
                let line = arguments[0].clone();
                playback::swap_line(self.tasks[id].thread(), &line)
            }
            Service::Peek => self.peek(id, first)?,
            Service::AwaitMail => return self.await_mail(id, first),
            Service::Progress => self.progress(id, first)?,
            Service::EagerLimit => Value::Quantity(Dimension::DATA, self.world.eager_limit(rank)),
            Service::TimeOfRounds => {
                estimates::time_of_rounds(&arguments[0], &scope.members, self.world.layout(), &mut self.meter)?
            }
            Service::CutBandwidth => {
                estimates::cut_bandwidth(&arguments[0], &scope.members, self.world.layout(), &mut self.meter)?
            }
            Service::LayoutOf => estimates::layout_of(&arguments[0], &scope.members, self.world.layout())?,
            Service::Memo => self.memo.recall_or_keep(arguments, &scope.members)?,
            Service::Restarts | Service::HasComeUp | Service::Keep | Service::Kept => {
                self.serve_life(id, service, first)?
            }
            Service::Neighbours => layout::neighbours(rank, &scope.members, self.world.layout(), &mut self.meter),
            Service::Levels => layout::levels(&scope.members, self.world.layout())?,
            Service::PackedTrees => {
                let place = (&*scope.members, scope.own_rank(rank));
                self.plans.packed_trees(arguments, place, self.world.layout(), &mut self.meter)?
            }
            Service::Route => {
                let (from, to) = (rank_at(0)?, rank_at(1)?);
                layout::route(from, to, self.world.layout())?
            }
        };
        let task = &mut self.tasks[id].thread().task;
        task.slots(first, count.into()).iter_mut().for_each(Value::clear);
        task.set(first, result);
        Ok(())
    }
}
