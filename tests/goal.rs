//! GOAL schedules. Unless a test sets them, L = 2500, o = 1500, g = 1000 and G = 6, all in nanoseconds.

mod support;

use serde_json::Value;
use support::Run;

const LOGGP: [&str; 2] = ["--model", "loggp"];

fn replay(name: &str, text: impl AsRef<[u8]>, options: &[&str]) -> Run {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("goal").join(name);
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("s.goal"), text).unwrap();
    std::fs::write(
        folder.join("pair.gcs"),
        "topology { host a\nhost b\nlink a <-> b { bandwidth: 1GB/s, latency: 1us } }",
    )
    .unwrap();
    support::gcs(&folder, &[&["replay", "s.goal"], options].concat())
}

/// A schedule from each rank's statements, with semicolons between them.
fn schedule(ranks: &[&str]) -> String {
    let block = |(rank, lines): (usize, &&str)| format!("rank {rank} {{\n{}\n}}\n", lines.replace("; ", "\n"));
    format!("num_ranks {}\n{}", ranks.len(), ranks.iter().enumerate().map(block).collect::<String>())
}

/// Each rank's end in nanoseconds. The parts of the explanation have to add up to the last.
fn finish(name: &str, text: impl AsRef<[u8]>, options: &[&str]) -> Vec<u64> {
    let run = replay(name, text, &[options, &["--json", "--explain", "--html", "page.html"]].concat());
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    let nanoseconds = |seconds: &Value| seconds.as_f64().unwrap() * 1e9;
    let explained: f64 = report["explanation"]["parts"].as_object().unwrap().values().map(nanoseconds).sum();
    assert!((explained - nanoseconds(&report["time"])).abs() < 1e-3, "{report}");
    report["finish"].as_array().unwrap().iter().map(|end| nanoseconds(end).round() as u64).collect()
}

#[test]
fn a_message_costs_both_overheads_the_latency_and_its_bytes() {
    let text = schedule(&["send 1001b to 1", "recv 1001b from 0"]);
    assert_eq!(finish("one", &text, &LOGGP), [1500, 1500 + 2500 + 1500 + 6000]);
    assert_eq!(finish("one", &text, &["--loggp", "L=1us,o=100ns,O=8ns"]), [8100, 100 + 1000 + 8100]);
}

#[test]
fn sends_keep_their_gap_on_each_interface() {
    let ranks =
        |nic| schedule(&[&format!("send 1001b to 1; send 1b to 2 nic {nic}"), "recv 1001b from 0", "recv 1b from 0"]);
    assert_eq!(finish("gap", ranks(0), &LOGGP), [7000 + 1500, 11_500, 7000 + 5500]);
    assert_eq!(finish("gap", ranks(1), &LOGGP), [3000, 11_500, 1500 + 5500]);
}

#[test]
fn arrivals_queue_for_the_processor_and_fit_wildcards() {
    let text =
        schedule(&["calc 10000; recv 1b from -1 tag -1; recv 1b from -1 tag -1", "send 1b to 0 tag 4", "send 1b to 0"]);
    assert_eq!(finish("queue", text, &LOGGP), [13_000, 1500, 1500]);
}

#[test]
fn minus_one_may_be_written_as_an_unsigned_number() {
    for any in [u64::MAX, u32::MAX.into()] {
        for sent in [5, any] {
            let text = schedule(&[&format!("send 1b to 1 tag {sent}"), &format!("recv 1b from {any} tag {any}")]);
            assert_eq!(finish("unsigned", &text, &LOGGP), [1500, 5500]);
            assert_eq!(finish("unsigned", &text, &["--topology", "pair.gcs"]), [1, 1001]);
        }
        let text = schedule(&[&format!("send 1b to 1 tag {any}"), "recv 1b from 0 tag 5"]);
        assert!(["loggp", "flow"].iter().all(|model| replay("unsigned", &text, &["--model", model]).status == 3));
    }
}

#[test]
fn a_large_send_ends_when_it_is_matched() {
    // The bytes are in by 6100, but the receive comes after a computation that waits for a message itself.
    let late = "a: recv 1b from 2; b: calc 50000; c: recv 101b from 0; b requires a; c requires b";
    let text = schedule(&["a: send 101b to 1; b: calc 7; b requires a", late, "send 1b to 1"]);
    assert_eq!(finish("large", &text, &["--loggp", "S=101B"]), [1507, 57_600, 1500]);
    assert_eq!(finish("large", &text, &["--loggp", "S=100B"]), [57_607, 57_600, 1500]);
}

#[test]
fn irequires_waits_only_for_the_start() {
    let ranks = |relation| schedule(&[&format!("a: recv 1b from 1; b: calc 3000; b {relation} a"), "send 1b to 0"]);
    assert_eq!(finish("start", ranks("irequires"), &LOGGP), [5500, 1500]);
    assert_eq!(finish("start", ranks("requires"), &LOGGP), [8500, 1500]);
    assert_eq!(finish("start", ranks("irequires"), &["--topology", "pair.gcs"]), [3000, 1]);
    assert_eq!(finish("start", ranks("requires"), &["--topology", "pair.gcs"]), [1 + 1000 + 3000, 1]);
}

#[test]
fn a_dependency_carries_no_time_to_another_processor() {
    assert_eq!(finish("cpus", schedule(&["a: calc 900; b: calc 500 cpu 1; b requires a"]), &LOGGP), [900]);
}

#[test]
fn messages_share_a_link_under_the_flow_model() {
    let text = schedule(&["send 1000b to 1; send 3000b to 1", "recv 1000b from 0; recv 3000b from 0"]);
    assert_eq!(finish("flow", text, &["--topology", "pair.gcs"]), [4000, 5000]);
}

#[test]
fn cores_without_a_calc_are_paid_as_idle() {
    // Two hosts for 1s at 1usd/s each, which compute for 1s and 0.25s.
    let network = tempfile::Builder::new().suffix(".gcs").tempfile().unwrap();
    std::fs::write(&network, "topology { cluster c { hosts: 2, price: 3600usd/h } }").unwrap();
    for model in ["flow", "loggp"] {
        let options = ["--topology", network.path().to_str().unwrap(), "--model", model, "--json"];
        let run = replay("idle", schedule(&["calc 1000000000", "calc 250000000"]), &options);
        let report: Value = serde_json::from_str(&run.stdout).expect(&run.stderr);
        assert!((report["idle_cost"].as_f64().unwrap() - 0.75).abs() < 1e-9, "{model}: {report}");
    }
}

#[test]
fn a_file_may_be_saved_in_any_usual_way() {
    let text = b"\xef\xbb\xbf// caf\xe9\r\nNUM_RANKS 2\r\n\r\nRank 1 { Recv 1 B From 0 }\r\nrank 0\r\n{ /* two\r\nlines */\r\n\tSEND 1b TO 1 # last\r\n}";
    assert_eq!(finish("saved", text, &LOGGP), [1500, 5500]);
}

#[test]
fn errors_have_their_place() {
    let cases = [
        ("send 8 to 0", "3:8: expected `b`"),
        ("a: bcast 8b", "3:4: GOAL has no operation `bcast`"),
        ("send 8b to 1", "3:12: there is no rank 1"),
        ("send 8b to 0 tag -1", "3:18: only a `recv`"),
        ("calc 1 cpu 256", "3:12: a cpu can be 255 at most"),
        ("a: calc 1; a requires b", "4:12: rank 0 has no label `b`"),
        ("a: calc 1; a: calc 2", "4:1: the label `a` is in use"),
        (
            "a: calc 1; b: calc 1; a requires b; b irequires a",
            "6:1: the dependencies of rank 0 form a cycle: b -> a -> b",
        ),
        ("calc 1 /* open", "3:8: this comment never ends"),
        ("}; rank 0 {", "4:6: rank 0 has a block already"),
    ];
    for (lines, expected) in cases {
        let run = replay("errors", schedule(&[lines]), &[]);
        assert!(run.status == 2 && run.stderr.contains(&format!("s.goal:{expected}")), "{lines}: {}", run.stderr);
    }
    assert!(replay("errors", "num_ranks 1\nrank 0 {\n", &[]).stderr.contains("s.goal:2:1: the block of rank 0 never"));
}

#[test]
fn a_deadlock_names_the_operations_that_wait() {
    let text = schedule(&["a: recv 1b from 1; b: send 1b to 1; b requires a", "c: recv 1b from 0"]);
    for model in ["loggp", "flow"] {
        let run = replay("deadlock", &text, &["--model", model]);
        assert_eq!(run.status, 3);
        for part in ["s.goal:3:1", "a: recv 1b from 1", "c: recv 1b from 0", "rank 1 waits for a message from rank 0"] {
            assert!(run.stderr.contains(part), "{}", run.stderr);
        }
    }
}

#[test]
fn bad_parameters_are_refused() {
    let cases = [
        ("l=1ns", "no parameter `l`"),
        ("L=25", "write L=25ns"),
        ("S=1ns", "`S`"),
        ("o=-1ns", "`o`"),
        ("G", "NAME=VALUE"),
    ];
    for (parameters, expected) in cases {
        let run = replay("parameters", schedule(&["calc 1"]), &["--loggp", parameters]);
        assert!(run.status == 2 && run.stderr.contains(expected), "{}", run.stderr);
    }
    assert_eq!(replay("parameters", schedule(&["calc 1"]), &["--loggp", "L=1ns", "--model", "tcp"]).status, 2);
}

#[test]
fn the_api_takes_parameters() {
    let source = "program { if rank == 0 { send to 1 size 1B } else { recv } }";
    let simulation = gcs::Simulation::new(&gcs::Compiler::new().compile("a.gcs", source).unwrap()).ranks(2);
    assert_eq!(simulation.clone().model(gcs::Model::LogGp).run().unwrap().time(), 5500e-9);
    let simulation = simulation.loggp("L=7us").unwrap();
    assert_eq!(simulation.run().unwrap().time(), 10e-6);
    assert_eq!(simulation.loggp("o=1us").unwrap().run().unwrap().time(), 9e-6);
}
