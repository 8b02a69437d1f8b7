//! Numbered slots that are reused.

/// A released slot keeps its contents, so that the next user finds its buffers and counters.
pub struct Slab<T> {
    slots: Vec<T>,
    free: Vec<u32>,
    /// Catches a slot that is released twice, which would hand it to two users.
    #[cfg(debug_assertions)]
    released: rustc_hash::FxHashSet<u32>,
}

impl<T> Default for Slab<T> {
    fn default() -> Self {
        Slab {
            slots: Vec::new(),
            free: Vec::new(),
            #[cfg(debug_assertions)]
            released: Default::default(),
        }
    }
}

impl<T> Slab<T> {
    #[inline]
    fn reuse(&mut self) -> Option<u32> {
        let id = self.free.pop()?;
        #[cfg(debug_assertions)]
        self.released.remove(&id);
        Some(id)
    }

    #[inline]
    pub fn acquire(&mut self) -> u32
    where
        T: Default,
    {
        self.reuse().unwrap_or_else(|| {
            self.slots.push(T::default());
            self.slots.len() as u32 - 1
        })
    }

    #[inline]
    pub fn insert(&mut self, item: T) -> u32 {
        match self.reuse() {
            Some(id) => {
                self.slots[id as usize] = item;
                id
            }
            None => {
                self.slots.push(item);
                self.slots.len() as u32 - 1
            }
        }
    }

    #[inline]
    pub fn release(&mut self, id: u32) {
        #[cfg(debug_assertions)]
        assert!(self.released.insert(id), "slot {id} is released twice");
        self.free.push(id);
    }

    pub fn in_use(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    /// Every slot, released or not.
    pub fn slots(&self) -> &[T] {
        &self.slots
    }

    pub fn slots_mut(&mut self) -> &mut [T] {
        &mut self.slots
    }
}

impl<T> std::ops::Index<u32> for Slab<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, id: u32) -> &T {
        &self.slots[id as usize]
    }
}

impl<T> std::ops::IndexMut<u32> for Slab<T> {
    #[inline(always)]
    fn index_mut(&mut self, id: u32) -> &mut T {
        &mut self.slots[id as usize]
    }
}
