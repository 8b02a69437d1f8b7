//! `gcs fmt` as a command. The style itself is tested in `src/tools/format`.

mod support;

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use support::gcs;
use tempfile::TempDir;

const UNTIDY: &str = "program{\n\tprint( \"ü\" )#ß\n}";
const TIDY: &str = "program {\n  print(\"ü\")   #ß\n}\n";
const BROKEN: &str = "program{\n  let 1 = 2\n}";

fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn read(folder: &TempDir, name: &str) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

/// The exit status and the output of `gcs fmt OPTIONS -`.
fn piped(options: &[&str], input: &[u8]) -> (i32, Vec<u8>) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gcs"));
    command.arg("fmt").args(options).arg("-").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    (output.status.code().unwrap(), output.stdout)
}

#[test]
fn bad_files_are_reported_and_left_alone_while_the_others_are_formatted() {
    let folder = folder_with(&[("in/a.gcs", BROKEN), ("in/deep/b.gcs", UNTIDY), ("in/c.txt", UNTIDY), ("no/d", "")]);
    let run = gcs(folder.path(), &["fmt", "missing.gcs", "no", "in"]);
    assert_eq!((run.status, run.stdout.as_str()), (2, ""));
    for error in ["there is no file missing.gcs", "there is no .gcs file under no", "a.gcs:2:7"] {
        assert!(run.stderr.contains(error), "{}", run.stderr);
    }
    assert_eq!(["in/a.gcs", "in/deep/b.gcs", "in/c.txt"].map(|name| read(&folder, name)), [BROKEN, TIDY, UNTIDY]);
}

#[test]
fn check_names_the_files_that_would_change() {
    let folder = folder_with(&[("a.gcs", UNTIDY), ("b.gcs", TIDY), ("c.gcs", BROKEN)]);
    for (files, status, named) in
        [(["a.gcs", "b.gcs"], 1, "a.gcs\n"), (["b.gcs"; 2], 0, ""), (["c.gcs", "a.gcs"], 2, "a.gcs\n")]
    {
        let run = gcs(folder.path(), &["fmt", "--check", files[0], files[1]]);
        assert_eq!((run.status, run.stdout.as_str()), (status, named));
    }
    assert_eq!(read(&folder, "a.gcs"), UNTIDY);
}

#[test]
fn a_dash_is_standard_input() {
    assert_eq!(piped(&[], UNTIDY.as_bytes()), (0, TIDY.into()));
    assert_eq!(piped(&[], TIDY.as_bytes()), (0, TIDY.into()));
    assert_eq!(piped(&[], BROKEN.as_bytes()), (2, Vec::new()));
    assert_eq!(piped(&["--check"], UNTIDY.as_bytes()), (1, "<stdin>\n".into()));
    assert_eq!(piped(&["--check"], TIDY.as_bytes()), (0, Vec::new()));
}

#[test]
fn a_file_keeps_its_encoding_and_line_ends() {
    let encodings: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.chars().map(|character| character as u8).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        for line_end in ["\n", "\r\n", "\r"] {
            let [untidy, tidy] = [UNTIDY, TIDY].map(|text| encode(&text.replace('\n', line_end)));
            assert_eq!(piped(&[], &untidy), (0, tidy));
        }
    }
    let half_a_surrogate_pair = b"\xff\xfe#\0\0\xd8 \0";
    assert_eq!(piped(&[], half_a_surrogate_pair), (2, Vec::new()));
}

#[cfg(unix)]
#[test]
fn links_and_permissions_stay_and_a_tidy_file_is_not_rewritten() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
    let folder = folder_with(&[("target.gcs", UNTIDY), ("tidy.gcs", TIDY)]);
    let path = |name| folder.path().join(name);
    symlink("target.gcs", path("link.gcs")).unwrap();
    fs::set_permissions(path("target.gcs"), fs::Permissions::from_mode(0o750)).unwrap();
    // Unless the test runs as root, the file stays its own.
    _ = chown(path("target.gcs"), Some(1234), Some(4321));
    let owners = || path("target.gcs").metadata().map(|it| (it.uid(), it.gid())).unwrap();
    let (first_owners, inode) = (owners(), path("tidy.gcs").metadata().unwrap().ino());
    assert_eq!(gcs(folder.path(), &["fmt", "link.gcs", "tidy.gcs"]).status, 0);
    assert!(path("link.gcs").is_symlink());
    assert_eq!(read(&folder, "target.gcs"), TIDY);
    assert_eq!(path("target.gcs").metadata().unwrap().mode() & 0o777, 0o750);
    assert_eq!((owners(), path("tidy.gcs").metadata().unwrap().ino()), (first_owners, inode));
}
