//! The tokens. Those without a pattern are made by the lexer from context.

use logos::Logos;

use crate::base::units::Dimension;

#[derive(Logos, Clone, Debug, PartialEq)]
#[logos(skip r"[ \t\r]+")]
#[logos(skip(r"#[^\n]*", allow_greedy = true))]
pub enum Token<'s> {
    #[regex(r"[\p{XID_Start}_]\p{XID_Continue}*")]
    Name(&'s str),
    /// The digits alone: the lexer reads the unit, and turns both into an `Int`, `Float` or `Quantity`.
    #[regex(r"[0-9][0-9_]*(\.[0-9][0-9_]*)?([eE][+-]?[0-9]+)?|0x[0-9a-fA-F_]+")]
    Digits,
    Int(i64),
    Float(f64),
    Quantity((Dimension, f64)),
    #[token("\"")]
    Quote,
    Text(String),
    EndQuote,
    /// The braces around an expression inside a string.
    Splice,
    EndSplice,
    #[token("\n")]
    Newline,
    /// Punctuation, an operator, or a word in its role as a keyword.
    #[regex(r"[-+*/%&|^<>=(){}\[\],;:.]|\*\*|//|<<|>>|[-+*/<>=!]=|\.\.=?|<->|->")]
    Fixed(&'s str),
    /// Bad input, which the lexer has reported.
    Invalid,
}

/// Words that are never names. This list never grows.
pub const RESERVED_WORDS: [&str; 38] = [
    "and", "assert", "async", "await", "barrier", "break", "compute", "const", "continue", "else", "eureka", "false",
    "fn", "for", "if", "import", "in", "isolated", "let", "loop", "measure", "none", "not", "or", "param", "program",
    "recv", "return", "search", "send", "sleep", "to", "topology", "true", "until", "var", "while", "within",
];

/// Keywords only right after an operand or an operation's name, where no name could stand.
pub const CLAUSE_WORDS: [&str; 8] = ["size", "tag", "timeout", "message", "using", "from", "as", "terminated"];

/// Keywords only at the start of a statement, before a name.
pub const DECLARATION_WORDS: [&str; 7] = ["site", "cluster", "host", "router", "link", "set", "traffic"];

/// Keywords only at the start of a statement, before a space and an operand.
pub const SCHEDULE_WORDS: [&str; 2] = ["at", "every"];

/// Every word that is a keyword in some place.
pub fn keywords<'w>() -> impl Iterator<Item = &'w str> {
    RESERVED_WORDS.into_iter().chain(CLAUSE_WORDS).chain(DECLARATION_WORDS).chain(SCHEDULE_WORDS)
}

impl Token<'_> {
    pub fn is(&self, fixed: &str) -> bool {
        matches!(self, Token::Fixed(text) if *text == fixed)
    }

    pub fn ends_operand(&self) -> bool {
        match self {
            Token::Fixed(text) => matches!(*text, ")" | "]" | "}" | "true" | "false" | "none"),
            _ => {
                matches!(self, Token::Name(_) | Token::Int(_) | Token::Float(_) | Token::Quantity(_) | Token::EndQuote)
            }
        }
    }

    /// Whether a statement goes on in the next line after this token.
    pub fn continues_line(&self) -> bool {
        let Token::Fixed(text) = self else { return false };
        matches!(*text, "and" | "or" | "in") || !text.starts_with(|c: char| c.is_alphabetic() || ")]};".contains(c))
    }
}
