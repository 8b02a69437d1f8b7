//! What all pages share: one file that holds its style, script and data, and may load nothing else.

use std::io::{Result, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use include_dir::{Dir, include_dir};
use indexmap::IndexSet;
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::base::embedded;

static SHARED: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/results/page/shared");
/// Later rules win, so those for phones and paper come last.
const STYLE_SHEETS: [&str; 3] = ["style.css", "figure.css", "media.css"];

/// The fixed parts of a page: a folder with `body.html`, `main.js` and the modules that it imports. All that comes from a
/// user reaches the page as data.
///
/// The modules are joined into one, so their top-level names must differ. An `import` starts a line and ends with `;`,
/// names a file of the same folder or of `shared/`, and is part of no cycle.
pub struct Shell(pub Dir<'static>);

impl Shell {
    /// Writes the whole page, with `data` as JSON for its script.
    pub fn write(&self, data: &impl Serialize, out: &mut dyn Write) -> Result<()> {
        let mut modules = IndexSet::new();
        add_module(&self.0, "main.js", &mut modules);
        let lines = modules.iter().flat_map(|module| marked_lines(module));
        let script = joined(lines.filter_map(|(line, is_import)| (!is_import).then_some(line)));
        let style = joined(STYLE_SHEETS.iter().flat_map(|name| embedded::text(&SHARED, name).lines()));
        let (script_hash, style_hash, body) = (hash(&script), hash(&style), embedded::text(&self.0, "body.html"));
        // Escaping `<` keeps the data from closing its `<script>` element or opening an HTML comment.
        let data = serde_json::to_string(data)?.replace('<', "\\u003c");
        // An address that was made for other data is recognized by this.
        let digest: String = Sha256::digest(&data)[..3].iter().map(|byte| format!("{byte:02x}")).collect();
        write!(
            out,
            r#"<!doctype html>
<html lang="en" data-digest="{digest}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src '{script_hash}'; style-src '{style_hash}'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>gcs</title>
<style>{style}</style>
</head>
<body>
<noscript>This page needs JavaScript.</noscript>
{body}<script type="application/json" id="data">{data}</script>
<script type="module">{script}</script>
</body>
</html>
"#
        )
    }
}

/// Adds the text of a module after the texts of all that it imports.
fn add_module(folder: &Dir<'static>, name: &str, modules: &mut IndexSet<&'static str>) {
    let text = embedded::text(folder, name);
    if modules.contains(text) {
        return;
    }
    let imports = marked_lines(text).filter_map(|(line, is_import)| is_import.then_some(line));
    for (parent, name) in imports.filter_map(|line| line.split('"').nth(1)?.rsplit_once('/')) {
        add_module(if parent == "." { folder } else { &SHARED }, name, modules);
    }
    modules.insert(text);
}

/// Each line, and whether it is part of an `import`.
fn marked_lines(module: &str) -> impl Iterator<Item = (&str, bool)> {
    module.lines().scan(false, |goes_on, line| {
        let is_import = *goes_on || line.starts_with("import ");
        *goes_on = is_import && !line.ends_with(';');
        Some((line, is_import))
    })
}

/// Joins the lines. Each ends in a line feed, which is what a browser hashes.
fn joined<'t>(lines: impl Iterator<Item = &'t str>) -> String {
    lines.flat_map(|line| [line, "\n"]).collect()
}

fn hash(text: &str) -> String {
    format!("sha256-{}", BASE64_STANDARD.encode(Sha256::digest(text)))
}
