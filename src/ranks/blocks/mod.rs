//! Groups and blocks: where a task is, the bodies that protocols supervise, and the check that ranks meet in the same
//! collective.

pub mod agreements;
mod bodies;
mod entries;
mod events;
mod groups;
mod scopes;

pub use agreements::Agreements;
pub use bodies::{Bodies, BodyId, Entry, body_context};
pub use entries::Entries;
pub use events::EventKind;
pub use groups::{Groups, parts, roles};
pub use scopes::{Role, Scope, ScopeCopier};
