//! Where to split a line that is too long.

use super::breaks::Breaks;
use super::pieces::{Bracket, Code, Piece, Role, Separator};
use super::{INDENT, MAX_INDENT, WIDTH};

/// How many of a line's outermost pieces one decision looks at, so that a long chain takes linear time.
const HORIZON: usize = 256;
/// Brackets up to this wide, such as those of `xs[i + 1]`, stay whole unless the margin runs through them.
const NARROW: usize = 20;
/// Brackets up to this wide always stay whole.
const TINY: usize = 5;
/// The binding of `and`. Only `or` and the comma of an `assert` are looser.
const LOGICAL: u8 = 2;

/// Adds breaks until the line that begins at the piece `start` fits or cannot be split, and gives its end.
pub fn fit(code: &Code, breaks: &mut Breaks, start: usize, indent: usize) -> Option<usize> {
    loop {
        let line = Line { code, pieces: &code.pieces, start, end: breaks.after(start)?, indent };
        if !line.fits_before(line.end) && indent < MAX_INDENT {
            line.split(breaks);
        }
        if breaks.after(start) == Some(line.end) {
            return Some(line.end);
        }
    }
}

struct Line<'c> {
    code: &'c Code<'c>,
    pieces: &'c [Piece<'c>],
    start: usize,
    end: usize,
    indent: usize,
}

impl Line<'_> {
    /// Splits at the best kind of place that the line has. What stays too long is split in a later turn.
    fn split(&self, breaks: &mut Breaks) {
        if self.split_items(breaks) {
            return;
        }
        let operator = self.operator();
        if let Some(gap) = operator.filter(|gap| self.binding(*gap) == Some(0) && self.fits_before(*gap)) {
            breaks.add(gap);
        } else if let Some(block) = self.block() {
            self.open_branches(block, breaks);
        } else if let Some(gap) = operator.filter(|gap| self.is_good_operator(*gap)) {
            breaks.add(gap);
        } else if let Some(opener) = self.widest_bracket() {
            self.open(self.hugged(opener).unwrap_or(opener), breaks);
        } else if let Some(gap) = operator.or_else(|| self.assigned_value()) {
            breaks.add(gap);
        } else if let Some(opener) = self.openers().find(|opener| self.width(*opener) > NARROW) {
            self.open(opener, breaks);
        }
    }

    /// The width of the line from the piece `start` up to a break at `gap`.
    fn width_between(&self, start: usize, gap: usize) -> usize {
        self.pieces[gap - 1].right - self.pieces[start].left + self.code.line_ending(gap).len()
    }

    fn width(&self, opener: usize) -> usize {
        self.pieces[self.pieces[opener].partner].right - self.pieces[opener].left
    }

    fn fits_before(&self, gap: usize) -> bool {
        self.indent + self.width_between(self.start, gap) <= WIDTH
    }

    fn fits_on_next_line(&self, start: usize, gap: usize) -> bool {
        self.indent + INDENT + self.width_between(start, gap) <= WIDTH
    }

    fn outermost(&self) -> impl Iterator<Item = usize> + Clone {
        self.code.outermost(self.start, self.end).take(HORIZON)
    }

    fn gaps(&self) -> impl Iterator<Item = usize> + Clone {
        self.outermost().skip(1).filter(|gap| !self.pieces[*gap].gap.is_frozen)
    }

    /// The brackets that can be opened up.
    fn openers(&self) -> impl Iterator<Item = usize> {
        self.outermost().filter(|&index| {
            let Piece { role: Role::Open(_), partner, .. } = self.pieces[index] else { return false };
            index + 1 < partner.min(self.end) && !self.pieces[index + 1].gap.is_frozen
        })
    }

    /// The last of `gaps` before which the line fits, or else the first.
    fn fullest(&self, mut gaps: impl Iterator<Item = usize> + Clone) -> Option<usize> {
        gaps.clone().take_while(|gap| self.fits_before(*gap)).last().or_else(|| gaps.next())
    }

    /// Splits between statements, or between the items of brackets that are opened up, if the line has several.
    fn split_items(&self, breaks: &mut Breaks) -> bool {
        let separates = |gap: &usize| self.pieces[*gap].starts_next_item();
        let Some(first) = self.gaps().filter(separates).find(|gap| breaks.contains(self.pieces[*gap].parent + 1))
        else {
            return false;
        };
        let parent = self.pieces[first].parent;
        let items = self.code.outermost(first, self.end.min(self.pieces[parent].partner)).filter(separates);
        match self.pieces[parent].role {
            Role::Open(Bracket::PlainList) => breaks.add(self.fullest(items).unwrap_or(first)),
            _ => items.for_each(|gap| breaks.add(gap)),
        }
        true
    }

    /// Opens up brackets, with a line for each item unless they are plain.
    fn open(&self, opener: usize, breaks: &mut Breaks) {
        breaks.open_up(opener);
        if self.pieces[opener].role != Role::Open(Bracket::PlainList) {
            let inside = self.code.outermost(opener + 1, self.pieces[opener].partner);
            inside.filter(|gap| self.pieces[*gap].starts_next_item()).for_each(|gap| breaks.add(gap));
        }
    }

    fn is_block(&self, index: usize) -> bool {
        self.pieces[index].role == Role::Open(Bracket::Block)
    }

    fn has_else(&self, block: usize) -> bool {
        self.pieces[self.pieces[block].partner + 1].is_keyword(&["else"])
    }

    /// The block to open up: the body of the statement, or else the last that starts within the margin. Of the
    /// branches of an `if`, it is the first.
    fn block(&self) -> Option<usize> {
        let first = &self.pieces[self.start];
        let has_body =
            (first.starts_header() || first.is_keyword(&["fn"]) || first.role == Role::Close(Bracket::Block))
                && self.pieces[self.end - 1].role == Role::Close(Bracket::Block);
        let mut is_later_branch = false;
        let blocks = self.openers().filter(|opener| self.is_block(*opener));
        let first_branches = blocks.filter(|block| !std::mem::replace(&mut is_later_branch, self.has_else(*block)));
        first_branches.filter(|block| has_body || self.fits_before(block + 1)).last()
    }

    /// Opens up a block, and the branches that follow it in the line.
    fn open_branches(&self, first: usize, breaks: &mut Breaks) {
        for block in self.code.outermost(first, self.end).filter(|index| self.is_block(*index)) {
            if block + 1 < self.pieces[block].partner.min(self.end) {
                self.open(block, breaks);
            }
            if !self.has_else(block) {
                break;
            }
        }
    }

    /// How tightly the operator before the gap binds, where the comma of an `assert` is 0. A link's two ends stay
    /// together.
    fn binding(&self, gap: usize) -> Option<u8> {
        let is_arrow = matches!(self.pieces[gap - 1].text, "->" | "<->");
        match self.pieces[gap - 1].role {
            Role::Infix(binding) if !is_arrow => Some(binding),
            _ => (self.pieces[gap].gap.separator == Some(Separator::Reason)).then_some(0),
        }
    }

    /// The gap after one of the loosest operators.
    fn operator(&self) -> Option<usize> {
        let loosest = self.gaps().filter_map(|gap| self.binding(gap)).min()?;
        self.fullest(self.gaps().filter(|gap| self.binding(*gap) == Some(loosest)))
    }

    /// Whether a break there reads better than opening up brackets: it parts conditions, or leaves both sides whole.
    fn is_good_operator(&self, gap: usize) -> bool {
        let next = self.gaps().find(|next| *next > gap && self.binding(*next) == self.binding(gap));
        self.binding(gap) <= Some(LOGICAL)
            || (self.fits_before(gap) && self.fits_on_next_line(gap, next.unwrap_or(self.end)))
    }

    /// The gap after `=`, if the value fits on a line of its own.
    fn assigned_value(&self) -> Option<usize> {
        self.gaps().find(|&gap| self.pieces[gap - 1].role == Role::Assignment && self.fits_on_next_line(gap, self.end))
    }

    fn widest_bracket(&self) -> Option<usize> {
        let is_worth_it = |&opener: &usize| {
            let least = if self.fits_before(self.pieces[opener].partner + 1) { NARROW } else { TINY };
            self.fits_before(opener + 1) && self.width(opener) > least
        };
        self.openers().filter(is_worth_it).max_by_key(|opener| self.width(*opener))
    }

    /// What to open up in place of a call's parentheses: the body of a function that is its last argument, or a list
    /// or record that is its only one.
    fn hugged(&self, call: usize) -> Option<usize> {
        let Piece { role: Role::Open(Bracket::Call), partner: end, .. } = self.pieces[call] else { return None };
        let Piece { role: Role::Close(bracket), partner: inner, .. } = self.pieces[end - 1] else { return None };
        let is_hugged = match bracket {
            Bracket::Block => {
                let parameters = &self.pieces[inner - 1];
                parameters.role == Role::Close(Bracket::Call) && self.pieces[parameters.partner - 1].is_keyword(&["fn"])
            }
            Bracket::Record | Bracket::PlainList | Bracket::List | Bracket::Comprehension => inner == call + 1,
            Bracket::Call | Bracket::Single | Bracket::String => false,
        };
        (is_hugged && end < self.end && inner + 2 < end && self.fits_before(inner + 1)).then_some(inner)
    }
}
