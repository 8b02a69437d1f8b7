//! What each line means.

use std::collections::BTreeSet;

use super::collectives;
use super::line::{ANY_SOURCE, Line, NO_RANK, UNDEFINED_RANK};
use crate::diagnostic::{Diagnostic, Outcome, clipped};
use crate::formats::input::LONGEST_WORD;
use crate::formats::traces::Action;

/// Those that are not collectives.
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

/// A `wait` names its request by source, destination and tag. None stands for a wildcard, or for no rank.
type Envelope = [Option<u32>; 3];

enum Peer {
    Rank(u32),
    Any,
    Nobody,
}

/// What one rank's lines so far mean for its next.
pub struct Rank {
    number: u32,
    /// Whether its undefined sources are wildcards.
    has_wildcards: bool,
    /// The bytes of an element whose type is left out.
    default_type: u64,
    /// The requests that it has not waited for. Of those with one envelope, the oldest comes first.
    pending: BTreeSet<(Envelope, u64)>,
    requests: u64,
}

impl Rank {
    pub fn new(number: u32, has_wildcards: bool) -> Rank {
        Rank { number, has_wildcards, default_type: 1, pending: BTreeSet::new(), requests: 0 }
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
            "send" | "isend" | "bsend" | "ibsend" => {
                line.expect("destination tag count [type]")?;
                if let Some(to) = target(line, 0)? {
                    let (tag, size) = (line.tag(1)?, line.bytes(2, 3, self.default_type)?);
                    let request = action.starts_with('i').then(|| self.start([Some(self.number), Some(to), Some(tag)]));
                    // A buffered send never blocks, and nothing waits for it.
                    let request = request.or_else(|| (action == "bsend").then(|| self.start([None; 3])));
                    out.push(Action::Send { to, tag, size, request });
                }
            }
            "recv" | "irecv" => {
                line.expect("source tag count [type]")?;
                let (source, tag) = (self.source(line, 0)?, line.tag_or_any(1)?);
                line.skip(2..4)?;
                if let Some(from) = source.pattern() {
                    let request = (action == "irecv").then(|| self.start([from, Some(self.number), tag]));
                    out.push(Action::Recv { from, tag, request });
                }
            }
            "sendrecv" => self.send_and_receive(line, out)?,
            "wait" | "test" => {
                line.expect("source destination tag")?;
                let request = self.find(line)?.filter(|_| action == "wait");
                out.extend(
                    request.and_then(|it| self.pending.take(&it)).map(|(_, it)| Action::Wait { requests: vec![it] }),
                );
            }
            "waitall" => {
                line.expect("[count]")?;
                line.skip(0..1)?;
                self.wait_for_all(out);
            }
            name => match collectives::FORMS.iter().find(|(known, ..)| *known == name) {
                Some(form) => collectives::translate(line, form, self.default_type, out)?,
                None => return Err(line.at_action(unsupported(name))),
            },
        }
        Ok(())
    }

    fn start(&mut self, envelope: Envelope) -> u64 {
        self.requests += 1;
        self.pending.insert((envelope, self.requests));
        self.requests
    }

    fn wait_for_all(&mut self, out: &mut Vec<Action>) {
        let requests: Vec<u64> = std::mem::take(&mut self.pending).into_iter().map(|(_, request)| request).collect();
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

    /// The request that a `wait` or `test` means. There is none if a `waitall` has taken it, or it has no peer.
    fn find(&self, line: &Line) -> Outcome<Option<(Envelope, u64)>> {
        let (source, to, tag) = (self.source(line, 0)?.pattern(), target(line, 1)?, line.tag_or_any(2)?);
        let (Some(from), Some(_)) = (source, to) else { return Ok(None) };
        if self.requests == 0 {
            let error = Diagnostic::error(format!("rank {} has started nothing to wait for", self.number));
            return Err(line.at_action(error.help("an `isend` or `irecv` has to come first")));
        }
        // A wildcard receive may be named by what it has matched.
        let envelopes = [[from, to, tag], [None, to, tag], [from, to, None], [None, to, None]];
        Ok(envelopes.into_iter().find_map(|it| self.pending.range((it, 0)..=(it, u64::MAX)).next().copied()))
    }

    /// The trace has no tags for it.
    fn send_and_receive(&mut self, line: &Line, out: &mut Vec<Action>) -> Outcome<()> {
        line.expect("send_count destination recv_count source [send_type] [recv_type]")?;
        line.skip(0..6)?;
        let (size, to, source) = (line.bytes(0, 4, self.default_type)?, target(line, 1)?, self.source(line, 3)?);
        // No other request has the number 0.
        out.extend(to.map(|to| Action::Send { to, tag: 0, size, request: Some(0) }));
        out.extend(source.pattern().map(|from| Action::Recv { from, tag: Some(0), request: None }));
        out.extend(to.map(|_| Action::Wait { requests: vec![0] }));
        Ok(())
    }
}

impl Peer {
    /// What a receive from it matches, if anything.
    fn pattern(self) -> Option<Option<u32>> {
        match self {
            Peer::Rank(rank) => Some(Some(rank)),
            Peer::Any => Some(None),
            Peer::Nobody => None,
        }
    }
}

/// None for `MPI_PROC_NULL`.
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
