//! Renames. In the texts, `§` stands for each name that has to change.

use crate::client::{CURSOR, Editor, MAIN, edited, string};

#[test]
fn exactly_the_uses_of_the_symbol_change() {
    let mut editor = Editor::new();
    for text in [
        "fn f(x) {\n  let ‸§ = x + 1\n  if § > 0 { let x = §; print(x) }\n  \"{§} x {\"{§}\"}\"\n}",
        "program { let § = [1]; §.push(len(§)); §[0] += 1; print(fn(y = §) { fn() { ‸§ } }, fn(x) { x }, { x: § }.x) }",
        "fn f(‸§) { if § == none or kind_of(§) == \"int\" { [x[0][1] for y in §[0][1] for x in y if x > 0] } }",
        "fn f(a, ‸§ = 1, c = §) { § }\nfn g(x) { f(1, §: x); g(x: 1); async f(§: 1, a: 2) }",
        "program { let n = 1; let f = fn(§) { § + n }; let g = f; g(‸§: 1) }",
        "var § = 0\nvar y = fn() { § }\nfn f() { ‸§ += 1 }",
        "const ‸§ = 2\ntopology { host x[§] { cores: § }; every § * 1s { set x[§] { load: 1 / § } } }",
        "fn §() {\n  if true {\n    ‸§()\n}\nprogram { §() }",
        "import \"std:infiniband\" as ‸§\ntopology { §.network() }",
    ] {
        let marked = text.replace('§', "x");
        let edit = editor.ask_in(MAIN, "rename", &marked, "größe").unwrap_or_else(|error| panic!("{text}\n{error}"));
        let renamed = edited(&editor.text(MAIN), &edit["changes"][editor.uri(MAIN)]);
        assert_eq!(renamed, text.replace('§', "größe").replace(CURSOR, ""));
    }
}

#[test]
fn a_global_changes_in_all_files_that_see_it() {
    let mut editor = Editor::new();
    let files = [
        ("lib.gcs", "fn §(n) { §(n) }"),
        ("sub/saved.gcs", "import \"../lib.gcs\" as l\r\nprogram { let old = 1; l.§(old) }"),
        ("open.gcs", "import \"lib.gcs\"\nconst c = §"),
        (MAIN, "import \"lib.gcs\"\nprogram { ‸§(1) }"),
    ];
    files[..2].iter().for_each(|(name, text)| editor.save(name, &text.replace('§', "old")));
    editor.save("unrelated.gcs", "fn old() {}");
    editor.show(files[2].0, &files[2].1.replace('§', "old"));
    let edit = editor.ask_in(MAIN, "rename", &files[3].1.replace('§', "old"), "new").unwrap();
    assert_eq!(edit["changes"].as_object().unwrap().len(), files.len());
    for (name, text) in files {
        let renamed = edited(&editor.text(name), &edit["changes"][editor.uri(name)]);
        assert_eq!(renamed, text.replace('§', "new").replace(CURSOR, ""));
    }
}

#[test]
fn what_is_unsafe_is_refused_with_the_reason() {
    let mut editor = Editor::new();
    editor.save("user.gcs", "import \"main.gcs\"\nprogram { print(abs(1)) }");
    for (marked, new, reason) in [
        ("program { bc‸ast(1) }", "y", "belongs to the library"),
        ("program { bcast(1, ro‸ot: 0) }", "y", "belongs to the library"),
        ("import \"std:infiniband\"\nconst c = ho‸sts", "y", "belongs to the library"),
        ("program { print(ra‸nk) }", "y", "is built in"),
        ("topology { host ‸h }", "y", "only variables"),
        ("const ‸x = 1", "while", "reserved word"),
        ("const ‸x = 1", "1st", "not a name"),
        ("const ‸x = 1", "a b", "not a name"),
        ("const ‸x = 1", "", "not a name"),
        ("const ‸x = 1\nconst y = 2", "y", "defined twice"),
        ("fn f(‸x, y) {}", "y", "two parameters"),
        ("fn f(‸x) {\n  let y = 1\n  x + y\n}", "y", "line 3 of main.gcs would change its meaning"),
        ("fn f(y) {\n  let ‸x = 1\n  fn() { y }\n}", "y", "line 3 of main.gcs would change its meaning"),
        ("fn f(‸x) { len([]) }", "len", "would change its meaning"),
        ("fn f(‸x) { y }", "y", "would change its meaning"),
        ("fn ‸f(x) { x }", "abs", "line 2 of user.gcs would change its meaning"),
        ("fn f(‸x) {}\nfn call(g) { g(x: 1) }\nprogram { call(f) }", "y", "only a run can tell"),
        ("fn f(‸x) {\n  send x 1\n}", "y", "line 2 of main.gcs has an error"),
    ] {
        let message = string(&editor.ask_in(MAIN, "rename", marked, new).expect_err(marked)["message"]);
        assert!(message.contains(reason), "{marked}\n{message}");
    }
    assert!(editor.ask_in(MAIN, "prepareRename", "program { bc‸ast(1) }", "").is_err());
    assert_eq!(editor.ask("prepareRename", "const ab‸c = 1")["start"]["character"], 6);
    assert!(editor.ask_in(MAIN, "rename", "fn f() { let ‸x = 1 }\nfn g(x) { send x 1 }", "y").is_ok());
}
