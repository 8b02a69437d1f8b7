//! The parser's errors, in the user's words.

use std::convert::Infallible;

use lalrpop_util::ParseError;

use super::habits;
use super::lexer::Spanned;
use super::token::{CLAUSE_WORDS, DECLARATION_WORDS, RESERVED_WORDS, SCHEDULE_WORDS, Token};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::{SourceFile, Span};
use crate::base::units;

/// The diagnostic for a parse error. `None` if the lexer has already reported the mistake.
pub fn explain(
    error: &ParseError<usize, Token, Infallible>,
    tokens: &[Spanned],
    unclosed: Option<Span>,
    file: &SourceFile,
) -> Option<Diagnostic> {
    let ((start, token, end), expected) = match error {
        ParseError::UnrecognizedToken { token, expected } => (token, expected.as_slice()),
        ParseError::ExtraToken { token } => (token, [].as_slice()),
        ParseError::UnrecognizedEof { expected, .. } => return early_end(tokens, expected, unclosed),
        ParseError::InvalidToken { .. } | ParseError::User { .. } => return None,
    };
    // A token without width, other than a line's end, stands in for something whose absence has been reported.
    if *token == Token::Invalid || (start == end && matches!(token, Token::Fixed(_) | Token::Name(_))) {
        return None;
    }
    let span = Span::new(*start, *end);
    let found = match token {
        Token::Newline => "the end of the line".to_string(),
        Token::Quote => "a string".to_string(),
        _ => format!("`{}`", &file.text[file.range(span)]),
    };
    let wanted = summarize(expected);
    let error = Diagnostic::error(format!("expected {wanted}, but found {found}")).at(span);
    let before = &tokens[..tokens.partition_point(|(at, _, _)| at < start)];
    Some(advise(error, before, token, &wanted))
}

pub fn never_closed(bracket: Span) -> Diagnostic {
    let error = Diagnostic::error("this bracket is never closed").at(bracket);
    error.help("add its closing bracket, here or for one inside it")
}

fn early_end(tokens: &[Spanned], expected: &[String], unclosed: Option<Span>) -> Option<Diagnostic> {
    if let Some(bracket) = unclosed {
        return Some(never_closed(bracket));
    }
    let (start, _, end) = tokens.last().filter(|(_, token, _)| *token != Token::Invalid)?;
    let error = Diagnostic::error(format!("expected {}, but the file ends", summarize(expected)));
    Some(error.label(Span::new(*start, *end), "after this"))
}

/// Describes the expected tokens by class, leaving out the operators that could follow any operand.
fn summarize(expected: &[String]) -> String {
    let terminals: Vec<&str> = expected.iter().map(|terminal| terminal.trim_matches('"')).collect();
    let has = |terminal| terminals.contains(&terminal);
    if has("program") {
        return "`program`, `topology`, `fn`, `const`, `param`, `var` or `import`".into();
    } else if has("let") {
        return "a statement".into();
    } else if has("int") {
        return if has("to") { "a value or `to`" } else { "a value" }.into();
    }
    let after_operand = has("*");
    let mut words: Vec<String> = Vec::new();
    for &terminal in &terminals {
        let closes = matches!(terminal, ")" | "]" | "}" | "," | ":" | "{" | "to") || CLAUSE_WORDS.contains(&terminal);
        match terminal {
            "newline" => words.push("the end of the line".into()),
            "name" => words.push("a name".into()),
            "quote" => words.push("a string".into()),
            "end quote" => words.push("a string without `{ }`".into()),
            "end splice" => words.push("`}`".into()),
            "}" if has(";") => {}
            ";" | "invalid" => {}
            _ if after_operand && !closes => {}
            _ => words.push(format!("`{terminal}`")),
        }
    }
    match words.split_last() {
        None => "an operator".into(),
        Some((last, [])) => last.clone(),
        Some((last, rest)) => format!("{} or {last}", rest.join(", ")),
    }
}

/// Adds help text for common mistakes.
fn advise(error: Diagnostic, before: &[Spanned], found: &Token, wanted: &str) -> Diagnostic {
    use Token::{Fixed, Name};
    let line_start = before.iter().rposition(|(_, token, _)| matches!(token, Token::Newline | Fixed(";" | "{")));
    let line: Vec<&Token> = before[line_start.map_or(0, |at| at + 1)..].iter().map(|(_, token, _)| token).collect();
    let previous = line.last().copied().unwrap_or(&Token::Newline);
    let is_comparison = |token: &Token| matches!(token, Fixed("==" | "!=" | "<" | "<=" | ">" | ">="));
    if let Some(help) = foreign_habit(&line, found, wanted) {
        return error.help(help);
    }
    let help = match (previous, found) {
        (Token::Int(_) | Token::Float(_), Name(unit)) if units::unit_names().any(|name| name == *unit) => {
            format!("a unit follows its number with no space, as in `5{unit}`")
        }
        (_, Fixed(word)) if wanted.contains("a name") && RESERVED_WORDS.contains(word) => {
            format!("`{word}` is a reserved word; choose another name")
        }
        (Token::Newline, Fixed("var" | "const")) => "inside a block, declare a variable with `let`".into(),
        (_, Fixed(word @ ("program" | "topology" | "param" | "import"))) => {
            format!("`{word}` stands at the top level of a file; is a `}}` missing before it?")
        }
        (_, Fixed(word @ ("send" | "recv" | "compute" | "sleep" | "barrier"))) if !previous.ends_operand() => {
            format!("put the operation in parentheses: `({word} ...)`")
        }
        (Fixed(".."), Fixed("]")) | (Fixed("["), Fixed("..")) => {
            "a slice names both ends, as in `xs[1..len(xs)]`".into()
        }
        (_, Fixed(".." | "..=")) => "put the range in parentheses".into(),
        (Fixed(operator @ ("%" | "//" | "**" | "&" | "|" | "^" | "<<" | ">>")), Fixed("=")) => {
            format!("write `x = x {operator} y`")
        }
        (_, Name("elif" | "elsif")) | (Name("elif" | "elsif"), _) => "write `else if`".into(),
        (Fixed("&"), Fixed("&")) => "write `and`".into(),
        (Fixed("|"), Fixed("|")) => "write `or`".into(),
        (_, Fixed("//")) if line.is_empty() => "comments start with `#`".into(),
        (_, Fixed("=")) if line.iter().any(|token| matches!(token, Fixed("if" | "while" | "assert"))) => {
            "compare with `==`".into()
        }
        (_, Fixed("=")) if wanted == "`:`" => "a field is written `name: value`".into(),
        (_, Token::Newline) if wanted.contains("`{`") => "the `{` belongs on this line".into(),
        (_, Fixed(_)) if wanted != "a value" && line.iter().any(|token| matches!(token, Fixed("recv" | "send"))) => {
            "`send` and `recv` bind loosest; use parentheses, as in `(recv from 0) == none`".into()
        }
        _ if is_comparison(found) && line.iter().any(|token| is_comparison(token)) => {
            "comparisons do not chain; write `a < b and b < c`".into()
        }
        (_, Name(word)) if line.len() > 1 => {
            let keywords = CLAUSE_WORDS.iter().chain(&["to", "in", "else"]);
            let offered: Vec<_> = keywords.filter(|keyword| wanted.contains(&format!("`{keyword}`"))).collect();
            return error.suggest_near(word, offered);
        }
        (Name(word), _) if line.len() == 1 => {
            return error.suggest(word, RESERVED_WORDS.iter().chain(&DECLARATION_WORDS).chain(&SCHEDULE_WORDS));
        }
        _ => return error,
    };
    error.help(help)
}

/// Help text for syntax from other languages. `line` holds the statement's tokens before `found`.
fn foreign_habit(line: &[&Token], found: &Token, wanted: &str) -> Option<&'static str> {
    use Token::{Fixed, Name};
    let send_call = line.windows(2).any(|pair| pair[0].is("send") && pair[1].is("("));
    match (line, found) {
        ([.., Fixed(word @ ("recv" | "barrier"))], Fixed("(")) => habits::form(word),
        (_, Fixed(",")) if send_call && wanted == "`)`" => habits::form("send"),
        ([Fixed("send"), ..], Token::Newline | Fixed("}" | ";")) if wanted == "`to`" => habits::form("send"),
        ([Name(word)], Name(_) | Fixed("from")) => habits::advice(word),
        ([Fixed("link"), ..], _) if wanted.contains("`<->`") => habits::form("link"),
        ([], Fixed("/")) => Some("comments start with `#`"),
        ([Fixed("let"), Name("mut")], Name(_)) => Some("leave out `mut`; any variable can be changed"),
        ([.., Fixed("+")], Fixed("+")) => Some("write `x += 1`"),
        ([.., Name("f")], Token::Quote) => Some("leave out the `f`; any string can hold `{values}`"),
        (_, Fixed(":")) if wanted == "`}`" && line.contains(&&Token::Splice) => {
            Some("format a value as in `\"{format(x, digits: 2, width: 8)}\"`")
        }
        (_, Fixed(":")) if wanted == "`{`" => Some("a block stands between `{` and `}`"),
        ([.., Fixed("["), _], Fixed(":")) if wanted == "`]`" => Some("a slice is written as in `xs[1..len(xs)]`"),
        _ => None,
    }
}
