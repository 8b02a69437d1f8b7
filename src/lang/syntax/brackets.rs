//! Guesses which brackets of an unbalanced text are not closed, and where they were meant to end.
//!
//! Each item of the file is taken alone. While it lacks closing brackets of a kind, an open one of that kind ends before
//! the first line that is indented no further than its own statement.

use super::lexer::{self, Spanned};
use super::token::Token;
use crate::base::source::Span;

const OPENERS: [&str; 3] = ["(", "[", "{"];
const CLOSERS: [&str; 3] = [")", "]", "}"];
const BRACE: usize = 2;

pub struct Unclosed {
    pub bracket: Span,
    pub closer: &'static str,
    /// The end of the last token inside it.
    pub end: usize,
    /// Whether that token is a mistake, such as an unclosed string, which may well have swallowed the closing bracket.
    pub follows_mistake: bool,
}

/// A line with tokens. It is read alone, because an open bracket changes how the lexer reads the lines after it.
struct Line<'s> {
    indentation: usize,
    tokens: Vec<Spanned<'s>>,
}

struct Open {
    kind: usize,
    at: usize,
    /// That of the line on which its statement starts.
    indentation: usize,
}

fn kind_in(brackets: [&str; 3], token: &Token) -> Option<usize> {
    brackets.iter().position(|bracket| token.is(bracket))
}

/// For each kind of bracket, how many more open than close.
fn surplus<'t>(tokens: impl IntoIterator<Item = &'t Spanned<'t>>) -> [isize; 3] {
    let mut counts = [0; 3];
    for (_, token, _) in tokens {
        kind_in(OPENERS, token).into_iter().for_each(|kind| counts[kind] += 1);
        kind_in(CLOSERS, token).into_iter().for_each(|kind| counts[kind] -= 1);
    }
    counts
}

pub fn lack_closers(tokens: &[Spanned]) -> bool {
    surplus(tokens).iter().any(|count| *count > 0)
}

/// Whether the tokens start with something that can stand only at the top level of a file.
pub fn start_item(tokens: &[Spanned]) -> bool {
    let [(_, Token::Fixed(word), _), (_, next, _), ..] = tokens else { return false };
    matches!(
        (*word, next),
        ("fn" | "const" | "param" | "var" | "topology", Token::Name(_))
            | ("program" | "topology", Token::Fixed("{"))
            | ("import", Token::Quote)
    )
}

/// The unclosed brackets of `text`, in the order in which they end.
pub fn unclosed(text: &str, mut offset: usize) -> Vec<Unclosed> {
    let (mut item, mut found) = (Vec::<Line>::new(), Vec::new());
    for text in text.split('\n') {
        let tokens = lexer::tokenize(text, offset, &mut Vec::new()).0;
        if let Some(indentation) = tokens.first().map(|(start, _, _)| start - offset) {
            if start_item(&tokens) && item.first().is_some_and(|first| indentation <= first.indentation) {
                close_in_item(&std::mem::take(&mut item), &mut found);
            }
            item.push(Line { indentation, tokens });
        }
        offset += text.len() + 1;
    }
    close_in_item(&item, &mut found);
    found
}

impl Line<'_> {
    /// Whether the line is the head of a statement or function, and ends in the `{` of its body.
    fn is_head(&self) -> bool {
        matches!(self.tokens[0].1, Token::Fixed("if" | "else" | "for" | "while" | "fn" | "}"))
            && self.tokens.last().is_some_and(|(_, token, _)| token.is("{"))
            && !self.tokens[1..].iter().any(|(_, token, _)| token.is("fn"))
    }
}

fn close_in_item(lines: &[Line], found: &mut Vec<Unclosed>) {
    let mut missing = surplus(lines.iter().flat_map(|line| &line.tokens));
    let (mut open, mut indentation, mut last) = (Vec::<Open>::new(), 0, &(0, Token::Newline, 0));
    let ending = |open: Open, (_, token, end): &Spanned| Unclosed {
        bracket: Span::new(open.at, open.at + 1),
        closer: CLOSERS[open.kind],
        end: *end,
        follows_mistake: *token == Token::Invalid,
    };
    for line in lines {
        for (index, spanned @ (at, token, _)) in line.tokens.iter().enumerate() {
            let closes = kind_in(CLOSERS, token);
            let opens_body = index + 1 == line.tokens.len() && line.is_head();
            let has_ended = |inner: &Open, is_outermost: bool| match closes {
                Some(kind) if kind != inner.kind => true,
                _ if opens_body && inner.kind != BRACE && inner.at >= line.tokens[0].0 => true,
                _ if index > 0 || (is_outermost && inner.kind == BRACE) => false,
                Some(_) => line.indentation < inner.indentation,
                None => line.indentation <= inner.indentation,
            };
            while let depth @ 1.. = open.len()
                && let Some(inner) = open.pop_if(|inner| missing[inner.kind] > 0 && has_ended(inner, depth == 1))
            {
                missing[inner.kind] -= 1;
                found.push(ending(inner, last));
            }
            let goes_on = last.1.continues_line() && kind_in(OPENERS, &last.1).is_none() && !last.1.is(",");
            if index == 0 && !goes_on {
                indentation = line.indentation;
            }
            open.extend(kind_in(OPENERS, token).map(|kind| Open { kind, at: *at, indentation }));
            if let Some(closed) = open.pop_if(|inner| closes == Some(inner.kind)) {
                indentation = closed.indentation;
            }
            last = spanned;
        }
    }
    found.extend(open.into_iter().rev().map(|inner| ending(inner, last)));
}
