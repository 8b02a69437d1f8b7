//! The cases that a file's comments describe, and whether a run meets them.

use serde_json::Value as Json;

use super::Exit;
use crate::base::diagnostic::{Findings, Severity};
use crate::base::units::Dimension;
use crate::lang::literal::parse_amount;
use crate::ranks::log::Journal;
use crate::tools::expectations::{is_key, key_and_value, marks, misspelt_key};

const RELATIVE_TOLERANCE: f64 = 1e-6;
const MAX_CASES: usize = 100_000;

#[derive(Clone, Default)]
pub struct Case<'t> {
    pub options: String,
    /// The `key: value` lines.
    wanted: Vec<(&'t str, &'t str)>,
    /// The `# expect error:` and `# expect warning:` comments: line, severity and text.
    marks: Vec<(usize, &'static str, &'t str)>,
}

/// The results of a run, to be checked against a [`Case`].
pub struct Observed<'o> {
    pub exit: Exit,
    /// The JSON report. Null if no rank ran.
    pub report: Json,
    pub findings: &'o Findings,
    pub journal: &'o Journal,
}

impl Case<'_> {
    pub fn expects_anything(&self) -> bool {
        !(self.options.is_empty() && self.wanted.is_empty() && self.marks.is_empty())
    }
}

/// The test cases of a file; at least one. Expectations before the first `# run:` apply to all. Cases are generated
/// lazily, since a few lines can expand to more than fit in memory.
pub fn cases(text: &str) -> Result<impl Iterator<Item = Case<'_>> + Clone, String> {
    let (mut common, mut written) = (Case::default(), Vec::<(Variants, Case)>::new());
    for (number, line) in (1..).zip(text.lines()) {
        common.marks.extend(marks(line).map(|(severity, text)| (number, severity, text)));
        let Some((key, value)) = key_and_value(line) else { continue };
        if key == "run" {
            written.push((Variants::of(value.trim())?, Case::default()));
        } else if is_key(key) {
            written.last_mut().map_or(&mut common, |(_, case)| case).wanted.push((key, value));
        } else if let Some(meant) = misspelt_key(key, value) {
            return Err(format!("line {number} is no expectation; did you mean `# {meant}:`?"));
        }
    }
    if written.is_empty() {
        written.push((Variants::of("")?, Case::default()));
    }
    Ok(written.into_iter().flat_map(move |(variants, own)| {
        let case = Case { wanted: [&common.wanted[..], &own.wanted].concat(), ..common.clone() };
        (0..variants.count).map(move |number| Case { options: variants.options(number), ..case.clone() })
    }))
}

/// The brace expansion of a `# run:` line: `-n {2,3}` stands for `-n 2` and `-n 3`.
#[derive(Clone)]
struct Variants<'t> {
    /// The choices for each piece of the options.
    pieces: Vec<Vec<&'t str>>,
    count: usize,
}

impl<'t> Variants<'t> {
    fn of(mut options: &'t str) -> Result<Self, String> {
        let mut pieces = Vec::new();
        while let Some((before, (choices, after))) =
            options.split_once('{').and_then(|(a, b)| Some((a, b.split_once('}')?)))
        {
            pieces.extend([vec![before], choices.split(',').collect()]);
            options = after;
        }
        pieces.push(vec![options]);
        match pieces.iter().map(Vec::len).fold(1, usize::saturating_mul) {
            count @ ..=MAX_CASES => Ok(Variants { pieces, count }),
            _ => Err(format!("a `# run:` may stand for at most {MAX_CASES} cases")),
        }
    }

    /// The options of variant `number`. The last braces vary fastest.
    fn options(&self, number: usize) -> String {
        let mut stride = self.count;
        let choose = |choices: &Vec<&'t str>| {
            stride /= choices.len();
            choices[number / stride % choices.len()]
        };
        self.pieces.iter().map(choose).collect()
    }
}

impl Case<'_> {
    fn values(&self, key: &str) -> impl Iterator<Item = &str> {
        self.wanted.iter().filter(move |(own, _)| *own == key).map(|(_, value)| *value)
    }

    /// Checks the run against this case. The error describes the first unmet expectation.
    pub fn judge(&self, observed: &Observed) -> Result<(), String> {
        let (stderr, exit) = (observed.findings.render(false), observed.exit as u8);
        let expects_error = self.marks.iter().any(|(_, severity, _)| *severity == "error");
        match self.values("exit").last().map(str::trim).or((!expects_error).then_some("0")) {
            Some(wanted) if wanted != exit.to_string() => {
                return Err(format!("the exit status is {exit}, not {wanted}\n{stderr}"));
            }
            _ => self.judge_marks(observed.findings).map_err(|fault| format!("{fault}\n{stderr}"))?,
        }
        if let Some(missing) = self.values("stderr").find(|text| !stderr.contains(text)) {
            return Err(format!("standard error lacks `{missing}`\n{stderr}"));
        }
        let wanted: Vec<&str> = self.values("output").collect();
        let lines = observed.report["output"].as_array().into_iter().flatten();
        let printed: Vec<&str> = lines.filter_map(|line| line["text"].as_str()).collect();
        if !wanted.is_empty() && printed != wanted {
            let same = printed.iter().zip(&wanted).take_while(|(a, b)| a == b).count();
            let [printed, wanted] =
                [printed, wanted].map(|lines| lines.get(same).map_or("nothing".into(), |it| format!("`{it}`")));
            return Err(format!("line {} of the output is {printed}, not {wanted}", same + 1));
        }
        for (key, wanted) in self.wanted.iter().filter(|(key, _)| !matches!(*key, "exit" | "stderr" | "output")) {
            let actual = look_up(&observed.report, key).ok_or_else(|| format!("the report has no `{key}`"))?;
            if !holds(actual, wanted.trim(), dimension_at(key, observed.journal))? {
                return Err(format!("{key} is {actual}, not {wanted}"));
            }
        }
        Ok(())
    }

    /// Each mark needs a diagnostic that points at its line; and if errors are marked, each error needs a mark.
    fn judge_marks(&self, Findings { diagnostics, sources }: &Findings) -> Result<(), String> {
        let meets = |diagnostic: &crate::base::diagnostic::Diagnostic,
                     &(line, severity, text): &(usize, &str, &str)| {
            let is_on_line =
                diagnostic.labels.iter().any(|(span, _)| sources.file(*span).line_and_column(*span).0 == line);
            let mut wording = [&diagnostic.message].into_iter().chain(&diagnostic.help).chain(&diagnostic.notes);
            let says_it =
                wording.any(|it| it.contains(text)) || diagnostic.labels.iter().any(|(_, it)| it.contains(text));
            is_on_line && says_it && diagnostic.severity.title() == severity
        };
        if let Some((line, severity, text)) =
            self.marks.iter().find(|mark| !diagnostics.iter().any(|it| meets(it, mark)))
        {
            return Err(format!("no {severity} at line {line} says `{text}`"));
        }
        let mut errors =
            diagnostics.iter().filter(|diagnostic| matches!(diagnostic.severity, Severity::Error | Severity::Limit));
        match errors.find(|error| !self.marks.iter().any(|mark| meets(error, mark))) {
            Some(error) if self.marks.iter().any(|mark| mark.1 == "error") => {
                Err(format!("unexpected error: {}", error.message))
            }
            _ => Ok(()),
        }
    }
}

/// Follows a dotted path. In a list, a step is an index or an item's name. Names may hold dots themselves.
fn look_up<'j>(json: &'j Json, path: &str) -> Option<&'j Json> {
    let ends = path.match_indices('.').map(|(at, _)| at).chain([path.len()]);
    ends.into_iter().find_map(|end| {
        let inner = match (json, &path[..end]) {
            (Json::Array(items), step) => {
                step.parse().map_or_else(|_| items.iter().find(|it| it["name"] == step), |it: usize| items.get(it))
            }
            (_, step) => json.get(step),
        }?;
        path.get(end + 1..).map_or(Some(inner), |rest| look_up(inner, rest))
    })
}

/// The dimension of the number at this path of the JSON report.
fn dimension_at(path: &str, journal: &Journal) -> Dimension {
    let steps: Vec<&str> = path.split('.').collect();
    match steps[..] {
        ["metrics", ref name @ .., "min" | "mean" | "max" | "sum" | "p50" | "p90" | "p99"] => {
            journal.metrics.tallies.get(&name.join(".")).map_or(Dimension::NUMBER, |tally| tally.dimension)
        }
        ["metrics" | "algorithms", ..] => Dimension::NUMBER,
        ["phases", .., "time" | "start" | "end" | "mean" | "max"] | ["phases", .., "spent", _] => Dimension::TIME,
        ["cost" | "idle_cost"] | ["cost_parts", _] => Dimension::MONEY,
        ["time"] | ["finish" | "spent", _] | ["crashes", _, "time" | "restart"] => Dimension::TIME,
        ["explanation", .., "parts", _] | ["explanation", .., "start" | "end" | "time"] => Dimension::TIME,
        ["explanation", .., last] if last.starts_with("seconds") => Dimension::TIME,
        [.., "bytes"] => Dimension::DATA,
        _ => Dimension::NUMBER,
    }
}

/// Whether `actual` meets `wanted`. A number without a unit is in the base unit of `dimension`, as in the JSON.
fn holds(actual: &Json, wanted: &str, dimension: Dimension) -> Result<bool, String> {
    let actual = match actual {
        Json::String(text) => return Ok(text == wanted),
        Json::Array(items) => items.len() as f64,
        Json::Object(fields) => fields.len() as f64,
        other => match other.as_f64() {
            Some(number) => number,
            None => return Ok(other.to_string().as_str() == wanted),
        },
    };
    let number = |text: &str| {
        let amount = parse_amount(text.trim()).and_then(|value| value.numeric());
        match amount {
            Some((own, amount)) if own == dimension || own == Dimension::NUMBER => Ok(amount),
            Some((own, _)) => Err(format!(
                "`{}` is {}, but the report has {} there",
                text.trim(),
                own.describe(),
                dimension.describe()
            )),
            None => Err(format!("`{wanted}` is not a number, `a .. b`, `< a` or `> a`")),
        }
    };
    Ok(match (wanted.split_at_checked(1), wanted.split_once("..")) {
        (Some(("<", bound)), _) => actual < number(bound)?,
        (Some((">", bound)), _) => actual > number(bound)?,
        (_, Some((low, high))) => (number(low)?..=number(high)?).contains(&actual),
        _ if wanted == "null" => false,
        _ => (actual - number(wanted)?).abs() <= (RELATIVE_TOLERANCE * actual.abs()).max(1e-12),
    })
}
