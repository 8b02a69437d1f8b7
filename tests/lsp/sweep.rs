//! Every request at random places of the example programs, whole and damaged. `GCS_SEEDS=0..500` runs more seeds.

use std::path::Path;

use rand::Rng;
use rand_pcg::Pcg64Mcg;
use serde_json::Value;

use crate::client::{CURSOR, Editor, MAIN, bytes_of, edited, list};

const REQUESTS: [&str; 10] = [
    "hover",
    "completion",
    "signatureHelp",
    "definition",
    "references",
    "documentHighlight",
    "prepareRename",
    "rename",
    "documentSymbol",
    "formatting",
];
const SLIPS: [&str; 16] =
    ["{", "}", "(", ")", "[", "\"", "\"{", "😀", "\r\n", ".", ",", " = ", " fn ", "\nlet ", "\nfn f(", "#"];

fn programs() -> Vec<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("programs");
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let sources = paths.iter().filter(|path| path.extension().is_some_and(|it| it == "gcs"));
    let texts = sources.map(|path| std::fs::read_to_string(path).unwrap());
    texts.filter(|text| !text.lines().any(|line| line.starts_with("import") && !line.contains("std:"))).collect()
}

/// Checks that each range in the answer lies in the text, unless it is of another file.
fn check_ranges(answer: &Value, text: &str, uri: &str) {
    match answer {
        Value::Array(items) => items.iter().for_each(|item| check_ranges(item, text, uri)),
        Value::Object(fields) if fields.get("uri").is_some_and(|other| other != uri) => {}
        Value::Object(fields) if fields.contains_key("start") => assert!(text.get(bytes_of(text, answer)).is_some()),
        Value::Object(fields) => {
            if let Some(selection) = fields.get("selectionRange") {
                let (part, whole) = (bytes_of(text, selection), bytes_of(text, &fields["range"]));
                assert!(whole.start <= part.start && part.end <= whole.end && !part.is_empty(), "{answer}");
            }
            fields.values().for_each(|field| check_ranges(field, text, uri));
        }
        _ => {}
    }
}

#[test]
fn every_request_is_answered_with_places_that_exist() {
    let seeds = std::env::var("GCS_SEEDS").unwrap_or("0..60".into());
    let (first, last) = seeds.split_once("..").unwrap();
    let (mut editor, programs) = (Editor::new(), programs());
    for seed in first.parse::<u128>().unwrap()..last.parse().unwrap() {
        let mut random = Pcg64Mcg::new((2 * seed + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835));
        let mut below = |end: usize| random.next_u64() as usize % end;
        let mut text = programs[below(programs.len())].clone();
        let mut cursor = text.floor_char_boundary(below(text.len()));
        for _ in 0..seed % 4 {
            cursor = text.floor_char_boundary(below(text.len() + 1));
            match below(3) {
                0 => text.truncate(cursor),
                1 => text.replace_range(cursor..text.ceil_char_boundary(cursor + below(30)), ""),
                _ => text.insert_str(cursor, SLIPS[below(SLIPS.len())]),
            }
        }
        let marked = format!("{}{CURSOR}{}", &text[..cursor], &text[cursor..]);
        println!("seed {seed}");
        for request in REQUESTS {
            match editor.ask_in(MAIN, request, &marked, "renamed") {
                // All completions have the same range.
                Ok(Value::Array(items)) if request == "completion" => {
                    items.iter().take(1).for_each(|item| check_ranges(item, &text, &editor.uri(MAIN)));
                }
                Ok(answer) => check_ranges(&answer, &text, &editor.uri(MAIN)),
                Err(error) => assert!(request.ends_with("ename") && error["code"] == -32803, "{request}: {error}"),
            }
        }
        let (diagnostics, compiles) = (editor.diagnostics(MAIN), gcs::Compiler::new().compile(MAIN, &text).is_ok());
        check_ranges(&diagnostics, &text, &editor.uri(MAIN));
        assert!(compiles || !list(&diagnostics).is_empty(), "an error is missed in:\n{text}");
        assert!(!compiles || !text.contains("program") || list(&diagnostics).is_empty(), "{diagnostics} in:\n{text}");
    }
}

#[test]
fn a_renamed_program_still_compiles() {
    let (mut editor, mut renames) = (Editor::new(), 0);
    for text in programs() {
        for keyword in ["\nfn ", "\nparam ", "  let ", "  for "] {
            let Some(at) = text.rfind(keyword).map(|at| at + keyword.len()) else { continue };
            let marked = format!("{}{CURSOR}{}", &text[..at], &text[at..]);
            if !text[at..].starts_with('[') {
                let edit = editor.ask_in(MAIN, "rename", &marked, "renamed").expect(&marked);
                let renamed = edited(&text, &edit["changes"][editor.uri(MAIN)]);
                assert!(gcs::Compiler::new().compile(MAIN, &renamed).is_ok(), "{renamed}");
                renames += 1;
            }
        }
    }
    assert!(renames >= 30, "only {renames}");
}
