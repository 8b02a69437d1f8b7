//! Finds the `test` lines that have completed their request, which a trace does not mark.
//!
//! A request that is tested and never waited for was completed by its last test. Requests are named only by their
//! envelope, and a loop uses one again and again. So a test counts as the last of its request when the envelope is
//! started anew or the rank ends, unless a later `wait` or `test` would be left without a request.

use std::collections::{BTreeMap, VecDeque};

/// A `wait` or `test` names its request by source, destination and tag. None stands for a wildcard.
pub type Envelope = [Option<u32>; 3];

/// The requests of one envelope. Tests are given by their lines.
#[derive(Default)]
struct Requests {
    pending: usize,
    /// The latest tests, at most one for each pending request.
    tests: VecDeque<u32>,
    /// The tests that count as having completed a request.
    completing: Vec<u32>,
}

/// Follows the requests and tests of one rank.
#[derive(Default)]
pub struct Polls {
    /// The requests since the last `waitall`, by envelope.
    open: BTreeMap<Envelope, Requests>,
    /// The completing tests before the last `waitall`, by envelope.
    earlier: BTreeMap<Envelope, Vec<u32>>,
}

impl Polls {
    pub fn start(&mut self, envelope: Envelope) {
        let requests = self.open.entry(envelope).or_default();
        match requests.tests.pop_back() {
            Some(last) => requests.completing.push(last),
            None => requests.pending += 1,
        }
    }

    /// The requests of the first envelope that has one pending. Failing that, a request that counted as completed
    /// becomes pending again.
    fn named(&mut self, envelopes: &[Envelope]) -> Option<&mut Requests> {
        if let Some(envelope) = envelopes.iter().find(|it| self.open.get(*it).is_some_and(|it| it.pending > 0)) {
            return self.open.get_mut(envelope);
        }
        let reopened = envelopes.iter().find(|envelope| {
            let recent = self.open.get_mut(*envelope).and_then(|it| it.completing.pop());
            recent.or_else(|| self.earlier.get_mut(*envelope)?.pop()).is_some()
        })?;
        let requests = self.open.entry(*reopened).or_default();
        requests.pending = 1;
        Some(requests)
    }

    pub fn test(&mut self, envelopes: &[Envelope], line: u32) {
        if let Some(requests) = self.named(envelopes) {
            requests.tests.push_back(line);
            requests.drop_older_tests();
        }
    }

    pub fn wait(&mut self, envelopes: &[Envelope]) {
        if let Some(requests) = self.named(envelopes) {
            requests.pending -= 1;
            requests.drop_older_tests();
        }
    }

    /// If the rank has more requests than the `count` that it waits for, tests have completed the surplus.
    pub fn wait_for_all(&mut self, count: usize) {
        let (mut candidates, mut requests) = (Vec::new(), 0);
        for (envelope, Requests { pending, tests, completing }) in std::mem::take(&mut self.open) {
            requests += pending + completing.len();
            candidates.extend(completing.into_iter().chain(tests).map(|line| (line, envelope)));
        }
        candidates.sort_unstable();
        for (line, envelope) in candidates.into_iter().take(requests.saturating_sub(count)) {
            self.earlier.entry(envelope).or_default().push(line);
        }
    }

    /// The lines of the completing tests, in order.
    pub fn finish(mut self) -> Vec<u32> {
        self.wait_for_all(0);
        let mut lines: Vec<u32> = self.earlier.into_values().flatten().collect();
        lines.sort_unstable();
        lines
    }
}

impl Requests {
    fn drop_older_tests(&mut self) {
        self.tests.drain(..self.tests.len().saturating_sub(self.pending));
    }
}
