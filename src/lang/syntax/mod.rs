//! From text to a tree with spans.

pub mod ast;
mod brackets;
mod errors;
pub mod habits;
pub mod lexer;
pub mod recovery;
pub mod token;
pub mod typing;

use std::ops::Range;

use lalrpop_util::ParseError;

use crate::base::diagnostic::Diagnostic;
use crate::base::source::{SourceFile, Span};
use token::Token;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar,
    "/gcs.rs"
);

/// Parsing stops after this many mistakes.
const MAX_MISTAKES: usize = 30;

/// The items of a file, as far as they can be parsed. Every mistake is added to `errors`.
///
/// After a mistake, the statement around it is struck out and the file is parsed again. Unlike skipping tokens,
/// that keeps the braces balanced, so that one mistake gives one error.
pub fn parse_file(file: &SourceFile, errors: &mut Vec<Diagnostic>) -> Vec<ast::Item> {
    let (tokens, unclosed) = lexer::tokenize(&file.text, file.start, errors);
    parse_tokens(tokens, unclosed, file, errors, |tokens, statement, _| strike_out(tokens, statement))
        .unwrap_or_default()
}

/// After each mistake, `mend` gets the tokens, the statement around the mistake, and the index of the offending token.
fn parse_tokens<'s>(
    mut tokens: Vec<lexer::Spanned<'s>>,
    unclosed: Option<Span>,
    file: &SourceFile,
    errors: &mut Vec<Diagnostic>,
    mut mend: impl FnMut(&mut Vec<lexer::Spanned<'s>>, Range<usize>, usize),
) -> Option<Vec<ast::Item>> {
    for _ in 0..MAX_MISTAKES {
        let mistake = match grammar::FileParser::new().parse(tokens.iter().cloned()) {
            Ok(items) => return Some(items),
            Err(mistake) => mistake,
        };
        let ParseError::UnrecognizedToken { token: (start, ref found, _), .. } = mistake else {
            errors.extend(errors::explain(&mistake, &tokens, unclosed, file));
            break;
        };
        let first = tokens.partition_point(|(at, _, _)| *at < start);
        // Tokens without width share their place with the next one.
        let position = first + tokens[first..].iter().position(|(_, token, _)| token == found).unwrap_or(0);
        let statement = statement_around(&tokens, position);
        // The lexer has reported an unclosed string, but its `Invalid` token comes only at the string's end.
        let explained_until = if *found == Token::Quote { usize::MAX } else { start };
        if !tokens[statement.clone()].iter().any(|(at, token, _)| *token == Token::Invalid && *at <= explained_until) {
            errors.extend(errors::explain(&mistake, &tokens, unclosed, file));
        }
        mend(&mut tokens, statement, position);
    }
    None
}

fn strike_out(tokens: &mut Vec<lexer::Spanned>, statement: Range<usize>) {
    let struck_out = (tokens[statement.start].0, Token::Invalid, tokens[statement.end - 1].2);
    tokens.splice(statement, [struck_out]);
}

/// The token range of the innermost statement around `position` that is not just one struck-out (`Invalid`) token.
fn statement_around(tokens: &[lexer::Spanned], position: usize) -> Range<usize> {
    /// The number of tokens before the first statement boundary that is not inside nested braces.
    fn reach<'t>(tokens: impl Iterator<Item = &'t lexer::Spanned<'t>>, open: &str, close: &str) -> usize {
        let mut depth = 0;
        let goes_on = |(_, token, _): &&lexer::Spanned| {
            depth += i32::from(token.is(open)) - i32::from(token.is(close));
            depth > 0 || (depth == 0 && *token != Token::Newline && !token.is(";"))
        };
        tokens.take_while(goes_on).count()
    }
    let around = |at: usize| at - reach(tokens[..at].iter().rev(), "}", "{")..at + reach(tokens[at..].iter(), "{", "}");
    let statement = around(position);
    match &tokens[statement.clone()] {
        [] | [(_, Token::Invalid, _)] => {
            // The mistake is inside a record's braces, or is a surplus closing brace.
            let mut depth = 0;
            let opening = tokens[..statement.start].iter().rposition(|(_, token, _)| {
                depth += i32::from(token.is("}")) - i32::from(token.is("{"));
                depth < 0
            });
            opening.map_or(statement.start..tokens.len().min(statement.end + 1), around)
        }
        _ => statement,
    }
}

/// `text` as one expression, if it is one.
pub fn parse_expression(text: &str) -> Option<ast::Expr> {
    let mut errors = Vec::new();
    let (tokens, _) = lexer::tokenize(text.trim(), 0, &mut errors);
    grammar::ExprParser::new().parse(tokens).ok().filter(|_| errors.is_empty())
}

/// The token of `text`, if the whole of it is one unsigned number or quantity.
pub fn parse_number(text: &str) -> Option<Token<'_>> {
    if !text.starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }
    let [(_, token, end)] = lexer::tokenize(text, 0, &mut Vec::new()).0.try_into().ok()?;
    (end >= text.len()).then_some(token)
}
