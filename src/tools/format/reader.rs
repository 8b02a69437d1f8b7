//! Turns the tokens of a file without syntax errors into pieces, and decides the spaces between them.

use unicode_width::UnicodeWidthStr;

use super::pieces::{Bracket, Code, Comment, Gap, Piece, Role, Separator};
use crate::lang::syntax::lexer::{self, Spanned};
use crate::lang::syntax::token::Token;
use crate::tools::expectations;

/// The binary operators that a line may end in, from the loosest to the tightest.
const OPERATORS: [&[&str]; 10] = [
    &["or"],
    &["and"],
    &["==", "!=", "<", "<=", ">", ">=", "in", "->", "<->"],
    &["|"],
    &["^"],
    &["&"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "//", "%"],
    &["**"],
];

#[derive(Default)]
struct Reader<'t> {
    pieces: Vec<Piece<'t>>,
    comments: Vec<Comment<'t>>,
    /// The gap before the next piece, as far as it has been read.
    gap: Gap,
    /// The innermost open bracket.
    parent: usize,
    open_strings: usize,
    /// The first piece of the source's current line.
    line_start: usize,
    /// Whether the next `in` is that of a `for`.
    in_pattern: bool,
    after_operand: bool,
}

pub fn read(text: &str) -> Code<'_> {
    let (tokens, _) = lexer::tokenize(text, 0, &mut Vec::new());
    let mut reader = Reader::default();
    let role = Role::Open(Bracket::Block);
    reader.pieces.push(Piece { text: "", role, gap: Gap::default(), parent: 0, partner: 0, left: 0, right: 0 });
    let (mut rest, mut done) = (&tokens[..], 0);
    while let [(start, token, _), following @ ..] = rest {
        // A piece of a string is three tokens: a quote or brace, the text, and a quote or brace.
        let length = if matches!(token, Token::Quote | Token::EndSplice) { 3 } else { 1 };
        let (_, last, end) = &rest[length - 1];
        rest = &rest[length..];
        if *token == Token::Newline {
            reader.separate(token);
            continue;
        }
        reader.skip(&text[done..*start], done == 0);
        done = *end;
        if token.is(",") || token.is(";") {
            reader.separate(token);
        } else {
            let role = reader.role(token, last, following);
            reader.push(&text[*start..*end], role);
            reader.after_operand = last.ends_operand();
        }
    }
    reader.skip(&text[done..], done == 0);
    reader.push("", Role::Close(Bracket::Block));
    Code { pieces: reader.pieces, comments: reader.comments }
}

impl<'t> Reader<'t> {
    fn innermost(&self) -> Bracket {
        let Role::Open(bracket) = self.pieces[self.parent].role else { unreachable!("a parent is a bracket") };
        bracket
    }

    fn separate(&mut self, token: &Token) {
        self.after_operand = false;
        self.gap.separator = Some(match self.innermost() {
            Bracket::Block if token.is(",") => Separator::Reason,
            Bracket::Block => Separator::Statement,
            _ => Separator::Item,
        });
    }

    /// Reads the white space and comments between two tokens.
    fn skip(&mut self, text: &'t str, starts_file: bool) {
        let mut lines = text.split('\n').enumerate().peekable();
        while let Some((number, line)) = lines.next() {
            let starts_line = number > 0 || starts_file;
            self.gap.had_break |= starts_line;
            match line.find('#') {
                Some(at) => self.comment(&line[at..], starts_line && at == 0),
                None => self.gap.had_blank_line |= starts_line && lines.peek().is_some(),
            }
        }
    }

    fn comment(&mut self, text: &'t str, starts_line: bool) {
        let is_expectation = expectations::is_read_at_line_start(text).then_some(starts_line);
        let follows_code = !self.gap.had_break && self.pieces.len() > 1;
        if follows_code && expectations::marks(text).next().is_some() {
            self.pieces[self.line_start..].iter_mut().for_each(|piece| piece.gap.is_frozen = true);
        }
        // The spaces at the end of an expected output count.
        let padding: &[char] = if is_expectation == Some(true) { &['\r'] } else { &[' ', '\t', '\r'] };
        self.gap.has_comment = true;
        self.comments.push(Comment {
            text: text.trim_end_matches(padding),
            gap: self.pieces.len(),
            follows_code,
            follows_blank_line: std::mem::take(&mut self.gap.had_blank_line),
            is_expectation,
        });
    }

    /// The role of the piece whose tokens go from `first` to `last`.
    fn role(&mut self, first: &Token, last: &Token, following: &[Spanned]) -> Role {
        let text = match (first, last) {
            (Token::Fixed(text), _) => *text,
            (Token::Quote, Token::Splice) => return Role::Open(Bracket::String),
            (Token::EndSplice, Token::Splice) => return Role::BetweenSplices,
            (Token::EndSplice, _) => return Role::Close(Bracket::String),
            _ => return Role::Operand,
        };
        let previous = &self.pieces[self.pieces.len() - 1];
        let is_colon = |ahead: usize| following.get(ahead).is_some_and(|(_, token, _)| token.is(":"));
        match text {
            "{" if is_colon(1) && matches!(following[0].1, Token::Name(_)) => Role::Open(Bracket::Record),
            "{" => Role::Open(Bracket::Block),
            "(" if self.after_operand || previous.is_keyword(&["fn"]) => Role::Open(Bracket::Call),
            "[" if !self.after_operand && !is_colon(0) => Role::Open(Bracket::PlainList),
            "(" | "[" => Role::Open(Bracket::Single),
            ")" | "]" | "}" => Role::Close(self.innermost()),
            "." | ".." | "..=" => Role::Dots,
            ":" => Role::Colon,
            "=" | "+=" | "-=" | "*=" | "/=" => Role::Assignment,
            "-" if !self.after_operand => Role::Sign,
            "true" | "false" | "none" => Role::Operand,
            "for" => {
                self.in_pattern = true;
                if self.innermost() == Bracket::Block { Role::Keyword } else { Role::Clause }
            }
            "in" if std::mem::take(&mut self.in_pattern) => Role::Keyword,
            "if" if self.after_operand || previous.is_keyword(&["recv", "message", "barrier"]) => {
                if self.innermost() == Bracket::Comprehension { Role::Clause } else { Role::Keyword }
            }
            _ => {
                (1..).zip(OPERATORS).find(|(_, all)| all.contains(&text)).map_or(Role::Keyword, |it| Role::Infix(it.0))
            }
        }
    }

    fn push(&mut self, text: &'t str, role: Role) {
        let (index, parent) = (self.pieces.len(), self.parent);
        let previous = &self.pieces[index - 1];
        let mut gap = std::mem::take(&mut self.gap);
        if matches!(role, Role::Close(_)) || matches!(previous.role, Role::Open(_)) {
            gap.separator = None;
        }
        gap.is_spaced = is_spaced(previous.role, role, self.after_operand);
        gap.is_frozen = self.open_strings > 0;
        if gap.had_break {
            self.line_start = index;
        }
        let left = previous.right + gap.inline().len();
        self.pieces.push(Piece { text, role, gap, parent, partner: parent, left, right: left + text.width() });
        match (self.innermost(), role) {
            (_, Role::Clause) => self.pieces[parent].role = Role::Open(Bracket::Comprehension),
            (_, Role::Operand | Role::Sign | Role::Colon | Role::Close(_)) => {}
            (Bracket::PlainList, _) => self.pieces[parent].role = Role::Open(Bracket::List),
            _ => {}
        }
        match role {
            Role::Open(bracket) => {
                self.parent = index;
                self.open_strings += usize::from(bracket == Bracket::String);
            }
            Role::Close(bracket) => {
                self.pieces[parent].partner = index;
                self.parent = self.pieces[parent].parent;
                self.open_strings -= usize::from(bracket == Bracket::String);
            }
            _ => {}
        }
    }
}

fn is_spaced(before: Role, after: Role, after_operand: bool) -> bool {
    use Bracket::{Block, Call, Record, Single};
    match (before, after) {
        (Role::Open(_), Role::Close(_)) => false,
        (Role::Open(Block | Record), _) | (_, Role::Close(Block | Record)) => true,
        (Role::Open(_) | Role::BetweenSplices | Role::Sign | Role::Dots, _) => false,
        (_, Role::Close(_) | Role::BetweenSplices | Role::Dots | Role::Colon | Role::Open(Call)) => false,
        (_, Role::Open(Single)) => !after_operand,
        _ => true,
    }
}
