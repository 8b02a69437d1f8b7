//! Finds, reads and parses a file and all that it imports.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::base::diagnostic::Diagnostic;
use crate::base::source::{Sources, Span, is_source};
use crate::lang::library;
use crate::lang::syntax;
use crate::lang::syntax::ast::{Item, Name};
use crate::lang::syntax::recovery::Damage;
use crate::lang::user_files;

pub const MAX_FILE_BYTES: usize = 16_000_000;
const MAX_FILES: usize = 200;

#[derive(Clone, Copy)]
pub enum Origin<'o> {
    File(&'o Path),
    /// Imports are found as if the text were in a file of that name.
    Text {
        name: &'o str,
        text: &'o str,
    },
}

/// What the compiler needs to know about other tools' network files, which can be imported like source files.
#[derive(Clone, Copy)]
pub struct NetworkFormats {
    /// The gcs source that stands for the file, if it is a network in a known format.
    pub module_source: fn(&Path) -> Option<String>,
    /// The error for a file that is neither gcs source nor in a known format.
    pub unknown_kind: fn(&Path) -> Diagnostic,
}

pub struct Module {
    pub items: Vec<Item>,
    /// Each imported module, with the name after `as`.
    pub imports: Vec<(usize, Option<Name>)>,
}

/// The number of the module that holds the whole library.
pub const LIBRARY: usize = 0;

/// The path that `import name` means in `folder`. A `std:` topology's name is the same in every folder.
fn locate(folder: &Path, name: &str) -> PathBuf {
    if library::names_topology(name) { name.into() } else { folder.join(name) }
}

/// The same path for all that lead to one file. The file need not exist yet.
pub fn identity(path: &Path) -> PathBuf {
    let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_path_buf())
}

/// Whether the path names a topology of the library, or another tool's file with a network.
pub fn is_network_only(path: &Path, formats: NetworkFormats) -> bool {
    path.to_str().is_some_and(library::names_topology) || (formats.module_source)(path).is_some()
}

/// Whether some line starts like a gcs declaration, so that gcs syntax errors will make sense to the file's author.
fn declares_something(text: &str) -> bool {
    let starts_declaration = |line: &str| match line.trim_start().split_once([' ', '\t', '{']) {
        Some(("program" | "topology" | "fn", _)) => line.contains('{'),
        Some(("param" | "const" | "var", _)) => line.contains('='),
        Some(("import", _)) => line.contains('"'),
        _ => false,
    };
    text.lines().any(starts_declaration)
}

/// The texts that an editor holds, by the [`identity`] of their files.
pub type Buffers = FxHashMap<PathBuf, Arc<str>>;

/// What loading for an editor starts from, and what it finds out.
#[derive(Default)]
pub struct Editing {
    pub buffers: Buffers,
    /// The identity of each file that was asked for, even in vain.
    pub wanted: Vec<PathBuf>,
    /// The file of each module after the library: its identity, and the offset of its text.
    pub files: Vec<(PathBuf, usize)>,
    /// The path of each `import`, with its module.
    pub imports: Vec<(Span, usize)>,
    pub damage: Damage,
}

impl Editing {
    /// The editor's text of the file. Refuses a pipe or device, whose reading might never end.
    fn buffer(&mut self, identity: &Path) -> Result<Option<String>, Diagnostic> {
        self.wanted.push(identity.to_path_buf());
        match self.buffers.get(identity) {
            Some(text) if text.len() > MAX_FILE_BYTES => Err(too_large()),
            None if identity.exists() && !identity.is_file() => {
                Err(Diagnostic::error(format!("{} is not a regular file", identity.display())))
            }
            text => Ok(text.map(|text| text.to_string())),
        }
    }
}

fn too_large() -> Diagnostic {
    Diagnostic::limit(format!("a source may have at most {MAX_FILE_BYTES} bytes"))
}

pub struct Loader {
    formats: NetworkFormats,
    pub sources: Sources,
    /// In dependency order: each module comes after its imports.
    pub modules: Vec<Module>,
    pub errors: Vec<Diagnostic>,
    /// Whether a file is missing, so that checking names would only mislead.
    pub unreadable: bool,
    pub editing: Option<Editing>,
    /// Each file's module index. `None` while its imports are being loaded, which detects import cycles.
    by_path: FxHashMap<PathBuf, Option<usize>>,
}

impl Loader {
    /// The library's module starts empty; the caller parses the library if it is needed.
    pub fn new(formats: NetworkFormats) -> Loader {
        let mut sources = Sources::default();
        library::add_files(&mut sources);
        let modules = vec![Module { items: Vec::new(), imports: Vec::new() }];
        let (errors, by_path) = (Vec::new(), FxHashMap::default());
        Loader { formats, sources, modules, errors, unreadable: false, editing: None, by_path }
    }

    /// Loads a file with its imports, and returns its module index. Errors point at the span `import`, if given.
    pub fn load(&mut self, origin: Origin, import: Option<Span>) -> Option<usize> {
        let loaded = self.try_load(origin);
        self.unreadable |= loaded.is_err();
        if let (Some(editing), Some(import), Ok(module)) = (&mut self.editing, import, &loaded) {
            editing.imports.push((import, *module));
        }
        loaded.map_err(|error| self.errors.push(import.into_iter().fold(error, Diagnostic::at))).ok()
    }

    fn try_load(&mut self, origin: Origin) -> Result<usize, Diagnostic> {
        let embedded = match origin {
            Origin::File(path) => path.to_str().filter(|name| library::names_topology(name)),
            Origin::Text { .. } => None,
        };
        let embedded = embedded.map(library::topology).transpose()?;
        let (path, identity) = match origin {
            Origin::File(path) if embedded.is_some() => (path, path.to_path_buf()),
            Origin::File(path) => (path, identity(path)),
            Origin::Text { name, .. } => (Path::new(name), PathBuf::new()),
        };
        match self.by_path.get(&identity) {
            Some(Some(module)) => return Ok(*module),
            Some(None) => {
                return Err(Diagnostic::error(format!(
                    "{} imports itself, directly or through others",
                    path.display()
                ))
                .help("move what the files share into one that imports none of them"));
            }
            None if self.by_path.len() >= MAX_FILES => {
                return Err(Diagnostic::limit(format!("a program may have at most {MAX_FILES} files")));
            }
            None => {}
        }
        let buffer = self.editing.as_mut().map(|editing| editing.buffer(&identity)).transpose()?.flatten();
        let is_edited = buffer.is_some();
        let text = match origin {
            _ if let Some(buffer) = buffer => buffer,
            Origin::File(path) => match embedded.map(str::to_string).or_else(|| (self.formats.module_source)(path)) {
                Some(source) => source,
                None => user_files::read(path, MAX_FILE_BYTES)?,
            },
            Origin::Text { text, .. } if text.len() > MAX_FILE_BYTES => return Err(too_large()),
            Origin::Text { text, .. } => text.trim_start_matches('\u{feff}').to_string(),
        };
        self.by_path.insert(identity.clone(), None);
        let is_foreign =
            matches!(origin, Origin::File(_)) && !is_edited && !is_source(path) && !declares_something(&text);
        let (earlier_errors, file) = (self.errors.len(), self.sources.files().len());
        let module = self.parse(path, text);
        let has_statements = module.items.iter().any(|item| matches!(item, Item::Stray(_)));
        if is_foreign && (self.errors.len() > earlier_errors || has_statements) {
            self.errors.truncate(earlier_errors);
            self.by_path.remove(&identity);
            return Err(
                (self.formats.unknown_kind)(path).note("if it is gcs source, end its name in .gcs to see its errors")
            );
        }
        if let Some(editing) = &mut self.editing {
            editing.files.push((identity.clone(), self.sources.files()[file].start));
        }
        self.modules.push(module);
        self.by_path.insert(identity, Some(self.modules.len() - 1));
        Ok(self.modules.len() - 1)
    }

    /// Parses `text` as the file `path`, and loads its imports.
    pub fn parse(&mut self, path: &Path, text: String) -> Module {
        let file = self.sources.add(path.display().to_string(), text, false);
        let items = match &mut self.editing {
            Some(editing) => syntax::recovery::parse(file, &mut self.errors, &mut editing.damage),
            None => syntax::parse_file(file, &mut self.errors),
        };
        let mut imports = Vec::new();
        for item in &items {
            if let Item::Import { path: wanted, alias } = item {
                let target = locate(path.parent().unwrap_or(path), &wanted.text);
                imports
                    .extend(self.load(Origin::File(&target), Some(wanted.span)).map(|module| (module, alias.clone())));
            }
        }
        Module { items, imports }
    }

    pub fn path_of(&self, module: usize) -> Option<&Path> {
        self.by_path.iter().find(|(_, it)| **it == Some(module)).map(|(path, _)| path.as_path())
    }
}
