//! `gcs fmt` as an edit.

use lsp_types::{DocumentFormattingParams, TextEdit};

use super::Answer;
use super::positions::Lines;
use super::workspace::Workspace;

/// One edit, from the first line that changes to the last. None for a text with syntax errors, which are shown anyway.
pub fn format(workspace: &Workspace, params: DocumentFormattingParams) -> Answer<Option<Vec<TextEdit>>> {
    let whole = workspace.source(&params.text_document.uri)?.text;
    let old = whole.trim_start_matches('\u{feff}');
    let new = match crate::tools::format::format(old) {
        Ok(new) if new == old => return Ok(Some(Vec::new())),
        Ok(new) => new,
        Err(errors) => {
            return errors.iter().find(|it| it.span().is_none()).map_or(Ok(None), |it| Err(it.message.clone()));
        }
    };
    let head = shared_bytes(old.split_inclusive('\n').zip(new.split_inclusive('\n')));
    let tail = shared_bytes(old[head..].split_inclusive('\n').rev().zip(new[head..].split_inclusive('\n').rev()));
    let range = Lines::new(&whole).range(whole.len() - old.len() + head..whole.len() - tail);
    Ok(Some(vec![TextEdit { range, new_text: new[head..new.len() - tail].to_string() }]))
}

fn shared_bytes<'t>(lines: impl Iterator<Item = (&'t str, &'t str)>) -> usize {
    lines.take_while(|(old, new)| old == new).map(|(line, _)| line.len()).sum()
}
