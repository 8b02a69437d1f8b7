//! Runs commands, and checks what has to hold of any run.

use std::cell::RefCell;
use std::collections::HashMap;
use std::process::ExitCode;

use gcs::fuzzing::Command;
use serde_json::Value;

const BAD_INPUT: u8 = 2;
/// Their number is prime, so that they combine with every other choice by the same pick.
const OPTIONS: [&str; 7] = [
    "",
    "--model tcp",
    "--model loggp",
    "--eager-limit 0 --map random",
    "--model tcp --eager-limit 1kB --map cyclic",
    "--model packet",
    "--model packet --eager-limit 100B",
];

/// The standard output, unless the input is refused.
pub fn command(words: &str) -> Option<Vec<u8>> {
    thread_local!(static PARSED: RefCell<HashMap<String, Command>> = RefCell::default());
    let (exit, output) = PARSED
        .with_borrow_mut(|parsed| parsed.entry(words.to_string()).or_insert_with(|| Command::new(words)).run())
        .unwrap();
    (exit != ExitCode::from(BAD_INPUT)).then_some(output)
}

/// A second run, which keeps its history, has to give the same report, and sound views of it.
pub fn simulate(words: &str, pick: usize) {
    let run = |more: &str| command(&format!("{words} {} {more}", OPTIONS[pick % OPTIONS.len()]));
    let json = |bytes: Vec<u8>| serde_json::from_slice::<Value>(&bytes).expect("this is no JSON");
    let Some(plain) = run("--json").map(json) else { return };
    let is_ok = plain["status"] == "ok";
    for figure in ["/time", "/bytes", "/cost", "/spent/compute", "/spent/communicate", "/spent/wait"] {
        assert!(!is_ok || plain.pointer(figure).is_none_or(Value::is_number), "{figure} is no number");
    }
    // The memory in use is that of the whole fuzzer.
    if plain["diagnostics"].to_string().contains("of memory") {
        return;
    }
    if pick.is_multiple_of(4) {
        run("--explain --html page.html --trace trace.json");
        json(std::fs::read("trace.json").unwrap());
        return;
    }
    let mut explained = json(run("--json --explain").expect("the second run is refused"));
    let explanation = explained.as_object_mut().unwrap().remove("explanation").unwrap_or_default();
    assert!(plain == explained, "two runs differ:\n{plain}\n{explained}");
    if let (Some(parts), true) = (explanation["parts"].as_object(), is_ok) {
        let (sum, time) = (parts.values().filter_map(Value::as_f64).sum::<f64>(), plain["time"].as_f64().unwrap());
        assert!((sum - time).abs() <= 1e-6 * time, "the parts do not add up: {sum} of {time}");
    }
}
