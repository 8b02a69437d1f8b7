//! Where the user's files name variables, so that a report can show the values on a line.

use std::ops::Range;

use super::{Address, Bytecode, Reg};
use crate::base::source::Span;

/// What has a variable's value.
#[derive(Clone, Copy, Debug)]
pub enum Holder {
    Register(Reg),
    /// The `x` of `x = f(x)`, whose register holds `none` once the call has taken its value. Numbers stay.
    Moved(Reg),
    /// The slot of a `var`.
    Variable(u32),
    /// The slot of a `const` or `param`.
    Constant(u32),
}

/// Some places that name one variable.
pub struct Mentions {
    pub spans: Vec<Span>,
    pub holder: Holder,
    /// The instructions at which the holder has its value.
    pub live: Range<Address>,
}

impl Bytecode {
    /// The variables that have a value at an instruction and are named on the lines of `span`, in the order of the source.
    pub fn variables_at(&self, address: Address, span: Span) -> Vec<(&str, Holder)> {
        let lines = self.sources.file(span).widened(span);
        let first_on_lines =
            |it: &Mentions| it.spans.iter().filter(|it| (lines.start..lines.end).contains(&it.start)).min().copied();
        let live = self.mentions.iter().filter(|it| it.live.contains(&address));
        let mut found: Vec<_> = live.filter_map(|it| Some((first_on_lines(it)?, it))).collect();
        // Of two variables with one name, the later one hides the other.
        found.sort_by_key(|(span, it)| (self.sources.text(*span), std::cmp::Reverse(it.live.start), *span));
        found.dedup_by_key(|(span, _)| self.sources.text(*span));
        found.sort_by_key(|(span, _)| *span);
        found.into_iter().map(|(span, it)| (self.sources.text(span), it.holder)).collect()
    }
}
