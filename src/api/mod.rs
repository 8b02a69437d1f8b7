//! The public Rust API. Whatever is public here stays so in every later release.

mod compiler;
mod simulation;
mod value;

use std::sync::Arc;

pub use compiler::{Compiler, Program};
pub use simulation::Simulation;
pub use value::Value;

use crate::base::diagnostic::{Diagnostic, Findings};
use crate::base::source::Sources;

/// Bad source, or a bad constant, topology or option. It displays as the command prints it, with source lines.
#[derive(Clone)]
pub struct Error(pub(crate) Findings);

impl Error {
    pub(crate) fn new(diagnostics: Vec<Diagnostic>, sources: Arc<Sources>) -> Error {
        Error(Findings { diagnostics, sources })
    }
}

// For an error that points into no source.
#[doc(hidden)]
impl From<Diagnostic> for Error {
    fn from(error: Diagnostic) -> Error {
        Error::new(vec![error], Default::default())
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.0.render(false).trim_end())
    }
}

impl std::fmt::Debug for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        std::fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for Error {}
