//! Modules import each other only in the order that `docs/architecture.md` gives.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Words and single marks, without comments and white space.
fn tokens(code: &str) -> Vec<&str> {
    let is_mark = |it: char| !it.is_alphanumeric() && it != '_';
    let lines = code.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code));
    let pieces = lines.flat_map(|line| line.split_inclusive(is_mark));
    let tokens = pieces.flat_map(|piece| <[&str; 2]>::from(piece.split_at(piece.trim_end_matches(is_mark).len())));
    tokens.filter(|token| !token.trim().is_empty()).collect()
}

/// The names right after each `crate::`, also in a group such as `crate::{a::b, c}`.
fn imports<'c>(tokens: &[&'c str]) -> Vec<&'c str> {
    let mut names = Vec::new();
    for start in 0..tokens.len() {
        let ["crate", ":", ":", path @ ..] = &tokens[start..] else { continue };
        let (mut depth, mut starts_path) = (0, true);
        for &token in path {
            depth += i32::from(token == "{") - i32::from(token == "}");
            names.extend((starts_path && token != "{" && token != "}").then_some(token));
            starts_path = depth == 1 && matches!(token, "{" | ",");
            if depth == 0 {
                break;
            }
        }
    }
    names
}

fn rust_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| rust_files(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|it| it == "rs").then(|| path.to_path_buf())),
    }
}

#[test]
fn imports_are_found_however_they_are_laid_out() {
    let code = "use crate::{\n a::{b, c},\n D,\n}; // crate::e\npub(crate) fn f() { crate :: g::h(i, j) }";
    assert_eq!(imports(&tokens(code)), ["a", "D", "g"]);
}

#[test]
fn modules_import_only_those_above_them() {
    let page = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let order = page.split_once("## Imports").and_then(|(_, section)| section.split("```").nth(1)).unwrap();
    let lines = order.lines().enumerate().skip(1);
    let layers: BTreeMap<&str, usize> =
        lines.flat_map(|(layer, line)| line.split_whitespace().map(move |module| (module, layer))).collect();

    // What the crate's root exports counts as the module that it comes from.
    let library = fs::read_to_string(root().join("src/lib.rs")).unwrap();
    let (library, mut homes) = (tokens(&library), BTreeMap::new());
    for statement in library.split(|token| *token == "use").skip(1) {
        homes.extend(statement.iter().take_while(|token| **token != ";").map(|name| (*name, statement[0])));
    }

    let (source, mut faults) = (root().join("src"), Vec::new());
    for file in rust_files(&source) {
        let path = file.strip_prefix(&source).unwrap();
        let module = path.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
        if ["lib", "main", "allocator"].contains(&module) || path.ends_with("tests.rs") {
            continue;
        }
        let layer = |module: &str| *layers.get(module).unwrap_or_else(|| panic!("the order has no `{module}`"));
        let (own, code) = (layer(module), fs::read_to_string(&file).unwrap());
        let imported = imports(&tokens(&code)).into_iter().map(|name| homes.get(name).copied().unwrap_or(name));
        let backward = imported.filter(|&other| other != module && layer(other) >= own);
        faults.extend(backward.map(|other| format!("{} imports `{other}`", path.display())));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn running_code_knows_nothing_of_the_syntax_tree() {
    for folder in ["lang/value", "lang/ir", "lang/vm", "lang/builtins", "network", "ranks", "worlds"] {
        for file in rust_files(&root().join("src").join(folder)) {
            let code = fs::read_to_string(&file).unwrap();
            assert!(!tokens(&code).windows(3).any(|it| it == ["syntax", ":", ":"]), "{} imports it", file.display());
        }
    }
}
