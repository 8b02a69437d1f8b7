//! Translates the lines of a SimGrid trace into actions.

use std::collections::BTreeMap;

use super::collectives;
use super::line::{ANY_SOURCE, Line, NO_RANK, UNDEFINED_RANK};
use super::polls::{Envelope, Polls};
use crate::base::diagnostic::{Diagnostic, Outcome, clipped};
use crate::formats::input::LONGEST_WORD;
use crate::formats::traces::Action;

/// The names of the actions that are not collectives.
const NAMES: [&str; 18] = [
    "init",
    "finalize",
    "compute",
    "sleep",
    "send",
    "isend",
    "bsend",
    "ibsend",
    "recv",
    "irecv",
    "sendrecv",
    "wait",
    "test",
    "waitall",
    "comm_size",
    "comm_split",
    "comm_dup",
    "location",
];

pub fn names() -> impl Iterator<Item = &'static str> {
    NAMES.into_iter().chain(collectives::FORMS.map(|(name, ..)| name))
}

/// The envelope of all requests in a trace without tags, where a `wait` or `test` means the newest.
const UNNAMED: Envelope = [None; 3];

/// The number of a request that is waited for or released by the line that starts it.
const BRIEF: u64 = 0;

enum Peer {
    Rank(u32),
    Any,
    Nobody,
}

/// Translates the lines of one rank, in order.
pub struct Rank {
    number: u32,
    /// Whether a source of [`UNDEFINED_RANK`] means `MPI_ANY_SOURCE` on this rank, and not `MPI_PROC_NULL`.
    has_wildcards: bool,
    /// The bytes of an element whose type is left out.
    default_type: u64,
    /// The requests that it has not waited for, each with whether a wait for it can block. Of those with one
    /// envelope, the oldest comes first.
    pending: BTreeMap<(Envelope, u64), bool>,
    /// How many requests the rank has started, which numbers the next.
    requests: u64,
    /// Takes the place of `pending` during a survey.
    polls: Option<Box<Polls>>,
    /// The lines of the tests that complete their request, in order.
    completing_tests: Vec<u32>,
}

impl Rank {
    pub fn new(number: u32, has_wildcards: bool) -> Rank {
        Rank {
            number,
            has_wildcards,
            default_type: 1,
            pending: BTreeMap::new(),
            requests: 0,
            polls: None,
            completing_tests: Vec::new(),
        }
    }

    /// Starts a pass over the trace that only finds out which tests complete their request.
    pub fn begin_survey(&mut self) {
        self.polls = Some(Box::default());
    }

    /// Goes back to the rank's first line, with what the survey has found.
    pub fn end_survey(&mut self) {
        let completing_tests = self.polls.take().map_or(Vec::new(), |polls| polls.finish());
        *self = Rank { completing_tests, ..Rank::new(self.number, self.has_wildcards) };
    }

    pub fn translate(&mut self, line: &Line, out: &mut Vec<Action>) -> Outcome<()> {
        let action = line.action();
        match &*action {
            "init" => {
                line.expect("[doubles]")?;
                self.default_type = if line.arguments() > 0 { 8 } else { 1 };
            }
            "finalize" => {
                line.expect("")?;
                self.wait_for_all(out);
            }
            "comm_size" | "comm_split" | "comm_dup" | "location" => {}
            "compute" => {
                line.expect("flops")?;
                out.push(Action::Compute { flops: line.amount(0, "flops")? });
            }
            "sleep" => {
                line.expect("seconds")?;
                out.push(Action::Sleep { seconds: line.amount(0, "seconds")? });
            }
            "send" | "isend" | "bsend" | "ibsend" => self.send(line, &action, out)?,
            "recv" | "irecv" => {
                line.expect(if line.has_tags { "source tag count [type]" } else { "source count [type]" })?;
                let (source, tag) = (self.source(line, 0)?, if line.has_tags { line.tag_or_any(1)? } else { Some(0) });
                line.skip(1..4)?;
                if let Some(from) = source.pattern() {
                    let request = (action == "irecv").then(|| self.start(line, [from, Some(self.number), tag], true));
                    out.push(Action::Recv { from, tag, request });
                }
            }
            "sendrecv" => self.send_and_receive(line, out)?,
            "wait" | "test" => self.wait_or_test(line, action == "test", out)?,
            "waitall" => {
                line.expect("[count]")?;
                line.skip(0..1)?;
                if let Some(polls) = &mut self.polls {
                    polls.wait_for_all(line.count(0).map_or(usize::MAX, |count| count as usize));
                }
                self.wait_for_all(out);
            }
            name => match collectives::FORMS.iter().find(|(known, ..)| *known == name) {
                Some(form) => collectives::translate(line, form, self.default_type, out)?,
                None => return Err(line.at_action(unsupported(name))),
            },
        }
        Ok(())
    }

    fn send(&mut self, line: &Line, action: &str, out: &mut Vec<Action>) -> Outcome<()> {
        line.expect(if line.has_tags { "destination tag count [type]" } else { "destination count [type]" })?;
        let Some(to) = target(line, 0)? else { return Ok(()) };
        let (tag, count) = if line.has_tags { (line.tag(1)?, 2) } else { (0, 1) };
        let size = line.bytes(count, count + 1, self.default_type)?;
        let (envelope, is_buffered) = ([Some(self.number), Some(to), Some(tag)], action.ends_with("bsend"));
        let request = action.starts_with('i').then(|| self.start(line, envelope, !is_buffered));
        if is_buffered {
            // It is complete once its data is copied, so nothing waits for the transfer.
            out.extend([Action::Send { to, tag, size, request: Some(BRIEF) }, Action::Release { request: BRIEF }]);
        } else {
            out.push(Action::Send { to, tag, size, request });
        }
        Ok(())
    }

    /// Starts a request, and gives its number.
    fn start(&mut self, line: &Line, envelope: Envelope, can_block: bool) -> u64 {
        let envelope = if line.has_tags { envelope } else { UNNAMED };
        self.requests += 1;
        match &mut self.polls {
            Some(polls) => polls.start(envelope),
            None => _ = self.pending.insert((envelope, self.requests), can_block),
        }
        self.requests
    }

    fn wait_for_all(&mut self, out: &mut Vec<Action>) {
        let blocking = std::mem::take(&mut self.pending).into_iter().filter(|(_, can_block)| *can_block);
        let requests: Vec<u64> = blocking.map(|((_, request), _)| request).collect();
        out.extend((!requests.is_empty()).then_some(Action::Wait { requests }));
    }

    fn source(&self, line: &Line, index: usize) -> Outcome<Peer> {
        Ok(match line.integer(index) {
            Some(UNDEFINED_RANK) if self.has_wildcards => Peer::Any,
            Some(ANY_SOURCE) => Peer::Any,
            Some(UNDEFINED_RANK | NO_RANK) => Peer::Nobody,
            _ => Peer::Rank(line.peer(index)?),
        })
    }

    /// The envelopes that a `wait` or `test` may mean, the likeliest first. None if its request has no peer.
    fn envelopes(&self, line: &Line) -> Outcome<Option<[Envelope; 4]>> {
        if !line.has_tags {
            return line.expect("").map(|()| Some([UNNAMED; 4]));
        }
        line.expect("source destination tag")?;
        let (source, to, tag) = (self.source(line, 0)?.pattern(), target(line, 1)?, line.tag_or_any(2)?);
        // A wildcard receive may be named by what it has matched.
        Ok(to.and(source).map(|from| [[from, to, tag], [None, to, tag], [from, to, None], [None, to, None]]))
    }

    /// Translates a `wait` or `test`. It has no effect if a `waitall` has already taken its request.
    fn wait_or_test(&mut self, line: &Line, is_test: bool, out: &mut Vec<Action>) -> Outcome<()> {
        let Some(envelopes) = self.envelopes(line)? else { return Ok(()) };
        if self.requests == 0 {
            let error = Diagnostic::error(format!("rank {} has started nothing to wait for", self.number));
            return Err(line.at_action(error.help("an `isend` or `irecv` has to come first")));
        }
        match &mut self.polls {
            Some(polls) if is_test => polls.test(&envelopes, line.mark.line),
            Some(polls) => polls.wait(&envelopes),
            None if is_test && self.completing_tests.binary_search(&line.mark.line).is_err() => {}
            None => {
                let found = envelopes.into_iter().find_map(|envelope| {
                    let mut fitting = self.pending.range((envelope, 0)..=(envelope, u64::MAX)).map(|(key, _)| *key);
                    if line.has_tags { fitting.next() } else { fitting.next_back() }
                });
                if let Some(((_, request), true)) = found.and_then(|key| self.pending.remove_entry(&key)) {
                    out.push(Action::Wait { requests: vec![request] });
                }
            }
        }
        Ok(())
    }

    /// Translates a `sendrecv`, with tag 0, since the trace has no tags for it.
    fn send_and_receive(&mut self, line: &Line, out: &mut Vec<Action>) -> Outcome<()> {
        line.expect("send_count destination recv_count source [send_type] [recv_type]")?;
        line.skip(0..6)?;
        let (size, to, source) = (line.bytes(0, 4, self.default_type)?, target(line, 1)?, self.source(line, 3)?);
        out.extend(to.map(|to| Action::Send { to, tag: 0, size, request: Some(BRIEF) }));
        out.extend(source.pattern().map(|from| Action::Recv { from, tag: Some(0), request: None }));
        out.extend(to.map(|_| Action::Wait { requests: vec![BRIEF] }));
        Ok(())
    }
}

impl Peer {
    /// The source pattern of a receive from this peer: a rank, or `Some(None)` for any. `None` for `MPI_PROC_NULL`.
    fn pattern(self) -> Option<Option<u32>> {
        match self {
            Peer::Rank(rank) => Some(Some(rank)),
            Peer::Any => Some(None),
            Peer::Nobody => None,
        }
    }
}

/// The destination at that argument, or `None` for `MPI_PROC_NULL`.
fn target(line: &Line, index: usize) -> Outcome<Option<u32>> {
    if let Some(UNDEFINED_RANK | NO_RANK) = line.integer(index) { Ok(None) } else { line.peer(index).map(Some) }
}

fn unsupported(name: &str) -> Diagnostic {
    let shown = clipped(name, LONGEST_WORD);
    let (error, blocking) =
        (Diagnostic::error(format!("the action `{shown}` is not supported")), name.strip_prefix('i'));
    match name {
        "" => Diagnostic::error("this line has a rank, but no action").help("write `rank action arguments`"),
        "ssend" | "issend" => error.help("write `send` or `isend`, and give --eager-limit 0 to make all sends wait"),
        "waitany" | "waitsome" | "testany" | "testsome" | "testall" => {
            error.help("the trace does not say which requests it means; write a `wait` for each, or `waitall`")
        }
        _ if collectives::FORMS.iter().any(|(known, ..)| Some(*known) == blocking) => {
            error.help(format!("write `{}`, which blocks, and remove its `wait`", &name[1..]))
        }
        _ => error
            .help(format!("the actions are {}", names().collect::<Vec<_>>().join(", ")))
            .suggest_near(name, names()),
    }
}
