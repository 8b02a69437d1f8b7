//! `gcs repl` on piped input. Times follow from the default cluster: 1Gbps, and two links of 25us.

mod support;

use std::fs;
use std::path::Path;
use std::process::Command;

use support::Run;

fn repl_in(folder: &Path, arguments: &[&str], typed: impl AsRef<[u8]>) -> Run {
    fs::write(folder.join("typed.txt"), typed).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_gcs"));
    command.arg("repl").args(arguments).current_dir(folder).stdin(fs::File::open(folder.join("typed.txt")).unwrap());
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { status: output.status.code().unwrap(), stdout, stderr }
}

fn repl(arguments: &[&str], typed: &str) -> Run {
    repl_in(tempfile::tempdir().unwrap().path(), arguments, typed)
}

#[track_caller]
fn assert_answers(typed: &str, expected: &str) {
    let run = repl(&["-n", "2"], typed);
    assert_eq!((run.stderr.as_str(), run.stdout.as_str(), run.status), ("", expected, 0));
}

#[test]
fn a_piped_input_may_have_very_many_lines() {
    let typed = format!("let ones = [\n{}]\nsum(ones)\n", "  1,\n".repeat(50_000));
    assert_eq!(repl(&[], &typed).stdout, repl(&[], "50_000").stdout);
}

#[test]
fn piped_input_may_be_saved_as_utf_16() {
    let typed: Vec<u8> = "\u{feff}let a = 2 +\r\n  3\r\na\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(repl_in(folder.path(), &[], &typed).stdout, repl(&[], "5").stdout);
    let unmarked = repl_in(folder.path(), &[], &typed[2..]);
    assert!(unmarked.status == 2 && unmarked.stderr.contains("save it as UTF-8"), "{}", unmarked.stderr);
}

#[test]
fn variables_clocks_messages_and_tasks_carry_over() {
    assert_answers("let x = rank\nx += 1\nx * 2\n", "rank 0: 2\nrank 1: 4\n");
    assert_answers("compute rank * 1s\nnow()\n", "(took 1s)\nrank 0: 0s\nrank 1: 1s\n");
    assert_answers(
        "send \"hi\" to 1 - rank size 1MB\nrecv\n",
        "(took 8ms; 2 messages, with 2MB)\n\"hi\"\n(took 50us)\n",
    );
    assert_answers(
        "fn serve() { print(recv); 7 }\nlet h = async serve()\nsend none to rank\nawait h\n",
        "[       0s] rank 0: none\n[       0s] rank 1: none\n(took 0s; 2 messages, with 0B)\n7\n",
    );
}

#[test]
fn prints_are_shown_once() {
    let line = |text| format!("[       0s] rank 0: {text}\n");
    assert_answers("if rank == 0 { print(1) }\n2\nif rank == 0 { print(1) }\n", &format!("{}2\n{}", line(1), line(1)));
    // The second send halves the first one's bandwidth, and so changes what was printed.
    let run = repl(&[], "if rank == 0 { send to 2 size 1MB; print(now()) }\nif rank == 1 { send to 2 size 1MB }\n");
    assert_eq!(run.stdout.matches("rank 0:").count(), 1, "{}", run.stdout);
    let notes = ["changes 1 printed line", "it is now [     16ms] rank 0: 16ms"];
    assert!(notes.iter().all(|note| run.stderr.contains(note)), "{}", run.stderr);
}

#[test]
fn redefinitions_reach_older_functions_but_not_earlier_inputs() {
    assert_answers(
        "const c = 1\nfn f() { c }\nfn g() { f() }\nlet a = g()\nconst c = 2\nlet b = g()\nfn f() { 3 }\n[a, b, g()]\n",
        "[1, 2, 3]\n",
    );
    assert_answers("let n = len([1])\nfn len(x) { 9 }\n[n, len([1])]\nconst n = 5\nn\n", "[1, 9]\n5\n");
    assert_answers("fn f(a) { a }\nfn g() { f(1) }\nfn f(a, b) { a + b }\nf(1, 2)\n", "3\n");
    assert_answers("const n = 2\nconst n = n * 3\nvar v = n\nvar v = v + 1\n[n, v]\n", "[6, 7]\n");
    assert_answers("sleep 1s\nvar start = now()\nfn get() { start }\nget()\n", "(took 1s)\n1s\n");
}

#[test]
fn a_refused_input_changes_nothing_and_gives_the_status() {
    for (input, status, message) in [
        ("x = 5; sleep 1s; assert rank == 0", 1, "<input 2>:1:18"),
        ("x = 5; unknown", 2, "<input 2>:1:8"),
        ("x = 5; recv", 3, "deadlock"),
        ("x = 5; loop {}", 4, "steps"),
        ("fn f() { x }", 2, "cannot see a `let`"),
        ("return", 2, "`return` needs"),
        ("if true {\n  x = = 1\n  x = 5\n}", 2, "<input 2>:2:7"),
        (":ranks 0", 2, "no number of ranks"),
        (":topology nowhere", 2, "no topology `nowhere`"),
        (":lode x", 2, "`:load`"),
    ] {
        let run = repl(&["--max-steps", "1000"], &format!("let x = 1\n{input}\n[x, now()]\n"));
        assert_eq!((run.status, run.stdout.as_str()), (status, "[1, 0s]\n"), "{input}");
        assert!(run.stderr.contains(message), "{input}: {}", run.stderr);
    }
}

#[test]
fn inputs_span_lines() {
    assert_answers("1 +\n2\n[1,\n\n2]\nif false { 1 }\nelse { 2 }\n:q\n9\n", "3\n[1, 2]\n2\n");
    assert_answers("program {\n  let y = 4\n}\nprogram {\n  if rank == 0 { return }\n}\ny\n", "4\n");
    assert_eq!(repl(&[], "fn f() {\n").status, 2);
}

#[test]
fn values_of_many_ranks_fit_a_screen() {
    let run = repl(&["-n", "5000"], "rank // 4000\nrank\nrank % 2\n");
    assert!(run.stdout.starts_with("ranks 0-3999:    0\nranks 4000-4999: 1\n"), "{}", run.stdout);
    assert!(run.stdout.contains("and 4984 more values on ranks 16-4999"));
    assert!(run.stdout.lines().count() < 24 && run.stdout.lines().all(|line| line.len() < 80));
}

#[test]
fn restarts_keep_the_definitions() {
    let typed = "param n = 3\nlet x = 1\ntopology a { cluster c { hosts: n } }\ntopology b { host h }\nparam n = 5\n\
                 :topology a\n:ranks 2\n[n, ranks]\nx\n:reset\nn\n";
    let run = repl(&[], typed);
    let restarts = ["3 ranks on 3 hosts", "1 rank on 1 host", "5 ranks on 5 hosts", "2 ranks on 2 hosts"];
    let restarts = restarts.map(|size| format!("restarted with {size}; the definitions stay\n")).concat();
    assert_eq!(run.stdout, restarts + "[5, 2]\nstarted afresh with 4 ranks on 4 hosts\n");
    assert!(run.stderr.contains("unknown name `x`") && run.stderr.contains("unknown name `n`"), "{}", run.stderr);
}

#[test]
fn commands_show_the_session() {
    let folder = tempfile::tempdir().unwrap();
    let typed = "fn double(x) { x * 2 }\n:ir double\ncompute 3s\n:explain\n:view my page.html\n";
    let run = repl_in(folder.path(), &[], typed);
    assert_eq!(run.stderr, "");
    assert!(run.stdout.starts_with("double(x)") && run.stdout.contains("time       3s"), "{}", run.stdout);
    assert!(folder.path().join("my page.html").is_file());
}

#[test]
fn a_saved_session_prints_the_same_at_the_same_times() {
    let typed = "\
        param bytes = 1kB\nparam label = \"a\"\nimport \"tools.gcs\"\nimport \"tools.gcs\" as t\n\
        const rows = read_csv(\"table.csv\")\n\
        fn pass() { send to (rank + 1) % ranks size bytes; recv; print(label, twice(len(rows)), t.scale) }\n\
        pass()\nrank * 2\nif rank == 0 { 1 } else { 2 }\n(1\n+ 2)\n\
        param bytes = bytes * 1000\nfn twice(x) { \"{x}{x}\" }\nfn len(x) { 7 }\npass()\n\
        let pass = uniform(0, 1)\nvar v = uniform(0, 1)\nlet f = fn(bytes) { bytes + v }\nprint(pass, f(1))\n\
        const pass = 3\nprogram {\n  if rank == 0 { return }\n  print(pass)\n}\n\
        barrier\nprint(now())\n:save out/saved.gcs\n";
    for options in [
        &[][..],
        &["-n", "3", "-p", "bytes=5kB", "-p", "label=x y"],
        &["--topology", "net.gcs", "--seed", "7", "--model", "tcp", "-p", "scale=4", "-n", "2"],
    ] {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path();
        fs::create_dir(folder.join("out")).unwrap();
        fs::write(folder.join("tools.gcs"), "param scale = 2\nfn twice(x) { scale * x }").unwrap();
        fs::write(folder.join("net.gcs"), "topology { cluster c { hosts: 3, bandwidth: 1Mbps } }").unwrap();
        fs::write(folder.join("table.csv"), "a\n1\n2\n").unwrap();
        let session = repl_in(folder, options, typed);
        assert_eq!(session.stderr, "");
        let command = shlex::split(session.stdout.split_once("with: gcs ").unwrap().1).unwrap();
        assert!(command.len() == 2 || options.contains(&"--seed"), "{command:?}");
        let rerun = support::gcs(folder, &command.iter().map(String::as_str).collect::<Vec<_>>());
        assert_eq!(rerun.stderr, "", "{}", fs::read_to_string(folder.join("out/saved.gcs")).unwrap());
        let [shown, again] = [&session, &rerun].map(|run| {
            let mut prints: Vec<&str> = run.stdout.lines().filter(|line| line.starts_with('[')).collect();
            prints.sort_unstable();
            prints
        });
        assert!(shown.len() >= 9);
        assert_eq!(shown, again);
    }
}

#[test]
fn a_loaded_file_runs_and_is_not_overwritten() {
    let file = support::root().join("programs/ping_pong.gcs");
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    fs::copy(&file, folder.join("p.gcs")).unwrap();
    let run = repl_in(folder, &["p.gcs"], ":save p.gcs\n:save q.gcs\n");
    assert!(run.stderr.contains("it is an input"), "{}", run.stderr);
    assert_eq!(support::gcs(folder, &["run", "q.gcs"]).stdout, support::gcs(folder, &["run", "p.gcs"]).stdout);
    assert!(repl_in(folder, &["p.gcs", "-p", "nothing=1"], "").stderr.contains("there is no param `nothing`"));
}

#[test]
fn a_data_file_is_not_overwritten() {
    let scratch = tempfile::tempdir().unwrap();
    let table = scratch.path().join("rows.csv");
    fs::write(&table, "x\n1\n").unwrap();
    let run = repl_in(scratch.path(), &[], "const rows = read_csv(\"rows.csv\")\n:save rows.csv\n:view rows.csv\n");
    assert_eq!(run.stderr.matches("it is an input").count(), 2, "{}", run.stderr);
    assert_eq!(fs::read_to_string(table).unwrap(), "x\n1\n");
}

#[test]
fn a_program_that_is_loaded_again_starts_afresh() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("p.gcs"), "program { let sum = sum([1, 2]); sleep 1s }").unwrap();
    let run = repl_in(folder.path(), &["p.gcs"], ":load ./p.gcs\n[sum, now()]\n");
    assert!(run.stdout.contains("restarted") && run.stdout.ends_with("[3, 1s]\n"), "{}{}", run.stdout, run.stderr);
}

#[test]
fn a_saved_session_keeps_every_option() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    fs::create_dir(folder.join("out")).unwrap();
    fs::write(folder.join("hosts"), "cluster[1]:3\ncluster[0]:3\n").unwrap();
    let options = "-n 3 --hostfile hosts --map cyclic --loggp L=1ms --seed 3 --eager-limit 1kB \
                   --max-steps 5000 --max-time 9s --max-memory 2GB";
    let options: Vec<&str> = options.split_whitespace().collect();
    let session = repl_in(folder, &options, "bcast(1, size: 2kB); print(ranks)\n:save out/saved.gcs\n");
    let command = shlex::split(session.stdout.split_once("with: gcs ").expect(&session.stderr).1).unwrap();
    let command: Vec<&str> = command.iter().map(String::as_str).collect();
    assert!(options.iter().step_by(2).all(|flag| command.contains(flag)), "{command:?}");
    let rerun = support::gcs(folder, &command).stdout;
    assert!(session.stdout.lines().take(3).all(|line| line.ends_with(": 3") && rerun.contains(line)), "{rerun}");
    assert_eq!(support::gcs(folder, &["test", "out/saved.gcs"]).status, 0);
}

#[test]
fn a_saved_session_keeps_an_infinite_param() {
    let scratch = tempfile::tempdir().unwrap();
    fs::write(scratch.path().join("a.gcs"), "param limit = 1s").unwrap();
    repl_in(scratch.path(), &["a.gcs", "-p", "limit=infinity"], "assert limit > 9h\nprint(limit)\n:save saved.gcs\n");
    let rerun = support::gcs(scratch.path(), &["run", "saved.gcs"]);
    assert!(rerun.status == 0 && rerun.stdout.contains("rank 0: inf\n"), "{}{}", rerun.stdout, rerun.stderr);
}

#[test]
fn a_param_reaches_the_files_that_have_it_and_each_note_is_shown_once() {
    let run = repl(&[], ":topology std:cloud\nparam hosts = 2\n[hosts, ranks]\nparam hosts = hosts * 2\nranks\n");
    assert!(run.stdout.ends_with("2 hosts; the definitions stay\n[2, 2]\n2\n"), "{}", run.stdout);
    assert!(run.stderr.contains("a file has a param `hosts` too"), "{}", run.stderr);

    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("t.csv"), "from,to,latency\na,b,10\n").unwrap();
    let ping = "if rank == 0 { send to 1 } else { recv }\n";
    let typed = format!("import \"t.csv\"\n{ping}assert false\nparam latency_kind = \"one_way\"\n{ping}");
    let run = repl_in(folder.path(), &[], &typed);
    assert!(run.stdout.contains("took 5ms") && run.stdout.contains("took 10ms"), "{}", run.stdout);
    assert_eq!(["halved", "as one-way"].map(|words| run.stderr.matches(words).count()), [1, 1], "{}", run.stderr);
}

#[test]
fn the_input_that_has_just_failed_can_be_explained_and_viewed() {
    for (failing, status) in [("recv", 3), ("assert rank == 0", 1)] {
        let folder = tempfile::tempdir().unwrap();
        let typed = format!("compute 1s\nsleep 2s; {failing}\n:explain\n:view failed.html\nrank - rank\n:explain\n");
        let run = repl_in(folder.path(), &[], typed);
        let (failed, later) = run.stdout.split_once("failed.html\n0\n").expect(&run.stdout);
        assert!(failed.contains("input that failed") && failed.contains("critical path takes 3s"), "{failed}");
        assert!(!later.contains("failed") && later.contains("critical path takes 1s"), "{later}");
        assert!(fs::read_to_string(folder.path().join("failed.html")).unwrap().contains(failing));
        assert_eq!(run.status, status);
    }
}

#[test]
fn a_variable_that_was_known_at_compile_time_can_change_later() {
    assert_answers("let x = 1\nlet f = fn() { x }\nx + 1\nx = \"a\"\n[x + \"b\", f()]\n", "2\n[\"ab\", 1]\n");
}
