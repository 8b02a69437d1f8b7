//! Holds the TextMate grammar of `editors/vscode` to the lexer.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::files::sources_at;
use crate::base::units;
use crate::lang::syntax::token::{CLAUSE_WORDS, DECLARATION_WORDS, RESERVED_WORDS, SCHEDULE_WORDS};
use crate::lang::syntax::typing::{Class, classify};

/// The corners that the repository's programs may lack.
const CORNERS: &str = r##"
x = 1MB/s + 1MB / s + 1MB/size + 2usd/GB + 3µs + 0xf_F + 1_0.5e-3ms + 1e3 + x1 + é2 + xs[1..2] + 1.e + 1..size
send size to size size size tag tag; send to(from)tag"from"size[tag][0]
recv message from from timeout timeout; recv size; x = [true: none, size: for_, to: 1] + f(to: 1, size : 2).if.size
x = (send 1 to 2
  size 3) + [host for
  host in
  at if
  size in sizes]
until terminated using using { barrier using message }; import "a" as as; x = { if: true, host: host }
host host; host = 1; host in x; host(1); link link: a -> b; { set x }; f(fn() { site s {} })
at 1s {}; at (t) {}; at -t {}; at - t; at(t); at = 1; every every {}; every and x; at.x
"a # b \" \{ \\{size} {f("{ {x: 1}.x } c", true)} }" # "d" {e}
"##;

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[test]
fn the_grammar_lists_the_words_and_units_of_the_lexer() {
    let grammar = std::fs::read_to_string(in_repository("editors/vscode/syntaxes/gcs.tmLanguage.json")).unwrap();
    let grammar: serde_json::Value = serde_json::from_str(&grammar).unwrap();
    // The plain alternatives in the capturing groups of a rule's patterns.
    let listed = |rule: &str| -> BTreeSet<&str> {
        let patterns = grammar["repository"][rule]["patterns"].as_array().unwrap();
        let groups = patterns.iter().flat_map(|pattern| pattern["match"].as_str().unwrap().split('(').skip(1));
        let words = groups.filter(|group| !group.starts_with('?')).filter_map(|group| group.split_once(')'));
        words.flat_map(|(words, _)| words.split('|')).filter(|word| word.starts_with(char::is_alphabetic)).collect()
    };
    assert_eq!(listed("reserved"), RESERVED_WORDS.into());
    assert_eq!(listed("clause"), CLAUSE_WORDS.into());
    assert_eq!(listed("declaration"), DECLARATION_WORDS.into());
    assert_eq!(listed("schedule"), SCHEDULE_WORDS.into());
    let undivided = units::unit_names().filter(|unit| !unit.contains('/'));
    assert_eq!(listed("number"), undivided.chain(units::DIVISORS).collect());
}

fn class_of(scope: &str) -> Option<Class> {
    let classes = [
        (Class::Comment, &["comment"][..]),
        (Class::Text, &["string", "constant.character.escape"]),
        (Class::Number, &["constant.numeric", "keyword.other.unit"]),
        (
            Class::Keyword,
            &["keyword.control", "keyword.operator.word", "keyword.other", "storage", "constant.language"],
        ),
        (Class::Invalid, &["invalid"]),
    ];
    classes.into_iter().find(|(_, starts)| starts.iter().any(|start| scope.starts_with(start))).map(|(class, _)| class)
}

/// For each text, its tokens under the grammar, each with its innermost scope.
fn tokenize(texts: &[String]) -> Vec<Vec<(String, String)>> {
    let mut node = Command::new("node");
    node.arg(in_repository("editors/vscode/tokenize.mjs")).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut node = node.spawn().unwrap();
    node.stdin.take().unwrap().write_all(&serde_json::to_vec(texts).unwrap()).unwrap();
    serde_json::from_slice(&node.wait_with_output().unwrap().stdout).unwrap()
}

#[test]
#[ignore = "needs node, and `npm ci` in editors/vscode"]
fn the_grammar_colours_the_repository_as_the_lexer_does() {
    let paths = ["src", "programs", "tests/corpus", "benches"].map(|it| sources_at(&in_repository(it)).unwrap());
    let mut texts: Vec<_> = paths.concat().iter().filter_map(|path| std::fs::read_to_string(path).ok()).collect();
    texts.retain(|text| super::format::format(text).is_ok());
    texts.push(CORNERS.to_string());
    let tokenized = tokenize(&texts);
    assert_eq!(tokenized.len(), texts.len());
    let mut differences = Vec::new();
    for (text, tokens) in texts.iter().zip(tokenized) {
        let mut classes = vec![None; text.len()];
        classify(text).into_iter().for_each(|(range, class)| classes[range].fill(Some(class)));
        let mut at = 0;
        for (token, scope) in tokens {
            let mut visible = token.bytes().zip(&classes[at..]).filter(|(byte, _)| !byte.is_ascii_whitespace());
            if let Some((_, class)) = visible.find(|(_, class)| **class != class_of(&scope)) {
                let line = text.lines().nth(text[..at].matches('\n').count()).unwrap();
                differences.push(format!("`{token}` is {scope}, but {class:?} for the lexer, in: {line}"));
            }
            at += token.len();
        }
        assert_eq!(at, text.len());
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
