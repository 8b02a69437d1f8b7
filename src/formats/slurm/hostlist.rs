//! Slurm's hostlist expressions, such as `login,rack[1-2]n[01-16,20]`.

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::formats::{check_name, quoted};

/// The most memory for the names of one file, which is enough for a million nodes.
const MOST_BYTES: usize = 64_000_000;
/// The memory that a name takes beside its letters.
const BYTES_A_NAME: usize = 32;

/// Expands the hostlists of one file, and keeps them from filling the memory.
#[derive(Default)]
pub struct Expander {
    bytes: usize,
}

fn malformed(list: &str, problem: &str) -> Diagnostic {
    Diagnostic::error(format!("{} {problem}", quoted(list))).help("write a hostlist as in `node[01-16,20],login`")
}

impl Expander {
    /// The list's names in the order written, with the last brackets counting fastest.
    pub fn expand(&mut self, list: &str) -> Outcome<Vec<String>> {
        let (mut names, mut is_inside) = (Vec::new(), false);
        let ends_pattern = |letter: char| {
            is_inside = letter == '[' || (is_inside && letter != ']');
            !is_inside && (letter == ',' || letter.is_whitespace())
        };
        for pattern in list.split(ends_pattern).filter(|pattern| !pattern.is_empty()) {
            names.extend(self.expand_pattern(pattern)?);
        }
        Ok(names)
    }

    fn expand_pattern(&mut self, pattern: &str) -> Outcome<Vec<String>> {
        let unpaired = || malformed(pattern, "has a bracket without its partner");
        let mut pieces = pattern.split('[');
        let prefix = pieces.next().filter(|prefix| !prefix.contains(']')).ok_or_else(unpaired)?;
        let mut names = vec![self.admit(prefix.to_string())?];
        for piece in pieces {
            let (ranges, suffix) = piece.split_once(']').filter(|(_, it)| !it.contains(']')).ok_or_else(unpaired)?;
            for stem in std::mem::take(&mut names) {
                for range in ranges.split(',').map(str::trim) {
                    let (low, high) = range.split_once('-').unwrap_or((range, range));
                    let bounds = low.parse::<u64>().ok().zip(high.parse().ok()).filter(|(low, high)| low <= high);
                    let (first, last) = bounds.ok_or_else(|| malformed(range, "is no rising range of numbers"))?;
                    // Leading zeros set the width of the whole range.
                    check_name(low)?;
                    for number in first..=last {
                        names.push(self.admit(format!("{stem}{number:0width$}{suffix}", width = low.len()))?);
                    }
                }
            }
        }
        Ok(names)
    }

    /// Counts a name against the limit on memory.
    fn admit(&mut self, name: String) -> Outcome<String> {
        self.bytes += name.len() + BYTES_A_NAME;
        if self.bytes > MOST_BYTES {
            let message = format!("the file's hostlists expand to more than {} MB", MOST_BYTES / 1_000_000);
            return Err(Diagnostic::error(message).help("check the ranges on this line"));
        }
        check_name(&name).map(|()| name)
    }
}
