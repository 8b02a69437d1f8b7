//! The values of the variables on a line at which ranks wait, folded by ranks.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::base::diagnostic::{counted, on_ranks};
use crate::base::source::Span;
use crate::lang::value::Value;
use crate::lang::vm::Sighting;
use crate::ranks::tasks::ActivityId;
use crate::ranks::view::View;

const SHOWN_VALUES: usize = 4;
/// Values that take more characters together get a line each.
const WIDTH: usize = 90;
/// The items that may be compared to find out whether values that look alike are equal.
const EFFORT: usize = 50_000_000;

/// The ranks on which a variable's value has one text.
struct Fold<'v> {
    first: &'v Value,
    are_equal: bool,
    ranks: Vec<u32>,
}

/// By text, in the order of their first ranks.
type Folds<'v> = IndexMap<String, Fold<'v>, FxBuildHasher>;

/// A note on the variables that are named at `place`, where the activities wait. They are in order of rank. The task
/// that has started an `async` operation may have gone on, and shows those that it still has.
pub fn note(view: View, place: Span, waiting: &[ActivityId]) -> Option<String> {
    let (mut variables, mut all) = (FxHashMap::default(), IndexMap::<&str, Folds, FxBuildHasher>::default());
    for (id, sighting) in waiting.iter().filter_map(|&id| Some((id, view.sighting(id)?))) {
        let address = sighting.address;
        let variables = variables.entry(address).or_insert_with(|| view.code.variables_at(address, place));
        let values = variables.iter().filter_map(|&(name, holder)| Some((name, sighting.show(holder)?)));
        for (name, (value, text)) in values.take(Sighting::MOST_SHOWN) {
            let fold = all.entry(name).or_default().entry(text).or_insert(Fold {
                first: value,
                are_equal: true,
                ranks: Vec::new(),
            });
            fold.are_equal &= fold.ranks.is_empty() || value.is_identical(fold.first, EFFORT / waiting.len());
            fold.ranks.push(view.tasks[id].rank);
        }
    }
    let lines: String = all.into_iter().map(|(name, folds)| describe(name, folds, waiting.len())).collect();
    (!lines.is_empty()).then(|| format!("the variables of {} are now:{lines}", view.name_of(place)))
}

fn describe(name: &str, mut folds: Folds, waiting: usize) -> String {
    let rest = folds.split_off(folds.len().min(SHOWN_VALUES));
    let part = |(text, Fold { are_equal, ranks, .. }): (String, Fold)| {
        let whose = if ranks.len() == waiting { String::new() } else { format!(" on {}", on_ranks(ranks)) };
        format!("{text}{whose}{}", if are_equal { "" } else { " (they may differ in what is not shown)" })
    };
    let mut parts: Vec<String> = folds.into_iter().map(part).collect();
    if !rest.is_empty() {
        let others = counted(rest.len(), "other value");
        parts.push(format!("{others} on {}", on_ranks(rest.into_values().flat_map(|fold| fold.ranks).collect())));
    }
    let is_wide = parts.iter().map(String::len).sum::<usize>() > WIDTH;
    let gap = if is_wide { format!("\n  {}   ", " ".repeat(name.chars().count())) } else { "; ".into() };
    format!("\n  {name} = {}", parts.join(&gap))
}
