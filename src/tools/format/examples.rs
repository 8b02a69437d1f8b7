//! The style, case by case.

use super::format;

#[track_caller]
fn assert_formats(text: &str, expected: &str) {
    let expected = format!("{expected}\n");
    assert_eq!(format(text).unwrap(), expected);
    assert_eq!(format(&expected).unwrap(), expected);
}

#[track_caller]
fn assert_stays(text: &str) {
    assert_formats(text, text);
}

/// Like `assert_formats`, where each capital `A` to `D` stands for a name of 50 letters. Two fit in a line, three do not.
#[track_caller]
fn assert_wraps(text: &str, expected: &str) {
    let widen =
        |text: &str| "ABCD".chars().fold(text.to_string(), |text, it| text.replace(it, &it.to_string().repeat(50)));
    assert_formats(&widen(text), &widen(expected));
}

#[test]
fn spaces() {
    for (text, expected) in [
        ("fn  f ( a,b=- 1 ,){a**-b}", "fn f(a, b = -1) { a ** -b }"),
        ("let[a,b]=xs [0 .. n-1] . y", "let [a, b] = xs[0..n - 1].y"),
        ("x=[ : ]+[1:{a:2,},]+[ ]+{ }", "x = [:] + [1: { a: 2 }] + [] + {}"),
        ("x=[k:-v for[k,v]in(m)if(k)not in[1]]", "x = [k: -v for [k, v] in (m) if (k) not in [1]]"),
        ("x=1MB/s+1MB /s+1MB/x+0x_f+1_0e3", "x = 1MB/s + 1MB / s + 1MB / x + 0x_f + 1_0e3"),
        ("send-1 to(r)size(size)tag tag [0]", "send -1 to (r) size (size) tag tag[0]"),
        ("at  -1s{at(1);at-1}", "at -1s { at(1); at - 1 }"),
        ("link l :a . b[ 0 ]<->c{latency:1ms}", "link l: a.b[0] <-> c { latency: 1ms }"),
        (r#"print( "a  #{ x+1 }\{ {f( "{ y }" )} " )"#, r#"print("a  #{x + 1}\{ {f("{y}")} ")"#),
        ("f(fn (x){;x;;y;})", "f(fn(x) { x; y })"),
    ] {
        assert_formats(text, expected);
    }
}

#[test]
fn lines_and_blank_lines() {
    assert_eq!(format(" \n\t\n").unwrap(), "");
    assert_formats("\n\nconst a = 1; const b = 2;\n\n\n\nvar c = 3", "const a = 1\nconst b = 2\n\nvar c = 3");
    assert_formats("loop {\n\n\ta; b\n \n\n\tc\n\n}", "loop {\n  a; b\n\n  c\n}");
    assert_formats("loop { if a { b\nc }\nelse {\n} }", "loop {\n  if a {\n    b\n    c\n  } else {}\n}");
    assert_formats("x = [1, 2,\n3]", "x = [\n  1, 2,\n  3,\n]");
    assert_formats("host h { a: 1, b: 2,\nc: 3,\nelse: 4, }", "host h {\n  a: 1, b: 2\n  c: 3,\n  else: 4\n}");
    assert_formats("x = (a\n+ b.\nc\n)", "x = (a +\n  b.c)");
    assert_formats("if a and\nb {\nc\n}", "if a and\n    b {\n  c\n}");
    assert_formats("if a { b }\nelse if c { d }\nelse { e }", "if a {\n  b\n} else if c {\n  d\n} else {\n  e\n}");
    assert_stays("f(a, fn(x) {\n  x\n}, b)");
    assert_stays("x = if a { b } else {\n  c\n}");
}

#[test]
fn the_first_line_end_decides() {
    assert_eq!(format("a # b \r\n\r\nc\nd").unwrap(), "a   # b\r\n\r\nc\r\nd\r\n");
    assert_eq!(format("a\nb\r\n").unwrap(), "a\nb\n");
}

#[test]
fn a_line_may_take_120_columns() {
    let name = "é".repeat(113);
    assert_stays(&format!("f({name}, 12)"));
    assert_formats(&format!("f({name}, 123)"), &format!("f(\n  {name},\n  123,\n)"));
    assert_stays(&format!("xs[i] = \"{name} {{a + b}} {name}\""));
}

#[test]
fn long_lines() {
    for (text, expected) in [
        ("fn f(A, B, C) { 1 }", "fn f(\n  A,\n  B,\n  C,\n) {\n  1\n}"),
        ("x = [A, B, C, D]", "x = [\n  A, B,\n  C, D,\n]"),
        ("x = [A + 1, B, C]", "x = [\n  A + 1,\n  B,\n  C,\n]"),
        ("x = { a: A, b: B, c: C }", "x = {\n  a: A\n  b: B\n  c: C\n}"),
        ("x = [A: 1 for x in B if C]", "x = [\n  A: 1\n  for x in B\n  if C\n]"),
        ("x = A + B * C", "x = A +\n  B * C"),
        ("x = a + f(A, B, C)", "x = a + f(\n  A,\n  B,\n  C,\n)"),
        ("if A and B and C { d }", "if A and B and\n    C {\n  d\n}"),
        ("x = if A { B } else if c { C } else { d }", "x = if A {\n  B\n} else if c {\n  C\n} else {\n  d\n}"),
        ("assert A or B, C", "assert A or B,\n  C"),
        ("map(A, fn(x) { B; C })", "map(A, fn(x) {\n  B\n  C\n})"),
        ("xs.push({ a: A, b: B, c: C })", "xs.push({\n  a: A\n  b: B\n  c: C\n})"),
        ("f(A, B, C, fn() {\nx\n})", "f(\n  A,\n  B,\n  C,\n  fn() {\n    x\n  },\n)"),
        ("link A <-> b { c: B, d: C }", "link A <-> b {\n  c: B\n  d: C\n}"),
        ("A.B =  C", "A.B =\n  C"),
        ("send A to B tag C", "send A to B tag C"),
    ] {
        assert_wraps(text, expected);
    }
}

#[test]
fn comments() {
    assert_formats("a # one\nbbb\ncc# two  \n\nd # three", "a    # one\nbbb\ncc   # two\n\nd   # three");
    assert_formats("loop {# a\n\n# b\nx\n\n\n      #c\n\n}", "loop {   # a\n  # b\n  x\n\n  #c\n}");
    assert_formats("f(a # one\n, # two\nb)", "f(\n  a,   # one\n  # two\n  b,\n)");
    assert_stays("if a { b }   # one\n# two\nelse { c }");
    assert_stays("x = [\n  # nothing\n]");
    assert_stays("# about the file\n\n## about f\nfn f() {}");
}

#[test]
fn expectations_keep_their_places() {
    assert_stays("program {\n# output: a  \n  print(\"a  \")\n}");
    assert_formats("    # time: unknown\n    # note: prose", "  # time: unknown\n# note: prose");
    assert_formats("loop {\n# note: prose\n}", "loop {\n  # note: prose\n}");
    assert_wraps("f(A,B,C) # expect error: e", "f(A, B, C)  # expect error: e");
    assert_formats("a;b # expect warning: w", "a; b  # expect warning: w");
    assert_formats("loop { a\nb } # expect error: e", "loop {\n  a\n  b }  # expect error: e");
    assert_formats("x = (a\n+ b # expect error: e\n)", "x = (\n  a\n    + b  # expect error: e\n)");
}

#[test]
fn a_syntax_error_has_its_place_in_the_text() {
    let errors = format("a\nlet 1 = b\n").unwrap_err();
    assert_eq!(errors.iter().map(|error| error.span().unwrap().start).collect::<Vec<_>>(), [6]);
}

#[test]
fn the_last_guard_sees_every_kind_of_change() {
    let read = |text| super::read(text).unwrap();
    let original = read("# exit: 1\nf(a, 1MB/s) # b\nat (c) {}; -d");
    assert!(original.means_the_same_as(&read("# exit: 1\nf(\na,1MB/s,)# b\nat (c) {\n}\n-d\n")));
    for changed in [
        " # exit: 1\nf(a, 1MB/s) # b\nat (c) {}; -d",
        "# exit: 1\nf(a, 1MB / s) # b\nat (c) {}; -d",
        "# exit: 1\nf(a, 1MB/s)\nat (c) {}; -d",
        "# exit: 1\nf(a, 1MB/s) # c\nat (c) {}; -d",
        "# exit: 1\nf(a, 1MB/s) # b\nat (c) {}; -e",
    ] {
        assert!(!original.means_the_same_as(&read(changed)), "{changed}");
    }
    assert!(!read("a; (b)").means_the_same_as(&read("a (b)")));
}

#[test]
fn deep_nesting_and_long_chains_stay_in_proportion() {
    let times = 5_000;
    let nested = |open: &str, close: &str| format!("x = {}1{}", open.repeat(times), close.repeat(times));
    for text in [
        nested("(", ")"),
        nested("[\n", "]"),
        nested("f(fn() { ", " })"),
        nested("\"{", "}\""),
        nested("a + ", ""),
        nested("", ".field(argument)"),
        nested("if a { b } else ", "").replace('1', "{}"),
    ] {
        let formatted = format(&text).unwrap();
        assert!(formatted.len() < 60 * text.len() && format(&formatted).unwrap() == formatted, "{}", &text[..30]);
    }
}
