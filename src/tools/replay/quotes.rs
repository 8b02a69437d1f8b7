//! After a run, fetches the recorded lines that its reports point at.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use crate::base::source::{Mark, Sources, Span};
use crate::lang::ir::Recording;
use crate::lang::user_files;
use crate::worlds::sim::Run;

/// The most bytes quoted of a line. That of a v collective, such as `alltoallv`, has a number for each rank.
const LONGEST_QUOTE: usize = 160;

fn places(run: &mut Run) -> impl Iterator<Item = &mut Span> {
    let recorded = run.history.iter_mut().flat_map(|history| {
        let steps = history.steps.iter_mut().map(|step| &mut step.place);
        let waits = history.waits.iter_mut().map(|wait| &mut wait.place);
        let messages = history.messages.iter_mut().map(|message| &mut message.place);
        steps.chain(waits).chain(messages).chain(history.collectives.iter_mut().map(|it| &mut it.place)).flatten()
    });
    run.diagnostics.iter_mut().flat_map(|diagnostic| diagnostic.spans_mut()).chain(recorded)
}

/// Returns `sources` plus the recorded lines that the run refers to, and points the run's spans at their text.
pub fn quote(recording: &dyn Recording, run: &mut Run, sources: &Sources) -> Sources {
    let mut marks: Vec<Mark> = places(run).filter_map(|span| sources.mark_at(*span)).collect();
    marks.sort_unstable();
    marks.dedup();
    let (mut sources, mut spans) = (sources.clone(), BTreeMap::new());
    for marks in marks.chunk_by(|a, b| a.file == b.file) {
        let path = &recording.files()[marks[0].file as usize];
        let mut texts = Vec::new();
        // If the file can no longer be read, its lines are quoted as empty.
        let _ = user_files::each_line(path, |number, text| {
            if number == marks[texts.len()].line {
                texts.push(text[..text.floor_char_boundary(LONGEST_QUOTE)].to_string());
            }
            Ok(if texts.len() < marks.len() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        });
        texts.resize(marks.len(), String::new());
        for (mark, text) in marks.iter().zip(texts) {
            let action = recording.action_in(&text);
            let start = sources.add_line(path.display().to_string(), mark.line, text).start;
            spans.insert(*mark, Span::new(start + action.start, start + action.end));
        }
    }
    places(run).for_each(|span| *span = sources.mark_at(*span).map_or(*span, |mark| spans[&mark]));
    sources
}
