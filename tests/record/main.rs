//! Recordings, without MPI; `mpi.sh` records real programs. On the default cluster, 1MB takes 8ms, and a message 50us
//! more.

mod one_sided;
mod source_lines;
#[path = "../support/mod.rs"]
mod support;
mod warnings;

use std::fs;

use serde_json::Value;
use support::Run;
use tempfile::TempDir;

/// A folder with the recording `run`. Each rank's lines are separated by `;`.
fn recording(ranks: &[&str]) -> TempDir {
    recording_in(1, ranks)
}

fn recording_in(format: u32, ranks: &[&str]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("run")).unwrap();
    for (rank, lines) in ranks.iter().enumerate() {
        let text = format!("gcs-recording {format};rank {rank} {};{lines};MPI_Finalize;", ranks.len());
        fs::write(folder.path().join(format!("run/rank-{rank}.txt")), text.replace(';', "\n")).unwrap();
    }
    folder
}

fn gcs(folder: &TempDir, command: &str) -> Run {
    support::gcs(folder.path(), &command.split_whitespace().collect::<Vec<_>>())
}

#[track_caller]
fn assert_finish(run: Run, milliseconds: &[f64]) {
    assert_eq!(run.status, 0, "{}", run.stderr);
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    let finish: Vec<f64> = report["finish"].as_array().unwrap().iter().map(|it| it.as_f64().unwrap() * 1e3).collect();
    assert_eq!(finish.len(), milliseconds.len());
    assert!(finish.iter().zip(milliseconds).all(|(a, b)| (a - b).abs() < 1e-9), "{finish:?}, not {milliseconds:?}");
}

#[track_caller]
fn assert_replay(ranks: &[&str], options: &str, milliseconds: &[f64]) {
    for format in [1, 2] {
        assert_replay_in(format, ranks, options, milliseconds);
    }
}

#[track_caller]
fn assert_replay_in(format: u32, ranks: &[&str], options: &str, milliseconds: &[f64]) {
    let run = gcs(&recording_in(format, ranks), &format!("replay run --json {options}"));
    assert_eq!(run.stderr, "");
    assert_finish(run, milliseconds);
}

#[track_caller]
fn assert_says(run: Run, status: i32, part: &str) {
    assert!(run.status == status && run.stderr.contains(part), "{}: no `{part}` in\n{}", run.status, run.stderr);
}

/// Every release has to open this sample, so it is never changed.
#[test]
fn format_1_is_replayed() {
    let options = ["--json", "--using", "allgather=ring", "--using", "scatter=flat"];
    let run = support::gcs(support::root(), &[&["replay", "tests/record/format-1"], &options[..]].concat());
    assert!(run.stderr.contains("MPI_Win_fence: 2 times") && run.stdout.contains("leaves out MPI_Win_fence"));
    // Rank 0's part of the split is there 64ns after its megabyte, which rank 1 has waited for.
    let split = 2.0 + 8.05 + 0.000_064;
    let received = split + 3.0 + 4.05;
    assert_finish(run, &[received + 2.0, received + 2.05]);
}

/// Every release has to open this sample, so it is never changed.
#[test]
fn format_2_is_replayed() {
    let run = support::gcs(support::root(), &["replay", "tests/record/format-2", "--json"]);
    assert!(run.stderr.contains("MPI_Improbe: 1 time, first at tests/record/format-2/rank-1.txt:6"), "{}", run.stderr);
    // The synchronous megabyte is received 3ms after it has arrived, and the buffered half is sent after that.
    let acknowledged = 2.0 + 8.05 + 3.0 + 0.05;
    assert_finish(run, &[acknowledged + 4.0, acknowledged + 4.05]);
}

#[test]
fn cpu_time_scales_only_with_a_recorded_speed() {
    let folder = recording(&["cpu 6000000", "cpu 6000000"]);
    let hosts = "topology { host a { speed: 2Gflops }; host b { speed: 6Gflops, load: 0.5 }
        link a <-> b { bandwidth: 1Gbps } }";
    fs::write(folder.path().join("hosts.gcs"), hosts).unwrap();
    assert_finish(gcs(&folder, "replay run --json --topology hosts.gcs"), &[6.0, 12.0]);
    assert_finish(gcs(&folder, "replay run --json --topology hosts.gcs -p recorded_speed=3Gflops"), &[9.0, 6.0]);
}

#[test]
fn a_sweep_takes_a_recording_and_names_what_it_lacks() {
    let run = gcs(&recording(&["cpu 7000000;unsupported MPI_Put"]), "sweep run -p recorded_speed=1Gflops,3Gflops");
    assert!(run.stdout.contains("7ms") && run.stdout.contains("21ms"), "{}{}", run.stdout, run.stderr);
    assert_says(run, 0, "leaves out MPI_Put");
}

#[test]
fn each_send_mode_ends_in_its_own_way() {
    let late = "cpu 20000000;MPI_Recv 0 0 0";
    assert_replay(&["MPI_Send 0 1 0 1000000;cpu 1000000", late], "", &[9.0, 20.0]);
    assert_replay(&["MPI_Bsend 0 1 0 1000000;cpu 9000000", late], "", &[9.0, 20.0]);
    assert_replay(&["MPI_Ssend 0 1 0 1000000", late], "", &[20.05, 20.0]);
    assert_replay(&["MPI_Isend 1 0 1 0 1000000;MPI_Request_free 1;cpu 9000000", late], "", &[9.0, 20.0]);
    // A posted receive acknowledges while its rank computes.
    let posted = "MPI_Irecv 1 0 0 0;cpu 20000000;MPI_Wait 1";
    assert_replay(&["MPI_Issend 1 0 1 0 1000000;MPI_Wait 1", posted], "", &[8.1, 20.0]);
}

#[test]
fn a_wildcard_waits_for_the_sender_that_it_matched() {
    let (slow, fast) = ("cpu 5000000;MPI_Send 0 0 1 0", "MPI_Send 0 0 2 0");
    for first in
        ["MPI_Recv 0 any any 1 1", "MPI_Irecv 1 0 any any;matched 1 1 1;MPI_Waitany 1", "MPI_Mprobe 0 any 1 1 1"]
    {
        let folder = recording(&[&format!("{first};cpu 1000000;MPI_Recv 0 2 2"), slow, fast]);
        assert_finish(gcs(&folder, "replay run --json"), &[6.05, 5.0, 0.0]);
    }
}

#[test]
fn probes_wait_for_a_message_and_leave_it() {
    let sender = "MPI_Send 0 1 0 0;cpu 5000000;MPI_Send 0 1 0 0";
    let receiver = "MPI_Probe 0 0 0;MPI_Iprobe 0 0 0;cpu 1000000;MPI_Irecv 1 0 0 0;MPI_Wait 1;MPI_Recv 0 0 0";
    assert_replay(&[sender, receiver], "", &[5.0, 5.05]);
    assert_replay(&[sender, &receiver.replace("1000000", "9000000")], "", &[5.0, 9.05]);
}

#[test]
fn detaching_the_buffer_waits_for_all_buffered_sends() {
    let late = "cpu 200000000;MPI_Recv 0 0 0";
    for send in ["MPI_Bsend 0 1 0 10000000", "MPI_Ibsend 1 0 1 0 10000000;MPI_Wait 1"] {
        let sender = format!("MPI_Buffer_detach;{send};MPI_Buffer_detach;cpu 200000000;MPI_Buffer_detach");
        assert_replay(&[&sender, late], "--eager-limit 64KiB", &[480.0, 280.05]);
        assert_replay(&[&sender, late], "", &[280.0, 200.0]);
    }
    // The earlier send ends last.
    let sender = "MPI_Bsend 0 1 0 1000000;MPI_Bsend 0 2 0 1000000;MPI_Buffer_detach";
    assert_replay(&[sender, late, "MPI_Recv 0 0 0"], "--eager-limit 0", &[208.0, 208.05, 8.05]);
}

const PROBES: [(&str, &str); 6] = [
    ("MPI_Probe 0 0 0", "MPI_Recv 0 0 0"),
    ("MPI_Iprobe 0 any any 0 0;MPI_Probe 0 0 0", "MPI_Irecv 1 0 0 0;MPI_Wait 1"),
    ("MPI_Probe 0 0 0", "MPI_Sendrecv 0 null 0 0 0 0"),
    ("MPI_Mprobe 0 0 0", "MPI_Mrecv 1"),
    ("MPI_Improbe 0 0 0;MPI_Barrier 1", "MPI_Imrecv 1 1;MPI_Wait 1"),
    ("MPI_Probe 0 0 0;MPI_Mprobe 0 0 0", "MPI_Mrecv 1"),
];

#[test]
fn a_probe_completes_no_synchronous_send() {
    for (probe, receive) in PROBES {
        let receiver = format!("{probe};cpu 200000000;{receive}");
        for send in ["MPI_Ssend 0 1 0 0", "MPI_Issend 1 0 1 0 0;MPI_Wait 1"] {
            let ranks = [&format!("{send};cpu 200000000"), receiver.as_str()];
            assert_replay_in(2, &ranks, "", &[400.1, 200.05]);
            if !receive.contains("recv 1") || receive.contains("Irecv") {
                assert_replay_in(1, &ranks, "", &[400.1, 200.05]);
            }
        }
    }
}

#[test]
fn a_probe_starts_no_rendezvous() {
    for (probe, receive) in PROBES {
        let receiver = format!("{probe};cpu 200000000;{receive}");
        let replay = |send, options, finish: [f64; 2]| assert_replay_in(2, &[send, &receiver], options, &finish);
        replay("MPI_Send 0 1 0 1000000", "--eager-limit 64KiB", [208.05, 208.1]);
        replay("MPI_Ssend 0 1 0 1000000", "--eager-limit 64KiB", [208.15, 208.1]);
        replay("MPI_Bsend 0 1 0 1000000;MPI_Buffer_detach", "--eager-limit 64KiB", [208.05, 208.1]);
        replay("MPI_Send 0 1 0 1000000", "", [8.0, 208.05]);
    }
    // Only the second message is probed, and a probe with its receive right after it costs nothing.
    let sender = "MPI_Send 0 1 0 1000000;MPI_Send 0 1 0 1000000";
    let receiver = "MPI_Recv 0 0 0;MPI_Probe 0 0 0;cpu 5000000;MPI_Recv 0 0 0";
    assert_replay(&[sender, receiver], "--eager-limit 1", &[21.05, 21.1]);
    assert_replay(&[sender, &receiver.replace("cpu 5000000;", "")], "--eager-limit 1", &[16.05, 16.1]);
}

#[test]
fn a_collective_without_bytes_does_not_synchronize() {
    let replay = |first: &str, second: &str, finish: &[f64]| {
        assert_replay(&[&format!("cpu 200000000;{first}"), &format!("{second};cpu 200000000")], "", finish);
    };
    for call in ["Bcast 0 0", "Reduce 0 1", "Allreduce 0", "Scan 0", "Exscan 0", "Gather 0 1", "Scatter 0 0"]
        .into_iter()
        .chain(["Allgather 0", "Allgatherv 0", "Alltoall 0", "Alltoallw 0 0", "Reduce_scatter 0 0"])
    {
        let line = format!("MPI_{call} 0");
        replay(&line, &line, &[200.0, 200.0]);
    }
    replay("MPI_Ibcast 1 0 0 0;MPI_Wait 1", "MPI_Ibcast 1 0 0 0;MPI_Wait 1", &[200.0, 200.0]);
    // What a rank keeps does not count.
    replay("MPI_Scatterv 0 0 8 0", "MPI_Scatterv 0 0 0", &[200.0, 200.0]);
    replay("MPI_Gatherv 0 1 0", "MPI_Gatherv 0 1 8", &[200.0, 200.0]);
    replay("MPI_Alltoallv 0 8 0", "MPI_Alltoallv 0 0 8", &[200.0, 200.0]);
    // One rank's bytes are enough, and a barrier needs none.
    replay("MPI_Alltoallv 0 0 1000000", "MPI_Alltoallv 0 0 0", &[208.0, 408.05]);
    replay("MPI_Barrier 0", "MPI_Barrier 0", &[200.0, 400.05]);
}

#[test]
fn ranks_may_copy_two_communicators_in_different_orders() {
    let parents = "communicator 2 0 1;MPI_Comm_dup 0;communicator 3 0 1;MPI_Comm_dup 0";
    let finish = |first: &str, second: &str| {
        let run = gcs(&recording(&[&format!("{parents};{first}"), &format!("{parents};{second}")]), "replay run");
        assert_eq!((run.status, run.stderr.as_str()), (0, ""));
    };
    finish(
        "communicator 4 0 1;MPI_Comm_idup 1 2;communicator 5 0 1;MPI_Comm_idup 2 3;MPI_Waitall 1 2;MPI_Send 4 1 0 8",
        "communicator 4 0 1;MPI_Comm_idup 1 3;communicator 5 0 1;MPI_Comm_idup 2 2;MPI_Waitall 1 2;MPI_Recv 5 0 0",
    );
    finish(
        "communicator 4 0 1;MPI_Comm_idup 1 2;communicator 5 0 1;MPI_Comm_split 3;MPI_Wait 1;MPI_Send 4 1 0 8",
        "communicator 4 0 1;MPI_Comm_split 3;communicator 5 0 1;MPI_Comm_idup 1 2;MPI_Wait 1;MPI_Recv 5 0 0",
    );
}

#[test]
fn receives_that_nobody_waits_for_do_not_hold_a_rank() {
    let lines = "MPI_Irecv 1 0 0 0;MPI_Irecv 2 0 any any;MPI_Irecv 3 0 0 1;MPI_Request_free 3;cpu 1000000";
    assert_replay(&[lines], "", &[1.0]);
}

#[test]
fn communicators_keep_their_messages_and_numbers_apart() {
    let made = "communicator 2 1 0;communicator 3 1 0";
    let sender = format!("{made};MPI_Send 2 0 0 0;MPI_Send 0 1 0 0;cpu 5000000;MPI_Send 3 0 0 0");
    let receiver = format!("{made};MPI_Recv 3 1 0;cpu 1000000;MPI_Recv 0 0 0;MPI_Recv 2 1 0");
    assert_replay(&[&sender, &receiver], "", &[5.0, 6.05]);
}

#[test]
fn a_non_blocking_collective_overlaps_with_work() {
    let lines = "MPI_Ibcast 1 0 0 1000000;cpu 5000000;MPI_Wait 1;cpu 1000000";
    assert_replay(&[lines, lines], "--using bcast=flat", &[9.0, 9.05]);
}

#[test]
fn a_deadlock_points_at_the_recorded_call() {
    let folder = recording(&["MPI_Send 0 1 0 8;MPI_Recv 0 1 0", "MPI_Send 0 0 0 8;MPI_Recv 0 0 0"]);
    assert_says(gcs(&folder, "replay run --eager-limit 0"), 3, "run/rank-0.txt:3:1");
}

#[test]
fn a_newer_format_and_missing_parts_are_refused() {
    let folder = recording(&["MPI_Barrier 0"; 2]);
    assert_says(gcs(&folder, "replay run/rank-0.txt"), 2, "give its folder");
    let path = folder.path().join("run/rank-1.txt");
    let whole = fs::read_to_string(&path).unwrap();
    for (text, part) in [
        (&*whole.replace("recording 1", "recording 3 and more"), "has format 3, and this gcs reads"),
        (&whole.replace("recording 1", "recording 2"), "has format 2, and run/rank-0.txt has 1"),
        (&whole.replace("rank 1 2", "rank 1 3"), "not of rank 1 of 2"),
        (&whole[..whole.len() - 3], "no MPI_Finalize for rank 1"),
        (&whole.replace("Finalize", "Abort"), "rank 1 called MPI_Abort"),
        ("", "is cut short"),
    ] {
        fs::write(&path, text).unwrap();
        assert_says(gcs(&folder, "replay run"), 2, part);
    }
    fs::remove_file(path).unwrap();
    assert_says(gcs(&folder, "replay run"), 2, "no file for rank 1 of 2");
    fs::write(folder.path().join("run/rank-0.txt"), "gcs-recording 1\nrank 0 16777216\n").unwrap();
    assert_says(gcs(&folder, "replay run"), 2, "no file for ranks 1-16777215 of 16777216");
}

#[test]
fn a_damaged_line_is_named() {
    for (lines, part) in [
        ("MPI_Sned 0", "3:1: a recording has no such line"),
        ("cpu -1", "3:5: `cpu` needs a number of nanoseconds"),
        ("MPI_Send 2 0 0 0", "3:10: `MPI_Send` needs the number of a communicator"),
        ("MPI_Send 1 1 0 0", "3:12: `MPI_Send` needs one of the communicator's ranks"),
        ("MPI_Barrier 0 0", "3:15: the line has to end"),
        ("MPI_Alltoallv 0 8", "3:18: `MPI_Alltoallv` needs a number of bytes"),
        ("MPI_Wait 4", "3:10: no such request"),
        ("MPI_Ibarrier 1 0;MPI_Ibarrier 1 0", "4:14: a new request needs a higher number"),
        ("MPI_Irecv 1 0 any 0;matched 1 2 0", "said to match rank 2 of 2"),
        ("communicator 2 0 0", "listed twice"),
        ("communicator 2 1", "is no member"),
        ("MPI_Mrecv 1", "3:11: no such matched probe"),
        ("choice 1", "3:8: the line has to end"),
    ] {
        assert_says(gcs(&recording_in(2, &[lines, ""]), "replay run"), 2, part);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn recording_starts_only_with_a_compiler_and_an_unused_folder() {
    let folder = recording(&["cpu 1000000"]);
    assert_says(gcs(&folder, "record -o run -- touch started"), 2, "run already holds something");
    assert_says(gcs(&folder, "record -o run/rank-0.txt -- touch started"), 2, "cannot write run/rank-0.txt");
    assert_says(gcs(&folder, "record -o new --mpicc ./missing -- touch started"), 2, "cannot run ./missing");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    assert_finish(gcs(&folder, "replay run --json"), &[1.0]);
}
