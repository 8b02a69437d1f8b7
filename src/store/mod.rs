//! The containers that the simulator's hot paths are built on. Items are named by `u32` ids.

mod agenda;
mod chain;
mod on_demand;
mod prefetch;
mod slab;

pub use agenda::{Agenda, earliest, end_of_instant};
pub use chain::{Chain, Linked, Links};
pub use on_demand::OnDemand;
pub use prefetch::prefetch;
pub use slab::Slab;

/// The id of nothing.
pub const NONE: u32 = u32::MAX;
