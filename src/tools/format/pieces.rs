//! A file as the formatter sees it: pieces of code, and the comments between them.
//!
//! A *gap* is what stands between two pieces, and has the index of the piece after it. Commas and semicolons belong to
//! gaps, since they come and go with line breaks.

pub struct Code<'t> {
    /// The first and the last are the empty brackets of a block that holds the whole file.
    pub pieces: Vec<Piece<'t>>,
    pub comments: Vec<Comment<'t>>,
}

/// A token, or the part of a string between its splices.
pub struct Piece<'t> {
    pub text: &'t str,
    pub role: Role,
    pub gap: Gap,
    /// The index of the opening bracket around it.
    pub parent: usize,
    /// For a bracket, the index of the other one.
    pub partner: usize,
    /// The columns at which it would start and end if the file were a single line.
    pub left: usize,
    pub right: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Operand,
    Keyword,
    /// The `for` or `if` of a comprehension.
    Clause,
    /// A unary minus.
    Sign,
    /// A binary operator. A higher number binds tighter.
    Infix(u8),
    Assignment,
    /// `.`, `..` or `..=`, which take no spaces.
    Dots,
    Colon,
    Open(Bracket),
    Close(Bracket),
    BetweenSplices,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Bracket {
    Block,
    Record,
    /// A list, map or pattern that holds only names and literals. Its items fill their lines.
    PlainList,
    List,
    Comprehension,
    /// Arguments or parameters.
    Call,
    /// Parentheses around an expression, an index, or `[:]`.
    Single,
    /// The two ends of a string with splices.
    String,
}

#[derive(Clone, Copy, Default)]
pub struct Gap {
    pub separator: Option<Separator>,
    /// Whether it holds a space if it is no line break.
    pub is_spaced: bool,
    pub had_break: bool,
    /// Whether a blank line stood after its last comment.
    pub had_blank_line: bool,
    pub has_comment: bool,
    /// Whether it has to stay a line break, or none: in a string, or in a line that expects a diagnostic.
    pub is_frozen: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Separator {
    Statement,
    /// Between items, entries, fields or arguments.
    Item,
    /// The comma of an `assert`.
    Reason,
}

pub struct Comment<'t> {
    pub text: &'t str,
    pub gap: usize,
    pub follows_code: bool,
    pub follows_blank_line: bool,
    /// For a comment that `gcs test` would read at the start of a line: whether it stands there.
    pub is_expectation: Option<bool>,
}

impl Gap {
    /// What it holds within a line.
    pub fn inline(&self) -> &'static str {
        match self.separator {
            Some(Separator::Statement) => "; ",
            Some(Separator::Item | Separator::Reason) => ", ",
            None if self.is_spaced => " ",
            None => "",
        }
    }
}

impl Piece<'_> {
    pub fn is_keyword(&self, words: &[&str]) -> bool {
        self.role == Role::Keyword && words.contains(&self.text)
    }

    /// Whether an expression stands between this keyword and its block.
    pub fn starts_header(&self) -> bool {
        self.is_keyword(&["if", "while", "for", "within", "at", "every"])
    }

    /// Whether it starts a statement, item or clause other than the first in its brackets.
    pub fn starts_next_item(&self) -> bool {
        self.role == Role::Clause || matches!(self.gap.separator, Some(Separator::Statement | Separator::Item))
    }
}

impl Code<'_> {
    /// Whether the piece starts a statement, item or clause.
    pub fn starts_item(&self, index: usize) -> bool {
        let piece = &self.pieces[index];
        piece.starts_next_item() || (piece.parent + 1 == index && !matches!(piece.role, Role::Close(_)))
    }

    /// What ends the line if `gap` is a line break.
    pub fn line_ending(&self, gap: usize) -> &'static str {
        let piece = &self.pieces[gap];
        let takes_comma = match (piece.gap.separator, piece.role) {
            // The lexer joins a line that starts with `else` to the one above, even if that is a field's name.
            (Some(Separator::Item), _) => {
                self.pieces[piece.parent].role != Role::Open(Bracket::Record) || piece.text == "else"
            }
            (Some(Separator::Reason), _) => true,
            (_, Role::Close(Bracket::PlainList | Bracket::List | Bracket::Call)) => piece.partner + 1 < gap,
            _ => false,
        };
        if takes_comma { "," } else { "" }
    }

    /// The pieces from `start` to before `end`, without what is inside brackets that open among them.
    pub fn outermost(&self, start: usize, end: usize) -> impl Iterator<Item = usize> + Clone {
        let next = |&index: &usize| match &self.pieces[index] {
            Piece { role: Role::Open(_), partner, .. } => Some(*partner),
            _ => Some(index + 1),
        };
        std::iter::successors(Some(start), next).take_while(move |index| *index < end)
    }

    /// Whether both have the same tokens, separators and comments. If both parse, they then have the same tree.
    pub fn means_the_same_as(&self, other: &Code) -> bool {
        let same_piece = |a: &Piece, b: &Piece| (a.text, a.role, a.gap.separator) == (b.text, b.role, b.gap.separator);
        let same_comment =
            |a: &Comment, b: &Comment| (a.text, a.gap, a.is_expectation) == (b.text, b.gap, b.is_expectation);
        (self.pieces.len(), self.comments.len()) == (other.pieces.len(), other.comments.len())
            && self.pieces.iter().zip(&other.pieces).all(|(a, b)| same_piece(a, b))
            && self.comments.iter().zip(&other.comments).all(|(a, b)| same_comment(a, b))
    }
}
