//! What the commands do beyond a single run. None of it reads arguments or writes to a terminal.

pub mod calibrate;
pub mod capture;
pub mod catalogue;
pub mod exec;
pub mod expectations;
pub mod explore;
pub mod files;
pub mod format;
pub mod lsp;
pub mod manual;
pub mod repl;
pub mod replay;
pub mod sweep;
#[cfg(test)]
mod textmate;
pub mod tune;
