//! Writes a session as one file, in which each version of a definition has a name of its own.

use std::collections::BTreeMap;
use std::path::Path;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::network::Offer;
use super::{Entry, Step, steps};
use crate::base::source::Span;
use crate::lang::compile::Unit;
use crate::lang::compile::globals::{Defined, Definition, Evident, Global};
use crate::lang::compile::loader::{LIBRARY, Loader};
use crate::lang::literal::{parse_infinity, parse_literal};
use crate::lang::syntax::ast::{Argument, Expr, GlobalKind, Kind};
use crate::lang::syntax::parse_expression;
use crate::lang::value::Value;

pub struct Saving<'s> {
    /// The folder that the script is saved in, as a canonical path.
    pub folder: &'s Path,
    pub ranks: Option<u32>,
    pub params: &'s [(String, String)],
}

#[derive(Default)]
pub struct Script {
    pub text: String,
    /// The `gcs run` arguments for the settings that the script's text cannot express.
    pub options: Vec<String>,
}

struct Writer<'w, 't> {
    unit: &'w Unit<'t>,
    entries: &'t [Entry],
    saving: &'w Saving<'w>,
    /// The names in use: those assigned so far, and those of the session's `let` variables.
    taken: FxHashSet<String>,
    /// Each definition's name in the script, by definition index.
    names: FxHashMap<usize, String>,
    /// Import aliases, by module and by whether `as` was absent. Every import gets one, so that none shadows another.
    aliases: IndexMap<(usize, bool), String>,
}

pub(super) fn write<'t>(
    unit: &Unit<'t>,
    loader: &Loader,
    entries: &'t [Entry],
    steps: &[Step<'t>],
    topology: Option<&Offer>,
    saving: &Saving,
) -> Script {
    let taken = steps::variables(steps).into_iter().map(str::to_string).collect();
    let mut writer = Writer { unit, entries, saving, taken, names: FxHashMap::default(), aliases: IndexMap::new() };
    let through = topology.and_then(|offer| offer.through);
    writer.give_names(through.map(|(file, _)| file));

    let import = |((file, _), alias): (&(usize, bool), &String)| {
        format!("import {} as {alias}\n", writer.path(loader.path_of(*file).unwrap_or(Path::new(""))))
    };
    let imports: String = writer.aliases.iter().map(import).collect();
    let first_statement = steps.iter().position(|it| matches!(it, Step::Run(_) | Step::Show(_))).unwrap_or(steps.len());
    let late = &steps[first_statement..];
    let definitions: String = writer.own().map(|(number, it)| writer.definition(number, it, late) + "\n").collect();

    let (mut options, mut body) = (writer.imported_params(), Vec::new());
    let network = match (topology, saving.ranks) {
        (Some(offer), _) if through.is_none() => writer.code(offer.scope, offer.span) + "\n",
        (None, Some(ranks)) => format!("topology {{ cluster cluster {{ hosts: {ranks} }} }}\n"),
        _ => String::new(),
    };
    if let (Some(_), Some(ranks)) = (topology, saving.ranks) {
        options.extend(["-n".into(), ranks.to_string()]);
        body.push(format!("assert ranks == {ranks}, \"run this with -n {ranks}\""));
    }
    if let Some((file, position @ 1..)) = through {
        let (alias, name) = (&writer.aliases[0], unit.globals.topologies(file).swap_remove(position).0);
        let name = name.map_or(alias.clone(), |it| if it.contains('.') { it } else { format!("{alias}.{it}") });
        options.extend(["--topology".into(), name]);
    }
    body.extend(writer.statements(steps, first_statement));
    let body: String = body.iter().flat_map(|it| it.lines()).map(|line| format!("  {line}\n")).collect();
    let parts = [imports, definitions, network, format!("program {{\n{body}}}\n")];
    Script { text: parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n"), options }
}

/// Whether the compiler might reject `expr` as a statement without effect.
fn is_mere_value(expr: &Expr) -> bool {
    use Kind::*;
    match &*expr.kind {
        Block(lines) => lines.last().is_some_and(is_mere_value),
        If { then, otherwise, .. } => is_mere_value(then) || otherwise.as_ref().is_some_and(is_mere_value),
        Isolated(body) | Within(_, body) => is_mere_value(body),
        Call(callee, _) => callee.root_name().is_some_and(|name| crate::lang::compile::REORDERINGS.contains(&name)),
        Let(..) | Assign { .. } | For { .. } | While { .. } | Assert(..) | Eureka(_) | Async(_) | Await(_) => false,
        Send { .. } | Recv { .. } | Compute(_) | Sleep(_) | Barrier(_) => false,
        _ => true,
    }
}

/// The literal for `-p name=text`.
fn param_value(default: &Option<Evident>, text: &str) -> String {
    let default = default.as_ref().map(|(Evident::Exactly(it) | Evident::Like(it))| it);
    match (default, parse_literal(text)) {
        (Some(Value::Float(_)), Some(Value::Int(int))) => format!("{int}.0"),
        (_, Some(Value::Text(_))) => text.to_string(),
        (None | Some(Value::Float(_) | Value::Quantity(..)), None) if let Some(end) = parse_infinity(text) => {
            if end > 0.0 { "infinity" } else { "-infinity" }.into()
        }
        (Some(Value::Text(_)), _) | (_, None) => Value::from(text).to_literal(),
        _ => text.to_string(),
    }
}

impl<'t> Writer<'_, 't> {
    /// The inputs' definitions, less the copies that nothing uses.
    fn own(&self) -> impl Iterator<Item = (usize, &Definition<'t>)> {
        let definitions = self.unit.globals.definitions.iter().enumerate();
        definitions.filter(|(_, it)| it.module >= self.entries[0].scope && it.number.is_some())
    }

    fn is_written(&self, word: &str, before_scope: usize) -> bool {
        let mut earlier = self.entries.iter().take_while(|entry| entry.scope < before_scope);
        earlier.any(|entry| self.unit.code.sources.file(entry.span).text.contains(word))
    }

    /// Reserves a fresh name based on `stem`, which occurs nowhere in the session.
    fn invent(&mut self, stem: &str) -> String {
        let mut candidates = [stem.to_string()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
        let name =
            candidates.find(|it| !self.taken.contains(it) && !self.is_written(it, usize::MAX)).unwrap_or_default();
        self.taken.insert(name.clone());
        name
    }

    /// Reserves `name`, or a fresh variant if it is taken or would shadow a library or built-in name used earlier.
    fn claim(&mut self, name: &str, scope: usize) -> String {
        let hides = matches!(self.unit.resolve(LIBRARY, name), Ok(Some(_))) && self.is_written(name, scope);
        if !hides && self.taken.insert(name.to_string()) { name.to_string() } else { self.invent(name) }
    }

    fn give_names(&mut self, network: Option<usize>) {
        let own: Vec<_> = self.own().map(|(number, it)| (number, it.name, it.module)).collect();
        for (number, name, scope) in own {
            let name = self.claim(&name.text, scope);
            self.names.insert(number, name);
        }
        // The chosen topology's file is imported first, since the first import's topology is the default.
        if let Some(file) = network {
            let alias = self.invent("network");
            self.aliases.insert((file, true), alias);
        }
        for entry in self.entries {
            for (file, alias) in &entry.contents.imports {
                if !self.aliases.contains_key(&(*file, alias.is_none())) {
                    let name = match alias {
                        Some(alias) => self.claim(&alias.text, entry.scope),
                        None => self.invent("imported"),
                    };
                    self.aliases.insert((*file, alias.is_none()), name);
                }
            }
        }
    }

    fn path(&self, path: &Path) -> String {
        Value::from(&*path.strip_prefix(self.saving.folder).unwrap_or(path).to_string_lossy()).to_literal()
    }

    /// The global's name in the script. `None` for library and built-in names, which stay as written.
    fn name_of(&self, global: Global) -> Option<String> {
        match global {
            Global::Module(file) => self.aliases.get(&(file, false)).cloned(),
            Global::Definition(number) => self.names.get(&number).cloned().or_else(|| {
                let Definition { module, name, .. } = self.unit.globals.definitions[number];
                Some(format!("{}.{}", self.aliases.get(&(module, true))?, name.text))
            }),
            _ => None,
        }
    }

    /// The literal paths in `read_csv` calls, rewritten to resolve from the script's folder.
    fn table_paths(&self, within: Span) -> BTreeMap<Span, String> {
        let file = self.unit.code.sources.file(within);
        let entry = self.entries.iter().filter(|entry| entry.span.start as usize == file.start);
        let mut paths = BTreeMap::new();
        for item in entry.flat_map(|entry| &entry.contents.items) {
            item.walk(&mut |expr| {
                if let Kind::Call(callee, arguments) = &*expr.kind
                    && let (Some("read_csv"), [Argument { value, .. }]) = (callee.root_name(), arguments.as_slice())
                    && let Kind::Text(path) = &*value.kind
                    && (within.start..within.end).contains(&value.span.start)
                    && let Ok(path) = Path::new(&file.name).with_file_name(path).canonicalize()
                {
                    paths.insert(value.span, self.path(&path));
                }
            });
        }
        paths
    }

    /// The source text at `span`, with each global that it refers to in `scope` renamed for the script.
    fn code(&self, scope: usize, span: Span) -> String {
        let [from, to] = [span.start, span.end].map(|start| (scope, Span { start, end: 0 }));
        let references = self.unit.references.iter().flat_map(|references| references.range(from..to));
        let mut edits = self.table_paths(span);
        edits.extend(references.filter_map(|((_, at), global)| Some((*at, self.name_of(*global)?))));
        let (sources, mut text, mut start) = (&self.unit.code.sources, String::new(), span.start);
        for (at, replacement) in edits {
            text.extend([sources.text(Span { start, end: at.start }), &replacement]);
            start = at.end;
        }
        text + sources.text(Span { start, ..span })
    }

    /// A definition's source text. A `var` initialized in the `late` steps is declared as `none`, and assigned there.
    fn definition(&self, number: usize, definition: &Definition, late: &[Step]) -> String {
        let name = &self.names[&number];
        let rest = |last: &Expr| self.code(definition.module, Span { start: definition.name.span.end, ..last.span });
        let value = |value: &Expr| self.value(definition, value);
        match definition.what {
            Defined::Function(function) => format!("fn {name}{}", rest(&function.body)),
            Defined::Global(GlobalKind::Const, code) => format!("const {name} {}", value(code)),
            Defined::Global(GlobalKind::Var, _)
                if late.iter().any(|it| matches!(it, Step::Initialize(it) if *it == number)) =>
            {
                format!("var {name} = none")
            }
            Defined::Global(GlobalKind::Var, code) => format!("var {name} {}", value(code)),
            Defined::Global(GlobalKind::Param, code) => match self.given(definition) {
                Some((_, text)) => format!("param {name} = {}", param_value(&definition.evident, text)),
                None => format!("param {name} {}", value(code)),
            },
        }
    }

    /// The text `= value` of a definition.
    fn value(&self, definition: &Definition, value: &Expr) -> String {
        format!("= {}", self.expression(definition.module, value))
    }

    /// The source text of `expr`, in parentheses if it needs them to span several lines.
    fn expression(&self, scope: usize, expr: &Expr) -> String {
        let code = self.code(scope, expr.span);
        let goes_on_bare = parse_expression(&code).is_some() || parse_expression(&format!("({code})")).is_none();
        if goes_on_bare { code } else { format!("({code})") }
    }

    /// The last `-p` option that sets `param`, as name and value.
    fn given(&self, param: &Definition) -> Option<&(String, String)> {
        let Defined::Global(GlobalKind::Param, _) = param.what else { return None };
        let names = &self.unit.code.constants[param.number? as usize].option_names;
        self.saving.params.iter().rfind(|(name, _)| names.contains(name))
    }

    fn imported_params(&self) -> Vec<String> {
        let imported = self.unit.globals.definitions.iter().filter(|it| it.module < self.entries[0].scope);
        let option = |param: &Definition| {
            let alias = self.aliases.iter().find(|((file, _), _)| *file == param.module).map(|(_, alias)| alias);
            let (typed, value) = self.given(param)?;
            let name = alias.map_or(typed.clone(), |alias| format!("{alias}.{}", param.name.text));
            Some(["-p".to_string(), format!("{name}={value}")])
        };
        imported.filter_map(option).flatten().collect()
    }

    fn statements(&mut self, steps: &[Step], first_statement: usize) -> Vec<String> {
        let (shown, mut scope, mut lines) = (self.invent("shown"), 0, Vec::new());
        for (index, step) in steps.iter().enumerate() {
            match *step {
                Step::Enter(entered) => scope = entered,
                Step::Initialize(number) => {
                    let definition = &self.unit.globals.definitions[number];
                    if let (Defined::Global(_, value), true) = (definition.what, index > first_statement) {
                        lines.push(format!("{} {}", self.names[&number], self.value(definition, value)));
                    }
                }
                Step::Run(call) if matches!(&*call.kind, Kind::Call(program, _) if program.span == call.span) => {
                    lines.push(format!("fn() {}()", self.code(scope, call.span)));
                }
                Step::Show(value) if is_mere_value(value) => {
                    lines.push(format!("let {shown} = {}", self.expression(scope, value)));
                }
                Step::Run(statement) | Step::Show(statement) => lines.push(self.expression(scope, statement)),
            }
        }
        lines
    }
}
