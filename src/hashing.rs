//! Hashes that never change: random streams and message contexts are derived with them.

/// Combines two words so that each bit of either affects the whole result (SplitMix64's finalizer, twice).
#[inline]
pub fn mix(first: u64, second: u64) -> u64 {
    scramble(scramble(first).wrapping_add(second))
}

#[inline]
fn scramble(word: u64) -> u64 {
    let word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ (word >> 31)
}

pub fn hash_text(text: &str) -> u64 {
    text.as_bytes().chunks(8).fold(text.len() as u64, |hash, chunk| {
        mix(hash, chunk.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)))
    })
}
