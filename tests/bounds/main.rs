//! `gcs topology --bounds`, and the bounds in `--explain`, against arithmetic.

mod random;
#[path = "../support/mod.rs"]
mod support;

use serde_json::{Value, json};

/// Runs gcs on one file, whose name is the second word of `command`.
fn gcs(command: &str, text: &str) -> support::Run {
    let (folder, words) = (tempfile::tempdir().unwrap(), command.split_whitespace().collect::<Vec<_>>());
    std::fs::write(folder.path().join(words[1]), text).unwrap();
    support::gcs(folder.path(), &words)
}

fn json_of(command: &str, text: &str) -> Value {
    let run = gcs(&format!("{command} --json"), text);
    assert_eq!(run.status, 0, "{command}\n{text}\n{}", run.stderr);
    serde_json::from_str(&run.stdout).unwrap()
}

/// The size is 1MB unless the `options` give another, so that 1MB/s makes 1s of each item.
fn bounds(topology: &str, options: &str) -> Value {
    let command = format!("topology net.gcs --bounds {options}");
    json_of(&command, &format!("topology {{\n{topology}\n}}"))["bounds"]["collectives"].take()
}

#[track_caller]
fn assert_near(found: &Value, expected: f64) {
    assert!(found.as_f64().is_some_and(|it| (it - expected).abs() <= 1e-9 * expected), "{found} is not {expected}");
}

#[track_caller]
fn assert_seconds(bounds: &Value, expected: &[(&str, f64)]) {
    for (name, seconds) in expected {
        println!("{name}: {}", bounds[name]);
        assert_near(&bounds[name]["seconds"], *seconds);
    }
}

fn pair(link: &str) -> String {
    format!("host a\nhost b\nlink wire: a <-> b {{ bandwidth: 1MB/s, {link} }}")
}

const SWITCH: &str = "cluster c { hosts: 4, bandwidth: 1MB/s, latency: 1ms }";
const SITES: &str = "cluster near { hosts: 2, bandwidth: 100MB/s, latency: 0s }
    cluster far { hosts: 3, bandwidth: 100MB/s, latency: 0s }
    link wan: near <-> far { bandwidth: 1MB/s, latency: 10ms }";

#[test]
fn a_switch_has_the_textbook_bounds() {
    let found = bounds(SWITCH, "");
    assert_seconds(&found, &[("bcast", 1.0), ("reduce", 1.0), ("allreduce", 2.0 * 3.0 / 4.0), ("barrier", 0.002)]);
    assert_seconds(&found, &["gather", "scatter", "allgather", "reduce_scatter", "alltoall"].map(|name| (name, 3.0)));
    assert_seconds(&bounds(SWITCH, "--size 1B"), &[("bcast", 0.002), ("alltoall", 0.002)]);
}

#[test]
fn the_link_between_two_sites_binds() {
    let found = bounds(SITES, "");
    assert_seconds(&found, &[("bcast", 1.0), ("allreduce", 1.0), ("gather", 3.0), ("allgather", 3.0)]);
    assert_eq!(found["alltoall"]["cut"], json!({ "seconds": 6.0, "bytes": 6e6, "bandwidth": 1e6, "links": ["wan"] }));
    assert_seconds(&bounds(SITES, "--root 4"), &[("gather", 2.0), ("scatter", 2.0)]);
    assert_seconds(&bounds(SITES, "-n 2"), &[("bcast", 0.01)]);
}

#[test]
fn a_ring_has_two_links_in_each_cut() {
    let ring = "cluster c { fabric: \"torus\", shape: [8], bandwidth: 1MB/s, latency: 1ms }";
    let expected = [("bcast", 0.5), ("allgather", 3.5), ("alltoall", 16.0 / 2.0), ("allreduce", 14.0 / 16.0)];
    assert_seconds(&bounds(ring, ""), &expected);
    assert_seconds(&bounds(ring, ""), &[("barrier", 0.004)]);
}

#[test]
fn media_decide_what_adds_up() {
    let bus = bounds("cluster c { hosts: 4, fabric: \"bus\", bandwidth: 1MB/s, latency: 1ms }", "");
    assert_seconds(&bus, &[("bcast", 3.0), ("allreduce", 6.0), ("allgather", 12.0), ("barrier", 0.001)]);
    assert_seconds(&bounds(&pair("medium: \"shared\""), ""), &[("bcast", 1.0), ("allgather", 2.0)]);
    assert_seconds(&bounds(&pair("load: 0.75"), ""), &[("bcast", 4.0), ("allgather", 4.0)]);
    let unshared = bounds(&pair("medium: \"unshared\", latency: 1ms"), "");
    assert_eq!(unshared["bcast"], json!({ "seconds": 0.001, "latency": 0.001, "cut": null, "partial": false }));
}

#[test]
fn one_way_links_count_in_their_direction() {
    let there = "host a\nhost b\nlink a -> b { bandwidth: 1MB/s }";
    let both = bounds(&format!("{there}\nlink b -> a {{ bandwidth: 4MB/s }}"), "");
    assert_seconds(&both, &[("bcast", 1.0), ("scatter", 1.0), ("reduce", 0.25), ("gather", 0.25), ("allreduce", 1.0)]);
    assert_seconds(&bounds(there, ""), &[("bcast", 1.0)]);
    assert_eq!(bounds(there, "")["reduce"]["seconds"], Value::Null);
    assert_eq!(bounds(&pair("load: 1"), "")["bcast"]["seconds"], Value::Null);
}

#[test]
fn ranks_of_one_host_share_its_link() {
    let hosts = "cluster c { hosts: 2, cores: 3, bandwidth: 1MB/s, memory_bandwidth: 1kB/s }";
    assert_seconds(&bounds(hosts, ""), &[("bcast", 1.0), ("allgather", 3.0), ("alltoall", 9.0)]);
    assert_seconds(&bounds(hosts, "-n 2 --map cyclic"), &[("allgather", 1.0)]);
}

#[test]
fn factors_and_bursts_count_at_their_best() {
    let factors = "cluster c { hosts: 2, bandwidth: 1MB/s, latency: 1ms
        message_costs: [{ latency_factor: 0.5 }, { above: 1kB, bandwidth_factor: 2 }] }";
    assert_seconds(&bounds(factors, ""), &[("bcast", 0.5), ("barrier", 0.001)]);
    assert_seconds(&bounds(factors, "--model packet"), &[("bcast", 1.0), ("barrier", 0.002)]);
    let bursty = pair("latency: 1ms, burst: 250kB");
    assert_seconds(&bounds(&bursty, ""), &[("bcast", 1.0)]);
    assert_seconds(&bounds(&bursty, "--model packet"), &[("bcast", 0.75)]);
    assert_seconds(&bounds(&bursty, "--model tcp"), &[("bcast", 1.0 / 0.97), ("barrier", 0.01301)]);
}

/// The link `both` lies on the routes of two pairs that have no host in common, which no drawing can show.
#[test]
fn declared_routes_take_the_place_of_edges() {
    let hosts = ["a", "b", "c", "d"].map(|name| format!("<host id='{name}' speed='1Gf'/>")).concat();
    let links = [("both", 1), ("left", 100), ("right", 100)]
        .map(|(name, rate)| format!("<link id='{name}' bandwidth='{rate}MBps' latency='0s'/>"));
    let routes = [("a", "b", "left"), ("c", "d", "right"), ("a", "c", "both"), ("b", "d", "both")]
        .map(|(from, to, link)| format!("<route src='{from}' dst='{to}'><link_ctn id='{link}'/></route>"));
    let zone = format!("<zone id='z' routing='Full'>{hosts}{}{}</zone>", links.concat(), routes.concat());
    let found = json_of("topology p.xml --bounds", &format!("<platform version='4.1'>{zone}</platform>"));
    assert_seconds(&found["bounds"]["collectives"], &[("bcast", 1.0), ("allgather", 2.0)]);
    assert_eq!(found["bounds"]["collectives"]["bcast"]["cut"]["links"], json!(["both"]));
}

#[test]
fn large_networks_are_searched_in_full_or_say_so() {
    let clusters = bounds(&SITES.replace("hosts: 2", "hosts: 2000").replace("hosts: 3", "hosts: 3000"), "");
    assert_seconds(&clusters, &[("allgather", 3000.0), ("alltoall", 6e6)]);
    assert_eq!(clusters["allgather"]["partial"], false);
}

#[test]
fn what_has_no_bounds_is_refused() {
    for (topology, options, reason) in [
        (SWITCH, "--bounds --model loggp", "the loggp model uses no links"),
        (SWITCH, "--bounds -n 1", "all ranks are on one host"),
        (SWITCH, "--bounds --root 4", "there is no root 4: the ranks are 0 to 3"),
        (SWITCH, "--size 1MB", "--bounds"),
        (SWITCH, "--map cyclic", "--bounds"),
        ("cluster c { hosts: 250001 }", "--bounds -n 2", "more than 250000 links"),
    ] {
        let run = gcs(&format!("topology net.gcs {options}"), &format!("topology {{ {topology} }}"));
        assert!(run.status == 2 && run.stderr.contains(reason), "{options}: {}", run.stderr);
    }
}

#[test]
fn events_bring_a_caveat() {
    let says_so = |event: &str| {
        let run = gcs("topology net.gcs --bounds", &format!("topology {{ {SITES}\n{event} }}"));
        run.stdout.contains("A run can beat them")
    };
    assert!(says_so("at 1s { set wan { bandwidth: 2MB/s } }"));
    assert!(!says_so(""));
}

fn explained(topology: &str, program: &str, options: &str) -> Value {
    let text = format!("topology {{\n{topology}\n}}\nprogram {{\n{program}\n}}");
    json_of(&format!("run main.gcs --explain {options}"), &text)["explanation"]["collectives"].take()
}

#[test]
fn repeats_are_folded_and_small_collectives_left_out() {
    let program = "for _ in 0..3 { bcast(0, size: 1MB, using: \"flat\"); barrier; allreduce(1) }";
    let found = explained(SWITCH, program, "");
    assert_eq!((found.as_array().unwrap().len(), &found[0]["runs"]), (1, &json!(3)));
    assert_near(&found[0]["seconds"], 3.002);
    assert_near(&found[0]["bound"]["seconds"], 1.0);
}

#[test]
fn a_collective_has_the_bound_of_its_own_group_and_root() {
    let found = explained(SITES, "within group([0, 2, 3]) { gather(0, root: 1, size: 2MB) }", "");
    assert_eq!((&found[0]["ranks"], &found[0]["root"]), (&json!(3), &json!(2)));
    assert_near(&found[0]["bound"]["seconds"], 2.0);
}

#[test]
fn links_count_at_their_best_during_the_collective() {
    let topology =
        pair("latency: 0s") + "\nat 0.5s { set wire { bandwidth: 4MB/s } }\nat 5s { set wire { load: 0.875 } }";
    let found = explained(&topology, "bcast(0, size: 1MB)\nsleep 10s\nbcast(0, size: 1MB)", "");
    assert_near(&found[0]["bound"]["seconds"], 2.0);
    assert_near(&found[1]["seconds"], 0.5 + 0.5 / 4.0);
    assert_near(&found[1]["bound"]["seconds"], 0.25);
}

#[test]
fn the_least_of_the_ranks_sizes_counts() {
    let found = explained(SWITCH, "allgather(0, size: (4 - rank) * 1MB)", "");
    assert_near(&found[0]["bound"]["seconds"], 3.0);
}

#[test]
fn an_explanation_says_why_it_has_no_bound() {
    let thrifty = "fn(value, call) { bcast(value, size: call.size / 10) }";
    for (program, options, reason) in [
        ("bcast(0, size: if rank == 0 { 1MB })", "", "is not known"),
        ("bcast(0, size: 1MB)", "--model loggp", "loggp"),
        (&format!("bcast(0, size: 10MB, using: {thrifty})"), "", "sends less"),
    ] {
        let found = explained(SWITCH, program, options);
        assert!(found[0]["bound"].is_null() && found[0]["no_bound"].as_str().unwrap().contains(reason), "{found}");
    }
}

#[test]
fn a_cancelled_collective_is_left_out() {
    let program = "let task = async fn() { bcast(0, size: 1MB, using: \"binomial\") }()\nsleep 1.5s\ncancel(task)";
    assert_eq!(explained(SWITCH, program, ""), json!([]));
}

#[test]
fn a_replayed_alltoall_has_no_bound() {
    let trace = "0 alltoallv 1e6 0 1e6 1e6 0 1e6\n1 alltoallv 1e6 1e6 0 1e6 1e6 0\n";
    let found = json_of("replay trace.txt --explain", trace)["explanation"]["collectives"].take();
    assert!(found[0]["no_bound"].as_str().unwrap().contains("is not known"), "{found}");
}
