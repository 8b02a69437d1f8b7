//! Hashes that never change: random streams and message contexts are derived with them, and digests are stored.

use sha2::{Digest, Sha256};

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

/// The first 128 bits of the SHA-256 of the parts, in hex. Each part is hashed with its length.
pub fn digest<'p>(parts: impl IntoIterator<Item = &'p [u8]>) -> String {
    let add = |hash: Sha256, part: &[u8]| hash.chain_update((part.len() as u64).to_le_bytes()).chain_update(part);
    short_hex(parts.into_iter().fold(Sha256::new(), add))
}

/// The [`digest`] of the file's bytes as one part, without holding them in memory.
pub fn digest_of_file(path: &std::path::Path) -> std::io::Result<String> {
    let mut file = std::fs::File::open(path)?;
    let (mut hash, mut buffer) = (Sha256::new().chain_update(file.metadata()?.len().to_le_bytes()), [0; 8192]);
    while let length @ 1.. = std::io::Read::read(&mut file, &mut buffer)? {
        hash.update(&buffer[..length]);
    }
    Ok(short_hex(hash))
}

fn short_hex(hash: Sha256) -> String {
    hash.finalize()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}
