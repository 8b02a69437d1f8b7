//! Numbers of slots, with a type for each table, so that an activity cannot pass for a message.

/// The number of a slot in one kind of table.
pub trait Id: Copy + Eq {
    /// Stands for no slot, where an `Option` would cost memory or time.
    const NONE: Self;

    fn from_number(number: u32) -> Self;

    fn number(self) -> u32;

    #[inline(always)]
    fn index(self) -> usize {
        self.number() as usize
    }

    /// The id as an `Option`: `None` for [`Id::NONE`].
    #[inline(always)]
    fn some(self) -> Option<Self> {
        (self != Self::NONE).then_some(self)
    }
}

/// Plain `u32` ids, for a table that is private to the type that owns it.
impl Id for u32 {
    const NONE: u32 = super::NONE;

    #[inline(always)]
    fn from_number(number: u32) -> u32 {
        number
    }

    #[inline(always)]
    fn number(self) -> u32 {
        self
    }
}

/// Declares a type of [`Id`], whose default is [`Id::NONE`].
macro_rules! id_type {
    ($(#[$documentation:meta])* $visibility:vis $name:ident) => {
        $(#[$documentation])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name(u32);

        impl $crate::base::arenas::Id for $name {
            const NONE: Self = $name(u32::MAX);

            #[inline(always)]
            fn from_number(number: u32) -> Self {
                $name(number)
            }

            #[inline(always)]
            fn number(self) -> u32 {
                self.0
            }
        }

        impl Default for $name {
            fn default() -> Self {
                $crate::base::arenas::Id::NONE
            }
        }
    };
}

pub(crate) use id_type;
