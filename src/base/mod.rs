//! Sources, diagnostics, units, hashes, arenas and text decoding. Nothing here knows of the language or of networks.

pub mod arenas;
pub mod diagnostic;
pub mod embedded;
pub mod hashing;
pub mod source;
pub mod text_file;
pub mod units;
