//! Numbers and CSV files as people write them. All readers of tables and graphs build on these.

pub mod numbers;
mod records;
pub mod sheet;

pub use records::read_records;
