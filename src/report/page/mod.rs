//! The report as one self-contained web page.

use super::Report;

impl Report {
    pub(crate) fn write_page(&self, out: &mut dyn std::io::Write) -> std::io::Result<()> {
        let summary = self.to_string().replace('&', "&amp;").replace('<', "&lt;");
        write!(out, "<!doctype html><meta charset=\"utf-8\"><title>gcs</title><pre>{summary}</pre>")
    }
}
