//! Hovers and signatures.

use serde_json::{Value, json};

use crate::client::{Editor, MAIN, string};

fn assert_hovers(editor: &mut Editor, cases: &[(&str, &str)]) {
    for (marked, expected) in cases {
        let hover = editor.ask("hover", marked);
        assert!(hover["contents"]["value"].as_str().is_some_and(|it| it.contains(expected)), "{marked}\n{hover}");
    }
}

#[test]
fn names_show_their_docs() {
    let mut editor = Editor::new();
    editor.save("lib.gcs", "# Helpers.\n\n# Twice as much.\nfn double(x) { 2 * x }");
    assert_hovers(
        &mut editor,
        &[
            ("program { bc‸ast(1) }", "using = \"auto\")\n```\n\nGives the root's `value` to every rank."),
            ("program { bcast(1, ro‸ot: 1) }", "`root`: A parameter of `bcast`."),
            ("program { let xs = [1]; print(le‸n(xs)) }", "Flops that `measure` charges"),
            ("fn f(x) { kind‸_of(x) == \"int\" }", "kind_of("),
            ("program { print(ra‸nks) }", "The number of ranks"),
            (
                "# No.\n\n# One,\n# two.\nfn f(a = (1 + 2) * 3) {}\nprogram { f‸() }",
                "fn f(a = (1 + 2) * 3)\n```\n\nOne,\ntwo.",
            ),
            ("import \"lib.gcs\" as l\nprogram { l.dou‸ble(1) }", "fn double(x)\n```\n\nTwice as much."),
            ("import \"lib.gcs\" as l\nprogram { l‸.double(1) }", "Helpers."),
            ("import \"std:infi‸niband\"", "InfiniBand"),
            ("program {\n  let bcast = \"#\" # Mine.\n  print(\"{bca‸st}\")\n}", "let bcast = \"#\"\n```\n\nMine."),
            ("# Helps.\nfn f() {\n  if true {\n}\nprogram { f‸() }", "Helps."),
        ],
    );
    assert_eq!(editor.ask("hover", "program { } # pri‸nt"), Value::Null);
}

#[test]
fn constants_show_their_values() {
    let costly = "too much time or memory";
    assert_hovers(
        &mut Editor::new(),
        &[
            ("const a‸ = 5MB / 40Mbps", "Value: `1s`, a time"),
            ("param n = 4\nfn square(x) { x * x }\nconst xs‸ = [square(i) for i in 0..n]", "`[0, 1, 4, 9]`"),
            ("const a‸ = sort_by([1, 2], fn(x) { print(x); -x })", "`[2, 1]`"),
            ("import \"std:infiniband\" as net\nconst a = net.link_lat‸ency", "Value: `300ns`"),
            ("fn spin() { loop {} }\nconst a‸ = spin()", costly),
            ("fn grow(s) { grow(s + s) }\nconst a‸ = grow(\"x\")", costly),
            ("const a‸ = list(0..50_000_000)", costly),
            ("fn spin() { loop {} }\nconst a = spin()\nconst b‸ = len(\"abc\")\nprogram { wrong(", "Value: `3`"),
            ("fn f() { let x = 1 1\n 2 }\nconst a‸ = f()", "code with errors"),
            ("const a‸ = [1][2]", "fails"),
            ("const a‸ = b\nconst b = a", "fails"),
            ("const a‸ = read_csv(\"t.csv\")", "depends on a file"),
            ("const a‸ = uniform(0, 1)", "random"),
        ],
    );
}

#[test]
fn keywords_and_properties_show_the_manual() {
    let mut editor = Editor::new();
    assert_hovers(
        &mut editor,
        &[
            ("program { se‸nd to 1 }", "`send v to r`"),
            ("program { recv time‸out 1s }", "if nothing has matched"),
            ("program { bar‸rier }", "lets no rank go on"),
            ("program { mea‸sure { 1 } }", "counts the arithmetic"),
            ("program { wit‸hin here() {} }", "A group is an ordered set"),
            ("program { as‸ync barrier }", "makes it a task"),
            ("program { loop { bre‸ak } }", "work in all loops"),
            ("program { let xs = []; xs.pu‸sh(1) }", "appends"),
            ("topology { clu‸ster c { hosts: 2 } }", "a switch"),
            ("topology { cluster c { hosts: 2, lat‸ency: 1ms } }", "of a link: default: `0s`"),
            ("topology { host h { spe‸ed: 1Gflops } }", "of each core; default: `1Gflops`"),
            ("topology { host h { eager_li‸mit: 1kB } }", "pays a handshake"),
        ],
    );
    assert_eq!(editor.ask("hover", "const r = no‸ne"), Value::Null);
    assert_eq!(editor.ask("hover", "const r = { spe‸ed: 1 }"), Value::Null);
}

#[test]
fn a_signature_marks_the_parameter_at_the_cursor() {
    let mut editor = Editor::new();
    editor.save("lib.gcs", "fn g(x, y) {}");
    for (line, expected) in [
        ("f(‸", Some("a")),
        ("f([1, 2], ‸", Some("b = 2")),
        ("f(1, [2, ‸])", Some("b = 2")),
        ("f(1,\n    c: \"a, ‸", Some("c = 3")),
        ("f(1, ‸c: 1)", Some("c = 3")),
        ("f(1, b: 1, ‸)", Some("c = 3")),
        ("f(max(1, 2), (1 + ‸", Some("b = 2")),
        ("f(l.g(1, ‸", Some("y")),
        ("let h = fn(p, q) { p }\n  h(1, ‸", Some("q")),
        ("bcast(1, size: ‸", Some("size = none")),
        ("print(1, 2, 3, ‸", Some("...")),
        ("let xs = []\n  xs.insert(0, ‸", Some("value")),
        ("f(1)‸", None),
        ("f(fn() { ‸ })", None),
        ("let f = 1\n  f(‸", None),
    ] {
        let marked =
            format!("import \"lib.gcs\" as l\nfn f(a, b = 2, c = 3) {{}}\nprogram {{\n  {line}\n  barrier\n}}");
        let help = editor.ask("signatureHelp", &marked);
        let active = help["activeParameter"].as_u64().map(|it| &help["signatures"][0]["parameters"][it as usize]);
        assert_eq!(active.map(|parameter| string(&parameter["label"])).as_deref(), expected, "{line}");
    }
}

#[test]
fn parameters_are_given_by_offsets_where_the_client_takes_them() {
    let mut editor = Editor::uninitialized();
    let help = json!({ "signatureInformation": { "parameterInformation": { "labelOffsetSupport": true } } });
    editor.request("initialize", json!({ "capabilities": { "textDocument": { "signatureHelp": help } } })).unwrap();
    let help = editor.ask_in(MAIN, "signatureHelp", "fn f(é, e) { f(‸) }", "").unwrap();
    assert_eq!(help["signatures"][0]["label"], "f(é, e)");
    assert_eq!(help["signatures"][0]["parameters"], json!([{ "label": [2, 3] }, { "label": [5, 6] }]));
}
