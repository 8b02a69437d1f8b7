//! Compiles the inputs of an interactive session as one program.
//!
//! Each input is a module that sees the definitions made up to it, and its statements continue the program. An input is
//! compiled whole before the next, so one more mostly [extends](crate::lang::ir::Bytecode::extends) the code.

mod inputs;
mod network;
mod scopes;
mod script;
mod steps;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use script::{Saving, Script};
use steps::Step;

use super::globals::Global;
use super::loader::{LIBRARY, Loader, Module, NetworkFormats, Origin};
use super::{Unit, on_large_stack, topology, verified};
use crate::base::diagnostic::{Cause, Findings};
use crate::base::source::Span;
use crate::lang::ir::Code;
use crate::lang::library;
use crate::lang::syntax::ast::Item;

pub struct Input {
    /// Imports are found as if the text were in a file of that name.
    pub name: String,
    pub text: String,
    pub is_file: bool,
}

#[derive(Clone, Default)]
pub struct Transcript {
    pub inputs: Vec<Arc<Input>>,
    /// The number of inputs before the last restart. Their definitions still count, but their statements do not run.
    pub restart: usize,
    pub topology_file: Option<PathBuf>,
    pub topology_name: Option<String>,
}

pub struct Compiled {
    /// The compiled session, which holds only the chosen topology.
    pub code: Code,
    /// The names in scope for the next input.
    pub names: Vec<String>,
    pub topology_names: Vec<String>,
    /// The source location of the chosen topology.
    pub topology_place: Option<String>,
    /// Whether the last input has a `topology`; the next field says the same of a `program`.
    pub ends_with_topology: bool,
    pub ends_with_program: bool,
    /// The params typed in the last input that a file also declares, each with its value's text if that is a literal.
    pub ends_with_params: Vec<(String, Option<String>)>,
    /// Empty unless the session is being saved.
    pub script: Script,
}

/// An input, parsed.
struct Entry {
    contents: Module,
    /// The module that holds the names in scope for this input.
    scope: usize,
    /// An empty span at the start of the input's text.
    span: Span,
    is_file: bool,
}

pub fn compile(
    transcript: &Transcript,
    saving: Option<&Saving>,
    formats: NetworkFormats,
) -> Result<Compiled, Findings> {
    on_large_stack(|| compile_here(transcript, saving, formats))
}

/// Gives an entry for each input, or a blank one if there is none, and the topology file's module.
fn load(transcript: &Transcript, loader: &mut Loader) -> (Vec<Entry>, Option<usize>) {
    let blank =
        transcript.inputs.is_empty().then(|| Input { name: "<input>".into(), text: String::new(), is_file: false });
    let network = transcript.topology_file.as_ref().and_then(|path| loader.load(Origin::File(path), None));
    let mut entries = Vec::new();
    for input in transcript.inputs.iter().map(Arc::as_ref).chain(&blank) {
        let file = loader.sources.files().len();
        let mut contents = loader.parse(Path::new(&input.name), input.text.clone());
        steps::confine_returns(&mut contents.items, &mut loader.errors);
        let start = loader.sources.files()[file].start;
        entries.push(Entry { contents, scope: 0, span: Span::new(start, start), is_file: input.is_file });
    }
    for entry in &mut entries {
        entry.scope = loader.modules.len();
        loader.modules.push(Module { items: Vec::new(), imports: entry.contents.imports.clone() });
    }
    loader.modules[LIBRARY].items = library::parse(&loader.sources, &mut loader.errors);
    (entries, network)
}

fn compile_here(
    transcript: &Transcript,
    saving: Option<&Saving>,
    formats: NetworkFormats,
) -> Result<Compiled, Findings> {
    let mut loader = Loader::new(formats);
    let (entries, topology_file) = load(transcript, &mut loader);
    let sources = Arc::new(std::mem::take(&mut loader.sources));
    if !loader.errors.is_empty() {
        return Err(Findings { diagnostics: loader.errors, sources });
    }
    let mut unit = Unit::new(&loader.modules, sources, Vec::new(), &[]);
    unit.references = saving.map(|_| Default::default());
    entries.iter().for_each(|entry| unit.survey(std::slice::from_ref(&entry.contents)));
    let offers = network::offers(&unit.globals, &entries, topology_file, transcript.restart);
    let chosen = network::choose(&mut unit, &offers, transcript);
    let (mut steps, mut legacy) = (Vec::new(), inputs::Legacy::default());
    for (index, entry) in entries.iter().enumerate() {
        let previous = index.checked_sub(1).map(|it| entries[it].scope);
        let (first_definition, first_step) = (previous.map_or(0, |_| unit.globals.definitions.len()), steps.len());
        let defined = scopes::open(&mut unit.globals, entry, previous);
        steps::add(&mut steps, &unit.globals, entry, index >= transcript.restart);
        unit.compile_definitions(first_definition);
        for offer in offers.iter().filter(|offer| offer.scope.max(entries[0].scope) == entry.scope) {
            network::enqueue(&mut unit, offer, chosen);
        }
        if previous.is_none() {
            inputs::emit_start(&mut unit, entry);
        }
        inputs::emit(&mut unit, entry, &steps[first_step..], &defined, &mut legacy);
        unit.finish_jobs();
    }
    unit.code.constant_order = unit.globals.constant_order();
    scopes::name_options(&mut unit, &entries, topology_file);
    if let (Some(path), Some(file)) = (&transcript.topology_file, topology_file)
        && unit.globals.topologies(file).is_empty()
    {
        unit.errors.push(super::lacks_topology(path));
    }
    advise_on_variables(&mut unit, &steps);
    unit.check()?;

    let script =
        saving.map(|saving| script::write(&unit, &loader, &entries, &steps, chosen, saving)).unwrap_or_default();
    let last = &entries[entries.len() - 1];
    Ok(Compiled {
        names: names(&unit, last.scope, &steps),
        ends_with_topology: last.contents.items.iter().any(|item| matches!(item, Item::Topology { .. })),
        ends_with_program: last.contents.items.iter().any(|item| matches!(item, Item::Program { .. })),
        ends_with_params: scopes::params_shared_with_files(&unit, &entries),
        topology_names: offers.iter().filter_map(|offer| offer.name.clone()).collect(),
        topology_place: chosen.map(|offer| unit.code.sources.place(offer.span)),
        script,
        code: verified(unit.code)?,
    })
}

/// Adds help to unknown-name errors about a top-level `let`, which looks global at the prompt but is a local.
fn advise_on_variables(unit: &mut Unit, steps: &[Step]) {
    let variables = steps::variables(steps);
    for error in unit.errors.iter_mut().filter(|error| error.cause == Some(Cause::UnknownName)) {
        if let Some(name) = error.span().map(|span| unit.code.sources.text(span)).filter(|it| variables.contains(it)) {
            let help =
                format!("a definition cannot see a `let`; pass `{name}` to it, or declare it with `var` or `const`");
            *error = error.clone().help(help);
        }
    }
}

fn names(unit: &Unit, scope: usize, steps: &[Step]) -> Vec<String> {
    let mut names: Vec<String> = unit.visible_names(scope).chain(steps::variables(steps)).map(str::to_string).collect();
    for (alias, global) in &unit.globals.own[scope] {
        if let Global::Module(module) = global {
            names.extend(unit.globals.exported_names(*module).map(|name| format!("{alias}.{name}")));
        }
    }
    names
}
