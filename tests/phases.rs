//! Phases and metrics in the command's outputs. `tests/corpus/phases` has their figures.

mod support;

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

fn run(source: &str, options: &str) -> (support::Run, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.gcs"), source).unwrap();
    let arguments: Vec<&str> = ["run", "a.gcs"].into_iter().chain(options.split(' ')).collect();
    (support::gcs(folder.path(), &arguments), folder)
}

fn read(folder: &TempDir, name: &str) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

#[test]
fn samples_are_in_order_and_text_stays_text() {
    let source = r#"topology { cluster c { hosts: 2 }; metric("hosts", 2) }
        program {
          sleep (2 - rank) * 1s
          if rank == 0 { phase("@a, b") }
          metric("=1+1", (rank - 1) * 2kB)
        }"#;
    let (run, folder) = run(source, "--samples s.csv");
    assert_eq!(run.status, 0, "{}", run.stderr);
    let lines = ["metric,rank,time,phase,value,unit", "hosts,,0,,2,", "'=1+1,1,1,,0,B", "'=1+1,0,2,\"'@a, b\",-2000,B"];
    assert_eq!(Vec::from_iter(read(&folder, "s.csv").lines()), lines);
}

#[test]
fn a_run_that_fails_has_its_samples() {
    let (run, folder) = run(r#"program { metric("m", 1); assert false }"#, "-n 1 --samples s.csv");
    assert_eq!((run.status, read(&folder, "s.csv").lines().last()), (1, Some("m,0,0,,1,")));
}

#[test]
fn samples_replace_no_other_file() {
    for (options, words) in [("--samples a.gcs", "is an input"), ("--samples x --trace x", "two outputs")] {
        let (run, _) = run("program { }", options);
        assert!(run.status == 2 && run.stderr.contains(words), "{}", run.stderr);
    }
}

#[test]
fn only_samples_that_are_asked_for_take_memory() {
    let source = r#"program { for i in 0..600_000 { metric("m", i % 10) } }"#;
    assert_eq!(run(source, "-n 1 --max-memory 12MB").0.status, 0);
    let (kept, _) = run(source, "-n 1 --max-memory 12MB --samples s.csv");
    assert!(kept.status == 4 && kept.stderr.contains("more than 12MB of memory"), "{}", kept.stderr);
}

#[test]
fn the_summary_keeps_to_the_longest_phases() {
    let (run, _) = run(r#"program { for i in 1..=25 { phase("p{i}"); sleep i * 1s } }"#, "-n 1 --explain");
    assert!(run.stdout.contains(" p6 ") && !run.stdout.contains(" p5"), "{}", run.stdout);
    // The first five take 15s of 325s.
    assert!(run.stdout.contains("and 5 shorter phases") && run.stdout.contains("15s   4.6%  5 more"), "{}", run.stdout);
}

#[test]
fn a_trace_has_the_spans_of_the_phases() {
    let source = r#"program { for _ in 0..2 { timed("work", fn() { compute rank * 1s }); sleep 1s } }"#;
    let (_, folder) = run(source, "-n 3 --trace t.json");
    let trace: Value = read(&folder, "t.json").parse().unwrap();
    let slices = trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["name"] == "work");
    let spans = Vec::from_iter(slices.map(|slice| ["ts", "dur"].map(|key| slice[key].as_f64().unwrap())));
    assert_eq!(spans, [[0.0, 2e6], [3e6, 2e6]]);
}

#[test]
fn the_summary_shows_every_digit_of_a_count() {
    let (run, _) = run(r#"program { metric("count", 123_456_789 + rank) }"#, "-n 3");
    let expected = "mean 123456790, from 123456789 to 123456791, of 3; sum 370370370,";
    assert!(run.stdout.contains(expected), "{}", run.stdout);
}
