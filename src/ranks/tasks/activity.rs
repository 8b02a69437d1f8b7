//! One thing that a rank has under way.

use std::rc::Rc;

use crate::base::arenas::{Chain, Linked, Links, id_type};
use crate::base::source::Span;
use crate::lang::ir::{Address, Reg};
use crate::lang::value::HandleId;
use crate::lang::vm::Task;
use crate::network::MessageId;
use crate::ranks::blocks::{BodyId, Scope};

id_type!(
    /// A slot in [`super::Tasks`].
    pub ActivityId
);

/// Names one wait of one activity. It goes stale when that wait ends, even if the slot is used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket {
    pub activity: ActivityId,
    pub(super) generation: u32,
}

/// What an activity is waiting for.
#[derive(Clone, Copy, Debug, Default)]
pub enum Doing {
    /// The slot is not in use.
    #[default]
    Free,
    /// It runs, or is queued for its turn.
    Ready,
    /// For the last byte of this message to leave.
    Send(MessageId),
    /// For a message to match its posted receive.
    Recv,
    /// For a message to become available, which it does not receive.
    Mail,
    /// For this matched message to arrive, or for the overhead of receiving it.
    Receiving(MessageId),
    /// For a computation on its host's cores.
    Compute,
    /// For a copy or a reduction in its host's memory.
    Memory,
    /// For a computation that the world has taken over as a [`crate::ranks::Job`].
    Job,
    /// For an alarm, or for the world to let it go on.
    Sleep,
    /// For its host to be deployed.
    Starting,
    /// For all the handles in a register. The first `done` of them are done.
    AwaitAll { handles: Reg, done: u32 },
    /// For any of the handles in a register.
    AwaitAny { handles: Reg },
    /// For the other ranks of an ideal barrier.
    Meet,
    /// For an event of a body, as a protocol does.
    Watch,
    /// For the protocol to return, at the end of a body.
    AwaitProtocol,
    /// For nothing: it stands for this body, and the tasks that the body starts are its children.
    Body(BodyId),
}

/// The part of an activity that only tasks have: operations started with `async` run no code.
#[derive(Clone)]
pub struct Thread {
    pub task: Task,
    pub scope: Rc<Scope>,
    /// Rises in order of creation, which is the order of turns within a rank.
    pub(super) serial: u64,
    /// The user's line that started it, for errors in library code.
    pub origin: Option<Span>,
    /// The parent of the activities that it starts: the task itself, or the activity of the body that it is in.
    pub owner: ActivityId,
    /// The body whose protocol it runs, or `NONE`.
    pub protocol_of: BodyId,
    /// The register for the result of the operation that it waits in.
    pub dst: Option<Reg>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Purpose {
    /// The rank's first task, which runs `program`.
    Main,
    /// An `async recv`, the only activity that does not keep its rank and body from ending.
    AsyncReceive,
    #[default]
    Other,
}

/// The result that an activity's operation is to give.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Wanted {
    #[default]
    Value,
    /// The result's register holds `none` already, so that this commonest result need not touch the task's memory.
    ValueUnlessNone,
    /// The record of `recv message`.
    WholeMessage,
}

/// A task, an `async` operation, or the body of a `search` or `until terminated`. It takes one cache line.
#[derive(Clone, Default)]
#[repr(align(64))]
pub struct Activity {
    pub(super) siblings: Links,
    pub(super) children: Chain<ActivityId>,
    pub(super) parent: ActivityId,
    /// Counts the waits that have ended in this slot, which makes their tickets stale.
    pub(super) generation: u32,
    pub(super) has_alarm: bool,
    pub(super) purpose: Purpose,
    pub rank: u32,
    /// The instruction that started it. A rank's main task has none.
    pub address: Address,
    /// The innermost body that it is in now, or `NONE`.
    pub body: BodyId,
    pub doing: Doing,
    /// Whether that body counts it as idle.
    pub is_idle: bool,
    pub wanted: Wanted,
    /// The handle that `async` gave for it, or `NONE`.
    pub handle: HandleId,
    pub thread: Option<Box<Thread>>,
}

const _: () = assert!(size_of::<Activity>() == 64);

impl Linked for Activity {
    fn links(&self) -> &Links {
        &self.siblings
    }

    fn links_mut(&mut self) -> &mut Links {
        &mut self.siblings
    }
}

impl Activity {
    #[inline]
    pub fn thread(&mut self) -> &mut Thread {
        self.thread.as_mut().expect("only tasks run code")
    }

    pub fn is_main(&self) -> bool {
        self.purpose == Purpose::Main
    }

    /// Whether its rank and its body last until it has ended.
    #[inline]
    pub fn is_awaited_at_end(&self) -> bool {
        self.purpose != Purpose::AsyncReceive
    }

    #[inline]
    pub fn has_alarm(&self) -> bool {
        self.has_alarm
    }

    pub fn first_child(&self) -> Option<ActivityId> {
        self.children.first()
    }
}
