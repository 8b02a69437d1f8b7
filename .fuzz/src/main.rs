//! Fuzzes whichever target `GCS_FUZZ_TARGET` names. Start it with `.fuzz/run`.

#![no_main]

mod checks;
mod grammar;
mod mutation;
mod targets;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

fuzz_target!(|input: &[u8]| targets::chosen().try_input(input));

fuzz_mutator!(|buffer: &mut [u8], length: usize, most: usize, seed: u32| {
    let random = &mut Pcg32::seed_from_u64(seed.into());
    let text = String::from_utf8_lossy(&buffer[..length]);
    let changed = match (targets::chosen().rule, random.random_range(0..10)) {
        (Some(rule), 0..9) => grammar::vary(&text, rule, random),
        (_, 0..6 | 9) => mutation::vary(&text, random),
        _ => return fuzzer_mutate(buffer, length, most),
    };
    let length = changed.len().min(most);
    buffer[..length].copy_from_slice(&changed.as_bytes()[..length]);
    length
});
