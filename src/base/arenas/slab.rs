//! Numbered slots that are reused.

use super::Id;

/// A slab allocator. A released slot keeps its contents, so that the next user can reuse its buffers and counters.
#[derive(Clone)]
pub struct Slab<T, I = u32> {
    slots: Vec<T>,
    free: Vec<I>,
    /// Catches a slot that is released twice, which would hand it to two users.
    #[cfg(debug_assertions)]
    released: rustc_hash::FxHashSet<u32>,
}

impl<T, I> Default for Slab<T, I> {
    fn default() -> Self {
        Slab {
            slots: Vec::new(),
            free: Vec::new(),
            #[cfg(debug_assertions)]
            released: Default::default(),
        }
    }
}

impl<T, I: Id> Slab<T, I> {
    /// Takes the most recently released slot, with its old contents. `None` if no slot is free.
    #[inline]
    pub fn reuse(&mut self) -> Option<I> {
        let id = self.free.pop()?;
        #[cfg(debug_assertions)]
        self.released.remove(&id.number());
        Some(id)
    }

    /// The slot that [`Slab::reuse`] would take.
    #[inline]
    pub fn next_free(&self) -> Option<&T> {
        self.get(*self.free.last()?)
    }

    #[inline]
    fn grow(&mut self, item: T) -> I {
        self.slots.push(item);
        I::from_number(self.slots.len() as u32 - 1)
    }

    /// A released slot with its old contents, or else a new one with the default.
    #[inline]
    pub fn acquire(&mut self) -> I
    where
        T: Default,
    {
        self.reuse().unwrap_or_else(|| self.grow(T::default()))
    }

    #[inline]
    pub fn insert(&mut self, item: T) -> I {
        match self.reuse() {
            Some(id) => {
                self[id] = item;
                id
            }
            None => self.grow(item),
        }
    }

    #[inline]
    pub fn release(&mut self, id: I) {
        #[cfg(debug_assertions)]
        assert!(self.released.insert(id.number()), "slot {} is released twice", id.number());
        self.free.push(id);
    }

    /// Drops all slots, and keeps their memory.
    #[inline]
    pub fn clear(&mut self) {
        self.slots.clear();
        self.free.clear();
        #[cfg(debug_assertions)]
        self.released.clear();
    }

    pub fn in_use(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    /// None for [`Id::NONE`].
    #[inline]
    pub fn get(&self, id: I) -> Option<&T> {
        self.slots.get(id.index())
    }

    /// Every slot with its id, released or not.
    pub fn iter(&self) -> impl Iterator<Item = (I, &T)> + Clone {
        (0..).map(I::from_number).zip(&self.slots)
    }

    /// Every slot, released or not.
    pub fn slots(&self) -> &[T] {
        &self.slots
    }

    pub fn slots_mut(&mut self) -> &mut [T] {
        &mut self.slots
    }
}

impl<T, I: Id> std::ops::Index<I> for Slab<T, I> {
    type Output = T;

    #[inline(always)]
    fn index(&self, id: I) -> &T {
        &self.slots[id.index()]
    }
}

impl<T, I: Id> std::ops::IndexMut<I> for Slab<T, I> {
    #[inline(always)]
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.slots[id.index()]
    }
}
