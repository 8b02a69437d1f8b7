//! Compiles a file for an editor: in spite of its mistakes, and with a record of what each name in it means.

mod declarations;
mod files;
mod queries;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use declarations::{Declarations, Declared};
pub use queries::Unevaluable;

use super::Unit;
use super::emitter::Setting;
use super::functions::emit_with;
use super::globals::Global;
pub use super::loader::Buffers;
use super::loader::{Editing, LIBRARY, Loader, Module, NetworkFormats, Origin, identity};
use super::notes::Notes;
use crate::base::diagnostic::{Cause, Diagnostic};
use crate::base::source::{SourceFile, Sources, Span};
use crate::lang::library;
use crate::lang::syntax::ast::{Item, Kind};
use crate::lang::syntax::recovery::{self, Damage};
use crate::lang::value::Callee;

/// What a name means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    /// A variable, parameter, definition or imported file, by the name that declares it.
    Declared(Span),
    Builtin(u32),
    Rank,
    Ranks,
    Any,
}

/// The file to analyse.
pub struct Subject<'s> {
    pub path: &'s Path,
    pub text: Arc<str>,
    /// Whether it takes the place of the library's file of its name, or else joins those files.
    pub is_of_library: bool,
    /// An offset in the text, at which to note the local variables in scope.
    pub cursor: Option<usize>,
}

pub struct Analysis {
    pub sources: Arc<Sources>,
    /// Those of the subject and of all that it imports, in order.
    pub errors: Vec<Diagnostic>,
    /// Each name that has a meaning, in order. Those that declare something are among them.
    pub uses: Vec<(Span, Symbol)>,
    /// The names of arguments to functions that are known only at run time.
    pub unbound_arguments: Vec<Span>,
    /// Code with mistakes, whose names may be missing from `uses`.
    pub unread: Vec<Span>,
    /// The identities of the files on which all this depends, whether they exist or not.
    pub inputs: Vec<PathBuf>,
    modules: Vec<Module>,
    root: usize,
    /// The identity and offset of each file that is not embedded in the library. The subject is the last.
    files: Vec<(PathBuf, usize)>,
    /// The path of each `import`, with its module.
    imports: Vec<(Span, usize)>,
    in_scope: Vec<(String, Span)>,
}

/// `library` is the parsed library. It needs a stack of [`super::STACK_BYTES`].
pub fn analyze(subject: Subject, mut buffers: Buffers, library: &[Item], formats: NetworkFormats) -> Analysis {
    let mut loader = Loader::new(formats);
    buffers.insert(identity(subject.path), subject.text.clone());
    loader.editing = Some(Editing { buffers, ..Editing::default() });
    let root = if subject.is_of_library && subject.text.len() <= super::MAX_FILE_BYTES {
        load_library_with(&subject, &mut loader)
    } else {
        loader.modules[LIBRARY].items = library.to_vec();
        loader.load(Origin::File(subject.path), None).unwrap_or_else(|| load_empty(subject.path, &mut loader))
    };
    let Loader { sources, modules, errors, unreadable, editing, .. } = loader;
    let Editing { wanted, files, imports, damage, .. } = editing.unwrap_or_default();
    let (sources, start) = (Arc::new(sources), files.last().map_or(0, |(_, start)| *start));

    let syntax_errors = errors.len();
    let mut unit = Unit::new(&modules, sources.clone(), errors, &[]);
    let cursor = subject.cursor.map(|cursor| (start + cursor) as u32);
    unit.notes = Some(Notes { covers_library: root == LIBRARY, cursor, ..Notes::default() });
    unit.references = Some(Default::default());
    unit.compile_everything(root);
    let mut unread = unit.sift_errors(syntax_errors, damage, unreadable);
    unread.extend(modules[1..].iter().flat_map(|module| &module.items).flat_map(uncompiled));
    let errors = unit.check().err().map_or(Vec::new(), |findings| findings.diagnostics);
    let notes = unit.notes.take().unwrap_or_default();
    let uses = unit.uses(&notes, root);

    let (in_scope, unbound_arguments) = (notes.in_scope.into_iter().collect(), Vec::new());
    let inputs = wanted;
    let mut analysis =
        Analysis { sources, errors, uses, unbound_arguments, unread, inputs, modules, root, files, imports, in_scope };
    let (bound, unbound) = analysis.declarations().named_arguments();
    analysis.uses.extend(bound);
    analysis.uses.sort_by_key(|(span, _)| *span);
    Analysis { unbound_arguments: unbound, ..analysis }
}

/// Stands in for a subject that cannot be loaded, so that the reason has a file to be shown in.
fn load_empty(path: &Path, loader: &mut Loader) -> usize {
    let start = loader.sources.add(path.display().to_string(), String::new(), false).start;
    loader.editing.get_or_insert_default().files.push((identity(path), start));
    loader.modules.push(Module { items: Vec::new(), imports: Vec::new() });
    loader.modules.len() - 1
}

fn load_library_with(subject: &Subject, loader: &mut Loader) -> usize {
    let own_name = format!("std/{}", subject.path.file_name().unwrap_or_default().display());
    loader.sources = Sources::default();
    for (name, text) in library::files().filter(|(name, _)| *name != own_name) {
        loader.sources.add(name, text.to_string(), true);
    }
    let mut items = library::parse(&loader.sources, &mut loader.errors);
    let (file, editing) = (loader.sources.add(own_name, subject.text.to_string(), true), &mut loader.editing);
    let editing = editing.get_or_insert_default();
    items.extend(recovery::parse(file, &mut loader.errors, &mut editing.damage));
    editing.files.push((identity(subject.path), file.start));
    loader.modules[LIBRARY].items = items;
    LIBRARY
}

/// The parts of the item that are parsed only to be refused.
fn uncompiled(item: &Item) -> Vec<Span> {
    let mut spans = Vec::from_iter(if let Item::Stray(statement) = item { Some(statement.span) } else { None });
    item.walk(&mut |expr| spans.extend(matches!(*expr.kind, Kind::NestedFunction(_)).then_some(expr.span)));
    spans
}

impl Unit<'_> {
    /// Also compiles what a run would skip: `var`s that no `program` initializes, and all of an edited library.
    fn compile_everything(&mut self, root: usize) {
        if root == LIBRARY {
            (0..self.globals.definitions.len()).for_each(|definition| _ = self.number(definition));
        }
        self.compile_all(root, root);
        if self.code.program.is_none() {
            let (function, modules) = (self.add_function("program", Vec::new()), self.globals.modules.len());
            emit_with(self, function, root, Setting::Rank, |emitter| emitter.initialize_variables(modules));
            self.finish_jobs();
        }
    }

    /// Drops the errors that only follow from the first `syntax_errors`, from the damage, or from a missing import.
    /// Returns the code that may not have been compiled in full.
    fn sift_errors(&mut self, syntax_errors: usize, damage: Damage, lacks_import: bool) -> Vec<Span> {
        let Damage { unclosed, dropped: mut unread } = damage;
        let later = self.errors.split_off(syntax_errors);
        self.errors.extend(unclosed);
        let mut causes: Vec<u32> = self.errors.iter().filter_map(|error| Some(error.span()?.start)).collect();
        causes.sort_unstable();
        for error in later {
            let (span, is_unknown_name) = (error.span().unwrap_or_default(), error.cause == Some(Cause::UnknownName));
            let next_cause = causes.get(causes.partition_point(|cause| *cause < span.start));
            let follows = span.start == span.end || next_cause.is_some_and(|cause| *cause < span.end);
            unread.extend((!is_unknown_name).then_some(span));
            self.errors.extend((!(follows || is_unknown_name && lacks_import)).then_some(error));
        }
        unread
    }

    fn uses(&self, notes: &Notes, root: usize) -> Vec<(Span, Symbol)> {
        let globals = self.references.iter().flatten().chain(notes.globals.iter().map(|(at, global)| (at, global)));
        let globals = globals.filter_map(|(&(module, span), global)| {
            Some((span, self.symbol(module, self.code.sources.text(span), *global)?))
        });
        let definitions = self.globals.definitions.iter().filter(|it| it.module != LIBRARY || root == LIBRARY);
        let imports = self.globals.modules.iter().flat_map(|module| &module.imports);
        let declared = definitions.map(|it| it.name).chain(imports.filter_map(|(_, alias)| alias.as_ref()));
        let declared = declared.map(|name| (name.span, name.span)).chain(notes.locals.iter().copied());
        let mut uses: Vec<_> = declared.map(|(span, name)| (span, Symbol::Declared(name))).chain(globals).collect();
        uses.sort_by_key(|(span, _)| *span);
        uses.dedup_by_key(|(span, _)| *span);
        uses
    }

    /// The symbol for the global that `module` calls `name`.
    fn symbol(&self, module: usize, name: &str, global: Global) -> Option<Symbol> {
        Some(match global {
            Global::Definition(definition) => Symbol::Declared(self.globals.definitions[definition].name.span),
            Global::Module(_) => {
                let mut aliases = self.globals.modules[module].imports.iter().filter_map(|(_, alias)| alias.as_ref());
                Symbol::Declared(aliases.rfind(|alias| alias.text == name)?.span)
            }
            Global::Callable(Callee::Builtin(number)) => Symbol::Builtin(number),
            Global::Callable(_) => return None,
            Global::Rank => Symbol::Rank,
            Global::Ranks => Symbol::Ranks,
            Global::Any => Symbol::Any,
        })
    }
}

impl Analysis {
    pub fn subject(&self) -> &SourceFile {
        self.file_at(self.files[self.files.len() - 1].1)
    }

    pub fn library(&self) -> &[Item] {
        &self.modules[LIBRARY].items
    }

    /// The subject's items.
    pub fn items(&self) -> impl Iterator<Item = &Item> {
        let start = self.subject().start as u32;
        self.modules[self.root].items.iter().filter(move |item| item.name_span().start >= start)
    }

    /// The name that holds the offset, or ends there.
    pub fn use_at(&self, offset: usize) -> Option<(Span, Symbol)> {
        let before = &self.uses[..self.uses.partition_point(|(span, _)| span.start as usize <= offset)];
        before.last().copied().filter(|(span, _)| offset <= span.end as usize)
    }

    pub fn uses_of(&self, symbol: Symbol) -> impl Iterator<Item = Span> {
        self.uses.iter().filter(move |(_, meant)| *meant == symbol).map(|(span, _)| *span)
    }
}
