//! `gcs replay` on small traces. On the default cluster, 1MB takes 8ms, a message 50us more, and 1e6 flops 1ms.

#[allow(dead_code, reason = "these tests read no file of the repository")]
mod support;

use std::fs;

use serde_json::Value;
use support::Run;
use tempfile::TempDir;

const PING_PONG: &str =
    "0 init\n1 init\n0 send 1 7 1e6\n1 recv 0 7 1e6\n1 compute 2e6\n1 send 0 7 1e6\n0 recv 1 7 1e6\n";
const PING_PONG_TIME: f64 = 2.0 * 0.008_05 + 0.002;

fn folder_with<T: AsRef<[u8]>>(files: &[(&str, T)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    folder
}

fn gcs(folder: &TempDir, command: &str) -> Run {
    support::gcs(folder.path(), &command.split_whitespace().collect::<Vec<_>>())
}

fn replay(trace: impl AsRef<[u8]>, options: &str) -> Run {
    gcs(&folder_with(&[("t.txt", trace)]), &format!("replay t.txt {options}"))
}

#[track_caller]
fn json(run: Run) -> Value {
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
    serde_json::from_str(&run.stdout).unwrap()
}

#[track_caller]
fn assert_near(actual: &Value, expected: f64) {
    assert!((actual.as_f64().unwrap() - expected).abs() <= 1e-9 * expected, "{actual}, not {expected}");
}

#[track_caller]
fn assert_says(run: Run, status: i32, parts: &[&str]) {
    assert_eq!(run.status, status, "{}", run.stderr);
    parts.iter().for_each(|part| assert!(run.stderr.contains(part), "no `{part}` in\n{}", run.stderr));
    assert!(!run.stderr.contains("std/"), "{}", run.stderr);
}

/// One line for each of the ranks.
fn on_all(ranks: usize, action: impl Fn(usize) -> String) -> String {
    (0..ranks).map(|rank| format!("{rank} {}\n", action(rank))).collect()
}

#[test]
fn a_file_an_index_and_a_folder_are_the_same_trace() {
    let of_rank = |rank| PING_PONG.split_inclusive('\n').filter(|line| line.starts_with(rank)).collect::<String>();
    let folder = folder_with(&[
        ("all.txt", PING_PONG),
        ("one.txt", "all.txt"),
        ("run/ranks/a.txt", &of_rank('0')),
        ("run/ranks/b.txt", &of_rank('1')),
        ("run/ranks/README", "Recorded on 2 hosts.\n"),
        ("run/from_here.txt", "run/ranks/a.txt\nrun/ranks/b.txt\n"),
        ("run/beside.txt", "ranks/a.txt\r\nranks\\b.txt\r\n\r\n"),
        ("run/moved.txt", "/gone/ranks/a.txt\n/gone/ranks/b.txt\n"),
    ]);
    for path in ["all.txt", "one.txt", "run/ranks", "run/from_here.txt", "run/beside.txt", "run/moved.txt"] {
        assert_near(&json(gcs(&folder, &format!("replay {path} --json")))["time"], PING_PONG_TIME);
    }
}

#[test]
fn files_as_people_save_them_give_the_same_time() {
    let saved: [Vec<u8>; 6] = [
        format!("\u{feff}{}", PING_PONG.replace('\n', "\r\n\r\n")).into(),
        PING_PONG.replace('\n', "\r").into(),
        PING_PONG.to_uppercase().replace(' ', "\t").trim_end().into(),
        PING_PONG.replace('\n', "  # done\n  ").into(),
        [b"# Z\xfcrich\n", PING_PONG.as_bytes()].concat(),
        format!("\u{feff}{PING_PONG}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    saved.iter().for_each(|trace| assert_near(&json(replay(trace, "--json"))["time"], PING_PONG_TIME));
}

#[test]
fn bad_lines_are_named_before_the_run() {
    for (line, place, cause) in [
        ("1 compute 1,5", "3:11", "decimal point"),
        ("1 comptue 5", "3:3", "did you mean `compute`"),
        ("1 ibcast 5", "3:3", "not supported"),
        ("1 send 2 0 5", "3:8", "0 to 1"),
        ("1 send 0 0", "3:11", "takes 3 to 4 arguments, not 2"),
        ("1 send 0 0 5 -1", "3:14", "derived datatype"),
        ("1 send 0 0 5 99", "3:14", "datatype"),
        ("1 sleep inf", "3:9", "seconds"),
        ("1 gatherv 5 5", "3:14", "each of the 2 ranks"),
        ("1 wait 0 1 0", "3:3", "nothing to wait for"),
        ("p1 init", "3:1", "number of a rank"),
    ] {
        let run = replay(format!("0 init\r\n\r\n{line}\r\n"), "");
        assert_eq!(run.stdout, "");
        assert_says(run, 2, &[&format!("t.txt:{place}: "), cause]);
    }
    assert_says(replay("0 init\n2 init\n", ""), 2, &["none of rank 1"]);
    assert_says(replay("", ""), 2, &["no actions"]);
    assert_says(replay("lost.txt\n", ""), 2, &["t.txt:1:1", "name of a file"]);
    assert_says(replay(PING_PONG, "-n 3"), 2, &["has 2 ranks, not 3"]);
    assert_says(gcs(&folder_with(&[("a", "0 init"), ("b", "0 init")]), "replay ."), 2, &["rank 0 has actions in"]);
}

#[test]
fn types_give_the_size_of_an_element() {
    let trace =
        "0 init 1\n0 send 1 0 10\n0 send 1 0 100 3\n0 send 1 0 1e3 26\n1 recv 0 0 1\n1 recv 0 0 1\n1 recv 0 0 1\n";
    assert_near(&json(replay(trace, "--json"))["bytes"], 80.0 + 200.0 + 16_000.0);
}

#[test]
fn a_wait_takes_the_request_that_it_names() {
    let trace = "0 send 1 1 0\n0 sleep 1\n0 send 1 2 0\n\
                 1 irecv 0 2 0\n1 irecv -333 -444 0\n1 test 0 1 2\n1 wait -333 1 -444\n1 sleep 0.25\n1 waitall\n1 sleep 2\n";
    assert_near(&json(replay(trace, "--json"))["time"], 3.000_05);
    let overlapped = "0 isend 1 0 1e6\n0 compute 5e6\n0 wait 0 1 0\n1 irecv 0 0 1e6\n";
    let report = json(replay(overlapped, "--json"));
    assert_near(&report["finish"][0], 0.008);
    assert_near(&report["finish"][1], 0.008_05);
}

/// Rank 1 sends rank 0 an empty message after each second. Rank 0 does what `script` says: `r` starts a receive, `t`
/// tests it, `w` waits for it, a digit waits for all of so many, and `.` sleeps for 0.25s. Gives when rank 0 ends.
fn end_of_polling(script: &str) -> Value {
    let action = |letter| match letter {
        'r' => "0 irecv 1 3 0 6\n1 sleep 1\n1 send 0 3 0 6\n".to_string(),
        't' => "0 test 1 0 3\n".to_string(),
        'w' => "0 wait 1 0 3\n".to_string(),
        '.' => "0 sleep 0.25\n".to_string(),
        count => format!("0 waitall {count}\n"),
    };
    json(replay(script.chars().map(action).collect::<String>(), "--json"))["finish"][0].clone()
}

#[test]
fn the_last_test_of_a_request_that_is_never_waited_for_completes_it() {
    let relay = "0 irecv 1 3 1e6\n0 test 1 0 3\n0 test 1 0 3\n0 send 2 3 1e6\n1 send 0 3 1e6\n2 recv 0 3 1e6\n";
    assert_near(&json(replay(relay, "--json"))["time"], 2.0 * 0.008_05);
    for (script, seconds) in [
        ("rt.t.", 1.25),
        ("rt..w", 1.0),
        ("rt..1", 1.0),
        ("rtt.....rtt.", 2.5),
        ("rt.....rww", 2.0),
        ("rt.....rw", 2.25),
        ("rt.....r1", 2.25),
        ("rt.....r2", 2.0),
        ("rrttt.", 2.25),
        ("rrtt.....rrtt", 4.0),
    ] {
        assert_near(&end_of_polling(script), seconds + 0.000_05);
    }
    let wildcard = "0 irecv -333 -444 0 6\n0 test 1 0 3\n0 sleep 2\n1 sleep 1\n1 send 0 3 0 6\n";
    assert_near(&json(replay(wildcard, "--json"))["time"], 3.000_05);
}

#[test]
fn nothing_waits_for_a_buffered_send() {
    for sends in ["0 bsend 1 0 1e8\n0 waitall", "0 ibsend 1 0 1e8\n0 waitall", "0 ibsend 1 0 1e8\n0 wait 0 1 0"] {
        assert_near(&json(replay(format!("{sends}\n0 compute 1e9\n1 recv 0 0 1e8\n"), "--json"))["time"], 1.0);
    }
    let exchange = on_all(2, |rank| {
        format!("ibsend {other} 0 1e6\n{rank} wait {rank} {other} 0\n{rank} recv {other} 0 1e6", other = 1 - rank)
    });
    assert_eq!(json(replay(exchange, "--json --eager-limit 64KiB"))["messages"], 2);
    // The wait is for the buffered send, which is the older.
    let mixed = "0 ibsend 1 0 0\n0 isend 1 0 1e8\n0 wait 0 1 0\n0 compute 1e9\n1 recv 0 0 0\n1 recv 0 0 1e8\n";
    assert_near(&json(replay(mixed, "--json"))["time"], 1.0);
    // As in `MPI_Finalize`, a rank's end waits for its bytes to leave.
    assert_near(&json(replay("0 bsend 1 0 1e6\n1 recv 0 0 1e6\n", "--json"))["finish"][0], 0.008);
}

#[test]
fn a_trace_without_tags_is_read_as_such_or_doubted() {
    let read = |trace: &str, remark: &str| -> Value {
        let run = replay(trace, "--json");
        assert!(run.status == 0 && run.stderr.contains(remark), "{}", run.stderr);
        serde_json::from_str(&run.stdout).unwrap()
    };
    for arguments in ["4e6", "500000 0", "5e5 0", "4000000 -1"] {
        let trace = format!("0 init\n1 init\n0 send 1 {arguments}\n1 recv 0 {arguments}\n");
        assert_near(&read(&trace, "is read as a trace of SimGrid up to 3.19")["time"], 0.032_05);
    }
    // Its `wait` takes the newest request.
    let waits =
        "0 Irecv 1 10 0\n0 Isend 1 1000 0\n0 wait\n0 sleep 1\n0 wait\n1 recv 0 1000 0\n1 sleep 0.5\n1 send 0 10 0\n";
    assert_near(&read(waits, "up to 3.19")["time"], 1.000_064);
    let unclear = "0 send 1 1000 4\n1 recv 0 1000 4\n";
    assert_near(&read(unclear, "may be the `peer count type` of SimGrid up to 3.19")["bytes"], 4.0);
    assert_near(&json(replay(format!("# version: 1.0\n{}", unclear.replace("1000", "99999")), "--json"))["bytes"], 4.0);
    assert_says(replay("0 send 1 0 8 6\n1 recv 0 8\n", ""), 2, &["t.txt:2:", "cannot mix both forms"]);
}

#[test]
fn send_and_receive_needs_no_buffering() {
    let ring = on_all(3, |rank| format!("sendRecv 1e6 {} 1e6 {} 6 6", (rank + 1) % 3, (rank + 2) % 3));
    assert_near(&json(replay(ring, "--json --eager-limit 0"))["bytes"], 3e6);
}

#[test]
fn an_undefined_source_is_no_wildcard_where_no_message_is_left_for_it() {
    let line = "0 recv -333 0 8\n0 send 1 0 8\n1 recv 0 0 8\n1 send -333 0 8\n";
    assert_eq!(json(replay(line, "--json"))["messages"], 1);
}

#[test]
fn collectives_move_their_own_sizes() {
    let flat = "--json --using gather=flat --using scatter=flat --using allgather=ring --using reduce_scatter=flat";
    let own = [1, 20, 300];
    let cases: [(&dyn Fn(usize) -> String, f64); 7] = [
        (&|rank| format!("gatherv {} 1 20 300 1 1 1", own[rank]), 4.0 * 301.0),
        (&|rank| format!("scatterv {} {} 0 6 6", if rank == 0 { "1 20 300" } else { "0 0 0" }, own[rank]), 320.0),
        (&|rank| format!("allgatherv {} 1 20 300", own[rank]), 2.0 * 321.0),
        (&|_| "reducescatter 1 20 300 0 3".into(), 2.0 * 2.0 * 321.0),
        (&|rank| if rank == 2 { "gather 0 5 2 1 1" } else { "gather 5 2 1 1" }.into(), 2.0 * 20.0),
        (&|rank| if rank == 1 { "scatter 5 5 1 1 1" } else { "scatter 0 5 1 -1 1" }.into(), 2.0 * 20.0),
        (&|_| "exscan 5 0 0".into(), 3.0 * 40.0),
    ];
    for (action, bytes) in cases {
        assert_near(&json(replay(on_all(3, action), flat))["bytes"], bytes);
    }
    // In Bruck's algorithm too, no item takes more than one hop among three ranks.
    let uneven = "0 alltoallv 6 1 2 3 0 0 0 0\n1 alltoallv 60 10 20 30 0 0 0 0\n2 alltoallv 600 100 200 300 0 0 0 0\n";
    for algorithm in ["flat", "pairwise", "bruck", "hierarchical"] {
        assert_near(&json(replay(uneven, &format!("--json --using alltoall={algorithm}")))["bytes"], 345.0);
    }
}

#[test]
fn every_algorithm_takes_as_long_as_in_a_program() {
    let folder = folder_with::<&str>(&[]);
    for (name, action, call) in [
        ("barrier", "barrier", "barrier using how"),
        ("bcast", "bcast 1e5 2", "bcast(0, root: 2, size: 100kB, using: how)"),
        ("reduce", "reduce 1e5 0 2", "reduce(0, root: 2, size: 100kB, using: how)"),
        ("allreduce", "allreduce 1e5 0", "allreduce(0, size: 100kB, using: how)"),
        ("scan", "scan 1e5 0", "scan(0, size: 100kB, using: how)"),
        ("gather", "gather 1e5 1e5 2", "gather(0, root: 2, size: 100kB, using: how)"),
        ("scatter", "scatter 1e5 1e5 2", "scatter(0..ranks, root: 2, size: 100kB, using: how)"),
        ("allgather", "allgather 1e5 1e5", "allgather(0, size: 100kB, using: how)"),
        ("alltoall", "alltoall 1e5 1e5", "alltoall(0..ranks, size: 100kB, using: how)"),
        ("reduce_scatter", "reducescatter 9 9 9 9 9 9 0", "reduce_scatter(0..ranks, size: 9B, using: how)"),
    ] {
        fs::write(folder.path().join("t.txt"), on_all(6, |_| action.into())).unwrap();
        fs::write(folder.path().join("p.gcs"), format!("param how = \"\"\nprogram {{ {call} }}")).unwrap();
        let refusal = gcs(&folder, &format!("replay t.txt --using {name}=?")).stderr;
        let algorithms: Vec<&str> =
            refusal.split_once("choose from").unwrap().1.split('`').skip(1).step_by(2).collect();
        assert!(algorithms.len() > 2, "{refusal}");
        for how in algorithms {
            let network = "--topology std:wide_area -p hosts=6 -p sites=3 --json";
            let program = json(gcs(&folder, &format!("run p.gcs -p how={how} {network}")));
            let trace = json(gcs(&folder, &format!("replay t.txt --using {name}={how} {network}")));
            assert_near(&trace["time"], program["time"].as_f64().unwrap());
        }
    }
}

#[test]
fn one_option_chooses_as_open_mpi_does() {
    let trace = on_all(4, |rank| format!("bcast 100\n{rank} barrier\n{rank} scan 8 0"));
    let ran = |options: &str| json(replay(&trace, &format!("--json {options}")))["algorithms"].clone();
    let all = ran("--using openmpi");
    assert_eq!(all["bcast"]["openmpi:binomial"], 1);
    assert_eq!(all["barrier"]["openmpi:linear"], 1);
    assert_eq!(all["scan"], ran("")["scan"]);
    assert_eq!(ran("--using openmpi --using bcast=openmpi:chain")["bcast"]["openmpi:chain"], 1);
    let folder = folder_with(&[("t.txt", trace.as_str())]);
    let points = json(gcs(&folder, "sweep t.txt --using auto,openmpi --json"))["points"].clone();
    assert_eq!(points[1]["auto"]["bcast"][0], "openmpi:binomial");
    assert_ne!(points[0]["auto"], points[1]["auto"]);
}

#[test]
fn open_mpi_counts_the_elements_of_the_trace() {
    // With fewer elements than its 4 ranks, the ring's 4 * 6 messages give way to the 4 * 2 of recursive doubling.
    for (action, messages) in [("allreduce 3 0 0", 8), ("allreduce 6 0 1", 24), ("allreduce 4 0 6", 24)] {
        let report = json(replay(on_all(4, |_| action.into()), "--json --using allreduce=openmpi:ring"));
        assert_eq!(report["messages"], messages, "{action}");
    }
}

#[test]
fn open_mpi_moves_items_of_different_sizes() {
    // Among three ranks, each item of another rank arrives once.
    let own = [1, 20, 300];
    for algorithm in ["bruck", "ring"] {
        let trace = on_all(3, |rank| format!("allgatherv {} 1 20 300", own[rank]));
        assert_near(&json(replay(trace, &format!("--json --using allgather=openmpi:{algorithm}")))["bytes"], 642.0);
    }
    // Rank 0 sends all to rank 1, which swaps 300B for 21B with rank 2, and returns 1B.
    let trace = on_all(3, |_| "reducescatter 1 20 300 0 6".into());
    assert_near(&json(replay(trace, "--json --using reduce_scatter=openmpi:recursive_halving"))["bytes"], 643.0);
}

#[test]
fn unknown_choices_are_refused_even_if_the_trace_has_no_use_for_them() {
    assert_says(replay(PING_PONG, "--using bcast=binomal"), 2, &["did you mean `binomial`"]);
    assert_says(replay(PING_PONG, "--using bcast=openmpi:knomal"), 2, &["did you mean `openmpi:knomial`"]);
    assert_says(replay(PING_PONG, "--using scan=openmpi"), 2, &["`scan` has no algorithm `openmpi`"]);
    assert_says(replay(PING_PONG, "--using alltoallv=flat"), 2, &["did you mean `alltoall`"]);
    assert_says(replay(PING_PONG, "--using flat"), 2, &["COLLECTIVE=ALGORITHM"]);
}

#[test]
fn the_topology_takes_params_and_a_hostfile() {
    let network =
        "param rate = 1Gbps\ntopology { cluster c { hosts: 5, bandwidth: rate }; set c[4] { speed: 2Gflops } }";
    let folder = folder_with(&[("t.txt", PING_PONG), ("n.gcs", network), ("hosts", "c[0]\nc[4]\nc[1]\n")]);
    let report = json(gcs(&folder, "replay t.txt --topology n.gcs -p rate=100Mbps --hostfile hosts --json"));
    assert_eq!(report["ranks"], 2);
    assert_near(&report["time"], 2.0 * 0.080_05 + 0.001);
}

#[test]
fn reports_point_into_the_trace() {
    let stuck = format!("{}0 irecv 1 5 8\n1 send 0 6 8\n0 waitall\n1 barrier\n", "\n".repeat(10));
    assert_says(
        replay(stuck, ""),
        3,
        &["t.txt:11:3", "\n 11 │ 0 irecv 1 5 8\n    │", "t.txt:14:3", "(t.txt:12) almost"],
    );
    assert_says(replay("1 init\n0 send 1 0 8\n0 sleep 1\n", ""), 0, &["nobody received", "t.txt:2:3"]);
    assert_says(replay("0 barrier\n1 bcast 8\n", ""), 1, &["different collectives", "t.txt:1:3", "t.txt:2:3"]);
    assert_says(replay("0 init\n0 sleep 5\n", "--max-time 1s"), 4, &["t.txt:2:3"]);

    let folder = folder_with(&[("t.txt", PING_PONG)]);
    let path = &json(gcs(&folder, "replay t.txt --json --explain --html page.html"))["explanation"]["path"];
    assert_eq!(["action", "place", "source"].map(|key| &path[0][key]), ["send", "t.txt:3", "0 send 1 7 1e6"]);
    assert_eq!(path[1]["action"], "compute");
    assert!(gcs(&folder, "replay t.txt --explain").stdout.contains("send  first at t.txt:3"));
    assert_near(&path[0]["seconds"], 2.0 * 0.008_05);
    let page = fs::read_to_string(folder.path().join("page.html")).unwrap();
    assert!(page.contains("1 compute 2e6") && !page.contains("next_action"));
}

#[test]
fn options_that_only_a_program_can_follow_are_refused() {
    assert_says(replay(PING_PONG, "--backend mpi"), 2, &["unexpected argument '--backend'"]);
    assert_says(replay(PING_PONG, "--hold x"), 2, &["unexpected argument '--hold'"]);
}

#[test]
fn no_output_overwrites_a_file_of_the_trace() {
    let folder = folder_with(&[("index", "t.txt"), ("t.txt", PING_PONG)]);
    for command in ["replay index --html t.txt", "replay index --trace index", "sweep index --csv t.txt"] {
        assert_says(gcs(&folder, command), 2, &["is an input"]);
    }
}

#[test]
fn long_traces_keep_their_order() {
    const ROUNDS: usize = 5000;
    let trace: String = (0..ROUNDS)
        .map(|tag| format!("0 send 1 {tag} 0\n0 recv 1 {tag} 0\n1 recv 0 {tag} 0\n1 send 0 {tag} 0\n"))
        .collect();
    assert_near(&json(replay(trace, "--json"))["time"], ROUNDS as f64 * 1e-4);
}

#[test]
fn programs_cannot_name_the_reader() {
    assert_eq!(gcs(&folder_with(&[("p.gcs", "program { next_action() }")]), "check p.gcs").status, 2);
}

#[test]
fn a_sweep_takes_a_trace_and_notices_a_change_in_it() {
    let folder = folder_with(&[("index", "t.txt".into()), ("t.txt", on_all(4, |_| "bcast 1e6".into()))]);
    let sweep = "sweep index --using bcast=flat,binomial --results r.jsonl --csv times.csv";
    assert_eq!(gcs(&folder, sweep).status, 0);
    let mut table = csv::Reader::from_path(folder.path().join("times.csv")).unwrap();
    let time = table.headers().unwrap().iter().position(|name| name.starts_with("time")).unwrap();
    let rows: Vec<_> = table.records().map(Result::unwrap).collect();
    assert_eq!([&rows[0][0], &rows[1][0]], ["flat", "binomial"]);
    assert_near(&rows[0][time].parse().unwrap(), 3.0 * 0.008 + 0.000_05);
    assert_near(&rows[1][time].parse().unwrap(), 2.0 * 0.008_05);

    fs::write(folder.path().join("t.txt"), on_all(4, |_| "bcast 2e6".into())).unwrap();
    assert_eq!(gcs(&folder, sweep).status, 2);
    assert_says(gcs(&folder, "sweep index --using bcast=flat,binomal"), 2, &["did you mean `binomial`"]);
}
