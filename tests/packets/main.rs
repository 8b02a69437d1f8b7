//! Compares the packet model with a plain implementation of its section in `docs/timing.md`, on random networks.

mod reference;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::Range;

use gcs::{Compiler, Model, Simulation, Status};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use reference::{Rule, Times};

const CASES: u32 = 400;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Medium {
    Duplex,
    Shared,
    Unshared,
}

#[derive(Clone, Debug)]
struct Host {
    buffer: u32,
    backlog: u32,
    largest_window: Option<u32>,
}

#[derive(Clone, Debug)]
struct Link {
    /// The host at its other end, which is an earlier one.
    parent: usize,
    medium: Medium,
    bandwidth: f64,
    latency: f64,
    load: f64,
    burst: u32,
}

#[derive(Clone, Debug)]
struct Message {
    /// The seconds from the return of its sender's last `send` to its own.
    pause: f64,
    bytes: u32,
    /// The time at which its receive is posted.
    posted: f64,
}

/// A task that sends its messages one after the other.
#[derive(Clone, Debug)]
struct Sender {
    from: usize,
    to: usize,
    messages: Vec<Message>,
}

/// A tree of hosts with one rank each. Link `i` joins host `i + 1` to its parent.
#[derive(Clone, Debug)]
struct Case {
    hosts: Vec<Host>,
    links: Vec<Link>,
    senders: Vec<Sender>,
    eager_limit: Option<u32>,
}

/// Each order of magnitude is as likely as any other.
fn spread(range: Range<f64>) -> impl Strategy<Value = f64> {
    (range.start.ln()..range.end.ln()).prop_map(f64::exp)
}

fn bytes(range: Range<f64>) -> impl Strategy<Value = u32> {
    spread(range).prop_map(|bytes| bytes as u32)
}

fn host() -> impl Strategy<Value = Host> {
    (prop_oneof![Just(0), bytes(1e2..1e6)], bytes(5e3..3e5), proptest::option::weighted(0.3, bytes(1e3..2e5)))
        .prop_map(|(buffer, backlog, largest_window)| Host { buffer, backlog, largest_window })
}

fn link() -> impl Strategy<Value = Link> {
    let medium = prop_oneof![3 => Just(Medium::Duplex), 2 => Just(Medium::Shared), 1 => Just(Medium::Unshared)];
    let (load, burst) = (prop_oneof![Just(0.0), 0.0..0.8], prop_oneof![Just(0), bytes(50.0..5e4)]);
    (0..60usize, medium, spread(1e6..3e7), spread(1e-4..5e-3), load, burst).prop_map(
        |(parent, medium, bandwidth, latency, load, burst)| Link { parent, medium, bandwidth, latency, load, burst },
    )
}

fn message() -> impl Strategy<Value = Message> {
    let pause = prop_oneof![2 => Just(0.0), 1 => spread(1e-4..0.1), 1 => 0.1..1.0];
    let size = prop_oneof![1 => Just(0), 4 => bytes(1.0..1e4), 4 => bytes(1e4..6e5)];
    (pause, size, spread(1e-4..1.0)).prop_map(|(pause, bytes, posted)| Message { pause, bytes, posted })
}

/// The lists are drawn on their own and then fitted together, so that each of them can shrink.
fn case() -> impl Strategy<Value = Case> {
    let senders = vec((0..60usize, 0..60usize, vec(message(), 1..6)), 1..6);
    let eager_limit = proptest::option::of(bytes(1.0..1e5));
    (host(), vec((host(), link()), 1..5), senders, eager_limit).prop_map(|(root, branches, senders, eager_limit)| {
        let (mut hosts, mut links): (Vec<Host>, Vec<Link>) = branches.into_iter().unzip();
        hosts.insert(0, root);
        for (index, link) in links.iter_mut().enumerate() {
            link.parent %= index + 1;
            // Links stay unlike even when they shrink, or most smaller cases would be lost to ties.
            let factor = (index as f64 + 1.1).sqrt();
            (link.bandwidth, link.latency) = (link.bandwidth * factor, link.latency * factor);
        }
        let sender = |(from, distance, messages): (usize, usize, _)| {
            let (from, distance) = (from % hosts.len(), 1 + distance % (hosts.len() - 1));
            Sender { from, to: (from + distance) % hosts.len(), messages }
        };
        Case { senders: senders.into_iter().map(sender).collect(), hosts, links, eager_limit }
    })
}

impl Case {
    /// A script with the metrics `returned S.M` and `arrived S.M` for message `M` of sender `S`.
    fn source(&self) -> String {
        let (mut topology, mut program) = (Vec::new(), Vec::new());
        for (index, Host { buffer, backlog, largest_window }) in self.hosts.iter().enumerate() {
            let limit = largest_window.map_or(String::new(), |bytes| format!(", largest_window: {bytes}B"));
            topology.push(format!("host h{index} {{ buffer: {buffer}B, backlog: {backlog}B{limit} }}"));
        }
        for (child, Link { parent, medium, bandwidth, latency, load, burst }) in (1..).zip(&self.links) {
            let medium = format!("{medium:?}").to_lowercase();
            topology.push(format!(
                "link h{child} <-> h{parent} {{ medium: \"{medium}\", bandwidth: {bandwidth}B/s, latency: {latency}s, \
                 load: {load}, burst: {burst}B }}"
            ));
        }
        for (sender, Sender { from, to, messages }) in self.senders.iter().enumerate() {
            let mut sends = Vec::new();
            for (index, Message { pause, bytes, posted }) in messages.iter().enumerate() {
                sends.push(format!("[\"{sender}.{index}\", {pause}s, {bytes}B]"));
                program.push(format!("if rank == {to} {{ async take(\"{sender}.{index}\", {posted}s) }}"));
            }
            program.push(format!("if rank == {from} {{ async give({to}, [{}]) }}", sends.join(", ")));
        }
        let functions = r#"
fn give(target, sends) {
  for item in sends {
    if item[1] > 0s { sleep item[1] }
    send to target tag item[0] size item[2]
    metric("returned " + item[0], now())
  }
}
fn take(name, posted) {
  sleep posted
  metric("arrived " + name, (recv message tag name).arrived)
}"#;
        format!("{functions}\ntopology {{\n{}\n}}\nprogram {{\n{}\n}}\n", topology.join("\n"), program.join("\n"))
    }
}

/// Gives the rules that the case has reached.
fn compare(case: &Case) -> Result<BTreeSet<Rule>, TestCaseError> {
    let (times, reached) = reference::run(case).ok_or_else(|| TestCaseError::reject("a tie between queues"))?;
    let source = case.source();
    let simulation = Simulation::new(&Compiler::new().compile("packets.gcs", &source).unwrap()).model(Model::Packet);
    let simulation = case.eager_limit.into_iter().fold(simulation, |it, limit| it.eager_limit(limit.into()));
    let report = simulation.run().unwrap();
    prop_assert_eq!(report.status(), Status::Ok, "{}\n{}", report.diagnostics(), source);
    prop_assert_eq!(times.len(), case.senders.iter().map(|sender| sender.messages.len()).sum::<usize>());
    for ((sender, index), Times { returned, arrived }) in times {
        for (event, expected) in [("returned", returned.unwrap()), ("arrived", arrived.unwrap())] {
            let actual = report.metric(&format!("{event} {sender}.{index}")).unwrap().max;
            let is_close = (actual - expected).abs() <= 1e-9 * expected;
            prop_assert!(is_close, "{sender}.{index} {event} at {actual}, not at {expected}\n{source}");
        }
    }
    Ok(reached)
}

#[test]
fn sends_return_and_messages_arrive_as_the_manual_says() {
    let config = Config {
        cases: CASES,
        max_global_rejects: CASES / 2,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let reached = RefCell::new(Vec::new());
    let outcome = TestRunner::new(config).run(&case(), |case| compare(&case).map(|it| reached.borrow_mut().extend(it)));
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    for rule in Rule::ALL {
        let cases = reached.borrow().iter().filter(|&&it| it == rule).count();
        eprintln!("{rule:?} {cases}");
        assert!(cases >= 10, "only {cases} cases reach {rule:?}");
    }
}
