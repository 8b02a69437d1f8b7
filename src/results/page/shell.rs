//! What all pages share: one file that holds its style, script and data, and may load nothing else.

use std::io::{Result, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use sha2::{Digest, Sha256};

const STYLE: &str = include_str!("shared/style.css");
const SHARED_MODULES: [&str; 4] = [
    include_str!("shared/dom.js"),
    include_str!("shared/format.js"),
    include_str!("shared/surface.js"),
    include_str!("shared/axes.js"),
];

/// The fixed parts of a page. All that comes from a user reaches it as data.
pub struct Shell {
    pub body: &'static str,
    /// Each after those that it imports. They are joined into one module, so their top-level names must differ, and
    /// an `import` must stand on one line.
    pub modules: &'static [&'static str],
}

impl Shell {
    pub fn write(&self, data: &impl Serialize, out: &mut dyn Write) -> Result<()> {
        let script = joined(SHARED_MODULES.iter().chain(self.modules).flat_map(|module| module.lines()));
        let style = joined(STYLE.lines());
        let (script_hash, style_hash, body) = (hash(&script), hash(&style), self.body);
        // Without `<`, no text can end the element or open a comment in it.
        let data = serde_json::to_string(data)?.replace('<', "\\u003c");
        write!(
            out,
            r#"<!doctype html>
<html lang="en">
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

/// With the line ends that a browser hashes, whichever the files have.
fn joined<'t>(lines: impl Iterator<Item = &'t str>) -> String {
    lines.filter(|line| !line.starts_with("import ")).flat_map(|line| [line, "\n"]).collect()
}

fn hash(text: &str) -> String {
    format!("sha256-{}", BASE64_STANDARD.encode(Sha256::digest(text)))
}
