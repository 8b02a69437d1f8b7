//! Termination and deadlock detection on rank 0, which also checks that ranks agree on their collectives.
//!
//! A rank reports its [`Standing`] only when it has ended or has been idle for a while, so a busy run is not disturbed.
//! The run is deadlocked if all ranks are idle, as many messages have been received as sent, and asking each rank again
//! shows no change.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::lang::library::AUTO;
use crate::ranks::Claim;
use crate::ranks::agreements::{AGREEMENT_HELP, different_collectives, different_terms};

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    pub sent: u64,
    pub received: u64,
    /// Whether only an incoming message can make the rank go on.
    pub is_idle: bool,
    pub has_ended: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Bulletin {
    pub standing: Standing,
    pub is_answer: bool,
    pub claims: Vec<Claim>,
}

pub enum Verdict {
    Finished,
    Deadlock,
    AskAgain,
}

pub struct Overseer {
    standings: Vec<Standing>,
    /// During a deadlock check: how many answers are outstanding, and whether all standings are still unchanged.
    question: Option<(usize, bool)>,
    /// For each collective block, by context: the first rank's claim, and how many ranks have made theirs.
    claims: FxHashMap<u64, (Claim, u32)>,
}

fn disagreement(first: &Claim, other: &Claim) -> Option<Diagnostic> {
    let (message, says) = match first.terms.iter().zip(&other.terms).find(|(a, b)| a != b) {
        _ if first.name != other.name => different_collectives([&first.name, &other.name]),
        Some(((field, a), (_, b))) => different_terms(&first.name, field, [a, b]),
        None => return None,
    };
    let help = match first.name.as_str() {
        AUTO => "over MPI, each rank chooses by its own `size`; give all ranks the same, or name an algorithm",
        _ => AGREEMENT_HELP,
    };
    let labels = [first, other]
        .into_iter()
        .zip(says)
        .filter_map(|(claim, says)| Some((claim.span?, format!("rank {} {says}", claim.rank))));
    Some(labels.fold(Diagnostic::error(message).help(help), |error, (span, text)| error.label(span, text)))
}

impl Overseer {
    pub fn new(ranks: u32) -> Overseer {
        Overseer { standings: vec![Standing::default(); ranks as usize], question: None, claims: FxHashMap::default() }
    }

    pub fn hear(&mut self, rank: u32, bulletin: Bulletin) -> Outcome<Option<Verdict>> {
        bulletin.claims.into_iter().try_for_each(|claim| self.check(claim))?;
        let is_unchanged =
            std::mem::replace(&mut self.standings[rank as usize], bulletin.standing) == bulletin.standing;
        let in_flight = self.standings.iter().fold(0u64, |sum, it| sum.wrapping_add(it.sent).wrapping_sub(it.received));
        let is_still = in_flight == 0 && self.standings.iter().all(|standing| standing.is_idle);
        if is_still && self.standings.iter().all(|standing| standing.has_ended) {
            return Ok(Some(Verdict::Finished));
        }
        self.question =
            self.question.map(|(due, holds)| (due - usize::from(bulletin.is_answer), holds && is_unchanged));
        Ok(match self.question {
            Some((0, true)) => Some(Verdict::Deadlock),
            Some((1.., _)) => None,
            _ => {
                self.question = is_still.then_some((self.standings.len(), true));
                is_still.then_some(Verdict::AskAgain)
            }
        })
    }

    fn check(&mut self, claim: Claim) -> Outcome<()> {
        let mut entry = match self.claims.entry(claim.context) {
            Entry::Occupied(entry) => disagreement(&entry.get().0, &claim).map_or(Ok(entry), Err)?,
            Entry::Vacant(entry) => entry.insert_entry((claim, 0)),
        };
        entry.get_mut().1 += 1;
        if entry.get().1 == entry.get().0.members {
            entry.remove();
        }
        Ok(())
    }
}
