//! The values of the variables on a line at which ranks wait, folded by ranks.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::base::diagnostic::{counted, on_ranks};
use crate::base::source::Span;
use crate::lang::vm::Sighting;
use crate::ranks::tasks::ActivityId;
use crate::ranks::view::View;

const SHOWN_VALUES: usize = 4;
/// Values that take more characters together get a line each.
const WIDTH: usize = 90;

/// The ranks that have each value of one variable, in the order of the first of them.
type Spread = IndexMap<String, Vec<u32>, FxBuildHasher>;

/// A note on the variables at `place`, where the activities wait. They are in order of rank. One that `async` has
/// started has none if its task has left that line.
pub fn note(view: View, place: Span, waiting: &[ActivityId]) -> Option<String> {
    let (mut variables, mut spreads) = (FxHashMap::default(), IndexMap::<&str, Spread, FxBuildHasher>::default());
    let lines = view.code.sources.file(place).widened(place);
    let is_there = |it: &Sighting| (lines.start..lines.end).contains(&view.code.span_at(it.address).start);
    for (id, sighting) in waiting.iter().filter_map(|&id| Some((id, view.sighting(id).filter(is_there)?))) {
        let variables = variables.entry(sighting.address).or_insert_with(|| view.code.variables_at(sighting.address));
        let values = variables.iter().filter_map(|&(name, holder)| Some((name, sighting.excerpt(holder)?)));
        for (name, value) in values.take(Sighting::MOST_SHOWN) {
            spreads.entry(name).or_default().entry(value).or_default().push(view.tasks[id].rank);
        }
    }
    let lines: String = spreads.into_iter().map(|(name, spread)| describe(name, spread, waiting.len())).collect();
    (!lines.is_empty()).then(|| format!("the variables at {}:{lines}", view.name_of(place)))
}

fn describe(name: &str, mut spread: Spread, waiting: usize) -> String {
    if let Some((value, _)) = spread.first().filter(|(_, ranks)| ranks.len() == waiting) {
        return format!("\n  {name} = {value}");
    }
    let rest = spread.split_off(spread.len().min(SHOWN_VALUES));
    let mut parts: Vec<String> =
        spread.into_iter().map(|(value, ranks)| format!("{value} on {}", on_ranks(ranks))).collect();
    if !rest.is_empty() {
        let others = counted(rest.len(), "other value");
        parts.push(format!("{others} on {}", on_ranks(rest.into_values().flatten().collect())));
    }
    let is_wide = parts.iter().map(String::len).sum::<usize>() > WIDTH;
    let gap = if is_wide { format!("\n  {}   ", " ".repeat(name.chars().count())) } else { "; ".into() };
    format!("\n  {name} = {}", parts.join(&gap))
}
