//! The documents that the editor has open, with an analysis of each that is kept up to date.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use lsp_types::{
    Location, TextDocumentContentChangeEvent, TextDocumentItem, TextDocumentPositionParams, Url,
    VersionedTextDocumentIdentifier,
};

use super::Answer;
use super::copies::Copies;
use super::glossary::Glossary;
use super::positions::{Lines, with_line_feeds};
use super::values::Evaluator;
use crate::base::source::{SourceFile, Span};
use crate::formats::NETWORK_FORMATS;
use crate::lang::compile::analysis::{Analysis, Buffers, Subject, analyze};
use crate::lang::compile::{MAX_FILE_BYTES, identity};
use crate::lang::{library, user_files};
use crate::tools::files;
use crate::tools::manual::Manual;

/// A text, with the path from which its imports start.
#[derive(Clone)]
pub struct Source {
    pub path: PathBuf,
    pub text: Arc<str>,
}

impl Source {
    pub fn read(path: PathBuf) -> Answer<Source> {
        if !path.is_file() {
            return Err(format!("{} is neither open nor a file", path.display()));
        }
        let text = user_files::read(&path, MAX_FILE_BYTES).map_err(|error| error.message.clone())?;
        Ok(Source { path, text: text.into() })
    }
}

/// What tells whether a file has changed.
#[derive(PartialEq)]
enum Stamp {
    Open(Arc<str>),
    Saved(files::Stamp),
}

struct Document {
    source: Source,
    identity: PathBuf,
    version: i32,
    /// With a stamp for each of its inputs. `None` after a change.
    analysis: Option<(Rc<Analysis>, Vec<Stamp>)>,
}

pub struct Workspace {
    documents: BTreeMap<Url, Document>,
    pub folders: Vec<Url>,
    pub manual: Manual,
    pub glossary: Glossary,
    pub copies: Copies,
    pub evaluator: Evaluator,
    /// Whether the client finds a signature's parameters by their offsets, and not only by their text.
    pub takes_label_offsets: bool,
}

fn stamps(analysis: &Analysis, buffers: &Buffers) -> Vec<Stamp> {
    let stamp = |path: &PathBuf| match buffers.get(path) {
        Some(text) => Stamp::Open(text.clone()),
        None => Stamp::Saved(files::stamp(path)),
    };
    analysis.inputs.iter().map(stamp).collect()
}

pub fn file_path(uri: &Url) -> Option<PathBuf> {
    uri.to_file_path().ok().filter(|_| uri.scheme() == "file")
}

impl Workspace {
    pub fn new() -> Workspace {
        let manual = Manual::new();
        Workspace {
            documents: BTreeMap::new(),
            folders: Vec::new(),
            glossary: Glossary::new(&manual),
            manual,
            copies: Copies::new(),
            evaluator: Evaluator::default(),
            takes_label_offsets: false,
        }
    }

    /// A document that is no file, such as `untitled:1`, counts as one in the first folder of the workspace.
    pub fn open(&mut self, TextDocumentItem { uri, version, text, .. }: TextDocumentItem) {
        let folder = self.folders.first().and_then(file_path).unwrap_or_else(|| ".".into());
        let path = file_path(&uri).unwrap_or_else(|| folder.join(uri.as_str().replace(['/', '\\'], "%2F")));
        let (identity, source) = (identity(&path), Source { path, text: with_line_feeds(&text).into() });
        self.documents.insert(uri, Document { source, identity, version, analysis: None });
    }

    pub fn change(&mut self, id: VersionedTextDocumentIdentifier, changes: Vec<TextDocumentContentChangeEvent>) {
        let Some(document) = self.documents.get_mut(&id.uri) else { return };
        for TextDocumentContentChangeEvent { range, text: mut new, .. } in changes {
            if let Some(range) = range {
                let (old, lines) = (&document.source.text, Lines::new(&document.source.text));
                let (start, end) = (lines.offset(range.start), lines.offset(range.end));
                new = [&old[..start], &new, &old[end.max(start)..]].concat();
            }
            document.source.text = with_line_feeds(&new).into();
        }
        (document.version, document.analysis) = (id.version, None);
    }

    pub fn close(&mut self, uri: &Url) {
        self.documents.remove(uri);
    }

    pub fn buffers(&self) -> Buffers {
        self.documents.values().map(|document| (document.identity.clone(), document.source.text.clone())).collect()
    }

    /// Analyses the documents that have changed, or whose imports have. Returns them with their versions.
    pub fn refresh(&mut self) -> Vec<(Url, i32, Rc<Analysis>)> {
        let (buffers, mut fresh) = (self.buffers(), Vec::new());
        for (uri, Document { source, version, analysis, .. }) in &self.documents {
            if analysis.as_ref().is_none_or(|(analysis, old)| *old != stamps(analysis, &buffers)) {
                fresh.push((uri.clone(), *version, Rc::new(self.analyze(source, buffers.clone(), None))));
            }
        }
        for (uri, _, analysis) in &fresh {
            let kept = (analysis.clone(), stamps(analysis, &buffers));
            self.documents.entry(uri.clone()).and_modify(|document| document.analysis = Some(kept));
        }
        fresh
    }

    pub fn analyze(&self, Source { path, text }: &Source, buffers: Buffers, cursor: Option<usize>) -> Analysis {
        let subject = Subject { path, text: text.clone(), is_of_library: self.copies.is_of_library(path), cursor };
        analyze(subject, buffers, self.manual.items(), NETWORK_FORMATS)
    }

    /// The document's text, which is read from disk if it is not open.
    pub fn source(&self, uri: &Url) -> Answer<Source> {
        match self.documents.get(uri) {
            Some(document) => Ok(document.source.clone()),
            None => Source::read(file_path(uri).ok_or_else(|| format!("{uri} is not open"))?),
        }
    }

    pub fn analysis(&self, uri: &Url) -> Answer<Rc<Analysis>> {
        match self.documents.get(uri).and_then(|document| document.analysis.as_ref()) {
            Some((analysis, _)) => Ok(analysis.clone()),
            None => Ok(Rc::new(self.analyze(&self.source(uri)?, self.buffers(), None))),
        }
    }

    /// The document's analysis, and the position as an offset of its spans.
    pub fn locate(&self, at: &TextDocumentPositionParams) -> Answer<(Rc<Analysis>, usize)> {
        let analysis = self.analysis(&at.text_document.uri)?;
        let offset = analysis.subject().start + Lines::of(analysis.subject()).offset(at.position);
        Ok((analysis, offset))
    }

    pub fn open_analyses(&self) -> impl Iterator<Item = (&Source, &Rc<Analysis>)> {
        self.documents.values().filter_map(|document| Some((&document.source, &document.analysis.as_ref()?.0)))
    }

    /// Where an editor finds the file. For one inside the binary, that is a copy.
    fn uri_of(&self, analysis: &Analysis, file: &SourceFile) -> Option<Url> {
        let path: &Path = analysis.identity_of(file);
        match self.documents.iter().find(|(_, document)| document.identity == path) {
            Some((uri, _)) => Some(uri.clone()),
            None if path.is_relative() && (file.is_library || library::names_topology(&file.name)) => {
                Url::from_file_path(self.copies.path_of(&file.name, &file.text)?).ok()
            }
            None => Url::from_file_path(path).ok(),
        }
    }

    /// This is quickest if the spans of each file stand together.
    pub fn locations(&self, analysis: &Analysis, spans: &[Span]) -> Vec<Location> {
        let (file_of, mut locations) = (|span: &Span| analysis.sources.file(*span), Vec::new());
        for spans in spans.chunk_by(|a, b| file_of(a).start == file_of(b).start) {
            let file = file_of(&spans[0]);
            let Some(uri) = self.uri_of(analysis, file) else { continue };
            let lines = Lines::new(if is_generated(file) { "" } else { &file.text });
            locations.extend(spans.iter().map(|span| Location::new(uri.clone(), lines.range(file.range(*span)))));
        }
        locations
    }
}

/// Whether the text only stands for another tool's network file, which has none of its lines.
pub fn is_generated(file: &SourceFile) -> bool {
    let path = Path::new(&file.name);
    path.is_file() && crate::formats::module_source(path).is_some_and(|generated| generated == file.text)
}
