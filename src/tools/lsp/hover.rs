//! What is shown for the name, keyword, property or import under the pointer.

use std::ops::Range;

use lsp_types::{Hover, HoverContents, HoverParams};

use super::context::Context;
use super::descriptions::{Describer, Description, markdown, opening_comment};
use super::positions::Lines;
use super::workspace::Workspace;
use super::{Answer, glossary};
use crate::lang::compile::analysis::{Analysis, Declared, Symbol};
use crate::lang::properties;
use crate::lang::syntax::ast::{GlobalKind, METHODS};
use crate::lang::syntax::token::Token;

pub fn hover(workspace: &Workspace, params: HoverParams) -> Answer<Option<Hover>> {
    let (analysis, offset) = workspace.locate(&params.text_document_position_params)?;
    let file = analysis.subject();
    let import = analysis.imports().find(|(path, _)| (path.start as usize..path.end as usize).contains(&offset));
    let found = match (analysis.use_at(offset), import) {
        (Some((span, symbol)), _) => Some((file.range(span), of_symbol(workspace, &analysis, symbol))),
        (_, Some((path, imported))) => Some((file.range(path), opening_comment(imported))),
        _ => of_word(workspace, &file.text, offset - file.start),
    };
    Ok(found.filter(|(_, text)| !text.is_empty()).map(|(bytes, text)| Hover {
        contents: HoverContents::Markup(markdown(text)),
        range: Some(Lines::of(file).range(bytes)),
    }))
}

fn of_symbol(workspace: &Workspace, analysis: &Analysis, symbol: Symbol) -> String {
    let describer = Describer::new(workspace, analysis);
    let Description { mut heading, mut text, .. } = describer.describe(symbol);
    let mut value = String::new();
    if let Symbol::Declared(name) = symbol {
        match describer.declarations.get(name) {
            Declared::Global(GlobalKind::Const | GlobalKind::Param, _) => {
                value = workspace.evaluator.describe(analysis, name);
            }
            Declared::Parameter(Some(owner)) => {
                let owner = describer.describe(Symbol::Declared(owner.span));
                (heading, text) = (owner.heading, format!("`{heading}`: {text}\n\n{}", owner.text));
            }
            _ => {}
        }
    }
    let parts = [format!("```gcs\n{heading}\n```"), value, text];
    Vec::from_iter(parts.iter().map(|part| part.trim_end()).filter(|part| !part.is_empty())).join("\n\n")
}

fn of_word(workspace: &Workspace, text: &str, offset: usize) -> Option<(Range<usize>, String)> {
    let context = Context::at(text, offset)?;
    let said = match *context.token(context.index) {
        Token::Fixed(word) if word.starts_with(char::is_alphabetic) => workspace.glossary.keyword(word)?,
        Token::Name(name) if METHODS.contains(&name) && context.before(context.index, 1).is(".") => {
            glossary::method(name)?
        }
        Token::Name(_) => {
            let property = properties::find(context.declaration()?, context.label(context.index)?).ok()?;
            let rows = glossary::property(property.name).unwrap_or_default();
            format!("`{}` takes {}.\n\n{rows}", property.name, property.describe())
        }
        _ => return None,
    };
    Some((context.bytes(), said))
}
