//! The containers that the simulator's hot paths are built on.

mod agenda;
mod chain;
mod deadlines;
mod id;
mod on_demand;
mod prefetch;
mod siblings;
mod slab;
mod tournament;

pub use agenda::{Agenda, earliest, end_of_instant};
pub use chain::{Chain, Linked, Links};
pub use deadlines::Deadlines;
pub use id::Id;
pub(crate) use id::id_type;
pub use on_demand::OnDemand;
pub use prefetch::{prefetch, prefetch_shared};
pub use slab::Slab;
pub use tournament::Tournament;

/// The sentinel for a missing id.
pub const NONE: u32 = u32::MAX;
