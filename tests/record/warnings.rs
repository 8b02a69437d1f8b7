//! What a replay says about CPU time that it drops, and about decisions that it repeats.

use super::{gcs, recording_in};

/// The warning's text, which the JSON has too.
#[track_caller]
fn warning(format: u32, ranks: &[&str]) -> String {
    let run = gcs(&recording_in(format, ranks), "replay run --json");
    assert_eq!(run.status, 0, "{}", run.stderr);
    let message = run.stderr.lines().next().map_or("", |line| line.strip_prefix("warning: ").unwrap());
    assert!(run.stdout.contains(message), "{}", run.stdout);
    run.stderr
}

#[track_caller]
fn assert_warns(ranks: &[&str], part: &str) {
    for text in [1, 2].map(|format| warning(format, ranks)) {
        assert!(text.contains(part), "no `{part}` in\n{text}");
    }
}

#[track_caller]
fn assert_silent(ranks: &[&str]) {
    assert_eq!([1, 2].map(|format| warning(format, ranks)), ["", ""]);
}

#[test]
fn dropped_cpu_time_is_named_if_it_is_noticeable() {
    assert_warns(&["cpu 6000000;spin 230000000"], "leaves out 230ms of CPU time in polling loops, and keeps 6ms");
    assert_silent(&["cpu 100000000;spin 4000000"]);
    assert_silent(&["cpu 1000;spin 9000"]);
    // It is 2.5% of all ranks' work, but 10% of the time.
    let busy = "cpu 100000000";
    assert_warns(&["cpu 100000000;spin 10000000", busy, busy, busy], "leaves out 10ms");
}

const SENDER: &str = "MPI_Send 0 0 7 8";

#[test]
fn a_wildcard_that_two_senders_can_reach_is_a_decision() {
    for receiver in [
        "MPI_Recv 0 any 7 1 7;MPI_Recv 0 any 7 2 7",
        "MPI_Recv 0 any any 2 7;MPI_Recv 0 1 7",
        "MPI_Probe 0 any 7 1 7;MPI_Recv 0 1 7;MPI_Recv 0 2 7",
        "MPI_Sendrecv 0 null 0 0 any 7 1 7;MPI_Recv 0 2 7",
        "MPI_Irecv 1 0 any 7;MPI_Recv 0 2 7;matched 1 1 7;MPI_Wait 1",
    ] {
        assert_warns(&[receiver, SENDER, SENDER], "could have matched another sender, as at run/rank-0.txt:3");
    }
    // The barrier follows the start of the receive, but not its end.
    let late = format!("MPI_Barrier 0;{SENDER}");
    let receiver = "MPI_Irecv 1 0 any 7;MPI_Barrier 0;matched 1 1 7;MPI_Wait 1;MPI_Recv 0 2 7";
    assert_warns(&[receiver, &late, &late], "MPI_ANY_SOURCE");
    // Rank 2 does not wait for the root of a reduction.
    let receiver = "MPI_Recv 0 any 7 1 7;MPI_Reduce 0 0 8;MPI_Recv 0 2 7";
    let (early, late) = (format!("{SENDER};MPI_Reduce 0 0 8"), format!("MPI_Reduce 0 0 8;{SENDER}"));
    assert_warns(&[receiver, &early, &late], "MPI_ANY_SOURCE");
}

#[test]
fn a_wildcard_with_one_possible_sender_is_none() {
    assert_silent(&["MPI_Recv 0 any any 1 7;MPI_Recv 0 any any 1 7", &format!("{SENDER};{SENDER}")]);
    assert_silent(&["MPI_Recv 0 any 7 1 7;MPI_Recv 0 any 8 2 8", SENDER, "MPI_Send 0 0 8 8"]);
    assert_silent(&["MPI_Recv 0 1 any 1 7;MPI_Recv 0 2 any 2 7", SENDER, SENDER]);
    assert_silent(&["MPI_Irecv 1 0 2 7;MPI_Recv 0 any 7 1 7;MPI_Wait 1", SENDER, SENDER]);
    for between in ["MPI_Barrier 0", "MPI_Allreduce 0 8", "MPI_Bcast 0 0 8", "MPI_Ibarrier 1 0;MPI_Wait 1"] {
        let receiver = format!("MPI_Recv 0 any 7 1 7;{between};MPI_Recv 0 any 7 2 7");
        assert_silent(&[&receiver, &format!("{SENDER};{between}"), &format!("{between};{SENDER}")]);
    }
    // Rank 2 sends when word of the first receive has come through rank 1.
    assert_silent(&[
        "MPI_Recv 0 any 7 1 7;MPI_Send 0 1 0 0;MPI_Recv 0 any 7 2 7",
        &format!("{SENDER};MPI_Recv 0 0 0;MPI_Send 0 2 0 0"),
        &format!("MPI_Recv 0 1 0;{SENDER}"),
    ]);
}

#[test]
fn waiting_for_any_of_several_is_a_decision() {
    for call in ["MPI_Waitany", "MPI_Waitsome", "MPI_Testany", "MPI_Testsome"] {
        let receiver = format!("MPI_Irecv 1 0 1 7;MPI_Irecv 2 0 2 7;{call} 2;{call} 1");
        assert_warns(&[&receiver, SENDER, SENDER], &format!("{call}: 1 time, first at run/rank-0.txt:5"));
        let receiver = format!("MPI_Isend 1 0 1 0 8;MPI_Irecv 2 0 1 7;{call} 2;{call} 1");
        assert_silent(&[&receiver, &format!("{SENDER};MPI_Recv 0 0 0")]);
    }
}

#[test]
fn a_poll_is_a_decision_unless_its_loop_only_waits() {
    let warns = |format, receiver| warning(format, &[receiver, SENDER, SENDER]).contains("depend on timing");
    assert!(warns(2, "choice;MPI_Iprobe 0 1 7;MPI_Recv 0 1 7;MPI_Recv 0 2 7"));
    assert!(warns(2, "MPI_Irecv 1 0 1 7;choice;MPI_Test 1;MPI_Recv 0 2 7"));
    // Format 1 shows it where a polling loop ends in another call, or in a receive that is not the oldest.
    assert!(warns(1, "spin 900;MPI_Recv 0 2 7;MPI_Iprobe 0 1 7;MPI_Recv 0 1 7"));
    assert!(warns(1, "MPI_Irecv 1 0 1 7;MPI_Irecv 2 0 2 7;spin 900;MPI_Test 2;MPI_Test 1"));
    assert_silent(&["MPI_Irecv 1 0 1 7;MPI_Irecv 2 0 2 7;spin 900;MPI_Test 1;spin 900;MPI_Test 2", SENDER, SENDER]);
    assert_silent(&["spin 900;MPI_Iprobe 0 1 7;MPI_Recv 0 1 7", SENDER]);
}
