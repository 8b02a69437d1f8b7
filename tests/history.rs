//! `--explain`, `--trace` and `gcs topology`, through the command.

mod support;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

fn json_of(folder: &Path, words: &[&str]) -> Value {
    let run = support::gcs(folder, words);
    serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{words:?}: {}", run.stderr))
}

fn programs_in(folders: &[&str]) -> Vec<PathBuf> {
    let entries = folders.iter().flat_map(|folder| fs::read_dir(support::root().join(folder)).unwrap());
    let runs_plainly = |path: &PathBuf| {
        let source = fs::read_to_string(path).unwrap_or_default();
        source.contains("program {") && !["# exit:", "expect error"].iter().any(|mark| source.contains(mark))
    };
    entries.map(|entry| entry.unwrap().path()).filter(runs_plainly).collect()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn the_parts_add_up_to_the_time_and_keeping_history_changes_nothing() {
    let folders = ["cancellation", "events", "hosts", "links", "matching", "rendezvous", "synchronization", "tasks"];
    let folders: Vec<_> = folders.iter().chain(&["buffers"]).map(|folder| format!("tests/corpus/{folder}")).collect();
    let mut compared = 0;
    for path in programs_in(&folders.iter().map(String::as_str).collect::<Vec<_>>()) {
        for options in [&["--model", "flow"][..], &["--model", "tcp", "--eager-limit", "0"]] {
            let words = [&["run", path.to_str().unwrap(), "--json"], options].concat();
            let plain = support::gcs(support::root(), &words);
            if plain.status != 0 {
                continue;
            }
            let mut explained = json_of(support::root(), &[&words[..], &["--explain"]].concat());
            let explanation = explained.as_object_mut().unwrap().remove("explanation").unwrap();
            assert_eq!(explained, serde_json::from_str::<Value>(&plain.stdout).unwrap(), "{words:?}");
            let parts: f64 = explanation["parts"].as_object().unwrap().values().map(number).sum();
            let time = number(&explained["time"]);
            assert!((parts - time).abs() <= 1e-9 * time, "{words:?}: {parts} of {time}");
            compared += 1;
        }
    }
    assert!(compared > 100);
}

fn explained(source: &str, options: &[&str]) -> Value {
    let scratch = tempfile::tempdir().unwrap();
    fs::write(scratch.path().join("main.gcs"), source).unwrap();
    json_of(scratch.path(), &[&["run", "main.gcs", "--json", "--explain"], options].concat())["explanation"].take()
}

#[test]
fn a_loss_is_shared_among_the_links_at_which_it_arose() {
    // For 1s the load halves the rate at `near`, and then for 3s at `far`.
    let source = "topology {
      host a; host b; router r
      link near: a <-> r { bandwidth: 1MB/s, load: 0.5 }
      link far: r <-> b { bandwidth: 1MB/s }
      at 1s { set near { load: 0 }; set far { load: 0.5 } }
      at 4s { set far { load: 0 } }
    }
    program { if rank == 0 { send to 1 size 10MB } else { recv } }";
    let hotspots = explained(source, &[])["hotspots"].take();
    assert_eq!(hotspots.as_array().unwrap().len(), 2);
    for (index, link, expected) in [(0, "far", [1.5, 1.0, 4.0]), (1, "near", [0.5, 0.0, 1.0])] {
        let found = ["seconds_lost", "start", "end"].map(|key| number(&hotspots[index][key]));
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9), "{hotspots}");
        assert_eq!(hotspots[index]["link"], link);
    }
}

#[test]
fn the_path_of_a_stopped_run_ends_with_a_step_that_was_cut_off() {
    let network = "topology { host a; host b; link a <-> b { bandwidth: 1MB/s, latency: 5s }; at 2s { assert false } }";
    for (step, part, model) in [
        ("compute 3s", "compute", "flow"),
        ("compute 3s", "compute", "loggp"),
        ("sleep 3s", "sleep", "flow"),
        ("send to 1 size 3MB", "transfer", "flow"),
        ("send to 1", "latency", "flow"),
    ] {
        let source = format!("{network}\nprogram {{ if rank == 0 {{ sleep 0.5s; {step} }} else {{ recv }} }}");
        let parts = explained(&source, &["--model", model])["parts"].take();
        let total: f64 = parts.as_object().unwrap().values().map(number).sum();
        assert!((total - 2.0).abs() < 1e-9 && number(&parts[part]) > 1.5 - 1e-9, "{step}: {parts}");
    }
}

#[test]
fn a_limit_in_the_first_step_is_named() {
    let scratch = tempfile::tempdir().unwrap();
    fs::write(scratch.path().join("main.gcs"), "program { compute 3s }").unwrap();
    let run = support::gcs(scratch.path(), &["run", "main.gcs", "--explain", "--max-time", "2s"]);
    assert!(run.stdout.contains("A limit stopped the run"), "{}", run.stdout);
}

/// The report and the events of a program's trace.
fn traced(source: &str, model: &str) -> (Value, Vec<Value>) {
    let scratch = tempfile::tempdir().unwrap();
    fs::write(scratch.path().join("main.gcs"), source).unwrap();
    let report = json_of(scratch.path(), &["run", "main.gcs", "--json", "--trace", "trace.json", "--model", model]);
    let trace: Value = serde_json::from_slice(&fs::read(scratch.path().join("trace.json")).unwrap()).unwrap();
    (report, trace["traceEvents"].as_array().unwrap().clone())
}

const SHUFFLE: &str = "topology { cluster c { hosts: 30, bandwidth: 8Mbps } }
    program {
      compute uniform(0ms, 5ms)
      let sent = [async send to peer size uniform(1kB, 9kB) for peer in 0..ranks if peer != rank]
      for _ in 1..ranks { recv }
      await sent
    }";

#[test]
fn a_trace_has_an_arrow_for_each_message_and_no_slices_that_overlap() {
    let (report, events) = traced(SHUFFLE, "flow");
    let of_phase = |phase: &'static str| events.iter().filter(move |event| event["ph"] == phase);
    let mut threads: BTreeMap<u64, Vec<(f64, f64)>> = BTreeMap::new();
    for slice in of_phase("X") {
        let start = number(&slice["ts"]);
        threads.entry(slice["tid"].as_u64().unwrap()).or_default().push((start, start + number(&slice["dur"])));
    }
    assert!(threads.values().all(|slices| slices.windows(2).all(|pair| pair[0].1 <= pair[1].0 + 1e-6)));
    let ends = |phase| of_phase(phase).map(|end| (end["id"].as_u64().unwrap(), end)).collect::<BTreeMap<_, _>>();
    let (starts, finishes) = (ends("s"), ends("f"));
    assert_eq!((json!(starts.len()), json!(finishes.len())), (json!(30 * 29), report["messages"].clone()));
    for (id, start) in starts {
        assert!(number(&start["ts"]) < number(&finishes[&id]["ts"]));
        for end in [start, finishes[&id]] {
            assert!(threads[&end["tid"].as_u64().unwrap()].iter().any(|slice| slice.0 == number(&end["ts"])));
        }
    }
}

#[test]
fn the_loads_of_a_link_stay_within_its_bandwidth_and_add_up_to_its_bytes() {
    ["flow", "packet"].into_iter().for_each(check_loads);
}

fn check_loads(model: &str) {
    let (report, events) = traced(SHUFFLE, model);
    for link in report["links"].as_array().unwrap() {
        let mut bytes = 0.0;
        for direction in ["forth", "back"] {
            let name = format!("{} {direction}", link["name"].as_str().unwrap());
            let rates: Vec<&Value> = events.iter().filter(|event| event["name"] == name).collect();
            for pair in rates.windows(2) {
                assert!(number(&pair[0]["args"]["B/s"]) < 1e6 * (1.0 + 1e-6));
                bytes += number(&pair[0]["args"]["B/s"]) * (number(&pair[1]["ts"]) - number(&pair[0]["ts"])) / 1e6;
            }
        }
        assert!((bytes / number(&link["bytes"]) - 1.0).abs() < 1e-6, "{bytes} on {link}");
    }
}

#[test]
fn a_stopped_run_counts_the_bytes_that_have_left() {
    // The link has been busy for 0.5s of 2s, at 1MB/s. A send that starts as the run stops adds nothing.
    let scratch = tempfile::tempdir().unwrap();
    for (hosts, sends, model) in [
        ("", "send to 1 size 9MB", "flow"),
        ("", "await [async send to 1 size bytes for bytes in [5MB, 9MB]]", "flow"),
        ("{ buffer: 1MB }", "await [async send to 1 size bytes for bytes in [5MB, 9MB]]", "flow"),
        ("", "send to 1 size 500kB; send to 1 size 9MB", "flow"),
        ("", "async send to 1 size 5MB; sleep 0.5s; send to 1 size 9MB", "flow"),
        ("", "send to 1 size 9MB", "packet"),
    ] {
        let source = format!(
            "topology {{ host a {hosts}; host b; link a <-> b {{ bandwidth: 1MB/s, latency: 0s }} }}
            program {{ if rank == 0 {{ sleep 1.5s; {sends} }} else {{ sleep 2s; assert false }} }}"
        );
        fs::write(scratch.path().join("main.gcs"), source).unwrap();
        let link = json_of(scratch.path(), &["run", "main.gcs", "--json", "--model", model])["links"][0].take();
        let found = [number(&link["bytes"]) / 5e5, number(&link["busier_direction"]) / 0.25];
        let margin = if model == "packet" { 0.03 } else { 1e-9 };
        assert!(found.iter().all(|ratio| (ratio - 1.0).abs() < margin), "{sends} under {model}: {link}");
    }
}

#[test]
fn an_output_never_replaces_an_input() {
    let scratch = tempfile::tempdir().unwrap();
    fs::write(scratch.path().join("main.gcs"), SHUFFLE).unwrap();
    for (target, reason) in [("./main.gcs", "an input"), ("none/run.json", "does not exist"), (".", "a folder")] {
        let run = support::gcs(scratch.path(), &["run", "main.gcs", "--trace", target]);
        assert!(run.status == 2 && run.stderr.contains(reason), "{}", run.stderr);
    }
    assert_eq!(fs::read_to_string(scratch.path().join("main.gcs")).unwrap(), SHUFFLE);
}

#[test]
fn a_topology_is_counted_routed_and_drawn() {
    let scratch = tempfile::tempdir().unwrap();
    let source = r#"topology {
      router core
      site east { cluster nodes { hosts: 3, cores: 2 }; link up: nodes <-> core { bandwidth: 8Mbps, latency: 1ms } }
      cluster old { hosts: 2, fabric: "bus" }
      link old <-> core
      host h["a\"b"]
      link h["a\"b"] -> core
    }"#;
    fs::write(scratch.path().join("net.gcs"), source).unwrap();
    let counts = json_of(scratch.path(), &["topology", "net.gcs", "--json", "--route", "east.nodes[2]", "old[0]"]);
    let expected = json!({ "hosts": 6, "cores": 9, "routers": 1, "switches": 1, "links": 7, "sites": 1 });
    expected.as_object().unwrap().iter().for_each(|(key, count)| assert_eq!(&counts[key], count, "{key}"));
    let names: Vec<&Value> = counts["route"]["links"].as_array().unwrap().iter().map(|link| &link["name"]).collect();
    assert_eq!(json!(names), json!(["east.nodes[2].link", "east.up", "old<->core", "old.link"]));
    assert!((number(&counts["route"]["latency"]) - 1.05e-3).abs() < 1e-12);
    assert_eq!(number(&counts["route"]["bandwidth"]), 1e6);

    let dot = support::gcs(scratch.path(), &["topology", "net.gcs", "--dot"]).stdout;
    assert!(dot.contains(r#"label="h[a\"b]""#) && dot.matches(" -- ").count() == 9, "{dot}");
    let against = support::gcs(scratch.path(), &["topology", "net.gcs", "--route", "core", "h[a\"b]"]);
    assert!(against.status == 2 && against.stderr.contains("no route"));
}
