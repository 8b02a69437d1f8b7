//! Turns return addresses into functions and source lines, with the debug information of the program's files.

use std::path::{Path, PathBuf};

use addr2line::Loader;
use addr2line::gimli::{self, DwLang};
use rustc_hash::FxHashMap;

use crate::base::diagnostic::{Outcome, clipped};
use crate::formats::traces::recording::{Frame, Survey, Symbols};
use crate::lang::user_files;
use crate::tools::files;

const LARGEST_SOURCE: usize = 16 << 20;
const LONGEST_LINE: usize = 200;
/// Objects and source files with these in their paths are not the user's own, even where they have debug information.
const FOREIGN_OBJECTS: [&str; 6] = ["/libmpi", "/libc.so", "/libpython", "/bin/python", "/mpi4py/", "/libgomp"];
const FOREIGN_SOURCES: [&str; 3] = ["/usr/include/", "/usr/lib/", "/include/c++/"];

/// It reads each file once.
#[derive(Default)]
pub struct Resolver {
    objects: FxHashMap<String, Option<Loader>>,
    sources: FxHashMap<PathBuf, Vec<String>>,
}

/// A function's name as its source has it, without parameters or what a compiler adds.
fn plain_name(symbol: &str, language: Option<DwLang>) -> String {
    let is_fortran = matches!(language, Some(gimli::DW_LANG_Fortran77 | gimli::DW_LANG_Fortran90))
        || matches!(language, Some(gimli::DW_LANG_Fortran95 | gimli::DW_LANG_Fortran03 | gimli::DW_LANG_Fortran08));
    let name = addr2line::demangle_auto(symbol.into(), language).replace("(anonymous namespace)::", "");
    let name = name.split(['(', '.']).next().unwrap_or_default();
    let name = name.rsplit_once("_MOD_").map_or(name, |(_, procedure)| procedure);
    if is_fortran { name.trim_end_matches('_') } else { name }.to_string()
}

impl Resolver {
    /// The frames at a return address, innermost first. Empty if the object says nothing of it.
    pub fn frames(&mut self, object: &str, return_address: u64) -> Vec<Frame> {
        if FOREIGN_OBJECTS.iter().any(|part| object.contains(part)) {
            return Vec::new();
        }
        let Some(loader) = self.objects.entry(object.into()).or_insert_with(|| Loader::new(object).ok()) else {
            return Vec::new();
        };
        let (call, mut frames) = (return_address.saturating_sub(1), Vec::new());
        if let Ok(mut found) = loader.find_frames(call) {
            while let Ok(Some(frame)) = found.next() {
                let name = frame.function.and_then(|it| Some(plain_name(&it.raw_name().ok()?, it.language)));
                let place = frame.location.and_then(|it| it.file.zip(it.line));
                let place = place.filter(|(file, _)| !FOREIGN_SOURCES.iter().any(|part| file.contains(part)));
                let source = place.map(|(file, line)| quote(&mut self.sources, Path::new(file), line));
                frames.extend(name.map(|function| Frame { function, source }));
            }
        }
        let symbol = loader.find_symbol(call).filter(|_| frames.is_empty());
        frames.extend(symbol.map(|symbol| Frame { function: plain_name(symbol, None), source: None }));
        frames
    }
}

/// The file's name, from the current folder if it lies there; the line; and its text, if the file can be read.
fn quote(sources: &mut FxHashMap<PathBuf, Vec<String>>, file: &Path, line: u32) -> (String, u32, String) {
    let read = || user_files::read(file, LARGEST_SOURCE).unwrap_or_default().lines().map(String::from).collect();
    let lines = sources.entry(file.into()).or_insert_with(|| if file.is_file() { read() } else { Vec::new() });
    let text = lines.get(line.wrapping_sub(1) as usize).map_or("", |text| text.trim_end());
    let (file, here) =
        (file.canonicalize().unwrap_or_else(|_| file.into()), std::env::current_dir().unwrap_or_default());
    (file.strip_prefix(here).unwrap_or(&file).display().to_string(), line, clipped(text, LONGEST_LINE))
}

/// Adds the symbols of its calls to a recording.
pub fn save(survey: &Survey, folder: &Path) -> Outcome<()> {
    let mut resolver = Resolver::default();
    let symbols = Symbols::of(&survey.addresses, |object, address| resolver.frames(object, address));
    files::write(&folder.join(Symbols::FILE), |out| Ok(serde_json::to_writer(out, &symbols)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_lose_what_compilers_add() {
        for (symbol, language, name) in [
            ("halo.constprop.0", None, "halo"),
            ("solve_", Some(gimli::DW_LANG_C11), "solve_"),
            ("solve_", Some(gimli::DW_LANG_Fortran08), "solve"),
            ("__grid_MOD_swap", Some(gimli::DW_LANG_Fortran08), "swap"),
            ("_ZN4mesh4Grid4swapEid", None, "mesh::Grid::swap"),
            ("_ZN12_GLOBAL__N_14stepEv", None, "step"),
        ] {
            assert_eq!(plain_name(symbol, language), name);
        }
    }
}
