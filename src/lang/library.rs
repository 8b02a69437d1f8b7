//! The standard library's source, which is embedded in the binary.
//!
//! Its files share one namespace. A definition is public if `##` comments stand right above it.

use std::sync::OnceLock;

use include_dir::{Dir, include_dir};

use crate::base::diagnostic::{Cause, Diagnostic, Outcome};
use crate::base::embedded;
use crate::base::source::{Sources, Span};
use crate::lang::syntax::{
    self,
    ast::{Item, Name},
};

static MODULES: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/lang/std");
static TOPOLOGIES: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/lang/std/topologies");

/// The order in which the files are compiled and documented. Those that are not named here follow.
const MODULE_ORDER: &[&str] = &[
    "bcast",
    "reduce",
    "reduce_scatter",
    "allreduce",
    "gather",
    "allgather",
    "exchange",
    "auto",
    "barrier",
    "timing",
    "search",
    "termination",
    "farm",
    "loads",
    "failures",
    "lists",
];
const TOPOLOGY_ORDER: &[&str] =
    &["shared_ethernet", "switched_ethernet", "infiniband", "gpu_cluster", "owned_cluster", "campus_grid", "wide_area"];

/// The stem and text of each source file in `folder`: first those that `order` names, then the rest by name.
fn in_order(folder: &Dir<'static>, order: &[&str]) -> Vec<(&'static str, &'static str)> {
    let files = embedded::files(folder, &[".gcs"]).into_iter();
    let mut files: Vec<_> = files.map(|(name, text)| (name.trim_end_matches(".gcs"), text)).collect();
    files.sort_by_key(|(stem, _)| order.iter().position(|named| named == stem).unwrap_or(order.len()));
    files
}

/// The name and source of each `std:` topology. Each is imported like a user's file, and opens with a `##` summary.
pub fn topologies() -> impl Iterator<Item = (String, &'static str)> {
    in_order(&TOPOLOGIES, TOPOLOGY_ORDER).into_iter().map(|(stem, text)| (format!("std:{stem}"), text))
}

/// Whether `name` asks for one of the [`topologies`], and not for a path.
pub fn names_topology(name: &str) -> bool {
    name.starts_with("std:")
}

pub fn topology(name: &str) -> Outcome<&'static str> {
    topologies().find(|(known, _)| known == name).map(|(_, text)| text).ok_or_else(|| {
        Diagnostic::error(format!("the library has no topology `{name}`"))
            .suggest(name, topologies().map(|(known, _)| known))
    })
}

pub fn no_topology<'n>(name: &str, known: impl Iterator<Item = &'n String>) -> Diagnostic {
    let error = Diagnostic::error(format!("there is no topology `{name}`"))
        .caused_by(Cause::MistypedOption)
        .suggest(name, known);
    suggest_topology(error, name).or_help(format!("define it with `topology {name} {{ ... }}`, or give a file"))
}

/// Points to the library's topology, if `name` is that of one without its `std:`.
pub fn suggest_topology(error: Diagnostic, name: &str) -> Diagnostic {
    let meant = format!("std:{name}");
    if topology(&meant).is_ok() { error.help(format!("did you mean `{meant}`?")) } else { error }
}

/// The `using` that leaves the choice of an algorithm to the library.
pub const AUTO: &str = "auto";

/// The library functions that implement keywords. They are documented under the keyword, and are not public.
pub const BARRIER: &str = "run_barrier";
pub const SEARCH: &str = "run_search";
pub const UNTIL_TERMINATED: &str = "run_detector";

pub fn syntax_served_by(function: &str) -> Option<&'static str> {
    match function {
        BARRIER => Some("barrier"),
        SEARCH => Some("search"),
        UNTIL_TERMINATED => Some("until terminated"),
        _ => None,
    }
}

/// The name and source of each of the library's files.
pub fn files() -> impl Iterator<Item = (String, &'static str)> {
    in_order(&MODULES, MODULE_ORDER).into_iter().map(|(stem, text)| (format!("std/{stem}.gcs"), text))
}

pub fn add_files(sources: &mut Sources) {
    for (name, text) in files() {
        sources.add(name, text.to_string(), true);
    }
}

pub fn parse(sources: &Sources, errors: &mut Vec<Diagnostic>) -> Vec<Item> {
    let mut files = sources.files().iter().filter(|file| file.is_library);
    let mut items = Vec::new();
    // The embedded files come first and never change, and the fuzzer would spend most of its time on them.
    if cfg!(fuzzing) {
        static EMBEDDED: OnceLock<Vec<Item>> = OnceLock::new();
        let embedded = Vec::from_iter(files.by_ref().take(in_order(&MODULES, MODULE_ORDER).len()));
        let parse = || embedded.iter().flat_map(|file| syntax::parse_file(file, errors)).collect();
        items.clone_from(EMBEDDED.get_or_init(parse));
    }
    items.extend(files.flat_map(|file| syntax::parse_file(file, errors)));
    items
}

pub fn is_public(sources: &Sources, name: &Name) -> bool {
    !doc_lines(sources, name.span).is_empty() && syntax_served_by(&name.text).is_none()
}

/// The lines that start with `mark` right above the definition whose name is at `name`.
pub fn comment_above<'s>(sources: &'s Sources, name: Span, mark: &str) -> Vec<&'s str> {
    let file = sources.file(name);
    let above = file.text[..file.range(name).start].lines().rev().skip(1);
    let mut lines: Vec<&str> = above.take_while(|line| line.starts_with(mark)).collect();
    lines.reverse();
    lines
}

/// A definition's `##` lines, without their marks.
pub fn doc_lines(sources: &Sources, name: Span) -> Vec<&str> {
    comment_above(sources, name, "##").into_iter().map(|line| line.get("## ".len()..).unwrap_or("")).collect()
}
