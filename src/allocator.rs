//! The command's allocator.
//!
//! Millions of small frames and messages come and go, which mimalloc serves faster and with less padding.
//! The few huge tables are left to the system's allocator, which grows them without a second copy, and
//! lie on huge pages, which spares most page faults.

use std::alloc::{GlobalAlloc, Layout, System};

use mimalloc::MiMalloc;

const HUGE_BYTES: usize = 4 << 20;

struct BySize;

#[global_allocator]
static ALLOCATOR: BySize = BySize;

/// Asks for huge pages under a block of the system's allocator, or under none if it is null.
#[inline(never)]
unsafe fn on_huge_pages(block: *mut u8) -> *mut u8 {
    // SAFETY: advice changes no contents. It covers the whole mapping, which could not grow in place if it were split.
    #[cfg(target_os = "linux")]
    unsafe {
        const PAGE: usize = 4096;
        let (offset, size) = (block.addr() % PAGE, libc::malloc_usable_size(block.cast()));
        libc::madvise(block.wrapping_sub(offset).cast(), size + offset, libc::MADV_HUGEPAGE);
    }
    block
}

// SAFETY: a block's size says which allocator it came from, and each call is passed on with its own contract.
unsafe impl GlobalAlloc for BySize {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe { if layout.size() < HUGE_BYTES { MiMalloc.alloc(layout) } else { on_huge_pages(System.alloc(layout)) } }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe {
            if layout.size() < HUGE_BYTES { MiMalloc.dealloc(block, layout) } else { System.dealloc(block, layout) }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unsafe {
            match (layout.size() < HUGE_BYTES, size < HUGE_BYTES) {
                (true, true) => MiMalloc.realloc(block, layout, size),
                (false, false) => on_huge_pages(System.realloc(block, layout, size)),
                _ => {
                    let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }
}
