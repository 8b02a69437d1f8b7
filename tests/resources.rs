//! The command when memory, the disk or its reader gives out.
#![cfg(target_os = "linux")]

mod support;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use support::Run;

fn folder_with(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

fn gcs(folder: &Path, words: &str) -> Run {
    support::gcs(folder, &words.split(' ').collect::<Vec<_>>())
}

#[test]
fn one_huge_allocation_is_refused_before_it_is_made() {
    use wait4::Wait4;
    let text = "let s = \"x\"; for i in 0..24 { s += s }";
    let programs = [
        "print(len(repeat(0, 90_000_000)))",
        "print(len(list(0..90_000_000)))",
        "print(min(0..90_000_000))",
        "print(len(flatten(repeat(0..1_000_000, 90))))",
        "let r = 0..90_000_000; r[0] = 1",
        "print(len([1] + (0..90_000_000)))",
        &format!("{text}; print(len(list(s)))"),
        &format!("{text}; print(len(split_text(s, \"x\")))"),
        &format!("{text}; print(len(join(0..50, s)))"),
        &format!("{text}; print(len(replace(s, \"x\", s[0..50])))"),
        &format!("{text}; for i in 0..50 {{ note_algorithm(s, \"{{i}}\") }}"),
        "let r = {}; for i in 0..2000 { r[\"{i}\"] = 1 }; let all = []; for i in 0..30_000 { all.push(r); r[\"0\"] = i }",
    ];
    let topologies = [
        "cluster c { hosts: 16_000_000 }",
        "cluster c { fabric: \"torus\", shape: [250, 250, 250] }",
        "cluster c { fabric: \"fat_tree\", shape: { children: [2, 2], parents: [4000, 4000] } }",
        "cluster c { fabric: \"dragonfly\", shape: { groups: 2, routers: 5000, hosts: 1 } }",
        "let rows = read_csv(\"rows.csv\")",
    ];
    let folder = folder_with(&[("rows.csv", &"1\n".repeat(4_000_000))]);
    let sources = programs.iter().map(|body| format!("program {{ {body} }}"));
    for source in sources.chain(topologies.map(|body| format!("topology {{ {body} }}\nprogram {{ }}"))) {
        fs::write(folder.path().join("main.gcs"), &source).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_gcs"));
        command.args(["run", "main.gcs", "-n", "1", "--max-memory", "60MB"]).current_dir(folder.path());
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let said = std::io::read_to_string(child.stderr.take().unwrap()).unwrap();
        let peak = child.wait4().unwrap().rusage.maxrss;
        assert!(said.contains("more than 60MB of memory") && said.contains("main.gcs:1:"), "{source}\n{said}");
        assert!(peak < 200_000_000, "{source} takes {peak} bytes");
    }
}

#[test]
fn each_case_of_a_test_has_its_own_memory() {
    // An item takes 16 bytes, so each list takes 160kB.
    let cases = "# run: -n 1 -p lists=1000\n\
                 # run: -n 1 -p lists=120 --max-memory 40MB\n\
                 # run: -n 1 -p lists=1000\n\
                 # run: -n 1 -p lists=700 --max-memory 40MB\n# exit: 4\n\
                 param lists = 0\nprogram { let all = [repeat(0, 10_000) for i in 0..lists] }";
    let run = gcs(folder_with(&[("main.gcs", cases)]).path(), "test main.gcs");
    assert_eq!(run.stdout, "4 passed, 0 failed\n", "{}", run.stderr);
}

const PROGRAM: &str = "program { print(allreduce(uniform(0, 1), size: 1MB)) }";

#[test]
fn a_closed_pipe_or_full_disk_crashes_no_command() {
    let folder = folder_with(&[("a.gcs", PROGRAM), ("typed.txt", "1 + 1\n")]);
    assert_eq!(gcs(folder.path(), "sweep a.gcs --seeds 2 --results a.jsonl").status, 0);
    let files = ["run", "sweep", "explore", "topology", "check", "ir", "test", "repl"].map(|it| format!("{it} a.gcs"));
    for words in files.iter().map(String::as_str).chain(["run a.gcs --json", "merge a.jsonl", "doc"]) {
        let ends = |out: fn() -> Stdio, errors: Stdio| {
            let mut command = Command::new(env!("CARGO_BIN_EXE_gcs"));
            command.args(words.split(' ')).current_dir(folder.path()).stdout(out()).stderr(errors);
            let output = command.stdin(fs::File::open(folder.path().join("typed.txt")).unwrap()).output().unwrap();
            (output.status.code(), String::from_utf8(output.stderr).unwrap())
        };
        let closed: fn() -> Stdio = || std::io::pipe().unwrap().1.into();
        let full: fn() -> Stdio = || fs::File::create("/dev/full").unwrap().into();
        assert!(matches!(ends(closed, Stdio::piped()), (Some(0 | 1), said) if said.is_empty()), "{words}");
        assert!(matches!(ends(full, Stdio::piped()), (Some(1), said) if said.contains("cannot write")), "{words}");
        assert!([closed, full].iter().all(|errors| ends(full, errors()).0 == Some(1)), "{words}");
    }
}

#[test]
fn a_write_that_fails_or_is_killed_leaves_the_old_file() {
    let folder = folder_with(&[("a.gcs", PROGRAM), ("old", "good")]);
    for words in ["run a.gcs --html", "run a.gcs --trace", "sweep a.gcs -n 1..40 --csv", "sweep a.gcs --html"] {
        // A write past the limit kills the process, or with its signal ignored fails as on a full disk.
        for (trap, status) in [("trap '' XFSZ", Some(1)), (":", None)] {
            let script = format!("{trap}; ulimit -c 0; ulimit -f 1; exec \"$0\" {words} old");
            let mut command = Command::new("sh");
            command.args(["-c", &script, env!("CARGO_BIN_EXE_gcs")]).current_dir(folder.path());
            assert_eq!(command.output().unwrap().status.code(), status, "{words}");
            assert_eq!(fs::read_to_string(folder.path().join("old")).unwrap(), "good");
        }
    }
}
