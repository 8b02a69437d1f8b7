//! The gaps that are line breaks, starting from the author's.

use std::collections::BTreeSet;

use super::pieces::{Bracket, Code, Role, Separator};

pub struct Breaks<'c> {
    code: &'c Code<'c>,
    gaps: BTreeSet<usize>,
}

impl<'c> Breaks<'c> {
    /// Keeps a break after a comment, an opening bracket, a separator or an operator, and before a clause. Brackets
    /// with a break before one of their items get lines of their own, and so do braces with any break inside.
    pub fn kept(code: &'c Code<'c>) -> Self {
        let last = code.pieces.len() - 1;
        let mut breaks = Breaks { code, gaps: BTreeSet::from([1, last]) };
        let mut has_broken_item = vec![false; last];
        let mut latest = 0;
        for (gap, piece) in code.pieces.iter().enumerate().take(last).skip(1) {
            if breaks.keep(gap) {
                latest = gap;
                has_broken_item[piece.parent] |= code.starts_item(gap);
            }
            if piece.gap.had_break && latest != gap && piece.is_keyword(&["else"]) {
                breaks.open_branches_around(gap);
                latest = if breaks.contains(gap - 1) { gap - 1 } else { latest };
            }
            let opens_up = match piece.role {
                Role::Close(Bracket::Block | Bracket::Record) => latest > piece.partner,
                Role::Close(_) => latest == gap || has_broken_item[piece.partner],
                _ => false,
            };
            if opens_up {
                breaks.open_up(piece.partner);
            }
        }
        breaks
    }

    /// Decides whether the gap is a break, once those before it are decided.
    fn keep(&mut self, gap: usize) -> bool {
        let (before, piece) = (&self.code.pieces[gap - 1], &self.code.pieces[gap]);
        if piece.gap.has_comment || (piece.gap.is_frozen && piece.gap.had_break) {
            self.gaps.insert(gap);
        } else if piece.gap.had_break {
            match (before.role, piece.role) {
                (Role::Open(_), Role::Close(_) | Role::Colon) => {}
                (Role::Open(_) | Role::Infix(_) | Role::Assignment, _) => self.add(gap),
                (_, Role::Clause | Role::Close(Bracket::Block)) => self.add(gap),
                (_, Role::Infix(_)) => self.add(gap + 1),
                _ if piece.gap.separator.is_some() => self.add(gap),
                _ => {}
            }
        } else if piece.parent == 0 && piece.gap.separator == Some(Separator::Statement) {
            self.add(gap);
        }
        self.contains(gap)
    }

    /// An `else` joins its `}`, but its `if` still takes several lines.
    fn open_branches_around(&mut self, keyword: usize) {
        let (code, pieces) = (self.code, &self.code.pieces);
        let next = code.outermost(keyword, pieces.len()).find(|it| pieces[*it].role == Role::Open(Bracket::Block));
        let blocks = [pieces[keyword - 1].partner].into_iter().chain(next);
        blocks.filter(|block| block + 1 < pieces[*block].partner).for_each(|block| self.open_up(block));
    }

    /// Makes the gap a break, unless it is frozen.
    pub fn add(&mut self, gap: usize) {
        if !self.code.pieces[gap].gap.is_frozen {
            self.gaps.insert(gap);
        }
    }

    /// Breaks after an opening bracket and before its partner.
    pub fn open_up(&mut self, opener: usize) {
        self.add(opener + 1);
        self.add(self.code.pieces[opener].partner);
    }

    pub fn contains(&self, gap: usize) -> bool {
        self.gaps.contains(&gap)
    }

    /// The break that ends the line of this piece. None for the end of the file.
    pub fn after(&self, piece: usize) -> Option<usize> {
        self.gaps.range(piece + 1..).next().copied()
    }
}
