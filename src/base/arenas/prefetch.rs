//! Cache prefetching.

/// Starts to load the item's first `LINES` cache lines. It changes nothing that a program can observe.
#[inline(always)]
pub fn prefetch<const LINES: usize, T>(item: &T) {
    #[cfg(target_arch = "x86_64")]
    for line in 0..LINES {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 processor has the instruction, and it accepts any address.
        #[allow(unsafe_code)]
        unsafe {
            _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(item).cast::<i8>().wrapping_add(64 * line))
        };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = item;
}
