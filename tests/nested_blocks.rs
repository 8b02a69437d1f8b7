//! Random programs of nested, cancelled and grouped blocks, under every model, with and without buffering.
//!
//! Each block asserts its own result, which follows from arithmetic whatever the timing. So a message that a stopped
//! block loses, corrupts or leaks shows as a failed assertion or a deadlock in a later one.

use gcs::{Compiler, Model, Simulation, Status};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

const PROGRAMS: u64 = 120;
const DEEPEST: u32 = 3;

/// Both sides of LogGOPS's default S, above which a message waits for its receive.
const SIZES: [&str; 4] = ["0B", "100B", "3kB", "70kB"];
const DELAYS: [&str; 4] = ["20us", "200us", "1ms", "5ms"];
const SEARCHES: [&str; 3] = ["central", "tree", "hierarchical"];
const DETECTORS: [&str; 4] = ["safra", "four_counter", "dijkstra_scholten", "hierarchical"];

const PRELUDE: &str = r#"
param buffer = 0B
param has_costs = false
topology {
  site near { cluster c { hosts: 2, cores: 2, latency: 5us, buffer: buffer } }
  site far { cluster c { hosts: 3, bandwidth: 400Mbps, overhead: 2us, buffer: buffer } }
  link near.c <-> far.c { bandwidth: 200Mbps, latency: 100us }
  if has_costs {
    set near.c {
      eager_limit: 1kB, message_costs: [{ sending: 1us, delay: 30us }, { above: 2kB, receiving_per_byte: 1ns }]
      local_latency: 1us, local_bandwidth: 1GB/s, memory_bandwidth: 1.5GB/s, reduce_bandwidth: 1MB/s
    }
    set far.c { message_costs: [{ above: 50B, delay: 200us }, { above: 1kB }], reduce_bandwidth: 100kB/s }
  }
}
fn find_after(delay, value) { sleep delay; eureka value }
fn ring(name, bytes) {
  let sends = [async send [name, turn, rank] to (rank + 1) % ranks tag name size bytes for turn in 0..3]
  for turn in 0..3 { assert (recv tag name) == [name, turn, (rank - 1) % ranks] }
  await sends
}
"#;

struct Generator {
    random: Pcg64Mcg,
    /// The number of the latest block, which names its variables, tags and keys.
    blocks: u32,
}

impl Generator {
    fn pick<'c>(&mut self, choices: &[&'c str]) -> &'c str {
        choices.choose(&mut self.random).unwrap()
    }

    fn blocks(&mut self, depth: u32) -> String {
        (0..self.random.random_range(1..=2)).map(|_| self.block(depth)).collect::<Vec<_>>().join("\n")
    }

    /// All ranks of the current group run it, and all its sends have ended when it has.
    fn block(&mut self, depth: u32) -> String {
        self.blocks += 1;
        if depth == DEEPEST || self.random.random_bool(0.2) {
            self.plain(self.blocks)
        } else {
            self.nest(self.blocks, depth)
        }
    }

    fn plain(&mut self, id: u32) -> String {
        let (size, delay) = (self.pick(&SIZES), self.pick(&DELAYS));
        match self.random.random_range(0..8) {
            0 => format!("compute uniform(0s, {delay})"),
            1 => format!("ring({id}, {size})"),
            2 => {
                let using = self.pick(&["auto", "ring", "recursive_doubling", "rabenseifner", "hierarchical"]);
                format!(
                    "assert allreduce(rank + {id}, size: {size}, using: \"{using}\") == sum(0..ranks) + {id} * ranks"
                )
            }
            3 => format!("assert bcast(rank + {id}, root: {id} % ranks, size: {size}) == {id} % ranks + {id}"),
            4 => {
                format!("assert alltoall([[rank, r] for r in 0..ranks], size: {size}) == [[r, rank] for r in 0..ranks]")
            }
            5 => format!("let meeting = async barrier; compute {delay}; await meeting"),
            // The verdict is large, so the protocol's own messages wait for their receives.
            _ => format!(
                "assert search using \"{}\" {{ eureka repeat({id}, 9000) }}[8999] == {id}",
                self.pick(&SEARCHES)
            ),
        }
    }

    fn nest(&mut self, id: u32, depth: u32) -> String {
        let (inner, size, delay) = (self.blocks(depth + 1), self.pick(&SIZES), self.pick(&DELAYS));
        let (search, detector) = (self.pick(&SEARCHES), self.pick(&DETECTORS));
        match self.random.random_range(0..9) {
            0 => format!("within split(rank % 2) {{\n{inner}\n}}"),
            1 => format!("within group(shuffle(list(0..ranks), key: {id})[0..max(1, ranks - 1)], key: {id}) {{\n{inner}\n}}"),
            2 => format!("assert search using \"{search}\" {{\n{inner}\n}} == none"),
            3 => format!("isolated {{\nlet task = async fn() {{\n{inner}\n}}()\nsleep uniform(0s, {delay})\ncancel(task)\n}}"),
            4 => format!(
                "let leaves{id} = 0
                 until terminated using \"{detector}\" {{
                   {inner}
                   if rank == {id} % ranks {{ async send 2 to 0 tag \"work\" }}
                   loop {{
                     let depth = recv tag \"work\"
                     if depth == 0 {{ leaves{id} += 1; continue }}
                     for _ in 0..2 {{ async send depth - 1 to uniform_int(0, ranks) tag \"work\" size {size} }}
                   }}
                 }}
                 assert allreduce(leaves{id}) == 4"
            ),
            _ => format!(
                "let found{id} = search using \"{search}\" {{
                   if rank == {id} % ranks or uniform(0, 1) < 0.2 {{ async find_after(uniform(0s, {delay}), [{id}, rank]) }}
                   for _ in 0..3 {{\n{inner}\n}}
                   compute 1h
                 }}
                 assert found{id}[0] == {id} and allgather(found{id}) == repeat(found{id}, ranks)"
            ),
        }
    }

    fn program(seed: u64) -> String {
        let mut generator = Generator { random: Pcg64Mcg::seed_from_u64(seed), blocks: 0 };
        let parts = [generator.blocks(0), "ring(0, 70kB)".into(), generator.blocks(0), "ring(0, 70kB)".into()];
        format!("{PRELUDE}program {{\n{}\nassert now() < 1h\n}}\n", parts.join("\n"))
    }
}

fn all_results_are_right(model: Model) {
    for seed in 0..PROGRAMS {
        let source = Generator::program(seed);
        let program =
            Compiler::new().compile("random.gcs", &source).unwrap_or_else(|error| panic!("{error}\n{source}"));
        let plain = Simulation::new(&program).model(model).seed(seed).ranks(2 + seed as u32 % 6);
        let variants = [
            ("default buffering", plain.clone()),
            ("no buffering", plain.clone().eager_limit(0)),
            ("hosts with costs", plain.clone().param("has_costs", "true")),
            ("send buffers", plain.eager_limit(10_000).param("buffer", "2kB")),
        ];
        for (buffering, simulation) in variants {
            let report = simulation.run().unwrap();
            assert_eq!(report.status(), Status::Ok, "seed {seed}, {buffering}:\n{}\n{source}", report.diagnostics());
        }
    }
}

#[test]
fn under_the_flow_model() {
    all_results_are_right(Model::Flow);
}

#[test]
fn under_the_tcp_model() {
    all_results_are_right(Model::Tcp);
}

#[test]
fn under_the_packet_model() {
    all_results_are_right(Model::Packet);
}

#[test]
fn under_loggops() {
    all_results_are_right(Model::LogGp);
}
