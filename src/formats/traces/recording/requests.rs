//! The requests that one rank has under way.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::line::Line;
use crate::base::diagnostic::Outcome;

/// What a wait for a request has to wait for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pending {
    /// Nothing: the request has no action, or one that nobody waits for.
    Done,
    Receive,
    Other,
}

#[derive(Default)]
pub struct Requests {
    /// The highest request number so far.
    last: u64,
    pending: FxHashMap<u64, Pending>,
    /// The pending requests that are receives.
    receives: BTreeSet<u64>,
    /// How many pending requests are [`Pending::Other`].
    others: usize,
}

impl Requests {
    pub fn new_number(&mut self, line: &mut Line) -> Outcome<u64> {
        let request = line.request()?;
        if request <= std::mem::replace(&mut self.last, request) {
            return Err(line.fault("a new request needs a higher number than the last"));
        }
        Ok(request)
    }

    /// Notes that the request is under way. A blocking call has no `request`.
    pub fn start(&mut self, request: Option<u64>, pending: Pending) {
        let Some(request) = request else { return };
        self.pending.insert(request, pending);
        self.receives.extend((pending == Pending::Receive).then_some(request));
        self.others += usize::from(pending == Pending::Other);
    }

    pub fn end(&mut self, line: &mut Line) -> Outcome<(u64, Pending)> {
        let request = line.request()?;
        let pending = self.pending.remove(&request).ok_or_else(|| line.fault("no such request is under way"))?;
        self.receives.remove(&request);
        self.others -= usize::from(pending == Pending::Other);
        Ok((request, pending))
    }

    pub fn receives(&self) -> &BTreeSet<u64> {
        &self.receives
    }

    pub fn others(&self) -> usize {
        self.others
    }
}
