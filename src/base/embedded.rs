//! Reads the folders of text files that `include_dir!` puts into the binary.

use include_dir::Dir;

/// The name and text of each file right inside `folder` whose name has one of the `endings`, in order of their names.
pub fn files(folder: &Dir<'static>, endings: &[&str]) -> Vec<(&'static str, &'static str)> {
    let names = folder.files().filter_map(|file| file.path().to_str());
    let wanted = names.filter(|name| !name.starts_with('.') && endings.iter().any(|ending| name.ends_with(ending)));
    wanted.map(|name| (name, text(folder, name))).collect()
}

/// The text of a file that `folder` is known to hold.
pub fn text(folder: &Dir<'static>, name: &str) -> &'static str {
    let text = folder.get_file(name).and_then(|file| file.contents_utf8());
    text.unwrap_or_else(|| panic!("no text file {name} is embedded"))
}
