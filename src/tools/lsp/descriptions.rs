//! What is said about a symbol in a hover, a completion or a signature.

use lsp_types::{CompletionItemKind, Documentation, MarkupContent, MarkupKind};

use super::glossary::body_of;
use super::workspace::Workspace;
use crate::base::diagnostic::clipped;
use crate::base::source::{SourceFile, Span};
use crate::lang::builtins;
use crate::lang::compile::analysis::{Analysis, Declarations, Declared, Symbol};
use crate::lang::syntax::ast::{Function, GlobalKind};
use crate::lang::syntax::lexer;
use crate::tools::manual::builtin_page;

/// The characters of source that a description quotes in one piece.
const LONGEST_QUOTE: usize = 100;
/// Comments are not looked for around longer lines, which keeps it cheap to describe all names of one huge line.
const LONGEST_LINE: usize = 1000;

pub struct Description {
    pub kind: CompletionItemKind,
    /// A line of gcs.
    pub heading: String,
    /// In Markdown.
    pub text: String,
}

pub fn markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}

pub fn documentation(text: String) -> Option<Documentation> {
    (!text.is_empty()).then(|| Documentation::MarkupContent(markdown(text)))
}

pub fn keyword_of(kind: GlobalKind) -> &'static str {
    match kind {
        GlobalKind::Param => "param",
        GlobalKind::Const => "const",
        GlobalKind::Var => "var",
    }
}

/// The start of the code's first line.
pub fn one_line(code: &str) -> String {
    let code = clipped(code, LONGEST_QUOTE);
    code.split_once('\n').map_or(code.clone(), |(first, _)| format!("{} ...", first.trim_end()))
}

/// The code at `span`. A tree has no parentheses, so its spans can leave out those at their ends, which this adds.
fn quote(file: &SourceFile, span: Span) -> String {
    let code = one_line(&file.text[file.range(span)]);
    let (mut depth, mut lowest) = (0isize, 0);
    for (_, token, _) in lexer::tokenize(&code, 0, &mut Vec::new()).0 {
        depth += isize::from(token.is("(")) - isize::from(token.is(")"));
        lowest = lowest.min(depth);
    }
    let left_open = if code.ends_with("...") { 0 } else { depth - lowest };
    format!("{}{code}{}", "(".repeat(lowest.unsigned_abs()), ")".repeat(left_open.unsigned_abs()))
}

/// Each parameter as it is written, with its default.
pub fn parameter_labels(file: &SourceFile, function: &Function) -> Vec<String> {
    let labels =
        function.parameters.iter().map(|(name, default)| match default.as_ref().map(|it| quote(file, it.span)) {
            Some(default) if !default.is_empty() => format!("{} = {default}", name.text),
            _ => name.text.clone(),
        });
    labels.collect()
}

/// The comment in the lines right above the name's, and then the one at the end of its line.
fn comment_of(file: &SourceFile, name: Span) -> String {
    let at = file.range(name).start;
    let near = file.text.ceil_char_boundary(at.saturating_sub(LONGEST_LINE));
    let Some(start) = file.text[near..at].rfind('\n').map(|it| near + it + 1).or((near == 0).then_some(0)) else {
        return String::new();
    };
    let above = file.text[..start].trim_start_matches('\u{feff}').lines().rev().map(str::trim);
    let mut lines: Vec<&str> = above.take_while(|line| line.starts_with('#')).collect();
    lines.reverse();
    let own = file.text[start..file.text.floor_char_boundary(at + LONGEST_LINE)].lines().next().unwrap_or("");
    if own.contains('#') {
        let code = lexer::tokenize(own, 0, &mut Vec::new()).0.last().map_or(0, |(_, _, end)| *end);
        lines.extend(Some(own[code..].trim()).filter(|rest| rest.starts_with('#')));
    }
    without_marks(lines.into_iter())
}

/// The comment with which a file opens.
pub fn opening_comment(file: &SourceFile) -> String {
    without_marks(file.text.trim_start_matches('\u{feff}').lines().take_while(|line| line.starts_with('#')))
}

fn without_marks<'l>(lines: impl Iterator<Item = &'l str>) -> String {
    let lines = lines.map(|line| line.trim_start_matches('#')).map(|line| line.strip_prefix(' ').unwrap_or(line));
    Vec::from_iter(lines).join("\n")
}

pub struct Describer<'a> {
    pub workspace: &'a Workspace,
    pub analysis: &'a Analysis,
    pub declarations: Declarations<'a>,
}

impl<'a> Describer<'a> {
    pub fn new(workspace: &'a Workspace, analysis: &'a Analysis) -> Self {
        Describer { workspace, analysis, declarations: analysis.declarations() }
    }

    pub fn describe(&self, symbol: Symbol) -> Description {
        let (heading, text) = match symbol {
            Symbol::Declared(name) => return self.declared(name),
            Symbol::Builtin(number) => {
                let builtin = builtins::get(number);
                let (heading, text) = (builtin.form.trim_matches('`').into(), body_of(&builtin_page(builtin)));
                return Description { kind: CompletionItemKind::FUNCTION, heading, text };
            }
            Symbol::Rank => ("rank", "This rank's number in the current group, from 0."),
            Symbol::Ranks => ("ranks", "The number of ranks in the current group."),
            Symbol::Any => ("any", "After `from` or `tag`, it lets a `recv` match every sender or tag."),
        };
        Description { kind: CompletionItemKind::CONSTANT, heading: heading.into(), text: text.into() }
    }

    fn declared(&self, span: Span) -> Description {
        let (file, name) = (self.analysis.sources.file(span), self.analysis.sources.text(span));
        let page = self.workspace.glossary.page(name).filter(|_| file.is_library && !self.analysis.is_in_subject(span));
        let comment = || page.map_or_else(|| comment_of(file, span), str::to_string);
        let (kind, heading, text) = match self.declarations.get(span) {
            Declared::Function(function) => {
                let heading = format!("fn {name}({})", parameter_labels(file, function).join(", "));
                (CompletionItemKind::FUNCTION, heading, comment())
            }
            Declared::Global(kind, value) => {
                let heading = format!("{} {name} = {}", keyword_of(kind), quote(file, value.span));
                let is_var = kind == GlobalKind::Var;
                (if is_var { CompletionItemKind::VARIABLE } else { CompletionItemKind::CONSTANT }, heading, comment())
            }
            Declared::Import(path) => {
                let imported = self.analysis.imports().find(|(at, _)| *at == path.span);
                let text = imported.map(|(_, file)| opening_comment(file)).unwrap_or_default();
                (CompletionItemKind::MODULE, format!("import \"{}\" as {name}", path.text), text)
            }
            Declared::Parameter(owner) => {
                let owner = owner.map_or("a function".into(), |owner| format!("`{}`", owner.text));
                (CompletionItemKind::VARIABLE, name.to_string(), format!("A parameter of {owner}."))
            }
            Declared::Variable(Some(value)) => {
                let heading = format!("let {name} = {}", quote(file, value.span));
                (CompletionItemKind::VARIABLE, heading, comment_of(file, span))
            }
            Declared::Variable(None) => (CompletionItemKind::VARIABLE, name.to_string(), "A local variable.".into()),
        };
        Description { kind, heading, text }
    }
}
