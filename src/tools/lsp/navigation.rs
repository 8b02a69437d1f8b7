//! From a name to its declaration, and to its uses in all files that can see it.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use indexmap::IndexSet;
use lsp_types::{DocumentHighlight, DocumentHighlightParams, GotoDefinitionParams, Location, ReferenceParams, Url};
use walkdir::{DirEntry, WalkDir};

use super::Answer;
use super::context::Context;
use super::positions::Lines;
use super::workspace::{Source, Workspace, file_path};
use crate::base::source::{Span, is_source};
use crate::lang::compile::analysis::{Analysis, Declared, Symbol};
use crate::lang::compile::identity;
use crate::lang::library;
use crate::lang::syntax::ast::{GlobalKind, Item};
use crate::lang::syntax::token::Token;

/// Searching more files and folders would take many seconds.
const MOST_ENTRIES: usize = 200_000;

pub fn definition(workspace: &Workspace, params: GotoDefinitionParams) -> Answer<Option<Location>> {
    let (analysis, offset) = workspace.locate(&params.text_document_position_params)?;
    let import = analysis.imports().find(|(path, _)| (path.start as usize..=path.end as usize).contains(&offset));
    let target = match (analysis.use_at(offset), import) {
        (Some((span, Symbol::Declared(name))), _) => match analysis.declarations().get(name) {
            Declared::Import(path) if span == name => start_of_import(&analysis, path.span),
            _ => Some(name),
        },
        (_, Some((path, _))) => start_of_import(&analysis, path),
        _ => behind_keyword(&analysis, offset),
    };
    Ok(workspace.locations(&analysis, target.as_slice()).pop())
}

fn start_of_import(analysis: &Analysis, path: Span) -> Option<Span> {
    analysis.imports().find(|(at, _)| *at == path).map(|(_, file)| Span::new(file.start, file.start))
}

/// The library function that implements the keyword at the offset, such as `barrier`.
fn behind_keyword(analysis: &Analysis, offset: usize) -> Option<Span> {
    let context = Context::at(&analysis.subject().text, offset - analysis.subject().start)?;
    let Token::Fixed(word) = context.token(context.index) else { return None };
    let serves =
        |function: &str| library::syntax_served_by(function).is_some_and(|it| it.split(' ').any(|it| it == *word));
    analysis
        .library()
        .iter()
        .find(|item| matches!(item, Item::Function { name, .. } if serves(&name.text)))
        .map(Item::name_span)
}

pub fn highlights(workspace: &Workspace, params: DocumentHighlightParams) -> Answer<Vec<DocumentHighlight>> {
    let (analysis, offset) = workspace.locate(&params.text_document_position_params)?;
    let lines = Lines::of(analysis.subject());
    let uses = analysis.use_at(offset).into_iter().flat_map(|(_, symbol)| analysis.uses_of(symbol));
    let own = uses.filter(|span| analysis.is_in_subject(*span));
    Ok(own.map(|span| DocumentHighlight { range: lines.span(span), kind: None }).collect())
}

pub fn references(workspace: &Workspace, params: ReferenceParams) -> Answer<Vec<Location>> {
    let (analysis, offset) = workspace.locate(&params.text_document_position)?;
    let Some((span, symbol)) = analysis.use_at(offset) else { return Ok(Vec::new()) };
    let uri = &params.text_document_position.text_document.uri;
    let mut found = Vec::new();
    for Witness { analysis, symbol, .. } in
        witnesses(workspace, uri, &analysis, symbol, &[analysis.sources.text(span)])?
    {
        let mut spans: Vec<Span> = analysis.uses_of(symbol).filter(|span| Symbol::Declared(*span) != symbol).collect();
        if let (Symbol::Declared(name), true) = (symbol, params.context.include_declaration) {
            spans.push(name);
        }
        found.extend(workspace.locations(&analysis, &spans));
    }
    Ok(distinct(found))
}

pub fn distinct(mut locations: Vec<Location>) -> Vec<Location> {
    locations.sort_by(|a, b| (&a.uri, a.range.start).cmp(&(&b.uri, b.range.start)));
    locations.dedup();
    locations
}

/// A file that loads the declaration of a symbol.
pub struct Witness {
    pub source: Source,
    pub analysis: Rc<Analysis>,
    /// The symbol as that analysis knows it.
    pub symbol: Symbol,
}

/// The document, the other open ones that can see its `symbol`, and the saved files that import the symbol's file and
/// have one of the `words`. Saved files are not searched for the library's names.
pub fn witnesses(
    workspace: &Workspace,
    uri: &Url,
    analysis: &Rc<Analysis>,
    symbol: Symbol,
    words: &[&str],
) -> Answer<Vec<Witness>> {
    let own = Witness { source: workspace.source(uri)?, analysis: analysis.clone(), symbol };
    let home = match symbol {
        Symbol::Declared(name) => match analysis.declarations().get(name) {
            Declared::Variable(_) | Declared::Import(_) | Declared::Global(GlobalKind::Var, _) => {
                return Ok(vec![own]);
            }
            _ => {
                Some(analysis.sources.file(name)).filter(|file| !file.is_library).map(|file| analysis.identity_of(file))
            }
        },
        _ => None,
    };
    let mut others: Vec<_> = workspace.open_analyses().map(|(source, it)| (source.clone(), it.clone())).collect();
    if let Some(home) = home {
        let (buffers, file_name) = (workspace.buffers(), home.file_name().unwrap_or_default().to_string_lossy());
        let closed = saved_sources(workspace, home)?.into_iter().filter(|path| !buffers.contains_key(&identity(path)));
        for source in closed.filter_map(|path| Source::read(path).ok()) {
            let has = |word: &&str| source.text.contains(word);
            if has(&"import") && has(&&*file_name) && words.iter().any(has) {
                let analysis = workspace.analyze(&source, buffers.clone(), None);
                others.push((source, Rc::new(analysis)));
            }
        }
    }
    let others = others.into_iter().filter(|(_, other)| !Rc::ptr_eq(other, analysis)).filter_map(|(source, other)| {
        Some(Witness { source, symbol: other.counterpart(symbol, analysis)?, analysis: other })
    });
    Ok([own].into_iter().chain(others).collect())
}

/// The sources in the workspace's folders, and beside `home`. Hidden folders and those of build tools are left out.
fn saved_sources(workspace: &Workspace, home: &Path) -> Answer<IndexSet<PathBuf>> {
    let is_skipped = |entry: &DirEntry| {
        let name = entry.file_name().as_encoded_bytes();
        entry.depth() > 0
            && entry.file_type().is_dir()
            && (name.starts_with(b".") || name == b"node_modules" || entry.path().join("CACHEDIR.TAG").exists())
    };
    let beside = home.parent().filter(|folder| folder.is_absolute()).map(|folder| WalkDir::new(folder).max_depth(1));
    let walks = workspace.folders.iter().filter_map(file_path).map(WalkDir::new).chain(beside);
    let mut entries = walks.flat_map(|walk| walk.into_iter().filter_entry(|entry| !is_skipped(entry)).flatten());
    let sources = entries.by_ref().take(MOST_ENTRIES).map(DirEntry::into_path).filter(|path| is_source(path)).collect();
    match entries.next() {
        Some(_) => Err(format!("the workspace has more than {MOST_ENTRIES} files to search; open a smaller folder")),
        None => Ok(sources),
    }
}
