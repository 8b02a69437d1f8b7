//! `gcs tune`. `mpirun.sh` checks its rules under Open MPI.

#[path = "../support/mod.rs"]
mod support;

use std::fs;

use serde_json::Value;
use support::Run;

/// Runs `gcs tune` beside `network.gcs`, and also gives the numbers in `rules.conf`.
fn tune(arguments: &str) -> (Run, String) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("network.gcs"), include_str!("network.gcs")).unwrap();
    fs::write(folder.path().join("hosts"), "nodes[0]\nnodes[1]\nnodes[2]\n").unwrap();
    let run = support::gcs(folder.path(), &Vec::from_iter(["tune"].into_iter().chain(arguments.split_whitespace())));
    let rules = fs::read_to_string(folder.path().join("rules.conf")).unwrap_or_default();
    let lines = rules.lines().map(|line| line.split('#').next().unwrap().trim()).filter(|line| !line.is_empty());
    (run, lines.collect::<Vec<_>>().join(", "))
}

fn on_network(arguments: &str) -> (Run, String) {
    let (run, rules) = tune(&format!("--topology network.gcs -o rules.conf {arguments}"));
    assert_eq!(run.status, 0, "{}", run.stderr);
    (run, rules)
}

fn points(arguments: &str) -> Vec<Value> {
    let json: Value = serde_json::from_str(&on_network(&format!("{arguments} --json")).0.stdout).unwrap();
    json["points"].as_array().unwrap().clone()
}

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert!((value.as_f64().unwrap() / expected - 1.0).abs() < 1e-6, "{value} is not {expected}");
}

#[test]
fn a_broadcast_that_splits_its_data_beats_the_flat_default() {
    // A transfer takes 64us. The root makes 7 of them; scattering takes 7/8 of one, and so does gathering.
    let point = &points("-n 8 --collectives bcast --sizes 64kB")[0];
    assert_eq!([&point["default"], &point["rule"]], ["basic_linear", "scatter_allgather"]);
    assert_near(&point["default_time"], 7.0 * 64e-6);
    assert_near(&point["times"]["pipeline"], 7.0 * 64e-6);
    assert_near(&point["times"]["scatter_allgather"], 1.75 * 64e-6);
    assert_near(&point["gain"], 4.0);
    assert_eq!(point["times"].as_object().unwrap().len(), 9);
}

#[test]
fn the_table_joins_sizes_and_says_how_to_use_the_file() {
    // Latency is all that counts: one step, where the binomial tree has three.
    let (run, _) = on_network("-n 8 --collectives gather --sizes 4B..1KiB*4 -p latency=1s");
    let lines: Vec<&str> = run.stdout.lines().collect();
    assert_eq!(lines[1], "gather      8      4B to 1KiB  binomial  basic_linear  3x");
    assert!(run.stdout.contains("dynamic_rules 1 --mca coll_tuned_dynamic_rules_filename rules.conf"));
}

#[test]
fn rules_hold_from_the_total_size_on_and_only_for_the_tuned_ranks() {
    let (_, rules) = on_network("-n 16,8,9 --collectives gather --sizes 100 -p latency=1s");
    let default = |ranks: u32| format!("{ranks}, 1, 0 0 0 0");
    let linear = |ranks: u32| format!("{ranks}, 2, 0 0 0 0, {} 1 4 0", 100 * ranks);
    let blocks = [default(1), linear(8), linear(9), default(10), linear(16), default(17)];
    assert_eq!(rules, format!("1, 9, 6, {}", blocks.join(", ")));
}

#[test]
fn the_default_stays_where_nothing_beats_it() {
    // Whatever the algorithm, the root has to take in 7MB.
    let (run, rules) = on_network("-n 8 --collectives gather --sizes 1MB");
    assert!(run.stdout.starts_with("No rule beats"), "{}", run.stdout);
    assert_eq!([rules, run.stderr], ["0", ""]);
}

#[test]
fn all_collectives_are_tuned_and_two_proc_only_on_two_ranks() {
    let points = points("-n 2,3 --sizes 1kB");
    assert_eq!(points.len(), 9 * 2);
    let with_two_proc = points.iter().filter(|point| point["times"].get("two_proc").is_some());
    let found: Vec<String> = with_two_proc.map(|point| format!("{} {}", point["collective"], point["ranks"])).collect();
    assert_eq!(found, [r#""barrier" 2"#, r#""allgather" 2"#, r#""alltoall" 2"#]);
}

#[test]
fn a_rule_that_reorders_gets_a_warning_and_safe_avoids_it() {
    // On 6 ranks the ring moves 10/6 of the data over each link, which is the least possible.
    let arguments = "-n 6 --collectives allreduce --sizes 48kB";
    assert_near(&points(arguments)[0]["times"]["ring"], 80e-6);
    assert!(on_network(arguments).0.stderr.contains("the rules for allreduce give wrong results"));
    let safe = format!("{arguments} --safe");
    let tried = points(&safe)[0]["times"].clone();
    assert!(tried.get("ring").or(tried.get("segmented_ring")).is_none() && tried.get("rabenseifner").is_some());
    assert_eq!(on_network(&safe).0.stderr, "");
}

#[test]
fn a_safe_rule_for_a_scatter_holds_for_all_sizes() {
    let arguments = "-n 8 --collectives scatter --sizes 100 -p latency=1s";
    assert!(on_network(arguments).0.stderr.contains("the rules for scatter can hang"));
    let (run, rules) = on_network(&format!("{arguments} --safe"));
    assert!(rules.starts_with("1, 15, 3, 1, 1, 0 0 0 0, 8, 1, 0 ") && !rules.contains("8, 1, 0 0"), "{rules}");
    assert_eq!(run.stderr, "");
}

#[test]
fn the_options_of_a_run_apply() {
    assert_eq!(points("--collectives barrier")[0]["ranks"], 16);
    assert_eq!(points("--collectives barrier --hostfile hosts")[0]["ranks"], 3);
    // Seven messages take 2s each. The root receives them in turn, so they overlap only if they are eager.
    let linear = |options: &str| {
        points(&format!("-n 8 --collectives gather --sizes 8 -p latency=1s {options}"))[0]["times"]["basic_linear"]
            .clone()
    };
    assert_near(&linear(""), 2.0);
    assert_near(&linear("--eager-limit 0"), 14.0);
}

#[test]
fn a_run_that_reaches_a_limit_leaves_no_rules() {
    // Of these, only the pipeline takes more than 2s for each of five steps.
    let arguments = "-n 8 --collectives bcast --sizes 8 -p latency=1s --max-time 10s -j 4";
    let (run, rules) = tune(&format!("--topology network.gcs -o rules.conf {arguments}"));
    assert_eq!((run.status, &*run.stdout, &*rules), (4, "", ""));
    assert!(run.stderr.contains(r#"`bcast` of 8B on 8 ranks using "openmpi:pipeline""#), "{}", run.stderr);
}

#[test]
fn bad_input_is_refused() {
    let cases = [
        ("-n 1,2", "a single rank"),
        ("-n 4..2", "ends below its start"),
        ("-n 2.5", "a whole number"),
        ("--sizes 0", "from 1B to 256GiB"),
        ("--sizes -1", "--sizes"),
        ("--sizes 1s", "a data size"),
        ("-n 2,3 --sizes 1..100000", "more than 1000000 runs"),
        ("--collectives bcst", "did you mean `bcast`?"),
        ("-p latncy=1s", "did you mean `latency`?"),
        ("-o network.gcs", "it is an input"),
        ("--hostfile hosts -o hosts", "it is an input"),
        ("-o missing/rules.conf", "its folder does not exist"),
    ];
    let cases = cases.map(|(arguments, message)| (format!("--topology network.gcs {arguments}"), message));
    for (arguments, message) in cases.into_iter().chain([("-n 8".into(), "no network to tune for")]) {
        let (run, _) = tune(&arguments);
        assert!(run.status == 2 && run.stderr.contains(message), "{arguments}: {}", run.stderr);
    }
}
