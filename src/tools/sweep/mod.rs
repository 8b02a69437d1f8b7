//! Parameter sweeps: planning the runs of one program, storing their results, and summarizing them.

pub mod extras;
pub mod launches;
mod money;
mod page;
pub mod plan;
pub mod row;
pub mod runner;
pub mod shard;
mod spreadsheet;
mod statistics;
pub mod store;
mod summary;
mod table;
pub mod values;

pub use money::Goals;
pub use summary::Summary;
