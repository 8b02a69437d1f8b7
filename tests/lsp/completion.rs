//! Completion, mostly on lines that do not parse.

use gcs::{Compiler, Simulation};
use serde_json::json;

use crate::client::{CURSOR, Editor, edited, list, string};

fn labels(editor: &mut Editor, marked: &str) -> Vec<String> {
    list(&editor.ask("completion", marked)).iter().map(|item| string(&item["label"])).collect()
}

/// Each case has a text, the words that must be offered, and those that must not.
fn assert_offers(editor: &mut Editor, cases: &[(&str, &str, &str)]) {
    for (marked, present, absent) in cases {
        let labels = labels(editor, marked);
        let is_offered = |word: &str| labels.iter().any(|label| label == word);
        assert!(present.split_whitespace().all(is_offered), "{marked}\n{labels:?}");
        assert!(!absent.split_whitespace().any(is_offered), "{marked}\n{labels:?}");
    }
}

#[test]
fn the_names_are_those_in_scope() {
    let mut editor = Editor::new();
    editor.save("lib.gcs", "fn shared() {}\nconst limit = 1\nvar hidden = 1");
    assert_offers(
        &mut editor,
        &[
            ("const c = 1\nfn f(p) {\n  let a = 1\n  ‸\n  let b = 2\n}", "a p c f bcast len rank send", "b open_call"),
            ("fn f(p) {\n  if p { let gone = 1 }\n  let a = p + ‸\n  let b = 2\n}", "p", "gone a b"),
            ("program {\n  for [k, v] in [] {\n    send ‸\n  }\n}", "k v", ""),
            ("program {\n  let outer = 1\n  sort_by([], fn(item) { it‸\n}", "outer item", ""),
            ("program {\n  let a = [‸ for x in 0..3]\n}", "x", "a"),
            ("program {\n  let index = 1\n  print(\"{in‸\n}", "index", ""),
            ("program {\n  let a = 1 1\n  if a == ‸\n}", "a", ""),
            ("fn f(p) {\n  let a = 1\n  while p {\n    ‸\n\nfn later(q) {}", "a p later", "q"),
            ("import \"lib.gcs\"\nprogram { ‸ }", "shared limit", "hidden"),
            ("import \"lib.gcs\" as l\nprogram { ‸ }", "l", "shared"),
            ("import \"lib.gcs\" as l\nprogram {\n  l.‸\n  barrier\n}", "shared limit", "hidden push print"),
            ("import \"lib.gcs\" as l\nfn f(l) { l.‸ }", "push", "shared"),
            ("program { let r = { x: 1 }; r.‸ }", "x", "print"),
            ("pro‸", "program topology import", "print"),
            ("program { send 1 to 0 ‸ }", "tag size", "print"),
            ("import \"‸", "lib.gcs std:infiniband", "print"),
        ],
    );
    for marked in ["program { } # pr‸", "program { print(\"pr‸\") }", "program { let ‸", "fn f(a, ‸", "const a = 1.‸"]
    {
        assert_eq!(editor.ask("completion", marked), json!([]), "{marked}");
    }
}

#[test]
fn arguments_and_properties_are_offered_once() {
    assert_offers(
        &mut Editor::new(),
        &[
            ("fn f(one, two, three, four) {}\nprogram { f(1, three: 3, ‸ }", "two four", "one three"),
            ("program { bcast(1, 2 + ‸) }", "rank", "root"),
            (
                "topology {\n  cluster c {\n    hosts: 2\n    ‸\n    cores: 2\n  }\n}",
                "speed fabric",
                "hosts cores print",
            ),
            ("topology {\n  link a <-> b { lat‸\n}", "latency medium", "speed"),
            ("fn f() { host h[1] { cores: 2, ‸ } }", "speed price", "latency"),
            ("topology { host h { cores: ‸ } }", "max", "speed"),
            ("topology { set network { ‸ } }", "route_by", "speed"),
            ("topology { link a <-> b { medium: \"‸\" } }", "duplex shared", "ring"),
            ("topology {\n  router core\n  host h\n  link h <-> ‸\n}", "core", "print"),
            ("program { compute 3‸ }", "ms Gflop MB/s", "print"),
        ],
    );
}

#[test]
fn an_item_replaces_what_has_been_typed_of_it() {
    let mut editor = Editor::new();
    for (line, label, expected) in [
        ("print(\"😀\", pr‸)", "print", "print(\"😀\", print)"),
        ("sleep 1.5e3m‸", "ms", "sleep 1.5e3ms"),
        ("bcast(1, ro‸)", "root", "bcast(1, root: )"),
        ("bcast(1, using: ‸)", "chain", "bcast(1, using: \"chain\")"),
        ("bcast(1, 0, 1MB, \"openmpi:k‸\")", "openmpi:knomial", "bcast(1, 0, 1MB, \"openmpi:knomial\")"),
        ("barrier using ‸", "tree", "barrier using \"tree\""),
    ] {
        let marked = format!("program {{ {line} }}");
        let items = editor.ask("completion", &marked);
        let item = list(&items).iter().find(|item| item["label"] == label).expect(line);
        assert_eq!(
            edited(&marked.replace(CURSOR, ""), &json!([item["textEdit"]])),
            format!("program {{ {expected} }}")
        );
    }
}

/// What a run says about the statement, with `algorithm` at the cursor.
fn complaint(statement: &str, algorithm: &str) -> String {
    let source = format!("program {{ {} }}", statement.replace(CURSOR, algorithm));
    let report = Simulation::new(&Compiler::new().compile("a.gcs", &source).unwrap()).run().unwrap();
    report.diagnostics()
}

#[test]
fn the_algorithms_are_those_that_a_run_accepts() {
    let mut editor = Editor::new();
    let calls = "bcast(1 reduce(1 allreduce(1 scan(1 gather(1 allgather(1 scatter(0..4 alltoall(0..4 reduce_scatter(0..4 \
        multicast(1,[1] exchange([] publish([] farm([1],abs";
    let keywords = ["barrier using \"‸\"", "search using \"‸\" {}", "until terminated using \"‸\" {}"];
    for statement in calls.split(' ').map(|call| format!("{call}, using: \"‸\")")).chain(keywords.map(String::from)) {
        let half_typed = format!("program {{\n  {}‸\n}}", statement.split(CURSOR).next().unwrap());
        let offered = labels(&mut editor, &half_typed);
        let forced: Vec<&str> = offered.iter().filter_map(|name| name.strip_prefix("openmpi:")).collect();
        let own = offered[..offered.len() - forced.len()].join(", ");
        let expected = format!("choose from {own}, {}or give", if forced.is_empty() { "" } else { "openmpi:NAME, " });
        assert!(complaint(&statement, "wrong").contains(&expected), "{statement}: {offered:?}");
        if !forced.is_empty() {
            assert!(complaint(&statement, "openmpi:wrong").contains(&format!("one of {}\n", forced.join(", "))));
        }
    }
    assert_offers(&mut editor, &[("fn bcast(using) {}\nprogram { bcast(using: \"‸\") }", "", "auto")]);
}
