//! What a line editor needs to know about text that is still being typed.

use std::ops::Range;

use lalrpop_util::ParseError;

use super::ast::{Expr, Item, Kind};
use super::token::Token;
use super::{grammar, lexer};

/// Whether more lines have to follow. A block is read to its end even after a mistake, so that it is refused whole.
pub fn is_unfinished(text: &str) -> bool {
    let mut errors = Vec::new();
    let (tokens, _) = lexer::tokenize(text, 0, &mut errors);
    let count = |brace| tokens.iter().filter(|(_, token, _)| token.is(brace)).count();
    count("{") > count("}")
        || errors.is_empty()
            && matches!(grammar::FileParser::new().parse(tokens), Err(ParseError::UnrecognizedEof { .. }))
}

/// How many more brackets of any kind the line opens than it closes.
pub fn opened_brackets(line: &str) -> isize {
    let change = |(_, token, _): &lexer::Spanned| match token {
        Token::Fixed("(" | "[" | "{") => 1,
        Token::Fixed(")" | "]" | "}") => -1,
        _ => 0,
    };
    lexer::tokenize(line, 0, &mut Vec::new()).0.iter().map(change).sum()
}

/// Whether `text` ends in an `if` that an `else` on the next line would continue.
pub fn may_take_else(text: &str) -> bool {
    let items = grammar::FileParser::new().parse(lexer::tokenize(text, 0, &mut Vec::new()).0).unwrap_or_default();
    let Some(Item::Stray(last) | Item::Global { value: last, .. }) = items.last() else { return false };
    let mut found = false;
    last.walk(&mut |inner: &Expr| {
        found |= inner.span.end == last.span.end && matches!(*inner.kind, Kind::If { otherwise: None, .. });
    });
    found
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Keyword,
    Number,
    Text,
    Comment,
    Invalid,
}

/// The byte ranges of `text` to highlight, in order. Names and punctuation are left out.
pub fn classify(text: &str) -> Vec<(Range<usize>, Class)> {
    let (tokens, _) = lexer::tokenize(text, 0, &mut Vec::new());
    let (mut classes, mut done) = (Vec::new(), 0);
    for (start, token, end) in tokens.into_iter().chain([(text.len(), Token::Newline, text.len())]) {
        let Some(skipped) = text.get(done..start) else { continue };
        classes.extend(skipped.find('#').map(|comment| (done + comment..start, Class::Comment)));
        done = end;
        let class = match token {
            Token::Fixed(word) if word.starts_with(char::is_alphabetic) => Class::Keyword,
            Token::Int(_) | Token::Float(_) | Token::Quantity(_) => Class::Number,
            Token::Quote | Token::Text(_) | Token::EndQuote => Class::Text,
            Token::Invalid => Class::Invalid,
            _ => continue,
        };
        classes.push((start..end, class));
    }
    classes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_follow_the_lexer() {
        let text = "send size to 1 size 2kB # \"é\nprint(\"a#{x}\")";
        let found: Vec<_> = classify(text).into_iter().map(|(range, class)| (&text[range], class)).collect();
        let words: Vec<_> = found.iter().filter(|(_, class)| *class == Class::Keyword).map(|it| it.0).collect();
        assert_eq!(words, ["send", "to", "size"]);
        for expected in [("2kB", Class::Number), ("# \"é", Class::Comment), ("a#", Class::Text)] {
            assert!(found.contains(&expected), "{found:?}");
        }
    }
}
