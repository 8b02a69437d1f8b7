//! Mistakes in programs, from the lexer to the end of a run.

crate::cases! {
    lexer_unclosed_string: "run main.gcs", "main.gcs" = r#"
program {
  print("hello)
}"#;

    lexer_stray_character: "run main.gcs", "main.gcs" = "program { let größe = 3 § 4 }";

    lexer_unknown_unit: "run main.gcs", "main.gcs" = "program { sleep 5msec }";

    parser_unclosed_brace: "run main.gcs", "main.gcs" = "
program {
  if rank == 0 {
    send to 1
}";

    parser_goes_on_after_an_error: "run main.gcs", "main.gcs" = "
program {
  let = 3
  send 1 size 8B
}";

    names_mistyped_variable: "run main.gcs", "main.gcs" = "
program {
  let total = 0
  print(totl)
}";

    names_function_declared_twice: "run main.gcs", "main.gcs" = "
fn next(r) { r + 1 }
fn next(r) { r + 2 }
program { print(next(rank)) }";

    names_wrong_number_of_arguments: "run main.gcs", "main.gcs" = "
fn area(width, height) { width * height }
program { print(area(2)) }";

    names_missing_import: "run main.gcs", "helpers.gcs" = "fn one() { 1 }", "main.gcs" = r#"
import "helper.gcs"
program {}"#;

    names_missing_example: "run kmeans.gcs";

    names_unknown_param: "run main.gcs -p byte=2kB", "main.gcs" = "
param bytes = 1kB
program { print(bytes) }";

    names_unknown_end_of_a_link: "run main.gcs", "main.gcs" = "
topology {
  host left
  host right
  link left <-> rigth
}
program {}";

    kinds_time_plus_data: "run main.gcs -n 1", "main.gcs" = "program { print(5ms + 1kB) }";

    kinds_size_without_a_unit: "run main.gcs -n 2", "main.gcs" = "program { send to 1 - rank size 1000 }";

    kinds_condition_is_no_bool: "run main.gcs -n 1", "main.gcs" = "program { if rank { print(1) } }";

    kinds_property_of_a_link: "run main.gcs", "main.gcs" = "
topology { cluster nodes { hosts: 2, bandwidth: 10ms } }
program {}";

    run_time_call_stack: "run main.gcs -n 4", "main.gcs" = "
fn pick(items, index) { items[index] }
fn own(items) { pick(items, rank) + 1 }
program {
  sleep 2ms
  print(own([10, 20, 30]))
}";

    run_time_in_an_imported_file: "run main.gcs -n 2", "ring.gcs" = "fn pass_on() { send to rank + 1 }", "main.gcs" = r#"
import "ring.gcs"
program { pass_on() }"#;

    run_time_in_the_library_blames_the_caller: "run main.gcs -n 2", "main.gcs" = "program { bcast(1, root: 7) }";

    run_time_failed_assertion: "run main.gcs -n 3", "main.gcs" = "program { assert rank * rank == rank }";

    run_time_values_on_the_line: "run main.gcs -n 2", "main.gcs" = "
param least = 3
var seen = []
fn check(xs, unnamed) {
  for i in 0..len(xs) { let item = xs[i]; assert item >= least or seen != [], \"at {i}\" }
}
program { check([5, 2], 0) }";

    run_time_values_in_a_constant: "run main.gcs", "main.gcs" = "
fn half(n) { assert n % 2 == 0; n // 2 }
const n = half(7)
program {}";

    deadlock_with_values_by_rank: "run main.gcs -n 8", "main.gcs" = "
fn wait(peer, label) { recv from peer tag label }
program {
  let [pair, total] = [rank // 2, rank * 1s]
  if rank < 6 { wait(5 - rank, \"left\") }
  total = allreduce(total, size: pair * 0B); let later = 1
}";

    deadlock_with_values_that_look_alike: "run main.gcs -n 2", "main.gcs" = "
program {
  let [peer, long, time] = [1 - rank, list(0..50) + [rank], 2s]
  let task = async recv from peer tag long[50] + 0 * int(time / 1s)
  await task
}";

    run_time_sides_that_look_alike: "run main.gcs -n 1", "main.gcs" = "
program { assert [0, 1s + 1ns / 8] == [0, 1s] }";

    deadlock_in_a_ring: "run main.gcs -n 3", "main.gcs" = "
program {
  recv from (rank + 1) % ranks
  send to (rank + ranks - 1) % ranks
}";

    deadlock_of_unequal_tags: "run main.gcs -n 2", "main.gcs" = r#"
program {
  if rank == 0 { send to 1 tag "work" } else { recv from 0 tag "job" }
}"#;

    deadlock_of_rendezvous_sends: "run main.gcs -n 2 --eager-limit 0", "main.gcs" = "
program {
  send to 1 - rank size 1kB
  recv
}";

    deadlock_at_a_dead_link: "run main.gcs", "main.gcs" = "
topology {
  host a
  host b
  link wire: a <-> b { bandwidth: 1MB/s }
  at 1s { set wire { load: 1 } }
}
program { if rank == 0 { send to 1 size 5MB } else { recv } }";

    limit_of_steps: "run main.gcs -n 1 --max-steps 1000", "main.gcs" = "program { loop {} }";

    limit_of_time: "run main.gcs -n 1 --max-time 1s", "main.gcs" = "program { loop { sleep 300ms } }";

    limit_of_call_depth: "run main.gcs -n 1", "main.gcs" = "
fn down(n) { down(n + 1) + 1 }
program { down(0) }";

    warning_message_never_received: "run main.gcs -n 3", "main.gcs" = "program { if rank > 0 { send rank to 0 } }";

    warning_receive_left_waiting: "run main.gcs -n 2", "main.gcs" = "program { async recv from 1 - rank }";
}
