//! Which comments are expectations, for `gcs test` to read and `gcs fmt` to leave in place.

use crate::lang::literal::parse_amount;

/// The keys of the JSON report that an expectation may start with.
const REPORT_KEYS: &[&str] = &[
    "format",
    "explanation",
    "cost",
    "cost_parts",
    "idle_cost",
    "status",
    "time",
    "ranks",
    "hosts",
    "cores",
    "messages",
    "tolerance",
    "lost_messages",
    "crashes",
    "bytes",
    "spent",
    "phases",
    "metrics",
    "algorithms",
    "diagnostics",
    "finish",
    "links",
];

/// The severity and text of each `# expect error:` and `# expect warning:` in the line.
pub fn marks(line: &str) -> impl Iterator<Item = (&'static str, &str)> {
    let marks = [("error", "# expect error:"), ("warning", "# expect warning:")];
    marks.into_iter().filter_map(|(severity, mark)| Some((severity, line.split_once(mark)?.1.trim())))
}

/// The parts of a line of the form `# key: value`.
pub fn key_and_value(line: &str) -> Option<(&str, &str)> {
    let comment = line.strip_prefix("# ").or_else(|| line.strip_prefix('#'))?;
    // An algorithm's name may hold a colon, as `openmpi:ring` does, and its count holds none.
    let (key, value) =
        if comment.starts_with("algorithms.") { comment.rsplit_once(':') } else { comment.split_once(':') }?;
    // A file may well say `# phases: read, then solve` or `# phase: 2`, which is prose.
    let is_count = || value.trim_start_matches([' ', '<', '>']).split("..").all(|it| it.trim().parse::<u32>().is_ok());
    let is_prose = key == "phase" || (matches!(key, "phases" | "crashes") && !is_count());
    (!is_prose).then(|| (key, value.strip_prefix(' ').unwrap_or(value)))
}

pub fn is_key(key: &str) -> bool {
    matches!(key, "run" | "exit" | "stderr" | "output") || REPORT_KEYS.contains(&key.split('.').next().unwrap_or(key))
}

/// Whether `gcs test` takes the comment for an expectation, or a misspelt one, if it starts a line.
pub fn is_read_at_line_start(comment: &str) -> bool {
    key_and_value(comment).is_some_and(|(key, value)| is_key(key) || misspelt_key(key, value).is_some())
}

/// The expectation key within one typo of `key`, if any. Prose can resemble the short keys, so those match only if
/// `value` is a number.
pub fn misspelt_key(key: &str, value: &str) -> Option<&'static str> {
    let first = key.split('.').next()?.trim();
    let is_near = |known: &&str| strsim::osa_distance(first, known) <= 1;
    let by_number =
        || REPORT_KEYS.iter().copied().chain(["exit"]).find(is_near).filter(|_| parse_amount(value.trim()).is_some());
    let by_name = ["output", "stderr", "status", "expect error", "expect warning"].into_iter().find(is_near);
    by_name.or_else(by_number).filter(|meant| *meant != key)
}
