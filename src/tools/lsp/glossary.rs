//! What the manual says about the library's functions, the keywords and the properties, in Markdown for an editor.

use rustc_hash::FxHashMap;

use crate::tools::manual::Manual;

const ON_KEYWORDS: &[&str] = &[include_str!("../../../docs/language.md"), TOPOLOGIES];
const ON_PROPERTIES: &[&str] = &[
    TOPOLOGIES,
    include_str!("../../../docs/hosts.md"),
    include_str!("../../../docs/costs.md"),
    include_str!("../../../docs/routes.md"),
    include_str!("../../../docs/timing.md"),
];
const TOPOLOGIES: &str = include_str!("../../../docs/topologies.md");

pub struct Glossary {
    /// The entries of `gcs doc` without their headings, by function or keyword.
    pages: FxHashMap<String, String>,
}

impl Glossary {
    pub fn new(manual: &Manual) -> Glossary {
        Glossary { pages: manual.pages().map(|(topic, page)| (topic.to_string(), body_of(&page))).collect() }
    }

    pub fn page(&self, topic: &str) -> Option<&str> {
        self.pages.get(topic).map(String::as_str)
    }

    pub fn algorithm(&self, topic: &str, name: &str) -> Option<String> {
        rows(&[self.page(topic)?], |_| true, name)
    }

    pub fn keyword(&self, word: &str) -> Option<String> {
        let topic = match word {
            "until" | "terminated" => "until terminated",
            "eureka" => "search",
            "else" => "if",
            "break" | "continue" => "loop",
            "to" => "send",
            "message" => "recv",
            "as" => "import",
            _ => word,
        };
        let is_served = matches!(topic, "barrier" | "search" | "until terminated");
        let page = self.page(topic).filter(|_| is_served).map(str::to_string);
        let is_on_syntax = |heading: &str| !is_on_properties(heading) && heading != "operators";
        page.or_else(|| rows(ON_KEYWORDS, is_on_syntax, topic)).or_else(|| paragraph(topic))
    }
}

/// An entry of `gcs doc`, without its heading.
pub fn body_of(page: &str) -> String {
    without_links(page.split_once("\n\n").map_or(page, |(_, body)| body).trim_end())
}

fn is_on_properties(heading: &str) -> bool {
    heading == "property" || heading.starts_with("of a")
}

pub fn property(name: &str) -> Option<String> {
    rows(ON_PROPERTIES, is_on_properties, name)
}

pub fn method(name: &str) -> Option<String> {
    rows(ON_KEYWORDS, |heading| heading == "method", &format!("xs.{name}"))
}

/// Whether some `code` in the Markdown starts with the word.
fn shows(markdown: &str, word: &str) -> bool {
    let goes_on = |rest: &str| rest.starts_with(|next: char| next.is_alphanumeric() || next == '_');
    markdown.split('`').skip(1).step_by(2).any(|code| code.strip_prefix(word).is_some_and(|rest| !goes_on(rest)))
}

/// The rows whose first cell shows the word, as a list. `is_wanted` picks tables by the heading of their first column.
fn rows(pages: &[&str], is_wanted: impl Fn(&str) -> bool, word: &str) -> Option<String> {
    /// A bar inside a cell has a backslash before it, and no space.
    fn cells(row: &str) -> Vec<&str> {
        row.trim_start_matches('|').split_terminator(" |").map(str::trim).collect()
    }
    let mut found = Vec::new();
    for table in pages.iter().flat_map(|page| page.split("\n\n")).filter(|block| block.starts_with('|')) {
        let headings = cells(table.lines().next()?);
        let rows = table.lines().skip(2).take_while(|_| is_wanted(headings[0])).map(cells);
        for row in rows.filter(|row| shows(row[0], word) && !row[0].ends_with("and others")) {
            let filled = headings.iter().zip(&row).skip(1).filter(|(_, cell)| !cell.is_empty());
            let said = filled.map(|(heading, cell)| match *heading {
                "meaning" | "how" | "effect" => cell.to_string(),
                _ => format!("{heading}: {cell}"),
            });
            let owner = if headings[0].starts_with("of a") { format!(" {}", headings[0]) } else { String::new() };
            found.push(format!("- {}{owner}: {}", row[0], Vec::from_iter(said).join("; ")));
        }
    }
    (!found.is_empty()).then(|| without_links(&found.join("\n")))
}

/// The paragraph that starts with the keyword, or that shows it before a block.
fn paragraph(word: &str) -> Option<String> {
    let mut blocks = ON_KEYWORDS[0].split("\n```").step_by(2).flat_map(|prose| prose.split("\n\n")).map(str::trim);
    let introduces = |block: &&str| {
        let mut after_word = block.split('`').skip(1).step_by(2).filter_map(|code| code.strip_prefix(word));
        block.starts_with(&format!("`{word}`")) || after_word.any(|rest| rest.starts_with(' ') && rest.ends_with('}'))
    };
    blocks.find(introduces).map(without_links)
}

/// Keeps only the text of the links between the manual's pages, which an editor could not follow.
fn without_links(markdown: &str) -> String {
    let (mut plain, mut rest) = (String::new(), markdown);
    while let Some((before, after)) = rest.split_once("](") {
        let link = before.rsplit_once('[').zip(after.split_once(')'));
        let link = link.filter(|(_, (target, _))| target.starts_with('#') || target.contains(".md"));
        let ((start, text), (_, after)) = link.unwrap_or(((before, "]("), ("", after)));
        plain.extend([start, text]);
        rest = after;
    }
    plain + rest
}
