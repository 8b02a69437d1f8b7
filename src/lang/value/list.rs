//! Lists. Their items lie side by side, and come and go at either end in amortized constant time.

use std::cell::Cell;
use std::ops::Range;

use super::Value;
use super::collections::{MAX_ITEMS, release};
use super::size::Size;

/// Moving this many items costs less than keeping a gap for them.
const FEW_ITEMS: usize = 16;

/// Names a list as it was at one time. It is an even number, which a list's first gain makes odd.
#[derive(Clone, Copy, Debug)]
pub struct Mark(u32);

/// Equals no mark, and stays as it is at a gain.
const UNMARKED: u32 = u32::MAX;

#[derive(Debug)]
pub struct List {
    /// A gap of `none`s, and then the items.
    slots: Vec<Value>,
    gap: u32,
    mark: Cell<u32>,
    pub(super) size: Size,
}

impl List {
    #[inline]
    pub fn new(items: Vec<Value>) -> Self {
        List { slots: items, gap: 0, mark: Cell::new(UNMARKED), size: Size::default() }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.slots.len() - self.gap as usize
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<&Value> {
        self.slots.get(index.checked_add(self.gap as usize)?)
    }

    /// Gives the list a new mark. `marks` counts them for all who share the list.
    pub fn mark(&self, marks: &Cell<u32>) -> Mark {
        self.mark.set(marks.replace(marks.get().wrapping_add(2)) % (UNMARKED - 1));
        Mark(self.mark.get())
    }

    /// How many items have been added or overwritten since the list got the mark: 0 or 1. None for more, for a copy of
    /// the list, and if it has got another mark since.
    pub fn gains_since(&self, mark: Mark) -> Option<u32> {
        self.mark.get().checked_sub(mark.0).filter(|&gains| gains <= 1)
    }

    #[inline]
    fn count_gains(&mut self, count: usize) {
        self.mark.update(|mark| if count == 1 && mark.is_multiple_of(2) { mark + 1 } else { UNMARKED });
    }

    /// An item, for a write that leaves its message size as it is, and replaces no handle.
    #[inline(always)]
    pub fn same_size_slot(&mut self, index: usize) -> Option<&mut Value> {
        self.slots.get_mut(index.checked_add(self.gap as usize)?)
    }

    /// An item, for any write. None if the list's size is known, and so has to follow through [`List::update`].
    #[inline(always)]
    pub fn unmeasured_slot(&mut self, index: usize) -> Option<&mut Value> {
        if self.size.is_known() {
            return None;
        }
        self.mark.set(UNMARKED);
        self.same_size_slot(index)
    }

    /// Lets `change` write to the item at `index`, which is below the length.
    #[inline]
    pub fn update<T>(&mut self, index: usize, change: impl FnOnce(&mut Value) -> T) -> T {
        self.count_gains(1);
        self.size.follow(&mut self.slots[self.gap as usize + index], change)
    }

    /// Whether one more item needs no more memory, and stays within the limit.
    #[inline(always)]
    pub fn has_room(&self) -> bool {
        self.slots.len() < self.slots.capacity().min(MAX_ITEMS)
    }

    /// [`List::push`] of an item whose message size the caller knows.
    #[inline(always)]
    pub fn push_sized(&mut self, item: Value, bytes: f64) {
        self.slots.push(item);
        self.size.add_last(bytes);
        self.mark.set(UNMARKED);
    }

    pub fn push(&mut self, item: Value) {
        self.note_new(std::slice::from_ref(&item));
        self.slots.push(item);
    }

    pub fn pop(&mut self) -> Option<Value> {
        self.len().checked_sub(1).map(|last| self.remove(last))
    }

    pub fn append(&mut self, items: &[Value]) {
        self.note_new(items);
        self.slots.extend_from_slice(items);
    }

    pub fn prepend(&mut self, items: &[Value]) {
        self.note_new(items);
        self.take_from_gap(items.len()).clone_from_slice(items);
    }

    /// `index` is at most the length. The items on its shorter side move.
    pub fn insert(&mut self, index: usize, item: Value) {
        self.note_new(std::slice::from_ref(&item));
        if self.is_nearer_to_front(index) {
            self.take_from_gap(1)[0] = item;
            self.slots[self.gap as usize..][..=index].rotate_left(1);
        } else {
            self.slots.insert(self.gap as usize + index, item);
        }
    }

    /// `index` is below the length. The items on its shorter side move.
    pub fn remove(&mut self, index: usize) -> Value {
        let gap = self.gap as usize;
        let item = if self.is_nearer_to_front(index) {
            let item = self.slots[gap + index].take();
            self.slots[gap..][..=index].rotate_right(1);
            self.give_to_gap(1);
            item
        } else {
            self.slots.remove(gap + index)
        };
        self.size.subtract(&item);
        item
    }

    /// Drops the items outside `range`, which lies inside the list.
    pub fn keep(&mut self, range: Range<usize>) {
        let gap = self.gap as usize;
        self.slots.drain(gap + range.end..).for_each(|item| self.size.subtract(&item));
        self.slots[gap..][..range.start].iter_mut().for_each(|item| self.size.subtract(&item.take()));
        self.give_to_gap(range.start);
    }

    /// Empties a list that is about to be dropped.
    #[inline]
    pub(super) fn dissolve(&mut self) -> impl Iterator<Item = Value> {
        self.gap = 0;
        std::mem::take(&mut self.slots).into_iter()
    }

    fn note_new(&mut self, items: &[Value]) {
        self.count_gains(items.len());
        if self.size.is_known() {
            items.iter().for_each(|item| self.size.add(item));
        }
    }

    fn is_nearer_to_front(&self, index: usize) -> bool {
        2 * index + FEW_ITEMS < self.len()
    }

    /// Makes `count` new first items, which are `none`. A gap that is too short grows by half the list's length.
    fn take_from_gap(&mut self, count: usize) -> &mut [Value] {
        if (self.gap as usize) < count {
            let more = count + self.len() / 2;
            self.slots.splice(..0, std::iter::repeat_n(Value::None, more));
            self.gap += more as u32;
        }
        self.gap -= count as u32;
        &mut self.slots[self.gap as usize..][..count]
    }

    /// Takes away the first `count` items, which are `none`. A gap that has outgrown the list is closed.
    fn give_to_gap(&mut self, count: usize) {
        self.gap += count as u32;
        if self.gap as usize > self.len() {
            self.slots.drain(..std::mem::take(&mut self.gap) as usize);
        }
    }
}

impl Clone for List {
    fn clone(&self) -> Self {
        List { slots: self.to_vec(), gap: 0, mark: Cell::new(UNMARKED), size: self.size.clone() }
    }
}

impl std::ops::Deref for List {
    type Target = [Value];

    #[inline(always)]
    fn deref(&self) -> &[Value] {
        &self.slots[self.gap as usize..]
    }
}

impl Drop for List {
    fn drop(&mut self) {
        release(self.dissolve());
    }
}
