//! The built-in functions that need the runtime.

use std::rc::Rc;

use super::activities::Thread;
use super::requests::world_rank;
use super::waits::{one_or_many, own_handle};
use super::{Runtime, World};
use crate::builtins::Service;
use crate::diagnostic::{Diagnostic, Outcome};
use crate::ir::Reg;
use crate::units::Dimension;
use crate::value::{Progress, Value};

impl<W: World> Runtime<'_, W> {
    #[inline(never)]
    pub(super) fn serve(&mut self, id: u32, service: Service, first: Reg, count: Reg) -> Outcome<()> {
        let (rank, now) = (self.activities[id].rank, self.world.now());
        if let Service::AwaitAny | Service::Cancel = service {
            self.note_choice(rank, None);
        }
        let Thread { task, scope, .. } = self.activities[id].thread();
        let arguments = &*task.slots(first, count.into());
        let rank_at = |index: usize| match &arguments[index] {
            Value::Absent => Ok(rank),
            given => world_rank(scope, given, service.role()),
        };
        let result = match service {
            Service::Print => self.journal.print(Some(rank), now, arguments, &mut self.meter).map(|()| Value::None)?,
            Service::Metric => {
                self.journal.measure(arguments[0].as_text(service.role())?, &arguments[1]).map(|()| Value::None)?
            }
            Service::Now => self.note_clock_reading(now).map(|()| Value::seconds(now))?,
            Service::Host => self.world.host_name(rank_at(0)?).into(),
            Service::Site => self.world.site_name(rank_at(0)?).into(),
            Service::Latency => Value::seconds(super::layout::latency(&self.world.route(rank_at(0)?, rank_at(1)?)?)),
            Service::Bandwidth => Value::Quantity(
                Dimension::BANDWIDTH,
                super::layout::bandwidth(&self.world.route(rank_at(0)?, rank_at(1)?)?),
            ),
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
                Value::record(&self.shapes.parts, super::groups::parts(scope, rank, &arguments[0], &self.world)?)
            }
            Service::RankIn => {
                arguments[0].as_group(service.role())?.members.position(rank_at(1)?).map_or(Value::None, Value::from)
            }
            Service::AwaitAny => return self.await_any(id, first),
            Service::Watch => return self.watch(id, first),
            Service::Cancel => return self.cancel_handles(id, first),
            Service::Status => self.bodies.status(&arguments[0], rank, &self.shapes.status)?,
            Service::Unwatch => self.bodies.unwatch(&arguments[0], &arguments[1], rank).map(|()| Value::None)?,
            Service::Agree => {
                if self.recorder.is_some() {
                    let (name, terms) = (arguments[0].clone(), arguments[1].clone());
                    self.record_collective(id, &name, &terms);
                }
                self.agree(id, first)?
            }
            Service::NoteAlgorithm => {
                let key = (
                    arguments[0].as_text(service.role())?.to_string(),
                    arguments[1].as_text(service.role())?.to_string(),
                );
                self.meter.note_allocation(key.0.len() + key.1.len());
                self.record_algorithm(id, &key.1);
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
                return self.halt(body);
            }
            Service::PartOf => match &arguments[0] {
                Value::Groups(groups) => groups.part_of(rank_at(1)?).map_or(Value::None, Value::from),
                other => return Err(other.is_not(service.role(), "the `groups` of a `parts()`")),
            },
            Service::NextAction => self.next_action(id)?,
            Service::EndAction => {
                let number = arguments[0].as_count(service.role())? as u32;
                self.end_action(rank, number);
                Value::None
            }
            Service::EagerLimit => Value::Quantity(Dimension::DATA, self.largest_eager_bytes()),
            Service::Levels => super::layout::levels(&scope.members, &mut self.world)?,
            Service::Route => {
                let (from, to) = (rank_at(0)?, rank_at(1)?);
                super::layout::route(from, to, &mut self.world)?
            }
        };
        let task = &mut self.thread(id).task;
        task.slots(first, count.into()).iter_mut().for_each(Value::clear);
        task.set(first, result);
        Ok(())
    }

    /// The task may be cancelling itself, so its registers are done with first.
    fn cancel_handles(&mut self, id: u32, first: Reg) -> Outcome<()> {
        let (rank, handles) = (self.activities[id].rank, self.thread(id).task.slot(first).take());
        let handles: Vec<_> =
            one_or_many(&handles).iter().map(|it| own_handle(it, rank, "`cancel`")).collect::<Outcome<_>>()?;
        for handle in handles {
            if let Progress::Running(activity) = handle.state.get() {
                self.cancel(activity);
            }
        }
        self.rematch()
    }
}
