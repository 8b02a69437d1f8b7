//! `gcs example`, in empty folders.

mod support;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use support::gcs;

fn contents(folder: &Path) -> BTreeMap<String, String> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap).filter(|it| it.path().is_file());
    entries.map(|it| (it.file_name().into_string().unwrap(), fs::read_to_string(it.path()).unwrap())).collect()
}

fn listed() -> Vec<String> {
    let list = gcs(support::root(), &["example"]).stdout;
    list.lines().map_while(|line| Some(line.split_once("  ")?.0.to_string())).collect()
}

#[test]
fn every_program_is_listed() {
    let files = contents(&support::root().join("programs"));
    let programs = files.iter().filter(|(_, text)| text.lines().any(|line| line.starts_with("program")));
    let mut listed: Vec<String> = listed().iter().map(|name| format!("{name}.gcs")).collect();
    listed.sort();
    assert_eq!(listed, programs.map(|(name, _)| name.as_str()).collect::<Vec<_>>());
}

#[test]
fn each_runs_by_the_command_that_it_names() {
    for name in listed() {
        let folder = tempfile::tempdir().unwrap();
        let written = gcs(folder.path(), &["example", &name]).stdout;
        let (_, command) = written.split_once("run it with: gcs ").expect(&name);
        let run = gcs(folder.path(), &command.split_whitespace().collect::<Vec<_>>());
        assert_eq!((run.status, run.stderr.as_str()), (0, ""), "{name}");
    }
}

#[test]
fn all_of_them_are_the_whole_folder() {
    let folder = tempfile::tempdir().unwrap();
    for arguments in [["example", "key_search.gcs"], ["example", "--all"], ["example", "--all"]] {
        assert_eq!(gcs(folder.path(), &arguments).status, 0);
    }
    assert!(contents(folder.path()) == contents(&support::root().join("programs")));
}

#[test]
fn a_file_that_differs_stays_and_nothing_is_written() {
    for (mine, asked) in [("key_search.gcs", "key_search"), ("sites.gcs", "key_search"), ("sites.gcs", "--all")] {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(mine), "# mine").unwrap();
        let run = gcs(folder.path(), &["example", asked]);
        assert!(run.status == 2 && run.stderr.contains(mine), "{}", run.stderr);
        assert_eq!(contents(folder.path()), BTreeMap::from([(mine.to_string(), "# mine".to_string())]));
    }
}

#[test]
fn an_unknown_name_gets_a_suggestion() {
    let folder = tempfile::tempdir().unwrap();
    for (typed, advice) in [
        ("brodcast", "`broadcast`"),
        ("programs/stencil.gcs", "`stencil`"),
        ("matrix", "`matrix_rows`, `matrix_product`"),
        ("fft", "`gcs example` lists"),
    ] {
        let run = gcs(folder.path(), &["example", typed]);
        assert!(run.status == 2 && run.stderr.contains(advice), "{}", run.stderr);
    }
    assert!(contents(folder.path()).is_empty());
}
