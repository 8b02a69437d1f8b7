//! Operands that are too large for an instruction, and so live in side tables.

use super::{Address, Reg};
use crate::base::source::Span;
use crate::lang::vocabulary::{Declaration, Operator, Supervision};

/// What a paused task asks of the runtime. Results go to `dst`.
#[derive(Debug, PartialEq)]
pub enum Request {
    /// Waits for the operation's result, or if `detached` gives a handle to it at once.
    Operate {
        dst: Reg,
        operation: Operation,
        detached: bool,
    },
    /// Starts `function` as a task on the arguments from `dst`, runs it until it blocks, and gives its handle.
    Spawn {
        dst: Reg,
        function: u32,
    },
    /// Waits for the handle, or the list of them, in `src`.
    Await {
        dst: Reg,
        src: Reg,
    },
    /// Keeps the work counted so far in `saved`, and counts from zero.
    MeasureStart {
        saved: Reg,
    },
    /// Performs a `compute` of the work counted since `MeasureStart`.
    MeasureEnd {
        saved: Reg,
    },
    /// Makes the group current, or jumps to `outside` if the rank is no member.
    EnterGroup {
        group: Reg,
        outside: Address,
    },
    EnterIsolated,
    /// Leaves the innermost `EnterGroup` or `EnterIsolated` block.
    Leave,
    /// Enters a supervised body and starts `protocol(body, dst)` beside it. Jumps to `exit` when that returns.
    EnterBody {
        dst: Reg,
        kind: Supervision,
        protocol: u32,
        exit: Address,
    },
    /// Waits for the protocol to return.
    EndBody,
    Eureka {
        value: Reg,
    },
    /// Ends an input of a REPL, which has given `value`. Goes on with the one of that number, if there is one.
    NextInput {
        number: u32,
        value: Reg,
    },

    /// The registers from `first` hold the indices of the paths, then the values of the properties.
    Declare {
        first: Reg,
        kind: Declaration,
        paths: Vec<PathTemplate>,
        properties: Vec<(String, Span)>,
    },
    EnterSite {
        first: Reg,
        path: PathTemplate,
    },
    LeaveSite,
    /// A call of the built-in `read_network`, passed on as a request. The registers from `first` hold its arguments.
    ReadNetwork {
        first: Reg,
    },
    /// The registers from `first` hold the time, the function to run, and the indices of `sets`: the paths that
    /// the function may `set`, with `any` for an index not yet known. What it calls may do `unseen` to any path.
    Schedule {
        first: Reg,
        repeats: bool,
        sets: Vec<(PathTemplate, Effects)>,
        unseen: Effects,
    },
}

/// What `set` statements may do, as far as their source shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// Whether there is any `set`.
    pub sets: bool,
    pub brings_up: bool,
    pub takes_down: bool,
    /// Whether one gives a link a `loss`.
    pub loses: bool,
}

impl std::ops::BitOrAssign for Effects {
    fn bitor_assign(&mut self, other: Effects) {
        self.sets |= other.sets;
        self.brings_up |= other.brings_up;
        self.takes_down |= other.takes_down;
        self.loses |= other.loses;
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    /// Done when the last byte has left. `value` is temporary.
    Send {
        value: Option<Reg>,
        to: Reg,
        tag: Option<Reg>,
        size: Option<Reg>,
    },
    /// Done when a message has matched and arrived, or the timeout has passed.
    Recv {
        whole_message: bool,
        from: Option<Reg>,
        tag: Option<Reg>,
        timeout: Option<Reg>,
    },
    Compute {
        amount: Reg,
    },
    Sleep {
        duration: Reg,
    },
}

/// A topology name without the values of its indices.
#[derive(Clone, Debug, PartialEq)]
pub struct PathTemplate {
    /// Each name, and how many indices follow it.
    pub segments: Vec<(String, usize)>,
    pub span: Span,
}

/// A variable, or something inside one.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub root: Root,
    /// The registers of the indices from `root` inward. A field's key is its name.
    pub keys: Vec<Reg>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Root {
    Local(Reg),
    Variable(u32),
}

/// What is done to a place. `value` is temporary, and `dst` gets what is taken out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Assign { value: Reg },
    Combine { operator: Operator, value: Reg },
    Push { value: Reg },
    Insert { index: Reg, value: Reg },
    Pop { dst: Reg },
    Remove { dst: Reg, key: Reg },
}
