//! The definitions that each input sees.

use rustc_hash::FxHashSet;

use super::Entry;
use crate::lang::compile::Unit;
use crate::lang::compile::globals::{Defined, Definition, Global, Globals};
use crate::lang::literal::literal_value;
use crate::lang::syntax::ast::{Expr, GlobalKind, Item, Kind};

/// Fills the entry's scope with the names of the `previous` scope and its own. Returns the names that it defines.
///
/// An older function that mentions a changed name is copied into the new scope. Earlier inputs keep the original.
pub fn open<'t>(globals: &mut Globals<'t>, entry: &'t Entry, previous: Option<usize>) -> Vec<&'t str> {
    let module = entry.scope;
    let mut own = previous.map(|previous| globals.own[previous].clone()).unwrap_or_default();
    let mut fresh: Vec<(&str, Global)> = Vec::new();
    for (imported, alias) in &entry.contents.imports {
        match alias {
            Some(alias) => fresh.push((&alias.text, Global::Module(*imported))),
            None => fresh.extend(globals.exported_names(*imported).map(|name| (name, globals.own[*imported][name]))),
        }
    }
    let define = |globals: &mut Globals<'t>, name, module, what, is_copy| {
        globals.definitions.push(Definition {
            name,
            module,
            what,
            exported: false,
            is_copy,
            number: None,
            evident: None,
        });
        Global::Definition(globals.definitions.len() - 1)
    };
    for item in &entry.contents.items {
        let (name, what) = match item {
            Item::Function { name, function, .. } => (name, Defined::Function(function)),
            Item::Global { kind, name, value } => (name, Defined::Global(*kind, value)),
            _ => continue,
        };
        // In `const n = n + 1`, the second `n` is the old one.
        let builds_on_old = own.contains_key(name.text.as_str())
            && matches!(what, Defined::Global(_, value)
                if !matches!(*value.kind, Kind::Lambda(_)) && mentions([value]).contains(name.text.as_str()));
        let sees = previous.filter(|_| builds_on_old).unwrap_or(module);
        fresh.push((&name.text, define(globals, name, sees, what, false)));
    }
    own.extend(fresh.iter().copied());

    let is_file = |module: usize| !globals.modules[module].items.is_empty();
    let mut older: Vec<_> = (own.values().filter(|_| !fresh.is_empty()))
        .filter_map(|global| if let Global::Definition(it) = global { Some(&globals.definitions[*it]) } else { None })
        .filter(|it| it.module != module && !is_file(it.module))
        .filter_map(|it| if let Defined::Function(function) = it.what { Some((it.name, function)) } else { None })
        .map(|(name, function)| {
            let defaults = function.parameters.iter().flat_map(|(_, default)| default);
            (name, function, mentions(defaults.chain([&function.body])))
        })
        .collect();
    let defined: Vec<&str> = fresh.iter().map(|(name, _)| *name).collect();
    let mut changed = defined.clone();
    while let Some(cause) = changed.pop() {
        for (name, function, _) in older.extract_if(.., |(_, _, mentioned)| mentioned.contains(cause)) {
            own.insert(&name.text, define(globals, name, module, Defined::Function(function), true));
            changed.push(&name.text);
        }
    }
    globals.own[module] = own;
    defined
}

/// Every name that the code mentions, local variables included.
pub fn mentions<'t>(code: impl IntoIterator<Item = &'t Expr>) -> FxHashSet<&'t str> {
    let mut names = FxHashSet::default();
    for code in code {
        code.walk(&mut |expr| {
            if let Kind::Name(name) = &*expr.kind {
                names.insert(name.as_str());
            }
        });
    }
    names
}

/// The names and values of the params in a typed input. A loaded file gives none.
fn typed_params(entry: &Entry) -> impl Iterator<Item = (&String, &Expr)> {
    entry.contents.items.iter().filter(|_| !entry.is_file).filter_map(|item| match item {
        Item::Global { kind: GlobalKind::Param, name, value } => Some((&name.text, value)),
        _ => None,
    })
}

/// The constant slots of the params called `name` in imported files and in the topology file.
fn params_in_files(unit: &Unit, entries: &[Entry], name: &str) -> Vec<usize> {
    let in_files = unit.globals.definitions.iter().filter(|it| it.module < entries[0].scope && it.name.text == name);
    let params = in_files.filter(|it| matches!(it.what, Defined::Global(GlobalKind::Param, _)));
    params.filter_map(|param| Some(param.number? as usize)).collect()
}

/// See [`super::Compiled::ends_with_params`].
pub fn params_shared_with_files(unit: &Unit, entries: &[Entry]) -> Vec<(String, Option<String>)> {
    let typed = entries.last().into_iter().flat_map(typed_params);
    let shared = typed.filter(|(name, _)| !params_in_files(unit, entries, name).is_empty());
    let literal = |value: &Expr| literal_value(value).map(|_| unit.code.sources.text(value.span).to_string());
    shared.map(|(name, value)| (name.clone(), literal(value))).collect()
}

/// Assigns `-p` names as for a file, with two exceptions: a typed param does not hide a file's param of that name, and
/// a param that is redefined at the prompt keeps the typed value.
pub fn name_options(unit: &mut Unit, entries: &[Entry], topology_file: Option<usize>) {
    let roots: Vec<usize> = entries.iter().map(|entry| entry.scope).chain(topology_file).collect();
    unit.name_options(&roots);
    for (name, _) in entries.iter().flat_map(typed_params) {
        for slot in params_in_files(unit, entries, name) {
            unit.code.constants[slot].option_names.push(name.clone());
        }
    }
    for (before, entry) in entries.iter().zip(&entries[1..]).filter(|(_, entry)| !entry.is_file) {
        for item in &entry.contents.items {
            if let Item::Global { name, .. } = item
                && unit.globals.own[before.scope].contains_key(name.text.as_str())
                && let Some(constant) = unit.code.constants.iter_mut().find(|it| it.span == name.span)
            {
                constant.option_names.clear();
            }
        }
    }
}
