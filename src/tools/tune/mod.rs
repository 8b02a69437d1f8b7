//! `gcs tune`: times each of Open MPI's algorithms on a network, and finds the rules that beat its own choices.

mod choice;
mod collectives;
mod rules_file;
mod table;
mod trials;

pub use collectives::Collective;
pub use trials::{Failure, Trials};

use crate::base::diagnostic::Diagnostic;

/// The results for all collectives and numbers of ranks.
pub struct Tuning<'c> {
    /// By collective, and then by rising ranks.
    ladders: Vec<Ladder<'c>>,
}

/// One collective on one number of ranks.
struct Ladder<'c> {
    collective: &'c Collective,
    ranks: u32,
    /// By rising size.
    points: Vec<Point>,
}

/// The times at one size. Algorithms are given by their index in [`Collective::algorithms`].
struct Point {
    size: u64,
    /// The name of the algorithm that Open MPI chooses.
    default: String,
    default_time: f64,
    /// By algorithm. `None` for those that were not tried.
    times: Vec<Option<f64>>,
    /// The algorithm to force from this size up to the next. `None` keeps the default.
    rule: Option<usize>,
}

impl Point {
    /// The default's time over the time with the rule.
    fn gain(&self) -> f64 {
        self.rule.and_then(|rule| self.times[rule]).map_or(1.0, |time| choice::ratio(self.default_time, time))
    }
}

impl Ladder<'_> {
    fn has_rules(&self) -> bool {
        self.points.iter().any(|point| point.rule.is_some())
    }

    /// Whether one rule holds for all sizes, also below the first point.
    fn is_uniform(&self) -> bool {
        self.collective.takes_one_rule
    }

    fn reorders(&self) -> bool {
        self.points.iter().filter_map(|point| point.rule).any(|rule| self.collective.algorithms[rule].reorders)
    }

    fn can_split_ranks(&self) -> bool {
        self.collective.reads_ignored_count && self.has_rules() && !self.is_uniform()
    }
}

impl Tuning<'_> {
    /// Warnings of the correct MPI programs that the rules would break.
    pub fn hazards(&self) -> Vec<Diagnostic> {
        let warning = |is_affected: &dyn Fn(&Ladder) -> bool, what: &str, why: &str| {
            let affected = self.ladders.iter().filter(|ladder| is_affected(ladder));
            let mut names: Vec<&str> = affected.map(|ladder| ladder.collective.name).collect();
            names.dedup();
            let warning = Diagnostic::warning(format!("the rules for {} {what}", names.join(", "))).note(why);
            (!names.is_empty()).then(|| warning.help("if your program may do that, tune with --safe"))
        };
        let reordering = warning(
            &|ladder| ladder.reorders(),
            "give wrong results if a program reduces by an operation that does not commute",
            "Open MPI applies a rule to any operation; all predefined ones commute",
        );
        let splitting = warning(
            &|ladder| ladder.can_split_ranks(),
            "can hang or give wrong results if a program's ranks pass different send counts",
            "Open MPI picks the rule by that count even where MPI ignores it: off a scatter's root, and with \
             MPI_IN_PLACE",
        );
        reordering.into_iter().chain(splitting).collect()
    }
}
