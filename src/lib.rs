//! gcs is a small language for message-passing programs and the networks they run on, with a simulator that says
//! how long they take. This crate embeds it: compile a source, configure and run a simulation, read the report.
//!
//! ```
//! use gcs::{Compiler, Simulation, Status, Value};
//!
//! let source = r#"
//!     param bytes = 1kB
//!     program {
//!       if rank == 0 { send double(21) to 1 size bytes } else { print(recv) }
//!     }
//! "#;
//! let program = Compiler::new()
//!     .function("double", |arguments| match arguments {
//!         [Value::Int(n)] => Ok(Value::Int(2 * n)),
//!         _ => Err("it takes one int".to_string()),
//!     })
//!     .compile("example.gcs", source)?;
//! let report = Simulation::new(&program).ranks(2).param("bytes", "1MB").run()?;
//!
//! assert_eq!(report.status(), Status::Ok);
//! assert_eq!(report.output()[0].text, "42");
//! // 1 MB at 1 Gbps, and two links of 25 us.
//! assert!((report.time() - 0.008_050).abs() < 1e-12);
//! # Ok::<(), gcs::Error>(())
//! ```
//!
//! [`Status`], [`Line`] and [`Metric`] implement `Serialize` of serde 1, in the form that they have in `gcs run --json`.
//!
//! With `default-features = false`, the crate has the same API, and leaves out the `gcs` command and its dependencies.

#![deny(unsafe_code)]
#![warn(missing_docs)]
// Each layer has items that only the command uses. The default build finds those that nothing uses.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod api;
mod base;
#[cfg(feature = "cli")]
mod cli;
mod formats;
mod lang;
mod network;
mod ranks;
mod results;
#[cfg(feature = "cli")]
mod tools;
mod worlds;

pub use api::{Compiler, Error, Program, Simulation, Value};
#[cfg(all(fuzzing, feature = "cli"))]
pub use cli::fuzzing;
/// The `gcs` command, for the binary alone. It is no part of the API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as run_command_line;
pub use network::Model;
pub use ranks::log::{Line, Metric};
pub use results::Report;
pub use worlds::sim::Status;
