//! From source files to [`Code`]: names, static checks, constant folding and registers.

pub mod analysis;
mod calls;
mod chains;
mod control;
mod effects;
mod emitter;
mod expressions;
mod functions;
mod globals;
mod literals;
mod loader;
mod locals;
mod notes;
mod operations;
mod operators;
mod places;
pub mod repl;
mod topology;

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use effects::CallGraph;
use emitter::Setting;
use functions::{Job, Work};
use globals::{Global, Globals};
use loader::Loader;
pub use loader::{MAX_FILE_BYTES, NetworkFormats, Origin, identity, is_network_only};
use notes::Notes;
pub use places::method_signature;

use crate::base::diagnostic::{Diagnostic, Findings};
use crate::base::source::{MAX_RECORDED_LINES, Sources, Span};
use crate::lang::ir::{self, Bytecode, Code, Literal, Native, Recording};
use crate::lang::library;
use crate::lang::syntax::ast::{Item, Kind};

/// Enough for trees of [`crate::lang::syntax::ast::MAX_NESTING`] levels, whatever the caller's own stack.
pub const STACK_BYTES: usize = 128 << 20;

/// Built-ins that sound as if they changed their list, but give a new one.
const REORDERINGS: [&str; 3] = ["sort", "reverse", "shuffle"];

/// With `topology_file`, that file's topologies take the place of the program's own.
pub fn compile(
    origin: Origin,
    topology_file: Option<&Path>,
    natives: &[Native],
    formats: NetworkFormats,
) -> Result<Code, Findings> {
    on_large_stack(|| compile_here(origin, topology_file, natives, formats))
        .and_then(|bytecode| finish(bytecode, topology_file))
}

/// Compiles the program that replays `recording`. `driver` counts as one more file of the library, and so can use its
/// private names. Reports bear the name `title`.
pub fn compile_driver(
    driver: &str,
    recording: &Arc<dyn Recording>,
    title: &Path,
    topology_file: Option<&Path>,
    formats: NetworkFormats,
) -> Result<Code, Findings> {
    on_large_stack(|| {
        let mut loader = Loader::new(formats);
        loader.sources.add("std/driver.gcs".into(), driver.into(), true);
        loader.sources.add(title.display().to_string(), String::new(), false);
        let network = topology_file.map_or(Some(loader::LIBRARY), |path| loader.load(Origin::File(path), None));
        let Loader { mut sources, mut modules, mut errors, unreadable, .. } = loader;
        let lines = recording.last_lines();
        if lines.iter().map(|&lines| u64::from(lines)).sum::<u64>() > MAX_RECORDED_LINES {
            let error = Diagnostic::limit(format!("a recording may have at most {MAX_RECORDED_LINES} lines"));
            return Err(Findings { diagnostics: vec![error.help("record a shorter run")], sources: sources.into() });
        }
        let names = (0..recording.files().len()).map(|file| recording.name_of(file));
        sources.add_recording(names.chain(std::iter::repeat(title.display().to_string())).zip(lines));
        let sources = Arc::new(sources);
        let (Some(network), false) = (network, unreadable) else {
            return Err(Findings { diagnostics: errors, sources });
        };
        modules[loader::LIBRARY].items = library::parse(&sources, &mut errors);
        let bytecode = compile_modules(&modules, [loader::LIBRARY, network], sources, errors, &[])?;
        Ok(Bytecode { recording: Some(recording.clone()), ..bytecode })
    })
    .and_then(|bytecode| finish(bytecode, topology_file))
}

fn finish(bytecode: Bytecode, topology_file: Option<&Path>) -> Result<Code, Findings> {
    match topology_file.filter(|_| bytecode.topologies.is_empty()) {
        Some(path) => Err(Findings { diagnostics: vec![lacks_topology(path)], sources: bytecode.sources }),
        None => verified(bytecode),
    }
}

fn verified(bytecode: Bytecode) -> Result<Code, Findings> {
    let sources = bytecode.sources.clone();
    ir::verify(bytecode).map_err(|violation| Findings { diagnostics: vec![violation.into()], sources })
}

fn lacks_topology(file: &Path) -> Diagnostic {
    Diagnostic::error(format!("{} has no topology", file.display())).help("add `topology { ... }` to it")
}

fn on_large_stack<T: Send>(work: impl Fn() -> T + Sync) -> T {
    std::thread::scope(|scope| {
        let worker = std::thread::Builder::new().stack_size(STACK_BYTES);
        match worker.spawn_scoped(scope, &work) {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(_) => work(),
        }
    })
}

fn compile_here(
    origin: Origin,
    topology_file: Option<&Path>,
    natives: &[Native],
    formats: NetworkFormats,
) -> Result<Bytecode, Findings> {
    let mut loader = Loader::new(formats);
    let root = loader.load(origin, None);
    let network = topology_file.map_or(root, |path| loader.load(Origin::File(path), None));
    let Loader { sources, mut modules, mut errors, unreadable, .. } = loader;
    let sources = Arc::new(sources);
    let (Some(root), Some(network), false) = (root, network, unreadable) else {
        return Err(Findings { diagnostics: errors, sources });
    };
    // Try without the library first: parsing it takes longer than many runs, and many programs do not use it.
    compile_modules(&modules, [root, network], sources.clone(), errors.clone(), natives).or_else(|_| {
        modules[loader::LIBRARY].items = library::parse(&sources, &mut errors);
        compile_modules(&modules, [root, network], sources, errors, natives)
    })
}

fn compile_modules(
    modules: &[loader::Module],
    [root, network]: [usize; 2],
    sources: Arc<Sources>,
    errors: Vec<Diagnostic>,
    natives: &[Native],
) -> Result<Bytecode, Findings> {
    let mut unit = Unit::new(modules, sources, errors, natives);
    unit.compile_all(root, network);
    unit.check().map(|()| unit.code)
}

/// The state of one compilation.
struct Unit<'t> {
    code: Bytecode,
    globals: Globals<'t>,
    errors: Vec<Diagnostic>,
    /// The lines with syntax errors. A name on one may be declared there, so it is not called unknown.
    misparsed: Vec<String>,
    literals: FxHashMap<Literal, u32>,
    /// Functions that have a number but no code yet. Library functions are queued only when used.
    jobs: VecDeque<Job<'t>>,
    /// Whether there is a `measure`, without which nothing needs to count flops.
    metered: bool,
    /// Made for the first `at` or `every` that calls a function.
    call_graph: Option<CallGraph<'t>>,
    /// The global that each name resolved to, by module and span. Recorded only for a REPL's saving and for editors.
    references: Option<BTreeMap<(usize, Span), Global>>,
    /// What else editors ask about.
    notes: Option<Notes>,
}

impl<'t> Unit<'t> {
    fn new(
        modules: &'t [loader::Module],
        sources: Arc<Sources>,
        mut errors: Vec<Diagnostic>,
        natives: &[Native],
    ) -> Self {
        let misparsed = errors.iter().filter_map(Diagnostic::span).map(|span| sources.file(span).lines_around(span));
        let misparsed: Vec<String> = misparsed.take(100).map(str::to_string).collect();
        let globals = Globals::collect(modules, &sources, &mut errors);
        let mut unit = Unit {
            code: Bytecode { sources, natives: natives.to_vec(), ..Bytecode::default() },
            globals,
            errors,
            misparsed,
            literals: FxHashMap::default(),
            jobs: VecDeque::new(),
            metered: false,
            call_graph: None,
            references: None,
            notes: None,
        };
        unit.survey(&modules[1..]);
        unit
    }

    /// Fails with the errors reported so far, in source order and without duplicates.
    fn check(&mut self) -> Result<(), Findings> {
        let mut errors = std::mem::take(&mut self.errors);
        errors.sort_by_key(Diagnostic::span);
        errors.dedup_by(|a, b| a.span() == b.span() && a.message == b.message);
        if errors.is_empty() {
            Ok(())
        } else {
            Err(Findings { diagnostics: errors, sources: self.code.sources.clone() })
        }
    }

    fn survey(&mut self, modules: &'t [loader::Module]) {
        for item in modules.iter().flat_map(|module| &module.items) {
            item.walk(&mut |expr| self.metered |= matches!(*expr.kind, Kind::Measure(_)));
        }
    }

    fn compile_all(&mut self, root: usize, network: usize) {
        self.compile_definitions(0);
        self.name_options(&[root, network]);
        let mut topologies = FxHashMap::default();
        for (module, contents) in self.globals.modules.iter().enumerate() {
            for (index, item) in contents.items.iter().enumerate() {
                match item {
                    Item::Topology { body, .. } => {
                        let function = self.enqueue("topology", module, Setting::Topology, Work::Body(body));
                        topologies.insert((module, index), function);
                    }
                    Item::Program { body, .. } => {
                        let function = self.enqueue("program", module, Setting::Rank, Work::Program(body));
                        self.code.program = self.code.program.or((module == root).then_some(function));
                    }
                    _ => {}
                }
            }
        }
        let reachable = self.globals.topologies(network);
        self.code.topologies = reachable.into_iter().map(|(name, item)| (name, topologies[&item])).collect();
        self.finish_jobs();
        self.code.constant_order = self.globals.constant_order();
    }

    fn finish_jobs(&mut self) {
        while let Some(job) = self.jobs.pop_front() {
            if job.module != loader::LIBRARY || self.notes.as_ref().is_none_or(|notes| notes.covers_library) {
                functions::emit_function(self, job);
            }
        }
    }

    fn literal(&mut self, literal: Literal) -> u32 {
        *self.literals.entry(literal).or_insert_with_key(|literal| {
            self.code.literals.push(literal.clone());
            self.code.literals.len() as u32 - 1
        })
    }

    fn shape<'n>(&mut self, names: impl Iterator<Item = &'n str>) -> u32 {
        let shape = names.map(|name| self.literal(Literal::Text(name.to_string()))).collect();
        self.code.shapes.push(shape);
        self.code.shapes.len() as u32 - 1
    }
}
