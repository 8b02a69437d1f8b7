//! The lines of one-sided communication. A window has the number of a communicator of its own.

use super::super::communicators::Communicator;
use super::super::line::Line;
use super::super::requests::Pending;
use super::Rank;
use crate::base::diagnostic::Outcome;
use crate::formats::traces::{Action, OneSided};

fn ranks_in(line: &mut Line, window: Communicator) -> Outcome<Vec<u32>> {
    std::iter::from_fn(|| line.has_more().then(|| line.rank(window.ranks))).collect()
}

impl Rank<'_> {
    pub(super) fn check_window(&self, communicator: Communicator, line: &Line) -> Outcome<()> {
        let is_open = self.windows.contains_key(&communicator.number);
        if is_open { Ok(()) } else { Err(line.fault("no window with this number is open")) }
    }

    /// Reads the line's window, and makes its group the current one.
    pub(super) fn window(&mut self, line: &mut Line) -> Outcome<Communicator> {
        let window = self.communicator(line)?;
        self.check_window(window, line).map(|()| window)
    }

    /// Translates a line of one-sided communication, or refuses it as unknown. Gives whether the call's result can
    /// depend on which rank comes first.
    pub(super) fn one_sided(&mut self, line: &mut Line) -> Outcome<bool> {
        let name = line.name.strip_prefix("MPI_").unwrap_or_default();
        let (stem, is_for_all) = name.strip_suffix("_all").map_or((name, false), |stem| (stem, true));
        let target = |rank: &mut Self, line: &mut Line| {
            let window = rank.window(line)?;
            (!is_for_all).then(|| line.rank(window.ranks)).transpose()
        };
        let mut is_choice = matches!(name, "Get_accumulate" | "Rget_accumulate" | "Fetch_and_op" | "Compare_and_swap");
        let action = match stem {
            _ if line.name == "window" => {
                let window = self.communicator(line)?;
                self.windows.insert(window.number, window);
                OneSided::Open
            }
            _ if is_choice || matches!(name, "Put" | "Get" | "Accumulate" | "Rput" | "Rget" | "Raccumulate") => {
                let (request, window) = (self.request_if(name.starts_with('R'), line)?, self.window(line)?);
                self.requests.start(request, Pending::Other);
                OneSided::Access { target: line.rank(window.ranks)?, out: line.bytes()?, back: line.bytes()?, request }
            }
            "Win_lock" => {
                let target = target(self, line)?;
                is_choice = match line.word() {
                    "unchecked" => return Ok(false),
                    kind @ ("shared" | "exclusive") => kind == "exclusive",
                    _ => return Err(line.fault("a lock is `shared`, `exclusive` or `unchecked`")),
                };
                OneSided::Lock { target, is_exclusive: is_choice }
            }
            "Win_unlock" => OneSided::Unlock { target: target(self, line)? },
            "Win_flush" | "Win_flush_local" => {
                OneSided::Flush { target: target(self, line)?, is_local: stem != "Win_flush" }
            }
            "Win_post" => {
                let (request, window) = (self.requests.new_number(line)?, self.window(line)?);
                self.requests.start(Some(request), Pending::Other);
                OneSided::Post { origins: ranks_in(line, window)?, request }
            }
            "Win_start" => {
                let window = self.window(line)?;
                OneSided::Start { targets: ranks_in(line, window)? }
            }
            "Win_complete" => self.window(line).map(|_| OneSided::Complete)?,
            _ => return Err(line.fault("a recording has no such line")),
        };
        self.actions.push(Action::Window(action));
        Ok(is_choice)
    }

    pub(super) fn close_window(&mut self, window: Communicator) -> Action {
        self.windows.remove(&window.number);
        Action::Window(OneSided::Close)
    }

    /// A rank has to answer the others until they have done with its windows.
    pub(super) fn close_open_windows(&mut self) {
        for window in std::mem::take(&mut self.windows).into_values() {
            self.actions.extend(self.communicators.enter(window));
            self.actions.push(Action::Window(OneSided::Close));
        }
    }
}
