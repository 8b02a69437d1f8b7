//! Ranks that go down with their hosts, start again, or come back too late. `docs/failures.md` has the rules.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::blocks::Scope;
use super::fates::Fates;
use super::messages::{ANY_SOURCE, Stage};
use super::observers::Event;
use super::tasks::{ActivityId, Doing};
use super::{Runtime, World};
use crate::base::diagnostic::Outcome;
use crate::lang::builtins::Service;
use crate::lang::ir::Reg;
use crate::lang::value::group::Members;
use crate::lang::value::{Key, Value};
use crate::network::LossCause;

impl<W: World> Runtime<'_, W> {
    /// Has to be called before the start of a run in which ranks can crash, or messages can be lost.
    pub fn expect_failures(&mut self) {
        self.fates.get_or_insert_default();
    }

    /// None only if no rank can have crashed.
    #[inline]
    pub fn fates(&self) -> Option<&Fates> {
        self.fates.as_deref()
    }

    /// Whether the rank has neither ended nor gone down.
    pub fn is_running(&self, rank: u32) -> bool {
        self.roster[rank].finish().is_none() && !self.fates().is_some_and(|fates| fates.is_down(rank))
    }

    /// Whether no rank is running but those that have come up, which may yet turn out to be too late.
    pub fn only_returned_ranks_run(&self) -> bool {
        self.fates().is_some_and(|fates| self.roster.stopped() + fates.returned.len() == self.roster.count())
    }

    fn activities_of(&self, rank: u32) -> Vec<ActivityId> {
        self.tasks.roots(rank, &self.roster).flat_map(|root| self.tasks.subtree(root)).collect()
    }

    /// Keeps messages from the rank until its [crash](Runtime::crash) later in this round, which counts them as lost.
    pub fn expect_crash(&mut self, rank: u32) {
        self.fates.get_or_insert_default().falling.insert(rank);
    }

    /// The rank's host has gone down, which is `cause` for the messages that the rank has not received.
    pub fn crash(&mut self, rank: u32, cause: LossCause) -> Outcome<()> {
        self.fates.get_or_insert_default().falling.remove(&rank);
        let is_too_late = self.is_too_late(rank, false);
        if self.is_running(rank) && !is_too_late {
            let activities = self.activities_of(rank);
            let has_started = activities.iter().any(|&id| !matches!(self.tasks[id].doing, Doing::Starting));
            self.notify(Event::Crashed(rank));
            for id in activities {
                if let Doing::Receiving(message) = self.tasks[id].doing {
                    self.count_lost(message, cause);
                }
            }
            self.fates.get_or_insert_default().note_crash(rank, has_started, self.world.now());
            self.take_down(rank);
        } else if is_too_late {
            self.retire(rank);
        } else {
            return Ok(());
        }
        self.empty_mailbox(rank, cause)
    }

    fn take_down(&mut self, rank: u32) {
        // One more is counted meanwhile, so that the rank does not end with its last task.
        self.roster[rank].unfinished += 1;
        while let Some(root) = self.roster[rank].activities.first() {
            self.cancel(root);
        }
        self.roster[rank].unfinished -= 1;
        self.roster.take_down(rank, self.image.code.variables.len(), self.world.now());
        self.agreements.forget_those_of(rank);
    }

    /// Loses the messages in the mailbox, but for those whose senders are still preparing them.
    fn empty_mailbox(&mut self, rank: u32, cause: LossCause) -> Outcome<()> {
        let mail: Vec<_> = self.messages.in_mailbox(&self.roster[rank].mailbox).collect();
        for id in mail {
            if self.messages[id].stage != Stage::Preparing {
                self.discard(id, cause)?;
            }
        }
        self.rematch()
    }

    /// The rank's host has come up. Unless the rank had ended, it starts `program` from the top.
    pub fn restart(&mut self, rank: u32, program: u32) {
        let now = self.world.now();
        let Some(fates) = self.fates.as_mut().filter(|fates| fates.absent.contains(&rank)) else { return };
        fates.note_restart(rank, now);
        self.roster.bring_up();
        self.notify(Event::Restarted(rank));
        let scope = Scope::outermost(Rc::new(Members::evenly(0, 1, self.roster.count() as u32)));
        if let Some(main) = self.launch(rank, program, scope) {
            self.tasks.make_ready(main);
        }
    }

    /// The ranks that the rank waits for, with [`ANY_SOURCE`] for any. None if it can go on without them.
    fn awaited_by(&self, rank: u32) -> Option<Vec<u32>> {
        let mut awaited = Vec::new();
        for id in self.activities_of(rank) {
            match self.tasks[id].doing {
                _ if self.tasks[id].has_alarm() => return None,
                Doing::Recv => awaited.push(self.messages.pattern_of(id).source),
                Doing::Send(message) if self.messages[message].stage == Stage::Waiting => {
                    awaited.push(self.messages[message].to)
                }
                // One absentee that has ended is enough to keep the barrier shut.
                Doing::Meet => match self.meetings.absentees(id).find(|&it| self.roster[it].finish().is_some()) {
                    Some(ended) => awaited.push(ended),
                    None => awaited.extend(self.meetings.absentees(id)),
                },
                Doing::AwaitAll { .. }
                | Doing::AwaitAny { .. }
                | Doing::Watch
                | Doing::AwaitProtocol
                | Doing::Body(_) => {}
                _ => return None,
            }
        }
        Some(awaited)
    }

    /// Whether the rank has come up, and waits only for ranks that will send no more, of which some have ended.
    /// `is_over` says that no other rank will run again.
    fn is_too_late(&self, rank: u32, is_over: bool) -> bool {
        let Some(fates) = self.fates().filter(|fates| fates.returned.contains(&rank)) else { return false };
        let has_any_ended = || self.roster.finishes().any(|finish| finish.is_some());
        let is_done = |&peer: &u32| match peer {
            ANY_SOURCE => is_over && has_any_ended(),
            _ => self.roster[peer].finish().is_some() || fates.is_too_late(peer),
        };
        let is_silent = |peer: &u32| is_done(peer) || (is_over && *peer != ANY_SOURCE && fates.is_down(*peer));
        let expects_mail =
            || self.messages.in_mailbox(&self.roster[rank].mailbox).any(|id| self.messages[id].stage == Stage::Moving);
        self.awaited_by(rank).is_some_and(|awaited| awaited.iter().all(is_silent) && awaited.iter().any(is_done))
            && !expects_mail()
    }

    fn retire(&mut self, rank: u32) {
        self.fates.get_or_insert_default().note_too_late(rank);
        self.take_down(rank);
    }

    /// For when nothing is under way, and no host may come up. Retires the ranks that have come back too late, and says
    /// whether there were any.
    pub fn retire_latecomers(&mut self) -> Outcome<bool> {
        let (is_over, before) = (self.only_returned_ranks_run(), self.roster.stopped());
        let mut running: BTreeSet<u32> = self.fates().map(|fates| fates.returned.clone()).unwrap_or_default();
        // One that is retired may be all that another waits for.
        while is_over
            && let late @ [_, ..] = &Vec::from_iter(running.extract_if(.., |&it| self.is_too_late(it, true)))[..]
        {
            late.iter().for_each(|&rank| self.retire(rank));
        }
        self.rematch().map(|()| self.roster.stopped() > before)
    }

    /// `restarts()`, `has_come_up()`, `keep(key, value)` or `kept(key, default)`, of the arguments from `first`.
    pub(super) fn serve_life(&mut self, id: ActivityId, service: Service, first: Reg) -> Outcome<Value> {
        let (rank, task) = (self.tasks[id].rank, &mut self.tasks[id].thread().task);
        let fates = self.fates.get_or_insert_default();
        Ok(match service {
            Service::Restarts => fates.lives.at(rank).restarts.into(),
            Service::HasComeUp => Value::Bool(fates.returned.contains(&rank)),
            Service::Keep => {
                self.meter.note_allocation(size_of::<(Key, Value)>());
                fates.lives.at(rank).kept.insert(Key::new(task.get(first))?, task.slot(first + 1).take());
                Value::None
            }
            _ => match fates.lives.at(rank).kept.get(&Key::new(task.get(first))?).unwrap_or(task.get(first + 1)) {
                Value::Absent => Value::None,
                value => value.clone(),
            },
        })
    }
}
