//! `gcs calibrate --table`, and the files that earlier releases have written.
//!
//! The tables are computed, in the layout of the OSU benchmarks: a message takes 30us + size / 125MB/s, and a stream
//! has one every 2us at most.

mod machines;
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::Path;

use support::{Run, gcs};

const FIT: &str = "bandwidth: 1Gbps, latency: 15us, overhead: 0s";

fn fixture(name: &str) -> String {
    fs::read_to_string(support::root().join("tests/calibrate").join(name)).unwrap()
}

fn fit(table: &str) -> Run {
    let scratch = tempfile::tempdir().unwrap();
    fs::write(scratch.path().join("table"), table).unwrap();
    gcs(scratch.path(), &["calibrate", "--table", "table"])
}

/// For 1MB from the first rank to the last.
fn seconds_on(topology: &Path, ranks: &str) -> f64 {
    let scratch = tempfile::tempdir().unwrap();
    let program = "program { if rank == 0 { send to ranks - 1 size 1MB } else if rank == ranks - 1 { recv } }";
    fs::write(scratch.path().join("one.gcs"), program).unwrap();
    let run = gcs(scratch.path(), &["run", "one.gcs", "-n", ranks, "--json", "--topology", topology.to_str().unwrap()]);
    let report: serde_json::Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{}", run.stderr));
    report["time"].as_f64().unwrap()
}

#[test]
fn both_osu_tables_give_a_topology_that_repeats_their_times() {
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("network.gcs");
    let words = ["calibrate", "--table", "osu_latency.txt", "--table", "osu_bw.txt", "-o", path.to_str().unwrap()];
    let run = gcs(&support::root().join("tests/calibrate"), &words);
    assert_eq!((run.status, run.stdout.as_str(), run.stderr.as_str()), (0, "", ""));
    let source = fs::read_to_string(&path).unwrap();
    assert!(source.starts_with("# gcs calibration, format 1\n"));
    assert!(source.contains("bandwidth: 1Gbps, latency: 13us, overhead: 2us"), "{source}");
    assert!((seconds_on(&path, "2") - 8.03e-3).abs() < 1e-9);
}

#[test]
fn every_spelling_of_a_table_gives_the_same_fit() {
    let osu = fixture("osu_latency.txt");
    let tables = [
        osu.replace("Latency (us)", "Avg Latency(us)   P50 Tail Lat(us)").replace("MPI Lat", "MPI-CUDA Lat"),
        format!("Warning: added a host\n{osu}{osu}Job 17 has ended\n").replace('\n', "\r\n"),
        osu,
        fixture("times.csv"),
        "bytes,time (millis),Kbps\n0,0.03,0\n1000000,8.03,996264\n".to_string(),
        "bytes,rtt_ms\n0,0.06\n1000000,16.06\n".to_string(),
        "Size;Latency [usec];Mbit/s\n2MB;16030,0;998\n0B;30,0;0\n".to_string(),
        format!("Report of May,\n,\n# by hand\n{}", fixture("times.csv")),
        "Times, one way\nsize;time\n(B);(us)\n0;30,0\n1 000 000;8 030,0\n".to_string(),
        "# size (B),time (us)\n0,30.0\n\"1,000,000\",\"8,030\"\n".to_string(),
        format!("first\n{0}second\n{0}", fixture("times.csv")),
        fixture("osu_latency.txt").replace('.', ","),
        "size,time\n0B,30us\n1MB,8.03ms\n1MB,8.03ms\n1MB,50ms\n".to_string(),
    ];
    for table in tables {
        let run = fit(&table);
        assert!(run.stdout.contains(FIT) && run.stderr.is_empty(), "{table}\n{}{}", run.stdout, run.stderr);
    }
}

#[test]
fn a_rate_is_spelt_as_in_a_table_of_sites() {
    let source = |unit: &str, scale: f64| {
        let run = fit(&format!("bytes,{unit}\n1000,{}\n1000000,{}\n", 100.0 * scale, 800.0 * scale));
        assert_eq!(run.status, 0, "{}", run.stderr);
        run.stdout
    };
    for (unit, scale) in [("mbps", 1.0), ("MBPS", 1.0), ("Kbps", 1000.0), ("MBytes/sec", 0.125)] {
        assert_eq!(source(unit, scale), source("Mbps", 1.0), "{unit}");
    }
}

#[test]
fn what_a_fit_cannot_show_gets_a_warning() {
    let run = fit(&fixture("osu_bw.txt"));
    assert!(run.stdout.contains("bandwidth: 1Gbps, latency: 0s, overhead: 2us") && run.stderr.contains("no latency"));
    assert!(fit("bytes,Mb/s\n1000000,80\n").stdout.contains("bandwidth: 80Mbps"));
    let run = fit(&fixture("times.csv").replace("10000,110.0", "10000,220.0"));
    assert!(run.stdout.contains(FIT) && run.stderr.contains("10kB is off by -50%"), "{}", run.stderr);
}

#[test]
fn bad_tables_are_refused_with_their_fault() {
    let osu = fixture("osu_latency.txt");
    let cases = [
        ("size,time (us)\n1,30\n1000000,8030\n", "`size` has no unit"),
        ("bytes,time\n1,30\n1000000,8030\n", "`time` has no unit"),
        ("bytes,min (us),max (us)\n1,30,31\n", "both `min (us)` and `max (us)`"),
        ("bytes,us\n1,30\n2,-4\n", "table:3:1: `us` cannot be -4us"),
        ("bytes,us\n1,30\n2,\n", "an empty cell"),
        ("bytes,us\n1,3MB\n", "needs a time"),
        ("bytes,us\n1,30\n8,30.1\n", "do not grow enough"),
        ("bytes,us\n1000,30\n", "do not grow enough"),
        ("bytes,us\n1,30.5\n1.024,38.2\n", "table:3:1: `1.024` is no whole number of bytes"),
        ("bytes,us\n", "has no measurements"),
        ("a,b\n1,2\n", "no column of sizes"),
        ("", "empty"),
        (&osu.replace("MPI Latency", "MPI Broadcast Latency"), "table:3:1: OSU does not print how many ranks"),
        (&osu.replace("MPI Latency", "MPI Multi Latency"), "table:2:1: gcs has no model of `OSU MPI Multi Latency"),
        (&osu.replace("(us)", ""), "has no unit"),
        (&osu.replace("30.00", "nan"), "table:5:1:"),
        (&format!("{osu}8388608"), "no number after its size"),
    ];
    for (table, fault) in cases {
        let run = fit(table);
        assert!(run.status == 2 && run.stderr.contains(fault), "{table}\n{}{}", run.stdout, run.stderr);
    }
}

/// Rows for a network of that latency, in us, and bandwidth, in Gbps.
fn rows(latency: f64, gbps: f64, row: impl Fn(f64, f64) -> String) -> String {
    [0.0, 1e3, 1e6, 4e6].map(|bytes| row(bytes, latency + bytes / (125.0 * gbps))).concat()
}

#[test]
fn experiments_on_different_networks_are_not_averaged() {
    let osu =
        |latency, gbps| "# Size Latency (us)\n".to_string() + &rows(latency, gbps, |a, b| format!("{a} {b:.2}\n"));
    let csv = |name: &str, latency, gbps| rows(latency, gbps, |bytes, time| format!("{name},{bytes},{time:.2}\n"));
    let (header, slow, fast) = ("network,bytes,us\n", csv("ethernet", 2.0, 25.0), csv("infiniband", 1.0, 100.0));
    let interleaved: String = slow.lines().zip(fast.lines()).map(|(a, b)| format!("{a}\n{b}\n")).collect();
    let tables = [
        osu(2.0, 25.0) + &osu(1.0, 100.0),
        format!("{header}{slow}{fast}"),
        format!("{header}{interleaved}"),
        format!("{header}{slow}\nAnother day\n{header}{fast}"),
    ];
    for table in tables {
        let run = fit(&table);
        let names_both = run.stderr.contains("table:2: 25Gbps") && run.stderr.contains(": 100Gbps");
        assert!(run.status == 2 && names_both, "{table}{}", run.stderr);
    }
    let run = fit(&[osu(2.0, 25.0), osu(2.0, 25.0), osu(1.0, 100.0)].concat());
    assert!(run.stdout.contains("bandwidth: 25Gbps") && run.stderr.contains("3 experiments"), "{}", run.stderr);
    assert_eq!(fit(&(osu(2.0, 25.0) + &osu(2.1, 24.0))).stderr, "");
    assert!(fit(&format!("{header}{slow}")).stdout.contains("columns `bytes`, `us`, and not from `network`"));
}

#[test]
fn the_table_is_not_overwritten() {
    let scratch = tempfile::tempdir().unwrap();
    fs::write(scratch.path().join("times.csv"), fixture("times.csv")).unwrap();
    assert_eq!(gcs(scratch.path(), &["calibrate", "--table", "times.csv", "-o", "times.csv"]).status, 2);
    assert_eq!(fs::read_to_string(scratch.path().join("times.csv")).unwrap(), fixture("times.csv"));
}

#[test]
fn files_of_format_1_keep_their_meaning() {
    let folder = support::root().join("tests/calibrate");
    // The narrowest link, two overheads and three latencies.
    let across_sites = 8e6 / 23.94e6 + (17.54 + 15.12 + 7.229 + 0.1 + 12.97) * 1e-6;
    assert!((seconds_on(&folder.join("format-1.gcs"), "8") - across_sites).abs() < 1e-9);
    let with_bursts = 8e6 / 23.37e6 + (9.254 + 9.734 + 3.743 + 1.5) * 1e-6;
    assert!((seconds_on(&folder.join("format-1-bursts.gcs"), "8") - with_bursts).abs() < 1e-9);
    assert!((seconds_on(&folder.join("format-1-fitted.gcs"), "2") - 8.03e-3).abs() < 1e-9);
}
