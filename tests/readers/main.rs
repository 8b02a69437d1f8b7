//! Graphs, tables of measurements and Slurm's trees, as other programs and people write them.

mod graphs;
mod measurements;
mod slurm;
#[path = "../support/mod.rs"]
mod support;

use support::Run;

struct File<'f> {
    name: &'f str,
    text: String,
    settings: Vec<&'f str>,
}

fn file<'f>(name: &'f str, text: &str) -> File<'f> {
    File { name, text: text.to_string(), settings: Vec::new() }
}

impl<'f> File<'f> {
    fn with(mut self, setting: &'f str) -> Self {
        self.settings.extend(["-p", setting]);
        self
    }

    fn describe(&self, options: &[&str]) -> Run {
        let scratch = tempfile::tempdir().unwrap();
        std::fs::write(scratch.path().join(self.name), &self.text).unwrap();
        support::gcs(scratch.path(), &[&["topology", self.name], self.settings.as_slice(), options].concat())
    }

    /// Asserts that the output, with the note, has the words.
    #[track_caller]
    fn check(self, options: &[&str], status: i32, words: &str) -> Self {
        let run = self.describe(options);
        let output = run.stdout + &run.stderr;
        assert!(run.status == status && output.contains(words), "no {words:?} for\n{}\n{output}", self.text);
        self
    }

    #[track_caller]
    fn says(self, words: &str) -> Self {
        self.check(&[], 0, words)
    }

    #[track_caller]
    fn fails_with(self, words: &str) -> Self {
        self.check(&[], 2, words)
    }

    #[track_caller]
    fn has_hosts(self, count: usize) -> Self {
        self.check(&["--json"], 0, &format!("\"hosts\":{count},"))
    }

    #[track_caller]
    fn routes(self, [from, to]: [&str; 2], latency: &str, bandwidth: &str) -> Self {
        self.check(&["--route", from, to], 0, &format!("with {latency} in all and {bandwidth} at"))
    }

    #[track_caller]
    fn has_no_route(self, [from, to]: [&str; 2]) -> Self {
        self.check(&["--route", from, to], 2, "no route leads")
    }
}

#[test]
fn a_file_of_no_known_kind_gets_no_syntax_errors() {
    let others = [
        ("net.json", "{\"nodes\": [1, 2]}"),
        ("net.dot", "graph { a -- b }"),
        ("topology.yaml", "- topology: main\n  tree:\n"),
        ("slurm.conf", "ClusterName=x\n"),
        ("pairs", "from,to,rtt\na,b,1\n"),
    ];
    for (name, text) in others {
        let stderr = file(name, text).fails_with(&format!("{name} is of no known kind")).describe(&[]).stderr;
        assert_eq!(stderr.matches("error:").count(), 1, "{stderr}");
    }
}

#[test]
fn gcs_source_may_have_any_ending() {
    for name in ["net.txt", "net", "topology.conf"] {
        file(name, "# Two hosts\ntopology { host a; host b; link a <-> b }").has_hosts(2);
        file(name, "topology {\n  host a b\n}").fails_with(&format!("{name}:2:"));
    }
}
