//! Read-only copies of the sources inside the binary, for an editor to open.

use std::cell::OnceCell;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use tempfile::{NamedTempFile, TempDir};

use crate::base::hashing::digest;
use crate::lang::compile::identity;
use crate::lang::library;

pub struct Copies {
    /// The folder in the user's cache that holds those of all versions of the library.
    cache: Option<PathBuf>,
    /// Used if the cache cannot be written.
    temporary: OnceCell<Option<TempDir>>,
}

impl Copies {
    pub fn new() -> Copies {
        let cache = etcetera::choose_base_strategy().ok().map(|places| places.cache_dir().join("gcs").join("library"));
        Copies { cache, temporary: OnceCell::new() }
    }

    /// The copy of `std/NAME.gcs` or `std:NAME`, which is written if it is missing or has been changed.
    pub fn path_of(&self, name: &str, text: &str) -> Option<PathBuf> {
        let name = name.strip_prefix("std:").map_or(name.to_string(), |stem| format!("std/topologies/{stem}.gcs"));
        // Servers of several versions may run at once, so each text has a folder of its own.
        let version = digest([text.as_bytes()]);
        let copy_into = |folder: &Path| {
            let path = folder.join(&version[..8]).join(&name);
            write_read_only(&path, text).ok().map(|()| path)
        };
        let temporary = || self.temporary.get_or_init(|| TempDir::new().ok()).as_ref().map(TempDir::path);
        self.cache.as_deref().and_then(copy_into).or_else(|| copy_into(temporary()?))
    }

    pub fn hold(&self, path: &Path) -> bool {
        let temporary = self.temporary.get().into_iter().flatten().map(TempDir::path);
        self.cache.as_deref().into_iter().chain(temporary).any(|folder| identity(path).starts_with(identity(folder)))
    }

    /// Whether the file is a part of the library: a copy, or one in a checkout of its source.
    pub fn is_of_library(&self, path: &Path) -> bool {
        let Some(folder) = path.parent().filter(|folder| folder.ends_with("std")) else { return false };
        let present = || library::files().filter(|(name, _)| folder.with_file_name(name).is_file()).count();
        self.hold(path) || 2 * present() > library::files().count()
    }
}

fn write_read_only(path: &Path, text: &str) -> io::Result<()> {
    if fs::read(path).is_ok_and(|held| held == text.as_bytes()) {
        return Ok(());
    }
    let folder = path.parent().unwrap_or(path);
    let mut draft = fs::create_dir_all(folder).and_then(|()| NamedTempFile::new_in(folder))?;
    draft.write_all(text.as_bytes())?;
    let mut permissions = draft.as_file().metadata()?.permissions();
    permissions.set_readonly(true);
    draft.as_file().set_permissions(permissions)?;
    draft.persist(path).map(drop).map_err(|failure| failure.error)
}
