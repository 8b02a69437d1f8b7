//! A table that takes no memory until it is used.

/// Every id has an item, which starts as the default.
#[derive(Default)]
pub struct OnDemand<T>(Vec<T>);

impl<T: Default> OnDemand<T> {
    #[inline]
    pub fn at(&mut self, id: u32) -> &mut T {
        if self.0.len() <= id as usize {
            self.0.resize_with(id as usize + 1, T::default);
        }
        &mut self.0[id as usize]
    }
}
