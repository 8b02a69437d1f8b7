//! Doubly linked lists whose links live in the items, so that a list costs 8 bytes and never allocates.

use super::{Id, NONE};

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

/// The ends of a list whose items lie in a slice, and are named by their positions there.
#[derive(Clone, Copy)]
pub struct Chain<I = u32> {
    first: I,
    last: I,
}

impl<I: Id> Default for Chain<I> {
    fn default() -> Self {
        Chain { first: I::NONE, last: I::NONE }
    }
}

impl<I: Id> Chain<I> {
    #[inline]
    pub fn is_empty(self) -> bool {
        self.first == I::NONE
    }

    #[inline]
    pub fn first(self) -> Option<I> {
        self.first.some()
    }

    /// The chain's only item. `None` if it has none, or several.
    #[inline]
    pub fn only(self) -> Option<I> {
        self.first().filter(|&first| first == self.last)
    }

    #[inline]
    pub fn push(&mut self, items: &mut [impl Linked], id: I) {
        *items[id.index()].links_mut() = Links { previous: self.last.number(), next: NONE };
        match self.last.some() {
            None => self.first = id,
            Some(last) => items[last.index()].links_mut().next = id.number(),
        }
        self.last = id;
    }

    #[inline]
    pub fn remove(&mut self, items: &mut [impl Linked], id: I) {
        let Links { previous, next } = *items[id.index()].links();
        match previous {
            NONE => self.first = I::from_number(next),
            _ => items[previous as usize].links_mut().next = next,
        }
        match next {
            NONE => self.last = I::from_number(previous),
            _ => items[next as usize].links_mut().previous = previous,
        }
    }

    #[inline]
    pub fn iter<T: Linked>(self, items: &[T]) -> impl Iterator<Item = (I, &T)> + Clone {
        let mut next = self.first;
        std::iter::from_fn(move || {
            let item = items.get(next.index())?;
            Some((std::mem::replace(&mut next, I::from_number(item.links().next)), item))
        })
    }
}
