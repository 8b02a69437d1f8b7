//! A session that goes on from checkpoints answers as one that reruns all of its inputs.

use std::cell::Cell;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::{Change, Session};
use crate::Model;
use crate::worlds::sim::Settings;

const NETWORKS: [&str; 3] = [
    "topology { cluster c { hosts: 4 } }",
    "topology { cluster a { hosts: 2, startup: 1ms }; cluster b { hosts: 1, cores: 2, overhead: 5us }
       link wide: a <-> b { bandwidth: 10Mbps, latency: 1ms }; every 7ms { set wide { load: uniform(0, 0.5) } } }",
    "topology { cluster c { hosts: 4 }; at 3ms { set c[3] { up: false } }; at 4ms { set c[3] { up: true } } }",
];

const OPENING: &str = "var v = 0; fn spin(n) { let s = 0; for i in 0..3000 { s += i % (n + 2) }; s }
    let [x, xs, h] = [rank, [1.0], async sleep 0s]";

/// `R` stands for a rank, and `N` for a small number.
const INPUTS: [&str; 34] = [
    "[x, xs, v, now()]",
    "compute rank * N * 1ms",
    "if rank == R { sleep N * 1ms; print(now()) }",
    "x = spin(x) % 7",
    "x += 1; xs.push(spin(len(xs)))",
    "let x = spin(v) % 5; print(x)",
    "v = spin(x + v) % 9; v",
    "xs = [spin(N) * it for it in xs[0..1]]; kind_of(xs[0])",
    "xs = if now() > 5ms { [1] } else { [1.0] }",
    "let r = { a: [x: xs], f: fn() { x } }; x = spin(r.f()) % 3",
    "x = spin(uniform_int(0, 9)) % 11; [x, uniform(0, 1)]",
    "if rank == R { async send x to R size N * 20kB }",
    "if rank == R { send rank to R size N * 20kB; print(now()) }",
    "if rank == R { x = get([none: 0], (recv timeout N * 2ms), 5); print(x, now()) }",
    "h = async fn() { sleep N * 1ms; v += 1; print(v) }()",
    "h = async send to (rank + 1) % ranks size N * 10kB",
    "spin(x); await h; now()",
    "h = async fn() { v += 1 + get([none: 0], (recv timeout 9ms), 3) }()",
    "allreduce(x, size: N * 1kB)",
    "barrier",
    "within split(rank % 2) { bcast(x) }",
    "search { sleep (rank + 1) * 1ms; eureka rank }",
    "const k = uniform(0, 1); const shown = print(k); k",
    "var w = spin(N); w + v",
    "fn spin(n) { let s = N; for i in 0..2000 { s += i % (n + 3) }; s }",
    "param p = N; p * x",
    "measure { x * 2 + spin(1) }",
    "metric(\"m\", x)",
    "assert rank != R or x != N",
    "if rank == R { recv from R tag 7 }",
    "const broken = 1 // (N - N)",
    "unknown",
    "import \"std:infiniband\" as net",
    "if rank == R { print(\"same\") }",
];

fn answer(session: &mut Session, input: &str) -> String {
    match session.apply(Change::Type(input), None) {
        Ok(answer) => answer.to_string(),
        Err(refusal) => format!("{:?} {:?} {}", refusal.status, refusal.output, refusal.findings.render(false)),
    }
}

#[test]
fn checkpoints_and_shortcuts_change_no_answer() {
    let seeds = std::env::var("GCS_SESSIONS").map_or(24, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let mut random = rand_pcg::Pcg32::seed_from_u64(seed);
        let model = *[Model::Flow, Model::Tcp, Model::Packet, Model::LogGp].choose(&mut random).unwrap();
        let network = if model == Model::LogGp { NETWORKS[0] } else { NETWORKS[seed as usize % NETWORKS.len()] };
        let mut inputs = vec![network.to_string(), OPENING.to_string()];
        for _ in 0..16 {
            let template = INPUTS.choose(&mut random).unwrap();
            let fill = |it: char| match it {
                'R' => random.random_range(0..4).to_string(),
                'N' => random.random_range(1..4).to_string(),
                _ => it.to_string(),
            };
            inputs.push(template.chars().map(fill).collect());
        }
        inputs.push(INPUTS[0].to_string());
        let [mut quick, mut plain] =
            [(); 2].map(|()| Session::new(Settings { model, seed, ..Settings::default() }, None));
        for (count, input) in (1..).zip(&inputs) {
            plain.checkpoint = None;
            assert_eq!(answer(&mut quick, input), answer(&mut plain, input), "{model:?}: {:#?}", &inputs[..count]);
        }
    }
}

#[test]
fn an_expensive_input_does_not_run_again() {
    // The meter is checked at every 500,000 steps, and each check reports the progress.
    let checks_of = |session: &mut Session, input: &str| {
        let checks = Cell::new(0);
        assert!(session.apply(Change::Type(input), Some(&|_| checks.update(|count| count + 1))).is_ok(), "{input}");
        checks.get()
    };
    for expensive in
        ["let s = 0; for i in 0..2_000_000 { s += i }", "for _ in 0..2000 { for i in 0..1000 { x += i }; barrier }"]
    {
        let mut session = Session::new(Settings { ranks: Some(2), ..Settings::default() }, None);
        checks_of(&mut session, "let x = rank; compute rank * 1s");
        assert!(checks_of(&mut session, expensive) >= 8);
        for cheap in ["x", "fn f() { 1 }; const c = 2; var v = 3", "allreduce(x)"] {
            assert!(checks_of(&mut session, cheap) <= 1, "{cheap} after {expensive}");
        }
    }
}
