//! Everything about tokens that depends on context: strings, units, newlines and keywords.

use logos::Logos;

use super::brackets::Unclosed;
use super::token::{CLAUSE_WORDS, DECLARATION_WORDS, RESERVED_WORDS, SCHEDULE_WORDS, Token};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::base::units;

pub type Spanned<'s> = (usize, Token<'s>, usize);

struct Lexer<'s, 'e> {
    raw: logos::Lexer<'s, Token<'s>>,
    /// Added to every position, to make it one of [`crate::base::source::Sources`].
    offset: usize,
    tokens: Vec<Spanned<'s>>,
    /// The open brackets and their spans. `"` stands for the `{` of a string interpolation (a splice).
    open: Vec<(char, Span)>,
    errors: &'e mut Vec<Diagnostic>,
}

/// The tokens of `text`, and the innermost bracket that is still open at its end.
pub fn tokenize<'s>(text: &'s str, offset: usize, errors: &mut Vec<Diagnostic>) -> (Vec<Spanned<'s>>, Option<Span>) {
    tokenize_closing(text, offset, &[], errors)
}

/// As [`tokenize`], as if each of the `unclosed` brackets were closed. The tokens that close them have no width.
pub fn tokenize_closing<'s>(
    text: &'s str,
    offset: usize,
    mut unclosed: &[Unclosed],
    errors: &mut Vec<Diagnostic>,
) -> (Vec<Spanned<'s>>, Option<Span>) {
    let mut lexer = Lexer { raw: Token::lexer(text), offset, tokens: Vec::new(), open: Vec::new(), errors };
    while let Some(token) = lexer.raw.next() {
        match token {
            Ok(Token::Name(word)) => lexer.word(word),
            Ok(Token::Digits) => lexer.number(),
            Ok(Token::Quote) => {
                lexer.push(Token::Quote);
                lexer.string();
            }
            Ok(Token::Newline) => lexer.newline(),
            Ok(Token::Fixed(text)) => lexer.punctuation(text),
            _ => lexer.stray_character(),
        }
        while let [first, rest @ ..] = unclosed
            && first.end <= lexer.span().end as usize
        {
            lexer.close(first);
            unclosed = rest;
        }
    }
    (lexer.tokens, lexer.open.pop().map(|(_, span)| span))
}

fn leading_word(text: &str) -> &str {
    &text[..text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len())]
}

/// Soft hyphens, zero-width spaces and joiners, marks of direction, and a byte-order mark inside a text.
fn is_invisible(character: char) -> bool {
    matches!(character, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

impl<'s> Lexer<'s, '_> {
    fn span(&self) -> Span {
        Span::new(self.offset + self.raw.span().start, self.offset + self.raw.span().end)
    }

    fn push(&mut self, token: Token<'s>) {
        let span = self.span();
        self.tokens.push((span.start as usize, token, span.end as usize));
    }

    fn previous(&self) -> Option<&Token<'s>> {
        self.tokens.last().map(|(_, token, _)| token)
    }

    fn innermost(&self) -> Option<char> {
        self.open.last().map(|(bracket, _)| *bracket)
    }

    fn reject(&mut self, error: Diagnostic) {
        self.errors.push(error.at(self.span()));
        self.push(Token::Invalid);
    }

    fn close(&mut self, unclosed: &Unclosed) {
        if let Some(depth) = self.open.iter().rposition(|(_, span)| *span == unclosed.bracket) {
            let end = self.span().end as usize;
            self.open.truncate(depth);
            self.tokens.push((end, Token::Fixed(unclosed.closer), end));
        }
    }

    fn word(&mut self, word: &'s str) {
        while word == "else" && self.previous() == Some(&Token::Newline) {
            self.tokens.pop();
        }
        self.push(if self.is_keyword(word) { Token::Fixed(word) } else { Token::Name(word) });
    }

    fn is_keyword(&self, word: &str) -> bool {
        let previous = self.previous().unwrap_or(&Token::Newline);
        let rest = self.raw.remainder().trim_start_matches([' ', '\t']);
        let is_field = previous.is(".") || (rest.starts_with(':') && matches!(self.innermost(), Some('{' | '(')));
        if is_field {
            return false;
        }
        if CLAUSE_WORDS.contains(&word) {
            let takes_clause =
                matches!(previous, Token::Fixed("recv" | "message" | "barrier" | "search" | "until" | "terminated"));
            return takes_clause || previous.ends_operand();
        }
        let starts_statement = matches!(previous, Token::Newline | Token::Fixed(";" | "{"));
        let next = leading_word(rest);
        let operand_follows = !next.is_empty() && !matches!(next, "in" | "and" | "or" | "not");
        if DECLARATION_WORDS.contains(&word) {
            return starts_statement && operand_follows;
        }
        if SCHEDULE_WORDS.contains(&word) {
            let spaced = rest.len() < self.raw.remainder().len();
            let negative = rest.strip_prefix('-').is_some_and(|after| after.starts_with(char::is_alphanumeric));
            return starts_statement && spaced && (operand_follows || negative || rest.starts_with('('));
        }
        RESERVED_WORDS.contains(&word)
    }

    fn newline(&mut self) {
        if let Some(&('"', splice)) = self.open.last() {
            let error = Diagnostic::error("this `{` inside a string is never closed");
            self.errors.push(error.at(splice).help("end the expression with `}`, or write `\\{` for a plain brace"));
            self.open.pop();
            self.push(Token::Invalid);
        }
        let continued = self.previous().is_none_or(|token| token.continues_line() || *token == Token::Newline);
        if !continued && !matches!(self.innermost(), Some('(' | '[')) {
            self.push(Token::Newline);
        }
    }

    fn punctuation(&mut self, text: &'s str) {
        let opener = match text {
            ")" => '(',
            "]" => '[',
            "}" if self.innermost() == Some('"') => {
                self.open.pop();
                self.push(Token::EndSplice);
                return self.string();
            }
            "}" => '{',
            _ => {
                if let Some(bracket @ ('(' | '[' | '{')) = text.chars().next() {
                    self.open.push((bracket, self.span()));
                }
                return self.push(Token::Fixed(text));
            }
        };
        // A `}` also ends a `(` or `[` left open inside it, so that later lines end their statements again.
        while opener == '{' && matches!(self.innermost(), Some('(' | '[')) {
            self.open.pop();
        }
        if self.innermost() == Some(opener) {
            self.open.pop();
        }
        self.push(Token::Fixed(text));
    }

    fn number(&mut self) {
        let digits = self.raw.slice().replace('_', "");
        let rest = self.raw.remainder();
        let mut length = leading_word(rest).len();
        if length > 0
            && let Some(divisor) = rest[length..].strip_prefix('/').map(leading_word)
            && units::DIVISORS.contains(&divisor)
        {
            length += 1 + divisor.len();
        }
        self.raw.bump(length);
        match number(&digits, &rest[..length]) {
            Ok(token) => self.push(token),
            Err(error) => self.reject(error),
        }
    }

    /// Reads text up to the string's end or its next splice.
    fn string(&mut self) {
        let opening = self.span();
        let start = opening.end as usize;
        let rest = self.raw.remainder();
        let mut text = String::new();
        let mut characters = rest.char_indices();
        let (length, ending) = loop {
            match characters.next() {
                None => break (rest.len(), Token::Invalid),
                Some((at, '\n')) => break (at, Token::Invalid),
                Some((at, '"')) => break (at, Token::EndQuote),
                Some((at, '{')) => break (at, Token::Splice),
                Some((at, '\\')) => match characters.next() {
                    Some((_, 'n')) => text.push('\n'),
                    Some((_, 't')) => text.push('\t'),
                    Some((_, 'r')) => text.push('\r'),
                    Some((_, plain @ ('\\' | '"' | '{' | '}'))) => text.push(plain),
                    None | Some((_, '\n')) => break (at + 1, Token::Invalid),
                    Some((_, other)) => self.errors.push(
                        Diagnostic::error(format!("unknown escape `\\{other}`"))
                            .at(Span::new(start + at, start + at + 1 + other.len_utf8()))
                            .help(r#"the escapes are \n, \r, \t, \\, \", \{ and \}"#),
                    ),
                },
                Some((_, plain)) => text.push(plain),
            }
        };
        let end = start + length;
        self.tokens.push((start, Token::Text(text), end));
        let closer = usize::from(ending != Token::Invalid);
        self.raw.bump(length + closer);
        match ending {
            Token::Splice => self.open.push(('"', Span::new(end, end + 1))),
            Token::Invalid => {
                let (span, help) = match self.open.pop_if(|(bracket, _)| *bracket == '"') {
                    Some((_, splice)) => (splice, "a `{` starts an expression; write `\\{` for a plain brace"),
                    None => (opening, "end it with `\"` on the same line; `\\n` is a line break"),
                };
                self.errors.push(Diagnostic::error("this string is never closed").at(span).help(help));
            }
            _ => {}
        }
        self.tokens.push((end, ending, end + closer));
    }

    fn stray_character(&mut self) {
        let character = self.raw.slice().chars().next().unwrap_or('?');
        let help = match character {
            '!' => "write `not x`, or `a != b`",
            '\'' | '`' => "strings stand between double quotes",
            '“' | '”' | '‘' | '’' | '„' | '«' | '»' => {
                "this is a typographic quote; strings stand between plain `\"`"
            }
            '–' | '—' | '−' | '\u{2010}' | '\u{2011}' => "this is a typographic dash; write a plain `-`",
            '?' => "choose between values with `if condition { a } else { b }`",
            _ if character.is_whitespace() => "this is a special space, such as a no-break space; type a plain one",
            _ if is_invisible(character) => "this character is invisible, and often comes with pasted text; delete it",
            _ => "remove it, or put it in a string or comment",
        };
        let shown = match character.is_control() || character.is_whitespace() || is_invisible(character) {
            true => format!("U+{:04X}", u32::from(character)),
            false => format!("`{character}`"),
        };
        self.reject(Diagnostic::error(format!("unexpected character {shown}")).help(help));
    }
}

fn number<'s>(digits: &str, unit: &str) -> Result<Token<'s>, Diagnostic> {
    let too_large =
        || Diagnostic::error("this number is too large").help("ints end at 2^63 - 1, and floats at 1.8e308");
    let whole = match digits.strip_prefix("0x") {
        Some(hexadecimal) => Some(i64::from_str_radix(hexadecimal, 16)),
        None => (!digits.contains(['.', 'e', 'E'])).then(|| digits.parse()),
    };
    if let (Some(whole), "") = (whole, unit) {
        return whole.map(Token::Int).map_err(|_| too_large());
    }
    let amount = digits.parse::<f64>().ok().filter(|amount| amount.is_finite()).ok_or_else(too_large)?;
    if unit.is_empty() {
        return Ok(Token::Float(amount));
    }
    match units::in_base_units(amount, unit) {
        Some((_, amount)) if amount.is_infinite() => Err(too_large()),
        Some(quantity) => Ok(Token::Quantity(quantity)),
        None => Err(unknown_unit(unit)),
    }
}

fn unknown_unit(unit: &str) -> Diagnostic {
    let (error, above) = (Diagnostic::error(format!("unknown unit `{unit}`")), unit.split('/').next().unwrap_or(unit));
    match units::siblings_of_unknown(above) {
        Some(siblings) => error.help(format!("convert it to one of `{}`", siblings.join("`, `"))),
        None => error
            .suggest(above, units::unit_names())
            .or_help("units are such as ms, MB, Gbps, Gflop and usd; to multiply, write `*`"),
    }
}
