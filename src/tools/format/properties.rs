//! What holds for every program, checked by the parser and the highlighter instead of the formatter's own guard.

use std::path::Path;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::format;
use crate::base::source::Sources;
use crate::lang::syntax::token::Token;
use crate::lang::syntax::typing::{Class, classify};
use crate::lang::syntax::{lexer, parse_file};
use crate::tools::files::sources_at;

/// The syntax tree without its spans. None if the text has a syntax error.
fn tree(text: &str) -> Option<String> {
    let mut errors = Vec::new();
    let items = parse_file(Sources::default().add(String::new(), text.to_string(), false), &mut errors);
    let shown = format!("{items:?}");
    let mut parts = shown.split("Span {");
    let first = parts.next().into_iter();
    errors.is_empty().then(|| first.chain(parts.map(|part| part.split_once('}').unwrap().1)).collect())
}

fn comments(text: &str) -> Vec<&str> {
    let stretches = classify(text).into_iter().filter(|(_, class)| *class == Class::Comment);
    stretches.flat_map(|(range, _)| text[range].lines()).map(str::trim).filter(|line| !line.is_empty()).collect()
}

/// The lines that `gcs test` reads. Those with code are without the characters that formatting may change.
fn expectations(text: &str) -> Vec<String> {
    let read = |line: &str| match line.split_once("# expect ") {
        Some((code, _)) if code.contains(char::is_alphanumeric) => Some(line.replace([' ', '\t', ',', ';'], "")),
        _ => ["# run:", "# output:", "# time:"].iter().any(|key| line.starts_with(key)).then(|| line.to_string()),
    };
    text.lines().filter_map(read).collect()
}

/// Whether the text has no syntax error.
fn check(text: &str) -> bool {
    let Some(before) = tree(text) else {
        assert!(format(text).is_err(), "{text}");
        return false;
    };
    let formatted = format(text).unwrap_or_else(|errors| panic!("{errors:?} for\n{text}"));
    let both = format!("\n{text}\nbecame\n{formatted}");
    assert!(tree(&formatted) == Some(before), "{both}");
    assert_eq!(comments(&formatted), comments(text), "{both}");
    assert_eq!(expectations(&formatted), expectations(text), "{both}");
    let again = format(&formatted).unwrap();
    assert!(again == formatted, "{both}\nand then\n{again}");
    true
}

/// The .gcs files under these folders of the repository that are in UTF-8, with their paths.
fn files_under(folders: &[&str]) -> Vec<(String, String)> {
    let paths = folders.iter().flat_map(|it| sources_at(&Path::new(env!("CARGO_MANIFEST_DIR")).join(it)).unwrap());
    paths.filter_map(|path| Some((path.display().to_string(), std::fs::read_to_string(path).ok()?))).collect()
}

#[test]
fn the_repository_keeps_its_meaning() {
    let files = files_under(&["tests/corpus", "programs", "src", "benches"]);
    assert!(files.iter().filter(|(_, text)| check(text)).count() > files.len() / 2);
}

#[test]
fn the_library_and_the_programs_are_formatted_and_need_no_indentation_as_a_hint() {
    for (path, text) in files_under(&["src", "programs"]) {
        assert!(format(&text).unwrap() == text, "run `gcs fmt {path}`");
        let flattened: String = text.split_inclusive('\n').map(|line| line.trim_start_matches(' ')).collect();
        assert!(format(&flattened).unwrap() == text, "{path}");
    }
}

/// The choices for each capital letter, with those that end the recursion first: S is a statement, E an expression,
/// O an operand, A an atom, N a name, and K a block.
#[rustfmt::skip]
const GRAMMAR: [(char, usize, &[&str]); 6] = [
    ('S', 3, &[
        "break", "return", "N", "E", "let N = E", "let [N, [N]] = E", "N[E].N += E", "for N in E K", "while E K",
        "assert E, E", "send O to O size O tag O", "if E K else if E K else K", "at N K", "every (E) K", "at -1s K",
        "link N: N[E].N <-> N { N: E, N: E }", "host N", "site N K", "S; S", "S\nS", "return E",
    ]),
    ('E', 1, &[
        "A", "O", "O", "O == O", "O not in O", "O..O", "O..=O", "not O and O or O < O", "(recv message from O)",
        "(barrier)", "O and O and O and O",
    ]),
    ('O', 1, &[
        "A", "A", "A", "O + O", "O - O", "O / O", "A ** O", "O << O | O", "-O", "await A", "N(E, N: E)", "N()",
        "N(E, fn(N, N = E) K)", "N[E]", "A.N", "(E)", "[E, E, E,]", "[A, A, A, A, A, A, A]", "[E: E, E: E]",
        "[E for N in E if E for [N] in E]", "[E: E for N in E]", "[recv for N in recv if E]", "{ N: E, else: E\nN: E }",
        "if E K else K", "within A K", "search using A K", "until terminated K", "\"a {E} # {A}\"", "N({ N: E })",
    ]),
    ('A', 10, &["N", "N", "1", "2.5e-3", "1MB", "1MB/s", "true", "\"é # \\{\"", "[:]", "[]"]),
    ('N', 10, &[
        "x", "s", "size", "tag", "at", "host", "from", "message", "a_name_of_middling_length",
        "a_name_that_is_so_long_that_few_of_its_kind_fit_in_a_line",
    ]),
    ('K', 2, &["{}", "{ N }", "{ S }", "{ S }", "{ S; S }", "{\nS\nS\n}"]),
];

fn expand(pattern: &str, depth: u32, random: &mut Pcg64, text: &mut String) {
    let mut previous = ' ';
    for letter in pattern.chars() {
        match GRAMMAR.iter().find(|(name, ..)| *name == letter && !previous.is_alphanumeric()) {
            Some((_, endings, choices)) => {
                let choices = if depth == 0 { &choices[..*endings] } else { choices };
                expand(choices.choose(random).unwrap(), depth.saturating_sub(1), random, text);
            }
            None => text.push(letter),
        }
        previous = letter;
    }
}

/// Adds spaces between tokens, and line breaks and comments where the statement goes on or ends anyway.
fn disturb(text: &str, chance: f64, random: &mut Pcg64) -> String {
    const BREAKS: [&str; 8] = [
        "\n",
        "\n",
        "\n\n\n\t",
        " # a\n",
        "\n\n  ## b \n\n",
        "\n# time: 1s\n",
        "\n # time: 2s\n",
        " # expect error: c\n",
    ];
    let (tokens, _) = lexer::tokenize(text, 0, &mut Vec::new());
    let (mut disturbed, mut open) = (String::new(), Vec::new());
    for ((start, token, _), (next, following, _)) in tokens.iter().zip(&tokens[1..]) {
        disturbed.push_str(&text[*start..*next]);
        match token {
            Token::Fixed("(" | "[" | "{") | Token::Quote | Token::Splice => open.push(token),
            Token::Fixed(")" | "]" | "}") | Token::EndQuote | Token::EndSplice => drop(open.pop()),
            _ => {}
        }
        let may_break = match open.last() {
            Some(Token::Quote) => continue,
            Some(Token::Splice) => false,
            Some(Token::Fixed("(" | "[")) => true,
            _ => token.continues_line() || matches!(following, Token::Newline | Token::Fixed("}" | ";" | "else")),
        };
        if random.random_bool(chance) {
            disturbed.push_str(if may_break { BREAKS.choose(random).unwrap() } else { " \t" });
        }
    }
    disturbed
}

#[test]
fn generated_programs_keep_their_meaning_in_any_layout() {
    let count = std::env::var("GCS_PROGRAMS").map_or(1000, |count| count.parse().unwrap());
    let is_valid = |seed: &u64| {
        let (mut random, mut text) = (Pcg64::seed_from_u64(*seed), String::new());
        expand("fn f(N) { S }\nconst N = E\n\n", 4 + (seed % 4) as u32, &mut random, &mut text);
        check(&disturb(&text, [0.0, 0.02, 0.1, 0.5, 1.0][*seed as usize % 5], &mut random))
    };
    let valid = (0..count).filter(is_valid).count() as u64;
    assert!(valid > count * 2 / 3, "only {valid} programs parse");
}
