//! The standard library's source, which is embedded in the binary.
//!
//! Its files share one namespace. A definition is public if `##` comments stand right above it.

use crate::source::{Sources, Span};

macro_rules! files {
    ($($name:literal),*) => { &[$((concat!("std/", $name), include_str!(concat!("std/", $name)))),*] };
}

pub const FILES: &[(&str, &str)] = files!["lists.gcs"];

/// The `##` lines right above the definition whose name is at `name`, in order, without their marks.
pub fn doc_lines(sources: &Sources, name: Span) -> Vec<&str> {
    let file = sources.file(name);
    let above = file.text[..file.range(name).start].lines().rev().skip(1);
    let mut lines: Vec<&str> = above.map_while(|line| line.strip_prefix("##")).collect();
    lines.reverse();
    lines.into_iter().map(|line| line.strip_prefix(' ').unwrap_or(line)).collect()
}
