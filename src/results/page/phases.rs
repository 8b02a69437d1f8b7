//! The phases on the page: each one's line of the table, and the spans of time in which any rank was in it.

use serde::Serialize;

use super::LONGEST_NAME;
use crate::base::diagnostic::clipped;
use crate::ranks::log;
use crate::results::phases::{PhaseFigures, greatest};

const MOST_PHASES: usize = 200;
const MOST_SPANS: usize = 20_000;

#[derive(Serialize)]
struct Phase {
    name: String,
    cells: [String; 9],
    spans: Vec<[f64; 2]>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Phases {
    titles: [&'static str; 9],
    /// The longest of `count`, in order of first entry.
    list: Vec<Phase>,
    count: usize,
    /// Whether some spans stand for several, with the gaps between them.
    is_coarse: bool,
}

/// Closes the narrowest gaps, until `most` spans are left.
fn coarsened(spans: &[[f64; 2]], most: usize) -> Vec<[f64; 2]> {
    let Some(last) = spans.len().checked_sub(1) else { return Vec::new() };
    let gaps = greatest(spans.windows(2).map(|pair| pair[1][0] - pair[0][1]), most - 1);
    let firsts = [0].into_iter().chain(gaps.iter().map(|gap| gap + 1));
    firsts.zip(gaps.iter().chain([&last])).map(|(first, &last)| [spans[first][0], spans[last][1]]).collect()
}

impl Phases {
    pub fn new(phases: &log::Phases) -> Phases {
        let (all, spans) = (&phases.by_name, phases.spans());
        let shown = greatest(all.values().map(|phase| phase.time), MOST_PHASES);
        let most = MOST_SPANS / shown.len().max(1);
        let phase = |&number: &usize| Phase {
            name: clipped(phases.name(number as u32), LONGEST_NAME),
            cells: PhaseFigures::of(&all[number]).cells(),
            spans: coarsened(&spans[number], most),
        };
        let is_coarse = shown.iter().any(|&number| spans[number].len() > most);
        Phases { titles: PhaseFigures::TITLES, list: shown.iter().map(phase).collect(), count: all.len(), is_coarse }
    }
}
