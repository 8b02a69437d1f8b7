//! What the runtime has to say about a run that goes wrong: deadlocks, endless polling, and warnings.

mod casualties;
pub mod deadlock;
pub mod precision;
mod standstill;
mod values;
mod warnings;

pub use standstill::{FEW_IDLE_ROUNDS, Standstill};
pub use warnings::Warnings;

use crate::lang::value::Value;

/// " with tag 7", or nothing for the default tag.
fn tag_clause(tag: &Value) -> String {
    if let Value::Int(0) = tag { String::new() } else { format!(" with tag {}", tag.excerpt()) }
}
