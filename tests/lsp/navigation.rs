//! Definitions, references and the outline.

use lsp_types::Url;
use serde_json::Value;

use crate::client::{Editor, MAIN, bytes_of, list, string};

#[test]
fn a_name_leads_to_its_declaration() {
    let mut editor = Editor::new();
    editor.save("lib.gcs", "\nfn f(\n  step = 1\n) {}");
    for (marked, expected) in [
        ("fn f(x) {\n  let x = x‸ + 1\n}", "main.gcs:1 `x`"),
        ("fn f(x) {\n  let x = 1\n  fn() { fn() { \"{‸x}\" } }\n}", "main.gcs:2 `x`"),
        ("const x = 1\nfn f(p) {\n  if p { let x = 2 }\n  x‸\n}", "main.gcs:1 `x`"),
        ("topology {\n  let n = 1\n  at 1s { set h[n‸] { up: false } }\n}", "main.gcs:2 `n`"),
        ("import \"lib.gcs\"\nprogram { f‸(", "lib.gcs:2 `f`"),
        ("import \"lib.gcs\" as l\nprogram { l.f(st‸ep: 2) }", "lib.gcs:3 `step`"),
        ("import \"lib.gcs\" as l\nprogram { l‸.f() }", "main.gcs:1 `l`"),
        ("import \"li‸b.gcs\"", "lib.gcs:1 ``"),
    ] {
        let location = editor.ask("definition", marked);
        assert_eq!(editor.place(&location), expected, "{marked}");
    }
    assert_eq!(editor.ask("definition", "program { pri‸nt(1) }"), Value::Null);
}

#[test]
fn the_library_opens_as_a_read_only_copy() {
    let mut editor = Editor::new();
    for (marked, file, name) in [
        ("program { allred‸uce(1) }", "/std/allreduce.gcs", "allreduce"),
        ("program { bar‸rier }", "/std/barrier.gcs", "run_barrier"),
        ("import \"std:infiniband\" as net\ntopology { net.netw‸ork() }", "/std/topologies/infiniband.gcs", "network"),
    ] {
        let location = editor.ask("definition", marked);
        let uri = string(&location["uri"]);
        let (path, text) = (Url::parse(&uri).unwrap().to_file_path().unwrap(), editor.text(&uri));
        assert!(uri.contains("/cache/gcs/") && uri.ends_with(file), "{uri}");
        assert!(path.metadata().unwrap().permissions().readonly());
        assert_eq!(&text[bytes_of(&text, &location["range"])], name);
    }
    let copy = string(&editor.ask("definition", "program { bca‸st(1) }")["uri"]);
    let marked = editor.text(&copy).replace("open_call", "open‸_call");
    let further = editor.ask_in(&copy, "definition", &marked, "").unwrap();
    assert!(editor.place(&further).starts_with("calls.gcs:"));
}

#[test]
fn references_reach_open_and_saved_importers() {
    let mut editor = Editor::new();
    editor.save("lib.gcs", "fn f() {}\nfn g() { f() }");
    editor.save("deep/saved.gcs", "import \"../lib.gcs\" as l\nprogram { l.f() }");
    editor.save("own.gcs", "import \"lib.gcs\"\nfn f() {}\nprogram { f() }");
    editor.save("open.gcs", "import \"lib.gcs\"\nprogram { f() }");
    editor.show("open.gcs", "import \"lib.gcs\"\n\nprogram { f() }");
    let marked = "import \"lib.gcs\"\nprogram { f‸(); let f = 1; print(f) }";
    let found = editor.ask("references", marked);
    let places: Vec<String> = list(&found).iter().map(|location| editor.place(location)).collect();
    assert_eq!(places, ["saved.gcs:2 `f`", "lib.gcs:1 `f`", "lib.gcs:2 `f`", "main.gcs:2 `f`", "open.gcs:3 `f`"]);
    assert_eq!(list(&editor.ask("documentHighlight", marked)).len(), 1);

    let mut params = editor.show(MAIN, marked);
    params["context"]["includeDeclaration"] = false.into();
    assert_eq!(list(&editor.request("textDocument/references", params).unwrap()).len(), 4);
}

#[test]
fn the_outline_has_items_and_parts_of_networks() {
    let text =
        "param n = 2\ntopology lab {\n  cluster c { hosts: n }\n  link up: c <-> r\n}\nfn f(a, b = 1) {\nprogram {}";
    let outline = Editor::new().ask("documentSymbol", text);
    let names = |symbols: &Value| Vec::from_iter(list(symbols).iter().map(|symbol| string(&symbol["name"])));
    assert_eq!(names(&outline), ["n", "lab", "f", "program"]);
    assert_eq!(names(&outline[1]["children"]), ["c", "up"]);
    assert_eq!(&text[bytes_of(text, &outline[0]["range"])], "param n = 2");
    assert_eq!(outline[2]["detail"], "(a, b = 1)");
}
