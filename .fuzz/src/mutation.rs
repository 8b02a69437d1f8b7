//! Changes to whole numbers, words and lines, which leave more of a text readable than changes to bytes do.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg32;

const NUMBERS: &str = "0 1 2 3 7 -1 -0 0.5 255 256 65536 2147483648 4294967295 4294967296 9007199254740992 \
    9223372036854775807 -9223372036854775808 18446744073709551615 1e9 1e18 1e300 1.7e308 1e999 1e-9 1e-18 1e-300 \
    5e-324 NaN inf";

pub fn vary(text: &str, random: &mut Pcg32) -> String {
    let by_lines = random.random_ratio(1, 3);
    let mut pieces = if by_lines { text.split_inclusive('\n').collect() } else { words(text) };
    let Some(&other) = pieces.choose(random) else { return "0".to_string() };
    let is_number = |piece: &str| piece.starts_with(|it: char| it.is_ascii_digit());
    let numbers: Vec<usize> = (0..pieces.len()).filter(|&at| !by_lines && is_number(pieces[at])).collect();
    let at = random.random_range(0..pieces.len());
    match (random.random_range(0..6), numbers.choose(random)) {
        (0..3, Some(&at)) => pieces[at] = Vec::from_iter(NUMBERS.split(' ')).choose(random).unwrap(),
        (0 | 3, _) => drop(pieces.remove(at)),
        (1 | 4, _) => pieces.insert(at, other),
        _ => pieces[at] = other,
    }
    pieces.concat()
}

/// Runs of digits, runs of letters, and each other character.
fn words(mut text: &str) -> Vec<&str> {
    let class = |it: char| (it.is_ascii_digit() || it == '.', it.is_alphabetic() || it == '_');
    let mut words = Vec::new();
    while let Some(first) = text.chars().next() {
        let run = text.find(|it| class(it) != class(first)).unwrap_or(text.len());
        let (word, rest) = text.split_at(if class(first) == (false, false) { first.len_utf8() } else { run });
        words.push(word);
        text = rest;
    }
    words
}
