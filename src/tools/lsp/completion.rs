//! What may be typed at the cursor. The editor picks those that fit what has been typed so far.

use std::ops::Range;

use indexmap::{IndexMap, IndexSet};
use lsp_types::{CompletionItem, CompletionItemKind as Sort, CompletionParams, CompletionTextEdit, TextEdit};

use super::context::{Context, Draft};
use super::descriptions::{Describer, Description, documentation};
use super::positions::Lines;
use super::signatures::Callee;
use super::workspace::Workspace;
use super::{Answer, glossary};
use crate::base::source::is_source;
use crate::base::units::{self, Dimension};
use crate::lang::compile::analysis::Symbol;
use crate::lang::compile::method_signature;
use crate::lang::syntax::ast::{Declaration, Kind, METHODS};
use crate::lang::syntax::token::{CLAUSE_WORDS, Token, keywords};
use crate::lang::{library, properties};

const ITEM_WORDS: [&str; 7] = ["program", "topology", "fn", "const", "param", "var", "import"];
/// The reserved words that can follow an operand.
const JOINING_WORDS: [&str; 8] = ["to", "in", "and", "or", "not", "else", "for", "if"];

struct Completer<'a> {
    draft: &'a Draft,
    context: Context<'a>,
    describer: Describer<'a>,
    names: IndexMap<String, Symbol>,
}

pub fn complete(workspace: &Workspace, params: CompletionParams) -> Answer<Vec<CompletionItem>> {
    let draft = Draft::new(workspace, &params.text_document_position)?;
    let Some(context) = draft.context() else { return Ok(Vec::new()) };
    let (describer, names) = (Describer::new(workspace, &draft.analysis), draft.analysis.names_in_scope());
    let typed = context.bytes().start..draft.cursor;
    let completer = Completer { draft: &draft, context, describer, names };
    let follows_quote = params.context.is_some_and(|it| it.trigger_character.as_deref() == Some("\""));
    let (replaced, mut items) = match completer.context.token(completer.context.index) {
        Token::Text(_) => (typed, completer.in_string()),
        _ if follows_quote => (typed, Vec::new()),
        Token::Name(_) => (typed, completer.in_code()),
        _ => units_after(&draft.original.text, typed),
    };
    let range = Lines::new(&draft.original.text).range(replaced);
    for (index, item) in items.iter_mut().enumerate() {
        let new_text = item.insert_text.clone().unwrap_or_else(|| item.label.clone());
        item.text_edit = Some(CompletionTextEdit::Edit(TextEdit { range, new_text }));
        item.sort_text = Some(format!("{index:05}"));
    }
    Ok(items)
}

fn item(label: &str, kind: Sort, detail: Option<String>, text: Option<String>) -> CompletionItem {
    let documentation = text.and_then(documentation);
    CompletionItem { label: label.to_string(), kind: Some(kind), detail, documentation, ..CompletionItem::default() }
}

/// The item with a colon after its label, as a named argument or property.
fn labelled(item: CompletionItem) -> CompletionItem {
    CompletionItem { insert_text: Some(format!("{}: ", item.label)), ..item }
}

fn words<'w>(words: impl IntoIterator<Item = &'w str>, kind: Sort) -> Vec<CompletionItem> {
    words.into_iter().map(|word| item(word, kind, None, None)).collect()
}

/// If a number has been typed: the part that is its unit so far, and all units.
fn units_after(text: &str, typed: Range<usize>) -> (Range<usize>, Vec<CompletionItem>) {
    let number = &text[typed.clone()];
    if !number.starts_with(|first: char| first.is_ascii_digit()) || number.starts_with("0x") {
        return (typed, Vec::new());
    }
    let digits = number.trim_end_matches(char::is_alphabetic).len();
    let rates =
        units::unit_names().filter(|unit| units::in_base_units(1.0, unit).is_some_and(|it| it.0 == Dimension::DATA));
    let all: IndexSet<String> =
        units::unit_names().map(String::from).chain(rates.map(|unit| format!("{unit}/s"))).collect();
    let describe = |unit: &str| units::in_base_units(1.0, unit).map(|(dimension, _)| dimension.describe());
    (typed.start + digits..typed.end, all.iter().map(|unit| item(unit, Sort::UNIT, describe(unit), None)).collect())
}

impl Completer<'_> {
    fn in_string(&self) -> Vec<CompletionItem> {
        let Some(quote) = self.context.index.checked_sub(1).filter(|it| *self.context.token(*it) == Token::Quote)
        else {
            return Vec::new();
        };
        if self.context.before(quote, 1).is("import") { self.importable() } else { self.choices(quote) }
    }

    fn in_code(&self) -> Vec<CompletionItem> {
        let (context, index) = (&self.context, self.context.index);
        let (previous, frame) = (context.before(index, 1), context.frames.last());
        let starts_part = frame.is_some_and(|frame| frame.part == index);
        // A name that is being declared: after its keyword, in a pattern, or among parameters.
        let is_new =
            matches!(previous, Token::Fixed("let" | "for" | "fn" | "const" | "param" | "var" | "as" | "topology"))
                || starts_part
                    && frame.is_some_and(|frame| {
                        let [two_back, one_back, bracket] = [2, 1, 0].map(|it| context.before(frame.opener, it));
                        matches!(one_back, Token::Fixed("let" | "for" | "fn")) || two_back.is("fn") && bracket.is("(")
                    });
        match previous {
            _ if is_new => Vec::new(),
            Token::Fixed(".") => self.members(),
            _ if starts_part && let Some(statement) = context.declaration() => self.properties(statement),
            Token::Fixed("host" | "router" | "cluster" | "site") => Vec::new(),
            Token::Fixed("link" | "set" | "traffic" | "<->" | "->") => self.parts_of_network(),
            Token::Fixed(":") if context.before(index, 3).is("link") => self.parts_of_network(),
            Token::Fixed("until") => words(["terminated"], Sort::KEYWORD),
            Token::Newline | Token::Fixed(";") if frame.is_none() => words(ITEM_WORDS, Sort::KEYWORD),
            _ if previous.ends_operand()
                || matches!(previous, Token::Fixed("recv" | "message" | "barrier" | "search" | "terminated")) =>
            {
                words(CLAUSE_WORDS.into_iter().chain(JOINING_WORDS), Sort::KEYWORD)
            }
            _ => {
                let quoted = |choice: CompletionItem| CompletionItem {
                    insert_text: Some(format!("\"{}\"", choice.label)),
                    ..choice
                };
                let mut items: Vec<_> = self.choices(index).into_iter().map(quoted).collect();
                items.extend(self.named_arguments().filter(|_| starts_part).into_iter().flatten());
                items.extend(self.symbols(&self.names));
                items.extend(words(keywords().filter(|word| !self.names.contains_key(*word)), Sort::KEYWORD));
                items
            }
        }
    }

    fn symbols(&self, names: &IndexMap<String, Symbol>) -> Vec<CompletionItem> {
        let described = names.iter().filter(|(name, _)| *name != "_").map(|(name, symbol)| {
            let Description { kind, heading, text } = self.describer.describe(*symbol);
            item(name, kind, Some(heading), Some(text))
        });
        described.collect()
    }

    /// What follows a dot: the names of an imported file, or else the fields that a record was made with, and methods.
    fn members(&self) -> Vec<CompletionItem> {
        let owner = match [3, 2].map(|distance| self.context.before(self.context.index, distance)) {
            [before, Token::Name(owner)] if !before.is(".") => self.names.get(*owner).copied(),
            [_, Token::Int(_)] => return Vec::new(),
            _ => None,
        };
        if let Some(members) = owner.and_then(|owner| self.draft.analysis.members(owner)) {
            return self.symbols(&members);
        }
        let fields = match owner.and_then(|owner| self.describer.declarations.value(owner)).map(|value| &*value.kind) {
            Some(Kind::Record(fields)) => words(fields.iter().map(|(name, _)| name.text.as_str()), Sort::FIELD),
            _ => Vec::new(),
        };
        let method = |name| item(name, Sort::METHOD, Some(method_signature(name).to_string()), glossary::method(name));
        fields.into_iter().chain(METHODS.map(method)).collect()
    }

    /// The labels that the innermost bracket has already.
    fn given(&self) -> Vec<&str> {
        self.context.frames.last().into_iter().flat_map(|frame| self.context.labels(frame)).map(|(_, it)| it).collect()
    }

    /// Leaves out the colon if the name at the cursor has one.
    fn as_label(&self, item: CompletionItem) -> CompletionItem {
        if self.context.label(self.context.index).is_some() { item } else { labelled(item) }
    }

    fn named_arguments(&self) -> Option<Vec<CompletionItem>> {
        let (frame, given) = (self.context.frames.last()?, self.given());
        let callee = Callee::of(frame, &self.context, &self.names, &self.describer)?;
        let free = callee.parameters.iter().skip(Callee::positional_before(frame, &self.context));
        let free = free.filter(|(name, _)| !name.is_empty() && !given.contains(&name.as_str()));
        Some(free.map(|(name, written)| self.as_label(item(name, Sort::FIELD, Some(written.clone()), None))).collect())
    }

    fn properties(&self, statement: Declaration) -> Vec<CompletionItem> {
        let opener = self.context.frames.last().map_or(0, |frame| frame.opener);
        let is_network =
            self.context.before(opener, 2).is("set") && *self.context.before(opener, 1) == Token::Name("network");
        let (given, all) = (self.given(), properties::of(statement).1);
        let free = all.filter(|it| !given.contains(&it.name) && properties::is_of_routing(it.name) == is_network);
        free.map(|it| self.as_label(item(it.name, Sort::PROPERTY, Some(it.describe()), glossary::property(it.name))))
            .collect()
    }

    /// The names that the file's topology statements declare.
    fn parts_of_network(&self) -> Vec<CompletionItem> {
        let context = &self.context;
        let declared =
            (1..context.tokens.len()).filter_map(|index| match (context.before(index, 1), context.token(index)) {
                (Token::Fixed("host" | "router" | "cluster" | "site"), Token::Name(name)) => Some(*name),
                (Token::Fixed("link"), _) if index != context.index => context.label(index),
                _ => None,
            });
        let network = context.before(context.index, 1).is("set").then_some("network");
        words(IndexSet::<_>::from_iter(declared.chain(network)), Sort::REFERENCE)
    }

    /// The strings that the value which starts at `index` may be, if they are few: algorithms, or a property's choices.
    fn choices(&self, index: usize) -> Vec<CompletionItem> {
        let context = &self.context;
        match [2, 1].map(|distance| context.before(index, distance)) {
            [Token::Fixed(keyword), Token::Fixed("using")] => {
                return self.algorithms(if *keyword == "terminated" { "until terminated" } else { keyword });
            }
            [Token::Name(name), Token::Fixed(":")] if let Some(statement) = context.declaration() => {
                let choices = properties::find(statement, name).map_or(&[][..], |property| property.choices());
                return words(choices.iter().copied(), Sort::ENUM_MEMBER);
            }
            _ => {}
        }
        let takes_algorithm = |frame| {
            let callee = Callee::of(frame, context, &self.names, &self.describer).filter(|it| it.is_of_library)?;
            let (parameter, _) = &callee.parameters[callee.active(frame, context, self.draft.cursor)?];
            (parameter == "using").then_some(callee.name)
        };
        let starts_value = matches!(context.before(index, 1), Token::Fixed(":" | ","));
        let callee = context.frames.last().filter(|_| starts_value).and_then(takes_algorithm);
        callee.map_or(Vec::new(), |name| self.algorithms(&name))
    }

    fn algorithms(&self, topic: &str) -> Vec<CompletionItem> {
        let Workspace { manual, glossary, .. } = self.describer.workspace;
        let describe = |name: &String| item(name, Sort::ENUM_MEMBER, None, glossary.algorithm(topic, name));
        manual.algorithms(topic).iter().map(describe).collect()
    }

    /// The sources and folders in the folder that the path names so far, and the library's topologies.
    fn importable(&self) -> Vec<CompletionItem> {
        let (own, typed) =
            (&self.draft.original.path, &self.draft.original.text[self.context.bytes().start..self.draft.cursor]);
        let folder = &typed[..typed.rfind('/').map_or(0, |slash| slash + 1)];
        let entries = own.parent().unwrap_or(own).join(folder).read_dir().into_iter().flatten().flatten();
        let mut items = Vec::from_iter(entries.filter_map(|entry| match (entry.path(), entry.file_name().to_str()?) {
            (path, name) if name.starts_with('.') || path == *own => None,
            (path, name) if path.is_dir() => Some(item(&format!("{folder}{name}/"), Sort::FOLDER, None, None)),
            (path, name) => is_source(&path).then(|| item(&format!("{folder}{name}"), Sort::FILE, None, None)),
        }));
        items.sort_by(|a, b| a.label.cmp(&b.label));
        let page = |name: &str| self.describer.workspace.manual.page(name).ok().map(|page| glossary::body_of(&page));
        let topologies = library::topologies().filter(|_| folder.is_empty());
        items.extend(topologies.map(|(name, _)| item(&name, Sort::MODULE, None, page(&name))));
        items
    }
}
