//! Doubly linked lists whose links live in the items, so that a list costs 8 bytes and never allocates.

use super::NONE;

#[derive(Clone, Copy)]
pub struct Links {
    previous: u32,
    next: u32,
}

impl Default for Links {
    fn default() -> Self {
        Links { previous: NONE, next: NONE }
    }
}

pub trait Linked {
    fn links(&self) -> &Links;
    fn links_mut(&mut self) -> &mut Links;
}

impl Linked for Links {
    fn links(&self) -> &Links {
        self
    }

    fn links_mut(&mut self) -> &mut Links {
        self
    }
}

#[derive(Clone, Copy)]
pub struct Chain {
    first: u32,
    last: u32,
}

impl Default for Chain {
    fn default() -> Self {
        Chain { first: NONE, last: NONE }
    }
}

impl Chain {
    #[inline]
    pub fn is_empty(self) -> bool {
        self.first == NONE
    }

    #[inline]
    pub fn first(self) -> Option<u32> {
        Some(self.first).filter(|&id| id != NONE)
    }

    /// The item of a chain that has just one.
    #[inline]
    pub fn only(self) -> Option<u32> {
        self.first().filter(|&first| first == self.last)
    }

    #[inline]
    pub fn push(&mut self, items: &mut [impl Linked], id: u32) {
        *items[id as usize].links_mut() = Links { previous: self.last, next: NONE };
        match self.last {
            NONE => self.first = id,
            last => items[last as usize].links_mut().next = id,
        }
        self.last = id;
    }

    #[inline]
    pub fn remove(&mut self, items: &mut [impl Linked], id: u32) {
        let Links { previous, next } = *items[id as usize].links();
        match previous {
            NONE => self.first = next,
            _ => items[previous as usize].links_mut().next = next,
        }
        match next {
            NONE => self.last = previous,
            _ => items[next as usize].links_mut().previous = previous,
        }
    }

    #[inline]
    pub fn iter<T: Linked>(self, items: &[T]) -> impl Iterator<Item = (u32, &T)> + Clone {
        let mut next = self.first;
        std::iter::from_fn(move || {
            let item = items.get(next as usize)?;
            Some((std::mem::replace(&mut next, item.links().next), item))
        })
    }
}
