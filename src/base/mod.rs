//! What every other part uses, and what knows nothing of the language or of networks.

pub mod arenas;
pub mod diagnostic;
pub mod hashing;
pub mod source;
pub mod text_file;
pub mod units;
