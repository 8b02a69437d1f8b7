//! The reference of built-in and library functions, made from their own comments.

use std::fmt::Write;

use indexmap::IndexSet;

use super::catalogue::{Catalogues, OPENMPI};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::source::{Sources, Span};
use crate::lang::builtins;
use crate::lang::library;
use crate::lang::syntax::ast::{Expr, Item, Kind};
use crate::lang::syntax::habits;
use crate::lang::syntax::token::{DECLARATION_WORDS, RESERVED_WORDS};

/// A function or constant of the library.
struct Entry<'l> {
    name: &'l str,
    name_span: Span,
    /// The whole definition, from its `fn` or `const` keyword to its end.
    span: Span,
    code: Vec<&'l Expr>,
}

pub struct Manual {
    sources: Sources,
    items: Vec<Item>,
}

impl Manual {
    pub fn new() -> Manual {
        let mut sources = Sources::default();
        library::add_files(&mut sources);
        let items = library::parse(&sources, &mut Vec::new());
        Manual { sources, items }
    }

    fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.items.iter().filter_map(|item| match item {
            Item::Function { name, function, span } => {
                let code =
                    function.parameters.iter().flat_map(|(_, default)| default).chain([&function.body]).collect();
                Some(Entry { name: &name.text, name_span: name.span, span: *span, code })
            }
            Item::Global { name, value, .. } => {
                let span = Span { start: name.span.start - "const ".len() as u32, ..value.span };
                Some(Entry { name: &name.text, name_span: name.span, span, code: vec![value] })
            }
            _ => None,
        })
    }

    /// The documented entries, each with the name that users know it by.
    fn topics(&self) -> impl Iterator<Item = (&str, Entry<'_>)> {
        let documented = self.entries().filter(|entry| !library::doc_lines(&self.sources, entry.name_span).is_empty());
        documented.map(|entry| (library::syntax_served_by(entry.name).unwrap_or(entry.name), entry))
    }

    fn unknown(&self, name: &str) -> Diagnostic {
        if RESERVED_WORDS.iter().chain(&DECLARATION_WORDS).any(|word| *word == name) {
            let error = Diagnostic::error(format!("`{name}` is a keyword, and not a function"))
                .note("the manual's pages on the language and on topologies describe the keywords");
            return habits::form(name).into_iter().fold(error, Diagnostic::help);
        }
        let known = self.topics().map(|(topic, _)| topic).chain(builtins::all().map(|(_, it)| it.name() as &str));
        let error = Diagnostic::error(format!("nothing is called `{name}`")).suggest_near(name, known);
        let error = habits::advice(name).into_iter().fold(error, Diagnostic::help);
        library::suggest_topology(error, name).or_help("`gcs doc` lists everything")
    }

    fn topic(&self, name: &str) -> Option<(&str, Entry<'_>)> {
        self.topics().find(|(topic, _)| *topic == name || topic.split(' ').any(|word| word == name))
    }

    fn describe(&self, topic: &str, entry: &Entry) -> String {
        let header = self.sources.text(entry.span).split(" {").next().unwrap_or(topic);
        // A long list of parameters has a line for each.
        let header = header.replace(",\n)", ")").replace("(\n  ", "(").replace("\n  ", " ");
        let heading = header.strip_prefix("fn ").filter(|_| topic == entry.name).unwrap_or(topic);
        let lines = library::doc_lines(&self.sources, entry.name_span);
        let (prose, example) =
            lines.split_at(lines.iter().position(|line| line.starts_with("    ")).unwrap_or(lines.len()));
        let mut text = format!("### `{heading}`\n\n{}\n", prose.join("\n").trim_end());
        if !example.is_empty() {
            let code: Vec<&str> = example.iter().map(|line| line.get(4..).unwrap_or("")).collect();
            let _ = writeln!(text, "\n```gcs\n{}\n```", code.join("\n"));
        }
        text
    }

    /// The parsed library. Its spans hold in all [`Sources`] that start with the library's files.
    pub fn items(&self) -> &[Item] {
        &self.items
    }

    /// The name and Markdown of each function of the library, and of each keyword that it serves.
    pub fn pages(&self) -> impl Iterator<Item = (&str, String)> {
        self.topics().map(|(topic, entry)| (topic, self.describe(topic, &entry)))
    }

    /// The names that `using` takes for a function or keyword. They are the keys of the tables that its code names.
    pub fn algorithms(&self, name: &str) -> Vec<String> {
        let mut mentioned = Vec::new();
        for code in self.topic(name).into_iter().flat_map(|(_, entry)| entry.code) {
            code.walk(&mut |expr| mentioned.extend(name_of(expr)));
        }
        if !mentioned.contains(&"using") {
            return Vec::new();
        }
        let catalogues = Catalogues::of(&self.items);
        let (mut own, mut openmpi) = (vec![library::AUTO.to_string()], Vec::new());
        for Entry { name, .. } in self.entries().filter(|entry| mentioned.contains(&entry.name)) {
            let collective = name.strip_prefix(&format!("{OPENMPI}_"));
            match collective.map(|it| catalogues.openmpi_algorithms(it)).filter(|forced| !forced.is_empty()) {
                Some(forced) => {
                    openmpi.push(OPENMPI.to_string());
                    openmpi.extend(forced.iter().map(|name| format!("{OPENMPI}:{name}")));
                }
                None => own.extend(catalogues.in_table(name).into_iter().map(String::from)),
            }
        }
        [own, openmpi].concat()
    }

    /// One function or topology, as Markdown.
    pub fn page(&self, name: &str) -> Outcome<String> {
        if library::names_topology(name) {
            let text = library::topology(name)?;
            let params = text.split("\n\n").nth(1).unwrap_or("");
            return Ok(format!("### `{name}`\n\n{}\n\n```gcs\n{params}\n```\n", description(text)));
        }
        if let Some((topic, entry)) = self.topic(name) {
            return Ok(self.describe(topic, &entry));
        }
        let (_, builtin) =
            builtins::all().find(|(_, builtin)| builtin.name() == name).ok_or_else(|| self.unknown(name))?;
        Ok(builtin_page(builtin))
    }

    /// Everything, as Markdown.
    pub fn reference(&self) -> String {
        let mut text = INTRODUCTION.to_string();
        self.topics().for_each(|(topic, entry)| text.extend(["\n", &self.describe(topic, &entry)]));
        text += TOPOLOGIES;
        for (name, source) in library::topologies() {
            let _ = writeln!(text, "| `{name}` | {} |", description(source));
        }
        text += BUILTINS;
        for (title, table) in builtins::SECTIONS {
            let _ = writeln!(text, "\n### {title}\n\n| function | what it does | flops |\n|---|---|---|");
            table.iter().for_each(|it| text += &format!("| {} | {} | {} |\n", it.form, it.doc, it.cost.describe()));
        }
        text
    }

    /// The code of a library function and of all the private ones that it needs, ready to be copied into a file. For a
    /// library topology, its whole file.
    pub fn source(&self, name: &str) -> Outcome<String> {
        if library::names_topology(name) {
            return library::topology(name).map(str::to_string);
        }
        let Some((_, first)) = self.topic(name) else {
            return Err(match builtins::all().any(|(_, builtin)| builtin.name() == name) {
                true => Diagnostic::error(format!("`{name}` is built in, and has no gcs source"))
                    .help(format!("see `gcs doc {name}`")),
                false => self.unknown(name),
            });
        };
        let public: Vec<&str> = self.topics().map(|(_, entry)| entry.name).collect();
        let mut needed = IndexSet::from([first.name]);
        let (mut texts, mut is_portable) = (Vec::new(), true);
        while let Some(entry) =
            needed.get_index(texts.len()).and_then(|name| self.entries().find(|it| it.name == *name))
        {
            let mut names = Vec::new();
            entry.code.iter().for_each(|code| code.walk(&mut |expr| names.extend(name_of(expr))));
            is_portable &=
                names.iter().all(|name| builtins::private(name).is_none() || self.entries().any(|it| it.name == *name));
            needed
                .extend(self.entries().map(|it| it.name).filter(|name| names.contains(name) && !public.contains(name)));
            let comment = library::comment_above(&self.sources, entry.name_span, "#");
            let lines = comment.into_iter().chain([self.sources.text(entry.span)]);
            let is_openmpi = self.sources.file(entry.span).name.starts_with("std/openmpi");
            texts.push((is_openmpi, lines.flat_map(|line| [line, "\n"]).collect::<String>()));
        }
        let (openmpi, own): (Vec<_>, Vec<_>) = texts.iter().partition(|(is_openmpi, _)| *is_openmpi);
        let heading = (!openmpi.is_empty()).then_some(OPENMPI_HEADING);
        let [own, openmpi] = [own, openmpi].map(|texts| texts.into_iter().map(|(_, text)| text.as_str()));
        let warning = (!is_portable).then_some(FOR_READING);
        Ok(warning.into_iter().chain(own).chain(heading).chain(openmpi).collect::<Vec<_>>().join("\n"))
    }
}

pub fn builtin_page(builtin: &builtins::Builtin) -> String {
    format!("### {}\n\n{}\n\nFlops that `measure` charges: {}\n", builtin.form, builtin.doc, builtin.cost.describe())
}

fn description(topology: &str) -> &str {
    topology.lines().next().unwrap_or("").trim_start_matches("## ")
}

fn name_of(expr: &Expr) -> Option<&str> {
    if let Kind::Name(name) = &*expr.kind { Some(name) } else { None }
}

const FOR_READING: &str =
    "# This is for reading: it calls built-ins that only the library has, so a copy will not compile.\n";
const OPENMPI_HEADING: &str = "# ---- The rest serves `using: \"openmpi\"`. ----\n";

const INTRODUCTION: &str = "\
# Library reference

`gcs doc` prints this page, `gcs doc NAME` one entry, and `gcs doc --source NAME` a library function's code.
[Synchronization](synchronization.md) explains `size`, `using` and \"auto\". In the costs, n is the number of ranks,
m the `size`, and L and B the latency and bandwidth between two ranks, under the `flow` model without overheads.
Most collectives also have [Open MPI's algorithms](openmpi.md), as `openmpi` and `openmpi:NAME`.

## Library functions
";

const TOPOLOGIES: &str = "
## Library topologies

`gcs doc std:NAME` lists the params of one, and where their figures come from.
[Topologies](topologies.md#ready-made-topologies) says how to use them.

| name | what it is |
|---|---|
";

const BUILTINS: &str = "
## Built-in functions

`?` marks a parameter that may be left out. The last column is what `measure` charges for a call. With `key`, a
random draw depends on the seed and the key alone, and leaves the caller's stream as it is.
";
