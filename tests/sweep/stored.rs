//! Stored results: resuming, shards and merging.

use std::process::Command;

use serde_json::json;

use super::{AMDAHL, Folder, assert_near, column, support};

const SWEEP: &str = "sweep a.gcs -n 1..4 -p mode=noisy,stuck --seeds 2";
const FORMAT_1: &str = "tests/sweep/format-1.jsonl";

impl Folder {
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gcs"));
        command.args(shlex::split(line).unwrap()).current_dir(self.0.path()).env_clear();
        command
    }
}

#[test]
fn a_file_that_is_cut_anywhere_resumes() {
    let folder = Folder::new(AMDAHL);
    let (line, table) = (format!("{SWEEP} --results r.jsonl"), folder.ok(SWEEP));
    folder.ok(&line);
    let whole = folder.read("r.jsonl");
    let header = whole.find('\n').unwrap();
    for cut in [0, 20, header, header + 1, header + 30, whole.len() / 2, whole.len() - 1] {
        folder.write("r.jsonl", &whole[..cut]);
        assert_eq!((&folder.ok(&line), &folder.read("r.jsonl")), (&table, &whole));
    }
    folder.write("r.jsonl", &whole.replace("cannot go on", "were stored"));
    assert!(folder.ok(&line).contains("were stored"), "stored runs are not repeated");
}

#[test]
fn other_files_are_left_alone() {
    let source = "const table = read_csv(\"t.csv\")\nprogram { compute table[0].work }";
    let (folder, line) = (Folder::new(source), "sweep a.gcs -n 1,2 --results r.jsonl");
    folder.write("t.csv", "work\n1s\n");
    folder.ok(line);
    let stored = folder.read("r.jsonl");
    folder.refuses(&format!("{line} --model tcp"), "its options differ");
    folder.refuses(&format!("{line} --shard 0/2"), "it is shard 0/1");
    assert_eq!(folder.gcs("sweep a.gcs -n 1,2 --csv t.csv").status, 1);
    assert_eq!(folder.read("t.csv"), "work\n1s\n");
    folder.write("t.csv", "work\n2s\n");
    folder.refuses(line, "t.csv has changed");
    folder.write("a.gcs", "program {}");
    folder.refuses(line, "its source files differ");
    assert_eq!(folder.read("r.jsonl"), stored);
    for (text, words) in [
        ("my notes".to_string(), "does not hold"),
        ("{\"format\":1}\n".to_string(), "does not hold"),
        (stored.replace("\"format\":1", "\"format\":2"), "newer gcs"),
        (stored.replace("[[0]]", "[[3]]"), "r.jsonl:1"),
        (stored.replace("\"run\":0", "\"run\":9"), "r.jsonl:2"),
    ] {
        folder.write("r.jsonl", &text);
        folder.refuses(line, words);
        folder.refuses("merge r.jsonl", words);
        assert_eq!(folder.read("r.jsonl"), text);
    }
}

/// Signals a sweep once its third run has opened a pipe, which then tells that run never to end.
#[cfg(unix)]
fn interrupted(signal: &str, options: &str) -> (Folder, std::process::Output) {
    use std::io::Write;
    use std::process::Stdio;
    let folder = Folder::new(
        "param k = 1
         fn is_endless() { return k == 3 and read_csv(\"gate.csv\")[0].endless == 1 }
         const endless = is_endless()
         program { while endless {}\n compute k * 1s }",
    );
    let gate = folder.0.path().join("gate.csv");
    assert!(Command::new("mkfifo").arg(&gate).status().unwrap().success());
    let mut command = folder.command(&format!("sweep a.gcs -p k=1..4 -j 1 {options}"));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let opened = gate.clone();
    let writer = std::thread::spawn(move || std::fs::File::create(opened).unwrap().write_all(b"endless\n1\n"));
    while !writer.is_finished() || (options.contains("r.jsonl") && folder.read("r.jsonl").lines().count() < 3) {
        assert!(child.try_wait().unwrap().is_none(), "the sweep ended early");
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap();
    let output = child.wait_with_output().unwrap();
    std::fs::remove_file(gate).unwrap();
    folder.write("gate.csv", "endless\n0\n");
    (folder, output)
}

#[cfg(unix)]
#[test]
fn an_interrupted_sweep_goes_on() {
    let (after_ctrl_c, output) = interrupted("INT", "--csv a.csv");
    assert_eq!(output.status.code(), Some(130));
    assert!(String::from_utf8_lossy(&output.stderr).contains("with --results a.sweep-1.jsonl"));
    assert_eq!(after_ctrl_c.read("a.csv").lines().count(), 3);
    let (after_kill, _) = interrupted("KILL", "--results r.jsonl");
    for (folder, file) in [(after_ctrl_c, "a.sweep-1.jsonl"), (after_kill, "r.jsonl")] {
        let resumed = folder.gcs(&format!("sweep a.gcs -p k=1..4 --results {file}"));
        assert_eq!(resumed.stderr, "2 runs stored, 2 to go\n");
        assert_near(&column(&folder.json(&format!("merge {file}")), "/time/mean"), &[1.0, 2.0, 3.0, 4.0]);
    }
}

#[test]
fn shards_merge_into_the_whole_and_nothing_else() {
    let folder = Folder::new(AMDAHL);
    let whole = folder.json(SWEEP);
    (0..3).for_each(|index| drop(folder.ok(&format!("{SWEEP} --shard {index}/3"))));
    folder.ok(&format!("{SWEEP} --shard 1/2"));
    folder.ok(&format!("{SWEEP} --model tcp --shard 1/3 --results tcp.jsonl"));
    std::fs::remove_file(folder.0.path().join("a.gcs")).unwrap();
    let two = "merge a.2-of-3.jsonl a.0-of-3.jsonl";
    assert_eq!(folder.json(&format!("{two} a.1-of-3.jsonl")), whole);
    folder.refuses(two, "shard 1/3 is missing");
    assert_eq!(folder.json(&format!("{two} --partial"))["missing_runs"], 5);
    folder.refuses(&format!("{two} a.0-of-3.jsonl"), "both shard 0/3");
    folder.refuses(&format!("{two} a.1-of-2.jsonl"), "one of 2 shards");
    folder.refuses(&format!("{two} tcp.jsonl"), "its options differ");
    let shard = folder.read("a.1-of-3.jsonl");
    folder.write("a.1-of-3.jsonl", &shard[..shard.len() - 9]);
    folder.refuses(&format!("{two} a.1-of-3.jsonl"), "shard 1/3 lacks 1 run");
}

#[test]
fn auto_reads_the_launchers_variables() {
    let folder = Folder::new(AMDAHL);
    for (variables, shard) in [
        ("@ID=1 @MIN=1 @MAX=4 @STEP=1 @COUNT=4 SLURM_PROCID=0 SLURM_NTASKS=8", Some("0-of-4")),
        ("@ID=15 @MIN=5 @MAX=20 @STEP=5 @COUNT=4", Some("2-of-4")),
        ("@ID=1 @MIN=0 @MAX=1 SLURM_PROCID=2 SLURM_STEP_NUM_TASKS=3", Some("5-of-6")),
        ("@ID=7 @MIN=1 @MAX=7 @STEP=1 @COUNT=3", None),
        ("OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=3 SLURM_PROCID=0 SLURM_NTASKS=3", Some("2-of-3")),
        ("PMI_RANK=1 PMI_SIZE=2", Some("1-of-2")),
        ("SLURM_PROCID=4 SLURM_NTASKS=5", Some("4-of-5")),
        ("", None),
    ] {
        let variables = variables.replace('@', "SLURM_ARRAY_TASK_");
        let mut command = folder.command("sweep a.gcs -n 1..4 --shard auto --results r.jsonl");
        let output = command.envs(variables.split(' ').filter_map(|it| it.split_once('='))).output().unwrap();
        assert_eq!(output.status.code(), Some(if shard.is_some() { 0 } else { 2 }), "{variables}");
        assert!(shard.is_none_or(|shard| folder.0.path().join(format!("r.{shard}.jsonl")).exists()), "{variables}");
    }
}

/// The sample must never be written anew.
#[test]
fn format_1_opens() {
    let folder = Folder::new("");
    std::fs::copy(support::root().join(FORMAT_1), folder.0.path().join("old.jsonl")).unwrap();
    let sweep = folder.json("merge old.jsonl");
    assert_eq!(column(&sweep, "/values/rows"), json!([1, 1, 4, 4]));
    assert_eq!(column(&sweep, "/status"), json!(["ok", "ok", "ok", "deadlock"]));
    assert_eq!(column(&sweep, "/time/mean"), json!([8.0, 8.0, 16.0, null]));
    assert_eq!(column(&sweep, "/metrics/work/mean"), json!([8.0, 8.0, 16.0, null]));
    assert_near(&json!([sweep["break_even"][0]["utilization"]]), &[0.5]);
    assert_eq!((&sweep["scaling"], &sweep["seeds"]), (&json!("weak"), &json!([0, 1])));
}

#[test]
fn the_results_of_another_release_are_kept_and_not_resumed() {
    let folder = Folder::new("");
    std::fs::write(folder.0.path().join("sample.gcs"), "program { }").unwrap();
    let stored = folder.0.path().join("old.jsonl");
    std::fs::copy(support::root().join(FORMAT_1), &stored).unwrap();
    let run = support::gcs(folder.0.path(), &["sweep", "sample.gcs", "-n", "1,2", "--results", "old.jsonl"]);
    assert_eq!(run.status, 2);
    assert!(run.stderr.contains("gcs 0.1.0 made it") && run.stderr.contains("gcs merge"), "{}", run.stderr);
    assert_eq!(std::fs::read(stored).unwrap(), std::fs::read(support::root().join(FORMAT_1)).unwrap());
}
