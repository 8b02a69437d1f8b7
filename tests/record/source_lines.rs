//! What a recording says of the program's own source, and of the noise in its CPU times.

use super::*;

const STEERED: &str = "tests/record/format-2-steered";

fn replay_steered(options: &[&str]) -> Run {
    support::gcs(support::root(), &[&["replay", STEERED], options].concat())
}

fn report_of(run: Run) -> Value {
    assert_eq!(run.status, 0, "{}", run.stderr);
    serde_json::from_str(&run.stdout).unwrap()
}

/// Every release has to open this sample, so it is never changed.
#[test]
fn a_recording_of_exec_is_replayed_with_its_source_lines() {
    assert_finish(replay_steered(&["--json"]), &[3.0 + 8.05 + 2.0, 3.0 + 8.0]);
    let report = report_of(replay_steered(&["--json", "--explain"]));
    let path = report["explanation"]["path"].as_array().unwrap().iter();
    let path: Vec<_> =
        path.map(|line| ["place", "function", "action"].map(|key| line[key].as_str().unwrap())).collect();
    assert_eq!(path, ["cpu", "mpi_send", "sleep"].map(|action| ["main.cpp:40", "main", action]));
}

#[test]
fn a_phase_is_a_function_at_any_depth() {
    for name in ["solve", "swap", "mesh::swap"] {
        let report = report_of(replay_steered(&["--json", "--phase", name]));
        let metric = &report["metrics"][format!("phase {name}")];
        assert!((metric["max"].as_f64().unwrap() - 11.05e-3).abs() < 1e-12 && metric["min"] == 0.0, "{metric}");
    }
    assert_says(replay_steered(&["--phase", "wap"]), 2, "within a function `wap`");
    assert_says(replay_steered(&["--phase", "1"]), 2, "no rank has called MPI_Pcontrol(1)");
}

#[test]
fn a_phase_lasts_while_its_level_does() {
    let lines = "cpu 1000000;MPI_Pcontrol 1;cpu 2000000;MPI_Pcontrol 2;cpu 4000000;MPI_Pcontrol 1;cpu 8000000";
    let report = report_of(gcs(&recording_in(2, &[lines]), "replay run --json --explain --phase 1"));
    let (metric, phase) = (&report["metrics"]["phase 1"], &report["phases"]["1"]);
    for seconds in [&metric["max"], &phase["time"], &report["explanation"]["parts"]["compute"]] {
        assert!((seconds.as_f64().unwrap() - 10e-3).abs() < 1e-12, "{report}");
    }
}

#[test]
fn damaged_and_newer_symbols_are_refused() {
    let folder = recording_in(2, &["cpu 1"]);
    for (text, part) in [("{", "remove it to replay"), (r#"{"format":2,"objects":[]}"#, "it has format 2")] {
        fs::write(folder.path().join("run/symbols.json"), text).unwrap();
        assert_says(gcs(&folder, "replay run"), 2, part);
    }
    assert_says(gcs(&recording_in(2, &["at 1"]), "replay run"), 2, "3:4: `at` needs the number of a site");
}

/// 16 ranks do 1ms of work before each of 200 barriers. In each step, one of them takes `extra` nanoseconds more.
fn noisy_steps(extra: u32) -> Run {
    let step = |is_hit: bool| format!("cpu {};MPI_Barrier 0;", 1_000_000 + if is_hit { extra } else { 0 });
    let lines = |rank| {
        "object 1 app;site 1 1 1;at 1;".to_string() + &(0..200).map(|it| step(it % 16 == rank)).collect::<String>()
    };
    let ranks: Vec<String> = (0..16).map(lines).collect();
    gcs(&recording_in(2, &ranks.iter().map(String::as_str).collect::<Vec<_>>()), "replay run --topology std:infiniband")
}

#[test]
fn noise_is_told_from_steady_and_from_uneven_work() {
    // Had the ranks been hit at random, a step would be delayed with a chance of 1 - (15/16)^16 = 0.64, by 500us.
    let warning = noisy_steps(500_000).stderr;
    let milliseconds =
        warning.strip_prefix("warning: up to ").and_then(|rest| rest.split_once("ms")).expect(&warning).0;
    assert!((milliseconds.parse::<f64>().unwrap() / (200.0 * 0.64 * 0.5) - 1.0).abs() < 0.1, "{warning}");
    assert_eq!([noisy_steps(0).stderr, noisy_steps(5_000_000).stderr], ["", ""]);
}

#[test]
fn a_folder_of_recordings_is_swept_over_their_ranks() {
    let folder = tempfile::tempdir().unwrap();
    let add =
        |name: &str, ranks: &[&str]| fs::rename(recording(ranks).path().join("run"), folder.path().join(name)).unwrap();
    add("two", &["cpu 3000000"; 2]);
    add("one", &["cpu 4000000"]);
    let report = report_of(gcs(&folder, "sweep . --json"));
    let points = report["points"].as_array().unwrap().iter();
    let points: Vec<_> =
        points.map(|point| (point["ranks"].as_u64().unwrap(), point["time"]["mean"].as_f64().unwrap())).collect();
    assert_eq!(points, [(1, 4e-3), (2, 3e-3)]);
    assert_says(gcs(&folder, "sweep . -n 3"), 2, "choose from 1,2");
    add("another", &[""]);
    assert_says(gcs(&folder, "sweep ."), 2, "several recordings of 1 rank");
}
