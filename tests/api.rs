//! Embeds gcs as another crate would.

use std::sync::{Arc, Mutex};
use std::{fs, thread};

use gcs::{Compiler, Program, Report, Simulation, Status, Value};

const TRANSFER: &str = "
    param bytes = 1MB
    topology slow { host a; host b; link a <-> b { bandwidth: 1MB/s } }
    topology fast { host a; host b; link a <-> b { bandwidth: 10MB/s } }
    program { if rank == 0 { send to 1 size bytes } else { recv } }
";

const RANDOM: &str = "
    topology { cluster nodes { hosts: 12, bandwidth: uniform(1Gbps, 2Gbps) } }
    program {
      compute uniform(1ms, 9ms)
      print(allreduce(uniform(0, 1), size: 1MB))
    }
";

fn compile(source: &str) -> Program {
    Compiler::new().compile("test.gcs", source).unwrap()
}

fn simulation(source: &str) -> Simulation {
    Simulation::new(&compile(source))
}

fn run_alone(compiler: &Compiler, source: &str) -> Report {
    Simulation::new(&compiler.compile("test.gcs", source).unwrap()).ranks(1).run().unwrap()
}

fn assert_takes(simulation: &Simulation, seconds: f64) {
    let report = simulation.run().unwrap();
    assert_eq!(report.status(), Status::Ok, "{}", report.diagnostics());
    assert!((report.time() - seconds).abs() <= 1e-12 * seconds, "{} is not {seconds}", report.time());
}

/// Each kind of value, as a script writes it and as Rust does.
fn values() -> Vec<(&'static str, Value)> {
    let text = |text: &str| Value::Text(text.into());
    vec![
        ("none", Value::None),
        ("true", Value::Bool(true)),
        ("-7", Value::Int(-7)),
        ("2.0", Value::Float(2.0)),
        ("2min", Value::Time(120.0)),
        ("2KiB", Value::Data(2048.0)),
        ("8Mbps", Value::Bandwidth(1e6)),
        ("3kflop", Value::Work(3e3)),
        ("4Gflops", Value::Speed(4e9)),
        ("5usd", Value::Money(5.0)),
        ("\"Tromsø\"", text("Tromsø")),
        ("[1, []]", Value::List(vec![Value::Int(1), Value::List(vec![])])),
        ("{ z: 1, a: 1s }", Value::Record(vec![("z".into(), Value::Int(1)), ("a".into(), Value::Time(1.0))])),
        ("[\"z\": 1, 2: none]", Value::Map(vec![(text("z"), Value::Int(1)), (Value::Int(2), Value::None)])),
    ]
}

fn arguments_of(call: &str) -> Vec<Value> {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let notes = Arc::clone(&seen);
    let compiler = Compiler::new().function("note", move |arguments| {
        notes.lock().unwrap().extend_from_slice(arguments);
        Ok(Value::None)
    });
    assert_eq!(run_alone(&compiler, &format!("program {{ {call} }}")).status(), Status::Ok);
    seen.lock().unwrap().clone()
}

#[test]
fn host_functions_take_every_kind_of_value() {
    let (literals, values): (Vec<_>, Vec<_>) = values().into_iter().unzip();
    assert_eq!(arguments_of(&format!("note({})", literals.join(", "))), values);
    assert_eq!(arguments_of("note(3..5)"), [Value::List(vec![Value::Int(3), Value::Int(4)])]);
}

#[test]
fn host_functions_give_every_kind_of_value() {
    for (literal, value) in values() {
        let compiler = Compiler::new().function("make", move |_| Ok(value.clone()));
        // Printing also tells an int from a float, and shows the order of fields.
        let source = format!("program {{ let x = {literal}; assert make() == x and str(make()) == str(x) }}");
        let report = run_alone(&compiler, &source);
        assert_eq!(report.status(), Status::Ok, "{}", report.diagnostics());
    }
}

#[test]
fn an_error_of_a_host_function_fails_the_run_at_its_call() {
    let compiler = Compiler::new().function("refuse", |_| Err("out of stock".into()));
    let report = run_alone(&compiler, "program {\n  sleep 2s\n  refuse()\n}");
    assert_eq!((report.status(), report.time()), (Status::Failed, 2.0));
    let diagnostics = report.diagnostics();
    assert!(diagnostics.contains("out of stock") && diagnostics.contains("test.gcs:3:3"), "{diagnostics}");
}

#[test]
fn a_function_cannot_be_passed_to_the_host() {
    let compiler = Compiler::new().function("ignore", |_| Ok(Value::None));
    assert_eq!(run_alone(&compiler, "program { ignore(fn() { 1 }) }").status(), Status::Failed);
}

#[test]
fn a_script_hides_a_host_function_with_its_own() {
    let compiler = Compiler::new().function("who", |_| Ok(Value::Text("host".into())));
    let printed = |source| run_alone(&compiler, source).output()[0].text.clone();
    assert_eq!(printed("program { print(who()) }"), "host");
    assert_eq!(printed("fn who() { \"script\" }\nprogram { print(who()) }"), "script");
    assert_eq!(printed("program { let who = fn() { \"local\" }; print(who()) }"), "local");
}

#[test]
fn params_replace_their_defaults() {
    assert_takes(&simulation(TRANSFER), 1.0);
    assert_takes(&simulation(TRANSFER).param("bytes", "3MB"), 3.0);
}

#[test]
fn a_topology_is_chosen_by_name_or_by_file() {
    assert_takes(&simulation(TRANSFER).topology("fast"), 0.1);
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("other.gcs");
    fs::write(&path, "topology { host a; host b; link a <-> b { bandwidth: 4MB/s } }").unwrap();
    let program = Compiler::new().topology_file(path).compile("test.gcs", TRANSFER).unwrap();
    assert_takes(&Simulation::new(&program), 0.25);
}

#[test]
fn mistakes_before_the_run_are_errors() {
    let error = |simulation: Simulation| simulation.run().unwrap_err().to_string();
    assert!(error(simulation(TRANSFER).param("bites", "3MB")).contains("`bites`"));
    assert!(error(simulation(TRANSFER).param("bytes", "3s")).contains("bytes"));
    assert!(error(simulation(TRANSFER).topology("quick")).contains("`quick`"));
    assert!(error(simulation(TRANSFER).ranks(0)).contains("rank"));
    let unknown = Compiler::new().compile("test.gcs", "program { print(x) }").unwrap_err();
    assert!(unknown.to_string().contains("test.gcs:1:17"));
}

#[test]
fn the_status_says_how_a_run_ended() {
    let status = |simulation: Simulation| simulation.ranks(2).run().unwrap().status();
    let swap = simulation("program { send to 1 - rank; recv }");
    assert_eq!(status(swap.clone()), Status::Ok);
    assert_eq!(status(swap.eager_limit(0)), Status::Deadlock);
    assert_eq!(status(simulation("program { assert rank == 0 }")), Status::Failed);
    assert_eq!(status(simulation("program { loop { } }").max_steps(1000)), Status::Limit);
    assert_eq!(status(simulation("program { sleep 2s }").max_time(1.0)), Status::Limit);
}

#[test]
fn a_deadlock_keeps_the_ends_of_the_other_ranks() {
    let report = simulation("program { if rank == 0 { sleep 1s } else { recv } }").ranks(2).run().unwrap();
    assert_eq!(report.finish(), [Some(1.0), None]);
}

#[test]
fn threads_share_a_program() {
    fn crosses_threads<T: Send + Sync>() {}
    crosses_threads::<(Compiler, Program, Simulation, Report, gcs::Error, Value)>();

    let program = compile(RANDOM);
    let json = || Simulation::new(&program).run().unwrap().to_json();
    let reports = thread::scope(|scope| [(); 4].map(|()| scope.spawn(json)).map(|thread| thread.join().unwrap()));
    assert_eq!(reports, [(); 4].map(|()| json()));
}

#[test]
fn the_seed_decides_the_run() {
    let json = |seed| simulation(RANDOM).seed(seed).run().unwrap().to_json();
    assert!(json(1).contains(r#""status":"ok""#));
    assert_eq!(json(1), json(1));
    assert_ne!(json(1), json(2));
}
