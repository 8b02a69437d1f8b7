//! Which links a transfer crosses. The [`Router`] finds routes, and `paths` keeps those that are in use.

mod paths;
mod router;

pub(super) use paths::{PathId, Paths, Plan, Use};
pub use router::Router;
