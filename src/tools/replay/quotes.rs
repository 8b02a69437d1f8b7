//! After a run, fetches the recorded lines that its reports point at.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;

use crate::base::source::{Mark, SourceLine, Sources, Span};
use crate::lang::ir::Recording;
use crate::lang::user_files;
use crate::worlds::sim::Run;

/// The most bytes quoted of a line. That of a v collective, such as `alltoallv`, has a number for each rank.
const LONGEST_QUOTE: usize = 160;

fn places(run: &mut Run) -> impl Iterator<Item = &mut Span> {
    let recorded = run.history.iter_mut().flat_map(|history| {
        let steps = history.steps.iter_mut().map(|step| &mut step.place);
        let waits = history.waits.iter_mut().map(|wait| &mut wait.place);
        let waits = waits.chain(history.blocked.iter_mut().map(|wait| &mut wait.place));
        let messages = history.messages.iter_mut().map(|message| &mut message.place);
        steps.chain(waits).chain(messages).chain(history.collectives.iter_mut().map(|it| &mut it.place)).flatten()
    });
    run.diagnostics.iter_mut().flat_map(|diagnostic| diagnostic.spans_mut()).chain(recorded)
}

/// The text of the `marks`, which are sorted lines of one file. If that can no longer be read, they are empty.
fn texts_of(path: &Path, marks: &[Mark]) -> Vec<String> {
    let mut texts = Vec::new();
    let _ = user_files::each_line(path, |number, text| {
        if number == marks[texts.len()].line {
            texts.push(text[..text.floor_char_boundary(LONGEST_QUOTE)].to_string());
        }
        Ok(if texts.len() < marks.len() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    });
    texts.resize(marks.len(), String::new());
    texts
}

/// Returns `sources` plus the lines that the run refers to, and points the run's spans at their text.
pub fn quote(recording: &dyn Recording, run: &mut Run, sources: &Sources) -> Sources {
    let mark_at = |span: Span| sources.mark_at(span).map(|mark| recording.settled(mark));
    let mut marks: Vec<Mark> = places(run).filter_map(|span| mark_at(*span)).chain(recording.outside_phase()).collect();
    marks.sort_unstable();
    marks.dedup();
    let (mut quoted, mut spans) = (sources.clone(), BTreeMap::new());
    for marks in marks.chunk_by(|a, b| a.file == b.file) {
        let Some(path) = recording.files().get(marks[0].file as usize) else {
            for (mark, line) in marks.iter().filter_map(|&mark| Some((mark, recording.source_line(mark)?))) {
                let SourceLine { file, line, text, call } = line;
                let action = text.len() - text.trim_start().len()..text.len();
                let call = Some(call).filter(|_| Some(mark) != recording.outside_phase());
                let start = quoted.add_line(file, line, text, call).start;
                spans.insert(mark, Span::new(start + action.start, start + action.end));
            }
            continue;
        };
        for (mark, text) in marks.iter().zip(texts_of(path, marks)) {
            let action = recording.action_in(&text);
            let start = quoted.add_line(recording.name_of(mark.file as usize), mark.line, text, None).start;
            spans.insert(*mark, Span::new(start + action.start, start + action.end));
        }
    }
    places(run).for_each(|span| *span = mark_at(*span).map_or(*span, |mark| spans[&mark]));
    for (span, label) in run.diagnostics.iter_mut().flat_map(|diagnostic| diagnostic.labels_mut()) {
        label.extend(quoted.file(*span).call.iter().map(|call| format!(", in `{}`", call.function)));
    }
    run.history.iter_mut().for_each(|history| history.outside_phase = recording.outside_phase().map(|it| spans[&it]));
    quoted
}
