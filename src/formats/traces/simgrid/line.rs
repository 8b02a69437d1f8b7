//! The words of one line, as numbers of each kind, and errors that point at them.

use std::borrow::Cow;
use std::path::Path;

use smallvec::SmallVec;

use crate::base::diagnostic::{Diagnostic, Outcome, clipped, counted};
use crate::base::source::Mark;
use crate::base::units::LARGEST_EXACT;
use crate::formats::input::{self, LONGEST_WORD};
use crate::network::topology::Placement;

/// SimGrid writes this for both `MPI_ANY_SOURCE` and `MPI_PROC_NULL`.
pub const UNDEFINED_RANK: i64 = -333;
/// SimGrid's internal values of `MPI_ANY_SOURCE` and `MPI_PROC_NULL`, which a trace from another tool may have.
pub const ANY_SOURCE: i64 = -555;
pub const NO_RANK: i64 = -666;
const ANY_TAG: i64 = -444;

/// The bytes of each of SimGrid's datatypes, by its number, on a 64-bit machine.
const TYPE_BYTES: [u8; 60] = [
    8, 4, 1, 2, 8, 4, 1, 8, 1, 1, 2, 4, 8, 8, 16, 4, 1, 1, 2, 4, 8, 1, 2, 4, 8, 8, 16, 32, 8, 8, 8, 16, 16, 8, 8, 8,
    16, 16, 4, 4, 8, 16, 8, 16, 16, 4, 2, 4, 8, 16, 32, 1, 8, 16, 32, 0, 0, 1, 8, 8,
];
const DERIVED_TYPE: i64 = -1;

pub struct Line<'l> {
    path: &'l Path,
    pub mark: Mark,
    text: &'l str,
    /// The rank, the action, and its arguments.
    words: SmallVec<[&'l str; 8]>,
    pub ranks: u32,
    /// Whether messages have tags, which they lack in a trace of SimGrid up to 3.19.
    pub has_tags: bool,
}

/// The words of a line, up to any comment.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.trim_start_matches('\u{feff}').split_whitespace().take_while(|word| !word.starts_with('#'))
}

/// An `index` counts the action's arguments, from 0.
impl<'l> Line<'l> {
    /// Splits a line into words. `None` if it is blank or a comment.
    pub fn new(path: &'l Path, mark: Mark, text: &'l str) -> Option<Self> {
        let words: SmallVec<_> = words(text).collect();
        (!words.is_empty()).then_some(Line { path, mark, text, words, ranks: Placement::MAX_RANKS, has_tags: true })
    }

    pub fn in_trace(self, ranks: u32, has_tags: bool) -> Self {
        Line { ranks, has_tags, ..self }
    }

    pub fn rank(&self) -> Outcome<u32> {
        self.words[0].parse().ok().filter(|&rank| rank < self.ranks).ok_or_else(|| {
            let error = Diagnostic::error(format!("`{}` is not the number of a rank", self.shown(0)));
            self.at_rank(error.help("a line is `rank action arguments`, such as `0 compute 1e9`; `#` starts a comment"))
        })
    }

    /// The action's name in lower case.
    pub fn action(&self) -> Cow<'l, str> {
        let word = self.words.get(1).copied().unwrap_or_default();
        if word.bytes().any(|byte| byte.is_ascii_uppercase()) { word.to_ascii_lowercase().into() } else { word.into() }
    }

    pub fn arguments(&self) -> usize {
        self.words.len().saturating_sub(2)
    }

    fn shown(&self, word: usize) -> String {
        self.words.get(word).map_or(String::new(), |word| clipped(word, LONGEST_WORD))
    }

    /// Points the error at the word of that number, or at the end of the last word if there are fewer.
    fn at_word(&self, word: usize, error: Diagnostic) -> Diagnostic {
        let last = self.words[self.words.len() - 1];
        let part = self.words.get(word).copied().unwrap_or(&last[last.len()..]);
        let offset = input::offset_of(part, self.text);
        input::locate(self.path, self.mark.line as usize, self.text, offset, error)
    }

    pub fn at_rank(&self, error: Diagnostic) -> Diagnostic {
        self.at_word(0, error)
    }

    pub fn at_action(&self, error: Diagnostic) -> Diagnostic {
        self.at_word(1, error)
    }

    fn is_not(&self, index: usize, what: &str) -> Diagnostic {
        let word = self.shown(index + 2);
        let error = Diagnostic::error(format!("`{word}` is not {what}"));
        let help = "write numbers with a decimal point and no separators, and put spaces between them";
        self.at_word(index + 2, if word.contains([',', ';', '\'']) { error.help(help) } else { error })
    }

    /// Checks the number of arguments against `form`, in which `[` marks an optional one and `*` one for each rank.
    pub fn expect(&self, form: &str) -> Outcome<()> {
        let width = |name: &str| if name.contains('*') { self.ranks as usize } else { 1 };
        let (least, most) = form.split_ascii_whitespace().fold((0, 0), |(least, most), name| {
            (least + if name.starts_with('[') { 0 } else { width(name) }, most + width(name))
        });
        let (given, action) = (self.arguments(), self.words[1]);
        if (least..=most).contains(&given) {
            return Ok(());
        }
        let wanted = if least == most { counted(most, "argument") } else { format!("{least} to {most} arguments") };
        let mut help = format!("write `{}`", format!("rank {action} {form}").trim_end());
        if form.contains('*') {
            help += &format!(", where * is a number for each of the {}", counted(self.ranks as usize, "rank"));
        }
        if self.has_tags && form.contains(" tag") && given < least {
            help += "; SimGrid up to 3.19 wrote no tags, but one trace cannot mix both forms";
        }
        let error = Diagnostic::error(format!("`{action}` takes {wanted}, not {given}")).help(help);
        Err(self.at_word(2 + given.min(most), error))
    }

    pub fn integer(&self, index: usize) -> Option<i64> {
        self.words.get(index + 2)?.parse().ok()
    }

    fn number(&self, index: usize) -> Option<f64> {
        self.words.get(index + 2)?.parse().ok().filter(|number: &f64| number.is_finite())
    }

    pub fn amount(&self, index: usize, unit: &str) -> Outcome<f64> {
        let amount = self.number(index).filter(|&amount| amount >= 0.0);
        amount.ok_or_else(|| self.is_not(index, &format!("a number of {unit}, such as 2.5 or 1e6")))
    }

    pub fn count(&self, index: usize) -> Outcome<u64> {
        let count =
            self.number(index).filter(|count| (0.0..=LARGEST_EXACT as f64).contains(count) && count.fract() == 0.0);
        count.map(|count| count as u64).ok_or_else(|| self.is_not(index, "a count, such as 1000 or 1e6"))
    }

    /// Checks the numbers that a replay has no use for.
    pub fn skip(&self, indices: std::ops::Range<usize>) -> Outcome<()> {
        let mut given = indices.take_while(|&index| index < self.arguments());
        given.find(|&index| self.number(index).is_none()).map_or(Ok(()), |index| Err(self.is_not(index, "a number")))
    }

    pub fn peer(&self, index: usize) -> Outcome<u32> {
        let rank = self.integer(index).and_then(|rank| u32::try_from(rank).ok()).filter(|&rank| rank < self.ranks);
        rank.ok_or_else(|| {
            self.is_not(index, &format!("one of the trace's ranks, which are 0 to {}", self.ranks - 1))
                .or_help("if the trace has more ranks, give its index file or its folder")
        })
    }

    pub fn root(&self, index: usize) -> Outcome<u32> {
        if index < self.arguments() { self.peer(index) } else { Ok(0) }
    }

    pub fn tag(&self, index: usize) -> Outcome<u32> {
        self.integer(index)
            .and_then(|tag| u32::try_from(tag).ok())
            .ok_or_else(|| self.is_not(index, "a tag of 0 or more"))
    }

    pub fn tag_or_any(&self, index: usize) -> Outcome<Option<u32>> {
        if self.integer(index) == Some(ANY_TAG) { Ok(None) } else { self.tag(index).map(Some) }
    }

    /// The bytes of as many elements as argument `count` says, of the type at `datatype`, or else of `default` bytes.
    pub fn bytes(&self, count: usize, datatype: usize, default: u64) -> Outcome<u64> {
        let count = self.count(count)?;
        if count == 0 { Ok(0) } else { Ok(count * self.element_bytes(datatype, default)?) }
    }

    /// The bytes of one element of the type at `datatype`, or `default` if the line ends before it.
    pub fn element_bytes(&self, datatype: usize, default: u64) -> Outcome<u64> {
        if datatype >= self.arguments() {
            return Ok(default);
        }
        let number = self.integer(datatype);
        if number == Some(DERIVED_TYPE) {
            // The old versions record its count in bytes.
            if !self.has_tags {
                return Ok(1);
            }
            let error = Diagnostic::error("the trace does not say how large this derived datatype is");
            return Err(self.at_word(datatype + 2, error.help("give the count in bytes, and the type 6")));
        }
        let bytes = number.and_then(|number| TYPE_BYTES.get(usize::try_from(number).ok()?));
        let unknown = || self.is_not(datatype, "the number of a datatype, such as 0 for double or 6 for byte");
        Ok(u64::from(*bytes.ok_or_else(unknown)?))
    }
}
