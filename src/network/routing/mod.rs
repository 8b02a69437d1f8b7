//! Which links a transfer crosses. The [`Router`] finds routes, and `paths` keeps those that are in use.

mod choice;
mod core;
mod declared;
mod dijkstra;
mod graph;
mod neighbours;
mod own;
mod paths;
mod router;
mod unused;
mod ways;

pub use neighbours::Neighbourhood;
pub(super) use paths::{PathId, Paths, Plan, Use};
pub use router::Router;
pub use unused::unused_links;
pub use ways::Ways;
