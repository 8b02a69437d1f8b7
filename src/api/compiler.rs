use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Error, Value};
use crate::base::diagnostic::{Diagnostic, Findings, Outcome};
use crate::formats::NETWORK_FORMATS;
use crate::lang::compile::{self, Origin};
use crate::lang::ir::{Code, Native};

/// Turns source into a [`Program`].
#[derive(Clone, Default)]
pub struct Compiler {
    natives: Vec<Native>,
    topology_file: Option<PathBuf>,
}

/// A compiled program. It is cheap to clone, and threads can run it side by side.
#[derive(Clone)]
pub struct Program {
    pub(crate) code: Arc<Code>,
}

impl Program {
    pub(crate) fn of(compiled: Result<Code, Findings>) -> Result<Program, Error> {
        compiled.map(|code| Program { code: Arc::new(code) }).map_err(Error)
    }

    /// The error for a diagnostic that may point into this program's source.
    pub(crate) fn error(&self, diagnostic: Diagnostic) -> Error {
        Error::new(vec![diagnostic], self.code.sources.clone())
    }
}

impl Compiler {
    /// A compiler with the standard library, and nothing else.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets scripts call `body` under `name`, with positional arguments. It takes no simulated time, and an `Err`
    /// fails the run with its text. Runs are repeatable only if its result depends on nothing but its arguments.
    #[must_use]
    pub fn function(
        mut self,
        name: &str,
        body: impl Fn(&[Value]) -> Result<Value, String> + Send + Sync + 'static,
    ) -> Self {
        let own_name = name.to_string();
        let adapted = move |arguments: &[crate::lang::value::Value]| {
            let arguments: Vec<Value> = arguments.iter().map(Value::from_argument).collect::<Outcome<_>>()?;
            body(&arguments).map_err(|reason| Diagnostic::error(format!("`{own_name}` failed: {reason}")))?.to_script()
        };
        self.natives.push(Native { name: name.to_string(), body: Arc::new(adapted) });
        self
    }

    /// Takes the topologies from this file instead of the program's own, as `--topology FILE` does.
    #[must_use]
    pub fn topology_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.topology_file = Some(path.into());
        self
    }

    /// Compiles `source`. Errors name it `name`, and its imports are relative to that.
    pub fn compile(&self, name: &str, source: &str) -> Result<Program, Error> {
        self.compile_from(Origin::Text { name, text: source })
    }

    /// Compiles a file.
    pub fn compile_file(&self, path: impl AsRef<Path>) -> Result<Program, Error> {
        self.compile_from(Origin::File(path.as_ref()))
    }

    fn compile_from(&self, origin: Origin) -> Result<Program, Error> {
        Program::of(compile::compile(origin, self.topology_file.as_deref(), &self.natives, NETWORK_FORMATS))
    }
}

impl std::fmt::Debug for Compiler {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Compiler").finish_non_exhaustive()
    }
}

impl std::fmt::Debug for Program {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Program").finish_non_exhaustive()
    }
}
