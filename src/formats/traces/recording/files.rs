//! Finds the ranks' files, and checks their first two lines.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::FORMAT;
use super::line::{HEADER_LINES, Line};
use crate::base::diagnostic::{Diagnostic, Outcome, counted, on_ranks};
use crate::base::source::Mark;
use crate::lang::user_files;
use crate::network::topology::Placement;

const SIGNATURE: &str = "gcs-recording";

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = folder.read_dir().into_iter().flatten().flatten().map(|it| it.path()).collect();
    paths.sort();
    paths
}

/// Whether the file starts with the [`SIGNATURE`].
fn is_signed(path: &Path) -> bool {
    let mut is_signed = false;
    let visit = |_, text: &str| {
        is_signed = text.starts_with(SIGNATURE);
        Ok(ControlFlow::Break(()))
    };
    path.is_file() && user_files::each_line(path, visit).is_ok() && is_signed
}

pub fn file_of(folder: &Path, rank: u32) -> PathBuf {
    folder.join(format!("rank-{rank}.txt"))
}

fn first_file(folder: &Path) -> Option<PathBuf> {
    let is_a_ranks = |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("rank-"));
    entries(folder).into_iter().filter(is_a_ranks).find(|path| is_signed(path))
}

/// The subfolders that the PMPI library has made, one for each MPI job.
pub fn jobs_in(folder: &Path) -> Vec<PathBuf> {
    let is_a_jobs = |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().contains("-ranks-"));
    entries(folder).into_iter().filter(|path| is_a_jobs(path) && path.is_dir()).collect()
}

/// The subfolders that are recordings, each with its number of ranks.
pub fn recordings_in(folder: &Path) -> Outcome<Vec<(u32, PathBuf)>> {
    if first_file(folder).is_some() {
        return Ok(Vec::new());
    }
    let subfolders = entries(folder).into_iter();
    subfolders.filter_map(|path| Some(header(&first_file(&path)?).map(|(.., ranks)| (ranks, path)))).collect()
}

/// Whether the path is a recording, or else one rank's file or a folder of recordings, for which [`find`] has errors.
pub fn is_meant_by(path: &Path) -> bool {
    is_signed(path) || first_file(path).is_some() || jobs_in(path).iter().any(|job| first_file(job).is_some())
}

/// The recording's format, and each rank's file.
pub fn find(folder: &Path) -> Outcome<(u32, Vec<PathBuf>)> {
    let Some(first) = first_file(folder) else { return Err(no_recording(folder)) };
    let (format, _, ranks) = header(&first)?;
    // A damaged count must not cost a look for each of its ranks.
    let rank_of = |path: &PathBuf| path.file_stem()?.to_str()?.strip_prefix("rank-")?.parse().ok();
    let found: FxHashSet<u32> =
        entries(folder).iter().filter_map(rank_of).filter(|&rank| file_of(folder, rank).is_file()).collect();
    let missing: Vec<u32> = (0..ranks).filter(|rank| !found.contains(rank)).collect();
    if !missing.is_empty() {
        let message = format!("{} has no file for {} of {ranks}", folder.display(), on_ranks(missing));
        return Err(
            Diagnostic::error(message).help("copy the whole folder, or record again with all ranks on one host")
        );
    }
    let check = |rank| {
        let path = file_of(folder, rank);
        let (own_format, own, among) = header(&path)?;
        if (own, among) != (rank, ranks) {
            let message = format!("{} is of rank {own} of {among}, not of rank {rank} of {ranks}", path.display());
            return Err(Diagnostic::error(message).help("keep each recording in a folder of its own"));
        }
        if own_format != format {
            let message = format!("{} has format {own_format}, and {} has {format}", path.display(), first.display());
            return Err(Diagnostic::error(message).help("keep each recording in a folder of its own"));
        }
        Ok(path)
    };
    Ok((format, (0..ranks).map(check).collect::<Outcome<_>>()?))
}

fn no_recording(path: &Path) -> Diagnostic {
    let jobs: Vec<String> = jobs_in(path).iter().map(|job| job.display().to_string()).collect();
    if path.is_file() {
        Diagnostic::error(format!("{} is only one rank of a recording", path.display())).help("give its folder")
    } else if jobs.is_empty() {
        Diagnostic::error(format!("no rank has written anything into {}", path.display())).help("check the disk's room")
    } else {
        let message = format!("{} has a folder for each of {}", path.display(), counted(jobs.len(), "MPI job"));
        Diagnostic::error(message).help(format!("give one of them: {}", jobs.join(", ")))
    }
}

/// The file's format, its rank, and the number of ranks.
fn header(path: &Path) -> Outcome<(u32, u32, u32)> {
    let (mut format, mut found) = (0, None);
    user_files::each_line(path, |number, text| {
        let mut line = Line::new(path, Mark { file: 0, line: number }, text);
        let expected = if number < HEADER_LINES { SIGNATURE } else { "rank" };
        if line.name != expected {
            return Err(line.fault(format!("this line has to start with `{expected}`")));
        }
        if number < HEADER_LINES {
            format = line.within(1..u32::MAX, "the number of a format")?;
            return check_format(path, format).map(ControlFlow::Continue);
        }
        let rank = line.within(0..Placement::MAX_RANKS, "a rank")?;
        found = Some((format, rank, line.within(rank + 1..Placement::MAX_RANKS + 1, "the number of ranks")?));
        line.end().map(ControlFlow::Break)
    })?;
    found.ok_or_else(|| Diagnostic::error(format!("{} is cut short", path.display())).help("record it again"))
}

fn check_format(path: &Path, format: u32) -> Outcome<()> {
    if format <= FORMAT {
        return Ok(());
    }
    let message =
        format!("{} has format {format}, and this gcs reads recordings up to format {FORMAT}", path.display());
    Err(Diagnostic::error(message).help("use a newer gcs, or record it again with this one"))
}
