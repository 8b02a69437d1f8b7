//! The files of an analysis, and the imports that lead to them.

use std::path::Path;

use super::{Analysis, Symbol};
use crate::base::source::{SourceFile, Span};

impl Analysis {
    pub(super) fn file_at(&self, offset: usize) -> &SourceFile {
        self.sources.file(Span::new(offset, offset))
    }

    pub fn is_in_subject(&self, span: Span) -> bool {
        self.sources.file(span).start == self.subject().start
    }

    /// The file's identity. That of a file in the binary is its name, such as `std/bcast.gcs` or `std:infiniband`.
    pub fn identity_of<'a>(&'a self, file: &'a SourceFile) -> &'a Path {
        self.files.iter().find(|(_, start)| *start == file.start).map_or(Path::new(&file.name), |(path, _)| path)
    }

    /// The symbol here that is `symbol` in `other`. `None` if the file that declares it is not loaded here.
    pub fn counterpart(&self, symbol: Symbol, other: &Analysis) -> Option<Symbol> {
        let Symbol::Declared(name) = symbol else { return Some(symbol) };
        let theirs = other.sources.file(name);
        let is_same = |file: &&SourceFile| match theirs.is_library {
            true => file.is_library && file.name == theirs.name && file.text == theirs.text,
            false => self.identity_of(file) == other.identity_of(theirs),
        };
        let (start, range) = (self.sources.files().iter().find(is_same)?.start, theirs.range(name));
        Some(Symbol::Declared(Span::new(start + range.start, start + range.end)))
    }

    /// The path in each `import` that could be loaded, with its file.
    pub fn imports(&self) -> impl Iterator<Item = (Span, &SourceFile)> {
        self.imports.iter().map(|(path, module)| (*path, self.file_at(self.files[module - 1].1)))
    }

    /// The path in the subject's `import` through which the file of `span` was loaded.
    pub fn import_leading_to(&self, mut span: Span) -> Option<Span> {
        while !self.is_in_subject(span) {
            let start = self.sources.file(span).start;
            span = self.imports().find(|(_, file)| file.start == start)?.0;
        }
        Some(span)
    }
}
