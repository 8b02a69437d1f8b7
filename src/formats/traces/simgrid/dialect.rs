//! Tells traces with tags from those of SimGrid up to 3.19, which have none.
//!
//! Only the latter have `send peer count` and a bare `wait`, and only the former `send peer tag count type`. A message
//! with three arguments fits both, as `peer count type` and as `peer tag count`.

use std::path::Path;

use super::line::Line;
use crate::base::diagnostic::Diagnostic;

/// The numbers that SimGrid up to 3.19 has for datatypes.
const OLD_TYPES: std::ops::RangeInclusive<i64> = -1..=6;
/// MPI promises no larger tag.
const LARGEST_USUAL_TAG: i64 = 32767;

/// The signs of either dialect in the lines so far.
#[derive(Default)]
pub struct Evidence {
    has_tags: bool,
    lacks_tags: bool,
    /// The largest second argument of the messages that fit both dialects.
    largest_tag: i64,
    /// Whether such a message has 0 as its second argument, which is a common tag and a rare count.
    has_tag_zero: bool,
    /// Whether there is an `init` line. Recorded traces have one, and only the old of those have messages with three
    /// arguments.
    has_init: bool,
}

impl Evidence {
    /// SimGrid's converter starts each file with `# version: 1.0`.
    pub fn see_comment(&mut self, text: &str) {
        self.has_tags |= text.split_whitespace().collect::<String>().to_lowercase().starts_with("#version:1");
    }

    pub fn see(&mut self, line: &Line) {
        if self.has_tags {
            return;
        }
        match (&*line.action(), line.arguments()) {
            ("init", _) => self.has_init = true,
            ("wait" | "test", 0) => self.lacks_tags = true,
            ("wait" | "test" | "sendrecv" | "bsend" | "ibsend", _) => self.has_tags = true,
            ("send" | "isend" | "recv" | "irecv", 2) => self.lacks_tags |= line.count(1).is_ok_and(|count| count > 0),
            ("send" | "isend" | "recv" | "irecv", 3) if line.integer(2).is_some_and(|it| OLD_TYPES.contains(&it)) => {
                match line.integer(1) {
                    Some(..0) => self.has_tags = true,
                    Some(0) => self.has_tag_zero = true,
                    Some(tag) => self.largest_tag = self.largest_tag.max(tag),
                    None => self.lacks_tags |= line.count(1).is_ok(),
                }
            }
            ("send" | "isend" | "recv" | "irecv", 3..) => self.has_tags = true,
            _ => {}
        }
    }

    /// Whether the trace is read with tags, and what its user should know of that choice.
    pub fn verdict(&self, path: &Path) -> (bool, Option<Diagnostic>) {
        let path = path.display();
        let untagged =
            format!("{path} is read as a trace of SimGrid up to 3.19, whose messages are `peer count [type]`");
        let add_version = "if they are `peer tag count`, start the trace with the line `# version: 1.0`";
        if self.has_tags {
            (true, None)
        } else if self.lacks_tags {
            (false, Some(Diagnostic::remark(untagged)))
        } else if self.largest_tag > LARGEST_USUAL_TAG {
            (false, Some(Diagnostic::warning(untagged).help(add_version)))
        } else if self.largest_tag > 0 && (self.has_init || !self.has_tag_zero) {
            let message = format!(
                "the messages of {path} are read as `peer tag count`, so none has more than {} elements, \
                 but they may be the `peer count type` of SimGrid up to 3.19",
                OLD_TYPES.end()
            );
            let help = format!("{add_version}; if not, convert it with SimGrid's simgrid_convert_TI_traces");
            (true, Some(Diagnostic::warning(message).help(help)))
        } else {
            (true, None)
        }
    }
}
