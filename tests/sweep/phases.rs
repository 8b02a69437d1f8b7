//! The columns of phases, and those of `--stats`.

use serde_json::json;

use super::{Folder, assert_near, column, support};

/// Rank r computes for (r + 1) s, and records r. Only a run of several ranks has the second phase.
const PHASED: &str = r#"program {
  timed("work", fn() { compute (rank + 1) * 1s })
  if rank == 1 { phase("=rest"); sleep 2s }
  metric("r", rank)
}"#;

#[test]
fn phases_and_statistics_have_columns_that_are_stored() {
    let folder = Folder::new(PHASED);
    let table = folder.ok("sweep a.gcs -n 1,3 --results r.jsonl --stats sum,p90");
    assert!(table.lines().next().unwrap().ends_with("r  phase.work  phase.=rest  r.sum  r.p90"), "{table}");
    let sweep = folder.json("merge r.jsonl --stats sum,p90 --csv r.csv --html r.html");
    assert_near(&column(&sweep, "/phases/work/mean"), &[1.0, 3.0]);
    assert_near(&column(&sweep, "/runs/0/phases/work/mean"), &[1.0, 2.0]);
    assert_eq!(column(&sweep, "/phases/=rest/mean"), json!([null, 2.0]));
    let csv = folder.read("r.csv");
    let ends: Vec<&str> = csv.lines().map(|line| line.splitn(9, ',').last().unwrap()).collect();
    assert_eq!(ends, ["status,reason,phase.work,phase.=rest,r.sum,r.p90", "ok,,1,,0,0", "ok,,3,2,3,1.8"]);
    assert!(folder.read("r.html").contains(r#"["phase.work","s"]"#));
}

#[test]
fn runs_that_were_stored_without_them_resume() {
    let (folder, line) = (Folder::new(PHASED), "sweep a.gcs -n 1,3 --jobs 1 --results r.jsonl");
    folder.ok(line);
    let stored = folder.read("r.jsonl");
    let mut lines = stored.lines();
    let (header, mut first) = (lines.next().unwrap(), lines.next().unwrap().parse::<serde_json::Value>().unwrap());
    first["figures"].as_object_mut().unwrap().remove("phases");
    first["figures"]["metrics"]["r"] = json!({ "mean": 0.0, "unit": "" });
    folder.write("r.jsonl", &format!("{header}\n{first}\n"));
    let sweep = folder.json(line);
    assert_eq!(column(&sweep, "/phases/work/mean"), json!([null, 3.0]));
    assert_eq!(column(&sweep, "/runs/0/metrics/r/sum"), json!([null, 3.0]));
}

#[test]
fn format_1_without_statistics_has_empty_cells() {
    let folder = Folder::new("");
    std::fs::copy(support::root().join("tests/sweep/format-1.jsonl"), folder.0.path().join("old.jsonl")).unwrap();
    folder.ok("merge old.jsonl --csv plain.csv");
    folder.ok("merge old.jsonl --csv more.csv --stats p99");
    let more = folder.read("plain.csv").replace('\n', ",\n").replacen(",\n", ",work.p99\n", 1);
    assert_eq!(folder.read("more.csv"), more);
}
