//! The inner choices of the `hierarchical` algorithms, which stay as they are when "auto" is retuned.
//!
//! On the default cluster a message has a delay d of 50us, and its bytes take t = 8ns each.

use gcs::{Compiler, Simulation};

const SITES: &str = "topology {
  router core
  for i in 0..3 {
    site part[i] { cluster nodes { hosts: 8 } }
    link part[i].nodes <-> core { latency: 5ms }
  }
}";

/// The time and the number of messages.
fn outcome(topology: &str, ranks: u32, statement: &str) -> (f64, u64) {
    let program = Compiler::new().compile("main.gcs", &format!("{topology}\nprogram {{ {statement} }}")).unwrap();
    let report = Simulation::new(&program).ranks(ranks).run().unwrap();
    assert_eq!(report.diagnostics().to_string(), "");
    (report.time(), report.messages())
}

#[test]
fn on_one_level_it_is_a_named_algorithm() {
    let choices = [
        // Flat takes d + 7t and binomial 3d + 3t, which are equal at 3125B.
        ("bcast", 8, "3100B", "flat"),
        ("bcast", 8, "3150B", "binomial"),
        ("reduce", 8, "3100B", "flat"),
        ("reduce", 8, "3150B", "binomial"),
        ("bcast", 8, "16kB", "binomial"),
        ("bcast", 8, "32kB", "chain"),
        // Recursive doubling takes 3d + 3t and Rabenseifner's 6d + 1.75t, which are equal at 15kB.
        ("allreduce", 8, "14.9kB", "recursive_doubling"),
        ("allreduce", 8, "15.1kB", "rabenseifner"),
        ("allreduce", 12, "32kB", "rabenseifner"),
        ("allreduce", 12, "64kB", "ring"),
        // Both send each byte once, and Bruck's waits for 3d where the ring waits for 7d.
        ("allgather", 8, "1MB", "bruck"),
    ];
    for (name, ranks, size, chosen) in choices {
        let using = |algorithm| outcome("", ranks, &format!("{name}(1, size: {size}, using: \"{algorithm}\")"));
        assert_eq!(using("hierarchical"), using(chosen), "{name} of {size}");
    }
    // The central barrier takes 2d, and dissemination d for each doubling.
    for (ranks, chosen) in [(2, "dissemination"), (4, "central"), (8, "central")] {
        let using = |algorithm| outcome("", ranks, &format!("barrier using \"{algorithm}\""));
        assert_eq!(using("hierarchical"), using(chosen));
    }
}

#[test]
fn small_values_cross_between_sites_directly() {
    let (inside, all_pairs) = (3 * 7, 3 * 2);
    let messages = |statement| outcome(SITES, 24, statement).1;
    assert_eq!(messages("barrier using \"hierarchical\""), 2 * inside + all_pairs);
    assert_eq!(messages("allreduce(1, size: 8B, using: \"hierarchical\")"), 2 * inside + all_pairs);
    assert_eq!(messages("allgather(1, size: 8B, using: \"hierarchical\")"), 2 * inside + all_pairs);
    // One hop of d + 10ms to each leader, and one of d to its hosts.
    let (time, messages) = outcome(SITES, 24, "bcast(1, size: 0B, using: \"hierarchical\")");
    assert!((time - 0.010_100).abs() < 1e-12 && messages == 2 + inside, "{time}");
}
