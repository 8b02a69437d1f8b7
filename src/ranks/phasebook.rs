//! Which phase each rank is in, and the accounts of the phases while the run goes on.

use rustc_hash::FxHashMap;

use super::Totals;
use super::log::{Phase, Phases, Stay};
use crate::base::arenas::OnDemand;
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::network::MessageId;

const MOST_PHASES: usize = 100_000;

/// About the memory that an entry into a phase can add, besides the phase's name.
pub const BYTES_AN_ENTRY: usize = 64;

#[derive(Clone, Default)]
struct Attendance {
    /// How many ranks are in the phase, and since when there has been any.
    inside: u32,
    since: f64,
    /// The time in it of each rank that has left it before.
    seconds: FxHashMap<u32, f64>,
}

#[derive(Clone, Default)]
pub struct Phasebook {
    phases: Phases,
    keeps_stays: bool,
    /// By phase.
    attendance: OnDemand<Attendance>,
    /// By rank: its phase, and when it entered that.
    current: OnDemand<Option<(u32, f64)>>,
    /// The phase in which each message's `send` was issued.
    messages: OnDemand<Option<u32>, MessageId>,
}

impl Phasebook {
    pub fn new(keeps_stays: bool) -> Phasebook {
        Phasebook { keeps_stays, ..Phasebook::default() }
    }

    /// The number of a phase that a rank is about to enter.
    pub fn number(&mut self, name: &str, now: f64) -> Outcome<u32> {
        let by_name = &mut self.phases.by_name;
        match by_name.get_index_of(name) {
            Some(number) => Ok(number as u32),
            None if name.is_empty() => {
                Err(Diagnostic::error("a phase needs a name that is not empty").help("`phase(none)` leaves a phase"))
            }
            None if by_name.len() == MOST_PHASES => {
                Err(Diagnostic::limit(format!("the run has more than {MOST_PHASES} phases"))
                    .help("give the turns of a loop, and all ranks, the same name: their times add up"))
            }
            None => Ok(by_name.insert_full(name.into(), Phase { start: now, ..Phase::default() }).0 as u32),
        }
    }

    pub fn name(&self, phase: u32) -> &str {
        self.phases.name(phase)
    }

    pub fn phase_of(&self, rank: u32) -> Option<u32> {
        self.current.get(rank)?.map(|(phase, _)| phase)
    }

    pub fn phase_of_message(&self, id: MessageId) -> Option<u32> {
        *self.messages.get(id)?
    }

    /// The totals of the phase that the rank is in.
    pub fn totals_of(&mut self, rank: u32) -> Option<&mut Totals> {
        self.phase_of(rank).map(|phase| &mut self.phases.by_name[phase as usize].totals)
    }

    /// The rank has to be in no phase.
    pub fn enter(&mut self, rank: u32, phase: u32, now: f64) {
        *self.current.at(rank) = Some((phase, now));
        let attendance = self.attendance.at(phase);
        if attendance.inside == 0 {
            attendance.since = now;
        }
        attendance.inside += 1;
    }

    pub fn leave(&mut self, rank: u32, now: f64) {
        let Some((number, start)) = self.current.at(rank).take() else { return };
        let (phase, attendance) = (&mut self.phases.by_name[number as usize], self.attendance.at(number));
        let own = attendance.seconds.entry(rank).or_default();
        *own += now - start;
        phase.longest = phase.longest.max(*own);
        phase.rank_seconds += now - start;
        (phase.ranks, phase.end) = (attendance.seconds.len() as u32, now);
        attendance.inside -= 1;
        if attendance.inside == 0 {
            phase.time += now - attendance.since;
        }
        if self.keeps_stays && start < now {
            self.phases.stays.push(Stay { phase: number, rank, start, end: now });
        }
    }

    #[cold]
    pub fn note_send(&mut self, id: MessageId, from: u32) {
        *self.messages.at(id) = self.phase_of(from);
    }

    /// Counts a message that starts to move.
    #[cold]
    pub fn count_message(&mut self, id: MessageId, bytes: f64) {
        if let Some(phase) = self.phase_of_message(id) {
            self.phases.by_name[phase as usize].totals += Totals { messages: 1, bytes, ..Totals::default() };
        }
    }

    /// All ranks have to have left.
    pub fn into_phases(self) -> Phases {
        self.phases
    }
}
