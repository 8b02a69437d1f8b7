//! A table that takes no memory until it is used.

use std::marker::PhantomData;

use super::Id;

/// A table indexed by id that grows on access. Every item starts as the default.
#[derive(Clone)]
pub struct OnDemand<T, I = u32>(Vec<T>, PhantomData<I>);

impl<T, I> Default for OnDemand<T, I> {
    fn default() -> Self {
        OnDemand(Vec::new(), PhantomData)
    }
}

impl<T: Default, I: Id> OnDemand<T, I> {
    #[inline]
    pub fn at(&mut self, id: I) -> &mut T {
        if self.0.len() <= id.index() {
            self.0.resize_with(id.index() + 1, T::default);
        }
        &mut self.0[id.index()]
    }

    /// None beyond the highest id that [`OnDemand::at`] has been given.
    pub fn get(&self, id: I) -> Option<&T> {
        self.0.get(id.index())
    }

    /// The items up to the highest id that [`OnDemand::at`] has been given.
    pub fn iter(&self) -> impl Iterator<Item = (I, &T)> {
        (0..).map(I::from_number).zip(&self.0)
    }
}
