//! `gcs sweep` and `gcs merge`, as their users run them.

mod answers;
mod phases;
mod stored;
#[path = "../support/mod.rs"]
mod support;

use std::fs;

use serde_json::Value;
use support::Run;

/// Takes `serial + work * rows / ranks`, at 1usd for each second of each host in use.
const AMDAHL: &str = r#"
param serial = 2s
param work = 8s
param rows = 1
param mode = "plain"
param bytes = 1kB
param load = 0.5
param anything = none
topology rented { cluster c { hosts: 8, price: 3600usd/h } }
topology owned { cluster c { hosts: 8, maintenance: 900usd/h, power: 1800usd/h, utilization: 0.1 } }
topology dear { cluster c { hosts: 8, maintenance: 2700usd/h, power: 1800usd/h } }
program {
  assert mode != "broken"
  compute serial + work * rows / ranks
  if mode == "slow" { compute 1s }
  if mode == "stuck" { recv }
  if mode == "noisy" {
    send 1 to (rank + 1) % ranks size bytes
    recv
    compute uniform(0, 1) * 1s
    metric("time", now())
  }
}
"#;

/// A scratch folder with `a.gcs`.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new(source: &str) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        folder.write("a.gcs", source);
        folder
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn gcs(&self, line: &str) -> Run {
        support::gcs(self.0.path(), &shlex::split(line).unwrap().iter().map(String::as_str).collect::<Vec<_>>())
    }

    fn ok(&self, line: &str) -> String {
        let run = self.gcs(line);
        assert_eq!(run.status, 0, "{line}: {}", run.stderr);
        run.stdout
    }

    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap()
    }

    #[track_caller]
    fn refuses(&self, line: &str, words: &str) {
        let run = self.gcs(line);
        assert!(run.status == 2 && run.stdout.is_empty() && run.stderr.contains(words), "{line}: {}", run.stderr);
    }
}

/// What each point has under a JSON pointer.
fn column(sweep: &Value, pointer: &str) -> Value {
    sweep["points"]
        .as_array()
        .unwrap()
        .iter()
        .map(|point| point.pointer(pointer).cloned().unwrap_or_default())
        .collect()
}

#[track_caller]
fn assert_near(found: &Value, expected: &[f64]) {
    let found: Vec<f64> = serde_json::from_value(found.clone()).unwrap();
    let agrees = found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6);
    assert!(agrees, "{found:?} is not {expected:?}");
}
