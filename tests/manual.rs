//! Runs the examples of the README and of `docs/`.
//!
//! - A `gcs` block is a file for `gcs test`. One with statements alone is the body of a `program`. If its first
//!   line is `# name.gcs` it is saved under that name, a `csv` block as `table.csv`, and a `trace` block as
//!   `trace.txt`.
//! - In a `console` block, each `$ gcs ...` has to print the lines after it; a line `...` stands for any lines.
//!   It runs beside the page's saved files, and nothing of the repository.
//! - A `repl` block is a session there, whose first line may be `$ gcs repl ...`. An input stands after `gcs> `, and
//!   goes on until its brackets are closed. The other lines are what it has to print, as in a `console` block.

mod support;

use std::fs;
use std::path::Path;
use std::process::Command;

const ITEMS: [&str; 7] = ["program", "topology", "fn ", "const ", "param ", "var ", "import "];

fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("\n```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

fn test_source(folder: &Path, source: &str) -> Result<(), String> {
    let first_line = source.lines().next().unwrap().strip_prefix("# ");
    let name = first_line.filter(|name| name.ends_with(".gcs") && !name.contains(' ')).unwrap_or("example.gcs");
    let has_item = |items: &[&str]| source.lines().any(|line| items.iter().any(|item| line.starts_with(item)));
    fs::write(
        folder.join(name),
        if has_item(&ITEMS) { format!("{source}\n") } else { format!("program {{\n{source}\n}}\n") },
    )
    .unwrap();
    let command = if has_item(&ITEMS) && !has_item(&["program"]) { "check" } else { "test" };
    let run = support::gcs(folder, &[command, name]);
    if run.status == 0 { Ok(()) } else { Err(format!("{source}\n{}{}", run.stdout, run.stderr)) }
}

fn shows(shown: &[&str], printed: &[&str]) -> bool {
    match shown {
        [] => printed.is_empty(),
        ["...", rest @ ..] => (0..=printed.len()).any(|skipped| shows(rest, &printed[skipped..])),
        [first, rest @ ..] => printed.first() == Some(first) && shows(rest, &printed[1..]),
    }
}

fn test_transcript(folder: &Path, transcript: &str) -> Result<(), String> {
    for exchange in format!("\n{transcript}").split("\n$ ").skip(1) {
        let lines: Vec<&str> = exchange.trim_end().lines().collect();
        let words = shlex::split(lines[0].strip_prefix("gcs ").expect("transcripts run only gcs")).unwrap();
        let run = support::gcs(folder, &words.iter().map(String::as_str).collect::<Vec<_>>());
        let printed = run.stdout + &run.stderr;
        if !shows(&lines[1..], &printed.trim_end().lines().collect::<Vec<_>>()) {
            return Err(format!("$ {exchange}\nbut it prints\n{printed}"));
        }
    }
    Ok(())
}

fn test_session(folder: &Path, session: &str) -> Result<(), String> {
    let mut lines = session.lines().peekable();
    let command = lines.next_if(|line| line.starts_with("$ gcs ")).map_or("repl", |line| &line["$ gcs ".len()..]);
    let (mut typed, mut shown, mut depth) = (String::new(), Vec::new(), 0);
    for line in lines {
        match line.strip_prefix("gcs> ").or((depth > 0).then_some(line)) {
            Some(input) => {
                depth = depth + input.matches(['{', '(', '[']).count() - input.matches(['}', ')', ']']).count();
                typed.extend([input, "\n"]);
            }
            None => shown.push(line),
        }
    }
    // One pipe for both streams keeps errors in their places among the answers.
    let (mut reader, writer) = std::io::pipe().unwrap();
    fs::write(folder.join("typed.txt"), typed).unwrap();
    let mut child = Command::new(env!("CARGO_BIN_EXE_gcs"))
        .args(shlex::split(command).unwrap())
        .current_dir(folder)
        .stdin(fs::File::open(folder.join("typed.txt")).unwrap())
        .stdout(writer.try_clone().unwrap())
        .stderr(writer)
        .spawn()
        .unwrap();
    let printed = std::io::read_to_string(&mut reader).unwrap();
    child.wait().unwrap();
    let agrees = shows(&shown, &printed.lines().collect::<Vec<_>>());
    if agrees { Ok(()) } else { Err(format!("{session}\nbut it prints\n{printed}")) }
}

#[test]
fn examples_run_as_shown() {
    let docs = fs::read_dir(support::root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages =
        docs.filter(|path| path.extension().is_some_and(|it| it == "md")).chain([support::root().join("README.md")]);
    let (mut examples, mut faults) = (0, Vec::new());
    for page in pages {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path();
        for (language, text) in blocks(&fs::read_to_string(&page).unwrap()) {
            let verdict = match language {
                "gcs" => test_source(folder, text),
                "console" => test_transcript(folder, text),
                "repl" => test_session(folder, text),
                "csv" => fs::write(folder.join("table.csv"), text).map_err(|error| error.to_string()),
                "trace" => fs::write(folder.join("trace.txt"), text).map_err(|error| error.to_string()),
                _ => continue,
            };
            examples += 1;
            faults.extend(verdict.err().map(|fault| format!("{}:\n{fault}", page.display())));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
    assert!(examples > 0);
}
