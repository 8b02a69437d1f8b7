//! The names that files define, and which of them each file sees.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Unit;
use super::emitter::{Operand, Setting};
use super::functions::{Work, emit_function};
use super::loader::{LIBRARY, Module};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::{Sources, Span};
use crate::lang::builtins;
use crate::lang::ir::Constant;
use crate::lang::library;
use crate::lang::syntax::ast::{Expr, Function, GlobalKind, Item, Kind, Name};
use crate::lang::value::{Callee, Value};

#[derive(Clone, Copy)]
pub enum Defined<'t> {
    Function(&'t Function),
    Global(GlobalKind, &'t Expr),
}

pub struct Definition<'t> {
    pub name: &'t Name,
    pub module: usize,
    pub what: Defined<'t>,
    /// Whether files that import its module can use this definition.
    pub exported: bool,
    /// Whether this is a REPL's copy of an earlier function, rebound to newer definitions. Compiled only if used.
    pub is_copy: bool,
    /// The function number or global slot, assigned on first use.
    pub number: Option<u32>,
    /// What is known of a constant's value at compile time.
    pub evident: Option<Evident>,
}

#[derive(Clone)]
pub enum Evident {
    Exactly(Value),
    /// Only the kind is known, and this is a sample of it.
    Like(Value),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Global {
    Definition(usize),
    Module(usize),
    Callable(Callee),
    Rank,
    Ranks,
    Any,
}

const VALUES: [(&str, Global); 3] = [("rank", Global::Rank), ("ranks", Global::Ranks), ("any", Global::Any)];

pub struct Globals<'t> {
    pub modules: &'t [Module],
    /// In the order in which constants are evaluated.
    pub definitions: Vec<Definition<'t>>,
    /// The top-level names that each module defines, indexed by module.
    pub own: Vec<IndexMap<&'t str, Global, FxBuildHasher>>,
    builtins: IndexMap<&'static str, Global, FxBuildHasher>,
}

fn defined_twice(what: &str, second: Span, first: Span) -> Diagnostic {
    Diagnostic::error(format!("{what} is defined twice"))
        .at(second)
        .label(first, "first defined here")
        .help("rename or remove one")
}

impl<'t> Globals<'t> {
    pub fn collect(modules: &'t [Module], sources: &Sources, errors: &mut Vec<Diagnostic>) -> Self {
        let functions = builtins::all().map(|(number, it)| (it.name(), Global::Callable(Callee::Builtin(number))));
        let mut globals =
            Globals { modules, definitions: Vec::new(), own: Vec::new(), builtins: functions.chain(VALUES).collect() };
        for (module, contents) in modules.iter().enumerate() {
            let mut named: Vec<(&Name, Global)> = Vec::new();
            named
                .extend(contents.imports.iter().filter_map(|(it, alias)| Some((alias.as_ref()?, Global::Module(*it)))));
            for item in &contents.items {
                let (name, what) = match item {
                    Item::Function { name, function, .. } => (name, Defined::Function(function)),
                    Item::Global { kind, name, value } => (name, Defined::Global(*kind, value)),
                    _ => continue,
                };
                let exported = match what {
                    _ if module == LIBRARY => library::is_public(sources, name),
                    what => !matches!(what, Defined::Global(GlobalKind::Var, _)),
                };
                named.push((name, Global::Definition(globals.definitions.len())));
                globals.definitions.push(Definition {
                    name,
                    module,
                    what,
                    exported,
                    is_copy: false,
                    number: None,
                    evident: None,
                });
            }
            let mut own = IndexMap::default();
            for (name, global) in &named {
                if own.insert(name.text.as_str(), *global).is_some() {
                    let first =
                        named.iter().find(|(other, _)| other.text == name.text).map_or(name.span, |it| it.0.span);
                    errors.push(defined_twice(&format!("`{}`", name.text), name.span, first));
                }
            }
            globals.own.push(own);
            check_blocks(contents, errors);
        }
        globals
    }

    /// The global that `module` exports under `name`.
    pub fn exported(&self, module: usize, name: &str) -> Option<Global> {
        self.own[module]
            .get(name)
            .copied()
            .filter(|it| matches!(it, Global::Definition(it) if self.definitions[*it].exported))
    }

    pub fn exported_names(&self, module: usize) -> impl Iterator<Item = &'t str> {
        self.own[module].keys().copied().filter(move |name| self.exported(module, name).is_some())
    }

    fn plain_imports(&self, module: usize) -> impl Iterator<Item = usize> {
        self.modules[module].imports.iter().filter(|(_, alias)| alias.is_none()).map(|(imported, _)| *imported)
    }

    pub fn library_function(&self, name: &str) -> Option<usize> {
        self.own[LIBRARY]
            .get(name)
            .and_then(|global| if let Global::Definition(it) = global { Some(*it) } else { None })
    }

    /// The name and (module, item) indices of each topology that `module` offers: its own, then its imports'.
    pub fn topologies(&self, module: usize) -> Vec<(Option<String>, (usize, usize))> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending = vec![(module, String::new())];
        while let Some((module, prefix)) = pending.pop() {
            if !seen.insert(module) {
                continue;
            }
            for (index, item) in self.modules[module].items.iter().enumerate() {
                if let Item::Topology { name, .. } = item {
                    let own = name.as_ref().map(|name| format!("{prefix}{}", name.text));
                    found.push((own.or(prefix.strip_suffix('.').map(str::to_string)), (module, index)));
                }
            }
            for (imported, alias) in self.modules[module].imports.iter().rev() {
                pending.push((*imported, alias.as_ref().map_or(prefix.clone(), |alias| format!("{}.", alias.text))));
            }
        }
        found
    }

    pub fn constant_order(&self) -> Vec<u32> {
        let is_constant =
            |it: &&Definition| matches!(it.what, Defined::Global(GlobalKind::Const | GlobalKind::Param, _));
        self.definitions.iter().filter(is_constant).filter_map(|definition| definition.number).collect()
    }
}

/// Reports duplicate `program` and `topology` blocks, and statements at the top level.
fn check_blocks(module: &Module, errors: &mut Vec<Diagnostic>) {
    let mut seen: IndexMap<String, Span> = IndexMap::new();
    let misparsed = !errors.is_empty();
    for item in &module.items {
        let (what, span) = match item {
            Item::Program { keyword, .. } => ("the `program`".to_string(), *keyword),
            Item::Topology { name: Some(name), .. } => (format!("the topology `{}`", name.text), name.span),
            Item::Topology { name: None, keyword, .. } => ("a topology without a name".to_string(), *keyword),
            // After a syntax error, what looks stray is most likely the rest of a block.
            Item::Stray(statement) if !misparsed => {
                let help = match &*statement.kind {
                    Kind::Let(..) | Kind::Assign { .. } => "declare a global with `const`, `param` or `var`",
                    Kind::Declare { .. } | Kind::Site(..) | Kind::Schedule { .. } => "move it into `topology { ... }`",
                    _ => "move it into `program { ... }`",
                };
                errors
                    .push(Diagnostic::error("a statement cannot stand at the top level").at(statement.span).help(help));
                continue;
            }
            _ => continue,
        };
        if let Some(first) = seen.insert(what.clone(), span) {
            errors.push(defined_twice(&what, span, first));
        }
    }
}

impl<'t> Unit<'t> {
    /// A file's own names hide imported ones, which hide the embedder's, the library's and the built-in ones. In
    /// the library, a private built-in hides the function of its name, which defines it for users' copies.
    pub fn resolve(&self, module: usize, name: &str) -> Result<Option<Global>, Diagnostic> {
        let globals = &self.globals;
        if module == LIBRARY
            && let Some(private) = builtins::private(name)
        {
            return Ok(Some(Global::Callable(Callee::Builtin(private))));
        }
        if let Some(own) = globals.own[module].get(name) {
            return Ok(Some(*own));
        }
        let mut imported = globals.plain_imports(module).filter_map(|imported| globals.exported(imported, name));
        if let Some(first) = imported.next() {
            if imported.any(|other| other != first) {
                return Err(Diagnostic::error(format!("two imported files define `{name}`"))
                    .help(format!("import one with `as x`, and write `x.{name}`")));
            }
            return Ok(Some(first));
        }
        let native = self.code.natives.iter().rposition(|native| native.name == name).filter(|_| module != LIBRARY);
        let native = native.map(|native| Global::Callable(Callee::Native(native as u32)));
        Ok(native.or_else(|| globals.exported(LIBRARY, name)).or_else(|| globals.builtins.get(name).copied()))
    }

    pub fn visible_names(&self, module: usize) -> impl Iterator<Item = &str> {
        let globals = &self.globals;
        let imported = globals.plain_imports(module).chain([LIBRARY]).flat_map(|module| globals.exported_names(module));
        let natives = self.code.natives.iter().map(|native| native.name.as_str());
        let written = globals.own[module].keys().copied().chain(imported).map(|name| name as &str);
        written.chain(natives).chain(globals.builtins.keys().map(|name| *name as &str))
    }

    pub fn note_reference(&mut self, module: usize, span: Span, global: Global) {
        if let Some(references) = &mut self.references {
            references.insert((module, span), global);
        }
    }

    /// The function number or slot of a definition. The first call assigns it, and queues the code for compilation.
    pub fn number(&mut self, definition: usize) -> u32 {
        let Definition { name, module, what, number, .. } = self.globals.definitions[definition];
        let number = number.unwrap_or_else(|| match what {
            Defined::Function(function) => {
                self.enqueue(&name.text, module, Setting::Anywhere, Work::Function(function))
            }
            Defined::Global(GlobalKind::Var, _) => {
                self.code.variables.push(name.text.clone());
                self.code.variables.len() as u32 - 1
            }
            Defined::Global(kind, value) => {
                let initializer = self.enqueue(&name.text, module, Setting::Constant, Work::Value(value));
                let constant =
                    Constant { name: name.text.clone(), kind, option_names: Vec::new(), initializer, span: name.span };
                self.code.constants.push(constant);
                self.code.constants.len() as u32 - 1
            }
        });
        self.globals.definitions[definition].number = Some(number);
        number
    }

    /// Numbers the user's definitions from the `first` on. Constants are compiled at once, so that later code can fold
    /// their values.
    pub fn compile_definitions(&mut self, first: usize) {
        for definition in first..self.globals.definitions.len() {
            let Definition { module, what, number, is_copy, .. } = self.globals.definitions[definition];
            // Library definitions wait until they are used, except a replay driver's params: `-p` needs their slots.
            if (module == LIBRARY && !matches!(what, Defined::Global(GlobalKind::Param, _))) || is_copy {
                continue;
            }
            self.number(definition);
            if let (Defined::Global(kind @ (GlobalKind::Const | GlobalKind::Param), _), None) = (what, number)
                && let Some(job) = self.jobs.pop_back()
            {
                let value: Option<Operand> = emit_function(self, job);
                self.globals.definitions[definition].evident =
                    value.and_then(|value| value.evident(kind == GlobalKind::Const));
            }
        }
    }

    /// Says which `-p` names set which params. The params of `roots` hide those of the same name in other files.
    pub fn name_options(&mut self, roots: &[usize]) {
        let globals = &self.globals;
        let is_param = |it: &&Definition| matches!(it.what, Defined::Global(GlobalKind::Param, _));
        let params = || globals.definitions.iter().filter(is_param);
        let hiding: FxHashSet<&str> =
            params().filter(|it| roots.contains(&it.module)).map(|it| &*it.name.text).collect();
        for (param, slot) in params().filter_map(|param| Some((param, param.number?))) {
            let name = &param.name.text;
            let names = &mut self.code.constants[slot as usize].option_names;
            if roots.contains(&param.module) || !hiding.contains(name.as_str()) {
                names.push(name.clone());
            }
            let imports = globals.modules.iter().flat_map(|module| &module.imports);
            let aliases = imports.filter(|(module, _)| *module == param.module).filter_map(|(_, alias)| alias.as_ref());
            names.extend(aliases.map(|alias| format!("{}.{name}", alias.text)));
        }
    }
}
