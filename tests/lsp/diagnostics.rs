//! Errors, in whole files and in broken ones.

use std::path::Path;

use lsp_types::Url;
use serde_json::json;

use crate::client::{Editor, MAIN, string};

const NONE: [&str; 0] = [];

#[test]
fn errors_come_with_their_help_and_go_when_mended() {
    let mut editor = Editor::new();
    editor.show(MAIN, "fn f() {}\nfn f() {}\nprogram { prnt(1) }");
    let found = editor.diagnostics(MAIN);
    assert_eq!(editor.place(&found[0]["relatedInformation"][0]["location"]), "main.gcs:1 `f`");
    assert_eq!(found[1]["message"], "unknown name `prnt`\nhelp: did you mean `print`?");
    editor.show(MAIN, "program { print(1) }");
    assert_eq!(editor.errors(MAIN), NONE);
    editor.show(MAIN, "var unused = wrong");
    assert_eq!(editor.errors(MAIN), ["1 `wrong`: unknown name `wrong`"]);
    editor.close(MAIN);
    assert_eq!(editor.diagnostics(MAIN), json!([]));
}

#[test]
fn one_mistake_gives_one_error_and_hides_no_other() {
    let unclosed = "this bracket is never closed";
    let mut editor = Editor::new();
    for (broken, place, message) in [
        ("fn f(x) {\n  x + 1\n", "1 `{`", unclosed),
        ("fn f(x) {\n  if x > 0 {\n    print(x)\n  x\n}\n", "2 `{`", unclosed),
        ("fn f(x) {\n  if x > 0 and\n      x < 9 {\n    print(x)\n  }\n  for i in 0..x {\n}\n", "6 `{`", unclosed),
        ("fn f(x) {\n  if x > 0 {\n    1\n  else {\n    2\n  }\n}\n", "2 `{`", unclosed),
        ("fn f(x) {\nif x > 0 {\nprint(x)\n}\n", "2 `{`", unclosed),
        ("fn f(x) {\n  let y = max(x, \n  y\n}\n", "2 `(`", unclosed),
        ("fn f(x) {\n  let y = bcast(x, using: \n  y\n}\n", "2 `(`", unclosed),
        ("fn f(x {\n  x\n}\n", "1 `(`", unclosed),
        ("fn f(x) { [x, 1 }\n", "1 `[`", unclosed),
        ("fn f(x) {\n  print(\"a)\n  x\n}\n", "2 `\"`", "this string is never closed"),
        ("fn f(x y) { x }\n", "1 `y`", "expected `)`, `,` or `=`, but found `y`"),
        ("const c =\nfn f(x) { x }\n", "1 ``", "expected a value, but found the end of the line"),
        ("fn f(x) {\n  let y =\n  let z = x\n  y + z\n}\n", "3 `let`", "expected a value, but found `let`"),
    ] {
        editor.show(MAIN, &format!("{broken}program {{\n  print(f(1), wrong)\n}}\n"));
        let unknown = format!("{} `wrong`: unknown name `wrong`", broken.lines().count() + 2);
        assert_eq!(editor.errors(MAIN), [format!("{place}: {message}"), unknown], "{broken}");
    }
}

#[test]
fn the_body_under_a_broken_head_is_still_checked() {
    let mut editor = Editor::new();
    editor.show(MAIN, "program {\n  for i in 0 4 {\n    print(i, wrong)\n  }\n}");
    assert_eq!(editor.errors(MAIN)[1..], ["3 `wrong`: unknown name `wrong`"]);
    let many = String::from_iter((0..50).map(|index| format!("fn f{index}() {{ 1 2 }}\n")));
    editor.show(MAIN, &format!("{many}program {{ f49(); wrong() }}"));
    assert_eq!(editor.errors(MAIN)[50..], ["51 `wrong`: unknown name `wrong`"]);
}

#[test]
fn importers_follow_buffers_and_the_disk() {
    let mut editor = Editor::new();
    editor.show(MAIN, "import \"lib/a.gcs\"\nprogram { f() }");
    assert!(matches!(&editor.errors(MAIN)[..], [only] if only.starts_with("1 `\"lib/a.gcs\"`: there is no file")));
    editor.save("lib/a.gcs", "import \"b.gcs\"\nfn f() { g() }");
    editor.show("lib/b.gcs", "fn g() {}");
    assert_eq!(editor.errors(MAIN), NONE);
    editor.show("lib/b.gcs", "fn other() {}");
    assert_eq!(editor.errors(MAIN), ["1 `\"lib/a.gcs\"`: in a.gcs: unknown name `g`"]);
    editor.show("lib/a.gcs", "fn h() {}");
    assert_eq!(editor.errors(MAIN), ["2 `f`: unknown name `f`"]);
    editor.save("lib/a.gcs", "fn f() {}");
    editor.close("lib/a.gcs");
    assert_eq!(editor.errors(MAIN), NONE);
    editor.show("untitled:Untitled-1", "import \"lib/a.gcs\"\nprogram { f(1) }");
    assert_eq!(editor.errors("untitled:Untitled-1"), ["2 `f(1)`: `f` takes 0 arguments, but is given 1"]);
}

#[test]
fn imports_that_cannot_be_read_are_errors() {
    let mut editor = Editor::new();
    editor.save("folder/a.gcs", "import \"../main.gcs\"");
    for (path, message) in
        [("folder", "is not a regular file"), ("folder/a.gcs", "imports itself"), ("std:no", "no topology")]
    {
        editor.show(MAIN, &format!("import \"{path}\""));
        assert!(matches!(&editor.errors(MAIN)[..], [only] if only.contains(message)), "{:?}", editor.errors(MAIN));
    }
}

#[test]
fn a_file_of_the_library_is_checked_as_a_part_of_it() {
    let mut editor = Editor::new();
    let copy = string(&editor.ask("definition", "program { bca‸st(1) }")["uri"]);
    let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/lang/std/calls.gcs");
    for uri in [copy, Url::from_file_path(own).unwrap().into()] {
        let text = editor.text(&uri);
        editor.show(&uri, &text);
        assert_eq!(editor.errors(&uri), NONE);
        editor.show(&uri, &format!("fn added() {{ wrong }}\n{text}"));
        assert_eq!(editor.errors(&uri), ["1 `wrong`: unknown name `wrong`"]);
    }
}

#[test]
fn deep_and_huge_texts_are_refused() {
    let mut editor = Editor::new();
    editor.show(MAIN, &format!("const a = {}", "[".repeat(5000)));
    assert!(editor.errors(MAIN)[0].contains("never closed"));
    editor.show(MAIN, &format!("const a = 1{}", " + 1".repeat(5000)));
    assert!(editor.errors(MAIN)[0].contains("nests more than"));
    editor.show(MAIN, &" ".repeat(16_000_001));
    assert!(string(&editor.diagnostics(MAIN)[0]["message"]).contains("at most 16000000 bytes"));
}
