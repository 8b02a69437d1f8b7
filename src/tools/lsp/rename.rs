//! Renames a symbol in all files. The edit is tried first, and refused unless every name still means what it did.

use std::collections::HashMap;

use lsp_types::{Location, RenameParams, TextDocumentPositionParams, TextEdit, Url, WorkspaceEdit};

use super::Answer;
use super::diagnostics::file_name;
use super::navigation::{Witness, distinct, witnesses};
use super::positions::Lines;
use super::workspace::{Source, Workspace, is_generated};
use crate::base::source::{SourceFile, Span};
use crate::lang::compile::analysis::{Analysis, Buffers, Declared, Symbol};
use crate::lang::compile::identity;
use crate::lang::library;
use crate::lang::syntax::token::{RESERVED_WORDS, Token};
use crate::lang::syntax::{lexer, recovery};

pub fn prepare(workspace: &Workspace, at: TextDocumentPositionParams) -> Answer<lsp_types::Range> {
    let (analysis, offset) = workspace.locate(&at)?;
    Ok(Lines::of(analysis.subject()).span(renamable(workspace, &analysis, offset)?.0))
}

pub fn rename(workspace: &Workspace, params: RenameParams) -> Answer<WorkspaceEdit> {
    let (analysis, offset) = workspace.locate(&params.text_document_position)?;
    let (span, symbol) = renamable(workspace, &analysis, offset)?;
    let (old, new) = (analysis.sources.text(span), params.new_name.as_str());
    if RESERVED_WORDS.contains(&new) {
        return Err(format!("`{new}` is a reserved word"));
    }
    if !matches!(lexer::tokenize(new, 0, &mut Vec::new()).0[..], [(_, Token::Name(name), _)] if name == new) {
        return Err(format!(
            "`{new}` is not a name, which is made of letters, digits and `_`, and starts with no digit"
        ));
    }
    let uri = &params.text_document_position.text_document.uri;
    let witnesses = witnesses(workspace, uri, &analysis, symbol, &[old, new])?;
    check_arguments(&witnesses, [old, new])?;
    let (mut edited, mut places) = (workspace.buffers(), Vec::new());
    for Witness { analysis, symbol, .. } in &witnesses {
        check_unread(analysis, *symbol, old)?;
        let spans: Vec<Span> = analysis.uses_of(*symbol).collect();
        for spans in spans.chunk_by(|a, b| analysis.sources.file(*a).start == analysis.sources.file(*b).start) {
            let file = analysis.sources.file(spans[0]);
            edited.insert(analysis.identity_of(file).to_path_buf(), replaced(file, spans, new).into());
        }
        places.extend(workspace.locations(analysis, &spans));
    }
    witnesses.iter().try_for_each(|witness| check_meanings(workspace, witness, &edited, new))?;
    let mut changes = HashMap::<Url, Vec<TextEdit>>::new();
    for Location { uri, range } in distinct(places) {
        changes.entry(uri).or_default().push(TextEdit { range, new_text: new.to_string() });
    }
    Ok(WorkspaceEdit::new(changes))
}

/// The name at the offset, if its declaration is the user's to change.
fn renamable(workspace: &Workspace, analysis: &Analysis, offset: usize) -> Answer<(Span, Symbol)> {
    let (span, symbol) = (analysis.use_at(offset))
        .ok_or("only variables, parameters, functions, constants and imports' names can be renamed")?;
    let name = analysis.sources.text(span);
    let Symbol::Declared(declared) = symbol else { return Err(format!("`{name}` is built in")) };
    let file = analysis.sources.file(declared);
    if file.is_library || library::names_topology(&file.name) || workspace.copies.hold(analysis.identity_of(file)) {
        return Err(format!("`{name}` belongs to the library"));
    }
    if is_generated(file) {
        return Err(format!("`{name}` is a setting of an imported network file"));
    }
    Ok((span, symbol))
}

fn place(analysis: &Analysis, span: Span) -> String {
    format!("line {} of {}", analysis.sources.file(span).line_and_column(span).0, file_name(analysis, span))
}

fn replaced(file: &SourceFile, spans: &[Span], new: &str) -> String {
    let (mut text, mut done) = (String::new(), 0);
    for range in spans.iter().map(|span| file.range(*span)) {
        text.extend([&file.text[done..range.start], new]);
        done = range.end;
    }
    text + &file.text[done..]
}

/// Refuses to rename a parameter of a function that is passed around, if a call of some function value may name it.
fn check_arguments(witnesses: &[Witness], names: [&str; 2]) -> Answer<()> {
    let is_passed_around = |Witness { analysis, symbol, .. }: &Witness| {
        let Symbol::Declared(name) = *symbol else { return false };
        let Declared::Parameter(owner) = analysis.declarations().get(name) else { return false };
        let is_called = |span: Span| {
            let file = analysis.sources.file(span);
            file.text[file.range(span).end..].trim_start_matches([' ', '\t']).starts_with('(')
        };
        owner.is_none_or(|owner| {
            analysis.uses_of(Symbol::Declared(owner.span)).any(|it| it != owner.span && !is_called(it))
        })
    };
    if !witnesses.iter().any(is_passed_around) {
        return Ok(());
    }
    for Witness { analysis, .. } in witnesses {
        if let Some(&argument) =
            analysis.unbound_arguments.iter().find(|it| names.contains(&analysis.sources.text(**it)))
        {
            let (name, place) = (analysis.sources.text(argument), place(analysis, argument));
            return Err(format!("only a run can tell whether the argument `{name}` in {place} is for this function"));
        }
    }
    Ok(())
}

/// Refuses if the old name stands in code that could not be compiled, where it may or may not mean the symbol.
fn check_unread(analysis: &Analysis, symbol: Symbol, old: &str) -> Answer<()> {
    let reach = match symbol {
        Symbol::Declared(name) if matches!(analysis.declarations().get(name), Declared::Variable(_)) => {
            let starts = || analysis.items().map(|item| item.name_span().start);
            let start = starts().filter(|start| *start <= name.start).max().unwrap_or(0);
            start..starts().find(|start| *start > name.start).unwrap_or(name.start.max(end_of(analysis.subject())))
        }
        _ => 0..u32::MAX,
    };
    for unread in analysis.unread.iter().filter(|span| reach.contains(&span.start)) {
        for (start, token, end) in recovery::tokens(analysis.sources.text(*unread)) {
            let span = Span::new(unread.start as usize + start, unread.start as usize + end);
            if token == Token::Name(old) && analysis.use_at(span.start as usize).is_none() {
                return Err(format!("{} has an error and mentions `{old}`; mend it first", place(analysis, span)));
            }
        }
    }
    Ok(())
}

fn end_of(file: &SourceFile) -> u32 {
    (file.start + file.text.len()) as u32
}

/// What each name means, in terms that a rename leaves alone: the index of its declaration among the names, or else
/// the library's symbol.
fn meanings(analysis: &Analysis) -> Vec<Result<usize, Symbol>> {
    let meaning = |&(_, symbol): &(Span, Symbol)| match symbol {
        Symbol::Declared(name) => analysis.uses.binary_search_by_key(&name, |(span, _)| *span).map_err(|_| symbol),
        _ => Err(symbol),
    };
    analysis.uses.iter().map(meaning).collect()
}

fn check_meanings(workspace: &Workspace, witness: &Witness, edited: &Buffers, new: &str) -> Answer<()> {
    let Witness { source: Source { path, text }, analysis: before, .. } = witness;
    let source = Source { path: path.clone(), text: edited.get(&identity(path)).unwrap_or(text).clone() };
    let after = workspace.analyze(&source, edited.clone(), None);
    let is_new = |message: &String| before.errors.iter().all(|old| old.message != *message);
    if after.errors.len() > before.errors.len() {
        let error = after.errors.iter().find(|error| is_new(&error.message)).unwrap_or(&after.errors[0]);
        let place = error.span().map_or(String::new(), |span| format!(" in {}", place(&after, span)));
        return Err(format!("`{new}` would cause an error{place}: {}", error.message));
    }
    let (old_meanings, new_meanings) = (meanings(before), meanings(&after));
    if old_meanings == new_meanings {
        return Ok(());
    }
    let first = old_meanings.iter().zip(&new_meanings).take_while(|(old, new)| old == new).count();
    let place = after.uses.get(first).map_or(String::new(), |(span, _)| format!(" in {}", place(&after, *span)));
    Err(format!("`{new}` is in use already: the name{place} would change its meaning"))
}
