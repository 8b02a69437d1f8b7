//! Where a task is: in which group, and in which block.
//!
//! A block's context is derived from its parent's and from how many blocks the rank has entered there. So ranks
//! agree on it without talking, and nothing has to be kept for it once it ends.
//!
//! A group hashes as its context, and may be the `key` of a random draw. So how contexts are derived never changes.

use std::cell::Cell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Entries;
use crate::base::arenas::NONE;
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::hashing::mix;
use crate::lang::value::Value;
use crate::lang::value::group::{Group, Members};

const MAX_DEPTH: u16 = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub enum Role {
    /// `within`, which stays in the block that made its group.
    Group,
    /// The whole program, or `isolated`.
    Block,
    Body,
    Protocol,
}

/// What the members of one `search` or `until terminated` know of it together.
#[derive(Clone, Default)]
pub struct Shared {
    pub(super) context: u64,
    /// How many members have left the block.
    pub(super) departures: Cell<u32>,
    /// Whether it is a search that was stopped before it had ended on every rank.
    pub(super) interrupted: Cell<bool>,
}

/// One rank's view of a group or block. Only the outermost is shared by all ranks.
pub struct Scope {
    pub members: Rc<Members>,
    pub context: u64,
    /// What leaving goes back to.
    outer: Option<Rc<Scope>>,
    /// The block around it; for a group, the block that made it.
    home: Option<Rc<Scope>>,
    /// Of the body and the protocol of a `search` or `until terminated`.
    pub(super) shared: Option<Rc<Shared>>,
    entries: Entries,
    /// The rank's number among `members`, or `NONE` if that is its world rank.
    rank: u32,
    depth: u16,
    pub role: Role,
}

// With its reference counts, a scope fills a size class of the allocator. A rank in a collective has two or three.
const _: () = assert!(size_of::<Scope>() <= 64);

impl Scope {
    pub fn outermost(members: Rc<Members>) -> Rc<Scope> {
        Rc::new(Scope {
            members,
            context: 0,
            outer: None,
            home: None,
            shared: None,
            rank: NONE,
            entries: Entries::default(),
            depth: 0,
            role: Role::Block,
        })
    }

    /// For a scope in another process, whose rank has the number `rank` there.
    #[cfg(feature = "mpi")]
    pub fn stand_in(members: &Rc<Members>, context: u64, role: Role, rank: u32, home: Option<Rc<Scope>>) -> Rc<Scope> {
        let (members, entries) = (members.clone(), Entries::default());
        Rc::new(Scope { members, context, outer: None, home, shared: None, rank, entries, depth: 0, role })
    }

    fn inner(self: &Rc<Self>, role: Role, context: u64, home: &Rc<Scope>) -> Outcome<Scope> {
        if self.depth >= MAX_DEPTH {
            return Err(Diagnostic::limit(format!("groups and blocks nest more than {MAX_DEPTH} deep"))
                .help("look for a recursion that never ends"));
        }
        let (members, outer, home) = (self.members.clone(), Some(self.clone()), Some(home.clone()));
        Ok(Scope {
            members,
            context,
            outer,
            home,
            shared: None,
            rank: self.rank,
            entries: Entries::default(),
            depth: self.depth + 1,
            role,
        })
    }

    /// The number among `members` of the rank that is in this scope.
    #[inline]
    pub fn own_rank(&self, world_rank: u32) -> u32 {
        if self.rank == NONE { world_rank } else { self.rank }
    }

    /// The innermost block.
    #[inline]
    pub fn block(self: &Rc<Self>) -> &Rc<Scope> {
        match &self.home {
            Some(home) if self.role == Role::Group => home,
            _ => self,
        }
    }

    /// This scope and the blocks around it.
    pub fn outward(&self) -> impl Iterator<Item = &Scope> {
        std::iter::successors(Some(self), |scope| scope.home.as_deref())
    }

    /// Whether it is the body or protocol of a block that all members have left.
    pub fn is_over(&self) -> bool {
        self.shared.as_ref().is_some_and(|shared| shared.departures.get() == self.members.len())
    }

    /// Whether it is the body or protocol of a search that was stopped before it had ended on every rank.
    pub fn is_interrupted(&self) -> bool {
        self.shared.as_ref().is_some_and(|shared| shared.interrupted.get())
    }

    /// The world rank of a rank number of this group. `role` names the operand in errors.
    #[inline]
    pub fn world_rank(&self, rank: &Value, role: &str) -> Outcome<u32> {
        match rank.as_int(role)? {
            rank if (0..self.members.len().into()).contains(&rank) => Ok(self.members.world_rank(rank as u32)),
            rank => Err(self.no_such_rank(rank)),
        }
    }

    #[cold]
    fn no_such_rank(&self, rank: i64) -> Diagnostic {
        let whose = if self.outward().any(|it| it.role == Role::Group) { "this group's" } else { "the" };
        Diagnostic::error(format!("there is no rank {rank}: {whose} ranks are 0 to {}", self.members.len() - 1))
            .help("wrap the number round with `% ranks`, or test it first")
    }

    /// What leaving goes back to. None for the whole program.
    #[inline]
    pub fn outer(&self) -> Option<&Rc<Scope>> {
        self.outer.as_ref()
    }

    pub fn leave(self: &Rc<Self>) -> Rc<Scope> {
        self.outer.as_ref().unwrap_or(self).clone()
    }

    pub fn as_group(self: &Rc<Self>) -> Group {
        Group { members: self.members.clone(), context: self.context, block: self.block().context }
    }

    /// None if the rank is no member.
    pub fn enter_group(self: &Rc<Self>, group: &Group, world_rank: u32) -> Outcome<Option<Rc<Scope>>> {
        let Some(rank) = group.members.position(world_rank) else { return Ok(None) };
        // A group that has outlived its block, or was made in none of this task's, belongs to the whole program.
        let mut home = self;
        while let Some(outer) = home.outer.as_ref().filter(|_| home.role == Role::Group || home.context != group.block)
        {
            home = outer;
        }
        let scope = self.inner(Role::Group, group.context, home)?;
        Ok(Some(Rc::new(Scope { members: group.members.clone(), rank, ..scope })))
    }

    /// Counts an entry into a block, and gives that block's context. All ranks share the outermost scope, so
    /// each brings its own counts for that.
    pub fn next_block(self: &Rc<Self>, outermost: &Entries) -> u64 {
        self.context_of_entry(self.count_entries(outermost, 1))
    }

    /// Counts `more` entries into blocks, and gives how many there were before.
    pub fn count_entries(self: &Rc<Self>, outermost: &Entries, more: u32) -> u32 {
        let block = self.block();
        let entries = if block.outer.is_none() { outermost } else { &block.entries };
        entries.count(Some(self.context).filter(|&group| group != block.context), more)
    }

    /// The context of the block that is entered here after `earlier` others.
    #[inline]
    pub fn context_of_entry(self: &Rc<Self>, earlier: u32) -> u64 {
        mix(self.context ^ self.block().context.rotate_left(1), earlier.into())
    }

    pub fn enter_block(self: &Rc<Self>, role: Role, context: u64, shared: Option<Rc<Shared>>) -> Outcome<Rc<Scope>> {
        Ok(Rc::new(Scope { shared, ..self.inner(role, context, self.block())? }))
    }
}

/// Gives a fork of a simulation scopes of its own, since their counts change. What shared a scope shares its copy.
#[derive(Default)]
pub struct ScopeCopier {
    scopes: FxHashMap<*const Scope, Rc<Scope>>,
    shared: FxHashMap<*const Shared, Rc<Shared>>,
}

impl ScopeCopier {
    /// The original has to outlive the copier, which knows it by its address.
    pub fn copy(&mut self, scope: &Rc<Scope>) -> Rc<Scope> {
        if let Some(copy) = self.scopes.get(&Rc::as_ptr(scope)) {
            return copy.clone();
        }
        let copy = Rc::new(Scope {
            members: scope.members.clone(),
            outer: scope.outer.as_ref().map(|outer| self.copy(outer)),
            home: scope.home.as_ref().map(|home| self.copy(home)),
            shared: scope.shared.as_ref().map(|shared| self.copy_shared(shared)),
            entries: scope.entries.clone(),
            ..**scope
        });
        self.scopes.insert(Rc::as_ptr(scope), copy.clone());
        copy
    }

    pub(super) fn copy_shared(&mut self, shared: &Rc<Shared>) -> Rc<Shared> {
        self.shared.entry(Rc::as_ptr(shared)).or_insert_with(|| Rc::new(Shared::clone(shared))).clone()
    }
}
