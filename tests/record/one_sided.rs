//! Windows and neighbourhood collectives. A window that is open at the end costs a barrier.

use super::*;

#[track_caller]
fn assert_on_window(ranks: [&str; 2], milliseconds: [f64; 2]) {
    let ranks = ranks.map(|lines| format!("communicator 2 0 1;parent 0;window 2;{lines}"));
    let run = gcs(&recording_in(2, &[&ranks[0], &ranks[1]]), "replay run --json --using barrier=dissemination");
    assert_finish(run, &milliseconds);
}

#[test]
fn a_flush_waits_for_the_reply_and_a_local_one_for_the_data() {
    assert_on_window(["MPI_Put 2 1 1000000 0;MPI_Win_flush 2 1", ""], [8.1, 8.15]);
    assert_on_window(["MPI_Put 2 1 1000000 0;MPI_Win_flush_local_all 2;cpu 1000000", ""], [9.0, 9.05]);
    assert_on_window(["MPI_Rget 1 2 1 0 1000000;MPI_Wait 1", ""], [8.1, 8.15]);
}

#[test]
fn a_target_replies_while_it_works() {
    assert_on_window(["MPI_Get 2 1 0 1000000;MPI_Win_flush_all 2;cpu 20000000", "cpu 10000000"], [28.1, 28.15]);
}

#[test]
fn an_exclusive_lock_keeps_the_next_rank_waiting() {
    let locking = |kind: &str, work: u32| format!("MPI_Win_lock 2 0 {kind};cpu {work};MPI_Win_unlock 2 0");
    assert_on_window([&locking("exclusive", 5_000_000), &locking("shared", 0)], [5.2, 5.15]);
    assert_on_window([&locking("shared", 5_000_000), &locking("exclusive", 0)], [5.2, 5.15]);
    assert_on_window([&locking("shared", 5_000_000), &locking("shared", 0)], [5.0, 5.05]);
    assert_on_window(["", &locking("unchecked", 0)], [0.05, 0.05]);
}

#[test]
fn epochs_wait_for_their_accesses_and_partners() {
    assert_on_window(["MPI_Put 2 1 1000000 0;MPI_Win_fence 2", "MPI_Win_fence 2"], [8.2, 8.15]);
    let (origin, target) =
        ("MPI_Win_start 2 1;MPI_Put 2 1 1000000 0;MPI_Win_complete 2", "MPI_Win_post 1 2 0;MPI_Win_wait 1");
    assert_on_window([origin, &format!("cpu 1000000;{target}")], [9.25, 9.2]);
}

#[test]
fn a_deadlock_leaves_out_the_server_of_a_window() {
    let ranks = ["communicator 2 0 1;parent 0;window 2;MPI_Win_start 2 1", "communicator 2 0 1;parent 0;window 2"];
    let run = gcs(&recording_in(2, &ranks), "replay run");
    assert!(!run.stderr.contains("any rank"), "{}", run.stderr);
    assert_says(run, 3, "rank 0 waits for a message from rank 1");
}

#[test]
fn only_an_open_window_can_be_used() {
    for lines in ["MPI_Put 0 1 8 0", "MPI_Win_fence 0", "window 0;MPI_Win_free 0;MPI_Win_flush_all 0"] {
        assert_says(gcs(&recording_in(2, &[lines, ""]), "replay run"), 2, "no window with this number is open");
    }
}

#[test]
fn neighbours_get_their_messages_at_once() {
    let ranks = ["MPI_Neighbor_alltoallv 0 0 1 1000000 2 1000000", "MPI_Neighbor_alltoallv 0 1 0"];
    assert_replay_in(
        2,
        &[ranks[0], ranks[1], "MPI_Ineighbor_alltoallv 1 0 1 0;cpu 9000000;MPI_Wait 1"],
        "",
        &[16.0, 16.05, 16.05],
    );
}
