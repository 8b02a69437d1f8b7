//! What ranks have under way, as trees: how it starts, ends and is cancelled.
//!
//! An activity is a task, an `async` operation, or the body of a `search` or `until terminated`. A task that blocks
//! performs the operation itself. What an activity starts lies below it, so that cancelling takes a whole subtree.

use std::rc::Rc;

use smallvec::SmallVec;

use super::recorder::Event;
use super::scopes::Scope;
use super::{Runtime, Ticket, World};
use crate::diagnostic::Outcome;
use crate::ir::{Address, Reg};
use crate::source::Span;
use crate::store::{Chain, Linked, Links, NONE};
use crate::value::{Handle, Progress, Value};
use crate::vm::Task;

#[derive(Clone, Copy, Debug, Default)]
pub enum Doing {
    #[default]
    Free,
    Ready,
    /// Until the last byte of this message has left.
    Send(u32),
    /// Posted, and not yet matched.
    Recv,
    /// Matched with this message, which is on its way or costs overhead.
    Receiving(u32),
    Compute,
    /// It computes under LogGOPS, or waits for its processor to do so.
    Processing,
    Sleep,
    /// Until its host is deployed.
    Starting,
    /// For the handles in a register, of which those before `done` are.
    AwaitAll {
        handles: Reg,
        done: u32,
    },
    AwaitAny {
        handles: Reg,
    },
    /// For an event of a body.
    Watch,
    /// At the end of a body.
    AwaitProtocol,
    /// It stands for this body, and has the body's tasks below it.
    Body(u32),
}

/// What only tasks have.
pub struct Thread {
    pub task: Task,
    pub scope: Rc<Scope>,
    /// In order of creation.
    serial: u64,
    /// The user's line that started it, for errors in library code.
    pub origin: Option<Span>,
    /// The activity that what it starts lies below: itself, or the body that it is in.
    pub owner: u32,
    /// The body whose protocol it is.
    pub protocol_of: u32,
    /// Where the result of its operation goes.
    pub dst: Option<Reg>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Purpose {
    /// The rank's first task, which runs `program`.
    Main,
    /// It alone does not keep its rank and body from ending.
    AsyncReceive,
    #[default]
    Other,
}

/// What its operation is to give.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Wanted {
    #[default]
    Value,
    /// The task has `none` in its place already, so that this commonest result need not touch its memory.
    ValueUnlessNone,
    WholeMessage,
}

/// One cache line.
#[derive(Default)]
#[repr(align(64))]
pub struct Activity {
    siblings: Links,
    pub children: Chain,
    parent: u32,
    pub rank: u32,
    pub epoch: u32,
    /// The instruction that started an `async` operation.
    pub address: Address,
    /// The body that it is in now.
    pub body: u32,
    pub doing: Doing,
    /// Whether its body counts it as idle.
    pub is_quiet: bool,
    pub has_alarm: bool,
    purpose: Purpose,
    pub wanted: Wanted,
    pub handle: Option<Rc<Handle>>,
    pub thread: Option<Box<Thread>>,
}

const _: () = assert!(size_of::<Activity>() <= 64);

impl Linked for Activity {
    fn links(&self) -> &Links {
        &self.siblings
    }

    fn links_mut(&mut self) -> &mut Links {
        &mut self.siblings
    }
}

impl Activity {
    pub fn is_main(&self) -> bool {
        self.purpose == Purpose::Main
    }

    #[inline]
    pub fn thread(&mut self) -> &mut Thread {
        self.thread.as_mut().expect("only tasks run code")
    }
}

impl<W: World> Runtime<'_, W> {
    #[inline]
    pub(super) fn thread(&mut self, id: u32) -> &mut Thread {
        self.activities[id].thread()
    }

    #[inline]
    pub(super) fn ticket(&self, activity: u32) -> Ticket {
        Ticket { activity, epoch: self.activities[activity].epoch }
    }

    #[inline]
    pub(super) fn is_current(&self, ticket: Ticket) -> bool {
        self.activities[ticket.activity].epoch == ticket.epoch
    }

    /// The activity, and those that it lies below.
    pub(super) fn ancestry(&self, id: u32) -> impl Iterator<Item = &Activity> + Clone {
        std::iter::successors(Some(&self.activities[id]), |activity| {
            self.activities.slots().get(activity.parent as usize)
        })
    }

    #[inline]
    fn add(&mut self, rank: u32, parent: u32, body: u32, purpose: Purpose) -> u32 {
        let (id, is_unfinished) = (self.activities.acquire(), purpose != Purpose::AsyncReceive);
        let activity = &mut self.activities[id];
        (activity.rank, activity.body, activity.purpose) = (rank, body, purpose);
        (activity.doing, activity.is_quiet, activity.wanted) = (Doing::Ready, false, Wanted::Value);
        self.adopt(parent, id);
        self.record(Event::Created, id);
        self.ranks[rank as usize].unfinished += u32::from(is_unfinished);
        if body != NONE {
            self.bodies[body].busy += 1;
            self.bodies[body].unfinished += u32::from(is_unfinished);
        }
        id
    }

    #[inline(always)]
    fn edit_children(&mut self, parent: u32, child: u32, edit: impl FnOnce(&mut Chain, &mut [Activity])) {
        if parent == NONE {
            let rank = self.activities[child].rank as usize;
            edit(&mut self.ranks[rank].activities, self.activities.slots_mut());
        } else {
            let mut children = self.activities[parent].children;
            edit(&mut children, self.activities.slots_mut());
            self.activities[parent].children = children;
        }
    }

    #[inline]
    fn adopt(&mut self, parent: u32, id: u32) {
        self.activities[id].parent = parent;
        self.edit_children(parent, id, |children, all| children.push(all, id));
    }

    #[inline]
    fn disown(&mut self, id: u32) {
        self.edit_children(self.activities[id].parent, id, |children, all| children.remove(all, id));
    }

    pub(super) fn add_root(&mut self, rank: u32, task: Task, scope: Rc<Scope>) -> u32 {
        let id = self.add(rank, NONE, NONE, Purpose::Main);
        self.give_thread(id, task, scope, None);
        id
    }

    /// An activity that the task `creator` starts.
    #[inline]
    pub(super) fn add_child(&mut self, creator: u32, purpose: Purpose) -> u32 {
        let creator = &mut self.activities[creator];
        let (rank, body, thread) = (creator.rank, creator.body, creator.thread());
        let (owner, address) = (thread.owner, thread.task.address());
        let id = self.add(rank, owner, body, purpose);
        self.activities[id].address = address;
        id
    }

    pub(super) fn add_task(&mut self, creator: u32, task: Task, scope: Rc<Scope>) -> u32 {
        let (id, code) = (self.add_child(creator, Purpose::Other), self.image.code);
        self.note_choice(self.activities[id].rank, None);
        let creator = self.thread(creator);
        let origin = creator.task.user_span(code).or(creator.origin);
        self.give_thread(id, task, scope, origin);
        self.meter.note_allocation(size_of::<Thread>());
        id
    }

    fn give_thread(&mut self, id: u32, task: Task, scope: Rc<Scope>, origin: Option<Span>) {
        self.serials += 1;
        let thread = Thread { task, scope, serial: self.serials, origin, owner: id, protocol_of: NONE, dst: None };
        self.activities[id].thread = Some(Box::new(thread));
    }

    /// For an activity that has just been added. `idles` says that waiting for it counts as idle in its body.
    #[inline]
    pub(super) fn new_handle(&mut self, id: u32, idles: bool) -> Value {
        let activity = &mut self.activities[id];
        let idle_in = if idles { activity.body } else { NONE };
        let handle = Rc::new(Handle::new(activity.rank, Progress::Running(id), idle_in));
        activity.handle = Some(handle.clone());
        Value::Handle(handle)
    }

    /// Lets `started` run at once, and its running creator go on when it blocks.
    pub(super) fn yield_to(&mut self, started: u32) {
        self.spawners.push(self.ticket(self.running));
        self.running = started;
    }

    /// Ends whatever wait the activity is in, which makes its tickets stale.
    #[inline]
    pub(super) fn end_wait(&mut self, id: u32) {
        let activity = &mut self.activities[id];
        activity.epoch = activity.epoch.wrapping_add(1);
        self.alarms_set -= usize::from(std::mem::take(&mut activity.has_alarm));
    }

    #[inline]
    pub(super) fn wake(&mut self, id: u32) {
        self.end_wait(id);
        self.set_quiet(id, false);
        self.record(Event::Woken, id);
        let activity = &mut self.activities[id];
        (activity.doing, activity.wanted) = (Doing::Ready, Wanted::Value);
        if id != self.running {
            let serial = if activity.purpose == Purpose::Main { 0 } else { activity.thread().serial };
            self.ready.push((activity.rank, serial, Ticket { activity: id, epoch: activity.epoch }));
        }
    }

    /// Ends the activity's operation with its result.
    #[inline]
    pub(super) fn complete(&mut self, id: u32, result: Value) {
        let activity = &mut self.activities[id];
        match &mut activity.thread {
            Some(thread) => {
                let is_in_place = activity.wanted == Wanted::ValueUnlessNone && matches!(result, Value::None);
                if !is_in_place && let Some(dst) = thread.dst {
                    thread.task.set(dst, result);
                }
                self.wake(id);
            }
            None => {
                self.resolve(id, Progress::Done, result);
                self.release(id);
            }
        }
    }

    pub(super) fn end_task(&mut self, id: u32, result: Value) -> Outcome<()> {
        match self.thread(id).protocol_of {
            NONE => {
                while let Some(child) = self.activities[id].children.first() {
                    self.disown(child);
                    self.adopt(self.activities[id].parent, child);
                }
                self.resolve(id, Progress::Done, result);
                self.release(id);
            }
            body => self.close_body(body, id, result),
        }
        self.rematch()
    }

    #[inline]
    fn resolve(&mut self, id: u32, state: Progress, result: Value) {
        let Some(handle) = self.activities[id].handle.take() else { return };
        handle.state.set(state);
        if !matches!(result, Value::None) {
            handle.result.replace(result);
        }
        if handle.waiter.get() != NONE {
            self.recheck_await(handle.waiter.get(), &handle);
        }
        if handle.has_more_waiters.get() {
            for waiter in self.more_waiters.remove(&id).unwrap_or_default() {
                self.recheck_await(waiter, &handle);
            }
        }
    }

    /// Frees an activity that has no children and no operation.
    #[inline]
    fn release(&mut self, id: u32) {
        self.end_wait(id);
        self.disown(id);
        let activity = &mut self.activities[id];
        (activity.doing, activity.thread) = (Doing::Free, None);
        let (rank, body, is_unfinished) = (activity.rank, activity.body, activity.purpose != Purpose::AsyncReceive);
        if body != NONE {
            self.note_gone(id, is_unfinished);
        }
        self.activities.release(id);
        let state = &mut self.ranks[rank as usize];
        state.unfinished -= u32::from(is_unfinished);
        if is_unfinished && state.unfinished == 0 {
            self.end_rank(rank);
        }
    }

    fn end_rank(&mut self, rank: u32) {
        while let Some(receive) = self.ranks[rank as usize].activities.first() {
            self.leftovers.note_receive(self.activities[receive].address, rank, self.image.code);
            self.cancel(receive);
        }
        self.account(rank).has_ended = true;
        self.ranks_ended += 1;
        self.record(Event::Ended, rank);
    }

    /// Stops the activity and all below it. Matches that this lets through are left for `rematch`.
    pub(super) fn cancel(&mut self, id: u32) {
        let mut doomed: SmallVec<[u32; 8]> = SmallVec::from_slice(&[id]);
        let mut next = 0;
        while let Some(&parent) = doomed.get(next) {
            doomed.extend(self.activities[parent].children.iter(self.activities.slots()).map(|(child, _)| child));
            next += 1;
        }
        // Each goes after those below it. The rank lasts until all have gone.
        let rank = self.activities[id].rank;
        self.ranks[rank as usize].unfinished += 1;
        let was_unfinished = self.ranks[rank as usize].unfinished > 1;
        for &id in doomed.iter().rev() {
            self.abandon_operation(id);
            self.resolve(id, Progress::Cancelled, Value::None);
            self.release(id);
        }
        self.ranks[rank as usize].unfinished -= 1;
        if was_unfinished && self.ranks[rank as usize].unfinished == 0 {
            self.end_rank(rank);
        }
    }

    /// Takes back whatever the activity is waiting for.
    pub(super) fn abandon_operation(&mut self, id: u32) {
        self.record(Event::StepAbandoned, id);
        let (ticket, rank) = (self.ticket(id), self.activities[id].rank);
        match std::mem::replace(&mut self.activities[id].doing, Doing::AwaitProtocol) {
            Doing::Send(message) => self.abandon_send(message),
            Doing::Recv => self.withdraw_receive(id, rank),
            Doing::Receiving(message) => self.abandon_reception(message, rank),
            Doing::Compute => {
                self.world.abandon_computation(ticket, rank);
                self.account(rank).computations -= 1;
            }
            Doing::Processing => self.abandon_processing(ticket, rank),
            Doing::Body(body) => self.forget_body(body),
            _ => {}
        }
        self.end_wait(id);
    }
}
