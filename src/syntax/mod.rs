//! From text to a tree with spans.

pub mod ast;
mod errors;
mod lexer;
pub mod token;

use crate::diagnostic::Diagnostic;
use crate::source::SourceFile;
use crate::value::{Value, operators};
use token::Token;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar,
    "/gcs.rs"
);

/// The items of a file, as far as they can be parsed. Every mistake is added to `errors`.
pub fn parse_file(file: &SourceFile, errors: &mut Vec<Diagnostic>) -> Vec<ast::Item> {
    let (tokens, unclosed) = lexer::tokenize(&file.text, file.start, errors);
    let mut recovered = Vec::new();
    let parsed = grammar::FileParser::new().parse(&mut recovered, tokens.iter().cloned());
    let mut mistakes: Vec<_> = recovered.into_iter().map(|recovery| recovery.error).collect();
    let items = parsed.unwrap_or_else(|fatal| {
        mistakes.push(fatal);
        Vec::new()
    });
    errors.extend(mistakes.iter().filter_map(|mistake| errors::explain(mistake, &tokens, unclosed, file)));
    items
}

/// `text` as one expression, if it is one.
pub fn parse_expression(text: &str) -> Option<ast::Expr> {
    let (mut errors, mut recovered) = (Vec::new(), Vec::new());
    let (tokens, _) = lexer::tokenize(text.trim(), 0, &mut errors);
    let parsed = grammar::ExprParser::new().parse(&mut recovered, tokens).ok();
    parsed.filter(|_| errors.is_empty() && recovered.is_empty())
}

/// The number or quantity that `text` spells, with its sign, if that is all it does.
pub fn parse_amount(text: &str) -> Option<Value> {
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    if !digits.starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }
    let amount = match lexer::tokenize(digits, 0, &mut Vec::new()).0.as_slice() {
        [(_, _, end)] if *end < digits.len() => return None,
        [(_, Token::Int(int), _)] => Value::Int(*int),
        [(_, Token::Float(float), _)] => Value::Float(*float),
        [(_, Token::Quantity((dimension, amount)), _)] => Value::quantity(*dimension, *amount),
        _ => return None,
    };
    if text.starts_with('-') { operators::negate(&amount).ok() } else { Some(amount) }
}
