//! Inputs that are too large, deep or endless, through the Rust API on the stack of an ordinary thread.

use gcs::{Compiler, Simulation, Status, Value};

/// The status, or None if no rank ran, and the diagnostics.
fn run_with(source: &str, configure: fn(Simulation) -> Simulation) -> (Option<Status>, String) {
    let run = || {
        let compiler = Compiler::new().function("host_function", |_| Ok(Value::None));
        let program = compiler.compile("main.gcs", source);
        match program.and_then(|program| configure(Simulation::new(&program).ranks(1)).run()) {
            Ok(report) => (Some(report.status()), report.diagnostics().to_string()),
            Err(error) => (None, error.to_string()),
        }
    };
    let thread = std::thread::Builder::new().stack_size(2 << 20);
    std::thread::scope(|scope| thread.spawn_scoped(scope, run).unwrap().join().unwrap())
}

#[track_caller]
fn assert_ends(body: &str, status: Option<Status>, text: &str) {
    let (actual, said) = run_with(&format!("program {{ {body} }}"), |it| it);
    assert!(actual == status && said.contains(text), "{body:.80} gives {actual:?}: {said:.2000}");
    assert!(status == Some(Status::Ok) || said.contains("main.gcs:1:"), "{said:.2000}");
    assert!(said.len() < 4000, "{body:.80} gives {} bytes", said.len());
}

#[test]
fn every_kind_of_nesting_in_the_source_is_bounded() {
    let forms = [
        ("let x = ", "{ a: ", "1", " }"),
        ("let x = ", "fn() { ", "1", " }"),
        ("let x = ", "\"{", "1", "}\""),
        ("let x = ", "not ", "true", ""),
        ("let x = [rank]; let y = ", "", "x", "[0]"),
        ("", "if rank == 1 { } else ", "{ }", ""),
        ("", "isolated { ", "", " }"),
    ];
    for (start, open, core, close) in forms {
        assert_ends(&format!("{start}{}{core}{}", open.repeat(20_000), close.repeat(20_000)), None, "nests more than");
    }
}

#[test]
fn every_kind_of_deep_value_is_sent_dropped_and_refused_in_a_comparison() {
    for wrapped in ["[x]", "{ a: x }", "[1: x]", "fn() { x }"] {
        let deep = |depth| format!("let x = none; for i in 0..{depth} {{ x = {wrapped} }}");
        assert_ends(&format!("{}; send x to 0; x = none; recv", deep(100_000)), Some(Status::Ok), "");
        assert_ends(&format!("{}; assert x == x", deep(100_000)), Some(Status::Limit), "500 deep");
        assert_ends(&format!("{}; assert x == x; print(x)", deep(500)), Some(Status::Ok), "");
    }
}

#[test]
fn a_value_that_shares_its_parts_is_not_written_out() {
    for usage in ["print(x)", "print(x == x)", "print(x < x)", "let m = [x: 1]", "fail(x)", "host_function(x)"] {
        let body = format!("let x = []; for i in 0..60 {{ x = [x, x] }}; {usage}");
        assert_ends(&body, Some(Status::Limit), "items in all");
    }
    assert_ends("let x = []; for i in 0..20 { x = [x, x] }; assert x == x", Some(Status::Ok), "");
    assert_ends("print(repeat(repeat(0, 100_000), 100_000))", Some(Status::Limit), "items in all");
    assert_ends("host_function(repeat(0..1_000_000, 1000))", Some(Status::Limit), "items in all");
}

#[test]
fn messages_leave_out_the_middle_of_huge_names_and_strings() {
    let name = "ø".repeat(100_000);
    for body in [format!("print({name})"), format!("print(1{name})"), format!("let a = 1 {name}")] {
        assert_ends(&body, None, " ... ");
    }
    for usage in ["fail(s)", "fail(\"a\", s)", "assert false, s", "print({ a: 1 }[s])", "bcast(1, using: s)"] {
        assert_ends(&format!("let s = join(repeat(\"ø\", 100_000)); {usage}"), Some(Status::Failed), " ... ");
    }
}

#[test]
fn huge_constants_and_signatures_compile() {
    assert_ends("if rank < 0 { print((0..200_000_000) + (0..1)) }", Some(Status::Ok), "");
    let parameters: String = (0..100_000).map(|index| format!("p{index}, ")).collect();
    assert_ends(&format!("let f = fn({parameters}) {{ }}"), None, "at most 60000 values");
}

#[test]
fn a_limit_on_time_has_to_be_an_amount() {
    let limits: [fn(Simulation) -> Simulation; 2] = [|it| it.max_time(f64::NAN), |it| it.max_time(-1.0)];
    for limit in limits {
        let (status, said) = run_with("program { }", limit);
        assert!(status.is_none() && said.contains("needs 0 or more"), "{said}");
    }
}

#[test]
fn invisible_characters_are_named() {
    for (character, code) in [('\u{a0}', "U+00A0"), ('\u{200b}', "U+200B"), ('\u{feff}', "U+FEFF")] {
        assert_ends(&format!("let a = {character}1"), None, code);
    }
}
