//! Numbers with either decimal mark, and with digits in groups.
//!
//! Most have one reading: `1,250.5`, `1 200`, `0,25`. Those like `1,200` and `1.200` have two, which lie a factor of
//! 1000 apart, and only the rest of the file can decide between them.

use std::net::Ipv4Addr;

use crate::base::diagnostic::{Diagnostic, Outcome};

/// The marks that can only group digits: spaces of several widths, apostrophes and the underscore.
const GROUP_MARKS: [char; 8] = [' ', '\u{a0}', '\u{2007}', '\u{2009}', '\u{202f}', '\'', '’', '_'];
const SIGNS: [char; 3] = ['+', '-', '−'];

#[derive(Clone, Copy, PartialEq)]
pub enum DecimalMark {
    Point,
    Comma,
}

impl DecimalMark {
    const BOTH: [DecimalMark; 2] = [DecimalMark::Point, DecimalMark::Comma];

    pub fn name(self) -> &'static str {
        ["point", "comma"][self as usize]
    }

    fn symbol(self) -> char {
        ['.', ','][self as usize]
    }

    /// The number as Rust spells it, if it is well-formed with this as its decimal mark.
    pub fn spell(self, number: &str) -> Option<String> {
        let unsigned = number.strip_prefix(SIGNS).unwrap_or(number);
        let (digits, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
        let (whole, fraction) = digits.split_once(self.symbol()).map_or((digits, None), |(a, b)| (a, Some(b)));
        let sign = if number.starts_with(['-', '−']) { "-" } else { "" };
        let whole = if whole.is_empty() && fraction?.is_empty() { return None } else { ungrouped(whole)? };
        let fraction = fraction.map_or(String::new(), |digits| format!(".{digits}"));
        Some(format!("{sign}{whole}{fraction}{exponent}")).filter(|plain| plain.parse::<f64>().is_ok())
    }

    pub fn read(self, number: &str) -> Option<f64> {
        self.spell(number)?.parse().ok()
    }
}

/// The digits of a whole part without the marks between them, if they are in groups of three, or in the Indian groups
/// of two before the last.
fn ungrouped(whole: &str) -> Option<String> {
    let Some(mark) = whole.chars().find(|it| !it.is_ascii_digit()) else { return Some(whole.to_string()) };
    let groups: Vec<&str> = whole.split(mark).collect();
    let [first, middle @ .., last] = groups.as_slice() else { return None };
    let are_of = |length: usize| (1..=length).contains(&first.len()) && middle.iter().all(|it| it.len() == length);
    let is_mark = GROUP_MARKS.contains(&mark) || ['.', ','].contains(&mark);
    let digits = groups.concat();
    let is_grouped = is_mark && !first.starts_with('0') && last.len() == 3 && (are_of(3) || are_of(2));
    (is_grouped && digits.bytes().all(|it| it.is_ascii_digit())).then_some(digits)
}

/// What looks like a number at the start of `text`, and the rest.
pub fn split(text: &str) -> (&str, &str) {
    let mut previous = None;
    let goes_on = |&(at, letter): &(usize, char)| {
        let (before, rest) = (previous.replace(letter), &text[at + letter.len_utf8()..]);
        let follows_digit = before.is_some_and(|it: char| it.is_ascii_digit());
        let digits = |text: &str| text.bytes().take(4).take_while(u8::is_ascii_digit).count();
        match letter {
            '0'..='9' | '.' | ',' => true,
            'e' | 'E' => follows_digit && digits(rest.strip_prefix(['+', '-']).unwrap_or(rest)) > 0,
            _ if SIGNS.contains(&letter) => matches!(before, None | Some('e' | 'E')),
            _ => GROUP_MARKS.contains(&letter) && follows_digit && digits(rest) == 3,
        }
    };
    let (number, rest) = text.split_at(text.char_indices().take_while(goes_on).map(|(_, it)| it.len_utf8()).sum());
    (number, rest.trim())
}

/// An IPv4 address could pass for a number with points between its groups.
pub fn is_address(text: &str) -> bool {
    text.parse::<Ipv4Addr>().is_ok()
}

/// The number as Rust spells it when read with a decimal point, and when read with a decimal comma.
fn readings(number: &str) -> [Option<String>; 2] {
    DecimalMark::BOTH.map(|mark| mark.spell(number).filter(|_| !is_address(number)))
}

pub fn is_number(text: &str) -> bool {
    readings(text).iter().any(Option::is_some)
}

pub fn has_two_readings(number: &str) -> bool {
    matches!(readings(number), [Some(a), Some(b)] if a != b)
}

/// How one file's numbers with two readings are taken.
#[derive(Clone, Copy)]
pub struct Notation {
    /// The decimal mark by which `1.200` is read, and that for `1,200`. None where the file leaves it open.
    decimal_marks: [Option<DecimalMark>; 2],
    /// Whether the choice of marks rests on a setting or on the file's other numbers, and not on custom alone.
    pub is_certain: bool,
}

impl Notation {
    pub fn with(decimal_mark: DecimalMark) -> Notation {
        Notation { decimal_marks: [Some(decimal_mark); 2], is_certain: true }
    }

    /// Infers the notation from the texts that start with a number of one reading, and from the separator of a table's
    /// cells:
    /// spreadsheets use semicolons where the comma is the decimal mark.
    pub fn of<'t>(texts: impl IntoIterator<Item = &'t str>, separator: Option<u8>) -> Notation {
        use DecimalMark::{Comma, Point};
        let (mut marks_decimals, mut marks_groups) = ([false; 2], [false; 2]);
        for (number, rest) in texts.into_iter().map(split).filter(|(number, _)| number.contains(['.', ','])) {
            let (decimal, other) = match readings(number) {
                _ if rest.contains(|it: char| it.is_ascii_digit() || it == ' ') || number.ends_with(['.', ',']) => {
                    continue;
                }
                [Some(_), None] => (Point, Comma),
                [None, Some(_)] => (Comma, Point),
                _ => continue,
            };
            marks_decimals[decimal as usize] |= number.contains(decimal.symbol());
            marks_groups[other as usize] |= number.contains(other.symbol());
        }
        let ([points_group, commas_group], has_semicolons) = (marks_groups, separator == Some(b';'));
        let decimal_marks = match marks_decimals {
            [true, true] => [(separator == Some(b',')).then_some(Point), None],
            [true, false] => [Some(Point), (commas_group || !has_semicolons).then_some(Point)],
            // Programs write decimal points in every country, so a point groups digits only where that is shown.
            [false, true] => [points_group.then_some(Comma), Some(Comma)],
            [false, false] if commas_group => [Some(Point); 2],
            [false, false] if has_semicolons => [points_group.then_some(Comma), Some(Comma)],
            [false, false] => [Some(Point), None],
        };
        Notation { decimal_marks, is_certain: marks_decimals != [false; 2] || commas_group || separator == Some(b',') }
    }

    /// The decimal mark by which a number with two readings is taken, unless the file leaves that open.
    pub fn decimal_mark_of(&self, number: &str) -> Option<DecimalMark> {
        self.decimal_marks[usize::from(number.contains(','))]
    }

    /// The number as Rust spells it. None if it is no number.
    pub fn spell(&self, number: &str) -> Outcome<Option<String>> {
        match readings(number) {
            [Some(a), Some(b)] if a != b => match self.decimal_mark_of(number) {
                Some(mark) => Ok(Some(if mark == DecimalMark::Point { a } else { b })),
                None => Err(unclear(number)),
            },
            [a, b] => Ok(a.or(b)),
        }
    }

    pub fn read(&self, number: &str) -> Outcome<Option<f64>> {
        Ok(self.spell(number)?.and_then(|plain| plain.parse().ok()))
    }
}

/// The error for a number with two readings between which nothing decides.
pub fn unclear(number: &str) -> Diagnostic {
    let mark = if number.contains(',') { DecimalMark::Comma } else { DecimalMark::Point };
    Diagnostic::error(format!("the {} in `{number}` may mark decimals or thousands", mark.name()))
        .help("write numbers without groups of digits, and all with one decimal mark")
}
