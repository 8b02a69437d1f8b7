//! Runs random programs with the inner loop and with [`Task::step`] alone, and compares all that can be observed.

mod programs;
mod reuse;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::*;
use crate::base::diagnostic::Diagnostic;
use crate::lang::compile::{NetworkFormats, Origin, compile};
use crate::lang::env::{Image, Limits, Meter, Stream, TaskResults};
use crate::lang::ir::{Change, Instruction, Operation};
use crate::lang::value::group::Members;
use crate::lang::value::{Handle, HandleId, operators};

const PROGRAMS: u32 = 600;
const RUNS_OF_EACH: usize = 4;

fn compiled(source: &str) -> Result<Code, TestCaseError> {
    let formats = NetworkFormats { module_source: |_| None, unknown_kind: |_| Diagnostic::error("no formats") };
    compile(Origin::Text { name: "random.gcs", text: source }, None, &[], formats)
        .map_err(|findings| TestCaseError::fail(format!("{:?}", findings.diagnostics)))
}

fn start(code: &Code, name: &str, arguments: &[Value]) -> Task {
    let function = code.functions.iter().position(|function| function.signature.name == name).unwrap();
    Task::new(code, function as u32, arguments.iter().cloned())
}

/// Every send is done at once.
struct SendsAreDone;

impl TaskResults for SendsAreDone {
    fn is_none(&self, _: &Handle) -> bool {
        true
    }
}

#[derive(Debug, PartialEq)]
struct Observed {
    /// The size and the contents of each value sent.
    sent: Vec<String>,
    /// The address and message of the error that ended the run.
    error: Option<(Address, String)>,
    steps: i64,
    flops: u64,
}

/// Calls `run` as rank 1 of 2.
fn with_env<'c, T>(code: &'c Code, run: impl FnOnce(&mut Env<'_, 'c>) -> T) -> T {
    let mut image = Image::new(code, 0);
    image.constants.fill(Value::Int(5));
    run(&mut Env {
        image: &image,
        meter: &mut Meter::new(Limits { shares_memory: true, ..Limits::default() }),
        random: &mut Stream::for_rank(0, 1),
        results: &SendsAreDone,
        variables: &mut vec![Value::Int(0); code.variables.len()],
        spare_stacks: &mut Default::default(),
        group: Some((&Members::evenly(0, 1, 2), 1)),
    })
}

/// Runs `main` to its end with `advance`. The meter is due after every `fuel` steps.
fn observe<'c>(
    env: &mut Env<'_, 'c>,
    arguments: &[Value],
    fuel: i64,
    mut advance: impl FnMut(&mut Task, &mut Env<'_, 'c>) -> Outcome<Pause<'c>>,
) -> Observed {
    let code = env.image.code;
    env.meter.fuel = fuel;
    let (mut task, mut sent, mut granted) = (start(code, "main", arguments), Vec::new(), fuel);
    let error = loop {
        match advance(&mut task, env) {
            Ok(Pause::Finished) => break None,
            Err(error) => break Some((task.address(), error.message.clone())),
            Ok(Pause::Metered) => {
                env.meter.fuel += fuel;
                granted += fuel;
                task.shrink(code, env.spare_stacks);
            }
            Ok(Pause::Request(&Request::Operate { dst, operation: Operation::Send { value, .. }, detached })) => {
                // The size comes first, since measuring it fills a cache that the contents show.
                sent.extend(value.map(|it| task.slot(it).take()).map(|it| (it.message_size(), format!("{it:?}"))));
                let handle = || Value::Handle(Rc::new(Handle { rank: 1, slot: HandleId::default() }));
                task.set(dst, if detached { handle() } else { Value::None });
            }
            Ok(Pause::Request(&Request::Await { dst, .. })) => task.set(dst, Value::None),
            Ok(_) => unreachable!("the programs ask for nothing else"),
        }
    };
    let sent = sent.into_iter().map(|(size, contents)| format!("{size}B {contents}")).collect();
    Observed { sent, error, steps: granted - env.meter.fuel, flops: task.flops }
}

/// What the programs have reached, such as "Add int float".
#[derive(Default)]
struct Coverage {
    succeeded: BTreeSet<String>,
    failed: BTreeSet<String>,
    finished_runs: usize,
}

/// The instruction's name, alone and with the kinds of the operands by which the inner loop picks a case.
fn cases(task: &Task, code: &Code) -> [String; 2] {
    use Instruction as I;
    let instruction = code.instructions[task.address() as usize];
    let kind = |register| task.get(register).kind().rsplit(' ').next().unwrap().to_string();
    let operands = match instruction {
        I::Add { a, b, .. } | I::Subtract { a, b, .. } | I::Multiply { a, b, .. } | I::Divide { a, b, .. } => {
            vec![kind(a), kind(b)]
        }
        I::JumpCompare { a, b, .. } | I::RepeatCompare { a, b, .. } => vec![kind(a), kind(b)],
        I::Binary { operator, a, b, .. } => vec![operator.symbol().into(), kind(a), kind(b)],
        I::AddInt { a, .. } | I::SubtractInt { a, .. } | I::MultiplyInt { a, .. } => vec![kind(a)],
        I::FloorDivideInt { a, .. } | I::RemainderInt { a, .. } | I::MultiplyLiteral { a, .. } => vec![kind(a)],
        I::JumpCompareInt { a, .. } | I::JumpCompareLiteral { a, .. } => vec![kind(a)],
        I::Copy { src, .. } | I::Move { src, .. } | I::Negate { src, .. } | I::Return { src, .. } => vec![kind(src)],
        I::SetIndex { value, .. } | I::Push { value, .. } => vec![kind(value)],
        I::EachNext { state, .. } => vec![kind(state)],
        I::Change { place } => match &code.changes[place as usize] {
            (place, Change::Assign { value }) => vec![format!("{}=", "[]".repeat(place.keys.len())), kind(*value)],
            (place, Change::Combine { value, .. }) => {
                vec![format!("{}+=", "[]".repeat(place.keys.len())), kind(*value)]
            }
            _ => Vec::new(),
        },
        _ => Vec::new(),
    };
    let name = format!("{instruction:?}").split(' ').next().unwrap().to_string();
    [format!("{name} {}", operands.join(" ")), name]
}

/// [`Task::run`] without the inner loop, and without a look at the meter.
fn run_generally<'c>(task: &mut Task, env: &mut Env<'_, 'c>, coverage: &mut Coverage) -> Outcome<Pause<'c>> {
    loop {
        if let Resumption::NextInstruction = std::mem::take(&mut task.resumption) {
            task.next += 1;
        }
        let cases = cases(task, env.image.code);
        let outcome = task.step(env);
        if outcome.is_ok() { &mut coverage.succeeded } else { &mut coverage.failed }.extend(cases);
        if let Some(pause) = outcome? {
            return Ok(pause);
        }
    }
}

impl Coverage {
    fn check(&self) {
        const NUMBERS: &[&str] = &["int", "float"];
        const PAIRS: &[&str] = &["int int", "int float", "float int", "float float"];
        // `Tail` is left out: only the library has it, whose tests run it.
        let wanted: &[(&str, &[&str])] = &[
            ("Clear Int Literal Constant Variable Rank Ranks Remainder BinaryLiteral Length Jump Repeat JumpIf", &[""]),
            ("JumpIfGiven RangeStart RangeNext EachStart Index IndexTwice Field List Map Record Interpolate", &[""]),
            ("Closure Unpack Call CallValue Builtin Charge Request Append JumpIfKind", &[""]),
            ("Copy Move Return", &["int", "float", "boolean", "time", "none", "list"]),
            ("Add Subtract Multiply Divide JumpCompare", PAIRS),
            ("AddInt SubtractInt MultiplyInt MultiplyLiteral FloorDivideInt RemainderInt Negate", NUMBERS),
            ("Binary", &["// int int", "& int int", "| int int", "^ int int", "<< int int", ">> int int"]),
            ("JumpCompare", &["time time"]),
            ("JumpCompareInt", NUMBERS),
            ("JumpCompareLiteral", &["int", "float", "time", "none", "list"]),
            ("RepeatCompare", &["int int", "float int"]),
            ("EachNext", &["list", "range"]),
            ("SetIndex Push", &["int", "float", "boolean", "time"]),
            (
                "Change",
                &["= int", "= float", "+= int", "+= float", "[]+= int", "[]+= float", "[][]= int", "[][]+= int"],
            ),
        ];
        let cases = wanted.iter().flat_map(|(names, kinds)| {
            names.split(' ').flat_map(move |name| kinds.iter().map(move |kinds| format!("{name} {kinds}")))
        });
        let missed: Vec<String> = cases.filter(|case| !self.succeeded.contains(case.trim_end())).collect();
        assert!(missed.is_empty(), "never run: {missed:?}");
        // Overflows, divisions by zero, wrong kinds and indices, and an assertion.
        let failures = ["Multiply int int", "Divide", "Remainder", "Negate", "Length", "Index", "Change", "Fail"];
        let missed: Vec<&str> = failures.into_iter().filter(|case| !self.failed.contains(*case)).collect();
        assert!(missed.is_empty(), "never failed: {missed:?}");
        assert!(2 * self.finished_runs > PROGRAMS as usize * RUNS_OF_EACH, "only {} runs ended", self.finished_runs);
    }
}

#[test]
fn the_inner_loop_agrees_with_the_general_interpreter() {
    let config =
        Config { cases: PROGRAMS, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let runs = prop::collection::vec((programs::arguments(), prop_oneof![Just(1 << 40), 1i64..4]), RUNS_OF_EACH);
    let coverage = RefCell::new(Coverage::default());
    let verdict = TestRunner::new(config).run(&(programs::source(), runs), |(source, runs)| {
        let (code, coverage) = (compiled(&source)?, &mut *coverage.borrow_mut());
        for (arguments, fuel) in runs {
            let general =
                with_env(&code, |env| observe(env, &arguments, fuel, |task, env| run_generally(task, env, coverage)));
            prop_assert_eq!(&with_env(&code, |env| observe(env, &arguments, fuel, Task::run)), &general);
            coverage.finished_runs += usize::from(general.error.is_none());
        }
        Ok(())
    });
    if let Err(failure) = verdict {
        panic!("{failure}");
    }
    coverage.into_inner().check();
}

#[test]
#[should_panic(expected = "outside the running function")]
fn a_task_refuses_to_jump_into_a_larger_frame() {
    let code = compiled("fn small() { 1 }\nfn large(a, b, c) { a + b + c }").unwrap();
    start(&code, "small", &[]).jump(&code, code.functions[1].end - 1);
}
