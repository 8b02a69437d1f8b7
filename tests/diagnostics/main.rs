//! Whole errors and warnings, each in a snapshot together with the files and the command that cause it.
//!
//! After changing a message, run this with `INSTA_UPDATE=always` and read the difference in `snapshots/`.

mod files;
mod programs;
#[path = "../support/mod.rs"]
mod support;

/// Runs `gcs` in a folder that holds only the `files`, and compares the transcript with the snapshot of that `name`.
fn check(name: &str, command: &str, files: &[(&str, &str)]) {
    let (folder, mut transcript) = (tempfile::tempdir().unwrap(), String::new());
    for (file, text) in files {
        std::fs::write(folder.path().join(file), text).unwrap();
        transcript += &format!("$ cat {file}\n{text}\n");
    }
    let run = support::gcs(folder.path(), &Vec::from_iter(command.split(' ')));
    assert!(run.stderr.contains("error: ") || run.stderr.contains("warning: "), "no diagnostic: {}", run.stderr);
    transcript += &format!("$ gcs {command}\n{}{}[exit status {}]", run.stdout, run.stderr, run.status);
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(name, transcript);
    });
}

/// Makes a test of each `name: "command", "file" = "text", ...;`.
macro_rules! cases {
    ($($name:ident: $command:literal $(, $file:literal = $text:literal)*;)*) => {$(
        #[test]
        fn $name() {
            crate::check(stringify!($name), $command, &[$(($file, $text.trim_start())),*]);
        }
    )*};
}
use cases;
