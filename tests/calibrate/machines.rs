//! Fits of the terms of hosts, and `--check`. The tables are computed here, from the timing rules.

use std::fs;

use crate::support::{self, Run, gcs};

const HEADER: &str = "operation,algorithm,ranks,ranks_per_host,size (B),time (us),over_ranks\n";

/// A network with a handshake above 32KiB, in microseconds.
struct Network {
    latency: f64,
    bytes_a_microsecond: f64,
}

impl Network {
    fn message(&self, bytes: f64) -> f64 {
        self.latency * if bytes > 32768.0 { 4.0 } else { 1.0 } + bytes / self.bytes_a_microsecond
    }

    fn rows(&self, start: &str, sizes: impl Iterator<Item = i32>, time: impl Fn(f64) -> f64) -> String {
        sizes.map(|power| 2f64.powi(power)).map(|bytes| format!("{start},{bytes},{},max\n", time(bytes))).collect()
    }

    /// Each of 7 steps round a ring of 8 hosts takes one message's time.
    fn ring_allgather(&self, sizes: impl Iterator<Item = i32>) -> String {
        self.rows("allgather,openmpi:ring,8,1", sizes, |bytes| 7.0 * self.message(bytes))
    }
}

fn calibrate(files: &[(&str, &str)], words: &str) -> (Run, tempfile::TempDir) {
    let scratch = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, rows)| fs::write(scratch.path().join(name), format!("{HEADER}{rows}")).unwrap());
    (gcs(scratch.path(), &Vec::from_iter(format!("calibrate {words}").split(' '))), scratch)
}

/// The worst error that a check reports, in percent.
fn worst(run: &Run) -> f64 {
    let summary = run.stdout.split("Rows that were not fitted").nth(1).unwrap_or_else(|| panic!("{}", run.stderr));
    summary.split("worst ").nth(1).unwrap().split('%').next().unwrap().parse().unwrap()
}

#[test]
fn a_ping_pong_with_a_handshake_predicts_a_ring() {
    let network = Network { latency: 20.0, bytes_a_microsecond: 1250.0 };
    let pair = network.rows("pingpong,,2,1", 0..23, |bytes| network.message(bytes));
    let ring = network.ring_allgather((3..20).step_by(2));
    let (run, scratch) = calibrate(&[("pair", &pair), ("ring", &ring)], "--table pair --check ring -o out.gcs");
    assert!(worst(&run) <= 10.0 && run.stderr.is_empty(), "{}{}", run.stdout, run.stderr);
    let source = fs::read_to_string(scratch.path().join("out.gcs")).unwrap();
    let says = |start: &str, origin: &str| source.lines().any(|it| it.trim().starts_with(start) && it.contains(origin));
    assert!(says("eager_limit: 32KiB", "# fitted") && says("memory_bandwidth", "# assumed"), "{source}");
    assert_eq!(gcs(scratch.path(), &["calibrate", "--topology", "out.gcs", "--check", "ring"]).stdout, run.stdout);
}

#[test]
fn collectives_alone_show_a_network_that_is_far_from_the_usual() {
    let network = Network { latency: 60.0, bytes_a_microsecond: 120.0 };
    let ring = network.ring_allgather((2..22).step_by(2));
    let pair = network.rows("pingpong,,2,1", [3, 11, 13, 17, 21].into_iter(), |bytes| network.message(bytes));
    let (run, _) = calibrate(&[("pair", &pair), ("ring", &ring)], "--table ring --check pair");
    assert!(worst(&run) <= 10.0, "{}", run.stdout);
}

#[test]
fn a_full_host_shows_its_memory() {
    // A message moves at 4GB/s, unless all on the host have to share 16GB/s.
    let network = Network { latency: 0.4, bytes_a_microsecond: 4000.0 };
    let shift = |ranks: f64| {
        let time = move |bytes| 0.4 + bytes / 4000f64.min(16000.0 / ranks);
        network.rows(&format!("sendrecv,,{ranks},{ranks}"), (4..25).step_by(2), time)
    };
    let (fitted, checked) = (shift(2.0) + &shift(16.0), shift(3.0) + &shift(8.0));
    let (run, _) = calibrate(&[("fitted", &fitted), ("checked", &checked)], "--table fitted --check checked");
    assert!(worst(&run) <= 15.0 && run.stdout.contains("param cores = 16"), "{}", run.stdout);
    let (run, _) = calibrate(
        &[("fitted", &fitted), ("checked", &checked)],
        "--table fitted --check checked --without memory_bandwidth",
    );
    assert!(worst(&run) > 30.0 && !run.stdout.contains("memory_bandwidth"), "{}", run.stdout);
}

#[test]
fn rows_that_were_fitted_do_not_count_in_a_check() {
    let (run, scratch) = calibrate(
        &[("rows", "pingpong,,2,1,0,30,mean\npingpong,,2,1,1000000,8030,mean\n")],
        "--table rows --check rows",
    );
    assert!(run.stdout.contains("1.00x  (fitted)") && run.stdout.contains("No row is new"), "{}", run.stdout);
    fs::write(scratch.path().join("out.gcs"), run.stdout).unwrap();
    assert_eq!(gcs(scratch.path(), &["topology", "out.gcs", "-p", "cores=2"]).status, 0);
}

#[test]
fn a_fitted_machine_of_format_1_keeps_its_meaning() {
    // At each end the overheads, then the latencies for the handshake and the message, the delay, and the bytes.
    let seconds = 2.0 * (80e-9 + 50e-9) + 6.0 * 600e-9 + 2.4e-6 + 8e6 / 100e9;
    let path = support::root().join("tests/calibrate/format-1-machine.gcs");
    assert!((crate::seconds_on(&path, "2") - seconds).abs() < 1e-12);
}
