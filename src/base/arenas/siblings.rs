//! The nodes of a tournament tree, whose steps take no branches.

use super::earliest;

pub(super) const FAN_OUT: usize = 8;

/// The keys of one node's children, in one cache line. None is negative or NaN.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Siblings(pub [f64; FAN_OUT]);

impl Siblings {
    pub const NEVER: Siblings = Siblings([f64::INFINITY; FAN_OUT]);
    /// For each child, the terms that hide its key and leave the others.
    const MASKS: &[Siblings; FAN_OUT] = &{
        let (mut masks, mut child) = ([Siblings([0.0; FAN_OUT]); FAN_OUT], 0);
        while child < FAN_OUT {
            masks[child].0[child] = f64::INFINITY;
            child += 1;
        }
        masks
    };

    /// The least key.
    #[inline]
    pub fn first(&self) -> f64 {
        let [a, b, c, d, e, f, g, h] = self.0;
        earliest([earliest([earliest([a, e]), earliest([c, g])]), earliest([earliest([b, f]), earliest([d, h])])])
    }

    /// Sets a child's key, and gives the least of all. The others are read before the write, since a wide load right
    /// after a narrow store stalls.
    #[inline]
    pub fn replace(&mut self, child: usize, key: f64) -> f64 {
        let others = Siblings(std::array::from_fn(|it| self.0[it] + Self::MASKS[child].0[it]));
        self.0[child] = key;
        earliest([others.first(), key])
    }
}
