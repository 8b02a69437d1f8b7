//! The probe runs in the simulator, on networks that it has to find again.

use super::survey;
use crate::{Compiler, Model, Simulation, Status};

/// `hosts` has the name of each rank's host.
fn calibrated(topology: &str, hosts: &'static [&str]) -> String {
    calibrated_under(Model::Flow, topology, hosts)
}

fn calibrated_under(model: Model, topology: &str, hosts: &'static [&str]) -> String {
    let file = tempfile::Builder::new().suffix(".gcs").tempfile().unwrap();
    std::fs::write(&file, topology).unwrap();
    let compiler = Compiler::new().topology_file(file.path());
    let probe = survey::probe(compiler, |rank| hosts[rank as usize].to_string()).unwrap();
    let report = Simulation::new(&probe).model(model).run().unwrap();
    assert_eq!(report.status(), Status::Ok, "{}", report.diagnostics());
    survey::describe(&report, None).source
}

/// Both networks give the same times for programs that contend for their links.
fn assert_alike(real: &str, found: &str) {
    let programs = [
        "if rank == 0 { send to ranks - 1 } else if rank == ranks - 1 { recv }",
        "bcast(0, size: 2MB, using: \"binomial\")",
        "gather(0, size: 1MB, using: \"flat\")",
        "alltoall(repeat(0, ranks), size: 1MB, using: \"flat\")",
    ];
    for program in programs {
        let [real, predicted] = [real, found].map(|topology| {
            let program = Compiler::new().compile("test", &format!("{topology}\nprogram {{ {program} }}")).unwrap();
            Simulation::new(&program).run().unwrap().time()
        });
        assert!((predicted / real - 1.0).abs() < 0.03, "{program}: {predicted} for {real} on\n{found}");
    }
}

#[test]
fn one_switch_is_found_exactly() {
    let real = "topology {
      cluster c { hosts: 2, cores: 2, bandwidth: 100Mbps, latency: 20us, overhead: 3us, buffer: 300kB }
    }";
    let found = calibrated(real, &["a", "a", "b\"{", "b\"{"]);
    assert!(found.contains("2 hosts in 1 site."), "{found}");
    assert!(found.contains(r#"host node["b__"] { cores: 2, overhead: 3us, buffer: 300kB }"#), "{found}");
    assert!(found.contains(r#"node["a"] <-> switch { bandwidth: 100Mbps, latency: 20us }"#), "{found}");
    assert_alike(real, &found);
}

#[test]
fn sites_are_told_by_bandwidth_and_share_their_uplinks() {
    let real = "topology {
      router core
      for [s, rate] in enumerate([50Mbps, 40Mbps, 25Mbps]) {
        cluster c[s] { hosts: 3 - s, bandwidth: 100Mbps, buffer: 200kB }
        link c[s] <-> core { bandwidth: rate }
      }
    }";
    let found = calibrated(real, &["a", "b", "c", "d", "e", "f"]);
    assert!(found.contains("6 hosts in 3 sites."), "{found}");
    assert_alike(real, &found);
}

#[test]
fn interleaved_sites_are_told_by_latency_and_their_link_may_beat_a_host() {
    let real = "topology {
      router hub[0]; router hub[1]
      for i in 0..6 { host h[i]; link h[i] <-> hub[i % 2] { bandwidth: 100Mbps, latency: 30us } }
      link hub[0] <-> hub[1] { bandwidth: 200Mbps, latency: 5ms }
    }";
    let found = calibrated(real, &["a", "b", "c", "d", "e", "f"]);
    assert!(found.contains("6 hosts in 2 sites."), "{found}");
    assert_alike(real, &found);
}

#[test]
fn microseconds_do_not_split_a_site() {
    let real = "topology { cluster c { hosts: 4, bandwidth: 100Mbps, latency: 5us }; set c[3].link { latency: 90us } }";
    assert!(calibrated(real, &["a", "b", "c", "d"]).contains("4 hosts in 1 site."));
}

#[test]
fn bursts_and_backlogs_are_found_among_packets() {
    let real = "topology {
      cluster near { hosts: 1, bandwidth: 20Mbps, burst: 6kB, backlog: 40kB }
      cluster far { hosts: 2, bandwidth: 20Mbps, burst: 6kB, backlog: 40kB }
      link near <-> far { bandwidth: 10Mbps, burst: 6kB }
    }";
    let found = calibrated_under(Model::Packet, real, &["a", "b", "c"]);
    for (name, kilobytes) in [("burst: ", 6.0), ("backlog: ", 40.0)] {
        let first: f64 = found.split(name).nth(1).unwrap().split("kB").next().unwrap().parse().unwrap();
        assert!((first / kilobytes - 1.0).abs() < 0.15, "{found}");
    }
}
