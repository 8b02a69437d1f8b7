//! `gcs run --watch`

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant, SystemTime};

use super::interrupt::STOP;
use super::progress::ProgressLine;
use super::run::RunOptions;
use super::{Exit, refuse, tell};
use crate::base::diagnostic::{Diagnostic, counted};
use crate::tools::files::{Stamp, stamp};
use crate::worlds::sim;
use crate::{Error, Report, Simulation};

/// Polling a few files costs nothing, and also works on network and container mounts, which send no notifications.
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);
/// An attempt that was refused is repeated after this long, and after ten times as long as it took.
const BETWEEN_RETRIES: Duration = Duration::from_millis(500);

/// The files that an attempt has read, as they were when it began.
struct Stamps {
    began: SystemTime,
    files: BTreeMap<PathBuf, Stamp>,
}

impl Stamps {
    fn of(paths: impl Iterator<Item = PathBuf>) -> Stamps {
        Stamps { began: SystemTime::now(), files: paths.map(|path| (path.clone(), stamp(&path))).collect() }
    }

    fn renewed(&self) -> Stamps {
        Stamps::of(self.files.keys().cloned())
    }

    /// A file that has been written since the attempt began counts as changed.
    fn add(&mut self, path: &Path) {
        let is_older = |(time, ..): &(SystemTime, _, _)| !(self.began..=SystemTime::now()).contains(time);
        self.files.entry(path.into()).or_insert_with(|| stamp(path).filter(is_older));
    }

    fn changed(&self) -> Option<&Path> {
        self.files.iter().find(|(path, known)| stamp(path) != **known).map(|(path, _)| path.as_path())
    }
}

/// Ends only if the output cannot be written.
pub fn run(file: &Path, options: &RunOptions, out: &mut impl Write) -> std::io::Result<Exit> {
    let (mut stamps, mut shown_refusal) = (Stamps::of([file.to_path_buf()].into_iter()), None);
    loop {
        let start = Instant::now();
        let outcome = attempt(file, options, &mut stamps);
        // A refusal does not say which files were read or are missing, so it is tried again until it changes.
        let retry = outcome.is_err().then(|| Instant::now() + BETWEEN_RETRIES.max(10 * start.elapsed()));
        let refusal = outcome.as_ref().err().map(Error::to_string);
        if !STOP.load(Ordering::Relaxed) && (refusal.is_none() || refusal != shown_refusal) {
            outcome.map_or_else(|error| Ok(refuse(&error)), |report| options.report.deliver(&report, out))?;
            let files = stamps.files.values().flatten().count();
            tell([Diagnostic::remark(format!("watching {} for changes; Ctrl-C ends this", counted(files, "file")))]);
        }
        shown_refusal = refusal;
        // A stopped run starts again even if its file has been changed back.
        while !STOP.load(Ordering::Relaxed)
            && stamps.changed().is_none()
            && retry.is_none_or(|time| Instant::now() < time)
        {
            std::thread::sleep(BETWEEN_LOOKS);
        }
        if let Some(path) = stamps.changed() {
            tell([Diagnostic::remark(format!("{} has changed", path.display()))]);
            shown_refusal = None;
        }
        // An editor may save in several steps.
        while stamps.changed().is_some() {
            stamps = stamps.renewed();
            std::thread::sleep(BETWEEN_LOOKS);
        }
        stamps = stamps.renewed();
    }
}

/// Runs the program, and adds the files that it reads to `stamps`. If one changes meanwhile, it sets [`STOP`].
fn attempt(file: &Path, options: &RunOptions, stamps: &mut Stamps) -> Result<Report, Error> {
    STOP.store(false, Ordering::Relaxed);
    let mut simulation = options.simulation(file, Path::new(""))?;
    options.report.apply_to(&mut simulation)?;
    simulation.settings.limits.interrupt = Some(&STOP);
    let sources = simulation.program.code.sources.files().iter().filter(|file| !file.is_library);
    sources.for_each(|file| stamps.add(Path::new(&file.name)));
    let Simulation { program, settings } = &simulation;
    let run = std::thread::scope(|scope| {
        let (data_files, read) = channel::<PathBuf>();
        scope.spawn(move || {
            loop {
                match read.recv_timeout(BETWEEN_LOOKS) {
                    Ok(path) => stamps.add(&path),
                    Err(RecvTimeoutError::Timeout) => _ = STOP.fetch_or(stamps.changed().is_some(), Ordering::Relaxed),
                    Err(RecvTimeoutError::Disconnected) => return,
                }
            }
        });
        let (line, note_file) = (ProgressLine::new(), |path: &PathBuf| _ = data_files.send(path.clone()));
        sim::simulate_noting(&program.code, settings, Some(&|progress| line.update(&progress)), note_file)
    });
    Ok(Report::new(run.map_err(|error| program.error(error))?, program.code.sources.clone()))
}
