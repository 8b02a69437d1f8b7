//! The language, from source text to a task that runs until it needs the runtime.

pub mod builtins;
pub mod compile;
pub mod env;
pub mod examples;
pub mod ir;
pub mod library;
pub mod literal;
pub mod properties;
pub mod syntax;
pub mod user_files;
pub mod value;
pub mod vm;
pub mod vocabulary;
