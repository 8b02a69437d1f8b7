//! Parses a file that is being edited, and keeps as much of it as can be understood.
//!
//! Open brackets are closed, each item is parsed alone, and a broken statement keeps the names that it declares and its
//! body. A file without mistakes gives the same tree as from [`super::parse_file`].

use std::ops::Range;

use super::ast::Item;
use super::lexer::{self, Spanned};
use super::token::Token;
use super::{brackets, errors, parse_tokens, strike_out};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::{SourceFile, Span};

/// Stands for a value that could not be parsed. It has no width, and nothing can declare it.
const HOLE: Token = Token::Name("?");

/// A text with more mistakes is most likely not gcs, and the rest of it is not parsed.
const MOST_MISTAKES: usize = 200;

#[derive(Default)]
pub struct Damage {
    /// An error for each bracket that had to be closed. Unlike other syntax errors, it leaves its line readable.
    pub unclosed: Vec<Diagnostic>,
    /// The code that is not in the tree.
    pub dropped: Vec<Span>,
}

struct Reading<'s> {
    tokens: Vec<Spanned<'s>>,
    closed: Vec<brackets::Unclosed>,
    still_open: Option<Span>,
}

fn read<'s>(whole: &'s str, offset: usize, errors: &mut Vec<Diagnostic>) -> Reading<'s> {
    let text = whole.trim_start_matches('\u{feff}');
    let (offset, earlier_errors) = (offset + whole.len() - text.len(), errors.len());
    let (tokens, still_open) = lexer::tokenize(text, offset, errors);
    if still_open.is_none() && !brackets::lack_closers(&tokens) {
        return Reading { tokens, closed: Vec::new(), still_open };
    }
    errors.truncate(earlier_errors);
    let closed = brackets::unclosed(text, offset);
    let (tokens, still_open) = lexer::tokenize_closing(text, offset, &closed, errors);
    Reading { tokens, closed, still_open }
}

/// The tokens of `text`, with its open brackets closed.
pub fn tokens(text: &str) -> Vec<Spanned<'_>> {
    read(text, 0, &mut Vec::new()).tokens
}

pub fn parse(file: &SourceFile, errors: &mut Vec<Diagnostic>, damage: &mut Damage) -> Vec<Item> {
    let Reading { tokens, closed, still_open } = read(&file.text, file.start, errors);
    damage.unclosed.extend(closed.iter().filter(|it| !it.follows_mistake).map(|it| errors::never_closed(it.bracket)));
    let (mut items, mut rest, earlier_errors) = (Vec::new(), &tokens[..], errors.len());
    while !rest.is_empty() {
        if errors.len() - earlier_errors > MOST_MISTAKES {
            damage.dropped.push(extent_of(rest));
            break;
        }
        let piece;
        (piece, rest) = rest.split_at(length_of_item(rest, file));
        let (extent, mut piece) = (extent_of(piece), piece.to_vec());
        if piece.last().is_some_and(|(_, token, _)| *token != Token::Newline) {
            piece.extend(made_up(extent.end as usize, [Token::Newline]));
        }
        let parsed = parse_tokens(piece, still_open, file, errors, |tokens, statement, mistake| {
            damage.dropped.push(mend(tokens, statement, mistake, file));
        });
        damage.dropped.extend(parsed.is_none().then_some(extent));
        items.extend(parsed.into_iter().flatten());
    }
    items
}

fn extent_of(tokens: &[Spanned]) -> Span {
    Span::new(tokens[0].0, tokens[tokens.len() - 1].2)
}

fn made_up<'s, const N: usize>(at: usize, tokens: [Token<'s>; N]) -> [Spanned<'s>; N] {
    tokens.map(|token| (at, token, at))
}

/// Whether a line break lies between the token at `index` and the one before it.
fn starts_line(tokens: &[Spanned], index: usize, file: &SourceFile) -> bool {
    file.text[file.range(Span::new(tokens[index - 1].2, tokens[index].0))].contains('\n')
}

/// The number of tokens in the first item. One that lacks its end stops before the next.
fn length_of_item(tokens: &[Spanned], file: &SourceFile) -> usize {
    let mut depth = 0usize;
    let ends_before = |&next: &usize| {
        let token = &tokens[next - 1].1;
        depth = (depth + usize::from(token.is("{"))).saturating_sub(token.is("}").into());
        depth == 0
            && (*token == Token::Newline || brackets::start_item(&tokens[next..]) && starts_line(tokens, next, file))
    };
    (1..tokens.len()).find(ends_before).unwrap_or(tokens.len())
}

/// Replaces the statement by something that is nearer to parsing. Returns the code that is lost.
fn mend(tokens: &mut Vec<Spanned>, mut statement: Range<usize>, mistake: usize, file: &SourceFile) -> Span {
    let has_begun = mistake > statement.start;
    // A line that ends in an operator has run into the next statement.
    if has_begun
        && matches!(tokens[mistake].1, Token::Fixed("let" | "for" | "while" | "loop" | "return" | "assert"))
        && starts_line(tokens, mistake, file)
    {
        tokens.splice(mistake..mistake, made_up(tokens[mistake - 1].2, [Token::Newline]));
        statement.end = mistake;
    }
    let old = &tokens[statement.clone()];
    let (head, body) = old.split_at(start_of_body(old).unwrap_or(old.len()));
    match repaired(head, body).filter(|new| has_begun && new != old) {
        Some(new) => {
            let lost = extent_of(head);
            tokens.splice(statement, new);
            lost
        }
        None => {
            let lost = extent_of(old);
            strike_out(tokens, statement);
            lost
        }
    }
}

/// The tokens that lie in exactly `level` brackets, with their indices. A bracket counts as outside itself.
fn at_level<'t, 's>(tokens: &'t [Spanned<'s>], level: isize) -> impl Iterator<Item = (usize, &'t Token<'s>)> {
    let mut depth = 0;
    tokens.iter().map(|(_, token, _)| token).enumerate().filter(move |(_, token)| {
        depth -= isize::from(matches!(token, Token::Fixed(")" | "]" | "}")));
        let is_wanted = depth == level;
        depth += isize::from(matches!(token, Token::Fixed("(" | "[" | "{")));
        is_wanted
    })
}

/// The index of the `{` that ends the head of a function, or of a statement with a body.
fn start_of_body(statement: &[Spanned]) -> Option<usize> {
    let [(_, Token::Fixed(word), _), .., (_, Token::Fixed("}"), _)] = statement else { return None };
    let has_body = matches!(*word, "fn" | "if" | "for" | "while" | "within" | "site" | "at" | "every");
    at_level(statement, 0).find(|(_, token)| has_body && token.is("{")).map(|(index, _)| index)
}

/// A statement that declares the same names and has the same body, with holes for the rest.
fn repaired<'s>(head: &[Spanned<'s>], body: &[Spanned<'s>]) -> Option<Vec<Spanned<'s>>> {
    use Token::{Fixed, Name};
    let end = head.last()?.2;
    Some(match (&head[0].1, head.get(1).map(|(_, token, _)| token)) {
        (Fixed("let" | "const" | "param" | "var"), Some(Name(_))) => {
            [&head[..2], &made_up(end, [Fixed("="), HOLE])].concat()
        }
        (Fixed("fn"), Some(Name(_))) => {
            let mut new = [&head[..2], &made_up(head[1].2, [Fixed("(")])].concat();
            for (index, token) in at_level(head, 1) {
                if matches!((&head[index - 1].1, token), (Fixed("(" | ","), Name(_))) {
                    // With a default for each parameter, no call is blamed for leaving one out.
                    new.push(head[index].clone());
                    new.extend(made_up(head[index].2, [Fixed("="), HOLE, Fixed(",")]));
                }
            }
            let empty = made_up(end, [Fixed("{"), Fixed("}")]);
            [&new[..], &made_up(end, [Fixed(")")]), if body.is_empty() { &empty } else { body }].concat()
        }
        _ if body.is_empty() => return None,
        (Fixed("for"), Some(Name(_))) => [&head[..2], &made_up(end, [Fixed("in"), HOLE]), body].concat(),
        _ => [&made_up(head[0].0, [Fixed("if")])[..], &made_up(end, [HOLE]), body].concat(),
    })
}
