//! The file of `--results`, which grows by a line as each run finishes.

use std::fs::{File, TryLockError};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use super::subject::Subject;
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::tools::files::{self, unwritable};
use crate::tools::sweep::row::Row;
use crate::tools::sweep::store::{Results, write_line};

pub struct Ledger {
    path: PathBuf,
    file: File,
}

/// Reads a results file. Stops after one byte if that is not `{`, since the file is then something else.
pub fn read(path: &Path, mut file: &File) -> Outcome<Vec<u8>> {
    let (mut bytes, failed) = (Vec::new(), |cause| crate::lang::user_files::unreadable(path, &cause));
    file.take(1).read_to_end(&mut bytes).map_err(failed)?;
    if bytes == b"{" {
        file.read_to_end(&mut bytes).map_err(failed)?;
    }
    Ok(bytes)
}

impl Ledger {
    /// Opens or creates the results file, and loads its stored rows into `results`. Any other file, including another
    /// sweep's, is refused and left untouched.
    pub fn open(path: &Path, results: &mut Results, subject: &Subject) -> Outcome<Ledger> {
        let (name, failed) = (path.display().to_string(), |cause| unwritable(path, cause));
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            return Err(unwritable(path, "results need a plain file"));
        }
        let mut file = File::options().read(true).append(true).create(true).open(path).map_err(failed)?;
        // Some network file systems have no locks, which is no reason to stop.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(Diagnostic::error(format!("another sweep is writing {name}"))
                .help("wait for it, or give --results another file"));
        }
        let (bytes, mut header) = (read(path, &file)?, Vec::new());
        write_line(&results.header, &mut header).map_err(failed)?;
        if let Some(rest) = header.strip_prefix(bytes.as_slice()) {
            file.write_all(rest).map_err(failed)?;
            return Ok(Ledger { path: path.into(), file });
        }
        let (stored, whole) = Results::parse(&name, &bytes)?;
        // Another release may have other times for the same runs, which must not end up in one table.
        if let Some(release) = results.header.other_release(&stored.header) {
            let help =
                format!("show its runs with `gcs merge --partial {name}`; to go on, give --results another file");
            return Err(Diagnostic::error(format!("{name} cannot be resumed: {release}")).help(help));
        }
        if let Some(difference) = difference(results, &stored, subject) {
            return Err(Diagnostic::error(format!("{name} holds another sweep: {difference}"))
                .help("give --results another file, or delete this one to start anew"));
        }
        file.set_len(whole as u64).map_err(failed)?;
        if !bytes[..whole].ends_with(b"\n") {
            file.write_all(b"\n").map_err(failed)?;
        }
        // Runs that never started are retried: they may have lacked a file that exists now.
        results.rows = stored.rows.into_iter().filter(|(_, row)| row.ranks > 0).collect();
        Ok(Ledger { path: path.into(), file })
    }

    pub fn append(&mut self, row: &Row) -> Outcome<()> {
        write_line(row, &mut self.file).map_err(|cause| unwritable(&self.path, cause))
    }

    /// Rewrites the file with the rows in run order, so that it does not depend on thread timing.
    pub fn close(self, results: &Results) -> Outcome<()> {
        files::write(&self.path, |out| results.write(out))
    }
}

fn difference(own: &Results, stored: &Results, subject: &Subject) -> Option<String> {
    let shard = stored.header.shard;
    let mut data = stored.rows.values().flat_map(|row| &row.data_digests);
    (own.header.difference(&stored.header))
        .or_else(|| (shard != own.header.shard).then(|| format!("it is shard {shard}")))
        .or_else(|| Some(format!("{} has changed", data.find(|(name, digest)| subject.digest_of(name) != **digest)?.0)))
}
