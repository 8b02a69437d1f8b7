//! The lines with which a rank of `gcs exec` asks the simulator. The lines after them say what it was told, so a replay
//! passes over them.

use super::super::line::Line;
use super::Rank;
use super::transfers::pattern;
use crate::base::diagnostic::Outcome;
use crate::formats::traces::{Action, Question};

impl Rank<'_> {
    pub(super) fn question(&mut self, line: &mut Line) -> Outcome<()> {
        let what = if line.name == "ask" { line.word() } else { line.name };
        self.polls.note_question(what);
        if self.known.is_some() {
            line.rest();
            return Ok(());
        }
        let question = match what {
            "time" | "pace" => Question::Time,
            "host" => Question::Host,
            // A probe for a named source and tag needs no answer.
            "expect" => {
                let ranks = self.communicator(line)?.ranks;
                self.actions.push(Action::Peek { from: line.rank(ranks)?, tag: line.tag()? });
                return Ok(());
            }
            "probe" | "iprobe" => {
                let communicator = self.communicator(line)?;
                let [from, tag] = pattern(line, communicator)?;
                Question::Probe { from, tag, waits: what == "probe" }
            }
            "wait" | "test" => {
                let quorum = line.word().to_string();
                let requests =
                    std::iter::from_fn(|| line.has_more().then(|| line.request())).collect::<Outcome<_>>()?;
                Question::Completion { quorum, requests, waits: what == "wait" }
            }
            "cancel" => Question::Cancel { request: line.request()? },
            "park" | "park_for_good" => Question::Park { gives_up: what == "park" },
            "landing" | "fetching" => {
                let ranks = self.window(line)?.ranks;
                Question::Landing {
                    target: line.has_more().then(|| line.rank(ranks)).transpose()?,
                    is_local: what == "fetching",
                }
            }
            _ => return Err(line.fault("a rank has no such question")),
        };
        self.actions.push(Action::Ask(question));
        Ok(())
    }
}
