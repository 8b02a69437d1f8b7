//! The call around the cursor, and the parameter that is being given.

use indexmap::IndexMap;
use lsp_types::{ParameterInformation, ParameterLabel, SignatureHelp, SignatureHelpParams, SignatureInformation};

use super::context::{Context, Draft, FILLER, Frame};
use super::descriptions::{Describer, documentation, parameter_labels};
use super::workspace::Workspace;
use super::{Answer, glossary};
use crate::lang::builtins;
use crate::lang::compile::analysis::Symbol;
use crate::lang::compile::method_signature;
use crate::lang::ir::Signature;
use crate::lang::syntax::ast::METHODS;
use crate::lang::syntax::token::Token;

/// A function that is known before the run.
pub struct Callee {
    pub name: String,
    /// Each one's name, and how it is written in a signature. The last may be `...`, without a name.
    pub parameters: Vec<(String, String)>,
    pub is_of_library: bool,
    text: String,
}

impl Callee {
    fn built_in(Signature { name, parameters, variadic }: Signature, text: String) -> Callee {
        let written = |(name, optional): (String, bool)| (name.clone(), if optional { name + "?" } else { name });
        let parameters = parameters.into_iter().map(written).chain(variadic.then(|| (String::new(), "...".into())));
        Callee { name, parameters: parameters.collect(), is_of_library: false, text }
    }

    /// The function whose arguments the bracket holds. `names` are those in scope.
    pub fn of(
        frame: &Frame,
        context: &Context,
        names: &IndexMap<String, Symbol>,
        describer: &Describer,
    ) -> Option<Callee> {
        let (analysis, declarations) = (describer.analysis, &describer.declarations);
        let symbol = match [3, 2, 1, 0].map(|distance| context.before(frame.opener, distance)) {
            [_, Token::Fixed("fn"), ..] => return None,
            [owner, Token::Fixed("."), Token::Name(name), Token::Fixed("(")] => {
                let owner = if let Token::Name(owner) = owner { names.get(*owner) } else { None };
                match owner.and_then(|owner| analysis.members(*owner)) {
                    Some(members) => *members.get(*name)?,
                    None if METHODS.contains(name) => {
                        return Some(Callee::built_in(method_signature(name), glossary::method(name)?));
                    }
                    None => return None,
                }
            }
            [.., Token::Name(name), Token::Fixed("(")] => *names.get(*name)?,
            _ => return None,
        };
        let symbol = declarations.original(symbol);
        let text = describer.describe(symbol).text;
        match symbol {
            Symbol::Builtin(number) => Some(Callee::built_in(builtins::get(number).signature(), text)),
            Symbol::Declared(name) => {
                let (file, function) = (analysis.sources.file(name), declarations.function(symbol)?);
                let names = function.parameters.iter().map(|(name, _)| name.text.clone());
                let parameters = names.zip(parameter_labels(file, function)).collect();
                Some(Callee {
                    name: analysis.sources.text(name).into(),
                    parameters,
                    is_of_library: file.is_library,
                    text,
                })
            }
            _ => None,
        }
    }

    /// The number of arguments before the cursor's that have no name.
    pub fn positional_before(frame: &Frame, context: &Context) -> usize {
        frame.commas.saturating_sub(context.labels(frame).filter(|(index, _)| *index < frame.part).count())
    }

    /// The index of the parameter that the argument at the cursor is for, if there is one.
    pub fn active(&self, frame: &Frame, context: &Context, cursor: usize) -> Option<usize> {
        let names = || self.parameters.iter().map(|(name, _)| name.as_str());
        if let Some(label) = context.label(frame.part) {
            let filled_at = cursor.checked_sub(context.bytes().start).filter(|_| frame.part == context.index);
            let label = filled_at.map_or(label.to_string(), |at| [&label[..at], &label[at + FILLER.len()..]].concat());
            return names().position(|name| name == label);
        }
        let given: Vec<&str> = context.labels(frame).map(|(_, label)| label).collect();
        let mut free = names().enumerate().skip(Callee::positional_before(frame, context));
        let next = free.find(|(_, name)| !given.contains(name)).map(|(index, _)| index);
        next.or_else(|| names().position(str::is_empty))
    }
}

pub fn help(workspace: &Workspace, params: SignatureHelpParams) -> Answer<Option<SignatureHelp>> {
    let draft = Draft::new(workspace, &params.text_document_position_params)?;
    let Some(context) = draft.context() else { return Ok(None) };
    let is_block = |frame: &Frame| {
        context.token(frame.opener).is("{")
            && !matches!(context.before(frame.opener, 1), Token::Fixed("(" | "[" | "," | ":"))
    };
    let is_call =
        |frame: &&Frame| context.token(frame.opener).is("(") && context.before(frame.opener, 1).ends_operand();
    let Some(frame) = context.frames.iter().rev().take_while(|frame| !is_block(frame)).find(is_call) else {
        return Ok(None);
    };
    let describer = Describer::new(workspace, &draft.analysis);
    let Some(callee) = Callee::of(frame, &context, &draft.analysis.names_in_scope(), &describer) else {
        return Ok(None);
    };

    let written: Vec<&str> = callee.parameters.iter().map(|(_, written)| written.as_str()).collect();
    let width = |text: &str| text.encode_utf16().count() as u32;
    let mut start = width(&callee.name) + width("(");
    let parameters = written.iter().map(|written| {
        let offsets = [start, start + width(written)];
        start = offsets[1] + width(", ");
        let label = match workspace.takes_label_offsets {
            true => ParameterLabel::LabelOffsets(offsets),
            false => ParameterLabel::Simple(written.to_string()),
        };
        ParameterInformation { label, documentation: None }
    });
    // An index past the end marks none, where a missing index would mark the first.
    let active_parameter = Some(callee.active(frame, &context, draft.cursor).unwrap_or(written.len()) as u32);
    let signature = SignatureInformation {
        label: format!("{}({})", callee.name, written.join(", ")),
        documentation: documentation(callee.text.clone()),
        parameters: Some(parameters.collect()),
        active_parameter,
    };
    Ok(Some(SignatureHelp { signatures: vec![signature], active_signature: Some(0), active_parameter }))
}
