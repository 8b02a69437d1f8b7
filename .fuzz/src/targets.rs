//! What is fuzzed: the files that an input becomes, and the commands that read them.

use std::sync::LazyLock;
use std::{env, fs};

use crate::checks::{command, simulate};

pub struct Target {
    name: &'static str,
    /// Form feeds divide an input among these.
    files: &'static [&'static str],
    /// The rule of `grammar.txt` that makes its inputs, if one does.
    pub rule: Option<&'static str>,
    /// Gets a number that picks among options.
    run: fn(usize),
}

const fn target(name: &'static str, files: &'static [&'static str], run: fn(usize)) -> Target {
    Target { name, files, rule: None, run }
}

const SOURCES: &[&str] = &["main.gcs", "other.gcs"];
const TRACES: &[&str] = &["in/index.txt", "in/a.txt", "in/b.txt"];
const RECORDING: &[&str] = &["in/rank-0.txt", "in/rank-1.txt", "in/rank-2.txt"];

const TARGETS: &[Target] = &[
    target("compile", SOURCES, |_| drop(command("ir main.gcs"))),
    target("program", SOURCES, program),
    Target { rule: Some("file"), ..target("generated", SOURCES, program) },
    Target { rule: Some("session"), ..target("repl", &["typed"], |_| repl()) },
    target("expectations", SOURCES, |_| drop(command("test main.gcs"))),
    target("platform", &["net.xml", "speed.txt"], |pick| network("net.xml", pick)),
    target("gml", &["net.gml"], |pick| network("net.gml", pick)),
    target("graphml", &["net.graphml"], |pick| network("net.graphml", pick)),
    target("measurements", &["net.csv", "second.csv"], |pick| match fs::exists("second.csv") {
        Ok(true) => network("net.csv -p second_table=second.csv", pick),
        _ => network("net.csv", pick),
    }),
    target("hostfile", &["hosts"], |pick| simulate("run exchange.gcs --hostfile hosts", pick)),
    target("csv", &["table.csv"], |_| drop(command("run table.gcs"))),
    target("calibration", &["first.txt", "second.txt"], |_| calibration()),
    target("goal", &["in/schedule.goal"], |pick| simulate("replay in/schedule.goal", pick)),
    target("trace", TRACES, |pick| simulate(if pick % 7 == 0 { "replay in" } else { "replay in/index.txt" }, pick)),
    target("recording", RECORDING, |pick| simulate("replay in", pick)),
    target("results", &["first.jsonl", "second.jsonl"], results),
];

/// The programs that put a file to use.
const READERS: [(&str, &str); 2] = [
    (
        "exchange.gcs",
        r#"topology { cluster nodes { hosts: 4 }; host a; host b; link a <-> nodes; link b <-> a }
        program {
          let sends = [async send to peer size 1MB for peer in 0..min(ranks, 9)]
          for peer in 0..if rank < 9 { ranks } else { 0 } { recv from peer }
          compute 1Gflop
          bcast(levels())
        }"#,
    ),
    (
        "table.gcs",
        r#"const rows = read_csv("table.csv")
        topology { host a { load: trace_load(rows) } }
        program { print(rows); compute 100s }"#,
    ),
];

pub fn chosen() -> &'static Target {
    static CHOSEN: LazyLock<&Target> = LazyLock::new(|| {
        let (name, names) = (env::var("GCS_FUZZ_TARGET").unwrap_or_default(), TARGETS.iter().map(|it| it.name));
        let found = TARGETS.iter().find(|target| target.name == name);
        found.unwrap_or_else(|| panic!("set GCS_FUZZ_TARGET to one of {:?}", Vec::from_iter(names)))
    });
    &CHOSEN
}

impl Target {
    /// In a folder of its own, outside which a build for fuzzing opens no file.
    pub fn try_input(&self, input: &[u8]) {
        let (scratch, home) = (tempfile::tempdir().unwrap(), env::current_dir().unwrap());
        env::set_current_dir(&scratch).unwrap();
        fs::create_dir("in").unwrap();
        let parts = self.files.iter().copied().zip(input.splitn(self.files.len(), |&byte| byte == b'\x0c'));
        for (name, contents) in parts.chain(READERS.map(|(name, source)| (name, source.as_bytes()))) {
            fs::write(name, contents).unwrap();
        }
        (self.run)(input.len());
        env::set_current_dir(home).unwrap();
    }
}

fn program(pick: usize) {
    simulate("run main.gcs", pick);
    match pick % 13 {
        0 => drop(command("explore main.gcs --runs 4")),
        1 => drop(command("topology main.gcs")),
        _ => {}
    }
}

/// Of the commands, only `:explain` gets through, since others write files and start a browser.
fn repl() {
    let typed = String::from_utf8_lossy(&fs::read("typed").unwrap()).replace('\u{feff}', "");
    let is_harmless = |line: &&str| !line.trim_start().starts_with(':') || line.trim() == ":explain";
    let harmless: String = typed.split_inclusive('\n').filter(is_harmless).collect();
    fs::write("typed", harmless + "\n:save saved.gcs\n").unwrap();
    rustix::stdio::dup2_stdin(fs::File::open("typed").unwrap()).unwrap();
    command("repl -n 3");
}

fn network(file: &str, pick: usize) {
    if command(&format!("topology {file} {}", ["", "--dot", "--json"][pick % 3])).is_some() {
        simulate(&format!("run exchange.gcs -n {} --topology {file}", [3, 9][pick % 2]), pick);
    }
}

fn calibration() {
    let second = if fs::exists("second.txt").unwrap() { "--table second.txt" } else { "" };
    if command(&format!("calibrate --table first.txt {second} -o fitted.gcs")).is_some() {
        assert!(command("topology fitted.gcs").is_some(), "the fitted file is refused");
    }
}

fn results(pick: usize) {
    let second = if fs::exists("second.jsonl").unwrap() { "second.jsonl" } else { "" };
    let output = ["", "--json", "--deadline 10s --budget 9usd", "--csv runs.csv --html page.html"][pick % 4];
    command(&format!("merge first.jsonl {second} --partial {output}"));
}
