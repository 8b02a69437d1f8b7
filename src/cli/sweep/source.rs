//! What gives the ranks of a sweep their work.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::base::diagnostic::{Diagnostic, Outcome, counted};
use crate::formats::traces::recording::{Phase, recordings_in};
use crate::tools::replay::Replay;
use crate::tools::sweep::launches::Launches;
use crate::tools::sweep::plan::Plan;

pub enum Source<'s> {
    Program,
    Recording(Replay),
    /// By their numbers of ranks.
    Recordings(BTreeMap<u32, Replay>),
    /// With a replay that stands in for it until it runs.
    Command(Launches<'s>, Replay),
}

/// Whether it names a binary or a script with `#!`, here or else on the `PATH`, that is no gcs program.
pub fn is_executable(word: &Path) -> bool {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let mut places = [word.into()].into_iter().chain(std::env::split_paths(&folders).map(|it| it.join(word)));
    let file = places.find(|path| path.exists()).filter(|path| path.is_file());
    let mut start = [0; 4];
    word.extension().is_none_or(|extension| extension != "gcs")
        && file.is_some_and(|path| std::fs::File::open(path).and_then(|mut it| it.read_exact(&mut start)).is_ok())
        && (start.starts_with(b"#!") || start == *b"\x7fELF")
}

impl<'s> Source<'s> {
    /// A program, a recording, or a folder of recordings.
    pub fn open(file: &Path, phase: Option<&Phase>) -> Outcome<Self> {
        let mut recordings = BTreeMap::new();
        for (ranks, path) in recordings_in(file)? {
            if recordings.insert(ranks, Replay::open(&path, phase)?).is_some() {
                let message =
                    format!("{} has several recordings of {}", file.display(), counted(ranks as usize, "rank"));
                return Err(Diagnostic::error(message).help("keep one for each number of ranks, or give one of them"));
            }
        }
        match phase {
            _ if !recordings.is_empty() => Ok(Source::Recordings(recordings)),
            _ if Replay::is_meant_by(file) => Replay::open(file, phase).map(Source::Recording),
            Some(_) => Err(Phase::unavailable(file)),
            None => Ok(Source::Program),
        }
    }

    /// The values of `-n` where it is not given.
    pub fn ranks(&self) -> Option<String> {
        let Source::Recordings(recordings) = self else { return None };
        Some(recordings.keys().map(u32::to_string).collect::<Vec<_>>().join(","))
    }

    pub fn launches(&self) -> Option<&Launches<'s>> {
        if let Source::Command(launches, _) = self { Some(launches) } else { None }
    }

    /// The replay of a point with that `-n`. None for a program.
    pub fn replay(&self, ranks: Option<u32>) -> Outcome<Option<&Replay>> {
        match (self, ranks.unwrap_or_default()) {
            (Source::Program, _) => Ok(None),
            (Source::Recording(replay) | Source::Command(_, replay), _) => Ok(Some(replay)),
            (Source::Recordings(all), ranks) => all.get(&ranks).map(Some).ok_or_else(|| {
                Diagnostic::error(format!("the folder has no recording of {}", counted(ranks as usize, "rank")))
                    .help(format!("leave out -n, or choose from {}", self.ranks().unwrap_or_default()))
            }),
        }
    }

    /// The files of the recordings, or those that the commands name.
    pub fn files(&self, plan: &Plan) -> Vec<PathBuf> {
        match self {
            Source::Program => Vec::new(),
            Source::Recording(replay) => replay.files().to_vec(),
            Source::Recordings(all) => all.values().flat_map(Replay::files).cloned().collect(),
            Source::Command(launches, _) => launches.files(plan),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_script_is_a_command_and_a_program_or_trace_is_not() {
        let folder = tempfile::tempdir().unwrap();
        for (name, text, expected) in
            [("a.sh", "#!/bin/sh", true), ("a.gcs", "#!gcs run", false), ("a", "0 init", false)]
        {
            std::fs::write(folder.path().join(name), text).unwrap();
            assert_eq!(is_executable(&folder.path().join(name)), expected, "{name}");
        }
    }
}
