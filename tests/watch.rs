//! `gcs run --watch`. Each step waits for the line that it expects, so none depends on how fast the machine is.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

struct Watcher {
    child: Child,
    /// Standard output and standard error together.
    lines: Receiver<String>,
}

impl Watcher {
    fn start(folder: &Path, options: &[&str]) -> Watcher {
        let ((reader, writer), (sender, lines)) = (std::io::pipe().unwrap(), channel());
        let mut command = Command::new(env!("CARGO_BIN_EXE_gcs"));
        command.args(["run", "main.gcs", "-n", "1", "--watch"]).args(options).current_dir(folder);
        let child = command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        std::thread::spawn(move || BufReader::new(reader).lines().try_for_each(|line| sender.send(line.unwrap())));
        Watcher { child, lines }
    }

    /// What it prints until it next waits for a change.
    #[track_caller]
    fn next_report(&self) -> String {
        let lines = std::iter::repeat_with(|| self.lines.recv_timeout(PATIENCE).unwrap());
        lines.take_while(|line| !line.contains("watching")).collect::<Vec<_>>().join("\n")
    }

    /// Skips the reports of files that were only half written.
    #[track_caller]
    fn report_with(&self, text: &str) -> String {
        std::iter::repeat_with(|| self.next_report()).find(|report| report.contains(text)).unwrap()
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

#[test]
fn every_file_that_a_run_reads_is_watched_and_its_page_rewritten() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    let main = "import \"lib.gcs\"\nconst rows = read_csv(\"rows.csv\")\nprogram { print(scale * len(rows), host()) }";
    write("main.gcs", main);
    write("lib.gcs", "const scale = 1");
    write("rows.csv", "x\n1\n");
    write("net.gcs", "topology { host a; host b; link a <-> b { bandwidth: 1Gbps } }");
    write("hosts", "a\n");
    let watcher =
        Watcher::start(folder.path(), &["--html", "run.html", "--topology", "net.gcs", "--hostfile", "hosts"]);
    assert!(watcher.next_report().contains("rank 0: 1 a"));
    for (file, text, printed) in [
        ("lib.gcs", "const scale = 10", "10 a"),
        ("rows.csv", "x\n1\n2\n", "20 a"),
        ("hosts", "b\n\n", "20 b"),
        ("main.gcs", "program { sleep 1234ms; print(\"slept\") }", "slept"),
    ] {
        write(file, text);
        assert!(watcher.report_with(&format!("rank 0: {printed}")).contains(&format!("{file} has changed")));
    }
    assert!(fs::read_to_string(folder.path().join("run.html")).unwrap().contains("sleep 1234ms"));
}

#[test]
fn it_goes_on_after_errors_and_stops_a_run_that_is_out_of_date() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    write("main.gcs", "const rows = read_csv(\"late.csv\")\nprogram { assert len(rows) == 2 }");
    let watcher = Watcher::start(folder.path(), &["--max-steps", "1e18"]);
    assert!(watcher.next_report().contains("there is no file late.csv"));
    write("late.csv", "x\n1\n");
    assert!(watcher.report_with("assertion failed").contains("rows = [{ x: 1 }]"));
    write("main.gcs", "program { loop {} }");
    while !watcher.lines.recv_timeout(PATIENCE).unwrap().contains("has changed") {}
    // The endless run has most likely begun by then. If not, the outcome is the same.
    std::thread::sleep(Duration::from_millis(500));
    write("main.gcs", "program { print(\"mended\") }");
    assert!(!watcher.report_with("mended").contains("interrupted"));
}

#[test]
fn a_data_file_stops_even_the_first_run() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    write("rows.csv", "n\n1\n");
    write("main.gcs", "const rows = read_csv(\"rows.csv\")\nprogram { while rows[0].n == 1 {}; print(rows[0].n) }");
    let watcher = Watcher::start(folder.path(), &["--max-steps", "1e18"]);
    std::thread::sleep(Duration::from_millis(500));
    write("rows.csv", "n\n22\n");
    assert!(!watcher.report_with("rank 0: 22").contains("interrupted"));
}
